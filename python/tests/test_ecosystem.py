"""The estimators among scikit-learn's tools, MAPIE, pickle, joblib and Dask."""

import pickle

import joblib
import numpy as np
import pytest
from distributed import Client, LocalCluster
from mapie.classification import SplitConformalClassifier
from mapie.regression import SplitConformalRegressor
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import estimator_checks

from wdro import Conformal, DROClassifier, DRORegressor, MetricLearner

ESTIMATORS = [DROClassifier(), DRORegressor(), MetricLearner()]
VARIANTS = [
    DROClassifier(loss="hinge", radius=0.1),
    DROClassifier(cost="linf", order=1, radius=0.1),
    DRORegressor(loss="quantile:0.5"),
    MetricLearner(regression=True),
]


@pytest.mark.parametrize("estimator", ESTIMATORS + VARIANTS, ids=repr)
def test_every_check_of_scikit_learn_passes(estimator, monkeypatch):
    # Without this, the check of the array API skips itself.
    monkeypatch.setenv("SCIPY_ARRAY_API", "1")
    results = estimator_checks.check_estimator(estimator, on_fail=None)
    assert len(results) > 40
    assert [result for result in results if result["status"] != "passed"] == []


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=repr)
def test_column_names_are_checked_as_in_scikit_learn(estimator):
    estimator_checks.check_dataframe_column_names_consistency(repr(estimator), estimator)


def test_pipelines(wine):
    X, y = wine
    outside = make_pipeline(StandardScaler(), DROClassifier(scale="none", radius=0.1)).fit(X, y)
    inside = DROClassifier(scale="standard", radius=0.1).fit(X, y)
    assert_allclose(outside.predict_proba(X), inside.predict_proba(X), atol=1e-8)
    neighbours = make_pipeline(MetricLearner(), KNeighborsClassifier()).fit(X[:120], y[:120])
    assert neighbours.score(X[120:], y[120:]) > 0.93


def search(X, y):
    grid = {"radius": np.array([0.01, 0.1, 10]), "cost": ["l2", "learned"]}
    return GridSearchCV(DROClassifier(), grid, cv=3, n_jobs=2, error_score="raise").fit(X, y)


def test_a_grid_search_is_the_same_on_threads_processes_and_a_cluster(cancer):
    with joblib.parallel_config("threading"):
        threads = search(*cancer)
    assert threads.best_params_["radius"] < 10 and threads.best_score_ > 0.96
    processes = search(*cancer)
    local = {"host": "127.0.0.1", "dashboard_address": None, "worker_dashboard_address": None}
    cluster = LocalCluster(n_workers=2, threads_per_worker=1, **local)
    with cluster, Client(cluster) as client, joblib.parallel_config("dask"):
        spread = search(*cancer)
        remote = client.submit(DROClassifier().fit, *cancer).result()
    for other in (processes, spread):
        assert_array_equal(*(s.cv_results_["mean_test_score"] for s in (other, threads)))
    assert_array_equal(remote.coef_, DROClassifier().fit(*cancer).coef_)


def test_a_pickle_keeps_every_bit(wine):
    X, y = wine[0], np.array(["c", "b", "a"])[wine[1]]
    model = DROClassifier().fit(X, y)
    copy = pickle.loads(pickle.dumps(model))
    assert_array_equal(copy.predict_proba(X), model.predict_proba(X))
    assert_array_equal(copy.classes_, model.classes_, strict=True)
    assert (copy.certificate_, copy.cv_curve_) == (model.certificate_, model.cv_curve_)


def test_mapie_wraps_the_regressor_and_agrees(concrete):
    X, y = concrete
    model = DRORegressor().fit(X[:500], y[:500])
    theirs = SplitConformalRegressor(model, confidence_level=0.9)
    expected = theirs.conformalize(X[500:900], y[500:900]).predict_interval(X[900:])[1]
    ours = Conformal(model, 0.1).calibrate(X[500:900], y[500:900])
    assert_allclose(ours.predict_interval(X[900:]), expected[:, :, 0])


def test_mapie_wraps_the_classifier_and_agrees(cancer):
    X, y = cancer
    model = DROClassifier().fit(X[:200], y[:200])
    theirs = SplitConformalClassifier(estimator=model, confidence_level=0.9)
    expected = theirs.conformalize(X[200:399], y[200:399]).predict_set(X[400:])[1]
    ours = Conformal(model, 0.1).calibrate(X[200:399], y[200:399])
    assert_array_equal(ours.predict_set(X[400:]), expected[:, :, 0])
