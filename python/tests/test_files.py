"""Model files, on their way between Python and the command."""

import io

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import wdro
from wdro import Conformal, DROClassifier, DRORegressor


@pytest.fixture
def frame(wine):
    frame = pd.DataFrame(wine[0][:, :4], columns=["alcohol", "acid, malic", "label", "größe"])
    return frame.assign(grape=np.array(["Nebbiolo", "Barbera", "Grignolino"])[wine[1]])


def written(frame, path, **options):
    frame.to_csv(path, index=False, **options)
    return path


def test_both_sides_write_the_same_model(command, frame, tmp_path):
    command("fit", written(frame, tmp_path / "a.csv"), "-o", tmp_path / "a.json")
    X, y = frame.drop(columns="grape"), frame.grape
    loaded, fitted = wdro.load(tmp_path / "a.json"), DROClassifier().fit(X, y)
    assert_array_equal(loaded.classes_, fitted.classes_)
    assert_array_equal(loaded.feature_names_in_, X.columns)
    assert_array_equal(loaded.predict_proba(X), fitted.predict_proba(X))
    assert loaded.certificate_ == fitted.certificate_
    assert loaded.fit(X, y).objective_ == pytest.approx(fitted.objective_)


def test_the_command_finds_pythons_columns_and_label_by_name(command, frame, tmp_path):
    X, y = frame.drop(columns="grape"), frame.grape
    model = DROClassifier().fit(X, y)
    model.save(tmp_path / "a.json")
    files = tmp_path / "a.json", written(frame.iloc[:, ::-1], tmp_path / "a.csv")
    printed = pd.read_csv(io.StringIO(command("predict", *files)))
    assert_array_equal(printed.prediction, model.predict(X))
    assert command("evaluate", *files, "--json")["accuracy"] == pytest.approx(model.score(X, y))


@pytest.mark.filterwarnings("error")
def test_columns_without_names_go_by_position(command, concrete, tmp_path):
    X, y = concrete
    data = written(pd.DataFrame(np.c_[X, y]), tmp_path / "a.csv", header=False)
    model = DRORegressor().fit(X, y)
    model.save(tmp_path / "a.json")
    printed = pd.read_csv(io.StringIO(command("predict", tmp_path / "a.json", data)))
    assert_allclose(printed.prediction, model.predict(X), rtol=1e-12)
    command("fit", data, "--loss", "squared", "-o", tmp_path / "b.json")
    assert_array_equal(wdro.load(tmp_path / "b.json").predict(X), model.predict(X))


def test_a_loaded_model_reads_text_and_gaps_as_the_command_does(command, frame, tmp_path):
    frame.loc[::7, "alcohol"] = np.nan
    data = written(frame, tmp_path / "a.csv")
    command("fit", data, "--loss", "squared", "--label", "größe", "-o", tmp_path / "a.json")
    printed = pd.read_csv(io.StringIO(command("predict", tmp_path / "a.json", data)))
    assert_allclose(wdro.load(tmp_path / "a.json").predict(frame), printed.prediction, rtol=1e-12)


def test_a_calibration_moves_both_ways(command, frame, tmp_path):
    X, y = frame.drop(columns="grape"), frame.grape
    model = DROClassifier().fit(X[:90], y[:90])
    conformal = Conformal(model, 0.1).calibrate(X[90:], y[90:])
    model.save(tmp_path / "a.json")
    data = written(frame[90:], tmp_path / "a.csv")
    command("calibrate", tmp_path / "a.json", data, "--alpha", 0.1, "-o", tmp_path / "b.json")
    assert_array_equal(Conformal.load(tmp_path / "b.json").predict_set(X), conformal.predict_set(X))
    conformal.save(tmp_path / "c.json")
    assert command("evaluate", tmp_path / "c.json", data, "--json")["coverage"] == pytest.approx(
        81 / 88
    )
    with pytest.raises(ValueError, match="no calibration"):
        Conformal.load(tmp_path / "a.json")


@pytest.mark.parametrize("classes", [[-1, 1], [False, True], ["a", "b"], ["01", "1"]])
def test_labels_keep_their_type(wine, tmp_path, classes):
    X, y = wine[0], np.array(classes)[wine[1] % 2]
    model = DROClassifier(radius=0.1).fit(X, y)
    model.save(tmp_path / "a.json")
    loaded = wdro.load(tmp_path / "a.json")
    assert list(map(repr, loaded.predict(X).tolist())) == list(map(repr, model.predict(X).tolist()))


def test_another_file_is_refused(root):
    with pytest.raises(ValueError, match="wine.csv: this is not a model file"):
        wdro.load(root / "datasets" / "wine.csv")
