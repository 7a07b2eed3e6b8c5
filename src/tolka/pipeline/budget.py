"""What the work that has no clock will take: packaging, scoring and the report."""

import math
import time
from dataclasses import dataclass

from tolka.pipeline.planning import Plan

# Seconds on a machine of pace 1, which is an AMD Zen 5 core with nothing else to do.
_PROBE = 0.0125
_FINISH = 1.6
_PACKAGE = 0.7
_AROUND_SEARCH_PER_CHARACTER = 16e-6
_LOOKUP_PER_CHARACTER = 0.1e-6

_CHARACTERS_PER_TOKEN = 3.0
# What a search reaches on each core. Few cores are counted, since small models scale badly.
_SEARCH_GFLOPS_PER_CORE, _SEARCH_CORES = 170.0, 4
# PyTorch searches for an ensemble: its products are slower, and each member adds a fixed cost.
_ENSEMBLE_SLOWNESS, _MEMBER_PER_CHARACTER = 3.0, 50e-6
# A model that has hardly begun to learn loops up to the length limit, and is then retried.
_LOOPING_SLOWNESS, _LOOPING_STEPS = 5.0, 120
# Packaging translates up to this many characters greedily, once in each precision.
_CHECKED_CHARACTERS = 45_000

# A pretrained model is saved, converted and checked, and fewer sentences decide its precision.
_CONVERSION, _CONVERSION_PER_WEIGHT, _PRETRAINED_CHECKED_CHARACTERS = 3.0, 80e-9, 15_000

_DEV_LINES_PER_SECOND, _PRETRAINED_DEV_LINES_PER_SECOND = 15, 0.25
_FEWEST_DEV_LINES = 100


@dataclass(frozen=True)
class Scoring:
    """A model or an ensemble that will translate some sets after training."""

    characters: int
    members: int
    beam: int


def dev_lines(seconds: float | None, rows: int, sets: int, is_large: bool = False) -> int:
    """How many lines of each dev set to score in a run of `seconds`. Test sets are scored whole."""
    if seconds is None:
        return rows
    rate = _PRETRAINED_DEV_LINES_PER_SECOND if is_large else _DEV_LINES_PER_SECOND
    return min(rows, max(_FEWEST_DEV_LINES, int(rate * seconds / sets)))


def reserve(
    plan: Plan, vocabulary_size: int, packages: int, scorings: list[Scoring], pace: float
) -> float:
    """The seconds that packaging, scoring and the report will take, for models like this one."""
    cores = min(plan.device.threads, _SEARCH_CORES)
    gflops = min(plan.device.gflops, _SEARCH_GFLOPS_PER_CORE * cores / pace)
    weights = plan.architecture.parameters(vocabulary_size)
    flops_per_character = 2 * weights / _CHARACTERS_PER_TOKEN
    looping = 1 + _LOOPING_SLOWNESS * math.exp(-plan.training.steps / _LOOPING_STEPS)
    greedy = looping * flops_per_character / (gflops * 1e9)
    package, checked = _PACKAGE, _CHECKED_CHARACTERS
    if plan.tuning:
        package = _CONVERSION + _CONVERSION_PER_WEIGHT * weights
        checked = _PRETRAINED_CHECKED_CHARACTERS
    seconds = _FINISH * pace + packages * (package * pace + 2 * checked * greedy)
    for each in scorings:
        search = greedy * each.beam
        if each.members > 1:
            search = each.members * (_ENSEMBLE_SLOWNESS * search + _MEMBER_PER_CHARACTER * pace)
        seconds += each.characters * (search + _AROUND_SEARCH_PER_CHARACTER * pace)
    return seconds


def lookup_reserve(characters: int, pace: float) -> float:
    """The seconds in which the report searches so much training text as a translation memory."""
    return characters * _LOOKUP_PER_CHARACTER * pace


def measure_pace() -> float:
    """How slow this machine's Python is just now, by scoring a little made-up text."""
    from sacrebleu.metrics import BLEU, CHRF

    lines = [" ".join(f"{(7919 * i * j) % 1_000_003:x}" for j in range(1, 16)) for i in range(40)]
    times = []
    for _ in range(3):
        started = time.monotonic()
        for metric in BLEU(), CHRF(), CHRF(word_order=2):
            metric.corpus_score(lines, [lines[::-1]])
        times.append(time.monotonic() - started)
    return sorted(times)[1] / _PROBE
