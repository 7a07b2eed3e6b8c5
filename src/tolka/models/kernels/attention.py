"""Attention over sentences that lie end to end, with no padding and no mask.

One head of one sentence is small enough for the first-level cache, so it is done whole there, in
float32. Shaw's tables ride along as extra keys and values, whose scores are folded into those of
the real keys.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor

from tolka.models.architecture import MAX_POSITIONS
from tolka.models.kernels.head import (
    add_bias,
    add_bias_backward,
    fold,
    gather,
    product,
    scatter,
    softmax,
    softmax_backward,
    transpose,
)
from tolka.models.kernels.lanes import LANES, Flat, flat, kernel, load, store

_SCRATCH_MATRICES = 8


@kernel
def _attend(
    queries: Flat,
    memory: Flat,
    query_starts: Flat,
    key_starts: Flat,
    width: int,
    size: int,
    query_stride: int,
    key_stride: int,
    causal: bool,
    rotary: Flat,
    relative: Flat,
    distances: Flat,
    work: Flat,
    out: Flat,
    d_queries: Flat,
    d_memory: Flat,
    d_relative: Flat,
    d_distances: Flat,
) -> None:
    """Writes `out` or, given room for gradients, reads it as the output's gradient.

    Keys and values are the last 2 * width features of a row of `memory`.
    """
    room = work.size // _SCRATCH_MATRICES
    q, k, v, p, d_p, o, turned, result = (
        room - room, room, 2 * room, 3 * room, 4 * room, 5 * room, 6 * room, 7 * room
    )  # fmt: skip
    table = relative.size // 2
    extra = table // size
    plain = rotary[:0]
    scale = size**-0.5
    one, inward, outward = room // room, room < 0, room > 0  # Not literals, which would recompile.
    for sentence in range(query_starts.size - 1):
        first_query, first_key = query_starts[sentence], key_starts[sentence]
        n = query_starts[sentence + 1] - first_query
        m = key_starts[sentence + 1] - first_key
        span = (n + LANES - 1) // LANES * LANES
        for i in range(0, table, LANES):
            store(work, k + m * size + i, load(relative, i))
            store(work, v + m * size + i, load(relative, table + i))
        for head in range(0, width, size):
            q_at = first_query * query_stride + head
            k_at = (first_key + 1) * key_stride - 2 * width + head
            o_at = first_query * width + head
            gather(queries, q_at, query_stride, n, size, rotary, work, q)
            gather(memory, k_at, key_stride, m, size, rotary, work, k)
            gather(memory, k_at + width, key_stride, m, size, plain, work, v)
            transpose(work, q, span, size, turned)
            product(work, k, size, one, turned, p, m + extra, size, span)
            if extra:
                fold(work, p, m, extra, span, inward)
            centre = (2 * (head // size) + 1) * MAX_POSITIONS
            if distances.size:
                add_bias(work, p, m, span, distances, centre, 1 / scale)
            softmax(work, p, m, span, scale, causal)
            if extra:
                fold(work, p, m, extra, span, outward)
            if not d_queries.size:
                product(work, p, one, span, v, result, n, m + extra, size)
                scatter(out, o_at, width, n, size, plain, work, result)
                continue

            gather(out, o_at, width, n, size, plain, work, o)
            transpose(work, o, span, size, turned)
            product(work, v, size, one, turned, d_p, m + extra, size, span)
            if extra:
                fold(work, d_p, m, extra, span, inward)
            softmax_backward(work, p, d_p, m, span, scale)
            if distances.size:
                add_bias_backward(work, d_p, m, span, d_distances, centre, 1 / scale)
            if extra:
                fold(work, d_p, m, extra, span, outward)
            product(work, d_p, one, span, k, result, n, m + extra, size)
            scatter(d_queries, q_at, query_stride, n, size, rotary, work, result)
            product(work, d_p, span, one, q, result, m + extra, n, size)
            scatter(d_memory, k_at, key_stride, m, size, rotary, work, result)
            product(work, p, span, one, o, turned, m + extra, n, size)
            scatter(d_memory, k_at + width, key_stride, m, size, plain, work, turned)
            for i in range(table):
                d_relative[i] += work[result + m * size + i]
                d_relative[table + i] += work[turned + m * size + i]


@dataclass(frozen=True)
class Pattern:
    """Who attends to whom. Starts are int64, one for each sentence and then the end of the last."""

    query_starts: Flat
    key_starts: Flat
    width: int
    head_size: int
    causal: bool
    rotary: Flat
    work: Flat


def work_area(longest: int, head_size: int, distances: int) -> Flat:
    """Scratch memory for sentences of up to `longest` tokens, aligned to cache lines."""
    rows, span = ((count + LANES) // LANES * LANES for count in (longest + distances, longest))
    # The odd number of cache lines keeps the matrices from evicting each other.
    return flat(torch.zeros(_SCRATCH_MATRICES * (rows * max(span, head_size) + 9 * LANES)))


NO_TABLE = np.empty(0, np.float32)


def _rows_after(tensor: Tensor, features: int, used: int) -> Tensor:
    """A new [1, rows, features] whose padding rows, which no kernel writes, are zero."""
    result = tensor.new_empty(1, tensor.size(1), features)
    flat(result)[used * features :] = 0
    return result


class Attention(torch.autograd.Function):
    """With no `memory`, the rows of `queries` hold the keys and values too."""

    @staticmethod
    def forward(
        ctx: Any,
        queries: Tensor,
        memory: Tensor | None,
        relative: Tensor | None,
        distances: Tensor | None,
        pattern: Pattern,
    ) -> Tensor:
        keys = queries if memory is None else memory
        ctx.save_for_backward(queries, memory, relative, distances)
        ctx.pattern = pattern
        ctx.saved = (
            flat(queries),
            flat(keys),
            pattern.query_starts,
            pattern.key_starts,
            pattern.width,
            pattern.head_size,
            queries.size(-1),
            keys.size(-1),
            pattern.causal,
            pattern.rotary,
            NO_TABLE if relative is None else flat(relative.float()),
            NO_TABLE if distances is None else flat(distances),
            pattern.work,
        )
        out = _rows_after(queries, pattern.width, pattern.query_starts[-1])
        nothing = ctx.saved[0][:0]
        _attend(*ctx.saved, flat(out), nothing, nothing, NO_TABLE, NO_TABLE)
        return out

    @staticmethod
    def backward(ctx: Any, d_out: Tensor) -> tuple[Tensor | None, ...]:
        queries, memory, relative, distances = ctx.saved_tensors
        d_queries = _rows_after(queries, queries.size(-1), ctx.pattern.query_starts[-1])
        d_memory = None
        if memory is not None:
            d_memory = _rows_after(memory, memory.size(-1), ctx.pattern.key_starts[-1])
        d_tables = [
            None if each is None else torch.zeros(each.shape) for each in (relative, distances)
        ]
        _attend(
            *ctx.saved,
            flat(d_out.contiguous()),
            flat(d_queries),
            flat(d_queries if d_memory is None else d_memory),
            *(NO_TABLE if each is None else flat(each) for each in d_tables),
        )
        return d_queries, d_memory, *d_tables, None
