"""Sets and intervals that hold the truth with a chosen probability, around any model."""

import json
import os
import warnings
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

from . import _core, _input, _labels
from ._base import RobustModel
from ._estimators import Seed, load
from ._input import Beside, Features, Floats, Labels, Said


class Stratum(NamedTuple):
    """Calibration rows that share a threshold."""

    group: str | None
    label: Any
    """Their class, if each has its own threshold."""
    threshold: float
    rank: int
    """The threshold's place among the rising scores, from one."""
    rows: float


class Conformal:
    """Split conformal prediction around a fitted estimator.

    Parameters
    ----------
    estimator : fitted estimator, pair of fitted regressors, or None
        Any classifier or regressor. A classifier without `predict_proba` is scored by its negated
        `decision_function`. A pair predicts a low and a high quantile. With None, every `X` holds
        predictions in place of features: a number or two quantiles for each row, or a column for
        each of `classes`.
    alpha : float
        The share of rows that may be missed.
    method : str, optional
        The score: "lac", "aps", "raps", "margin" or "given" for classes, and "residual",
        "studentised" or "quantile" for numbers. By default it is the plainest that fits the input.
    randomise : bool
        Whether to randomise APS or RAPS, which makes their sets smaller.
    per_class : bool
        Whether coverage must hold within each class.
    shift : float, optional
        Coverage then holds for every distribution within this Wasserstein radius, under the cost
        of the estimator, which must be a `DROClassifier` or a `DRORegressor`.
    shift_order : 1 or 2, optional
        The order of that distance; the estimator's own by default.
    classes : array, optional
        Without an estimator, the class of each column.
    random_state : int or a NumPy generator, optional
    """

    def __init__(
        self,
        estimator: Any,
        alpha: float,
        *,
        method: str | None = None,
        randomise: bool = False,
        per_class: bool = False,
        shift: float | None = None,
        shift_order: int | None = None,
        classes: ArrayLike | None = None,
        random_state: Seed = None,
    ) -> None:
        self.estimator = estimator
        self.alpha = alpha
        self.method = method
        self.randomise = randomise
        self.per_class = per_class
        self.shift = shift
        self.shift_order = shift_order
        self.classes = classes
        self.random_state = random_state
        self._calibration: _core.Calibration | _core.Calibrated | None = None
        #: The estimator as it was at calibration, if it is ours and the core answers for it.
        self._ours: RobustModel | None = None
        self.classes_: Labels | None = None

    def calibrate(
        self,
        X: Features,
        y: ArrayLike,
        *,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
        shift_weights: ArrayLike | None = None,
        spreads: ArrayLike | None = None,
    ) -> Self:
        """Find the thresholds, from rows that the estimator has not seen.

        A `sample_weight` of k counts as k copies of the row. With `groups`, coverage holds within
        each group. `shift_weights` are likelihood ratios under a known covariate shift. `spreads`
        say how far each target tends to lie from its prediction. Whichever of the last three are
        given here must be given for new rows too.
        """
        estimator, options = self.estimator, _input.options(vars(self))
        self._calibration = self._ours = None
        if self.classes is not None and estimator is not None:
            raise ValueError("classes has no effect unless the estimator is None; leave it out")
        classes = self.classes if estimator is None else getattr(estimator, "classes_", None)
        self.classes_ = None if classes is None else np.asarray(classes)
        beside = _beside(groups, shift_weights)
        if isinstance(estimator, RobustModel) and spreads is None:
            rows = estimator._labelled(X, y, sample_weight)
            self._calibration = _core.Calibrated.fit(options, estimator._model, rows, beside)
            self._ours = _snapshot(estimator)
        else:
            if self._scores_by_decisions():
                if self.method not in (None, "given"):
                    kind = type(estimator).__name__
                    raise ValueError(f"{self.method} needs probabilities, which {kind} lacks")
                options["method"] = "given"
            if isinstance(estimator, RobustModel):
                estimator._model.check_unseen(estimator._labelled(X, y, sample_weight))
            said = self._said(X, spreads, beside)
            weights = _input.optional_numbers(sample_weight, "sample_weight")
            self._calibration = _core.Calibration.fit(options, said, self._targets(y), weights)
        if (needed := self._calibration.rows_needed) is not None:
            few = f"alpha={self.alpha} needs {needed} calibration rows for each threshold"
            warnings.warn(f"{few}; with fewer, a set holds everything", stacklevel=2)
        return self

    def predict_set(self, X: Features, **beside: ArrayLike | None) -> NDArray[np.bool_]:
        """For each row and each of `classes_`, whether the class is in the row's set.

        It takes `groups` and `shift_weights` if `calibrate` did.
        """
        if self._calibrated and self.classes_ is None:
            raise ValueError("a regression has intervals; use predict_interval")
        return self._calibrated.regions(self._asked(X, **beside))

    def predict_interval(self, X: Features, **beside: ArrayLike | None) -> Floats:
        """The lower and upper end of each row's interval. Both are NaN if it is empty.

        It takes `groups`, `shift_weights` and `spreads` if `calibrate` did.
        """
        if self._calibrated and self.classes_ is not None:
            raise ValueError("a classifier has sets; use predict_set")
        return self._calibrated.regions(self._asked(X, **beside))

    def p_values(self, X: Features, y: ArrayLike | None = None, **beside: ArrayLike) -> Floats:
        """The p-value of each row's target `y`, or without it of each of `classes_`."""
        targets = None if y is None else self._targets(y)
        found = self._calibrated.p_values(self._asked(X, **beside), targets)
        return found if y is None else found.reshape(-1)

    @property
    def strata_(self) -> list[Stratum]:
        """Every threshold, in rising order of group and then class."""
        labels = self.classes_ if self._ours is None else self._ours._labels
        known = [] if labels is None else labels.tolist()
        return [
            Stratum(group, None if place is None else known[int(place)], _limit(value), rank, rows)
            for group, place, value, rank, rows in self._fact("strata")
        ]

    @property
    def threshold_(self) -> float | None:
        """The threshold, or None if it differs among classes, groups or weights."""
        return self.strata_[0].threshold if self._fact("single") else None

    @property
    def guarantee_(self) -> tuple[float, float]:
        """The least probability that a new row is covered, and the most if scores do not tie."""
        lower, upper = self._fact("guarantee")
        return lower, upper

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the estimator with its calibration to a model file, for the `wdro` command."""
        if not isinstance(calibrated := self._calibrated, _core.Calibrated):
            raise ValueError("a model file holds only wdro's own estimators; use pickle")
        calibrated.model.save(path)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """The calibrated model in a file, which `save` or the `wdro` command wrote."""
        estimator = load(path)
        calibrated = _core.Calibrated(estimator._model)
        facts = json.loads(calibrated.summary())
        loaded = cls(estimator, facts["alpha"], method=facts["method"], shift=facts["shift"])
        loaded._calibration, loaded._ours = calibrated, _snapshot(estimator)
        loaded.classes_ = getattr(estimator, "classes_", None)
        return loaded

    @property
    def _calibrated(self) -> _core.Calibration | _core.Calibrated:
        if self._calibration is None:
            raise NotFittedError("This Conformal is not calibrated yet; call calibrate first.")
        return self._calibration

    def _fact(self, key: str) -> Any:
        return json.loads(self._calibrated.summary())[key]

    def _targets(self, y: ArrayLike) -> Floats:
        if self._ours is not None:
            return self._ours._targets(y)
        if self.classes_ is None:
            return _input.packed(_input.column(y))
        return _labels.places_among(self.classes_, y)

    def _asked(
        self,
        X: Features,
        *,
        groups: ArrayLike | None = None,
        shift_weights: ArrayLike | None = None,
        spreads: ArrayLike | None = None,
    ) -> Any:
        """New rows, in the form that the calibration takes."""
        beside = _beside(groups, shift_weights)
        if self._ours is None:
            return self._said(X, spreads, beside)
        if spreads is not None:
            raise ValueError("the calibration was made without spreads; leave them out")
        return self._ours._rows(X), beside

    def _scores_by_decisions(self) -> bool:
        return hasattr(self.estimator, "classes_") and not hasattr(self.estimator, "predict_proba")

    def _said(self, X: Features, spreads: ArrayLike | None, beside: Beside) -> Said:
        """The estimator's predictions, with all else that is known of the rows."""
        estimator, classes = self.estimator, 0 if self.classes_ is None else len(self.classes_)
        if estimator is None:
            table = np.asarray(X)
        elif isinstance(estimator, tuple | list):
            table = np.column_stack([quantile.predict(X) for quantile in estimator])
        elif self._scores_by_decisions():
            # Of two classes, the one decision favours the second.
            decisions = np.asarray(estimator.decision_function(X))
            table = np.column_stack([decisions, -decisions]) if decisions.ndim == 1 else -decisions
        else:
            table = np.asarray(estimator.predict_proba(X) if classes else estimator.predict(X))
        table = _input.numbers(table[:, None] if table.ndim == 1 else table, "predictions", 2)
        return table, range(classes), _input.optional_numbers(spreads, "spreads"), beside


