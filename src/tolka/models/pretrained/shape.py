"""The size of a pretrained model, from its configuration alone."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self


@dataclass(frozen=True)
class Shape:
    t5: bool
    width: int
    attention: int
    """The features of all heads together."""
    feed_forward: int
    gated: bool
    encoder_layers: int
    decoder_layers: int
    tables: int
    """One where the tokens that are read and those that are written share their rows."""

    @classmethod
    def of(cls, config: Mapping[str, Any]) -> Self:
        width = config["d_model"]
        if "d_kv" not in config:
            layers = config["encoder_layers"], config["decoder_layers"]
            tables = 1 if config.get("share_encoder_decoder_embeddings", True) else 2
            return cls(False, width, width, config["decoder_ffn_dim"], False, *layers, tables)
        tied = config.get("scale_decoder_outputs", config.get("tie_word_embeddings", True))
        return cls(
            True,
            width,
            config["d_kv"] * config["num_heads"],
            config["d_ff"],
            config.get("feed_forward_proj", "relu").startswith("gated"),
            config["num_layers"],
            config.get("num_decoder_layers") or config["num_layers"],
            1 if tied else 2,
        )

    @property
    def layers(self) -> int:
        return self.encoder_layers + self.decoder_layers

    @property
    def attentions(self) -> int:
        return self.encoder_layers + 2 * self.decoder_layers

    def parameters(self, vocabulary_size: int) -> int:
        """The weights in matrices, which is nearly all."""
        inner = sum(count * size for count, size in self._matrices())
        return self.width * (inner + self.tables * vocabulary_size)

    def lora_parameters(self, rank: int) -> int:
        return rank * sum(count * (size + self.width) for count, size in self._matrices())

    def _matrices(self) -> list[tuple[int, int]]:
        """How many matrices there are of each size. Their other size is the width."""
        dense = (3 if self.gated else 2) * self.layers
        return [(4 * self.attentions, self.attention), (dense, self.feed_forward)]
