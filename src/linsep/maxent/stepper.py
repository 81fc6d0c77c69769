"""Proposes Newton steps, and keeps the precision and the preconditioner fit for the problem.

The objective and its gradient are always float64, so the answer is too. On large problems the
Hessian works in float32 for as long as that brings progress.
"""

import copy

import numpy as np

from linsep.arrays import Floats
from linsep.maxent.budget import HeadPlan, is_whole_hessian_cheap, plan_head
from linsep.maxent.conjugate_gradient import solve_newton_step
from linsep.maxent.head import Head, NeedsFloat64
from linsep.maxent.hessian import Hessian
from linsep.maxent.likelihood import Likelihood
from linsep.maxent.objective import Objective, Point
from linsep.maxent.pinning import Pinned, needs_pinning, with_intercept
from linsep.maxent.preconditioner import Inverse, Preconditioner
from linsep.maxent.updates import in_precision
from linsep.maxent.whole_hessian import WholeHessian

_FIRST_PRODUCT_LIMIT, _FLOAT32_PRODUCT_LIMIT, _LAST_PRODUCT_LIMIT = 25, 200, 800
_MOST_FLOAT32_ROWS = 4_000_000  # a float32 sum of many more stops growing
_FRESH_CHANGE = 3e-2  # a diagonal serves until the objective has fallen by this share


class Stepper:
    def __init__(
        self,
        objective: Objective,
        wants_float64: bool,
        is_exact: bool = False,
        is_hasty: bool = False,
    ) -> None:
        """`is_exact` builds each head anew and from all rows, for curvature that jumps.

        `is_hasty` builds a head at once, for a stepper that is used only once.
        """
        penalties = objective.penalty[objective.penalty > 0]
        self._is_whole = not is_exact and is_whole_hessian_cheap(objective.likelihood)
        self.is_float32 = (
            not (wants_float64 or self._is_whole)
            and _gains_from_float32(objective.likelihood)
            and len(penalties) > 0
            and 1e-15 < penalties.min() <= penalties.max() < 1e24
            and objective.likelihood.n_rows <= _MOST_FLOAT32_ROWS
        )
        self._objective = objective
        self._is_exact = is_exact
        self._is_pinned = False
        self._preconditioner: Preconditioner | None = None
        self._plan: HeadPlan | None = None
        self._head: Head | None = None
        self._products_since_head = 20 if is_hasty else 0
        self._product_limit = _FIRST_PRODUCT_LIMIT
        self._value_at_diagonal = np.inf

    def direction(
        self, point: Point, reduction: float, enough_gap: float, trust: float = 0.0
    ) -> tuple[Floats, Inverse]:
        """The Newton step, and the preconditioner that it was solved with."""
        hessian = Hessian(
            self._objective, point, np.float32 if self.is_float32 else np.float64, trust
        )
        inverse: Inverse
        if self._is_whole:
            inverse = WholeHessian(hessian)
            if inverse.is_exact:
                return inverse.apply(-point.gradient).step, inverse
        else:
            try:
                inverse = self._precondition(hessian, point.value)
            except NeedsFloat64:
                self.is_float32 = False
                return self.direction(point, reduction, enough_gap, trust)
            if self._is_pinned:
                inverse = Pinned(inverse, self._objective)
            elif trust > 0.001 and self._is_nearly_exact(inverse):
                # Far from the minimum, a product could only confirm this step.
                self._products_since_head += 1
                step = inverse.apply(in_precision(point.gradient, hessian.dtype, -1.0)).step
                return in_precision(step, np.float64), inverse
        solved = solve_newton_step(
            hessian, inverse, point.gradient, reduction, enough_gap, self._product_limit
        )
        self._products_since_head += solved.products
        if not solved.is_solved:
            self._product_limit = min(2 * self._product_limit, _LAST_PRODUCT_LIMIT)
            self.is_float32 &= self._product_limit <= _FLOAT32_PRODUCT_LIMIT
        return in_precision(solved.direction, np.float64, threads=hessian.threads), inverse

    def forget(self) -> None:
        """The curvature has changed too much for the preconditioner, or for float32."""
        self._preconditioner, self._products_since_head = None, _LAST_PRODUCT_LIMIT
        self.is_float32 = False

    def _precondition(self, hessian: Hessian, value: float) -> Preconditioner:
        old = self._preconditioner
        if old is not None and old.dtype == hessian.dtype and not self._is_head_due():
            has_moved = self._value_at_diagonal - value > _FRESH_CHANGE * value
            if old.has_full_head or not has_moved:
                return old
        del old
        self._preconditioner = None  # frees its memory for the next
        sums, diagonal = hessian.moments()
        self._is_pinned = self._is_pinned or needs_pinning(self._objective, sums, diagonal)
        if self._is_pinned:
            if self.is_float32:  # products then cancel far columns against each other
                raise NeedsFloat64
            hessian = copy.copy(hessian)
            hessian.objective = with_intercept(self._objective)
        self._preconditioner = fresh = Preconditioner(hessian, sums, diagonal)
        self._value_at_diagonal = value
        self._plan = plan_head(self._objective.likelihood, fresh.heaviness, self._objective.free)
        if self._is_head_due():
            columns, n_rows, non_zeros, _ = self._plan
            n_rows = self._objective.likelihood.n_rows if self._is_exact else n_rows
            self._head = None
            self._head = Head.build(hessian, diagonal, columns, n_rows, non_zeros)
            self._products_since_head = 0
        if self._head is not None:
            fresh.use(self._head)
        return fresh

    def _is_nearly_exact(self, preconditioner: Preconditioner) -> bool:
        """With one score, a new head of all columns is the Hessian, but for its sampling.

        That can miss a direction in which few rows vary, and only a penalty then limits the step.
        """
        likelihood = self._objective.likelihood
        if not self._objective.penalty.any():
            return False
        is_one_block = likelihood.n_scores == 1 and not likelihood.is_grouped
        return is_one_block and preconditioner.has_full_head and self._products_since_head == 0

    def _is_head_due(self) -> bool:
        """Wait until products have cost about as much as a head, and longer to replace one."""
        if self._plan is None or not len(self._plan.columns):
            return self._is_exact and self._plan is None
        # With one score a head is nearly exact, so it saves whole iterations as well.
        is_one_score = self._objective.likelihood.n_scores == 1
        head_start = (2 + 2 * is_one_score) if self._head is None else 1.5 * is_one_score
        spent = self._products_since_head / (1 if self._head is None else 1.7)
        return self._is_exact or self._plan.products <= spent + head_start


def _gains_from_float32(likelihood: Likelihood) -> bool:
    """With one score, sparse products are scalar, and only a large head is quicker for it."""
    return likelihood.n_scores > 1 or not likelihood.is_sparse or likelihood.n_columns > 300
