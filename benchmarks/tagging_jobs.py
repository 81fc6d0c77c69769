"""The taggers beside python-crfsuite, from feature dicts on both sides."""

import functools
import tempfile
import time

import public_data
from textbook_jobs import race, table
from timing import best_time, ratio, seconds

from linsep import CRF, SequencePerceptron, evaluate

chunks = functools.cache(public_data.conll_templates)


def parts_of_speech():
    def features(words, at):
        word, places = words[at], range(max(at - 2, 0), min(at + 3, len(words)))
        window = {f"w{place - at}": words[place].lower() for place in places}
        affixes = {f"s{length}": word[-length:] for length in (1, 2, 3)} | {"p": word[:2]}
        return window | affixes | {"title": word.istitle(), "bias": 1.0}

    columns = [list(zip(*each, strict=True)) for each in public_data.conll_sentences("train.txt")]
    X = [[features(words, at) for at in range(len(words))] for words, *_ in columns]
    return X, [list(tags) for _, tags, _ in columns]


def crfsuite(X, y, algorithm, **settings):
    """Its tagger, and the log of its iterations."""
    import pycrfsuite

    trainer, tagger = pycrfsuite.Trainer(algorithm, settings, verbose=False), pycrfsuite.Tagger()
    for sentence, labels in zip(X, y, strict=True):
        trainer.append(sentence, labels)
    with tempfile.TemporaryDirectory() as folder:
        trainer.train(f"{folder}/model")
        tagger.open(f"{folder}/model")
    return tagger, trainer.logparser.iterations


def crf(X, y, c1, c2, most_iterations):
    """The peer's time is counted up to its first iteration within 1e-6 of the minimum."""
    model = CRF(alpha=c1 + 2 * c2, l1_ratio=c1 / (c1 + 2 * c2))
    model.fit(X[:1000], y[:1000])  # compiles
    own = best_time(lambda: model.fit(X, y), is_warm=True)[0]
    started, settings = time.perf_counter(), {"epsilon": 1e-12, "delta": 1e-12, "c1": c1, "c2": c2}
    log = crfsuite(X, y, "lbfgs", max_iterations=most_iterations, **settings)[1]
    theirs = time.perf_counter() - started
    last = next((each for each in log if each["loss"] <= model.objective_ * (1 + 1e-6)), log[-1])
    theirs -= sum(each["time"] for each in log[last["num"] :])
    objectives = f"objective {model.objective_:.3f}; objective {last['loss']:.3f}"
    return seconds(own), "CRFsuite", seconds(theirs), ratio(theirs, own), objectives


def perceptron():
    (X, y), test = chunks("train.txt"), chunks("test.txt")

    def show(model):
        if isinstance(model, SequencePerceptron):
            return f"{evaluate(model, *test).accuracy:.2%}"
        return accuracy(map(model.tag, test[0]))

    own = SequencePerceptron(random_state=0)
    return race(
        "CRFsuite", lambda: own.fit(X, y), lambda: crfsuite(X, y, "ap", max_iterations=10)[0], show
    )


def accuracy(found):
    pairs = zip(found, chunks("test.txt")[1], strict=True)
    is_right = [a == b for own, true in pairs for a, b in zip(own, true, strict=True)]
    return f"{sum(is_right) / len(is_right):.2%}"


def tagging(is_one_by_one):
    training, (X, _) = chunks("train.txt"), chunks("test.txt")
    model = SequencePerceptron(random_state=0).fit(*training)
    tagger, _ = crfsuite(*training, "ap", max_iterations=10)

    def own():
        return [model.predict([each])[0] for each in X] if is_one_by_one else model.predict(X)

    return race("CRFsuite", own, lambda: list(map(tagger.tag, X)), accuracy)


def first_sentences(count):
    return (each[:count] for each in chunks("train.txt"))


tagging_table = table(
    {
        "CRF, chunks, 22 labels": lambda: crf(*chunks("train.txt"), 0, 1, 195),
        "CRF, parts of speech, 44 labels": lambda: crf(*parts_of_speech(), 0, 1, 220),
        "CRF, 200 sentences": lambda: crf(*first_sentences(200), 0, 1, 200),
        "CRF with L1, 1,500 sentences": lambda: crf(*first_sentences(1500), 1, 0, 1000),
        "CRF with c1 = c2 = 0.1, 1,500 sentences": lambda: crf(
            *first_sentences(1500), 0.1, 0.1, 600
        ),
        "The perceptron, 10 epochs": perceptron,
        "Tagging 2,012 sentences": lambda: tagging(False),
        "Tagging them one at a time": lambda: tagging(True),
    }
)
