"""A section's rows as a Markdown table, and that table's place in the docs."""

import re
from collections.abc import Iterable
from pathlib import Path

from .harness import Row, duration, figure


def cells(row: Row) -> dict[str, str]:
    found = {"problem": row.case, "wdro": duration(row.seconds)}
    if row.peer:
        least = "> " if row.stopped else ""
        ratio = least + figure(row.ratio)
        found |= {
            "peer": row.peer,
            "its time": least + duration(row.peer_seconds),
            "ratio": f"**{ratio}**" if row.missed else ratio,
            "target": figure(row.target or 0).removesuffix(".0"),
        }
    return found | row.extra


def markdown(runs: list[list[Row]]) -> str:
    """One line for each case. Where the runs differ, a cell lists them all."""

    def line(texts: Iterable[str]) -> str:
        return f"| {' | '.join(texts)} |"

    def merged(texts: list[str]) -> str:
        return texts[0] if len(set(texts)) == 1 else " / ".join(texts)

    cases = [[cells(row) for row in case] for case in zip(*runs, strict=True)]
    headings = list(dict.fromkeys(heading for case in cases for heading in case[0]))
    body = [[merged([run.get(key, "–") for run in case]) for key in headings] for case in cases]
    return "\n".join(map(line, [headings, ["---"] * len(headings), *body]))


def replace(page: Path, name: str, table: str) -> None:
    """Puts `table` in place of the one that follows the comment `<!-- name -->`."""
    old = re.compile(rf"(<!-- {name} -->\n)(\|.*\n)*")
    text, count = old.subn(lambda match: f"{match[1]}{table}\n", page.read_text())
    if count != 1:
        raise ValueError(f"{page} has no place for the table {name}")
    page.write_text(text)
