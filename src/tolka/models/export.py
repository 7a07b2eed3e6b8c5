"""From a weights file to a model, and from a model to CTranslate2's files."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from ctranslate2 import specs
from ctranslate2.specs.common_spec import Activation
from ctranslate2.specs.model_spec import NumpyVariable, Variable, visit_spec
from safetensors.torch import load_file
from torch import Tensor, nn

from tolka.bundle.files import damaged
from tolka.bundle.folder import MANIFEST, Bundle
from tolka.models.architecture import NORM_EPSILON, POSITION_BASE, Architecture
from tolka.models.network import Network
from tolka.models.positions import sinusoid_table
from tolka.models.transformer import CrossAttention, FeedForward, SelfAttention, Stack, Transformer
from tolka.subwords.vocabulary import Vocabulary

# Processors without VNNI add each two products of a byte and a weight in 16 bits. With the usual
# 127 those sums overflow, so that a model that was checked on one machine is worse on another.
_LARGEST_INT8_WEIGHT = 64


def load_model(bundle: Bundle) -> Network:
    """The single model of a folder, in float32 on the CPU."""
    if bundle.base:
        from tolka.models.pretrained.loading import load_pretrained

        return load_pretrained(bundle.network)
    return load_transformer(bundle)


def load_transformer(bundle: Bundle) -> Transformer:
    weights = load_file(bundle.weights)
    try:
        # Making a model draws random weights, which must not move the caller's generator.
        with torch.random.fork_rng(devices=[]):
            model = Transformer(Architecture(**bundle.architecture), len(bundle.vocabulary))
        model.load_state_dict(weights)
    except (TypeError, RuntimeError, ZeroDivisionError) as error:
        raise damaged(bundle.folder / MANIFEST, error) from error
    return model.eval()


def export(model: Transformer, vocabulary: Vocabulary, folder: Path, int8: bool = False) -> None:
    shape = model.architecture
    options: dict[str, Any] = {
        "num_heads": shape.heads,
        "rms_norm": True,
        "activation": Activation.SWISH if shape.activation == "swiglu" else Activation.RELU,
        "ffn_glu": shape.activation == "swiglu",
        "relative_position": shape.positions == "shaw",
    }
    if shape.positions == "rotary":  # A size of 0 stands for the whole head.
        options |= {"rotary_dim": 0, "rotary_interleave": True, "rotary_base": POSITION_BASE}
    encoder = specs.TransformerEncoderSpec(shape.encoder_layers, **options)
    decoder = specs.TransformerDecoderSpec(shape.decoder_layers, **options)
    _fill_stack(encoder, model.encoder)
    _fill_stack(decoder, model.decoder)
    for tied in encoder.embeddings[0], decoder.embeddings, decoder.projection:
        tied.weight = _array(model.embedding)

    save_engine(specs.TransformerSpec(encoder, decoder), vocabulary, NORM_EPSILON, folder, int8)


def save_engine(
    spec: Any, vocabulary: Vocabulary, epsilon: float, folder: Path, int8: bool
) -> None:
    """Completes a specification that has its weights. `epsilon` is that of its norms."""
    framing = vocabulary.framing
    spec.config.layer_norm_epsilon = epsilon
    spec.config.unk_token, spec.config.eos_token = framing.unk, framing.eos
    spec.config.bos_token = spec.config.decoder_start_token = framing.start
    spec.register_source_vocabulary(list(vocabulary.tokens))
    spec.register_target_vocabulary(list(vocabulary.tokens))
    spec.validate()
    spec.optimize()
    if int8:
        visit_spec(spec, _quantise)
    folder.mkdir(parents=True, exist_ok=True)
    spec.save(str(folder))


def _quantise(layer: Any, name: str, value: object) -> None:
    """Gives each row of a matrix a scale. A tied matrix is only the name of its twin."""
    if name.endswith("/weight") and hasattr(layer, "weight_scale") and isinstance(value, Variable):
        rows = value.numpy()
        scales = _LARGEST_INT8_WEIGHT / np.abs(rows).max(axis=1).clip(min=1e-20)
        layer.weight = NumpyVariable(np.rint(rows * scales[:, None]).astype(np.int8))
        layer.weight_scale = NumpyVariable(scales)


def _fill_stack(spec: Any, stack: Stack) -> None:
    shape = stack.architecture
    spec.layer_norm.gamma = _array(stack.gain)
    if shape.positions == "sinusoidal":
        spec.position_encodings.encodings = _array(sinusoid_table(shape.width, torch.device("cpu")))
    blocks_per_layer = len(stack.blocks) // len(spec.layer)
    for index, block in enumerate(stack.blocks):
        _fill_block(spec.layer[index // blocks_per_layer], block, shape)


def _fill_block(layer: Any, block: nn.Module, shape: Architecture) -> None:
    match block:
        case SelfAttention():
            spec = layer.self_attention
            linears, weights = spec.linear, [block.query_key_value.weight, block.output.weight]
            if block.relative is not None:
                spec.relative_position_keys = _array(block.relative[0])
                spec.relative_position_values = _array(block.relative[1])
        case CrossAttention():
            spec = layer.attention
            linears = spec.linear
            weights = [block.query.weight, block.key_value.weight, block.output.weight]
        case FeedForward():
            spec = layer.ffn
            linears = [spec.linear_1, spec.linear_0]
            weights = [block.output.weight, *block.hidden.weight.split(shape.feed_forward)]
            if shape.activation == "swiglu":
                linears.append(spec.linear_0_noact)
        case _:
            raise TypeError(f"CTranslate2 has no layer like {type(block).__name__}.")
    spec.layer_norm.gamma = _array(block.gain)
    for linear, weight in zip(linears, weights, strict=True):
        linear.weight = _array(weight)


def _array(tensor: Tensor) -> np.ndarray:
    return tensor.detach().float().cpu().numpy()
