"""Pictures of a model's weights."""

import math
import re
from typing import Literal

import numpy as np
from matplotlib.axes import Axes

from linsep.arrays import Floats
from linsep.checks import check_count
from linsep.model.chooser import Chooser
from linsep.model.effects import effects_of
from linsep.model.linear import Classifier, HasModel, Model, classifier_of, labeller_of, model_of
from linsep.model.tagger import Tagger
from linsep.plot import style
from linsep.plot.shapes import MOST_SHAPES, draw_shapes

_STRENGTH = "Weight \u00d7 standard deviation"


def weights(
    model: HasModel,
    top: int = 15,
    *,
    image_shape: tuple[int, int] | Literal[False] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """The strongest weights by name or, for pixels, all weights as an image for each class.

    A column with `knots` is one bar, and its curve is drawn beside it.

    Parameters
    ----------
    top : int, default 15
        How many to name.
    image_shape : (height, width) or False, optional
        By default, unnamed or `pixel` columns are an image if there are 8 x 8 or a larger square.

    Examples
    --------
    >>> from linsep import MaxEnt
    >>> model = MaxEnt().fit([["win", "now"], ["see", "you", "now"]], ["spam", "ham"])
    >>> weights(model, top=3).get_title()
    'The 3 strongest weights'
    """
    check_count("top", top, least=1)
    if isinstance(model := model_of(model), Tagger):
        raise ValueError("For a tagger, use plot.transitions, and its explain() for the features.")
    image_shape = guess_image_shape(model) if image_shape is None else image_shape
    if not image_shape:
        return _draw_bars(model, top, ax)
    if math.prod(image_shape) != model.coef.shape[1]:
        raise ValueError(
            f"image_shape {image_shape} does not hold {model.coef.shape[1]:,} features."
        )
    return _draw_images(classifier_of(model), image_shape, ax)


def guess_image_shape(model: Model) -> tuple[int, int] | None:
    side = math.isqrt(model.coef.shape[-1])
    is_square = side >= 8 and model.coef.shape[1] == side * side and isinstance(model, Classifier)
    pixel = re.compile(r"(x|pixel|px)?[\d_x]+", re.IGNORECASE)
    return (side, side) if is_square and all(map(pixel.fullmatch, model.features.names)) else None


def _draw_bars(model: Model, top: int, ax: Axes | None) -> Axes:
    all_names, _, _, strengths, shapes = effects_of(model)
    # With many classes, a weight against one class says little, so only those for one are shown.
    ranked = np.argsort(-(np.abs(strengths) if len(strengths) == 1 else strengths), axis=None)[:top]
    labels, features = np.unravel_index(ranked, strengths.shape)
    values, names = strengths[labels, features], all_names[features]
    curved = [name for name in dict.fromkeys(names) if name in shapes][:MOST_SHAPES]
    width, height = 7.5 + 2 * bool(curved) + 2 * (len(curved) > 3), 1.4 + 0.27 * len(values)
    ax, text = style.axes(ax, (width, max(height, 1.5 * min(len(curved), 3)))), style.as_text()
    places = np.arange(len(values))
    has_classes = isinstance(model, Classifier) and not isinstance(model, Chooser)
    classes = [style.short(name) for name in labeller_of(model).classes] if has_classes else []
    if len(strengths) == 1:
        ax.barh(places, values, color=np.where(values > 0, style.ORANGE, style.BLUE))
        ax.axvline(0, color=style.INK, lw=0.8)
        reach = 1.05 * (abs(values).max(initial=0) or 1)
        ax.set_xlim(-reach, reach)  # so that the axis's label is centred on 0
        for name, side, end in (
            ((f"← for {classes[0]}", "right", -8), (f"for {classes[-1]} →", "left", 8))
            if classes
            else ()
        ):
            ax.annotate(
                name,
                (0.5, 0),
                (end, -20),
                "axes fraction",
                "offset points",
                ha=side,
                va="top",
                **text,
            )
    else:
        bars = ax.barh(places, values, color=[style.colour_of(label) for label in labels])
        ax.bar_label(
            bars,
            [
                f"{'for' if each >= 0 else 'against'} {classes[at]}"
                for at, each in zip(labels, values, strict=True)
            ],
            padding=3,
            size=9,
            **text,
        )
        ax.margins(x=0.45)
    ax.set_yticks(places, [style.short(name) for name in names], **text)
    ax.set_ylim(len(values) - 0.4, -0.6)
    ax.set_xlabel(_STRENGTH, labelpad=18 if len(strengths) == 1 and classes else 4, **text)
    ax.set_title(f"The {len(values)} strongest weights" if len(values) > 1 else "The weight")
    if curved:
        draw_shapes(ax, {name: shapes[name] for name in curved}, classes)
    return ax


def _draw_images(model: Classifier, shape: tuple[int, int], ax: Axes | None) -> Axes:
    # Plain weights would be dominated by the pixels that are almost never set.
    coef: Floats = model.coef * model.feature_std
    n_columns = min(len(coef), max(5, math.ceil(math.sqrt(2 * len(coef)))))
    n_rows = -(-len(coef) // n_columns)
    width = min(1.6 * n_columns, 12) if len(coef) > 1 else 4
    ax = style.axes(ax, (width + 1.2, width * n_rows / n_columns * 1.15 + 0.5))
    limit = float(np.quantile(np.abs(coef), 0.998)) or 1.0
    aspect = shape[0] / shape[1]
    names = model.classes[1:] if len(coef) == 1 else model.classes
    for index, (row, name) in enumerate(zip(coef, names, strict=True)):
        left, top = 1.06 * (index % n_columns), (aspect + 0.22) * (index // n_columns)
        extent = (left, left + 1, top + aspect, top)
        image = ax.imshow(
            row.reshape(shape),
            cmap="RdBu_r",
            vmin=-limit,
            vmax=limit,
            extent=extent,
            interpolation="nearest",
        )
        ax.text(
            left + 0.5,
            top - 0.03,
            "For " * (len(coef) == 1) + style.short(name),
            ha="center",
            **style.as_text(),
        )
    ax.set(xlim=(0, 1.06 * n_columns), ylim=((aspect + 0.22) * n_rows - 0.2, -0.2))
    ax.set_axis_off()
    ax.figure.colorbar(
        image, ax.inset_axes((1.01, 0.1, 0.02, 0.75)), label=f"{_STRENGTH}\n(red is for the class)"
    )
    ax.set_title("The weight of each pixel")
    return ax
