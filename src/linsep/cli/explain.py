"""`linsep explain`."""

from typing import Annotated, Any

import typer

from linsep.cli import reports
from linsep.cli.display import aligned, printable, say, show, show_json
from linsep.cli.options import AsJson, FileOptions, ModelFile, load_model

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
    as_json: AsJson = False,
    files: FileOptions,
) -> None:
    """Show each class's strongest features, or why rows get their predictions."""
    model = load_model(model_file)
    if data is None and row is not None:
        raise ValueError("--row needs DATA, the file that the row is in.")
    if data is None:
        table = model.explain(top=top)
        lines = _strongest(table)
    else:
        table, lines = _rows(model, data, row, top, files)
    if as_json:
        show_json({"explanation": table.to_dicts()})
    else:
        show(*lines)


def _strongest(table: Any) -> list[str]:
    lines = ["Strength is the weight times the feature's standard deviation."]
    for (label,), part in table.group_by("class", maintain_order=True):
        rows = [
            (name, f"{weight:.4g}", f"{strength:.3f}")
            for _, name, weight, _, strength in part.rows()
        ]
        lines += ["", *aligned([(f"For {label}", "Weight", "Strength"), *rows])]
    return lines


def _rows(
    model: Any, data: str, row: int | None, top: int, files: FileOptions
) -> tuple[Any, list[str]]:
    from linsep.files.reading import read_dataset

    dataset = read_dataset(data, files.request_like(model, needs_labels=False, reads_labels=False))
    reports.say_notes(dataset)
    with dataset.naming_lines():
        n_rows = model._encode(dataset.X).layout.shape[0]
    if row is not None and row >= n_rows:
        raise ValueError(
            f"--row {row} is past the end. {dataset.name} has the rows 0 to {n_rows - 1}."
        )
    if row is None and n_rows > _DEFAULT_ROWS:
        say(f"These are the first {_DEFAULT_ROWS} of {n_rows:,} rows. --row picks another.")
    first = row or 0
    table = model.explain(dataset.X[first : first + (_DEFAULT_ROWS if row is None else 1)], top)
    table, lines = table.with_columns(table["row"] + first), []
    for (index, prediction, label), part in table.group_by(
        "row", "prediction", "class", maintain_order=True
    ):
        where = "" if dataset.lines is None else f" (line {dataset.lines[index]})"
        rows = [
            (name, "" if value is None else f"{value:.6g}", f"{share:+.3f}")
            for *_, name, value, share in part.rows()
        ]
        total = (f"Score for {label}", "", f"{part['contribution'].sum():+.3f}")
        lines += ["", printable(f"Row {index}{where} is predicted as {prediction}.")]
        lines += aligned([("Feature", "Value", "Contribution"), *rows, total])
    return table, lines[1:]
