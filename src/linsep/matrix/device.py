"""The layout of a dense array on a device, and its form of each statistic that kernels compute.

Whatever has a value for each row stays on the device. Weights and sums are NumPy arrays.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from linsep.arrays import Floats, Integers
from linsep.matrix.array_api import beside, namespace, to_host
from linsep.matrix.blocks.memory import Blocks
from linsep.matrix.blocks.rows import Rows, cut_rows
from linsep.matrix.layouts.converting import fastest_layout, first_negative
from linsep.matrix.layouts.dense import Dense
from linsep.matrix.layouts.layout import Layout, Selection, all_rows, for_kernels
from linsep.matrix.layouts.scoring import score_rows
from linsep.matrix.stats import gram, moments, profile, sampling

BLOCK_VALUES = 2**26  # few blocks keep a device busy, and each needs room for a float64 copy


class OnDevice(NamedTuple):
    """The matrix `values - origin`."""

    values: Any
    origin: Any = None

    @property
    def shape(self) -> tuple[int, int]:
        return self.values.shape[0], self.values.shape[1]

    def multiply(self, rows: Integers, weights: Floats) -> Any:
        on_device = beside(self.values, weights)
        return self.take(rows, weights.dtype) @ on_device[:-1, :] + on_device[-1, :]

    def add_transposed(
        self, rows: Integers, factors: Any, total: Floats, squared: bool = False
    ) -> None:
        xp, factors = namespace(self.values), beside(self.values, factors, total.dtype)
        values = self.take(rows, total.dtype)
        sums = (values * values if squared else values).T @ factors
        total += to_host(xp.concat([sums, xp.sum(factors, axis=0, keepdims=True)]))

    def subset(self, rows: Integers) -> Dense:
        """A copy in main memory, so this is for a few rows."""
        return Dense.of(to_host(self.take(rows, np.dtype(np.float64))))

    def section(self, start: int, stop: int) -> "OnDevice":
        return OnDevice(self.values[start:stop, :], self.origin)

    def with_columns(self, chosen: Selection) -> "OnDevice":
        xp, columns = namespace(self.values), beside(self.values, chosen.columns)
        origin = None if self.origin is None else xp.take(self.origin, columns)
        return OnDevice(xp.take(self.values, columns, axis=1), origin)

    def as_array(self) -> Floats:
        return self.subset(np.arange(self.shape[0])).values

    def shifted(self, origin: Floats) -> "OnDevice":
        by = beside(self.values, origin)
        return OnDevice(self.values, by if self.origin is None else self.origin + by)

    def take(self, rows: Integers, dtype: np.dtype[Any]) -> Any:
        """Some ascending, distinct rows, less the origin."""
        xp, values = namespace(self.values), self.values
        if len(rows) < self.shape[0]:
            values = xp.take(values, beside(values, rows), axis=0)
        if self.origin is not None:
            # The origin is made of the columns' own values, so float32 holds it if it holds them.
            is_narrow = dtype == np.float32 and values.dtype in (xp.float32, xp.uint8)
            wide = xp.float32 if is_narrow else xp.float64
            values = beside(values, values, wide) - beside(values, self.origin, wide)
        return beside(values, values, dtype)


@for_kernels.register
def _for_kernels(layout: OnDevice, rows: Integers) -> tuple[Layout, Integers]:
    return (copy := layout.subset(rows)), all_rows(copy)


@fastest_layout.register
def _fastest_layout(layout: OnDevice, *_: Any, **__: Any) -> Layout:
    return layout


@first_negative.register
def _first_negative(layout: OnDevice) -> tuple[int, int, float] | None:
    is_sound = float(namespace(layout.values).min(layout.values)) >= 0
    return None if is_sound else first_negative(Dense.of(layout.as_array()))


@cut_rows.register
def _cut_rows(layout: OnDevice, rows: Integers, width: int, threads: int) -> Blocks[Integers]:
    n_blocks = 1 + len(rows) * (layout.shape[1] + 8 * width) // BLOCK_VALUES
    return Blocks(np.array_split(rows, min(n_blocks, len(rows))))


@score_rows.register
def _score_rows(layout: OnDevice, coef: Floats, intercept: Floats, threads: int) -> Floats:
    weights, cuts = np.vstack([coef.T, intercept]), cut_rows(layout, all_rows(layout), 1, threads)
    return np.concatenate([to_host(layout.multiply(rows, weights)) for rows in cuts.items])


@gram.add_rows.register
def _add_gram(
    layout: OnDevice, samples: Sequence[Rows], chosen: Selection, non_zeros: float, total: Floats
) -> None:
    xp, columns = namespace(layout.values), beside(layout.values, chosen.columns)
    sample: Any
    for sample in samples:
        values = xp.take(sample.layout.take(sample.rows, total.dtype), columns, axis=1)
        roots = xp.sqrt(beside(values, sample.weights, total.dtype))[:, None]
        weighted = xp.concat([roots, roots * values], axis=1)
        total += np.triu(to_host(weighted.T @ weighted))


@moments.add_powers.register
def _add_powers(
    layout: OnDevice, rows: Integers, weights: Floats, origin: Floats, sums: Floats
) -> None:
    xp, factors = namespace(layout.values), beside(layout.values, weights)
    shifted = layout.take(rows, origin.dtype) - beside(layout.values, origin)
    sums[0] += weights.sum()
    sums[1:] += to_host(xp.stack([factors @ shifted, factors @ (shifted * shifted)]))


@profile.add_rows.register
def _add_profile(layout: OnDevice, rows: Integers, weights: Floats, sums: Floats) -> None:
    """Zeros are summed like any other value."""
    xp, values = namespace(layout.values), layout.take(rows, sums.dtype)
    first, powers = to_host(values[0, :]), np.zeros((3, len(sums)))
    _add_powers(layout, rows, weights, first, powers)
    others = xp.sum(xp.astype((values != 0) & (values != 1), xp.float64), axis=0)
    low, high, others = to_host(xp.stack([xp.min(values, axis=0), xp.max(values, axis=0), others]))
    counts = np.full(len(sums), len(rows))
    profile.merge(sums, np.column_stack([counts, *powers, low, high, first, others]))


@sampling.draw.register
def _draw(
    layout: OnDevice, rows: Integers, masses: Any, quanta: Floats, owed: Floats
) -> list[Rows]:
    xp, samples = namespace(masses), []
    for label, (quantum, debt) in enumerate(zip(quanta.tolist(), owed.tolist(), strict=True)):
        own = xp.astype(masses[:, label], xp.float64)
        is_drawn = own > 0
        if quantum > 0:
            shares = xp.clip(own / quantum, max=1.0)
            ends = xp.cumulative_sum(shares) + debt / quantum
            is_drawn = (shares == 1) | (xp.floor(ends) > xp.floor(ends - shares))
        drawn = rows[to_host(xp.nonzero(is_drawn)[0])]
        samples.append(Rows(layout, drawn, xp.clip(own[is_drawn], min=quantum)))
    return samples
