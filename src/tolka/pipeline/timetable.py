"""Sharing a run's time among its trainings and translations."""

import logging
import time
from collections.abc import Collection

from tolka.pipeline.corpus_shapes import Translated
from tolka.pipeline.durations import Portion, format_duration
from tolka.pipeline.graph import Graph
from tolka.pipeline.model_shapes import Trained
from tolka.pipeline.references import Node

log = logging.getLogger(__name__)

# However late the run is, a step gets this much of its share.
_LEAST_PART = 0.2


class Timetable:
    """A step's time is settled as it begins, so it absorbs what earlier ones over- or under-ran.

    The recipe's `time` counts from `started`, a reading of the monotonic clock.
    """

    def __init__(self, graph: Graph, started: float) -> None:
        self._graph, self._started = graph, started
        self._whole = self._seconds = graph.recipe.time or 0.0
        self._finished: set[Node] = set()
        self._fixed, self._shares = claims(graph)
        if graph.only:
            self._seconds = sum(self.claim(node) or 0.0 for node in graph.wanted)

    def is_shared(self, node: Node) -> bool:
        return node in self._shares

    def claim(self, node: Node) -> float | None:
        """The seconds that the recipe means for a step, or None if it counts steps or rows."""
        return self.nominal(node) if node in self._shares or node in self._fixed else None

    def nominal(self, node: Node) -> float:
        """Its time if nothing else took any, which is the same in every run."""
        if node in self._fixed:
            return self._fixed[node]
        left = max(self._whole - sum(self._fixed.values()), _LEAST_PART * self._whole)
        return round(left * self._shares[node] / sum(self._shares.values()), 1)

    def allowance(self, node: Node, reserve: float) -> float | None:
        """The time that a step may take from now, with `reserve` kept back for other work."""
        if node not in self._shares:
            return self._fixed.get(node)
        waiting = self._waiting(node)
        left = self._seconds - self._spent() - reserve - self._promised(waiting)
        part = self._shares[node] / sum(self._shares.get(each, 0.0) for each in waiting)
        return round(max(left * part, _LEAST_PART * self.nominal(node), 0.1), 1)

    def warn_if_short(self, node: Node, reserve: float) -> None:
        waiting, spent = self._waiting(node), self._spent()
        least = sum(_LEAST_PART * self.nominal(each) for each in waiting if each in self._shares)
        needed = spent + self._promised(waiting) + reserve + least
        if needed > 1.1 * self._seconds:
            log.warning(
                "This will take about %s, not %s: the steps so far took %s, and packaging and "
                "scoring need about %s. Allow more time, or use smaller sets.",
                *map(format_duration, (needed, self._seconds, spent, reserve)),
            )

    def finish(self, node: Node, seconds: float, spent: float) -> None:
        """The step took `seconds` in all, of which this run `spent` so many.

        What earlier runs spent on it counts too, or the rest of a resumed run would grow.
        """
        self._finished.add(node)
        self._started -= max(0.0, seconds - spent)

    def _spent(self) -> float:
        return time.monotonic() - self._started

    def _promised(self, waiting: Collection[Node]) -> float:
        return sum(self._fixed.get(each, 0.0) for each in waiting)

    def _waiting(self, node: Node) -> set[Node]:
        """The step and those to come. A translation that only dropped tasks use never comes."""
        later = {("models", name) for name in self._graph.due} - self._finished - {node}
        found, unseen = {node, *later}, list(later)
        while unseen:
            needs = set(self._graph.needs[unseen.pop()]) - self._finished - found
            found |= needs
            unseen += needs
        return found


def claims(graph: Graph) -> tuple[dict[Node, float], dict[Node, float]]:
    """The steps with a time of their own, and the shares of those that divide the rest."""
    steps: dict[Node, Trained | Translated] = {("models", n): m for n, m in graph.trained.items()}
    used = graph.needed_by(steps)
    steps |= {("corpora", n): e for n, e in graph.translated.items() if ("corpora", n) in used}
    fixed: dict[Node, float] = {}
    shares: dict[Node, float] = {}
    unsaid: list[Node] = []
    for node, entry in steps.items():
        counted = entry.rows if isinstance(entry, Translated) else entry.steps
        if isinstance(entry.time, Portion):
            if not graph.recipe.time:
                message = "A share needs a whole. Add `time: 1h` at the top of the recipe."
                raise graph.document.error((*node, "time"), message)
            shares[node] = entry.time.share
        elif entry.time:
            fixed[node] = entry.time
        elif graph.recipe.time and not counted:
            unsaid.append(node)
    left = round(1 - sum(shares.values()), 6)
    if left < 0 or (unsaid and not left):
        starved = f", which leaves nothing for '{unsaid[0][1]}'" if unsaid else ""
        message = f"The shares of the time add up to {100 * (1 - left):g}%{starved}. Lower one."
        raise graph.document.error((*[*shares][-1], "time"), message)
    return fixed, shares | {node: left / len(unsaid) for node in unsaid}
