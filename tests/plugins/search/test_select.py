"""`select` and `run` as a user meets them, on simulated stars."""

import json

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from astropy.table import Table, vstack

import skysift
from skysift import InputError
from skysift.tables import read_table, to_astropy, write_table
from toy_stars import toy_recipe, toy_stars


def thinned(stars):
    """From a fifth positives to a twenty-fourth."""
    return stars[(stars["label"] == 0) | (np.arange(len(stars)) % 30 == 0)]


def truth(candidates, pool):
    return np.isin(candidates["id"], pool["id"][pool["label"] == 1])


LABELLED, POOL = toy_stars(3000, separation=0.5), thinned(toy_stars(4000, seed=1, separation=0.5))


@pytest.fixture(scope="module")
def model():
    return skysift.train(toy_recipe(LABELLED))


@pytest.fixture(scope="module")
def files(model, tmp_path_factory):
    folder = tmp_path_factory.mktemp("select")
    model.save(folder / "model.skysift")
    POOL.write(folder / "pool.fits")
    skysift.predict(model, folder / "pool.fits", folder / "scores.parquet")
    return folder / "model.skysift", folder / "scores.parquet"


def test_a_purity_is_delivered_with_exact_ids_and_reasons(files, cli, tmp_path):
    outcome = cli("select", *files, "--purity", 0.8, "-o", tmp_path / "list.fits", "--json")
    summary, candidates = json.loads(outcome.out), Table.read(tmp_path / "list.fits")
    real = truth(candidates, POOL)
    assert summary["purity"]["low"] <= real.mean() <= summary["purity"]["high"]
    assert summary["prevalence"]["low"] <= POOL["label"].mean() <= summary["prevalence"]["high"]
    assert real.sum() > 0.7 * POOL["label"].sum()
    assert candidates["rank"].tolist() == list(range(1, summary["new"] + 1))
    assert (np.diff(candidates["probability"]) < 0).all()
    assert candidates["q_value"].max() <= 0.2
    assert summary["purity"]["basis"] == "negatives"
    assert "Forecast purity" in summary["statement"][1]
    assert candidates["driven_by"][0].startswith("u-g +")
    nearest = [int(id) for id in candidates["nearest_known"][0].split(";")]
    assert np.isin(nearest, LABELLED["id"][LABELLED["label"] == 1]).sum() == 3


@pytest.mark.parametrize("rule", [{"purity": 0.8}, {"top": 7}, {"top": 150}, {"top": 900}, {"margin": 0}])
def test_the_headline_and_both_columns_are_one_estimate(files, rule):
    candidates = skysift.select(*files, **rule)
    purity, chance = candidates.meta["purity"]["value"], np.asarray(candidates["pool_probability"])
    assert chance.mean() == pytest.approx(purity)
    assert chance.sum() == pytest.approx(candidates.meta["true_finds"]["value"])
    assert 1 - candidates["q_value"] == pytest.approx(np.cumsum(chance) / np.arange(1, len(chance) + 1))


@pytest.mark.parametrize("extension", ["fits", "vot", "ecsv", "csv", "parquet", "mrt"])
def test_any_format_goes_in_and_comes_out_even_empty(files, tmp_path, extension):
    scores, output = tmp_path / f"scores.{extension}", tmp_path / f"list.{extension}"
    write_table(read_table(files[1])[:600], scores)
    best = skysift.select(files[0], read_table(files[1])[:600], top=5)["id"].tolist()
    skysift.select(files[0], scores, output, top=5)
    assert [int(id) for id in read_table(output)["id"].to_pylist()] == best
    skysift.select(files[0], scores, output, purity=0.9999)
    assert read_table(output).num_rows == 0
    assert "pool_probability" in read_table(output).column_names


def test_the_mrt_header_states_the_claim(files, tmp_path):
    skysift.select(*files, tmp_path / "list.mrt", top=7)
    header = (tmp_path / "list.mrt").read_text().splitlines()[:-7]
    assert header[2].startswith("Table: 7 new candidates")
    assert max(map(len, header)) <= 80
    assert Table.read(tmp_path / "list.mrt", format="ascii.mrt")["ra"].unit == "deg"


