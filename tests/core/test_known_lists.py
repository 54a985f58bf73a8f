"""Lists of known objects: which pool stars they name, and what the user is told of them."""

import numpy as np
import pytest
from astropy.table import Table, vstack

import skysift
from skysift import InputError
from skysift.tables import as_input, open_catalogues
from skysift_search.candidates.scored_pool import ScoredPool
from toy_stars import toy_recipe, toy_stars

ARCSEC = 1 / 3600


@pytest.fixture(scope="module")
def model():
    return skysift.train(toy_recipe(toy_stars()))


def read_pool(model, pool, known=()):
    scores = next(open_catalogues([as_input(model.predict(pool))]))
    return ScoredPool.read(model.for_pool({"select.known": known}), scores)


def known_rows(model, pool, known=()):
    read = read_pool(model, pool, known)
    return np.flatnonzero(read.known[read.ranked.place]).tolist()


def pool_with(ids):
    pool = toy_stars(len(ids), seed=1)
    pool["id"] = ids
    return pool


def test_a_name_matches_in_any_case_and_spacing(model):
    pool = pool_with(["HD 1", "HD 2", "HD 3", "HD 4", "HD 5", "BD+1 234", "BD+12 34", "b Cen", "B Cen"])
    names = ["HD   1", "hd 2", "HD\N{NO-BREAK SPACE}3", "HD000004", "bd +12  34", "B Cen", "HD 50"]
    assert known_rows(model, pool, Table({"name": names})) == [0, 1, 2, 3, 6, 8]
    read = read_pool(model, pool, Table({"name": names}))
    assert (read.notes, read.warnings) == (["the table: 6 of 7 objects matched."], [])


@pytest.mark.parametrize(
    ("listed", "row"),
    [
        ("BD\N{EN DASH}12 345", 1),
        ("BD+12\N{DEGREE SIGN}0345", 0),
        ("RR Lyr\N{ZERO WIDTH SPACE}", 2),
        ("TYC 0012-00003-1", 4),
        ("Gaia DR3 6000000000000000003", 6),
    ],
)
def test_a_name_matches_as_papers_and_simbad_print_it(model, listed, row):
    names = ["BD+12 345", "BD-12 345", "V* RR Lyr", "TYC 1-23-1", "TYC 12-3-1"]
    pool = pool_with([*names, "6000000000000000001", "6000000000000000003"])
    assert known_rows(model, pool, Table({"name": [listed]})) == [row]


def test_a_list_of_which_few_match_is_a_warning(model):
    read = read_pool(model, pool_with(["HD 1", "HD 2"]), Table({"name": ["HD 1", "HIP 2", "HIP 3"]}))
    assert read.warnings[0].startswith("the table: 1 of 3 objects matched. If more")


@pytest.mark.parametrize("columns", [("id",), ("ra", "dec"), ("id", "ra", "dec")])
def test_a_listed_star_is_known_and_its_neighbour_is_not(model, columns):
    pool = toy_stars(20, seed=1)
    pool["ra"][1], pool["dec"][1] = pool["ra"][0], pool["dec"][0] + ARCSEC
    assert known_rows(model, vstack([pool, pool[:1]]), pool[columns][[0, 5]]) == [0, 5, 20]


def test_a_listed_star_that_is_not_in_the_pool_does_not_pass_its_name_to_a_neighbour(model):
    pool = toy_stars(20, seed=1)
    listed = pool["id", "ra", "dec"][:5]
    listed["id"][3:] += 1
    listed["dec"][3:] += np.array([0.1, 2]) * ARCSEC
    assert known_rows(model, pool, listed) == [0, 1, 2, 3]


@pytest.mark.parametrize("ids", [toy_stars(20, seed=1)["id"], np.arange(20), 7000 + 13 * np.arange(20)])
def test_an_id_follows_a_star_with_a_high_proper_motion(model, ids):
    pool = pool_with(ids)
    listed = pool["id", "ra", "dec"][:4]
    listed["dec"][3] += 200 * ARCSEC
    assert known_rows(model, pool, listed) == [0, 1, 2, 3]


def test_a_list_that_counts_its_own_rows_matches_by_position_even_in_a_small_field(model):
    pool = pool_with(np.arange(50))
    pool["ra"], pool["dec"] = 150, np.arange(50) * 7 * ARCSEC
    listed = pool["id", "ra", "dec"][20:26]
    listed["id"] = np.arange(6)
    assert known_rows(model, pool, listed) == list(range(20, 26))


@pytest.mark.parametrize("ids", [toy_stars(20, seed=1)["id"], np.arange(20)])
def test_a_list_with_ra_in_hours_is_refused(model, ids):
    listed = pool_with(ids)["id", "ra", "dec"][:8]
    listed["ra"] /= 15
    with pytest.raises(InputError, match=r"8 rows match stars.*not hours"):
        read_pool(model, pool_with(ids), listed)


def test_an_id_that_several_stars_share_needs_a_position(model):
    pool = pool_with(np.arange(40) % 20)
    assert known_rows(model, pool, pool["id", "ra", "dec"][[25]]) == [25]
    with pytest.raises(InputError, match="the id 5 belongs to several different stars"):
        read_pool(model, pool, pool["id",][[25]])


def test_the_serial_numbers_of_the_positives_name_no_star_of_another_table():
    labelled = toy_stars()
    labelled["id"] = np.arange(300)
    model = skysift.train(toy_recipe(labelled, answer={"positives": labelled["id",][::5]}))
    assert known_rows(model, pool_with(np.arange(50))) == []
    assert known_rows(model, labelled[:12]) == [0, 5, 10]


def test_a_position_names_every_row_that_has_exactly_the_nearest_one(model):
    pool = toy_stars(20, seed=1)
    pool["ra"][7], pool["dec"][7] = pool["ra"][3], pool["dec"][3]
    assert known_rows(model, pool, pool["ra", "dec"][[3]]) == [3, 7]
