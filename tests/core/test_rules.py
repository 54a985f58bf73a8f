"""The seven rules of the design."""

import json
import pickletools
import zipfile
from io import BytesIO

import numpy as np
import pytest
from astropy.table import MaskedColumn, Table, vstack

import skysift
from skysift import InputError
from skysift.tables import writing
from toy_stars import BANDS, toy_recipe, toy_stars

TREES = {"use": "lightgbm", "n_estimators": 60, "min_child_samples": 2, "learning_rate": 0.3}


def repeated(same_star_by):
    """Random labels, and every star five times, recognisable in only one way."""
    stars = toy_stars(300, separation=0)
    random = np.random.default_rng(1)
    rows = vstack([stars] * 5)
    if same_star_by != "photometry":
        for band in BANDS:
            rows[band] += random.normal(0, 0.002, len(rows))
    if same_star_by != "id":
        rows["id"] = np.arange(len(rows))
    if same_star_by == "position":
        rows["dec"] += random.uniform(-1, 1, len(rows)) / 3600
    else:
        rows.remove_columns(["ra", "dec"])
    return rows


@pytest.mark.parametrize("same_star_by", ["id", "position", "photometry"])
def test_1_random_labels_with_repeats_and_smote_score_at_chance(same_star_by):
    metrics = skysift.train(toy_recipe(repeated(same_star_by), TREES, resampler="smote")).metrics
    assert metrics["average-precision"]["value"] == pytest.approx(0.2, abs=0.07)
    assert metrics["roc-auc"]["low"] < 0.5 < metrics["roc-auc"]["high"]


def test_1_the_same_repeats_would_leak_if_nothing_told_them_apart():
    metrics = skysift.train(toy_recipe(repeated("nothing"), TREES, resampler="smote")).metrics
    assert metrics["average-precision"]["value"] > 0.9


def test_1_a_folds_own_rows_change_nothing_that_its_model_learns():
    def fit(stars):
        recipe = toy_recipe(
            stars,
            {"use": "lightgbm", "n_estimators": 20, "patience": 3},
            features=["colours", "rotated-colours", "standardise"],
            resampler="smote",
        )
        return skysift.train(recipe)

    stars = toy_stars()
    before = fit(stars)
    stars["u"][before.out_of_fold.fold == 0] += 3
    after = fit(stars)
    np.testing.assert_equal(after.fold_models[0].state, before.fold_models[0].state)
    assert after.fold_models[1].state["model"] != before.fold_models[1].state["model"]
    assert len(before.out_of_fold.score) == len(stars)


def test_1_a_hold_out_reaches_neither_fold_models_nor_calibration():
    stars = toy_stars()
    before = skysift.train(toy_recipe(stars, evaluate={"holdout": 0.3}))
    held = before.out_of_fold.fold == -1
    assert (held.sum(), stars["label"][held].sum()) == (90, 18)
    assert list(before.evaluation.rows) == list(np.flatnonzero(held))
    stars["u"][held] += 3
    after = skysift.train(toy_recipe(stars, evaluate={"holdout": 0.3}))
    np.testing.assert_equal(after.calibration.state, before.calibration.state)
    np.testing.assert_equal([m.state for m in after.fold_models], [m.state for m in before.fold_models])


def test_1_a_training_star_in_the_pool_keeps_its_out_of_fold_score():
    stars = toy_stars()
    model = skysift.train(toy_recipe(stars, TREES))
    scores = model.predict(stars)
    np.testing.assert_allclose(scores["score"], model.out_of_fold.score)
    assert all("in_training" in flags for flags in scores["flags"])


def test_1_the_answer_cannot_be_a_feature():
    recipe = toy_recipe(toy_stars(), answer={"target": "u"}, model="ridge")
    with pytest.raises(InputError, match="u is both the answer and a feature"):
        skysift.train(recipe)
    steps = ["colours", "standardise", {"use": "columns", "names": "label"}]
    with pytest.raises(InputError, match="label is both"):
        skysift.train(toy_recipe(toy_stars(), features=steps), settings={"data.other_columns": "label"})


def test_2_a_score_ignores_order_company_chunks_and_workers(tmp_path):
    model = skysift.train(toy_recipe(toy_stars(), TREES, features=["colours", "rotated-colours", "min-max"]))
    pool = toy_stars(200, seed=1)
    pool["i"][::7] = np.nan
    whole = model.predict(pool)["probability"]
    np.testing.assert_array_equal(model.predict(pool[::-1])["probability"][::-1], whole)
    assert model.predict(pool[7:8])["probability"][0] == whole[7]
    for part in range(4):
        pool[50 * part : 50 * part + 50].write(tmp_path / f"{part}.fits")
    np.testing.assert_array_equal(
        skysift.predict(model, tmp_path / "*.fits", workers=2)["probability"], whole
    )


@pytest.mark.parametrize("extension", ["csv", "fits", "vot", "ecsv", "parquet", "mrt"])
def test_3_ids_stay_exact_beside_blanks(extension, tmp_path):
    pool = toy_stars(20, seed=1)
    pool["id"] = MaskedColumn(pool["id"], mask=np.arange(20) == 3)
    pool.write(tmp_path / "pool.csv")
    model = skysift.train(toy_recipe(toy_stars()))
    scores = skysift.predict(model, tmp_path / "pool.csv", tmp_path / f"out.{extension}")
    assert (scores["id"].tolist(), scores["probability"].dtype.kind) == (pool["id"].tolist(), "f")
    ids = skysift.inspect(tmp_path / f"out.{extension}", source="table")["id"]
    assert ids.dtype == np.int64
    assert ids.tolist() == pool["id"].tolist()


