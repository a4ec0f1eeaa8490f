"""The classifier and the regressor."""

import json
import os
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.utils.metaestimators import available_if

from . import _core, _labels
from ._base import RobustModel
from ._input import Features, Floats, Labels

_DEFAULT = _core.defaults()

#: A word of the command, the path of a CSV file, or an array.
WordOrArray: TypeAlias = str | os.PathLike[str] | ArrayLike | None
Seed: TypeAlias = int | np.random.RandomState | np.random.Generator | None


class DROClassifier(ClassifierMixin, RobustModel):  # type: ignore[misc]
    """A linear classifier with the least worst-case loss over a Wasserstein ball.

    The parameters are the options of ``wdro fit``. One that is None takes the command's default,
    which may depend on the shape of the rows. One that would have no effect is refused.

    Parameters
    ----------
    loss : "logistic" or "hinge"
        The logistic loss is multinomial past two classes.
    cost : str or array of shape (n_features, n_features), optional
        What it costs to move a scaled row: "learned", "l2", "l1", "linf" (which gives sparse
        coefficients), "lp:Q", "quadratic", "local", or a matrix Λ.
    radius : float, "cv" or "rwpi"
        How far the adversary may move the scaled rows.
    order : 1 or 2, optional
        Whether a move is charged its length or its square.
    flip_cost : float, "inf" or "cv"
        The length of the move that flipping a label counts as.
    scale : "robust", "standard" or "none", optional
    fit_intercept : bool
    solver : "auto" or "conic"
    pairs : "all", "knn:K" or array of shape (n_pairs, 3), optional
        The pairs that teach the cost. A listed pair is (i, j, similar), with rows from 0.
    max_condition : float, optional
        The largest condition number of the learned cost.
    cost_rows : (X, y), optional
        Other rows, which teach the cost in place of the training rows.
    folds, grid : int, optional
        The number of folds and of radii in cross-validation.
    random_state : int or a NumPy generator
        The seed of the folds.

    Attributes
    ----------
    classes_, coef_, intercept_, radius_, order_, flip_cost_, cost_, objective_, certificate_,
    cv_curve_, n_iter_, fit_seconds_, n_features_in_, feature_names_in_
        The coefficients, the radius and the cost refer to the *scaled* features.
    """

    def __init__(
        self,
        *,
        loss: str = _DEFAULT["loss"],
        cost: WordOrArray = None,
        radius: float | str = _DEFAULT["radius"],
        order: int | None = None,
        flip_cost: float | str = _DEFAULT["flip_cost"],
        scale: str | None = None,
        fit_intercept: bool = _DEFAULT["fit_intercept"],
        solver: str = _DEFAULT["solver"],
        pairs: WordOrArray = None,
        max_condition: float | None = None,
        cost_rows: tuple[Features, ArrayLike] | None = None,
        folds: int | None = None,
        grid: int | None = None,
        random_state: Seed = _DEFAULT["random_state"],
    ) -> None:
        self.loss = loss
        self.cost = cost
        self.radius = radius
        self.order = order
        self.flip_cost = flip_cost
        self.scale = scale
        self.fit_intercept = fit_intercept
        self.solver = solver
        self.pairs = pairs
        self.max_condition = max_condition
        self.cost_rows = cost_rows
        self.folds = folds
        self.grid = grid
        self.random_state = random_state

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = self.loss != "hinge"
        return tags

    def _encode(self, y: ArrayLike | None) -> tuple[Labels, Floats]:
        return _labels.encode(y)

    @property
    def classes_(self) -> Labels:
        """The classes, in the order of the probabilities. Of two, the second is the positive."""
        return self._decode(np.array(self._model.classes))

    @property
    def coef_(self) -> Floats:
        """The coefficients of the *scaled* features: one row, or past two classes one for each."""
        return self._model.coefficients

    @property
    def intercept_(self) -> Floats:
        """The intercept of each row of `coef_`."""
        return self._model.intercepts

    def decision_function(self, X: Features) -> Floats:
        """Each row's score, or past two classes its score for each."""
        scores = self._model.scores(self._rows(X))
        return scores.reshape(-1) if len(scores) == 1 else scores.T

    # The scores of the hinge loss rank the rows, but are not log-odds.
    @available_if(lambda self: self.loss != "hinge")  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Features) -> Floats:
        """The probability of each of `classes_`, for each row. The hinge loss has none."""
        return self._model.probabilities(self._rows(X))

    @available_if(lambda self: self.loss != "hinge")  # type: ignore[untyped-decorator]
    def predict_log_proba(self, X: Features) -> Floats:
        """The logarithm of `predict_proba`."""
        with np.errstate(divide="ignore"):
            return np.asarray(np.log(self.predict_proba(X)))


