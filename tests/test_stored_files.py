"""The files in tests/stored were made from simulated stars, and every later release must open them whole."""

import json
from pathlib import Path

import pytest

import skysift

STORED = Path(__file__).parent / "stored"
EXPECTED = json.loads((STORED / "scores.json").read_text())


def assert_scores_as_stored(model, name, tolerance):
    expected = dict(EXPECTED[name])
    scores = model.predict(STORED / expected.pop("pool"))
    assert scores["flags"].tolist() == expected.pop("flags")
    for column, values in expected.items():
        assert scores[column].tolist() == pytest.approx(values, rel=tolerance, abs=tolerance)
    return scores


@pytest.mark.parametrize("name", EXPECTED)
def test_a_stored_model_gives_its_stored_scores_and_still_selects(name):
    if name.startswith("dgl"):
        pytest.importorskip("dgl")
    model = skysift.load(STORED / f"{name}.skysift")
    scores = assert_scores_as_stored(model, name, 1e-3 if "spectra" in name else 1e-5)
    assert len(skysift.select(model, scores, top=1)) == 1


def test_the_stored_recipe_trains_the_stored_model():
    assert_scores_as_stored(skysift.train(STORED / "logistic.toml"), "logistic", 1e-3)


def test_every_model_has_a_stored_file():
    """Add one for a new model with tests/stored/freeze.py."""
    stored = {skysift.read_model_file(path)["recipe"]["model"]["use"] for path in STORED.glob("*.skysift")}
    assert stored == set(skysift.list_installed("model")["name"])


@pytest.mark.parametrize(
    "damage", [lambda data: data[:-200], lambda data: data[:300] + b"x" * 9 + data[309:]]
)
def test_a_damaged_file_is_refused_by_name(damage, tmp_path):
    (path := tmp_path / "hurt.skysift").write_bytes(damage((STORED / "lightgbm.skysift").read_bytes()))
    with pytest.raises(skysift.InputError, match=r"hurt\.skysift: damaged"):
        skysift.load(path)


def test_an_older_model_keeps_its_reddening_when_changed_and_saved_again(tmp_path):
    skysift.load(STORED / "deredden.skysift").for_pool({"select.top": 3}).save(tmp_path / "again.skysift")
    assert_scores_as_stored(skysift.load(tmp_path / "again.skysift"), "deredden", 1e-5)
