"""`linsep plot`."""

from pathlib import Path
from typing import Annotated

import typer

from linsep.cli import pictures, reports
from linsep.cli.options.common import Data, given, load_classifier
from linsep.cli.options.features import FeatureOptions
from linsep.cli.options.files import FileOptions, TrainingDataOptions


def plot(
    data: Data,
    model_file: Annotated[
        Path | None, typer.Argument(metavar="MODEL", help="Also draw this model's boundary.")
    ] = None,
    *,
    output: Annotated[
        Path, typer.Option("-o", "--output", metavar="FILE", help="A PNG, SVG or PDF file.")
    ],
    files: FileOptions,
    selection: TrainingDataOptions,
    features: FeatureOptions,
) -> None:
    """Draw the data and, with a model, its boundary."""
    from linsep.encoding.encoder import encoder_of, with_same_schema
    from linsep.io.datasets import read_dataset

    pictures.check_picture_path(output, [*files.paths(data), model_file])
    if model_file is None:
        model, encoder, dataset = None, features.encoder(), selection.read(data, files, features)
    elif clashes := [name for name in given(selection) | given(features) if name != "rows"]:
        raise ValueError(
            f"--{clashes[0].replace('_', '-')} cannot go with a model, which has its own."
        )
    else:
        model = load_classifier(model_file)
        encoder = with_same_schema(encoder_of(model.features))
        dataset = read_dataset(data, files.request_like(model, rows=selection.rows))
    reports.say_notes(dataset)
    with dataset.naming_lines():
        pictures.save_data(output, dataset, encoder, model)
