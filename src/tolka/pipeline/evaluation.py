"""The steps that translate held-out sets, by the path that serves users, and score them."""

import json
import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Literal

from tolka.pipeline.budget import dev_lines
from tolka.pipeline.cache import Facts, Step
from tolka.pipeline.graph import HeldOutSet
from tolka.pipeline.model_shapes import Ensemble
from tolka.pipeline.workspace import Workspace

log = logging.getLogger(__name__)

TRANSLATIONS = "translations.json"
_CHUNK_LINES = 5000


@dataclass(frozen=True)
class Packaged:
    """A model folder, and a key that stands for its content."""

    folder: Path
    key: str


@dataclass(frozen=True)
class Part:
    """So many evenly spread lines of a set."""

    of: HeldOutSet
    role: Literal["dev", "test"]
    lines: int


@dataclass(frozen=True)
class Attempt:
    """The steps in which one model translated one set, and was scored on it."""

    translate: Step
    score: Step
    """Its facts are an `Evaluation`."""


@dataclass(frozen=True)
class Scored:
    """A result of the run."""

    name: str
    members: Ensemble
    packaged: Packaged
    scores: dict[Part, Attempt]
    before: dict[Part, Attempt]
    """Those of the pretrained model that it was tuned from, where that has the direction."""


class Evaluator:
    def __init__(self, space: Workspace) -> None:
        self.space, self.recipe = space, space.graph.recipe

    def final_sets(self, members: Ensemble) -> list[Part]:
        """What a result of the run is scored on."""
        tests = self.space.lineage.test_sets(members)
        dev = [each for each in self.space.lineage.dev_sets(members) if each not in tests]
        return [Part(each, "test", self.rows(each)) for each in tests] + self.dev_parts(dev)

    def yardstick(self, model: str) -> list[Part]:
        """The result's dev sets that a trained model can be compared on, to show what it added."""
        graph = self.space.graph
        parts = self.final_sets(next(iter(graph.results.values()))) if graph.has_rounds else []
        offered = graph.offered(model)
        return [p for p in parts if p.of.corpus in graph.steering and p.of.direction in offered]

    def dev_parts(self, sets: Sequence[HeldOutSet]) -> list[Part]:
        lineage = self.space.lineage
        is_large = any(map(lineage.is_tuned, self.space.graph.trained))
        lines = partial(dev_lines, self.recipe.time, is_large=is_large)
        return [Part(each, "dev", lines(self.rows(each), len(sets))) for each in sets]

    def rows(self, each: HeldOutSet) -> int:
        return self.space.corpora.held_out(each).rows

    def characters(self, part: Part) -> int:
        corpus = self.space.corpora.held_out(part.of)
        return corpus.characters(part.of.target) * part.lines // corpus.rows

    def chrf(self, model: Packaged, part: Part) -> float:
        return self.scored(model, part).score.facts["scores"]["chrF"]["score"]

    def texts(self, part: Part) -> tuple[list[str], list[str]]:
        """The sources and the references."""
        corpus = self.space.corpora.held_out(part.of)
        sources, references = corpus.spread(part.of.direction, part.lines)
        return sources, references

    def translated(self, model: Packaged, part: Part) -> Step:
        corpus = self.space.corpora.held_out(part.of)

        def translate(folder: Path) -> Facts:
            from tolka.translation.translator import Translator

            log.info("Translating %s (%s lines).", part.of.label, f"{part.lines:,}")
            [sources] = corpus.spread([part.of.source], part.lines)
            chunks = (
                sources[at : at + _CHUNK_LINES] for at in range(0, len(sources), _CHUNK_LINES)
            )
            translator = Translator(model.folder, self.recipe.decoding)
            with _without_doubts():
                done = translator.stream(chunks, *part.of.direction, lines=True)
                translations = [text for chunk in done for text in chunk]
            (folder / TRANSLATIONS).write_text(json.dumps(translations), encoding="utf-8")
            return {}

        inputs = [model.key, corpus.content, part.of.direction, part.lines, self.recipe.decoding]
        return self.space.steps.step("translate", inputs, translate)

    def scored(self, model: Packaged, part: Part) -> Attempt:
        translated, each = self.translated(model, part), part.of

        def score(_: Path) -> Facts:
            from tolka.scoring.evaluation import evaluate

            corpus = self.space.corpora.held_out(each)
            sources, references = self.texts(part)
            texts = sources, translations_of(translated), references
            named = each.corpus, part.role, *each.direction
            facts = evaluate(*named, *texts, tokenize=self.recipe.tokenize).to_dict()
            if part.lines < corpus.rows:
                note = f"To keep the time, {part.lines:,} of its {corpus.rows:,} lines were scored."
                facts["notes"] = [*facts["notes"], note]
            return facts

        inputs = [translated.key, each.corpus, part.role, self.recipe.tokenize]
        return Attempt(translated, self.space.steps.step("score", inputs, score))


def translations_of(step: Step) -> list[str]:
    return json.loads((step.folder / TRANSLATIONS).read_bytes())


@contextmanager
def _without_doubts() -> Iterator[None]:
    """Warnings about single sentences are for someone who will use them; these are only scored."""
    doubts = logging.getLogger("tolka.translation")
    level = doubts.level
    doubts.setLevel(logging.ERROR)
    try:
        yield
    finally:
        doubts.setLevel(level)
