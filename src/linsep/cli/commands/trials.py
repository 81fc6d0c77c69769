"""`linsep trials`."""

import contextlib
import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from linsep.cli import pictures, reports
from linsep.cli.commands.separable import say_verdict_if_quick
from linsep.cli.display import aligned, show, show_json
from linsep.cli.options.common import AsJson, TestFile, given
from linsep.cli.options.features import FeatureOptions
from linsep.cli.options.files import FileOptions, TrainingDataOptions
from linsep.cli.options.model import ModelOptions

if TYPE_CHECKING:
    from linsep.experiments.result import Trials
    from linsep.experiments.target import RandomTarget

_GENERATED = "random:"
_COLUMNS = {
    "mean": "Mean",
    "std_error": "Std error",
    "min": "Min",
    "q05": "5%",
    "q25": "25%",
    "median": "Median",
    "q75": "75%",
    "q95": "95%",
    "max": "Max",
}


def trials(
    data: Annotated[
        str,
        typer.Argument(
            metavar="DATA",
            help="As for train, or random:N for N new points and a new plane in each run.",
        ),
    ],
    *,
    runs: Annotated[int, typer.Option(metavar="N", help="How many times to fit.")] = 2000,
    test: TestFile = None,
    dims: Annotated[
        int | None, typer.Option(metavar="N", help="For random:N, the features. Default: 2.")
    ] = None,
    noise: Annotated[
        float | None,
        typer.Option(metavar="P", help="For random:N, the chance that a label is flipped."),
    ] = None,
    plot: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Draw histograms and mean errors: PNG, SVG or PDF."),
    ] = None,
    as_json: AsJson = False,
    model_options: ModelOptions,
    files: FileOptions,
    selection: TrainingDataOptions,
    features: FeatureOptions,
) -> None:
    """Fit many times, and report what happens on average. The default model is the perceptron."""
    import linsep
    from linsep.parameters import parameters_of

    if plot is not None:
        pictures.check_picture_path(plot, [*files.paths(data), *files.paths(test)])
    model = model_options.estimator(features.encoder() if given(features) else None, "perceptron")
    shape = {name: value for name, value in (("dims", dims), ("noise", noise)) if value is not None}
    dataset = test_set = None
    if data.startswith(_GENERATED):
        unused = [*given(files), *given(selection), *["test"] * (test is not None)]
        X, y, name = _target(data, shape, unused), None, data
    elif shape:
        raise ValueError(f"--{next(iter(shape))} applies only to generated data, random:N.")
    else:
        dataset = selection.read(data, files, features)
        reports.say_notes(dataset)
        model_options.scale_for(model, dataset)
        X, y, name = dataset.X, dataset.y, f"{dataset.name}: {len(dataset.y):,} rows"
        if test is not None:
            later = files.read_test(test, dataset, features)
            reports.say_notes(later)
            test_set = later.X, later.y

    started = time.perf_counter()
    with dataset.naming_lines() if dataset and not test_set else contextlib.nullcontext():
        rows: Any = X
        start = model_options.starting_weights(
            features.encoder(), rows if dataset else rows.sample(0)[0]
        )
        has_curves = plot is not None and hasattr(model, "max_updates")
        result = linsep.trials(model, X, y, runs, test_set, curves=has_curves, **start)
    seconds = time.perf_counter() - started
    if dataset is not None and result.capped.any():
        say_verdict_if_quick(model, dataset)
    if as_json:
        show_json(_as_json(result, seconds))
    else:
        capped = f"; {result.capped.sum():,} hit the cap" if result.capped.any() else ""
        about = [
            ("Data", name),
            ("Model", reports.model_summary(type(model).__name__, parameters_of(model))),
        ]
        about.append(("Runs", f"{runs:,} in {seconds:.2f} s{capped}"))
        show(*aligned(about, left=2), "", *_table(result))
    if plot is not None:
        pictures.save_trials(plot, result)


def _target(data: str, shape: dict[str, Any], unused: list[str]) -> "RandomTarget":
    from linsep import RandomTarget

    if unused:
        raise ValueError(f"--{unused[0].replace('_', '-')} does not apply to generated data.")
    if not (rows := data.removeprefix(_GENERATED)).isdecimal():
        raise ValueError(f"{data} needs a number of points, as in random:100.")
    return RandomTarget(int(rows), **shape)


def _as_json(result: "Trials", seconds: float) -> dict[str, Any]:
    from linsep.experiments.result import MEASURES, describe

    arrays = {name: result.described(name) for name in MEASURES}
    measured = {
        name: each
        for name, each in arrays.items()
        if each["mean"] is not None or name in result.measures()
    }
    counts = {"runs": len(result), "capped": int(result.capped.sum()), "seconds": seconds}
    return counts | measured | {"converged": describe(result.converged.astype(float))}


def _table(result: "Trials") -> list[str]:
    def cell(value: float | None, name: str, column: str) -> str:
        if value is None:
            return "-"
        return (
            f"{value:.4f}"
            if name != "updates"
            else f"{value:,.{2 if column in ('mean', 'std_error') else 0}f}"
        )

    def bound(row: dict[str, Any], column: str) -> str:
        if not row["at_least"] or row[column] is None:
            return ""
        return "at least " * bool(
            column == "mean" or row[column] > result.updates[~result.capped].max(initial=-1)
        )

    rows = [
        (
            row["name"].replace("_", " ").capitalize(),
            *(bound(row, each) + cell(row[each], row["name"], each) for each in _COLUMNS),
        )
        for row in result.summary().iter_rows(named=True)
    ]
    return aligned([("", *_COLUMNS.values()), *rows])
