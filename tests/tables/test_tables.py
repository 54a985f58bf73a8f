import gzip
import json

import numpy as np
import pyarrow as pa
import pytest
from astropy.coordinates import SkyCoord
from astropy.io import fits, votable
from astropy.table import Table
from hypothesis import given, strategies as st

import skysift
from skysift import InputError
from skysift.tables import identifiers, numbers, read_table, write_table
from toy_stars import toy_stars

ROWS = [
    ["source_id", "ra", "dec", "g", "r", "note"],
    ["6917528997577384321", "10.5", "-0.25", "17.125", "", "Bo\u00f6tes"],
    ["4295806721", "359.75", "45.5", "18.5", "-999", "two words"],
    ["38655544961", "0.125", "-89.5", "99.99", "16.25", "x"],
]


def read(path, **options):
    table = skysift.inspect(path, source="table", settings={"columns": ["g", "r"], **options})
    return {name: table[name].tolist() for name in ("id", "ra", "dec", "g", "r")}


EXPECTED = {
    "id": [6917528997577384321, 4295806721, 38655544961],
    "ra": [10.5, 359.75, 0.125],
    "dec": [-0.25, 45.5, -89.5],
    "g": [17.125, 18.5, None],
    "r": [None, None, 16.25],
}


@given(
    delimiter=st.sampled_from(",;\t|"),
    newline=st.sampled_from(["\n", "\r\n", "\r"]),
    above=st.sampled_from(
        ["", "My stars\n", "My stars{d}{d}{d}{d}{d}\n\n", "# a, b\n#\n", "Saved{d}2024\n", "#"]
    ),
    between=st.sampled_from(["", "\n", "{d}{d}{d}{d}{d}\n", "  \n", "# 1{d}2{d}3{d}4{d}5{d}6\n"]),
    cell=st.sampled_from(["{}", '"{}"', " {} "]),
    case=st.sampled_from([str, str.upper, str.title]),
    decimal_comma=st.booleans(),
    mark=st.sampled_from(["", "\ufeff"]),
    zipped=st.booleans(),
)
@pytest.mark.filterwarnings("error")
def test_a_csv_as_people_save_it(
    delimiter, newline, above, between, cell, case, decimal_comma, mark, zipped, tmp_path_factory
):
    point = "," if decimal_comma and (delimiter != "," or '"' in cell) else "."
    lines = [delimiter.join(cell.format(case(value).replace(".", point)) for value in row) for row in ROWS]
    text = (above + ("\n" + between).join(lines)).replace("{d}", delimiter).replace("\n", newline)
    path = tmp_path_factory.mktemp("saved") / ("my stars.csv" + ".gz" * zipped)
    path.write_bytes((gzip.compress if zipped else bytes)((mark + text).encode()))
    assert read(path) == EXPECTED


def test_aligned_columns_and_vizier_exports(tmp_path):
    (aligned := tmp_path / "a.txt").write_text(
        "id   ra    dec  g   r\n  1  10.5  -2   17  16\n 22  11.5   3   18  15\n"
    )
    assert read(aligned)["g"] == [17, 18]
    (with_units := tmp_path / "b.csv").write_text("id,ra,dec,g,r\n-,[h],[deg],mag,mag\n1,2,3,4,5\n")
    assert read(with_units) == {"id": [1], "ra": [30], "dec": [3], "g": [4], "r": [5]}
    vizier = (
        "#Table\ta\n\nid;ra;dec;g;r\n ;h;deg;mag;mag\n--;--;--;--;--\n 1;2;3;4; \n\n#Table\tb\nx;y\n1;2\n"
    )
    (export := tmp_path / "asu.tsv").write_text(vizier)
    assert read(export) == {"id": [1], "ra": [30], "dec": [3], "g": [4], "r": [None]}
    assert "several tables" in skysift.inspect(export).meta["notes"][0]


@pytest.mark.parametrize(
    ("ra", "dec"),
    [
        ("01:30:36", "-00:30:36"),
        ("1 30 36.0", "\u221200 30 36"),
        ("01h30m36s", "-0d30m36s"),
        ("22d39m", "-0 30.6"),
    ],
)
def test_sexagesimal_positions(ra, dec):
    found = read(Table({"RA (J2000)": [ra, ""], "Dec (J2000)": [dec, ""], "g": [1, 1], "r": [1, 1]}))
    assert (found["ra"], found["dec"]) == ([pytest.approx(22.65), None], [pytest.approx(-0.51), None])


@pytest.mark.parametrize("extension", ["parquet", "fits", "vot", "ecsv", "csv", "tsv", "mrt"])
@pytest.mark.parametrize("zipped", [False, True])
def test_what_is_written_reads_back(extension, zipped, tmp_path):
    (tmp_path / "in.csv").write_text("\n".join(map(",".join, ROWS)))
    skysift.inspect(tmp_path / "in.csv", path := tmp_path / f"out.{extension}", settings={"columns": "g,r"})
    if zipped:
        content, path = path.read_bytes(), tmp_path / f"out.{extension}.gz"
        path.write_bytes(gzip.compress(content))
    assert read(path) == EXPECTED


