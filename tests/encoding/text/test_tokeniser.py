import random
import re
import unicodedata
from collections import Counter

import numpy as np
import pytest

from linsep.encoding.text import corpus
from linsep.encoding.text.lexicon import Lexicon
from linsep.encoding.text.tokeniser import Grams
from linsep.schema.words import UNSPACED, words_of

PIECES = [
    *"abAB12  \n\0_*!!-",
    "é",
    "É",
    "e\u0301",
    "İ",
    "ß",
    "免",
    "费",
    "の",
    "ก",
    "ิ",
    "हि",
    "😀",
]
PIECES += ["\ufe0f", "\u200d", "\ud800", "\U00020000", "longerword", "€"]


def plain_terms(text, ngrams, char_ngrams, signs):
    words, text = words_of(text), unicodedata.normalize("NFC", text).lower()
    terms = [
        " ".join(words[at : at + n])
        for n in range(1, ngrams + 1)
        for at in range(len(words) - n + 1)
    ]
    if signs:
        terms += [
            each
            for each in re.sub(r"([!-~])\1+", r"\1", text)
            if unicodedata.category(each)[0] in "PS"
        ]
    for stretch in re.findall(
        rf"(?:[^\W_]|[{UNSPACED}])(?:[^\W_]|[\u0301\u0307\u0e34\u093f])*", text
    ):
        padded = f"<{stretch}>"
        runs = [
            padded[at : at + n]
            for n in range(2, char_ngrams + 1)
            for at in range(len(padded) - n + 1)
        ]
        terms += [f"*{run}*".replace("*<", "").replace(">*", "") for run in runs if run != padded]
    return Counter(terms)


@pytest.mark.parametrize("grams", [(1, 0, False), (2, 4, True), (4, 7, True)])
@pytest.mark.parametrize("threads", [1, 3])
def test_against_regular_expressions(grams, threads, monkeypatch):
    monkeypatch.setattr(corpus, "_AT_ONCE", 5000)
    rng = random.Random(0)
    texts = ["".join(rng.choices(PIECES, k=rng.randint(0, 120))) for _ in range(1000)]
    lexicon, (numbers, starts), _ = corpus.corpus_of(texts, Grams(*grams), threads)
    terms = lexicon.terms(np.arange(len(lexicon)))
    assert len(set(terms)) == len(terms)
    for text, own in zip(texts, np.split(numbers, starts[1:-1]), strict=True):
        assert Counter(terms[at] for at in own) == plain_terms(text, *grams), text


def test_a_lexicon_sorts_and_finds_long_terms_that_start_alike():
    rng = random.Random(1)
    terms = list({"".join(rng.choices("aaaaaaaaaé", k=rng.randint(1, 40))): 0 for _ in range(3000)})
    lexicon = Lexicon.of(terms)
    assert lexicon.terms(lexicon.in_order(np.arange(len(terms)))) == sorted(terms)
    assert lexicon.numbers_of(Lexicon.of([terms[7], "b" * 20])).tolist() == [7, -1]


def test_a_word_of_a_million_letters():
    lexicon = corpus.corpus_of(["a" * 10**6 + " b"], Grams(2, 0, True), 1).lexicon
    assert sorted(map(len, lexicon.terms(np.arange(3)))) == [1, 10**6, 10**6 + 2]
