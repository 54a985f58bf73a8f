# ruff: noqa: E402
import pickle
import subprocess
import sys

import numpy as np
import pytest

torch = pytest.importorskip("torch")

from sklearn.metrics import average_precision_score

from skysift import InputError
from skysift.data.fitting import FitContext, Sample
from skysift.data.task import Task
from skysift_gnn.activations import ACTIVATIONS, sgn
from skysift_gnn.batches import TrainingGraph
from skysift_gnn.edges import Edges
from skysift_gnn.estimator import choose_device
from skysift_gnn.models import Gat, Gcn, GraphSage
from skysift_gnn.network import Network
from skysift_graphs.knn import KnnGraph
from skysift_graphs.mixture_graph import GmmMahalanobis

BINARY = Task(("other", "rare"))
SMALL = {"hidden": (10, 6), "epochs": 8, "batch_size": 64, "learning_rate": 0.03, "device": "cpu"}
FIVE = [
    *(GraphSage(aggregator=aggregator, **SMALL) for aggregator in ("mean", "pool", "lstm")),
    Gcn(**SMALL),
    Gat(heads=2, **SMALL),
]


def stars(rows, seed, separation=4):
    """Unscaled magnitudes. A fifth of the stars are positives, bluer in the first colour."""
    random = np.random.default_rng(seed)
    y = (np.arange(rows) % 5 == 0).astype(int)
    x = random.normal(17, 1, (rows, 1)) + random.normal(0, 0.1, (rows, 3))
    x[:, 0] -= 0.15 * separation * y
    return x, y


def fit(model, x, y, builder=None, task=BINARY, context=None, **inputs):
    """A function that scores new stars, and the stored state."""
    context = context or FitContext(task)
    sample = Sample(x, y, np.arange(len(y)), np.zeros(len(y), bool))
    graph = (builder or KnnGraph(neighbours=6)).build(sample, context)
    state = model.save(model.build(context).fit(x, y, graph=graph, **inputs))
    fitted = pickle.loads(pickle.dumps(model.load(state, task)))
    method = fitted.decision_function if task.classes else fitted.predict
    return lambda new: method(new, graph=graph), state


def test_aggregates_of_four_stars():
    neighbours = np.array([[1, 2], [3, -1], [-1, -1], [0, 1]])
    h = torch.tensor([[1.0], [2], [4], [-8]])
    edges, looped = (Edges(neighbours, 4, loops, torch.device("cpu")) for loops in (False, True))
    assert edges.mean(h).ravel().tolist() == [3, -8, 4, 1.5]
    assert edges.maximum(h).ravel().tolist() == [4, -8, 4, 2]
    assert looped.mean(h).ravel().tolist() == pytest.approx([7 / 3, -3, 4, -5 / 3])


@pytest.mark.parametrize("model", FIVE)
def test_a_batch_and_a_reordered_graph_give_the_whole_graphs_output(model):
    random = np.random.default_rng(0)
    neighbours = np.where(
        np.arange(4) < random.integers(5, size=(50, 1)), random.integers(50, size=(50, 4)), -1
    )
    graph = TrainingGraph(torch.tensor(random.normal(size=(50, 3))).float(), neighbours, 2, model.self_loops)
    network, rows, order = Network(model, 3, 2), np.array([31, 4, 17]), graph.neighbours_together()
    whole = network(graph.whole(np.arange(50)))
    torch.testing.assert_close(network(graph.around(graph.features[rows], neighbours[rows])), whole[:, rows])
    torch.testing.assert_close(network(graph.whole(order)), whole[:, order])


def test_sampling_gives_each_neighbour_the_same_chance():
    neighbours = np.tile([[0, 1, 2, 3, 4, -1], [7, -1, -1, -1, -1, -1]], (2000, 1))
    sampled = TrainingGraph(torch.zeros(4000, 1), neighbours, 2, False).sampled(2, np.random.default_rng(0))
    many, few = sampled.neighbours[::2], sampled.neighbours[1::2]
    assert (few == [7, -1]).all() and (many[:, 0] < many[:, 1]).all()
    np.testing.assert_allclose(np.bincount(many.ravel()) / 2000, 2 / 5, atol=0.04)


@pytest.mark.parametrize("model", FIVE)
def test_each_network_learns_and_a_score_belongs_to_the_star(model):
    (x, y), (new, truth) = stars(400, 0), stars(60, 1)
    x[::9, 2] = new[::7, 2] = np.nan
    score, _ = fit(model, x, y)
    together = score(new)
    assert average_precision_score(truth, together) > 0.95
    np.testing.assert_array_equal(np.concatenate([score(star[None]) for star in new]), together)
    np.testing.assert_array_equal(score(new[::-1])[::-1], together)
    assert score(new[:0]).shape == (0,)
    assert np.isfinite(score(np.array([[np.nan] * 3, [1e30, -1e30, np.inf]]))).all()