def test_an_unsupported_purity_says_what_is_needed_and_what_can_be_had(files, cli, tmp_path):
    outcome = cli("select", *files, "--purity", 0.999, "-o", tmp_path / "list.csv")
    assert outcome.status == 0
    assert "labelled negatives are too few: this purity needs about" in outcome.out
    supported = skysift.select(*files, purity=0.999).meta["supported"]
    assert len(skysift.select(*files, purity=supported["purity"])) == supported["stars"] > 0


def test_known_and_training_stars_are_marked_and_leave_the_claim_alone(model):
    alone = skysift.select(model, model.predict(POOL[20:]), purity=0.8)
    mixed = skysift.select(model, model.predict(vstack([LABELLED, POOL])), purity=0.8, known=POOL["id",][:20])
    assert mixed["id"][mixed["status"] == "new"].tolist() == alone["id"].tolist()
    assert mixed.meta["purity"] == alone.meta["purity"]
    assert set(mixed["known_as"]) == {"", "labelled positive", "labelled negative", "in the table"}
    budget = skysift.select(model, model.predict(vstack([LABELLED, POOL])), top=30)
    assert budget["status"].tolist() == ["new"] * 30


def test_repeats_are_one_star(model):
    once = skysift.select(model, model.predict(POOL), purity=0.8)
    twice = skysift.select(model, model.predict(vstack([POOL, POOL])), purity=0.8)
    assert twice["id"].tolist() == once["id"].tolist()
    assert set(twice["repeats"]) == {2}


def test_far_apart_stars_that_share_a_serial_number_stay_two(model):
    pool = POOL.copy()
    pool["id"] = np.arange(len(pool)) % 50
    assert skysift.select(model, model.predict(pool), top=80)["repeats"].tolist() == [1] * 80


def test_stars_outside_the_domain_get_their_own_list(model, tmp_path):
    pool = POOL.copy()
    pool["u"][:3] -= 5
    candidates = skysift.select(model, model.predict(pool), tmp_path / "list.csv", purity=0.8)
    assert set(pool["id"][:3]) <= set(Table.read(tmp_path / "list-outside.csv")["id"]) - set(candidates["id"])
    skysift.select(model, model.predict(pool[3:50]), tmp_path / "list.csv", purity=0.8)
    assert not len(read_table(tmp_path / "list-outside.csv"))


def test_every_pool_row_is_accounted_for(model):
    pool = vstack([POOL[:500], POOL[100:107], LABELLED[:11]])
    pool["u"][:3] -= 5
    for band in "ugri":
        pool[band][3:5] = np.nan
    scores = model.predict(pool)
    summary, outside = skysift.select(model, scores, top=5).meta, (scores["region"][:500] == -1).sum()
    assert summary["not_searched"] == {"known": 11, "outside_domain": outside, "repeats": 7, "unscored": 2}
    assert summary["searched"] == 498 - outside
    assert summary["statement"][-1].endswith(f"11 known, {outside} outside domain, 7 repeats, 2 unscored.")


@pytest.mark.parametrize("rule", [{"top": 5}, {"purity": 0.8}])
def test_a_pool_without_a_band_is_told_the_cause(model, rule):
    pool = POOL[:200].copy()
    pool["u"] = np.nan
    summary = skysift.select(model, model.predict(pool), **rule).meta
    assert summary["statement"][0].startswith("No ")
    assert "lack bands that no labelled star lacked" in summary["warnings"][0]
    assert summary["outside_domain"] == 0


def test_no_purity_is_stated_beside_look_alikes_that_were_never_labelled(model):
    alike = toy_stars(1000, seed=2, separation=0.5)
    alike = alike[(alike["label"] == 1) & (alike["g"] - alike["r"] > 0.45)]
    scores = model.predict(vstack([POOL, alike, *(_moved(alike, step) for step in (1, 2))]))
    promised, top = skysift.select(model, scores, purity=0.8), skysift.select(model, scores, top=200)
    assert not len(promised)
    assert len(top) == 200
    assert top.meta["shift"]["contradicts"]
    assert top.meta["purity"] is None
    assert top["q_value"].mask.all()


