"""The paper's table, against the command's."""

import pandas as pd
import pytest

import wdro


def test_the_records_are_the_commands_cells(command, tmp_path, monkeypatch):
    monkeypatch.setenv("WDRO_CACHE", str(tmp_path))
    methods = ["LR", "DRO-L", "Euclidean"]
    records = wdro.reproduce(methods=methods, repeats=3)
    printed = command("reproduce", "--methods", ",".join(methods), "--repeats", 3, "--json")
    assert records == printed["cells"]
    table = pd.DataFrame(records).set_index(["dataset", "method"])
    assert table.loc[("BC", "DRO-L"), "published_test_loss"] == 0.126


def test_your_own_rows_are_split_as_the_command_splits_them(command, root):
    path = root / "datasets" / "breast_cancer.csv"
    frame = pd.read_csv(path)
    choices = {"methods": ["LRL1"], "repeats": 2, "scale": "robust", "random_state": 7}
    (record,) = wdro.compare(frame.iloc[:, :-1], frame.iloc[:, -1], train_rows=50, **choices)
    options = "--methods LRL1 --repeats 2 --scale robust --seed 7 --train-rows 50 --json"
    (cell,) = command("reproduce", path, *options.split())["cells"]
    assert record == pytest.approx(cell | {"dataset": "own"})


def test_refusals(tmp_path, wine):
    with pytest.raises(ValueError, match="holds none of the data sets"):
        wdro.reproduce(data=tmp_path)
    with pytest.raises(ValueError, match="BN is not bundled"):
        wdro.reproduce(["BN"])
    with pytest.raises(ValueError, match="sets must be a list of names"):
        wdro.reproduce("BC")
    with pytest.raises(ValueError, match="two classes"):
        wdro.compare(*wine)
