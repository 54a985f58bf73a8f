"""The three networks. torch is imported only when one is fitted or loaded."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self

from pydantic import PositiveInt, model_validator

from skysift import FitContext, FitInput, State, Task
from skysift_gnn.options import NetworkOptions

if TYPE_CHECKING:
    from torch import nn

    from skysift_gnn.estimator import FittedNetwork, NetworkEstimator


class GraphNetwork(NetworkOptions):
    """Graph layers, then one dense layer. A subclass supplies the graph layer."""

    def fit_inputs(self) -> set[FitInput]:
        inputs: set[FitInput] = {"graph", "sample_weight"}
        return inputs | {"validation"} if self.stop_on == "validation" else inputs

    def build(self, context: FitContext) -> "NetworkEstimator":
        from skysift_gnn.estimator import NetworkEstimator

        return NetworkEstimator(self, context)

    def save(self, estimator: "NetworkEstimator") -> State:
        return estimator.state

    def load(self, state: State, task: Task) -> "FittedNetwork":
        from skysift_gnn.estimator import FittedNetwork

        return FittedNetwork(self, state, task)


class GraphSage(GraphNetwork):
    """GraphSAGE: each layer weighs a star's own features beside an aggregate of its neighbours'."""

    self_loops: ClassVar[bool] = False
    search_space: ClassVar[Mapping[str, Any]] = {**GraphNetwork.search_space, "aggregator": ["mean", "pool"]}

    aggregator: Literal["mean", "pool", "lstm"] = "mean"
    """How neighbours are combined. The LSTM reads them nearest first, so its scores are repeatable."""

    @property
    def scored_neighbours(self) -> int | None:
        """The mean aggregator scores with all neighbours, as a sample's mean only estimates their mean."""
        return None if self.aggregator == "mean" else super().scored_neighbours

    def layer(self, inputs: int, outputs: int) -> "nn.Module":
        from skysift_gnn.layers import SageLayer

        return SageLayer(inputs, outputs, self.aggregator)


class Gcn(GraphNetwork):
    """A graph convolutional network: each layer averages a star with its neighbours."""

    def layer(self, inputs: int, outputs: int) -> "nn.Module":
        from skysift_gnn.layers import GcnLayer

        return GcnLayer(inputs, outputs)


class Gat(GraphNetwork):
    """A graph attention network: each layer learns how much to weigh a star and each of its neighbours."""

    heads: PositiveInt = 1
    """Attention heads. They share each layer's units equally."""

    @model_validator(mode="after")
    def _heads_divide_units(self) -> Self:
        if any(units % self.heads for units in self.hidden):
            raise ValueError(
                f"{self.heads} heads cannot share {list(self.hidden)} hidden units equally. "
                f"Make each a multiple of {self.heads}."
            )
        return self

    def layer(self, inputs: int, outputs: int) -> "nn.Module":
        from skysift_gnn.layers import GatLayer

        return GatLayer(inputs, outputs, self.heads)