def test_the_user_is_told_of_look_alikes_that_are_counted(model):
    pool = toy_stars(4000, seed=1, separation=0.5)
    scores, others = model.predict(pool), model.predict(toy_stars(4000, seed=2, separation=0.5))
    assert not skysift.select(model, scores, purity=0.8).meta["shift"]["look_alikes"]
    alike = others[(others["probability"] > 0.7) & (others["probability"] < 0.99)][:200]
    summary = skysift.select(model, vstack([scores, alike], metadata_conflicts="silent"), purity=0.8).meta
    assert summary["shift"]["look_alikes"] == pytest.approx(200, rel=0.4)
    assert any("counts them as false" in warning for warning in summary["warnings"])


def _moved(stars, step):
    moved = stars.copy()
    moved["id"] += step * 10**9
    moved["dec"] += step
    return moved


def test_a_pool_too_large_to_keep_gives_the_same_list(files, monkeypatch):
    whole = skysift.select(*files, purity=0.8)
    scores = pq.read_table(files[1])
    monkeypatch.setattr("skysift_search.candidates.score_reading.KEPT_ROWS", 400)
    monkeypatch.setattr(
        "skysift.tables.Catalogue.tables",
        lambda self, columns: map(pa.table, scores.select(columns).to_batches(300)),
    )
    streamed = skysift.select(*files, purity=0.8, explain=0)
    assert streamed["id"].tolist() == whole["id"].tolist()
    assert all(streamed.meta[key] == whole.meta[key] for key in ("searched", "not_searched"))
    assert streamed.meta["purity"] == pytest.approx(whole.meta["purity"], abs=0.01)


def test_a_margin_cuts_on_the_score(model, files):
    scores = model.predict(POOL)
    candidates = skysift.select(*files, margin=1.5)
    assert set(candidates["id"]) == set(scores["id"][(scores["score"] >= 1.5) & (scores["region"] >= 0)])


def test_a_stated_prevalence_lowers_the_forecast_unless_the_scores_contradict_it(files):
    plain = skysift.select(*files, top=400).meta
    stated = (plain["prevalence"]["low"] + plain["prevalence"]["value"]) / 2
    lowered = skysift.select(*files, top=400, prevalence=stated).meta
    assert lowered["true_finds"]["value"] == pytest.approx(stated * plain["searched"], rel=0.05)
    contradicted = skysift.select(*files, top=400, prevalence=0.001).meta
    assert contradicted["purity"] is None
    assert "not the stated 0.001" in contradicted["no_forecast"]


def test_a_margin_that_nothing_reaches_is_explained(files):
    assert (
        "None reaches the margin of 999"
        in skysift.select(*files, settings={"select.margin": 999}).meta["statement"][1]
    )


def test_completeness_counts_the_positives_that_could_not_be_scored():
    labelled = LABELLED.copy()
    for band in "ugri":
        labelled[band][:1500:5] = np.nan
    model = skysift.train(toy_recipe(labelled))
    completeness = skysift.select(model, model.predict(POOL), top=1000).meta["completeness"]
    assert completeness["value"] == pytest.approx(0.5, abs=0.02)


def test_a_changed_pool_explains_nothing(model, tmp_path):
    pool = POOL.copy()
    pool.write(tmp_path / "pool.fits")
    skysift.predict(model, tmp_path / "pool.fits", tmp_path / "scores.parquet")
    pool["u"] += 0.2
    pool.write(tmp_path / "pool.fits", overwrite=True)
    candidates = skysift.select(model, tmp_path / "scores.parquet", top=5)
    assert candidates["driven_by"].mask.all()
    assert "has changed" in candidates.meta["warnings"][-1]


@pytest.mark.parametrize("extension", ["parquet", "csv"])
def test_another_models_scores_are_refused(files, tmp_path, extension):
    skysift.predict(skysift.train(toy_recipe(LABELLED[:200])), POOL, tmp_path / f"other.{extension}")
    with pytest.raises(InputError, match="another model"):
        skysift.select(files[0], tmp_path / f"other.{extension}", top=5)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "--purity 0.8 or --top 50"),
        (["--purity", 90], "select.purity"),
        (["--purity", 0.8, "--top", 5], "not both"),
        (["--top", 5, "--known", "absent.csv"], "no such file"),
        (["--top", 5, "--set", "select.lowest=true"], "does not apply"),
    ],
)
def test_bad_requests_are_refused_and_write_nothing(files, cli, tmp_path, arguments, message):
    outcome = cli("select", *files, "-o", tmp_path / "list.fits", *arguments)
    assert outcome.status == 2
    assert message in outcome.err
    assert not list(tmp_path.iterdir())


