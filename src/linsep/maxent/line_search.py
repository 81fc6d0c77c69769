"""Finds a step near the minimum along a line, by Newton's method on its slope."""

import math

from linsep.maxent.objective import Line, Trial

_FLAT_ENOUGH = 0.1  # as a share of the slope at the start
_ROUNDING = 1e-14
_MOST_TRIALS = 60


def search_line(line: Line, longest: float) -> Trial | None:
    """The accepted trial, or None if no step lowers the objective."""
    if not line.slope < 0:
        return None
    ceiling = line.start.value * (1 + _ROUNDING)
    low, high, step = 0.0, math.inf, 1.0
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
        guess = step - trial.slope / trial.curvature if trial.curvature > 0 else math.nan
        if math.isinf(high):
            # The slope flattens as it goes, so Newton's guess falls short.
            step = min(step + 1.5 * (guess - step), longest) if guess > step else longest
        elif high - low < 0.01 * high:
            break
        elif low < guess < high:
            step = guess
        else:
            step = (low + high) / 2 if low > 0 else high / 4
    return line.trial(low) if low > 0 else None
