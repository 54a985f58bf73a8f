from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest

import skysift
from skysift import InputError
from skysift.catalogues.steps import Magnitudes
from skysift.data.stars import Stars
from skysift_features.photometric import AbsoluteMagnitude, Colours
from skysift_features.reddening import Deredden
from skysift_features.rotation import RotatedColours
from skysift_features.scaling import L2Normalise, MinMax, Standardise
from toy_stars import toy_recipe, toy_stars


def stars_of(bands=(), colours=(), **columns):
    columns = {name: np.atleast_1d(values).astype(float) for name, values in columns.items()}
    return Stars(pa.array(range(len(next(iter(columns.values()))))), columns, tuple(bands), tuple(colours))


def first_row(stars):
    return dict(zip(stars.feature_names, stars.matrix[0], strict=True))


def test_colours_and_magnitudes():
    stars = stars_of("ugr", u=19, g=17, r=16.5)
    assert first_row(Colours().apply(stars, {})) == {"u-g": 2, "u-r": 2.5, "g-r": 0.5}
    assert first_row(Colours(pairs="adjacent").apply(stars, {})) == {"u-g": 2, "g-r": 0.5}
    assert first_row(Magnitudes(bands="middle").apply(stars, {})) == {"g": 17}
    assert first_row(Magnitudes(bands=["r"]).apply(stars, {})) == {"r": 16.5}


def test_given_colours_are_kept_and_summed_only_where_they_chain():
    given = {"u_g": 1, "g_r": 2, "r_i": 4, "J_K": 8}
    assert first_row(Colours().apply(stars_of(colours=given, **given), {})) == given | {
        "u-r": 3,
        "u-i": 7,
        "g-i": 6,
    }


def test_the_table_source_tells_colours_from_magnitudes():
    table = pa.table({name: [1.0] for name in ["u_g", "BP-RP", "g_mag", "M_G", "i_PS1", "K_s"]})
    stars = skysift.load_recipe("photometry", {"data.columns": table.column_names}).source.component.read(
        [table]
    )
    assert (stars.colours, stars.bands) == (("u_g", "BP-RP"), ("g_mag", "M_G", "i_PS1", "K_s"))


def test_absolute_magnitude():
    stars = AbsoluteMagnitude().apply(stars_of("G", G=[12] * 4, parallax=[100, 1, 0, -1]), {})
    np.testing.assert_allclose(stars.matrix[:, 0], [12, 2, np.nan, np.nan])


def test_deredden():
    stars = stars_of(["G", "V"], G=[15, 15], V=[15, 15], ebv=[0.1, np.nan])
    corrected = Deredden(coefficients={"V": 3.1}).apply(stars, {})
    assert (corrected.columns["G"][0], corrected.columns["V"][0]) == pytest.approx((14.76436, 14.69))
    assert corrected.usable.tolist() == [True, False]
    with pytest.raises(InputError, match="no coefficient for V"):
        Deredden().apply(stars, {})
    with pytest.raises(InputError, match="too late"):
        Deredden().apply(Magnitudes().apply(stars, {}), {})


@pytest.mark.parametrize(
    ("step", "expected"), [(Standardise(), [13, 0]), (MinMax(), [7, 0]), (L2Normalise(), [2, 3**-0.5])]
)
def test_scalers_use_the_training_rows_constants(step, expected):
    state = step.learn(Magnitudes().apply(stars_of("ab", a=[3, 4, np.nan], b=[5, 5, 5]), {}))
    assert step.apply(Magnitudes().apply(stars_of("ab", a=10, b=5), {}), state).matrix[0] == pytest.approx(
        expected
    )


def test_a_constant_feature_is_not_magnified():
    state = Standardise().learn(Magnitudes().apply(stars_of("a", a=[0.1] * 7), {}))
    scaled = Standardise().apply(Magnitudes().apply(stars_of("a", a=0.3), {}), state)
    assert scaled.matrix[0, 0] == pytest.approx(0.2)