def test_inputs_are_never_overwritten(files):
    for path in (files[1], files[1].with_name("pool.fits")):
        with pytest.raises(InputError, match="is an input"):
            skysift.select(*files, path, top=5)


@pytest.mark.parametrize("answer", [{"label": "label"}, {"label": "kind"}, {"target": "teff"}])
@pytest.mark.parametrize("pool", ["new", "labelled", "outside", "unscored"])
def test_a_default_run_ranks_whatever_was_scored(tmp_path, answer, pool):
    stars = LABELLED[:300] if pool == "labelled" else POOL[:300].copy()
    if pool in ("outside", "unscored"):
        for band in "ugri" if pool == "unscored" else "u":
            stars[band] += np.nan if pool == "unscored" else 9
    recipe = toy_recipe(LABELLED[:300], "ridge" if "target" in answer else "logistic", answer)
    skysift.run(recipe, tmp_path, pool=stars)
    candidates = Table.read(tmp_path / "candidates.fits")
    summary = json.loads((tmp_path / "metrics.json").read_text())["selection"]
    assert len(candidates) == (0 if pool == "unscored" else 100)
    ranked_by = next(name for name in ("score", "probability_blue", "value") if name in candidates.colnames)
    assert (np.diff(candidates[ranked_by]) <= 0).all()
    assert summary["new"] == (100 if pool in ("new", "outside") else 0)
    assert bool(summary["purity"]) == (pool == "new" and "label" in answer)


def test_a_class_or_the_lowest_values_can_be_sought():
    classes = skysift.train(toy_recipe(LABELLED, answer={"label": "kind"}))
    pool = toy_stars(4000, seed=2, separation=0.5)
    red = skysift.select(classes, classes.predict(pool), purity=0.9, positive="RED")
    assert np.isin(red["id"], pool["id"][pool["kind"] == "red"]).mean() == pytest.approx(0.9, abs=0.04)
    values = skysift.train(toy_recipe(LABELLED[:300], "ridge", {"target": "teff"}))
    assert skysift.select(values, values.predict(POOL), top=9, lowest=True)["value"].max() < 5000
    with pytest.raises(InputError, match="does not apply to a regression"):
        skysift.select(values, values.predict(POOL), purity=0.8)


class Failing(skysift.Output):
    def write(self, search, folder):
        (folder / "half.txt").write_text(str(len(search.candidates)))
        raise RuntimeError("out of ink")


def test_a_failing_output_loses_no_table(tmp_path, monkeypatch, caplog):
    class Entry:
        name = "plotter"
        load = staticmethod(lambda: Failing)

    class Registry:
        of_kind = staticmethod(lambda kind: [Entry])

    monkeypatch.setattr("skysift_search.run.search.installed", Registry)
    skysift.run(toy_recipe(LABELLED[:300]), tmp_path, pool=POOL[:50])
    assert {"candidates.fits", "scores.parquet", "model.skysift"} <= {
        path.name for path in tmp_path.iterdir()
    }
    assert not (tmp_path / "half.txt").exists()
    assert "out of ink" in caplog.text


def test_real_white_dwarfs_that_were_never_labelled_void_the_promise(shared):
    stars = to_astropy(read_table(shared / "benchmarks/subdwarfs_sdss.parquet"))
    labelled, pool = stars[::4], stars[1::4]
    settings = {"data.columns": "u,g,r,i,z", "data.label": "label", "model.n_estimators": 100}
    model = skysift.train("photometry", data=labelled[labelled["kind"] != "white dwarf"], settings=settings)
    scores = model.predict(pool)
    assert skysift.select(model, scores, top=500).meta["purity"] is None
    assert skysift.select(model, scores[pool["kind"] != "white dwarf"], purity=0.8).meta["purity"]
