"""The public data sets, loaded without linsep so that tests and benchmarks can judge it."""

import csv
import functools
import gzip
import os
import tarfile
from pathlib import Path

import numpy as np
import scipy.sparse
from sklearn.datasets import load_svmlight_file
from sklearn.feature_extraction import DictVectorizer
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer

DATA = Path(os.environ.get("LINSEP_DATA", Path(__file__).parents[2] / "shared" / "data"))


def homework(name):
    table = np.loadtxt(DATA / "ntu" / f"{name}.dat")
    return table[:, :-1], table[:, -1].astype(int)


@functools.cache
def mnist(part="train"):
    """uint8 images as rows, and their digits. `part` is "train" or "t10k"."""
    images = gzip.decompress((DATA / "mnist" / f"{part}-images-idx3-ubyte.gz").read_bytes())
    labels = gzip.decompress((DATA / "mnist" / f"{part}-labels-idx1-ubyte.gz").read_bytes())
    images = np.frombuffer(images, np.uint8, offset=16).reshape(-1, 784)
    return images, np.frombuffer(labels, np.uint8, offset=8)


def sonar():
    table = np.loadtxt(DATA / "sonar" / "sonar.all-data", delimiter=",", dtype=str)
    return table[:, :-1].astype(float), table[:, -1]


def a9a(name="a9a"):
    X, y = load_svmlight_file(DATA / "libsvm" / name, n_features=123)
    return with_32_bit_indices(X), y


def with_32_bit_indices(X):
    """Some peers accept no others."""
    X = scipy.sparse.csr_matrix(X, dtype=np.float64)
    X.indices, X.indptr = X.indices.astype(np.int32), X.indptr.astype(np.int32)
    X.sort_indices()
    return X


def adult_dicts(name="adult.data"):
    lines = (DATA / "adult" / name).read_text().splitlines()
    rows = [line.rstrip(".").split(", ") for line in lines if ", " in line]
    features = [
        {f"c{index}": int(cell) if cell.isdigit() else cell for index, cell in enumerate(row[:-1])}
        for row in rows
    ]
    return features, np.array([row[-1] for row in rows])


def adult():
    """Raw units, with categories one-hot."""
    features, y = adult_dicts()
    return DictVectorizer(sparse=False).fit_transform(features), y


def ppattach(name="training"):
    rows = [line.split() for line in (DATA / "ppattach" / name).read_text().splitlines()]
    keys = "verb", "noun", "preposition", "object"
    return [dict(zip(keys, row[1:5], strict=True)) for row in rows], [row[5] for row in rows]


def newsgroup_texts(part):
    with tarfile.open(DATA / "20news" / "20news-bydate.tar.gz") as archive:
        posts = [
            (archive.extractfile(member).read().decode("latin-1"), member.name.split("/")[-2])
            for member in archive
            if member.isfile() and f"-{part}/" in member.name
        ]
    return _as_columns(posts)


def _as_columns(rows):
    texts, labels = zip(*rows, strict=True)
    return list(texts), np.array(labels)


def newsgroups():
    texts, groups = newsgroup_texts("train")
    return with_32_bit_indices(TfidfVectorizer().fit_transform(texts)), groups


def computer_posts():
    X, groups = newsgroups()
    return X, np.char.startswith(groups, "comp.")


def embeddings():
    vectors = np.load(DATA / "banking77" / "minilm-train.npy")
    return vectors.astype(np.float32), banking77_texts("train")[1]


def banking77_texts(part):
    with (DATA / "banking77" / f"{part}.csv").open(encoding="utf-8", newline="") as file:
        return _as_columns(list(csv.reader(file))[1:])


def banking77():
    texts, intents = banking77_texts("train")
    return with_32_bit_indices(CountVectorizer(ngram_range=(1, 2)).fit_transform(texts)), intents


def _tab_separated(path):
    return [line.split("\t") for line in path.read_text(encoding="utf-8").rstrip().split("\n")]


def sms_texts():
    """The first 3,500 messages with their labels, and the rest."""
    rows = [row[::-1] for row in _tab_separated(DATA / "sms_spam" / "SMSSpamCollection")]
    return _as_columns(rows[:3500]), _as_columns(rows[3500:])


def goemotions(part):
    """Comments, and for each a list of label numbers."""
    rows = _tab_separated(DATA / "goemotions" / f"{part}.tsv")
    return [row[0] for row in rows], [list(map(int, row[1].split(","))) for row in rows]


def goemotions_of_one_label(part):
    rows = zip(*goemotions(part), strict=True)
    return _as_columns([(text, str(labels[0])) for text, labels in rows if len(labels) == 1])


def conll_dicts(name="train.txt"):
    """Words and tags from two before to two after, and the four adjacent tag pairs."""
    features, chunks = [], []
    for sentence in (DATA / "conll2000" / name).read_text().strip().split("\n\n"):
        words, tags, labels = zip(*(line.split() for line in sentence.splitlines()), strict=True)
        words = ["<s>", "<s>", *(word.lower() for word in words), "</s>", "</s>"]
        tags = ["<s>", "<s>", *tags, "</s>", "</s>"]
        for at in range(2, len(words) - 2):
            row = {f"w{step}": words[at + step] for step in range(-2, 3)}
            row |= {f"t{step}": tags[at + step] for step in range(-2, 3)}
            row |= {
                f"tt{step}": f"{tags[at + step]} {tags[at + step + 1]}" for step in range(-2, 2)
            }
            features.append(row)
        chunks += labels
    return features, np.array(chunks)


def conll():
    features, chunks = conll_dicts()
    return with_32_bit_indices(DictVectorizer().fit_transform(features)), chunks


def conll_sentences(name):
    """Each token is its word, its part of speech and its chunk label."""
    sentences = (DATA / "conll2000" / name).read_text().strip().split("\n\n")
    return [[line.split() for line in each.splitlines()] for each in sentences]


def conll_templates(name):
    """CRFsuite's 19 templates for chunking, and the chunk labels."""
    runs = [range(at, at + length) for length in (1, 2, 3) for at in range(-2, 4 - length)]
    templates = [(0, run) for run in [*runs[:5], *runs[6:8]]] + [(1, run) for run in runs]
    named = {f"{'wp'[column]}{list(run)}": (column, run) for column, run in templates}

    def features(sentence):
        columns = list(zip(*sentence, strict=True))
        return [
            {
                key: "|".join(columns[column][at + run.start : at + run.stop])
                for key, (column, run) in named.items()
                if at + run.start >= 0 and at + run.stop <= len(sentence)
            }
            for at in range(len(sentence))
        ]

    sentences = conll_sentences(name)
    return list(map(features, sentences)), [[token[2] for token in own] for own in sentences]
