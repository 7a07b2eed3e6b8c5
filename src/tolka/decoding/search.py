"""Beam search in PyTorch, for what CTranslate2 can't run: ensembles and models in training.

It follows CTranslate2's rules, so that one model translates alike through both.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import torch
from torch import Tensor

from tolka.decoding.settings import Decoding, Hypothesis, batches, best_of
from tolka.models.network import Network
from tolka.subwords.vocabulary import BOS, EOS, PAD, UNK, Vocabulary

# Source tokens times beam in one batch. A CPU is fastest while its caches hold a step's
# activations; a GPU's time goes on launching kernels, so it wants few, large batches.
CPU_BATCH = 4_000
GPU_BATCH = 64_000


@dataclass(frozen=True)
class Controls:
    """The ids that frame a sentence. In a pretrained model, `start` may be one of the others."""

    pad: int = PAD
    start: int = BOS
    eos: int = EOS

    @classmethod
    def of(cls, vocabulary: Vocabulary) -> Self:
        return cls(vocabulary.pad, vocabulary.start, vocabulary.eos)


_LEARNT = Controls()


@torch.inference_mode()
def search(
    models: Sequence[Network],
    sources: Sequence[Sequence[int]],
    beam: int | Decoding = 1,
    suppress: Sequence[int] = (PAD, UNK, BOS),
    prefix: Sequence[int] = (),
    controls: Controls = _LEARNT,
) -> list[Hypothesis]:
    """Translates framed sources with the mean of the models' probabilities.

    `beam` is a beam size or whole settings. No translation is empty or holds a token of
    `suppress`. The decoder reads `prefix` before it chooses.
    """
    decoding = beam if isinstance(beam, Decoding) else replace(Decoding(), beam=beam)
    device = next(models[0].parameters()).device
    tokens = (CPU_BATCH if device.type == "cpu" else GPU_BATCH) // decoding.width
    generator = torch.Generator(device).manual_seed(decoding.seed % 2**64)

    def translate(rows: Sequence[Sequence[int]]) -> list[Hypothesis]:
        limits = torch.tensor([decoding.limit(len(row)) for row in rows], device=device)
        prefixes = _Prefixes(models, rows, controls, suppress, decoding.no_repeat_ngram)
        prefixes.force(prefix)
        if decoding.width == 1:
            return _greedy(prefixes, limits, decoding, generator)
        return _beam(prefixes, limits, decoding)

    def within_memory(rows: Sequence[Sequence[int]]) -> list[Hypothesis]:
        """The caches grow with the translations, so no rehearsal can tell what will fit."""
        try:
            return translate(rows)
        except torch.OutOfMemoryError:
            if len(rows) == 1:
                raise
        return within_memory(rows[: len(rows) // 2]) + within_memory(rows[len(rows) // 2 :])

    found: dict[int, Hypothesis] = {}
    for batch in batches(sources, tokens):
        found.update(zip(batch, within_memory([sources[index] for index in batch]), strict=True))
    return [found[index] for index in range(len(sources))]


@torch.inference_mode()
def score_targets(
    models: Sequence[Network],
    sources: Sequence[Sequence[int]],
    targets: Sequence[Sequence[int]],
    controls: Controls = _LEARNT,
) -> list[list[float]]:
    """The log-probability of each token of each target, and of the end token after it."""
    found: dict[int, list[float]] = {}
    for batch in batches(sources, CPU_BATCH):
        prefixes = _Prefixes(models, [sources[index] for index in batch], controls)
        ended = [[*targets[index], controls.eos] for index in batch]
        steps = []
        for tokens in _padded(ended, controls.pad).to(prefixes.tokens.device).T:
            steps.append(prefixes.log_probabilities(restrict=False).gather(1, tokens[:, None]))
            prefixes.append(tokens)
        for index, target, row in zip(batch, ended, torch.cat(steps, 1).tolist(), strict=True):
            found[index] = row[: len(target)]
    return [found[index] for index in range(len(sources))]


def _padded(rows: Sequence[Sequence[int]], pad: int) -> Tensor:
    width = max(map(len, rows))
    return torch.tensor([[*row, *[pad] * (width - len(row))] for row in rows])


class _Prefixes:
    """A batch of partial translations, with each model's key-value cache."""

    def __init__(
        self,
        models: Sequence[Network],
        sources: Sequence[Sequence[int]],
        controls: Controls,
        suppress: Sequence[int] = (),
        ngram: int = 0,
    ) -> None:
        source = _padded(sources, controls.pad).to(next(models[0].parameters()).device)
        self.models = models
        self.eos = controls.eos
        self.states = [model.start(source) for model in models]
        self.tokens = source.new_full((len(source), 1), controls.start)  # [rows, 1 + steps]
        self.suppress = source.new_tensor(suppress)
        self.ngram = ngram

    def force(self, prefix: Sequence[int]) -> None:
        """Has the models read tokens that then count as no part of the translations."""
        for token in prefix:
            self._step()
            self.tokens = torch.full_like(self.tokens, token)

    def log_probabilities(self, restrict: bool = True) -> Tensor:
        """[rows, vocabulary] for the next token. Advances the caches by one step."""
        members = [
            (self._restrict(logits) if restrict else logits).log_softmax(-1)
            for logits in self._step()
        ]
        if len(members) == 1:
            return members[0]
        return torch.stack(members).logsumexp(0) - math.log(len(members))

    def select(self, rows: Tensor) -> None:
        self.tokens = self.tokens[rows]
        for state in self.states:
            state.select(rows)

    def append(self, tokens: Tensor) -> None:
        self.tokens = torch.cat([self.tokens, tokens[:, None]], 1)

    def _step(self) -> list[Tensor]:
        pairs = zip(self.models, self.states, strict=True)
        return [model.step(self.tokens[:, -1], state).float() for model, state in pairs]

    def _restrict(self, logits: Tensor) -> Tensor:
        logits.index_fill_(1, self.suppress, -math.inf)
        written = self.tokens[:, 1:]
        steps = written.shape[1]
        if steps == 0:
            logits[:, self.eos] = -math.inf
        if 0 < self.ngram <= steps:
            ngrams = written.unfold(1, self.ngram, 1)  # [rows, starts, ngram]
            context = written[:, None, steps - self.ngram + 1 :]
            rows, starts = (ngrams[..., :-1] == context).all(-1).nonzero(as_tuple=True)
            logits[rows, ngrams[rows, starts, -1]] = -math.inf
        return logits


