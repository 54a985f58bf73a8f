import json
import tomllib

import numpy as np
import pytest
import tomli_w

import skysift
from skysift import InputError
from skysift.labelled.folds import HELD_OUT
from skysift.pipeline import Pipeline
from skysift.recipe.parsing import load_recipe
from skysift_tuning.tune.space import Range, read_space
from toy_stars import toy_recipe, toy_stars

STIFF = {"use": "ridge", "alpha": 1e5}


def tune(stars=None, output=None, model=STIFF, answer=None, **options):
    stars, answer = toy_stars() if stars is None else stars, answer or {"target": "teff"}
    return skysift.tune(
        toy_recipe(stars, model, answer, tune=options, evaluate={"folds": 3}), output, workers=1
    )


def test_tuning_on_random_labels_reports_chance():
    searched, reported = [], []
    for seed in range(12):
        stars = toy_stars(120, seed)
        stars["label"] = np.random.default_rng(seed).permutation(120) < 60
        # Each draw of random features is another ticket in the lottery.
        space = {"model.gamma": {"low": 0.3, "high": 300.0, "log": True}, "model.C": [0.3, 30]}
        recipe = toy_recipe(stars, "svm", evaluate={"folds": 2, "metrics": "roc-auc"}, seed=seed)
        trials = skysift.tune(recipe | {"tune": {"space": space, "holdout": 0.6}}, trials=8, workers=1)
        searched.append(trials["search_score"][trials["state"] == "finished"].max())
        reported.append(trials.meta["metrics"]["roc-auc"]["value"])
    assert np.mean(reported) == pytest.approx(0.5, abs=0.04)
    assert np.mean(searched) > 0.55


def test_the_search_is_blind_to_the_stars_that_score_it():
    stars = toy_stars()
    recipe = load_recipe(toy_recipe(stars, STIFF, {"label": "label"}, evaluate={"holdout": 0.25}))
    held = Pipeline(recipe).fold == HELD_OUT
    first = tune(stars, answer={"label": "label"}, trials=10)
    stars["u"][held] = np.random.default_rng(0).permutation(stars["u"][held])
    second = tune(stars, answer={"label": "label"}, trials=10)
    assert list(second["search_score"]) == list(first["search_score"])
    assert second.meta["metrics"]["roc-auc"]["value"] < 0.8 < first.meta["metrics"]["roc-auc"]["value"]


def test_it_searches_the_models_own_space_and_prunes():
    trials = tune(trials=20)
    assert trials.meta["settings"]["model.alpha"] < 30
    assert trials.meta["metrics"]["mae"]["value"] < 50 < 300 < trials.meta["untuned"]
    assert "clearly better" in trials.meta["conclusion"]
    assert trials.meta["trials"]["pruned"]
    assert (trials["folds"][trials["state"] == "pruned"] < 3).all()


def test_a_grid_tries_every_combination_of_any_steps_options():
    space = {
        "model": {"alpha": {"low": 1.0, "high": 100.0, "log": True}},
        "features.0.pairs": ["all", "adjacent"],
    }
    trials = tune(method="grid", space=space, prune=False)[1:]
    tried = sorted(zip(trials["model.alpha"].astype(float), trials["features.0.pairs"], strict=True))
    assert tried == [(alpha, pairs) for alpha in (1, 10, 100) for pairs in ("adjacent", "all")]


@pytest.mark.parametrize("budget", [{}, {"seconds": 5}])
def test_a_space_of_few_choices_is_tried_once(tmp_path, budget):
    trials = tune(output=tmp_path / "tuned.toml", space={"model.alpha": [1, 10, 100]}, **budget)
    assert sorted(trials["model.alpha"][1:]) == ["1", "10", "100"]


def test_a_first_search_resumes_nothing_though_it_meets_a_setting_twice(tmp_path):
    space = {"model.alpha": [1e5, 1]}
    assert tune(output=tmp_path / "tuned.toml", method="grid", space=space).meta["resumed"] == 0


def test_a_recipe_that_cannot_be_bettered_is_left_alone():
    trials = tune(model="ridge", space={"model.alpha": [1e4, 1e5]}, trials=3)
    assert trials.meta["settings"] == {}
    assert "No trial beat" in trials.meta["conclusion"]


def test_a_time_budget_ends_the_search():
    assert list(tune(seconds=1e-6)["state"]) == ["finished", "out of time"]


def test_a_failing_trial_does_not_end_the_search():
    trials = tune(method="grid", space={"model.alpha": [-1, 1]})
    assert trials.meta["trials"] == {"failed": 1, "finished": 1}


def test_a_search_resumes_and_ends_as_an_unbroken_one_would(tmp_path):
    tune(output=tmp_path / "tuned.toml", trials=10)
    resumed, unbroken = tune(output=tmp_path / "tuned.toml", trials=14), tune(trials=14)
    assert resumed.meta["resumed"] >= 10
    assert list(resumed["search_score"]) == list(unbroken["search_score"])


def test_the_shell_writes_a_recipe_that_trains_on_every_star(cli, tmp_path):
    toy_stars().write(tmp_path / "stars.ecsv")
    recipe, tuned = tmp_path / "recipe.toml", tmp_path / "elsewhere/tuned.toml"
    recipe.write_text(tomli_w.dumps(toy_recipe("stars.ecsv", STIFF, {"target": "teff"})))
    summary = json.loads(cli("tune", recipe, "-o", tuned, "--trials", 4, "--workers", 1, "--json").out)
    assert tomllib.loads(tuned.read_text())["model"]["alpha"] == summary["settings"]["model.alpha"]
    assert skysift.train(tuned).summary()["protocol"] == "5 folds"
    assert "Resumed: 4" in cli("tune", recipe, "-o", tuned, "--trials", 4, "--workers", 1).out
    assert "is an input" in cli("tune", recipe, "-o", recipe).err


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"space": {"model.alpah": [1, 2]}}, "Did you mean alpha"),
        ({"space": {"model.alpha": {"low": 2, "high": 1}}}, "low must be below high"),
        ({"space": {"model.alpha": {"low": 0, "high": 1, "log": True}}}, "above 0 with log"),
        ({"space": {"model.alpha": 3}}, "needs a list"),
        ({"space": {"seed": [1, 2]}}, "would change the stars or the folds"),
        ({"model": "auto"}, "declares no search space"),
        ({"model": "lightgbm", "method": "grid", "points": 10}, "Give --trials or --seconds"),
        ({"trials": 0}, "tune.trials"),
    ],
)
def test_a_search_that_cannot_work_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        tune(**options)


def test_a_models_tuples_are_ranges_of_whole_or_real_numbers():
    space = read_space({"leaves": (4, 64, "log"), "share": (0.2, 1.0), "hidden": [[8], [8, 4]]})
    assert [values.grid(3) for values in space.values()] == [[4, 16, 64], [0.2, 0.6, 1.0], [[8], [8, 4]]]
    assert Range(low=4554.0, high=4555.0).grid(3) == [4554.0, 4554.5, 4555.0]