@pytest.mark.parametrize("model", FIVE)
def test_isolated_stars_are_scored_well_though_no_training_star_was_isolated(model):
    (x, y), (new, truth) = stars(400, 0), stars(100, 1)
    builder = GmmMahalanobis(components=1, positive_radius=9, candidate_radius=1e-9, max_degree=4)
    assert np.mean((fit(model, x, y, builder)[0](new) > 0) == truth) > 0.93


@pytest.mark.parametrize("activation", ["relu", "sigmoid", "tanh", "softplus", "sgn"])
def test_each_activation_learns(activation):
    new, truth = stars(100, 1)
    score, _ = fit(GraphSage(activation=activation, **SMALL), *stars(400, 0))
    assert average_precision_score(truth, score(new)) > 0.9


def test_relu_and_its_gradient():
    z = torch.tensor([-2, 0, 0.5, 3], requires_grad=True)
    active = ACTIVATIONS["relu"](z * 1)
    (active @ torch.tensor([1.0, 2, 3, 4])).backward()
    assert active.tolist() == [0, 0, 0.5, 3] and z.grad.tolist() == [0, 0, 3, 4]


def test_sgn_is_the_papers_with_a_straight_through_gradient():
    z = torch.tensor([-2, 0, 0.5, 3], requires_grad=True)
    sgn(z).sum().backward()
    assert sgn(z).tolist() == [-1, -1, 1, 1] and z.grad.tolist() == [0, 1, 1, 0]


def test_weights_shift_the_odds():
    x, y = stars(600, 0, separation=0)
    model = GraphSage(**SMALL | {"hidden": (2,), "epochs": 25})
    plain, weighted = (fit(model, x, y, sample_weight=weight)[0](x) for weight in (None, 1 + 3.0 * y))
    assert np.median(plain) == pytest.approx(np.log(1 / 4), abs=0.3)
    assert np.median(weighted) == pytest.approx(0, abs=0.3)


def test_early_stopping_keeps_the_best_epoch():
    (x, y), (new, truth) = stars(400, 0), stars(100, 1)
    model = GraphSage(**SMALL | {"epochs": 99, "patience": 3})
    score, state = fit(model, x, y, validation=(new, 1 - truth))
    best, _ = fit(model.model_copy(update={"epochs": state["epochs"] - 3}), x, y, validation=(new, 1 - truth))
    assert state["epochs"] < 8
    np.testing.assert_array_equal(score(new), best(new))
    assert fit(model, x, y, validation=(new, truth))[1]["epochs"] > state["epochs"]


def test_a_fit_depends_on_the_seed_and_not_on_the_threads():
    x, y = stars(300, 0)
    first, again, other = (
        fit(FIVE[2], x, y, context=FitContext(BINARY, seed, threads))[0](x[:20])
        for seed, threads in [(0, 1), (0, 2), (1, 1)]
    )
    assert (first == again).all() and (first != other).all()


def test_three_classes_and_regression():
    (x, y), (new, truth) = stars(400, 0), stars(100, 1)
    score, _ = fit(FIVE[0], x, np.where(y, 2, x[:, 1] > 17), task=Task(("bright", "faint", "blue")))
    assert np.mean(score(new).argmax(axis=1) == np.where(truth, 2, new[:, 1] > 17)) > 0.85
    value, _ = fit(FIVE[0], x, 6000 + 100 * x[:, 1], task=Task())
    assert np.abs(value(new) - 6000 - 100 * new[:, 1]).mean() < 25


def test_a_loss_that_overflows_is_refused():
    x, y = stars(100, 0)
    with pytest.raises(InputError, match="learning_rate"):
        fit(GraphSage(**SMALL | {"learning_rate": 1e30}), x, y)


@pytest.mark.parametrize(("gpu", "auto"), [(True, "cuda"), (False, "cpu")])
def test_auto_takes_a_gpu_if_there_is_one(monkeypatch, gpu, auto):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: gpu)
    assert (choose_device("auto").type, choose_device("cpu").type) == (auto, "cpu")


def test_cuda_without_a_gpu_is_refused(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    with pytest.raises(InputError, match="finds no CUDA GPU"):
        Gcn(device="cuda").build(FitContext(BINARY))


@pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA GPU")
@pytest.mark.parametrize("model", FIVE)
def test_each_network_learns_on_a_gpu(model):
    new, truth = stars(60, 1)
    score, _ = fit(model.model_copy(update={"device": "cuda"}), *stars(400, 0), validation=stars(60, 2))
    assert average_precision_score(truth, score(new)) > 0.95


def test_heads_must_divide_the_units():
    with pytest.raises(ValueError, match="multiple of 4"):
        Gat(heads=4, hidden=(20, 15))


def test_options_are_read_without_torch():
    code = "import sys, skysift_gnn.models as m; m.Gat().fit_inputs(); sys.exit('torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
