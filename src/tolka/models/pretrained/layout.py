"""Where each family of `transformers` models keeps its layers, and how they are put together.

A layout only points at the model's own modules, so LoRA and quantised layers run as they are.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn

from tolka.models.architecture import MAX_POSITIONS


@dataclass(frozen=True)
class Attention:
    query: nn.Module
    key: nn.Module
    value: nn.Module
    output: nn.Module
    head_size: int
    scaled: bool
    """Whether the scores are divided by the root of that size."""


@dataclass(frozen=True)
class FeedForward:
    hidden: nn.Module
    activation: Callable[[Tensor], Tensor]
    output: nn.Module
    gated: nn.Module | None = None
    """The projection that the activation multiplies."""


@dataclass(frozen=True)
class Layer:
    within: Attention
    across: Attention | None
    feed_forward: FeedForward


@dataclass(frozen=True)
class Stack:
    """The encoder or the decoder."""

    embedding: nn.Embedding
    embedding_scale: float
    layers: list[Layer]
    norms: list[nn.Module | None]
    """One before each block, and one after the last."""
    post_norm: bool = False
    """Whether a norm's result replaces the residual stream."""
    positions: Callable[[], Tensor] | None = None
    """Gives the [positions, width] that are added to the embeddings."""
    distances: Callable[[], Tensor] | None = None
    """Gives each head's bias by distance, as `Context.attend_self` takes it."""


@dataclass(frozen=True)
class Layout:
    encoder: Stack
    decoder: Stack
    heads: int
    head_size: int
    output_scale: float = 1.0
    """The factor on the decoder's states before they become logits."""


def layout_of(model: Any) -> Layout:
    config = model.config
    if hasattr(config, "relative_attention_num_buckets"):
        # Only the first T5 scales its states.
        scaled = getattr(config, "scale_decoder_outputs", False)
        stacks = _t5(model.encoder, config), _t5(model.decoder, config)
        return Layout(*stacks, config.num_heads, config.d_kv, config.d_model**-0.5 if scaled else 1)
    heads = config.decoder_attention_heads
    stacks = _fairseq(model.model.encoder, config), _fairseq(model.model.decoder, config)
    return Layout(*stacks, heads, config.d_model // heads)


def _t5(stack: Any, config: Any) -> Stack:
    def attention(module: Any) -> Attention:
        return Attention(module.q, module.k, module.v, module.o, config.d_kv, scaled=False)

    def layer(parts: Any) -> Layer:
        dense = parts[-1].DenseReluDense
        hidden, gated = (dense.wi_0, dense.wi_1) if config.is_gated_act else (dense.wi, None)
        # The same function, but `transformers` spells it out in eight passes.
        activation = nn.GELU("tanh") if config.dense_act_fn == "gelu_new" else dense.act
        return Layer(
            attention(parts[0].SelfAttention),
            attention(parts[1].EncDecAttention) if stack.is_decoder else None,
            FeedForward(hidden, activation, dense.wo, gated),
        )

    first = stack.block[0].layer[0].SelfAttention

    def distances() -> Tensor:
        table = first.relative_attention_bias.weight
        buckets = first._relative_position_bucket(
            torch.arange(MAX_POSITIONS, -MAX_POSITIONS, -1, device=table.device),
            not stack.is_decoder,
            config.relative_attention_num_buckets,
            config.relative_attention_max_distance,
        )
        return nn.functional.embedding(buckets, table.float()).T.contiguous()

    norms = [part.layer_norm for block in stack.block for part in block.layer]
    layers = [layer(block.layer) for block in stack.block]
    return Stack(
        stack.embed_tokens, 1.0, layers, [*norms, stack.final_layer_norm], distances=distances
    )


def _fairseq(stack: Any, config: Any) -> Stack:
    """M2M-100 and NLLB, which norm before each block, and Marian, which norms after it."""

    def attention(module: Any) -> Attention:
        projections = module.q_proj, module.k_proj, module.v_proj, module.out_proj
        return Attention(*projections, module.head_dim, scaled=True)

    layers = [
        Layer(
            attention(layer.self_attn),
            attention(layer.encoder_attn) if hasattr(layer, "encoder_attn") else None,
            FeedForward(layer.fc1, layer.activation_fn, layer.fc2),
        )
        for layer in stack.layers
    ]
    names = "self_attn_layer_norm", "encoder_attn_layer_norm", "final_layer_norm"
    norms = [getattr(each, name) for each in stack.layers for name in names if hasattr(each, name)]
    table, marian = stack.embed_positions, config.model_type == "marian"
    return Stack(
        stack.embed_tokens,
        math.sqrt(config.d_model) if config.scale_embedding else 1.0,
        layers,
        [None, *norms] if marian else [*norms, stack.layer_norm],
        post_norm=marian,
        positions=lambda: table.weight if marian else table.weights[table.padding_idx + 1 :],
    )
