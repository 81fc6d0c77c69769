"""Proposes Newton steps, and keeps the precision and the preconditioner fit for the problem.

The objective and its gradient are always float64, so the answer is too. On large problems the
Hessian works in float32 for as long as that brings progress.
"""

import numpy as np

from linsep.arrays import Floats
from linsep.maxent.budget import plan_head
from linsep.maxent.conjugate_gradient import solve_newton_step
from linsep.maxent.head import Head, NeedsFloat64
from linsep.maxent.hessian import Hessian, in_precision
from linsep.maxent.objective import Objective, Point
from linsep.maxent.preconditioner import Preconditioner

_FIRST_PRODUCT_LIMIT, _FLOAT32_PRODUCT_LIMIT, _LAST_PRODUCT_LIMIT = 25, 200, 800
_MOST_FLOAT32_ROWS = 4_000_000  # a float32 sum of many more stops growing


class Stepper:
    def __init__(self, objective: Objective, wants_float64: bool, is_exact: bool = False) -> None:
        """`is_exact` builds each head anew and from all rows, for curvature that jumps."""
        penalties = objective.penalty[objective.penalty > 0]
        self.is_float32 = (
            not wants_float64
            and len(penalties) > 0
            and 1e-15 < penalties.min() <= penalties.max() < 1e24
            and objective.likelihood.n_rows <= _MOST_FLOAT32_ROWS
        )
        self._objective = objective
        self._is_exact = is_exact
        self._head: Head | None = None
        self._products_since_head = 0
        self._product_limit = _FIRST_PRODUCT_LIMIT

    def direction(
        self, point: Point, reduction: float, enough_gap: float
    ) -> tuple[Floats, Preconditioner]:
        """The Newton step, and the preconditioner that it was solved with."""
        try:
            hessian = Hessian(self._objective, point, np.float32 if self.is_float32 else np.float64)
            preconditioner = self._precondition(hessian)
        except NeedsFloat64:
            self.is_float32 = False
            return self.direction(point, reduction, enough_gap)
        step = solve_newton_step(
            hessian, preconditioner, point.gradient, reduction, enough_gap, self._product_limit
        )
        self._products_since_head += step.products
        if not step.is_solved:
            self._product_limit = min(2 * self._product_limit, _LAST_PRODUCT_LIMIT)
            self.is_float32 &= self._product_limit <= _FLOAT32_PRODUCT_LIMIT
        return in_precision(step.direction, np.float64), preconditioner

    def _precondition(self, hessian: Hessian) -> Preconditioner:
        preconditioner = Preconditioner(hessian)
        plan = plan_head(self._objective.likelihood, preconditioner.heaviness)
        if self._is_exact:
            plan = plan._replace(n_rows=self._objective.likelihood.n_rows, products=0)
        if len(plan.columns) and plan.products <= self._products_since_head + 3:
            self._head = None  # frees its memory for the next
            self._head = Head.build(hessian, preconditioner.loss_diagonal, *plan[:3])
            self._products_since_head = 0
        if self._head is not None:
            preconditioner.use(self._head)
        return preconditioner
