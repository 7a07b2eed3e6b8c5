"""Runs the layers of a `transformers` model through our contexts.

`transformers` pads each batch, and on a CPU its attention and dropout cost more than its products.
Through a `Context`, the same weights take sentences end to end, and share the loss and the search.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.utils.checkpoint import checkpoint

from tolka.errors import InputError
from tolka.models.architecture import NORM_EPSILON, Architecture
from tolka.models.context import Context, MaskedContext, attention_bias
from tolka.models.network import DecoderState
from tolka.models.pretrained.layout import Attention, Layer, Stack, layout_of

# Of the logits' spread. Rounding in float32 gives far less, and a wrong layer tenths.
_TOLERANCE = 0.01
# The kernels work on this many features at once. Heads of other sizes are filled with zeros.
_MULTIPLE = 16


class Adapter(nn.Module):
    """A `Network`. Whatever token begins a target, it reads the model's own start."""

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model, self.layout = model, layout_of(model)
        self.checkpointing = False
        """Whether each layer is run again in the backward pass, in place of being remembered."""
        heads, size = self.layout.heads, _padded(self.layout.head_size)
        # Contexts take the heads from this, and know of no positions inside attention.
        self.architecture = Architecture(heads * size, heads=heads, positions="sinusoidal")

    @property
    def output(self) -> tuple[Tensor, Tensor | None]:
        bias = getattr(self.model, "final_logits_bias", None)
        table = self.model.lm_head.weight
        return table, None if bias is None else bias[0].to(table.dtype)

    def forward(
        self, source: Tensor, prefix: Tensor, encoding: Context, decoding: Context
    ) -> Tensor:
        encoder, decoder = self.layout.encoder, self.layout.decoder
        prefix = self._started(prefix, decoding)
        if encoder.embedding.weight is decoder.embedding.weight:
            # One lookup, because each has a backward pass over the whole table.
            both = _look_up(encoder, torch.cat([source, prefix], dim=1))
            sources, prefixes = both.split([source.size(1), prefix.size(1)], dim=1)
        else:
            sources, prefixes = _look_up(encoder, source), _look_up(decoder, prefix)
        return self._decode(prefixes, decoding, self._run(encoder, sources, encoding, None))

    def start(self, source: Tensor) -> DecoderState:
        encoder = self.layout.encoder
        real = source != self.model.config.pad_token_id
        bias = attention_bias(real.unsqueeze(1), encoder.embedding.weight.dtype)
        positions = torch.arange(source.size(1), device=source.device).unsqueeze(0)
        context = MaskedContext(self.architecture, positions, bias)
        memory = self._run(encoder, _look_up(encoder, source), context, None)
        return DecoderState(memory, bias, {}, {})

    def step(self, tokens: Tensor, state: DecoderState) -> Tensor:
        context = state.advance(self.architecture)
        embedded = _look_up(self.layout.decoder, self._started(tokens[:, None], context))
        return F.linear(self._decode(embedded, context, state.memory)[:, 0], *self.output)

    @torch.no_grad()
    def check(self) -> None:
        """Refuses a model whose logits here are not those that `transformers` gives.

        It must be in float32: in bfloat16 a deep model's rounding is as large as a mistake.
        """
        table, config = self.output[0], self.model.config
        ids = torch.linspace(0, len(table) - 1, 14, device=table.device).long()[1:-1]
        ids = ids[ids != config.pad_token_id]
        source, prefix = ids[None], ids[None, :4].clone()
        prefix[0, 0] = config.decoder_start_token_id
        theirs = self.model.eval()(input_ids=source, decoder_input_ids=prefix).logits[0]
        state = self.start(source)
        ours = torch.cat([self.step(token, state) for token in prefix.T])
        if not (ours - theirs).std() <= _TOLERANCE * theirs.std():
            raise InputError(
                f"Tolka does not compute what `transformers` does for this {config.model_type} "
                "model, so it cannot be tuned. Choose another, and please report this one."
            )

    def _started(self, prefix: Tensor, context: Context) -> Tensor:
        return prefix.where(context.positions > 0, self.model.config.decoder_start_token_id)

    def _decode(self, embedded: Tensor, context: Context, memory: Tensor) -> Tensor:
        return self._run(self.layout.decoder, embedded, context, memory) * self.layout.output_scale

    def _run(
        self, stack: Stack, embedded: Tensor, context: Context, memory: Tensor | None
    ) -> Tensor:
        update, stream = embedded * stack.embedding_scale, None
        if stack.positions:
            table = stack.positions()
            update = (update + table[context.positions.clamp(max=len(table) - 1)]).to(update.dtype)
        distances = stack.distances() if stack.distances else None
        blocks = (len(stack.norms) - 1) // len(stack.layers)
        for number, layer in enumerate(stack.layers):
            norms = stack.norms[number * blocks :]
            run: Callable[..., Any] = partial(_layer, stack, layer, norms, context)
            if self.checkpointing and torch.is_grad_enabled():
                # The other kind frees only what autograd saves, and the kernels keep their own.
                run = partial(checkpoint, run, use_reentrant=True)
            stream, update = run(stream, update, memory, distances)
        return _add_norm(stack, stack.norms[-1], context, stream, update)[1]


