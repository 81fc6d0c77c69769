"""`linsep export`."""

from pathlib import Path
from typing import Annotated

import typer

from linsep.cli.display import say
from linsep.cli.options import ModelFile, load_classifier
from linsep.output import check_output, replacing


def export(
    model_file: ModelFile,
    *,
    output: Annotated[Path, typer.Option("-o", "--output", metavar="FILE", help="The ONNX file.")],
) -> None:
    """Write a model of numeric columns as ONNX."""
    from linsep import to_onnx

    check_output(output, [model_file])
    exported = to_onnx(load_classifier(model_file))
    with replacing(output) as partial:
        partial.write_bytes(exported.SerializeToString())
    say(f"Wrote {output}.")
