import time
from types import SimpleNamespace

import numpy as np
import pytest
from astropy.table import vstack
from hypothesis import given, strategies as st
from scipy.spatial import KDTree
from sklearn.metrics import average_precision_score

import skysift
from skysift import InputError
from skysift.data.fitting import FitContext, Sample
from skysift.data.task import Task
from skysift.pipeline import Pipeline
from skysift.recipe.parsing import load_recipe
from skysift_auto import time_budget
from skysift_auto.candidates import CandidateModel
from skysift_auto.hard_examples import RowSampler
from skysift_auto.inner_folds import cross_validate
from skysift_auto.neighbour_index import NeighbourIndex
from skysift_auto.neighbourhood import Neighbourhood
from skysift_auto.timings import Timings
from skysift_auto.trials import Trial, trials_for
from skysift_auto.weights import blend_weights
from skysift_auto.whitening import learn_whitening, whiten
from toy_stars import toy_recipe, toy_stars

TWO = Task(("negative", "positive"))
QUICK = {"use": "auto", "models": ["logistic", "ridge", "knn"]}


def sample_of(x, y):
    return Sample(x, y, np.arange(len(y)), np.zeros(len(y), bool))


def train(stars, model=QUICK, **tables):
    return skysift.train(toy_recipe(stars, model, evaluate={"folds": 2}, **tables))


def with_every_view(fold):
    views = ["features", "whitened", "neighbours"]
    model = {"use": "lightgbm", "n_estimators": 20, "learning_rate": 0.2, "min_child_samples": 5}
    return {
        "name": "trees",
        "model": model,
        "views": views,
        "fold": fold,
        "weight": 1,
        "rows": 100,
        "bags": 2,
    }


EVERY_VIEW = {"use": "auto", "choices": [with_every_view(0), with_every_view(1)]}


@pytest.mark.parametrize(
    ("answer", "metric", "low", "high"),
    [
        ({"label": "label"}, "average-precision", 0.95, 1),
        ({"label": "kind"}, "average-precision", 0.95, 1),
        ({"target": "teff"}, "mae", 30, 130),  # The planted noise gives 40, and a constant 360.
    ],
)
@pytest.mark.parametrize("model", [QUICK, EVERY_VIEW])
def test_it_learns_classes_and_values(model, answer, metric, low, high):
    assert low < train(toy_stars(), model, answer=answer).metrics[metric]["value"] <= high


def test_it_finds_the_model_that_suits_the_problem():
    stars = toy_stars()
    stars["label"] = np.abs(stars["g"] - stars["r"] - 0.4) < 0.06  # No straight line can cut out a band.
    model = train(stars, {"use": "auto", "models": ["logistic", "knn"]})
    assert model.metrics["average-precision"]["value"] > 0.7
    assert {choice.model["use"] for choice in model.recipe.model.component.choices} == {"knn"}


def test_the_resolved_recipe_repeats_the_scores_exactly_with_no_time_at_all(tmp_path):
    toy_stars().write(tmp_path / "stars.ecsv")
    first = train(tmp_path / "stars.ecsv")
    (tmp_path / "resolved.toml").write_text(first.recipe.to_toml())
    again = Pipeline(load_recipe(tmp_path / "resolved.toml", {"model.budget": 1e-9}), threads=2).fit()
    assert np.array_equal(again.out_of_fold.score, first.out_of_fold.score)
    assert again.fingerprint == first.fingerprint


def uninstall(monkeypatch, plugin):
    registry = skysift.installed()
    monkeypatch.setattr(registry, "entries", [one for one in registry.entries if one.plugin != plugin])


def test_the_resolved_recipe_repeats_after_another_plugin_is_installed(monkeypatch):
    choices = [with_every_view(fold) | {"model": {"use": "logistic"}} for fold in (0, 1)]
    with monkeypatch.context() as patch:
        uninstall(patch, "lightgbm")
        first = train(toy_stars(), {"use": "auto", "choices": choices})
    again = skysift.train(first.recipe.document(), data=toy_stars())
    assert np.array_equal(again.out_of_fold.score, first.out_of_fold.score)


def test_the_model_file_needs_and_records_the_models_that_were_chosen(monkeypatch, tmp_path):
    model = train(toy_stars(), EVERY_VIEW | {"models": ["lightgbm", "xgboost"]})
    assert {"lightgbm", "xgboost"} & set(model.provenance.versions) == {"lightgbm"}
    assert "skysift-xgboost" not in model.provenance.versions
    model.save(tmp_path / "model.skysift")
    uninstall(monkeypatch, "xgboost")
    assert len(skysift.load(tmp_path / "model.skysift").predict(toy_stars(5, seed=1))) == 5


