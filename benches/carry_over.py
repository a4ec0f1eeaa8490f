"""Compare the default recipe with scikit-learn on tables that are not in the paper's experiment.

Each CSV file of the folder has a header, numbers only, and its label last. A label with many
values is a regression, and also gives two classes, parted at its median. Both sides get the same
random splits; scikit-learn gets z-scores and chooses its penalty by the loss that is reported.
"""

import argparse
import json
import subprocess
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegressionCV, RidgeCV
from sklearn.metrics import log_loss, mean_squared_error
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

Rows = NDArray[np.float64]

PAPER_SETS = {"breast_cancer", "magic", "spambase"}
SMALL_SIZES = (30, 60, 120)
MOST_CLASSES = 20
MOST_TRAINING_ROWS = 5000
MOST_TEST_ROWS = 2000
FOLDS = 5


@dataclass(frozen=True)
class Task:
    """Rows with their label last, and how many of them to train on."""

    name: str
    rows: Rows
    classifies: bool
    size: int

    @property
    def is_small(self) -> bool:
        return self.size in SMALL_SIZES

    @property
    def group(self) -> str:
        kind = "classification" if self.classifies else "regression"
        return f"{'small' if self.is_small else 'large'} {kind}"


def tasks(path: Path) -> Iterator[Task]:
    """Each way to use a table, at each size that leaves enough of every class for the folds."""
    rows = np.loadtxt(path, delimiter=",", skiprows=1)
    labels = rows[:, -1]
    forms = [(path.stem, rows, True)]
    if len(np.unique(labels)) > MOST_CLASSES:
        halves = np.column_stack([rows[:, :-1], labels > np.median(labels)])
        forms = [(path.stem, rows, False), (f"{path.stem} > median", halves, True)]
    large = min(len(rows) * 7 // 10, MOST_TRAINING_ROWS)
    for name, table, classifies in forms:
        classes = len(np.unique(table[:, -1])) if classifies else 1
        sizes = [size for size in SMALL_SIZES if 2 * FOLDS * classes <= size < large]
        if large > 2 * SMALL_SIZES[-1]:
            sizes.append(large)
        yield from (Task(name, table, classifies, size) for size in sizes)


def split(task: Task, rng: np.random.Generator) -> tuple[Rows, Rows]:
    """Training and test rows, drawn again until every fold can hold every class."""
    classes = np.unique(task.rows[:, -1]) if task.classifies else np.empty(0)
    for _ in range(10_000):
        rows = rng.permutation(task.rows)
        train, test = rows[: task.size], rows[task.size :][:MOST_TEST_ROWS]
        if all(np.sum(train[:, -1] == label) >= FOLDS for label in classes):
            return train, test
    raise SystemExit(f"{task.name}: a class is too rare for {task.size} training rows")


def peer_loss(train: Rows, test: Rows, classifies: bool) -> float:
    """The test log-loss of LogisticRegressionCV, or the squared error of RidgeCV."""
    if classifies:
        learner = LogisticRegressionCV(
            cv=FOLDS,
            scoring="neg_log_loss",
            l1_ratios=(0,),
            max_iter=1000,
            use_legacy_attributes=False,
        )
    else:
        learner = RidgeCV(alphas=np.logspace(-4, 4, 33))
    model = make_pipeline(StandardScaler(), learner).fit(train[:, :-1], train[:, -1])
    x, y = test[:, :-1], test[:, -1]
    if classifies:
        return float(log_loss(y, model.predict_proba(x), labels=model.classes_))
    return float(mean_squared_error(y, model.predict(x)))


def our_loss(command: str, train: Rows, test: Rows, classifies: bool) -> float:
    """The same for `wdro fit`, with no option but the loss."""
    header = ",".join(f"x{column}" for column in range(train.shape[1]))
    with tempfile.TemporaryDirectory() as folder:
        training, testing, model = (Path(folder, name) for name in ("a.csv", "b.csv", "m.json"))
        for path, rows in ((training, train), (testing, test)):
            np.savetxt(path, rows, fmt="%.12g", delimiter=",", header=header, comments="")
        loss = "logistic" if classifies else "squared"
        run(command, "fit", training, "--loss", loss, "-o", model)
        return float(json.loads(run(command, "evaluate", model, testing, "--json"))["loss"])


def run(*words: str | Path) -> str:
    """What a command prints. Its notes are shown only if it fails."""
    done = subprocess.run(words, capture_output=True, text=True, check=False)
    if done.returncode:
        raise SystemExit(done.stderr)
    return done.stdout


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, metavar="DIR", help="the CSV files")
    parser.add_argument("--wdro", default="wdro", help="the command to run")
    parser.add_argument("--repeats", type=int, default=30, help="splits; a fifth for large ones")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    paths = [path for path in sorted(options.data.glob("*.csv")) if path.stem not in PAPER_SETS]
    if not paths or options.repeats < 1:
        parser.error("this needs a CSV file that is not one of the paper's sets, and a split")

    changes: dict[str, list[float]] = {}
    print(f"{'table':20}{'loss':>9}{'rows':>6}{'wdro':>11}{'sklearn':>11}{'change':>9}")
    for task in (task for path in paths for task in tasks(path)):
        rng = np.random.default_rng(options.seed)
        losses = []
        for _ in range(options.repeats if task.is_small else max(options.repeats // 5, 1)):
            problem = (*split(task, rng), task.classifies)
            losses.append((our_loss(options.wdro, *problem), peer_loss(*problem)))
        ours, peer = np.mean(losses, axis=0)
        change, loss = ours / peer - 1, "log" if task.classifies else "squared"
        changes.setdefault(task.group, []).append(change)
        print(f"{task.name:20}{loss:>9}{task.size:6}{ours:11.4g}{peer:11.4g}{change:+9.1%}")
    for group, values in sorted(changes.items()):
        mean, median, worst = np.mean(values), np.median(values), max(values)
        print(f"{group}: mean {mean:+.1%}, median {median:+.1%}, worst {worst:+.1%}")


if __name__ == "__main__":
    main()
