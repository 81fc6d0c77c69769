"""CoNLL-U, of Universal Dependencies. Only the form is a feature: the rest gives the label away."""

import re
from collections.abc import Iterator

from linsep.io.batch import Batch
from linsep.io.options import ReadOptions
from linsep.io.text.sentence_lines import batch_of, first_sentences, sentence_batches
from linsep.io.text.streams import InputFile
from linsep.messages import listed
from linsep.model.source import Source

_COLUMNS = ["ID", "FORM", "LEMMA", "UPOS", "XPOS", "FEATS", "HEAD", "DEPREL", "DEPS", "MISC"]
_NO_WORD = re.compile(r"#|\d+[-.]\d+\t")  # comments, ranges and empty nodes


def recognises(file: InputFile) -> bool:
    sentences = first_sentences(file, _is_remark)
    is_like = [
        line.count("\t") == 9 and line.startswith(f"{at}\t") and "\t_" in line
        for own in sentences
        for at, line in enumerate(own, 1)
    ]
    return file.suffix == ".conllu" or sum(is_like) > 0.9 * len(is_like)


def read(file: InputFile, options: ReadOptions) -> Iterator[Batch]:
    earlier = (
        options.earlier.label if options.earlier and options.earlier.format == "conllu" else None
    )
    name = (earlier or options.label or "UPOS").upper()
    name = {str(at): each for at, each in enumerate(_COLUMNS, 1)}.get(name, name)
    if name not in _COLUMNS[2:]:
        raise file.error(
            "`label` must be one of {}; got {!r}.", listed(_COLUMNS[2:], 8), options.label
        )
    label = _COLUMNS.index(name)
    for sentences in sentence_batches(file, options, _is_remark):
        rows = [[line.split("\t") for line in each.tokens] for each in sentences]
        for own, sentence in zip(rows, sentences, strict=True):
            for row, line in zip(own, sentence.lines, strict=True):
                if len(row) < len(_COLUMNS):
                    template = "the line has {} columns between tabs, but CoNLL-U has 10."
                    raise file.error(template, len(row), line=line)
                if options.needs_labels and row[label] == "_" and name in ("UPOS", "DEPREL"):
                    raise file.error(
                        "the word has no {}. Is `label` another column?", name, line=line
                    )
        X, y = ([[row[at] for row in own] for own in rows] for at in (1, label))
        source = Source(columns=_COLUMNS, label=name, has_header=True)
        yield batch_of(sentences, X, y, source, "\t", lambda line: line[0] != "#")


def _is_remark(line: str) -> bool:
    return bool(_NO_WORD.match(line))
