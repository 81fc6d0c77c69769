"""`Table`: any input that has columns, seen in one way."""

import sys
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

import narwhals.stable.v2 as nw
import numpy as np
import scipy.sparse

from linsep.arrays import Array, Floats
from linsep.checks import not_finite
from linsep.matrix.array_api import is_on_device
from linsep.matrix.layouts.converting import layout_of
from linsep.matrix.layouts.layout import Layout
from linsep.matrix.stats.finite import all_finite, locate
from linsep.messages import Message, listed
from linsep.schema.cells import Cells, ColumnData
from linsep.schema.columns import Column
from linsep.schema.numerals import EXACT
from linsep.schema.spelling import Names
from linsep.schema.values import numbers_of

Result = TypeVar("Result")


@dataclass(frozen=True)
class Columns:
    """The columns that an encoding was fitted on, and how to find them in other input."""

    count: int
    names: Sequence[Hashable] | None  # None where they were known by position

    @cached_property
    def labels(self) -> Sequence[Hashable]:
        return self.names or [f"x{position}" for position in range(self.count)]

    def positions_in(self, other: "Columns", wanted: Sequence[int]) -> Sequence[int]:
        """Where the wanted ones of these columns are in other input."""
        if self.names is None or other.names is None or self.names == other.names:
            if other.count != self.count:
                raise ValueError(
                    f"X has {other.count} features, but Encoder is expecting {self.count} "
                    "features as input."
                )
            return wanted
        found = find_columns([self.names[at] for at in wanted], self.names, other.names)
        if missing := [self.names[at] for at in wanted if self.names[at] not in found]:
            raise ValueError(f"X lacks columns that the model needs: {listed(missing)}.")
        return list(found.values())


def find_columns(
    wanted: Sequence[Any], known: Sequence[Any], given: Sequence[Any]
) -> dict[Any, int]:
    """Where the wanted ones are among those given. One known column never stands in for another."""
    finder, taken = Names(given), set(known)
    places = ((name, finder.find(name)) for name in wanted)
    return {
        name: at
        for name, at in places
        if at is not None and (given[at] == name or given[at] not in taken)
    }


