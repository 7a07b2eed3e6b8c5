"""Teaches a model to copy, by swapping what a pair already copies for something never seen.

A name or a long number that stands once on each side shows where a copied word goes, with no word
alignment. A placeholder or a made-up name in its place can be got right only by copying.
"""

import random
import string

import numpy as np
import regex

from tolka.subwords.lattice import Keys, Longs

# Short numbers stay, because the words around them agree with them. So does a part of a compound,
# a date, an address or a longer number.
_COPIED = regex.compile(
    r"(?<![\w-]|\w[.,:'’/]) (?: \p{Lu}[\p{L}\p{M}]{2,} | (?<!\d\s)\d{3,}(?!\s\d) )"
    r" (?![\w-]|[.,:'’/@]\w)",
    regex.VERBOSE,
)
_LETTERS = regex.compile(r"(?:\p{L}\p{M}*){2,3}")
_MOST_SWAPS = 3
# What `Translator` and documents put in a sentence, what software's messages hold, and names.
_FORMS = {
    "{{{place}}}": 4,
    "{number}": 3,
    "{{{word}}}": 1,
    "%s": 1,
    "%d": 0.25,
    "%{place}$s": 0.25,
    "www.{word}.{domain}": 0.25,
    "{word}@{domain}.org": 0.25,
    "{name}": 6,
}
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


def choose_rows(rows: list[int], keys: Keys, share: float) -> Longs:
    """The places in `rows` of about `share` of them. Each pass's key chooses others."""
    draws = keys + np.array(rows, np.uint64) * _GOLDEN
    return np.flatnonzero((draws >> np.uint64(11)) < share * 2.0**53)


def swap_copied(source: str, target: str, key: int) -> tuple[str, str]:
    """The pair with new text for a few of the words that it copies, or as it is if it has none."""
    written = _COPIED.findall(target)
    copied = [word for word in written if source.count(word) == 1 == target.count(word)]
    found = [match for match in _COPIED.finditer(source) if match[0] in copied] if copied else []
    if not found:
        return source, target
    rng = random.Random(f"{key} {source}")
    count = rng.randint(1, min(_MOST_SWAPS, len(found)))
    chosen = sorted(rng.sample(found, count), key=lambda match: match.start())
    [form] = rng.choices(list(_FORMS), list(_FORMS.values()))
    letters, first = _LETTERS.findall(f"{source} {target}".lower()), rng.choice((1, 1, 1, 2, 4, 7))
    swaps = {match[0]: _fill(form, first + i, letters, rng) for i, match in enumerate(chosen)}
    source, target = (
        _COPIED.sub(lambda match: swaps.get(match[0], match[0]), text) for text in (source, target)
    )
    return source, target


def _fill(form: str, place: int, letters: list[str], rng: random.Random) -> str:
    """A name is spliced from the pair's own letters, and now and then a foreign one."""
    word = "".join(rng.choices(string.ascii_lowercase, k=rng.randint(3, 7)))
    parts = rng.choices([*letters, *word[:2]], k=rng.randint(2, 4))
    return form.format(
        place=place,
        number=rng.randint(10, 99),
        word=word,
        domain="".join(rng.choices(string.ascii_lowercase, k=2)),
        name="".join(parts).capitalize(),
    )
