"""The picture of a tagger's transitions."""

import numpy as np
from matplotlib.axes import Axes

from linsep.model.linear import HasModel, model_of
from linsep.model.tagger import Tagger
from linsep.plot import style
from linsep.plot.matrices import matrix_axes, name_cells

_MOST_LABELS, _MOST_WITH_NUMBERS = 60, 12


def transitions(model: HasModel, *, ax: Axes | None = None) -> Axes:
    """The weight of each label after each label. Of more than 60, it shows the commonest.

    Examples
    --------
    >>> from linsep import CRF
    >>> transitions(CRF().fit([["the", "fish"]], [["DET", "NOUN"]])).get_ylabel()
    'After this label'
    """
    if not isinstance(tagger := model_of(model), Tagger):
        raise ValueError(f"A {tagger.estimator} has no transitions. A tagger has.")
    shown = np.sort(np.argsort(-tagger.class_counts, kind="stable")[:_MOST_LABELS])
    weights, ax = tagger.transitions[np.ix_(shown, shown)], matrix_axes(ax, len(shown))
    reach = abs(weights).max() or 1
    image = ax.imshow(weights, cmap="RdBu", vmin=-reach, vmax=reach, interpolation="nearest")
    ax.figure.colorbar(image, ax.inset_axes((1.03, 0.2, 0.025, 0.6)), label="Weight")
    for row, column in np.argwhere(weights * (len(shown) <= _MOST_WITH_NUMBERS)):
        colour = "white" if abs(weights[row, column]) > 0.6 * reach else style.INK
        ax.text(
            column,
            row,
            f"{weights[row, column]:.2g}",
            ha="center",
            va="center",
            color=colour,
            size=9,
        )
    name_cells(ax, tagger.classes[shown].tolist(), tagger.classes[shown].tolist())
    rest = f", among the {len(shown)} commonest labels" * (len(shown) < len(tagger.classes))
    ax.set(xlabel="Comes this one", ylabel="After this label", title=f"Transitions{rest}")
    return ax
