"""The graphs and networks against scikit-learn and DGL, on simulated stars.

Name some of `epochs`, `fit`, `build` and `million` to run only those.
"""

import os
import resource
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

os.environ["DGLBACKEND"] = "pytorch"

import dgl
import numpy as np
import torch
from sklearn.metrics import average_precision_score
from sklearn.mixture import GaussianMixture
from sklearn.neighbors import BallTree
from torch.nn import functional

from skysift.data.fitting import FitContext, Sample
from skysift.data.task import Task
from skysift.tables import available_cores
from skysift_demo.photometry import simulate_photometry
from skysift_gnn.batches import TrainingGraph
from skysift_gnn.models import Gat, Gcn, GraphSage
from skysift_gnn.network import Network
from skysift_gnn.training import Trainer
from skysift_graphs.knn import KnnGraph
from skysift_graphs.mixture_graph import GmmMahalanobis

PAPER_SIZE = 86_084
CONTEXT = FitContext(Task(("other", "hot subdwarf")), threads=available_cores())
FULL_BATCH = {"hidden": (20, 15), "batch_size": "all", "fanout": "all", "average_weights": False}
NETWORKS = {
    "mean": (GraphSage(**FULL_BATCH), lambda *sizes: dgl.nn.SAGEConv(*sizes, "mean")),
    "pool": (GraphSage(aggregator="pool", **FULL_BATCH), lambda *sizes: dgl.nn.SAGEConv(*sizes, "pool")),
    "lstm": (GraphSage(aggregator="lstm", **FULL_BATCH), lambda *sizes: dgl.nn.SAGEConv(*sizes, "lstm")),
    "gcn": (Gcn(**FULL_BATCH), lambda *sizes: dgl.nn.GraphConv(*sizes, norm="right")),
    "gat": (Gat(**FULL_BATCH), lambda *sizes: dgl.nn.GATConv(*sizes, num_heads=1)),
}


