"""The picture of a perceptron's errors against its updates."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter

from linsep.estimators.data.labels import places_among
from linsep.estimators.perceptron import perceptron_layout, testable
from linsep.model.fits import Curves, PerceptronFit
from linsep.model.linear import Classifier
from linsep.online.curves import error_curves, spaced_updates
from linsep.plot import style


def curves_of(model: Classifier, test: Any) -> Curves:
    if not isinstance(fit := model.fit, PerceptronFit) or fit.history is None:
        raise ValueError("The model has no history of updates. Fit a perceptron with record=True.")
    if test is not None:
        layout, labels = (
            perceptron_layout(model.encode(test[0]), 1),
            places_among(model.classes, test[1]),
        )
        if len(labels) != layout.shape[0]:
            raise ValueError(f"The test has {layout.shape[0]:,} rows, but {len(labels):,} labels.")
        test = testable(layout, labels)
    updates = spaced_updates(len(fit.history))
    return Curves(
        update=updates, **error_curves(fit.history, updates, fit.last_coef is not None, test)
    )


def draw_errors(curves: Curves, title: str, ax: Axes | None) -> Axes:
    """The last weights' errors jump at every update, so beside a pocket's they are faint."""
    ax, updates = style.axes(ax, (7.5, 4.2)), curves["update"]
    has_pocket = not np.array_equal(curves.train_error, curves.last_train_error)
    for part, word, colour in (("train", "training", style.BLUE), ("test", "test", style.ORANGE)):
        if (own := curves.get(f"{part}_error")) is None:
            continue
        last, is_long = curves[f"last_{part}_error"], len(updates) > 60
        look: dict[str, Any] = {"color": colour, "solid_joinstyle": "round", "clip_on": False}
        if has_pocket:
            ax.step(updates, own, where="post", lw=2.4, label=f"Pocket, {word}", zorder=3, **look)
        if is_long and np.median(abs(np.diff(last))) > 0.01 * np.ptp(
            last
        ):  # a line would be a blur
            look |= {"ls": "", "marker": ".", "ms": 7 if len(updates) < 200 else 5, "mew": 0}
        look |= {"lw": 1, "alpha": 0.55} if has_pocket else {"lw": 1.6}
        ax.plot(updates, last, label=f"Last, {word}" if has_pocket else word.title(), **look)
    ax.set(xlabel="Updates", ylabel="Rows wrong", ylim=(0, None), xlim=(0, max(updates[-1], 1)))
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5, 10]))
    last = curves.last_train_error
    if updates[-1] > 100 and last[updates > updates[-1] / 10].max() < last.max() / 20:
        ax.set_xscale("symlog", linthresh=1, linscale=0.3)  # or a few long runs would hide the rest
        ax.xaxis.set_major_formatter("{x:,.0f}")
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    style.legend_above(ax)
    style.title_over_legend(ax, title)
    return ax
