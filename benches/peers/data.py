"""The inputs: real tables from a folder, and seeded synthetic shapes."""

import functools
import gzip
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit
from sklearn.datasets import load_svmlight_file

Floats = NDArray[np.float64]
BUNDLED = Path(__file__).parents[2] / "datasets"


class Problem(NamedTuple):
    """Rows, dense or sparse, and their targets. Two classes are ±1."""

    name: str
    x: Any
    y: Floats

    def __str__(self) -> str:
        return f"{self.name}, {self.x.shape[0]:,}×{self.x.shape[1]:,}"

    def head(self, rows: int) -> "Problem":
        return Problem(self.name, self.x[:rows].copy(), self.y[:rows].copy())


def z_scores(x: Floats) -> Floats:
    spread = x.std(axis=0)
    return np.ascontiguousarray((x - x.mean(axis=0)) / np.where(spread > 0, spread, 1))


def signs(y: Floats) -> Floats:
    return np.where(y == y.max(), 1.0, -1.0) if len(np.unique(y)) == 2 else y.copy()


@dataclass(frozen=True)
class Data:
    """Finds real files among the bundled sets, and anywhere below `folder`."""

    folder: Path | None

    def find(self, pattern: str) -> Path | None:
        folders = [BUNDLED] if self.folder is None else [BUNDLED, self.folder]
        return next((path for folder in folders for path in sorted(folder.rglob(pattern))), None)

    def problems(self, *names: str) -> list[Problem]:
        """The named sets that are at hand: tables as z-scores, and LIBSVM files as they are."""
        return [problem for name in names if (problem := _load(self, name)) is not None]


@functools.cache
def _load(data: Data, name: str) -> Problem | None:
    if name == "MiniBooNE":
        path = data.find("MiniBooNE_PID.txt*")
        return _miniboone(path) if path else None
    if path := data.find(f"{name}.csv"):
        table = np.loadtxt(path, delimiter=",", skiprows=1)
        return Problem(name.replace("_", " "), z_scores(table[:, :-1]), signs(table[:, -1]))
    if path := data.find(name):
        x, y = load_svmlight_file(str(path))
        x.indices, x.indptr = x.indices.astype(np.int32), x.indptr.astype(np.int32)
        return Problem(name, x, signs(y))
    return None


def _miniboone(path: Path) -> Problem:
    """The set without its rows of −999."""
    with gzip.open(path, "rt") if path.suffix == ".gz" else path.open() as file:
        signal = int(file.readline().split()[0])
        x = np.loadtxt(file)
    y, kept = np.where(np.arange(len(x)) < signal, 1.0, -1.0), x[:, 0] != -999
    return Problem("MiniBooNE", z_scores(x[kept]), y[kept])


def gaussian(
    name: str,
    rows: int,
    columns: int,
    *,
    signal: float = 1.0,
    offset: float = 0.0,
    mix: Callable[[Floats], Floats] = lambda x: x,
) -> Problem:
    """Normal features, a true w of length `signal`, and logistic labels."""
    random = np.random.default_rng(rows + columns)
    x, w = mix(random.standard_normal((rows, columns))), random.standard_normal(columns)
    chance = expit(x @ (signal * w / np.linalg.norm(w)) + offset)
    return Problem(name, x, np.where(random.random(rows) < chance, 1.0, -1.0))


def clusters(rows: int, columns: int, classes: int) -> Problem:
    """Overlapping normal clusters, one for each class."""
    random = np.random.default_rng(classes)
    y = random.integers(classes, size=rows)
    x = random.standard_normal((classes, columns))[y] + random.standard_normal((rows, columns))
    return Problem(f"{classes} classes", z_scores(x), y.astype(float))
