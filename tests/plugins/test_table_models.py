"""The LightGBM, XGBoost and scikit-learn models, through the pipeline."""

import numpy as np
import pytest

import skysift
from toy_stars import toy_recipe, toy_stars

QUICK = {
    "lightgbm": {"n_estimators": 80},
    "xgboost": {"n_estimators": 80},
    "random-forest": {"n_estimators": 20},
    "mlp": {"steps": 150, "learning_rate": 0.01},
    **{name: {} for name in ("svm", "knn", "logistic", "ridge", "passive-aggressive")},
}


def train(name, stars, answer=None, **tables):
    tables["evaluate"] = {"folds": 2, **tables.get("evaluate", {})}
    return skysift.train(toy_recipe(stars, {"use": name, **QUICK[name]}, answer, **tables))


@pytest.mark.parametrize("answer", [{"label": "label"}, {"label": "kind"}, {"target": "teff"}], ids=str)
@pytest.mark.parametrize("name", QUICK)
def test_each_model_learns_despite_gaps_and_survives_its_file(name, answer, tmp_path):
    stars, pool = toy_stars(500), toy_stars(100, seed=1)
    stars["i"][2::25] = pool["i"][2::25] = np.nan
    if (name, answer) == ("logistic", {"target": "teff"}):
        with pytest.raises(skysift.InputError, match="logistic does no regression"):
            train(name, stars, answer)
        return
    model = train(name, stars, answer)
    model.save(tmp_path / "model.skysift")
    scores = skysift.load(tmp_path / "model.skysift").predict(pool)
    assert scores.as_array().tolist() == model.predict(pool).as_array().tolist()
    if "target" in answer:
        assert np.abs(scores["value"] - pool["teff"]).mean() < 140  # A constant scores 360.
    elif answer["label"] == "kind":
        assert np.mean(scores["class"] == pool["kind"]) > 0.9
    else:
        assert np.mean((scores["probability"] > 0.5) == pool["label"]) > 0.9


@pytest.mark.parametrize("name", [name for name in QUICK if name != "knn"])
def test_class_weights_move_each_model_towards_the_rare_class(name):
    stars, pool, raw = toy_stars(500, separation=0.15), toy_stars(300, 1, 0.15), {"calibrate": False}
    plain, weighted = (train(name, stars, resampler=one, evaluate=raw) for one in ("none", "class-weight"))
    assert np.mean(weighted.predict(pool)["score"] > 0) > np.mean(plain.predict(pool)["score"] > 0) + 0.02
