"""DGL's layers are the oracle for ours."""

# ruff: noqa: E402
import os

import numpy as np
import pytest

os.environ["DGLBACKEND"] = "pytorch"
dgl = pytest.importorskip("dgl")

import torch

from skysift.data.fitting import FitContext, Sample
from skysift.data.task import Task
from skysift_dgl.models import DglGat, DglGcn, DglGraphSage
from skysift_gnn.edges import Edges
from skysift_gnn.models import Gat, Gcn, GraphSage
from skysift_graphs.mixture_graph import GmmMahalanobis

NETWORKS = {
    "mean": (GraphSage, DglGraphSage, {"aggregator": "mean"}),
    "pool": (GraphSage, DglGraphSage, {"aggregator": "pool"}),
    "lstm": (GraphSage, DglGraphSage, {"aggregator": "lstm"}),
    "gcn": (Gcn, DglGcn, {}),
    "gat": (Gat, DglGat, {}),
    "gat-3-heads": (Gat, DglGat, {"heads": 3, "hidden": (6, 15)}),
}


@pytest.fixture(autouse=True)
def small_chunks(monkeypatch):
    monkeypatch.setattr("skysift_gnn.edges.CHUNK", 900)
    monkeypatch.setattr("skysift_gnn.lstm.CHUNK", 300)


def plain_dgl_layer(name, inputs, outputs):
    if name == "gcn":
        return dgl.nn.GraphConv(inputs, outputs, norm="right")
    if name.startswith("gat"):
        heads = NETWORKS[name][2].get("heads", 1)
        return dgl.nn.GATConv(inputs, outputs // heads, heads)
    return dgl.nn.SAGEConv(inputs, outputs, name)


@pytest.mark.parametrize("name", NETWORKS)
@pytest.mark.parametrize(
    ("stars", "sources", "inputs", "outputs", "first_layer"),
    [
        (60, 60, 6, 21, True),
        (60, 60, 20, 15, False),
        (30, 90, 7, 6, False),
    ],
)
def test_a_layer_matches_dgl_in_output_and_gradients(name, stars, sources, inputs, outputs, first_layer):
    random = np.random.default_rng(0)
    heard = [list(random.choice(sources, random.integers(6), replace=False)) for _ in range(stars)]
    table = np.array([row + [-1] * (5 - len(row)) for row in heard])
    ours, _, options = NETWORKS[name]
    model = ours(**options)
    pairs = [
        (int(source), star)
        for star, row in enumerate(heard)
        for source in ([star, *row] if model.self_loops else row or [star])
    ]
    graph = dgl.create_block(tuple(torch.tensor(pairs).T), num_src_nodes=sources, num_dst_nodes=stars)

    torch.manual_seed(0)
    oracle, layer = plain_dgl_layer(name, inputs, outputs), model.layer(inputs, outputs)
    for parameter in oracle.parameters():
        torch.nn.init.normal_(parameter, std=0.3)
    layer.load_state_dict(oracle.state_dict())
    h, pull = torch.randn(sources, inputs), torch.randn(stars, outputs) / stars**0.5

    def results(module, edges):
        features = h.clone().requires_grad_(not first_layer)
        output = module(edges, features).flatten(1)[:, :outputs]
        output.backward(pull)
        return {"output": output, "features": features.grad} | {
            name: parameter.grad for name, parameter in module.named_parameters()
        }

    found = results(layer, Edges(table, sources, model.self_loops, torch.device("cpu")))
    torch.testing.assert_close(found, results(oracle, graph), atol=1e-5, rtol=0)


@pytest.mark.parametrize("name", NETWORKS)
@pytest.mark.parametrize("batch_size", [64, "all"])
def test_both_engines_learn_the_same_network_and_read_each_other(name, batch_size):
    x = np.random.default_rng(0).normal(size=(260, 3))
    y, new = (x[:200, 0] > 0.5).astype(int), x[200:]
    context = FitContext(Task(("other", "rare")))
    sample = Sample(x[:200], y, np.arange(200), np.zeros(200, bool))
    graph = GmmMahalanobis(components=2, radius=0.9, candidate_radius=0.9, max_degree=5).build(
        sample, context
    )
    *engines, options = NETWORKS[name]
    options = {"hidden": (9, 3), "epochs": 2, "activation": "sigmoid", "batch_size": batch_size, **options}
    ours, theirs = (engine(**options) for engine in engines)
    states = [model.save(model.build(context).fit(sample.x, y, graph=graph)) for model in (ours, theirs)]

    expected = ours.load(states[0], context.task).decision_function(new, graph=graph)
    read_by_dgl, trained_by_dgl = (
        theirs.load(state, context.task).decision_function(new, graph=graph) for state in states
    )
    assert expected.std() > 1e-3
    np.testing.assert_allclose(read_by_dgl, expected, atol=1e-5)
    # Adam magnifies rounding errors in the gradients that are nearly zero.
    np.testing.assert_allclose(trained_by_dgl, expected, atol=2e-4)
