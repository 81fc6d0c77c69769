"""Pictures of data, models and trials.

Each function draws on `ax=`, or on a new figure, and returns the Matplotlib object.
"""

from linsep.plot.animation import animate
from linsep.plot.chains import transitions
from linsep.plot.curves import cv_curve, history, trials
from linsep.plot.matrices import confusion
from linsep.plot.paths import path
from linsep.plot.points import boundary, data
from linsep.plot.strengths import weights

__all__ = [
    "animate",
    "boundary",
    "confusion",
    "cv_curve",
    "data",
    "history",
    "path",
    "transitions",
    "trials",
    "weights",
]
