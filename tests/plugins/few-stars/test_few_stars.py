"""From one known star, or none, to a list that learns from verdicts. All stars here are simulated."""

import numpy as np
import pytest
from astropy.table import Table, vstack
from platformdirs import user_cache_path
from scipy.stats import multivariate_t

import skysift
from skysift import InputError
from skysift.catalogues.table_source import TableSource
from skysift_demo.spectra import simulate_spectra, write_lamost_files
from skysift_few_stars.coordinates import Coordinates
from skysift_few_stars.densities import FREEDOM, Mixture, fit_background
from skysift_few_stars.likeness import Likeness
from skysift_search.labels import pool_sample
from skysift_tables import chunks
from toy_stars import BANDS, toy_recipe, toy_stars

EVERY = toy_stars(2500, separation=0.9)
RARE = EVERY[EVERY["label"] == 1]
POOL = vstack([RARE[:50], EVERY[EVERY["label"] == 0]])[np.random.default_rng(0).permutation(2050)]
REAL = set(RARE["id"])


def settings(**data):
    return {"data.columns": BANDS} | {f"data.{key}": value for key, value in data.items()}


def next_stars(recipe="photometry", pool=POOL, top=20, **data):
    return skysift.next(recipe, pool=pool, top=top, settings=settings(**data))


def found(listed):
    return len(REAL.intersection(listed["id"]))


def judged(listed, real=REAL):
    return Table({"id": listed["id"], "confirmed": [id in real for id in listed["id"]]})


@pytest.mark.parametrize("count", [1, 3, 12])
@pytest.mark.parametrize("columns", [["id"], ["ra", "dec"]])
def test_known_stars_are_found_in_the_pool_and_lead_to_their_kind(count, columns):
    listed = next_stars(positives=RARE[:count][columns])
    assert found(listed) >= 17 and not set(listed["id"]) & set(RARE["id"][:count])
    assert (listed.meta["model"], listed.meta["positives"]) == ("similarity", count)


@pytest.mark.parametrize("columns", [["id", "ra", "dec", *BANDS], BANDS])
def test_known_stars_outside_the_pool_bring_their_own_measurements(columns):
    listed = next_stars(positives=RARE[100:105][columns])
    assert found(listed) >= 17 and "those 5 objects bring their own" in listed.meta["notes"][-1]


def test_known_stars_with_neither_are_refused():
    with pytest.raises(InputError, match=r"no listed object is in.*measurements"):
        next_stars(positives=RARE[100:105]["id", "ra", "dec"])


@pytest.mark.report
@pytest.mark.parametrize("count", [0, 1, 6])
def test_run_and_its_resolved_recipe_give_the_list_of_next(count, tmp_path):
    POOL.write(pool := tmp_path / "pool.fits")
    RARE[:count]["id", "ra", "dec"].write(tmp_path / "known.csv")
    recipe, known = ("photometry", {"positives": tmp_path / "known.csv"}) if count else ("odd-stars", {})
    judged(next_stars(recipe, pool, **known)).write(tmp_path / "verdicts.csv")
    data = known | {"verdicts": tmp_path / "verdicts.csv"}
    listed = skysift.run(recipe, tmp_path / "a", pool=pool, settings=settings(**data) | {"select.top": 20})
    again = skysift.run(tmp_path / "a/recipe.toml", tmp_path / "b")
    quick = next_stars(recipe, pool, **data)
    assert listed["id"].tolist() == again["id"].tolist() == quick["id"].tolist()
    assert listed["score"].tolist() == pytest.approx(quick["score"].tolist())
    assert f'use = "{quick.meta["model"]}"' in (tmp_path / "a/recipe.toml").read_text()
    assert bool(listed.meta["metrics"]) == (count >= 5) and (tmp_path / "a/report.html").is_file()
    assert [listed.meta["selection"][key] for key in ("purity", "completeness")] == [None, None]


