"""Logistic regression with a quadratic cost, beside scikit-learn.

At order 1 the robust fit is a ridge fit, so both sides solve the same problem once scikit-learn
is handed C = ‖w‖/(r·n) from our solution.
"""

import functools
import math
import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.linear_model import LogisticRegression, LogisticRegressionCV

import wdro

from .data import Data, Floats, Problem, gaussian, z_scores
from .harness import Row, best_time, clock, duration, figure, race

RADIUS = 0.01
ACCURACY = 1e-8
FOLDS, GRID = 10, 25

#: The fastest accurate estimator for each case, which is the same at any thread count.
_tuned: dict[str, list[LogisticRegression]] = {}


def robust(**options: Any) -> wdro.DROClassifier:
    """Our estimator, with no scaling and no cross-validation unless they are asked for."""
    plain: dict[str, Any] = {"cost": "l2", "order": 1, "radius": RADIUS, "scale": "none"}
    return wdro.DROClassifier(**plain | options)


def accurate_peers(
    problem: Problem, radius: float, slope: float, optimum: float
) -> Iterator[LogisticRegression]:
    """Each solver at its loosest accurate tolerance, unless it is far behind an earlier one."""
    _, x, y = problem
    wide, fastest = x.shape[1] > 5000, math.inf
    for solver in ("lbfgs", "liblinear", *(() if wide else ("newton-cholesky",))):
        for tolerance in np.logspace(-1, -12, 23):
            peer = LogisticRegression(
                C=slope / (radius * len(y)), solver=solver, tol=tolerance, max_iter=5000
            )
            # liblinear penalises the intercept, less so the larger this is.
            peer.intercept_scaling = 100
            seconds = clock(functools.partial(peer.fit, x, y))
            w, margins = peer.coef_[0], y * peer.decision_function(x)
            if np.logaddexp(0, -margins).mean() + radius * np.linalg.norm(w) < optimum + ACCURACY:
                fastest = min(fastest, seconds)
                yield peer
                break
            if seconds > 1.5 * fastest + 0.002:
                break


def compare(
    problem: Problem, target: float | None, radius: float = RADIUS, metric: Floats | None = None
) -> Row:
    _, x, y = problem
    model = robust(radius=radius, cost="l2" if metric is None else metric).fit(x, y)
    inside: list[float] = []

    def ours() -> None:
        inside.append(model.fit(x, y).fit_seconds_ or math.nan)

    def rows() -> Any:
        """With Λ = WWᵀ the problem is the Euclidean one in Wᵀx."""
        return x if metric is None else x @ np.linalg.cholesky(metric)

    def theirs(peer: LogisticRegression) -> None:
        peer.fit(rows(), y)

    case, w = str(problem), model.coef_[0]
    if metric is not None:
        case, w = f"{case}, a full Λ", np.linalg.solve(np.linalg.cholesky(metric), w)
    with warnings.catch_warnings(action="ignore"):
        if case not in _tuned:
            same, slope = Problem(case, rows(), y), float(np.linalg.norm(w))
            _tuned[case] = list(accurate_peers(same, radius, slope, model.objective_))
        peers = _tuned[case]
        seconds, *times = race(ours, *(functools.partial(theirs, peer) for peer in peers))
    extra = {"in the library": duration(min(inside)), "Gram products": "–"}
    if isinstance(x, np.ndarray) and len(x) > x.shape[1]:
        extra["Gram products"] = figure(min(inside) / best_time(lambda: x.T @ x, budget=0.1))
    return Row(case, seconds, peers[np.argmin(times)].solver, min(times), target, extra=extra)


def dense_problems(data: Data) -> list[Problem]:
    real = data.problems("breast_cancer", "spambase", "magic", "MiniBooNE")
    return [real[0].head(40), *real, gaussian("Gaussian", 10_000, 100)]


def order_one(data: Data) -> Iterator[Row]:
    for problem in dense_problems(data):
        yield compare(problem, target=4)
    for problem in data.problems("spambase"):
        metric = wdro.MetricLearner(scale="none").fit(problem.x, problem.y).cost_.matrix
        yield compare(problem, target=4, metric=metric)
    for problem in data.problems("a9a.t", "w8a"):
        yield compare(problem, target=2, radius=0.001)


def shapes(_: Data) -> Iterator[Row]:
    def correlated(x: Floats) -> Floats:
        return z_scores(0.1 * x + x[:, :1])

    yield compare(gaussian("tiny", 12, 2, signal=3), None)
    yield compare(gaussian("tall", 1_250_000, 50, signal=2), None)
    yield compare(gaussian("wide", 100, 20_000, signal=3), None, radius=0.5)
    yield compare(gaussian("many columns", 5000, 2000, signal=3), None, radius=0.05)
    yield compare(gaussian("correlation 0.99", 20_000, 60, signal=8, mix=correlated), None, 0.001)
    yield compare(gaussian("0.5% positive", 100_000, 30, offset=-5.8), None, radius=0.001)
    yield compare(gaussian("nearly separable", 20_000, 40, signal=100), None, radius=1e-5)


def order_two(data: Data) -> Iterator[Row]:
    """Order 2 beside our own order 1. The 40 rows are separable, so some sit on the kink."""
    for problem in dense_problems(data):
        _, x, y = problem
        first, second, on_kink = robust(), robust(order=2, radius=0.1), len(y) == 40
        seconds, before = race(*(functools.partial(model.fit, x, y) for model in (second, first)))
        case = f"{problem}, rows on the kink" if on_kink else str(problem)
        yield Row(case, seconds, "our order 1", before, target=1 / 10 if on_kink else 1 / 3)


def cross_validated(data: Data) -> Iterator[Row]:
    """Ten folds and 25 grid points on both sides, each at its own default tolerance."""
    for problem in data.problems("breast_cancer", "spambase", "magic"):
        _, x, y = problem
        solvers = ("lbfgs", "newton-cholesky")
        models = [robust(radius="cv", order=order, folds=FOLDS, grid=GRID) for order in (1, 2)]
        models += [
            LogisticRegressionCV(Cs=GRID, cv=FOLDS, solver=solver, scoring="neg_log_loss")
            for solver in solvers
        ]
        with warnings.catch_warnings(action="ignore"):
            first, second, *times = race(*(functools.partial(m.fit, x, y) for m in models))
        for order, seconds in ((1, first), (2, second)):
            solver = solvers[np.argmin(times)]
            yield Row(f"{problem}, order {order}", seconds, solver, min(times), target=10)
