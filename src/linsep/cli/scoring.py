"""A model's results on a file's rows, with the weights and groups that its own columns give."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from linsep.cli import reports
from linsep.cli.display import say
from linsep.cli.options.features import FeatureOptions
from linsep.cli.options.files import FileOptions
from linsep.cli.running import in_option_words
from linsep.output import check_output

if TYPE_CHECKING:
    from linsep.evaluation.duplicates import KnownRows
    from linsep.evaluation.held_out import Tested
    from linsep.io.datasets import Dataset
    from linsep.io.options import ReadOptions
    from linsep.model.linear import Classifier
    from linsep.model.source import Source


def row_options(dataset: "Dataset", source: "Source | None") -> dict[str, Any]:
    """The `sample_weight` and `groups` for scoring."""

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


def evaluate_files(
    model: "Classifier", data: str | list[str], request: "ReadOptions", training: "KnownRows | None"
) -> tuple["Tested", "Dataset"]:
    """Batch by batch, or with no `batch_size` at once. The rows are those of the last batch."""
    from linsep.io.datasets import read_dataset, read_in_parts

    total = None
    for part in (
        read_in_parts(data, request) if request.batch_size else [read_dataset(data, request)]
    ):
        tested = tested_on(model, part, training=training)
        total = tested.result if total is None else total + tested.result
    reports.say_notes(part)
    return tested._replace(result=total), part


def held_out(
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


def prepare_test(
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
