"""`linsep train`."""

import contextlib
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from linsep.cli import pictures, reports
from linsep.cli.commands.evaluate import evaluate_files
from linsep.cli.commands.separable import say_verdict_if_quick
from linsep.cli.display import aligned, say, show, show_json
from linsep.cli.options.common import AsJson, ReportFile, SeveralData, TestFile, given, option
from linsep.cli.options.features import FeatureOptions
from linsep.cli.options.files import FileOptions, RowOptions, TrainingDataOptions
from linsep.cli.options.model import ModelOptions
from linsep.cli.scoring import check_report_path, save_report, tested_on
from linsep.output import check_output

if TYPE_CHECKING:
    from linsep.evaluation.held_out import Tested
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
            help="Draw the fit as PNG, SVG or PDF; or a perceptron's updates as GIF or HTML.",
        ),
    ] = None,
    report: ReportFile = None,
    as_json: AsJson = False,
    model_options: ModelOptions,
    rows_options: RowOptions,
    time_column: Annotated[
        str | None,
        option("Rows", "Splits test on rows that are later by this.", "--time", metavar="COLUMN"),
    ] = None,
    memory: Annotated[
        str | None,
        option(
            "Large data",
            "Keep data that needs more, such as 2GB, in temporary files.",
            metavar="SIZE",
        ),
    ] = None,
    scheduler: Annotated[
        str | None,
        option(
            "Large data",
            "Have this Dask cluster read the files and keep the data.",
            metavar="ADDRESS",
        ),
    ] = None,
    files: FileOptions,
    selection: TrainingDataOptions,
    features: FeatureOptions,
) -> None:
    """Fit a model, and report how well it does. By default it is maxent, or crf for sentences."""
    from linsep.encoding.encoder import sharing_tokens
    from linsep.estimators.data.row_facts import fit_with, row_facts
    from linsep.estimators.perceptron import Perceptron
    from linsep.io.resources import connected, size_in_bytes
    from linsep.io.tables.row_columns import row_columns, with_row_columns
    from linsep.model.linear import labeller_of

    if sum(each is not None for each in (test, holdout, cv)) > 1:
        raise ValueError("--test, --holdout and --cv contradict each other. Give one of them.")
    if model_options.model == "choice" and rows_options.group is None:
        raise ValueError("--model choice needs --group, the column that says which rows compete.")
    features, views = rows_options.left_out_of(features), {"--plot": plot, "--report": report}
    estimator = model_options.estimator(features.encoder(), "maxent")
    _check_placing(estimator, memory, scheduler, views)
    _refuse_test_among(data, test)
    _check_outputs(
        [*files.paths(data), *files.paths(test)],
        output,
        plot,
        report,
        isinstance(estimator, Perceptron),
    )
    with connected(scheduler) as client, contextlib.ExitStack() as stack:
        dataset = selection.read(
            data, files, features, size_in_bytes(memory), client, takes_sentences=True
        )
        dataset = with_row_columns(dataset, **given(rows_options), time=time_column)
        estimator = model_options.estimator_for(features.encoder(), dataset)
        _check_placing(estimator, memory, scheduler, views)
        if plot is not None and isinstance(estimator, Perceptron):
            estimator.record = True
        reports.say_notes(dataset)
        later, on_test = (
            (None, None)
            if test is None
            else _test_on(test, dataset, files, features, memory, client)
        )
        columns = row_columns(dataset, dataset.source, features.date_order)
        if rows_options.weight is None:  # a format's own weights are for the fits that take any
            del columns["sample_weight"]
        facts = row_facts(
            len(dataset.y),
            columns.get("sample_weight"),
            columns.get("groups"),
            columns.get("times"),
        )

        stack.enter_context(sharing_tokens(dataset.X, is_wanted=bool(holdout or cv)))
        # Standard output is for the result, so --verbose goes to standard error.
        with dataset.naming_lines(), contextlib.redirect_stdout(sys.stderr):
            start = model_options.starting_weights(features.encoder(), dataset.X)
            parts = _held_out(
                estimator,
                dataset,
                holdout,
                cv,
                model_options.seed,
                columns,
                start,
                report is not None,
            )
            started = time.perf_counter()
            model = labeller_of(fit_with(estimator, dataset.X, dataset.y, facts, **start))
            seconds = time.perf_counter() - started
        if output is not None:
            estimator.save(output)
            say(f"Saved the model to {output}.")
        if not (model.fit.converged or dataset.source.has_sentences):
            say_verdict_if_quick(estimator, dataset)
        own = tested_on(model, dataset, keep_scores=report is not None)
        parts, last = (parts, None) if on_test is None else on_test(model)
        tested = sum((each.result for each in parts[1:]), parts[0].result) if parts else None

    title = "Test" if test else "Held out" if cv is None else f"{cv} folds"
    if as_json:
        show_json(_facts(model, dataset, own.result, tested, last) | {"seconds": seconds})
    else:
        show(*_report(model, dataset, seconds, own.result, (title, tested, last)))
    if plot is not None:
        pair = None if later is None else (later.X, later.y)
        pictures.save_training(
            plot, estimator, dataset, tested or own.result, title if tested else "Training", pair
        )
    if report is not None:
        name = (
            later.name
            if later
            else f"{'held-out' if parts else 'the training'} rows of {dataset.name}"
        )
        save_report(
            report,
            model,
            parts or [own],
            name,
            [dataset, *filter(None, [later])],
            later is not None or bool(parts and time_column),
        )


