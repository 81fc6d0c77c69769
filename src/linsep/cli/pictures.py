"""The figures that commands save."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from linsep import progress
from linsep.cli.display import say
from linsep.output import check_output, replacing

if TYPE_CHECKING:
    from linsep.encoding.encoder import Encoder
    from linsep.estimators.base import LinearClassifier
    from linsep.estimators.perceptron import Perceptron
    from linsep.evaluation.measures import Evaluation
    from linsep.experiments.result import Trials
    from linsep.io.datasets import Dataset
    from linsep.model.linear import Classifier

STILLS, FILMS = (".png", ".svg", ".pdf"), (".gif", ".html")
_FEW_CLASSES = 20


def check_picture_path(path: Path, inputs: list[Any], suffixes: tuple[str, ...] = STILLS) -> None:
    if path.suffix.lower() not in suffixes:
        raise ValueError(f"{path} must end in one of {', '.join(suffixes)}.")
    check_output(path, inputs)


@contextmanager
def _drawing(path: Path) -> Iterator[None]:
    import matplotlib

    progress.report("Drawing", None)
    matplotlib.use("agg")  # needs no display
    logging.getLogger("matplotlib.font_manager").setLevel(logging.ERROR)
    with warnings.catch_warnings(record=True) as caught:
        try:
            yield
        finally:
            matplotlib.pyplot.close("all")
    fonts = [each for each in caught if "missing from font" in str(each.message)]
    if fonts:
        say("Some characters have no font on this computer. Noto Sans CJK covers most of them.")
    for each in caught:  # Matplotlib's own warnings are about its layout, and of no use here
        if each not in fonts and Path(each.filename).is_relative_to(Path(__file__).parents[1]):
            warnings.warn(each.message, stacklevel=1)
    say(f"Drew {path}.")


@contextmanager
def _figure(
    path: Path, panels: list[list[str]], size: tuple[float, float], **grid: Any
) -> Iterator[Any]:
    with _drawing(path):
        from matplotlib import pyplot

        figure = pyplot.figure(figsize=size, layout="constrained")
        # Subfigures, so that one panel's long labels do not squeeze its neighbours.
        cells = figure.add_gridspec(len(panels), len(panels[0]), **grid)
        axes = {}
        for at, row in enumerate(panels):
            for name in dict.fromkeys(row):
                span = slice(row.index(name), row.index(name) + row.count(name))
                axes[name] = figure.add_subfigure(cells[at, span]).subplots()
        yield axes
        with replacing(path) as partial:
            figure.savefig(partial, dpi=130, format=path.suffix[1:].lower())


def save_data(
    path: Path, dataset: "Dataset", encoder: "Encoder", model: "Classifier | None"
) -> None:
    """The data by PCA and, with a model, its boundary beside that."""
    from linsep import plot
    from linsep.plot.style import size_for

    if model is not None and dataset.source.has_sentences:
        side = min(4.5 + 0.2 * len(model.classes), 11)
        with _figure(path, [["transitions"]], (side + 1, side)) as axes:
            plot.transitions(model, ax=axes["transitions"])
        return
    n_classes = len(set(dataset.y.tolist()))
    width, height = size_for(n_classes)
    panels, size = [["data"]], (width, height)
    if model is not None:
        is_wide = n_classes > _FEW_CLASSES
        panels = [["data"], ["boundary"]] if is_wide else [["data", "boundary"]]
        size = (width, 2 * height) if is_wide else (2 * width, height)
    with _figure(path, panels, size) as axes:
        plot.data(
            dataset.X,
            dataset.y if dataset.y.dtype != object else dataset.y.astype(str),
            encoder=encoder,
            ax=axes["data"],
        )
        if model is not None:
            plot.boundary(model, dataset.X, dataset.y, ax=axes["boundary"])


def save_training(
    path: Path,
    model: "LinearClassifier",
    dataset: "Dataset",
    result: "Evaluation",
    part: str,
    test: Any,
) -> None:
    """`result` is the evaluation to draw, and `part` says of which rows. `test` is (X, y)."""
    from linsep import plot

    if path.suffix.lower() in FILMS:
        with _drawing(path):
            plot.animate(cast("Perceptron", model), dataset.X, dataset.y, path)
        return
    if dataset.source.has_sentences:
        side = min(4.5 + 0.2 * len(model.classes_), 11)
        with _figure(path, [["transitions", "confusion"]], (2 * side + 2, side)) as axes:
            plot.transitions(model, ax=axes["transitions"])
            plot.confusion(result, ax=axes["confusion"])
            axes["confusion"].set_title(f"{part}: {axes['confusion'].get_title()}")
        return
    layout: Any = [["history", "boundary"], ["weights", "confusion"]], (14, 10), [1, 1]
    if len(model.classes_) + max(len(str(each)) for each in model.classes_) // 2 > _FEW_CLASSES:
        layout = [["history", "weights"], ["boundary"] * 2, ["confusion"] * 2], (14, 24), [2, 3, 5]
    with _figure(path, *layout[:2], height_ratios=layout[2]) as axes:
        if hasattr(model, "cv_curve_"):
            plot.cv_curve(model, ax=axes["history"])
        else:
            plot.history(model, test if hasattr(model, "max_updates") else None, ax=axes["history"])
        plot.boundary(model, dataset.X, dataset.y, ax=axes["boundary"])
        plot.weights(model, ax=axes["weights"])
        plot.confusion(result, ax=axes["confusion"])
        axes["confusion"].set_title(f"{part}: {axes['confusion'].get_title()}")


def save_trials(path: Path, result: "Trials") -> None:
    from linsep import plot
    from linsep.plot.curves import telling_measures

    measures = telling_measures(result)[:2]
    panels = [measures, *[["curves"] * len(measures)] * (result.curves is not None)]
    with _figure(path, panels, (max(6.5 * len(measures), 8), 4.2 * len(panels))) as axes:
        if result.curves is not None:
            plot.history(result, ax=axes["curves"])
        for measure in measures:
            plot.trials(result, measure, ax=axes[measure])
