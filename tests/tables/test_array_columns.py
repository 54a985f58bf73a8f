"""Columns that hold an array in each row."""

import numpy as np
import pyarrow as pa
import pytest
from astropy.table import Table

import skysift
from skysift import InputError
from toy_stars import BANDS, toy_recipe, toy_stars

ELEMENTS = "psfmag[0],psfmag[1],psfmag[2],psfmag[3]"


def packed(stars):
    stars = stars.copy()
    stars["PSFMAG"] = np.column_stack([stars[band] for band in BANDS])
    stars.remove_columns(BANDS)
    return stars


def test_elements_score_as_the_columns_that_they_were_packed_from(tmp_path):
    labelled, pool = toy_stars(), toy_stars(20, seed=1)
    packed(pool).write(tmp_path / "pool.ecsv")
    model = skysift.train(toy_recipe(packed(labelled)), settings={"data.columns": ELEMENTS})
    expected = skysift.train(toy_recipe(labelled)).predict(pool)["score"].tolist()
    assert model.predict(tmp_path / "pool.ecsv")["score"].tolist() == expected


def test_an_element_is_blank_where_the_array_is_short_and_a_real_column_wins():
    table = pa.table({"v": [[1.0], None, [2.0, 3.0, 4.0], []], "v[0]": [5.0] * 4})
    stars = skysift.inspect(table, settings={"other_columns": "v[0],v[2]"})
    assert (stars["v[0]"].tolist(), stars["v[2]"].tolist()) == ([5] * 4, [None, None, 4, None])


def test_an_element_has_its_arrays_unit():
    table = Table({"at": [[np.pi, 0.0]]}, units={"at": "rad"})
    assert skysift.inspect(table, settings={"ra": "at[0]", "dec": "at[1]"})["ra"][0] == pytest.approx(180)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"data.columns": "PSFMAG"}, r"PSFMAG: holds an array in each row.*PSFMAG\[0\] for the first"),
        ({"data.id": "PSFMAG"}, "PSFMAG: holds an array in each row"),
        ({"data.ra": "PSFMAG"}, "PSFMAG: holds an array in each row"),
        ({"data.label": "PSFMAG"}, "holds an array in each row"),
        ({"data.columns": "PSFMAG[1],PSFMAG[4]"}, r"count from 0: name PSFMAG\[0\] to PSFMAG\[3\]"),
        ({"data.columns": "teff[0]"}, r"no column 'teff\[0\]'"),
    ],
)
def test_a_misnamed_array_is_refused_with_the_right_name(settings, message):
    with pytest.raises(InputError, match=message):
        skysift.train(toy_recipe(packed(toy_stars(50))), settings={"data.columns": ELEMENTS} | settings)


def test_inspect_shows_arrays_and_names_what_it_cannot_show():
    table = pa.table({"tags": [["a", "b"], ["c"]], "flux": [[1.0] * 500] * 2, "fit": [{"chi2": 1.0}] * 2})
    stars = skysift.inspect(table)
    assert (stars["tags[1]"].tolist(), stars["flux[9]"].tolist()) == (["b", None], [1, 1])
    assert "flux[0] to flux[499]" in stars.meta["notes"][1]
    assert "fit holds struct" in stars.meta["notes"][1]
