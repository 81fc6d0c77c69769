"""How the weights grow as the penalty weakens."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes

from linsep.checks import check_count
from linsep.model.effects import effects_of
from linsep.model.fits import LikelihoodFit
from linsep.model.linear import HasModel, classifier_of
from linsep.plot import style

_MOST_LINES = 300


def path(models: Sequence[HasModel], top: int = 8, *, ax: Axes | None = None) -> Axes:
    """The weights of the models from `MaxEnt.path`, with the `top` strongest named.

    Examples
    --------
    >>> from linsep import MaxEnt, read
    >>> path(MaxEnt(l1_ratio=1, scale="std").path(*read("sample:wine"))).get_xscale()
    'log'
    """
    check_count("top", top, least=1)
    fits = [(each.fit, each) for each in map(classifier_of, models)]
    shown = [
        (fit.alpha, each) for fit, each in fits if isinstance(fit, LikelihoodFit) and fit.alpha
    ]
    if not shown or len({model.coef.shape for _, model in shown}) > 1:
        raise ValueError("A path needs models with the same features and an alpha above 0.")
    shown.sort(key=lambda each: -each[0])
    alphas, last = [alpha for alpha, _ in shown], effects_of(shown[-1][1])
    # Those that lead at any alpha, each time as a share of the strongest.
    leads = np.zeros(last.strengths.size)
    for _, model in shown:
        sizes = abs(effects_of(model).strengths.ravel())
        leads += sizes / (sizes.max(initial=0) or 1)
    places = np.argsort(-leads, kind="stable")[: min(np.count_nonzero(leads), _MOST_LINES)]
    lines = np.array([effects_of(model).strengths.take(places) for _, model in shown])

    ax, classes = style.axes(ax, (9, 5)), shown[-1][1].classes
    ax.plot(alphas, lines[:, top:], color="0.8", lw=0.7)
    drawn, names = [], []
    for rank, place in enumerate(places[:top].tolist()):
        label, feature = divmod(place, len(last.names))
        drawn += ax.plot(alphas, lines[:, rank], "o-", color=style.colour_of(rank), lw=1.6, ms=3)
        side = f", for {style.short(classes[label])}" * (len(last.strengths) > 1)
        names.append(style.short(last.names[feature]) + side)
    ax.axhline(0, color=style.INK, lw=0.8)
    ax.set(xscale="log", xlabel="alpha, from strong to weak", title="The path of the weights")
    ax.invert_xaxis()
    side = f", for {style.short(classes[1])}" * (len(last.strengths) == 1)
    ax.set_ylabel(f"Weight \u00d7 standard deviation{side}", **style.as_text())
    if drawn:
        legend = ax.legend(drawn, names, loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
        for text in legend.get_texts():
            text.set(**style.as_text())
    return ax
