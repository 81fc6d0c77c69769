"""JSON Lines of sentences, each an object with a list of words and an equally long one of tags."""

import json
import re
from codecs import BOM_UTF8
from collections.abc import Iterator
from typing import Any

from linsep.io.batch import Batch
from linsep.io.formats.jsonl import parse_object
from linsep.io.options import ReadOptions
from linsep.io.tables.heading import default_label
from linsep.io.text.sentence_lines import Sentence, batch_of
from linsep.io.text.streams import InputFile
from linsep.messages import listed
from linsep.model.source import Source

_WORD_KEYS = "tokens", "words"
_TAGS = re.compile("tag|label|ner", re.IGNORECASE)


def recognises(file: InputFile) -> bool:
    """Where rows have several labels, those are not as many as the tokens."""
    if not file.head.lstrip(BOM_UTF8 + b" \t\r\n").startswith(b"{"):
        return False
    lines = list(filter(bytes.strip, file.head.splitlines()))
    try:
        objects = list(map(json.loads, lines[:-1][:20] or lines))  # the last may be cut off
    except (ValueError, RecursionError):
        return False
    if not all(isinstance(each, dict) and _words(each) is not None for each in objects):
        return False
    if (key := default_label(objects[0])) is not None and key not in _tag_keys(objects[0]):
        return False
    is_long = any(len(_words(each)) > 2 for each in objects)
    return is_long and bool(set.intersection(*(set(_tag_keys(each)) for each in objects)))


def read(file: InputFile, options: ReadOptions) -> Iterator[Batch]:
    earlier = options.earlier
    label = options.label or (earlier.label if earlier and earlier.format == "tokens" else None)
    for numbered in file.lines(options.batch_size):
        X, y, sentences = [], [], []
        for line, text in numbered:
            words = _words(own := parse_object(text, file, line))
            if words is None:
                raise file.error("the object needs a list of strings as 'tokens'.", line=line)
            if not words:
                file.remarks.skip("empty", 1)
                continue
            keys = _tag_keys(own)
            label = label or max(
                reversed(keys), key=lambda key: bool(_TAGS.search(key)), default=None
            )
            if label in keys:
                y.append(list(map(str, own[label])))
            elif options.needs_labels:
                template = "{!r} must list a tag for each token. Such keys here: {}."
                raise file.error(template, label or "a key", listed(keys) or "none", line=line)
            X.append(words)
            shown = [" ".join(word.replace("\0", " ").split()) or "_" for word in words]
            sentences.append(
                Sentence(shown, [line], None if options.reads_labels else {len(words): [""]})
            )
        if X:
            source = Source(columns=["word", "label"], label=label, has_header=True)
            yield batch_of(sentences, X, y if len(y) == len(X) else None, source, "\t")


def _words(own: dict[str, Any]) -> Any:
    words = next((own[key] for key in _WORD_KEYS if isinstance(own.get(key), list)), None)
    return words if all(isinstance(each, str) for each in words or ()) else None


def _tag_keys(own: dict[str, Any]) -> list[str]:
    return [
        key
        for key, tags in own.items()
        if key not in _WORD_KEYS
        and isinstance(tags, list)
        and len(tags) == len(_words(own))
        and all(isinstance(each, str | int) for each in tags)
    ]
