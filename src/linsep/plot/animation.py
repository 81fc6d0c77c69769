"""The perceptron's updates as a film."""

from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.animation import FuncAnimation, PillowWriter
from matplotlib.axes import Axes

from linsep import alerts, progress
from linsep.checks import check_count
from linsep.estimators.perceptron import Perceptron
from linsep.matrix.layouts.scoring import score_rows
from linsep.model.linear import classifier_of
from linsep.output import replacing
from linsep.parameters import unfitted
from linsep.plot import style
from linsep.plot.points import draw_view, rows_for
from linsep.plot.projections import boundary_view, own_view, pca_view
from linsep.plot.regions import draw_regions

_FRAMES_PER_SECOND = 3
_HELD_FRAMES = 6  # the end stays on for a moment before the film starts again


def animate(
    model: Perceptron,
    X: Any,
    y: Any,
    path: str | Path | None = None,
    *,
    max_frames: int = 60,
    ax: Axes | None = None,
) -> FuncAnimation:
    """A frame for each update of a `Perceptron` or `Pocket` on its training data.

    A model without `history_` is fitted again to get one. With more than two features, the rows are
    seen along the final boundary, and each earlier boundary where it cuts that plane.

    Parameters
    ----------
    path : str, optional
        Save a GIF here.
    max_frames : int, default 60
        A longer run shows evenly spaced updates.

    Examples
    --------
    >>> from linsep import Perceptron
    >>> film = animate(Perceptron(), [[3, 3], [4, 3], [1, 1]], [1, 1, -1])
    >>> "<img" in film.to_jshtml()
    True
    """
    check_count("max_frames", max_frames, least=2)
    if not isinstance(model, Perceptron):
        raise ValueError("Only the updates of a Perceptron or a Pocket can be animated.")
    if not hasattr(model, "history_"):
        with alerts.collecting():
            again = unfitted(model, record=True).fit(X, y)
        if not np.array_equal(
            getattr(model, "update_counts_", again.update_counts_), again.update_counts_
        ):
            raise ValueError(
                "This fit cannot be repeated from X and y. Give its training data, and fit it with "
                "record=True or with a whole number as random_state."
            )
        model = again
    history, fitted = model.history_, classifier_of(model)
    layout, labels, classes = rows_for(fitted, X, y)
    if not len(history) or len(labels) != len(model.update_counts_):
        raise ValueError("animate needs the model's training data, and at least one update.")
    updates = np.unique(np.linspace(0, len(history) - 1, max_frames).round().astype(int))
    coefs, intercepts = history.weights_after(updates)

    if (own := own_view(fitted.features, layout, labels)) is not None:
        view = own
    elif len(model.coef_) == 1 and coefs[-1].any():
        view = boundary_view(layout, coefs[-1, 0], intercepts[-1, 0])
        view = view._replace(
            axis_names=("Along the final boundary", "Distance from the final boundary")
        )
    else:
        view = pca_view(layout)
    ax = style.axes(ax)
    draw_view(ax, view, labels, classes)
    rings = ax.scatter(
        [], [], s=90 if len(labels) < 1000 else 8, fc="none", ec=style.INK, lw=0.7, zorder=4
    )
    cause = ax.scatter([], [], s=330, marker="*", fc="gold", ec=style.INK, zorder=5)
    drawn: list[Any] = []

    def draw(frame: int) -> list[Any]:
        while drawn:
            drawn.pop().remove()
        drawn.extend(draw_regions(ax, view, coefs[frame], intercepts[frame]))
        scores = score_rows(layout, coefs[frame], intercepts[frame], threads=1)
        predicted = fitted.choose(scores if scores.shape[1] > 1 else scores[:, 0])
        rings.set_offsets(view.points[predicted != labels])
        cause.set_offsets(view.points[history.row[updates[frame]]])
        n_wrong = int((predicted != labels).sum())
        which = f"Update {updates[frame] + 1:,} of {len(history):,}"
        ax.set_title(f"{which}, on the starred row: {n_wrong:,} wrong (ringed)")
        return []

    frames = [*range(len(updates)), *[len(updates) - 1] * _HELD_FRAMES]
    draw(0)
    figure: Any = ax.get_figure(root=True)
    figure.draw_without_rendering()
    figure.set_layout_engine("none")  # or the axes would shift as the title changes
    film = FuncAnimation(figure, draw, frames, interval=1000 // _FRAMES_PER_SECOND)
    if path is not None:
        with replacing(path) as partial:
            film.save(
                partial,
                PillowWriter(fps=_FRAMES_PER_SECOND),
                dpi=80,
                progress_callback=lambda done, _: progress.report("Drawing", done / len(frames)),
            )
    return film
