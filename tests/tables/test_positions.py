"""Positions in other frames, in one column, and too coarse to name a star."""

from contextlib import suppress

import pyarrow as pa
import pytest
from astropy.table import Table
from hypothesis import given, strategies as st

import skysift
from skysift import InputError
from skysift.tables import read_identities

# 3C 273 as catalogues give it in each frame.
ICRS, B1950, GALACTIC = (187.27792, 2.05239), (186.63853, 2.32872), (289.95082, 64.35998)
SIMBAD = "coord1 (ICRS,J2000/2000)"


def positions_in(table, **settings):
    stars = skysift.inspect(table, settings=settings)
    return list(zip(stars["ra"].tolist(), stars["dec"].tolist(), strict=True))


def near(position):
    return pytest.approx(position, abs=0.5 / 3600)


def with_notes(names, position, **notes):
    fields = [pa.field(name, pa.float64(), metadata=notes) for name in names]
    return pa.table([[value, None] for value in position], schema=pa.schema(fields))


@pytest.mark.parametrize(
    ("names", "position", "notes"),
    [
        (("ra", "dec"), B1950, {"frame": "fk4:B1950"}),
        (("ra", "dec"), B1950, {"frame": "fk4"}),
        (("ra", "dec"), B1950, {"description": "Position (equinox 1950.0)"}),
        (("ra", "dec"), ICRS, {"description": "Position (J2000), precessed from B1950"}),
        (("RA1950", "DE1950"), B1950, {}),
        (("RAB1950", "DEB1950"), B1950, {"frame": "icrs"}),
        (("ra_1950", "dec_1950"), B1950, {}),
        (("RA (B1950)", "Dec (B1950)"), B1950, {}),
        (("_RAJ2000", "_DEJ2000"), ICRS, {"frame": "fk4:B1950"}),
        (("ra_2016", "dec_2016"), ICRS, {}),
        (("ra_gal", "dec_gal"), ICRS, {}),
        (("GLON", "GLAT"), GALACTIC, {}),
        (("l", "b"), GALACTIC, {"frame": "galactic"}),
    ],
)
def test_positions_are_converted_to_icrs(names, position, notes):
    assert positions_in(with_notes(names, position, **notes)) == [near(ICRS), (None, None)]


def test_a_votable_in_b1950_matches_a_modern_table(tmp_path):
    (path := tmp_path / "old.vot").write_text(
        '<VOTABLE version="1.4"><RESOURCE><COOSYS ID="old" system="eq_FK4" equinox="B1950"/><TABLE>'
        '<FIELD name="RA" ref="old" datatype="double"/><FIELD name="DE" ref="old" datatype="double"/>'
        f"<DATA><TABLEDATA><TR><TD>{B1950[0]}</TD><TD>{B1950[1]}</TD></TR></TABLEDATA></DATA>"
        "</TABLE></RESOURCE></VOTABLE>"
    )
    assert "converted from fk4:B1950" in skysift.inspect(path).meta["notes"][0]
    assert len(skysift.crossmatch(path, with_notes(("ra", "dec"), ICRS))) == 1


def test_fk5_at_j2000_is_left_as_it_is_and_an_unknown_frame_is_refused():
    assert positions_in(with_notes(("ra", "dec"), ICRS, frame="fk5:J2000"))[0] == ICRS
    with pytest.raises(InputError, match="frame xy, which cannot be converted"):
        positions_in(with_notes(("ra", "dec"), ICRS, frame="xy"))


@pytest.mark.parametrize(
    ("header", "cell"),
    [
        (SIMBAD, "12 29 06.700 +02 03 08.60  "),
        (SIMBAD, "187.27792 +02.05239"),
        ("coord1", "12:29:06.7 02:03:08.6"),
        ("coord1", "12 29 06.7 02 03 08.6"),
        ("coord1", "187.27792, 2.05239"),
        ("coord1..ICRS.J2000.2000.", "12h29m06.7s+02d03m08.6s"),
        ("coord1 (FK4,B1950/1950)", "12 26 33.246 +02 19 43.39"),
        ("coord1 (Gal,J2000/2000)", "289.95082 +64.35998"),
        ("coord1 (Gal,J2000/2000)", "289 57 02.95 +64 21 35.9"),
    ],
)
def test_both_coordinates_in_one_column(header, cell):
    table = pa.table({header: [cell, "~", "No Coord."]})
    assert positions_in(table) == [near(ICRS), (None, None), (None, None)]


