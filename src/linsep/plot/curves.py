"""Pictures of how a fit went, and of how many fits went."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter

from linsep.checks import check_choice
from linsep.experiments.result import MEASURES, Trials
from linsep.model.fits import LikelihoodFit, PerceptronFit
from linsep.model.linear import HasModel, labeller_of, model_of
from linsep.plot import style
from linsep.plot.errors import curves_of, draw_errors

_TITLES = {
    "updates": "Updates",
    "train_error": "Training error",
    "test_error": "Test error",
    "last_test_error": "Test error of the last weights",
}
_MOST_BINS = 50


def history(model: HasModel | Trials, test: Any = None, *, ax: Axes | None = None) -> Axes:
    """A fit's training curve. `Perceptron` and `Pocket` need `record=True`.

    For those, a `test` of (X, y) adds its errors, and the result of `trials(..., curves=True)`
    shows the mean over its runs.

    Examples
    --------
    >>> from linsep import MaxEnt
    >>> history(MaxEnt().fit([[0], [1], [2]], [0, 1, 1])).get_ylabel()
    'Objective'
    """
    if isinstance(model, Trials):
        if model.curves is None or test is not None:
            raise ValueError("Give trials curves=True, and any test rows too.")
        return draw_errors(model.curves, f"The mean of {len(model):,} runs", ax)
    if isinstance(fit := (model := labeller_of(model)).fit, PerceptronFit) or test is not None:
        return draw_errors(curves_of(model, test), model.estimator, ax)
    if isinstance(fit, LikelihoodFit):
        values, names = fit.history.objective, ("Iteration", "Objective")
    else:
        values, names = fit.history.mistakes, ("Epoch", "Mistakes during the epoch")
    ax = style.axes(ax, (7, 4))
    ax.plot(
        np.arange(1, len(values) + 1),
        values,
        "o-" if len(values) <= 60 else "-",
        color=style.BLUE,
        ms=4,
    )
    if names[1] != "Objective":
        ax.set_ylim(bottom=0)
        ax.yaxis.set_major_locator(MaxNLocator(integer=True))
    elif len(values) and values[0] > 30 * values[-1] > 0:
        ax.set_yscale("log")
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5, 10]))
    ax.set(xlabel=names[0], ylabel=names[1])
    ax.set_title(f"{model.estimator}: training")
    return ax


def cv_curve(model: HasModel, *, ax: Axes | None = None) -> Axes:
    """The held-out log loss at each alpha that `alpha="cv"` tried.

    Examples
    --------
    >>> from linsep import MaxEnt, read
    >>> cv_curve(MaxEnt(alpha="cv", alphas=[0.1, 1, 10]).fit(*read("sample:iris"))).get_xscale()
    'log'
    """
    if not isinstance(fit := model_of(model).fit, LikelihoodFit) or fit.cv_curve is None:
        raise ValueError("The model has no such curve. Fit it with alpha='cv'.")
    curve, ax = fit.cv_curve, style.axes(ax, (7, 4))
    band = curve.log_loss - curve.std_error, curve.log_loss + curve.std_error
    ax.fill_between(
        curve.alpha, *band, color=style.BLUE, alpha=0.2, lw=0, label="one standard error"
    )
    ax.semilogx(curve.alpha, curve.log_loss, "o-", color=style.BLUE, ms=4)
    ax.axvline(fit.alpha, color=style.ORANGE, lw=2, label=f"chosen: {fit.alpha:.3g}")
    ax.set(
        xlabel="alpha",
        ylabel="Held-out log loss",
    )
    style.legend_above(ax)
    style.title_over_legend(ax, "Cross-validation")
    return ax


def trials(result: Trials, measure: str | None = None, *, ax: Axes | None = None) -> Axes:
    """A histogram of one of the arrays of `linsep.trials`.

    By default that is the updates or, where all runs made as many, the test or training error.

    Examples
    --------
    >>> import linsep
    >>> trials(linsep.trials(linsep.Perceptron(), linsep.RandomTarget(10))).get_xlabel()
    'Updates'
    """
    check_choice("measure", measure, (None, *MEASURES))
    measure = measure or telling_measures(result)[0]
    values = getattr(result, measure)
    values = values[~np.isnan(values)]
    if not len(values):
        raise ValueError(f"{measure} cannot be drawn, as it was not measured.")
    ax = style.axes(ax, (7, 4))
    is_count = measure == "updates"
    if is_count and values.max() > 20 * np.median(values) > 0:  # a heavy tail
        edges = (
            np.unique(np.geomspace(max(values.min(), 1), values.max() + 1, _MOST_BINS).round())
            - 0.5
        )
        edges[0] = min(edges[0], values.min() - 0.5)
        ax.set_xscale("symlog", linthresh=1, linscale=0.3)
        ax.xaxis.set_major_formatter("{x:,.0f}")
    else:
        # Errors are multiples of 1 / rows, and a bin that holds one more of those would stick out.
        unit = np.diff(np.unique(values)).min(initial=1 if is_count else 0.1)
        width = unit * max(1, np.ceil(np.ptp(values) / unit / _MOST_BINS))
        edges = np.arange(values.min() - unit / 2, values.max() + width, width)
    ax.hist(values, edges, color=style.BLUE, alpha=0.75, edgecolor="white", lw=0.4)
    spec = ",.2f" if is_count else ".2%"
    bound = "at least " * bool(is_count and result.capped.any())
    ax.axvline(values.mean(), color=style.ORANGE, lw=2, label=f"mean {bound}{values.mean():{spec}}")
    median = f"{np.median(values):{',g' if is_count else spec}}"
    ax.axvline(
        np.median(values),
        color=style.INK,
        ls="--",
        label=f"median {bound * bool(result.capped.mean() >= 0.5)}{median}",
    )
    style.legend_above(ax)
    if not is_count:
        ax.xaxis.set_major_formatter(PercentFormatter(1))
    capped = f", of which {result.capped.sum():,} hit the cap" if result.capped.any() else ""
    ax.set(xlabel=_TITLES[measure], ylabel="Runs")
    style.title_over_legend(ax, f"{len(values):,} runs{capped}")
    return ax


def telling_measures(result: Trials) -> list[str]:
    """The measures that differ between runs, the most telling first."""
    order = ("updates", "test_error", "last_test_error", "train_error")
    measured = [name for name in order if name in result.measures()]
    varied = [name for name in measured if len(np.unique(getattr(result, name))) > 1]
    return varied or measured[:1]
