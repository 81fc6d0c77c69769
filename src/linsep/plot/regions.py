"""Each class's part of a view."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from linsep.arrays import Floats
from linsep.matrix.layouts.dense import Dense
from linsep.plot import style
from linsep.plot.projections import View

_GRID = 300  # points along each axis


def draw_regions(ax: Axes, view: View, coef: Floats, intercept: Floats) -> list[Any]:
    """Tint each class's part of the plane, and return what was drawn."""
    if view.expand is not None:
        return _draw_curved(ax, view, coef, intercept)
    (left, right), (bottom, top) = ax.get_xlim(), ax.get_ylim()
    corners = np.array([[left, bottom], [right, bottom], [right, top], [left, top]])
    # Each class's score on the plane, as slopes and a height.
    planes = np.c_[coef @ view.steps.T, coef @ view.origin + intercept]
    planes = np.vstack([np.zeros(3), planes]) if len(planes) == 1 else planes
    drawn: list[Any] = []
    for label in np.flatnonzero(planes[:, 2] > -np.inf).tolist():
        region = corners
        for rival, plane in enumerate(planes):
            if rival != label and len(region) and plane[2] > -np.inf:
                region = _clipped(region, planes[label] - plane, wins_tie=label < rival)
        if len(region):
            drawn += ax.fill(*region.T, color=style.colour_of(label), alpha=0.1, lw=0, zorder=0)
            for start, end in zip(region, np.roll(region, -1, axis=0), strict=True):
                if not ((start == end) & ((start == corners[0]) | (start == corners[2]))).any():
                    drawn += ax.plot(
                        *np.c_[start, end], color=style.INK, lw=_line_width(len(planes)), zorder=3
                    )
    return drawn


def _clipped(polygon: Floats, plane: Floats, wins_tie: Any) -> Floats:
    """The part of a convex polygon where a linear score is positive."""
    heights = polygon @ plane[:2] + plane[2]
    is_inside = heights >= 0 if wins_tie else heights > 0
    kept = []
    for this in range(len(polygon)):
        if is_inside[this - 1] != is_inside[this]:
            share = heights[this - 1] / (heights[this - 1] - heights[this])
            kept.append(polygon[this - 1] + share * (polygon[this] - polygon[this - 1]))
        if is_inside[this]:
            kept.append(polygon[this])
    return np.array(kept)


def _draw_curved(ax: Axes, view: Any, coef: Floats, intercept: Floats) -> list[Any]:
    """By contours of each class's lead over its best rival."""
    grid = np.meshgrid(np.linspace(*ax.get_xlim(), _GRID), np.linspace(*ax.get_ylim(), _GRID))
    points = view.origin + np.column_stack([each.ravel() for each in grid]) @ view.steps
    scores = view.expand(Dense.of(points)).as_array() @ coef.T + intercept.clip(-1e300, 1e300)
    scores = np.c_[np.zeros(len(scores)), scores] if len(coef) == 1 else scores
    second, best = np.sort(scores, axis=1)[:, -2:].T
    drawn: list[Any] = []
    for label in np.unique(winners := scores.argmax(axis=1)).tolist():
        lead = (scores[:, label] - np.where(winners == label, second, best)).reshape(_GRID, _GRID)
        colours, width = [style.colour_of(label)], _line_width(scores.shape[1])
        drawn.append(ax.contourf(*grid, lead, [0, np.inf], colors=colours, alpha=0.1, zorder=0))
        if lead.min() < 0 < lead.max():
            drawn.append(ax.contour(*grid, lead, [0], colors=style.INK, linewidths=width, zorder=3))
    return drawn


def _line_width(n_classes: int) -> float:
    return 1.5 if n_classes <= 3 else 0.6
