"""Colours, markers and text that all pictures share."""

import functools
from typing import Any

import numpy as np
from matplotlib import font_manager, patheffects, pyplot, rcParams
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from linsep.arrays import Array, Floats, Integers

# Okabe and Ito's colours for the colour-blind, and then three more. No class relies on colour
# alone: it has its own marker, or its name stands on its points.
COLOURS = (
    "#0072B2", "#D55E00", "#009E73", "#E69F00", "#CC79A7",
    "#56B4E9", "#332288", "#882255", "#999933", "#666666",
)  # fmt: skip
BLUE, ORANGE = COLOURS[:2]
INK = "#222222"
MARKERS = "o^sDvPX<>*h"
HALO = [patheffects.withStroke(linewidth=3, foreground="white")]
_WIDE_SCRIPT_FONTS = (
    "Noto Sans CJK SC", "Noto Sans CJK JP", "PingFang SC", "Hiragino Sans", "Microsoft YaHei",
    "Yu Gothic", "Malgun Gothic", "WenQuanYi Zen Hei", "Arial Unicode MS",
)  # fmt: skip
_MOST_MARKED_POINTS = 3000
_MOST_CLASSES_IN_FULL = 20
_MOST_NUMBERED_CLASSES = 79
_GREY = "#bbbbbb"
_LONGEST_NAME = 32


@functools.cache
def _fallback_fonts() -> list[str]:
    installed = {font.name for font in font_manager.fontManager.ttflist}
    return [name for name in _WIDE_SCRIPT_FONTS if name in installed]


def as_text() -> dict[str, Any]:
    """Text properties for users' words: never mathematics, and in any script with a font."""
    return {
        "parse_math": False,
        "usetex": False,
        "family": [*rcParams["font.family"], *_fallback_fonts()],
    }


def short(name: object) -> str:
    text = " ".join(str(name).split())
    return text if len(text) <= _LONGEST_NAME else text[: _LONGEST_NAME - 1] + "…"


def axes(ax: Axes | None, size: tuple[float, float] = (7, 5)) -> Axes:
    if ax is None:
        _, ax = pyplot.subplots(figsize=size, layout="constrained")
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def legend_above(ax: Axes, *entries: Any) -> None:
    """In one row between the axes and their title, where it covers no data."""
    look: dict[str, Any] = {
        "frameon": False,
        "borderaxespad": 0.1,
        "columnspacing": 1.2,
        "handletextpad": 0.5,
    }
    ax.legend(*entries, loc="lower center", bbox_to_anchor=(0.5, 1), ncols=6, fontsize=9, **look)


def title_over_legend(ax: Axes, title: str) -> None:
    ax.set_title(title, pad=22, **as_text())


def colour_of(label: int) -> str:
    return COLOURS[label % len(COLOURS)]


def size_for(n_classes: int) -> tuple[float, float]:
    """Many classes need room for their legend."""
    return (7, 5) if n_classes <= _MOST_CLASSES_IN_FULL else (12, 7.5)


