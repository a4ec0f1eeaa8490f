"""Split conformal against MAPIE and crepes, and full conformal against refits from scratch."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import crepes
import numpy as np
from mapie.classification import SplitConformalClassifier
from mapie.regression import SplitConformalRegressor
from numpy.typing import NDArray
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.linear_model import LogisticRegression

import wdro

from .data import Data, Floats, Problem, clusters
from .harness import Row, best_time, clock, duration, figure

ALPHA = 0.1
CLASSES = np.arange(10)
#: crepes counts the calibration scores for every row and class, which takes minutes past this.
CREPES_CLASS_ROWS = 1_000
#: MAPIE also admits a class that scores this far above the threshold.
MAPIE_SLACK = 1e-8
NEW_ROWS = 200
#: How many of the new rows are also refitted from scratch.
REFITTED_ROWS = 10
#: A search for the two ends of an interval by bisection, to the precision of ours.
BISECTIONS = 2 * 14


class _Probabilities(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A fitted model whose features are its probabilities, so that no model is timed."""

    def fit(self) -> "_Probabilities":
        self.classes_, self.n_features_in_ = CLASSES, len(CLASSES)
        return self

    def predict_proba(self, x: Floats) -> Floats:
        return x

    def predict(self, x: Floats) -> NDArray[np.intp]:
        return np.asarray(x.argmax(axis=1))


