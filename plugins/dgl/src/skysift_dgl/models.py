"""The `gnn` plugin's options, trainer and stored state, with DGL's layers in place of its own."""

from typing import TYPE_CHECKING, Literal

from pydantic import BaseModel

from skysift_gnn.models import Gat, Gcn, GraphSage

if TYPE_CHECKING:
    from torch import nn


class OnCpu(BaseModel, use_attribute_docstrings=True):
    device: Literal["auto", "cpu", "cuda"] = "cpu"
    """Where to train. DGL's wheels on PyPI have no GPU code, so "cuda" needs a CUDA build of DGL too."""


class DglGraphSage(OnCpu, GraphSage):
    """GraphSAGE on DGL's `SAGEConv`."""

    def layer(self, inputs: int, outputs: int) -> "nn.Module":
        from skysift_dgl.layers import SageLayer

        return SageLayer(inputs, outputs, self.aggregator)


class DglGcn(OnCpu, Gcn):
    """A graph convolutional network on DGL's `GraphConv`."""

    def layer(self, inputs: int, outputs: int) -> "nn.Module":
        from skysift_dgl.layers import GcnLayer

        return GcnLayer(inputs, outputs, norm="right")


class DglGat(OnCpu, Gat):
    """A graph attention network on DGL's `GATConv`."""

    def layer(self, inputs: int, outputs: int) -> "nn.Module":
        from skysift_dgl.layers import GatLayer

        return GatLayer(inputs, outputs // self.heads, self.heads)
