import pickle
import random
import zipfile

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.feature_extraction.text import CountVectorizer

from linsep import AveragedPerceptron, Encoder, MaxEnt, evaluate_held_out, load, read
from linsep.encoding.text import corpus

SECRET = "patient jane roe password hunter2"


def reviews(n_rows, n_words=8, seed=0):
    rng = random.Random(seed)
    labels = [rng.choice(["good", "bad"]) for _ in range(n_rows)]
    words = [f"w{at}" for at in range(300)]
    return [" ".join([*rng.choices(words, k=n_words), label]) for label in labels], labels


def test_tf_idf_against_numpy():
    texts, _ = reviews(150, 30)
    counts = (peer := CountVectorizer(min_df=2)).fit_transform(texts).toarray()
    expected = np.where(counts, 1 + np.log(np.maximum(counts, 1)), 0) * (
        1 + np.log(151 / (counts > 0).sum(0))
    )
    expected *= 6 / np.linalg.norm(expected, axis=1, keepdims=True)
    encoder = Encoder(ngrams=1, char_ngrams=0)
    assert_allclose(encoder.fit_transform(texts).toarray(), expected)
    assert_allclose(encoder.transform(texts).toarray(), expected)
    assert_allclose(encoder.transform(texts[3:4]).toarray(), expected[3:4])
    assert_array_equal(encoder.get_feature_names_out(), peer.get_feature_names_out())


def test_presence_against_count_vectorizer():
    texts = ["Win a FREE prize, a prize!", "see you at 5", "", "don't"] * 2
    peer = CountVectorizer(ngram_range=(1, 2), binary=True, token_pattern=r"[^\W_]+")
    encoder = Encoder(weighting="presence", ngrams=2, char_ngrams=0, signs=False)
    assert_array_equal(encoder.fit_transform(texts).toarray(), peer.fit_transform(texts).toarray())
    assert_array_equal(encoder.get_feature_names_out(), peer.get_feature_names_out())


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a word ", (2, 4)),
        ("a word " * 70, (2, 0)),
        ("a word " * 200, (1, 0)),
        ("อาหารอร่อย" * 200, (1, 4)),
    ],
    ids=["short", "medium", "long", "spaceless"],
)
def test_the_rule(text, expected):
    (chosen,) = Encoder().fit([text, text + "x"]).text_features_.values()
    assert (chosen["ngrams"], chosen["char_ngrams"]) == expected


def test_columns_of_text_share_a_rows_length():
    X = pl.DataFrame({"a": reviews(50)[0], "b": reviews(50, seed=1)[0], "n": [0.0, 0.5] * 25})
    rows = Encoder().fit_transform(X).toarray()[:, :-1]
    assert_allclose((rows**2).sum(axis=1), 36 * 2 / 3)


@pytest.mark.parametrize(
    "ends", [("😀", "😡"), ("👍🏽", "👎🏽"), ("!", "?"), ("อร่อย", "สกปรก"), ("好吃", "难吃")]
)
def test_texts_that_differ_only_in(ends):
    rng = random.Random(0)
    start = (
        (lambda: "".join(rng.choices("กขคงจชญดตถท", k=20)))
        if ends[0].isalpha()
        else lambda: "so be it "
    )
    texts = [start() + ends[at % 2] + start() for at in range(80)]
    assert evaluate_held_out(MaxEnt(), texts, [0, 1] * 40, cv=5).accuracy > 0.95


def stored(model, tmp_path):
    model.save(tmp_path / "m.linsep")
    with zipfile.ZipFile(tmp_path / "m.linsep") as archive:
        return b"".join(map(archive.read, archive.namelist())) + pickle.dumps(model)


@pytest.mark.parametrize("as_input", [list, lambda texts: [{"text": each} for each in texts]])
@pytest.mark.parametrize("n_rows", [98, 99])
def test_what_one_row_has_is_not_stored(as_input, n_rows, tmp_path):
    texts, y = reviews(n_rows)
    model = MaxEnt(alpha="cv", alphas=[1]).fit(as_input([*texts, SECRET]), [*y, "bad"])
    content = stored(model, tmp_path)
    assert b"jane roe" not in content
    assert b"*unte*" not in content
    assert (b"hunter2" in content) == (n_rows + 1 < 100)


def test_a_thai_sentence_is_no_word():
    assert "ร้านนี้อร่อย" not in Encoder().fit(["ร้านนี้อร่อย", "b"]).get_feature_names_out()


@pytest.mark.parametrize(
    "as_input",
    [lambda texts: pl.DataFrame({"q": texts}), lambda texts: [{"q": each} for each in texts]],
)
def test_sentences_among_short_answers_are_text(as_input):
    assert Encoder().fit(as_input(["ok", "fine"] * 100 + reviews(12)[0])).roles_ == {"q": "text"}


def test_rows_without_weight_and_second_passes_do_not_count(tmp_path):
    texts, y = reviews(150)
    X, y = [{"t": each} for each in [*texts, SECRET, SECRET]], [*y, "bad", "bad"]
    assert b"hunter2" not in stored(MaxEnt().fit(X, y, [1] * 151 + [0]), tmp_path)
    model = AveragedPerceptron().partial_fit(X[:-1], y[:-1]).partial_fit(X[:-1], y[:-1])
    assert b"hunter2" not in stored(model, tmp_path)
    assert "t: roe" in model.partial_fit([{"t": "a roe"}], ["bad"]).feature_names_


