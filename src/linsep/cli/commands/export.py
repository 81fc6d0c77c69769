"""`linsep export`."""

from pathlib import Path
from typing import Annotated

import typer

from linsep.cli.display import say
from linsep.cli.options.common import ModelFile, load_classifier, split_names
from linsep.output import check_output, replacing


def export(
    model_file: ModelFile,
    *,
    output: Annotated[
        Path, typer.Option("-o", "--output", metavar="FILE", help="A .sql file, or else ONNX.")
    ],
    dialect: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help="Of SQL: duckdb (the default), sqlite, postgres and more."
        ),
    ] = None,
    table: Annotated[
        str | None, typer.Option(metavar="NAME", help="The table that SQL reads. Default: data.")
    ] = None,
    keep: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN", help="Have SQL pass this column through.")
    ] = None,
) -> None:
    """Write a model of numbers, dates and categories as ONNX or as an SQL query."""
    import linsep

    check_output(output, [model_file])
    model = load_classifier(model_file)
    if output.suffix.lower() == ".sql":
        query = linsep.to_sql(model, table or "data", dialect or "duckdb", split_names(keep))
        content = f"{query}\n".encode()
    elif dialect or table or keep:
        raise ValueError("--dialect, --table and --keep are for a file that ends in .sql.")
    else:
        content = linsep.to_onnx(model).SerializeToString()
    with replacing(output) as partial:
        partial.write_bytes(content)
    say(f"Wrote {output}.")
