"""The sample sets that come with scikit-learn."""

from collections.abc import Iterator

import polars as pl

from linsep.io.batch import Batch
from linsep.io.options import ReadOptions
from linsep.io.paths import SAMPLE_PREFIX
from linsep.io.tables.batches import table_batch
from linsep.io.tables.heading import arrange
from linsep.io.text.streams import InputFile
from linsep.messages import listed

_SAMPLES = {"cancer": "breast_cancer", "digits": "digits", "iris": "iris", "wine": "wine"}


def recognises(file: InputFile) -> bool:
    return file.name.startswith(SAMPLE_PREFIX)


def read(file: InputFile, options: ReadOptions) -> Iterator[Batch]:
    from sklearn import datasets

    if (name := _SAMPLES.get(file.name.removeprefix(SAMPLE_PREFIX))) is None:
        names = [SAMPLE_PREFIX + each for each in _SAMPLES]
        raise file.error("there is no such sample. They are {}.", listed(names))
    sample = getattr(datasets, f"load_{name}")()
    names = [*map(str, sample.feature_names), "label"]
    if (heading := arrange(names, len(names), file, options)).label != len(names) - 1:
        raise file.error("a sample's label is fixed, so `label` does not apply.")
    columns = [*sample.data.T, sample.target_names[sample.target]]
    yield table_batch(list(map(pl.Series, names, columns)), None, heading, file, options)
