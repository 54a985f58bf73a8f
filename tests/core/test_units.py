"""A unit that a file declares is converted, or refused."""

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import skysift
from skysift import InputError
from skysift.tables import described
from toy_stars import toy_recipe, toy_stars


def table_of(**columns):
    """Each column is a value and its unit."""
    fields = [described(name, pa.float64(), unit=unit) for name, (_, unit) in columns.items()]
    return pa.table([[float(value)] for value, _ in columns.values()], schema=pa.schema(fields))


def write_parts(folder, *tables):
    for number, table in enumerate(tables):
        pq.write_table(table, folder / f"part{number}.parquet")
    return folder / "part*.parquet"


@pytest.mark.parametrize(
    ("value", "unit"),
    [
        *(
            (150, unit)
            for unit in ("", "---", "Degrees", "DEG", "Angle[deg]", "decimal degrees", "deg (J2000)")
        ),
        *((np.radians(150), unit) for unit in ("rad", "radian", "RADIANS")),
        *((10, unit) for unit in ("h", "Hours", "HR", "hourangle")),
        (9000, "arcmin"),
        (540_000, "Arcseconds"),
        (540_000_000, "MAS"),
        (1_500_000, "10-4deg"),
    ],
)
def test_a_right_ascension_in_any_angle(value, unit):
    stars = skysift.inspect(table_of(ra=(value, unit), dec=(0.5, "Radian")))
    assert (stars["ra"][0], stars["dec"][0]) == pytest.approx((150, 28.6478898))


@pytest.mark.parametrize("unit", ["pix", "m", "furlongs", "h:m:s"])
def test_a_decimal_position_in_no_angle_is_refused(unit):
    with pytest.raises(InputError, match=f"ra: its unit, {unit}, cannot be converted to deg"):
        skysift.inspect(table_of(ra=(1, unit), dec=(1, "deg")))


def test_positions_measured_in_the_h_band_are_not_in_hours():
    stars = skysift.inspect(table_of(ra_h=(10, ""), dec_h=(2, "")))
    assert (stars["ra"][0], stars["dec"][0]) == (10, 2)


@pytest.mark.parametrize("source", ["table", "gaia-panstarrs"])
@pytest.mark.parametrize(
    ("value", "unit"),
    [(0.004, "arcsec"), (0.004, "ARCSEC"), (4000, "uas"), (4, "milliarcsec"), (40, "0.1mas")],
)
def test_a_parallax_is_read_in_mas(source, value, unit):
    stars = skysift.inspect(table_of(Gmag=(15, "mag"), parallax=(value, unit)), source=source)
    assert (stars["parallax"][0], stars["parallax"].unit) == (pytest.approx(4), "mas")


@pytest.mark.parametrize(
    ("value", "unit"),
    [(0.02, "arcsec/yr"), (0.02, "Arcsec per year"), (20, "mas.yr**-1"), (20, "MAS/YR"), (2, "arcsec/cy")],
)
def test_a_proper_motion_is_read_in_mas_a_year(value, unit):
    assert skysift.inspect(table_of(pmRA=(value, unit)))["pmRA"][0] == pytest.approx(20)


def test_gaias_bands_are_magnitudes():
    assert skysift.inspect(table_of(Gmag=(15250, "mmag")))["G"][0] == pytest.approx(15.25)
    assert skysift.inspect(table_of(Gmag=(15, "AB Magnitudes")))["G"][0] == 15
    with pytest.raises(InputError, match="Gmag: its unit, nanomaggies, cannot be converted to mag"):
        skysift.inspect(table_of(Gmag=(15, "nanomaggies")))
    with pytest.raises(InputError, match="Plx: its unit, pc, cannot be converted to mas"):
        skysift.inspect(table_of(Gmag=(15, "mag"), Plx=(100, "pc")))


def test_the_files_of_one_reading_share_the_first_ones_unit(tmp_path):
    parts = write_parts(
        tmp_path, *(table_of(rv=one) for one in [(1, ""), (2, "km/s"), (3000, "m/s"), (4, "KM/S")])
    )
    stars = skysift.inspect(parts, settings={"other_columns": "rv"})
    assert (stars["rv"].tolist(), stars["rv"].unit) == (pytest.approx([1, 2, 3, 4]), "km/s")


def test_files_that_give_one_column_unlike_units_are_refused(tmp_path):
    parts = write_parts(tmp_path, table_of(g=(15, "mag")), table_of(g=(3, "mJy")))
    with pytest.raises(InputError, match=r"part1\.parquet: g: its unit, mJy, cannot be converted to mag"):
        skysift.inspect(parts, settings={"columns": "g"})


def test_a_position_named_as_a_feature_stays_in_degrees():
    stars = skysift.inspect(table_of(ra=(10, "h"), dec=(2, "deg")), settings={"other_columns": "ra"})
    assert stars["ra"][0] == pytest.approx(150)


def test_the_pool_and_each_class_file_are_read_in_the_models_units(tmp_path):
    stars = toy_stars()
    stars["teff"].unit = "K"
    other = stars.copy()
    other["teff"] = stars["teff"].to("kK")
    recipe = toy_recipe(stars, features=[{"use": "columns", "names": "teff"}])
    skysift.train(recipe, tmp_path / "model", settings={"data.other_columns": "teff"})
    scores = [skysift.predict(tmp_path / "model", pool)["score"].tolist() for pool in (stars, other)]
    assert scores[0] == pytest.approx(scores[1])

    classes = {"a": stars[:150], "b": other[150:]}
    recipe = toy_recipe([], answer={"classes": classes, "positive": "a", "other_columns": "teff"})
    read = skysift.prepare(skysift.load_recipe(recipe)).stars
    assert read.columns["teff"] == pytest.approx(stars["teff"].value)
