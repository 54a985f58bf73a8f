from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from astropy import units as u
from astropy.coordinates import SkyCoord, match_coordinates_sky
from astropy.table import Table
from astropy.time import Time
from hypothesis import given, strategies as st

import skysift
from skysift import InputError
from skysift_archives.column_types import typed

GAIA_ID = 4472832130942575873


@pytest.fixture(autouse=True)
def in_empty_folder(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)


def along_the_equator(*arcsec, **columns):
    return Table({"ra": np.array(arcsec) / 3600 % 360, "dec": np.zeros(len(arcsec)), **columns})


@pytest.mark.parametrize("centre", [(0, 0), (359.999, 80), (0, 90), (200, -90)])
def test_agrees_with_astropy(centre):
    rng = np.random.default_rng(0)
    left, right = (
        SkyCoord(*centre, unit="deg").directional_offset_by(
            rng.uniform(0, 360, count) * u.deg, 100 * np.sqrt(rng.random(count)) * u.arcsec
        )
        for count in (500, 3000)
    )
    for part, rows in enumerate(np.array_split(np.arange(3000), 3)):
        stars = pa.table({"row": rows, "ra": right.ra.deg[rows], "dec": right.dec.deg[rows]})
        pq.write_table(stars, f"part{part}.parquet", row_group_size=400)
    ours = pd.DataFrame({"RA": left.ra.deg, "DEC": left.dec.deg})

    found = skysift.crossmatch(ours, "part*.parquet", radius=2, keep="all")

    nearest, angle, _ = match_coordinates_sky(left, right)
    second = match_coordinates_sky(left, right, 2)[1].arcsec < 2
    inside = angle.arcsec < 2
    assert 50 < second.sum() < inside.sum() < 450
    assert np.array_equal(found["row"].filled(-1), np.where(inside, nearest, -1))
    np.testing.assert_allclose(found["separation"][inside], angle.arcsec[inside], atol=1e-7)
    assert np.array_equal(["ambiguous" in flags for flags in found["match_flags"]], second)


def test_every_doubt_is_flagged_and_counted():
    left = along_the_equator(-0.2, 100, 200, 200.5, 300, np.nan)
    right = along_the_equator(0.3, 100.6, 99.9, 200.1, name=list("abcd"))
    found = skysift.crossmatch(left, right, keep="all")
    assert found.colnames == ["ra", "dec", "ra_2", "dec_2", "name", "separation", "match_flags"]
    assert found["name"].tolist() == ["a", "c", "d", "d", None, None]
    assert list(found["match_flags"]) == [
        "",
        "ambiguous",
        "shared",
        "shared",
        "no_match",
        "no_match;no_position",
    ]
    assert u.allclose(found["separation"][:4].quantity, [0.5, 0.1, 0.1, 0.4] * u.arcsec)
    assert "4 of 6 rows matched (no_position 1, ambiguous 1, shared 2)" in found.meta["notes"][0]
    assert len(skysift.crossmatch(left, right)) == 4
    assert skysift.crossmatch(left, right, keep="unmatched").colnames == ["ra", "dec"]


@pytest.mark.filterwarnings("ignore:.*distance overridden")
@pytest.mark.parametrize("swap", [False, True])
def test_proper_motion_agrees_with_astropy(swap):
    # Barnard's star, one that crosses RA = 0, and one that crosses the pole.
    gaia = Table({"ra": [269.4485, 0.001, 10], "dec": [4.7394, 60, 89.9995], "ref_epoch": [2016.0] * 3})
    gaia["pmRA"], gaia["pmDE"] = [[-801.6, 900, 30], [10362.4, -50, -400]] * u.mas / u.yr
    motion = {"pm_ra_cosdec": gaia["pmRA"], "pm_dec": gaia["pmDE"]}
    stars = SkyCoord(gaia["ra"] * u.deg, gaia["dec"] * u.deg, **motion, obstime=Time(2016, format="jyear"))
    then = stars.apply_space_motion(Time(2000, format="jyear"))
    old = Table({"RAJ2000": then.ra.deg, "DEJ2000": then.dec.deg})
    gaia["pmDE"] = gaia["pmDE"].to("arcsec/yr")
    tables, option = ((gaia, old), "right_epoch") if swap else ((old, gaia), "left_epoch")

    found = skysift.crossmatch(*tables, **{option: 2000})
    assert len(found) == 3
    assert found["separation"].max() < 1e-3
    assert list(found["ra"]) == list(gaia["ra"])
    unmoved = skysift.crossmatch(*tables)
    assert len(unmoved) == 0
    assert "no star was moved" in unmoved.meta["notes"][0]


def test_a_star_without_proper_motion_stays_put_and_is_flagged():
    right = along_the_equator(0, 101.6, pmra=[np.nan, 100], pmdec=[np.nan, 0])
    found = skysift.crossmatch(along_the_equator(0, 100), right, left_epoch=2000, right_epoch=2016)
    assert list(found["match_flags"]) == ["no_proper_motion", ""]
    assert found["separation"].max() < 1e-6


