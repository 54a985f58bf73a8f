"""Which rows are one star, as `train`, `predict` and `select` see it. The truth is planted in each table."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
from astropy.table import vstack
from hypothesis import given, strategies as st

import skysift
from skysift import InputError
from skysift.data.spectra import Spectra
from skysift.data.stars import Stars
from skysift.tables import StarIndex, distinct_stars, group_by_star, read_table, to_astropy
from skysift_search.candidates.ranking import RankedStars, Ranking
from skysift_tables.identity.positions import close_pairs
from toy_stars import BANDS, toy_recipe, toy_stars

ARCSEC = 1 / 3600


def changed(table, drop=(), **columns):
    table = table.copy()
    for name, values in columns.items():
        table[name] = values
    table.remove_columns(drop)
    return table


def in_field(table, degrees, seed=0):
    ra, dec = np.random.default_rng(seed).uniform(0, degrees, (2, len(table)))
    return changed(table, ra=150 + ra, dec=dec)


def counted(table, spelling=int):
    return changed(table, id=[spelling(row) for row in range(len(table))])


def remeasured(table, scatter, seed=5):
    random = np.random.default_rng(seed)
    return changed(table, **{band: table[band] + random.normal(0, scatter, len(table)) for band in BANDS})


def flagged(scores, name):
    return np.flatnonzero([name in flags.split(";") for flags in scores["flags"]]).tolist()


def left_out(model, pool, **options):
    return skysift.select(model, model.predict(pool), top=5, explain=0, **options).meta["not_searched"]


LABELLED, POOL = toy_stars(300), toy_stars(200, seed=1)
NO_POSITIONS = ("ra", "dec")


@pytest.fixture(scope="module")
def model():
    return skysift.train(toy_recipe(LABELLED))


@pytest.mark.parametrize("spelling", [int, "S{}".format, "F2-{}".format, lambda row: 50_000 + 3 * row])
@pytest.mark.parametrize("drop", [(), NO_POSITIONS])
def test_tables_that_each_count_their_rows_share_only_the_stars_that_they_do_share(spelling, drop):
    labelled, pool = in_field(LABELLED, 0.15), in_field(POOL, 0.15, seed=1)
    pool[7], pool[9] = labelled[7], remeasured(labelled, 0.003)[9]
    pool["u"][20:40] = pool["g"][30:50] = np.nan
    labelled, pool = (changed(counted(table, spelling), drop) for table in (labelled, pool))
    # Two rows are missing, so the count is not simply 0 to N.
    model = skysift.train(toy_recipe(labelled[2:]))
    scores = model.predict(pool)
    assert set(flagged(scores, "in_training")) - set(flagged(scores, "near_training")) == {7, 9}
    assert left_out(model, pool)["known"] == 2


def test_real_halves_that_each_count_from_zero_share_only_identical_colours(shared):
    stars = to_astropy(read_table(shared / "benchmarks/rr_lyrae_sdss.parquet"))
    colours = ["u_g", "g_r", "r_i", "i_z"]
    labelled, pool = (counted(half)["id", "label", *colours] for half in (stars[:30000], stars[30000:]))
    model = skysift.train(toy_recipe(labelled[2:]), settings={"data.columns": colours})
    twins = pool[flagged(model.predict(pool), "in_training")]
    assert len(twins) < 0.01 * len(pool)
    seen = set(labelled[colours].iterrows())
    assert set(twins[colours].iterrows()) <= seen


@pytest.mark.parametrize("spelling", [int, "S{}".format, lambda row: 10**12 + row])
@pytest.mark.parametrize("drop", [(), NO_POSITIONS])
def test_files_that_each_count_from_one_hold_different_stars(model, spelling, drop):
    files = [counted(in_field(toy_stars(60, seed), 0.2, seed), spelling) for seed in range(1, 11)]
    pool = [changed(table, drop) for table in (*files, files[0][:7])]
    assert left_out(model, pool)["repeats"] == 7


@pytest.mark.parametrize("drop", [(), NO_POSITIONS])
def test_counted_files_that_are_sorted_by_brightness_hold_different_stars(model, drop):
    files = [in_field(toy_stars(200, seed), 0.1, seed) for seed in range(1, 6)]
    pool = [changed(counted(table[table["r"].argsort()]), drop) for table in files]
    assert left_out(model, pool)["repeats"] == 0


def test_many_counted_files_without_positions_lose_no_star(model):
    pool = changed(toy_stars(60_000, seed=1), NO_POSITIONS, id=np.arange(60_000) % 30)
    assert left_out(model, pool)["repeats"] == 0


def test_counted_files_that_overlap_list_their_common_stars_once(model):
    again = changed(remeasured(POOL, 0.01), dec=POOL["dec"] + 0.1 * ARCSEC)
    assert left_out(model, [counted(POOL[:120]), counted(again[80:])])["repeats"] == 40


def test_one_name_in_two_spellings_is_no_pair_of_neighbours(model):
    spellings = counted(POOL, "HD {}".format), counted(remeasured(POOL, 0.02), "hd{:06}".format)
    assert left_out(model, list(spellings))["repeats"] == 200


def test_scores_as_csv_merge_the_repeats_of_a_pool_without_ids(tmp_path):
    model, first = skysift.train(toy_recipe(changed(LABELLED, ["id"]))), changed(POOL, ["id"])
    skysift.predict(model, [first, remeasured(first, 0.02)], tmp_path / "scores.csv")
    assert skysift.select(model, tmp_path / "scores.csv", top=5).meta["not_searched"]["repeats"] == 200


SHORT_IDS = [np.arange(500), np.random.default_rng(0).choice(12_000_000, 500, replace=False)]


@pytest.mark.parametrize("ids", SHORT_IDS, ids=["a count", "Kepler numbers"])
@pytest.mark.parametrize("drop", [(), NO_POSITIONS])
def test_short_ids_that_most_rows_confirm_find_every_remeasured_star(ids, drop):
    stars = changed(vstack([LABELLED, POOL]), id=ids)
    model = skysift.train(toy_recipe(stars[:300]))
    pool = changed(remeasured(stars, 0.05), drop, dec=stars["dec"] + 5 * ARCSEC)
    candidates = skysift.select(model, model.predict(pool), top=500, explain=0)
    expected = {id: f"labelled {'positive' if y else 'negative'}" for id, y in stars["id", "label"][:300]}
    assert dict(candidates[candidates["status"] == "known"]["id", "known_as"].iterrows()) == expected


def test_a_count_that_begins_with_copies_of_labelled_stars_names_no_other_star():
    model = skysift.train(toy_recipe(changed(counted(LABELLED), NO_POSITIONS)))
    assert left_out(model, changed(counted(vstack([LABELLED[:200], POOL])), NO_POSITIONS))["known"] == 200


def test_scores_that_cannot_check_a_count_come_with_a_warning():
    labelled = changed(counted(LABELLED), NO_POSITIONS)
    model = skysift.train(toy_recipe(labelled))
    scores = model.predict(labelled)
    assert not skysift.select(model, scores, top=5).meta["warnings"]
    warnings = skysift.select(model, changed(scores, ["signature"]), top=5).meta["warnings"]
    assert warnings[0].startswith("300 rows are known only by a number")


@pytest.mark.parametrize("ids", [POOL["id"], np.arange(200)])
@pytest.mark.parametrize("drop", [(), NO_POSITIONS])
def test_a_star_measured_twice_under_one_id_is_listed_once(model, ids, drop):
    first = changed(POOL, id=ids)
    second = changed(remeasured(first, 0.02), dec=first["dec"] + np.linspace(0, 60, 200) * ARCSEC)
    assert left_out(model, [changed(table, drop) for table in (first, second)])["repeats"] == 200


@pytest.mark.parametrize(
    "columns",
    [
        {band: LABELLED[band].round(2) for band in BANDS},
        {band: LABELLED[band].astype(np.float32) for band in BANDS},
        {band: LABELLED[band] + 0.05 for band in BANDS},
        {"u": np.nan, "g": np.nan},
        {"dec": LABELLED["dec"] + 100 * ARCSEC},
        {"ra": 0.0, "dec": 0.0},
    ],
    ids=["rounded", "float32", "another release", "partly blank", "high proper motion", "placeholder"],
)
@pytest.mark.parametrize("drop", [(), NO_POSITIONS])
def test_a_survey_id_is_the_same_star_despite_small_changes(model, columns, drop):
    assert left_out(model, changed(LABELLED, drop, **columns))["known"] == 300


@pytest.mark.parametrize("ids", [LABELLED["id"] + 1, [f"PSO J{row}" for row in range(300)]])
def test_a_labelled_star_is_known_under_another_catalogues_id(model, ids):
    pool = changed(remeasured(LABELLED, 0.01), id=ids, dec=LABELLED["dec"] + ARCSEC)
    assert left_out(model, pool)["known"] == 300


def test_a_labelled_stars_neighbour_is_new_but_is_scored_out_of_fold(model):
    fainter = {band: LABELLED[band][:200] + 0.5 for band in BANDS}
    pool = changed(POOL, ra=LABELLED["ra"][:200], dec=LABELLED["dec"][:200] + 2 * ARCSEC, **fainter)
    scores = model.predict(pool)
    assert (flagged(scores, "in_training"), len(flagged(scores, "near_training"))) == ([], 200)
    assert left_out(model, pool)["known"] == 0
    assert not np.allclose(scores["score"], model.predict(changed(pool, NO_POSITIONS))["score"])


@pytest.mark.parametrize("prepared", [changed, counted, lambda table: changed(table, ["id"])])
def test_the_labelled_stars_with_ra_in_hours_are_refused(prepared):
    model = skysift.train(toy_recipe(prepared(LABELLED)))
    with pytest.raises(InputError, match=r"rows match labelled stars.*positions do not match.*hours"):
        model.predict(changed(prepared(LABELLED), ra=LABELLED["ra"] / 15))


@pytest.mark.parametrize("prepared", [changed, counted])
def test_remeasured_labelled_stars_with_ra_in_hours_are_refused(prepared):
    model = skysift.train(toy_recipe(prepared(LABELLED)))
    with pytest.raises(InputError, match=r"rows match labelled stars.*hours"):
        left_out(model, changed(remeasured(prepared(LABELLED), 0.05), ra=LABELLED["ra"] / 15))


def test_wrong_positions_that_no_one_chunk_shows_are_refused_by_select(model):
    wrong = changed(LABELLED, ra=LABELLED["ra"] / 15)
    scores = model.predict([vstack([POOL[row : row + 9], wrong[row : row + 1]]) for row in range(0, 90, 9)])
    with pytest.raises(InputError, match="10 rows match labelled stars"):
        skysift.select(model, scores, top=5)


def test_one_wrong_position_is_flagged_and_stops_nothing(model):
    pool = LABELLED.copy()
    pool["dec"][4] -= 5
    assert flagged(model.predict(pool), "id_conflict") == [4]
    assert left_out(model, pool)["known"] == 300


def test_long_ids_on_unrelated_measurements_are_refused(model):
    with pytest.raises(InputError, match="without positions, their measurements"):
        model.predict(changed(POOL, NO_POSITIONS, id=LABELLED["id"][:200]))


@pytest.mark.parametrize(("ra", "dec", "every"), [(0, 0, 2), (9.99, -9.99, 2), (0, 90, 15)])
@pytest.mark.parametrize("drop", [(), ["id"]])
def test_a_placeholder_is_no_position(ra, dec, every, drop):
    labelled, pool = changed(LABELLED, drop), changed(POOL, drop)
    for table in (labelled, pool):
        table["ra"][::every], table["dec"][::every] = ra, dec
    model = skysift.train(toy_recipe(labelled))
    assert len(set(model.out_of_fold.star)) == 300
    assert [left_out(model, pool)[kind] for kind in ("known", "repeats")] == [0, 0]


def test_a_crowded_field_keeps_its_stars(model):
    pool = in_field(toy_stars(20_000, seed=1), 0.1)
    assert left_out(model, pool)["repeats"] == 0
    assert left_out(model, changed(pool, ["id"]))["repeats"] < 20


def test_a_crowded_pool_keeps_the_stars_that_lie_beside_labelled_ones():
    model = skysift.train(toy_recipe(in_field(toy_stars(3000), 0.1)))
    assert left_out(model, in_field(toy_stars(20_000, seed=1), 0.1, seed=1))["known"] == 0


def test_without_ids_close_rows_are_one_star_unless_their_measurements_differ(model):
    first = changed(POOL, ["id"])
    again = changed(remeasured(first, 0.02), dec=first["dec"] + ARCSEC)
    fainter = changed(again, **{band: again[band] + 2 for band in BANDS})
    assert [left_out(model, [first, second])["repeats"] for second in (again, fainter)] == [200, 0]


def test_two_catalogues_in_one_pool_list_a_star_once(model):
    names = [f"PSO J{row}" for row in range(200)]
    other = changed(remeasured(POOL, 0.02), id=names, dec=POOL["dec"] + ARCSEC)
    assert left_out(model, [POOL, other])["repeats"] == 200


def test_pairs_do_not_grow_as_the_square_of_a_stars_rows():
    positions = 20 + np.random.default_rng(0).normal(0, 0.2 * ARCSEC, (20_000, 2))
    assert len(close_pairs(positions, 3)) < 2 * len(positions)


def test_a_catalogue_without_bands_is_not_averaged_as_spectra_are():
    recipe = toy_recipe(LABELLED) | {"features": [{"use": "columns", "names": ["u", "g"]}]}
    model = skysift.train(recipe, settings={"data.columns": [], "data.other_columns": ["u", "g"]})
    neighbours = changed(POOL, id=POOL["id"] + 1, dec=POOL["dec"] + ARCSEC, u=POOL["u"] + 0.1)
    scores = model.predict([POOL, neighbours, changed(POOL, u=POOL["u"] + 0.05)])
    candidates = skysift.select(model, scores, top=20, explain=0)
    assert set(candidates["score"]) <= set(scores["score"])
    assert set(candidates["repeats"]) == {1, 2}


def test_repeat_spectra_are_one_star_and_are_averaged():
    model = skysift.load(Path(__file__).parents[1] / "stored/spectra-line-evidence.skysift")
    star, score, region = np.array([[7, 7, 7, 3], [1, 5, 90, 4], [0, 0, -1, 0]])
    ranked = RankedStars.combine(Ranking.of(model), star, score * 1.0, region)
    assert (ranked.rank_score.tolist(), ranked.row.tolist(), ranked.repeats.tolist()) == (
        [4, 3],
        [3, 1],
        [1, 3],
    )

    pixels, columns = (
        np.ones((3, 5), np.float32),
        {"ra": np.full(3, 9.0), "dec": np.array([0, 1, 9]) * ARCSEC},
    )
    spectra = Spectra(pixels, pixels, np.ones(3), np.ones(3), "vacuum")
    obsids = pa.array([101002, 207115, 101003])
    assert distinct_stars(Stars(obsids, columns, spectra=spectra)).tolist() == [0, 0, 1]
    assert distinct_stars(Stars(obsids, columns)).tolist() == [0, 1, 2]


def test_a_flag_is_matched_by_its_whole_name(model):
    scores = changed(model.predict(POOL), flags=["not_in_training;within_training_footprint"] * 200)
    assert skysift.select(model, scores, top=5).meta["not_searched"]["known"] == 0


@pytest.mark.parametrize("copy", [lambda band: band.astype(np.float32), lambda band: band.round(3)])
@pytest.mark.parametrize("columns", ["columns", "other_columns"])
def test_a_less_precise_copy_without_ids_or_positions_shares_its_originals_fold(copy, columns):
    stars = LABELLED["label", *BANDS]
    again = changed(stars, **{band: copy(stars[band]) for band in BANDS})
    recipe = toy_recipe([stars, again]) | {"features": [{"use": "columns", "names": BANDS}]}
    model = skysift.train(recipe, settings={"data.columns": [], f"data.{columns}": BANDS})
    assert model.out_of_fold.fold[:300].tolist() == model.out_of_fold.fold[300:].tolist()
    assert len(set(model.out_of_fold.star)) == 300
    assert flagged(model.predict(vstack([again[:3], POOL["label", *BANDS]])), "in_training") == [0, 1, 2]


def test_coarse_photometry_alone_makes_no_star_known():
    labelled, pool = (toy_stars(2000, seed)["label", *BANDS] for seed in (0, 1))
    for table in (labelled, pool):
        table.round(1)
    assert left_out(skysift.train(toy_recipe(labelled)), pool)["known"] == 0


def test_a_background_star_that_only_shares_a_fold_with_a_positive_can_be_new():
    stars = LABELLED.copy()
    stars["ra"][1], stars["dec"][1] = stars["ra"][0], stars["dec"][0] + 2 * ARCSEC
    model = skysift.train(toy_recipe(stars, answer={"positives": stars["id", "ra", "dec"][::5]}))
    assert (model.out_of_fold.y[:2].tolist(), len(set(model.out_of_fold.fold[:2]))) == ([1, 0], 1)
    assert flagged(model.predict(stars[:2]), "in_background") == [1]


def test_a_copy_under_another_serial_number_gets_its_own_label():
    labelled = changed(counted(LABELLED), NO_POSITIONS)
    model = skysift.train(toy_recipe(labelled))
    candidates = skysift.select(model, model.predict(counted(labelled[::5])), top=60)
    assert set(candidates["known_as"]) == {"labelled positive"}


def as_stars(rows):
    id, ra, *magnitudes = np.array(rows, float).reshape(-1, 5).T
    columns = {
        "ra": ra * 2 * ARCSEC,
        "dec": np.where(ra, 0.0, np.nan),
        **dict(zip("gri", magnitudes, strict=True)),
    }
    return Stars(pa.array(id.astype(int), mask=id == 0), columns, tuple("gri"))


small_tables = st.lists(st.tuples(*[st.integers(0, 5)] * 5), max_size=12).map(as_stars)


@given(small_tables)
def test_folds_keep_together_whatever_is_one_star(stars):
    star, group = distinct_stars(stars), group_by_star(stars)
    assert len(set(zip(star, group, strict=True))) == len(set(star))


@given(small_tables, small_tables)
def test_a_rows_match_does_not_depend_on_the_other_rows(known, others):
    alone = [StarIndex(known).find(others.take(np.array([row])))[0] for row in range(len(others))]
    assert StarIndex(known).find(others).tolist() == alone