def test_the_recipes_model_is_kept_with_many_examples_or_when_it_is_asked_for():
    def chosen(count, **more):
        given = settings(positives=RARE[:count]["id",]) | {"evaluate.folds": 2} | more
        return skysift.train("photometry", data=EVERY, settings=given).recipe.model.name

    assert (chosen(199), chosen(200)) == ("similarity", "lightgbm")
    assert (chosen(5, **{"model.use": "lightgbm"}), chosen(5, **{"model.num_leaves": 4})) == ("lightgbm",) * 2


def test_rejecting_a_look_alike_turns_the_search_away_from_its_kind():
    # Only the half of the rare stars that is redder in g - r is wanted, and the known star lies between.
    colour = RARE["g"] - RARE["r"]
    pool, wanted = vstack([RARE[:200], POOL[POOL["label"] == 0]]), set(RARE["id"][colour > 0.4])
    known = RARE[:200][[np.abs(colour[:200] - 0.4).argmin()]]["id",]
    verdicts = judged(RARE[:30], wanted)
    verdicts = verdicts[verdicts["id"] != known["id"][0]]
    before, after = (
        next_stars(pool=pool, top=40, positives=known, **more) for more in ({}, {"verdicts": verdicts})
    )
    assert len(wanted.intersection(before["id"])) < 30 < 35 < len(wanted.intersection(after["id"]))
    assert not set(after["id"]) & set(verdicts["id"])


def test_a_typed_verdict_file_is_the_same_as_a_clean_one(tmp_path, caplog):
    known = RARE[:3]["id",]
    ids = next_stars(positives=known)["id"].tolist()
    clean = next_stars(positives=known, verdicts=Table({"id": ids[:3], "confirmed": [1, 0, 1]}))
    rows = [
        f"{ids[0]};Yes;sdB, nice",
        f"{ids[1]}; no ;",
        "",
        f"{ids[2]};y;",
        f"{ids[3]};maybe;clouds",
        f"{ids[4]};;",
    ]
    (file := tmp_path / "verdicts.csv").write_text("\n".join(["ID;Confirmed;Notes", *rows, "42;no;typo"]))
    typed = next_stars(positives=known, verdicts=file)
    assert typed["id"].tolist() == clean["id"].tolist()
    assert "3 of 4 objects matched; not 42" in caplog.text

    file.write_text("\n".join(["ID;Confirmed;Notes", *rows, f"{ids[0]};no;"]))
    with pytest.raises(InputError, match=f"{ids[0]}: both confirmed and rejected"):
        next_stars(positives=known, verdicts=file)
    file.write_text("id,confirmed\n")
    assert next_stars(positives=known, verdicts=file)["id"].tolist() == ids


def test_a_verdict_overrules_the_list_of_known_stars_and_says_so(caplog):
    listed = next_stars(positives=RARE[:3]["id",], verdicts=Table({"id": RARE["id"][:1], "confirmed": [0]}))
    assert (listed.meta["positives"], listed.meta["rejected"]) == (2, 1)
    assert f"is followed: {RARE['id'][0]}" in caplog.text


def test_a_pool_without_ids_takes_verdicts_by_row_number():
    pool, known = POOL[BANDS], RARE[100:103][BANDS]
    first = next_stars(pool=pool, positives=known)
    verdicts = Table({"id": first["id"], "confirmed": POOL["label"][first["id"] - 1]})
    second = next_stars(pool=pool, positives=known, verdicts=verdicts)
    assert second.meta["positives"] == 3 + verdicts["confirmed"].sum()
    assert not set(first["id"]) & set(second["id"]) and POOL["label"][second["id"] - 1].sum() >= 15


def test_observed_stars_are_not_offered_again_by_a_stored_model(tmp_path):
    first = next_stars(positives=RARE[:5]["id",])
    verdicts = judged(first)
    verdicts["confirmed"][0] = False
    verdicts[:10].write(file := tmp_path / "verdicts.csv")
    given = settings(positives=RARE[:5]["id",], verdicts=file) | {"pool.path": POOL}
    skysift.train("photometry", model := tmp_path / "m.skysift", settings=given)
    scores = skysift.predict(model, POOL)

    def offered():
        listed = skysift.select(model, scores, top=2050, explain=0)
        return set(listed["id"][listed["status"] == "new"]) & set(first["id"]), set(listed["known_as"])

    verdicts.write(file, overwrite=True)
    assert offered()[0] == set() and {"confirmed", "rejected"} < offered()[1]
    file.unlink()
    assert offered()[0] == set(first["id"][10:]) and "rejected" in offered()[1]


