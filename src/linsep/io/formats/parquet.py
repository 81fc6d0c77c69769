"""Parquet, whose columns come with their types."""

from collections.abc import Iterator

import polars as pl

from linsep.io.batch import Batch
from linsep.io.options import ReadOptions
from linsep.io.tables.batches import table_batch
from linsep.io.tables.heading import arrange
from linsep.io.text.streams import InputFile


def recognises(file: InputFile) -> bool:
    return file.head.startswith(b"PAR1") and (
        file.suffix == ".parquet" or not file.head[4:5].isalnum()
    )


def read(file: InputFile, options: ReadOptions) -> Iterator[Batch]:
    try:
        scan = pl.scan_parquet(file.path or file.content(), glob=False, hive_partitioning=False)
        names, n_rows = scan.collect_schema().names(), scan.select(pl.len()).collect().item()
        heading = arrange(names, len(names), file, options)
        length = max(1, options.batch_size // (8 * len(names)) if options.batch_size else n_rows)
        for start in range(0, n_rows, length):
            columns = scan.slice(start, length).collect().get_columns()
            yield table_batch(columns, None, heading, file, options)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        cause = str(error).partition("\n")[0]
        raise file.error("this is not a whole Parquet file ({}).", cause) from None
