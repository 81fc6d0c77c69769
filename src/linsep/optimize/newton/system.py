"""Solves Newton's equations, with the precision and the preconditioner that the problem needs.

It starts cheap, and moves up once products have cost about as much as the next choice would: from
a diagonal to a block Cholesky to the whole Hessian, and from float32 to float64.
"""

import copy
import math
from typing import Any, Literal, NamedTuple

import numpy as np

from linsep.arrays import Floats
from linsep.losses.likelihood import Likelihood
from linsep.matrix.arithmetic import in_precision
from linsep.matrix.blocks.memory import Blocks
from linsep.optimize.newton import budget
from linsep.optimize.newton.block_cholesky import BlockCholesky, NeedsFloat64
from linsep.optimize.newton.conjugate_gradient import Solved, conjugate_gradient
from linsep.optimize.newton.hessian import Hessian
from linsep.optimize.newton.pinning import Pinned, needs_pinning, with_intercept
from linsep.optimize.newton.preconditioner import Inverse, Preconditioner
from linsep.optimize.newton.whole_hessian import WholeHessian
from linsep.optimize.objective import Objective

_FIRST_PRODUCT_LIMIT, _FLOAT32_PRODUCT_LIMIT, _LAST_PRODUCT_LIMIT = 25, 200, 800
_AMPLE_CREDIT = 20  # products, toward the cost of a block Cholesky
_MOST_FLOAT32_ROWS = 4_000_000  # a float32 sum of many more stops growing
_FRESH_CHANGE = 3e-2  # a diagonal serves until the objective has fallen by this share


# "at once" is for a system that is solved only once. "each time" takes all rows, for curvature that
# jumps. "whole" takes the whole Hessian.
Factorise = Literal["when due", "at once", "each time", "whole"]


class NewtonStep(NamedTuple):
    step: Floats
    inverse: Inverse  # the preconditioner that it was solved with
    gap: float  # its guess at the certificate after the step
    is_final: bool  # False if another try would be made with more


