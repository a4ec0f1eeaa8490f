"""Table 1 of Blanchet, Kang, Zhang and Murthy, as records that `pandas.DataFrame` takes."""

import json
import os
from collections.abc import Sequence
from typing import Any

from numpy.typing import ArrayLike

from . import _core, _input, _labels
from ._estimators import Seed
from ._input import Features


def reproduce(
    sets: Sequence[str] | None = None,
    *,
    data: str | os.PathLike[str] | None = None,
    methods: Sequence[str] | None = None,
    repeats: int | None = None,
    scale: str | None = None,
    random_state: Seed = None,
) -> list[dict[str, Any]]:
    """Run the paper's experiment. A parameter that is None takes the command's default.

    Parameters
    ----------
    sets : list of "BC", "BN", "QSAR", "Magic", "MB" or "SB", optional
        By default, the three that the package holds and any others in `data`.
    data : path, optional
        A folder of UCI's files, plain or gzipped, such as ``wdro datasets fetch`` fills.
    methods : list of names, optional
        As for ``wdro reproduce``, such as "LR", "LRL1", "DRO-L", "DRO-NL" and "default".
    repeats : int, optional
        The number of random splits.
    scale : "standard", "robust" or "none", optional
        The scaling of all methods but the default ones.
    random_state : int or a NumPy generator, optional
        The seed of the splits.

    Returns
    -------
    list of dict
        One for each set and method, with the keys of the cells of ``wdro reproduce --json``.
    """
    return _records(_core.reproduce(_input.options(locals()), data))


def compare(
    X: Features,
    y: ArrayLike,
    *,
    train_rows: int | None = None,
    test_rows: int | None = None,
    methods: Sequence[str] | None = None,
    repeats: int | None = None,
    scale: str | None = None,
    random_state: Seed = None,
) -> list[dict[str, Any]]:
    """`reproduce` on your own rows of two classes, split into `train_rows` and `test_rows`."""
    options = _input.options(locals())
    return _records(_core.compare(options, (_input.any_rows(X), _labels.encode(y)[1], None)))


def _records(text: str) -> list[dict[str, Any]]:
    return [dict(pairs) for pairs in json.loads(text)]
