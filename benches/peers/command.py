"""The `wdro` command as a whole process: from a CSV file to a model, and each other job."""

import functools
import json
import math
import os
import subprocess
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import polars as pl
import pyarrow.csv
from scipy.sparse import csr_array
from sklearn.datasets import dump_svmlight_file
from sklearn.preprocessing import StandardScaler

import wdro

from .data import Data, Problem, gaussian
from .harness import Row, best_time, duration, figure, least, race
from .ridge import RADIUS, accurate_peers, dense_problems, robust

BINARY = os.environ.get("WDRO_BIN", str(Path(__file__).parents[2] / "target/release/wdro"))
RIDGE = f"--cost l2 --order 1 --radius {RADIUS}"
_scratch = tempfile.TemporaryDirectory()
FOLDER = Path(_scratch.name)


def run(arguments: str, *wrapper: str) -> subprocess.CompletedProcess[str]:
    words = [*wrapper, BINARY, *arguments.split(), "--threads", str(wdro.get_num_threads())]
    return subprocess.run(words, cwd=FOLDER, check=True, capture_output=True, text=True)


def peak_bytes(arguments: str) -> int:
    """The largest resident size. GNU time forks the command from a process that is small."""
    return 1024 * int(run(arguments, "time", "--format=%M").stderr.split()[-1])


def saved(problem: Problem) -> str:
    """The name of a CSV file that holds `problem` to six decimals."""
    name = "".join(filter(str.isalnum, str(problem))) + ".csv"
    if not (FOLDER / name).exists():
        pl.DataFrame(np.c_[problem.x, problem.y]).write_csv(FOLDER / name, float_precision=6)
    return name


def csv_to_model(data: Data) -> Iterator[Row]:
    problem = (data.problems("MiniBooNE") or [gaussian("Gaussian", 125_000, 50)])[0]
    path, (_, x, y) = FOLDER / saved(problem), problem
    model = robust().fit(x, y)
    pyarrow.set_cpu_count(wdro.get_num_threads())
    readers: dict[str, Callable[[], Any]] = {
        "pandas": lambda: pd.read_csv(path).to_numpy(),
        "polars": lambda: pl.read_csv(path).to_numpy(),
        "pyarrow": lambda: np.column_stack(pyarrow.csv.read_csv(path).columns),
    }
    if wdro.get_num_threads() != pl.thread_pool_size():
        del readers["polars"]  # Its threads are fixed when it is imported.
    reader = min(readers, key=lambda name: best_time(readers[name]))

    def theirs(peer: Any) -> None:
        table = readers[reader]()
        peer.fit(StandardScaler().fit_transform(table[:, :-1]), table[:, -1])

    with warnings.catch_warnings(action="ignore"):
        peers = accurate_peers(
            problem, RADIUS, float(np.linalg.norm(model.coef_)), model.objective_
        )
        ours = functools.partial(run, f"fit {path} --scale standard {RIDGE} -o model.json")
        seconds, *times = race(ours, *(functools.partial(theirs, peer) for peer in peers))
    yield Row(str(problem), seconds, f"{reader} and scikit-learn", min(times), target=3)


def first_fits(data: Data) -> Iterator[Row]:
    """`fit_seconds` of a new process, whose code and memory are cold, beside a warm fit."""
    for problem in dense_problems(data):
        arguments = f"fit {saved(problem)} --scale none {RIDGE} --json"

        def reported(arguments: str = arguments) -> float:
            return float(json.loads(run(arguments).stdout)["fit_seconds"])

        whole = {"whole process": duration(best_time(functools.partial(run, arguments)))}
        yield Row(str(problem), least(reported), "", math.nan, extra=whole)


JOBS = {
    "`fit`": "fit {} -o model.json",
    "`fit`, one radius": f"fit {{}} {RIDGE}",
    "`fit`, one radius, no scaling": f"fit {{}} {RIDGE} --scale none",
    "`metric`, 5 neighbours": "metric {} --pairs knn:5",
    "`predict`": "predict model.json {} -o out.csv",
    "`evaluate`": "evaluate model.json {}",
    "`stress`": "stress model.json {} --radius 0.1",
    "`calibrate`": "calibrate other.json {} --alpha 0.1 -o sets.json",
    "`calibrate --shift`": "calibrate other.json {} --alpha 0.1 --shift 0.05 -o sets.json",
    "`report`": "report model.json {} -o page.html",
}


def jobs(_: Data) -> Iterator[Row]:
    """Each command on 250,000 rows, and how its time and memory grow from a tenth of them."""
    large = gaussian("Gaussian", 250_000, 50, signal=2)
    other = Problem("other", -large.x[-2000:], -large.y[-2000:])
    run(f"fit {saved(other)} -o other.json")
    for case, arguments in JOBS.items():
        small, full = (arguments.format(saved(rows)) for rows in (large.head(25_000), large))
        before, seconds = (best_time(functools.partial(run, job), 0.1) for job in (small, full))
        extra = {
            "at 25,000 rows": duration(before),
            "peak memory, in feature matrices": figure(peak_bytes(full) / large.x.nbytes),
        }
        yield Row(case, seconds, "", math.nan, extra=extra)


def slow_fits(data: Data) -> Iterator[Row]:
    """One run each of `wdro fit` where it is slowest, with the radius cross-validated."""
    random, (rows, columns, entries) = np.random.default_rng(0), (100_000, 1_000_000, 50)
    places = (columns * random.random(rows * entries) ** 3).astype(np.int32)
    x = csr_array((np.ones(len(places)), places, np.arange(rows + 1, dtype=np.int32) * entries))
    x.sum_duplicates()
    y = x @ random.standard_normal(x.shape[1]) > random.logistic(size=rows)
    dump_svmlight_file(x, y, str(FOLDER / "wide.svm"), zero_based=False)

    fits = {"LIBSVM, 100,000×1,000,000 with 50 entries a row": "wide.svm"}
    fits |= {str(problem): saved(problem) for problem in data.problems("digits")}
    for problem in data.problems("breast_cancer", "magic", "spambase"):
        for cost in ("local", "quadratic"):
            fits[f"{problem}, `--cost {cost}`"] = f"{saved(problem)} --cost {cost}"
    for case, arguments in fits.items():
        start, peak = time.perf_counter(), peak_bytes(f"fit {arguments}")
        extra = {"peak memory": f"{figure(peak / 1e6)} MB"}
        yield Row(case, time.perf_counter() - start, "", math.nan, extra=extra)
