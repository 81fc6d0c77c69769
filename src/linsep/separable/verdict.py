"""`separability`, and its result."""

import itertools
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from linsep import progress
from linsep.arrays import Array, Floats, Integers
from linsep.encoding.encoder import Encoder, encode
from linsep.estimators.data.labels import places_among, require_two_classes
from linsep.estimators.data.training import TrainingSet
from linsep.matrix.blocks.blas_threads import single_threaded_blas
from linsep.matrix.layouts.converting import fastest_layout
from linsep.matrix.layouts.layout import Layout
from linsep.separable import active_set, hinge, proofs, witnesses
from linsep.separable.proofs import Separator, TwoClasses, Witness

_NARROW = 150  # with no more rows or columns than this, the exact method is also the quick one


@dataclass(frozen=True)
class Separability:
    """Whether a hyperplane separates two classes, and the proof.

    Attributes
    ----------
    separable : bool or None
        None if neither answer could be proved.
    classes : array of shape (2,)
    coef : array of shape (n_features,)
    intercept : float
        If separable: `X @ coef + intercept` is positive exactly for `classes[1]`. `coef` has
        length 1.
    margin : float
        The distance from that plane to the nearest row, less any rounding error.
    mistake_bound : float
        Novikoff's bound: a perceptron with `bias=1` makes at most so many updates.
    witness : array of shape (n_rows,)
        If not separable: weights of at least 0 that sum to 1 in each class and give both classes
        the same mean. No plane can have that point on both of its sides.
    residual : float
        The most by which the two means differ, as a share of the column's spread in those rows.

    Examples
    --------
    >>> X, y = [[0], [1], [2]], ["a", "b", "a"]
    >>> result = separability(X, y)
    >>> result.separable, result.witness.round(6).tolist(), result.verify(X, y)
    (False, [0.5, 1.0, 0.5], True)
    """

    separable: bool | None
    classes: Array
    encoder: Encoder = field(repr=False)
    coef: Floats | None = None
    intercept: float | None = None
    margin: float | None = None
    mistake_bound: float | None = None
    witness: Floats | None = field(default=None, repr=False)
    residual: float | None = None

    def __bool__(self) -> bool:
        if self.separable is None:
            raise ValueError("Neither answer could be proved, so this is neither true nor false.")
        return self.separable

    def verify(self, X: Any, y: Any) -> bool:
        """Check the proof against these rows. Rows of other classes are left out."""
        labels = places_among(self.classes, y)
        layout = encode(self.encoder, X, threads=1).expanded()
        if layout.shape[0] != len(labels):
            raise ValueError(f"X has {layout.shape[0]:,} rows, but y has {len(labels):,} labels.")
        rows, data = _rows_of(layout, labels, (0, 1))
        if self.coef is not None and self.intercept is not None and len(rows):
            return proofs.proved_margin(data, self.coef, self.intercept) > 0
        if self.witness is None or len(self.witness) != len(labels):
            return False
        return proofs.witness_residual(data, self.witness[rows]) <= proofs.WITNESS_TOLERANCE


def separability(
    X: Any, y: Any, *, encoder: Encoder | None = None, n_jobs: int | None = None
) -> Separability:
    """Prove that a hyperplane separates the two classes in y, or that none does.

    X is anything that the estimators take. See `Separability` for the result.

    Examples
    --------
    >>> X = [[0, 0], [0, 1], [1, 0], [1, 1]]
    >>> separability(X, [0, 0, 0, 1]).separable
    True
    >>> separability(X, [0, 1, 1, 0]).witness.round(6)
    array([0.5, 0.5, 0.5, 0.5])
    """
    training = TrainingSet.of(X, y, None, encoder, n_jobs)
    if len(training.classes) > 2:
        raise ValueError(
            f"separability needs two classes, but y has {len(training.classes)}. Use "
            "pairwise_separability, or set one class against the rest with y == label."
        )
    return _prove_pairs(training)[0]


def pairwise_separability(
    X: Any, y: Any, *, encoder: Encoder | None = None, n_jobs: int | None = None
) -> dict[tuple[Any, Any], Separability]:
    """`separability` for each pair of classes, by the pair's labels.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> pairs = pairwise_separability(*load_iris(return_X_y=True))
    >>> {pair: result.separable for pair, result in pairs.items()}
    {(0, 1): True, (0, 2): True, (1, 2): False}
    """
    results = _prove_pairs(TrainingSet.of(X, y, None, encoder, n_jobs))
    return {tuple(result.classes.tolist()): result for result in results}


def _prove_pairs(training: TrainingSet) -> list[Separability]:
    require_two_classes(training.classes)
    layout = fastest_layout(training.encoded.expanded(), 0.4, training.threads)
    pairs = list(itertools.combinations(range(len(training.classes)), 2))
    results: list[Separability] = []
    with single_threaded_blas():
        if len(pairs) == 1:
            return [_prove_pair(training, layout, pairs[0])]
        for pair in pairs:
            progress.report(
                "Proving", len(results) / len(pairs), f"{len(results)} of {len(pairs):,} pairs"
            )
            with progress.muted():
                results.append(_prove_pair(training, layout, pair))
    return results


def _rows_of(
    layout: Layout, labels: Integers, pair: tuple[int, int]
) -> tuple[Integers, TwoClasses]:
    rows = np.flatnonzero(np.isin(labels, pair))
    chosen = layout if len(rows) == len(labels) else layout.subset(rows)
    return rows, TwoClasses(chosen, np.where(labels[rows] == pair[1], 1.0, -1.0))


def _prove_pair(training: TrainingSet, layout: Layout, pair: tuple[int, int]) -> Separability:
    rows, data = _rows_of(layout, training.labels, pair)
    proof, about = (
        _find_proof(data, training.threads),
        (training.classes[list(pair)], training.encoder),
    )
    if isinstance(proof, Separator):
        bound = proofs.mistake_bound(data, proof)
        return Separability(True, *about, proof.coef, proof.intercept, proof.margin, bound)
    if isinstance(proof, Witness):
        witness = np.zeros(len(training.labels))
        witness[rows] = proof.weights
        return Separability(False, *about, witness=witness, residual=proof.residual)
    return Separability(None, *about)


def _find_proof(data: TwoClasses, threads: int) -> Separator | Witness | None:
    is_narrow = min(data.layout.shape) <= _NARROW
    proof: Separator | Witness | None = witnesses.equal_rows(data)
    if proof is None and is_narrow:
        proof = active_set.solve(data, None, in_own_units=False)
    if proof is None:
        proof, margins = hinge.solve(data, threads)
        proof = proof or active_set.solve(data, margins, in_own_units=False)
    if isinstance(proof, Separator) and is_narrow:
        margins = data.signs * (data.project(proof.coef) + proof.intercept)
        widest = active_set.solve(data, margins, in_own_units=True)
        if isinstance(widest, Separator) and widest.margin > proof.margin:
            return widest
    return proof
