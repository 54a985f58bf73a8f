"""What each format does with the columns that it has no type for."""

import datetime
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pytest
from astropy.table import Table

import skysift
from skysift import InputError
from skysift.tables import read_table, write_table
from toy_stars import toy_recipe, toy_stars


@pytest.fixture(scope="module")
def model():
    stars = toy_stars()
    stars["kind"] = [{"blue": "β Cep", "red": "RR Lyr"}.get(kind, kind) for kind in stars["kind"]]
    return skysift.train(toy_recipe(stars, answer={"label": "kind"}))


@pytest.mark.parametrize("extension", ["fits", "mrt", "vot", "ecsv"])
@pytest.mark.parametrize("wanted", ["β Cep", "RR Lyr"])
def test_class_names_and_ids_pass_from_predict_to_select(model, tmp_path, extension, wanted):
    pool = toy_stars(40, seed=1)
    pool["id"] = [f"HD\t{row} β" for row in range(40)]
    skysift.predict(model, pool, scores := tmp_path / f"scores.{extension}")
    options = {"top": 5, "positive": wanted}
    expected = skysift.select(model, skysift.predict(model, pool), **options)["id"].tolist()
    assert skysift.select(model, scores, **options)["id"].tolist() == expected
    assert len(expected) == 5 and np.isin(expected, pool["id"]).all()


@pytest.mark.parametrize("extension", ["fits", "mrt", "vot", "ecsv", "csv"])
def test_rarer_types_become_plain_columns(tmp_path, extension):
    table = pa.table(
        {
            "date": [datetime.date(2024, 3, 1)],
            "exact": [Decimal("6917528997577384321.5")],
            "kind": pa.array(["=sdB"]).dictionary_encode(),
            "phot": [{"band": "g"}],
            "nothing": pa.nulls(1),
            "hash": pa.array([2**64 - 1], pa.uint64()),
        }
    )
    write_table(table, path := tmp_path / f"t.{extension}")
    (row,) = read_table(path).to_pylist()
    assert int(row.pop("hash")) == 2**64 - 1
    assert row == {
        "date": "2024-03-01",
        "exact": "6917528997577384321.5",
        "kind": "=sdB",
        "phot.band": "g",
        "nothing": None,
    }


@pytest.mark.parametrize(
    ("extension", "cells", "what"),
    [
        ("mrt", [[1.0, 2.0]], "arrays"),
        ("mrt", [np.inf], "an infinite number"),
        ("fits", [["a", "b"]], "lists of text"),
        ("vot", [["a", "b"]], "lists of text"),
        ("ecsv", [[[1], [2, 3]]], "values of type list"),
        ("csv", [b"\xff"], "values of type binary"),
        ("csv", ["a\0b"], "a zero byte"),
    ],
)
def test_what_a_format_cannot_hold_is_refused(tmp_path, extension, cells, what):
    with pytest.raises(InputError, match=f"t.{extension}: the column 'odd' holds {what}.*Write .parquet"):
        write_table(pa.table({"odd": cells}), tmp_path / f"t.{extension}")
    assert not list(tmp_path.iterdir())


def test_mrt_numbers_have_their_own_digits_and_no_more(tmp_path):
    write_table(pa.table({"ra": [150.037737, 20.0], "p": [1e-120, 0.25]}), path := tmp_path / "t.mrt")
    assert path.read_text().splitlines()[-2:] == ["150.037737 1.0E-120", " 20.000000   2.5E-1"]


def test_ordinary_backslashes_are_left_alone(tmp_path):
    write_table(pa.table({"name": [r"$\alpha$ Cen"]}), path := tmp_path / "ours.fits")
    assert Table.read(path)["name"].tolist() == [r"$\alpha$ Cen"]
    Table({"name": [r"\u03b1 Cen"]}).write(path := tmp_path / "theirs.fits")
    assert read_table(path)["name"].to_pylist() == [r"\u03b1 Cen"]
