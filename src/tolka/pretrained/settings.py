"""How a pretrained model is fitted to the user's languages."""

from dataclasses import dataclass, field
from typing import Literal

from tolka.settings import Settings


@dataclass(frozen=True)
class Adaptation(Settings):
    """How a pretrained model gains new languages and letters, and loses those not in use."""

    trim: Literal["alphabet", "text", "none"] = "alphabet"
    """Keep the subwords that the text's `alphabet` can spell, those in the `text` itself, or all.
    Single characters always stay."""
    like: dict[str, str] = field(default_factory=dict)
    """For a new language, a related one that the model knows, as in `{hsb: cs}`."""
    new_rows: Literal["related", "random"] = "related"
    """A new language or letter starts near a `related` one, or from `random` numbers."""
