"""What training and searching need of a translation model: ours, or a pretrained one."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol, Self

import torch
from torch import Tensor, nn

from tolka.models.architecture import Architecture
from tolka.models.context import Context, MaskedContext, Projection


@dataclass
class DecoderState:
    """The key-value cache of a search."""

    memory: Tensor
    memory_bias: Tensor
    past: dict[nn.Module, tuple[Tensor, Tensor]]
    memories: dict[Projection, tuple[Tensor, Tensor]]
    length: int = 0

    def advance(self, architecture: Architecture) -> MaskedContext:
        """The context of the next token, which extends the cache."""
        positions = self.memory.new_full((1, 1), self.length, dtype=torch.long)
        self.length += 1
        return MaskedContext(
            architecture, positions, None, self.memory_bias, past=self.past, memories=self.memories
        )

    def select(self, rows: Tensor) -> None:
        """Keeps, repeats or reorders rows."""

        def selected(cache: tuple[Tensor, Tensor]) -> tuple[Tensor, Tensor]:
            return cache[0].index_select(0, rows), cache[1].index_select(0, rows)

        if not self.memories:
            self.memory = self.memory.index_select(0, rows)
        self.memory_bias = self.memory_bias.index_select(0, rows)
        for block, cache in self.past.items():
            self.past[block] = selected(cache)
        for projection, cache in self.memories.items():
            self.memories[projection] = selected(cache)


class Network(Protocol):
    architecture: Architecture
    """What its contexts are made for."""

    @property
    def output(self) -> tuple[Tensor, Tensor | None]:
        """The table [vocabulary, width] and any bias [vocabulary] that make logits of states."""

    def parameters(self) -> Iterator[nn.Parameter]: ...

    def to(self, device: str, /) -> Self: ...

    def forward(
        self, source: Tensor, prefix: Tensor, encoding: Context, decoding: Context
    ) -> Tensor:
        """Ids [rows, S] and [rows, T] to states [rows, T, width]; the loss makes the logits."""

    def start(self, source: Tensor) -> DecoderState:
        """Encodes [rows, S], padded on the right."""

    def step(self, tokens: Tensor, state: DecoderState) -> Tensor:
        """Each row's last token [rows] to the next one's logits [rows, vocabulary]."""
