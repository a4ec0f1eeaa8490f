"""What every section of the comparison shares: clocks, and the row of a table.

A section is a function from `Data` to rows. It is called once for each thread count.
"""

import math
import multiprocessing
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from multiprocessing.connection import Connection
from typing import NamedTuple


@dataclass(frozen=True)
class Row:
    """One problem, timed on both sides. A section yields the same cases at each thread count."""

    case: str
    seconds: float
    peer: str
    peer_seconds: float
    #: The least ratio that we aim for.
    target: float | None = None
    #: Whether the peer was stopped, so that its time is a lower bound.
    stopped: bool = False
    #: Further columns, by heading.
    extra: dict[str, str] = field(default_factory=dict)

    @property
    def ratio(self) -> float:
        return self.peer_seconds / self.seconds

    @property
    def missed(self) -> bool:
        return self.target is not None and self.ratio < self.target


def clock(job: Callable[[], object]) -> float:
    """The seconds that one call takes."""
    start = time.perf_counter()
    job()
    return time.perf_counter() - start


def least(measure: Callable[[], float], budget: float = 0.25) -> float:
    """The least of the measurements that fit in `budget` seconds: three or more, unless slow."""
    start, found = time.perf_counter(), [measure()]
    while time.perf_counter() - start < (budget if len(found) >= 3 else 6 * budget):
        found.append(measure())
    return min(found)


def best_time(job: Callable[[], object], budget: float = 0.25) -> float:
    """The seconds that the fastest of several calls takes."""
    return least(lambda: clock(job), budget)


def race(*jobs: Callable[[], object]) -> list[float]:
    """The best time of each job. They take turns, so that a slow spell of the machine hits all."""
    start, rounds = time.perf_counter(), [[best_time(job, budget=0.1) for job in jobs]]
    while len(rounds) < 4 and time.perf_counter() - start < 5:
        rounds.append([best_time(job, budget=0.1) for job in jobs])
    return [min(times) for times in zip(*rounds, strict=True)]


class Attempt(NamedTuple):
    """The time and the answer of a slow peer. The answer is NaN if it was stopped or failed."""

    seconds: float
    answer: float
    stopped: bool


def attempt(job: Callable[[], float], patience: float) -> Attempt:
    """Runs `job` in a forked process, which is stopped after `patience` seconds."""

    def work(pipe: Connection) -> None:
        answers: list[float] = []
        try:
            seconds = best_time(lambda: answers.append(job()), budget=0.1)
        except Exception:  # Each peer fails in its own way
            seconds, answers = math.nan, [math.nan]
        pipe.send(Attempt(seconds, answers[0], stopped=False))

    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)
    process = context.Process(target=work, args=(sender,))
    process.start()
    outcome: Attempt = (
        receiver.recv() if receiver.poll(patience) else Attempt(patience, math.nan, True)
    )
    process.kill()
    process.join()
    return outcome


def figure(value: float) -> str:
    """Two significant digits, or more before the point."""
    if not math.isfinite(value) or value <= 0:
        return "–"
    return f"{value:,.{max(0, 1 - math.floor(math.log10(value)))}f}"


def duration(seconds: float) -> str:
    """A time in the unit that suits it."""
    return f"{figure(seconds)} s" if seconds >= 1 else f"{figure(1e3 * seconds)} ms"
