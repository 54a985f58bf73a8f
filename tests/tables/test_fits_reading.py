import bz2
import pickle

import numpy as np
import pyarrow as pa
import pytest
from astropy.io import fits
from astropy.table import Table

from skysift import InputError
from skysift.tables import note_of, open_catalogues, read_table, write_table
from skysift_tables import chunks


def saved(path, *columns, **cards):
    """The cards are set after the values are stored, so astropy does not scale them."""
    fits.BinTableHDU.from_columns(columns).writeto(path)
    content = path.read_bytes()
    header = fits.Header.fromstring(content[2880:5760])
    for card, value in cards.items():
        if value is None:
            del header[card]
        else:
            header[card] = value
    path.write_bytes(content[:2880] + header.tostring().encode() + content[5760:])
    return path


@pytest.mark.parametrize(
    ("form", "stored", "cards", "expected"),
    [
        ("I", [15500, -32768], {"TSCAL1": 0.001, "TNULL1": -32768}, [15.5, None]),
        ("I", [500, 32767], {"TSCAL1": 0.001, "TZERO1": 15.0, "TNULL1": 32767}, [15.5, None]),
        ("I", [-1, 32767], {"TZERO1": 32768, "TNULL1": 32767}, [32767, None]),
        ("B", [128, 0], {"TZERO1": -128, "TNULL1": 0}, [0, None]),
        ("K", [5, 2**63 - 1], {"TZERO1": 2**63, "TNULL1": 2**63 - 1}, [2**63 + 5, None]),
        ("J", [1, -1], {"TZERO1": 6 * 10**18, "TNULL1": -1}, [6 * 10**18 + 1, None]),
        ("I", [-1, 32767], {"TZERO1": 32768, "TNULL1": 65535}, [32767, None]),
        ("2I", [[10, -1]], {"TSCAL1": 0.5, "TNULL1": -1}, [[5, None]]),
    ],
)
def test_tnull_is_the_stored_value(tmp_path, form, stored, cards, expected):
    path = saved(tmp_path / "t.fits", fits.Column("g", form, array=stored), fits.Column("n", "J"), **cards)
    assert read_table(path)["g"].to_pylist() == expected


@pytest.mark.parametrize("type", ["uint16", "uint32", "uint64"])
def test_unsigned_blanks_as_astropy_writes_them(tmp_path, type):
    Table({"n": np.ma.array([7, 8], type, mask=[False, True])}).write(tmp_path / "t.fits")
    assert read_table(tmp_path / "t.fits")["n"].to_pylist() == [7, None]


@pytest.mark.parametrize("pack", [bytes, bz2.compress])
def test_arrays_are_read_in_chunks(tmp_path, monkeypatch, pack):
    monkeypatch.setattr(chunks, "CHUNK_ROWS", 2)
    expected = {
        "psfmag": [[1.5, 2.5], [3.5, None], [5.5, 6.5]],
        "visits": [[1], [], [2, 3]],
        "times": [[0.5, 1.5], [2.5], []],
        "name": ["ab", "cde", "f"],
        "bits": [[True, False, True]] * 3,
    }
    forms = ["2E", "PJ()", "QD()", "PA()", "3X"]
    cells = expected | {"psfmag": np.array(expected["psfmag"], float)}
    path = saved(
        tmp_path / "t.fits", *(fits.Column(n, f, array=cells[n]) for n, f in zip(cells, forms, strict=True))
    )
    path.write_bytes(pack(path.read_bytes()))
    (catalogue,) = open_catalogues([path])
    tables = [pickle.loads(pickle.dumps(chunk))() for chunk in catalogue.pieces([*expected])]
    assert [len(table) for table in tables] == [2, 1]
    assert pa.concat_tables(tables).to_pydict() == expected


def test_one_row_of_whole_columns_is_a_table_of_stars(tmp_path, monkeypatch):
    monkeypatch.setattr(chunks, "CHUNK_ROWS", 2)
    path = saved(
        tmp_path / "t.fits",
        fits.Column("ra", "3D", array=[[10, 20, 30]]),
        fits.Column("name", "6A", dim="(2,3)", array=[["ab", "c", "de"]]),
        fits.Column("pair", "6J", dim="(2,3)", array=np.arange(6).reshape(1, 3, 2)),
    )
    expected = {"ra": [10, 20, 30], "name": ["ab", "c", "de"], "pair": [[0, 1], [2, 3], [4, 5]]}
    assert read_table(path).to_pydict() == expected


def test_one_star_with_an_array_stays_one_star(tmp_path):
    path = saved(
        tmp_path / "t.fits", fits.Column("id", "K", array=[7]), fits.Column("g", "2E", array=[[1, 2]])
    )
    assert read_table(path).to_pydict() == {"id": [7], "g": [[1, 2]]}
    write_table(read_table(path).select(["g"]), tmp_path / "ours.fits")
    assert read_table(tmp_path / "ours.fits").to_pydict() == {"g": [[1, 2]]}