class NewtonSystem:
    def __init__(
        self, objective: Objective, needs_float64: bool, factorise: Factorise = "when due"
    ) -> None:
        l2, likelihood = objective.penalty.l2[objective.penalty.l2 > 0], objective.likelihood
        self.objective, self._is_exact = objective, factorise == "each time"
        self._whole_cost = math.inf if self._is_exact else budget.whole_cost(objective)
        is_cheap = self._whole_cost < budget.cheap_whole_cost(likelihood)
        self._is_whole = is_cheap or factorise == "whole"
        self._is_float32 = bool(
            not (needs_float64 or self._is_whole)
            and _gains_from_float32(likelihood)
            and ((l2 > 1e-15) & (l2 < 1e24)).all()
            and likelihood.n_rows <= _MOST_FLOAT32_ROWS
        )
        self._is_pinned = False
        self._whole: tuple[Blocks[Floats], float, WholeHessian] | None = None
        self._preconditioner: Preconditioner | None = None
        self._plan: budget.Plan | None = None
        self._blocks: BlockCholesky | None = None
        self._products_since_blocks = _AMPLE_CREDIT if factorise == "at once" else 0
        self._product_limit = _FIRST_PRODUCT_LIMIT
        self._value_at_diagonal = math.inf
        self.spent = 0.0  # on products, in the units of `budget`

    @property
    def dtype(self) -> type[np.floating[Any]]:
        return np.float32 if self._is_float32 else np.float64

    def retarget(self, objective: Objective) -> None:
        """Go on with other free weights, and with what was learnt of the effort that it takes."""
        self.objective, self._whole_cost = objective, budget.whole_cost(objective)
        self._is_whole &= self._whole_cost < math.inf
        self._whole = self._preconditioner = self._blocks = None
        self._products_since_blocks = _AMPLE_CREDIT
        self.use_float64()

    def factorise_soon(self) -> None:
        self._products_since_blocks = max(self._products_since_blocks, _AMPLE_CREDIT)

    def use_float64(self) -> bool:
        """Returns whether that is a change."""
        was_float32, self._is_float32 = self._is_float32, False
        return was_float32

    def solve(
        self,
        scores: Blocks[Floats],
        gradient: Floats,
        reduction: float,
        enough_gap: float = 0.0,
        smoothing: float = 0.0,
        value: float = math.inf,
    ) -> NewtonStep:
        """`-inverse(Hessian) @ gradient`. The objective's `value` tells how far it has come."""
        hessian = Hessian(self.objective, scores, dtype := self.dtype, smoothing)
        try:
            inverse, is_enough = self._inverse(hessian, scores, smoothing, value)
        except NeedsFloat64:
            self.use_float64()
            return self.solve(scores, gradient, reduction, enough_gap, smoothing, value)
        limit = self._product_limit
        if is_enough and reduction >= 1e-9:
            solved = Solved(inverse.apply(in_precision(gradient, dtype, -1.0)).step, 1, math.inf)
        else:
            solved = conjugate_gradient(hessian, inverse, gradient, reduction, enough_gap, limit)
        step, products, gap = solved
        self._products_since_blocks += products
        self.spent += (cost := products * budget.product_cost(self.objective.likelihood))
        is_final = not self._is_float32 and (products < limit or limit == _LAST_PRODUCT_LIMIT)
        if products == limit:
            self._product_limit = min(2 * limit, _LAST_PRODUCT_LIMIT)
            self._is_whole |= self._whole_cost < cost
            self._is_float32 &= limit < _FLOAT32_PRODUCT_LIMIT and not self._is_whole
        step = in_precision(step, np.float64, threads=hessian.threads)
        return NewtonStep(step, inverse, gap, is_final)

    def preconditioner(
        self, scores: Blocks[Floats], smoothing: float, may_factorise: bool
    ) -> Inverse:
        """A new one, for a method that makes no products."""
        self._preconditioner = None
        self._products_since_blocks = _LAST_PRODUCT_LIMIT * (1 if may_factorise else -1)
        try:
            hessian = Hessian(self.objective, scores, self.dtype, smoothing)
            inverse = self._inverse(hessian, scores, smoothing, math.inf)[0]
        except NeedsFloat64:
            self.use_float64()
            return self.preconditioner(scores, smoothing, may_factorise)
        if isinstance(inverse, Preconditioner):
            inverse.favour_blocks()
        self._preconditioner, self._products_since_blocks = None, _AMPLE_CREDIT
        return inverse

    def _inverse(
        self, hessian: Hessian, scores: Blocks[Floats], smoothing: float, value: float
    ) -> tuple[Inverse, bool]:
        """A preconditioner, and whether products could only confirm its own step."""
        if self._is_whole:
            if self._whole is None or self._whole[:2] != (scores, smoothing):
                self._whole = scores, smoothing, WholeHessian(hessian)
            return self._whole[2], self._whole[2].is_exact
        inverse = self._precondition(hessian, value)
        if self._is_pinned:
            return Pinned(inverse, self.objective), False
        # With one score, a new factor of all columns is the Hessian, but for its sampling. That can
        # miss a direction in which few rows vary, and only a penalty then limits the step.
        is_new = inverse.is_complete and self._products_since_blocks == 0
        is_hessian = is_new and self.objective.likelihood.n_scores == 1
        return inverse, is_hessian and smoothing > 0.001 and bool(self.objective.penalty.l2.any())

    def _precondition(self, hessian: Hessian, value: float) -> Preconditioner:
        old = self._preconditioner
        if old is not None and old.dtype == hessian.dtype and not self._are_blocks_due():
            has_moved = self._value_at_diagonal - value > _FRESH_CHANGE * value
            if old.is_complete or not has_moved:
                return old
        del old
        self._preconditioner = None  # frees its memory for the next
        sums, diagonal = hessian.moments()
        self._is_pinned = self._is_pinned or needs_pinning(self.objective, sums, diagonal)
        if self._is_pinned:
            if self._is_float32:  # products then cancel far columns against each other
                raise NeedsFloat64
            hessian = copy.copy(hessian)
            hessian.objective = with_intercept(self.objective)
        self._preconditioner = fresh = Preconditioner(hessian, sums, diagonal)
        self._value_at_diagonal = value
        self._plan = budget.plan_blocks(self.objective, fresh.heaviness)
        if self._are_blocks_due():
            columns, n_rows, non_zeros, _ = self._plan
            n_rows = self.objective.likelihood.n_rows if self._is_exact else n_rows
            self._blocks = None
            self._blocks = BlockCholesky.build(hessian, diagonal, columns, n_rows, non_zeros)
            self._products_since_blocks = 0
        if self._blocks is not None:
            fresh.use(self._blocks)
        return fresh

    def _are_blocks_due(self) -> bool:
        """Once products have cost about as much as the factors, and later to replace them."""
        if self._plan is None or not len(self._plan.columns):
            return self._is_exact and self._plan is None
        # With one score the factor is nearly exact, so it saves whole iterations as well.
        is_one_score = self.objective.likelihood.n_scores == 1
        credit = (2 + 2 * is_one_score) if self._blocks is None else 1.5 * is_one_score
        spent = self._products_since_blocks / (1 if self._blocks is None else 1.7)
        return self._is_exact or self._plan.products <= spent + credit


def _gains_from_float32(likelihood: Likelihood) -> bool:
    """With one score, sparse products are scalar, and only a large factor is quicker for it."""
    return likelihood.n_scores > 1 or not likelihood.is_sparse or likelihood.n_columns > 300
