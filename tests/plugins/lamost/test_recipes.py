import numpy as np
import pytest
from astropy.table import Table

import skysift
from skysift import InputError
from skysift_demo.spectra import simulate_spectra, write_lamost_files
from skysift_features.spectral.injection import STRONTIUM, inject_lines
from skysift_lamost import source


def train(survey, recipe, settings):
    data = {"data.path": survey / "labelled", "data.catalogue": survey / "labelled.csv"}
    return skysift.train(recipe, settings=data | settings)


@pytest.fixture(scope="module")
def classifier(survey):
    return train(survey, "barium-stars", {"data.label": "rich"})


@pytest.fixture(scope="module")
def lines(survey):
    return [train(survey, "barium-abundance", {"data.target": f"ba_fe_{line}"}) for line in (4554, 4934)]


@pytest.fixture(scope="module")
def truth(survey):
    return Table.read(survey / "pool.csv")


def test_planted_barium_stars_are_found_from_their_spectra_alone(classifier, survey, truth):
    scores = classifier.predict(survey / "pool")
    assert list(scores["id"]) == list(truth["obsid"])
    assert np.mean((scores["probability"] > 0.5) == (truth["width"] > 0)) > 0.98


def test_barium_is_not_taken_for_strontium(survey):
    model = train(survey, "strontium-stars", {"data.label": "rich"})
    assert model.metrics["roc-auc"]["value"] == pytest.approx(0.5, abs=0.15)


def test_a_score_does_not_depend_on_the_chunk(classifier, lines, survey, monkeypatch):
    files = sorted((survey / "pool").iterdir())[:20]
    for model, column in (classifier, "score"), (lines[0], "value"):
        monkeypatch.setattr(source, "FILES_PER_CHUNK", 256)
        together = model.predict(files)[column]
        monkeypatch.setattr(source, "FILES_PER_CHUNK", 1)
        assert list(model.predict(files[::-1])[column][::-1]) == list(together)


def test_bad_files_are_rows_of_a_scan(classifier, survey, tmp_path, cli):
    classifier.save(tmp_path / "model.skysift")
    (tmp_path / "login.fits.gz").write_text("<html>")
    inputs = [survey / "pool", tmp_path / "login.fits.gz"]
    assert cli("predict", tmp_path / "model.skysift", *inputs, "-o", tmp_path / "s.parquet").status == 0
    scores = skysift.tables.read_table(tmp_path / "s.parquet").select(["id", "flags", "probability"])
    assert scores.to_pylist()[-1] == {"id": "login.fits.gz", "flags": "login_page", "probability": None}
    assert (len(scores), scores["probability"].null_count) == (301, 1)


def test_abundance_intervals_hold_nine_in_ten_unseen_stars(lines, survey, truth):
    scores, true = lines[0].predict(survey / "pool"), truth["ba_fe_4554"]
    assert 0.85 < np.mean((scores["value_low"] <= true) & (true <= scores["value_high"])) < 0.97
    assert lines[0].metrics["mae"]["value"] < lines[0].metrics["constant-mae"]["value"] / 3


def test_the_general_recipe_learns_a_quantity(survey):
    metrics = train(survey, "spectra", {"data.target": "feh"}).metrics
    assert metrics["mae"]["value"] < metrics["constant-mae"]["value"] / 2


@pytest.mark.parametrize(
    ("recipe", "trees"),
    [
        ("barium-stars-paper", (220, 9, 4)),
        ("strontium-stars-paper", (303, 14, 12)),
        ("barium-abundance-paper", (800, 20, 10)),
        ("strontium-abundance-paper", (800, 20, 10)),
    ],
)
def test_paper_recipes_have_the_published_trees(recipe, trees):
    model = skysift.load_recipe(recipe).model.component
    assert (model.n_estimators, model.num_leaves, model.max_depth) == trees


def test_the_papers_cuts_apply_to_the_pool(survey):
    small = {"model.n_estimators": 2, "model.max_bin": 7, "evaluate.folds": 2}
    model = train(survey, "barium-stars-paper", {"data.label": "rich", **small})
    with pytest.raises(InputError, match=r"pool\.catalogue"):
        model.predict(survey / "pool")
    scores = skysift.predict(model, survey / "pool", settings={"pool.catalogue": survey / "pool.csv"})
    assert list(scores["probability"].mask) == list(skysift.inspect(survey / "pool")["snr_g"] <= 30)


def test_the_papers_abundance_uses_its_window_and_the_parameters(survey):
    model = train(survey, "barium-abundance-paper", {"data.target": "ba_fe_4554", "model.n_estimators": 30})
    *pixels, teff, logg, feh = model.fold_models[0].state["features"]
    assert (teff, logg, feh) == ("teff", "logg", "feh")
    assert [float(pixels[at].removeprefix("flux_")) for at in (0, -1)] == pytest.approx([4534, 4574], abs=1.1)
    assert model.metrics["mae"]["value"] < model.metrics["constant-mae"]["value"]


