"""Cutting a line into sentences, and a sentence that is too long into pieces.

Every function returns parts that join to the text that it was given.
"""

from collections.abc import Callable, Collection, Iterable
from itertools import accumulate, pairwise

import regex
import sentencex

from tolka.translation.protection import MARKUP, spans

LETTER = regex.compile(r"[\p{L}--\p{Lm}]", regex.VERSION1)

# Languages in which a number with a full stop is no ordinal, so that the stop ends a sentence.
_NO_DOTTED_ORDINALS = frozenset({"en", "es", "fr", "it", "iu", "nl", "pt", "ru", "sv", "uk"})
# Where nouns have capitals, only a word that is never a noun shows that a sentence has begun.
CAPITAL_NOUNS = frozenset({"bar", "de", "frr", "gsw", "ksh", "lb", "nds", "stq"})
_GERMAN_OPENER = regex.compile(
    r"""(?: d(?:e[mnrs]|ie|as) | (?:k?ein|[md]ein|ihr|unser)(?:e[mnrs]?)?
    | (?:dies|jed|all)(?:e[mnrs]?)? | ich|du|er|sie|es|wir|man|wer|was|wann|wo|wie|warum
    | und|aber|oder|denn|doch|als|wenn|weil|obwohl|auch|nur|noch|schon|nicht|so|nun|jetzt|hier|dort
    | da(?:nn|nach|bei|mit|her|für|zu|von|rum|mals)? | deshalb|trotzdem|außerdem|heute|gestern|bitte
    | [ai][mn]|auf|aus|beim?|bis|durch|für|mit|nach|ohne|seit|um|über|unter|vo[mnr]|zu[mr]? )""",
    regex.VERBOSE | regex.IGNORECASE,
)

_END = regex.compile(
    r"""(?<![\p{Sentence_Terminal}…]) (?<stop>[\p{Sentence_Terminal}…]++)
    (?: [\p{Pe}\p{Quotation_Mark}] | </\w{1,20}> ){0,8}+
    (?: \s++ | (?<=[。！？」]) | (?<=\p{Ll}{2}[.!?]) (?=\p{Lu}\p{Ll}) )
    (?= (?: [\p{Ps}\p{Quotation_Mark}\p{Pd}¿¡]\s? ){0,3} (?<next>[^\s\p{P}]|[{%\#@*]) )
    | [\t\n]\s*""",
    regex.VERBOSE,
)
_STOPPED = regex.compile(r"(?r)[\p{Sentence_Terminal}…][\p{Quotation_Mark}\s]*\Z")
_FIRST_SMALL = regex.compile(r"[^\p{L}\p{N}]{0,20}\p{Ll}+\b")
_LAST_WORD = regex.compile(r"(?r)[\w.]*\Z")
_NEXT_WORD = regex.compile(r"\p{L}[\p{L}\p{M}-]{0,40}")
_ORDINAL = regex.compile(r"\d{1,3}|\d{1,2}(?:\.\d{1,2})+|[IVX]{1,5}")
_INITIALS = regex.compile(r"(?:\p{LC}{1,2}\.)*\p{LC}")
# Latin letters with no vowel among them, as in "hl." and "PhDr.", but for acronyms.
_CONTRACTION = regex.compile(r"(?=.*\p{Ll})(?i:[b-df-hj-np-tv-xzčćđłńňŋřŕšśŧžź])+")
_BULLET = regex.compile(r"\s*(?:[-*•·‣◦▪>]|#{1,6})\s+")
# Where to cut a sentence that is too long, from the best place to the worst.
_CUTS = tuple(
    map(regex.compile, (r"[;:]\s+|\s[–—-]\s+", r",\s+|[，、；]", r"\s+", r"\X", r"(?s)."))
)


def split_sentences(
    text: str,
    language: str,
    abbreviations: Collection[str] = (),
    is_name: Callable[[str], bool] = lambda _: False,
) -> list[str]:
    """Sentences with their trailing space. Tabs and line feeds end one too.

    `abbreviations` are in lower case, without their last full stop. `is_name` tells whether a word
    has its capital also inside a sentence.
    """
    protected = {place for start, end in spans(text) for place in range(start + 1, end + 1)}
    cuts = [0]
    for end in _END.finditer(text):
        if end.start() + 1 in protected:
            continue
        if (
            "\t" in end[0]
            or "\n" in end[0]
            or (
                _may_open(end, cuts[-1])
                and (
                    end.start() in protected
                    or _ends_sentence(end, language, abbreviations, is_name)
                )
            )
        ):
            cuts.append(end.end())
    return _cut(text, cuts)


