"""Pictures of how well a model's scores rank the rows, and how true its probabilities are."""

from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from linsep.arrays import Booleans, Floats
from linsep.plot import style

_MOST_POINTS, _BINS = 2000, 10


class Claims(NamedTuple):
    """Each says, with some score, that a row has some label."""

    scores: Floats
    are_true: Booleans
    weights: Floats

    def accepted(self) -> tuple[Floats, Floats]:
        """The weights of the true and the false ones down to each threshold."""
        order = np.argsort(-self.scores)
        ends = np.flatnonzero(np.append(self.scores[order][1:] != self.scores[order][:-1], True))
        true, false = (
            np.cumsum((self.weights * each)[order])[ends]
            for each in (self.are_true, ~self.are_true)
        )
        way = true / true[-1] + false / false[-1]
        shown = np.unique(way.searchsorted(np.linspace(1e-9, way[-1], _MOST_POINTS)))
        return true[shown], false[shown]


def draw_roc(ax: Axes, true: Floats, false: Floats, title: str) -> None:
    ax.plot([0, 1], [0, 1], color="#999999", ls="--", lw=1)
    ax.plot(
        np.append(0, false / false[-1]),
        np.append(0, true / true[-1]),
        color=style.BLUE,
        clip_on=False,
    )
    _finish(ax, "False positive rate", "True positive rate", title)


def draw_precision_recall(ax: Axes, true: Floats, false: Floats, title: str) -> None:
    precisions = true / (true + false)
    ax.axhline(precisions[-1], color="#999999", ls="--", lw=1)
    ax.step(
        np.append(0, true / true[-1]),
        np.append(precisions[0], precisions),
        color=style.BLUE,
        clip_on=False,
    )
    _finish(ax, "Recall", "Precision", title)


def draw_calibration(ax: Axes, claims: Claims, title: str) -> None:
    """The scores are probabilities. Larger points stand for more rows."""
    bins = np.minimum((claims.scores * _BINS).astype(int), _BINS - 1)
    said: Any
    found: Any
    weights, said, found = (
        np.bincount(bins, claims.weights * each) for each in (1, claims.scores, claims.are_true)
    )
    said, found = (each[weights > 0] / weights[weights > 0] for each in (said, found))
    ax.plot([0, 1], [0, 1], color="#999999", ls="--", lw=1)
    ax.plot(said, found, color=style.BLUE, lw=1)
    sizes = 8 + 110 * np.sqrt(weights[weights > 0] / weights.max())
    ax.scatter(said, found, sizes, style.BLUE, clip_on=False, zorder=3)
    _finish(ax, "Predicted probability", "Observed share", title)


def _finish(ax: Axes, across: str, up: str, title: str) -> None:
    style.axes(ax).set(xlim=(0, 1), ylim=(0, 1), xlabel=across, ylabel=up, aspect="equal")
    ax.set_title(title, **style.as_text())
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_formatter(PercentFormatter(1))