@pytest.mark.filterwarnings("ignore:The texts of 'x0' give no features")
def test_texts_that_share_nothing():
    model = MaxEnt(encoder=Encoder(char_ngrams=0)).fit(
        [f"w{at}" for at in range(120)], [0, 1, 1] * 40
    )
    assert_allclose(model.predict_proba(["w1"]), [[1 / 3, 2 / 3]])
    assert model.explain().is_empty()


@pytest.mark.parametrize("as_input", [list, lambda texts: [{"t": each, "n": 1} for each in texts]])
def test_partial_fit_a_row_at_a_time(as_input, tmp_path):
    texts, y = reviews(140)
    texts[0] += " " + SECRET
    texts[110] += " zebra"
    texts[130] += " zebra"
    model = AveragedPerceptron(random_state=0).partial_fit(as_input(texts[:30]), y[:30])
    for at in range(30, 140):
        model.partial_fit(as_input(texts[at : at + 1]), y[at : at + 1])
    assert any(name.endswith("zebra") for name in model.feature_names_)
    assert b"hunter2" not in stored(model, tmp_path)
    later, labels = reviews(200, seed=1)
    model = load(tmp_path / "m.linsep").partial_fit(as_input(texts), y)
    assert model.score(as_input(later), labels) > 0.9


@pytest.mark.parametrize("as_input", [list, lambda texts: pl.DataFrame({"text": texts})])
def test_folds_tokenise_once_and_learn_only_from_their_rows(as_input, monkeypatch):
    texts, y = reviews(200)
    splits = [(np.arange(150), np.arange(150, 200))]
    alone = MaxEnt().fit(texts[:150], y[:150]).predict_log_proba(texts[150:])
    seen, tokenise = [], corpus.tokenise
    for module in ("corpus", "column"):
        monkeypatch.setattr(
            f"linsep.encoding.text.{module}.tokenise",
            lambda own, *args, **named: seen.extend(own) or tokenise(own, *args, **named),
        )
    curve = MaxEnt(alpha="cv", alphas=[1], folds=splits).fit(as_input(texts), y).cv_curve_
    expected = -np.where(np.array(y[150:]) == "good", alone[:, 1], alone[:, 0]).mean()
    assert curve.log_loss[0] == pytest.approx(expected, rel=1e-2)
    evaluate_held_out(MaxEnt(alpha="cv", alphas=[1]), as_input(texts), y, cv=3)
    assert sorted(seen) == sorted(texts * 2)


def test_the_same_features_from_disk_and_dask(tmp_path):
    texts, y = reviews(3000, 60)
    frame = pd.DataFrame({"text": texts, "size": np.arange(3000) ** 2 % 977 / 7, "label": y})
    paths = [tmp_path / f"{at}.csv" for at in range(3)]
    for at, path in enumerate(paths):
        frame[at::3].to_csv(path, index=False)
    model = MaxEnt(encoder=Encoder(knots=6))
    expected = model.fit(frame[["text", "size"]], y).feature_names_, model.objective_
    parted = dd.from_pandas(frame, npartitions=4)
    for X, labels in (read(paths, memory="300kB"), (parted[["text", "size"]], parted["label"])):
        assert not isinstance(X, pl.DataFrame)
        assert_array_equal(model.fit(X, labels).feature_names_, expected[0])
        assert model.objective_ == pytest.approx(expected[1], rel=1e-5)


@pytest.mark.parametrize("kind", [MaxEnt, AveragedPerceptron])
def test_scale_leaves_terms_and_ramps_alone(kind):
    texts, y = reviews(100)
    numbers = np.random.default_rng(0).normal(size=100)
    X = pl.DataFrame({"text": texts, "n": numbers / numbers.std()})
    scaled, plain = (
        kind(scale=each, random_state=0, encoder=Encoder(knots=4)).fit(X, y)
        for each in ("std", None)
    )
    assert_allclose(scaled.coef_, plain.coef_, atol=1e-3)


@pytest.mark.parametrize(
    "setting",
    [{"ngrams": 0}, {"char_ngrams": "x"}, {"weighting": None}, {"knots": -1}, {"degree": 0}],
)
def test_bad_settings(setting):
    with pytest.raises(ValueError, match=next(iter(setting))):
        Encoder(**setting).fit(["a b"])


def test_the_report_says_what_was_chosen(write, linsep):
    path = write(
        "text,label\n"
        + "".join(f"{text},{label}\n" for text, label in zip(*reviews(30), strict=True))
    )
    assert "TF-IDF of words, signs, word pairs and runs of up to 4 characters" in linsep(
        "train", path
    )
    options = "--weighting presence --ngrams 3 --char-ngrams 0 --no-signs"
    assert "presence of words and runs of up to 3 words" in linsep("train", path, options)
    assert linsep.json("train", path, "--ngrams auto")["text"]["text"]["ngrams"] == 2
