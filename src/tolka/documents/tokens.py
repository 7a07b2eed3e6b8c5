"""What every format is read into and written from: a passage of text and tags."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any


class Kind(Enum):
    OPEN = auto()
    """Begins formatting, a link or another range. Its end may lie outside the passage."""
    CLOSE = auto()
    POINT = auto()
    """Clings to a word and is no part of the sentence, like a footnote's mark."""
    WORD = auto()
    """Is a word of the sentence that must not change, like inline code or a page number."""
    OBJECT = auto()
    """A word if it stands free and otherwise a point, like a picture or an unknown code."""
    WRAP = auto()
    """A line break that says nothing about where sentences end."""
    STOP = auto()
    """A break that no sentence crosses."""
    LINE = auto()
    """A wrap if the sentence seems to run on, and otherwise a stop."""


@dataclass(frozen=True, eq=False, slots=True)
class Tag:
    kind: Kind
    payload: Any
    """What the format needs to write the tag again."""
    key: Hashable = None
    """A closing tag ends the latest range that was opened with the same key."""


Token = str | Tag


@dataclass(frozen=True)
class Passage:
    """A paragraph, a heading, a cell or a message. Its translation has each tag exactly once."""

    place: str
    """Where a reader finds it, as in "line 7"."""
    tokens: Sequence[Token]
    flowing: bool = False
    """Whether line feeds, tabs and runs of spaces mean no more than a space, as in HTML."""
    ordered: bool = False
    """Whether the tags must keep their order."""


def text_of(tokens: Sequence[Token]) -> str:
    return "".join(token for token in tokens if isinstance(token, str))
