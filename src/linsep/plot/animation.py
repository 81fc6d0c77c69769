"""The perceptron's updates as a film."""

from pathlib import Path
from typing import Any

from matplotlib.animation import FuncAnimation, PillowWriter
from matplotlib.axes import Axes

from linsep import progress
from linsep.checks import check_count
from linsep.estimators.perceptron import Perceptron
from linsep.output import replacing
from linsep.plot import style
from linsep.plot.film import Film
from linsep.plot.player import write_player
from linsep.plot.regions import draw_regions

_FRAMES_PER_SECOND = 3
_HELD_FRAMES = 6  # the end stays on for a moment before the film starts again


def animate(
    model: Perceptron,
    X: Any,
    y: Any,
    path: str | Path | None = None,
    *,
    max_frames: int | None = None,
    ax: Axes | None = None,
) -> FuncAnimation:
    """A frame for each update of a `Perceptron` or `Pocket` on its training data.

    A model without `history_` is fitted again to get one. With more than two features, the rows are
    seen along the final boundary, and each earlier boundary where it cuts that plane.

    Parameters
    ----------
    path : str, optional
        Save a GIF here or, if it ends in .html, a player that steps through the updates.
    max_frames : int, optional
        A longer run shows evenly spaced updates. By default 60, or 1,000 in the player.

    Examples
    --------
    >>> from linsep import Perceptron
    >>> film = animate(Perceptron(), [[3, 3], [4, 3], [1, 1]], [1, 1, -1])
    >>> "<img" in film.to_jshtml()
    True
    """
    is_player = Path(path or "").suffix.lower() in (".html", ".htm")
    max_frames = (1000 if is_player else 60) if max_frames is None else max_frames
    check_count("max_frames", max_frames, least=2)
    film = Film.of(model, X, y, max_frames, ax := style.axes(ax))
    if path is not None and is_player:
        write_player(film, path)
    view, history, counts, labels = film.view, film.history, film.counts, film.labels
    in_pocket = history.pocket_updates[counts]
    weights, pockets = film.weights(counts), film.weights(in_pocket)
    rings = ax.scatter(
        [], [], s=90 if len(labels) < 1000 else 8, fc="none", ec=style.INK, lw=0.7, zorder=4
    )
    cause = ax.scatter([], [], s=330, marker="*", fc="gold", ec=style.INK, zorder=5)
    drawn: list[Any] = []

    def draw(frame: int) -> list[Any]:
        while drawn:
            drawn.pop().remove()
        drawn.extend(draw_regions(ax, view, *weights[frame]))
        rings.set_offsets(view.points[is_wrong := film.are_wrong(weights[frame])])
        cause.set_offsets(view.points[history.row[counts[frame] - 1]])
        which = f"Update {counts[frame]:,} of {len(history):,}"
        title = f"{which}, on the starred row: {is_wrong.sum():,} wrong (ringed)"
        if film.keeps_pocket:
            for line in film.outline(pockets[frame]):
                drawn.extend(ax.plot(*line.T, color="#009E73", lw=6, alpha=0.6, zorder=2))
            n_wrong = history.errors_from_start[in_pocket[frame]]
            title += f"\nThe pocket, broad and green: {n_wrong:,} wrong"
        ax.set_title(title)
        return []

    frames = [*range(len(counts)), *[len(counts) - 1] * _HELD_FRAMES]
    draw(0)
    figure: Any = ax.get_figure(root=True)
    figure.draw_without_rendering()
    figure.set_layout_engine("none")  # or the axes would shift as the title changes
    animation = FuncAnimation(figure, draw, frames, interval=1000 // _FRAMES_PER_SECOND)
    if path is not None and is_player:
        # Or Matplotlib would warn that it went unused.
        animation._draw_was_started = True  # type: ignore[attr-defined]
    elif path is not None:
        with replacing(path) as partial:
            animation.save(
                partial,
                PillowWriter(fps=_FRAMES_PER_SECOND),
                dpi=80,
                progress_callback=lambda done, _: progress.report("Drawing", done / len(frames)),
            )
    return animation
