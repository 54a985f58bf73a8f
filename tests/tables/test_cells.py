"""Ids, missing values and text, as other programs have written them."""

import numpy as np
import pyarrow as pa
import pytest
from astropy.table import Table
from hypothesis import given, strategies as st

import skysift
from skysift import InputError
from skysift.tables import identifiers, text
from toy_stars import toy_recipe, toy_stars


@pytest.mark.parametrize(
    "spelling",
    [
        "1.23766111000001E+018",
        "1.2376611100000102e18",
        "0.123766111D+19",
        "123766111000001E+4",
        "-1.23766111e+18",
        "1E18",
        "1.23457e+08",
        "1.23E+08",
        "1,237,661,110,000,010,000",
        "1 237 661 110 000 010 000",
        "1237661110000010000.00",
    ],
)
def test_a_rounded_id_is_refused_in_any_spelling(spelling):
    with pytest.raises(InputError, match=r"objid: ids such as .* have lost digits"):
        identifiers(pa.array(["17", None, spelling]), "objid")


def test_ids_beyond_int64_that_a_spreadsheet_cut_are_refused():
    with pytest.raises(InputError, match="lost digits"):
        identifiers(pa.array([f"1234567890123{last}00000" for last in (11, 12, 13)]), "")


def test_scientific_notation_that_has_every_digit_is_an_integer():
    as_numpy_saves, as_r_saves = ["1.200000000000000000e+01", "0.000000000000000000e+00"], ["99999", "1e+05"]
    assert identifiers(pa.array(as_numpy_saves), "").to_pylist() == [12, 0]
    assert identifiers(pa.array(as_r_saves), "").to_pylist() == [99_999, 100_000]


def test_names_that_look_like_numbers_stay_names():
    names = ["1E2259", "2E 1234", "1E1740.7-2942", "1234e15", ".e12"]
    assert identifiers(pa.array(names), "").to_pylist() == names


@given(st.lists(st.text(st.characters(categories=["L", "N", "P"]), min_size=1).map("HD {}".format)))
def test_pythons_bytes_are_the_text_inside(names):
    as_pandas_saves = pa.array([repr(f"{name}  ".encode()) for name in names], pa.string())
    assert text(as_pandas_saves).to_pylist() == names


def test_ids_and_labels_that_pandas_saved_as_bytes(tmp_path):
    stars = toy_stars(100).to_pandas()
    stars["id"] = [str(id).encode() for id in stars["id"]]
    stars["kind"] = [b"", *(kind.encode() for kind in stars["kind"][1:])]
    stars.to_csv(path := tmp_path / "stars.csv")
    model = skysift.train(toy_recipe(path, answer={"label": "kind"}))
    assert model.task.classes == ("blue", "plain", "red")
    assert model.predict(path)["id"].tolist() == toy_stars(100)["id"].tolist()


def as_read(name, values):
    return skysift.inspect(pa.table({name: values}), settings={"columns": [name]})[name].tolist()


def test_runs_of_nines_are_blank_in_magnitudes():
    markers = [99, 99.99, -99, 999.9, 9999, 1e20]
    assert as_read("F275W", [17.5, *markers]) == [17.5, *[None] * 6]
    assert as_read("F275W", markers) == [None] * 6


@pytest.mark.parametrize(("name", "others"), [("Teff", []), ("T_spec", [5800, 30_000])])
def test_a_temperature_of_9999_is_kept(name, others):
    values = np.array([9999, 9950, 99_500, *others], float).tolist()
    assert as_read(name, [*values, -99.9, -9999, 1e20]) == [*values, None, None, None]


def test_a_column_declared_in_magnitudes_is_never_taken_for_a_large_quantity():
    stars = skysift.inspect(Table({"u": [99.0, 128.3]}, units={"u": "mag"}), settings={"columns": "u"})
    assert stars["u"].tolist() == [None, 128.3]
