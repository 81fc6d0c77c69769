"""A folder with a folder of texts for each class, and a file for each text."""

from collections.abc import Iterator
from pathlib import Path

import polars as pl

from linsep import progress
from linsep.io.batch import Batch
from linsep.io.options import ReadOptions
from linsep.io.paths import files_under
from linsep.io.tables.batches import table_batch
from linsep.io.tables.heading import Declared, arrange
from linsep.io.text.streams import InputFile, open_input
from linsep.messages import listed

_DECLARED = Declared(left_out=[0], strings=[1])  # the file's name can be kept, but is no feature


def recognises(file: InputFile) -> bool:
    return file.path is not None and file.path.is_dir()


def read(file: InputFile, options: ReadOptions) -> Iterator[Batch]:
    if not recognises(file):
        raise file.error("`format='texts'` is for a folder, with a file for each text.")
    paths = [each.relative_to(file.name) for each in files_under(Path(file.name))]
    for deep in [each for each in paths if len(each.parts) > 2][:1]:
        template = "the classes' folders must hold only texts, but here is {}. Give one such as {}."
        raise file.error(template, deep, Path(file.name, deep).parents[1])
    if has_labels := any(len(each.parts) == 2 for each in paths):
        if loose := [str(each) for each in paths if len(each.parts) == 1]:
            file.remarks.note("Left out {}, outside the classes' folders.", listed(loose))
        paths = [each for each in paths if len(each.parts) == 2]
    elif options.needs_labels:
        raise file.error("the labels are missing. Put each class's texts in a folder of its own.")
    names = ["file", "text", "label"][: 2 + has_labels]
    heading, rows, size = arrange(names, len(names), file, options, _DECLARED), [], 0
    for count, path in enumerate(paths, 1):
        with open_input(Path(file.name, path), file.encoding) as own:
            text = own.decode(next(own.blocks(None))).replace("\r\n", "\n").strip()
        rows.append((path.as_posix(), text, path.parts[0])[: len(names)])
        if count % 1024 == 0:
            progress.report("Reading", count / len(paths), f"{count:,} texts")
        if (size := size + len(text)) >= (options.batch_size or 2**63) or count == len(paths):
            frame = pl.DataFrame(rows, dict.fromkeys(names, pl.String), orient="row")
            yield table_batch(frame.get_columns(), None, heading, file, options)
            rows, size = [], 0
