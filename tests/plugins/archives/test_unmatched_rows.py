import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import skysift
from skysift.tables import note_of, read_table
from skysift_tables.columns.conversion import with_notes

THEIRS = pa.table(
    {
        "ra": [10.0],
        "dec": [10.0],
        "is_subdwarf": [True],
        "visits": [65535],
        "curve": [[1.5]],
        "pair": [[1, 2]],
    },
    schema=pa.schema(
        [
            with_notes(pa.field("ra", pa.float64()), frame="icrs"),
            with_notes(pa.field("dec", pa.float64()), frame="icrs"),
            pa.field("is_subdwarf", pa.bool_(), nullable=False),
            pa.field("visits", pa.uint16()),
            pa.field("curve", pa.list_(pa.float64())),
            pa.field("pair", pa.list_(pa.int32(), 2)),
        ]
    ),
)


@pytest.mark.parametrize("extension", ["parquet", "fits", "vot", "ecsv"])
def test_an_unmatched_star_is_blank_in_columns_of_every_type(tmp_path, extension):
    (mine := tmp_path / "mine.csv").write_text("name,ra,dec\nA,10,10\nB,20,20\n")
    pq.write_table(THEIRS, theirs := tmp_path / "theirs.parquet")
    returned = skysift.crossmatch(mine, theirs, output := tmp_path / f"joined.{extension}", keep="all")
    joined = read_table(output)
    assert joined["is_subdwarf"].to_pylist() == returned["is_subdwarf"].tolist() == [True, None]
    assert joined["visits"].to_pylist() == [65535, None]
    assert [cell or [] for cell in joined["curve"].to_pylist()] == [[1.5], []]
    assert [cell or [None, None] for cell in joined["pair"].to_pylist()] == [[1, 2], [None, None]]
    assert [note_of(joined.field(name), "frame") for name in ("ra", "ra_2")] == ["", "icrs"]
