"""Where the labelled stars cannot speak for the pool, no purity is stated, and the cause is."""

import json

import numpy as np
import pytest
from astropy.table import Table

import skysift
from toy_stars import BANDS, toy_recipe, toy_stars


def assert_no_purity(candidates, cause):
    summary = candidates.meta.get("selection", candidates.meta)
    assert [summary[key] for key in ("purity", "true_finds", "prevalence")] == [None] * 3
    assert cause in summary["statement"][1]
    if len(candidates):
        assert candidates["q_value"].mask.all()
        assert candidates["pool_probability"].mask.all()


@pytest.fixture(scope="module")
def field(tmp_path_factory):
    """4,000 stars, of whose 800 positives 50 are known."""
    folder, stars = tmp_path_factory.mktemp("field"), toy_stars(4000, separation=0.7)
    stars.write(folder / "field.fits")
    stars["id",][::80].write(folder / "known.csv")
    recipe = toy_recipe(folder / "field.fits", answer={"positives": folder / "known.csv"})
    skysift.train(recipe, folder / "model.skysift")
    skysift.predict(folder / "model.skysift", folder / "field.fits", folder / "scores.parquet")
    (folder / "recipe.toml").write_text(skysift.load_recipe(recipe).to_toml())
    return folder, stars


def test_background_gives_a_ranking_a_completeness_and_the_next_step(field):
    folder, stars = field
    candidates = skysift.select(folder / "model.skysift", folder / "scores.parquet", top=400, prevalence=0.2)
    assert_no_purity(candidates, "unlabelled background")
    real = np.isin(candidates["id"], stars["id"][stars["label"] == 1])
    assert real.mean() > 0.95
    assert set(candidates["flags"]) == {"in_background;in_training"}
    assert candidates.meta["completeness"]["low"] < real.sum() / 750 < candidates.meta["completeness"]["high"]
    assert "observe 30 random candidates" in candidates.meta["statement"][2]
    assert "select.prevalence is not used" in candidates.meta["warnings"][0]


def test_a_purity_asked_of_background_gives_an_empty_list_and_advice(field, cli, tmp_path):
    files = field[0] / "model.skysift", field[0] / "scores.parquet"
    outcome = cli("select", *files, "--purity", 0.5, "-o", tmp_path / "list.fits")
    assert outcome.status == 0
    assert "--top" in outcome.out
    assert "observe up to 30 random candidates" in outcome.out
    assert not len(Table.read(tmp_path / "list.fits"))


def test_background_is_judged_only_by_how_the_known_stars_rank(field, cli):
    recipe = field[0] / "recipe.toml"
    assert list(json.loads(cli("evaluate", recipe, "--json").out)["metrics"]) == [
        "average-precision",
        "roc-auc",
    ]
    assert "They are no purity" in cli("evaluate", recipe).out


def lacking_u(stars, rows):
    stars["u"][rows] = np.nan


def with_a_placeholder(stars, rows):
    stars["u"][rows] = 0


def with_u_alone(stars, rows):
    stars["u"][~rows] = np.nan


@pytest.mark.parametrize(
    ("mark", "share", "cause"),
    [
        (lacking_u, 1, "a gap in u gives the label away"),
        (lacking_u, 0.2, "a gap in u gives the label away"),
        (with_a_placeholder, 1, "u = 0 gives the label away"),
        (with_u_alone, 1, "a gap in u gives the label away"),
    ],
)
@pytest.mark.parametrize("negatives", ["confirmed", "background"])
def test_a_gap_that_gives_the_label_away(mark, share, cause, negatives):
    labelled, pool = toy_stars(1500, separation=0), toy_stars(3000, seed=1, separation=0)
    mark(labelled, (labelled["label"] == 1) & (np.arange(1500) < 1500 * share))
    mark(pool, np.arange(3000) % 50 == 0)
    model = skysift.train(toy_recipe(labelled, "lightgbm"), settings={"data.negatives": negatives})
    candidates = skysift.select(model, model.predict(pool), top=50)
    assert_no_purity(candidates, cause)
    assert candidates.meta["completeness"] is None
    assert not len(skysift.select(model, model.predict(pool), purity=0.5))


