"""The estimators' answers, the input that they take, and what they refuse."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LinearRegression, LogisticRegression

from wdro import DROClassifier, DRORegressor, MetricLearner


def test_order_one_is_ridge_at_the_matching_penalty(cancer):
    X, y = cancer
    model = DROClassifier(cost="l2", order=1, radius=0.02, scale="standard").fit(X, y)
    Z = (X - X.mean(0)) / X.std(0)
    C = np.linalg.norm(model.coef_) / (0.02 * len(y))
    ridge = LogisticRegression(C=C, solver="newton-cholesky", tol=1e-12).fit(Z, y)
    assert_allclose(model.scale_features(X), Z, atol=1e-12)
    assert_allclose(model.coef_, ridge.coef_, atol=1e-6)
    assert_allclose(model.decision_function(X), ridge.decision_function(Z), atol=1e-5)
    assert_allclose(model.predict_proba(X), ridge.predict_proba(Z), atol=1e-6)
    assert model.objective_ == model.certificate_.upper
    assert 0 <= model.certificate_.gap < 1e-8
    assert (model.radius_, model.order_, model.flip_cost_) == (0.02, 1, np.inf)
    assert (model.cost_.name, model.cost_.matrix, model.cv_curve_) == ("l2", None, [])


def test_radius_zero_is_least_squares(concrete):
    model = DRORegressor(radius=0, scale="none", cost="l2").fit(*concrete)
    plain = LinearRegression().fit(*concrete)
    assert_allclose(model.coef_, plain.coef_, rtol=1e-6)
    assert model.intercept_ == pytest.approx(plain.intercept_, rel=1e-6)


def test_a_quantile_leaves_its_share_below(concrete):
    X, y = concrete
    model = DRORegressor(loss="quantile:0.8", radius=1e-3).fit(X, y)
    assert np.mean(y <= model.predict(X)) == pytest.approx(0.8, abs=0.01)


def test_the_default_learns_the_cost_and_validates_the_radius(wine):
    model = DROClassifier().fit(*wine)
    curve = pd.DataFrame(model.cv_curve_)
    assert curve.radius.min() <= model.radius_ <= curve.radius.max()
    assert curve.accuracy.max() > 0.95
    assert model.cost_.name == "learned" and np.trace(model.cost_.matrix) == pytest.approx(13)
    assert model.coef_.shape == (3, 13) and model.fit_seconds_ > 0


def unaligned(X):
    array = np.zeros(X.nbytes + 1, np.uint8)[1:].view(float).reshape(X.shape)
    array[:] = X
    return array


def repeated_entries(X):
    half = sparse.csr_array(X / 2)
    parts = np.repeat(half.data, 2), np.repeat(half.indices, 2), 2 * half.indptr
    return sparse.csr_array(parts, shape=X.shape)


FORMS = {
    "fortran": np.asfortranarray,
    "strided": lambda X: np.repeat(X, 2, axis=1)[:, ::2],
    "reversed": lambda X: X[::-1].copy()[::-1],
    "big-endian": lambda X: X.astype(">f8"),
    "unaligned": unaligned,
    "float32": lambda X: X.astype(np.float32),
    "integers": lambda X: X.astype(np.int16),
    "list": np.ndarray.tolist,
    "frame": pd.DataFrame,
    "csr": sparse.csr_matrix,
    "csc": sparse.csc_array,
    "coo": sparse.coo_array,
    "repeated entries": repeated_entries,
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_the_rows_gives_one_model(wine, form):
    X, y = np.round(wine[0]), wine[1]
    model = DROClassifier(radius=0.05, cost="l2", scale="none")
    expected = model.fit(X, y).predict_proba(X)
    given = FORMS[form](X)
    assert_allclose(model.fit(given, y).predict_proba(given), expected, atol=1e-7)


@pytest.mark.parametrize(
    "classes",
    [["no", "yes"], [-1, 1], [False, True], [2.0, 7.0], [2**60, 2**60 + 1], np.uint8([3, 4])],
)
def test_labels_come_back_as_given(wine, classes):
    X, y, classes = wine[0], (wine[1] == 1).astype(int), np.array(classes)
    plain = DROClassifier(radius=0.1).fit(X, y)
    model = DROClassifier(radius=0.1).fit(X, classes[y])
    assert_array_equal(model.classes_, classes, strict=True)
    assert_array_equal(model.predict(X), classes[plain.predict(X)], strict=True)


def test_a_class_without_weight_is_left_out(wine):
    X, y = wine
    weighted = DROClassifier().fit(X, y, sample_weight=y != 0)
    removed = DROClassifier().fit(X[y != 0], y[y != 0])
    assert_array_equal(weighted.classes_, [1, 2])
    assert_array_equal(weighted.predict(X), removed.predict(X))
    assert_allclose(weighted.coef_, removed.coef_, atol=1e-9)


def test_a_cost_can_be_given_or_taught_by_other_rows(wine):
    X, y = wine
    learned = DROClassifier(radius=0.1).fit(X, y)
    given = DROClassifier(radius=0.1, cost=learned.cost_.matrix).fit(X, y)
    taught = DROClassifier(radius=0.1, cost_rows=(X, y)).fit(X, y)
    mistaught = DROClassifier(radius=0.1, cost_rows=(X, y[::-1])).fit(X, y)
    assert_allclose(given.coef_, learned.coef_, atol=1e-7)
    assert_allclose(taught.coef_, learned.coef_, atol=1e-7)
    assert abs(mistaught.objective_ - learned.objective_) > 1e-3


def test_the_rows_that_teach_the_cost_must_have_the_same_columns(wine):
    X, y = pd.DataFrame(wine[0][:, :2], columns=["a", "b"]), wine[1]
    with pytest.raises(ValueError, match="same order"):
        DROClassifier(cost_rows=(X[["b", "a"]], y)).fit(X, y)


def test_the_transformer_makes_the_cost_euclidean(wine):
    X, y = wine
    metric = MetricLearner(scale="none").fit(X, y)
    moves, images = X[1:] - X[0], metric.transform(X)
    squares = np.einsum("ij,jk,ik->i", moves, metric.cost_.matrix, moves)
    assert_allclose(((images[1:] - images[0]) ** 2).sum(1), squares)

    Z = MetricLearner().fit_transform(X, y)
    euclidean = DROClassifier(radius=0.1, cost="l2", scale="none").fit(Z, y)
    assert euclidean.objective_ == pytest.approx(DROClassifier(radius=0.1).fit(X, y).objective_)


def test_listed_pairs_teach_the_cost():
    X, pairs = [[0, 0], [0, 1], [1, 0], [1, 1]], [(0, 1, False), (0, 2, True)]
    metric = MetricLearner(pairs=pairs, max_condition=3).fit(X, [0, 0, 1, 1])
    assert_allclose(metric.cost_.matrix, np.diag([0.5, 1.5]), atol=1e-12)


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"radius": -1}, "the radius must be finite and not negative.*found -1"),
        ({"radius": "big"}, "unknown radius `big`; choose a number, cv or rwpi"),
        ({"cost": "l3"}, "unknown cost `l3`"),
        ({"cost": np.eye(2)}, "the cost is for 2 features but the rows have 13"),
        ({"order": 2}, "the multinomial loss is not offered at order 2"),
        ({"loss": "squared"}, "the squared loss is for DRORegressor"),
        ({"folds": 2.5}, "folds must be a whole number"),
        ({"folds": 3, "radius": 1}, "has no effect unless the radius is cv"),
        ({"fit_intercept": "no"}, "fit_intercept must be True or False"),
        ({"pairs": [(0, -1, 1)]}, "pairs must be all, knn:K, or rows"),
        ({"cost_rows": np.eye(3)}, "cost_rows must be a pair"),
        ({"radius": 0, "cost": "l2"}, "separable"),
    ],
)
def test_a_bad_parameter_is_a_value_error_that_leaves_no_model(wine, parameters, message):
    model = DROClassifier(radius=0.1).fit(*wine)
    with pytest.raises(ValueError, match=message):
        model.set_params(**{"radius": "cv", **parameters}).fit(*wine)
    with pytest.raises(NotFittedError):
        model.predict(wine[0])


def test_bad_rows_are_located(wine):
    X, y = wine
    spoilt, model = X.copy(), DROClassifier(radius=0.1).fit(X, y)
    spoilt[4, 2] = np.nan
    for attempt in (model.predict, lambda X: DROClassifier().fit(X, y)):
        with pytest.raises(ValueError, match="row 5, column 3 is NaN"):
            attempt(spoilt)
    with pytest.raises(ValueError, match="there are 178 rows but 177 targets"):
        model.fit(X, y[1:])
    with pytest.raises(ValueError, match="none missing"):
        model.fit(X, ["a", None] * 89)
