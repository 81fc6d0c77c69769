"""Opens a path or standard input, compressed or not, as bytes or as lines."""

import bz2
import codecs
import gzip
import itertools
import lzma
import mmap
import re
import sys
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import IO, Any, NamedTuple

from linsep import progress
from linsep.io.batch import Remarks
from linsep.limits import LONGEST_LINE
from linsep.messages import InputError, Place

_HEAD_BYTES, _CHUNK_BYTES = 2**15, 2**20
_DECOMPRESSORS: dict[bytes, Any] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh[1-9](1AY&SY|\x17rE8P)": bz2.open,
    rb"\xfd7zXZ\x00": lzma.open,
}
_COMPRESSION_SUFFIXES = (".gz", ".bz2", ".xz")
_NAME_ENCODING = "If it is text, name its encoding with `encoding=...` (such as cp1252 or utf-16)."


Lines = list[tuple[int, str]]  # each with its number


class Block(NamedTuple):
    """Whole lines, in what should be UTF-8."""

    first: int  # the number of the first, counted from 1
    data: Any  # bytes, or the mapped file
    is_last: bool = True
    path: Path | None = None  # if the file is mapped


def suffix_of(name: str | Path) -> str:
    """The extension that tells the format, as in `.csv` for `data.CSV.gz`."""
    path = Path(str(name).lower())
    return (
        path.with_suffix("") if path.suffix in _COMPRESSION_SUFFIXES and path.stem else path
    ).suffix


