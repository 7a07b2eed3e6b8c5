"""A model's tasks, spelt out: one route for each corpus and direction, and their weights."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from tolka.errors import InputError
from tolka.languages.codes import canonical
from tolka.languages.transliteration import transliterate
from tolka.pipeline.document import suggest
from tolka.pipeline.model_shapes import TaskEntry, Trained
from tolka.tasks.schedule import temperature_weights

Direction = tuple[str, str]


@dataclass(frozen=True)
class Route:
    """One corpus, read in one direction, for the task that stands at `index` in its model."""

    corpus: str
    source: str
    target: str
    index: int
    task: TaskEntry

    @property
    def direction(self) -> Direction:
        return self.source, self.target

    @property
    def label(self) -> str:
        what = f"{self.source}→{self.target}" if self.task.to else self.source
        kind = "" if self.task.kind == "translate" else f"{self.task.kind} "
        tag = f" <{self.task.tag}>" if self.task.tag else ""
        return f"{kind}{what} {self.corpus}{tag}"

    def is_like(self, other: "Route") -> bool:
        """Whether both teach the same thing, from whatever corpus."""
        return (self.direction, self.task.kind) == (other.direction, other.task.kind)

    def trains_in(self, phase: int) -> bool:
        return not self.task.weights or _weight(self.task, phase) > 0


def expand(
    task: TaskEntry,
    index: int,
    held: Callable[[str], Sequence[str]],
    groups: Mapping[str, Sequence[str]],
) -> Iterator[Route]:
    """`held` gives a corpus's languages. Each corpus and each language named must get a route."""
    sources, targets = _languages(task.reads, groups), _languages(task.to, groups)
    if task.to:
        wanted = [(source, target) for source in sources for target in targets if source != target]
    else:
        wanted = [(language, language) for language in sources]
    if not wanted:
        raise InputError("A task's two languages must differ. For one language, use `denoise`.")
    if task.transliterate:
        for direction in wanted:
            transliterate("", *direction)
    fits = any if task.transliterate else all
    unused = {canonical(name) for name in (*task.reads, *task.to) if name not in groups}
    for corpus in task.corpus:
        found = [pair for pair in wanted if fits(code in held(corpus) for code in pair)]
        if not found:
            needs = ", ".join(" and ".join(dict.fromkeys(pair)) for pair in wanted)
            raise InputError(
                f"The corpus '{corpus}' holds {' and '.join(held(corpus))}, but the task needs "
                f"{needs}. Change the task's languages or its corpus."
            )
        unused.difference_update(*found)
        yield from (Route(corpus, *pair, index, task) for pair in found)
    if unused:
        raise InputError(
            f"No corpus of this task fits {min(unused)}. Add one, or remove the language."
        )


def _languages(names: Sequence[str], groups: Mapping[str, Sequence[str]]) -> list[str]:
    codes: list[str] = []
    for name in names:
        try:
            codes += groups[name] if name in groups else [canonical(name)]
        except InputError as error:
            hint = f" If you meant a group: {suggest(name, groups)}" if groups else ""
            raise InputError(f"{error}{hint}") from None
    return list(dict.fromkeys(codes))


def check_weights(model: Trained, task: TaskEntry) -> None:
    if not task.weights and any(other.weights for other in model.tasks):
        raise InputError("Other tasks have `weights`, so this one needs them too.")
    if len(task.weights) not in (0, 1, len(model.phases)):
        raise InputError(
            f"There are {len(task.weights)} weights for {len(model.phases)} `phases`. "
            "Give one for each phase, or one for all."
        )
    if task.weights and not any(task.weights):
        raise InputError("This task's weight is 0 in every phase. Raise one, or remove the task.")


def mix(model: Trained, routes: Sequence[Route], rows: Mapping[Route, int]) -> list[list[float]]:
    """For each phase, the weight of each route that is kept, given how many `rows` those have.

    A dropped route leaves its weight to the others of its direction, so that the directions keep
    their balance.
    """
    phases = range(len(model.phases))
    if not model.tasks[0].weights:
        return [temperature_weights([*rows.values()], model.temperature) for _ in phases]
    parts: dict[Route, float] = {}
    for index in range(len(model.tasks)):
        own = [route for route in routes if route.index == index]
        parts |= dict.fromkeys(own, 1 / len(own))
        if kept := [route for route in own if route in rows]:
            shares = temperature_weights([rows[route] for route in kept], model.temperature)
            parts |= {r: s * len(kept) / len(own) for r, s in zip(kept, shares, strict=True)}

    def weight(route: Route, phase: int) -> float:
        weights = {r: parts[r] * _weight(r.task, phase) for r in routes if r.is_like(route)}
        left = sum(weights[each] for each in weights if each in rows)
        return weights[route] and weights[route] * (sum(weights.values()) / left)

    return [[weight(route, phase) for route in rows] for phase in phases]


def _weight(task: TaskEntry, phase: int) -> float:
    return task.weights[phase % len(task.weights)]
