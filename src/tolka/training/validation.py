"""Scoring dev sets during training: a translator by chrF, and a language model by its loss."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from statistics import fmean
from typing import ClassVar

import torch
import torch.nn.functional as F
from torch.nn.utils.rnn import pad_sequence

from tolka.decoding.search import Controls, search
from tolka.models.context import MaskedContext, attention_bias
from tolka.models.network import Network
from tolka.models.transformer import Transformer
from tolka.scoring.metrics import chrf
from tolka.subwords.vocabulary import BOS, Vocabulary

# However many sets share a validation, fewer sentences than this would be noise.
_FEWEST_SENTENCES = 100
# A translation of twice this length still fits the table of positions.
_LONGEST_SOURCE = 400
_SENTENCES_AT_ONCE, _TOKENS_AT_ONCE = 16, 256


@dataclass(frozen=True)
class DevSet:
    name: str
    source: str
    target: str
    sources: Sequence[str] = field(repr=False)
    references: Sequence[str] = field(repr=False)
    """A language model reads only these."""
    phases: Collection[int] = (0,)
    """The phases that it steers, counted from 0. With none, it is only reported."""


class Validator(ABC):
    """Scores a fixed, evenly spread part of each dev set."""

    metric: ClassVar[str]
    """The scores' name in the history."""
    title: ClassVar[str]
    sign: ClassVar[int]
    """1 if a higher score is better, and -1 if a lower one is."""

    def __init__(
        self, sets: Sequence[DevSet], vocabulary: Vocabulary, sentences: int, max_length: int
    ) -> None:
        sets = [dev for dev in sets if dev.references]
        each = max(sentences // max(1, len(sets)), min(sentences, _FEWEST_SENTENCES))
        self._sets = [_spread(dev, each) for dev in sets]
        self._vocabulary = vocabulary
        self._inputs = [self._encode(dev, max_length) for dev in self._sets]

    @abstractmethod
    def __call__(self, model: Network) -> dict[str, float]:
        """Each set's score, by its name."""

    @abstractmethod
    def rehearse(self, model: Network) -> None:
        """Tries the longest sentences, so that a lack of memory shows at once."""

    @abstractmethod
    def _encode(self, dev: DevSet, max_length: int) -> list[list[int]]: ...

    def steering(self, scores: dict[str, float], phase: int) -> float | None:
        """The mean score of the sets that steer a phase, if any does."""
        steering = [scores[dev.name] for dev in self._sets if phase in dev.phases]
        return fmean(steering) if steering else None

    def _all_inputs(self) -> list[list[int]]:
        return [ids for inputs in self._inputs for ids in inputs]


class ChrfValidator(Validator):
    """Scores greedy translations."""

    metric, title, sign = "chrf", "chrF", 1

    def __call__(self, model: Network) -> dict[str, float]:
        groups: dict[tuple[int, ...], list[tuple[DevSet, list[list[int]]]]] = {}
        for dev, inputs in zip(self._sets, self._inputs, strict=True):
            prefix = tuple(self._vocabulary.target_prefix(dev.target))
            groups.setdefault(prefix, []).append((dev, inputs))
        scores = {}
        for prefix, group in groups.items():
            sources = [ids for _, inputs in group for ids in inputs]
            texts = iter(self._translate(model, sources, prefix))
            for dev, inputs in group:
                scores[dev.name] = chrf([next(texts) for _ in inputs], dev.references)
        return {dev.name: scores[dev.name] for dev in self._sets}

    def rehearse(self, model: Network) -> None:
        self._translate(model, sorted(self._all_inputs(), key=len)[-2:], ())

    def _translate(
        self, model: Network, sources: list[list[int]], prefix: Sequence[int]
    ) -> list[str]:
        vocabulary = self._vocabulary
        found = search([model], sources, 1, vocabulary.unwritable, prefix, Controls.of(vocabulary))
        return vocabulary.decode(hypothesis.ids for hypothesis in found)

    def _encode(self, dev: DevSet, max_length: int) -> list[list[int]]:
        limit = min(max_length, _LONGEST_SOURCE)
        encoded = self._vocabulary.encode(dev.sources, dev.source)
        frame = self._vocabulary.frame_source
        return [frame(ids[:limit], dev.target, source=dev.source) for ids in encoded]


class LossValidator(Validator):
    """Scores a language model by its -log p for each token of the references."""

    metric, title, sign = "dev_loss", "loss", -1

    def __call__(self, model: Network) -> dict[str, float]:
        return {
            dev.name: _loss(model, texts) / sum(len(ids) - 1 for ids in texts)
            for dev, texts in zip(self._sets, self._inputs, strict=True)
        }

    def rehearse(self, model: Network) -> None:
        _loss(model, sorted(self._all_inputs(), key=len)[-_SENTENCES_AT_ONCE:])

    def _encode(self, dev: DevSet, max_length: int) -> list[list[int]]:
        vocabulary = self._vocabulary.target_side
        # Batches begin each target with this id, whatever token has it in a pretrained table.
        prefix = [BOS, *vocabulary.target_prefix(dev.target)]
        encoded = vocabulary.encode(dev.references, dev.target)
        texts = ([*prefix, *ids, vocabulary.eos][: max_length + 1] for ids in encoded)
        return sorted(texts, key=len)


def _spread(dev: DevSet, most: int) -> DevSet:
    size = len(dev.references)
    rows = [i * size // min(size, most) for i in range(min(size, most))]
    sources, references = ([side[row] for row in rows] for side in (dev.sources, dev.references))
    return replace(dev, sources=sources, references=references)


@torch.inference_mode()
def _loss(model: Network, texts: list[list[int]]) -> float:
    """The sum of -log p over each text's tokens after its first."""
    assert isinstance(model, Transformer)
    table, loss = model.embedding, 0.0
    for start in range(0, len(texts), _SENTENCES_AT_ONCE):
        rows = [torch.tensor(ids) for ids in texts[start : start + _SENTENCES_AT_ONCE]]
        tokens = pad_sequence(rows, batch_first=True, padding_value=-1).to(table.device)
        read, gold = tokens[:, :-1].clamp(min=0), tokens[:, 1:]
        places = torch.arange(read.size(1), device=table.device).unsqueeze(0)
        causal = attention_bias((places <= places.T).unsqueeze(0), table.dtype)
        states = model.predict(read, MaskedContext(model.architecture, places, causal))
        parts = (each[gold >= 0].split(_TOKENS_AT_ONCE) for each in (states, gold))
        for inputs, targets in zip(*parts, strict=True):
            loss += F.cross_entropy(inputs @ table.T, targets, reduction="sum").item()
    return loss
