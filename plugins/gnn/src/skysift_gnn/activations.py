"""The paper's five activations. Each may overwrite its argument."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional


def sgn(z: Tensor) -> Tensor:
    """1 above zero, else -1, with the gradient of a ramp between them (a straight-through estimator)."""
    ramp = z.clamp(-1, 1)
    return torch.where(z > 0, 1.0, -1.0) + (ramp - ramp.detach())


class _Relu(torch.autograd.Function):
    """ReLU that works in place in both passes. Allocating a new gradient costs more than the arithmetic."""

    @staticmethod
    def forward(ctx: Any, z: Tensor) -> Tensor:
        ctx.mark_dirty(z.relu_())
        ctx.save_for_backward(z)
        return z

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> Tensor:
        return torch.ops.aten.threshold_backward(gradient, *ctx.saved_tensors, 0, grad_input=gradient)


relu = _Relu.apply

ACTIVATIONS: dict[str, Callable[[Tensor], Tensor]] = {
    "relu": relu,
    "sigmoid": torch.sigmoid_,
    "tanh": torch.tanh_,
    "softplus": functional.softplus,
    "sgn": sgn,
}
