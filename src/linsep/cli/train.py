"""`linsep train`."""

import contextlib
import copy
import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from linsep.cli import pictures, reports
from linsep.cli.display import aligned, say, show, show_json
from linsep.cli.options import (
    AsJson,
    Data,
    FeatureOptions,
    FileOptions,
    ModelOptions,
    TestFile,
    TrainingDataOptions,
)
from linsep.cli.separable import say_verdict_if_quick

if TYPE_CHECKING:
    from linsep.files.reading import Dataset

_MOST_WEIGHTS_SHOWN = 50


def train(
    data: Data,
    *,
    test: TestFile = None,
    holdout: Annotated[
        float | None,
        typer.Option(metavar="F", help="Also score on this share of the rows, held out."),
    ] = None,
    plot: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="Draw the fit: PNG, SVG or PDF; or a GIF of a perceptron's updates.",
        ),
    ] = None,
    as_json: AsJson = False,
    model_options: ModelOptions,
    files: FileOptions,
    selection: TrainingDataOptions,
    features: FeatureOptions,
) -> None:
    """Fit a model, and report how well it does. The default model is maxent."""
    from linsep.splits import holdout_split, take_rows

    if test is not None and holdout is not None:
        raise ValueError("--test and --holdout contradict each other. Give one of them.")
    model = model_options.estimator(features.encoder(), "maxent")
    if plot is not None:
        can_record = hasattr(model, "record")
        pictures.check_picture_path(plot, [data, test], pictures.STILLS + (".gif",) * can_record)
        model.set_params(**{"record": True} if can_record else {})
    dataset = selection.read(data, files, features)
    model_options.scale_for(model, dataset.source.format)
    reports.say_notes(dataset)

    tested, test_set = model, None
    if test is not None:
        later = files.read_test(test, dataset, features)
        reports.say_notes(later)
        test_set = later.X, later.y
    elif holdout is not None:
        kept, held = holdout_split(dataset.y, holdout, model_options.seed)
        tested, test_set = copy.deepcopy(model), (take_rows(dataset.X, held), dataset.y[held])
    seconds = _fit(model, dataset)
    if not model.converged_:
        say_verdict_if_quick(model, dataset)
    if tested is not model:
        tested.fit(take_rows(dataset.X, kept), dataset.y[kept])

    result = _describe(model, dataset, seconds)
    if test_set is not None:
        result |= _test(tested, *test_set, dataset)
    if as_json:
        show_json(result)
    else:
        show(
            *aligned(reports.training_summary(model, dataset, result, holdout is not None), left=2)
        )
        if "coef" in result:
            show("", *reports.weight_table(model))
    if plot is not None:
        pictures.save_training(
            plot, model, dataset, (tested, *(test_set or (dataset.X, dataset.y)))
        )


def _fit(model: Any, dataset: "Dataset") -> float:
    from linsep.checks import RowError

    started = time.perf_counter()
    try:
        with (
            contextlib.redirect_stdout(sys.stderr)
            if getattr(model, "verbose", 0)
            else contextlib.nullcontext()
        ):
            model.fit(dataset.X, dataset.y)
    except RowError as error:
        line = "" if dataset.lines is None else f", line {dataset.lines[error.row]}"
        raise ValueError(f"{dataset.name}{line}: {error}") from None
    return time.perf_counter() - started


def _describe(model: Any, dataset: "Dataset", seconds: float) -> dict[str, Any]:
    errors = int((model.predict(dataset.X) != dataset.y).sum())
    result = {
        "rows": len(dataset.y),
        "skipped_rows": sum(dataset.skipped.values()),
        "features": model.coef_.shape[1],
        "weights": getattr(model, "n_weights_", model.coef_.size),
        "classes": model.classes_,
        "converged": model.converged_,
    }
    for key, attribute in (
        ("updates", "n_updates_"),
        ("iterations", "n_iter_"),
        ("objective", "objective_"),
    ):
        if hasattr(model, attribute):
            result[key] = getattr(model, attribute)
    result |= {
        "train_accuracy": 1 - errors / len(dataset.y),
        "train_errors": errors,
        "train_baseline": float((dataset.y == _majority(dataset)).mean()),
        "seconds": seconds,
    }
    if model.coef_.size <= _MOST_WEIGHTS_SHOWN:
        result |= {"coef": model.coef_, "intercept": model.intercept_}
    return result


def _majority(dataset: "Dataset") -> Any:
    import numpy as np

    classes, counts = np.unique(dataset.y, return_counts=True)
    return classes[counts.argmax()]


def _test(model: Any, X: Any, y: Any, training: "Dataset") -> dict[str, Any]:
    from linsep.estimators.perceptron import with_last_weights

    y = y.astype(object)  # a label that the model lacks may be of another type
    if unknown := sum(label not in set(model.classes_.tolist()) for label in y):
        say(f"{unknown:,} test rows have a label that training lacks. They count as wrong.")
    errors = int((model.predict(X) != y).sum())
    result = {
        "test_rows": len(y),
        "test_accuracy": 1 - errors / len(y),
        "test_errors": errors,
        "test_baseline": float((y == _majority(training)).mean()),
    }
    if hasattr(model, "last_coef_"):
        errors = int((with_last_weights(model).predict(X) != y).sum())
        result |= {"last_test_accuracy": 1 - errors / len(y), "last_test_errors": errors}
    return result
