"""`Parts`: rows that lie in pieces, on disk or on a cluster."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import pairwise
from typing import Any, NamedTuple, TypeVar

import numpy as np
import scipy.sparse

from linsep.arrays import Array, Integers
from linsep.matrix.array_api import beside, is_on_device, namespace
from linsep.matrix.blocks.memory import Blocks
from linsep.messages import InputError, Place

Result = TypeVar("Result")


class Origin(NamedTuple):
    """Where a part's rows came from, for messages."""

    name: str | None  # of the file
    lines: Any = None  # where each row starts, if the file has lines
    first_row: int = 0  # among all the rows

    def of_rows(self, rows: Integers) -> "Origin":
        return self if self.lines is None else self._replace(lines=self.lines[rows])

    def place(self, row: int | None, name: str = "X") -> Place:
        """`name` is for rows that no file holds."""
        if row is None or (self.name is not None and self.lines is not None):
            return Place(self.name or name, None if row is None else int(self.lines[row]))
        return (
            Place(name, row=self.first_row + row)
            if self.name is None
            else Place(self.name, row=row)
        )

    @contextmanager
    def locating_errors(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            if (place := error.place).row is None or place.name not in ("X", "y"):
                raise
            own = self.place(place.row, place.name)._replace(unit=place.unit)
            raise InputError(own, error.cause) from None


class Parts:
    """Rows that lie in pieces, on disk or on a cluster, as `read` gives them for large data.

    `MaxEnt`, `AveragedPerceptron`, the taggers and the evaluations take them as X and y.
    `len(parts)` counts the rows, and `parts[rows]` copies those with some ascending numbers.
    For labels, `numpy.asarray(parts)` brings them all into memory, with the shape (n_rows,).

    Examples
    --------
    >>> from linsep import MaxEnt, read
    >>> X, y = read("sample:digits", memory="100kB")
    >>> X
    Parts(rows=1797, parts=1)
    >>> MaxEnt().fit(X, y).coef_.shape
    (10, 64)
    """

    def __init__(
        self,
        blocks: Blocks[Any],
        sizes: list[int],
        origins: Blocks[Origin] | None = None,
        finish: Callable[[Any], Any] | None = None,
    ) -> None:
        """`finish` makes a part from its block, each time that it is used."""
        self._blocks, self._finish, self.sizes = blocks, finish, sizes
        self._starts = np.cumsum([0, *sizes])
        self._origins = origins or Blocks(
            [Origin(None, None, at) for at in self._starts[:-1].tolist()]
        )

    def __len__(self) -> int:
        return int(self._starts[-1])

    def __repr__(self) -> str:
        return f"Parts(rows={len(self)}, parts={len(self.sizes)})"

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        arrays = self.gather(_flat_array)
        return np.concatenate(arrays, dtype=dtype)

    def __getitem__(self, rows: Integers) -> "Parts":
        rows = np.asarray(rows)
        is_sound = rows.ndim == 1 and rows.dtype.kind in "iu" and (rows[1:] >= rows[:-1]).all()
        if not (is_sound and len(rows) and rows[0] >= 0 and rows[-1] < len(self)):
            raise IndexError(
                "Parts are indexed by an array of row numbers, in ascending order. To "
                "cross-validate on them, use evaluate_held_out."
            )
        own = np.split(rows, np.searchsorted(rows, self._starts[1:-1]))
        places = Blocks([each - start for each, start in zip(own, self._starts[:-1], strict=True)])
        origins = self._origins.map(Origin.of_rows, places)
        return Parts(self.map(take_rows, places)._blocks, list(map(len, own)), origins)

    @property
    def is_local(self) -> bool:
        return self._blocks.is_local

    def align(self, values: Any, name: str) -> "Parts":
        """A value for each row, in the same pieces."""
        if len(values) != len(self):
            raise ValueError(f"X has {len(self):,} rows, but {name} has {len(values):,}.")
        if (
            isinstance(values, Parts)
            and values.sizes == self.sizes
            and self._blocks.can_use(values._blocks)
        ):
            return values
        # A list stays one, as NumPy would make text of the numbers among its strings.
        values = values if isinstance(values, list | tuple) else np.asarray(values)
        return Parts(Blocks([values[slice(*ends)] for ends in pairwise(self._starts)]), self.sizes)

    # Each of these calls `compute(part, *args)` on every part that has rows. Arguments that are
    # `Parts` or `Blocks` stand for their own piece.

    def map(self, compute: Callable[..., Any], *args: Any) -> "Parts":
        return Parts(self._blocks.map(*self._call(compute, args)), self.sizes, self._origins)

    def flat_map(self, compute: Callable[..., Iterable[Result]], *args: Any) -> Blocks[Result]:
        return self._blocks.flat_map(*self._call(compute, args, nothing=()))

    def gather(self, compute: Callable[..., Result], *args: Any) -> list[Result]:
        results = self._blocks.gather(*self._call(compute, args))
        return [result for result, size in zip(results, self.sizes, strict=True) if size]

    def total(self, compute: Callable[..., Result], *args: Any) -> Result:
        """The results, joined with `+=`."""
        return self._blocks.total(*self._call(compute, args))

    def _call(self, compute: Callable[..., Any], args: Any, nothing: Any = None) -> tuple[Any, ...]:
        pieces = (each._blocks if isinstance(each, Parts) else each for each in args)
        return _on_part, Blocks(self.sizes), self._origins, self._finish, nothing, compute, *pieces


def _on_part(
    block: Any, size: int, origin: Origin, finish: Any, nothing: Any, compute: Any, *args: Any
) -> Any:
    if not size:
        return nothing
    with origin.locating_errors():
        return compute(block if finish is None else finish(block), *args)


def _flat_array(part: Any) -> Array:
    is_flat = np.isscalar(part[0]) if isinstance(part, list | tuple) else len(part.shape) == 1
    if not is_flat:
        raise TypeError(
            "X lies in parts. MaxEnt, AveragedPerceptron and the taggers fit and predict on those, "
            "and they can be evaluated. For anything else, read it without memory and scheduler."
        )
    return np.asarray(part)


def count_rows(X: Any) -> int:
    return X.shape[0] if hasattr(X, "shape") else len(X)


def take_rows(X: Any, rows: Integers) -> Any:
    if isinstance(X, list | tuple):
        return [X[row] for row in rows]
    if hasattr(X, "iloc"):
        return X.iloc[rows]
    if hasattr(X, "num_rows"):  # PyArrow's
        return X.take(rows)
    if is_on_device(X):
        return namespace(X).take(X, beside(X, rows), axis=0)
    return (X.tocsr() if scipy.sparse.issparse(X) else X)[rows]
