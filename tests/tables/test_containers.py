"""Workbooks, zips, compressed files and folders, and the formats that are refused by name."""

import bz2
import gzip
import lzma
import pickle
import tracemalloc
from zipfile import ZIP_DEFLATED, ZipFile

import pyarrow as pa
import pytest

import skysift
from skysift import InputError
from skysift.tables import open_catalogues, read_identities, read_table, write_table
from skysift_tables.files import unpacking
from skysift_tables.formats import workbooks

STARS = pa.table({"name": ["HD 1", "HD 2"], "ra": [10.5, 11.5], "dec": [-3.25, 4.0]})
CSV = b"name,ra,dec\nHD 1,10.5,-3.25\nHD 2,11.5,4\n"


def zip_of(path, files):
    with ZipFile(path, "w", ZIP_DEFLATED) as zipped:
        for name, content in files.items():
            zipped.writestr(name, content)
    return path


def workbook(path, **sheets):
    """Text is stored as text, and numbers as numbers."""

    def cell(value):
        if isinstance(value, str):
            return f'<c t="inlineStr"><is><t>{value}</t></is></c>'
        return "<c/>" if value is None else f"<c><v>{value}</v></c>"

    relation = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    listed = "".join(f'<sheet name="{name}" sheetId="1" r:id="{name}"/>' for name in sheets)
    link = '<Relationship Id="{}" Type="' + relation + '/{}" Target="{}.xml"/>'
    links = "".join(link.format(name, "worksheet", f"worksheets/{name}") for name in sheets)
    parts = {
        "_rels/.rels": f"<Relationships>{link.format('a', 'officeDocument', 'xl/workbook')}</Relationships>",
        "xl/workbook.xml": f'<workbook xmlns:r="{relation}"><sheets>{listed}</sheets></workbook>',
        "xl/_rels/workbook.xml.rels": f"<Relationships>{links}</Relationships>",
    }
    for name, rows in sheets.items():
        rows = "".join(
            row if isinstance(row, str) else f"<row>{''.join(map(cell, row))}</row>" for row in rows
        )
        parts[f"xl/worksheets/{name}.xml"] = f"<worksheet><sheetData>{rows}</sheetData></worksheet>"
    return zip_of(path, parts)


def names_in(path, table=None):
    """Read as a worker would, from a pickle."""
    sent = [pickle.dumps(chunk) for one in open_catalogues([path], table) for chunk in one.pieces(["name"])]
    return [name for chunk in sent for name in pickle.loads(chunk)()["name"].to_pylist()]


def test_a_sheet_is_read_as_a_csv_is(tmp_path):
    rows = [["My stars"], [], ["id", "ra", "dec"], [None, "h", "deg"], [7, 2, -0.1], [], [10**14 + 1, 3, "5"]]
    stars = skysift.inspect(workbook(tmp_path / "book.xlsx", stars=rows))
    assert [list(star) for star in stars["id", "ra", "dec"]] == [[7, 30, -0.1], [10**14 + 1, 45, 5]]


@pytest.mark.parametrize("id", [6917528997577384321, 2**53 + 1, 1234567890123450])
def test_a_long_id_must_be_stored_as_text(tmp_path, id):
    path = tmp_path / "book.xlsx"
    assert skysift.inspect(workbook(path, stars=[["id", "g"], [str(id), 1]]))["id"].tolist() == [id]
    with pytest.raises(InputError, match="lost digits"):
        skysift.inspect(workbook(path, stars=[["id", "g"], [id, 1]]))


def test_a_sheet_is_chosen_by_name_or_number(tmp_path):
    path = workbook(tmp_path / "book.xlsx", old=[["name"], ["HD 1"]], new=[["name"], ["HD 2"]])
    assert [names_in(path, table) for table in (None, "2", "New")] == [["HD 1"], ["HD 2"], ["HD 2"]]
    assert "(sheet old)" in (note := skysift.inspect(path).meta["notes"][0])
    assert "several tables" in note
    with pytest.raises(InputError, match=r"no table is named '3'.*1 \(old\), 2 \(new\)"):
        names_in(path, "3")


def test_an_empty_first_sheet_is_passed_over(tmp_path):
    assert names_in(workbook(tmp_path / "book.xlsx", Sheet1=[], stars=[["name"], ["HD 2"]])) == ["HD 2"]


def test_a_path_picks_a_sheet_and_still_protects_its_file(tmp_path):
    path = workbook(tmp_path / "book.csv", old=[["name"], ["HD 1"]], new=[["name"], ["HD 2"]])
    chosen = tmp_path / "book.csv#new"
    assert names_in(chosen, table="old") == ["HD 2"]
    with pytest.raises(InputError, match="is an input"):
        skysift.inspect(chosen, path)
    (tmp_path / "book.csv#old").write_bytes(CSV)
    assert names_in(tmp_path / "book.csv#old") == ["HD 1", "HD 2"]


def test_a_missing_column_is_blamed_on_the_sheet_that_was_read(tmp_path):
    path = workbook(tmp_path / "book.xlsx", notes=[["Targets"], ["Cycle 3"]], stars=[["name", "g"], ["A", 1]])
    with pytest.raises(InputError, match=r"no column 'g'.*2 \(stars\)"):
        skysift.inspect(path, settings={"columns": "g"})
    with pytest.raises(InputError, match=r"no ids or positions.*book\.xlsx#2"):
        read_identities(path)


