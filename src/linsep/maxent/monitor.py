"""A solver's limits, and the record of its iterations."""

import math
import time
from dataclasses import dataclass, field

from linsep import progress


@dataclass
class Monitor:
    tol: float
    max_iter: int
    verbose: bool = False
    objectives: list[float] = field(default_factory=list)
    seconds: list[float] = field(default_factory=list)
    _started: float = field(default_factory=time.perf_counter)

    @property
    def n_iter(self) -> int:
        return len(self.objectives)

    @property
    def is_spent(self) -> bool:
        return self.n_iter >= self.max_iter

    def record(self, objective: float, gap: float = math.inf) -> None:
        self.objectives.append(objective)
        self.seconds.append(time.perf_counter() - self._started)
        detail = f"iteration {self.n_iter}, objective {objective:.9g}"
        if self.verbose:
            print(detail)
        fraction = self.n_iter / self.max_iter
        if 0 < self.tol < 1 and 0 < gap < objective:
            # The gap shrinks by about the same factor in each iteration.
            fraction = max(fraction, math.log(gap / objective) / math.log(self.tol))
        progress.report("Fitting", min(fraction, 1.0), detail)

    def idle_to_the_end(self, objective: float) -> None:
        """With `tol=0`, count the iterations that are left once no step can lower the objective."""
        while self.tol == 0 and not self.is_spent:
            self.record(objective)
