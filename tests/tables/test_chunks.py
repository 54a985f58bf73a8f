import gzip
import pickle

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from astropy.io import fits
from astropy.table import Table
from hypothesis import given, strategies as st

from skysift import InputError
from skysift.tables import from_astropy, open_catalogues, read_table, write_chunks, write_table
from skysift_tables import chunks, saving

STARS = pa.table(
    {
        "id": pa.array(6 * 10**18 + 1 + np.arange(100), mask=np.arange(100) == 77),
        "g": np.linspace(10, 20, 100),
        "name": [f"star {'é' * (row // 40)}{row}" for row in range(100)],
    }
)


@pytest.fixture(autouse=True, scope="module")
def small_chunks():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(chunks, "CHUNK_ROWS", 10)
        patch.setattr(chunks, "CHUNK_BYTES", 64)
        yield


def pieces(path, columns):
    """Read as a worker would: from a pickle, and last first."""
    (catalogue,) = open_catalogues([path])
    sent = [pickle.dumps(chunk) for chunk in catalogue.pieces(columns)]
    return [pickle.loads(chunk)() for chunk in reversed(sent)][::-1]


def gzipped(path):
    packed = path.with_name(path.name + ".gz")
    packed.write_bytes(gzip.compress(path.read_bytes()))
    return packed


@pytest.mark.parametrize(("group_rows", "count"), [(1, 10), (7, 14), (35, 11), (100, 34)])
def test_parquet_chunks_do_not_follow_the_row_groups(tmp_path, group_rows, count):
    pq.write_table(STARS, tmp_path / "pool.parquet", row_group_size=group_rows)
    tables = pieces(tmp_path / "pool.parquet", ["g", "id"])
    assert (len(tables), max(map(len, tables)) <= 10) == (count, True)
    assert pa.concat_tables(tables).equals(STARS.select(["g", "id"]))
    assert list(next(open_catalogues([tmp_path / "pool.parquet"])).tables(["g", "id"])) == tables


@pytest.mark.parametrize("packed", [False, True])
def test_fits_chunks_hold_what_astropy_reads(tmp_path, packed):
    rows = np.arange(25)
    columns = [
        fits.Column("flux", "3E", array=np.ones((25, 3))),
        fits.Column("id", "K", null=-1, array=np.where(rows == 21, -1, 6 * 10**18 + 1 + rows)),
        fits.Column("visits", "PJ()", array=[[1] * row for row in rows]),
        fits.Column("flag", "L", array=rows % 2 == 0),
        fits.Column("unsigned", "I", bzero=2**15, array=(60000 + rows).astype(np.uint16)),
        fits.Column("bits", "11X", array=np.ones((25, 11), bool)),
        fits.Column("name", "7A", array=[f"s{row}" for row in rows]),
        fits.Column("g", "E", unit="mag", array=np.where(rows == 3, np.nan, rows)),
    ]
    path = tmp_path / "pool.fits"
    tables = [fits.BinTableHDU.from_columns(some) for some in (columns, columns[:1])]
    fits.HDUList([fits.PrimaryHDU(np.ones((3, 3))), *tables]).writeto(path)
    expected = from_astropy(Table.read(path, hdu=1))
    path = gzipped(path) if packed else path

    assert {"flux", "bits"} < {*next(open_catalogues([path])).schema.names}
    names = ["g", "name", "unsigned", "flag", "id"]
    tables = pieces(path, names)
    assert [len(table) for table in tables] == [10, 10, 5]
    assert pa.concat_tables(tables).equals(expected.select(names))
    assert tables[0].field("g").metadata[b"unit"] == b"mag"
    assert b"several tables" in tables[0].schema.metadata[b"caution"]


@pytest.mark.parametrize("suffix", [".fits", ".fits.gz", ".parquet", ".csv.gz"])
def test_a_file_cut_short_is_refused(tmp_path, suffix):
    write_table(pa.concat_tables([STARS] * 3), path := tmp_path / f"pool{suffix.removesuffix('.gz')}")
    path = gzipped(path) if suffix.endswith(".gz") else path
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 3 // 4])
    with pytest.raises(InputError, match="cut short"):
        read_table(path)


@given(
    cells=st.lists(st.text('ab ,"\n', max_size=90).map("x{}x".format), min_size=2, max_size=30),
    newline=st.sampled_from(["\n", "\r\n"]),
    packed=st.booleans(),
)
def test_text_is_never_cut_inside_a_row(tmp_path_factory, cells, newline, packed):
    cells = ["plain", "plain", *(cell.replace("\n", "\nx") for cell in cells)]
    quoted = [cell.replace('"', '""') for cell in cells]
    lines = ["id,note", *(f'{row},"{cell}"' for row, cell in enumerate(quoted))]
    path = tmp_path_factory.mktemp("text") / "pool.csv"
    # Enough plain rows for the separator to be told from them alone.
    path.write_bytes(newline.join([lines[0], *["-1,a"] * 200, *lines[1:]]).encode())
    tables = pieces(gzipped(path) if packed else path, ["note"])
    assert len(tables) > 10
    assert pa.concat_tables(tables)["note"].to_pylist()[200:] == cells


def test_an_arcsecond_mark_does_not_make_the_rest_one_chunk(tmp_path, monkeypatch):
    monkeypatch.setattr(chunks, "CHUNK_BYTES", 2**14)
    (path := tmp_path / "pool.csv").write_text('id,offset\n0,3"\n' + "1,a\n" * 40_000)
    tables = pieces(path, ["id"])
    assert (sum(map(len, tables)), max(map(len, tables)) < 10_000) == (40_001, True)


