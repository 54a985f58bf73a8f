"""Adapts a network to the pipeline, which fits it on arrays and a graph and stores it as arrays."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Self

import numpy as np
import torch

from skysift import FitContext, InputError, StarGraph, State, Task
from skysift_gnn.batches import TrainingGraph
from skysift_gnn.inputs import Inputs
from skysift_gnn.network import Network
from skysift_gnn.options import NetworkOptions
from skysift_gnn.training import Trainer, Validation


def choose_device(wanted: str) -> torch.device:
    if wanted == "cpu":
        return torch.device("cpu")
    if wanted == "cuda" and not torch.cuda.is_available():
        raise InputError(
            f'model.device is "cuda", but torch {torch.__version__} finds no CUDA GPU. '
            'Set it to "cpu" or "auto", or install a CUDA build of torch on a machine with a GPU.'
        )
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


@contextmanager
def torch_threads(count: int) -> Iterator[None]:
    before = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        yield
    finally:
        torch.set_num_threads(before)


class NetworkEstimator:
    """Trains a network. `FittedNetwork` scores stars using the resulting `state`."""

    state: State

    def __init__(self, options: NetworkOptions, context: FitContext) -> None:
        self.options, self.context = options, context
        self.device = choose_device(options.device)

    def fit(
        self,
        x: np.ndarray,
        y: np.ndarray,
        graph: StarGraph,
        validation: tuple[np.ndarray, np.ndarray] | None = None,
        sample_weight: np.ndarray | None = None,
    ) -> Self:
        options, classes, seed = self.options, self.context.task.classes, self.context.seed
        inputs = Inputs.learn(x, y, self.context.task, options.scaling)
        centre, spread = (0.0, 1.0) if classes else (float(y.mean()), float(y.std()) or 1.0)

        def tensor(values: np.ndarray, dtype: torch.dtype = torch.float32) -> torch.Tensor:
            return torch.tensor(values, dtype=dtype, device=self.device)

        def targets(values: np.ndarray) -> torch.Tensor:
            return tensor(values, torch.int64) if classes else tensor((values - centre) / spread)

        features = inputs.apply(x)
        weight = np.ones(len(y)) if sample_weight is None else sample_weight
        watched = None
        if validation:
            aside, their_y = validation
            watched = Validation(tensor(inputs.apply(aside)), graph.link(aside), targets(their_y))
        with torch_threads(options.threads):
            network = Network(options, features.shape[1], len(classes) or 1, seed).to(self.device)
            stars = TrainingGraph(tensor(features), graph.neighbours, len(options.hidden), options.self_loops)
            epochs = Trainer(options, network, stars, targets(y), tensor(weight), seed).fit(watched)
        self.state = {
            "weights": {name: value.cpu().numpy() for name, value in network.state_dict().items()},
            "inputs": inputs.save(),
            "features": features,
            "centre": centre,
            "spread": spread,
            "epochs": epochs,
        }
        return self


class FittedNetwork:
    """Scores new stars. Each is linked only to training stars, never to other new stars.

    It computes in double precision and rounds to single, so that scores do not depend on the batch size,
    which changes the last digits of a matrix product.
    """

    def __init__(self, options: NetworkOptions, state: State, task: Task) -> None:
        self.options, self.task = options, task
        self.inputs = Inputs.load(state["inputs"])
        self.features = state["features"].astype(np.float64)
        self.centre, self.spread = state["centre"], state["spread"]
        self.network = Network(options, self.features.shape[1], len(task.classes) or 1).double()
        self.network.load_state_dict({name: torch.tensor(value) for name, value in state["weights"].items()})

    def decision_function(self, x: np.ndarray, graph: StarGraph) -> np.ndarray:
        """The margin between the two classes' logits; with more classes, a logit for each."""
        logits = self._output(x, graph)
        return _rounded(logits[1] - logits[0] if self.task.kind == "binary" else logits.T)

    def predict(self, x: np.ndarray, graph: StarGraph) -> np.ndarray:
        return _rounded(self._output(x, graph)[0]) * self.spread + self.centre

    @torch.no_grad()
    def _output(self, x: np.ndarray, graph: StarGraph) -> np.ndarray:
        if not len(x):
            return np.empty((self.network.dense.out_features, 0))
        depth, self_loops = len(self.options.hidden), self.options.self_loops
        stars = TrainingGraph(torch.from_numpy(self.features), graph.neighbours, depth, self_loops)
        features = torch.from_numpy(self.inputs.apply(x)).double()
        batches = stars.for_scoring(features, graph.link(x), self.options.scored_neighbours)
        # Use one thread, because a scan's workers already occupy every core.
        with torch_threads(1):
            return torch.cat([self.network(batch) for batch in batches], dim=1).numpy()


def _rounded(values: np.ndarray) -> np.ndarray:
    return values.astype(np.float32).astype(np.float64)
