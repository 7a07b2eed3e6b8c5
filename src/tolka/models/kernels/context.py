"""The `Context` that trains on a CPU: one row of sentences, end to end, through fused kernels."""

import random

import numpy as np
import torch.nn.functional as F
from torch import Tensor, nn

from tolka.models.architecture import MAX_POSITIONS, Architecture
from tolka.models.context import Projection
from tolka.models.kernels.attention import NO_TABLE, Attention, Pattern, work_area
from tolka.models.kernels.elementwise import Add, AddNorm, SwiGLU
from tolka.models.kernels.lanes import Flat, flat
from tolka.models.positions import rotary_table


class FusedContext:
    """The decoder's context is the one that has `memory_starts`."""

    def __init__(
        self,
        shape: Architecture,
        positions: Tensor,
        starts: Flat,
        memory_starts: Flat | None,
        dropout: float,
        seeds: random.Random,
    ) -> None:
        self.positions = positions
        self._gated = shape.activation == "swiglu"
        self._dropout = dropout
        self._seeds = seeds
        keys = starts if memory_starts is None else memory_starts
        longest = int(max(np.diff(starts).max(), np.diff(keys).max()))
        if longest > MAX_POSITIONS:  # The kernels would read past the table of positions.
            raise ValueError(f"A sentence has {longest} tokens, but the most is {MAX_POSITIONS}.")
        distances = 2 * shape.max_relative + 1 if shape.positions == "shaw" else 0
        work = work_area(longest, shape.head_size, distances)
        rotary = NO_TABLE
        if shape.positions == "rotary":
            rotary = flat(rotary_table(shape.head_size, positions.device))
        sizes = shape.width, shape.head_size
        self._within = Pattern(starts, starts, *sizes, memory_starts is not None, rotary, work)
        self._across = Pattern(starts, keys, *sizes, False, NO_TABLE, work)

    def add(self, stream: Tensor | None, update: Tensor) -> Tensor:
        return Add.apply(stream, update, self._dropout, self._seeds.getrandbits(32))

    def add_norm(
        self, stream: Tensor | None, update: Tensor, gain: Tensor
    ) -> tuple[Tensor, Tensor]:
        return AddNorm.apply(stream, update, gain, self._dropout, self._seeds.getrandbits(32))

    def activate(self, hidden: Tensor) -> Tensor:
        return SwiGLU.apply(hidden) if self._gated else F.relu(hidden)

    def attend_self(
        self,
        block: nn.Module,
        projected: Tensor,
        relative: Tensor | None,
        distances: Tensor | None = None,
    ) -> Tensor:
        return Attention.apply(projected, None, relative, distances, self._within)

    def attend_memory(self, project: Projection, queries: Tensor, memory: Tensor) -> Tensor:
        return Attention.apply(queries, project(memory), None, None, self._across)
