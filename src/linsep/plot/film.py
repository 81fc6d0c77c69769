"""What each frame of a perceptron's film shows, for the GIF and for the player."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import contourpy
import numpy as np
from matplotlib.axes import Axes

from linsep import alerts
from linsep.arrays import Booleans, Floats, Integers
from linsep.estimators.perceptron import Perceptron, Pocket
from linsep.matrix.layouts.dense import Dense
from linsep.matrix.layouts.layout import Layout
from linsep.matrix.layouts.scoring import score_rows
from linsep.model.linear import Classifier, classifier_of
from linsep.online.history import History
from linsep.parameters import unfitted
from linsep.plot.points import draw_view, rows_for
from linsep.plot.projections import View, boundary_view, own_view, pca_view

_GRID = 80
Weights = tuple[Floats, Floats]


@dataclass(frozen=True)
class Film:
    model: Classifier
    history: History
    layout: Layout
    labels: Integers
    view: View
    ax: Axes  # with the rows drawn on it
    counts: Integers  # of the updates that each frame follows
    keeps_pocket: bool

    @classmethod
    def of(cls, model: Any, X: Any, y: Any, n_frames: int, ax: Axes) -> "Film":
        history, fitted = (model := _recorded(model, X, y)).history_, classifier_of(model)
        layout, labels, classes = rows_for(fitted, X, y)
        if not len(history) or len(labels) != history.n_rows:
            raise ValueError("animate needs the model's training data, and at least one update.")
        if (view := own_view(fitted.features, layout, labels)) is None:
            if len(fitted.coef) == 1 and fitted.coef.any():
                names = "Along the final boundary", "Distance from the final boundary"
                view = boundary_view(layout, fitted.coef[0], fitted.intercept[0])._replace(
                    axis_names=names
                )
            else:
                view = pca_view(layout)
        draw_view(ax, view, labels, classes)
        counts = np.unique(np.linspace(1, len(history), n_frames).round().astype(np.int64))
        return cls(fitted, history, layout, labels, view, ax, counts, isinstance(model, Pocket))

    def weights(self, counts: Integers) -> list[Weights]:
        return list(
            zip(*self.history.rule.coef_and_intercept(self.history.stacked(counts)), strict=True)
        )

    def are_wrong(self, weights: Weights) -> Booleans:
        scores = score_rows(self.layout, *weights, threads=1)
        return self.model.choose(scores if scores.shape[1] > 1 else scores[:, 0]) != self.labels

    def outline(self, weights: Weights) -> list[Floats]:
        """The boundary within the axes, as lines of points."""
        (coef, intercept), (axes, features, basis) = weights, self._grid
        scores = (features @ (coef.T if basis is None else basis @ coef.T) + intercept).T
        leads = scores
        if len(scores) > 1:
            second, best = np.sort(scores, axis=0)[-2:]
            leads = (scores - np.where(scores == best, second, best))[
                np.unique(scores.argmax(axis=0))
            ]
        return [
            np.asarray(line)
            for lead in leads
            for line in contourpy.contour_generator(
                axes[0], axes[1], lead.reshape(_GRID, _GRID)
            ).lines(0)
        ]

    @cached_property
    def _grid(self) -> tuple[list[Any], Any, Floats | None]:
        """Its axes, and its points' features: in full, or as shares of a plane's basis."""
        view, axes = (
            self.view,
            [np.linspace(*each, _GRID) for each in (self.ax.get_xlim(), self.ax.get_ylim())],
        )
        points = np.column_stack([each.ravel() for each in np.meshgrid(*axes)])
        if view.expand is None:
            return axes, np.c_[points, np.ones(len(points))], np.vstack([view.steps, view.origin])
        return axes, view.expand(Dense.of(view.origin + points @ view.steps)).as_array(), None


def _recorded(model: Any, X: Any, y: Any) -> Perceptron:
    if not isinstance(model, Perceptron):
        raise ValueError("Only the updates of a Perceptron or a Pocket can be animated.")
    if hasattr(model, "history_"):
        return model
    with alerts.collecting():
        again = unfitted(model, record=True).fit(X, y)
    if not np.array_equal(
        getattr(model, "update_counts_", again.update_counts_), again.update_counts_
    ):
        raise ValueError(
            "This fit cannot be repeated from X and y. Give its training data, and fit it with "
            "record=True or with a whole number as random_state."
        )
    return again
