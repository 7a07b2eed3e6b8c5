"""What the training loop is given, and what it gives back."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from tolka.errors import InputError
from tolka.models.architecture import Architecture
from tolka.models.pretrained.settings import Tuning
from tolka.subwords.vocabulary import Vocabulary
from tolka.tasks.schedule import Schedule
from tolka.tasks.task import Task
from tolka.training.device import Device
from tolka.training.pace import Correction
from tolka.training.settings import Prior, Training
from tolka.training.validation import DevSet


@dataclass(frozen=True)
class PriorModel:
    """A trained language model with the job's own vocabulary, and how much it counts."""

    settings: Prior
    weights: Path
    architecture: Architecture
    languages: Collection[str]

    def __post_init__(self) -> None:
        if not self.architecture.decoder_only:
            raise InputError("A `prior` must be a language model: one whose tasks are `predict`.")

    def guides(self, task: Task) -> bool:
        """Other kinds of task are left alone: their source already says what to write."""
        return task.kind == "translate" and task.target in self.languages


@dataclass(frozen=True)
class Pretrained:
    """A `transformers` folder whose rows are those of the job's vocabulary, and how to tune it."""

    folder: Path
    tuning: Tuning
    decoder_only: ClassVar[bool] = False


@dataclass(frozen=True)
class Job:
    vocabulary: Vocabulary
    architecture: Architecture | Pretrained
    training: Training
    schedule: Schedule
    dev: Sequence[DevSet]
    device: Device
    seed: int = 1
    start_from: Path | None = None
    """A weights file of the same architecture and vocabulary."""
    prior: PriorModel | None = None

    def __post_init__(self) -> None:
        for task in self.schedule.tasks:
            if (task.kind == "predict") != self.architecture.decoder_only:
                raise InputError(
                    f"Task {task.name!r} does not suit the model. A language model has"
                    " `encoder_layers: 0` and only `predict` tasks; no other model has such a task."
                )
        if self.prior and not any(map(self.prior.guides, self.schedule.tasks)):
            raise InputError(
                f"The prior knows {', '.join(self.prior.languages)}, which no task translates into."
                " Train the language model on text in the target language."
            )


@dataclass(frozen=True)
class Outcome:
    steps: int
    chrf: float | None
    """The kept weights' mean chrF on the dev sets that steer the last phase, if they have one."""
    pace: list[Correction]
