"""STILTS reads the same values from Skysift's files, and votlint and fitsverify find no error in them."""

import os
import shutil
import subprocess

import numpy as np
import pyarrow as pa
import pytest
from astropy.io import votable

import skysift
from skysift.tables import described, note_of, open_catalogues, read_table, write_table
from skysift_tables.columns.conversion import with_notes, with_shape
from toy_stars import toy_recipe, toy_stars

FORMATS = {"fits": "fits", "vot": "votable", "ecsv": "ecsv", "mrt": "mrt", "csv": "csv"}
# FITS and MRT hold an escape. Older versions of STILTS take UTF-8 text files for Latin-1.
GREEK_NAME = {
    ".vot": ["β Cep"],
    **dict.fromkeys([".fits", ".mrt"], (r"\u03b2 Cep",)),
    **dict.fromkeys([".ecsv", ".csv"], ("β Cep", "β Cep".encode().decode("latin-1"))),
}
SCALARS = [
    (described("name", pa.string(), "Width in Å"), ["HD 1", "β Cep", None, 'a "b" <&>']),
    (
        with_notes(described("ra", pa.float64(), unit="deg"), frame="fk4:B1950"),
        [10, 20, None, 359.123456789012],
    ),
    (described("flux", pa.float32(), unit="0.5 mas"), [1.5e-30, None, -2.25, 3e20]),
    (described("is_subdwarf", pa.bool_()), [True, False, None, True]),
    (described("byte", pa.uint8()), [0, 255, None, 1]),
    (described("signed_byte", pa.int8()), [-128, None, 127, 0]),
    (described("count", pa.uint16()), [65535, None, 0, 1]),
    (described("source_id", pa.uint64(), ucd="meta.id"), [6917528997577384321, 1, 2, None]),
]
ARRAYS = [
    (described("psfmag", pa.list_(pa.float32(), 2), unit="mag"), [[1.5, None], [2, 3], [4, 5], [np.inf, 7]]),
    (described("visits", pa.list_(pa.int64())), [[2**62 + 1], [1, 2, 3], [4], [5, 6]]),
    (
        with_shape(described("stamp", pa.list_(pa.int16(), 6)), (2, 3)),
        [[*range(row, row + 6)] for row in range(4)],
    ),
]


def table_of(columns):
    return pa.table([cells for _, cells in columns], schema=pa.schema(field for field, _ in columns))


@pytest.fixture(scope="module", autouse=True)
def programs():
    if absent := [program for program in ("stilts", "fitsverify") if not shutil.which(program)]:
        stop = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        stop(f"{' and '.join(absent)} not installed. Debian has packages of these names.")


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    """Each file, with the table that it should hold."""
    folder, expected = tmp_path_factory.mktemp("written"), {}
    model, pool = skysift.train(toy_recipe(toy_stars())), toy_stars(50, seed=1)
    skysift.predict(model, pool, scores := folder / "scores.parquet")
    skysift.select(model, scores, candidates := folder / "candidates.parquet", top=10)
    for extension in FORMATS:
        table = table_of(SCALARS if extension in ("mrt", "csv") else SCALARS + ARRAYS)
        write_table(table, folder / f"awkward.{extension}")
        skysift.predict(model, pool, folder / f"scores.{extension}")
        skysift.select(model, scores, folder / f"candidates.{extension}", top=10)
        tables = {"awkward": table, "scores": read_table(scores), "candidates": read_table(candidates)}
        expected |= {folder / f"{stem}.{extension}": table for stem, table in tables.items()}
    return expected


def run(*command):
    finished = subprocess.run([*map(str, command)], capture_output=True, text=True, check=False)
    assert finished.returncode == 0, finished.stdout + finished.stderr
    return finished.stdout


def plain(cells):
    """Nested lists of Python values, with None for each kind of blank."""
    if isinstance(cells, list):
        return [plain(cell) for cell in cells]
    return None if cells == "" or cells != cells else cells


def test_stilts_reads_the_same_values(written, tmp_path):
    inputs = [
        word
        for number, path in enumerate(written, 1)
        for word in (f"in{number}={path}", f"ifmt{number}={FORMATS[path.suffix[1:]]}")
    ]
    copy = tmp_path / "copy.vot"
    run("stilts", "tmultin", f"nin={len(written)}", *inputs, f"out={copy}", "ofmt=votable")
    copies = votable.parse(copy, verify="ignore").iter_tables()
    for (path, table), copied in zip(written.items(), copies, strict=True):
        found = copied.to_table(use_names_over_ids=True)
        assert found.colnames == table.column_names
        for field in table.schema:
            expected, cells = table[field.name].to_pylist(), found[field.name]
            if field.name == "name":
                assert cells[1] in GREEK_NAME[path.suffix]
                expected[1] = cells[1]
            if pa.types.is_nested(field.type):
                cells = [np.ma.ravel(cell).tolist() for cell in cells]
            elif field.type == pa.uint64():
                # Java has no such type, so STILTS may give the digits as text.
                cells = [cell and int(cell) for cell in cells.tolist()]
            else:
                cells = (cells.astype(np.float32) if field.type == pa.float32() else cells).tolist()
            assert plain(cells) == plain(expected), f"{path.name}: {field.name}"


def test_votlint_finds_no_error(written):
    for path in (path for path in written if path.suffix == ".vot"):
        assert "ERROR" not in run("stilts", "votlint", path)


def test_fitsverify_finds_no_error(written):
    paths = [path for path in written if path.suffix == ".fits"]
    assert run("fitsverify", "-q", *paths).count("verification OK") == len(paths)


@pytest.mark.parametrize("format", ["fits-plus", "colfits-plus", "votable-fits-inline"])
def test_what_stilts_writes_is_read_with_its_frame(tmp_path, format):
    table = table_of([*SCALARS[1:4], SCALARS[-1], ARRAYS[0]])
    write_table(table, tmp_path / "ours.vot")
    run("stilts", "tcopy", tmp_path / "ours.vot", theirs := tmp_path / "theirs", f"ofmt={format}")
    (catalogue,) = open_catalogues([theirs])
    assert catalogue.read().to_pydict() == table.to_pydict()
    assert note_of(catalogue.schema.field("ra"), "frame") == "fk4:B1950"
