"""`linsep evaluate`."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from linsep.cli import reports
from linsep.cli.display import aligned, show, show_json
from linsep.cli.options import AsJson, Data, FileOptions, ModelFile, Threshold, load_model

if TYPE_CHECKING:
    from linsep.evaluating.evaluation import Evaluation

_MOST_CONFUSIONS = 10


def evaluate(
    model_file: ModelFile,
    data: Data,
    *,
    train: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="The training file, to count the rows that both have."),
    ] = None,
    threshold: Threshold = None,
    as_json: AsJson = False,
    files: FileOptions,
) -> None:
    """Measure a saved model on labelled rows."""
    import linsep
    from linsep.files.reading import read_dataset

    model = load_model(model_file, threshold)
    dataset = read_dataset(data, files.request_like(model))
    training = (
        None
        if train is None
        else read_dataset(train, files.request_like(model, is_second_file=True)).X
    )
    reports.say_notes(dataset)
    with dataset.naming_lines():
        result = linsep.evaluate(model, dataset.X, dataset.y, training=training)
    reports.say_unseen(result.unseen_features)
    tables = {"per_class": result.per_class(), "confusions": result.confusions()}
    if len(model.classes_) == 2:
        tables["by_threshold"] = result.by_threshold()
    if as_json:
        about = {"rows": result.rows, "skipped_rows": sum(dataset.skipped.values())}
        rows = {name: table.to_dicts() for name, table in tables.items()}
        show_json(about | reports.model_facts(model) | reports.test_facts(result) | rows)
    else:
        summary = [("Data", dataset.name), ("Model", reports.model_summary(model))]
        show(
            *aligned([*summary, *reports.test_summary("Accuracy", result)], left=2),
            *_tables(result, tables),
        )


def _tables(result: "Evaluation", tables: dict[str, Any]) -> list[str]:
    def shares(*values: float | None) -> list[str]:
        return ["-" if value is None else f"{value:.1%}" for value in values]

    rows = [
        (label, f"{count:,}", *shares(*rest)) for label, count, *rest in tables["per_class"].rows()
    ]
    lines = ["", *aligned([("Class", "Rows", "Precision", "Recall"), *rows])]
    if confusions := tables["confusions"].head(_MOST_CONFUSIONS).rows():
        lines += ["", *aligned([("True", "Predicted as", "Rows"), *confusions], left=2)]
    if "by_threshold" in tables:
        measure = "Probability of" if result.has_probabilities else "Score for"
        title = f"{measure} {result.classes[1]} above"
        rows = [(f"{cut:.4g}", *shares(*rest)) for cut, *rest in tables["by_threshold"].rows()]
        lines += ["", *aligned([(title, "Precision", "Recall"), *rows], left=0)]
    return lines
