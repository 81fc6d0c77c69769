"""`linsep train`."""

import contextlib
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from linsep.cli import pictures, reports
from linsep.cli.display import aligned, say, show, show_json
from linsep.cli.evaluate import evaluate_files
from linsep.cli.model_options import ModelOptions
from linsep.cli.options import (
    AsJson,
    FeatureOptions,
    FileOptions,
    SeveralData,
    TestFile,
    TrainingDataOptions,
)
from linsep.cli.separable import say_verdict_if_quick
from linsep.output import check_output

if TYPE_CHECKING:
    from linsep.evaluation.measures import Evaluation
    from linsep.io.datasets import Dataset
    from linsep.model.linear import Classifier


def train(
    data: SeveralData,
    *,
    output: Annotated[
        Path | None,
        typer.Option("-o", "--output", metavar="FILE", help="Save the model, fitted on all rows."),
    ] = None,
    test: TestFile = None,
    holdout: Annotated[
        float | None,
        typer.Option(metavar="F", help="Also score on this share of the rows, held out."),
    ] = None,
    cv: Annotated[
        int | None,
        typer.Option(metavar="K", help="Also score on each of K folds, held out in turn."),
    ] = None,
    plot: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="Draw the fit: PNG, SVG or PDF; or a GIF of a perceptron's updates.",
        ),
    ] = None,
    memory: Annotated[
        str | None,
        typer.Option(
            metavar="SIZE", help="Keep data that needs more, such as 2GB, in temporary files."
        ),
    ] = None,
    scheduler: Annotated[
        str | None,
        typer.Option(
            metavar="ADDRESS", help="Have this Dask cluster read the files and keep the data."
        ),
    ] = None,
    as_json: AsJson = False,
    model_options: ModelOptions,
    files: FileOptions,
    selection: TrainingDataOptions,
    features: FeatureOptions,
) -> None:
    """Fit a model, and report how well it does. By default it is maxent, or crf for sentences."""
    from linsep import evaluate
    from linsep.encoding.encoder import sharing_tokens
    from linsep.estimators.perceptron import Perceptron
    from linsep.io.placing import connected, size_in_bytes
    from linsep.model.linear import labeller_of

    if sum(each is not None for each in (test, holdout, cv)) > 1:
        raise ValueError("--test, --holdout and --cv contradict each other. Give one of them.")
    estimator = model_options.estimator(features.encoder(), "maxent")
    _check_placing(estimator, memory, scheduler, plot)
    inputs = [*files.paths(data), *files.paths(test)]
    _refuse_test_among(data, test)
    if output is not None:
        check_output(output, inputs)
    if plot is not None:
        can_record = isinstance(estimator, Perceptron)
        pictures.check_picture_path(
            plot, [*inputs, output], pictures.STILLS + (".gif",) * can_record
        )
    with connected(scheduler) as client, contextlib.ExitStack() as stack:
        dataset = selection.read(
            data, files, features, size_in_bytes(memory), client, takes_sentences=True
        )
        estimator = model_options.estimator_for(features.encoder(), dataset)
        _check_placing(estimator, memory, scheduler, plot)
        if plot is not None and isinstance(estimator, Perceptron):
            estimator.record = True
        reports.say_notes(dataset)
        on_test = None if test is None else _test_on(test, dataset, files, features, memory, client)

        stack.enter_context(sharing_tokens(dataset.X, is_wanted=bool(holdout or cv)))
        # Standard output is for the result, so --verbose goes to standard error.
        with dataset.naming_lines(), contextlib.redirect_stdout(sys.stderr):
            held_out = _held_out(estimator, dataset, holdout, cv, model_options.seed)
            started = time.perf_counter()
            model = labeller_of(estimator.fit(dataset.X, dataset.y))
            seconds = time.perf_counter() - started
        if output is not None:
            estimator.save(output)
            say(f"Saved the model to {output}.")
        if not (model.fit.converged or dataset.source.has_sentences):
            say_verdict_if_quick(estimator, dataset)
        own = evaluate(model, dataset.X, dataset.y, keep_scores=False)
        tested, last = held_out if on_test is None else on_test(model)

    if as_json:
        show_json(_facts(model, dataset, own, tested, last) | {"seconds": seconds})
    else:
        title = "Test" if test else "Held out" if cv is None else f"{cv} folds"
        show(*_report(model, dataset, seconds, own, (title, tested, last)))
    if plot is not None:
        pictures.save_training(
            plot, estimator, dataset, tested or own, "Held out" if tested else "Training"
        )


