"""`TermCounts`: in how many rows each term occurs. Those of parts add up."""

import copy
from dataclasses import dataclass
from typing import Self

import numpy as np

from linsep.arrays import Integers
from linsep.encoding.text.corpus import Corpus
from linsep.encoding.text.lexicon import Lexicon
from linsep.matrix.jit.compiling import kernel


def hashes_of(texts: list[str]) -> Integers:
    return np.fromiter(map(hash, texts), np.int64, len(texts))


@dataclass
class TermCounts:
    lexicon: Lexicon
    counts: Integers
    n_rows: int
    texts: Integers  # the hashes of those that were counted, within this process
    is_shared: bool = True  # whether others use this lexicon, which must then stay as it is

    @classmethod
    def of(cls, corpus: Corpus, n_copies: Integers, texts: list[str]) -> Self:
        """`n_copies` says how many rows have each text."""
        counts = np.zeros((len(corpus.lexicon), 2), np.int32)
        _count_rows(*corpus.occurrences, corpus.places, n_copies, counts)
        return cls(
            corpus.lexicon,
            counts[:, 0].astype(np.int64),
            int(n_copies.sum()),
            hashes_of(texts)[n_copies > 0],
        )

    def __iadd__(self, other: Self) -> Self:
        if self.is_shared:
            self.lexicon, self.is_shared = copy.deepcopy(self.lexicon), False
        places = self.lexicon.numbers_of(other.lexicon, may_grow=True)
        self.counts = np.pad(self.counts, (0, len(self.lexicon) - len(self.counts)))
        self.counts[places] += other.counts
        self.n_rows, self.texts = self.n_rows + other.n_rows, np.append(self.texts, other.texts)
        return self


@kernel
def _count_rows(
    numbers: Integers, starts: Integers, texts: Integers, n_copies: Integers, counts: Integers
) -> None:
    """Beside each count stands the last row that added to it, counted from 1."""
    for row, text in enumerate(texts):
        copies = n_copies[row]
        for at in range(np.uint64(starts[text]), np.uint64(starts[text + 1])):
            number = np.uint32(numbers[at])
            counts[number, 0] += copies * (counts[number, 1] <= row)
            counts[number, 1] = row + 1
