"""Cross-entropy with label smoothing, alone or with a teacher, and its gradient, in place."""

import math

import torch
from torch import Tensor

from tolka.models.kernels.lanes import (
    LANES,
    Flat,
    exp,
    flat,
    if_positive,
    kernel,
    lane_numbers,
    largest,
    load,
    maximum,
    splat,
    store,
    total,
)


@kernel
def _cross_entropy(
    logits: Flat, size: int, gold: Flat, weights: Flat, smoothing: float, row: Flat, losses: Flat
) -> None:
    # The last vector of a row overlaps the one before it, unless the size is a multiple of LANES.
    last = size - LANES
    whole = (size - 1) // LANES * LANES
    fresh = lane_numbers() + (last - whole + 0.5)
    for token in range(gold.size):
        start = token * size
        peaks = load(logits, start + last)
        store(row, last, peaks)
        for i in range(0, whole, LANES):
            x = load(logits, start + i)
            store(row, i, x)
            peaks = maximum(peaks, x)
        peak = largest(peaks)
        margin = peak - row[gold[token]]
        tail = exp(load(row, last) - peak)
        sums = if_positive(fresh, tail, splat(0))
        for i in range(0, whole, LANES):
            x = exp(load(row, i) - peak)
            store(row, i, x)
            sums += x
        store(row, last, tail)
        mass = total(sums)
        losses[token] = math.log(mass) + margin
        row[gold[token]] -= (1 - smoothing) * mass
        scale = splat(weights[token] / mass)
        floor = splat(weights[token] * smoothing / size)
        for i in range(0, whole, LANES):
            store(logits, start + i, load(row, i) * scale - floor)
        store(logits, start + last, load(row, last) * scale - floor)


def cross_entropy_(logits: Tensor, gold: Tensor, weights: Tensor, smoothing: float) -> Tensor:
    """Turns logits [tokens, at least 16] into their gradient; returns -log p(gold) [tokens]."""
    size = logits.size(1)
    losses = torch.empty(len(gold))
    _cross_entropy(
        flat(logits),
        size,
        flat(gold),
        flat(weights),
        float(smoothing),
        flat(torch.empty(size)),
        flat(losses),
    )
    return losses


@kernel
def _peak(logits: Flat, start: int, size: int) -> float:
    peaks = load(logits, start + size - LANES)
    for i in range(start, start + size - LANES, LANES):
        peaks = maximum(peaks, load(logits, i))
    return largest(peaks)


@kernel
def _guided_cross_entropy(
    logits: Flat,
    size: int,
    gold: Flat,
    gold_logits: Flat,
    weights: Flat,
    smoothing: float,
    teacher: Flat,
    strengths: Flat,
    temperature: float,
    rows: Flat,
    losses: Flat,
    divergences: Flat,
) -> None:
    """`rows` holds one token's softmax(z), softmax(z/τ) and the teacher's, all unnormalised."""
    last = size - LANES
    whole = (size - 1) // LANES * LANES
    fresh = if_positive(lane_numbers() + (last - whole + 0.5), splat(1), splat(0))
    cooling = splat(1 / temperature)
    for token in range(gold.size):
        start = token * size
        peak, teacher_peak = _peak(logits, start, size), _peak(teacher, start, size)
        sums = soft_sums = taught_sums = gaps = splat(0)
        for offset in range(0, size, LANES):
            i, counted = (offset, splat(1)) if offset < whole else (last, fresh)
            log_plain = load(logits, start + i) - peak
            log_soft = log_plain * cooling
            log_taught = (load(teacher, start + i) - teacher_peak) * cooling
            soft, taught = exp(log_soft), exp(log_taught)
            # Exponentials are most of the work, and the usual temperatures need no third one.
            if temperature == 2:
                plain = soft * soft
            elif temperature == 1:
                plain = soft
            else:
                plain = exp(log_plain)
            store(rows, i, plain)
            store(rows, size + i, soft)
            store(rows, 2 * size + i, taught)
            sums += plain * counted
            soft_sums += soft * counted
            taught_sums += taught * counted
            gaps += taught * counted * (log_taught - log_soft)
        mass, soft_mass, taught_mass = total(sums), total(soft_sums), total(taught_sums)
        losses[token] = math.log(mass) + peak - gold_logits[token]
        divergences[token] = total(gaps) / taught_mass + math.log(soft_mass / taught_mass)

        rows[gold[token]] -= (1 - smoothing) * mass
        pull = weights[token] * strengths[token] * temperature
        scale, floor = splat(weights[token] / mass), splat(weights[token] * smoothing / size)
        soft_scale, taught_scale = splat(pull / soft_mass), splat(pull / taught_mass)
        for offset in range(0, size, LANES):
            i = min(offset, last)
            gradient = load(rows, i) * scale - floor + load(rows, size + i) * soft_scale
            store(logits, start + i, gradient - load(rows, 2 * size + i) * taught_scale)


def guided_cross_entropy_(
    logits: Tensor,
    gold: Tensor,
    weights: Tensor,
    smoothing: float,
    teacher: Tensor,
    strengths: Tensor,
    temperature: float,
) -> tuple[Tensor, Tensor]:
    """As `cross_entropy_`, plus strength·τ²·KL from the `teacher`'s logits; returns the KL too."""
    size = logits.size(1)
    losses, divergences = torch.empty(2, len(gold))
    _guided_cross_entropy(
        flat(logits),
        size,
        flat(gold),
        flat(logits.gather(1, gold[:, None]).float()),
        flat(weights),
        float(smoothing),
        flat(teacher),
        flat(strengths),
        float(temperature),
        flat(torch.empty(3 * size)),
        flat(losses),
        flat(divergences),
    )
    return losses, divergences
