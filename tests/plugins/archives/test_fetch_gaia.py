from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from astropy.coordinates import SkyCoord
from astropy.table import Table

import skysift
from mock_archives import Reply
from skysift import InputError
from skysift.tables import open_catalogues


@pytest.fixture
def stars(archives, simulated_gaia):
    stars = simulated_gaia(400, 0.4)
    archives.add_gaia(stars)
    return stars


def fetch(**options):
    return skysift.fetch("gaia-panstarrs", **options)


def in_the_papers_box(stars):
    colour = stars["phot_bp_mean_mag"] - stars["phot_rp_mean_mag"]
    with np.errstate(invalid="ignore"):
        absolute = stars["phot_g_mean_mag"] + 5 + 5 * np.log10(stars["parallax"] / 1000)
    return (abs(colour + 0.05) <= 0.45) & (abs(absolute - 4) <= 2) & (absolute >= 10 * colour + 2)


@pytest.mark.parametrize("release", ["dr2", "dr3"])
def test_by_id_in_the_lists_order_and_ready_to_train_on(cli, archives, stars, release):
    archives.add_gaia(stars, release)
    rows = np.arange(60)[::-1]
    names = [f"Gaia {release.upper()} {id}" for id in [5, *stars["source_id"][rows]]]
    Table({"designation": names, "label": np.arange(61) % 2, "ebv": np.ones(61)}).write("list.csv")
    options = ["--ids", "list.csv", "--release", release, "--carry", "label", "--page-rows", 1000]

    outcome = cli("fetch", "gaia-panstarrs", *options, "-o", "stars.fits")

    assert "60 of 61 rows matched\nNot found: rows 1\n" in outcome.out
    assert len(archives.jobs) == 3
    found = Table.read("stars.fits")
    assert list(found["source_id"]) == list(stars["source_id"][rows])
    assert list(found["label"]) == list(np.arange(1, 61) % 2)
    assert "ebv" not in found.colnames
    read = skysift.inspect("stars.fits")
    assert read["i"].tolist() == np.where(stars["dec"] > -20, stars["i_mean_psf_mag"], None)[rows].tolist()
    provenance = next(open_catalogues([Path("stars.fits")])).provenance
    assert (provenance["release"], provenance["query"]) == (release, archives.jobs[0].query)


def test_by_position_follows_proper_motion_and_flags_a_neighbour(archives, stars):
    stars |= {name: stars[name].copy() for name in ("ra", "dec")}
    stars["ra"][:4], stars["dec"][:4] = [0.0001, 0.0001, 50, 50], [10 + 8 / 3600, 10.0007, 20, 20.0003]
    stars["pmdec"] = np.r_[500.0, np.zeros(399)]
    archives.add_gaia(stars)
    listed = Table({"RAJ2000": [359.9999, 50, 50, 7], "DEJ2000": [10, 20, 20.0003, 7]})
    found = fetch(positions=listed, epoch=2000)
    assert list(found["source_id"]) == list(stars["source_id"][[0, 2, 3]])
    assert list(found["match_flags"]) == ["", "ambiguous", "ambiguous"]
    assert found["separation"][0] == pytest.approx(0.72 * np.cos(np.radians(10)), abs=1e-3)
    unmoved = fetch(positions=listed)
    assert list(unmoved["list_row"]) == [2, 3]
    assert "Give --epoch" in unmoved.meta["notes"][0]
    listed["ref_epoch"] = 2000.0
    assert list(fetch(positions=listed)["source_id"]) == list(found["source_id"])


@pytest.mark.parametrize(
    "listed",
    [
        *(
            Table({name: [12]})
            for name in ("Gaia DR2", "source_id_dr2", "Gaia-DR2 ID", "DR2_ID", "GaiaIDDR2")
        ),
        Table({"source_id": [12], "designation": ["Gaia DR2 12"]}),
        Table({"id": ["Gaia\N{NO-BREAK SPACE}DR2  12"]}),
        Table({"Source": [12], "DR2Name": ["Gaia DR2 12"]}),
        Table({"Source": [12]}, descriptions={"Source": "Gaia DR2 source identifier"}),
        Table({"SOURCE ID": [12], "ref_epoch": [2015.5]}),
    ],
    ids=lambda listed: ",".join(listed.colnames),
)
def test_ids_of_another_release_are_refused_however_it_shows(archives, stars, listed):
    with pytest.raises(InputError, match="holds Gaia dr2 ids"):
        fetch(ids=listed)
    archives.add_gaia(stars, "dr2")
    assert len(fetch(ids=listed, release="dr2")) == 0


def test_other_columns_do_not_overrule_the_ids_own_release(stars):
    id = stars["source_id"][0]
    for other in ({"DR2Name": [f"Gaia DR2 {id}"]}, {"designation": ["Gaia DR2 12"]}):
        assert len(fetch(ids=Table({"GaiaDR3": [id]} | other))) == 1
    assert len(fetch(ids=Table({"source_id": [id], "designation": ["Gaia DR2 12"]}))) == 1
    assert len(fetch(ids=Table({"lamost_dr2_gaia_id": [id]}))) == 1


