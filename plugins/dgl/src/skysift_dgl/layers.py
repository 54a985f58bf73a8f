"""DGL's layers, taking Skysift's edges."""

import os
from weakref import WeakKeyDictionary

from torch import Tensor

from skysift import InputError
from skysift_gnn.edges import Edges

# Without this, DGL reads its backend from a file in the user's home, and creates that file if it is missing.
os.environ["DGLBACKEND"] = "pytorch"

import dgl
from dgl.nn import GATConv, GraphConv, SAGEConv

_blocks: WeakKeyDictionary[Edges, dgl.DGLGraph] = WeakKeyDictionary()


def block(edges: Edges) -> dgl.DGLGraph:
    """Convert the edges to a cached DGL block. Each star's edges stay ordered nearest first, for the LSTM."""
    if edges not in _blocks:
        ends = edges.table[edges.present].long().cpu(), edges.present.nonzero()[:, 0].cpu()
        graph = dgl.create_block(ends, num_src_nodes=edges.sources, num_dst_nodes=edges.stars)
        try:
            _blocks[edges] = graph.to(edges.table.device)
        except dgl.DGLError as error:
            raise InputError(
                'model.device: this build of DGL cannot use the GPU. Set it to "cpu", or use the model '
                "without dgl- in its name."
            ) from error
    return _blocks[edges]


class SageLayer(SAGEConv):
    def forward(self, edges: Edges, h: Tensor) -> Tensor:
        return super().forward(block(edges), h)


class GcnLayer(GraphConv):
    def forward(self, edges: Edges, h: Tensor) -> Tensor:
        return super().forward(block(edges), h)


class GatLayer(GATConv):
    def forward(self, edges: Edges, h: Tensor) -> Tensor:
        return super().forward(block(edges), h).flatten(1)