def test_3_row_numbers_never_stand_among_ids():
    model, pool = skysift.train(toy_recipe(toy_stars())), toy_stars(5, seed=1)
    with pytest.raises(InputError, match="only some files have an id column"):
        model.predict([pool, pool[BANDS]])
    with pytest.raises(InputError, match="learned from u, g, r, i"):
        skysift.predict(model, pool, settings={"pool.columns": "u,g"})


def test_4_every_row_is_scored_or_has_its_reason(cli, tmp_path):
    skysift.train(toy_recipe(toy_stars()), tmp_path / "model.skysift")
    pool = toy_stars(6, seed=1)
    for band in BANDS:
        pool[band][0] = -999
    pool["u"][1], pool["u"][2] = 99.99, 3.0
    pool[3], pool["u"][3], pool["id"][3] = pool[1], np.nan, 5
    pool.write(tmp_path / "pool.csv")
    outcome = cli("predict", tmp_path / "model.skysift", tmp_path / "pool.csv", "-o", tmp_path / "out.ecsv")
    scores = Table.read(tmp_path / "out.ecsv")
    assert "6 rows, 5 scored, 1 not scored" in outcome.out
    assert list(scores["probability"].mask) == [True] + [False] * 5
    assert "no_photometry" in scores["flags"][0]
    assert "unseen_missing_bands" in scores["flags"][1]
    assert "outside_domain" in scores["flags"][2]
    assert scores["probability"][1] == scores["probability"][3], "a marker reached the model as a number"


def test_5_the_resolved_recipe_repeats_the_model_to_the_byte(tmp_path):
    toy_stars().write(tmp_path / "stars.fits")
    recipe = toy_recipe(tmp_path / "stars.fits", TREES, resampler="smote")
    first = skysift.train(recipe, tmp_path / "first.skysift")
    (tmp_path / "resolved.toml").write_text(first.recipe.to_toml())
    skysift.train(tmp_path / "resolved.toml", tmp_path / "second.skysift")
    skysift.train(recipe, tmp_path / "other.skysift", settings={"seed": 1})
    content = {name: (tmp_path / f"{name}.skysift").read_bytes() for name in ("first", "second", "other")}
    assert content["first"] == content["second"] != content["other"]


def test_5_threads_change_no_score():
    recipe = skysift.load_recipe(toy_recipe(toy_stars(), TREES))
    one, many = (skysift.Pipeline(recipe, threads=threads).fit() for threads in (1, 3))
    np.testing.assert_equal(one.state(), many.state())


def rewrite(path, change):
    with zipfile.ZipFile(path) as archive:
        parts = {name: change(name, archive.read(name)) for name in archive.namelist()}
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in parts.items():
            archive.writestr(name, content)


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return self.path.touch, ()


def test_6_a_model_file_holds_no_pickle_and_runs_none(tmp_path):
    path = tmp_path / "model.skysift"
    skysift.train(toy_recipe(toy_stars(), "random-forest"), path)
    with zipfile.ZipFile(path) as archive:
        manifest = json.loads(archive.read("manifest.json"))
        for name in archive.namelist():
            with pytest.raises(ValueError):
                list(pickletools.genops(archive.read(name)))
    assert (manifest["format"], manifest["recipe"]["model"]["min_samples_leaf"]) == (1, 3)

    np.save(trap := BytesIO(), np.array([Trap(tmp_path / "ran")]), allow_pickle=True)
    rewrite(path, lambda name, content: trap.getvalue() if name.endswith(".npy") else content)
    with pytest.raises(InputError, match="damaged"):
        skysift.load(path)
    assert not (tmp_path / "ran").exists()


def test_6_a_newer_format_is_refused_by_name(tmp_path):
    skysift.train(toy_recipe(toy_stars()), path := tmp_path / "model.skysift")
    rewrite(path, lambda name, content: content.replace(b'{"format": 1', b'{"format": 99'))
    with pytest.raises(InputError, match=r"model\.skysift: has format 99.*Upgrade"):
        skysift.load(path)


def test_7_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    (path := tmp_path / "out.csv").write_text("old")
    with pytest.raises(OSError), writing(path) as draft:
        draft.write_text("half")
        raise OSError("no space left")
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("out.csv", "old")]


def test_7_a_run_that_fails_on_its_pool_writes_nothing(tmp_path):
    with pytest.raises(InputError, match="no column 'u'"):
        skysift.run(toy_recipe(toy_stars()), tmp_path / "results", pool=toy_stars()["id", "g"])
    assert list(tmp_path.iterdir()) == []


def test_7_no_output_replaces_an_input(cli, tmp_path):
    toy_stars().write(stars := tmp_path / "candidates.fits")
    (link := tmp_path / "link.fits").symlink_to(stars)
    model = skysift.train(toy_recipe(stars), tmp_path / "model.skysift")
    (recipe := tmp_path / "search.toml").write_text(model.recipe.to_toml())
    before = stars.read_bytes()
    for arguments in (
        ["predict", tmp_path / "model.skysift", link, "-o", stars],
        ["inspect", stars, "-o", stars],
        ["inspect", tmp_path, "-o", stars],
        ["inspect", tmp_path / "*.fits", "-o", stars],
        ["train", recipe, "-o", recipe],
        ["train", recipe, "-o", link],
        ["run", recipe, "--set", f"pool.path={stars}", "-o", tmp_path],
    ):
        outcome = cli(*arguments)
        assert (outcome.status, "is an input" in outcome.err) == (2, True), arguments
    assert stars.read_bytes() == before