def test_abundances_join_candidates_and_flag_disagreeing_lines(lines, survey, truth, tmp_path, cli):
    # The two targets differ by 2.5 times the width, so by 0.5 dex or more in every enriched star.
    rich, normal = truth[truth["width"].argmax()], truth[1]
    listed = {"id": [str(normal["obsid"]), "absent", str(rich["obsid"])], "flags": ["", "", "gaps"]}
    Table(listed).write(tmp_path / "candidates.fits")
    options = []
    for at, model in enumerate(lines):
        model.save(tmp_path / f"{at}.skysift")
        options += ["--barium", tmp_path / f"{at}.skysift"]
    output = tmp_path / "out.parquet"
    assert (
        cli("abundances", tmp_path / "candidates.fits", survey / "pool", *options, "-o", output).status == 0
    )
    table = skysift.tables.read_table(output).to_pydict()
    assert table["flags"] == ["", "no_abundance", "barium_lines_disagree;gaps"]
    assert table["ba_fe_4554"][2] == pytest.approx(rich["ba_fe_4554"], abs=0.3)
    assert table["ba_fe_4934_low"][0] < table["ba_fe_4934"][0] < table["ba_fe_4934_high"][0]


def test_an_abundance_from_a_masked_line_is_doubtful(lines, tmp_path):
    stars = simulate_spectra(np.zeros(2), seed=3)
    stars.spectra.ivar[1, abs(stars.spectra.wavelengths(1) - 4555) < 6] = 0
    write_lamost_files(stars, tmp_path)
    table = skysift.abundances(Table({"id": stars.id.to_pylist()}), tmp_path, barium=lines[0])
    assert [str(flags) == "doubtful_abundance" for flags in table["flags"]] == [False, True]


def test_each_command_refuses_the_other_kind_of_model(classifier, lines, survey):
    with pytest.raises(InputError, match="is a classifier"):
        skysift.abundances(Table({"id": [1]}), survey / "pool", barium=[classifier])
    with pytest.raises(InputError, match="two classes"):
        skysift.completeness(lines[0], survey / "pool")


def test_completeness_rises_with_line_strength_and_snr(classifier, survey):
    table = skysift.completeness(classifier, survey / "labelled", widths=[0, 0.15, 0.5])
    share = {(row["width"], row["snr_g"]): row["completeness"] for row in table}
    assert table["spectra"][table["width"] == 0].sum() == 160  # The known positives are left out.
    assert share[0, "50-100"] < 0.05
    assert share[0.15, "30-50"] < share[0.15, "over 100"]
    assert share[0.5, "30-50"] == 1


def test_completeness_adds_the_lines_that_the_model_looks_at(survey, tmp_path):
    rich = np.arange(150) % 3 == 0
    stars = inject_lines(simulate_spectra(np.zeros(150), seed=4), 0.4 * rich, STRONTIUM)
    write_lamost_files(stars, tmp_path)
    labels = Table({"obsid": stars.id.to_pylist(), "rich": rich})
    model = skysift.train(
        "strontium-stars", settings={"data.path": tmp_path, "data.catalogue": labels, "data.label": "rich"}
    )
    table = skysift.completeness(model, tmp_path, widths=[0.5])
    assert (table["completeness"][-1], table.meta["element"]) == (1, "strontium")


def test_completeness_refuses_files_that_leave_nothing_to_try(classifier, tmp_path):
    (tmp_path / "login.fits").write_text("<html>")
    with pytest.raises(InputError, match="no ordinary spectrum"):
        skysift.completeness(classifier, tmp_path)


def test_abundances_pass_over_a_failed_copy_and_drop_no_table_of_candidates(lines, survey, tmp_path):
    (tmp_path / "2000001.fits").write_text("<html>")
    listed = Table({"id": ["2000001.0"]})
    table = skysift.abundances(listed, [tmp_path, survey / "pool"], barium=lines[:1])
    assert table.meta["flags"]["no_abundance"] == 0
    with pytest.raises(InputError, match="one table of candidates"):
        skysift.abundances([listed, listed], survey / "pool", barium=lines[:1])


@pytest.mark.parametrize(("label", "baseline"), [("metal_poor", 0.899), ("giant", 0.950)])
def test_real_classes_beat_the_masked_lightgbm_baseline(shared, label, baseline):
    folder = shared / "benchmarks/lamost_dr10"
    data = {"data.path": folder, "data.catalogue": folder.with_suffix(".parquet"), "data.label": label}
    assert skysift.train("spectra", settings=data).metrics["average-precision"]["value"] > baseline
