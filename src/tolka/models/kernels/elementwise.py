"""Dropout and the residual sum in one pass, with or without RMSNorm; and SwiGLU."""

import math
from typing import Any

import torch
from torch import Tensor

from tolka.models.architecture import NORM_EPSILON
from tolka.models.kernels.lanes import (
    LANES,
    Flat,
    exp,
    flat,
    if_positive,
    kernel,
    load,
    splat,
    store,
    total,
    uniform,
)


@kernel
def _add_norm(
    stream: Flat, update: Flat, gain: Flat, rate: float, seed: int, summed: Flat, normed: Flat
) -> None:
    width = gain.size
    kept = splat(1 / (1 - rate))
    for row in range(0, update.size, width):
        squares = splat(0)
        for i in range(row, row + width, LANES):
            x = load(update, i)
            if rate:
                x = x * if_positive(rate - uniform(seed, i), splat(0), kept)
            if stream.size:
                x += load(stream, i)
            store(summed, i, x)
            squares += x * x
        scale = 1 / math.sqrt(total(squares) / width + NORM_EPSILON)
        for i in range(0, width, LANES):
            store(normed, row + i, load(summed, row + i) * scale * load(gain, i))


@kernel
def _add_norm_backward(
    summed: Flat,
    gain: Flat,
    rate: float,
    seed: int,
    d_summed: Flat,
    d_normed: Flat,
    d_stream: Flat,
    d_update: Flat,
    d_gain: Flat,
) -> None:
    width = gain.size
    kept = splat(1 / (1 - rate))
    for row in range(0, summed.size, width):
        squares = along = splat(0)
        for i in range(0, width, LANES):
            x = load(summed, row + i)
            squares += x * x
            along += x * load(d_normed, row + i) * load(gain, i)
        scale = 1 / math.sqrt(total(squares) / width + NORM_EPSILON)
        radial = total(along) * scale * scale * scale / width
        for i in range(0, width, LANES):
            x = load(summed, row + i)
            scaled = load(d_normed, row + i) * scale
            store(d_gain, i, load(d_gain, i) + scaled * x)
            d_x = scaled * load(gain, i) - x * radial
            if d_summed.size:
                d_x += load(d_summed, row + i)
            store(d_stream, row + i, d_x)
            if rate:
                d_x = d_x * if_positive(rate - uniform(seed, row + i), splat(0), kept)
            store(d_update, row + i, d_x)


_NOTHING = flat(torch.empty(0))


class AddNorm(torch.autograd.Function):
    """The dropout mask is drawn again from `seed` in the backward pass, never stored."""

    @staticmethod
    def forward(
        ctx: Any, stream: Tensor | None, update: Tensor, gain: Tensor, rate: float, seed: int
    ) -> tuple[Tensor, Tensor]:
        update = update.contiguous()
        summed = torch.empty_like(update, dtype=torch.float32)
        normed = torch.empty_like(update)
        before = _NOTHING if stream is None else flat(stream)
        ctx.saved = flat(summed), flat(gain), float(rate), seed
        ctx.first = stream is None
        ctx.set_materialize_grads(False)
        _add_norm(before, flat(update), *ctx.saved[1:], ctx.saved[0], flat(normed))
        return summed, normed

    @staticmethod
    def backward(ctx: Any, d_summed: Tensor | None, d_normed: Tensor) -> tuple[Tensor | None, ...]:
        d_normed = d_normed.contiguous()
        d_stream = torch.empty_like(d_normed, dtype=torch.float32)
        d_update = torch.empty_like(d_normed)
        d_gain = torch.zeros(d_normed.size(-1))
        after = _NOTHING if d_summed is None else flat(d_summed.contiguous())
        _add_norm_backward(*ctx.saved, after, *map(flat, (d_normed, d_stream, d_update, d_gain)))
        return None if ctx.first else d_stream, d_update, d_gain, None, None


@kernel
def _add(stream: Flat, update: Flat, rate: float, seed: int, summed: Flat) -> None:
    kept = splat(1 / (1 - rate))
    for i in range(0, update.size, LANES):
        x = load(update, i)
        if rate:
            x = x * if_positive(rate - uniform(seed, i), splat(0), kept)
        if stream.size:
            x += load(stream, i)
        store(summed, i, x)


class Add(torch.autograd.Function):
    """`AddNorm` without the norm."""

    @staticmethod
    def forward(ctx: Any, stream: Tensor | None, update: Tensor, rate: float, seed: int) -> Tensor:
        update = update.contiguous()
        summed = torch.empty_like(update, dtype=torch.float32)
        ctx.noise, ctx.first, ctx.dtype = (float(rate), seed), stream is None, update.dtype
        _add(_NOTHING if stream is None else flat(stream), flat(update), *ctx.noise, flat(summed))
        return summed

    @staticmethod
    def backward(ctx: Any, d_summed: Tensor) -> tuple[Tensor | None, ...]:
        d_summed = d_summed.contiguous()
        d_update = torch.empty_like(d_summed, dtype=ctx.dtype)
        _add(_NOTHING, flat(d_summed), *ctx.noise, flat(d_update))
        return None if ctx.first else d_summed, d_update, None, None


@kernel
def _swiglu(hidden: Flat, size: int, out: Flat) -> None:
    for row in range(0, out.size, size):
        for i in range(row, row + size, LANES):
            gate = load(hidden, row + i)
            store(out, i, gate * load(hidden, row + i + size) / (1 + exp(0 - gate)))


@kernel
def _swiglu_backward(hidden: Flat, size: int, d_out: Flat, d_hidden: Flat) -> None:
    for row in range(0, d_out.size, size):
        for i in range(row, row + size, LANES):
            gate = load(hidden, row + i)
            sigmoid = 1 / (1 + exp(0 - gate))
            shared = load(d_out, i) * sigmoid
            slope = 1 + gate * (1 - sigmoid)
            store(d_hidden, row + i, shared * slope * load(hidden, row + i + size))
            store(d_hidden, row + i + size, shared * gate)


class SwiGLU(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, hidden: Tensor) -> Tensor:
        out = hidden.new_empty(*hidden.shape[:-1], hidden.size(-1) // 2)
        ctx.saved = flat(hidden), out.size(-1)
        _swiglu(*ctx.saved, flat(out))
        return out

    @staticmethod
    def backward(ctx: Any, d_out: Tensor) -> Tensor:
        d_hidden = d_out.new_empty(*d_out.shape[:-1], 2 * d_out.size(-1))
        _swiglu_backward(*ctx.saved, flat(d_out.contiguous()), flat(d_hidden))
        return d_hidden