def test_columns_without_a_name_a_width_or_a_name_of_their_own(tmp_path):
    columns = [fits.Column(name, "J", array=[number, number]) for number, name in enumerate("abc", 1)]
    cards = {"TTYPE1": None, "TTYPE3": "b", "TFIELDS": 4, "TTYPE4": "note", "TFORM4": "0A"}
    table = read_table(saved(tmp_path / "t.fits", *columns, **cards))
    assert table.to_pylist() == [{"col1": 1, "b": 2, "b_2": 3, "note": None}] * 2
    assert note_of(table.schema, "caution") == "another column named b was read as b_2"


def test_text_ends_at_its_first_zero_byte(tmp_path):
    path = saved(tmp_path / "t.fits", fits.Column("name", "8A", array=["HD 1|old", "HD 2    "]))
    path.write_bytes(path.read_bytes().replace(b"|", b"\0"))
    assert read_table(path)["name"].to_pylist() == ["HD 1", "HD 2"]


def test_blanks_in_an_ascii_table_are_not_zeros(tmp_path):
    columns = [
        fits.Column("n", "I4", array=[1111, 2222, -99], null="-99"),
        fits.Column("g", "F6.2", array=[17.25, 18.25, 19.25]),
    ]
    fits.TableHDU.from_columns(columns).writeto(path := tmp_path / "t.fits")
    path.write_bytes(path.read_bytes().replace(b"2222 18.25", b" " * 10).replace(b"19.25", b" 1925"))
    assert read_table(path).to_pydict() == {"n": [1111, None, None], "g": [17.25, None, 19.25]}


@pytest.mark.filterwarnings("ignore")
def test_the_faults_of_astropy_for_which_cells_are_decoded_here(tmp_path):
    """Once astropy reads these blanks as blanks, it can replace `fits_columns`."""
    columns = fits.Column("g", "I", array=[-32768]), fits.Column("is_variable", "L", array=[True])
    path = saved(tmp_path / "binary.fits", *columns, TSCAL1=0.001, TNULL1=-32768)
    path.write_bytes(path.read_bytes().replace(b"\x80\0T", b"\x80\0\0"))
    assert read_table(path).to_pylist() == [{"g": None, "is_variable": None}]
    assert list(Table.read(path)[0]) == [-32.768, False]

    fits.TableHDU.from_columns([fits.Column("n", "I4", array=[1111])]).writeto(
        path := tmp_path / "ascii.fits"
    )
    path.write_bytes(path.read_bytes().replace(b"1111", b"    "))
    assert (read_table(path)["n"].to_pylist(), Table.read(path)["n"].tolist()) == ([None], [0])


def test_the_stars_of_an_ldac_file_are_read_unasked(tmp_path):
    tables = [
        fits.BinTableHDU.from_columns([fits.Column(column, "J")], name=name)
        for name, column in (("LDAC_IMHEAD", "Field Header Card"), ("LDAC_OBJECTS", "NUMBER"))
    ]
    fits.HDUList([fits.PrimaryHDU(), *tables]).writeto(path := tmp_path / "t.cat")
    assert read_table(path).column_names == ["NUMBER"]


def test_notes_and_frames_are_read(tmp_path):
    cards = {
        "TUNIT1": "Hours",
        "TCOMM1": "Right ascension",
        "TUCD1": "pos.eq.ra",
        "EQUINOX": 1950.0,
        "RADE2": "ICRS",
    }
    table = read_table(
        saved(tmp_path / "t.fits", fits.Column("ra", "D"), fits.Column("new_ra", "D"), **cards)
    )
    notes = [note_of(table.field("ra"), key) for key in ("unit", "description", "ucd", "frame")]
    assert notes == ["Hours", "Right ascension", "pos.eq.ra", "fk4:B1950"]
    assert note_of(table.field("new_ra"), "frame") == "icrs"


def test_any_table_of_a_file_can_be_picked(tmp_path):
    tables = [
        fits.BinTableHDU.from_columns([fits.Column(name, "J")], name=name) for name in ("HEAD", "STARS")
    ]
    fits.HDUList([fits.PrimaryHDU(), fits.ImageHDU(np.ones(3)), *tables]).writeto(path := tmp_path / "t.fits")
    assert note_of(read_table(path).schema, "caution").endswith("1 (HEAD), 2 (STARS)")
    for choice in ("2", "stars"):
        schema = next(open_catalogues([path], choice)).schema
        assert (schema.names, note_of(schema, "caution")) == (["STARS"], "")
    with pytest.raises(InputError, match=r"t.fits: no table is named '3'.*1 \(HEAD\), 2 \(STARS\)"):
        next(open_catalogues([path], "3"))


@pytest.mark.parametrize(
    ("cards", "message"),
    [
        ({"ZTABLE": True}, "funpack"),
        ({"TFORM1": "Z"}, "not a FITS format"),
        ({"TFORM1": "9D"}, "wider than its rows"),
        ({"NAXIS2": 10**12}, "cut short"),
        ({"PCOUNT": 4}, "beyond the end"),
    ],
)
def test_a_header_that_cannot_be_followed_is_named(tmp_path, cards, message):
    path = saved(tmp_path / "t.fits", fits.Column("visits", "PJ()", array=[[1], [2, 3]]), **cards)
    with pytest.raises(InputError, match=message):
        read_table(path)
