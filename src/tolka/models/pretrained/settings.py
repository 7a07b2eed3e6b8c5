"""Which weights of a pretrained model are trained, without PyTorch."""

from dataclasses import dataclass
from typing import Literal

from tolka.settings import Count, Positive, Settings

Method = Literal["full", "lora", "qlora"]


@dataclass(frozen=True)
class Tuning(Settings):
    """How a pretrained model is tuned. Its optimiser is AdamW."""

    method: Method = "full"
    """`full` trains every weight. `lora` trains the token tables, the norms and a low-rank change
    of each matrix. `qlora` also holds the matrices in 4 bits, and needs a CUDA GPU."""
    rank: Count = 32
    """The rank of LoRA's changes."""
    checkpointing: bool = False
    """Compute each layer again in the backward pass, which is a third slower and saves memory."""
    relative_rate: Positive | None = 0.002
    """Each tensor's peak learning rate, as a share of the root mean square of its weights.
    With `null`, or if `training` gives a `learning_rate`, the rates of `training` hold."""
