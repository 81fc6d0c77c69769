"""`linsep evaluate`."""

from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Any

import typer

from linsep.cli import reports
from linsep.cli.display import aligned, show, show_json
from linsep.cli.options.common import (
    AsJson,
    BatchMemory,
    ModelFile,
    ReportFile,
    SeveralData,
    Threshold,
    given,
    load_classifier,
)
from linsep.cli.options.files import FileOptions, RowOptions
from linsep.cli.scoring import check_report_path, evaluate_files, save_report

if TYPE_CHECKING:
    from linsep.evaluation.measures import Evaluation

_MOST_CONFUSIONS = 10


def evaluate(
    model_file: ModelFile,
    data: SeveralData,
    *,
    train: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="The training file, to count the rows that both have."),
    ] = None,
    threshold: Threshold = None,
    report: ReportFile = None,
    as_json: AsJson = False,
    rows_options: RowOptions,
    memory: BatchMemory = None,
    files: FileOptions,
) -> None:
    """Measure a saved model on labelled rows."""
    from linsep.evaluation.duplicates import KnownRows
    from linsep.evaluation.spans import TaggingEvaluation
    from linsep.io.datasets import read_in_parts
    from linsep.io.template import Template
    from linsep.model.chooser import Chooser
    from linsep.model.linear import classifier_of
    from linsep.model.multilabel import MultiLabel

    model = load_classifier(model_file, threshold)
    if report is not None:
        check_report_path(report, [model_file, *files.paths(data), *files.paths(train)])
        classifier_of(model)
    source = replace(model.source or Template.of(model).source, **given(rows_options))
    model, training = replace(model, source=source) if given(rows_options) else model, None
    # A choice's rows, and those of a report, must be seen together.
    is_whole = report is not None or isinstance(model, Chooser)
    keep = tuple(given(rows_options).values())
    request = (
        files.request_like(model, keep=keep)
        if is_whole
        else files.batches_like(model, memory, keep=keep)
    )
    if isinstance(model, Chooser) and source.group is None:
        raise ValueError("A choice needs --group, the column that says which rows compete.")
    if train is not None:
        parts = read_in_parts(train, files.batches_like(model, memory, is_second_file=True))
        training = KnownRows(model, (part.X for part in parts))
    tested, last = evaluate_files(model, data, request, training)
    result, used = (
        tested.result,
        replace(
            source, time=None, group=None, weight=None if tested.weights is None else source.weight
        ),
    )
    reports.say_unseen(result.unseen_features)
    tables = {} if isinstance(model, Chooser) else {"per_class": result.per_class()}
    if not isinstance(model, MultiLabel | Chooser):
        tables["confusions"] = result.confusions()
        if isinstance(result, TaggingEvaluation):
            tables |= {} if result.f1 is None else {"per_span": result.per_span()}
        elif len(model.classes) == 2:
            tables["by_threshold"] = result.by_threshold()
    if as_json:
        about = {"rows": result.rows, "skipped_rows": last.remarks.skipped.total()}
        rows = {name: table.to_dicts() for name, table in tables.items()}
        show_json(about | reports.model_facts(model) | reports.test_facts(result) | rows)
    else:
        summary = [
            ("Data", last.name),
            ("Model", reports.model_summary(model.estimator, model.parameters, model.fit)),
        ]
        show(
            *aligned(
                [
                    *summary,
                    *reports.row_summary(used),
                    *reports.test_summary("Accuracy", result),
                ],
                left=2,
            ),
            *(_tables(result, tables) if tables else ()),
        )
    if report is not None:
        save_report(report, model, [tested], last.name, [last], are_later=True)


def _tables(result: "Evaluation", tables: dict[str, Any]) -> list[str]:
    def shares(*values: float | None) -> list[str]:
        return ["-" if value is None else f"{value:.1%}" for value in values]

    heads = ("Span", "Spans") if "per_span" in tables else ("Class", f"{result.unit.title()}s")
    table = tables.get("per_span", tables["per_class"])
    rows = [(label, f"{count:,}", *shares(*rest)) for label, count, *rest in table.rows()]
    lines = ["", *aligned([(*heads, "Precision", "Recall", "F1")[: table.width], *rows])]
    if "confusions" in tables and (
        confusions := tables["confusions"].head(_MOST_CONFUSIONS).rows()
    ):
        lines += [
            "",
            *aligned([("True", "Predicted as", f"{result.unit.title()}s"), *confusions], left=2),
        ]
    if "by_threshold" in tables:
        measure = "Probability of" if result.has_probabilities else "Score for"
        title = f"{measure} {result.classes[1]} above"
        rows = [(f"{cut:.4g}", *shares(*rest)) for cut, *rest in tables["by_threshold"].rows()]
        lines += ["", *aligned([(title, "Precision", "Recall"), *rows], left=0)]
    return lines
