"""The shape of a Transformer, without PyTorch."""

from dataclasses import dataclass
from typing import Annotated, Literal

from annotated_types import Ge

from tolka.errors import InputError
from tolka.settings import Count, Settings

NORM_EPSILON = 1e-6
POSITION_BASE = 10_000.0
MAX_POSITIONS = 1024


@dataclass(frozen=True)
class Architecture(Settings):
    """A pre-norm, bias-free encoder-decoder with RMSNorm and one tied embedding table."""

    width: Count = 128
    """The size of each token's vector."""
    encoder_layers: Annotated[int, Ge(0)] = 3
    """Layers in the encoder. A language model has none."""
    decoder_layers: Count = 2
    """Layers in the decoder."""
    heads: Count = 4
    """Attention heads. Width divided by heads must be a multiple of 16."""
    feed_forward: Count = 336
    """The hidden size of the feed-forward blocks, a multiple of 16."""
    activation: Literal["relu", "swiglu"] = "swiglu"
    """The feed-forward blocks' activation."""
    positions: Literal["rotary", "shaw", "sinusoidal"] = "rotary"
    """How word order is encoded. `shaw` is the relative positions of Shaw et al."""
    max_relative: Count = 4
    """The distance at which `shaw` positions are clipped."""

    def __post_init__(self) -> None:
        if self.width % (16 * self.heads):
            raise InputError(
                f"A width of {self.width} does not suit {self.heads} heads: "
                f"make the width a multiple of {16 * self.heads}, or change the heads."
            )
        if self.feed_forward % 16:
            raise InputError(f"feed_forward is {self.feed_forward}: make it a multiple of 16.")
        if self.max_relative > MAX_POSITIONS:
            raise InputError(
                f"max_relative is {self.max_relative}, but no sentence has over {MAX_POSITIONS}"
                " tokens: lower it."
            )

    @property
    def head_size(self) -> int:
        return self.width // self.heads

    @property
    def decoder_only(self) -> bool:
        return not self.encoder_layers

    def parameters(self, vocabulary_size: int) -> int:
        """The weights in matrices, which is nearly all, and what a token's cost follows."""
        projections = 3 if self.activation == "swiglu" else 2
        feed_forward = projections * self.width * self.feed_forward
        attention = 4 * self.width**2
        across = 0 if self.decoder_only else attention
        return (
            self.encoder_layers * (attention + feed_forward)
            + self.decoder_layers * (attention + across + feed_forward)
            + vocabulary_size * self.width
        )


PRESETS = {
    # Transformer-base, as Sälevä and Lignos use it.
    "base": Architecture(512, 6, 6, 8, 2048, "relu", "sinusoidal"),
    # The Helsinki–Aalto systems.
    "helsinki": Architecture(1024, 8, 8, 16, 4096, "relu", "sinusoidal"),
}
