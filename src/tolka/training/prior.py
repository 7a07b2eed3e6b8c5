"""The prior of Baziotis et al., "Language Model Prior for Low-Resource Neural Machine Translation".

A token's loss is CE + λ·τ²·KL(softmax(lm/τ) ‖ softmax(mt/τ)), where a frozen language model reads
the same gold prefix as the decoder, with no dropout.
"""

from dataclasses import dataclass

import torch
from torch import Tensor

from tolka.errors import InputError
from tolka.models.context import Context
from tolka.models.transformer import Transformer
from tolka.training import checkpoints
from tolka.training.batches import Batch
from tolka.training.job import Job


@dataclass(frozen=True)
class Guide:
    """What the language model expects of a batch's first tokens. The loss makes its logits."""

    states: Tensor
    """[tokens, width]"""
    table: Tensor
    """[vocabulary, width]"""
    strengths: Tensor
    """[tokens]: λ, or 0 on padding and where the prior does not apply."""
    temperature: float


@dataclass(frozen=True)
class Teacher:
    """The frozen language model, on the device and in the precision of the training."""

    model: Transformer
    strengths: Tensor
    """[tasks]: λ, or 0 for a task that it does not guide."""
    temperature: float

    @torch.no_grad()
    def guide(self, batch: Batch, context: Context) -> Guide:
        read, _, sentence, _, task = batch.target
        states = self.model.predict(read, context).flatten(0, 1)
        strengths = (self.strengths[task] * (sentence > 0)).flatten()
        return Guide(states, self.model.embedding, strengths, self.temperature)


def load_teacher(job: Job) -> Teacher | None:
    """None where there is no prior, or one of no weight."""
    prior = job.prior
    if not (prior and prior.settings.weight):
        return None
    model = Transformer(prior.architecture, len(job.vocabulary)).requires_grad_(False)
    try:
        model.load_state_dict(checkpoints.load(prior.weights)[0])
    except RuntimeError as error:
        raise InputError(
            f"The language model in {prior.weights} has another vocabulary or architecture."
            " Train it with the vocabulary of the model that it guides."
        ) from error
    strengths = [prior.settings.weight * prior.guides(task) for task in job.schedule.tasks]
    return Teacher(
        model.to(job.device.kind, job.device.dtype),
        torch.tensor(strengths, dtype=torch.float32, device=job.device.kind),
        prior.settings.temperature,
    )
