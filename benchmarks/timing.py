"""Timing, and how times are shown."""

import time


def best_time(job, is_warm=False, budget=3.0):
    """The least time of up to 15 runs, or of as many as fit the budget, and the last result."""
    if not is_warm:
        job()
    times = []
    while not times or (len(times) < 15 and sum(times) + min(times) < budget):
        started = time.perf_counter()
        result = job()
        times.append(time.perf_counter() - started)
    return min(times), result


def seconds(value):
    for unit, name in ((1, "s"), (1e-3, "ms"), (1e-6, "µs")):
        if value >= unit or name == "µs":
            return f"{value / unit:.3g} {name}"
    raise AssertionError


def ratio(peer, own):
    return f"{peer / own:,.0f}x" if peer >= 10 * own else f"{peer / own:.{1 + (peer < own)}f}x"
