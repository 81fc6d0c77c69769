"""A damped Newton step within one orthant, by conjugate gradients.

While no weight changes its sign, the L1 penalty is linear. Those that would cross 0 stop there.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from linsep.arrays import Booleans, Floats
from linsep.matrix.blocks.memory import Blocks
from linsep.optimize.newton.hessian import Hessian
from linsep.optimize.newton.system import NewtonSystem
from linsep.optimize.proximal.working_set import WorkingSet

_CORRECTIONS = 3


def damped_targets(
    working: WorkingSet, scores: Blocks[Floats], damping: float, reduction: float
) -> Iterator[Floats]:
    """Weights to move toward: the boldest first, and then ever safer ones."""
    objective, weights, moving = working.objective, working.weights, working.moving
    signs, slopes = working.orthant(weights, working.gradient)
    l2 = objective.penalty.l2 + damping * _spreads(working, scores)
    objective = replace(objective, penalty=replace(objective.penalty, l2=l2))
    smoothing = min(0.1, 10 * damping)

    def newton_step(free: Booleans, gradient: Floats) -> Floats:
        face = replace(objective, penalty=replace(objective.penalty, free=free))
        system = NewtonSystem(face, needs_float64=True, factorise="at once")
        return system.solve(scores, gradient, reduction, smoothing=smoothing).step

    plain = corrected = newton_step(moving, slopes)
    for _ in range(_CORRECTIONS):
        crossing = moving & ((weights + corrected) * signs < 0)
        if not crossing.any():
            break
        # Pin those at 0, and let the others make up for it.
        moving, corrected = moving & ~crossing, np.where(crossing, -weights, corrected)
        pulls = Hessian(objective, scores, np.float64, smoothing).times(corrected)[0]
        corrected = corrected + newton_step(moving, slopes + pulls)
    for step in (corrected, *(plain * 0.25**power for power in range(1, 12))):
        yield np.where((weights + step) * signs < 0, 0.0, weights + step)


def _spreads(working: WorkingSet, scores: Blocks[Floats]) -> Floats:
    """Each row's mean curvature, which gives the damping its unit."""
    moving = working.moving
    sums, curvatures = Hessian(working.objective, scores, np.float64, smoothing=0.1).moments()
    if not moving[-1].any():
        # These columns were not centred. Their means would damp every other direction to nothing.
        curvatures = curvatures - (1 - 1e-12) * sums**2 / np.maximum(curvatures[-1], 1e-300)
    spreads = (curvatures * moving).sum(axis=1) / np.maximum(moving.sum(axis=1), 1)
    return np.append(np.maximum(spreads, 1e-6 * working.least_curvature())[:-1], 0)