def test_any_column_may_be_named_as_both_and_must_then_hold_both():
    assert positions_in(pa.table({"at": ["1 30 36 -0 30 36"]}), ra="at", dec="at") == [near((22.65, -0.51))]
    with pytest.raises(InputError, match=r"'10 04 19\.8' is not two coordinates"):
        positions_in(pa.table({SIMBAD: ["10 04 19.8"]}))


@given(st.integers(0, 24 * 360_000 - 1), st.integers(-90 * 36_000, 90 * 36_000))
def test_sexagesimal_pairs_read_back(ra, dec):
    def parts(count, per_second):
        return f"{count // (3600 * per_second):02} {count // (60 * per_second) % 60:02} " + str(
            count % (60 * per_second) / per_second
        )

    cell = f"{parts(ra, 100)} {'-' if dec < 0 else '+'}{parts(abs(dec), 10)}"
    assert positions_in(pa.table({SIMBAD: [cell]})) == [pytest.approx((ra / 24_000, dec / 36_000))]


@pytest.mark.parametrize(
    ("names", "expected"), [(["identifier"], 0), (["MAIN_ID"], 0), (["identifier", "typed ident"], 1)]
)
def test_simbads_names_are_ids(names, expected):
    table = pa.table({name: [f"HD {at}"] for at, name in enumerate(names)} | {"Mag B": ["     ~"]})
    stars = skysift.inspect(table)
    assert (stars["id"][0], stars["Mag B"].tolist()) == (f"HD {expected}", [None])


COARSE = [
    ("05 16 00.10", "-69 16 09.0"),
    ("05 27.5", "-69.6"),
    ("05 30", "-69 30"),
    ("05 31 00", "-69 31 02"),
]


@pytest.mark.parametrize("in_one_column", [False, True])
def test_a_coarse_position_is_shown_but_names_no_star(in_one_column):
    ra, dec = zip(*COARSE, strict=True)
    columns = {SIMBAD: list(map(" ".join, COARSE))} if in_one_column else {"RA": ra, "DEC": dec}
    listed = pa.table({"main_id": list("abcd"), **columns})
    stars = skysift.inspect(listed)
    assert (stars["ra"][1], stars["dec"][1]) == pytest.approx((81.875, -69.6))
    assert stars["flags"].tolist() == ["", "coarse_position", "coarse_position", ""]

    bystanders = Table({"ra": stars["ra"], "dec": stars["dec"]})
    assert skysift.crossmatch(listed, bystanders)["main_id"].tolist() == ["a", "d"]
    assert len(skysift.crossmatch(listed, bystanders, radius=600)) == 4
    known = read_identities(listed)
    assert (known.columns["ra"] > 0).tolist() == [True, False, False, True]
    assert "2 of the positions are too coarse" in known.notes[-1]


def test_rounded_galactic_coordinates_are_coarse():
    stars = skysift.inspect(pa.table({"GLON": [289.95, 289.95082], "GLAT": [64.36, 64.36]}))
    assert stars["flags"].tolist() == ["coarse_position", ""]


@given(st.lists(st.text("0123456789 +-.:,hmsde~", max_size=14), min_size=2, max_size=2))
def test_any_cell_gives_a_position_on_the_sky_or_a_message(cells):
    for table in (
        {SIMBAD: cells},
        {"ra": cells[:1], "dec": cells[1:]},
        {"glon": cells[:1], "glat": cells[1:]},
    ):
        with suppress(InputError):
            for ra, dec in positions_in(pa.table(table)):
                assert 0 <= (ra or 0) <= 360
                assert abs(dec or 0) <= 90
