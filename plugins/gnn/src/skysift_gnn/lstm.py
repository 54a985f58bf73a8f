"""An LSTM over each star's neighbours, for few features and many stars.

`nn.LSTM` vectorises over the features. This version vectorises over the stars, which lie along the last axis,
and works in chunks that fit the CPU cache. One sigmoid call serves all four gates, using tanh(z) = 2
sigmoid(2z) - 1, which costs a third as much as torch's tanh.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

# The number of hidden values in a chunk. It fits the CPU cache, yet is large enough for torch to use threads.
CHUNK = 2**16


def last_state(lstm: nn.LSTM, neighbours: Tensor, degree: Tensor) -> Tensor:
    """The hidden state of star `i` once it has read `neighbours[i, :degree[i]]`."""
    from_input, from_state, input_bias, state_bias = lstm.parameters()
    bias = input_bias + state_bias
    in_gate, forget_gate, candidate, out_gate = torch.column_stack([from_input, from_state, bias]).chunk(4)
    weight = torch.cat([in_gate, forget_gate, 2 * candidate, out_gate])
    return _LastState.apply(neighbours, degree, weight, torch.is_grad_enabled())


def _empty(like: Tensor, *shape: int) -> Tensor:
    """Allocate CPU tensors through numpy, which requests huge pages.

    This avoids the page faults of about a gigabyte of fresh memory in every epoch.
    """
    return (
        torch.from_numpy(np.empty(shape, like.detach().numpy().dtype))
        if like.is_cpu
        else like.new_empty(shape)
    )


def _as_tanh(sigmoid: Tensor) -> Tensor:
    return sigmoid.mul(2).sub_(1)


class _Pass:
    """The forward pass of one chunk. Tensors kept for backpropagation have shape (steps, units, stars)."""

    def __init__(self, neighbours: Tensor, degree: Tensor, weight: Tensor) -> None:
        (stars, _, units), steps = neighbours.shape, int(degree.max())
        self.degree, self.units = degree, units
        # The input to the gates at each step: a neighbour's features, the hidden state, and 1 for the bias.
        self.read = _empty(neighbours, steps + 1, 2 * units + 1, stars)
        self.read[:steps, :units] = neighbours[:, :steps].permute(1, 2, 0)
        self.read[:, -1] = 1
        hidden = self.read[:, units:-1]
        self.gates = _empty(neighbours, steps, 4 * units, stars)
        self.cell = _empty(neighbours, steps + 1, units, stars)
        hidden[0] = self.cell[0] = 0
        for step in range(steps):
            gates = torch.mm(weight, self.read[step], out=self.gates[step]).sigmoid_()
            in_gate, forget_gate, candidate, out_gate = gates.chunk(4)
            torch.mul(forget_gate, self.cell[step], out=self.cell[step + 1]).addcmul_(
                in_gate, _as_tanh(candidate)
            )
            torch.mul(out_gate, self._cell_tanh(step), out=hidden[step + 1])
        self.result = hidden[degree, :, torch.arange(stars, device=degree.device)]

    def _cell_tanh(self, step: int) -> Tensor:
        return _as_tanh(self.cell[step + 1].mul(2).sigmoid_())

    def backward(
        self, gradient: Tensor, weight: Tensor, grad_weight: Tensor, grad_neighbours: Tensor
    ) -> None:
        """Backpropagate through the steps, into `grad_weight` and `grad_neighbours`."""
        gradient = gradient.T.contiguous()
        grad_hidden, grad_cell = torch.zeros_like(gradient), torch.zeros_like(gradient)
        grad_gates = torch.empty_like(self.gates[0])
        grad_in_gate, grad_forget_gate, grad_candidate, grad_out_gate = grad_gates.chunk(4)
        grad_neighbours[:, len(self.gates) :] = 0
        for step in reversed(range(len(self.gates))):
            in_gate, forget_gate, candidate, out_gate = self.gates[step].chunk(4)
            cell_tanh = self._cell_tanh(step)
            grad_hidden.addcmul_(gradient, (self.degree == step + 1).to(gradient.dtype))
            grad_cell += torch.ops.aten.tanh_backward(grad_hidden * out_gate, cell_tanh)
            torch.mul(grad_cell, _as_tanh(candidate), out=grad_in_gate)
            torch.mul(grad_cell, self.cell[step], out=grad_forget_gate)
            torch.mul(grad_cell, in_gate, out=grad_candidate).mul_(2)
            torch.mul(grad_hidden, cell_tanh, out=grad_out_gate)
            grad_cell *= forget_gate
            grad_sums = torch.ops.aten.sigmoid_backward(grad_gates, self.gates[step])
            grad_weight.addmm_(grad_sums, self.read[step].T)
            grad_neighbour, grad_hidden = (weight[:, :-1].T @ grad_sums).split(self.units)
            grad_neighbours[:, step] = grad_neighbour.T


class _LastState(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, neighbours: Tensor, degree: Tensor, weight: Tensor, training: bool) -> Tensor:
        ctx.save_for_backward(weight)
        ctx.shape, ctx.passes = neighbours.shape, []
        ctx.step = CHUNK // neighbours.shape[2] + 1 if degree.is_cpu else len(degree)
        results = []
        for chunk in zip(neighbours.split(ctx.step), degree.split(ctx.step), strict=True):
            done = _Pass(*chunk, weight=weight)
            results.append(done.result)
            if training:
                ctx.passes.append(done)
        return torch.cat(results)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None, Tensor, None]:
        (weight,) = ctx.saved_tensors
        grad_weight, grad_neighbours = torch.zeros_like(weight), _empty(weight, *ctx.shape)
        for done, part, grad_part in zip(
            ctx.passes, gradient.split(ctx.step), grad_neighbours.split(ctx.step), strict=True
        ):
            done.backward(part, weight, grad_weight, grad_part)
        ctx.passes.clear()
        return grad_neighbours, None, grad_weight, None
