"""`TaggingEvaluation`: the measures of tokens, and of spans as conlleval counts them."""

import re
from collections import Counter
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import polars as pl

from linsep.arrays import Array, Integers
from linsep.encoding.sentences.token_features import bounds_of
from linsep.estimators.data.labels import find_classes, places_among
from linsep.estimators.data.tagged import flat_labels
from linsep.evaluation.intervals import Spread
from linsep.evaluation.measures import UNKNOWN, Evaluation, count_outcomes, precision_recall_f1
from linsep.model.tagger import Tagger
from linsep.splits import RowFacts

_SPAN_LABEL = re.compile(r"O|[BIMESLU](-.+)?")
_COUNTS = "true", "predicted", "right"


@dataclass(frozen=True, repr=False)
class TaggingEvaluation(Evaluation):
    """What `evaluate` gives for a tagger. It is an `Evaluation` whose rows are tokens.

    Attributes
    ----------
    precision, recall, f1 : float or None
        Of whole spans, where labels are like B-NP, I-NP and O: IOB, IOB2, IOBES, BILOU or BMES.
        A span is right if its type and both its ends are.

    Examples
    --------
    >>> from linsep import CRF, evaluate
    >>> X, y = [["in", "New", "York"], ["to", "Rome"]], [["O", "B-LOC", "I-LOC"], ["O", "B-LOC"]]
    >>> evaluate(CRF().fit(X, y), X, y).per_span().rows()
    [('LOC', 2, 1.0, 1.0, 1.0)]
    """

    spans: Counter[tuple[str, str]] = field(default_factory=Counter)  # by type and one of _COUNTS
    unit = "token"

    @classmethod
    def of_sentences(cls, model: Tagger, X: Any, y: Any, groups: Any = None) -> "TaggingEvaluation":
        found = [(each.best_path(), each.n_unseen) for each in model.lattices(X)]
        chosen = np.concatenate([np.empty(0, np.int32), *(path for path, _ in found)])
        spans = Counter[tuple[str, str]]()
        names, places = (
            find_classes(labels) if (labels := flat_labels(y)) else (model.classes, chosen)
        )
        if _are_span_labels(model.classes):
            bounds = bounds_of(y)
            true, predicted = _spans(names, places, bounds), _spans(model.classes, chosen, bounds)
            for count, own in zip(_COUNTS, (true, predicted, true & predicted), strict=True):
                spans.update((kind, count) for *_, kind in own)
        places = places_among(model.classes, names)[places]
        outcomes = count_outcomes(places, chosen, len(model.classes))
        sentences = np.repeat(
            np.arange(len(y)) if groups is None else groups, np.diff(bounds_of(y))
        )
        spread = Spread.of(places == chosen, None, RowFacts(groups=sentences))
        majority, n_unseen = int(model.class_counts.argmax()), sum(count for _, count in found)
        return cls(
            model.classes, outcomes, outcomes, spread, None, (), majority, n_unseen, spans=spans
        )

    def __add__(self, other: Any) -> "TaggingEvaluation":
        both: Any = super().__add__(other)
        return replace(both, spans=self.spans + other.spans)

    def in_classes(self, classes: Array) -> "TaggingEvaluation":
        """The same among more labels."""
        places = [*places_among(classes, self.classes).tolist(), UNKNOWN]
        outcomes = Counter({(places[a], places[b]): n for (a, b), n in self.outcomes.items()})
        return replace(
            self,
            classes=classes,
            outcomes=outcomes,
            masses=outcomes,
            majority=places[self.majority],
        )

    def __repr__(self) -> str:
        f1 = "" if self.f1 is None else f"f1={self.f1:.4f}, "
        return f"TaggingEvaluation({f1}accuracy={self.accuracy:.4f}, tokens={self.rows})"

    @property
    def precision(self) -> float | None:
        return self._share("predicted")

    @property
    def recall(self) -> float | None:
        return self._share("true")

    @property
    def f1(self) -> float | None:
        return self._share("true", "predicted")

    def per_span(self) -> pl.DataFrame:
        """For each `type`: its true `spans`, `precision`, `recall` and `f1`."""
        kinds = sorted({kind for kind, _ in self.spans})
        true, predicted, right = (
            np.array([self.spans[kind, count] for kind in kinds], int) for count in _COUNTS
        )
        shares = precision_recall_f1(true, predicted, right)
        return pl.DataFrame({"type": pl.Series(kinds, dtype=pl.String), "spans": true, **shares})

    def _share(self, *wholes: str) -> float | None:
        if not _are_span_labels(self.classes):
            return None
        totals = {
            name: sum(n for (_, own), n in self.spans.items() if own == name) for name in _COUNTS
        }
        return len(wholes) * totals["right"] / (sum(totals[name] for name in wholes) or 1)


def _are_span_labels(classes: Array) -> bool:
    return all(_SPAN_LABEL.fullmatch(str(label)) for label in classes.tolist())


def _spans(names: Array, labels: Integers, bounds: Integers) -> set[tuple[int, int, str]]:
    """Each one's first token, its last, and its type."""
    parts = [str(name).partition("-") for name in names.tolist()]

    def has(prefixes: str) -> Any:
        return np.array([prefix in tuple(prefixes) for prefix, *_ in parts])[labels]

    kinds, types = np.unique([kind for *_, kind in parts], return_inverse=True)
    types, is_inside = types[labels], ~has("O")
    is_cut = np.ones(len(labels) + 1, bool)  # before each token, and after the last
    is_cut[1:-1] = has("OESLU")[:-1] | has("OBSU")[1:] | (types[1:] != types[:-1])
    is_cut[bounds] = True
    firsts, lasts = np.flatnonzero(is_inside & is_cut[:-1]), np.flatnonzero(is_inside & is_cut[1:])
    return set(zip(firsts.tolist(), lasts.tolist(), kinds[types[firsts]].tolist(), strict=True))
