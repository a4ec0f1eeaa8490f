"""Classes of any type: as their places, which the core fits, and as the names in a model file."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from ._input import Floats, Labels, column, packed

#: From here on, two integers can have the same float.
_EXACT = 2.0**53


def encode(y: ArrayLike | None) -> tuple[Labels, Floats]:
    """The classes in rising order, and the place of each row's class among them."""
    y = column(y)
    if y.dtype.kind in "fiub":
        classes, places = _core.encode_numbers(packed(y))
        values = classes.tolist()
        if not all(map(float.is_integer, values)):
            raise ValueError("Unknown label type: continuous. To predict a number, use regression")
        if max(-values[0], values[-1]) < _EXACT:
            return classes.astype(y.dtype), places
    distinct = set(y.tolist())
    if y.dtype.kind in "Oc" and not all(isinstance(label, str) for label in distinct):
        raise ValueError(
            "Unknown label type: an array of objects must hold text only, with none missing. "
            "Give numbers a numeric type"
        )
    ordered = np.array(sorted(distinct), dtype=y.dtype)
    return ordered, places_among(ordered, y)


def places_among(classes: Labels, y: ArrayLike) -> Floats:
    """The place of each row's class among `classes`, which may come in any order."""
    y = column(y)
    if y.dtype.kind in "fiub" and classes.dtype.kind in "fiub":
        if y.dtype.kind != "f" and len(y) and np.array_equal(classes, np.arange(len(classes))):
            if y.min() >= 0 and y.max() < len(classes):
                return packed(y)
        order = classes.argsort()
        found = order.take(classes[order].searchsorted(y), mode="clip")
        if (classes[found] == y).all():
            return packed(found)
    known = {label: place for place, label in enumerate(classes.tolist())}
    try:
        return np.fromiter(map(known.__getitem__, y.tolist()), np.float64, len(y))
    except KeyError as fault:
        raise ValueError(f"the class {fault} is not among the model's: {list(known)}") from None


def name(label: Any) -> str:
    """A class or a group as text. A number has one name, whatever its type."""
    return str(int(label) if isinstance(label, float) and label.is_integer() else label)


def from_names(names: list[str]) -> Labels:
    """The classes of a model file, in the type that pandas gives a column of them."""
    if set(names) == {"False", "True"}:
        return np.array([word == "True" for word in names])
    for kind in (int, float):
        try:
            values = [kind(word) for word in names]
        except ValueError:
            continue
        if len(set(values)) == len(values) and all(map(math.isfinite, values)):
            return np.array(values)
    return np.array(names, dtype=object)
