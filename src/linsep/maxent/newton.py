"""Newton's method, with steps from preconditioned conjugate gradients and a line search."""

import math

from linsep.arrays import Floats
from linsep.maxent import orthant
from linsep.maxent.line_search import search_line
from linsep.maxent.monitor import Monitor
from linsep.maxent.objective import Line
from linsep.maxent.outliers import OutlierWatch
from linsep.maxent.problem import Problem, Solution
from linsep.maxent.reduction import Reduction
from linsep.maxent.separation import SeparationWatch
from linsep.maxent.solvers import Solver
from linsep.maxent.stepper import Stepper
from linsep.maxent.updates import in_precision

# Without a penalty, the gradient along collinear columns is rounding noise that no step removes.
_FULL_PRECISION, _UNPENALISED_PRECISION = 1e-20, 1e-15
# While a step moves no log-odds by more than this, the curvature is about what it will be.
_SETTLED_MOVEMENT = 0.5
_MOST_STALLS = 2
_CAREFUL_ACCURACY = 1e-6
_NEARLY_FLAT = 1e-10
_LARGEST_FLOAT32_SPREAD = 1e13  # sums of larger squares could overflow


def default_max_iter(problem: Problem) -> int:
    return 1000 if problem.has_l1 else 200


def solve(problem: Problem, start: Floats | None, monitor: Monitor) -> Solution:
    if problem.has_l1:
        return orthant.solve(problem, start, monitor)
    reduction = Reduction(problem)
    objective = reduction.objective
    point = reduction.first_point(start)
    has_huge_values = problem.moments[1].max(initial=0) > _LARGEST_FLOAT32_SPREAD
    stepper = Stepper(objective, problem.is_small or monitor.tol < 1e-9 or has_huge_values)
    watch = None if problem.is_penalised else SeparationWatch(problem, reduction, monitor.tol)
    outliers = OutlierWatch(problem, objective)
    precision = _FULL_PRECISION if watch is None else _UNPENALISED_PRECISION
    aim = min(monitor.tol, precision) if problem.is_small else monitor.tol
    # Without a penalty, a long step could carry separated rows past what float64 can tell apart.
    longest_step = 8.0 if watch is None else 2.0

    gap = math.inf if point.value > 0 else 0.0
    # The gradient's size in the preconditioner's measure, and the last step's promised share.
    size, gain = point.value, 1.0
    stalls, separating = 0, None
    is_careful = False  # whether steps are solved well enough to show a faint tail
    while not monitor.is_spent and gap > aim * point.value and stalls < _MOST_STALLS:
        # The nearer the minimum, the more an accurate step repays, and the less one can overshoot.
        accuracy = min(0.1, max(1e-3 if problem.is_small else 1e-2, math.sqrt(size / point.value)))
        trust = min(0.1, gain / 3) if gain > 1e-4 else 0.0
        enough_gap = max(aim, precision) * point.value / 2
        if is_careful:
            accuracy, enough_gap = _CAREFUL_ACCURACY, 0.0
        direction, preconditioner = stepper.direction(point, accuracy, enough_gap, trust)
        line = Line(objective, point, direction)
        is_settled = -line.slope < 0.01 * point.value and line.movement() <= _SETTLED_MOVEMENT
        if not is_settled and max(gap, -line.slope) <= max(monitor.tol, precision) * point.value:
            break  # already at the answer, so this step only follows noise
        trial = search_line(line, longest_step)
        before, size_before = point, size
        point = point if trial is None else line.end_at(trial)

        gain = -line.slope / before.value
        left = preconditioner.apply(
            in_precision(point.gradient, preconditioner.dtype, threads=objective.threads)
        )
        size, gap = max(left.size, 0.0), left.gap if is_settled else left.proved_gap
        if watch is not None:
            gap = gap if is_settled and not watch.is_obvious else math.inf
            separating = watch.inspect(before, point, size, is_settled)
        is_ending = gap <= aim * point.value or size <= _NEARLY_FLAT * point.value
        if (
            is_ending
            and outliers.is_needed
            and left.proved_gap > monitor.tol * point.value
            and not (watch and watch.is_obvious)
        ):
            reached, is_unknown = outliers.inspect(point)
            if reached is not point:
                point, size, separating = reached, reached.value, None
                size_before = math.inf  # this was no stall
            if is_unknown:
                gap = math.inf
                stepper.forget()
        if watch is not None and not (is_careful or problem.is_small) and gap <= aim * point.value:
            # A rough step, or an old preconditioner, can miss a few separated rows.
            is_careful, gap = True, math.inf
            stepper.forget()
        monitor.record(point.value, min(gap, left.likely_gap))
        if separating is not None or point.value == 0:
            break

        least_gain = (0.01 * aim if stepper.is_float32 else 1e-15) * point.value
        if before.value - point.value <= least_gain and size >= size_before / 2:
            stalls += not stepper.is_float32
            stepper.is_float32 = False
        del before, line, left, direction, preconditioner  # as large as the next step's

    monitor.idle_to_the_end(point.value)
    if separating is None and watch is not None and watch.is_obvious:
        separating = watch.obvious_features
    converged = separating is None and monitor.tol > 0 and gap <= monitor.tol * point.value
    weights, value = point.weights, point.value
    del point, stepper  # their memory serves for the features' weights
    return Solution(reduction.expand(weights), value, gap, converged, separating)


SOLVER = Solver(solve, default_max_iter, takes_l1=True)
