"""Every loss and cost, and the metric's SDP, beside `dro` and cvxpy with Clarabel."""

import functools
import importlib
import importlib.util
import math
import sys
import types
import warnings
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import cvxpy as cp
import numpy as np

import wdro

from .data import Data, Floats, Problem, clusters, gaussian
from .harness import Attempt, Row, attempt, best_time

#: The transport norm of each cost, and its dual.
NORMS = {"l2": (2, 2), "l1": (1, math.inf), "linf": (math.inf, 1), "lp:3": (3, 1.5)}
#: A peer always gets this many seconds, and otherwise enough to show whether the target holds.
PATIENCE = 10.0

#: The peers use one thread, so each runs once.
_attempts: dict[str, Attempt] = {}


class Model(NamedTuple):
    """A robust problem, in the words of our options."""

    loss: str = "logistic"
    cost: str = "l2"
    order: int = 1
    radius: float = 0.01
    flip_cost: float = math.inf
    fit_intercept: bool = True

    def __str__(self) -> str:
        flips = f", κ = {self.flip_cost:g}" if self.flip_cost < math.inf else ""
        return f"{self.loss}, {self.cost}, order {self.order}{flips}"

    def ours(self) -> wdro.DROClassifier | wdro.DRORegressor:
        options: dict[str, Any] = self._asdict() | {"scale": "none"}
        if self.loss in ("logistic", "hinge"):
            return wdro.DROClassifier(**options)
        del options["flip_cost"]
        return wdro.DRORegressor(**options)


@functools.cache
def wasserstein_dro() -> Any:
    """The class from `dro`, loaded without the package's root, which imports torch."""
    spec = importlib.util.find_spec("dro")
    if spec is None or not spec.submodule_search_locations:
        raise ModuleNotFoundError("install the peer with `pip install --no-deps dro`")
    root = spec.submodule_search_locations[0]
    for name, path in (("dro", root), ("dro.linear_model", f"{root}/linear_model")):
        sys.modules[name] = types.ModuleType(name)
        sys.modules[name].__path__ = [path]
    return importlib.import_module("dro.linear_model.wasserstein_dro").WassersteinDRO


def by_dro(model: Model, x: Floats, y: Floats) -> float:
    kind = {"logistic": "logistic", "hinge": "svm", "squared": "ols"}[model.loss]
    peer = wasserstein_dro()(x.shape[1], kind, fit_intercept=model.fit_intercept)
    budget = model.radius**model.order
    peer.update({"eps": budget, "p": NORMS[model.cost][0], "kappa": model.flip_cost})
    peer.fit(x, y)
    # For least squares it reports the root of the loss.
    return float(peer.robust_obj ** (2 if model.loss == "squared" else 1))


def minimum(objective: Any, constraints: list[Any]) -> float:
    return float(cp.Problem(cp.Minimize(objective), constraints).solve(solver="CLARABEL"))


def multinomial(model: Model, x: Floats, y: Floats) -> float:
    own = np.unique(y) == y[:, None]
    classes = own.shape[1]
    w, b = cp.Variable((x.shape[1], classes)), cp.Variable((1, classes))
    scores, slope = x @ w + np.ones((len(y), 1)) @ b, cp.Variable()
    loss = cp.mean(cp.log_sum_exp(scores, axis=1) - cp.sum(cp.multiply(own, scores), axis=1))
    gaps = [w[:, j] - w[:, k] for j in range(classes) for k in range(j)]
    rules = [cp.norm(gap, NORMS[model.cost][1]) <= slope for gap in gaps]
    return minimum(loss + model.radius * slope, [*rules, w[:, 0] == 0, b[0, 0] == 0])


def by_cvxpy(model: Model, x: Floats, y: Floats) -> float:
    """The quantile loss, or the hinge loss at order 2."""
    w, b = cp.Variable(x.shape[1]), cp.Variable()
    scores, slope = x @ w + b, cp.norm(w, NORMS[model.cost][1])
    if model.loss == "hinge":
        tau, bound = cp.Variable(), cp.Variable()
        loss = cp.mean(cp.pos(1 + tau - cp.multiply(y, scores)))
        return minimum(loss + model.radius**2 * cp.quad_over_lin(bound, 4 * tau), [slope <= bound])
    level = float(model.loss.removeprefix("quantile:"))
    loss = cp.mean(cp.maximum(level * (y - scores), (1 - level) * (scores - y)))
    return minimum(loss + model.radius * max(level, 1 - level) * slope, [])


