"""Pictures of the rows: alone, and with a model's boundary."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from linsep.arrays import Array, Floats, Integers
from linsep.checks import check_choice
from linsep.encoding.encoder import Encoder
from linsep.encoding.from_dask import in_memory
from linsep.estimators.data.labels import places_among
from linsep.estimators.data.training import TrainingSet
from linsep.matrix.layouts.converting import fastest_layout
from linsep.matrix.layouts.layout import Layout
from linsep.model.linear import Classifier, HasModel, classifier_of, past_pipeline
from linsep.plot import style
from linsep.plot.projections import View, boundary_view, own_view, pca_view
from linsep.plot.regions import draw_regions


def data(X: Any, y: Any, *, encoder: Encoder | None = None, ax: Axes | None = None) -> Axes:
    """The rows on their first two principal components, after standardising the columns.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> data(*load_iris(return_X_y=True)).get_xlabel()
    'Component 1 (72.96% of the variance)'
    """
    training = TrainingSet.of(X, y, None, encoder, None)
    view = pca_view(fastest_layout(training.encoded.expanded(), 0.4, training.threads))
    ax = style.axes(ax, style.size_for(len(training.classes)))
    draw_view(ax, view, training.labels, training.classes)
    ax.set_title(f"{len(view.points):,} rows by standardised PCA")
    return ax


def boundary(
    model: HasModel, X: Any, y: Any, *, view: str = "auto", ax: Axes | None = None
) -> Axes:
    """The rows and a fitted model's boundary.

    Parameters
    ----------
    view : {"auto", "distance", "pca"}, default "auto"
        "distance" shows each row's distance from the boundary, so a row is on the wrong side in
        the picture exactly if it is in the data. "pca" shows where the boundary cuts the plane of
        the first two components, which can mislead. "auto" is "distance", or with one or
        two columns their own axes, in which `degree` and `knots` bend the boundary.

    Examples
    --------
    >>> from linsep import Perceptron
    >>> X, y = [[3, 3], [4, 3], [1, 1]], [1, 1, -1]
    >>> boundary(Perceptron().fit(X, y), X, y).get_title()
    'Perceptron: 0 of 3 rows wrong'
    """
    check_choice("view", view, ("auto", "distance", "pca"))
    X, y = in_memory(X, y)
    model, X = past_pipeline(model, X)
    model = classifier_of(model)
    layout, labels, classes = rows_for(model, X, y)
    scores = model.scores(model.encode(X))
    n_wrong = int((model.choose(scores) != labels).sum())
    title = f"{model.estimator}: {n_wrong:,} of {len(labels):,} rows wrong"
    ax = style.axes(ax, style.size_for(len(classes)))
    has_plane = bool(model.coef.any())
    if view == "auto" and (own := own_view(model.features, layout, labels)) is not None:
        flat = own
        if len(own.origin) == 1:
            ax.set_yticks([])
    elif view == "pca" or not has_plane:
        flat, title = (
            pca_view(layout),
            f"{title}\nThe boundary is cut by the PCA plane, which can mislead",
        )
    elif len(model.coef) == 1:
        flat = boundary_view(layout, model.coef[0], boundary_intercepts(model)[0])
    else:
        _draw_own_distances(ax, model, scores, labels)
        ax.set_title(title)
        return ax
    draw_view(ax, flat, labels, classes)
    draw_regions(ax, flat, model.coef, boundary_intercepts(model))
    ax.set_title(title)
    return ax


def rows_for(model: Classifier, X: Any, y: Any) -> tuple[Layout, Integers, Array]:
    """The model's features, and labels. Those that it lacks come last, as one more class."""
    layout = fastest_layout(model.encode(X).expanded(), 0.4, 1)
    labels, classes = places_among(model.classes, y), model.classes
    if len(labels) != layout.shape[0]:
        raise ValueError(f"X has {layout.shape[0]:,} rows, but y has {len(labels):,} labels.")
    if (labels < 0).any():
        labels, classes = (
            np.where(labels < 0, len(classes), labels),
            np.array([*classes, "(other)"], object),
        )
    return layout, labels, classes


def boundary_intercepts(model: Classifier) -> Floats:
    """The intercepts with which a score of zero is where the prediction changes."""
    return model.intercept - np.clip(model.threshold_score, -700, 700)


def draw_view(ax: Axes, view: View, labels: Integers, classes: Array) -> None:
    style.frame_points(ax, view.points, include_zero=view.axis_names[1].startswith("Distance"))
    style.scatter_classes(ax, view.points, labels, classes)
    ax.set_xlabel(view.axis_names[0], **style.as_text())
    ax.set_ylabel(view.axis_names[1], **style.as_text())


def _draw_own_distances(ax: Axes, model: Classifier, scores: Floats, labels: Integers) -> None:
    """With many classes there are many boundaries, so show each row's nearest, class by class."""
    products = model.coef @ model.coef.T
    squares = products.diagonal()[:, None] + products.diagonal() - 2 * products
    lengths = np.sqrt(np.maximum(squares, 1e-300))
    known = np.flatnonzero(labels < len(model.classes))
    own = labels[known]
    distances = (scores[known, own][:, None] - scores[known]) / lengths[own]
    distances[np.arange(len(own)), own] = np.inf
    nearest = distances.min(axis=1)
    own, nearest = own[np.isfinite(nearest)], nearest[np.isfinite(nearest)]

    spread = np.random.default_rng(0).uniform(-0.38, 0.38, len(own))
    style.frame_points(ax, np.c_[own + spread, nearest], include_zero=True)
    for side, colour, marker in ((nearest > 0, style.BLUE, "o"), (nearest <= 0, style.ORANGE, "v")):
        size = float(np.clip(20_000 / max(side.sum(), 1) ** 0.9, 1.5, 25))
        look: Any = {"s": size, "c": colour, "marker": marker, "alpha": 0.6, "lw": 0}
        ax.scatter((own + spread)[side], nearest[side], rasterized=len(own) > 3000, **look)
    ax.axhline(0, color=style.INK, lw=1.2)
    names = [style.short(name) for name in model.classes]
    is_crowded = sum(map(len, names)) > 50
    ax.set_xticks(
        range(len(names)),
        names,
        rotation=90 * is_crowded,
        size=7 if len(names) > 20 else None,
        **style.as_text(),
    )
    ax.set(xlim=(-0.7, len(names) - 0.3), xlabel="True class")
    ax.set_ylabel("Distance from the boundary\n(below 0 is wrong)")
