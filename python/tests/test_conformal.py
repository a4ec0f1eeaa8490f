"""Conformal sets, against their definitions."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LinearRegression, LogisticRegression, RidgeClassifier

import wdro
from wdro import Conformal, DROClassifier, DRORegressor, Threshold


def covered(intervals, y):
    return (intervals[:, 0] <= y) & (y <= intervals[:, 1])


@pytest.mark.parametrize(("rows", "alpha", "rank"), [(9, 0.7, 3), (149, 0.18, 123), (19, 0.1, 18)])
def test_the_rank_is_exact(rows, alpha, rank):
    threshold = pickle.loads(pickle.dumps(Threshold(np.arange(rows, 0, -1), alpha)))
    assert (threshold.rank, threshold.value) == (rank, rank)
    assert_allclose(threshold.p_values([0, rows + 1]), [1, 1 / (rows + 1)])


def test_intervals_around_another_regressor(concrete):
    X, y = concrete
    model = LinearRegression().fit(X[:500], y[:500])
    conformal = Conformal(model, 0.1).calibrate(X[500:899], y[500:899])
    half = np.sort(abs(y - model.predict(X))[500:899])[359]
    intervals = pickle.loads(pickle.dumps(conformal)).predict_interval(X[900:])
    assert_allclose(intervals, model.predict(X[900:])[:, None] + [-half, half])
    assert_array_equal(conformal.p_values(X[900:], y[900:]) > 0.1, covered(intervals, y[900:]))
    assert conformal.guarantee_ == pytest.approx((0.9, 0.9025))


@pytest.mark.parametrize("model", [LogisticRegression(), DROClassifier(radius=0.1)], ids=repr)
def test_sets_for_each_class(wine, model):
    X, y = wine[0][:, :3], np.array(["c", "a", "b"])[wine[1]]
    model.fit(X[:60], y[:60])
    conformal = Conformal(model, 0.2, per_class=True).calibrate(X[60:], y[60:])
    scores = 1 - model.predict_proba(X[60:])
    limits = [Threshold(scores[y[60:] == c, k], 0.2).value for k, c in enumerate("abc")]
    assert [stratum.label for stratum in conformal.strata_] == list("abc")
    assert [stratum.threshold for stratum in conformal.strata_] == limits
    assert conformal.threshold_ is None
    sets = pickle.loads(pickle.dumps(conformal)).predict_set(X[60:])
    assert_array_equal(sets, scores <= limits)
    assert_array_equal(conformal.p_values(X[60:]) > 0.2, sets)


@pytest.mark.parametrize("classes", [2, 3])
def test_a_classifier_without_probabilities_is_scored_by_its_decisions(wine, classes):
    X, y = wine[0][:, :3], wine[1] % classes
    model = RidgeClassifier().fit(X[:79], y[:79])
    sets = Conformal(model, 0.1).calibrate(X[79:], y[79:]).predict_set(X[79:])
    assert sets[np.arange(99), y[79:]].sum() == 90
    single = sets.sum(1) == 1
    assert single.mean() > 0.5
    assert_array_equal(sets[single].argmax(1), model.predict(X[79:])[single])
    with pytest.raises(ValueError, match="aps needs probabilities, which RidgeClassifier lacks"):
        Conformal(model, 0.1, method="aps").calibrate(X[79:], y[79:])


def test_bare_probabilities_with_classes_in_any_order():
    probabilities = [[0.9, 0.1], [0.3, 0.7], [0.6, 0.4]]
    conformal = Conformal(None, 0.25, classes=[5, 2]).calibrate(probabilities, [5, 2, 5])
    assert conformal.threshold_ == pytest.approx(0.4)
    assert_array_equal(conformal.predict_set([[0.8, 0.2], [0.5, 0.5]]), [[1, 0], [0, 0]])


def test_bare_numbers_with_groups_spreads_and_quantiles():
    zeros, y = np.zeros(6), [1, 2, 3, 10, 20, 30]
    grouped = Conformal(None, 0.25).calibrate(zeros, y, groups=[1, 1, 1, 2, 2, 2])
    intervals = grouped.predict_interval(zeros[:3], groups=[2.0, 1.0, 3.0])
    assert_array_equal(intervals[:, 1], [30, 3, np.inf])

    spread = Conformal(None, 0.25).calibrate(zeros, y, spreads=y)
    assert_array_equal(spread.predict_interval([1], spreads=[4]), [[-3, 5]])

    quantiles = Conformal(None, 0.25).calibrate([[-2, 2]] * 3, [0, 1, -1])
    assert_array_equal(quantiles.predict_interval([[0, 5], [0, 1]]), [[1, 4], [np.nan, np.nan]])


def test_a_pair_of_quantile_regressors(concrete):
    X, y = concrete
    pair = [
        DRORegressor(loss=f"quantile:{t}", radius=0.01).fit(X[:500], y[:500]) for t in (0.1, 0.9)
    ]
    intervals = Conformal(pair, 0.2).calibrate(X[500:999], y[500:999]).predict_interval(X[500:999])
    assert covered(intervals + [-1e-9, 1e-9], y[500:999]).sum() == 400


def test_shift_proof_intervals_survive_the_adversary(concrete):
    X, y = concrete
    model = DRORegressor().fit(X[:300], y[:300])
    moved = wdro.worst_case(model, X[700:], y[700:], radius=0.5)

    def coverage(shift):
        conformal = Conformal(model, 0.1, shift=shift).calibrate(X[300:700], y[300:700])
        return covered(conformal.predict_interval(moved.X), moved.y) @ moved.weight

    assert coverage(None) < 0.85 and coverage(0.5) >= 0.9


def test_a_later_fit_leaves_the_calibration_alone(cancer):
    X, y = cancer
    model = DROClassifier(radius=0.1).fit(X[:300], y[:300])
    conformal = Conformal(model, 0.1).calibrate(X[300:], y[300:])
    sets = conformal.predict_set(X)
    model.fit(X[:, :2], y)
    assert_array_equal(conformal.predict_set(X), sets)


def test_jackknife_plus_is_its_definition(concrete):
    X, y, new = concrete[0][:39], concrete[1][:39], concrete[0][100:105]
    model = DRORegressor(radius=0.1, cost="l2")
    uppers = []
    for row in range(39):
        model.fit(np.delete(X, row, 0), np.delete(y, row))
        uppers.append(model.predict(new) + abs(y[row] - model.predict(X[[row]])))
    intervals = wdro.refit_sets(model, X, y, new, 0.1, refit="jackknife+")
    assert_allclose(intervals[:, 1], np.sort(uppers, 0)[35], rtol=1e-6)


@pytest.mark.parametrize("refit", ["full", "cv+:5"])
def test_refitted_sets_cover(wine, refit):
    X, y = wine
    sets = wdro.refit_sets(DROClassifier(radius=0.1), X[:120], y[:120], X[120:], 0.1, refit=refit)
    assert sets[np.arange(58), y[120:]].mean() > 0.8 and sets.sum(1).mean() < 1.1


def test_refusals(cancer):
    X, y = cancer
    ours = DROClassifier(radius=0.1).fit(X[:300], y[:300])
    other = LogisticRegression().fit(X[:300, :2], y[:300])
    with pytest.raises(ValueError, match="were used to fit the model"):
        Conformal(ours, 0.1).calibrate(X[:300], y[:300])
    with pytest.raises(ValueError, match="need a model and its cost"):
        Conformal(other, 0.1, shift=0.1).calibrate(X[300:, :2], y[300:])
    with pytest.raises(ValueError, match="strictly between 0 and 1"):
        Conformal(ours, 1.5).calibrate(X[300:], y[300:])
    with pytest.raises(ValueError, match="the class 7 is not among"):
        Conformal(ours, 0.1).calibrate(X[300:302], [7, 7])
    with pytest.raises(ValueError, match="use predict_set"):
        Conformal(ours, 0.1).calibrate(X[300:], y[300:]).predict_interval(X)
    with pytest.raises(NotFittedError):
        Conformal(ours, 0.1).predict_set(X)
    with pytest.warns(UserWarning, match="needs 9 calibration rows"):
        assert Conformal(ours, 0.1).calibrate(X[300:308], y[300:308]).predict_set(X).all()