class InputFile:
    def __init__(
        self,
        name: str,
        stream: IO[bytes],
        encoding: str = "utf-8",
        path: Path | None = None,
        partitions: Mapping[str, str | None] | None = None,
    ) -> None:
        self.name, self.suffix, self.encoding = name, suffix_of(name), encoding
        self.path = path  # if the bytes lie there as they are
        self.partitions = partitions or {}  # the columns that its folders stand for
        self.remarks = Remarks()
        self._stream = stream
        self.head = self._read(
            min(_HEAD_BYTES, _CHUNK_BYTES)
        )  # kept, as standard input cannot be read twice

    @cached_property
    def first_lines(self) -> list[bytes]:
        """A few that are not blank, to recognise a format by. Long ones lose their middle words."""
        text = self.head.decode(self.encoding, "replace").removeprefix("\ufeff").encode()
        if len(self.head) == _HEAD_BYTES:  # so the last word may be cut off
            text = text[: max(text.rfind(b" "), text.rfind(b"\n"), _HEAD_BYTES // 2)]
        lines = itertools.islice(filter(bytes.strip, text.splitlines()), 20)
        return [
            each[:400].rpartition(b" ")[0] + b" " + each[-200:].partition(b" ")[2]
            if len(each) > 600 and b" " in each[:400]
            else each
            for each in lines
        ]

    def error(self, template: str, *values: Any, line: Any = None) -> InputError:
        return Place(self.name, None if line is None else int(line)).error(template, *values)

    def chunks(self) -> Iterator[bytes]:
        chunk, size = self.head, 0
        while chunk:
            yield chunk
            size += len(chunk)
            progress.report("Reading", None, f"{size / 1e6:,.0f} MB")
            chunk = self._read(_CHUNK_BYTES)

    def content(self) -> bytes:
        return self.path.read_bytes() if self.path else b"".join(self.chunks())

    def blocks(self, size: int | None) -> Iterator[Block]:
        """Of about so many bytes, or everything in one."""
        is_as_it_lies = self.encoding == "utf-8" and not self.head.startswith(codecs.BOM_UTF8)
        if size is None and self.path and is_as_it_lies and self.path.stat().st_size > _CHUNK_BYTES:
            mapped = mmap.mmap(
                self._stream.fileno(), 0, access=mmap.ACCESS_READ
            )  # a copy takes long
            self._check(mapped, 0, 1, [])
            yield Block(1, mapped, True, self.path)
            return
        pieces: list[bytes] = []
        first, n_held, n_open = 1, 0, 0  # the last counts the bytes of an unfinished line
        try:
            for chunk in self._as_utf8(self.chunks()):
                if size is not None and n_held >= max(size, n_open + 2):
                    data = b"".join(pieces)
                    end = max(data.rfind(b"\n"), data.rfind(b"\r", 0, -1)) + 1
                    yield Block(first, data[:end], is_last=False)
                    first += _count_lines(data[:end])
                    pieces, n_held = [data[end:]], len(data) - end
                n_open = self._check(chunk, n_open, first, pieces)
                pieces.append(chunk)
                n_held += len(chunk)
        except UnicodeError as error:
            raise self._not_text(error, first + _count_lines(b"".join(pieces))) from None
        yield Block(first, b"".join(pieces))

    def lines(self, size: int | None) -> Iterator[Lines]:
        """In batches. Blank ones are skipped."""
        for block in self.blocks(size):
            text = self.decode(block).replace("\r\n", "\n").replace("\r", "\n")
            lines = text.removesuffix("\n").split("\n") if text else []
            filled = [each for each in enumerate(lines, block.first) if each[1].strip()]
            self.remarks.skip("empty", len(lines) - len(filled))
            if filled:
                yield filled

    def decode(self, block: Block) -> str:
        try:
            return str(block.data, "utf-8")
        except UnicodeError as error:
            raise self._not_text(error, block.first) from None

    def _not_text(self, error: Any, first: int) -> InputError:
        line = first + getattr(error, "object", b"")[: getattr(error, "start", 0)].count(b"\n")
        return self.error(
            f"this is not {{}} text. {_NAME_ENCODING}", self.encoding.upper(), line=line
        )

    def _as_utf8(self, chunks: Iterator[bytes]) -> Iterator[bytes]:
        if self.encoding != "utf-8":
            chunks = map(str.encode, codecs.iterdecode(chunks, self.encoding))
        yield next(chunks, b"").removeprefix(codecs.BOM_UTF8)
        yield from chunks

    def _check(self, chunk: Any, n_open: int, first: int, earlier: list[bytes]) -> int:
        """Gives the length of the line that is open after this chunk."""

        def line_at(end: int) -> int:
            return first + _count_lines(b"".join([*earlier, chunk[:end]]))

        if (at := chunk.find(b"\0")) >= 0:
            template = f"this is not text, as it holds zero bytes. {_NAME_ENCODING}"
            raise self.error(template, line=line_at(at))
        for start in range(0, len(chunk), step := min(_CHUNK_BYTES, LONGEST_LINE)):
            end = min(start + step, len(chunk))
            mark = b"\n" if chunk.find(b"\n", start, end) >= 0 else b"\r"
            at = chunk.find(mark, start, end)
            if (n_open := n_open + (end if at < 0 else at) - start) > LONGEST_LINE:
                template = "the line is longer than the limit of {:,} bytes."
                raise self.error(template, LONGEST_LINE, line=line_at(start))
            n_open = n_open if at < 0 else end - chunk.rfind(mark, start, end) - 1
        return n_open

    def _read(self, size: int) -> bytes:
        try:
            return self._stream.read(size)
        except (EOFError, OSError, lzma.LZMAError, zlib.error) as error:
            raise self.error("the file is cut off or damaged ({}).", error) from None


def _count_lines(data: bytes) -> int:
    return data.count(b"\n") or data.count(b"\r")


def text_encoding(name: str) -> str:
    try:
        "".encode(codec := codecs.lookup(name).name)  # refuses codecs that are not text encodings
    except LookupError:
        raise ValueError(f"{name!r} is not a text encoding that Python knows.") from None
    return codec.removesuffix("-sig")


@contextmanager
def open_input(
    path: str | Path, encoding: str = "utf-8", partitions: Mapping[str, str | None] | None = None
) -> Iterator[InputFile]:
    is_standard_input = str(path) == "-"
    name = "standard input" if is_standard_input else str(path)
    with open(
        sys.stdin.fileno() if is_standard_input else path, "rb", closefd=not is_standard_input
    ) as raw:
        start = raw.peek(16)
        openers = [opener for magic, opener in _DECOMPRESSORS.items() if re.match(magic, start)]
        is_plain = not (openers or is_standard_input) and Path(path).is_file()
        stream, plain = (
            openers[0](raw) if openers else raw,
            Path(path).resolve() if is_plain else None,
        )
        yield InputFile(name, stream, text_encoding(encoding), plain, partitions)
