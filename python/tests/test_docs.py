"""The examples in the manual and in the package's docstring."""

import doctest
import re

import wdro


def test_the_manual_runs(root, tmp_path, monkeypatch):
    (tmp_path / "datasets").symlink_to(root / "datasets")
    monkeypatch.chdir(tmp_path)
    manual = (root / "docs" / "python.md").read_text(encoding="utf-8")
    blocks = re.findall(r"^```python\n(.*?)^```", manual, re.DOTALL | re.MULTILINE)
    assert blocks
    exec("\n".join(blocks), {})


def test_the_docstring_runs():
    failed, attempted = doctest.testmod(wdro)
    assert attempted and not failed
