"""Users' corrections, as JSON lines that `tolka build` reads as a corpus."""

import json
import os
import threading
from datetime import UTC, datetime
from pathlib import Path
from typing import BinaryIO

from tolka.errors import InputError
from tolka.server.refusals import RefusalError

MAX_BYTES = 256 << 20
"""A file this large takes no more, so that a public server's disk does not fill."""


class Feedback:
    def __init__(self, path: Path) -> None:
        if path.suffix != ".jsonl":
            raise InputError(
                f"{path}: corrections are stored as JSON lines, which `tolka build` knows by the "
                f"suffix. Name the file {path.stem}.jsonl."
            )
        self._path, self._lock = path, threading.Lock()
        self._open().close()

    def add(self, source: str, target: str, text: str, correction: str) -> None:
        """Returns once the correction is on the disk. Nothing about its sender is stored."""
        record = {
            "translation": {source: text.strip(), target: correction.strip()},
            "date": datetime.now(UTC).date().isoformat(),
        }
        line = f"{json.dumps(record, ensure_ascii=False)}\n".encode(errors="replace")
        with self._lock, self._open() as file:
            size = file.seek(0, os.SEEK_END)
            if size > MAX_BYTES:
                raise RefusalError(
                    403, "The server has no room for corrections. Tell its operator."
                )
            # An editor or a crash may have left the last line open.
            file.seek(max(0, size - 1))
            file.write(line if file.read(1) in (b"", b"\n") else b"\n" + line)
            file.flush()
            os.fsync(file.fileno())

    def _open(self) -> BinaryIO:
        """Anew each time, so that the file can be moved away for review while the server runs."""
        return open(self._path, "a+b", opener=lambda path, flags: os.open(path, flags, 0o600))
