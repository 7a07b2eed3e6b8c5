"""Translating through an outside command, such as Apertium, that answers each line with a line."""

import contextlib
import logging
import os
import shlex
import shutil
import signal
import subprocess
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

import regex

from tolka.corpus.lines import iter_lines
from tolka.errors import InputError
from tolka.translation.doubts import loops
from tolka.translation.results import Doubt, Translation

logger = logging.getLogger(__name__)

TIMEOUT = 120.0
"""Seconds for which a command may write nothing."""

_POLL_SECONDS = 0.1
_LEAST_PATIENCE = 5.0
# A command that writes more than this, and this many times its input, will never end.
_MOST_BYTES, _MOST_GROWTH = 50_000_000, 20
# Apertium's signs for a word that it could not analyse, transfer or inflect.
_MARKS = "*@#"
_MARKED = regex.compile(rf"([{_MARKS}])(?=([\w\p{{M}}]+))")


class _Failure(Exception):
    """Its text completes "The command ..."."""


def check_command(command: Sequence[str], folder: Path | None = None) -> None:
    """Refuses a command whose program is missing, so that a run can stop before it trains."""
    program = command[0]
    if not shutil.which(Path(folder or ".", program).absolute() if os.sep in program else program):
        mend = "Give it as a list of words" if " " in program else "Install it, or give its path"
        raise InputError(f"There is no program '{program}' that may be run. {mend}.")


def translate_outside(
    command: Sequence[str],
    texts: Sequence[str],
    where: Callable[[int], str],
    timeout: float = TIMEOUT,
    folder: Path | None = None,
) -> list[Translation]:
    """Runs the command in `folder` once for all the texts.

    If it fails, the error names the text that makes it fail, as `where(index)` describes it.
    """
    check_command(command, folder)
    if not texts:
        return []
    sources = [" ".join(text.split()) for text in texts]
    try:
        outputs = _run(command, sources, folder, timeout)
    except _Failure as failure:
        name = shlex.join(command)
        logger.warning("`%s` failed. Looking for the line that makes it fail.", name)
        first, last, cause = _narrow(command, sources, folder, timeout, failure)
        place = where(first) if first == last else f"{where(first)} to {where(last)}"
        raise InputError(
            f"{place}: `{name}` {cause}. It must write one line of UTF-8 for each line that it"
            " reads, blank ones too. Mend the command, or remove that text."
        ) from None
    return list(map(_review, sources, outputs))


def drop_marks(source: str, output: str) -> str:
    """The output without Apertium's marks. The source's own, as in #hashtag, stay."""
    surplus = {mark: output.count(mark) - source.count(mark) for mark in _MARKS}
    own = set(_MARKED.findall(source))

    def drop(match: regex.Match[str]) -> str:
        mark = match[1]
        doubled = output.endswith(mark, 0, match.start())
        if surplus[mark] <= 0 or (match.groups() in own and not doubled):
            return mark
        surplus[mark] -= 1
        return ""

    # A mark can also stand inside a phrase, or before punctuation.
    absent = dict.fromkeys(ord(mark) for mark in _MARKS if mark not in source)
    return _MARKED.sub(drop, output).translate(absent)


def _review(source: str, output: str) -> Translation:
    text = " ".join(drop_marks(source, output).split())
    if source and not text:
        return Translation(source, frozenset({Doubt.EMPTY}))
    return Translation(text, frozenset({Doubt.LOOP} if loops(source, text) else ()))


def _narrow(
    command: Sequence[str],
    lines: Sequence[str],
    folder: Path | None,
    timeout: float,
    failure: _Failure,
) -> tuple[int, int, _Failure]:
    """The first and last of the fewest lines that are found to fail, and how they do."""
    # No line before `passed` fails. Parts double from there, so that a command that fails on any
    # input is found out at once, and each part shows how long the next may take before it hangs.
    passed, size, patience = 0, 1, timeout
    first, stop = 0, len(lines)
    while stop - first > 1 and passed < stop:
        size = min(size, (stop - first) // 2, stop - passed)
        end = passed + size
        began = time.monotonic()
        try:
            _run(command, lines[passed:end], folder, patience)
        except _Failure as narrower:
            first, stop, failure = passed, end, narrower
        else:
            patience = min(timeout, _LEAST_PATIENCE + 10 * (time.monotonic() - began))
            passed, size = end, 2 * size
    return first, stop - 1, failure


def _run(
    command: Sequence[str], lines: Sequence[str], folder: Path | None, timeout: float
) -> list[str]:
    # Apertium reads on past a line break and moves words across it. Only a blank line stops that.
    given = "\n".join(f"{line}\n" for line in lines).encode()
    with TemporaryFile() as stdin, TemporaryFile() as stdout, TemporaryFile() as stderr:
        stdin.write(given)
        stdin.seek(0)
        try:
            process = subprocess.Popen(
                command, stdin=stdin, stdout=stdout, stderr=stderr, cwd=folder, process_group=0
            )
        except OSError as error:
            raise InputError(f"Cannot run {command[0]}: {error.strerror}. Check it.") from None
        try:
            status = _wait(process, stdout, stderr, timeout, len(given))
        finally:
            _kill(process)
        if status:
            raise _Failure(f"ended with status {status}{_last_words(stderr)}")
        stdout.seek(0)
        try:
            written = list(iter_lines(stdout))
        except InputError:
            raise _Failure("wrote text that is not UTF-8") from None
        if len(written) != (expected := 2 * len(lines) - 1):
            raise _Failure(f"wrote {len(written):,} lines for {expected:,}{_last_words(stderr)}")
    return written[::2]


def _wait(
    process: subprocess.Popen[bytes],
    stdout: IO[bytes],
    stderr: IO[bytes],
    timeout: float,
    given: int,
) -> int:
    written, grew = 0, time.monotonic()
    while True:
        with contextlib.suppress(subprocess.TimeoutExpired):
            return process.wait(_POLL_SECONDS)
        output, messages = (os.fstat(file.fileno()).st_size for file in (stdout, stderr))
        if output + messages > max(_MOST_BYTES, _MOST_GROWTH * given):
            raise _Failure("writes without end")
        if output > written:
            written, grew = output, time.monotonic()
        elif time.monotonic() - grew > timeout:
            raise _Failure("hangs, or needs a longer `timeout`")


def _kill(process: subprocess.Popen[bytes]) -> None:
    """Apertium is a pipeline of a dozen programs, which would outlive its script."""
    if hasattr(os, "killpg"):
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
    process.kill()
    process.wait()


def _last_words(stderr: IO[bytes]) -> str:
    stderr.seek(max(0, stderr.seek(0, os.SEEK_END) - 300))
    words = " ".join(stderr.read().decode(errors="replace").split())
    return f' and said "{words}"' if words else ""
