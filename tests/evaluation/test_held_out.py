import numpy as np
import pytest
from sklearn import metrics
from sklearn.model_selection import GroupKFold

from linsep import MaxEnt, Pocket, evaluate, evaluate_held_out
from linsep.evaluation.held_out import held_out_fits

rng = np.random.default_rng(0)
GROUPS, TIMES, WEIGHTS = np.arange(60).repeat(5), np.arange(300) // 7, rng.random(300)
X = rng.normal(size=(300, 2))
Y = (X[:, 0] + rng.logistic(size=300) > 0) * 1


def test_weighted_scores_against_scikit_learn():
    model, own = MaxEnt().fit(X, Y), {"sample_weight": WEIGHTS}
    halves = (evaluate(model, X[at::2], Y[at::2], sample_weight=WEIGHTS[at::2]) for at in (0, 1))
    result, shares, labels = (
        next(halves) + next(halves),
        model.predict_proba(X)[:, 1],
        model.predict(X),
    )
    assert (result.accuracy, result.f1, result.log_loss, result.roc_auc) == pytest.approx(
        (
            metrics.accuracy_score(Y, labels, **own),
            metrics.f1_score(Y, labels, **own),
            metrics.log_loss(Y, shares, **own),
            metrics.roc_auc_score(Y, shares, **own),
        )
    )
    assert result.by_threshold()["recall"][4] == pytest.approx(
        metrics.recall_score(Y, labels, **own)
    )


def test_intervals_know_copies_from_new_rows():
    from statsmodels.stats.proportion import proportion_confint

    once = evaluate(model := MaxEnt().fit(X, Y), X, Y)
    assert once.intervals["accuracy"] == pytest.approx(
        proportion_confint(300 - once.errors, 300, method="wilson")
    )
    copies = X.repeat(4, axis=0), Y.repeat(4)
    grouped = evaluate(model, *copies, groups=np.arange(300).repeat(4))
    counted = evaluate(model, X, Y, sample_weight=np.full(300, 4))
    for name, ends in once.intervals.items():
        assert grouped.intervals[name] == pytest.approx(ends, rel=2e-3)  # by Student's t
        assert counted.intervals[name] == pytest.approx(evaluate(model, *copies).intervals[name])


@pytest.mark.parametrize("cv", [4, GroupKFold(3)])
def test_groups_stop_a_flattering_score(cv):
    own = np.random.default_rng(1)
    X, y = own.normal(size=(60, 80))[GROUPS], own.integers(0, 2, 60)[GROUPS]
    assert evaluate_held_out(MaxEnt(), X, y, cv=4).accuracy > 0.95
    assert evaluate_held_out(MaxEnt(), X, y, cv=cv, groups=GROUPS).accuracy < 0.7
    tuned = MaxEnt(alpha="cv", alphas=[0.01, 1e4], folds=cv).fit(X, y, groups=GROUPS)
    assert tuned.alpha_ == 1e4


@pytest.mark.parametrize(("holdout", "cv"), [(0.3, None), (None, 3)])
@pytest.mark.parametrize("groups", [None, GROUPS])
def test_times_keep_the_test_later(holdout, cv, groups, monkeypatch):
    seen, fit = [], MaxEnt.fit

    def spy(self, X, y, classes=None, groups=None):
        assert all(X[kept, 2].max() < X[held, 2].min() for kept, held in self.folds)
        seen.append(X)
        return fit(self, X, y)

    monkeypatch.setattr(MaxEnt, "fit", spy)
    rows, model = np.c_[X, TIMES, GROUPS], MaxEnt(alpha="cv", alphas=[1, 10], folds=2)
    for each in held_out_fits(model, rows, Y, holdout, cv, 0, groups=groups, times=TIMES):
        assert seen[-1][:, 2].max() < each.X[:, 2].min()
        assert groups is None or not set(seen[-1][:, 3]) & set(each.X[:, 3])
    assert len(seen) == (cv or 1)


def test_refusals():
    with pytest.raises(ValueError, match="takes no weights"):
        evaluate_held_out(Pocket(), X, Y, cv=2, sample_weight=WEIGHTS)
    with pytest.raises(ValueError, match="both time and group"):
        evaluate_held_out(MaxEnt(), X, Y, cv=2, groups=np.arange(300) % 5, times=TIMES)
    with pytest.raises(ValueError, match="same time"):
        evaluate_held_out(MaxEnt(), X, Y, cv=2, times=0 * TIMES)


def test_groups_of_mixed_classes_are_all_tested():
    assert evaluate_held_out(MaxEnt(), X, Y, cv=5, groups=np.arange(300) % 50).rows == 300


def test_times_with_a_zone():
    times = [f"2024-01-01 {hour:02}:00+0{hour % 2}:00" for hour in range(10)] * 30
    assert evaluate_held_out(MaxEnt(), X, Y, holdout=0.2, times=times).rows == 60


def test_a_pipeline_is_fitted_in_each_fold():
    from sklearn.model_selection import KFold, cross_val_score
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    X, y = np.random.default_rng(0).normal(size=(60, 3)), np.arange(60) % 2
    pipeline = make_pipeline(StandardScaler(), MaxEnt())
    expected = cross_val_score(pipeline, X, y, cv=KFold(3)).mean()
    assert evaluate_held_out(pipeline, X, y, cv=KFold(3)).accuracy == pytest.approx(expected)
    assert not hasattr(pipeline[0], "mean_")