class Table:
    """An array, a sparse array, a frame or a list of texts, seen as columns."""

    def __init__(self, X: Any, row_weights: Floats | None = None) -> None:
        self._row_weights = row_weights
        self._last_matrix: tuple[Sequence[int], Any] | None = None
        self._last_numbers: tuple[Sequence[int], Layout] | None = None
        self._cells: dict[int, Cells] = {}
        self._frame, self.is_text = _as_frame(X), False
        if self._frame is not None:
            self._names, self._types = list(self._frame.columns), list(self._frame.schema.values())
            self.n_rows, self.columns = len(self._frame), Columns(len(self._names), self._names)
            _checked_array(np.empty(self._frame.shape, np.uint8))  # refuses no rows or no columns
        else:
            texts = _as_texts(X)
            self.is_text = texts is not None
            self._array: Any = _checked_array(X) if texts is None else texts[:, None]
            self.n_rows, self.columns = self._array.shape[0], Columns(self._array.shape[1], None)
        # In a bare matrix, NaN is likelier a failed calculation than a gap.
        self.allows_gaps = self._frame is not None or self._array.dtype.kind not in "biuf"

    @cached_property
    def row_weights(self) -> Floats:
        """For the means that fill gaps. Whoever gave weights that do not fit will be told later."""
        weights = self._row_weights
        is_fit = weights is not None and weights.shape == (self.n_rows,)
        return weights if weights is not None and is_fit else np.ones(self.n_rows)

    def total(self, compute: Callable[..., Result], *args: Any) -> Result:
        """`compute(self, *args)`. A table in parts adds up the results of all of them."""
        return compute(self, *args)

    def holds_numbers(self, positions: Sequence[int]) -> bool:
        if self._frame is None:
            return not self.allows_gaps
        return all(self._is_number[at] for at in positions)

    def is_declared_category(self, position: int) -> bool:
        return self._frame is not None and self._types[position] in (nw.Categorical, nw.Enum)

    def has_gaps(self, positions: Sequence[int]) -> bool:
        """Whether some of these columns of numbers are missing a value, where that is allowed."""
        if not self.allows_gaps:
            return False
        values = self._matrix(positions)
        return values.dtype.kind == "f" and bool(np.isnan(values.min(initial=0)))

    def first_rows(self, positions: Sequence[int], count: int) -> Array:
        """Of columns of numbers."""
        return self._matrix(positions)[:count]

    def column(self, position: int) -> ColumnData:
        if (data := self._cells.get(position)) is not None:
            return data
        found = self._column(position)
        if isinstance(found, Cells):
            self._cells[position] = found
        return found

    def numbers(
        self,
        positions: Sequence[int],
        threads: int,
        fill: Floats | None = None,
        described: Callable[[int], Column] | None = None,
    ) -> Layout:
        """These columns as a layout, in the input's own memory where possible.

        `fill` has a value for each, which stands in for a gap. `described(place)` says how to read
        the one at that place, should it hold text.
        """
        if self._last_numbers and self._last_numbers[0] == positions:  # fitting has made them
            return self._last_numbers[1]
        if described is None or self.holds_numbers(positions):
            values = self._matrix(positions)
        else:
            columns = (numbers_of(self.column(at), described(n)) for n, at in enumerate(positions))
            values = _stacked(list(columns), self.n_rows)
        if not all_finite(layout := _as_layout(values), threads):
            if fill is not None and self.allows_gaps:
                layout = _as_layout(np.where(np.isnan(values), fill, values))
            for row, column, value in _first_not_finite(layout):
                raise not_finite(value, row, self.columns.labels[positions[column]])
        self._last_numbers = (positions, layout) if fill is None else None
        return layout

    @cached_property
    def _is_number(self) -> list[bool]:
        return [kind.is_numeric() or kind == nw.Boolean for kind in self._types]

    def _matrix(self, positions: Sequence[int]) -> Any:
        if self.allows_gaps and list(positions) == list(range(self.columns.count)):
            positions = range(self.columns.count)
        if self._last_matrix is None or self._last_matrix[0] != positions:
            self._last_matrix = positions, self._new_matrix(positions)
        return self._last_matrix[1]

    def _new_matrix(self, positions: Sequence[int]) -> Any:
        is_all = positions == range(self.columns.count)
        if self._frame is None:
            return self._array if is_all else self._array[:, list(positions)]
        native = self._frame.to_native()
        is_pandas = self._frame.implementation.is_pandas()
        if is_pandas and all(getattr(kind, "isnative", True) for kind in set(native.dtypes)):
            own = native if is_all else native.iloc[:, list(positions)]
            kinds = set(own.dtypes)
            is_plain = len(kinds) == 1 and isinstance(kinds.pop(), np.dtype)
            return own.to_numpy() if is_plain else own.to_numpy(np.float64, na_value=np.nan)
        return _stacked([self._numbers(at) for at in positions], self.n_rows)

    def _numbers(self, position: int) -> Array:
        """Column by column, which keeps clear of Polars' threads: a forked process lacks them."""
        kind = self._types[position]
        if self._frame.implementation.is_polars() and kind.is_float():
            return self._frame.to_native().to_series(position).to_numpy()
        series = self._frame.get_column(self._names[position])
        if isinstance(kind, nw.Decimal | nw.Int128 | nw.UInt128) or series.null_count():
            series = series.cast(nw.Float64)
        return series.to_numpy()

    def _column(self, position: int) -> ColumnData:
        if self._frame is None:
            if scipy.sparse.issparse(self._array):
                self._array = self._array.tocsc()
                return self._array[:, [position]].toarray()[:, 0]
            cells = self._array[:, position]
            return cells if cells.dtype.kind in "biufM" else _of_objects(cells.tolist())
        series, kind = self._frame.get_column(self._names[position]), self._types[position]
        if self._is_number[position]:
            values = self._numbers(position)
            is_rounded = (
                kind.is_integer() and values.dtype.kind == "f" and (abs(values) >= EXACT).any()
            )
            return _cells_of(series) if is_rounded else values
        if kind.is_nested():
            raise _nested(series.name)
        if kind == nw.Duration:
            return series.to_numpy() / np.timedelta64(1, "s")
        if kind == nw.Datetime or kind == nw.Date:
            return series.to_numpy().astype("datetime64[us]")
        if getattr(getattr(series.to_native(), "dtype", None), "kind", "") == "c":
            raise ValueError(f"Complex data not supported, in column {series.name!r}.")
        return _cells_of(series)


def _nested(name: Hashable) -> ValueError:
    template = "Column {!r} holds lists or records. Leave it out with `ignore=...`."
    return ValueError(Message(template, name))


