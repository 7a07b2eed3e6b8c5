"""The planner's rules for monolingual text: whether translating it pays in the time, and how much.

It pays once the real translations would be repeated often. Before that, a model that makes the
synthetic text takes time which the real text would use better.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace

from tolka.pipeline.durations import format_duration
from tolka.pipeline.routes import Direction
from tolka.pipeline.sizing import Workload, planned_passes, size_model, vocabulary_size
from tolka.training.device import Device

TRANSLATION_SHARE = 0.08
"""The most of the time that goes into translating the text."""
# By the number of rounds, the time for each model that translates it.
_MAKER_SHARES = {1: 0.3, 2: 0.2}

# Passes over the real translations from which each method is used, given plenty of text.
_BACK_PASSES, _FORWARD_PASSES, _SECOND_ROUND_PASSES = 20, 110, 110
# However few the translations, a model that has trained on fewer characters writes nonsense.
_LEAST_WORK = 20_000_000
# No plan goes far beyond this many passes.
_MOST_NEEDED = 500
# Plenty is this many times the real translations. With less, the passes above rise in step.
_PLENTY = 3.0
_LEAST_TEXT = 0.25
# How often a synthetic row is trained on. More rows would cost more to make than they add.
_SYNTHETIC_PASSES = 2.5


@dataclass(frozen=True)
class Rounds:
    """How `build` uses monolingual text."""

    count: int
    """How often the text is translated, each time by a better model."""
    languages: list[str]
    """Those whose text is used."""
    characters: int
    """How much of each language's text."""
    architecture: dict[str, int]
    """The first model's shape, which all later ones inherit, and so must suit the whole run."""
    sampling: float | None
    """For the real translations, beside the synthetic ones."""

    @property
    def maker_share(self) -> float:
        return _MAKER_SHARES[self.count]


def obstacles(
    texts: Mapping[str, int],
    directions: list[Direction],
    workload: Workload,
    device: Device,
    seconds: float,
) -> dict[str, str]:
    """Given the characters of text in each language, why those that do not pay are left out."""
    passes = planned_passes(replace(workload, sampling=0.5), device, seconds)
    sources, targets = map(set, zip(*directions, strict=True))
    real = max(1, workload.main_characters)

    def obstacle(language: str) -> str | None:
        plenty = texts[language] * len(directions) / real
        least = max(_BACK_PASSES if language in targets else _FORWARD_PASSES, _LEAST_WORK / real)
        if language not in sources | targets:
            return "only text in a --from or --to language helps"
        if least > _MOST_NEEDED:
            return "the translations are too few to train a model that could translate it"
        if plenty < _LEAST_TEXT or (least := least * max(1, _PLENTY / plenty)) > _MOST_NEEDED:
            return "there is too little of it beside the translations"
        if passes < least:
            needed = format_duration(60 * math.ceil(seconds * least / passes / 60))
            return f"the time is better spent on the translations. It needs --time {needed} or more"
        return None

    return {language: reason for language in texts if (reason := obstacle(language))}


def choose_rounds(
    texts: Mapping[str, int],
    directions: list[Direction],
    workload: Workload,
    device: Device,
    seconds: float,
) -> Rounds:
    """`texts` holds the characters of each language whose text pays."""
    passes = planned_passes(replace(workload, sampling=0.5), device, seconds)
    # Only text in the source language can teach the model that back-translates anything new.
    both_sides = any(a in texts and b in texts for a, b in directions)
    count = 2 if both_sides and passes >= _SECOND_ROUND_PASSES else 1
    last = 1 - count * _MAKER_SHARES[count] - TRANSLATION_SHARE
    characters = last * passes * workload.main_characters / _SYNTHETIC_PASSES / len(directions)
    synthetic = sum(min(characters, texts.get(b) or texts.get(a, 0)) for a, b in directions)
    whole = Workload(
        workload.characters + int(synthetic), workload.main_characters + int(synthetic)
    )
    size = vocabulary_size(workload, device, seconds)
    shape, _ = size_model(whole, size, device, last * seconds, {}, {})
    return Rounds(
        count=count,
        languages=list(texts),
        characters=int(characters),
        architecture={
            key: getattr(shape, key) for key in ("width", "encoder_layers", "decoder_layers")
        },
        sampling=0.5 if passes >= 2 * _BACK_PASSES else 1.0,
    )