@pytest.mark.parametrize("suffix", ["parquet", "fits", "vot", "ecsv"])
def test_ids_stay_exact_and_numbers_become_numbers(cli, suffix):
    Path("mine.csv").write_text(f"star,G\nGaia DR3 {GAIA_ID},9.5\n,8\nGaia EDR3 {GAIA_ID + 1},\n7,1\n")
    Path("gaia.csv").write_text(
        f"source_id,plx,plate,visits\n{GAIA_ID + 1},-0.5,007,3\n,1,008,4\n"
        f"{GAIA_ID},546.9,010,5\n{GAIA_ID},2,1,6\n"
    )
    options = ["--id", "star", "--right-id", "source_id", "--keep", "all"]
    outcome = cli("crossmatch", "mine.csv", "gaia.csv", "-o", f"out.{suffix}", *options)
    assert "2 of 4 rows matched" in outcome.out
    found = skysift.tables.read_table(f"out.{suffix}").to_pydict()
    assert found["source_id"] == [GAIA_ID, None, GAIA_ID + 1, None]
    assert (found["G"], found["plx"]) == ([9.5, 8, None, 1], [546.9, None, -0.5, None])
    assert (found["plate"][::2], found["visits"][::2]) == (["010", "007"], [5, 3])
    assert found["match_flags"][:2] == ["ambiguous", "no_match;no_id"]


def test_names_match_however_they_are_spaced():
    left = Table({"id": ["HD  1", "PG\N{NO-BREAK SPACE}0001+275", "HD 2"]})
    new = skysift.crossmatch(left, Table({"id": ["HD 1", "PG 0001+275"]}), id="id", keep="unmatched")
    assert list(new["id"]) == ["HD 2"]


def test_a_match_by_id_is_checked_against_the_positions():
    found = skysift.crossmatch(
        along_the_equator(0, 9, id=[1, 2]), along_the_equator(50, 0, id=[2, 1]), id="id"
    )
    assert list(found["separation"]) == pytest.approx([0, 41])
    assert list(found["match_flags"]) == ["", "beyond_radius"]


def test_the_flags_are_this_matchs_and_not_an_earlier_ones():
    fetched = along_the_equator(0, 0.5, match_flags=["", ""], separation=[9.0, 9.0])
    found = skysift.crossmatch(along_the_equator(0, separation=[7.0]), fetched)
    assert (found["match_flags"][0], found["separation"][0]) == ("ambiguous", 0)
    assert (found["separation_2"][0], found["separation_3"][0]) == (7, 9)


def test_a_joined_table_does_not_lend_one_sides_epoch_to_the_others_positions():
    # In 2000 the first star stood where the second is in 2016.
    gaia = along_the_equator(8, 0, id=[1, 2], pmra=[500, 500], pmdec=[0, 0], ref_epoch=[2016.0] * 2)
    joined = skysift.crossmatch(along_the_equator(0), gaia, left_epoch=2000)
    assert (joined["id"][0], joined["ref_epoch_2"][0]) == (1, 2016)
    assert "epoch unknown" in skysift.crossmatch(joined, gaia).meta["notes"][0]


def test_every_file_must_have_the_epoch_of_the_first():
    for name, epoch in {"a": 2016.0, "b": 2015.5}.items():
        along_the_equator(0, pmra=[1], pmdec=[1], ref_epoch=[epoch]).write(f"{name}.csv")
    with pytest.raises(InputError, match=r"runs from 2015\.5 to 2016"):
        skysift.crossmatch(along_the_equator(0), "*.csv", left_epoch=2000)
    assert len(skysift.crossmatch(along_the_equator(0), "*.csv", left_epoch=2000, right_epoch=2016)) == 1


def test_a_download_that_was_cut_short_is_not_taken_for_whole(cli):
    along_the_equator(0).write("mine.csv")
    along_the_equator(50).write("gaia.vot", format="votable")
    overflow = '<INFO name="QUERY_STATUS" value="OVERFLOW"/></RESOURCE>'
    Path("gaia.vot").write_text(Path("gaia.vot").read_text().replace("</RESOURCE>", overflow))
    outcome = cli("crossmatch", "mine.csv", "gaia.vot", "--keep", "unmatched", "-o", "new.csv")
    assert "gaia.vot: the archive cut this result short" in outcome.out


@given(st.lists(st.one_of(st.none(), st.integers(-(10**20), 10**20), st.just("1.5")), min_size=1))
def test_typing_never_changes_a_long_integer(cells):
    column = pa.array([None if cell is None else str(cell) for cell in cells], pa.string())
    for before, after in zip(cells, typed(pa.table({"x": column}))["x"].to_pylist(), strict=True):
        if isinstance(before, int) and before not in (-999, -9999):
            assert int(after) == before


