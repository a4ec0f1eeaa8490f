"""The worst case for a fitted model."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss

import wdro
from wdro import DROClassifier, DRORegressor


def test_the_worst_rows_inflict_the_objective(cancer):
    X, y = cancer[0], np.where(cancer[1] == cancer[1][0], "first", "other")
    model = DROClassifier(radius=0.2).fit(X, y)
    (found,), worst = wdro.stress(model, X, y), wdro.worst_case(model, X, y)
    inflicted = log_loss(worst.y, model.predict_proba(worst.X), sample_weight=worst.weight)
    assert [found.worst_loss, worst.loss, inflicted] == pytest.approx([model.objective_] * 3)
    assert worst.attained and worst.weight @ worst.distance**2 == pytest.approx(0.2**2)
    assert (worst.y == y[worst.source]).all()
    assert found.best_error < found.error < found.worst_error
    assert found.error == pytest.approx(1 - model.score(X, y)) and not found.searched


def test_a_search_is_labelled(cancer):
    X, y = cancer[0][:40, :2], cancer[1][:40]
    (found,) = wdro.stress(DROClassifier(cost="quadratic", radius=0.1).fit(X, y), X, y)
    assert found.searched and found.worst_loss > found.loss


def test_least_squares_has_a_closed_form(concrete):
    X, y = concrete
    model = DRORegressor(radius=0.1, cost="l2").fit(X, y)
    rmse, slope = np.sqrt(np.mean((y - model.predict(X)) ** 2)), np.linalg.norm(model.coef_)
    for found in wdro.stress(model, X, y, [0, 0.5, 2]):
        assert found.worst_loss == pytest.approx((rmse + found.radius * slope) ** 2)
        assert found.worst_error is None


def test_another_linear_model_can_be_adopted(cancer):
    X, y = cancer[0][:, :3], cancer[1]
    other = LogisticRegression().fit(X, y)
    with pytest.raises(ValueError, match="adopt"):
        wdro.stress(other, X, y, 0.1)
    model = DROClassifier(scale="none", cost="l2").adopt(X, y, other.coef_, other.intercept_)
    (found,) = wdro.stress(model, X, y, 0.1, order=1)
    expected = log_loss(y, other.predict_proba(X)) + 0.1 * np.linalg.norm(other.coef_)
    assert found.worst_loss == pytest.approx(expected)
    assert model.certificate_ is None
