import json

import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.sparse
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import f1_score
from sklearn.model_selection import GridSearchCV

from linsep import MaxEnt, MultiLabelMaxEnt, evaluate, evaluate_held_out, load, plot, read

RNG = np.random.default_rng(0)
X = RNG.normal(size=(400, 6)) * [1, 1, 10, 1, 1, 1] + [0, 0, 0, 50, 0, 0]
Y = (X[:, :3] + RNG.logistic(size=(400, 3)) > [0, 2, 5]).astype(int)
LISTS = [[name for name, has in zip("abc", row, strict=True) if has] for row in Y]


@pytest.mark.parametrize(
    "settings",
    [{}, {"alpha": 0}, {"alpha": 9, "l1_ratio": 1}, {"scale": "std", "fit_intercept": False}],
    ids=str,
)
@pytest.mark.parametrize("n_labels", [1, 3])
def test_one_maxent_for_each_label(settings, n_labels):
    weights = np.arange(400) % 3
    model = MultiLabelMaxEnt(**settings).fit(X, Y[:, :n_labels], weights)
    singles = [MaxEnt(**settings).fit(X, y, weights) for y in Y.T[:n_labels]]
    assert model.converged_
    assert model.objective_ == pytest.approx(sum(each.objective_ for each in singles), rel=1e-6)
    expected = np.column_stack([each.predict_proba(X)[:, 1] for each in singles])
    assert_allclose(model.predict_proba(X), expected, atol=2e-3)


def test_predictions_have_the_form_of_y(tmp_path):
    expected = MultiLabelMaxEnt().fit(X, Y).predict(X)
    assert_array_equal(MultiLabelMaxEnt().fit(X, Y.tolist()).predict(X), expected)
    assert_array_equal(
        MultiLabelMaxEnt().fit(X, scipy.sparse.csr_array(Y)).predict(X).toarray(), expected
    )
    assert MultiLabelMaxEnt().fit(
        X, pd.DataFrame(Y, columns=list("zyx"))
    ).classes_.tolist() == list("zyx")
    MultiLabelMaxEnt().fit(X, LISTS).save(tmp_path / "m")
    assert load(tmp_path / "m").predict(X) == [
        [name for name, has in zip("abc", row, strict=True) if has] for row in expected
    ]


def test_labels_that_no_row_has_or_all():
    model = MultiLabelMaxEnt(alpha="cv").fit(X, np.c_[Y[:, :2], np.zeros(400), np.ones(400)])
    assert model.converged_
    assert (model.predict_proba(X)[:, 2:] == [0, 1]).all()


def test_thresholds_and_measures():
    model = MultiLabelMaxEnt(threshold=[0.2, 0.5, 0.9]).fit(X, Y)
    assert_array_equal(chosen := model.predict(X), model.predict_proba(X) > [0.2, 0.5, 0.9])
    result = evaluate(model, X[:90], Y[:90]) + evaluate(model, X[90:], Y[90:])
    assert result.micro_f1 == pytest.approx(f1_score(Y, chosen, average="micro"))
    assert result.macro_f1 == pytest.approx(f1_score(Y, chosen, average="macro"))
    assert_allclose(result.per_class()["f1"], f1_score(Y, chosen, average=None))
    assert result.accuracy == pytest.approx(model.score(X, Y)) == (chosen == Y).all(axis=1).mean()
    assert evaluate_held_out(model, X, LISTS, cv=4).per_class()["class"].to_list() == list("abc")
    assert GridSearchCV(model, {"alpha": [1, 1e6]}, scoring="f1_micro").fit(X, Y).best_params_ == {
        "alpha": 1
    }


def test_explanations_add_up_for_each_label():
    model = MultiLabelMaxEnt().fit(X, LISTS)
    assert model.explain(top=1)["feature"].to_list() == ["x0", "x1", "x2"]
    for row, label, total in (
        model.explain(X[:9]).group_by("row", "class").agg(pl.col("contribution").sum()).rows()
    ):
        assert total == pytest.approx(model.decision_function(X)[row, "abc".index(label)])


