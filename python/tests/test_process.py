"""Living in somebody's process: its memory, its threads, its signals and its forks."""

import multiprocessing
import os
import re
import signal
import sys
import threading
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import wdro
from wdro import DROClassifier, DRORegressor


@pytest.fixture(scope="module")
def tall():
    X = np.random.default_rng(0).normal(size=(20_000, 50))
    return X, (X[:, 0] + np.random.default_rng(1).logistic(size=len(X)) > 0).astype(int)


@pytest.fixture
def two_threads():
    wdro.set_num_threads(2)
    yield
    wdro.set_num_threads(None)


def coefficients(X, y):
    return DROClassifier(radius=0.1).fit(X, y).coef_


def peak_bytes():
    return 1024 * int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1])


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak memory from /proc")
@pytest.mark.parametrize(("layout", "copies"), [("C", 0), ("F", 1)])
def test_only_another_layout_is_copied(layout, copies):
    # Rows this large get fresh pages, so a copy shows whether NumPy or Rust makes it.
    X = np.asarray(np.random.default_rng(0).random((100_000, 100)), order=layout)
    model = DRORegressor(radius=0.01, cost="l2", scale="none")
    Path("/proc/self/clear_refs").write_text("5")  # resets the peak
    before = peak_bytes()
    model.fit(X, X[:, 0] ** 2).predict(X)
    assert round((peak_bytes() - before) / X.nbytes) == copies


def test_results_do_not_depend_on_the_threads(tall, two_threads):
    shared = coefficients(*tall)
    wdro.set_num_threads(1)
    assert wdro.get_num_threads() == 1
    assert_array_equal(coefficients(*tall), shared)
    with pytest.raises(ValueError, match="from 1 to"):
        wdro.set_num_threads(0)


LONG_WORK = {
    "fit": lambda X, y: DROClassifier(cost="local", folds=100, grid=1000).fit(X, y),
    "refits": lambda X, y: wdro.refit_sets(DRORegressor(radius=0.1), X, y, X, 0.1, refit="full"),
    "experiment": lambda X, y: wdro.compare(X, y, repeats=100_000),
}


@pytest.mark.skipif(os.name != "posix", reason="sends a signal to a thread")
@pytest.mark.parametrize("work", LONG_WORK)
def test_ctrl_c_ends_work_that_would_take_hours(tall, work):
    # The timer is Python code, so it can only fire if the GIL has been released.
    timer = threading.Timer(0.2, signal.pthread_kill, (threading.get_ident(), signal.SIGINT))
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            timer.start()
            LONG_WORK[work](*tall)
    finally:
        timer.cancel()
        signal.signal(signal.SIGINT, before)
    assert coefficients(*tall).argmax() == 0


@pytest.mark.skipif(os.name != "posix", reason="forks")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_child_can_fit_after_its_parent_has(tall, two_threads):
    jobs = [tall, (tall[0][:200], tall[1][:200])]
    expected = [coefficients(*job) for job in jobs]
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert_array_equal(pool.starmap_async(coefficients, jobs).get(60), expected)
