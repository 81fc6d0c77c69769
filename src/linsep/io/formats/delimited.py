"""Tables of text: CSV, TSV, or columns between blanks."""

import itertools
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import polars as pl

from linsep.io.batch import Batch
from linsep.io.options import ReadOptions
from linsep.io.tables.batches import array_batch, hand_made_batch
from linsep.io.template import Template
from linsep.io.text.byte_tables import parse_bytes
from linsep.io.text.dialects import NOTHING, WHITESPACE, first_lines, sniff
from linsep.io.text.guesses import Guesses
from linsep.io.text.preamble import ragged_row, read_preamble
from linsep.io.text.quoting import texts
from linsep.io.text.rows import first_rows, split
from linsep.io.text.streams import Block, InputFile
from linsep.messages import Place
from linsep.schema.spelling import fold


def recognises(file: InputFile) -> bool:
    return True


def read(file: InputFile, options: ReadOptions) -> Iterator[Batch]:
    block = next(blocks := file.blocks(options.batch_size))
    separator = options.separator_mark or _find_separator(block, options)
    top = next(others := texts(itertools.chain([block], blocks), separator, file))
    starts, rows = first_rows(top, file)
    heading, n_above = read_preamble(starts, rows, separator, file, options)
    source = replace(heading.source, separator=options.separator_mark, delimiter=separator)
    heading = replace(heading, source=source)
    guesses = Guesses(rows[n_above:], heading, separator, options)

    for text in itertools.chain([top], others):
        start = text.start_of(first := max(starts[n_above], text.first))
        are_bytes = guesses.are_bytes and not heading.folder_values
        if are_bytes and (table := parse_bytes(text, start, heading.width)) is not None:
            yield array_batch(table, first + np.arange(len(table)), heading, options)
            continue
        if line := text.swallowing_line(heading.width):
            template = (
                "a quoted cell takes in lines that look like rows. If they are, write each quote "
                'that is part of a cell as "", with quotes around that cell.'
            )
            file.remarks.note("{}", Place(file.name, line).say(template))
        frame, lines, ragged = split(text, first, guesses.attempts(text, start), file)
        if ragged is None or len(frame) >= (options.rows or np.inf):  # the reader may stop there
            columns, is_last = frame.get_columns(), text.is_last and ragged is None
            for at in (at for at in guesses.padded if columns[at].dtype == pl.String):
                columns[at] = columns[at].str.strip_chars().replace("", None)
            batch = hand_made_batch(columns, lines, heading, file, options, is_last)
            yield guesses.finished(batch.head(options.rows))
        if ragged is not None:
            raise ragged_row(file, ragged[0], ragged[1], heading.width, ragged[2] and text.is_last)


def _find_separator(block: Block, options: ReadOptions) -> str:
    lines, like = first_lines(block), options.like
    separator = sniff(lines, like.source.separator if like else None)
    may_be_bare = like and len(like.kinds) == 1 and lines and not options.needs_labels
    return NOTHING if like and may_be_bare and _are_bare(lines, separator, like) else separator


def _are_bare(lines: list[str], separator: str, like: Template) -> bool:
    """For a model of one text, a file may be just texts, whose commas and spaces split nothing."""
    if fold(lines[0].strip('" ')) == (name := fold(*like.kinds)):
        return True
    if "text" not in like.kinds.values() or separator == "\t":
        return False
    if separator == WHITESPACE:
        return True
    rows = [[fold(cell.strip('" ')) for cell in line.split(separator)] for line in lines]
    is_regular = len(rows) > 2 and len(set(map(len, rows))) == 1 and len(rows[0]) > 1
    has_header = any(len(row) > 1 and name in row for row in rows[:5])
    if has_header or (is_regular and like.source.has_header):
        return False
    labels = {fold(str(label)) for label in like.classes}
    return 2 * sum(row[end] in labels for row in rows for end in (0, -1)) < len(rows)