def scatter_classes(ax: Axes, points: Floats, labels: Integers, classes: Array) -> None:
    """The points, coloured by class, with a legend beside the axes. Set the limits first."""
    has_markers = len(points) <= _MOST_MARKED_POINTS
    is_numbered = len(classes) > _MOST_CLASSES_IN_FULL
    names = [short(name) for name in classes]
    shown = list(range(len(classes)))
    if is_numbered:
        # No palette tells so many apart. Those that have a place of their own are numbered there.
        places = _tag_places(ax, points, labels, (0.035, 0.035))
        shown = sorted(list(places)[:_MOST_NUMBERED_CLASSES])
        tags = {label: str(number + 1) for number, label in enumerate(shown)}
        names = [f"{tags.get(label)} {name}" for label, name in enumerate(names)]
        _draw_tags(ax, [(tags[at], places[at], colour_of(int(tags[at]) - 1)) for at in shown], 9)
    elif len(classes) > (5 if has_markers else 2):
        places = _tag_places(ax, points, labels, (0.012 + 0.018 * max(map(len, names)), 0.05))
        _draw_tags(ax, [(names[at], place, colour_of(at)) for at, place in places.items()], 12)

    colours = np.full(len(classes), _GREY)
    colours[shown] = [colour_of(number) for number in range(len(shown))]
    markers = [MARKERS[at % len(MARKERS)] if has_markers else "o" for at in range(len(classes))]
    size = float(np.clip(14_000 / len(points) ** 0.9, 1.5, 45))
    if has_markers:
        for label, marker in enumerate(markers):
            across, up = points[labels == label].T
            ax.scatter(across, up, s=size, c=colours[label], marker=marker, alpha=0.8, lw=0)
    else:
        # In a random order, so that no class buries the others; as pixels, to keep files small.
        order = np.random.default_rng(0).permutation(len(points))
        across, up = points[order].T
        ax.scatter(across, up, s=size, c=colours[labels[order]], alpha=0.5, lw=0, rasterized=True)

    entries = [(names[label], colours[label], markers[label]) for label in shown]
    if hidden := len(classes) - len(shown):
        entries.append((f"{hidden:,} more that overlap these", _GREY, "o"))
    legend = ax.legend(
        [Line2D([], [], color=colour, marker=marker, ls="") for _, colour, marker in entries],
        [name for name, *_ in entries],
        loc="upper left",
        bbox_to_anchor=(1, 1),
        frameon=False,
        handletextpad=0.1,
        columnspacing=0.5,
        ncols=-(-len(entries) // 40),
        fontsize=8 if is_numbered else None,
    )
    for text in legend.get_texts():
        text.set(**as_text())


def _tag_places(
    ax: Axes, points: Floats, labels: Integers, tag_size: tuple[float, float]
) -> dict[int, Floats]:
    """The median of each class that has room for a tag there, the most outlying first."""
    room = np.array([np.ptp(ax.get_xlim()), np.ptp(ax.get_ylim())]) * tag_size
    present = np.unique(labels).tolist()
    centres = np.array([np.median(points[labels == label], axis=0) for label in present])
    remoteness = np.abs((centres - np.median(centres, axis=0)) / room).sum(axis=1)
    places: dict[int, Floats] = {}
    for index in np.argsort(-remoteness, kind="stable"):
        if all((np.abs(centres[index] - other) >= room).any() for other in places.values()):
            places[present[index]] = centres[index]
    return places


def _draw_tags(ax: Axes, tags: list[tuple[str, Floats, str]], size: int) -> None:
    look = {"ha": "center", "va": "center", "weight": "bold", "path_effects": HALO, **as_text()}
    for text, place, colour in tags:
        ax.annotate(text, tuple(place), size=size, color=colour, zorder=5, **look)


def frame_points(ax: Axes, points: Floats, include_zero: bool = False) -> None:
    """Set the limits. A few far points among thousands must not squeeze the rest into a corner."""
    low, high = points.min(axis=0), points.max(axis=0)
    if len(points) > 1000:
        for share, factor in ((0.01, 0.3), (0.1, 1.5)):
            inner_low, inner_high = np.quantile(points, [share, 1 - share], axis=0)
            reach = (inner_high - inner_low) * factor
            low = np.where(reach > 0, np.maximum(low, inner_low - reach), low)
            high = np.where(reach > 0, np.minimum(high, inner_high + reach), high)
        inside = points[((points >= low) & (points <= high)).all(axis=1)]
        low, high = inside.min(axis=0), inside.max(axis=0)
    if include_zero:
        low[1], high[1] = min(low[1], 0), max(high[1], 0)
    pad = np.where(high > low, (high - low) * 0.06, 1)
    low, high = low - pad, high + pad
    ax.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]))
    if outside := int(((points < low) | (points > high)).any(axis=1).sum()):
        note = f"{outside:,} far {'point' if outside == 1 else 'points'} not shown"
        ax.text(
            1, 0.01, note, transform=ax.transAxes, ha="right", size=8, path_effects=HALO, zorder=6
        )
