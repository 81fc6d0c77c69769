"""Finds how far to go along a line."""

import math

from linsep.optimize.objective import Line, Trial

_FLAT_ENOUGH = 0.1  # as a share of the slope at the start
_ROUNDING = 1e-14
_MOST_TRIALS = 120


def search_line(line: Line, longest: float) -> Trial | None:
    """A step near the minimum, by Newton's method on the slope. None if none is lower."""
    if not line.slope < 0:
        return None
    ceiling = line.start.value * (1 + _ROUNDING)
    low, high, step = 0.0, math.inf, 1.0
    known = 0.0, line.slope  # the last step with a slope, for a loss that gives no curvature
    for _ in range(_MOST_TRIALS):
        trial = line.trial(step)
        is_lower = trial.value <= ceiling
        if is_lower and abs(trial.slope) <= _FLAT_ENOUGH * -line.slope:
            return trial
        if is_lower and trial.slope < 0:
            if step >= longest:
                return trial
            low = step
        else:
            high = step
        if math.isnan(curvature := trial.curvature) and trial.value < math.inf and step != known[0]:
            curvature, known = (trial.slope - known[1]) / (step - known[0]), (step, trial.slope)
        guess = step - trial.slope / curvature if curvature > 0 else math.nan
        if math.isinf(high):
            # The slope flattens as it goes, so Newton's guess falls short.
            step = min(step + 1.5 * (guess - step), longest) if guess > step else longest
        elif high - low < 1e-15 * high:
            break
        elif low < guess < high:
            step = guess
        else:
            step = (low + high) / 2 if low > 0 else high / 4
    return line.trial(low) if low > 0 else None


def whole_step_or_less(line: Line) -> Trial | None:
    """The whole step if it is good enough (Armijo), as only that lands weights exactly on 0."""
    good_enough = line.start.value * (1 + _ROUNDING) + 1e-3 * line.slope
    if line.slope < 0 and (whole := line.trial(1.0)).value <= good_enough:
        return whole
    return search_line(line, longest=1.0)
