import numpy as np
import pyarrow as pa
import pytest
from astropy import units as u
from astropy.coordinates import SkyCoord
from astropy.table import QTable, Table
from astropy.time import Time
from astropy.utils.masked import Masked

from skysift import InputError
from skysift.tables import from_astropy, note_of, to_astropy, unit_of


def test_array_columns_become_lists_and_arrays_again():
    stars = Table(
        {
            "psfmag": np.ma.array([[1.5, 2.5], [3.5, 4.5]], mask=[[0, 1], [0, 0]]),
            "visits": np.array([np.array([2**62 + 1, 2]), np.array([])], object),
            "stamp": np.arange(12).reshape(2, 2, 3),
        }
    )
    table = from_astropy(stars)
    assert table.to_pydict() == {
        "psfmag": [[1.5, None], [3.5, 4.5]],
        "visits": [[2**62 + 1, 2], []],
        "stamp": [[0, 1, 2, 3, 4, 5], [6, 7, 8, 9, 10, 11]],
    }
    again = to_astropy(table)
    assert again["psfmag"].tolist() == [[1.5, None], [3.5, 4.5]]
    assert [row.tolist() for row in again["visits"]] == [[2**62 + 1, 2], []]
    assert again["stamp"].tolist() == stars["stamp"].tolist()


def test_a_blank_array_is_masked_whole():
    table = pa.table({"pair": pa.array([[1, 2], None, [5, 6]], pa.list_(pa.int32(), 2))})
    assert to_astropy(table[1:])["pair"].tolist() == [[None, None], [5, 6]]


def test_astropys_objects_are_kept_as_plain_columns():
    stars = QTable(
        {
            "star": SkyCoord([1] * u.hourangle, [5] * u.deg, distance=[30] * u.pc),
            "epoch": Time([2016.0], format="jyear"),
            "parallax": Masked([2.0] * u.mas, mask=[True]),
        }
    )
    table = from_astropy(stars)
    assert table.to_pylist() == [
        {"star.ra": pytest.approx(15), "star.dec": 5, "star.distance": 30, "epoch": 2016, "parallax": None}
    ]
    assert [unit_of(field) for field in table.schema] == ["deg", "deg", "pc", "", "mas"]


@pytest.mark.parametrize(
    ("header", "frame"),
    [
        ({}, ""),
        ({"RADESYS": "ICRS", "EQUINOX": 2000.0}, "icrs"),
        ({"RADESYS": "FK4"}, "fk4:B1950"),
        ({"RADECSYS": "FK5", "EQUINOX": "J1975.5"}, "fk5:J1975.5"),
        ({"EQUINOX": 1900}, "fk4:B1900"),
        ({"EQUINOX": 2000.0}, "fk5:J2000"),
        ({"EQUINOX": 0.0}, ""),
    ],
)
def test_a_table_read_from_fits_keeps_its_frame(header, frame):
    table = from_astropy(Table({"ra": [1.0]}, meta=header))
    assert note_of(table.field("ra"), "frame") == frame
    assert note_of(from_astropy(to_astropy(table)).field("ra"), "frame") == frame


def test_cells_of_mixed_types_are_named():
    with pytest.raises(InputError, match="mixed: cannot be read"):
        from_astropy(Table({"mixed": np.array([[1, 2], "three"], object)}))
