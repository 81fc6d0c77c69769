"""The formats, each a module with `recognises` and `read`, and which of them a file is in."""

import importlib
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:  # the command line reads the names, and must not load the readers for that
    from linsep.io.options import ReadOptions
    from linsep.io.text.streams import InputFile


class Format(NamedTuple):
    module: str
    name: str
    options: str = ""  # those that apply to it, beyond the ones that apply to all
    gives: tuple[str, ...] = ("columns",)  # or named features, as "keys"; or "sentences"
    is_plain: bool = False  # whether, without labels, it has nothing to be recognised by

    def load(self) -> Any:
        return importlib.import_module(f"linsep.io.formats.{self.module}")


# In the order in which they are tried.
_FORMATS = [
    Format("samples", "table", "label keep"),
    Format("text_folders", "texts", "keep"),
    Format("idx", "idx", "label"),
    Format("parquet", "table", "label keep"),
    Format("numpy_arrays", "numpy", "label keep"),
    Format("workbook", "table", "label keep header decimal sheet"),
    Format("token_lists", "tokens", "label", ("sentences",), is_plain=True),
    Format("jsonl", "jsonl", "label keep decimal", ("columns", "keys")),
    Format("arff", "arff", "label keep", ("columns", "keys")),
    Format("fasttext", "fasttext", "keep", is_plain=True),
    Format("conllu", "conllu", "label", ("sentences",)),
    Format("vowpal_wabbit", "vw", "keep", ("keys",), is_plain=True),
    Format("svmlight", "svmlight"),
    Format("crfsuite", "crfsuite", "", ("sentences",)),
    Format("conll", "conll", "label", ("sentences",)),
    Format("events", "events", "values", ("keys",), is_plain=True),
    Format("delimited", "table", "label keep header decimal separator"),
]
_OF_TABLES = "header", "separator", "decimal"
FORMAT_NAMES = sorted({each.name for each in _FORMATS})


def format_of(file: "InputFile", options: "ReadOptions") -> Format:
    wanted = options.format or ("events" if options.values else None)
    candidates = [each for each in _FORMATS if wanted in (None, each.name)]
    if wanted is None and options.earlier:
        has_sentences = options.earlier.has_sentences
        candidates = [each for each in candidates if ("sentences" in each.gives) == has_sentences]
        if options.earlier.format == "crfsuite":
            candidates = [each for each in candidates if each.name == options.earlier.format]
    elif wanted is None and any(getattr(options, name) is not None for name in _OF_TABLES):
        candidates = [each for each in candidates if "sentences" not in each.gives]
    if wanted is None and options.earlier and file.suffix not in (".csv", ".tsv"):
        for at, each in enumerate(candidates):
            if each.is_plain and each.name == options.earlier.format:
                candidates = candidates[: at + 1]
    found = next((each for each in candidates if each.load().recognises(file)), candidates[-1])
    _check(found, file, options)
    return found


def _check(found: Format, file: "InputFile", options: "ReadOptions") -> None:
    from linsep.messages import Option

    others = {name for each in _FORMATS for name in each.options.split()} - set(
        found.options.split()
    )
    others -= {"label"} if options.label == "first" else set()  # as it is anyway
    for name in () if options.is_second_file else sorted(others):
        if getattr(options, name) not in (None, ()):
            template = "{} does not apply to this file, which is read as {}."
            raise file.error(template, Option(name), found.module.replace("_", " "))
    if (like := options.like) is not None and (
        like.source.has_sentences or "sentences" in found.gives
    ):
        if not like.source.has_sentences:
            raise file.error("the file has sentences, but the model takes rows.")
        if like.takes_dicts:
            raise file.error(
                "the model's tokens are dicts of strings, which only Python can give it."
            )
        # A tagger of plain words takes them from any format that has words.
        names = found.name, like.source.format
        if len(set(names)) > 1 and (
            "crfsuite" in names
            or "column2" in like.source.columns
            or "sentences" not in found.gives
        ):
            raise file.error("the file is read as {}, but the model takes {}.", *names)
    elif like is not None:
        if like.schema.has_keys and "keys" not in found.gives:
            raise file.error("the model takes named features, so give it events or JSON Lines.")
        if not like.schema.has_keys and "columns" not in found.gives:
            raise file.error("the model takes columns, not named features.")
    elif options.first is not None and found.name != options.first.format:
        template = "its format is {}, but the first file's is {}."
        raise file.error(template, found.name, options.first.format)