def simulated(stars: int, seed: int) -> Sample:
    """Six magnitudes, all measured; 6% are hot subdwarfs."""
    table = simulate_photometry(stars + stars // 4, 0.06, seed)
    bands = [name for name in table.column_names if name.lower().endswith("mag")]
    assert len(bands) == 6, bands
    x = np.column_stack([table[band].to_numpy() for band in bands]).astype(float)
    rows = np.flatnonzero(((x > 0) & (x < 40)).all(axis=1))[:stars]
    y = (table["kind"].to_numpy() == "hot subdwarf").astype(int)
    return Sample(x[rows], y[rows], np.arange(stars), np.zeros(stars, bool))


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def standard(x: np.ndarray, training: np.ndarray) -> torch.Tensor:
    return torch.tensor((x - training.mean(axis=0)) / training.std(axis=0), dtype=torch.float32)


def dgl_graph(neighbours: np.ndarray) -> dgl.DGLGraph:
    star, slot = np.nonzero(neighbours >= 0)
    return dgl.graph((neighbours[star, slot].astype(np.int64), star), num_nodes=len(neighbours))


class DglScript(torch.nn.Module):
    """The paper's 6-20-15-2 network, as DGL's tutorials would write it."""

    def __init__(self, layer: Callable, graph: dgl.DGLGraph, x: torch.Tensor, y: np.ndarray) -> None:
        super().__init__()
        torch.manual_seed(0)
        self.first, self.second, self.dense = layer(6, 20), layer(20, 15), torch.nn.Linear(15, 2)
        self.graph, self.x, self.y = graph, x, torch.tensor(y)
        self.optimiser = torch.optim.Adam(self.parameters(), lr=0.01)

    def forward(self, graph: dgl.DGLGraph, x: torch.Tensor) -> torch.Tensor:
        h = self.first(graph, x).flatten(1).relu()
        return self.dense(self.second(graph, h).flatten(1).relu())

    def epoch(self) -> None:
        self.optimiser.zero_grad()
        functional.cross_entropy(self(self.graph, self.x), self.y).backward()
        self.optimiser.step()


def epochs() -> None:
    sample = simulated(PAPER_SIZE, 0)
    neighbours, x = KnnGraph().build(sample, CONTEXT).neighbours, standard(sample.x, sample.x)
    plain = dgl_graph(neighbours)
    for name, (model, layer) in NETWORKS.items():
        graph = TrainingGraph(x, neighbours, 2, model.self_loops)
        ours = Trainer(model, Network(model, 6, 2), graph, torch.tensor(sample.y), torch.ones(len(x)), seed=0)
        theirs = DglScript(layer, dgl.add_self_loop(plain) if model.self_loops else plain, x, sample.y)
        # Runs of epochs take turns, so that a slow spell of the machine falls on both. The first warms up.
        rounds, run = {"lstm": (4, 1), "gat": (6, 3)}.get(name, (8, 6))
        times = [
            [[seconds(side.epoch) for _ in range(run)] for side in (ours, theirs)] for _ in range(rounds)
        ]
        our_time, their_time = 1000 * np.median(times[1:], axis=(0, 2))
        print(f"epoch, {name}: {our_time:.1f} ms, DGL {their_time:.1f} ms, {their_time / our_time:.2f}x")


def default_fit(sample: Sample, test: Sample) -> tuple[float, float, int]:
    """Seconds for the graph and the fit, average precision on `test`, and epochs."""
    model, aside = GraphSage(device="cpu"), np.arange(len(sample)) % 20 < 3
    started = time.perf_counter()
    fitted = sample.take(~aside)
    graph = KnnGraph().build(fitted, CONTEXT)
    estimator = model.build(CONTEXT)
    state = model.save(estimator.fit(fitted.x, fitted.y, graph, (sample.x[aside], sample.y[aside])))
    taken = time.perf_counter() - started
    score = model.load(state, CONTEXT.task).decision_function(test.x, graph)
    return taken, average_precision_score(test.y, score), state["epochs"]


def fit() -> None:
    sample, test = simulated(PAPER_SIZE, 0), simulated(100_000, 1)
    graph, x = KnnGraph().build(sample, CONTEXT), standard(np.vstack([sample.x, test.x]), sample.x)
    script = DglScript(NETWORKS["mean"][1], dgl_graph(graph.neighbours), x[:PAPER_SIZE], sample.y)
    their_time = sum(seconds(script.epoch) for _ in range(1500))
    with torch.no_grad():
        logits = script(dgl_graph(np.vstack([graph.neighbours, graph.link(test.x)])), x)[PAPER_SIZE:]
    precision = average_precision_score(test.y, logits[:, 1] - logits[:, 0])
    print(f"fit, DGL: {their_time:.1f} s, average precision {precision:.4f}")
    taken, precision, count = default_fit(sample, test)
    print(f"fit: {taken:.1f} s, average precision {precision:.4f}, {count} epochs, {their_time / taken:.1f}x")


def ball_trees(x: np.ndarray) -> None:
    mixture = GaussianMixture(6, random_state=0)
    component = mixture.fit_predict(x)

    def link(number: int) -> None:
        members = x[component == number]
        tree = BallTree(members, metric="mahalanobis", V=mixture.covariances_[number])
        tree.query_radius(members, 0.35 if number else 0.15)

    with ThreadPoolExecutor(CONTEXT.threads) as pool:
        list(pool.map(link, range(6)))


def build() -> None:
    sample = simulated(PAPER_SIZE, 0)
    ours = np.median([seconds(lambda: GmmMahalanobis().build(sample, CONTEXT)) for _ in range(3)])
    theirs = seconds(lambda: ball_trees(sample.x))
    print(f"build: {ours:.2f} s, scikit-learn {theirs:.1f} s, {theirs / ours:.1f}x")


def million() -> None:
    sample = simulated(1_000_000, 0)
    print(f"million, mixture graph: {seconds(lambda: GmmMahalanobis().build(sample, CONTEXT)):.0f} s")
    taken, precision, count = default_fit(sample, simulated(100_000, 1))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
    print(f"million, fit: {taken:.0f} s, average precision {precision:.4f}, {count} epochs, {peak:.2f} GB")


PARTS = {part.__name__: part for part in (epochs, fit, build, million)}

if __name__ == "__main__":
    if len(sys.argv) == 2:
        PARTS[sys.argv[1]]()
    else:
        # A process each, so that one part's memory is not counted in another's.
        for part in sys.argv[1:] or PARTS:
            subprocess.run([sys.executable, __file__, part], check=True)
