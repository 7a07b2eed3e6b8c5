"""A CPU worker's two jobs in a step: the gradient of some sentences, and updating some weights."""

import math
import random
from dataclasses import replace

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from tolka.models.architecture import Architecture
from tolka.models.kernels.context import FusedContext
from tolka.models.transformer import Transformer
from tolka.tasks.examples import Examples
from tolka.training.batches import Batch, pack_row
from tolka.training.loss import backpropagate
from tolka.training.optimiser import Optimiser
from tolka.training.prior import Guide, Teacher
from tolka.training.processes import mapped
from tolka.training.settings import Training


class Worker:
    """Does the part of any worker, by its number, on weights and gradients that all share."""

    def __init__(
        self,
        model: Transformer,
        optimiser: Optimiser,
        gradients: Tensor,
        settings: Training,
        tasks: int,
        teacher: Teacher | None,
    ) -> None:
        self._model, self._optimiser, self._settings = model, optimiser, settings
        self._gradients = gradients  # [workers, weights]
        self._tasks, self._teacher = tasks, teacher

    def accumulate(
        self, number: int, micro_batches: list[Examples], seed: str
    ) -> NDArray[np.float32] | None:
        """Stores the gradient and returns the tally, or None if the gradient is not finite."""
        seeds, out = random.Random(f"{seed} {number}"), self._gradients[number]
        first, *others = micro_batches
        gradient, tally = self.gradient(first, seeds, None if others else out)
        for examples in others:
            more, counted = self.gradient(examples, seeds)
            gradient, tally = gradient.float().add_(more), tally + counted
        return tally.numpy() if math.isfinite(out.copy_(gradient).sum()) else None

    def update(self, number: int, gradients: int, rates: list[float]) -> None:
        """Applies the sum of the first `gradients` stored ones to this worker's weights."""
        factors = torch.tensor(rates)
        for part in self._optimiser.shares[number]:
            first, *others = self._gradients[:gradients, part.span]
            for other in others:
                first += other
            self._optimiser.update(part, first.float(), factors)

    def gradient(
        self, examples: Examples, seeds: random.Random, out: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        shape, dropout = self._model.architecture, self._settings.dropout
        batch, contexts, guide = fused_batch(examples, shape, dropout, seeds, self._teacher)
        parameters, smoothing = self._optimiser.parameters, self._settings.label_smoothing
        return backpropagate(
            self._model, parameters, batch, contexts, smoothing, self._tasks, out, guide
        )


def fused_batch(
    examples: Examples,
    shape: Architecture,
    dropout: float,
    seeds: random.Random,
    teacher: Teacher | None,
) -> tuple[Batch, tuple[FusedContext, FusedContext], Guide | None]:
    """One row of all the examples, the encoder's and decoder's contexts, and the prior's guide."""
    examples, guide = fused_guide(teacher, examples) if teacher else (examples, None)
    batch, source, target = pack_row(examples), examples.source_starts, examples.target_starts
    contexts = (
        FusedContext(shape, batch.source[1], source, None, dropout, seeds),
        FusedContext(shape, batch.target[1], target, source, dropout, seeds),
    )
    return batch, contexts, guide


def fused_guide(teacher: Teacher, examples: Examples) -> tuple[Examples, Guide | None]:
    """Moves the examples that the prior guides to the front, so that it need read no others."""
    applies = teacher.strengths.numpy()[examples.task] > 0
    if not applies.any():
        return examples, None
    if not applies.all():
        examples = examples.select(np.argsort(~applies, kind="stable"))
    guided = examples.slice(0, int(applies.sum()))
    batch, starts = pack_row(guided), guided.target_starts
    # Its own generator, so that the translator's dropout is what it would be with no prior.
    shape, seeds = teacher.model.architecture, random.Random(0)
    context = FusedContext(shape, batch.target[1], starts, starts, 0, seeds)
    return examples, teacher.guide(batch, context)


def prepare_thread(threads: int) -> None:
    torch.set_num_threads(threads)
    torch.set_flush_denormal(True)


def attach_worker(
    paths: list[str],
    shape: Architecture,
    vocabulary_size: int,
    settings: Training,
    dtype: torch.dtype,
    tasks: int,
    teacher: Teacher | None,
    workers: int,
    threads: int,
    sample: Examples,
) -> Worker:
    """In a child process: a worker on the parent's tensors, with its kernels loaded by `sample`."""
    prepare_thread(threads)
    places = iter(paths)

    def place(like: Tensor) -> Tensor:
        return mapped(next(places), like)

    model, settings = Transformer(shape, vocabulary_size), replace(settings, average=0)
    optimiser = Optimiser(model, settings, place, dtype, workers)
    gradients = place(torch.empty(workers, len(optimiser.master), dtype=dtype))
    worker = Worker(model, optimiser, gradients, settings, tasks, teacher)
    worker.gradient(sample, random.Random())
    return worker
