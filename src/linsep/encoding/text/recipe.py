"""The one rule that chooses a text column's features from its texts.

docs/performance.md has the measurements behind its constants.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from linsep.encoding.base import Options
from linsep.encoding.text.characters import SPACELESS
from linsep.schema.tallies import Tally

_SHORT, _LONG = 250, 1000  # characters, on average
_SPACELESS_SHARE = 0.25
_RUN_WEIGHT = 0.6


class Recipe(NamedTuple):
    ngrams: int
    char_ngrams: int
    signs: bool
    length: float = 0.0  # of each row, or 0 for presence
    # A word has many runs, which together would drown it. These are their weights beside its own.
    ngram_weight: float = 1.0
    char_ngram_weight: float = 1.0

    @property
    def parameters(self) -> dict[str, Any]:
        """As `Encoder` takes them."""
        terms = {"ngrams": self.ngrams, "char_ngrams": self.char_ngrams, "signs": self.signs}
        return {"weighting": "tfidf" if self.length else "presence", **terms}

    @property
    def description(self) -> str:
        terms = ["words", *["signs"] * self.signs]
        if self.ngrams > 1:
            terms.append("word pairs" if self.ngrams == 2 else f"runs of up to {self.ngrams} words")
        if self.char_ngrams > 1:
            terms.append(f"runs of up to {self.char_ngrams} characters")
        listed = " and ".join(filter(None, [", ".join(terms[:-1]), terms[-1]]))
        return f"{'TF-IDF' if self.length else 'presence'} of {listed}"


def measure(texts: Sequence[str], n_copies: Any) -> Tally:
    """All that the rule needs to know. Those of parts add up."""
    lengths = np.fromiter(map(len, texts), np.int64, len(texts))
    is_spaceless = [not text.isascii() and _is_spaceless(text[:100]) for text in texts]
    return Tally(
        rows=int((lengths > 0) @ n_copies),
        characters=int(lengths @ n_copies),
        spaceless=int(np.dot(is_spaceless, n_copies)),
    )


def _is_spaceless(text: str) -> bool:
    return SPACELESS.subn("", text)[1] > _SPACELESS_SHARE * len(text)


def choose_recipe(measures: Tally, options: Options, n_shares: int) -> Recipe:
    """`n_shares` counts the text columns, and all other columns as one more."""
    length = measures["characters"] / max(measures["rows"], 1)
    is_spaceless = measures["spaceless"] > _SPACELESS_SHARE * measures["rows"]
    # A short text needs every clue. In a long one, runs cost much and add little to its words.
    ngrams, char_ngrams = 1 + (length <= _LONG), 4 * (length <= _SHORT or is_spaceless)
    recipe = Recipe(
        ngrams if options.ngrams == "auto" else int(options.ngrams),
        char_ngrams if options.char_ngrams == "auto" else int(options.char_ngrams),
        bool(options.signs),
    )
    if options.weighting == "presence":
        return recipe
    # A longer row is like a weaker penalty: it sharpens the probabilities, and slows the fit.
    return recipe._replace(
        length=(6 if length <= _SHORT else 5) / n_shares**0.5,
        ngram_weight=1.0 if length <= _SHORT else _RUN_WEIGHT,
        char_ngram_weight=_RUN_WEIGHT,
    )
