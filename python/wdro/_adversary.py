"""What a fitted model is robust against: its worst case over a Wasserstein ball."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core, _input
from ._base import RobustModel
from ._input import Features, Floats, Labels


class Stress(NamedTuple):
    """A model's worst case at one radius. A regression has no error rates."""

    radius: float
    loss: float
    """The mean loss of the rows where they are."""
    worst_loss: float
    searched: bool
    """Whether these figures come from a search, as under the quadratic cost, so worse may exist."""
    error: float | None = None
    """The error rate of the rows where they are."""
    worst_error: float | None = None
    best_error: float | None = None
    best_error_is_bound: bool = False
    """Whether `best_error` is only a lower bound, as it is past two classes."""


class WorstCase(NamedTuple):
    """The distribution on which a model does worst, as weighted rows."""

    X: Floats
    """The moved rows, in their original units."""
    y: Labels
    """Their targets, after any flips."""
    weight: Floats
    """Their probabilities. A row whose mass is split appears twice."""
    source: NDArray[np.intp]
    """The row that each came from."""
    distance: Floats
    """How far each moved, as the cost measures it."""
    loss: float
    """The model's expected loss on these rows."""
    worst_loss: float
    """The supremum over the ball; or where `Stress.searched` holds, the largest loss found."""
    attained: bool
    """Whether `loss` is that supremum. If no distribution attains it, `loss` is within 1%."""


def stress(
    model: RobustModel,
    X: Features,
    y: ArrayLike,
    radius: ArrayLike | None = None,
    *,
    sample_weight: ArrayLike | None = None,
    order: int | None = None,
    flip_cost: float | None = None,
) -> list[Stress]:
    """The worst loss and the range of the error rate near these rows: a record for each radius.

    `model` is a fitted `DROClassifier` or `DRORegressor`, whose cost the adversary pays. `radius`
    is one number or several. It, the `order` and the `flip_cost` are the model's own by default.
    """
    rows, ball = _ours(model)._labelled(X, y, sample_weight), _ball(order, flip_cost)
    given = np.atleast_1d(model.radius_ if radius is None else radius)
    radii = _input.numbers(given, "radius").tolist()
    found = _core.stress(model._model, ball, rows, radii)
    return [
        Stress._make((at, *facts[:3], *(facts[3] or (None, None, None, False))))
        for at, facts in zip(radii, found, strict=True)
    ]


def worst_case(
    model: RobustModel,
    X: Features,
    y: ArrayLike,
    radius: float | None = None,
    *,
    sample_weight: ArrayLike | None = None,
    order: int | None = None,
    flip_cost: float | None = None,
) -> WorstCase:
    """The distribution behind the worst loss that `stress` finds at one radius."""
    rows, ball = _ours(model)._labelled(X, y, sample_weight), _ball(order, flip_cost)
    fields = _core.worst_case(model._model, ball, rows, model.radius_ if radius is None else radius)
    fields["y"] = model._decode(fields["y"])
    return WorstCase(**fields)


def _ball(order: int | None, flip_cost: float | None) -> dict[str, float | None]:
    return {"order": order, "flip_cost": flip_cost}


def _ours(model: object) -> RobustModel:
    if not isinstance(model, RobustModel):
        raise ValueError(
            f"the adversary needs a DROClassifier or DRORegressor, not {type(model).__name__}; "
            "their `adopt` method takes the coefficients of another linear model"
        )
    return model
