"""Files in which astropy stores masks, units and sky coordinates in its own way."""

import pickle

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from astropy import units as u
from astropy.coordinates import SkyCoord
from astropy.table import MaskedColumn, QTable, Table
from astropy.utils.masked import Masked

from skysift.tables import note_of, open_catalogues, read_table, unit_of, write_table
from skysift_tables import chunks

BLANK = [False, True, False]


@pytest.fixture(params=["parquet", "fits"])
def saved(request, tmp_path):
    def save(table):
        options = {"serialize_method": "data_mask"} if request.param == "fits" else {}
        table.write(path := tmp_path / f"stars.{request.param}", **options)
        return path

    return save


def test_masks_are_blanks_in_every_chunk(saved, monkeypatch):
    monkeypatch.setattr(chunks, "CHUNK_ROWS", 2)
    stars = Table(
        {
            "id": np.ma.array([2**62 + 1, 0, 3], mask=BLANK),
            "u": MaskedColumn(
                [16.5, 0, 18.5], mask=BLANK, unit="mag", description="A long story " * 9 + "ends"
            ),
            "name": np.ma.array(["a", "b", "c"], mask=BLANK),
            "label": np.ma.array([True, False, False], mask=BLANK),
            "pair": np.ma.array([[1, 2]] * 3, mask=[[0, 0], [0, 1], [0, 0]]),
            "g": [1.0, 2.0, 3.0],
        }
    )
    (catalogue,) = open_catalogues([saved(stars)])
    assert catalogue.schema.names == stars.colnames
    assert catalogue.read().to_pydict() == {name: stars[name].tolist() for name in stars.colnames}
    tables = [pickle.loads(pickle.dumps(chunk))() for chunk in catalogue.pieces(["g", "u"])]
    assert [table["u"].to_pylist() for table in tables] == [[16.5, None], [18.5]]
    field = tables[0].field("u")
    assert (unit_of(field), note_of(field, "description")) == ("mag", stars["u"].description)


def test_units_and_sky_coordinates(saved):
    stars = QTable(
        {
            "ra": [1, 2, 3] * u.rad,
            "parallax": Masked([1, 2, 3] * u.arcsec, mask=BLANK),
            "star": SkyCoord([30, 40, 50], [5, 6, 7], unit="deg").galactic,
        }
    )
    (catalogue,) = open_catalogues([saved(stars)])
    units = {field.name: unit_of(field) for field in catalogue.schema}
    assert units == {"ra": "rad", "parallax": "arcsec", "star.ra": "deg", "star.dec": "deg"}
    table = pickle.loads(pickle.dumps(next(iter(catalogue.pieces(["star.dec", "parallax"])))))()
    assert table.to_pydict() == {"star.dec": pytest.approx([5, 6, 7]), "parallax": [1, None, 3]}


def test_metadata_that_outlived_its_columns(tmp_path):
    Table({"u": np.ma.array([1.0, 2.0, 3.0], mask=BLANK), "g": [4, 5, 6]}).write(
        path := tmp_path / "a.parquet"
    )
    write_table(read_table(path), tmp_path / "ours.parquet")
    assert pq.read_schema(tmp_path / "ours.parquet").metadata is None
    pq.write_table(pq.read_table(path).select(["g"]), path)
    assert read_table(path).equals(pa.table({"g": [4, 5, 6]}))