class Threshold:
    """The conformal threshold of bare scores, in which higher means a worse fit.

    `weights` count equal rows. A new score conforms if it is at most `value`, which is the score
    at the place `rank` from one, or infinite if the scores are too few for `alpha`.
    """

    def __init__(self, scores: ArrayLike, alpha: float, weights: ArrayLike | None = None) -> None:
        counts = _input.optional_numbers(weights, "weights")
        self._threshold = _core.Threshold.fit(str(alpha), _input.numbers(scores, "scores"), counts)
        self.value: float = self._threshold.value
        self.rank: int = self._threshold.rank

    def p_values(self, scores: ArrayLike, weights: ArrayLike | None = None) -> Floats:
        """For each new score, the share of rows, itself included, that score at least as high."""
        counts = _input.optional_numbers(weights, "weights")
        return self._threshold.p_values(_input.numbers(scores, "scores"), counts)


def refit_sets(
    estimator: RobustModel,
    X: Features,
    y: ArrayLike,
    X_new: Features,
    alpha: float,
    *,
    refit: str = "cv+",
    method: str | None = None,
    randomise: bool = False,
    sample_weight: ArrayLike | None = None,
) -> NDArray[Any]:
    """Sets or intervals for `X_new` that spare no rows for calibration.

    `estimator` is a `DROClassifier` or `DRORegressor`, of which only the parameters count. `refit`
    is "full", "cv+", "cv+:K" or "jackknife+"; the last three promise about 1 − 2α only. The result
    is as from `Conformal`, with a column for each class that has weight, in rising order.
    """
    if not isinstance(estimator, RobustModel):
        raise ValueError("refit_sets needs a DROClassifier or a DRORegressor")
    learner = clone(estimator)
    options, rows, _ = learner._problem(X, y, sample_weight)
    how = {"alpha": alpha, "method": method, "randomise": randomise}
    how["random_state"] = options["random_state"]
    return _core.refit(options, how, refit, rows, _input.later_rows(learner, X_new))


def _snapshot(estimator: RobustModel) -> RobustModel:
    """A copy that a later fit of `estimator` leaves alone. `copy.copy` takes far longer."""
    copy = object.__new__(type(estimator))
    copy.__dict__.update(vars(estimator))
    return copy


def _limit(threshold: float | None) -> float:
    return np.inf if threshold is None else threshold


def _beside(groups: ArrayLike | None, shift_weights: ArrayLike | None) -> Beside:
    weights = _input.optional_numbers(shift_weights, "shift_weights")
    if groups is None:
        return None, weights
    column = _input.column(groups)
    if column.dtype.kind == "O":
        column = np.array([_labels.name(group) for group in column])
    distinct, places = np.unique(column, return_inverse=True)
    return (list(map(_labels.name, distinct.tolist())), places.astype(np.uintp)), weights