def test_units_ucds_and_provenance_are_written(tmp_path):
    for name in ("a.fits", "a.vot", "a.ecsv"):
        skysift.inspect(toy_stars(3), tmp_path / name, source="table")
    header = fits.getheader(tmp_path / "a.fits", 1)
    assert (header["TUCD1"], header["TUCD2"], header["TUNIT2"]) == (
        "meta.id;meta.main",
        "pos.eq.ra;meta.main",
        "deg",
    )
    assert json.loads(header["SKYSIFT"])["source"] == "table"
    assert votable.parse_single_table(tmp_path / "a.vot").fields[2].ucd == "pos.eq.dec;meta.main"
    assert Table.read(tmp_path / "a.ecsv").meta["skysift"]["source"] == "table"


def test_a_name_is_never_a_spreadsheet_formula(tmp_path):
    names = ["=1+1", "@SUM(A1)", "-2+cmd|x", "+12 345", "#7", "\u03b1 Cen"]
    write_table(pa.table({"name": names, "n": range(6)}), path := tmp_path / "names.csv")
    assert [line[1] for line in path.read_text().splitlines()[1:5]] == ["'", "'", "'", "+"]
    assert read_table(path)["name"].to_pylist() == names


@pytest.mark.parametrize("extension", ["parquet", "fits", "vot", "ecsv", "csv", "csv.gz"])
def test_cut_and_empty_files_are_refused(extension, tmp_path):
    whole = tmp_path / f"whole.{extension.removesuffix('.gz')}"
    skysift.inspect(toy_stars(200), whole)
    content = gzip.compress(whole.read_bytes()) if extension.endswith("gz") else whole.read_bytes()
    for kept in (content[: len(content) * 2 // 3].rpartition(b".")[0], b""):
        (path := tmp_path / f"cut.{extension}").write_bytes(kept)
        with pytest.raises(InputError, match=r"cut\.\S+: .*(cut short|empty)"):
            skysift.inspect(path)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"1,2,3\n4,5,6\n", "no header"),
        (b"g,r\n17.1,>20\n", "r: '>20' is not a number"),
        (b'g,r\n"1,234",2\n', "decimal point"),
        (b'g,r,note\n1,2,"odd\n3,4,x\n5,6,y\n', "quotation mark is not closed"),
        (b'g\tr\tnote\n1\t2\t"\n3\t4\t"\n', "quotation mark is not closed"),
        (b"g,r,r\n1,2,3\n", "could each be r"),
        (b"<!DOCTYPE html><html>Log in</html>", "web page"),
        (b"ra,dec,g,r\n1 2 3,4 5 6,1,1\n10.5,3.5,1,1\n", "Use one form"),
        (b"ra,dec,g,r\n10.5,4,1,1\n#DIV/0!,4,1,1\n", "ra: '#DIV/0!' is not a number"),
    ],
)
def test_what_is_doubtful_is_named(content, message, tmp_path):
    (tmp_path / "t.csv").write_bytes(content)
    with pytest.raises(InputError, match=message):
        read(tmp_path / "t.csv")


@pytest.mark.parametrize(
    "columns",
    [
        {"ra_err": [1.0], "dec_err": [1.0], "ra_gaia": [30.0], "dec_gaia": [5.0]},
        {"pm_ra": [1.0], "pm_dec": [1.0], "gaia.RA": [30.0], "gaia.DE": [5.0]},
        {"RA (hours)": [2.0], "Dec (deg)": [5.0]},
        {"ra_hours": [2.0], "dec_deg": [5.0]},
        {"ra_hms": ["02:00:00.0"], "dec_dms": ["+05:00:00"]},
        {"where": SkyCoord([30], [5], unit="deg").galactic},
    ],
)
def test_positions_under_other_names(columns):
    found = read(Table(columns | {"g": [1], "r": [1]}))
    assert (*found["ra"], *found["dec"]) == pytest.approx((30, 5))


def test_blanks_that_are_easily_lost(tmp_path):
    (path := tmp_path / "t.csv").write_text(
        'id,ra,dec,g,r,note\n7,1,1,1,1,"two\nlines"\n#N/A,2,2,999.9,1e20,\n'
    )
    assert read(path) == {"id": [7, None], "ra": [1, 2], "dec": [1, 2], "g": [1, None], "r": [1, None]}
    objects = Table(
        {"id": np.array([2**62 + 1, None]), "g": [1, 1], "r": [1, 1], "ra": [1, 2], "dec": [1, 2]}
    )
    assert read(objects)["id"] == [2**62 + 1, None]
    Table({"n": [1, 2, 3], "label": [True, True, False]}).write(path := tmp_path / "t.fits")
    path.write_bytes(path.read_bytes().replace(b"\x02T", b"\x02\x00"))
    assert read_table(path)["label"].to_pylist() == [True, None, False]


