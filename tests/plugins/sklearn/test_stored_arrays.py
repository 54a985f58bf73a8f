"""What is rebuilt from plain arrays scores as scikit-learn's own object does."""

import numpy as np
import pytest
from sklearn import ensemble, linear_model, naive_bayes, neural_network, svm

from skysift import InputError
from skysift.data.fitting import FitContext
from skysift.data.task import Task
from skysift_sklearn.any_estimator import SkopsModel
from skysift_sklearn.forest import RandomForest
from skysift_sklearn.linear import Logistic
from skysift_sklearn.network import Mlp
from skysift_sklearn.svm import Svm

X = np.random.default_rng(0).normal(size=(120, 3))
Y = (X[:, 0] + X[:, 1] ** 2 > 1).astype(int)
TWO = Task(("a", "b"))


def stored(model, y=Y, task=TWO, x=X):
    return model.save(model.build(FitContext(task)).fit(x, y))


@pytest.mark.parametrize(
    ("model", "reference"),
    [
        (Logistic(scale=False), linear_model.LogisticRegression()),
        *(
            (Svm(scale=False, kernel=one), svm.SVC(C=3, kernel=one))
            for one in ("rbf", "poly", "sigmoid", "linear")
        ),
    ],
)
def test_margins(model, reference):
    margins = model.load(stored(model), TWO).decision_function(X)
    np.testing.assert_allclose(margins, reference.fit(X, Y).decision_function(X), atol=1e-8)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("model", "reference"),
    [
        (
            RandomForest(scale=False, n_estimators=9),
            ensemble.RandomForestRegressor(9, min_samples_leaf=3, max_features="sqrt", random_state=0),
        ),
        (
            Mlp(scale=False, steps=1, alpha=1e-4, learning_rate=1e-3),
            neural_network.MLPRegressor(hidden_layer_sizes=(64, 32), max_iter=5, random_state=0),
        ),
    ],
)
def test_values(model, reference):
    values = model.load(stored(model, X[:, 0], Task()), Task()).predict(X)
    np.testing.assert_allclose(values, reference.fit(X, X[:, 0]).predict(X), atol=1e-5)


def test_units_make_no_difference_by_default():
    model, other_units = Svm(), X * [1, 1e4, 1e-3] + 17
    expected = model.load(stored(model), TWO).decision_function(X)
    found = model.load(stored(model, x=other_units), TWO).decision_function(other_units)
    np.testing.assert_allclose(found, expected, atol=0.01)


def test_a_tree_that_points_outside_itself_is_refused():
    state = stored(model := RandomForest(n_estimators=2))
    state["arrays"]["left_child"][0] = 10**6
    with pytest.raises(ValueError, match="outside"):
        model.load(state, TWO)


class NaiveBayes(SkopsModel):
    def build(self, context):
        return naive_bayes.GaussianNB()


class Homemade(naive_bayes.GaussianNB):
    pass


def test_any_estimator_is_stored_but_only_for_its_release_and_trusted_types():
    state = stored(model := NaiveBayes())
    expected = naive_bayes.GaussianNB().fit(X, Y).predict_proba(X)
    np.testing.assert_array_equal(model.load(state, TWO).predict_proba(X), expected)
    with pytest.raises(InputError, match=r"scikit-learn 0\.9\.1"):
        model.load(state | {"scikit-learn": "0.9.1"}, TWO)
    with pytest.raises(InputError, match=r"NaiveBayes\.trusted"):
        model.load(model.save(Homemade().fit(X, Y)), TWO)
