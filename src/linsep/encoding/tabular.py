"""`Table`: any input that has columns, seen in one way."""

import datetime
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Number
from typing import Any, TypeVar

import narwhals.stable.v2 as nw
import numpy as np
import scipy.sparse

from linsep.arrays import Array, Floats
from linsep.checks import RowError, listed, not_finite
from linsep.matrix.array_api import is_on_device
from linsep.matrix.layouts.converting import layout_of
from linsep.matrix.layouts.layout import Layout
from linsep.matrix.stats.finite import all_finite, locate

Result = TypeVar("Result")


@dataclass(frozen=True)
class Columns:
    """The columns that an encoding was fitted on, and how to find them in other input."""

    count: int
    names: Sequence[Hashable] | None  # None where they were known by position

    @property
    def labels(self) -> Sequence[Hashable]:
        return self.names or [f"x{position}" for position in range(self.count)]

    def positions_in(self, other: "Columns", wanted: Sequence[int]) -> Sequence[int]:
        """Where the wanted ones of these columns are in other input."""
        if self.names is None or other.names is None:
            if other.count != self.count:
                raise ValueError(
                    f"X has {other.count} features, but Encoder is expecting {self.count} "
                    "features as input."
                )
            return wanted
        places = {name: position for position, name in enumerate(other.names)}
        names = [self.names[position] for position in wanted]
        if missing := [name for name in names if name not in places]:
            raise ValueError(f"X lacks columns that the model needs: {listed(missing)}.")
        return [places[name] for name in names]


class Table:
    """An array, a sparse array, a frame or a list of texts, seen as columns."""

    def __init__(self, X: Any, row_weights: Floats | None = None) -> None:
        self._row_weights = row_weights
        self._last_numbers: tuple[Sequence[int], Layout] | None = None
        frame = (
            nw.from_native(X, eager_only=True, pass_through=True) if hasattr(X, "columns") else None
        )
        self._frame = frame if isinstance(frame, nw.DataFrame) else None
        self.is_frame, self.is_text = self._frame is not None, False
        if self._frame is not None:
            self._types = list(self._frame.schema.values())
            self.n_rows, names = len(self._frame), list(self._frame.columns)
            self.columns = Columns(len(names), names)
            _checked_array(np.empty(self._frame.shape, np.uint8))  # refuses no rows or no columns
            return
        texts = _as_texts(X)
        self.is_text = texts is not None
        self._array: Any = _checked_array(X) if texts is None else texts[:, None]
        self.n_rows, self.columns = self._array.shape[0], Columns(self._array.shape[1], None)

    @property
    def row_weights(self) -> Floats:
        """For the means that fill gaps. Whoever gave weights that do not fit will be told later."""
        weights = self._row_weights
        return (
            weights
            if weights is not None and weights.shape == (self.n_rows,)
            else np.ones(self.n_rows)
        )

    def total(self, compute: Callable[..., Result], *args: Any) -> Result:
        """`compute(self, *args)`. A table in parts adds up the results of all of them."""
        return compute(self, *args)

    def holds_numbers(self, positions: Sequence[int]) -> bool:
        if self._frame is None:
            return self._array.dtype.kind in "biuf"
        return all(
            self._types[at].is_numeric() or self._types[at] == nw.Boolean for at in positions
        )

    def is_declared_category(self, position: int) -> bool:
        return self.is_frame and self._types[position] in (nw.Categorical, nw.Enum)

    def has_gaps(self, positions: Sequence[int]) -> bool:
        """Whether these columns of numbers are a frame's, and some are missing."""
        if self._frame is None:
            return False
        nulls = self._frame.null_count().row(0)
        if any(nulls[at] for at in positions):
            return True
        floats = [at for at in positions if self._types[at].is_float()]
        if not floats or self._frame.implementation.is_pandas():  # there, NaN is null
            return False
        return any(self._frame[:, floats].select(nw.all().is_nan().any()).row(0))

    def column(self, position: int, is_exact: bool = False) -> Array:
        """Whole numbers with gaps come as floats. With `is_exact` they keep all their digits."""
        if self._frame is not None:
            series = self._frame[:, position]
            if is_exact and series.dtype.is_integer() and series.null_count():
                cells = series.fill_null(0).to_numpy().astype(object)
                cells[series.is_null().to_numpy()] = None
                return cells
            return _cells(series)
        if scipy.sparse.issparse(self._array):
            self._array = self._array.tocsc()
            return self._array[:, [position]].toarray()[:, 0]
        return self._array[:, position]

    def numbers(self, positions: Sequence[int], threads: int, fill: Floats | None = None) -> Layout:
        """These columns as a layout, in the input's own memory where possible.

        `fill` has a value for each, which stands in for those missing from a frame.
        """
        if self._last_numbers and self._last_numbers[0] == positions:  # fitting has made them
            return self._last_numbers[1]
        is_all = positions == range(self.columns.count)
        if self._frame is None:
            values = self._array if is_all else self._array[:, list(positions)]
        elif self.holds_numbers(positions) and not self.has_gaps(positions):
            values = (self._frame if is_all else self._frame[:, list(positions)]).to_numpy()
        else:
            labels = self.columns.labels
            values = np.column_stack([as_floats(self.column(at), labels[at]) for at in positions])
            values = values if fill is None else np.where(np.isnan(values), fill, values)
        layout = _as_layout(values)
        if not all_finite(layout, threads):
            row, column, value = locate(layout, ~np.isfinite(layout.values))
            is_named = self.columns.names is not None
            raise not_finite(
                value,
                row,
                self.columns.labels[positions[column]] if is_named else f"x{positions[column]}",
            )
        self._last_numbers = (positions, layout) if fill is None else None
        return layout