def test_gzip_is_told_by_content_and_a_cut_mrt_is_refused(tmp_path):
    skysift.inspect(toy_stars(3), path := tmp_path / "t.mrt")
    content = path.read_bytes()
    path.write_bytes(gzip.compress(content))
    assert len(read_table(path)) == 3
    path.write_bytes(content[:-12])
    with pytest.raises(InputError, match="last row is incomplete"):
        read_table(path)


def test_inspect_shows_the_elements_of_a_column_of_lists():
    shown = skysift.inspect(pa.table({"g": [1.5], "epochs": [[1, 2]]}))
    assert shown.colnames == ["id", "flags", "g", "epochs[0]", "epochs[1]"]


def test_a_stray_byte_in_a_column_of_bytes_stops_nothing():
    shown = skysift.inspect(
        pa.table({"name": ["\u03b1 Cen".encode(), b"Bo\xf6tes"], "note": [b"\xff", None]})
    )
    assert shown["id"].tolist() == ["\u03b1 Cen", "Bo\u00f6tes"]


def test_short_ids_written_as_floats_are_integers():
    assert identifiers(pa.array(["938501119.0", ""]), "").to_pylist() == [938501119, None]
    assert identifiers(pa.array(["7.0", "7.1"]), "").to_pylist() == ["7.0", "7.1"]


def test_stated_markers():
    unplaced = Table({"ra": ["?", "3"], "dec": ["?", "4"], "g": [1, 1], "r": [1, 1]})
    assert read(unplaced, missing=["?"])["ra"] == [None, 3]
    assert identifiers(pa.array(["-999", "0", "-9999"]), "").to_pylist() == [None, 0, None]
    values = numbers(pa.array(["1.5", "0", "INDEF", "-9999.000", "inf", "null"]), "", ["0", "indef"])
    np.testing.assert_array_equal(values, [1.5, *[np.nan] * 5])
    assert np.isnan(numbers(pa.array([99.99], pa.float32()), "", [99.99])[0])


@given(
    st.lists(
        st.one_of(st.integers(1, 2**64).map(lambda id: str(id | 1)), st.sampled_from(["007", "HD 1", ""]))
    )
)
def test_ids_read_from_text_spell_the_same_again(cells):
    ids = identifiers(pa.array(cells, pa.string()), "")
    assert ["" if id is None else str(id) for id in ids.to_pylist()] == cells


@pytest.mark.parametrize(
    "ids",
    [
        ["1.23765E+18"],
        ["1,23765E+18"],
        ["6917528997577384000.0"],
        [6.9175289975773843e18, np.nan],
        [6917528997577380000, 4583627001381810000, 432259531738647000],
    ],
)
def test_ruined_ids_are_refused(ids):
    with pytest.raises(InputError, match="lost digits"):
        identifiers(pa.array(ids), "stars.csv: id")


def test_real_cds_tables(shared):
    giants = skysift.inspect(shared / "tables/cds-readme-dat/table1.dat")
    assert (giants["ra"][0], giants["dec"][0]) == pytest.approx((99.71875, 2.032889))
    assert giants["Icmag"].tolist()[:2] == [None, 12.17]
    for name, rows in {"aas_mrt.dat": 215, "HMXB_comp_mass.tsv": 169, "vizier_b2_votable.xml": 20}.items():
        assert len(read_table(shared / "tables/vizier" / name)) == rows
    assert (
        "cut this result short"
        in skysift.inspect(shared / "tables/vizier/vizier_b2_votable.xml").meta["notes"][0]
    )


@pytest.mark.parametrize(
    "names",
    [
        ["Gaia DR3 4472832130942575873", "Gaia DR3 78"],
        ["Gaia_DR3_4472832130942575873", "Gaia_DR3_78"],
        ["2MASS J01234567+0123456", "2MASS J11234567-0123456"],
        ["J123456.78+012345.6", "J003456.78+012345.6"],
        ["HD 4539", "Feige 24"],
    ],
)
def test_a_list_of_names_with_no_header_keeps_its_first_star(names, tmp_path):
    (path := tmp_path / "known.txt").write_text("\n".join(names))
    assert read_table(path).to_pydict() == {"id": names}


def test_a_column_name_is_no_formula_in_a_csv(tmp_path):
    write_table(pa.table({"id": ["a"], "=1+1": ["b"]}), path := tmp_path / "out.csv")
    assert "'=1+1" in path.read_text()
    assert read_table(path).column_names == ["id", "=1+1"]


@given(st.integers(0, 1000), st.integers(60, 62))
def test_ids_rounded_as_floats_are_refused_and_ids_with_spare_bits_are_not(seed, power):
    random = np.random.default_rng(seed)
    gaia = random.integers(2**power, 2**power * 3 // 2, 60) // 128 * 128
    sdss_spectra = gaia // 2**24 * 2**24 + random.choice([26, 103, 104, 1302], 60) * 2**10
    for ids in (gaia, sdss_spectra):
        assert identifiers(pa.array(ids), "").to_pylist() == ids.tolist()
    with pytest.raises(InputError, match="lost digits"):
        identifiers(pa.array(gaia.astype(float).astype(np.int64)), "")