def _hypothesis(ids: list[int], log_probability: float, decoding: Decoding, eos: int) -> Hypothesis:
    finished = ids[-1] == eos
    score = log_probability / len(ids) ** decoding.length_penalty
    return Hypothesis(ids[:-1] if finished else ids, score, finished)


def _choose(log_probabilities: Tensor, decoding: Decoding, generator: torch.Generator) -> Tensor:
    """[rows, vocabulary] to [rows, 1]: the likeliest tokens, or drawn ones."""
    if not decoding.samples:
        return log_probabilities.argmax(-1, keepdim=True)
    tempered = log_probabilities / decoding.temperature
    if not 0 < decoding.sampling_topk < tempered.shape[1]:
        return torch.multinomial(tempered.softmax(-1), 1, generator=generator)
    top, tokens = tempered.topk(decoding.sampling_topk)
    return tokens.gather(1, torch.multinomial(top.softmax(-1), 1, generator=generator))


def _greedy(
    prefixes: _Prefixes, limits: Tensor, decoding: Decoding, generator: torch.Generator
) -> list[Hypothesis]:
    count, eos = len(limits), prefixes.eos
    sentences = torch.arange(count, device=limits.device)
    scores = torch.zeros(count, device=limits.device)
    running = torch.ones(count, dtype=torch.bool, device=limits.device)
    found: dict[int, Hypothesis] = {}
    step = 0
    while len(found) < count:
        step += 1
        log_probabilities = prefixes.log_probabilities()
        chosen = _choose(log_probabilities, decoding, generator)
        scores += log_probabilities.gather(1, chosen)[:, 0]
        tokens = chosen[:, 0]
        prefixes.append(tokens)
        ended = (running & ((tokens == eos) | (limits == step))).nonzero()[:, 0]
        if not len(ended):
            continue
        results = sentences[ended], prefixes.tokens[ended, 1:], scores[ended]
        for sentence, ids, score in zip(*(result.tolist() for result in results), strict=True):
            found[sentence] = _hypothesis(ids, score, decoding, eos)
        running[ended] = False
        # Dropping rows copies the caches, which pays only once a fair share has ended.
        if 0 < count - len(found) <= 0.8 * len(running):
            keep = running.nonzero()[:, 0]
            prefixes.select(keep)
            sentences, scores, limits = sentences[keep], scores[keep], limits[keep]
            running = running[keep]
    return [found[sentence] for sentence in range(count)]


def _beam(prefixes: _Prefixes, limits: Tensor, decoding: Decoding) -> list[Hypothesis]:
    """A sentence ends at its limit, or when `beam` hypotheses have ended among a step's best."""
    beam, device, eos = decoding.beam, limits.device, prefixes.eos
    found: list[list[Hypothesis]] = [[] for _ in limits]
    sentences = torch.arange(len(limits), device=device)
    counts = torch.zeros_like(limits)
    scores = torch.zeros(len(limits), 1, device=device)  # [sentences, width]: 1 wide at first
    step = 0
    while len(sentences):
        step += 1
        width = scores.shape[1]
        log_probabilities = prefixes.log_probabilities()
        size = log_probabilities.shape[1]
        totals = (log_probabilities + scores.view(-1, 1)).view(len(sentences), -1)
        # Each row offers one end token at most, so twice the beam leaves a full beam running.
        scores, choices = totals.topk(min(2 * beam, width * size))
        tokens = choices % size
        rows = choices // size + width * torch.arange(len(sentences), device=device)[:, None]

        at_limit = limits == step
        ended = ((tokens == eos) | at_limit[:, None]) & (scores != -math.inf)
        ended[:, beam:] = False
        at = ended.nonzero(as_tuple=True)
        texts = torch.cat([prefixes.tokens[rows[at], 1:], tokens[at][:, None]], 1)
        results = sentences[at[0]], texts, scores[at]
        for sentence, ids, score in zip(*(result.tolist() for result in results), strict=True):
            found[sentence].append(_hypothesis(ids, score, decoding, eos))
        counts += ended.sum(1)

        keep = ((counts < beam) & ~at_limit).nonzero()[:, 0]
        scores = scores.masked_fill(tokens == eos, -math.inf)[keep]
        scores, best = scores.topk(min(beam, scores.shape[1]))
        prefixes.select(rows[keep].gather(1, best).flatten())
        prefixes.append(tokens[keep].gather(1, best).flatten())
        sentences, counts, limits = sentences[keep], counts[keep], limits[keep]
    return list(map(best_of, found))
