"""Reads the glossaries and memories that a user names, in any format that a corpus may have."""

from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from tolka.bundle.folder import name_directions
from tolka.corpus.readers.labels import UnlabelledError
from tolka.corpus.readers.reading import read_sources
from tolka.corpus.readers.sources import Source, discover
from tolka.errors import InputError

Pair = tuple[str, str]
Rows = list[tuple[str, str]]

# Some files show their languages only when asked for the right pair. A pretrained model has
# thousands of pairs, so after this many, only those of the languages seen so far are tried.
_BLIND_TRIES = 30


def read_references(files: Sequence[Path], directions: Sequence[Pair]) -> dict[Pair, Rows]:
    """The rows for each direction, either way round. A file that gives none is refused."""
    pairs: dict[frozenset[str], Pair] = {}
    for source, target in directions:
        if source != target:
            pairs.setdefault(frozenset((source, target)), (source, target))
    rows: dict[Pair, Rows] = {}
    seen: set[str] = set()
    used: set[Path] = set()
    problems: dict[Path, str] = {}
    for tries, pair in enumerate(pairs.values()):
        if tries >= _BLIND_TRIES and not seen.issuperset(pair):
            continue
        for each in discover(files, pair):
            try:
                seen.update(each.languages)
                found = _read(each, pair)
            except (UnlabelledError, _LackingError) as error:
                problems.setdefault(each.files[0], str(error))
                continue
            used.update(each.files)
            rows.setdefault(pair, []).extend(found)
    for file, problem in problems.items():
        if file not in used:
            raise InputError(f"{problem} The directions are {name_directions(directions)}.")
    for file in files:
        if not any(each.is_relative_to(file) for each in used):
            raise InputError(f"There is nothing to read in {file}. Check the path.")
    return rows | {(b, a): [(y, x) for x, y in found] for (a, b), found in rows.items()}


class _LackingError(InputError):
    """A file has no rows for one pair of languages. It may have some for another."""


def _read(source: Source, pair: Pair) -> Rows:
    with TemporaryDirectory() as folder:
        try:
            corpus = read_sources([source], pair, Path(folder))
        except InputError as error:
            if set(source.languages).issuperset(pair):
                raise
            raise _LackingError(str(error)) from None
        if not len(corpus):
            raise _LackingError(f"{source} has no row with text in both {' and '.join(pair)}.")
        return list(zip(*map(corpus.texts, pair), strict=True))
