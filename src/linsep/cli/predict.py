"""`linsep predict`."""

import sys
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

import typer

from linsep.cli import reports
from linsep.cli.display import StatusDisplay, printable, say
from linsep.cli.options import (
    BatchMemory,
    FileOptions,
    ModelFile,
    SeveralData,
    Threshold,
    load_classifier,
    split_names,
)
from linsep.cli.tagging import write_tagged
from linsep.output import check_output, replacing


def predict(
    model_file: ModelFile,
    data: SeveralData,
    *,
    proba: Annotated[bool, typer.Option("--proba", help="Add each class's probability.")] = False,
    keep: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN", help="Copy this column to the output.")
    ] = None,
    as_is: Annotated[
        bool,
        typer.Option("--as-is", help="Put no apostrophe before text that looks like a formula."),
    ] = False,
    threshold: Threshold = None,
    output: Annotated[
        Path | None,
        typer.Option("-o", "--output", metavar="FILE", help="Write here, not to standard output."),
    ] = None,
    memory: BatchMemory = None,
    files: FileOptions,
) -> None:
    """Write CSV with a prediction for each row, in order. A tagger adds a column to its input."""
    from linsep import progress
    from linsep.io.datasets import read_in_parts
    from linsep.io.predictions import PredictionWriter
    from linsep.model.predicting import in_blocks
    from linsep.model.tagger import Tagger

    if output is not None:
        check_output(output, [model_file, *files.paths(data)])
        if output.suffix.lower() in (".xlsx", ".xls", ".parquet", ".gz", ".bz2", ".xz", ".zip"):
            raise ValueError(
                f"Predictions are plain CSV, so they cannot be written as {output.suffix}."
            )
    if "prediction" in split_names(keep):
        raise ValueError("--keep prediction would give two columns that name.")
    model = load_classifier(model_file, threshold)
    if proba and not model.has_probabilities:
        raise ValueError(
            f"--proba needs MaxEnt or a CRF. A {model.estimator} has no probabilities."
        )
    request = files.batches_like(
        model,
        memory,
        needs_labels=False,
        reads_labels=False,
        keep=tuple(split_names(keep)),
    )
    n_rows = n_unseen = 0
    with ExitStack() as stack:
        stream = sys.stdout
        if output is not None:
            partial = stack.enter_context(replacing(output))
            stream = stack.enter_context(partial.open("w", encoding="utf-8", newline=""))
        writer = PredictionWriter(stream, printable if stream.isatty() else str, guards=not as_is)
        for part in read_in_parts(data, request):
            if stream.isatty():
                StatusDisplay.clear()
            if isinstance(model, Tagger):
                n_rows += write_tagged(model, part, stream, proba)
                continue
            with part.naming_lines():
                encoded = model.encode(part.X)
            if n_rows == 0:
                shares = [f"p_{label}" for label in model.classes] if proba else []
                writer.header([*(column.name for column in part.kept), "prediction", *shares])
            labels = in_blocks(model, encoded, type(model).labels).tolist()
            numbers = (
                in_blocks(model, encoded, type(model).probabilities).T.tolist() if proba else []
            )
            writer.rows([*part.kept, list(map(model.spelled, labels))], numbers)
            n_rows, n_unseen = n_rows + len(labels), n_unseen + encoded.n_unseen
            progress.report("Reading", None, f"{n_rows:,} rows")
    reports.say_notes(part)
    if writer.has_guarded:
        say(
            "Cells that a spreadsheet would run as formulas now start with an apostrophe. "
            "--as-is leaves them alone."
        )
    reports.say_unseen(n_unseen)
    if output is not None:
        say(f"Wrote {n_rows:,} predictions to {output}.")
