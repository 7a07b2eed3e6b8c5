"""From a `transformers` folder to CTranslate2's files, with the check that the two agree."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import ctranslate2
import torch

from tolka.models.checkpoint import load_network
from tolka.models.export import save_engine
from tolka.pretrained.reading import probe
from tolka.subwords.vocabulary import Vocabulary

# In a token's log-probability. Rounding gives about 1e-4; a wrong layer or row gives tenths.
TOLERANCE = 2e-2


def convert(
    network: Path, vocabulary: Vocabulary, direction: tuple[str, str], folder: Path
) -> None:
    """Writes the engine in float32, and has both libraries score one pair in `direction`."""
    source, target = direction
    words = " ".join(probe(vocabulary)[-4:])
    [ids] = vocabulary.encode([words], source)
    framed = vocabulary.frame_source(ids, target, source=source)
    written = [*vocabulary.target_prefix(target), *ids[::-1]]

    # The model is let go before the engine is loaded, so that only one is in memory.
    expected = _write(load_network(network).eval(), vocabulary, framed, written, folder)
    engine = ctranslate2.Translator(str(folder), compute_type="float32")
    [found] = engine.score_batch(*([[vocabulary.tokens[i] for i in s]] for s in (framed, written)))
    gap = (torch.tensor(found.log_probs) - expected).abs().max().item()
    if not gap <= TOLERANCE:
        raise RuntimeError(
            f"CTranslate2 and PyTorch differ by {gap:.3g} in a log-probability, so {folder} is "
            "not the pretrained model."
        )


@torch.no_grad()
def export_network(model: Any, vocabulary: Vocabulary, folder: Path, int8: bool = False) -> None:
    epsilon = getattr(model.config, "layer_norm_epsilon", 1e-5)
    save_engine(_specification(model), vocabulary, epsilon, folder, int8)


@torch.no_grad()
def _write(
    model: Any, vocabulary: Vocabulary, source: Sequence[int], target: Sequence[int], folder: Path
) -> torch.Tensor:
    """Gives the log-probability of each token of `target`, and of its end."""
    logits = model(
        input_ids=torch.tensor([source]),
        decoder_input_ids=torch.tensor([[vocabulary.start, *target]]),
    ).logits[0]
    export_network(model, vocabulary, folder)
    return logits.log_softmax(-1)[range(len(logits)), [*target, vocabulary.eos]]


def _specification(model: Any) -> Any:
    from ctranslate2.converters import transformers as loaders

    kind = model.config.model_type
    if kind != "marian":
        own = {"m2m_100": loaders.M2M100Loader, "t5": loaders.T5Loader, "mt5": loaders.MT5Loader}
        return own[kind]().get_model_spec(model)
    # Marian's loader takes the decoder's first row to be zero, which others' tuning may change.
    model.config.normalize_before = model.config.normalize_embedding = False
    return loaders.BartLoader().get_model_spec(model)
