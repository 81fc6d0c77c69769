"""The curves that `knots` gives to number columns."""

from typing import cast

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, MaxNLocator

from linsep.model.effects import Shape
from linsep.plot import style

MOST_SHAPES = 6


def draw_shapes(ax: Axes, shapes: dict[str, Shape], classes: list[str]) -> None:
    """`ax` gives the right part of its place to small panels, which share one scale."""
    if (place := ax.get_subplotspec()) is None:
        return
    n_columns, figure = 1 + (len(shapes) > 3), cast(Figure, ax.figure)
    grid = place.subgridspec(
        -(-len(shapes) // n_columns), 1 + n_columns, width_ratios=[2] + [1] * n_columns
    )
    ax.set_subplotspec(grid[:, 0])
    heights = np.concatenate([shape.heights.ravel() for shape in shapes.values()])
    for at, (name, shape) in enumerate(shapes.items()):
        panel = style.axes(figure.add_subplot(grid[at // n_columns, 1 + at % n_columns]))
        panel.axhline(0, color="0.8", lw=0.8)
        for label, line in enumerate(shape.heights):
            colour = style.colour_of(label if len(shape.heights) > 1 else 1)
            panel.plot(shape.values, line, color=colour, lw=1.4)
        panel.set_xlabel(style.short(name), labelpad=1, size=9, **style.as_text())
        panel.update_datalim([(shape.values[0], each) for each in (heights.min(), heights.max())])
        panel.xaxis.set_major_locator(MaxNLocator(3))
        if shape.values[-1] - shape.values[0] >= max(1e4, abs(shape.values).max() / 100):
            panel.xaxis.set_major_formatter(EngFormatter(sep=""))
        panel.tick_params(labelsize=8)
        if at == 0:
            side = f" for {classes[-1]}" if len(classes) == 2 else ""
            panel.set_title(f"Added to the score{side}", size=10, loc="left", **style.as_text())
