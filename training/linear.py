"""A frozen linear map with a low-rank update, made cheap to train on a CPU."""

import warnings
from typing import Any

import torch
from torch import Tensor


class Int8Matrix:
    """Computes x @ weight.T in 8 bits, about twice as fast as in floats.

    Activations are scaled per row, and weights have 7 bits so that AVX2 products cannot saturate.
    """

    def __init__(self, weight: Tensor) -> None:
        scale = weight.abs().amax(1).clamp_min(1e-12) / 63
        zero = torch.zeros(len(scale), dtype=torch.long)
        with warnings.catch_warnings(action="ignore"):  # Deprecated, but present in the pinned torch.
            packed = torch.quantize_per_channel(weight.contiguous(), scale.double(), zero, 0, torch.qint8)
            self.packed = torch.ops.quantized.linear_prepack(packed, None)

    def __call__(self, x: Tensor) -> Tensor:
        scale = torch.maximum(x.amax(1, True), -x.amin(1, True)).clamp_min_(1e-20) / 127
        product = torch.ops.quantized.linear_with_input_q_dq_qweight_dq_output_fp32
        return product(x * scale.reciprocal(), 1.0, 128, self.packed).mul_(scale)


class Linear:
    """One or more maps of the same input, side by side. Each may have its own update (a, b)."""

    def __init__(self, weight: Tensor, bias: Tensor, updates: list[tuple[Tensor, Tensor]]) -> None:
        self.weight, self.bias, self.updates = weight, bias, updates
        self.forward = Int8Matrix(weight)
        self.backward = Int8Matrix(weight.T) if updates else None

    def __call__(self, x: Tensor, exact: bool) -> Tensor:
        rows = x.reshape(-1, x.shape[-1])
        if exact or not self.updates:
            y = (rows @ self.weight.T if exact else self.forward(rows)).add_(self.bias)
            if self.updates:
                y = y + torch.cat([rows @ a.T @ b.T for a, b in self.updates], 1)
        else:
            a, b = zip(*self.updates, strict=True)
            y = _Product.apply(rows, torch.cat(a), torch.stack(b), self)
        return y.view(*x.shape[:-1], -1)


class _Product(torch.autograd.Function):
    """The 8-bit product plus the update. Rows without a gradient cost nothing on the way back."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, a: Tensor, b: Tensor, linear: Linear) -> Tensor:
        y = linear.forward(x).add_(linear.bias)
        low = x @ a.T
        for out, part, up in zip(y.chunk(len(b), 1), low.chunk(len(b), 1), b, strict=True):
            out.addmm_(part, up.T)
        ctx.save_for_backward(x, low, a, b)
        ctx.linear = linear
        return y

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, Tensor, Tensor, None]:
        x, low, a, b = ctx.saved_tensors
        live = grad.sum(1).ne(0).logical_or_(grad[:, -1].ne(0)).nonzero()[:, 0]
        grad = grad.index_select(0, live)
        grads, lows = grad.chunk(len(b), 1), low.index_select(0, live).chunk(len(b), 1)
        grad_low = torch.cat([part @ up for part, up in zip(grads, b, strict=True)], 1)
        grad_b = torch.stack([(down.T @ part).T for part, down in zip(grads, lows, strict=True)])
        grad_x = None
        if ctx.needs_input_grad[0]:
            grad_x = torch.zeros_like(x)
            if len(live):
                grad_x.index_copy_(0, live, ctx.linear.backward(grad).addmm_(grad_low, a))
        return grad_x, grad_low.T @ x.index_select(0, live), grad_b, None
