"""`linsep plot`."""

from pathlib import Path
from typing import Annotated

import typer

from linsep.cli import pictures, reports
from linsep.cli.options import Data, FeatureOptions, FileOptions, TrainingDataOptions


def plot(
    data: Data,
    *,
    output: Annotated[
        Path, typer.Option("-o", "--output", metavar="FILE", help="A PNG, SVG or PDF file.")
    ],
    files: FileOptions,
    selection: TrainingDataOptions,
    features: FeatureOptions,
) -> None:
    """Draw the data."""
    pictures.check_picture_path(output, [data])
    dataset = selection.read(data, files, features)
    reports.say_notes(dataset)
    pictures.save_data(output, dataset, features.encoder(), None)
