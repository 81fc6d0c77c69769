"""The picture of a confusion matrix."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import PowerNorm
from matplotlib.ticker import PercentFormatter

from linsep.evaluation.measures import Evaluation
from linsep.evaluation.scoring import evaluate
from linsep.model.linear import HasModel
from linsep.plot import style

_MOST_CLASSES_WITH_COUNTS = 20


def confusion(
    model: HasModel | Evaluation, X: Any = None, y: Any = None, *, ax: Axes | None = None
) -> Axes:
    """How often each true class is predicted as each class. An `Evaluation` alone will do too.

    Examples
    --------
    >>> from linsep import MaxEnt
    >>> X, y = [[0], [1], [2], [3]], [0, 0, 1, 1]
    >>> confusion(MaxEnt().fit(X, y), X, y).get_title()
    '100.00% of 4 rows right'
    """
    result = model if isinstance(model, Evaluation) else evaluate(model, X, y)
    classes = result.classes
    counts = np.zeros((len(classes) + bool(result.unknown_labels), len(classes)), int)
    for places, count in result.outcomes.items():
        counts[places] = count  # labels that the model lacks go in an extra last row
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)

    ax = matrix_axes(ax, len(classes))
    # The root makes rare confusions visible beside the diagonal.
    image = ax.imshow(shares, cmap="Blues", norm=PowerNorm(0.5, 0, 1), interpolation="nearest")
    bar_axes = ax.inset_axes((1.03, 0.2, 0.025, 0.6))
    ax.figure.colorbar(
        image,
        bar_axes,
        format=PercentFormatter(1),
        ticks=[0, 0.01, 0.1, 0.25, 0.5, 1],
        label="Share of the true class",
    )
    if len(classes) <= _MOST_CLASSES_WITH_COUNTS:
        for row, column in np.argwhere(counts):
            colour = "white" if shares[row, column] > 0.35 else style.INK
            size = 11 if len(classes) <= 5 else 8
            ax.text(
                column,
                row,
                f"{counts[row, column]:,}",
                ha="center",
                va="center",
                color=colour,
                size=size,
            )
    name_cells(ax, classes.tolist(), [*classes.tolist(), "(other)"][: len(counts)])
    title = f"{result.accuracy:.2%} of {result.rows:,} {result.unit}s right"
    ax.set(xlabel="Predicted", ylabel="True", title=title)
    return ax


def matrix_axes(ax: Axes | None, n_columns: int) -> Axes:
    side = float(np.clip(3.5 + 0.3 * n_columns, 4.5, 12.5))
    return style.axes(ax, (side + 1, side))


def name_cells(ax: Axes, columns: list[Any], rows: list[Any]) -> None:
    names = list(map(style.short, columns))
    text = {"size": 10 if len(names) <= 25 else 7, **style.as_text()}
    ax.set_xticks(range(len(names)), names, rotation=90 * (sum(map(len, names)) > 36), **text)
    ax.set_yticks(range(len(rows)), list(map(style.short, rows)), **text)
    ax.spines[:].set_visible(False)
