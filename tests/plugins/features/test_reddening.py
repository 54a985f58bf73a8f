import pyarrow as pa
import pytest

import skysift
from skysift import InputError


def extinction(bands, source="table", **options):
    """What the step takes from each band at E(B-V) = 1."""
    table = pa.table({name: [15.0] for name in bands} | {"ebv": [1.0]})
    data = {"columns": bands, "other_columns": "ebv"} if source == "table" else {}
    features = [{"use": "deredden", **options}]
    recipe = skysift.load_recipe({"data": {"use": source, **data}, "features": features, "model": "logistic"})
    stars = recipe.features[0].component.apply(recipe.source.component.read([table]), {})
    return {band: 15 - stars.columns[band][0] for band in bands}


@pytest.mark.parametrize(("scale", "g_band", "i_band"), [("sfd", 2.356, 1.682), ("true", 2.740, 1.956)])
def test_gaia_and_panstarrs_share_one_scale(scale, g_band, i_band):
    taken = extinction(["BP", "G", "RP", "i", "z", "y"], "gaia-panstarrs", scale=scale)
    assert (taken["G"], taken["i"]) == pytest.approx((g_band, i_band), abs=1e-3)


@pytest.mark.parametrize("bands", ["griz", "ugriz", "grizy"])
def test_the_survey_is_not_guessed(bands):
    with pytest.raises(InputError, match="cannot tell which survey's band"):
        extinction(list(bands))


def test_each_survey_has_its_own_coefficients_and_the_users_are_not_rescaled():
    assert extinction(list("griz"), survey="sdss")["g"] == pytest.approx(3.303)
    assert extinction(list("griz"), survey="panstarrs")["g"] == pytest.approx(3.172)
    assert extinction(["g"], scale="true", coefficients={"g": 3.7})["g"] == pytest.approx(3.7)


def test_a_recipe_with_just_the_older_options_is_not_taken_for_an_older_model():
    assert extinction(["G"], column="ebv", coefficients={})["G"] == pytest.approx(2.356, abs=1e-3)