def beside(
    case: str, ours: Callable[[], float], peer: str, theirs: Callable[[], float], target: float
) -> Row:
    """Times both sides, each of which returns its optimal value."""
    optimum, seconds = ours(), best_time(ours)
    if case not in _attempts:
        with warnings.catch_warnings(action="ignore"):
            _attempts[case] = attempt(theirs, max(PATIENCE, 1.5 * target * seconds))
    peer_seconds, answer, stopped = _attempts[case]
    difference = abs(answer - optimum) / max(1, optimum)
    if difference > 1e-4:
        raise AssertionError(f"{case}: our optimum is {optimum}, and the peer's {answer}")
    extra = {"optima differ by": "–" if math.isnan(answer) else f"{difference:.0e}"}
    return Row(case, seconds, peer, peer_seconds, target, stopped, extra)


def compare(problem: Problem, model: Model, large: float, small: float) -> Row:
    """The target is `large` past 4,000 rows, and otherwise `small`."""
    (_, x, y), estimator = problem, model.ours()
    if model.loss == "logistic" and len(np.unique(y)) > 2:
        peer, solve = "cvxpy", multinomial
    elif model.loss.startswith("quantile") or (model.loss, model.order) == ("hinge", 2):
        peer, solve = "cvxpy", by_cvxpy
    else:
        peer, solve = "dro", by_dro
        wasserstein_dro()
    optimum = estimator.fit(x, y).objective_

    def ours() -> float:
        estimator.fit(x, y)
        return optimum

    target = large if len(y) > 4000 else small
    return beside(f"{problem}: {model}", ours, peer, lambda: solve(model, x, y), target)


def logistic(data: Data) -> Iterator[Row]:
    for problem in data.problems("spambase", "magic", "MiniBooNE"):
        yield compare(problem, Model(), 500, 500)
    cancer, *larger = data.problems("breast_cancer", "spambase", "magic")
    for problem in (cancer.head(40), cancer, *larger):
        for model in (Model(flip_cost=1), Model(cost="l1"), Model(cost="linf")):
            yield compare(problem, model, 200, 30)
    yield compare(larger[0], Model(cost="lp:3"), 200, 30)
    published = Model(cost="l1", radius=0.1, flip_cost=1, fit_intercept=False)
    yield compare(gaussian("Gaussian", 10_000, 100), published, 200, 30)
    many = [clusters(rows, 16, 26) for rows in (4000, 20_000)]
    for problem in (*data.problems("wine", "digits"), *many):
        yield compare(problem, Model(), 200, 30)


def other_losses(data: Data) -> Iterator[Row]:
    hinge, squared = Model("hinge"), Model("squared", order=2, radius=0.05)
    for problem in data.problems("breast_cancer", "spambase", "magic"):
        for model in (hinge, hinge._replace(flip_cost=1), hinge._replace(order=2, radius=0.1)):
            yield compare(problem, model, 50, 20)
    for problem in data.problems("concrete", "casp"):
        for model in (squared, squared._replace(cost="linf"), Model("quantile:0.9", radius=0.05)):
            yield compare(problem, model, 50, 20)


def metric(data: Data) -> Iterator[Row]:
    """Our time includes the scatter of the pairs, which the peer is given."""
    ((_, x, y),) = data.problems("spambase")
    learner = wdro.MetricLearner(scale="none", pairs="all", max_condition=4)

    def scatter(rows: Floats) -> Floats:
        return np.asarray(len(rows) ** 2 * np.cov(rows.T, bias=True))

    similar = scatter(x[y > 0]) + scatter(x[y < 0])
    dissimilar, identity = scatter(x) - similar, np.eye(x.shape[1])

    def theirs() -> float:
        cost, floor = cp.Variable(identity.shape, symmetric=True), cp.Variable(nonneg=True)
        spread, unit = (cp.trace(part @ cost) for part in (similar, dissimilar)), dissimilar.trace()
        within, between = spread
        rules = [between >= unit, cost >> floor * identity, cost << 4 * floor * identity]
        return minimum(within / unit, rules)

    def ours() -> float:
        return learner.fit(x, y).cost_.ratio or math.nan

    yield beside("spambase, all pairs, d = 57, c = 4", ours, "cvxpy", theirs, target=1000)
