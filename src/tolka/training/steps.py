"""One update of a model: what is the same on every device."""

import logging
import math
from abc import ABC, abstractmethod
from dataclasses import replace
from pathlib import Path
from typing import Generic, Protocol, TypeVar

import numpy as np
import torch
from torch import Tensor

from tolka.errors import InputError
from tolka.models.network import Network
from tolka.tasks.examples import Examples
from tolka.training.batches import divide
from tolka.training.device import Device
from tolka.training.prior import Teacher
from tolka.training.settings import Training

log = logging.getLogger(__name__)


class Weights(Protocol):
    """What the loop needs of an optimiser. The buffers are flat and float32."""

    master: Tensor
    average: Tensor
    """What is validated and kept."""

    @property
    def averaged_model(self) -> Network: ...

    def rates(self, step: int, progress: float) -> Tensor: ...

    def update_average(self, step: int, last: bool) -> None: ...

    def state(self) -> dict[str, Tensor]: ...

    def restore(self, state: dict[str, Tensor]) -> None: ...

    def save(self, path: Path) -> None:
        """Writes `average` as the model's weights. No update follows."""


AnyWeights = TypeVar("AnyWeights", bound=Weights)


class Stepper(ABC, Generic[AnyWeights]):
    """Turns examples into updates. An update whose gradient is not finite changes no weight."""

    def __init__(
        self,
        optimiser: AnyWeights,
        settings: Training,
        device: Device,
        tasks: int,
        teacher: Teacher | None,
        workers: int,
    ) -> None:
        self.optimiser, self.settings = optimiser, settings
        self.teacher, self.workers = teacher, workers
        self.micro_tokens = settings.micro_batch_tokens or settings.batch_tokens
        self.tally = torch.zeros(3, tasks, device=device.kind)
        """By task, the loss, the tokens and the prior's divergence since it was last zeroed."""
        self.failures = torch.zeros((), device=device.kind)
        """How many updates in a row have been skipped."""

    def step(self, examples: Examples, step: int, progress: float, seed: int) -> None:
        rates = self.optimiser.rates(step, progress)
        self._accumulate_within_memory(examples, f"{seed} {step}")
        self._update(rates)

    def rehearse(self, vocabulary_size: int) -> None:
        """Tries a batch of the longest sentences, so that a lack of memory shows at once."""
        length = self.settings.max_length
        count = max(1, self.settings.batch_tokens // length)
        tokens = np.arange(count * length, dtype=np.int32) % vocabulary_size
        costliest = int(self.teacher.strengths.argmax()) if self.teacher else 0
        lengths, tasks = np.full(count, length, np.int32), np.full(count, costliest, np.int32)
        examples = Examples(tokens, tokens, lengths, lengths, tasks, np.ones(count, np.float32))
        self._accumulate_within_memory(examples, "rehearsal")

    @abstractmethod
    def close(self) -> None:
        """Frees the threads or the device's memory."""

    @abstractmethod
    def _accumulate(self, micro_batches: list[Examples], seed: str) -> None:
        """Computes the sum of the gradients afresh."""

    @abstractmethod
    def _update(self, rates: Tensor) -> None:
        """Applies that sum, and counts it in `tally` or in `failures`."""

    def _accumulate_within_memory(self, examples: Examples, seed: str) -> None:
        mass = float(examples.weight @ examples.target_lengths)
        examples = replace(examples, weight=examples.weight / np.float32(mass or 1))
        tokens = max(len(examples.source), len(examples.target))
        while True:
            rounds = math.ceil(tokens / self.micro_tokens)
            try:
                return self._accumulate(divide(examples, rounds * self.workers), seed)
            except (MemoryError, RuntimeError) as error:
                if not _is_out_of_memory(error):
                    raise
                if rounds >= len(examples):
                    raise InputError(
                        "There is too little memory to train this model on even one sentence."
                        " Choose a smaller model, or lower `max_length`."
                    ) from error
            self.micro_tokens = max(1, tokens // rounds // 2)
            log.warning(f"Memory is short: going on with {self.micro_tokens} tokens at a time.")


def _is_out_of_memory(error: Exception) -> bool:
    # PyTorch has no type of its own for the CPU allocator's failure.
    kinds = MemoryError, torch.OutOfMemoryError
    return isinstance(error, kinds) or "DefaultCPUAllocator" in str(error)
