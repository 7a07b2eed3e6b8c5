"""The forms that a rule of normalisation takes.

Rules are data, so that `corpus.preparation` can run the same ones over whole columns. Their
patterns therefore keep to what Python's and Rust's engines share: no look-around, no
back-references.
"""

import unicodedata
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache, cached_property

import regex

MAX_PASSES = 8
"""One rule can make work for an earlier one, so all are repeated until nothing changes."""

compiled = cache(regex.compile)


@dataclass(frozen=True)
class Replace:
    """Replaces literal text. At one position, the longest key wins."""

    table: Mapping[str, str]

    @cached_property
    def keys(self) -> list[str]:
        return sorted(self.table, key=len, reverse=True)

    @cached_property
    def pattern(self) -> str:
        return "|".join(map(escape, self.keys))

    def __call__(self, text: str) -> str:
        return compiled(self.pattern).sub(lambda found: self.table[found[0]], text)


@dataclass(frozen=True)
class Rewrite:
    """Replaces the matches of a pattern. The template is a format string: `{1}` is a group."""

    pattern: str
    template: str

    def __call__(self, text: str) -> str:
        return compiled(self.pattern).subf(self.template, text)


@dataclass(frozen=True)
class Compose:
    """NFC. NFKC would split a word at ´, and turn m² into m2."""

    def __call__(self, text: str) -> str:
        return unicodedata.normalize("NFC", text)


@dataclass(frozen=True)
class Step:
    """Rules for the texts in which `when` is found and `unless` is not.

    A rule may also be a plain function, which is called for one text at a time.
    """

    name: str
    when: str
    rules: tuple[Callable[[str], str], ...]
    unless: str | None = None
    hint: str | None = None
    """Found wherever `when` is, and much quicker to search for in Python."""

    def __call__(self, text: str) -> str:
        if self.hint and not compiled(self.hint).search(text):
            return text
        if not compiled(self.when).search(text):
            return text
        if self.unless and compiled(self.unless).search(text):
            return text
        for rule in self.rules:
            text = rule(text)
        return text


def rewriting(name: str, pattern: str, template: str, unless: str | None = None) -> Step:
    return Step(name, pattern, (Rewrite(pattern, template),), unless)


def replacing(name: str, table: Mapping[str, str]) -> Step:
    rule = Replace(table)
    return Step(name, rule.pattern, (rule,))


def escape(text: str) -> str:
    """The text as a pattern for both engines, inside or outside a character class."""
    return "".join(c if c.isalnum() else rf"\U{ord(c):08x}" for c in text)
