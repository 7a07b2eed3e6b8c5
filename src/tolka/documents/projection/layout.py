"""A passage as plain text with its tags beside it, and the way back to tokens."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import regex

from tolka.documents.tokens import Kind, Passage, Tag, Token

OBJECT = "\ufffc"
"""Stands in the text for a tag that is a word."""

_SYMBOLS = {Kind.WORD: OBJECT, Kind.WRAP: " ", Kind.LINE: "\r", Kind.STOP: "\n"}
_LAYOUT = regex.compile(r"(\r?\n[ \t]*|[\r\t\v\f\x85\u2028\u2029]| {3,})")
_FLOW = regex.compile(r"([\r\n\t\v\f\x85\u2028\u2029])")
_FREE_BEFORE = regex.compile(r"[\s\p{Ps}\p{Quotation_Mark}]?")
_OPEN_END = regex.compile(r"(?r)(?:(?<![\w'’.@/-])(?<small>\p{Ll}{2,3})|[\w,\ufffc])\Z")
_SMALL_START = regex.compile(r"\p{Ll}[\p{L}\p{M}-]*+(?![@\d]|[.:]\S)")
# A line this long was most likely ended by the margin.
_FULL_LINE = 55


class Mark(NamedTuple):
    """A tag that stands between two characters."""

    offset: int
    tag: Tag
    pair: int
    """A number that it shares with the other end of its range alone."""


@dataclass(frozen=True)
class Layout:
    text: str
    """Has a line feed wherever a sentence must end, and nowhere else."""
    marks: list[Mark]
    symbols: dict[int, Token]
    """What the text has one character for: breaks, and tags that are words."""

    @classmethod
    def of(cls, passage: Passage) -> "Layout":
        parts: list[str] = []
        marks: list[Mark] = []
        symbols: dict[int, Token] = {}
        opened: dict[Hashable, list[int]] = defaultdict(list)
        length = 0
        for text, token in _shown(passage):
            if text and token is not None:
                symbols[length] = token
            elif isinstance(token, Tag):
                pair = len(marks)
                if token.kind is Kind.OPEN:
                    opened[token.key].append(pair)
                elif token.kind is Kind.CLOSE and opened[token.key]:
                    pair = opened[token.key].pop()
                marks.append(Mark(length, token, pair))
            parts.append(text)
            length += len(text)
        return cls(_settle_lines("".join(parts)), marks, symbols)


def weave(
    text: str, span: range, tags: Sequence[tuple[int, Tag]], symbols: Mapping[int, Token]
) -> Iterator[Token]:
    """The tokens of a stretch of text, given its tags by ascending offset."""
    events: list[tuple[int, int, Token]] = [(offset, 0, tag) for offset, tag in tags]
    if symbols:
        events += [(offset, 1, symbols[offset]) for offset in span if offset in symbols]
    start = span.start
    for offset, width, token in sorted(events, key=lambda event: event[:2]):
        if start < offset:
            yield text[start:offset]
        yield token
        start = offset + width
    if start < span.stop:
        yield text[start : span.stop]


def _shown(passage: Passage) -> Iterator[tuple[str, Token | None]]:
    """What the text has for each token, with the token unless it is that text."""
    tokens = [token for token in passage.tokens if token]
    following = [""] * (len(tokens) + 1)
    for index, token in reversed(list(enumerate(tokens))):
        following[index] = token[0] if isinstance(token, str) else following[index + 1]
    last = ""
    for token, after in zip(tokens, following[1:], strict=True):
        if isinstance(token, Tag):
            free = _FREE_BEFORE.fullmatch(last) and not after.isalnum()
            is_word = token.kind is Kind.OBJECT and free
            yield OBJECT if is_word else _SYMBOLS.get(token.kind, ""), token
            continue
        last = token[-1]
        for index, part in enumerate((_FLOW if passage.flowing else _LAYOUT).split(token)):
            if index % 2 == 0:
                yield part, None
            elif passage.flowing:
                yield " ", part
            else:
                # A line that is indented starts afresh.
                yield _SYMBOLS[Kind.LINE if part.endswith("\n") else Kind.STOP], part


def _settle_lines(text: str) -> str:
    """Turns each carriage return into a space if the sentence runs on, or else a line feed."""
    lines = text.split("\r")
    ends = [" " if _runs_on(*pair) else "\n" for pair in pairwise(lines)]
    return "".join(line + end for line, end in zip(lines, [*ends, ""], strict=True))


def _runs_on(before: str, after: str) -> bool:
    """Tells a sentence that was cut to fit from an address, a list or a heading over its text."""
    before, after = before.rpartition("\n")[2].strip(), after.partition("\n")[0].strip()
    if not (end := _OPEN_END.search(before)) or not after[:1].isalnum():
        return False
    if " " not in before and " " not in after:
        return False
    ends_in_particle = end["small"] and " " in before
    return bool(_SMALL_START.match(after) or ends_in_particle or len(before) >= _FULL_LINE)
