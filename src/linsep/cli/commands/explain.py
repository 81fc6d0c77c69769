"""`linsep explain`."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from linsep.cli import reports
from linsep.cli.display import aligned, printable, say, show, show_json
from linsep.cli.options.common import AsJson, ModelFile, given
from linsep.cli.options.files import FileOptions
from linsep.cli.statistics import StatsOptions, statistics
from linsep.cli.tagging import explain_sentence, transition_lines

if TYPE_CHECKING:
    from linsep.model.linear import Classifier

_DEFAULT_ROWS = 5


def explain(
    model_file: ModelFile,
    data: Annotated[
        str | None, typer.Argument(metavar="DATA", help="Explain the scores of this file's rows.")
    ] = None,
    *,
    row: Annotated[
        int | None, typer.Option(min=0, metavar="N", help="Only this row, counted from 0.")
    ] = None,
    top: Annotated[int, typer.Option(metavar="N", help="How many features to show.")] = 10,
    stats: Annotated[
        bool,
        typer.Option(
            "--stats", help="Inference for a fit with --alpha 0. DATA is its training file."
        ),
    ] = False,
    inference: StatsOptions,
    as_json: AsJson = False,
    files: FileOptions,
) -> None:
    """Show each class's strongest features, or why rows get their predictions."""
    from linsep.model import explanation
    from linsep.model.linear import labeller_of
    from linsep.model.tag_explanation import TRANSITION
    from linsep.model.tagger import Tagger
    from linsep.persist.model_file import read_model

    model = read_model(model_file)
    if data is None and row is not None:
        raise ValueError("--row needs DATA, the file that the row is in.")
    if data is None and not stats and (unused := list(given(files))):
        raise ValueError(f"--{unused[0]} says how to read DATA, but there is none.")
    if (stats and row is not None) or (given(inference) and not stats):
        raise ValueError(
            f"--{next(iter(given(inference)), 'reference')} goes with --stats, and --row does not."
        )
    facts: dict[str, Any] = {}
    if stats:
        table, facts, lines = statistics(labeller_of(model), data, inference, files)
    elif data is None:
        table = explanation.explain(model, None, top)
        if isinstance(model, Tagger):
            is_transition = table["feature"].is_in([*map(TRANSITION.format, model.classes)])
            lines = [*_strongest(table.filter(~is_transition)), *transition_lines(model, top)]
        else:
            lines = _strongest(table)
    else:
        table, lines = _rows(labeller_of(model), data, row, top, files)
    if as_json:
        show_json({"explanation": table.to_dicts()} | facts)
    else:
        show(*lines)


def _strongest(table: Any) -> list[str]:
    lines = ["Strength is the weight times the feature's standard deviation."]
    if "curve" in table.columns:
        lines.append(
            "For a curve it is the standard deviation of the whole, and the weight its trend."
        )
    parts = table.partition_by("class") if "class" in table.columns else [table]
    for part in parts:
        title = f"For {part['class'][0]}" if "class" in table.columns else "Feature"
        rows = [
            (
                each["feature"],
                f"{each['weight']:.4g}",
                f"{each['strength']:.3f}",
                each.get("curve") or "",
            )
            for each in part.iter_rows(named=True)
        ]
        heads = title, "Weight", "Strength", "Curve" * ("curve" in table.columns)
        lines += ["", *map(str.rstrip, aligned([heads, *rows]))]
    return lines


def _rows(
    model: "Classifier", data: str, row: int | None, top: int, files: FileOptions
) -> tuple[Any, list[str]]:
    import polars as pl

    from linsep.io.datasets import read_dataset
    from linsep.model.explanation import explain
    from linsep.model.tagger import Tagger

    dataset = read_dataset(data, files.request_like(model, needs_labels=False, reads_labels=False))
    reports.say_notes(dataset)
    if isinstance(model, Tagger):
        return explain_sentence(model, dataset, row, top)
    with dataset.naming_lines():
        n_rows = model.encode(dataset.X).layout.shape[0]
    if row is not None and row >= n_rows:
        raise ValueError(
            f"--row {row} is past the end. {dataset.name} has the rows 0 to {n_rows - 1}."
        )
    if row is None and n_rows > _DEFAULT_ROWS:
        say(f"These are the first {_DEFAULT_ROWS} of {n_rows:,} rows. --row picks another.")
    first = row or 0
    table = explain(model, dataset.X[first : first + (_DEFAULT_ROWS if row is None else 1)], top)
    table, lines = table.with_columns(table["row"] + first), []
    if "class" not in table.columns:  # a candidate has a score, and no class
        table = table.select("row", pl.lit("this row").alias("class"), pl.exclude("row"))
    for (index, label), part in table.group_by("row", "class", maintain_order=True):
        verdict = (
            f" is predicted as {part['prediction'][0]}"
            if "prediction" in part.columns
            else f", for {label}"
        )
        where = "" if dataset.lines is None else f" (line {dataset.lines[index]})"
        rows = [
            (name, "" if value is None else f"{value:.6g}", f"{share:+.3f}")
            for *_, name, value, share in part.rows()
        ]
        total = (f"Score for {label}", "", f"{part['contribution'].sum():+.3f}")
        lines += ["", printable(f"Row {index}{where}{verdict}.")]
        lines += aligned([("Feature", "Value", "Contribution"), *rows, total])
    return table, lines[1:]
