"""Adam, in batches, with early stopping."""

import copy
import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from skysift import InputError
from skysift_gnn.batches import Batch, TrainingGraph
from skysift_gnn.network import Network
from skysift_gnn.options import NetworkOptions


@dataclass(frozen=True)
class Validation:
    """Stars set aside from the training rows. They join the graph as pool stars do."""

    features: Tensor
    neighbours: np.ndarray
    y: Tensor


def losses(output: Tensor, y: Tensor) -> Tensor:
    """Each star's squared error, or its cross-entropy if `y` holds class numbers."""
    if y.is_floating_point():
        return (output[0] - y).square()
    if len(output) == 2:
        # For two classes this equals the cross-entropy, at a third of the cost.
        return functional.softplus((output[1] - output[0]) * (1 - 2 * y))
    return functional.cross_entropy(output[None], y[None], reduction="none")[0]


class Trainer:
    """Fits `network` in place."""

    def __init__(
        self,
        options: NetworkOptions,
        network: Network,
        graph: TrainingGraph,
        y: Tensor,
        weight: Tensor,
        seed: int,
    ) -> None:
        self.options, self.network, self.graph, self.y = options, network, graph, y
        self.weight = weight / weight.mean()
        self.random = np.random.default_rng(seed)
        self.optimiser = torch.optim.AdamW(
            network.parameters(), options.learning_rate, weight_decay=options.weight_decay, fused=True
        )
        self.averaged = copy.deepcopy(network) if options.average_weights else network
        if isinstance(options.batch_size, int):
            self.batch_size = options.batch_size
        else:
            self.batch_size = len(y) if options.batch_size == "all" else min(max(len(y) // 48, 32), 2048)
        self._steps = 0
        self._whole: tuple[Batch, Tensor, Tensor] | None = None

    def fit(self, validation: Validation | None) -> int:
        """Leave the best epoch's weights in the network, and return the number of epochs run."""
        best_loss, best_epoch, best_weights = math.inf, 0, None
        for epoch in range(1, self.options.epochs + 1):
            loss = self.epoch()
            if validation is not None:
                loss = self._validation_loss(validation)
            if loss < best_loss * (1 - self.options.tolerance):
                best_loss, best_epoch, best_weights = loss, epoch, copy.deepcopy(self.averaged.state_dict())
            if epoch - best_epoch >= self.options.patience:
                break
        if best_weights is None:
            raise InputError(
                'The network\'s loss overflowed. Lower model.learning_rate, or use model.scaling = "focused".'
            )
        self.network.load_state_dict(best_weights)
        return epoch

    def epoch(self) -> float:
        """One pass over the training stars. Returns their mean loss."""
        total = self.weight.new_zeros(())
        for batch, y, weight in self._batches():
            loss = losses(self.network(batch), y) @ weight
            self.optimiser.zero_grad()
            (loss / len(y)).backward()
            self.optimiser.step()
            self._update_average()
            total += loss.detach()
        return total.item() / len(self.y)

    def _batches(self) -> Iterator[tuple[Batch, Tensor, Tensor]]:
        fanout = self.options.fanout
        graph = self.graph if fanout == "all" else self.graph.sampled(fanout, self.random)
        if self._steps_per_epoch == 1:
            if self._whole is None or graph is not self.graph:
                self._whole = graph.whole(self._order), self.y[self._order], self.weight[self._order]
            yield self._whole
            return
        for rows in np.array_split(self.random.permutation(len(self.y)), self._steps_per_epoch):
            yield graph.around(graph.features[rows], graph.neighbours[rows]), self.y[rows], self.weight[rows]

    @cached_property
    def _order(self) -> np.ndarray:
        return self.graph.neighbours_together()

    @property
    def _steps_per_epoch(self) -> int:
        return math.ceil(len(self.y) / self.batch_size)

    @torch.no_grad()
    def _update_average(self) -> None:
        if self.averaged is not self.network:
            self._steps += 1
            share = 1 / min(self._steps, 3 * self._steps_per_epoch)
            for mean, latest in zip(self.averaged.parameters(), self.network.parameters(), strict=True):
                mean.lerp_(latest, share)

    @torch.no_grad()
    def _validation_loss(self, validation: Validation) -> float:
        batches = self.graph.for_scoring(
            validation.features, validation.neighbours, self.options.scored_neighbours
        )
        output = torch.cat([self.averaged(batch) for batch in batches], dim=1)
        if not self.y.is_floating_point():
            # Class weights and SMOTE change the class priors in training. Shift the logits to the priors of
            # the validation stars.
            training_counts = self.y.bincount(self.weight, minlength=len(output))
            validation_counts = validation.y.bincount(minlength=len(output))
            output += torch.log((validation_counts + 1) / (training_counts + 1))[:, None]
        return losses(output, validation.y).mean().item()
