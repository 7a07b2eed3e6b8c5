"""The planner's rules: from the data, the device and the time to a vocabulary and a model.

Nearly all follow from two numbers: the tokens that the time buys, and how many passes over the
translations those make. With few passes compute is the limit, and anything that slows learning
costs quality. With many, data is the limit, and noise and extra tasks pay. The constants were
fitted on dev sets of German–Upper Sorbian (2,000 to 60,000 pairs), Finnish–Northern Sámi and
German–Czech.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from tolka.models.architecture import MAX_POSITIONS, Architecture
from tolka.training.device import Device
from tolka.training.settings import Training

# Width, encoder layers and decoder layers.
_LADDER = (
    (64, 2, 2),
    (96, 2, 2),
    (128, 3, 2),
    (192, 3, 2),
    (256, 4, 2),
    (320, 5, 3),
    (384, 6, 3),
    (512, 6, 4),
)
# A larger model wins once the time buys this many tokens for each weight in its layers,
_TOKENS_PER_WEIGHT = 6
# unless it would have more than this many weights for each token of text.
_WEIGHTS_PER_TOKEN = 25
_MOST_PASSES = 600
_CHARACTERS_PER_TOKEN = 3
# Before recombining, one core links the words of the corpus, which a GPU does not hasten.
_LINKED_CHARACTERS_PER_SECOND, _MOST_LINKING = 250_000, 0.25
# The share of a batch's limit that the target side fills.
_BATCH_FILL = 0.91
# The cores that a GPU stands for between products, and its seconds to launch a layer. Those of
# `mps` are guesses.
_GPU_COSTS = {"cuda": (90, 0.0003), "mps": (8, 0.003)}


@dataclass(frozen=True)
class Workload:
    characters: int
    """The target characters of every task's corpus."""
    main_characters: int
    """Those of the translations that the model is for, without auxiliary tasks."""
    main_share: float = 1.0
    """The share of the examples that they get."""
    sampling: float | None = None
    """The power with which their segmentations are drawn."""
    shape: Mapping[str, Any] = field(default_factory=dict)
    """The architecture, if a parent model has settled it."""
    vocabulary: int | None = None
    """Likewise the vocabulary's size."""

    @property
    def sharpness(self) -> float:
        """From 1, for the best segmentations or nearly, down to 0.5 for very varied ones."""
        return min(1.0, max(0.5, self.sampling or 1.0))

    def passes(self, tokens: float) -> float:
        """How often training on `tokens` goes through the main translations."""
        characters = tokens * _CHARACTERS_PER_TOKEN * self.sharpness**0.3
        return characters * self.main_share / max(1, self.main_characters)


@dataclass(frozen=True)
class Methods:
    """What `build` switches on. Each share is of all the examples."""

    vocabulary: Literal["unigram", "morfessor"] = "unigram"
    sampling: float | None = None
    reverse: float = 0.0
    """Translation in the other direction."""
    taboo: float = 0.0
    """Taboo sampling, on both sides of the translations."""


def planned_passes(workload: Workload, device: Device, seconds: float) -> float:
    """How often the model that the rules choose would go through the main translations."""
    size = vocabulary_size(workload, device, seconds)
    training = size_model(workload, size, device, seconds, workload.shape, {})[1]
    return workload.passes(training.steps * training.batch_tokens * _BATCH_FILL)


def choose_methods(workload: Workload, device: Device, seconds: float) -> Methods:
    passes = planned_passes(replace(workload, sampling=0.5), device, seconds)
    if passes < 20 and planned_passes(replace(workload, sampling=None), device, seconds) < 12:
        return Methods("morfessor")
    if passes < 20:
        return Methods("morfessor", sampling=1.0)
    if passes < 110:
        return Methods("unigram", sampling=0.5)
    return Methods("unigram", sampling=0.5, reverse=0.15, taboo=0.3)


def vocabulary_size(workload: Workload, device: Device, seconds: float) -> int:
    """Large pieces make short sentences, which are learnt sooner, if each piece is seen enough."""
    if workload.vocabulary:
        return workload.vocabulary
    by_data = 4900 * workload.sharpness**0.67 * (workload.main_characters / 180_000) ** 0.28
    # Coarse, so that builds on one machine share a vocabulary and can form an ensemble.
    gflops = 2 ** round(math.log2(max(1, device.gflops * device.ranks)))
    by_time = max(11_000, 8192 * (seconds * gflops / 45_000) ** 0.25)
    return _multiple(256, min(max(1024, min(by_data, by_time)), 32_000))


