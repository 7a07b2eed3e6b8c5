"""Steps whose outputs are kept in folders, keyed by everything that they depend on."""

import json
import logging
import os
import shutil
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock

from tolka.atomic import clear_scratch, scratch, sync
from tolka.errors import InputError
from tolka.pipeline.folders import refresh, write_text
from tolka.pipeline.keys import LENGTH, digest, files_in

log = logging.getLogger(__name__)

# Raise a step's version when the same inputs would now give another output. A stored run then does
# all its finishing steps again. Any other step that it has done stays, since days of training may
# rest on it, so its output must remain readable. One that is half done begins again.
VERSIONS = {
    "read": 1,
    "clean": 1,
    "split": 1,
    "rest": 1,
    "sample": 1,
    "join": 1,
    "leaks": 1,
    "match": 1,
    "shards": 1,
    "synthetic": 1,
    "vocabulary": 1,
    "adapt": 1,
    "train": 1,
    "package": 2,
    "ensemble": 1,
    "translate": 1,
    "score": 1,
    "report": 1,
}
_FINISHING = "package", "ensemble", "translate", "score", "report"
# A user who returns to earlier settings finds these again, as far as there is room for them.
_COSTLY = "train", "vocabulary", "shards"
_SPARE_BYTES = 2 << 30

_OUTPUT, _RECORD, _BEGUN = "output", "step.json", "version"

Facts = dict[str, Any]


class Pending(Exception):
    """A dry run has reached work that is yet to be done."""


@dataclass(frozen=True)
class Step:
    """A finished step."""

    key: str
    folder: Path
    facts: Facts
    """What the step found out, so that later runs need not open its output to learn it."""
    spent: float
    """The seconds that this run has put into it."""


class Cache:
    """The `steps` folder of a run. Nothing in it names its own place, so it can be moved.

    Jobs on several machines may share it: one makes a step, and the others wait for it.
    """

    def __init__(self, folder: Path, dry: bool = False) -> None:
        self.folder = folder
        self.dry = dry
        self._used: dict[Path, tuple[str, float]] = {}
        self._spent: dict[str, float] = {}
        self._has_older = False

    def step(
        self, kind: str, inputs: Any, make: Callable[[Path], Facts], resumes: bool = False
    ) -> Step:
        """The output for `inputs`, which `make` writes into a folder unless it is here already.

        The step counts as done once its record is in place, which happens last and atomically.
        A step that `resumes` is handed what a kill or a broken copy left, and must check each file
        before it builds on it. Any other starts afresh.
        """
        key, home = self._place(kind, inputs)
        if not (done := _done(home, kind)):
            if self.dry:
                raise Pending
            with _turn(home):
                if not (done := _done(home, kind)):
                    done = _make(home, kind, make, resumes)
                    self._spent[key] = done["seconds"]
        if done["version"] < _version(kind) and not (self._has_older or self.dry):
            self._has_older = True
            log.info("What an earlier Tolka did here is kept. To redo it, give -o a new folder.")
        self._used[home] = kind, done["seconds"]
        return Step(key, home / _OUTPUT, done["facts"], self._spent.get(key, 0.0))

    def unfinished(self, kind: str, inputs: Any) -> Path | None:
        """Where jobs can leave their parts of a step that `resumes`, unless it is done."""
        _, home = self._place(kind, inputs)
        if self.dry:
            return None if _done(home, kind) else home / _OUTPUT
        with _turn(home):
            return None if _done(home, kind) else _begin(home, kind, resumes=True)

    def _place(self, kind: str, inputs: Any) -> tuple[str, Path]:
        key = digest([kind, inputs])
        return key, self.folder / f"{kind}-{key}"

    def seconds(self) -> dict[str, float]:
        """What the steps that this run uses took when they were made, by kind."""
        totals: dict[str, float] = {}
        for kind, seconds in self._used.values():
            totals[kind] = totals.get(kind, 0.0) + seconds
        return totals

    def sweep(self) -> None:
        """Deletes the steps that this run did not use, but for the latest costly ones."""
        for home in self._used:
            os.utime(home)
        homes = {home for k in VERSIONS for home in self.folder.glob(f"{k}-{'[0-9a-f]' * LENGTH}")}
        homes -= self._used.keys()
        costly = {home: _size(home) for home in homes if home.name.startswith(_COSTLY)}
        # The largest counts too, or a quick trial of a small model would delete days of training.
        room = max(_SPARE_BYTES, 2 * max([sum(map(_size, self._used)), *costly.values()]))
        with scratch(self.folder / "unused") as unused:
            for home in sorted(homes, key=os.path.getmtime, reverse=True):
                if home in costly and costly[home] <= room:
                    room -= costly[home]
                else:
                    home.rename(unused / home.name)


def _size(home: Path) -> int:
    return sum(file.stat().st_size for file in files_in(home))


def _version(kind: str) -> int:
    """Finishing steps build on each other, so they share one."""
    return sum(VERSIONS[each] for each in _FINISHING) if kind in _FINISHING else VERSIONS[kind]


def _turn(home: Path) -> FileLock:
    """The system frees the lock of a killed process."""
    home.mkdir(parents=True, exist_ok=True)
    return FileLock(home / "busy")


def _begin(home: Path, kind: str, resumes: bool) -> Path:
    version, begun = str(_version(kind)), home / _BEGUN
    # One that was done once, and is damaged now, is worth mending whatever its version.
    is_outdated = begun.exists() and begun.read_text() not in ("", version)
    if not resumes or (is_outdated and not (home / _RECORD).exists()):
        shutil.rmtree(home / _OUTPUT, ignore_errors=True)
    if resumes and (is_outdated or not begun.exists()):
        write_text(begun, version)
    (home / _RECORD).unlink(missing_ok=True)
    (home / _OUTPUT).mkdir(exist_ok=True)
    return home / _OUTPUT


def _make(home: Path, kind: str, make: Callable[[Path], Facts], resumes: bool) -> Facts:
    output, started = _begin(home, kind, resumes), time.monotonic()
    facts = make(output)
    clear_scratch(output)
    sizes = {}
    for file in files_in(output):
        sync(file)
        sizes[file.relative_to(output).as_posix()] = file.stat().st_size
    seconds = round(time.monotonic() - started, 2)
    record = {"version": _version(kind), "facts": facts, "seconds": seconds, "sizes": sizes}
    text = json.dumps(record, indent=1)
    write_text(home / _RECORD, text)
    return json.loads(text)


def _done(home: Path, kind: str) -> Facts | None:
    """None too after a file was deleted, or cut short by an interrupted copy."""
    output = home / _OUTPUT
    for folder in home.parent, home, output:
        refresh(folder)
    try:
        record = json.loads((home / _RECORD).read_bytes())
    except (FileNotFoundError, ValueError):
        return None
    version = record.get("version", 0)
    if kind in _FINISHING and version != _version(kind):
        return None
    if version > _version(kind):
        raise InputError(
            f"{home} has version {version}, and this Tolka reads up to {_version(kind)}. "
            "Upgrade Tolka, or give -o another folder."
        )
    try:
        is_whole = all((output / name).stat().st_size == n for name, n in record["sizes"].items())
    except FileNotFoundError:
        return None
    return record if is_whole else None
