"""The pretrained model that a model comes from, whose licence goes with it."""

import re
from dataclasses import dataclass

_NONCOMMERCIAL = re.compile(r"\bnc\b|non-?commercial|research", re.IGNORECASE)


@dataclass(frozen=True)
class Base:
    name: str
    """Its name on the hub, or the last part of its folder's path."""
    revision: str
    """The commit on the hub, or a digest of the folder."""
    licence: str | None
    """As its model card names it, such as `mit` or `cc-by-nc-4.0`."""

    @property
    def noncommercial(self) -> bool:
        return bool(self.licence and _NONCOMMERCIAL.search(self.licence))

    @property
    def terms(self) -> str:
        """What a user must know before sharing a model that comes from this one."""
        if self.licence is None:
            return f"{self.name} names no licence. Ask its makers before you share this model."
        limit = ", which forbids commercial use" if self.noncommercial else ""
        return f"{self.name} has the licence {self.licence}{limit}. It holds for this model too."