def runs_on(before: str, after: str, language: str) -> bool:
    """Whether one sentence has both lines. A stop may belong to an abbreviation or an ordinal."""
    before, after = before.strip(), after.strip()
    # A line may open in the middle of a sentence, which says nothing of its writer's capitals.
    text = f"{before[:1].upper()}{before[1:]} {after}"
    ends = accumulate(map(len, split_sentences(text, language)))
    is_open = after[:1].isalnum() or not _STOPPED.search(before)
    return is_open and len(text) - len(after) not in ends


def _may_open(end: regex.Match[str], start: int) -> bool:
    """A small letter opens a sentence only for a writer who opened the last one with one too."""
    if not end["next"].islower():
        return True
    return end[0].rstrip() in (".", "!", "?") and bool(_FIRST_SMALL.match(end.string, start))


def _ends_sentence(
    end: regex.Match[str],
    language: str,
    abbreviations: Collection[str],
    is_name: Callable[[str], bool],
) -> bool:
    if end[0].rstrip() != ".":
        return True
    before = _LAST_WORD.search(end.string[max(0, end.start() - 40) : end.start()])
    word = before[0] if before else ""
    following = _NEXT_WORD.match(end.string, end.start("next"))
    after = following[0] if following else ""
    opens = language in CAPITAL_NOUNS and after[:1].isupper() and _GERMAN_OPENER.fullmatch(after)
    if word[-1:].isdigit() or _ORDINAL.fullmatch(word):
        if language in _NO_DOTTED_ORDINALS or not _ORDINAL.fullmatch(word):
            return True
        if language in CAPITAL_NOUNS:
            return bool(opens)
        # A Roman numeral most often stands inside a ruler's name.
        return after.istitle() and word[-1].isdigit() and not is_name(after)
    # An abbreviation may close a sentence too, as in "usw. Dann".
    if opens and after.istitle():
        return True
    if word.lower() in abbreviations or _INITIALS.fullmatch(word) or _CONTRACTION.fullmatch(word):
        return False
    # A short word before a number, as in "Abs. 3" and "puh. +358", is seldom a whole one.
    if 0 < len(word) <= 4 and (end["next"].isdigit() or end["next"] in "+§"):
        return False
    # sentencex is asked about the one word, for its lists of abbreviations. Given a paragraph,
    # it splits after ordinals and never within quotation marks.
    return not word or len(sentencex.segment(language, f"{word}. Aa")) > 1


def split_long(
    text: str, length: Callable[[str], int], limit: int, protect: bool = False
) -> list[str]:
    """Halves a text at its best boundary until each piece is at most `limit` by `length`.

    With `protect`, no protected part is cut, and a piece that one fills stays longer.
    """
    if length(text) <= limit:
        return [text]
    size, whole = len(text), spans(text) if protect else ()
    inside = {place for start, end in whole for place in range(start + 1, end)}
    for pattern in _CUTS:
        # A cut near an end would leave a scrap with no context, and make the recursion deep.
        ends = (match.end() for match in pattern.finditer(text))
        if cuts := [end for end in ends if size / 5 <= end <= size * 4 / 5 and end not in inside]:
            halves = _cut(text, [min(cuts, key=lambda cut: abs(cut - size / 2))])
            return [piece for half in halves for piece in split_long(half, length, limit, protect)]
    return [text]


def peel(text: str, bullets: bool = False) -> tuple[str, str, str]:
    """What stands before the words, the words, and what stands after: space, tags and emoji."""
    if text[:1].isalnum() and (text[-1] in ".?!" or text[-1].isalnum()):
        return "", text, ""
    bullet = _BULLET.match(text) if bullets else None
    start = _skip_space(text, bullet.end() if bullet else 0)
    marks = [mark.span() for mark in MARKUP.finditer(text, start)]
    for mark_start, mark_end in marks:
        if mark_start == start:
            start = _skip_space(text, mark_end)
    end = max(start, len(text.rstrip()))
    for mark_start, mark_end in reversed(marks):
        if mark_end == end > start:
            end = mark_start
            while text[end - 1].isspace():
                end -= 1
    return text[:start], text[start:end], text[end:]


def _skip_space(text: str, place: int) -> int:
    while place < len(text) and text[place].isspace():
        place += 1
    return place


def _cut(text: str, cuts: Iterable[int]) -> list[str]:
    return [text[start:end] for start, end in pairwise([0, *cuts, len(text)]) if start < end]