def test_before_it_has_chosen_any_models_version_may_matter():
    assert "skysift-xgboost" in skysift.versions(load_recipe(toy_recipe(toy_stars(), "auto")))


def test_a_model_that_fails_does_not_stop_it_by_coming_first():
    model = train(toy_stars(), {"use": "auto", "models": ["line-evidence", "logistic"]})
    assert {choice.name for choice in model.recipe.model.component.choices} == {"logistic"}


def test_drawn_rows_repeat_whatever_the_threads():
    recipe = load_recipe(toy_recipe(toy_stars(), EVERY_VIEW, evaluate={"folds": 2}))
    one, two = (Pipeline(recipe, threads=threads).fit().out_of_fold.score for threads in (1, 2))
    assert np.array_equal(one, two)


def test_a_fold_owes_nothing_to_the_labels_that_it_is_tested_on():
    pipeline = Pipeline(load_recipe(toy_recipe(toy_stars(), QUICK, evaluate={"folds": 2})))
    before, scores = pipeline.fit_fold(0)
    pipeline.labelled.y[pipeline.fold == 0] ^= 1
    after, scores_after = pipeline.fit_fold(0)
    assert after.state["model"]["choices"] == before.state["model"]["choices"]
    assert np.array_equal(scores_after, scores)


def test_a_saved_model_scores_each_star_alone_and_with_a_band_missing(tmp_path):
    stars, pool = toy_stars(), toy_stars(40, seed=1)
    stars["i"][::7] = pool["i"][::7] = np.nan
    model = train(stars, EVERY_VIEW)
    model.save(tmp_path / "model.skysift")
    whole = model.predict(pool)["score"]
    loaded = skysift.load(tmp_path / "model.skysift")
    parts = vstack([loaded.predict(pool[:1]), loaded.predict(pool[1:])])["score"]
    assert np.array_equal(parts, whole)
    assert average_precision_score(pool["label"], whole) > 0.9


def test_a_budget_already_spent_gives_one_quick_model():
    model = train(toy_stars(), {"use": "auto", "budget": 1e-3})
    assert [(one.name, one.bags) for one in model.recipe.model.component.choices] == [("quick trees", 1)] * 2


def test_folds_that_run_over_their_plans_leave_the_last_its_share(monkeypatch):
    clock, plans = SimpleNamespace(now=1.0, monotonic=lambda: clock.now), []
    monkeypatch.setattr(time_budget, "time", clock)
    timings = Timings()
    for fold in range(5):
        context = FitContext(TWO, fold=fold, folds=5, started=1.0)
        plans.append(time_budget.FoldBudget(context, 1, 60, timings).seconds)
        clock.now += plans[-1] + 4
    assert plans[4] == pytest.approx(plans[1])
    assert clock.now - 1 == pytest.approx(time_budget.FITTING_SHARE * 60)


def test_the_shell_says_what_was_chosen(cli, tmp_path):
    toy_stars().write(tmp_path / "stars.ecsv")
    settings = [f"data.path={tmp_path}/stars.ecsv", "data.label=label", "data.columns=u,g,r,i"]
    settings += ["model.use=auto", "model.models=logistic"]
    outcome = cli("evaluate", "photometry", *(f"--set={one}" for one in settings))
    assert "auto chose logistic: weight 1.00, in 5 of 5 folds" in outcome.out


def test_two_positives_are_enough_to_run():
    stars = toy_stars(60)
    stars["label"][10:] = 0
    assert np.isfinite(train(stars, {"use": "auto", "budget": 5}).out_of_fold.score).all()


@pytest.mark.parametrize(
    ("model", "tables", "message"),
    [
        (QUICK, {"resampler": "smote"}, "would leak"),
        ({"use": "auto", "models": "lightgmb"}, {}, "Did you mean lightgbm"),
        ({"use": "auto", "models": "logistic"}, {"answer": {"target": "teff"}}, "no model for a regression"),
        ({"use": "auto", "models": "line-evidence"}, {}, "every model that auto tried failed"),
        ({"use": "auto", "choices": [with_every_view(0)]}, {}, "not recorded for 2 folds"),
    ],
)
def test_what_cannot_work_is_refused(model, tables, message):
    with pytest.raises(InputError, match=message):
        train(toy_stars(), model, **tables)


def test_any_installed_model_may_enter_but_none_that_needs_a_graph():
    names = {trial.candidate.model["use"] for trial in trials_for(TWO)}
    assert {"lightgbm", "svm", "random-forest"} <= names
    assert not names & {"auto", "graphsage", "similarity", "oddness"}