def _check_outputs(
    inputs: list[Any], output: Path | None, plot: Path | None, report: Path | None, can_film: bool
) -> None:
    if output is not None:
        check_output(output, inputs)
    if plot is not None:
        pictures.check_picture_path(
            plot, [*inputs, output], pictures.STILLS + pictures.FILMS * can_film
        )
    if report is not None:
        check_report_path(report, [*inputs, output, plot])


def _check_placing(
    estimator: object, memory: str | None, scheduler: str | None, views: dict[str, Path | None]
) -> None:
    from linsep.estimators.choice import MaxEntChoice
    from linsep.estimators.multilabel import MultiLabelMaxEnt
    from linsep.estimators.perceptron import Perceptron
    from linsep.estimators.solving import LikelihoodEstimator
    from linsep.estimators.taggers import SequenceEstimator
    from linsep.io.resources import check_placing

    check_placing(memory, scheduler)
    asked = [name for name, path in views.items() if path is not None]
    wanted = [*["--memory"] * bool(memory), *["--scheduler"] * bool(scheduler), *asked]
    if isinstance(estimator, MultiLabelMaxEnt | MaxEntChoice) and wanted:
        raise ValueError(f"{wanted[0]} does not apply to a {type(estimator).__name__}.")
    if isinstance(estimator, SequenceEstimator) and "--report" in asked:
        raise ValueError("--report needs one label a row. For a tagger, use evaluate and --plot.")
    if scheduler is not None and not isinstance(estimator, LikelihoodEstimator):
        raise ValueError(
            "--scheduler needs --model maxent or crf. A perceptron visits one row after another."
        )
    if memory is not None and isinstance(estimator, Perceptron):
        raise ValueError("--memory needs --model maxent or averaged. This one jumps between rows.")
    if asked and (memory is not None or scheduler is not None):
        raise ValueError(
            f"{asked[0]} needs the rows in memory. Afterwards, linsep plot and linsep evaluate can "
            "show one file."
        )


def _refuse_test_among(data: list[str], test: str | None) -> None:
    """A pattern can take in the test file unnoticed."""
    from linsep.io.paths import expand

    training = {Path(name).resolve() for name, _ in expand(data)}
    for name, _ in expand(test) if test is not None and len(training) > 1 else ():
        if Path(name).resolve() in training:
            raise ValueError(f"The test file {name} is also among the training files.")


def _held_out(
    estimator: object,
    dataset: "Dataset",
    holdout: float | None,
    cv: int | None,
    seed: int,
    columns: dict[str, Any],
    start: dict[str, Any],
    keeps_rows: bool,
) -> list["Tested"]:
    from linsep.evaluation.held_out import held_out_fits

    if holdout is None and cv is None:
        return []
    fits = held_out_fits(estimator, dataset.X, dataset.y, holdout, cv, seed, **columns, **start)
    parts = [each if keeps_rows else each._replace(model=None, X=None) for each in fits]
    n_kept = len(dataset.y) - sum(len(each.rows) for each in parts)
    if cv is not None and n_kept and "times" not in columns:
        say(f"Rows that stay in every training fold, as their classes are too small: {n_kept:,}.")
    return parts


def _test_on(
    path: str,
    training: "Dataset",
    files: FileOptions,
    features: FeatureOptions,
    memory: str | None,
    client: Any,
) -> tuple["Dataset | None", Callable[["Classifier"], tuple[list["Tested"], Any]]]:
    """The rows if they are held, and what gives a model's results and those of its last weights."""
    from linsep.evaluation.duplicates import KnownRows
    from linsep.io.paths import expand

    def batch_by_batch(model: "Classifier") -> tuple[Any, Any]:
        request = files.for_second_file(training).batches_like(model, memory, is_second_file=True)
        known = KnownRows(model, [training.X]) if client is None else None
        return [evaluate_files(model, path, request, known)[0]], None

    if memory is not None or client is not None:
        for location in expand(path):
            if location.is_file:
                Path(location.name).stat()  # a slip in its name must not wait for the fit
        return None, batch_by_batch
    test = files.read_test(path, training, features)
    reports.say_notes(test)

    def at_once(model: "Classifier") -> tuple[Any, Any]:
        tested, last = tested_on(model, test, training=training.X), model.with_last_weights
        return [tested], None if last is None else tested_on(last, test).result

    return test, at_once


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
        reports.row_summary(model.source)
        + reports.role_summary(model)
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
