"""Graph layers, then a dense layer."""

from itertools import pairwise

import torch
from torch import Tensor, nn

from skysift_gnn.activations import ACTIVATIONS
from skysift_gnn.batches import Batch
from skysift_gnn.layers import weight_for
from skysift_gnn.options import NetworkOptions


class Network(nn.Module):
    def __init__(self, options: NetworkOptions, inputs: int, outputs: int, seed: int = 0) -> None:
        super().__init__()
        self.activation = options.activation
        self.layers = nn.ModuleList(options.layer(*sizes) for sizes in pairwise([inputs, *options.hidden]))
        self.dense = nn.Linear(options.hidden[-1], outputs)
        # Initialise the parameters here, in order of name, so that a seed gives the same weights with our
        # layers and with DGL's.
        generator = torch.Generator().manual_seed(seed)
        for _, parameter in sorted(self.named_parameters()):
            if parameter.dim() == 1:
                nn.init.zeros_(parameter)
            else:
                nn.init.xavier_uniform_(parameter.flatten(0, -2), generator=generator)

    def forward(self, batch: Batch) -> Tensor:
        """Return an array of shape (outputs, stars). Softmax is several times faster in that layout."""
        all_edges, h = batch
        for layer, edges in zip(self.layers, all_edges, strict=True):
            h = ACTIVATIONS[self.activation](layer(edges, h))
        return torch.addmm(
            self.dense.bias[:, None], weight_for(h, self.dense.weight.T, 1).T.contiguous(), h.T
        )