def test_verdicts_on_a_pool_join_a_labelled_file_and_never_test_the_model():
    labelled, verdicts = toy_stars(300, seed=1), judged(POOL[:40])
    given = {"pool.path": POOL, "data.verdicts": verdicts}
    model = skysift.train(toy_recipe(labelled), settings=given)
    assert (len(model.out_of_fold.y), len(model.evaluation.rows)) == (340, 300)
    listed = skysift.select(model, model.predict(POOL), top=2050, explain=0)
    assert set(listed["id"][listed["status"] == "known"]) == set(verdicts["id"])
    with pytest.raises(InputError, match="one class"):
        skysift.train(toy_recipe(labelled, answer={"label": "kind"}), settings=given)


def test_verdicts_that_trained_measure_nothing_and_later_ones_in_the_same_file_do(tmp_path):
    judged(next_stars(positives=RARE[:5]["id",])).write(file := tmp_path / "verdicts.csv")
    given = settings(positives=RARE[:5]["id",], verdicts=file) | {"pool.path": POOL}
    model = skysift.train("photometry", settings=given)
    scores = model.predict(POOL)
    listed = skysift.select(model, scores, top=100, explain=0, follow_up=file)
    assert listed.meta["purity"] is None

    with file.open("a") as rows:
        rows.writelines(f"{id},{id in REAL}\n" for id in listed["id"][listed["follow_up_order"] <= 40])
    measured = skysift.select(model, scores, top=100, explain=0, follow_up=file)
    assert measured["id"].tolist() == listed["id"].tolist()
    assert measured.meta["measured_purity"]["observed"] == 40
    assert measured.meta["purity"]["low"] <= found(listed) / 100 <= measured.meta["purity"]["high"]


def test_the_background_is_a_fair_sample_of_what_passes_the_cuts_whatever_the_chunks(monkeypatch):
    monkeypatch.setattr(pool_sample, "BACKGROUND_ROWS", 300)
    given = settings(positives=RARE[:3]["id",]) | {"pool.where": "dec > 0"}
    recipe, samples = skysift.load_recipe("photometry", given, pool=POOL), []
    for rows in (70, 5000):
        monkeypatch.setattr(chunks, "CHUNK_ROWS", rows)
        labelled = skysift.prepare(recipe)
        samples.append(labelled.stars.id.to_pylist())
    assert samples[0] == samples[1] and labelled.y.sum() == 3 and 297 <= (labelled.y == 0).sum() <= 300
    assert (labelled.stars.columns["dec"][labelled.y == 0] > 0).all()
    assert np.flatnonzero(np.isin(POOL["id"], samples[0])).mean() == pytest.approx(1025, abs=110)


def test_a_round_reads_the_pool_again_only_when_it_has_changed(tmp_path, monkeypatch):
    POOL.write(pool := tmp_path / "pool.csv")
    read, pieces = [], TableSource.pieces

    def counting(self, inputs, keep=()):
        return (read.append(inputs) or piece for piece in pieces(self, inputs, keep))

    monkeypatch.setattr(TableSource, "pieces", counting)
    first = next_stars(pool=pool, positives=RARE[:3]["id",])
    next_stars(pool=pool, positives=RARE[:3]["id",], verdicts=judged(first))
    assert len(read) == 1
    (chunk,) = user_cache_path("skysift").glob("pool/*/*/0")
    chunk.unlink()
    assert next_stars(pool=pool, positives=RARE[:3]["id",])["id"].tolist() == first["id"].tolist()
    POOL[~np.isin(POOL["id"], first["id"])].write(pool, overwrite=True)
    assert not set(next_stars(pool=pool, positives=RARE[:3]["id",])["id"]) & set(first["id"])


