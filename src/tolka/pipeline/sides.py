"""The languages of each corpus, and which of them a machine wrote. No data is read."""

from collections.abc import Mapping
from dataclasses import dataclass

from tolka.errors import InputError
from tolka.languages.codes import canonical
from tolka.pipeline.corpus_shapes import CorpusEntry, Matched, Read, Sample, Translated, origins

Languages = Mapping[str, tuple[str, ...]]
"""By the names of the corpora that are known so far."""


@dataclass(frozen=True)
class Sides:
    """What a translated corpus reads, writes, and pairs with what it writes."""

    source: str
    target: str
    kept: str


def languages_of(entry: CorpusEntry, known: Languages) -> tuple[str, ...]:
    if isinstance(entry, Translated):
        sides = translated_sides(entry, known)
        return sides.kept, sides.target
    if isinstance(entry, Read):
        return _distinct(tuple(map(canonical, entry.languages)), entry.languages)
    if isinstance(entry, Matched):
        given = zip(entry.match, entry.languages or (None, None), strict=True)
        codes = tuple(_side(name, code, "languages", known) for name, code in given)
        return _distinct(codes, codes)
    first, *others = origins(entry)
    for other in others:
        if set(known[other]) != set(known[first]):
            raise InputError(
                f"'{first}' and '{other}' are in different languages, so they cannot be "
                "joined. List both as a task's `corpus` instead."
            )
    if isinstance(entry, Sample) and entry.like and not set(known[entry.like]) & set(known[first]):
        raise InputError(f"'{first}' and '{entry.like}' share no language. Change `like`.")
    return known[first]


def synthetic_in(entry: CorpusEntry, known: Languages, synthetic: Languages) -> tuple[str, ...]:
    """The languages in which a machine wrote some of the text."""
    if isinstance(entry, Read):
        return entry.synthetic
    written = {code for origin in origins(entry) for code in synthetic[origin]}
    if isinstance(entry, Translated):
        written.add(entry.to)
    return tuple(code for code in languages_of(entry, known) if code in written)


def translated_sides(entry: Translated, known: Languages) -> Sides:
    source = _side(entry.translate, entry.source, "from", known)
    others = [code for code in known[entry.translate] if code not in (source, entry.to)]
    kept = _side(entry.translate, entry.keep or [*others, source][0], "keep", known)
    if entry.to in (source, kept):
        raise InputError(
            f"This would pair {entry.to} with {entry.to}. Translate into another language."
        )
    if entry.dictionary and set(known[entry.dictionary]) != {source, entry.to}:
        raise InputError(
            f"'{entry.dictionary}' does not pair {source} with {entry.to}. Change `dictionary`."
        )
    return Sides(source, entry.to, kept)


def _side(corpus: str, given: str | None, key: str, known: Languages) -> str:
    held = known[corpus]
    if given in held or (given is None and len(held) == 1):
        return given or held[0]
    mend = f"not {given}. Change `{key}`." if given else f"so say which to read, with `{key}`."
    raise InputError(f"The corpus '{corpus}' holds {' and '.join(held)}, {mend}")


def _distinct(codes: tuple[str, ...], written: tuple[str, ...]) -> tuple[str, ...]:
    if len(set(codes)) < len(codes):
        raise InputError(f"{' and '.join(written)} are one language. Name two different ones.")
    return codes