def test_a_vizier_export_ends_with_its_first_table(tmp_path):
    first = "id;g\n;mag\n--;--\n" + "1;15\n" * 50
    (path := tmp_path / "asu.tsv").write_text(first + "\n#Table\tother:\na;b\n;\n-;-\n" + "2;3\n" * 50)
    assert read_table(path)["id"].to_pylist() == ["1"] * 50


def write_parts(folder, *names):
    for name in names:
        write_table(pa.table({"file": [name]}), folder / name)


def test_a_folder_is_its_tables_in_numerical_order(tmp_path):
    write_parts(tmp_path, "part10.parquet", "part9.parquet", "sub/a.parquet", ".old/a.parquet", "_index.csv")
    (tmp_path / "README.txt").write_text("Not a table")
    assert read_table(tmp_path)["file"].to_pylist() == ["part9.parquet", "part10.parquet", "sub/a.parquet"]
    (tmp_path / "empty").mkdir()
    with pytest.raises(InputError, match="holds no file that is named like a table"):
        read_table(tmp_path / "empty")


def test_a_hats_collection_is_the_partitions_of_its_primary_table(tmp_path):
    partitions = [f"gaia/dataset/Norder={order}/Dir=0/Npix=4.parquet" for order in (2, 10)]
    others = ["gaia/partition_info.csv", "gaia/point_map.fits", "gaia/dataset/data_thumbnail.parquet"]
    write_parts(tmp_path, *partitions, *others, "gaia_10arcs/dataset/Norder=2/Dir=0/Npix=4.parquet")
    (tmp_path / "collection.properties").write_text("#HATS Collection\nhats_primary_table_url=gaia\n")
    assert read_table(tmp_path)["file"].to_pylist() == partitions
    assert read_table(tmp_path / "gaia")["file"].to_pylist() == partitions


def test_lsdbs_own_catalogue_has_the_rows_it_declares(shared):
    assert len(read_table(shared / "tables/hats-synthetic")) == 131


@pytest.mark.filterwarnings("ignore:No table..len")
@pytest.mark.parametrize("suffix", [".parquet", ".fits", ".csv", ".ecsv", ".vot"])
def test_writing_in_chunks_gives_the_table_written_whole(tmp_path, suffix):
    parts = [STARS[:0], STARS[:30], STARS[30:70], STARS[70:]]
    write_chunks(lambda: parts, path := tmp_path / f"scores{suffix}", provenance={"model": "abc"})
    table = from_astropy(Table.read(path, **({"encoding": "utf-8"} if "csv" in suffix else {})))
    assert table["g"].to_pylist() == STARS["g"].to_pylist()
    assert read_table(path)["name"].to_pylist() == STARS["name"].to_pylist()
    assert read_table(path)["id"].cast(pa.int64()).equals(STARS["id"])
    if suffix in (".parquet", ".fits"):
        assert next(open_catalogues([path])).provenance == {"model": "abc"}


@pytest.mark.parametrize("suffix", [".parquet", ".fits", ".csv"])
def test_a_table_of_no_rows_keeps_its_columns(tmp_path, suffix):
    write_table(STARS[:0], path := tmp_path / f"scores{suffix}")
    assert [table.shape for table in pieces(path, ["id", "name"])] == [(0, 2)]


def test_formats_built_in_memory_have_a_limit(tmp_path, monkeypatch):
    monkeypatch.setitem(saving.MOST_ROWS, ".vot", 150)
    with pytest.raises(InputError, match="over 150 rows"):
        write_chunks(lambda: [STARS, STARS], tmp_path / "scores.vot")
    assert not list(tmp_path.iterdir())


def test_a_name_too_long_for_fits_is_bad_input(tmp_path):
    write_table(pa.table({"x" * 68: [1]}), tmp_path / "fits.fits")
    with pytest.raises(InputError, match="FITS allows 68 characters"):
        write_table(pa.table({"x" * 69: [1]}), tmp_path / "fits.fits")


@given(
    st.lists(st.text('ab é,"-+', min_size=1, max_size=8).map("x{}y".format), min_size=20, max_size=20),
    st.sampled_from(" ,"),
)
def test_ecsv_chunks_hold_what_was_written(tmp_path_factory, names, delimiter):
    rows = np.arange(20)
    stars = Table(
        {
            "name": names,
            "id": np.ma.array(6 * 10**18 + 1 + rows, mask=rows == 7),
            "g": (rows / 7).astype(np.float32),
            "variable": rows % 3 == 0,
        },
        units={"g": "mag"},
    )
    stars.write(path := tmp_path_factory.mktemp("ecsv") / "pool.ecsv", delimiter=delimiter)
    tables = pieces(path, stars.colnames)
    assert len(tables) > 3
    assert pa.concat_tables(tables).equals(from_astropy(stars), check_metadata=True)


def test_gaias_bulk_ecsv_is_read_in_chunks_with_null_as_blank(tmp_path):
    header = (
        "# %ECSV 1.0\n# ---\n# delimiter: ','\n# datatype:\n# -\n#   name: source_id\n#   datatype: int64\n"
    )
    header += "# -\n#   name: g\n#   datatype: float32\nsource_id,g\n"
    (path := tmp_path / "GaiaSource.csv").write_text(header + "6000000000000000001,null\n2,17.5\n" * 9)
    tables = pieces(gzipped(path), ["source_id", "g"])
    assert len(tables) > 1
    assert pa.concat_tables(tables).to_pydict() == {
        "source_id": [6 * 10**18 + 1, 2] * 9,
        "g": [None, 17.5] * 9,
    }


def test_aligned_columns_keep_the_spaces_inside_quotes(tmp_path):
    (path := tmp_path / "stars.txt").write_text('name         g\n"HD  12345"  9.5 \n  Vega\t0.03\n')
    assert read_table(path).to_pydict() == {"name": ["HD  12345", "Vega"], "g": ["9.5", "0.03"]}