def test_a_yes_or_no_column_that_gives_the_label_away():
    labelled, pool = toy_stars(1500, separation=0), toy_stars(3000, seed=1, separation=0)
    labelled["has_spectrum"], pool["has_spectrum"] = labelled["label"], (np.arange(3000) % 50 == 0) * 1
    recipe = toy_recipe(labelled, features=["colours", {"use": "columns", "names": "has_spectrum"}])
    model = skysift.train(recipe, settings={"data.other_columns": "has_spectrum"})
    assert_no_purity(
        skysift.select(model, model.predict(pool), top=50), "has_spectrum = 1 gives the label away"
    )


def test_a_gap_that_the_negatives_share_as_the_pool_does_is_no_objection():
    labelled, pool = toy_stars(3000), toy_stars(20_000, seed=1)
    pool = pool[(pool["label"] == 0) | (np.arange(20_000) % 100 == 0)]
    for stars in labelled, pool:
        stars["i"][np.random.default_rng(0).random(len(stars)) < np.where(stars["label"], 0.6, 0.1)] = np.nan
    model = skysift.train(toy_recipe(labelled, "lightgbm"))
    candidates = skysift.select(model, model.predict(pool), top=200)
    real, purity = np.isin(candidates["id"], pool["id"][pool["label"] == 1]), candidates.meta["purity"]
    assert "missing_i" in " ".join(candidates["flags"])
    assert purity["low"] <= real.mean() <= purity["high"]


def test_a_pool_from_another_source_even_if_the_scores_keep_no_record():
    names = {"BP": "u", "G": "g", "RP": "r", "i": "i", "z": "z", "y": "y"}
    labelled, pool = toy_stars(1500), toy_stars(500, seed=1)
    for stars in labelled, pool:
        stars["z"], stars["y"] = stars["i"] - 0.1, stars["i"] - 0.2
    model = skysift.train(
        toy_recipe(labelled), settings={"data.use": "gaia-panstarrs", "data.columns": names}
    )
    assert skysift.select(model, model.predict(pool), top=50).meta["purity"]
    scores = skysift.predict(model, pool, settings={"pool.use": "table", "pool.columns": names})
    assert_no_purity(skysift.select(model, scores, top=50), "and the pool by another")


def test_a_label_column_whose_zeros_hide_real_stars():
    stars = toy_stars(3000)
    stars["label"][250:] = 0
    model, pool = skysift.train(toy_recipe(stars)), toy_stars(3000, seed=1)
    pool = pool[(pool["label"] == 0) | (np.arange(3000) >= 600)]
    # Nearly all of these are real, but more of the supposed negatives score as well.
    assert_no_purity(
        skysift.select(model, model.predict(pool), top=50), "real stars hide among the negatives"
    )


def test_a_pool_that_is_mostly_unlike_the_labelled_stars():
    model, pool = skysift.train(toy_recipe(toy_stars(3000))), toy_stars(3000, seed=1)
    pool["i"][300:] += 0.6
    candidates = skysift.select(model, model.predict(pool), top=50)
    assert_no_purity(candidates, "of the pool is unlike your labelled stars")


def test_scattered_gaps_in_many_bands_keep_no_star_off_the_list():
    def survey(seed):
        random, label = np.random.default_rng(seed), np.arange(2000) % 10 == 0
        magnitudes = random.normal(17 + np.outer(label, np.linspace(0, 1, 30)), 0.05)
        magnitudes[random.random(magnitudes.shape) < 0.1] = np.nan
        stars = Table(magnitudes, names=[f"m{at}" for at in range(30)])
        stars["id"], stars["label"] = 10**12 * (seed + 1) + np.arange(2000), label
        return stars

    labelled, pool = survey(0), survey(1)
    recipe = toy_recipe(labelled, features=["magnitudes"])
    model = skysift.train(recipe, settings={"data.columns": labelled.colnames[:30]})
    candidates = skysift.select(model, model.predict(pool), top=200)
    found = np.isin(candidates["id"], pool["id"][pool["label"]]).sum() / 200
    assert found > 0.95
    assert candidates.meta["completeness"]["low"] <= found <= candidates.meta["completeness"]["high"]


def test_no_completeness_is_stated_if_many_good_stars_are_set_apart():
    model, pool = skysift.train(toy_recipe(toy_stars(3000))), toy_stars(3000, seed=1)
    pool[BANDS[-1]][:900] = np.nan
    summary = skysift.select(model, model.predict(pool), top=400).meta
    assert summary["purity"]
    assert summary["completeness"] is None
