"""What a stack of layers does between its matrix products, in plain PyTorch.

This runs on any device. `tolka.models.kernels` has the fused form that trains on a CPU.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Protocol

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from tolka.models.architecture import MAX_POSITIONS, NORM_EPSILON, Architecture
from tolka.models.positions import rotary_table

Projection = Callable[[Tensor], Tensor]


class Context(Protocol):
    """One pass of one stack over one batch. Activations are [rows, tokens, features]."""

    @property
    def positions(self) -> Tensor:
        """[rows, tokens]: each token's place in its sentence."""

    def add(self, stream: Tensor | None, update: Tensor) -> Tensor:
        """Adds `update`, after dropout, to the float32 residual stream."""

    def add_norm(
        self, stream: Tensor | None, update: Tensor, gain: Tensor
    ) -> tuple[Tensor, Tensor]:
        """As `add`, but returns the stream's RMSNorm too."""

    def activate(self, hidden: Tensor) -> Tensor: ...

    def attend_self(
        self,
        block: nn.Module,
        projected: Tensor,
        relative: Tensor | None,
        distances: Tensor | None = None,
    ) -> Tensor:
        """`projected` is queries, keys and values side by side; `relative` is Shaw's tables.

        `distances` is T5's float32 bias on each score: [head, query - key + MAX_POSITIONS].
        """

    def attend_memory(self, project: Projection, queries: Tensor, memory: Tensor) -> Tensor:
        """`project` turns the encoder's output into keys and values."""


def attention_bias(allowed: Tensor, dtype: torch.dtype) -> Tensor:
    """[rows, queries, keys] of bool to an additive mask: finite, so padding gives no NaN."""
    return ((~allowed).to(dtype) * -30_000.0).unsqueeze(1)


@dataclass
class MaskedContext:
    """Attention limited by masks. With `past`, each call extends the keys of the calls before."""

    architecture: Architecture
    positions: Tensor
    bias: Tensor | None
    memory_bias: Tensor | None = None
    dropout: float = 0.0
    past: dict[nn.Module, tuple[Tensor, Tensor]] | None = None
    memories: dict[Projection, tuple[Tensor, Tensor]] = field(default_factory=dict)

    def add(self, stream: Tensor | None, update: Tensor) -> Tensor:
        update = F.dropout(update, self.dropout)
        if stream is None:
            return update.to(torch.promote_types(update.dtype, torch.float32))
        return stream + update

    def add_norm(
        self, stream: Tensor | None, update: Tensor, gain: Tensor
    ) -> tuple[Tensor, Tensor]:
        stream = self.add(stream, update)
        return stream, F.rms_norm(stream.to(gain.dtype), gain.shape, gain, NORM_EPSILON)

    def activate(self, hidden: Tensor) -> Tensor:
        if self.architecture.activation == "relu":
            return F.relu(hidden)
        gate, value = hidden.chunk(2, dim=-1)
        return F.silu(gate) * value

    def attend_self(
        self,
        block: nn.Module,
        projected: Tensor,
        relative: Tensor | None,
        distances: Tensor | None = None,
    ) -> Tensor:
        width = self.architecture.width
        turned, values = projected.split([2 * width, width], dim=-1)
        if self.architecture.positions == "rotary":
            turned = self._rotate(turned)
        queries, keys = map(self._split_heads, turned.chunk(2, dim=-1))
        values = self._split_heads(values)
        if self.past is not None:
            if block in self.past:
                keys = torch.cat([self.past[block][0], keys], dim=2)
                values = torch.cat([self.past[block][1], values], dim=2)
            self.past[block] = keys, values
        if relative is None:
            bias = self.bias if distances is None else self._with(distances, queries, keys)
            mixed = F.scaled_dot_product_attention(queries, keys, values, bias)
        else:
            mixed = self._attend_relative(queries, keys, values, relative)
        return mixed.transpose(1, 2).flatten(2)

    def attend_memory(self, project: Projection, queries: Tensor, memory: Tensor) -> Tensor:
        known = self.memories.get(project)
        keys, values = known or map(self._split_heads, project(memory).chunk(2, dim=-1))
        if self.past is not None:
            self.memories[project] = keys, values
        mixed = F.scaled_dot_product_attention(
            self._split_heads(queries), keys, values, self.memory_bias
        )
        return mixed.transpose(1, 2).flatten(2)

    def _with(self, distances: Tensor, queries: Tensor, keys: Tensor) -> Tensor:
        """The mask plus the bias. A sentence's tokens are adjacent, so places in a row will do."""
        places = torch.arange(keys.size(2), device=keys.device)
        apart = (places[-queries.size(2) :, None] - places).clamp(-MAX_POSITIONS, MAX_POSITIONS - 1)
        bias = distances[None, :, apart + MAX_POSITIONS].to(queries.dtype)
        return bias if self.bias is None else bias + self.bias

    def _split_heads(self, x: Tensor) -> Tensor:
        """[rows, tokens, width] to [rows, heads, tokens, head size]."""
        return x.unflatten(-1, (self.architecture.heads, -1)).transpose(1, 2)

    @cached_property
    def _rotation(self) -> Tensor:
        """[rows, tokens, 2, head size]"""
        return rotary_table(self.architecture.head_size, self.positions.device)[self.positions]

    def _rotate(self, x: Tensor) -> Tensor:
        cosines, sines = self._rotation.to(x.dtype).split(1, dim=2)
        x = x.unflatten(-1, (-1, self.architecture.head_size))
        swapped = x.unflatten(-1, (-1, 2)).flip(-1).flatten(-2)
        return torch.addcmul(x * cosines, swapped, sines).flatten(2)

    def _attend_relative(
        self, queries: Tensor, keys: Tensor, values: Tensor, relative: Tensor
    ) -> Tensor:
        """Shaw et al., "Self-Attention with Relative Position Representations", equations 3-5."""
        limit = self.architecture.max_relative
        places = torch.arange(keys.size(2), device=keys.device)
        distances = (places - places[-queries.size(2) :, None]).clamp(-limit, limit) + limit
        relative_keys, relative_values = relative[:, distances]  # [queries, keys, head size]
        queries = queries * self.architecture.head_size**-0.5
        scores = queries @ keys.mT + torch.einsum("bhqd,qkd->bhqk", queries, relative_keys)
        weights = (scores if self.bias is None else scores + self.bias).softmax(-1)
        return weights @ values + torch.einsum("bhqk,qkd->bhqd", weights, relative_values)