def test_ids_come_in_any_container(stars):
    ids = stars["source_id"][:3]
    for given in (ids, list(ids), set(ids), pd.Series(ids), pd.DataFrame({"x": ids})):
        assert set(fetch(ids=given)["source_id"]) == set(ids)


@pytest.mark.parametrize(
    "nothing",
    [{"ids": [5]}, {"positions": Table({"ra": [1], "dec": [-80]}), "epoch": 2000}, {"cone": (1, -80, 1)}],
)
def test_finding_nothing_gives_an_empty_table(stars, nothing):
    fetch(output="none.fits", **nothing)
    assert len(Table.read("none.fits")["source_id"]) == 0


def test_a_cone_holds_what_astropy_puts_in_it(cli, stars):
    assert cli("fetch", "gaia-panstarrs", "--cone", 1, -5, 30, "-o", "cone.parquet").status == 0
    apart = SkyCoord(stars["ra"], stars["dec"], unit="deg").separation(SkyCoord(1, -5, unit="deg")).deg
    assert {*skysift.inspect("cone.parquet")["id"]} == {*stars["source_id"][apart < 30]} != set()


@pytest.mark.parametrize("server_limit", [True, False])
def test_a_cut_is_paged_past_the_row_limit(archives, stars, server_limit):
    # Crowded into a few pages, with one star past the size that the catalogue is believed to have.
    archives.add_gaia(stars | {"random_index": np.r_[2 * 10**9, 2_000_000 + 400_000 * np.arange(399)]})
    archives.row_limit, archives.marks_overflow = (50, True) if server_limit else (1000, False)
    found = fetch(where="g.ra > 20 OR g.dec > 0", page_rows=10_000 if server_limit else 100)
    expected = stars["source_id"][(stars["ra"] > 20) | (stars["dec"] > 0)]
    assert sorted(found["source_id"]) == sorted(expected)
    assert stars["source_id"][0] == found["source_id"][-1]


def test_a_sample_is_the_start_of_the_box_in_random_order(stars):
    box = fetch(box=True)
    assert {*box["source_id"]} == {*stars["source_id"][in_the_papers_box(stars)]}
    assert list(fetch(box=True, sample=30)["source_id"]) == list(box["source_id"][:30])
    assert (np.diff(box["random_index"]) > 0).all()
    assert fetch(box=True, sample=400).meta["notes"] == [f"Only {len(box)} stars pass the cuts"]


def test_a_failed_fetch_resumes_its_pages_and_its_running_job(cli, archives, stars):
    command = ["fetch", "gaia-panstarrs", "--box", "--parallel", 1, "--retries", 1, "-o", "pool.fits"]
    archives.intercept = lambda path, _: Reply(status=503) if len(archives.jobs) > 8 else None
    assert cli(*command).status == 2
    assert not Path("pool.fits").exists()

    archives.intercept = lambda path, _: None
    assert cli(*command).status == 0
    queries = [job.query for job in archives.jobs]
    assert len(queries) == len(set(queries)) == 21
    assert {job.phase for job in archives.jobs} == {"DELETED"}
    assert len(Table.read("pool.fits")) == in_the_papers_box(stars).sum()


def test_a_huge_cut_is_refused_after_one_small_query(archives, stars):
    archives.add_gaia(stars | {"random_index": np.arange(400)})
    with pytest.raises(InputError, match="about 400,000 rows"):
        fetch(where="g.ra >= 0", max_rows=100_000)
    assert len(archives.jobs) == 1


def test_a_page_that_never_fits_is_an_error(archives, stars):
    archives.add_gaia(stars | {"random_index": 5_000_000 + np.arange(400)})
    archives.row_limit = 10
    with pytest.raises(InputError, match="cut off at a row limit"):
        fetch(box=True)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "choose the stars"),
        ({"ids": [1], "box": True}, "choose the stars"),
        ({"cone": (10, 95, 1)}, "cone"),
        ({"box": True, "columns": "ra FROM x"}, "not a column name"),
        ({"ids": ["Gaia DR2 12"]}, "holds Gaia dr2 ids"),
        ({"ids": Table({"GaiaEDR3": [12]}), "release": "DR2"}, "holds Gaia dr3 ids"),
        ({"ids": Table({"source_id": [12], "ref_epoch": [2015.5]})}, "holds Gaia dr2 ids"),
        ({"ids": [4.47e18]}, "lost digits"),
        ({"ids": ["12", "PG 0001+275"]}, "'PG 0001.275', which is not"),
        ({"ids": Table({"objID": [12], "imag": [15]})}, "no id column"),
        ({"ids": []}, "lists no star"),
        ({"box": True, "output": "pool.xlsx"}, "extension"),
    ],
)
def test_bad_input_is_refused_before_any_request(archives, options, message):
    with pytest.raises(InputError, match=message):
        fetch(**options)
    assert not archives.requests