class DRORegressor(RegressorMixin, RobustModel):  # type: ignore[misc]
    """A linear regression with the least worst-case loss over a Wasserstein ball.

    Parameters
    ----------
    loss : "squared" or "quantile:T"
        T is the level of the quantile, between 0 and 1.
    cost, radius, order, scale, fit_intercept, solver, pairs, max_condition, cost_rows, folds,
    grid, random_state
        As for `DROClassifier`.

    Attributes
    ----------
    coef_, intercept_, radius_, order_, cost_, objective_, certificate_, cv_curve_, n_iter_,
    fit_seconds_, n_features_in_, feature_names_in_
        The coefficients, the radius and the cost refer to the *scaled* features.
    """

    def __init__(
        self,
        *,
        loss: str = "squared",
        cost: WordOrArray = None,
        radius: float | str = _DEFAULT["radius"],
        order: int | None = None,
        scale: str | None = None,
        fit_intercept: bool = _DEFAULT["fit_intercept"],
        solver: str = _DEFAULT["solver"],
        pairs: WordOrArray = None,
        max_condition: float | None = None,
        cost_rows: tuple[Features, ArrayLike] | None = None,
        folds: int | None = None,
        grid: int | None = None,
        random_state: Seed = _DEFAULT["random_state"],
    ) -> None:
        self.loss = loss
        self.cost = cost
        self.radius = radius
        self.order = order
        self.scale = scale
        self.fit_intercept = fit_intercept
        self.solver = solver
        self.pairs = pairs
        self.max_condition = max_condition
        self.cost_rows = cost_rows
        self.folds = folds
        self.grid = grid
        self.random_state = random_state

    @property
    def coef_(self) -> Floats:
        """The coefficients of the *scaled* features."""
        return self._model.coefficients.reshape(-1)

    @property
    def intercept_(self) -> float:
        """The prediction where every scaled feature is zero."""
        return float(self._model.intercepts[0])


def load(path: str | os.PathLike[str]) -> DROClassifier | DRORegressor:
    """The fitted estimator in a model file, which `save` or the `wdro` command wrote.

    Its parameters are the file's loss, scaling, cost, order, radius and flip cost. It reads a
    pandas frame as the command reads a table: by the columns' names, with text and missing values.
    """
    model = _core.Model.load(path)
    (features, columns, classes), facts = model.names(), json.loads(model.summary())
    cost = model.cost
    chosen: dict[str, Any] = {
        "loss": facts["loss"],
        "scale": cost.scale,
        "cost": cost.matrix if cost.name == "matrix" else cost.name,
        "order": int(facts["order"]),
        "radius": facts["radius"],
    }
    if facts["flip_cost"] is not None:
        chosen["flip_cost"] = facts["flip_cost"]
    estimator = DRORegressor(**chosen) if classes is None else DROClassifier(**chosen)
    estimator.n_features_in_ = len(features)
    # An array, a LIBSVM file and a table without a header only number their columns.
    if not all(name.removeprefix("column ").isdecimal() for name in columns):
        estimator.feature_names_in_ = np.array(features, dtype=object)
    labels = None if classes is None else _labels.from_names(classes)
    return estimator._hold(model, labels, from_file=True)
