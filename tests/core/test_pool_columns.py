import pytest

import skysift
from skysift import InputError
from toy_stars import toy_recipe, toy_stars

POOL = toy_stars(50, seed=1)
RENAMED = POOL.to_pandas().rename(columns={"u": "psf_u"})


@pytest.fixture(scope="module")
def model():
    return skysift.train(toy_recipe(toy_stars()))


def test_a_pool_may_name_a_band_otherwise_and_the_model_file_remembers(model, tmp_path):
    skysift.train(toy_recipe(toy_stars(), pool={"columns": {"u": "psf_u"}}), tmp_path / "model")
    expected = model.predict(POOL)["score"].tolist()
    assert skysift.predict(model, RENAMED, settings={"pool.columns.u": "psf_u"})["score"].tolist() == expected
    assert skysift.load(tmp_path / "model").predict(RENAMED)["score"].tolist() == expected


@pytest.mark.parametrize("columns", ["u, g, r, i", ["u", "g", "r", "i"]])
def test_one_of_a_list_of_columns_may_be_renamed_beside_it(model, columns):
    scores = skysift.predict(model, RENAMED, settings={"pool.columns": columns, "pool.columns.u": "psf_u"})
    assert scores["score"].tolist() == model.predict(POOL)["score"].tolist()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({}, "no column 'u'. Choices: id, ra, dec, psf_u, label.*set pool.columns.u"),
        ({"pool.columns.z": "psf_u"}, "pool.columns.z: is not among data.columns"),
        ({"pool.columns.u": "g"}, "g is given for two bands"),
        ({"pool.columns": "psf_u,g,r,i"}, "pool.columns.NAME=COLUMN"),
    ],
)
def test_no_band_stands_in_for_another(model, settings, message):
    with pytest.raises(InputError, match=message):
        skysift.predict(model, RENAMED, settings=settings)


def test_a_dataframes_own_columns_serve_as_names():
    recipe = skysift.load_recipe("photometry", {"data.columns": RENAMED.columns[3:7]})
    assert recipe.source.component.columns == ("psf_u", "g", "r", "i")


@pytest.mark.parametrize("verb", [skysift.train, skysift.run])
def test_a_table_in_the_outputs_place_is_told_where_it_goes(verb):
    with pytest.raises(InputError, match="as data="):
        verb("photometry", RENAMED)
