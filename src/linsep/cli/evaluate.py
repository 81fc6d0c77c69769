"""`linsep evaluate`."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from linsep.cli import reports
from linsep.cli.display import aligned, show, show_json
from linsep.cli.options import (
    AsJson,
    BatchMemory,
    FileOptions,
    ModelFile,
    SeveralData,
    Threshold,
    load_classifier,
)

if TYPE_CHECKING:
    from linsep.evaluation.duplicates import KnownRows
    from linsep.evaluation.measures import Evaluation
    from linsep.io.datasets import Dataset
    from linsep.io.options import ReadOptions
    from linsep.model.linear import Classifier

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
    as_json: AsJson = False,
    memory: BatchMemory = None,
    files: FileOptions,
) -> None:
    """Measure a saved model on labelled rows."""
    from linsep.evaluation.duplicates import KnownRows
    from linsep.evaluation.spans import TaggingEvaluation
    from linsep.io.datasets import read_in_parts
    from linsep.model.multilabel import MultiLabel
    from linsep.model.tagger import Tagger

    model = load_classifier(model_file, threshold)
    request, training = files.batches_like(model, memory), None
    if train is not None and isinstance(model, Tagger):
        raise ValueError("--train counts repeated rows, so it does not apply to a tagger.")
    if train is not None:
        parts = read_in_parts(train, files.batches_like(model, memory, is_second_file=True))
        training = KnownRows(model.features, (part.X for part in parts))
    result, last = evaluate_files(model, data, request, training)
    reports.say_unseen(result.unseen_features)
    tables = {"per_class": result.per_class()}
    if not isinstance(model, MultiLabel):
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
            *aligned([*summary, *reports.test_summary("Accuracy", result)], left=2),
            *_tables(result, tables),
        )


def evaluate_files(
    model: "Classifier", data: str | list[str], request: "ReadOptions", training: "KnownRows | None"
) -> tuple["Evaluation", "Dataset"]:
    """Batch by batch. Also gives the last one."""
    import linsep
    from linsep.io.datasets import read_in_parts

    total = None
    for part in read_in_parts(data, request):
        with part.naming_lines():
            result = linsep.evaluate(model, part.X, part.y, training=training)
        total = result if total is None else total + result
    reports.say_notes(part)
    return total or result, part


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