def _look_up(stack: Stack, ids: Tensor) -> Tensor:
    return F.embedding(ids, stack.embedding.weight)


def _layer(
    stack: Stack,
    layer: Layer,
    norms: list[nn.Module | None],
    context: Context,
    stream: Tensor | None,
    update: Tensor,
    memory: Tensor | None,
    distances: Tensor | None,
) -> tuple[Tensor, Tensor]:
    """Takes and returns the residual stream, and the update that is yet to be added to it."""
    next_norm = iter(norms).__next__
    stream, x = _add_norm(stack, next_norm(), context, stream, update)
    within = layer.within
    projected = _side_by_side(within, _queries(within, x), within.key(x), within.value(x))
    update = _output(within, context.attend_self(within.output, projected, None, distances))
    if across := layer.across:
        assert memory is not None
        stream, x = _add_norm(stack, next_norm(), context, stream, update)
        queries = _side_by_side(across, _queries(across, x))
        update = _output(across, context.attend_memory(_KeysAndValues(across), queries, memory))
    stream, x = _add_norm(stack, next_norm(), context, stream, update)
    dense = layer.feed_forward
    hidden = dense.activation(dense.hidden(x))
    return stream, dense.output(hidden * dense.gated(x) if dense.gated else hidden)


def _queries(attention: Attention, x: Tensor) -> Tensor:
    """A context divides the scores by the root of the padded size of a head."""
    queries, size = attention.query(x), attention.head_size
    factor = math.sqrt(_padded(size) / (size if attention.scaled else 1))
    return queries if factor == 1 else queries * factor


def _padded(size: int) -> int:
    return -(-size // _MULTIPLE) * _MULTIPLE


def _side_by_side(attention: Attention, *parts: Tensor) -> Tensor:
    joined, size = torch.cat(parts, dim=-1) if parts[1:] else parts[0], attention.head_size
    if size % _MULTIPLE:
        return F.pad(joined.unflatten(-1, (-1, size)), (0, _padded(size) - size)).flatten(2)
    return joined


def _output(attention: Attention, mixed: Tensor) -> Tensor:
    size = attention.head_size
    if size % _MULTIPLE:
        mixed = mixed.unflatten(-1, (-1, _padded(size)))[..., :size].flatten(2)
    return attention.output(mixed)


@dataclass(frozen=True)
class _KeysAndValues:
    """Equal for one block at every step, so a search finds what it has projected already."""

    of: Attention

    def __call__(self, memory: Tensor) -> Tensor:
        return _side_by_side(self.of, self.of.key(memory), self.of.value(memory))


def _add_norm(
    stack: Stack, norm: Any, context: Context, stream: Tensor | None, update: Tensor
) -> tuple[Tensor, Tensor]:
    if getattr(norm, "variance_epsilon", None) == NORM_EPSILON and not update.size(2) % _MULTIPLE:
        return context.add_norm(stream, update, norm.weight)
    stream = context.add(stream, update)
    normed = stream.to(update.dtype) if norm is None else norm(stream.to(update.dtype))
    return normed.float() if stack.post_norm else stream, normed
