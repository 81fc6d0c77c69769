import numpy as np
import polars as pl
import pytest
import scipy.sparse
from numpy.testing import assert_allclose
from oracles import counts_problem
from sklearn import metrics

from linsep import MaxEnt, Pocket, evaluate, evaluate_held_out
from linsep.splits import fold_splits


@pytest.mark.parametrize("n_classes", [2, 3])
def test_against_scikit_learn(n_classes):
    model, (X, y) = MaxEnt().fit(*counts_problem(0, n_classes)), counts_problem(1, n_classes)
    result, predicted, shares = evaluate(model, X, y), model.predict(X), model.predict_proba(X)
    assert_allclose(
        [result.accuracy, result.log_loss], [model.score(X, y), metrics.log_loss(y, shares)]
    )
    assert_allclose(
        result.per_class()["precision", "recall"].to_numpy().T,
        metrics.precision_recall_fscore_support(y, predicted)[:2],
    )
    true, wrong, count = result.confusions().row(0)
    assert count == metrics.confusion_matrix(y, predicted)[true, wrong]
    if n_classes == 2:
        assert_allclose(result.roc_auc, metrics.roc_auc_score(y, shares[:, 1]))
        assert_allclose(
            result.by_threshold()["recall"][2], metrics.recall_score(y, shares[:, 1] > 0.3)
        )


def test_a_label_that_training_lacks():
    X, y = counts_problem(0, 2)
    model = MaxEnt().fit(X, y)
    known, result = evaluate(model, X[1:], y[1:]), evaluate(model, X, ["new", *y[1:].tolist()])
    assert (result.errors, result.unknown_labels, result.log_loss) == (
        known.errors + 1,
        1,
        known.log_loss,
    )


def test_folds_are_stratified_and_keep_a_rare_class_in_training():
    y = np.repeat([0, 1, 2], [30, 15, 2])
    splits = fold_splits(y, 5, seed=0)
    assert sorted(np.concatenate([held for _, held in splits])) == list(range(45))
    assert all(np.bincount(y[kept]).tolist() == [24, 12, 2] for kept, _ in splits)


def test_held_out_rows_teach_the_encoder_nothing():
    result = evaluate_held_out(Pocket(), [{f"own{row}"} for row in range(20)], [0, 1] * 10, cv=5)
    assert (result.accuracy, result.unseen_features, result.log_loss) == (0.5, 20, None)


@pytest.mark.parametrize(
    "convert",
    [
        np.array,
        scipy.sparse.csr_array,
        lambda rows: [{"a": a, "b": b} for a, b in rows],
        lambda rows: pl.DataFrame({"a": [str(a) for a, _ in rows], "b": [b for _, b in rows]}),
    ],
)
def test_rows_that_also_occur_in_training(convert):
    training = convert([[0, 1], [2, 0], [2, 0]])
    model = MaxEnt().fit(training, [0, 1, 1])
    assert (
        evaluate(
            model, convert([[2, 0], [1, 0], [0, 2], [0, 1]]), [1] * 4, training=training
        ).duplicates
        == 2
    )


def test_duplicates_are_found_across_layouts():
    X, y = counts_problem(0, 2)
    expected = sum((row == X[:60]).all(axis=1).any() for row in X[50:])
    model, sparse = MaxEnt().fit(X[:60], y[:60]), scipy.sparse.csr_array(X[50:])
    assert evaluate(model, sparse, y[50:], training=X[:60]).duplicates == expected