def test_refusals():
    with pytest.raises(ValueError, match="row 0: a row needs a list"):
        MultiLabelMaxEnt().fit(X, ["a"] * 400)
    with pytest.raises(ValueError, match="only 0 and 1"):
        MultiLabelMaxEnt().fit(X, 2 * Y)
    with pytest.raises(ValueError, match="3 of them"):
        MultiLabelMaxEnt(threshold=[0.5, 0.5]).fit(X, Y)
    with pytest.raises(ValueError, match="needs MultiLabelMaxEnt"):
        MaxEnt().fit(X, LISTS)
    with pytest.raises(ValueError, match="one label a row"):
        plot.boundary(MultiLabelMaxEnt().fit(X, Y), X, Y)
    with pytest.warns(ConvergenceWarning, match="label 1: No finite optimum"):
        MultiLabelMaxEnt(alpha=0).fit(X, np.c_[Y[:, 0], X[:, 0] > 0])


ROWS = [("rain and wind", [1, 2]), ("rain again", [1]), ("wind again", [2])] * 8
FILES = {
    "a.jsonl": ("".join(json.dumps({"text": text, "label": own}) + "\n" for text, own in ROWS), ""),
    "a.txt": (
        "".join("".join(f"__label__{each} " for each in own) + f"{text}\n" for text, own in ROWS),
        "",
    ),
    "a.svm": (
        "".join(
            ",".join(map(str, own)) + "".join(f" {each}:2" for each in own) + "\n"
            for _, own in ROWS
        ),
        "",
    ),
    "a.csv": (
        "text,label\n" + "".join(f"{text},{'|'.join(map(str, own))}\n" for text, own in ROWS),
        "--label-separator |",
    ),
    "a.parquet": (None, ""),
}


@pytest.mark.parametrize("name", FILES)
def test_files_select_it(name, write, linsep):
    content, options = FILES[name]
    path = write(content or "", name)
    if content is None:
        pl.DataFrame(ROWS, ["text", "label"], orient="row").write_parquet(path)
    facts = linsep.json("train", path, options, "-o m --threshold cv --test", path)
    assert (facts["classes"], facts["micro_f1"]) == ([1, 2], 1)
    assert linsep("predict m", path).splitlines()[1:4] == ["1|2" if options else '"1,2"', "1", "2"]
    assert "micro-F1 1.0000" in linsep("evaluate m", path)
    assert linsep.json("train", path, options, "--cv 3")["test_rows"] == len(ROWS)
    assert ", for 2." in linsep("explain m", path)
    assert read(path, like=load("m"))[1].tolist() == [own for _, own in ROWS]
    assert "--model multilabel" in linsep.error("train", path, options, "--model pocket")


def test_an_empty_cell_is_a_row_without_labels(write):
    assert read(write("x,label\n1,a;b\n2,\n3,b\n4,\n"), label_separator=";")[1].tolist() == [
        ["a", "b"],
        [],
        ["b"],
        [],
    ]


def test_goemotions(data):
    (texts, y), (test_texts, y_test) = map(data.goemotions, ("train", "test"))
    words = TfidfVectorizer(ngram_range=(1, 2), min_df=2)
    model = MultiLabelMaxEnt(threshold="cv", folds=2).fit(words.fit_transform(texts), y)
    assert model.objective_ == pytest.approx(126431.749, rel=1e-6)
    assert evaluate(model, words.transform(test_texts), y_test).micro_f1 >= 0.52


def test_constant_labels_without_an_intercept_and_a_huge_weight():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(50, 2)), np.c_[np.zeros(50), np.ones(50), rng.random((50, 2)) < 0.5]
    alone = [MaxEnt(fit_intercept=False).fit(X, each, classes=[0, 1]) for each in y.T[2:]]
    model = MultiLabelMaxEnt(fit_intercept=False).fit(X, y)
    assert not model.intercept_.any()
    assert model.objective_ > sum(each.objective_ for each in alone) + 50
    heavy = MultiLabelMaxEnt().fit(X, y[:, 2:], np.r_[1e20, np.ones(49)])
    assert np.isfinite([heavy.objective_, *heavy.intercept_]).all()
