"""Blocks that lie in temporary files.

Arrays are written once and then mapped, so the system reads them as they are needed and can drop
them again. The files have no names, so they vanish however the process ends.
"""

import contextlib
import errno
import io
import mmap
import pickle
import tempfile
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import IO, Any, NamedTuple, TypeVar

import numpy as np

from linsep.arrays import Array
from linsep.matrix.blocks.memory import Blocks
from linsep.matrix.jit.aligned import LINE_BYTES

Item = TypeVar("Item")
Result = TypeVar("Result")

_SMALL_BYTES = 4096  # what is smaller stays in memory


class DiskBlocks(Blocks[Item]):
    """What `map` and `flat_map` make is written to disk in turn."""

    @classmethod
    def of(cls, items: Iterable[Item], threads: int = 1) -> "DiskBlocks[Item]":
        with new_shelf() as shelf:
            return shelf.blocks([shelf.put(item) for item in items], threads)

    def flat_map(self, compute: Callable[..., Iterable[Result]], *args: Any) -> Blocks[Result]:
        with new_shelf() as shelf:
            lists = self.gather(lambda *each: list(map(shelf.put, compute(*each))), *args)
            return shelf.blocks([ticket for each in lists for ticket in each], self.threads)

    def map(self, compute: Callable[..., Result], *args: Any) -> Blocks[Result]:
        return self.flat_map(lambda *each: [compute(*each)], *args)


class _Written(NamedTuple):
    offset: int
    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    is_writeable: bool  # kernels would compile again for the other kind


class Ticket(NamedTuple):
    """An item, as a pickle and the arrays that it refers to."""

    pickled: Array | _Written
    arrays: list[Array | _Written]


class Shelf:
    """One temporary file. Any thread can `put` items on it, until `blocks` reads them back."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._lock = threading.Lock()
        self._size = 0

    def put(self, item: Any) -> Ticket:
        pickler = _Pickler(stream := io.BytesIO())
        pickler.dump(item)
        pickled = np.frombuffer(stream.getbuffer(), np.uint8)
        return Ticket(self._write(pickled), list(map(self._write, pickler.arrays)))

    def blocks(self, tickets: Sequence[Ticket], threads: int) -> DiskBlocks[Any]:
        self._file.flush()
        mapped = mmap.mmap(self._file.fileno(), 0) if self._size else None

        def read(part: Array | _Written) -> Array:
            if not isinstance(part, _Written):
                return part
            array: Array = np.ndarray(part.shape, part.dtype, mapped, part.offset)
            array.setflags(write=part.is_writeable)
            return array

        loaders = [_Loader(read(each.pickled), list(map(read, each.arrays))) for each in tickets]
        return DiskBlocks(_Loading(loaders), threads)

    def _write(self, array: Array) -> Array | _Written:
        if _is_mapped(array):
            return array
        if array.nbytes < _SMALL_BYTES:
            copy = array.copy()  # a view could hold on to much more
            copy.setflags(write=array.flags.writeable)
            return copy
        content, padding = np.ascontiguousarray(array).data, bytes(-array.nbytes % LINE_BYTES)
        with self._lock:
            offset = self._size
            self._size += self._file.write(content) + self._file.write(padding)
        return _Written(offset, array.shape, array.dtype, array.flags.writeable)


@contextlib.contextmanager
def new_shelf() -> Iterator[Shelf]:
    try:
        with tempfile.TemporaryFile(prefix="linsep-") as file:  # its mapping outlives it
            yield Shelf(file)
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        advice = "Free some space, or name another folder in the environment variable TMPDIR"
        message = f"the disk is full, or too small for the data. {advice}"
        raise OSError(error.errno, message, tempfile.gettempdir()) from None


def _is_mapped(array: Any) -> bool:
    while isinstance(array, np.ndarray):
        array = array.base
    return isinstance(array, mmap.mmap)


class _Pickler(pickle.Pickler):
    """Sets arrays of numbers aside."""

    def __init__(self, stream: IO[bytes]) -> None:
        super().__init__(stream, pickle.HIGHEST_PROTOCOL)
        self.arrays: list[Array] = []

    def persistent_id(self, value: Any) -> int | None:
        if type(value) is not np.ndarray or value.dtype.kind not in "biuf":
            return None
        self.arrays.append(value)
        return len(self.arrays) - 1


class _Loader:
    def __init__(self, pickled: Array, arrays: list[Array]) -> None:
        self._pickled, self._arrays = pickled, arrays
        # An item that is little more than its arrays can stay loaded at no cost.
        self._kept = [self._unpickle()] if len(pickled) < _SMALL_BYTES else []

    def load(self) -> Any:
        return self._kept[0] if self._kept else self._unpickle()

    def _unpickle(self) -> Any:
        return _Unpickler(io.BytesIO(self._pickled.data), self._arrays).load()


class _Unpickler(pickle.Unpickler):
    def __init__(self, stream: IO[bytes], arrays: list[Array]) -> None:
        super().__init__(stream)
        self._arrays = arrays

    def persistent_load(self, place: int) -> Array:
        return self._arrays[place]


class _Loading(Sequence[Any]):
    def __init__(self, loaders: list[_Loader]) -> None:
        self._loaders = loaders

    def __len__(self) -> int:
        return len(self._loaders)

    def __getitem__(self, index: Any) -> Any:
        return self._loaders[index].load()
