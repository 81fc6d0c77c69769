"""The sample sets that come with scikit-learn."""

from collections.abc import Iterator

import polars as pl
from sklearn import datasets

from linsep.checks import listed
from linsep.files.arranging import arrange
from linsep.files.frames import feature_input
from linsep.files.request import Batch, Request
from linsep.files.streams import InputFile

PREFIX = "sample:"
_LOADERS = {
    "cancer": datasets.load_breast_cancer,
    "digits": datasets.load_digits,
    "iris": datasets.load_iris,
    "wine": datasets.load_wine,
}


def read(file: InputFile, request: Request) -> Iterator[Batch]:
    if (loader := _LOADERS.get(file.name.removeprefix(PREFIX))) is None:
        raise file.error(
            f"there is no such sample. They are {listed([PREFIX + each for each in _LOADERS])}."
        )
    for option in ("format", "header", "separator", "decimal", "sheet", "values"):
        if getattr(request, option) is not None and not request.is_second_file:
            raise file.error(f"--{option} does not apply to a sample.")
    sample = loader()
    names = [*map(str, sample.feature_names), "label"]
    heading = arrange(names, len(names), request, file)
    if heading.label != len(names) - 1:
        raise file.error("a sample's label is fixed, so --label does not apply.")
    columns = [*sample.data.T, sample.target_names[sample.target]]
    values = sample.data[:, list(heading.features.values())]
    kept = [pl.Series(name, columns[position]) for name, position in heading.kept.items()]
    yield Batch(feature_input(values, heading, request), pl.Series(columns[-1]), None, kept)
