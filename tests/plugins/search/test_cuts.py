"""`data.where`, `pool.where`, `select.where` and the step `formula`, in whole searches."""

import numpy as np
import pytest
from astropy.table import Table

import skysift
from skysift import InputError
from skysift_tables import chunks
from toy_stars import toy_recipe, toy_stars

LABELLED, POOL = toy_stars(1500), toy_stars(1200, seed=1)
for stars in (LABELLED, POOL):
    stars["ruwe"] = np.where(np.arange(len(stars)) % 4 == 0, 2.0, 1.0)


@pytest.fixture(scope="module")
def model():
    return skysift.train(toy_recipe(LABELLED))


def test_data_where_is_stored_and_cuts_the_labelled_stars_and_the_pool(tmp_path):
    skysift.train(toy_recipe(LABELLED), tmp_path / "m.skysift", settings={"data.where": "RUWE < 1.4"})
    model = skysift.load(tmp_path / "m.skysift")
    assert (model.provenance.used, model.provenance.flags["data_cut"]) == (1125, 375)
    POOL.write(tmp_path / "pool.csv")
    scores = model.predict(tmp_path / "pool.csv")
    assert scores["score"].mask.tolist() == (POOL["ruwe"] == 2).tolist()
    assert set(scores["flags"][scores["score"].mask]) == {"data_cut"}
    # The cut loses a quarter of the known stars, and the list holds all the others.
    completeness = skysift.select(model, scores, top=300).meta["completeness"]
    assert completeness["value"] == pytest.approx(0.75, abs=0.03)


@pytest.mark.parametrize("key", ["pool.where", "select.where"])
def test_a_cut_on_the_pool_or_the_list_comes_before_top_and_lowers_the_completeness(model, key, tmp_path):
    POOL.write(pool := tmp_path / "pool.fits")
    settings = {key: "r < 17 and dec > 0"}
    skysift.predict(model, pool, tmp_path / "scores.parquet", workers=1, settings=settings)
    listed = skysift.select(model, tmp_path / "scores.parquet", top=100, settings=settings)
    passing = POOL[(POOL["r"] < 17) & (POOL["dec"] > 0)]
    assert len(listed) == 100 and set(listed["id"]) <= set(passing["id"])
    true = np.isin(POOL["id"][POOL["label"] == 1], listed["id"]).mean()
    assert listed.meta["completeness"]["low"] < true < listed.meta["completeness"]["high"] < 0.6


def test_a_cut_that_the_labelled_stars_cannot_be_given_withholds_the_forecast(model, tmp_path, monkeypatch):
    monkeypatch.setattr(chunks, "CHUNK_ROWS", 170)
    POOL.write(pool := tmp_path / "pool.parquet")
    skysift.predict(model, pool, tmp_path / "scores.fits", workers=1)
    monkeypatch.setattr(chunks, "CHUNK_ROWS", 250)
    listed = skysift.select(model, tmp_path / "scores.fits", top=50, where="ruwe > 1.4 and kind <> 'red'")
    assert set(listed["id"]) <= set(POOL["id"][POOL["ruwe"] == 2]) and len(listed) == 50
    assert listed.meta["purity"] is None and listed.meta["completeness"] is None
    assert "cuts on ruwe" in listed.meta["no_forecast"]


def test_scores_that_were_sorted_are_not_cut_by_other_stars_values(model):
    scores = model.predict(POOL)
    with pytest.raises(InputError, match="do not say where"):
        skysift.select(model, scores, top=5, where="r < 17")
    assert (skysift.select(model, scores, top=5, where="dec > 40")["dec"] > 40).all()
    scores.sort("score")
    with pytest.raises(InputError, match="no longer those of the scores"):
        skysift.select(model, scores, top=5, where="r < 17", settings={"pool.path": POOL})


@pytest.mark.parametrize("key", ["data.where", "pool.where", "select.where"])
def test_a_misspelt_column_is_named_and_nothing_is_written(key, tmp_path):
    with pytest.raises(InputError, match=r"no column 'ruew'.*ruwe"):
        skysift.run(toy_recipe(LABELLED), tmp_path / "out", pool=POOL, settings={key: "ruew < 1.4"})
    assert not (tmp_path / "out/scores.parquet").exists()


def test_a_reduced_proper_motion_tells_what_the_colours_cannot(tmp_path):
    stars = toy_stars(400, separation=0)
    stars["pmRA"], stars["pmDE"] = np.where(stars["label"], 300, 3), np.where(stars["label"], -400, 4)
    formula = {"use": "formula", "name": "H", "expression": "r + 5 * log10(sqrt(pmra*pmra + pmde*pmde)) - 10"}
    recipe = skysift.load_recipe(toy_recipe(stars, features=["colours", formula]))
    motion = skysift.prepare(recipe).stars.matrix[:2, -1] - stars["r"][:2]
    assert motion.tolist() == pytest.approx([5 * np.log10(500) - 10, 5 * np.log10(5) - 10])
    pool = Table(stars)
    pool["id"] += 10**6
    pool["ra"], pool["u"] = (pool["ra"] + 1) % 360, pool["u"] + 0.01
    listed = skysift.run(recipe, tmp_path, pool=pool, settings={"select.top": 70})
    assert set(listed["id"]) <= set(pool["id"][pool["label"] == 1])
    assert len(listed) == 70


def test_a_formula_may_not_read_the_label():
    with pytest.raises(InputError, match="a leak"):
        skysift.train(toy_recipe(LABELLED, features=[{"use": "formula", "expression": "g + Label"}]))
