"""The options of the three networks. torch is imported only when one is fitted or loaded."""

from abc import abstractmethod
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self

from pydantic import Field, PositiveFloat, PositiveInt, model_validator

from skysift import FitContext, FitInput, Model, State, Task

if TYPE_CHECKING:
    from torch import nn

    from skysift_gnn.estimator import FittedNetwork, NetworkEstimator


class GraphNetwork(Model):
    """Graph layers, then one dense layer. A subclass supplies the graph layer."""

    default_graph: ClassVar[str] = "knn-graph"
    self_loops: ClassVar[bool] = True
    """Whether the layer needs each star among its own neighbours."""
    search_space: ClassVar[Mapping[str, Any]] = {
        "hidden": [[20, 16], [32, 32], [64, 32], [128, 64]],
        "activation": ["relu", "tanh", "softplus"],
        "learning_rate": (1e-3, 3e-2, "log"),
        "weight_decay": (1e-4, 0.3, "log"),
    }

    hidden: tuple[PositiveInt, ...] = Field((32, 32), min_length=1)
    """The units of each graph layer."""
    activation: Literal["relu", "sigmoid", "tanh", "softplus", "sgn"] = "relu"
    """`sgn` has no gradient, so it trains with a straight-through estimator."""
    scaling: Literal["focused", "standard", "none"] = "focused"
    """`focused` gives the features and their principal components in units of the rare class's spread."""
    fanout: PositiveInt | Literal["all"] = 2
    """How many of a star's neighbours are sampled in each epoch. Scoring takes as many of the nearest,
    except that GraphSAGE's `mean` takes them all.
    """
    batch_size: PositiveInt | Literal["auto", "all"] = "auto"
    """Stars in each step. `auto` is 1/48 of them, within 32 to 2,048."""
    learning_rate: PositiveFloat = 0.007
    """Adam's step size."""
    weight_decay: float = Field(0.01, ge=0)
    """Decoupled weight decay, as in AdamW. Zero gives plain Adam."""
    average_weights: bool = True
    """Keep a running mean of the weights over about three epochs, which smooths out the batches' noise."""
    epochs: PositiveInt = 200
    """The most passes over the training stars."""
    patience: PositiveInt = 8
    """Stop when the loss has not fallen for this many epochs, and keep the best weights."""
    tolerance: float = Field(0.002, ge=0, lt=1)
    """A fall of less than this share of the loss does not count."""
    stop_on: Literal["validation", "training"] = "validation"
    """Whose loss is watched: that of stars set aside from the training rows, or of the rows being fitted."""
    device: Literal["auto", "cpu", "cuda"] = "auto"
    """Where to train. `auto` takes a CUDA GPU if there is one. Scoring always runs on the CPU."""
    threads: int = Field(1, ge=1, le=256)
    """CPU threads for training. More help only with large batches, and change the weights' last digits."""

    @abstractmethod
    def layer(self, inputs: int, outputs: int) -> "nn.Module":
        """A module that maps `(edges, the sources' features)` to the stars' features."""

    @property
    def scored_neighbours(self) -> int | None:
        """How many neighbours count in a score, or None for all. A layer expects as many as it trained on."""
        return None if self.fanout == "all" else self.fanout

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
        """A sample's mean only estimates the mean of all, so that aggregator scores with every neighbour."""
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
