"""Opens a path or standard input, compressed or not, as bytes or as lines."""

import bz2
import codecs
import gzip
import io
import lzma
import re
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, NamedTuple

from linsep import progress
from linsep.checks import located_error
from linsep.limits import LONGEST_LINE

_CHUNK_BYTES = 2**20
_DECOMPRESSORS: dict[bytes, Any] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh[1-9](1AY&SY|\x17rE8P)": bz2.open,
    rb"\xfd7zXZ\x00": lzma.open,
}
_COMPRESSION_SUFFIXES = (".gz", ".bz2", ".xz")


class Lines(NamedTuple):
    first: int  # the number of the first, counted from 1
    texts: list[str]


class InputFile:
    def __init__(
        self, name: str, stream: IO[bytes], encoding: str, path: Path | None = None
    ) -> None:
        self.name = name
        self.path = path  # if the bytes lie there as they are
        self._stream = stream
        self._encoding = encoding
        self._lines_read = 0
        self.head = self._read(_CHUNK_BYTES)  # kept, as standard input cannot be read twice

    @property
    def suffix(self) -> str:
        """The extension that tells the format, as in `.csv` for `data.CSV.gz`."""
        path = Path(self.name.lower())
        return (path.with_suffix("") if path.suffix in _COMPRESSION_SUFFIXES else path).suffix

    def first_lines(self) -> list[bytes]:
        """The starts of a few lines that are not blank, to recognise a format by."""
        text = self.head[:65536].decode(self._encoding, "replace").encode()
        return [line for line in text.splitlines() if line.strip()][:20]

    def error(self, message: str, line: int | None = None) -> ValueError:
        return located_error(self.name, message, line)

    def chunks(self) -> Iterator[bytes]:
        chunk, size = self.head, 0
        while chunk:
            yield chunk
            size += len(chunk)
            progress.report("Reading", None, f"{size / 1e6:,.0f} MB")
            chunk = self._read(_CHUNK_BYTES)

    def lines(self, batch_size: int | None) -> Iterator[Lines]:
        """Batches of about so many characters, or everything in one."""
        batch: list[str] = []
        size, first = 0, 1
        for texts in self._split_chunks():
            batch += texts
            size += _CHUNK_BYTES
            if batch_size is not None and size >= batch_size and batch:
                yield Lines(first, batch)
                batch, size, first = [], 0, first + len(batch)
        if batch:
            yield Lines(first, batch)

    def _split_chunks(self) -> Iterator[list[str]]:
        decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(self._encoding)(), True)
        unfinished = ""
        for chunk in self.chunks():
            *texts, rest = self._decode(decoder, chunk).split("\n")
            if texts:
                texts[0], unfinished = unfinished + texts[0], ""
            self._lines_read += len(texts)
            unfinished += rest
            if len(unfinished) > LONGEST_LINE:
                limit = f"the line is longer than the limit of {LONGEST_LINE:,} characters."
                raise self.error(limit, self._lines_read + 1)
            yield texts
        if unfinished := (unfinished + self._decode(decoder, b"")).removesuffix("\n"):
            yield [unfinished]

    def _decode(self, decoder: io.IncrementalNewlineDecoder, chunk: bytes) -> str:
        advice = "If it is text, name its encoding with --encoding (such as cp1252 or utf-16)."
        try:
            text = decoder.decode(chunk, final=not chunk)
        except UnicodeError as error:
            line = self._lines_read + chunk[: getattr(error, "start", 0)].count(b"\n") + 1
            name = self._encoding.removesuffix("-sig").upper()
            raise self.error(f"this is not {name} text. {advice}", line) from None
        if "\0" in text:
            line = self._lines_read + text[: text.index("\0")].count("\n") + 1
            raise self.error(f"this is not text, as it holds zero bytes. {advice}", line)
        return text

    def _read(self, size: int) -> bytes:
        try:
            return self._stream.read(size)
        except (EOFError, OSError, lzma.LZMAError, zlib.error) as error:
            where = f" after line {self._lines_read}" if self._lines_read else ""
            raise self.error(f"the file is cut off or damaged{where} ({error}).") from None


@contextmanager
def open_input(path: str | Path, encoding: str = "utf-8") -> Iterator[InputFile]:
    try:
        codec = codecs.lookup(encoding).name
        "".encode(codec)  # refuses codecs that are not text encodings
    except LookupError:
        raise ValueError(f"{encoding!r} is not a text encoding that Python knows.") from None
    is_standard_input = str(path) == "-"
    name = "standard input" if is_standard_input else str(path)
    with open(
        sys.stdin.fileno() if is_standard_input else path, "rb", closefd=not is_standard_input
    ) as raw:
        start = raw.peek(16)
        openers = [opener for magic, opener in _DECOMPRESSORS.items() if re.match(magic, start)]
        stream = openers[0](raw) if openers else raw
        plain = (
            None
            if openers or is_standard_input or not Path(path).is_file()
            else Path(path).resolve()
        )
        yield InputFile(name, stream, "utf-8-sig" if codec == "utf-8" else codec, plain)