def test_the_trials_go_on_without_a_model_that_fails_or_has_no_time():
    random = np.random.default_rng(0)
    x = random.normal(size=(200, 2))
    costs = {"line-evidence": 0, "logistic": 0, "knn": 1e6}
    trials = [Trial(CandidateModel(name=name, model={"use": name}), cost, 1) for name, cost in costs.items()]
    sample, deadline = sample_of(x, (x[:, 0] > 0).astype(int)), time.monotonic() + 1000
    assert [
        one.candidate.name for one in cross_validate(trials, sample, FitContext(TWO), deadline, bool)
    ] == ["logistic"]
    assert trials[0].failure
    assert not trials[2].scores


def test_sampling_keeps_the_rare_and_the_hard_and_weighs_for_the_rest():
    x = np.random.default_rng(0).normal(size=(50_000, 1))
    y = (x[:, 0] > 2.7).astype(int)
    drawn = RowSampler.uniform(sample_of(x, y), TWO).guided_by(6 * (x[:, 0] - 2.7)).draw(3000, seed=0)
    assert len(drawn) == pytest.approx(3000, rel=0.05)
    assert drawn.y.sum() == y.sum()
    assert (drawn.x > 2.5).sum() == (x > 2.5).sum()
    assert drawn.weight.sum() == pytest.approx(50_000, rel=0.05)
    assert np.average(drawn.x[:, 0], weights=drawn.weight) == pytest.approx(0, abs=0.06)


def test_a_training_star_is_not_its_own_neighbour_nor_are_its_repeats():
    places, star = np.r_[0.0, 0.0, np.arange(1.0, 9.0)][:, None], np.r_[0, np.arange(9)]
    neighbourhood = Neighbourhood(places, 10 * places[:, 0], star, Task())
    assert neighbourhood.features(places[:1])[0, 0] == np.mean([0, 0, 10, 20])
    assert neighbourhood.features(places[:1], star[:1])[0, 0] == np.mean([10, 20, 30, 40])


@given(st.integers(1, 400), st.integers(1, 12), st.integers(1, 32), st.booleans())
def test_the_compiled_search_finds_scipys_distances(stars, axes, count, on_a_grid):
    random, count = np.random.default_rng(stars), min(count, stars)
    places = random.normal(size=(stars + 20, axes))
    known, new = np.split(places.round() if on_a_grid else places, [stars])
    expected = KDTree(known).query(new, range(1, count + 1))[0]
    np.testing.assert_allclose(NeighbourIndex.of(known).distances(new, count), expected, rtol=1e-14)


def test_whitening_rounds_the_rare_class_and_drops_colours_that_are_sums():
    random = np.random.default_rng(0)
    y = (np.arange(4000) < 1000).astype(int)
    colours = random.normal(size=(4000, 2))
    colours[y == 1] = colours[y == 1] @ [[1, 1], [0, 0.05]]
    x = np.column_stack([colours, colours.sum(axis=1)])
    places = whiten(x, learn_whitening(sample_of(x, y), TWO))[y == 1]
    assert np.cov(places.T) == pytest.approx(1.3 * np.eye(2), abs=0.3)


def test_weights_follow_the_evidence_and_without_any_follow_trust():
    random = np.random.default_rng(0)
    truth = 3 * random.normal(size=2000)
    unseen = sample_of(truth[:, None], (random.logistic(size=2000) < truth).astype(int))
    assert blend_weights(np.array([random.permutation(truth), truth]), np.ones(2), unseen, TWO)[1] > 0.9
    weights = blend_weights(np.array([truth, truth]), np.array([3.0, 1.0]), unseen, TWO)
    assert weights == pytest.approx([0.75, 0.25], abs=0.02)


def test_neighbour_densities_help_on_real_subdwarfs(shared):
    stars = shared / "benchmarks/subdwarfs_gaia_ps1.parquet"
    brier = {}
    for views in (["features"], ["features", "neighbours"]):
        choice = {"name": "trees", "model": {"use": "lightgbm", "n_estimators": 100}, "views": views}
        choices = [choice | {"fold": fold, "weight": 1, "rows": 5000, "bags": 1} for fold in range(2)]
        settings = {"data.label": "label", "evaluate.folds": 2, "model": {"use": "auto", "choices": choices}}
        brier[len(views)] = skysift.train("hot-subdwarfs", data=stars, settings=settings).metrics["brier"][
            "value"
        ]
    assert brier[2] < 0.97 * brier[1]
