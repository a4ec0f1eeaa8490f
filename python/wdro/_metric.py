"""The learned transport cost as a transformer."""

from typing import Self

from numpy.typing import ArrayLike
from sklearn.base import OneToOneFeatureMixin, TransformerMixin

from . import _core, _input, _labels
from ._base import Learner
from ._estimators import WordOrArray
from ._input import Features, Floats, Labels


class MetricLearner(OneToOneFeatureMixin, TransformerMixin, Learner):  # type: ignore[misc]
    """Learns a Mahalanobis cost Λ, under which similar rows are close and dissimilar ones far.

    `transform` scales the rows and multiplies them by the symmetric square root of Λ, so that the
    Euclidean distance between the results is the learned one.

    Parameters
    ----------
    scale, pairs, max_condition
        As for `DROClassifier`.
    regression : bool
        Whether the targets are numbers, which are similar when they are near, or classes.

    Attributes
    ----------
    cost_, n_features_in_, feature_names_in_
    """

    _fitted: _core.Cost

    def __init__(
        self,
        *,
        scale: str | None = None,
        pairs: WordOrArray = None,
        max_condition: float | None = None,
        regression: bool = False,
    ) -> None:
        self.scale = scale
        self.pairs = pairs
        self.max_condition = max_condition
        self.regression = regression

    def _encode(self, y: ArrayLike | None) -> tuple[Labels | None, Floats]:
        return super()._encode(y) if self.regression else _labels.encode(y)

    def fit(self, X: Features, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Learn the scaling, and then Λ by the semidefinite program."""
        options, rows, _ = self._problem(X, y, sample_weight)
        options.update(cost="learned", loss="squared" if self.regression else "logistic")
        self._fitted = _core.Cost._learn(options, rows)
        return self

    @property
    def cost_(self) -> _core.Cost:
        """The cost on the scaled features: its `matrix` Λ, and the program's `ratio` and `gap`."""
        self._require_fit()
        return self._fitted

    def transform(self, X: Features) -> Floats:
        """The rows in the space whose Euclidean distance is the learned cost, as a dense array."""
        return self.cost_._transform(_input.later_rows(self, X), True)