class _Values(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """The same for a regression."""

    def fit(self) -> "_Values":
        self.n_features_in_ = 1
        return self

    def predict(self, x: Floats) -> Floats:
        return x[:, 0]


class _NoDraws(np.random.RandomState):
    """MAPIE always randomises APS's calibration scores. Draws of zero give the plain ones."""

    def uniform(self, *_: Any, size: Any = None, **__: Any) -> Any:
        return np.zeros(size)

    def __deepcopy__(self, _: object) -> "_NoDraws":
        return self


def split_rows(_: Data) -> Iterator[Row]:
    """Calibrating on some rows' predictions, and then predicting as many."""
    for rows in (1_000, 100_000, 1_000_000):
        yield _intervals(rows)
    for method in ("lac", "aps"):
        for rows in (1_000, 100_000):
            yield _sets(method, rows)


def _against(case: str, ours: Callable[[], object], peers: dict[str, Callable[[], object]]) -> Row:
    seconds = {name: best_time(job, budget=0.15) for name, job in peers.items()}
    fastest = min(seconds, key=seconds.__getitem__)
    extra = {"MAPIE": duration(seconds["MAPIE"])}
    return Row(case, best_time(ours, budget=0.15), fastest, seconds[fastest], 5, extra=extra)


def _intervals(rows: int) -> Row:
    held, noise, new = np.random.default_rng(rows).standard_normal((3, rows))
    y = held + noise

    def ours() -> Floats:
        return wdro.Conformal(None, ALPHA).calibrate(held, y).predict_interval(new)

    def by_mapie() -> Any:
        peer = SplitConformalRegressor(_Values().fit(), 1 - ALPHA)
        return peer.conformalize(held[:, None], y).predict_interval(new[:, None])[1][:, :, 0]

    def by_crepes() -> Any:
        return crepes.ConformalRegressor().fit(y - held).predict_int(new, confidence=1 - ALPHA)

    # The half-width of these intervals is the threshold.
    for peer in (by_mapie, by_crepes):
        np.testing.assert_allclose(ours(), peer(), rtol=0, atol=1e-12)
    return _against(f"residual, {rows:,} rows", ours, {"MAPIE": by_mapie, "crepes": by_crepes})


def _sets(method: str, rows: int) -> Row:
    random = np.random.default_rng(rows)
    held, new = softmax(2 * random.standard_normal((2, rows, len(CLASSES))), axis=2)
    y = (held.cumsum(axis=1) < random.random((rows, 1))).sum(axis=1)

    def ours() -> tuple[Any, Any]:
        sets = wdro.Conformal(None, ALPHA, method=method, classes=CLASSES).calibrate(held, y)
        return sets, sets.predict_set(new)

    def by_mapie() -> tuple[Any, Any]:
        model = _Probabilities().fit()
        peer = SplitConformalClassifier(model, 1 - ALPHA, method, random_state=_NoDraws())
        return peer, peer.conformalize(held, y).predict_set(new)[1][:, :, 0]

    def by_crepes() -> Any:
        peer = crepes.ConformalClassifier().fit(1 - held[np.arange(rows), y])
        return peer.predict_set(1 - new, confidence=1 - ALPHA, smoothing=False)

    (calibrated, found), (peer, expected) = ours(), by_mapie()
    threshold = calibrated.threshold_
    np.testing.assert_allclose(threshold, peer._mapie_classifier.quantiles_[0], rtol=1e-12)
    scores = 1 - new if method == "lac" else np.sort(new)[:, ::-1].cumsum(axis=1)
    clear = (abs(scores - threshold) > MAPIE_SLACK).all(axis=1)
    np.testing.assert_array_equal(found[clear], expected[clear])

    peers: dict[str, Callable[[], object]] = {"MAPIE": by_mapie}
    if method == "lac" and rows <= CREPES_CLASS_ROWS:
        peers["crepes"] = by_crepes
    name = "1 − p" if method == "lac" else "APS"
    return _against(f"{name}, {len(CLASSES)} classes, {rows:,} rows", ours, peers)


def full_set_rows(data: Data) -> Iterator[Row]:
    """The time for each new row, with our one shared fit counted, against cold fits of ours."""
    cancer, spam, magic = data.problems("breast_cancer", "spambase", "magic")
    for problem, rows in (
        (magic, 100),
        (cancer, 369),
        (magic, 1_000),
        (spam, 4_000),
        (magic, 18_000),
    ):
        for order, radius in ((1, 0.01), (2, 0.1)):
            yield _full_sets(*_deal(problem, rows), order, radius)
    yield _full_sets(*_deal(clusters(1_000, 10, 3), 500), 1, 0.01)


def full_interval_rows(data: Data) -> Iterator[Row]:
    """The same for a regression."""
    (concrete,) = data.problems("concrete")
    for rows in (100, 800):
        yield _full_intervals(*_deal(concrete, rows))


def _deal(problem: Problem, rows: int) -> tuple[Problem, Floats]:
    """So many random rows to fit, and other rows to predict."""
    order = np.random.default_rng(0).permutation(len(problem.y))
    shuffled = Problem(problem.name, problem.x[order], problem.y[order])
    return shuffled.head(rows), shuffled.x[-NEW_ROWS:].copy()


def _conforms(model: Any, known: Problem, row: Floats, target: float) -> bool:
    """Full conformal prediction by its definition."""
    x, y = np.vstack([known.x, row]), np.append(known.y, target)
    model.fit(x, y)
    if hasattr(model, "classes_"):
        scores = 1 - model.predict_proba(x)[np.arange(len(y)), model.classes_.searchsorted(y)]
    else:
        scores = abs(y - model.predict(x))
    return bool((scores < scores[-1]).sum() < math.ceil(round((1 - ALPHA) * len(y), 6)))


def _full_time(model: Any, known: Problem, new: Floats) -> tuple[Any, float]:
    ours = partial(wdro.refit_sets, model, known.x, known.y, new, ALPHA, refit="full")
    return ours(), best_time(ours, budget=0.1) / len(new)


def _full_sets(known: Problem, new: Floats, order: int, radius: float) -> Row:
    model = wdro.DROClassifier(cost="l2", scale="none", order=order, radius=radius)
    found, seconds = _full_time(model, known, new)
    labels = np.unique(known.y)

    def from_scratch(model: Any, rows: int) -> list[list[bool]]:
        return [[_conforms(model, known, row, label) for label in labels] for row in new[:rows]]

    np.testing.assert_array_equal(found[:REFITTED_ROWS], from_scratch(model, REFITTED_ROWS))
    cold = best_time(partial(from_scratch, model, REFITTED_ROWS), budget=0.1) / REFITTED_ROWS
    # Ridge at this strength is our problem at order 1, and the nearest thing to it at order 2.
    strength = np.linalg.norm(model.coef_) / (radius * len(known.y))
    ridges = (LogisticRegression(C=strength, solver=name) for name in ("newton-cholesky", "lbfgs"))
    ridge = min(clock(partial(from_scratch, ridge, 1)) for ridge in ridges for _ in range(2))
    extra = {"against scikit-learn refits": f"{figure(ridge / seconds)}×"}
    return Row(f"{known}, order {order}", seconds, "cold refits", cold, 20, extra=extra)


def _full_intervals(known: Problem, new: Floats) -> Row:
    """The peer tries a grid of targets, which is the usual way; bisection is shown beside it."""
    model = wdro.DRORegressor(cost="l2", scale="none", radius=0.01)
    found, seconds = _full_time(model, known, new)
    for row, (lower, upper) in zip(new[:REFITTED_ROWS], found, strict=False):
        step = 1e-3 * (upper - lower)
        targets = (lower - step, lower + step, upper - step, upper + step)
        inside = [_conforms(model, known, row, target) for target in targets]
        np.testing.assert_array_equal(inside, [False, True, True, False])
    grid = np.linspace(known.y.min(), known.y.max(), 100)
    cold = best_time(lambda: [_conforms(model, known, new[0], y) for y in grid], budget=0.1)
    extra = {"against bisection": f"{figure(cold * BISECTIONS / len(grid) / seconds)}×"}
    return Row(f"{known}, squared", seconds, "cold refits of 100 targets", cold, 20, extra=extra)
