"""The options that every graph network has."""

from abc import abstractmethod
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, ClassVar, Literal

from pydantic import Field, PositiveFloat, PositiveInt

from skysift import Model

if TYPE_CHECKING:
    from torch import nn


class NetworkOptions(Model):
    """What building and training a network need to know."""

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
    """The number of stars in each step. `auto` uses 1/48 of the training stars, limited to 32 to 2,048."""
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
    """The smallest relative fall in the loss that counts as an improvement."""
    stop_on: Literal["validation", "training"] = "validation"
    """The loss that early stopping watches: that of held-aside validation stars, or of the training rows."""
    device: Literal["auto", "cpu", "cuda"] = "auto"
    """Where to train. `auto` takes a CUDA GPU if there is one. Scoring always runs on the CPU."""
    threads: int = Field(1, ge=1, le=256)
    """CPU threads for training. More threads help only with large batches, and change the rounding."""

    @abstractmethod
    def layer(self, inputs: int, outputs: int) -> "nn.Module":
        """A module that maps `(edges, the sources' features)` to the stars' features."""

    @property
    def scored_neighbours(self) -> int | None:
        """How many neighbours to use in scoring, or None for all. By default, as many as in training."""
        return None if self.fanout == "all" else self.fanout
