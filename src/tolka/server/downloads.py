"""Translated files until they are fetched. They stay in memory, so that none is left on a disk."""

import asyncio
import secrets

from tolka.server.refusals import RefusalError, busy

MINUTES = 10
_MOST_FILES = 10_000


class Downloads:
    def __init__(self, room: int) -> None:
        self._room = room
        self._files: dict[str, tuple[str, bytes]] = {}
        self._fetched: set[str] = set()

    def check_room(self) -> None:
        """Makes room at the cost of files that were fetched, and never of one that was not."""
        while self._room <= 0 or len(self._files) >= _MOST_FILES:
            if not self._fetched:
                raise busy("translated files waiting to be fetched")
            self._forget(self._fetched.pop())

    def add(self, name: str, data: bytes) -> str:
        """The token by which the file can be fetched. Nobody can guess it."""
        token = secrets.token_hex(16)
        self._files[token] = name, data
        self._room -= len(data)
        asyncio.get_running_loop().call_later(60 * MINUTES, self._forget, token)
        return token

    def fetch(self, token: str) -> tuple[str, bytes]:
        if token not in self._files:
            raise RefusalError(
                404, f"There is no such file. A translation is kept for {MINUTES} minutes."
            )
        self._fetched.add(token)
        return self._files[token]

    def _forget(self, token: str) -> None:
        self._room += len(self._files.pop(token, ("", b""))[1])
        self._fetched.discard(token)
