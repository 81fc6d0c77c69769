"""A page on which to step through a perceptron's updates."""

from pathlib import Path
from typing import Any

import numpy as np

from linsep import progress
from linsep.arrays import Floats
from linsep.plot.film import Film, Weights
from linsep.plot.markup import as_address, write_page

_MOST_WEIGHTS, _MOST_RINGS = 12, 1000


def write_player(film: Film, path: str | Path) -> None:
    figure: Any = film.ax.get_figure(root=True)
    picture, (width, height) = as_address(figure), figure.bbox.size

    def placed(points: Floats) -> Floats:
        return ([0, height] + film.ax.transData.transform(points) * [1, -1]).round(1)

    def drawn(weights: Weights) -> str:
        lines = (
            " ".join(f"{x} {y}" for x, y in placed(each).tolist()) for each in film.outline(weights)
        )
        return "".join(f"M{each}" for each in lines)

    history, model, counts = film.history, film.model, film.counts
    columns = np.sort(
        np.argsort(-abs(model.coef * model.feature_std).max(axis=0), kind="stable")[:_MOST_WEIGHTS]
    )
    in_pocket, frames = history.pocket_updates[counts], []
    pockets = dict(zip(kept := np.unique(in_pocket), map(drawn, film.weights(kept)), strict=True))
    for at, (before, after) in enumerate(
        zip(film.weights(counts - 1), film.weights(counts), strict=True)
    ):
        progress.report("Drawing", at / len(counts))
        row, is_wrong = int(history.row[counts[at] - 1]), film.are_wrong(after)
        score = film.labels[row] if len(model.coef) > 1 else 0
        frame = {
            "update": int(counts[at]),
            "row": row,
            "label": str(model.classes[film.labels[row]]),
            "of": str(model.classes[score if len(model.coef) > 1 else -1]),
            "star": placed(film.view.points[[row]])[0].tolist(),
            "errors": int(history.errors_from_start[counts[at]]),
            "wrong": np.flatnonzero(is_wrong & (len(is_wrong) <= _MOST_RINGS)).tolist(),
            "lines": [drawn(before), drawn(after), pockets[in_pocket[at]] * film.keeps_pocket],
            "pocket": [int(in_pocket[at]), int(history.errors_from_start[in_pocket[at]])],
            "weights": [[each[1][score], *each[0][score, columns]] for each in (before, after)],
            "arrow": placed(_arrow(film, after)).tolist(),
        }
        frames.append(frame)
    names = ["intercept", *model.features.names[columns].tolist()]
    points = placed(film.view.points[: _MOST_RINGS * (history.n_rows <= _MOST_RINGS)]).tolist()
    write_page(
        Path(__file__).with_suffix(".html"),
        path,
        title=f"{model.estimator}: {len(history):,} updates on {history.n_rows:,} rows",
        picture=picture,
        width=width,
        height=height,
        keeps_pocket=film.keeps_pocket,
        n_hidden=model.coef.shape[1] - len(columns),
        film={"frames": frames, "names": names, "points": points, "total": len(history)},
    )


def _arrow(film: Film, weights: Weights) -> Floats:
    """From the middle of a straight boundary along the weight vector, for two classes."""
    lines = film.outline(weights) if film.view.expand is None and len(weights[0]) == 1 else []
    if not lines:
        return np.empty((0, 2))
    start, direction = (lines[0][0] + lines[0][-1]) / 2, film.view.steps @ weights[0][0]
    spans = np.ptp([film.ax.get_xlim(), film.ax.get_ylim()], axis=1)
    return np.array([start, start + 0.15 * direction / np.linalg.norm(direction / spans)])