def test_a_list_says_that_its_other_sheets_were_not_read(tmp_path, caplog):
    path = workbook(tmp_path / "book.xlsx", north=[["name"], ["HD 1"]], south=[["name"], ["HD 2"]])
    assert read_identities(path).id.to_pylist() == ["HD 1"]
    assert "2 (south)" in caplog.text


def test_files_with_other_columns_are_not_one_table(tmp_path):
    with pytest.raises(InputError, match="its files differ"):
        read_table(zip_of(tmp_path / "pool.zip", {"a.csv": CSV, "b.csv": "name,g\nA,1\n"}))


def test_a_stray_cell_far_from_the_table_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(workbooks, "MOST_CELLS", 20_000)
    rows = [["name"], '<row r="1000"><c r="U1000"><v>1</v></c></row>']
    with pytest.raises(InputError, match="1,000 rows and 21 columns"):
        read_table(workbook(tmp_path / "book.xlsx", stars=rows))


@pytest.mark.parametrize("suffix", ["csv", "fits", "parquet", "vot", "ecsv", "mrt"])
@pytest.mark.parametrize("packing", ["bz2", "xz", "zip", "gz.zip"])
def test_every_format_is_read_packed(tmp_path, suffix, packing):
    write_table(STARS, plain := tmp_path / f"pool.{suffix}")
    content, path = plain.read_bytes(), tmp_path / f"pool.{packing}"
    if packing.endswith("zip"):
        zip_of(path, {f"data/{plain.name}": gzip.compress(content) if "gz" in packing else content})
    else:
        path.write_bytes({"bz2": bz2, "xz": lzma}[packing].compress(content))
    assert names_in(path) == ["HD 1", "HD 2"]


def test_a_zip_is_read_as_a_folder_unless_a_member_is_chosen(tmp_path):
    files = {"b10.csv": "name\nC\n", "b9.csv": "name\nB\n", "README.md": "Hi", "__MACOSX/._b9.csv": "\0"}
    path = zip_of(tmp_path / "pool.zip", files)
    assert [names_in(path, table) for table in (None, "2", "b9.csv")] == [["B", "C"], ["C"], ["B"]]


def test_a_zipped_cds_table_finds_its_readme(tmp_path, shared):
    folder = shared / "tables/cds-readme-dat"
    path = zip_of(
        tmp_path / "cat.zip", {name: (folder / name).read_bytes() for name in ("ReadMe", "table1.dat")}
    )
    assert read_table(path).equals(read_table(folder / "table1.dat"))


def test_a_folders_files_are_read_or_named(tmp_path):
    for name in ("a.txt", "b.dat", "notes.txt", "f.h5"):
        (tmp_path / name).write_bytes(CSV)
    write_table(STARS, tmp_path / "c.xml")
    (tmp_path / "d.csv.bz2").write_bytes(bz2.compress(CSV))
    zip_of(tmp_path / "e.zip", {"e": CSV})
    stars = skysift.inspect(tmp_path)
    assert stars["id"].tolist() == ["HD 1", "HD 2"] * 5
    assert "not named like tables: f.h5, notes.txt" in stars.meta["notes"][0]


@pytest.mark.parametrize(
    ("content", "named"),
    [
        (b"\x89HDF\r\n\x1a\n" + bytes(88), "HDF5"),
        (b'{\n"metadata": [],\n"data": [[150.01,12.01]]}', "JSON"),
        (b'[{"ra": 1, "dec": 2}]', "JSON"),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 1\n", "Git LFS pointer"),
        (b"/annex/objects/SHA256E-s12--00.fits\n", "lines of text, not what its name says"),
        (b"<?xml version='1.0'?><Error>Denied</Error>", "not a VOTable"),
        (b"pool.csv".ljust(257, b"\0") + b"ustar\0", "tar archive"),
        (bytes(range(1, 9)) * 9, "neither text nor a table format"),
        (b"PK\x03\x04 cut short", "cannot be read as zip"),
    ],
)
def test_a_format_that_is_not_read_is_named(tmp_path, content, named):
    (path := tmp_path / "pool.fits").write_bytes(content)
    with pytest.raises(InputError, match=named):
        read_table(path)


def test_a_file_that_unpacks_past_the_limit_is_refused_in_little_memory(tmp_path, monkeypatch):
    monkeypatch.setattr(unpacking, "ALWAYS_UNPACKED_BYTES", 2**20)
    (path := tmp_path / "t.vot").write_bytes(gzip.compress(b"<VOTABLE>") + gzip.compress(b" " * 2**20) * 500)
    tracemalloc.start()
    with pytest.raises(InputError, match="MiB when unpacked"):
        unpacking.read_whole(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2**22


def test_the_limit_holds_for_workbooks_and_not_for_chunked_files(tmp_path, monkeypatch):
    monkeypatch.setattr(unpacking, "MOST_WHOLE_BYTES", 5000)
    with pytest.raises(InputError, match="MiB when unpacked"):
        read_table(workbook(tmp_path / "book.xlsx", stars=[["name"]] * 1000))
    (path := tmp_path / "pool.csv.gz").write_bytes(gzip.compress(CSV + b"HD 3,1,1\n" * 1000))
    assert len(read_table(path)) == 1002