def _cells(series: Any) -> Array:
    """A frame's column in NumPy, with NaN, NaT or None for what is missing."""
    dtype = series.dtype
    if dtype == nw.Duration:
        return series.to_numpy() / np.timedelta64(1, "s")
    if dtype == nw.Datetime and dtype.time_zone:
        series = series.dt.convert_time_zone("UTC").dt.replace_time_zone(None)
    elif dtype == nw.Decimal or (
        (dtype.is_numeric() or dtype == nw.Boolean) and series.null_count()
    ):
        series = series.cast(nw.Float64)
    elif dtype.is_nested():
        raise ValueError(
            f"Column {series.name!r} holds lists or records. Leave it out with ignore."
        )
    # As objects: NumPy would pad every string to the longest.
    is_strings = dtype == nw.String and series.implementation.is_polars()
    cells = series.to_native().to_numpy() if is_strings else series.to_numpy()
    if cells.dtype.kind == "O" and series.null_count():
        cells = cells.copy()
        cells[series.is_null().to_numpy()] = None
    if cells.dtype.kind == "O" and not is_strings:
        return np.fromiter(map(_plain_cell, cells), object, len(cells))
    return cells


def _plain_cell(cell: Any) -> Any:
    """A time of day in seconds, and anything exotic, such as an interval, by its name."""
    if isinstance(cell, datetime.time):
        return 3600 * cell.hour + 60 * cell.minute + cell.second + cell.microsecond / 1e6
    is_plain = isinstance(cell, str | Number | np.bool_ | tuple | datetime.date | None)
    return cell if is_plain else str(cell)


def _as_texts(X: Any) -> Array | None:
    """A list, Series or flat array of strings as an array. None for anything else."""
    if not isinstance(X, list | tuple):
        if len(getattr(X, "shape", ())) != 1 or getattr(X.dtype, "kind", "O") not in "OUT":
            return None
        series = nw.from_native(X, series_only=True, pass_through=True)
        X = _cells(series) if isinstance(series, nw.Series) else X
    filled = (cell for cell in X if not (cell is None or (type(cell) is float and cell != cell)))
    return np.fromiter(X, object, len(X)) if len(X) and isinstance(next(filled, ""), str) else None


def as_floats(cells: Array, name: Hashable) -> Floats:
    try:
        return cells.astype(np.float64)
    except ValueError:
        for row, cell in enumerate(cells.tolist()):
            try:
                np.float64(cell)
            except ValueError:
                message = f"Column {name!r} holds numbers, but row {row} has {cell!r}."
                raise RowError(message, row) from None
        raise


def _checked_array(X: Any) -> Any:
    if type(X) is np.ndarray and X.ndim == 2 and X.size and X.dtype.kind in "biuf":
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
