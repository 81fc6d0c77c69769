"""`linsep separable`."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from linsep.cli import reports
from linsep.cli.display import aligned, printable, say, show, show_json
from linsep.cli.options.common import AsJson, Data
from linsep.cli.options.features import FeatureOptions
from linsep.cli.options.files import FileOptions, TrainingDataOptions

if TYPE_CHECKING:
    from linsep.io.datasets import Dataset
    from linsep.separable.verdict import Separability

_MOST_SHOWN = 50
_QUICK_WORK = 1e9  # rows * features**2 * classes, which is about a second
_VERDICTS = {True: "separable", False: "not separable", None: "undecided"}


def separable(
    data: Data,
    *,
    as_json: AsJson = False,
    n_jobs: Annotated[
        int | None, typer.Option(metavar="N", help="Threads. By default, all cores.")
    ] = None,
    files: FileOptions,
    selection: TrainingDataOptions,
    features: FeatureOptions,
) -> None:
    """Prove whether a hyperplane separates the classes; with more than two, each pair."""
    import numpy as np

    from linsep import pairwise_separability

    dataset = selection.read(data, files, features)
    reports.say_notes(dataset)
    results = list(
        pairwise_separability(
            dataset.X, dataset.y, encoder=features.encoder(), n_jobs=n_jobs
        ).values()
    )
    names, classes = results[0].encoder.get_feature_names_out(), np.unique(dataset.y)
    if as_json:
        about = {"rows": len(dataset.y), "features": len(names), "classes": classes}
        if len(results) == 1:
            show_json(about | _as_json(results[0], in_full=True))
        else:
            pairs = [_as_json(result, in_full=False) for result in results]
            show_json(about | {"separable": _all_separable(results), "pairs": pairs})
        return
    show(*aligned(reports.data_summary(dataset, len(names), classes), left=2), "")
    show(*(_one_pair(results[0], names, dataset) if len(results) == 1 else _all_pairs(results)))


def say_verdict_if_quick(model: object, dataset: "Dataset") -> None:
    """After a perceptron has reached its cap: could it ever have stopped?"""
    from linsep import pairwise_separability
    from linsep.encoding.encoder import Encoder
    from linsep.estimators.perceptron import Perceptron
    from linsep.parameters import unfitted

    if type(model) is not Perceptron:
        return
    encoder = unfitted(model.encoder or Encoder()).fit(dataset.X)
    sizes = len(dataset.y), len(encoder.get_feature_names_out())
    if max(sizes) * min(sizes) ** 2 * len(set(dataset.y.tolist())) ** 1.5 > _QUICK_WORK * 3:
        return
    results = list(pairwise_separability(dataset.X, dataset.y, encoder=encoder).values())
    if apart := [result for result in results if result.separable is False]:
        first, second = apart[0].classes.tolist()
        say(f"Verdict: {first!r} and {second!r} are not separable, so no cap would be enough.")
    elif len(results) == 1 and results[0].separable:
        outlook = f"the perceptron stops within {_bound(results[0])} updates"
        if model.bias != 1:
            outlook = f"with --bias 1 {outlook}"
        say(f"Verdict: the classes are separable, so {outlook}.")


def _all_separable(results: list["Separability"]) -> bool | None:
    verdicts = {result.separable for result in results}
    return False if False in verdicts else None if None in verdicts else True


def _as_json(result: "Separability", in_full: bool) -> dict[str, Any]:
    fields = ["classes", "separable"]
    if result.separable:
        fields += ["margin", "mistake_bound", *["coef", "intercept"] * in_full]
    elif result.separable is False:
        fields += ["residual", *["witness"] * in_full]
    return {name: getattr(result, name) for name in fields}


def _bound(result: Any) -> str:
    return (
        f"{int(result.mistake_bound):,}"
        if result.mistake_bound < 1e12
        else f"{result.mistake_bound:.2e}"
    )


def _one_pair(result: Any, names: Any, dataset: "Dataset") -> list[str]:
    if result.separable is None:
        return [
            "Undecided. Neither a separating plane nor a witness survived the check for rounding."
        ]
    table: list[tuple[Any, ...]]
    if result.separable:
        weights = [("intercept", result.intercept), *zip(names, result.coef, strict=True)]
        lines = [
            "Separable. Every row is on its own side of a plane, with rounding error allowed for.",
            f"The margin is {result.margin:.6g}. By Novikoff's bound, the perceptron stops within "
            f"{_bound(result)} updates.",
        ]
        table = [
            ("Plane", f"for {result.classes[1]}"),
            *((name, repr(float(each))) for name, each in weights),
        ]
    else:
        rows = result.witness.nonzero()[0]
        lines = [
            f"Not separable. A weighting of {len(rows):,} rows gives both classes the same mean,",
            f"and no plane has that point on both sides. The residual is {result.residual:.1e}.",
        ]
        places = rows if dataset.lines is None else dataset.lines[rows]
        cells = zip(
            places, dataset.y[rows], (f"{each:.10f}" for each in result.witness[rows]), strict=True
        )
        table = [("Row" if dataset.lines is None else "Line", "Label", "Weight"), *cells]
    if len(table) > _MOST_SHOWN + 2:
        return [*lines, "", "The proof is too long to show here. --json prints it."]
    return [*map(printable, lines), "", *aligned(table)]


def _all_pairs(results: list[Any]) -> list[str]:
    def proof(result: Any) -> str:
        if result.separable:
            return f"a plane with margin {result.margin:.4g}"
        if result.separable is None:
            return ""
        return f"a witness of {(result.witness > 0).sum():,} rows, residual {result.residual:.0e}"

    rows = [(*result.classes, _VERDICTS[result.separable], proof(result)) for result in results]
    verdicts = [result.separable for result in results]
    counts = ", ".join(
        f"{verdicts.count(key):,} {word}" for key, word in _VERDICTS.items() if key in verdicts
    )
    return [
        *aligned([("Pair", "", "Verdict", "Proof"), *rows], left=4),
        "",
        f"{len(results):,} pairs: {counts}.",
    ]