def test_empty_tables_give_an_empty_result():
    Path("empty.csv").write_text("ra,dec\n")
    assert len(skysift.crossmatch("empty.csv", along_the_equator(0), "out.fits")) == 0
    assert len(skysift.crossmatch(along_the_equator(0), "empty.csv", keep="all")) == 1


@pytest.mark.parametrize(
    ("left", "right", "options", "message"),
    [
        ("x,y\n1,2", "ra,dec\n1,2", [], "left.csv: no RA and Dec"),
        ("ra,dec\n1,95", "ra,dec\n1,2", [], "beyond 90"),
        ("ra,dec\n1,2", "ra,dec\n1,2", ["--radius", "0"], "radius"),
        ("ra,dec\n1,2", "ra,dec\n1,2", ["--left-position", "ra"], "RA,DEC"),
        ("ra,dec\n1,2", "ra,dec\n1,2", ["--left-epoch", "2000"], "--right-epoch"),
        ("ra,dec\n1,2", "ra,dec,ref_epoch\n1,2,2016", ["--left-epoch", "2000"], "neither has proper motions"),
        ("ra,dec\n1,2", "ra,dec,ref_epoch\n1,2,2016\n1,3,2015.5", [], "runs from 2015.5 to 2016"),
        ("id\n4.47283E+18", "id\n1", ["--id", "id"], "lost digits"),
        ("id\nGaia DR2 12", "GaiaEDR3\n12", ["--id", "id", "--right-id", "GaiaEDR3"], "dr2 and dr3"),
        ("id\n1", "source_id\n1", ["--id", "id"], "right.csv: no column 'id'"),
        ("ra,dec\n1,2", "ra,dec\n1,2", ["-o", "right.csv"], "is an input"),
    ],
)
def test_bad_input_is_refused(cli, left, right, options, message):
    Path("left.csv").write_text(left)
    Path("right.csv").write_text(right)
    outcome = cli("crossmatch", "left.csv", "right.csv", "-o", "out.fits", *options)
    assert outcome.status == 2
    assert message in outcome.err
    assert not Path("out.fits").exists()


def test_real_subdwarfs_match_the_same_rows_by_id_and_by_position(shared):
    known = shared / "tables/crossmatched/known_subdwarfs.csv"
    survey = shared / "benchmarks/subdwarfs_gaia_ps1.parquet"
    by_id = skysift.crossmatch(known, survey, id="GAIA_DESIG", right_id="source_id")
    assert len(by_id) > 100
    assert list(skysift.crossmatch(known, survey)["source_id"]) == list(by_id["source_id"])


@pytest.mark.parametrize(
    ("epochs", "note"),
    [
        ([0.0, 0.0], "epoch unknown"),
        ([-1.0, 57388.0], "epoch unknown"),
        ([0.0, 2015.5], "moved -0.5 years"),
        (["J2015.5", ""], "moved -0.5 years"),
    ],
)
def test_an_impossible_epoch_is_a_blank(epochs, note):
    gaia = along_the_equator(0, 100, pmra=[6, 6], pmdec=[-4, -4], ref_epoch=[2016.0] * 2)
    found = skysift.crossmatch(along_the_equator(0, 100, REF_EPOCH=epochs), gaia)
    assert len(found) == 2
    assert note in found.meta["notes"][0]


def moving_east(pmra, unit):
    motion = {"pmra": pa.array([float(pmra)]), "pmdec": pa.array([0.0])}
    stars = pa.table({"ra": [8 / 3600], "dec": [0.0], "ref_epoch": [2016.0]})
    for name, values in motion.items():
        stars = stars.append_column(skysift.tables.described(name, pa.float64(), unit=unit), values)
    return stars


@pytest.mark.parametrize(("pmra", "unit"), [(0.5, "ARCSEC/YEAR"), (50, "10mas/yr"), (500, "mas")])
def test_a_proper_motion_is_converted_from_its_unit(pmra, unit):
    found = skysift.crossmatch(along_the_equator(0), moving_east(pmra, unit), left_epoch=2000)
    assert found["separation"][0] < 1e-6


def test_a_proper_motion_in_seconds_of_time_is_refused():
    with pytest.raises(InputError, match="pmra: its unit, s/yr, cannot be converted"):
        skysift.crossmatch(along_the_equator(0), moving_east(0.03, "s/yr"), left_epoch=2000)


@pytest.mark.parametrize(
    ("notes", "message"), [({"unit": "rad"}, "ra is in deg, but in rad"), ({"frame": "fk4"}, "another frame")]
)
def test_every_file_must_have_the_units_and_frame_of_the_first(notes, message):
    for name, metadata in {"a": None, "b": notes}.items():
        schema = pa.schema([pa.field(axis, pa.float64(), metadata=metadata) for axis in ("ra", "dec")])
        pq.write_table(pa.table([[1.0], [1.0]], schema=schema), f"{name}.parquet")
    with pytest.raises(InputError, match=message):
        skysift.crossmatch(along_the_equator(0), "*.parquet")
