"""Whatever scikit-learn accepts, as the arrays that the Rust core borrows.

This module settles types and shapes; the core judges the values. scikit-learn's validation takes
longer than a small fit does, so a plain float64 array goes around it.
"""

from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils.validation import check_array, column_or_1d, validate_data

Floats: TypeAlias = NDArray[np.float64]
Labels: TypeAlias = NDArray[Any]
#: An array, a data frame or a SciPy sparse matrix.
Features: TypeAlias = Any
#: An array, or the width, row starts, columns and values of a CSR matrix.
Rows: TypeAlias = Floats | tuple[int, NDArray[np.uintp], NDArray[np.uint32], Floats]
Labelled: TypeAlias = tuple[Rows, Floats, Floats | None]
#: The groups' names with each row's place among them, and the shift weights.
Beside: TypeAlias = tuple[tuple[list[str], NDArray[np.uintp]] | None, Floats | None]
#: Predictions, the places of any classes, any spreads, and what else is known of the rows.
Said: TypeAlias = tuple[Floats, range, Floats | None, Beside]

_FLOAT = np.dtype(np.float64)
_AS_FLOATS = {"accept_sparse": "csr", "dtype": _FLOAT, "ensure_all_finite": False}


def packed(array: NDArray[Any]) -> Floats:
    """The array itself if Rust can borrow it, or else a copy that it can."""
    flags = array.flags
    if array.dtype == _FLOAT and flags.c_contiguous and flags.aligned:
        return array
    if array.dtype.kind == "c":
        raise ValueError("Complex data not supported")
    return np.array(array, dtype=_FLOAT, order="C")


def numbers(values: ArrayLike, name: str, dimensions: int = 1) -> Floats:
    """An array of numbers with so many dimensions."""
    array = np.asarray(values)
    if array.ndim != dimensions:
        raise ValueError(f"{name} must be a {dimensions}D array, but has the shape {array.shape}")
    return packed(array)


def optional_numbers(values: ArrayLike | None, name: str) -> Floats | None:
    """A number for each row, if any are given."""
    return None if values is None else numbers(values, name)


def _is_plain(X: Features) -> bool:
    return type(X) is np.ndarray and X.ndim == 2 and X.size > 0 and X.dtype.kind in "fiub"


def _rows(X: Features) -> Rows:
    if isinstance(X, np.ndarray):
        return packed(X)
    if X.shape[1] > np.iinfo(np.uint32).max:
        raise ValueError(f"sparse rows may have at most 2^32 - 1 columns, not {X.shape[1]}")
    if not X.has_canonical_format:
        X = X.copy()
        X.sum_duplicates()
    stored = slice(X.indptr[-1])
    columns = X.indices[stored].astype(np.uint32)
    return X.shape[1], X.indptr.astype(np.uintp), columns, packed(X.data[stored])


def training_rows(estimator: Any, X: Features) -> Rows:
    """The rows to fit. Their width and any names are noted on the estimator."""
    if _is_plain(X) and len(X) > 1:
        estimator.n_features_in_ = X.shape[1]
        vars(estimator).pop("feature_names_in_", None)
        return packed(X)
    return _rows(validate_data(estimator, X, ensure_min_samples=2, **_AS_FLOATS))


def later_rows(estimator: Any, X: Features) -> Rows:
    """Rows with the width and names that the estimator was fitted on."""
    known = vars(estimator)
    if _is_plain(X) and X.shape[1] == known["n_features_in_"] and "feature_names_in_" not in known:
        return packed(X)
    return _rows(validate_data(estimator, X, reset=False, **_AS_FLOATS))


def any_rows(X: Features) -> Rows:
    """Rows that belong to no estimator."""
    return _rows(check_array(X, **_AS_FLOATS))


def column(y: ArrayLike | None) -> Labels:
    """The targets as one dimension."""
    if y is None:
        raise ValueError("this requires y to be passed, but the target y is None")
    array = np.asarray(y)
    return array if array.ndim == 1 else np.asarray(column_or_1d(array, warn=True))


def seed(random_state: Any) -> Any:
    """A seed from one of NumPy's generators; anything else as it is."""
    if isinstance(random_state, np.random.RandomState | np.random.Generator):
        return int.from_bytes(random_state.bytes(8))
    return random_state


def options(parameters: Mapping[str, Any]) -> dict[str, Any]:
    """An estimator's parameters, with those that hold arrays in the form that the core reads."""
    found = dict(parameters)
    found["random_state"] = seed(found.get("random_state"))
    if not _is_word(cost := found.get("cost")):
        found["cost_matrix"] = numbers(np.asarray(cost), "cost", 2)
    if not _is_word(pairs := found.get("pairs")):
        found["listed_pairs"] = _listed_pairs(np.asarray(pairs))
    return found


def _is_word(value: Any) -> bool:
    return value is None or isinstance(value, str) or hasattr(value, "__fspath__")


def _listed_pairs(pairs: NDArray[Any]) -> list[tuple[int, int, bool]]:
    shaped = pairs.ndim == 2 and pairs.shape[1] == 3 and pairs.dtype.kind in "iu"
    if not shaped or (pairs[:, :2] < 0).any():
        raise ValueError(
            "pairs must be all, knn:K, or rows (i, j, similar) of whole numbers, counting from 0"
        )
    return [(first, second, similar > 0) for first, second, similar in pairs.tolist()]
