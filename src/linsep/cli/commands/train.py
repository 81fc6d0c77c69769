"""`linsep train`."""

import contextlib
import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from linsep.cli import pictures, reports
from linsep.cli.commands.separable import say_verdict_if_quick
from linsep.cli.display import say, show, show_json
from linsep.cli.options.common import AsJson, ReportFile, SeveralData, TestFile, given, option
from linsep.cli.options.features import FeatureOptions
from linsep.cli.options.files import FileOptions, RowOptions, TrainingDataOptions
from linsep.cli.options.model import ModelOptions
from linsep.cli.scoring import (
    held_out,
    prepare_test,
    save_report,
    tested_on,
)
from linsep.cli.training_checks import check_model_fits, check_outputs, refuse_test_among
from linsep.cli.training_report import training_facts, training_lines

if TYPE_CHECKING:
    pass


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
    check_model_fits(estimator, memory, scheduler, views)
    refuse_test_among(data, test)
    check_outputs(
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
        check_model_fits(estimator, memory, scheduler, views)
        if plot is not None and isinstance(estimator, Perceptron):
            estimator.record = True
        reports.say_notes(dataset)
        later, on_test = (
            (None, None)
            if test is None
            else prepare_test(test, dataset, files, features, memory, client)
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
            parts = held_out(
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
        show_json(training_facts(model, dataset, own.result, tested, last) | {"seconds": seconds})
    else:
        show(*training_lines(model, dataset, seconds, own.result, (title, tested, last)))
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
