"""Sorts the files given to `build` into corpora: by language pair, by role and by stem."""

import logging
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from tolka.corpus.lines import unpacked_name
from tolka.corpus.readers.sources import Source, discover
from tolka.errors import InputError
from tolka.languages.codes import canonical, find_language
from tolka.pipeline.routes import Direction
from tolka.pipeline.run import PathLike

log = logging.getLogger(__name__)

Paths = PathLike | Iterable[PathLike]
Codes = str | Iterable[str]


@dataclass(frozen=True)
class Files:
    """What one corpus of the recipe reads. Language codes are as the user typed them."""

    paths: tuple[Path, ...]
    languages: tuple[str, ...]


@dataclass(frozen=True)
class Request:
    """The corpora by name, and the names in each role."""

    corpora: dict[str, Files]
    asked: dict[Direction, str]
    """The corpus for each direction that the model must offer."""
    related: dict[Direction, str]
    """The corpus for each direction in which a related language stands in for an asked one."""
    mono: dict[str, str]
    dev: list[str]
    related_dev: list[str]
    test: list[str]

    @property
    def parallel(self) -> list[str]:
        return list(dict.fromkeys([*self.asked.values(), *self.related.values()]))

    @property
    def training(self) -> list[str]:
        return [*self.parallel, *self.mono.values()]


def sort_files(
    files: Paths,
    source: Codes,
    target: Codes,
    *,
    both: bool,
    related: Codes,
    dev: Paths,
    test: Paths,
    mono: Mapping[str, Paths],
) -> Request:
    sources, targets, relatives = _codes(source), _codes(target), _codes(related)
    wanted = [(a, b) for a in sources for b in targets if canonical(a) != canonical(b)]
    if not wanted:
        raise InputError("--from and --to must name two different languages, as in de and hsb.")
    if twice := {*map(canonical, relatives)} & {*map(canonical, sources + targets)}:
        raise InputError(f"{min(twice)} is in --related and in --from or --to. Name it once.")
    if not as_paths(files):
        raise InputError("There is nothing to train on. Name the files with the translations.")
    wanted += [(b, a) for a, b in wanted] if both else []
    stand_ins = [pair for a, b in wanted for r in relatives for pair in ((a, r), (r, b))]
    languages = _codes([*sources, *targets, *relatives])

    _check_repeated(as_paths(files), {"--dev": as_paths(dev), "--test": as_paths(test)}, languages)

    corpora: dict[str, Files] = {}
    found = _by_pair(as_paths(files), wanted + stand_ins, languages)
    names = {}
    for pair, held in found.items():
        paths = tuple(dict.fromkeys(path for each in held for path in each.files))
        names[_key(pair)] = _add(corpora, "train", Files(paths, pair), qualify=len(found) > 1)
    wanted, stand_ins = ([p for p in pairs if _key(p) in names] for pairs in (wanted, stand_ins))
    asked = {(canonical(a), canonical(b)): names[_key((a, b))] for a, b in wanted}
    helping = {(canonical(a), canonical(b)): names[_key((a, b))] for a, b in stand_ins}
    _check_used(languages, sources + targets, asked, helping)

    def sets(paths: Paths, pairs: Sequence[Direction]) -> list[str]:
        found = _by_pair(as_paths(paths), pairs, languages)
        return [
            _add(corpora, stem, Files(held, pair), qualify=len(found) > 1)
            for pair in found
            for held, stem in _stems(found[pair]).items()
        ]

    dev_sets, test_sets = sets(dev, wanted + stand_ins), sets(test, wanted)
    own = [name for name in dev_sets if _key(corpora[name].languages) in map(_key, wanted)]
    foreign = [name for name in dev_sets if name not in own]
    texts = _monolingual(corpora, mono, languages)
    return Request(corpora, asked, helping, texts, own, foreign, test_sets)


def _codes(codes: Codes) -> list[str]:
    """One spelling for each language, from a list or from `de,cs`."""
    listed = codes if isinstance(codes, str) else ",".join(codes)
    parts = [part.strip() for part in listed.split(",")]
    return list({canonical(part): part for part in parts if part}.values())


def as_paths(paths: Paths) -> list[Path]:
    return [Path(paths)] if isinstance(paths, str | os.PathLike) else [*map(Path, paths)]