def _as_frame(X: Any) -> Any:
    if not hasattr(X, "columns"):
        return None
    if (arrow := sys.modules.get("pyarrow")) and isinstance(X, arrow.RecordBatch):
        X = arrow.table(X)
    frame = nw.from_native(X, eager_only=True, pass_through=True)
    return frame if isinstance(frame, nw.DataFrame) else None


def _cells_of(series: Any) -> Cells:
    native = series.to_native()
    if series.implementation.is_polars():
        return Cells.of_polars(native)
    if not series.implementation.is_pandas():
        return Cells.of(series.to_list())
    try:
        codes, values = native.factorize()
    except TypeError:
        raise _nested(series.name) from None
    has_gaps = bool((codes < 0).any())
    return Cells.coded([*[None] * has_gaps, *values.tolist()], codes + has_gaps)


def _of_objects(cells: list[Any]) -> ColumnData:
    kinds = set(map(type, cells))
    if float in kinds and kinds <= {float, int, type(None)}:  # measurements, seldom the same twice
        return np.array(cells, np.float64)
    try:
        return Cells.of(cells)
    except TypeError as error:
        message = f"Each cell of this argument must be a string or a number ({error})."
        raise TypeError(message) from None


def _stacked(columns: list[Array], n_rows: int) -> Array:
    matrix = np.empty(
        (len(columns), n_rows), np.result_type(*{each.dtype for each in columns}, bool)
    )
    for row, values in zip(matrix, columns, strict=True):
        row[:] = values
    return matrix.T


def _first_not_finite(layout: Layout) -> list[tuple[int, int, float]]:
    is_bad = ~np.isfinite(layout.values)
    return [locate(layout, is_bad)] if is_bad.any() else []


def _as_texts(X: Any) -> Array | None:
    """A list, Series or flat array of strings as an array. None for anything else."""
    if not isinstance(X, list | tuple):
        if len(getattr(X, "shape", ())) != 1 or getattr(X.dtype, "kind", "O") not in "OUT":
            return None
        series = nw.from_native(X, series_only=True, pass_through=True)
        if isinstance(series, nw.Series):
            cells = _cells_of(series)
            X = [cells.values[code] for code in cells.codes.tolist()]
    filled = (cell for cell in X if not (cell is None or (type(cell) is float and cell != cell)))
    return np.fromiter(X, object, len(X)) if len(X) and isinstance(next(filled, ""), str) else None


def _checked_array(X: Any) -> Any:
    is_usual = type(X) is np.ndarray or isinstance(
        X, scipy.sparse.csr_array | scipy.sparse.csr_matrix
    )
    if is_usual and X.ndim == 2 and all(X.shape) and X.dtype.kind in "biuf":
        return X  # nothing to check, and checking takes as long as a step of a small fit
    from sklearn.utils import check_array  # a plain model needs it for no usual input

    if isinstance(X, str):
        raise TypeError("X is one string, but must be a list with a text for each row: pass [X].")
    if is_on_device(X):
        raise TypeError(
            "X lies on a device, where only MaxEnt's fit, predictions and evaluate work. "
            "Copy it to the CPU."
        )
    if hasattr(X, "collect"):
        raise TypeError("X is a lazy frame. Call collect() on it first.")
    first = X[0] if isinstance(X, list) and X else X
    if isinstance(first, Mapping) and not scipy.sparse.issparse(first):
        raise TypeError(
            "The model was fitted on columns, so X must be a frame or an array, not dicts."
        )
    if isinstance(X, np.ma.MaskedArray) and np.ma.is_masked(X):
        raise ValueError("X has masked values. Fill them in, or drop their rows.")
    if isinstance(X, list | tuple):
        if not X:
            raise ValueError("X has no rows.")
        # NumPy would turn the numbers in rows that also hold strings into strings.
        X = np.array(X, object) if (array := np.asarray(X)).dtype.kind in "US" else array
    if scipy.sparse.issparse(X) and X.dtype.kind in "biu" and X.format == "coo":
        X = X.astype(np.float64)  # repeated entries add up, maybe past the type's range
    return check_array(X, accept_sparse="csr", dtype=None, ensure_all_finite=False, input_name="X")


def _as_layout(values: Any) -> Layout:
    if values.dtype not in (np.float64, np.float32, np.uint8):
        values = values.astype(_narrowest_type(values))
    return layout_of(values)


def _narrowest_type(values: Any) -> Any:
    """The smallest type of a layout that holds these values."""
    if values.dtype.kind in "iu" and 0 <= values.min() <= values.max() <= 255:
        return np.uint8
    return next((kind for kind in (np.uint8, np.float32) if np.can_cast(values.dtype, kind)), float)
