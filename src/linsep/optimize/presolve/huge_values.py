"""Finds values far beyond their column's usual size, such as codes for a missing value."""

from typing import NamedTuple

import numpy as np
import scipy.sparse

from linsep.arrays import Floats, Integers
from linsep.losses.likelihood import Block, Likelihood
from linsep.optimize.presolve.stored_columns import Presolved

_MOST_SUSPECTS = 100


class HugeValues(NamedTuple):
    columns: Integers
    limits: Floats  # for each, the size above which a centred value is huge


def find_huge_values(presolved: Presolved, factor: float) -> HugeValues:
    """Those that are more than `factor` times the typical one."""
    columns = np.sort(np.argsort(-presolved.moments.std)[:_MOST_SUSPECTS])
    largest, typical = usual_sizes(presolved.centred, columns)
    has_any = largest > factor * typical
    return HugeValues(columns[has_any], factor * typical[has_any])


def usual_sizes(likelihood: Likelihood, columns: Integers) -> tuple[Floats, Floats]:
    """Each column's largest, and its typical one in the block where that is least."""
    largest, typical = np.transpose(likelihood.blocks.gather(_sizes, columns), (1, 0, 2))
    least = np.min(typical, axis=0, initial=np.inf, where=typical > 0)
    return largest.max(axis=0), np.where(np.isinf(least), 0.0, least)


def typical_size(sizes: Floats) -> float:
    """The median of the distinct values above 0. A code counts once, however often it stands."""
    distinct = np.unique(sizes[sizes > 0])
    return float(distinct[len(distinct) // 2]) if len(distinct) else 0.0


def _sizes(block: Block, columns: Integers) -> Floats:
    sizes = abs(scipy.sparse.csc_array(block.values(columns)))
    by_column = np.split(sizes.data, sizes.indptr[1:-1])[:-1]
    return np.reshape([(each.max(initial=0), typical_size(each)) for each in by_column], (-1, 2)).T
