import subprocess
import sys

import lightgbm
import numpy as np
import pytest
from hypothesis import given, strategies as st

from skysift_lightgbm.trees import Trees

TARGETS = {
    "binary": lambda signal: signal > 0.5,
    "multiclass": lambda signal: np.digitize(signal, [-0.5, 0.5]),
    "regression": lambda signal: signal,
}


def features(rows, seed=0):
    """The first two have gaps and the third is often zero, which LightGBM treats apart."""
    random = np.random.default_rng(seed)
    x = random.normal(size=(rows, 6))
    x[:, :2][random.random((rows, 2)) < 0.2] = np.nan
    x[random.random(rows) < 0.3, 2] = 0
    return x


def fit(objective="binary", rounds=30, **options):
    x = features(3000)
    signal = np.nan_to_num(x[:, 0], nan=1) - np.nan_to_num(x[:, 1], nan=-1) * x[:, 2] + np.sin(3 * x[:, 3])
    options |= {"objective": objective, "num_class": 3 if objective == "multiclass" else 1, "verbosity": -1}
    return lightgbm.train(
        options | {"num_threads": 1}, lightgbm.Dataset(x, TARGETS[objective](signal)), rounds
    )


@pytest.fixture(scope="module")
def booster():
    return fit()


@pytest.mark.parametrize("objective", TARGETS)
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"extra_trees": True},
        {"num_leaves": 256, "min_child_samples": 1},
        {"num_leaves": 400, "min_child_samples": 1, "max_bin": 1000},
        {"min_child_samples": 5000},
    ],
    ids=["usual", "extra trees", "256 leaves", "more leaves and bins than a byte holds", "no split"],
)
def test_margins_are_lightgbms_to_the_last_bit(objective, options):
    booster = fit(objective, rounds=8, **options)
    x = features(2500, seed=1)
    x[::7, 3] = np.nan
    margins = Trees(booster.model_to_string()).predict(x)
    np.testing.assert_array_equal(margins, booster.predict(x, raw_score=True))


@given(st.data())
def test_values_on_a_threshold_or_at_an_extreme_go_lightgbms_way(booster, data):
    trees = Trees(booster.model_to_string())
    edges = [*trees.forest.threshold, *np.nextafter(trees.forest.threshold, np.inf)]
    special = [np.nan, np.inf, -np.inf, 0.0, -0.0, 1e-36, -float(np.float32(1e-35)), 1e308]
    cell = st.sampled_from(edges) | st.sampled_from(special)
    x = np.array(data.draw(st.lists(st.lists(cell, min_size=6, max_size=6), min_size=1, max_size=10)))
    np.testing.assert_array_equal(trees.predict(x), booster.predict(x, raw_score=True))


def test_any_layout_and_precision_of_array_is_scored(booster):
    trees, x = Trees(booster.model_to_string()), features(50).astype(np.float32)
    x.flags.writeable = False
    for form in (x, np.asfortranarray(x), x[::2], x[:1]):
        np.testing.assert_array_equal(trees.predict(form), booster.predict(form, raw_score=True))
    assert trees.predict(x[:0]).shape == (0,)
    with pytest.raises(ValueError, match="take 6 features"):
        trees.predict(x[:, :5])


@pytest.mark.parametrize(
    ("whole", "damaged"),
    [
        ("max_feature_idx=5", "max_feature_idx=1"),
        ("num_tree_per_iteration=1", "num_tree_per_iteration=0"),
        ("num_leaves=31", "num_leaves=32"),
        ("split_feature=", "split_feature=-1"),
        ("left_child=", "left_child=9999"),
        ("decision_type=", "decision_type=1 "),
        ("leaf_value=", "leaf_worth="),
    ],
)
def test_damaged_trees_are_refused_before_the_unchecked_loop_sees_them(booster, whole, damaged):
    with pytest.raises(ValueError):
        Trees(booster.model_to_string().replace(whole, damaged, 1))


def test_scoring_does_not_import_lightgbm():
    script = "import sys, skysift_lightgbm.model; sys.exit('lightgbm' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
