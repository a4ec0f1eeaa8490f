"""Living in somebody's process: its memory, its threads, its signals and its forks."""

import multiprocessing
import os
import signal
import threading
import tracemalloc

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


def test_numpy_makes_no_copy_of_c_ordered_rows(tall):
    X, y = tall
    tracemalloc.start()
    try:
        DROClassifier(radius=0.1).fit(X, y).predict(X)
        assert tracemalloc.get_traced_memory()[1] < X.nbytes / 10
    finally:
        tracemalloc.stop()


def test_results_do_not_depend_on_the_threads(tall, two_threads):
    shared = coefficients(*tall)
    wdro.set_num_threads(1)
    assert wdro.get_num_threads() == 1
    assert_array_equal(coefficients(*tall), shared)
    with pytest.raises(ValueError, match="from 1 to"):
        wdro.set_num_threads(0)


@pytest.mark.skipif(os.name != "posix", reason="sends a signal to a thread")
def test_ctrl_c_ends_work_that_would_take_hours(tall):
    # The timer is Python code, so it can only fire if the GIL has been released.
    timer = threading.Timer(0.2, signal.pthread_kill, (threading.get_ident(), signal.SIGINT))
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            timer.start()
            wdro.refit_sets(DRORegressor(radius=0.1), *tall, tall[0], 0.1, refit="full")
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
