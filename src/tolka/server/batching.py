"""Batching across requests.

Nothing waits for a batch to fill: a batch is whatever arrived while the last one ran. All the
state belongs to the event loop, so there are no locks.
"""

import asyncio
import time
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import NamedTuple

from tolka.translation.results import Translation

# How long a batch should take, which is what others may have to wait for it.
_SECONDS = 0.2
# More characters than this in a batch gain nothing.
_LARGEST = 20_000


class Order(NamedTuple):
    """What the texts of one batch have in common."""

    source: str
    target: str
    alternatives: int = 0
    matches: int = 0


Engine = Callable[[Sequence[str], Order], list[Translation]]


@dataclass(eq=False)
class _Job:
    order: Order
    texts: Sequence[str]
    answer: asyncio.Future[list[Translation]]
    found: list[Translation] = field(default_factory=list)


class Lane:
    """A queue whose requests take turns, with at most `width` batches under way.

    However slow the model, a batch has room for `smallest` characters.
    """

    def __init__(self, engine: Engine, width: int, smallest: int) -> None:
        self._engine = engine
        self._free = width
        self._threads = ThreadPoolExecutor(width, "tolka-lane")
        self._waiting: deque[_Job] = deque()
        self._running: set[asyncio.Task[None]] = set()
        self._budget = self._smallest = smallest

    async def translate(self, texts: Sequence[str], order: Order) -> list[Translation]:
        """One translation for each text. If cancelled, the rest is never translated."""
        if not texts:
            return []
        job = _Job(order, texts, asyncio.get_running_loop().create_future())
        self._waiting.append(job)
        if self._free:
            self._free -= 1
            task = asyncio.create_task(self._work())
            self._running.add(task)
            task.add_done_callback(self._running.discard)
        return await job.answer

    async def _work(self) -> None:
        try:
            while batch := self._take():
                await self._run(batch)
        finally:
            self._free += 1

    def _take(self) -> dict[_Job, Sequence[str]]:
        """The next texts of the oldest request, and of those that can share its batch."""
        batch: dict[_Job, Sequence[str]] = {}
        others: deque[_Job] = deque()
        room, order = self._budget, None
        for job in self._waiting:
            if job.answer.done():
                continue
            if room <= 0 or order not in (None, job.order):
                others.append(job)
                continue
            start = end = len(job.found)
            while room > 0 and end < len(job.texts):
                room -= len(job.texts[end]) + 1
                end += 1
            batch[job], order = job.texts[start:end], job.order
        self._waiting = others
        return batch

    async def _run(self, batch: dict[_Job, Sequence[str]]) -> None:
        texts = [text for share in batch.values() for text in share]
        first, started = next(iter(batch)), time.monotonic()
        try:
            loop = asyncio.get_running_loop()
            found = await loop.run_in_executor(self._threads, self._engine, texts, first.order)
        except Exception as error:
            # A request must not fail for its neighbour's text.
            if len(batch) > 1:
                for job, share in batch.items():
                    await self._run({job: share})
            elif not first.answer.done():
                first.answer.set_exception(error)
            return
        self._pace(sum(map(len, texts)), time.monotonic() - started)
        for job, share in batch.items():
            job.found += found[: len(share)]
            del found[: len(share)]
            if len(job.found) < len(job.texts):
                self._waiting.append(job)
            elif not job.answer.done():
                job.answer.set_result(job.found)

    def _pace(self, characters: int, seconds: float) -> None:
        """Models differ a hundredfold in speed, so the size of a batch follows the clock."""
        if characters >= self._budget / 2:
            fitting = min(characters * _SECONDS / max(seconds, 1e-3), 2 * self._budget)
            self._budget = int(min(max(fitting, self._smallest), _LARGEST))