def _key(languages: Iterable[str]) -> frozenset[str]:
    return frozenset(map(canonical, languages))


def _check_repeated(
    files: Sequence[Path], options: Mapping[str, Sequence[Path]], languages: Sequence[str]
) -> None:
    """In `--test news.de news.hsb` the option takes one file, and the other would be trained on."""

    def stem(path: Path) -> Path | None:
        name = unpacked_name(path)
        return (
            path.parent / name.stem if find_language(name.suffix[1:]) in _key(languages) else None
        )

    for option, paths in options.items():
        for path in paths:
            others = [file for file in files if file != path and stem(file) == stem(path)]
            if stem(path) and others and sum(stem(each) == stem(path) for each in paths) == 1:
                repeated = " ".join(f"{option} {each}" for each in (path, *others))
                raise InputError(f"{option} takes one file. Repeat it: {repeated}.")


def _by_pair(
    paths: Sequence[Path], directions: Sequence[Direction], languages: Sequence[str]
) -> dict[Direction, list[Source]]:
    """The sources that hold each pair. No file that the user named goes unused without a word."""
    pairs = [pair for at, pair in enumerate(directions) if pair[::-1] not in directions[:at]]
    found: dict[Direction, list[Source]] = {pair: [] for pair in pairs}
    sources = discover(paths, languages)
    unused = [each for each in sources if not any(_key(p) <= set(each.languages) for p in pairs)]
    if paths and not sources:
        raise InputError(
            f"There is nothing to read in {', '.join(map(str, paths))}. Check the path."
        )
    for each in sources:
        for pair in pairs:
            if _key(pair) <= set(each.languages):
                found[pair].append(each)
    for each in unused:
        nearest = max(pairs, key=lambda pair: len(_key(pair) & set(each.languages)))
        lacks = " and ".join(code for code in nearest if canonical(code) not in each.languages)
        only = f", only in {', '.join(each.languages)}" if each.languages else ""
        problem = f"{each} has no text in {lacks}{only}."
        if each.named or len(unused) == len(sources):
            example = " and ".join(f"{each.name}.{code}" for code in nearest)
            mend = "how the file labels them" if each.exchange else f"name both {example}"
            raise InputError(f"{problem} Check --from and --to, and {mend}.")
        log.warning("Skipped: %s", problem)
    return {pair: held for pair, held in found.items() if held}


def _stems(sources: Sequence[Source]) -> dict[tuple[Path, ...], str]:
    """A set for each stem. A recipe names whole files, so the stems in one archive make one set."""
    stems: dict[tuple[Path, ...], str] = {}
    for each in sources:
        stems[each.files] = each.files[0].stem if each.files in stems else each.name
    return stems


def _add(corpora: dict[str, Files], stem: str, files: Files, qualify: bool) -> str:
    base = re.sub(r"[^\w.-]+", "-", stem).strip("._-")[:60] or "set"
    if qualify and not base.endswith(suffix := "." + "-".join(files.languages)):
        base += suffix
    name, count = base, 1
    # Names become file names, and some file systems ignore case.
    while name.casefold() in map(str.casefold, corpora):
        count += 1
        name = f"{base}-{count}"
    corpora[name] = files
    return name


def _check_used(
    languages: Sequence[str],
    main: Sequence[str],
    asked: Iterable[Direction],
    related: Iterable[Direction],
) -> None:
    for code in languages:
        if not any(canonical(code) in pair for pair in (asked if code in main else related)):
            raise InputError(
                f"No training file pairs {code} with another of these languages. "
                f"Add files that do, such as train.{code} and its translation, or leave {code} out."
            )


def _monolingual(
    corpora: dict[str, Files], mono: Mapping[str, Paths], languages: Sequence[str]
) -> dict[str, str]:
    paths: dict[str, list[Path]] = {}
    typed = {canonical(code): code for code in languages}
    for code, files in mono.items():
        if canonical(code) not in typed:
            raise InputError(
                f"--mono names {code}, but this build is for {', '.join(languages)}. "
                "Give text in one of those."
            )
        paths.setdefault(canonical(code), []).extend(as_paths(files))
    return {
        code: _add(corpora, "mono", Files(tuple(files), (typed[code],)), qualify=True)
        for code, files in paths.items()
    }
