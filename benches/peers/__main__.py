"""Runs the comparison: `python -m benches.peers --help`."""

import argparse
import sys
from pathlib import Path

from threadpoolctl import threadpool_limits

import wdro

from . import command, conformal, conic, ridge, table
from .data import Data

PAGE = Path(__file__).parents[2] / "docs" / "benchmarks.md"
SECTIONS = {
    section.__name__: section
    for section in (
        ridge.order_one,
        ridge.shapes,
        ridge.order_two,
        ridge.cross_validated,
        conic.logistic,
        conic.other_losses,
        conic.metric,
        conformal.split_rows,
        conformal.full_set_rows,
        conformal.full_interval_rows,
        command.first_fits,
        command.csv_to_model,
        command.jobs,
        command.slow_fits,
    )
}


def main() -> int:
    parser = argparse.ArgumentParser(description="Times wdro beside its peers.")
    parser.add_argument("--only", nargs="+", choices=SECTIONS, default=list(SECTIONS))
    parser.add_argument("--data", type=Path, help="a folder with the sets that are not bundled")
    parser.add_argument("--threads", nargs="+", type=int, default=[1, 2])
    parser.add_argument("--write", action="store_true", help=f"put the tables in {PAGE.name}")
    options = parser.parse_args()

    missed = 0
    for name in options.only:
        runs = []
        for threads in options.threads:
            wdro.set_num_threads(threads)
            with threadpool_limits(threads):
                runs.append(list(SECTIONS[name](Data(options.data))))
        missed += sum(row.missed for run in runs for row in run)
        print(f"## {name}\n\n{table.markdown(runs)}\n", flush=True)
        if options.write:
            table.replace(PAGE, name, table.markdown(runs))
    print(f"Ratios below their target: {missed}")
    return int(missed > 0)


if __name__ == "__main__":
    sys.exit(main())
