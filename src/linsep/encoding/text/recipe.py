"""The one rule that chooses a text column's features from its texts.

docs/text.md says how its constants were chosen.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from linsep.encoding.base import Options
from linsep.encoding.text.characters import SPACELESS
from linsep.schema.tallies import Tally

_SPACELESS_SHARE = 0.25
_LONGEST_COUNTED = 5000  # so that a few huge texts do not decide for all


class Recipe(NamedTuple):
    ngrams: int
    char_ngrams: int
    signs: bool
    # Of each row, or 0 for presence. More is like a weaker penalty: it sharpens the probabilities,
    # and slows the fit.
    length: float = 0.0
    least_idf: float = 0.0  # of a term that all rows have
    # These are beside a word's weight. Its many runs would drown it, and a sign has none.
    ngram_weight: float = 1.0
    char_ngram_weight: float = 1.0
    sign_weight: float = 1.0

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


# By the texts' mean number of characters. A short text needs every clue, in common words too. In a
# long one the rarer words say most, and runs cost much and add little.
_RECIPES = {
    250: Recipe(2, 4, True, length=6, least_idf=1),
    1000: Recipe(2, 0, True, length=5, least_idf=1, ngram_weight=0.6),
    math.inf: Recipe(1, 0, True, length=5, ngram_weight=0.6),
}


def measure(texts: Sequence[str], n_copies: Any) -> Tally:
    """All that the rule needs to know. Those of parts add up."""
    lengths = np.fromiter(map(len, texts), np.int64, len(texts))
    is_spaceless = [not text.isascii() and _is_spaceless(text[:100]) for text in texts]
    return Tally(
        {"all rows": int(n_copies.sum())},
        rows=int((lengths > 0) @ n_copies),
        characters=int(np.minimum(lengths, _LONGEST_COUNTED) @ n_copies),
        spaceless=int(np.dot(is_spaceless, n_copies)),
    )


def _is_spaceless(text: str) -> bool:
    return SPACELESS.subn("", text)[1] > _SPACELESS_SHARE * len(text)


def choose_recipe(measures: Tally, options: Options, n_shares: float) -> Recipe:
    """`n_shares` counts text columns by how full they are, and all others as one more."""
    length = measures["characters"] / max(measures["rows"], 1)
    recipe = next(each for most, each in _RECIPES.items() if length <= most)
    if measures["spaceless"] > _SPACELESS_SHARE * measures["rows"]:
        recipe = recipe._replace(char_ngrams=4)
    ngrams = recipe.ngrams if options.ngrams == "auto" else int(options.ngrams)
    char_ngrams = recipe.char_ngrams if options.char_ngrams == "auto" else int(options.char_ngrams)
    if options.weighting == "presence":
        return Recipe(ngrams, char_ngrams, bool(options.signs))
    if char_ngrams > 1:
        recipe = recipe._replace(char_ngram_weight=0.6, sign_weight=3)
    return Recipe(
        ngrams, char_ngrams, bool(options.signs), recipe.length / n_shares**0.5, *recipe[4:]
    )
