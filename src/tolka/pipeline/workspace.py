"""One run of one recipe: the graph, and the folder in which its steps and decisions are kept."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from statistics import fmean
from typing import Self

from tolka.pipeline.cache import Cache
from tolka.pipeline.corpora import Corpora
from tolka.pipeline.graph import Graph
from tolka.pipeline.lineage import Lineage
from tolka.pipeline.lock import Lock
from tolka.pipeline.routes import Route, mix
from tolka.pipeline.sizing import Workload
from tolka.pipeline.timetable import Timetable
from tolka.training.device import Device, choose_device

# Measured once in a process, so that all of its decisions rest on the same figure.
_measured_device = cache(choose_device)


class Workspace:
    """Making one writes nothing. If it is `dry`, work that is not done yet raises `Pending`.

    It goes on with the steps and decisions of a `draft` of its recipe, as one run.
    """

    def __init__(
        self,
        graph: Graph,
        folder: Path,
        started: float,
        dry: bool = False,
        draft: Self | None = None,
    ) -> None:
        self.graph, self.folder = graph, folder
        self.lineage = Lineage(graph)
        self.steps: Cache = draft.steps if draft else Cache(folder / "steps", dry)
        self.lock: Lock = draft.lock if draft else Lock(folder / "lock.json", dry)
        self.corpora = Corpora(graph, self.steps, folder / "downloads")
        self.timetable = Timetable(graph, started)

    def device(self) -> Device:
        """This imports PyTorch, so ask only when there is something to decide or to train."""
        with self.graph.at("device"):
            return _measured_device(self.graph.recipe.device, self.graph.recipe.precision)

    def mix(self, name: str, routes: Sequence[Route]) -> list[list[float]]:
        """For each phase of a model, the weights of the routes that it keeps."""
        rows = {route: self.corpora.for_training(route.corpus).rows for route in routes}
        return mix(self.graph.trained[name], self.graph.routes[name], rows)

    def workload(self, name: str, routes: Sequence[Route] = ()) -> Workload:
        """Of the routes that a model keeps, by default all. Their corpora are made if need be."""
        model, routes = self.graph.trained[name], routes or self.graph.routes[name]
        corpora = [self.corpora.for_training(route.corpus) for route in routes]
        sizes = [c.characters(route.target) for c, route in zip(corpora, routes, strict=True)]
        main = [i for i, r in enumerate(routes) if r.task.source and not r.task.auxiliary]
        main = main or list(range(len(routes)))
        shares = [
            sum(weights[i] for i in main) / sum(weights) for weights in self.mix(name, routes)
        ]
        # Another task on the same corpus brings no new text.
        texts = {route.corpus: size for route, size in zip(routes, sizes, strict=True)}
        return Workload(
            characters=sum(texts.values()),
            main_characters=sum(sizes[i] for i in main),
            main_share=fmean(shares, [phase.share for phase in model.phases]),
            sampling=routes[main[0]].task.sampling or model.sampling,
        )
