"""An LSTM over each star's neighbours, for few features and many stars.

`nn.LSTM` vectorises over the features. Here the stars lie along the last axis, a cache-sized chunk at a
time, and one sigmoid serves all four gates: tanh(z) = 2 sigmoid(2z) - 1, at a third of torch's cost for tanh.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

# Hidden values in a chunk: few enough for the cache, and enough for torch to share among threads.
CHUNK = 2**16


def last_state(lstm: nn.LSTM, neighbours: Tensor, degree: Tensor) -> Tensor:
    """The hidden state of star `i` once it has read `neighbours[i, :degree[i]]`."""
    from_input, from_state, input_bias, state_bias = lstm.parameters()
    bias = input_bias + state_bias
    admit, forget, news, emit = torch.column_stack([from_input, from_state, bias]).chunk(4)
    weight = torch.cat([admit, forget, 2 * news, emit])
    return _LastState.apply(neighbours, degree, weight, torch.is_grad_enabled())


def _empty(like: Tensor, *shape: int) -> Tensor:
    """numpy asks the system for huge pages, and so spares a gigabyte's worth of page faults an epoch."""
    return (
        torch.from_numpy(np.empty(shape, like.detach().numpy().dtype))
        if like.is_cpu
        else like.new_empty(shape)
    )


def _as_tanh(sigmoid: Tensor) -> Tensor:
    return sigmoid.mul(2).sub_(1)


class _Pass:
    """One chunk's way through the LSTM. Each tensor it keeps is steps by units by stars."""

    def __init__(self, neighbours: Tensor, degree: Tensor, weight: Tensor) -> None:
        (stars, _, units), steps = neighbours.shape, int(degree.max())
        self.degree, self.units = degree, units
        # What the gates read at each step: a neighbour, the hidden state, and 1 for the bias.
        self.read = _empty(neighbours, steps + 1, 2 * units + 1, stars)
        self.read[:steps, :units] = neighbours[:, :steps].permute(1, 2, 0)
        self.read[:, -1] = 1
        hidden = self.read[:, units:-1]
        self.gates = _empty(neighbours, steps, 4 * units, stars)
        self.cell = _empty(neighbours, steps + 1, units, stars)
        hidden[0] = self.cell[0] = 0
        for step in range(steps):
            gates = torch.mm(weight, self.read[step], out=self.gates[step]).sigmoid_()
            admit, forget, news, emit = gates.chunk(4)
            torch.mul(forget, self.cell[step], out=self.cell[step + 1]).addcmul_(admit, _as_tanh(news))
            torch.mul(emit, self._shown(step), out=hidden[step + 1])
        self.result = hidden[degree, :, torch.arange(stars, device=degree.device)]

    def _shown(self, step: int) -> Tensor:
        return _as_tanh(self.cell[step + 1].mul(2).sigmoid_())

    def back(self, gradient: Tensor, weight: Tensor, to_weight: Tensor, to_neighbours: Tensor) -> None:
        """Backpropagate through the steps, into `to_weight` and `to_neighbours`."""
        gradient = gradient.T.contiguous()
        to_hidden, to_cell = torch.zeros_like(gradient), torch.zeros_like(gradient)
        to_gates = torch.empty_like(self.gates[0])
        to_admit, to_forget, to_news, to_emit = to_gates.chunk(4)
        to_neighbours[:, len(self.gates) :] = 0
        for step in reversed(range(len(self.gates))):
            admit, forget, news, emit = self.gates[step].chunk(4)
            shown = self._shown(step)
            to_hidden.addcmul_(gradient, (self.degree == step + 1).to(gradient.dtype))
            to_cell += torch.ops.aten.tanh_backward(to_hidden * emit, shown)
            torch.mul(to_cell, _as_tanh(news), out=to_admit)
            torch.mul(to_cell, self.cell[step], out=to_forget)
            torch.mul(to_cell, admit, out=to_news).mul_(2)
            torch.mul(to_hidden, shown, out=to_emit)
            to_cell *= forget
            to_sums = torch.ops.aten.sigmoid_backward(to_gates, self.gates[step])
            to_weight.addmm_(to_sums, self.read[step].T)
            to_neighbour, to_hidden = (weight[:, :-1].T @ to_sums).split(self.units)
            to_neighbours[:, step] = to_neighbour.T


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
        to_weight, to_neighbours = torch.zeros_like(weight), _empty(weight, *ctx.shape)
        for done, part, to_part in zip(
            ctx.passes, gradient.split(ctx.step), to_neighbours.split(ctx.step), strict=True
        ):
            done.back(part, weight, to_weight, to_part)
        ctx.passes.clear()
        return to_neighbours, None, to_weight, None