def size_model(
    workload: Workload,
    vocabulary_size: int,
    device: Device,
    seconds: float,
    architecture: Mapping[str, Any],
    training: Mapping[str, Any],
) -> tuple[Architecture, Training]:
    """`architecture` and `training` are the user's settings, which the others are fitted around."""
    text = workload.characters / _CHARACTERS_PER_TOKEN

    def candidates(shape: Architecture) -> int:
        """So few that they cost little beside the layers, but not so few that quality falls."""
        # A language model's rare tokens count too, since a prior uses all its probabilities.
        planned = 0 if device.is_gpu or shape.decoder_only else max(1024, 8 * shape.width)
        return training.get("candidates", planned)

    def tokens(shape: Architecture, batch: int) -> float:
        steps = training.get("steps") or seconds / _step_seconds(
            shape, vocabulary_size, candidates(shape), batch, device
        )
        return steps * batch * _BATCH_FILL

    def batch_for(shape: Architecture) -> int:
        by_data = max(1536, 2.8 * math.sqrt(workload.main_characters / _CHARACTERS_PER_TOKEN))
        best = min(0.85 * math.sqrt(tokens(shape, 2048)), by_data)
        if device.is_gpu:  # Where a small batch takes as long as a larger one.
            best = max(3072 * device.ranks, 2 * best)
        best = min(max(768 * device.ranks, best), 32_768)
        return training.get("batch_tokens") or _multiple(128, best)

    shape, *larger = (_shape(*rung, architecture) for rung in _LADDER)
    for candidate in larger:
        affordable = tokens(candidate, batch_for(candidate)) / _TOKENS_PER_WEIGHT
        if candidate.parameters(0) <= min(affordable, _WEIGHTS_PER_TOKEN * text):
            shape = candidate

    batch = batch_for(shape)
    steps = tokens(shape, batch) / (batch * _BATCH_FILL)
    passes = workload.passes(tokens(shape, batch))
    if passes > _MOST_PASSES and "steps" not in training:
        steps, passes = min(steps, max(500, steps * _MOST_PASSES / passes)), _MOST_PASSES
    steps = max(1, round(steps))
    # Sampling does part of dropout's work.
    doublings = math.log2(max(1, passes * workload.sharpness**2 / 7))
    dropout = 0.05 * doublings * max(1, shape.width / 192) ** 0.5
    rate = 0.01 * min(1, 128 / shape.width) ** 0.5 * min(1, 8000 / steps) ** 0.25
    linking = workload.main_characters / _LINKED_CHARACTERS_PER_SECOND
    can_link = "steps" in training or linking <= _MOST_LINKING * seconds
    planned = Training(
        steps=steps,
        batch_tokens=batch,
        # On a GPU one long sentence widens the attention of its whole batch.
        max_length=Training.max_length if device.is_gpu else MAX_POSITIONS,
        learning_rate=round(rate, 4),
        embedding_learning_rate=round(rate / 2, 4),
        weight_decay=0.05 if passes < 10 else 0.1,
        warmup_steps=min(steps // 10, max(50, steps // 100)),
        dropout=round(min(0.3, dropout), 2),
        recombining=0.9 if can_link and passes >= _recombining_passes(workload) else 0.0,
        priming=0.9,
        candidates=candidates(shape),
        validations=min(10, math.ceil(seconds / 30)),
        validation_sentences=int(min(1000, max(100, 1.5 * seconds))),
    )
    return shape, replace(planned, **training)


def _recombining_passes(workload: Workload) -> float:
    """The larger a corpus, the later it is learnt by heart. Before that, made pairs only cost."""
    return max(6, workload.main_characters / 350_000)


def _shape(width: int, encoder: int, decoder: int, given: Mapping[str, Any]) -> Architecture:
    unit = 16 * given.get("heads", 1)
    width = given.get("width", _multiple(unit, width))
    # SwiGLU has three matrices where ReLU has two.
    ratio = 4 if given.get("activation") == "relu" else 8 / 3
    planned = {
        "width": width,
        "encoder_layers": encoder,
        "decoder_layers": decoder,
        "heads": max(1, width // next((size for size in (32, 16) if width % size == 0), 32)),
        "feed_forward": _multiple(16, ratio * width),
    }
    return Architecture(**{**planned, **given})


def _step_seconds(
    shape: Architecture, vocabulary_size: int, candidates: int, batch: int, device: Device
) -> float:
    """A first guess, which the training loop corrects as it goes."""
    tokens = batch * _BATCH_FILL / device.ranks
    layers = shape.encoder_layers + shape.decoder_layers
    weights, scored = shape.parameters(vocabulary_size), vocabulary_size
    if candidates and not device.is_gpu:
        scored = min(scored, candidates + batch // 2 + scored // 20)
    # The forward and backward passes, and Muon's iterations.
    gigaflops = (
        6 * shape.parameters(scored) * tokens + 15 * shape.width * shape.parameters(0)
    ) / 1e9
    attention = (layers + shape.decoder_layers) * shape.width
    between_products = tokens * (1.0e-9 * scored + 15e-9 * attention) + 1e-9 * weights
    summing = device.summing_seconds(weights)
    if device.is_gpu:
        cores, launching = _GPU_COSTS[device.kind]
        products = gigaflops / (0.5 * device.gflops)
        return products + between_products / cores + launching * layers + summing
    products = gigaflops / (0.8 * device.gflops)
    # Cores past the second add less than their share.
    crowding = max(1, device.threads / 2) ** 0.25
    fixed = 0.0005 * layers + 0.001 + summing
    return crowding * (products + between_products / device.threads) + fixed


def _multiple(unit: int, value: float) -> int:
    return max(1, round(value / unit)) * unit