def test_rotated_colours_let_shallow_trees_follow_a_tilted_locus():
    stars, random = toy_stars(1500), np.random.default_rng(0)
    stars["g"] = stars["r"] + random.normal(0, 0.5, len(stars))
    offset = np.where(stars["label"], random.normal(0, 0.004, len(stars)), random.normal(0, 0.1, len(stars)))
    stars["u"] = stars["g"] + 0.6 * (stars["g"] - stars["r"]) + offset
    plain, rotated = (
        skysift.train(toy_recipe(stars, {"use": "lightgbm", "n_estimators": 40}, features=steps))
        for steps in (["colours"], ["colours", "rotated-colours"])
    )
    assert rotated.metrics["average-precision"]["low"] > plain.metrics["average-precision"]["high"] + 0.1


def test_a_missing_colour_takes_the_value_the_others_predict():
    slope = np.linspace(-1, 1, 200)
    step = RotatedColours()
    state = step.learn(stars_of(colours="ab", a=slope, b=2 * slope + 1))
    whole, gappy, blank = step.apply(
        stars_of(colours="ab", a=[0.5, 0.5, np.nan], b=[2, np.nan, np.nan]), state
    ).matrix
    np.testing.assert_allclose(gappy, whole, atol=0.01)
    assert np.isnan(blank).all()


def test_gaps_take_the_gaussian_mean_given_the_other_colours():
    random, names = np.random.default_rng(0), list("abcdef")
    colours = random.normal(size=(300, 6)) @ random.normal(size=(6, 6))
    step = RotatedColours()
    state = step.learn(stars_of(colours=names, **dict(zip(names, colours.T, strict=True))))
    gappy = np.where(random.random(colours.shape) < 0.3, np.nan, colours)[:40]
    features = step.apply(stars_of(colours=names, **dict(zip(names, gappy.T, strict=True))), state).matrix
    covariance = state["covariance"]
    for offsets, found in zip(gappy - state["mean"], features, strict=True):
        known = np.isfinite(offsets)
        filled = covariance[:, known] @ np.linalg.solve(covariance[known][:, known], offsets[known])
        np.testing.assert_allclose(found, filled @ state["directions"], atol=1e-8)


def many_bands(count, rows=1):
    random = np.random.default_rng(0)
    return {f"b{number}": random.normal(17, 1, rows) for number in range(count)}


@pytest.mark.parametrize(("count", "expected"), [(32, 496), (200, 496 + 199)])
def test_the_number_of_colours_grows_with_the_bands_and_not_their_square(count, expected):
    bands = many_bands(count)
    names = Colours().apply(stars_of(bands, **bands), {}).feature_names
    assert len(names) == expected
    assert {"b0-b1", f"b0-b{count - 1}", f"b{count - 2}-b{count - 1}"} <= {*names}


def test_a_long_chain_of_colours_is_not_summed():
    colours = {f"b{number}-b{number + 1}": 1 for number in range(200)}
    assert len(Colours().apply(stars_of(colours=colours, **colours), {}).feature_names) == 200


def test_a_model_from_before_the_limit_on_bands_keeps_every_pair(tmp_path):
    bands = many_bands(34, rows=40)
    stars = pa.table(bands | {"label": np.arange(40) % 2})
    settings = {"data.columns": list(bands), "features.0.most_bands": 34, "evaluate.folds": 2}
    model = skysift.train(toy_recipe(stars), settings=settings)
    state = model.state()
    del state["recipe"]["features"][0]["most_bands"]
    skysift.write_model_file(tmp_path / "older.skysift", state)
    older = skysift.load(tmp_path / "older.skysift")
    assert older.predict(stars)["score"].tolist() == model.predict(stars)["score"].tolist()


def test_rotated_colours_has_a_stated_limit():
    bands = many_bands(1002)
    with pytest.raises(InputError, match="up to 1,000 colours"):
        RotatedColours().learn(stars_of(bands, **bands))


def test_absolute_magnitude_converts_the_parallax():
    stars, step = stars_of("G", G=12, pi=0.001), AbsoluteMagnitude(parallax="pi")
    assert step.apply(replace(stars, units={"pi": "arcsec"}), {}).matrix[0, 0] == pytest.approx(2)
    with pytest.raises(InputError, match="pi: its unit, pc, cannot be converted to mas"):
        step.apply(replace(stars, units={"pi": "pc"}), {})