def _check_placing(
    estimator: object, memory: str | None, scheduler: str | None, plot: Path | None
) -> None:
    from linsep.estimators.multilabel import MultiLabelMaxEnt
    from linsep.estimators.perceptron import Perceptron
    from linsep.estimators.solving import LikelihoodEstimator
    from linsep.io.placing import check_placing

    check_placing(memory, scheduler)
    if isinstance(estimator, MultiLabelMaxEnt) and (memory or scheduler or plot):
        raise ValueError("--memory, --scheduler and --plot need one label a row.")
    if scheduler is not None and not isinstance(estimator, LikelihoodEstimator):
        raise ValueError(
            "--scheduler needs --model maxent or crf. A perceptron visits one row after another."
        )
    if memory is not None and isinstance(estimator, Perceptron):
        raise ValueError("--memory needs --model maxent or averaged. This one jumps between rows.")
    if plot is not None and (memory is not None or scheduler is not None):
        raise ValueError(
            "--plot needs the rows in memory. Afterwards, linsep plot DATA MODEL can draw one file."
        )


def _refuse_test_among(data: list[str], test: str | None) -> None:
    """A pattern can take in the test file unnoticed."""
    from linsep.io.paths import expand

    training = {Path(name).resolve() for name, _ in expand(data)}
    for name, _ in expand(test) if test is not None and len(training) > 1 else ():
        if Path(name).resolve() in training:
            raise ValueError(f"The test file {name} is also among the training files.")


def _held_out(
    estimator: object, dataset: "Dataset", holdout: float | None, cv: int | None, seed: int
) -> tuple[Any, Any]:
    from linsep import evaluate_held_out

    if holdout is None and cv is None:
        return None, None
    result = evaluate_held_out(
        estimator, dataset.X, dataset.y, holdout=holdout, cv=cv, random_state=seed
    )
    if cv is not None and (n_kept := len(dataset.y) - result.rows) > 0:
        say(f"Rows that stay in every training fold, as their classes are too small: {n_kept:,}.")
    return result, None


def _test_on(
    path: str,
    training: "Dataset",
    files: FileOptions,
    features: FeatureOptions,
    memory: str | None,
    client: Any,
) -> Callable[["Classifier"], tuple[Any, Any]]:
    """What gives a fitted model's results and, for a pocket, those of its last weights."""
    from linsep import evaluate
    from linsep.evaluation.duplicates import KnownRows
    from linsep.io.paths import expand

    def batch_by_batch(model: "Classifier") -> tuple[Any, Any]:
        request = files.for_second_file(training).batches_like(model, memory, is_second_file=True)
        is_known = client is None and not training.source.has_sentences
        known = KnownRows(model.features, [training.X]) if is_known else None
        return evaluate_files(model, path, request, known)[0], None

    if memory is not None or client is not None:
        for location in expand(path):
            if location.is_file:
                Path(location.name).stat()  # a slip in its name must not wait for the fit
        return batch_by_batch
    test = files.read_test(path, training, features)
    reports.say_notes(test)

    def at_once(model: "Classifier") -> tuple[Any, Any]:
        with test.naming_lines():
            result = evaluate(model, test.X, test.y, training=training.X)
        last = model.with_last_weights
        return result, None if last is None else evaluate(last, test.X, test.y)

    return at_once


def _facts(
    model: "Classifier", dataset: "Dataset", own: "Evaluation", tested: Any, last: Any
) -> dict[str, Any]:
    facts: dict[str, Any] = {
        "rows": own.rows,
        "skipped_rows": dataset.remarks.skipped.total(),
        "label": dataset.source.label,
    }
    facts |= reports.model_facts(model)
    facts |= {
        "train_accuracy": own.accuracy,
        "train_errors": own.errors,
        "train_baseline": own.baseline,
    }
    if roles := reports.named_roles(model):
        facts["roles"] = roles
    if recipes := reports.text_recipes(model):
        facts["text"] = {name: recipe.parameters for name, recipe in recipes.items()}
    if tested is not None:
        facts |= reports.test_facts(tested)
    if last is not None:
        facts |= {"last_test_accuracy": last.accuracy, "last_test_errors": last.errors}
    return facts


def _report(
    model: "Classifier",
    dataset: "Dataset",
    seconds: float,
    own: "Evaluation",
    test: tuple[str, Any, Any],
) -> list[str]:
    title, tested, last = test
    rows = reports.data_summary(dataset, model.coef.shape[1], model.classes, own.rows)
    rows += (
        reports.role_summary(model)
        + reports.text_summary(model)
        + reports.fit_summary(model, seconds)
    )
    rows.append(("Training", reports.accuracy(own)))
    if tested is not None:
        rows += reports.test_summary(title, tested)
    if last is not None:
        rows.append(("Last weights", reports.accuracy(last)))
    is_small = reports.shows_weights(model)
    return [*aligned(rows, left=2), *(["", *reports.weight_table(model)] if is_small else [])]
