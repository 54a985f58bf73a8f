import numpy as np
import pytest
from sklearn.gaussian_process import GaussianProcessClassifier
from sklearn.gaussian_process.kernels import ConstantKernel, Matern

from skysift.data.fitting import FitContext
from skysift.data.task import Task
from skysift_sklearn.gaussian_process import GaussianProcess


def fitted(x, y, classes=(), **options):
    model, task = GaussianProcess(**options), Task(tuple(classes))
    return model.load(model.save(model.build(FitContext(task)).fit(x, y)), task)


def points(rows, columns=2, seed=0):
    return np.random.default_rng(seed).normal(size=(rows, columns))


def test_margins_equal_scikit_learns_latent_mode():
    x = points(80)
    y = (np.hypot(*x.T) < 1).astype(int)
    ours = fitted(x, y, "ab", amplitude=3, standardise=False)
    length = 3**0.5 / ours.state["stretch"][0, 0]
    kernel = ConstantKernel(9) * Matern(length, nu=1.5) + ConstantKernel(1e5)
    theirs = GaussianProcessClassifier(kernel, optimizer=None).fit(x, y).base_estimator_
    assert ours.decision_function(x) == pytest.approx(theirs.f_cached, abs=0.01)


def test_three_classes_with_few_centres():
    x, new = points(400), points(200, seed=1)
    scores = fitted(x, np.digitize(x[:, 0], [-1, 1]), "abc", centres=40).decision_function(new)
    assert np.mean(scores.argmax(axis=1) == np.digitize(new[:, 0], [-1, 1])) > 0.93


def test_refits_mute_useless_features():
    x, new = points(200, 10), points(200, 10, seed=1)
    plain, refitted = (
        abs(fitted(x, np.sin(2 * x[:, 0]), refits=refits).predict(new) - np.sin(2 * new[:, 0])).mean()
        for refits in (0, 3)
    )
    assert refitted < plain / 3


def test_missing_and_constant_features_do_no_harm():
    x = np.column_stack([points(100), np.ones(100), np.full(100, np.nan)])
    x[::10, 1] = np.nan
    assert fitted(x, 2 * x[:, 0]).predict(x) == pytest.approx(2 * x[:, 0], abs=0.1)


def test_a_feature_that_was_constant_in_training_changes_no_value():
    x = np.column_stack([points(70)[:, 0], np.full(70, 0.1)])
    model = fitted(x, x[:, 0])
    assert model.predict(np.array([[0.5, 0.1], [0.5, 0.3]])) == pytest.approx([0.5, 0.5], abs=0.01)
