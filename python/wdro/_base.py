"""What the classifier and the regressor share: fitting, the fitted attributes, and the file."""

import json
import os
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError

from . import _core, _input, _labels
from ._input import Features, Floats, Labelled, Labels, Rows


class Certificate(NamedTuple):
    """Bounds on the smallest worst-case loss that any model has."""

    upper: float
    """The worst-case loss of the fitted model."""
    lower: float
    """A loss that one distribution in the ball inflicts on every model."""
    gap: float
    """How far the fitted model can be from the best."""


class CurvePoint(NamedTuple):
    """What cross-validation found on the held-out rows at one radius."""

    radius: float
    loss: float
    standard_error: float
    accuracy: float | None
    rmse: float | None


class Learner(BaseEstimator):  # type: ignore[misc]
    """An estimator whose parameters are the options of the Rust core."""

    n_features_in_: int
    feature_names_in_: Labels

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.target_tags.required = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return "_fitted" in vars(self)

    def _require_fit(self) -> None:
        if not self.__sklearn_is_fitted__():
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet; call fit first.")

    def _encode(self, y: ArrayLike | None) -> tuple[Labels | None, Floats]:
        """Any classes, and the targets as numbers."""
        return None, _input.packed(_input.column(y))

    def _problem(
        self, X: Features, y: ArrayLike | None, sample_weight: ArrayLike | None
    ) -> tuple[dict[str, Any], Labelled, Labels | None]:
        """The options, the training rows and any classes."""
        # A fit that fails must not leave the old model beside the new columns.
        self.__dict__.pop("_fitted", None)
        rows = _input.training_rows(self, X)
        classes, targets = self._encode(y)
        options = _input.options(vars(self))
        if (teachers := options.get("cost_rows")) is not None:
            if not isinstance(teachers, tuple | list) or len(teachers) != 2:
                raise ValueError("cost_rows must be a pair (X, y)")
            taught = _input.later_rows(self, teachers[0])
            options["cost_rows"] = taught, self._encode(teachers[1])[1], None
        weights = _input.optional_numbers(sample_weight, "sample_weight")
        return options, (rows, targets, weights), classes


class RobustModel(Learner):
    """A linear model that is fitted against the worst distribution in a Wasserstein ball."""

    _fitted: _core.Model
    #: The classes of the training rows, with any that had no weight.
    _labels: Labels | None
    #: Whether the command's rules for reading a table apply to data frames.
    _from_file: bool
    fit_seconds_: float | None

    def fit(self, X: Features, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Scale the rows, learn the cost, choose the radius and fit.

        Parameters
        ----------
        X : array, data frame or sparse matrix of shape (n_samples, n_features)
            A float64 array in C order is not copied.
        y : array of shape (n_samples,)
        sample_weight : array of shape (n_samples,), optional
            A weight of k counts as k copies of the row.

        Raises
        ------
        ValueError
            If the input or a parameter is invalid, or the fit cannot be certified.
        """
        return self._fit(X, y, sample_weight, None)

    def adopt(
        self,
        X: Features,
        y: ArrayLike,
        coef: ArrayLike,
        intercept: ArrayLike,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """Take coefficients from elsewhere in place of a fit, so that `stress` can attack them.

        Only the scaling and the cost are learned from the rows. `coef` refers to the scaled
        features, so those of a model that saw `X` as it is need ``scale="none"``.
        """
        given = (
            _input.numbers(np.atleast_2d(coef), "coef", 2),
            _input.numbers(np.atleast_1d(intercept), "intercept"),
        )
        return self._fit(X, y, sample_weight, given)

    def _fit(
        self,
        X: Features,
        y: ArrayLike,
        sample_weight: ArrayLike | None,
        given: tuple[Floats, Floats] | None,
    ) -> Self:
        options, rows, labels = self._problem(X, y, sample_weight)
        classes = None if labels is None else list(map(_labels.name, labels.tolist()))
        model = _core.Model.fit(options, rows, (self._column_names(y), classes), given)
        return self._hold(model, labels, from_file=False)

    def _column_names(self, y: Any) -> tuple[list[str], str] | None:
        if "feature_names_in_" not in vars(self):
            return None
        features, label = self.feature_names_in_.tolist(), getattr(y, "name", None)
        label = label if isinstance(label, str) and label else "label"
        while label in features:
            label += "_"
        return features, label

    def _hold(self, model: _core.Model, labels: Labels | None, *, from_file: bool) -> Self:
        self._fitted, self._labels, self._from_file = model, labels, from_file
        self.fit_seconds_ = model.fit_seconds
        return self

    @property
    def _model(self) -> _core.Model:
        self._require_fit()
        return self._fitted

    def _rows(self, X: Features) -> Rows:
        """Later rows, for a model that is checked to be fitted."""
        self._require_fit()
        if self._from_file and hasattr(X, "to_csv") and "feature_names_in_" in vars(self):
            numeric = all(kind.kind in "fiu" for kind in X.dtypes) and not X.isna().any(axis=None)
            if not (numeric and list(X.columns) == self.feature_names_in_.tolist()):
                return self._fitted.encode(X.to_csv(index=False).encode())
        return _input.later_rows(self, X)

    def _targets(self, y: ArrayLike) -> Floats:
        """The targets of later rows."""
        if self._labels is None:
            return _input.packed(_input.column(y))
        return _labels.places_among(self._labels, y)

    def _labelled(self, X: Features, y: ArrayLike, sample_weight: ArrayLike | None) -> Labelled:
        rows = self._rows(X)
        return rows, self._targets(y), _input.optional_numbers(sample_weight, "sample_weight")

    def _decode(self, targets: Floats) -> Labels:
        return targets if self._labels is None else self._labels[targets.astype(np.intp)]

    def predict(self, X: Features) -> Labels:
        """The likeliest class, or the predicted number, for each row."""
        return self._decode(self._model.predict(self._rows(X)))

    def scale_features(self, X: Features) -> Floats:
        """The scaled features, to which `coef_`, `radius_` and `cost_` refer, as a dense array."""
        return self.cost_._transform(self._rows(X), False)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a model file, which `wdro.load` and the `wdro` command read."""
        self._model.save(path)

    def _fact(self, key: str) -> Any:
        return json.loads(self._model.summary())[key]

    @property
    def radius_(self) -> float:
        """The radius of the ball, on the scaled features."""
        return float(self._fact("radius"))

    @property
    def order_(self) -> int:
        """The order of the Wasserstein distance: 1 or 2."""
        return int(self._fact("order"))

    @property
    def flip_cost_(self) -> float:
        """What flipping a label costs the adversary; infinite if it may not."""
        return float(self._fact("flip_cost") or "inf")

    @property
    def cost_(self) -> _core.Cost:
        """The transport cost on the scaled features. Its `matrix` is Λ."""
        return self._model.cost

    @property
    def objective_(self) -> float:
        """The largest expected loss over the ball around the training rows."""
        return float(self._fact("objective"))

    @property
    def certificate_(self) -> Certificate | None:
        """The proof of optimality, or None where no bound can be proved."""
        bounds = self._fact("certificate")
        return None if bounds is None else Certificate(**bounds)

    @property
    def n_iter_(self) -> int:
        """The solver's steps in the final fit."""
        return int(self._fact("iterations"))

    @property
    def cv_curve_(self) -> list[CurvePoint]:
        """The held-out results at each radius, falling; empty unless they chose the radius."""
        curve = self._fact("curve")
        points = [] if curve is None else curve["points"]
        return [CurvePoint(**point.pop("held_out"), **point) for point in points]
