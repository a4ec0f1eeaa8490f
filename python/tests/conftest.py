"""The data sets of the repository, and its command."""

import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest


@pytest.fixture(scope="session")
def root():
    return Path(__file__).parents[2]


def read(root, name):
    frame = pd.read_csv(root / "datasets" / f"{name}.csv")
    X, y = np.ascontiguousarray(frame.iloc[:, :-1], dtype=float), frame.iloc[:, -1].to_numpy()
    order = np.random.default_rng(0).permutation(len(y))
    return X[order], y[order]


@pytest.fixture(scope="session")
def cancer(root):
    return read(root, "breast_cancer")


@pytest.fixture(scope="session")
def wine(root):
    return read(root, "wine")


@pytest.fixture(scope="session")
def concrete(root):
    return read(root, "concrete")


@pytest.fixture(scope="session")
def command():
    """Runs the command that WDRO_BIN names, and returns what it prints."""
    binary = os.environ.get("WDRO_BIN")
    if binary is None:
        pytest.skip("set WDRO_BIN to the path of the wdro command")

    def run(*arguments):
        done = subprocess.run([binary, *map(str, arguments)], capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout) if "--json" in arguments else done.stdout

    return run
