"""`linsep predict`."""

import sys
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from linsep.cli import reports
from linsep.cli.display import StatusDisplay, printable, say
from linsep.cli.options.common import (
    BatchMemory,
    ModelFile,
    SeveralData,
    Threshold,
    load_classifier,
    split_names,
)
from linsep.cli.options.files import FileOptions
from linsep.cli.tagging import write_tagged
from linsep.output import check_output, replacing


def predict(
    model_file: ModelFile,
    data: SeveralData,
    *,
    proba: Annotated[bool, typer.Option("--proba", help="Add each class's probability.")] = False,
    top: Annotated[
        int | None,
        typer.Option(min=1, metavar="K", help="Add the best K labels with their probabilities."),
    ] = None,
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
    from linsep.io.datasets import read_dataset, read_in_parts
    from linsep.io.predictions import PredictionWriter
    from linsep.model.chooser import Chooser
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
    if (proba or top) and not model.has_probabilities:
        raise ValueError(
            f"--proba and --top need MaxEnt. A {model.estimator} has no probabilities."
        )
    if top and isinstance(model, Tagger | Chooser):
        raise ValueError(f"--top does not apply to a {model.estimator}. --proba does.")
    if isinstance(model, Chooser) and not (model.source and model.source.group):
        raise ValueError("This model does not know its column of groups. Train it with --group.")
    ranks = range(min(top or 0, len(model.classes)))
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
        is_whole = isinstance(model, Chooser)  # a group's rows can lie anywhere
        for part in [read_dataset(data, request)] if is_whole else read_in_parts(data, request):
            if stream.isatty():
                StatusDisplay.clear()
            if isinstance(model, Tagger):
                n_tokens, n_new = write_tagged(model, part, stream, proba)
                n_rows, n_unseen = n_rows + n_tokens, n_unseen + n_new
                continue
            with part.naming_lines():
                encoded = model.encode(part.X)
            labels, shares = _predicted(model, part, encoded, bool(proba or top))
            texts, numbers = {"prediction": list(map(model.spelled, labels))}, {}
            order = (-shares).argsort(axis=1, kind="stable") if top else shares
            for rank in ranks:
                texts[f"label_{rank + 1}"] = model.classes[order[:, rank]].tolist()
                numbers[f"probability_{rank + 1}"] = shares[
                    range(len(order)), order[:, rank]
                ].tolist()
            if proba:
                heads = ["probability"] if is_whole else [f"p_{label}" for label in model.classes]
                numbers |= dict(zip(heads, shares.T.tolist(), strict=True))
            if n_rows == 0:
                writer.header([*(column.name for column in part.kept), *texts, *numbers])
            writer.rows([*part.kept, *texts.values()], list(numbers.values()))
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


def _predicted(model: Any, part: Any, encoded: Any, wants_shares: bool) -> tuple[list[Any], Any]:
    """Each row's label and, if they are wanted, its probabilities."""
    import numpy as np

    from linsep.model.chooser import Chooser
    from linsep.model.predicting import in_blocks

    if not isinstance(model, Chooser):
        shares = in_blocks(model, encoded, type(model).probabilities) if wants_shares else None
        return in_blocks(model, encoded, type(model).labels).tolist(), shares
    from linsep.estimators.choice import choice_sets
    from linsep.io.tables.row_columns import row_columns

    assert model.source is not None
    source, scores = replace(model.source, weight=None, time=None), model.scores(encoded)
    if (names := row_columns(part, source).get("groups")) is None:
        raise ValueError(
            f"{part.name} lacks the column {source.group!r}, which says which rows compete."
        )
    groups = choice_sets(names, len(scores))
    return model.best_rows(scores, groups).tolist(), np.exp(model.log_shares(scores, groups))[
        :, None
    ]
