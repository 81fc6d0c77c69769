"""A model's results on a file's rows, with the weights and groups that its own columns give."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from linsep.cli import reports
from linsep.cli.display import say
from linsep.cli.running import in_option_words
from linsep.output import check_output

if TYPE_CHECKING:
    from linsep.evaluation.held_out import Tested
    from linsep.io.datasets import Dataset
    from linsep.model.linear import Classifier
    from linsep.model.source import Source


def row_options(dataset: "Dataset", source: "Source | None") -> dict[str, Any]:
    """The `sample_weight` and `groups` for scoring."""
    from dataclasses import replace

    from linsep.io.tables.row_columns import row_columns

    found = row_columns(dataset, replace(source or dataset.source, time=None))
    for name, key in ((source.weight, "sample_weight"), (source.group, "groups")) if source else ():
        if name is not None and found.get(key) is None:
            say(f"{dataset.name} lacks the column {name!r}, so the scores do without it.")
    return found


def tested_on(model: "Classifier", dataset: "Dataset", **options: Any) -> "Tested":
    import numpy as np

    from linsep import evaluate
    from linsep.evaluation.held_out import Tested

    own = row_options(dataset, model.source)
    with dataset.naming_lines():
        result = evaluate(model, dataset.X, dataset.y, **own, **options)
    rows = np.arange(0 if dataset.is_in_parts else len(dataset.y))
    return Tested(model, dataset.X, dataset.y, own["sample_weight"], rows, result)


def check_report_path(path: Path, inputs: list[Any]) -> None:
    if path.suffix.lower() not in (".html", ".htm"):
        raise ValueError(f"{path} must end in .html.")
    check_output(path, inputs)


def save_report(
    path: Path,
    model: "Classifier",
    parts: list["Tested"],
    rows_name: str,
    datasets: list["Dataset"],
    are_later: bool,
) -> None:
    from linsep.pages.report import write_report

    facts = [("File", f"{each.name}: {len(each.y):,} rows") for each in datasets]
    facts += [("Note", in_option_words(note)) for each in datasets for note in each.notes()]
    facts += [("Label", model.source.label)] if model.source and model.source.label else []
    write_report(
        path, model, parts, rows_name, facts + reports.row_summary(model.source), are_later
    )
    say(f"Wrote the report to {path}.")