def test_the_shell_writes_a_sheet_for_verdicts_and_never_replaces_a_filled_one(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    POOL.write("pool.csv")
    command = [
        "next",
        "odd-stars",
        "--set=pool.path=pool.csv",
        "--set=data.columns=u,g,r,i",
        "-o",
        "next.csv",
    ]
    assert cli(*command).status == cli(*command).status == 0
    filled = (tmp_path / "next.csv").read_text().replace(",\n", ",no\n")
    (tmp_path / "next.csv").write_text(filled)
    assert cli(*command).status == 2 and (tmp_path / "next.csv").read_text() == filled
    assert "and 20 rejected" in cli(*command[:-2], "--set=data.verdicts=next.csv").out


def test_odd_stars_finds_two_odd_kinds_and_follows_the_one_that_is_confirmed():
    pool = toy_stars(3000, separation=0)
    pool["u"][:40] -= 1.2
    pool["i"][40:80] -= 1.0
    blue, red = set(pool["id"][:40]), set(pool["id"][40:80])
    first = next_stars("odd-stars", pool, top=16)
    # By chance, one in forty would be of either kind.
    assert len(blue.intersection(first["id"])) >= 3 and len(red.intersection(first["id"])) >= 3
    for wanted in (blue, red):
        assert (
            len(wanted.intersection(next_stars("odd-stars", pool, verdicts=judged(first, wanted))["id"]))
            >= 18
        )


@pytest.mark.parametrize("recipe", ["spectra", "barium-stars"])
def test_spectra_start_from_one_known_spectrum_of_their_own(recipe, tmp_path):
    added = 0.6 * (np.arange(150) < 8)
    write_lamost_files(pool := simulate_spectra(added, seed=1), tmp_path / "pool")
    write_lamost_files(simulate_spectra(np.full(1, 0.6), seed=2), tmp_path / "known")
    given = {"data.positives": tmp_path / "known", "select.top": 8}
    listed = skysift.run(recipe, tmp_path / "results", pool=tmp_path / "pool", settings=given)
    assert (
        listed["id"].tolist()
        == skysift.next(recipe, pool=tmp_path / "pool", top=8, settings=given)["id"].tolist()
    )
    if recipe == "barium-stars":
        assert set(listed["id"]) == set(pool.id.to_pylist()[:8])


def test_a_mixture_has_scipys_density_and_recovers_planted_clusters():
    random = np.random.default_rng(0)
    shape, points = np.array([[2.0, 0.7], [0.7, 0.5]]), 3 * random.normal(size=(50, 2))
    mixture = Mixture(np.array([0.3, 0.7]), np.array([[1.0, -2], [0, 0]]), np.array([shape, np.eye(2)]))
    parts = [multivariate_t(*one, df=FREEDOM) for one in zip(mixture.means, mixture.covariances, strict=True)]
    expected = np.log(0.3 * parts[0].pdf(points) + 0.7 * parts[1].pdf(points))
    assert mixture.log_density(points) == pytest.approx(expected, abs=1e-4)
    drawn = np.vstack([parts[0].rvs(1500, random), parts[1].rvs(3500, random)])
    assert np.abs(fit_background(drawn, random).log_density(drawn) - mixture.log_density(drawn)).mean() < 0.2


def test_a_missing_colour_that_the_others_imply_does_not_move_a_star():
    first, second = np.random.default_rng(0).normal(size=(2, 500))
    colours = np.column_stack([first, second, first + second])
    coordinates, with_gaps = Coordinates.learn(colours), colours.copy()
    with_gaps[np.arange(500), np.arange(500) % 3] = np.nan
    assert coordinates.of(colours).shape == (500, 2)
    assert coordinates.of(with_gaps) == pytest.approx(coordinates.of(colours), abs=0.01)


def test_without_the_plugin_the_recipes_own_model_is_used_and_the_plugin_is_named(monkeypatch, caplog):
    registry = skysift.installed()
    monkeypatch.setattr(registry, "entries", [one for one in registry.entries if one.plugin != "few-stars"])
    model = skysift.train("photometry", data=POOL, settings=settings(positives=RARE[:6]["id",]))
    assert model.recipe.model.name == "lightgbm" and "pip install ./plugins/few-stars" in caplog.text


def test_a_rejection_in_an_earlier_round_does_not_let_later_successes_alone_measure_a_list(tmp_path):
    earlier = judged(vstack([RARE[5:10], POOL[POOL["label"] == 0][:3]]))
    given = settings(positives=RARE[:5]["id",], verdicts=earlier) | {"pool.path": POOL}
    model = skysift.train("photometry", settings=given)
    scores = model.predict(POOL)
    listed = skysift.select(model, scores, top=70, explain=0)
    later = judged(listed[listed["follow_up_order"] <= 40])
    assert 10 < later["confirmed"].sum() < 35

    def follow_up(verdicts, **options):
        return skysift.select(model, scores, explain=0, follow_up=vstack([earlier, verdicts]), **options)

    assert follow_up(later[later["confirmed"]], top=70).meta["purity"] is None
    measured = follow_up(later, top=70)
    assert measured["follow_up_verdict"].compressed().tolist() == later["confirmed"].tolist()
    # The earlier verdicts fail this cut, and are no mistyped ids.
    assert "matched no star" not in str(follow_up(later[:0], top=5, where="dec > 75").meta["warnings"])


@pytest.mark.parametrize("separator", [",", ";", "\t"])
@pytest.mark.parametrize("header", ["id,confirmed,notes", "id,confirmed"])
def test_notes_may_be_left_off_or_hold_the_separator(header, separator, tmp_path):
    ids = RARE["id"][3:7]
    rows = [f"{ids[0]},no", f"{ids[1]},yes,blue, and bright", f"{ids[2]}", f"{ids[3]},yes"]
    (file := tmp_path / "verdicts.csv").write_text(
        "\n".join(["Night 1", header, *rows]).replace(",", separator)
    )
    recipe = skysift.load_recipe("photometry", settings(positives=RARE[:3]["id",], verdicts=file), pool=POOL)
    labelled = skysift.prepare(recipe).take(skysift.prepare(recipe).observed)
    assert dict(zip(labelled.stars.id.to_pylist(), labelled.y, strict=True)) == {
        ids[0]: 0,
        ids[1]: 1,
        ids[3]: 1,
    }


def test_the_cautions_of_a_round():
    twin = RARE[:1].copy()
    twin["id"], twin["dec"], twin["u"] = twin["id"] + 1, twin["dec"] + 0.2 / 3600, twin["u"] + 0.01
    known = RARE[:8]["id",]
    listed = next_stars(pool=vstack([POOL, twin]), top=60, positives=known)
    assert f"may be the same star: {twin['id'][0]}" in listed.meta["warnings"][0]
    lost = (RARE["r"][:8] >= 17).sum()
    assert (
        f"{lost} of your 8 known stars fail"
        in next_stars(positives=known, where="r < 17").meta["warnings"][0]
    )
    with pytest.raises(InputError, match="no column 'i'"):
        next_stars(positives=RARE[100:105]["id", "u", "g", "r"])


def test_the_trees_do_not_mark_down_a_real_star_that_hides_in_the_background():
    random = np.random.default_rng(0)
    known, hidden, outside = random.normal(4, 0.3, size=(3, 300, 3))
    points, y = np.vstack([known, hidden, random.normal(size=(3000, 3))]), np.arange(3600) < 300
    likeness = Likeness.fit(points, y.astype(int), np.zeros(3600, bool), np.eye(3), random)
    assert likeness._second_stage(hidden).mean() == pytest.approx(
        likeness._second_stage(outside).mean(), abs=0.15
    )


@pytest.mark.parametrize("columns", [BANDS, POOL.colnames])
@pytest.mark.parametrize("spare", [0, 60])
def test_keeping_only_each_chunks_best_rows_changes_no_list(columns, spare, monkeypatch):
    given = {
        "pool": POOL[columns],
        "positives": RARE[:8][BANDS if columns == BANDS else ["id"]],
        "where": "r < 18",
    }
    whole = next_stars(**given)
    monkeypatch.setattr(chunks, "CHUNK_ROWS", 300)
    monkeypatch.setattr("skysift_few_stars.next_round.SPARE_ROWS", spare)
    assert next_stars(**given)["id"].tolist() == whole["id"].tolist()
