"""The steps that make synthetic corpora: translating in shards, and pairing the two sides."""

import logging
import os
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tolka.pipeline.cache import Facts, Step, content_digest, digest
from tolka.pipeline.corpus_shapes import Translated
from tolka.pipeline.durations import format_duration
from tolka.pipeline.evaluation import Packaged
from tolka.pipeline.sides import Sides, translated_sides
from tolka.pipeline.stored import Stored, store

if TYPE_CHECKING:
    import polars as pl

    from tolka.corpus.shards import Progress, Translate
    from tolka.corpus.storage import Corpus
    from tolka.pipeline.models import Models
    from tolka.translation.results import Translation

log = logging.getLogger(__name__)

_SECONDS_BETWEEN_NOTES = 30
_MOST_DICTIONARY_ROWS = 30_000


class Synthesis:
    def __init__(self, models: "Models") -> None:
        self.models, self.space, self.graph = models, models.space, models.graph
        self.made: dict[str, Step] = {}
        """The shards of each corpus that has been asked for, with their `rows` and `seconds`."""

    def corpus(self, name: str) -> Stored:
        entry = self.graph.translated[name]
        sides = translated_sides(entry, self.graph.languages)
        source = self.space.corpora.for_training(entry.translate)
        made = self.made[name] = self._shards(name, entry, sides, source)
        rows = made.facts["rows"]

        def pair(folder: Path) -> "Corpus":
            from tolka.corpus.shards import Shards

            shards = Shards(source.open(), sides.source, made.folder)
            corpus = shards.paired(rows, sides.kept, sides.target, folder)
            doubtful = rows - len(corpus)
            log.info("%s: %s rows translated, %s doubtful.", name, f"{rows:,}", f"{doubtful:,}")
            return corpus

        inputs = [source.step.key, made.key, rows, sides]
        return store(self.space.steps, "synthetic", [], inputs, pair)

    def _shards(self, name: str, entry: Translated, sides: Sides, source: Stored) -> Step:
        """Keyed by the text alone, so that a change upstream which leaves it costs nothing."""
        space, node = self.space, ("corpora", name)
        identity, open_translator = self._translator(entry, sides)
        question = {
            "text": [source.content, sides.source, sides.target, entry.rows],
            "by": identity,
            "time": space.timetable.claim(node),
        }

        def allow() -> Facts:
            seconds = space.timetable.allowance(node, self.models.reserve())
            return {"about": f"the translation of {name}", "seconds": seconds}

        decision = space.lock.decide(question, allow)

        def make(folder: Path) -> Facts:
            from tolka.corpus.shards import Shards

            rows = decision.get("rows", min(entry.rows or source.rows, source.rows))
            seconds = None if "rows" in decision else decision["seconds"]
            within = f", for up to {format_duration(seconds)}" if seconds else ""
            log.info("Translating %s rows of %s%s.", f"{rows:,}", entry.translate, within)
            shards = Shards(source.open(), sides.source, folder)
            done = shards.make_all(
                rows, open_translator(), seconds, bool(entry.model), _Notes(name)
            )
            return {"rows": done.rows, "seconds": round(done.seconds, 2)}

        step = space.steps.step("shards", [question, decision["seconds"]], make, resumes=True)
        space.lock.amend(question, {"rows": step.facts["rows"]})
        space.timetable.finish(node, step.facts["seconds"], step.spent)
        return step

    def _translator(self, entry: Translated, sides: Sides) -> tuple[Any, Callable[[], "Translate"]]:
        """All that the translations depend on beside the text, and how to open their maker."""
        if entry.model:
            model = self.models.packaged(entry.model)
            return [model.key, entry.by, entry.decoding], lambda: by_model(model, entry, sides)
        if entry.dictionary:
            pairs = self.space.corpora.for_training(entry.dictionary)
            return [pairs.content, entry.seed], lambda: by_dictionary(pairs, entry, sides)
        # A script or a table that the command names counts by its content. Unlike `Path.is_file`,
        # this bears an argument that is too long to be a name.
        files = filter(os.path.isfile, map(self.graph.path, entry.command))
        contents = [content_digest(Path(file)) for file in files]
        return [entry.command, contents], lambda: by_command(entry, self.graph.base)


def by_model(model: Packaged, entry: Translated, sides: Sides) -> "Translate":
    from tolka.translation.translator import Translator

    translator = Translator(model.folder)

    def translate(rows: "pl.DataFrame", start: int) -> list[tuple[str, str | None]]:
        decoding = replace(entry.decoding, seed=_seed(entry, start))

        def sentences(texts: Sequence[str]) -> list["Translation"]:
            pair = sides.source, sides.target
            return translator.results(texts, *pair, lines=True, matches=0, decoding=decoding)

        if entry.by == "trigrams":
            from tolka.translation.trigrams import translate_by_trigrams

            return _judged(translate_by_trigrams(rows["text"].to_list(), sentences))
        return _judged(sentences(rows["text"].to_list()))

    return translate


def by_dictionary(pairs: Stored, entry: Translated, sides: Sides) -> "Translate":
    from tolka.corpus.dictionary import Dictionary

    texts = pairs.spread((sides.source, sides.target), _MOST_DICTIONARY_ROWS)
    dictionary = Dictionary.learn(zip(*texts, strict=True))

    def translate(rows: "pl.DataFrame", start: int) -> list[tuple[str, str | None]]:
        found = dictionary.translate(rows["text"].to_list(), _seed(entry, start))
        return [(text, None if is_known else "unknown words") for text, is_known in found]

    return translate


def by_command(entry: Translated, folder: Path) -> "Translate":
    from tolka.translation.outside import TIMEOUT, translate_outside

    def translate(rows: "pl.DataFrame", _: int) -> list[tuple[str, str | None]]:
        def where(index: int) -> str:
            return f"{rows['file'][index]}, line {rows['line'][index]}"

        texts, timeout = rows["text"].to_list(), entry.timeout or TIMEOUT
        return _judged(translate_outside(entry.command, texts, where, timeout, folder))

    return translate


def _seed(entry: Translated, start: int) -> int:
    return int(digest([entry.seed, start]), 16) % 2**31


def _judged(translations: Sequence["Translation"]) -> list[tuple[str, str | None]]:
    return [
        (each.text, min(doubt.name for doubt in each.doubts).lower() if each.doubts else None)
        for each in translations
    ]


class _Notes:
    """Says now and then how far a translation is."""

    def __init__(self, name: str) -> None:
        self.name, self.last = name, time.monotonic()

    def __call__(self, rows: int, progress: "Progress") -> None:
        if time.monotonic() - self.last >= _SECONDS_BETWEEN_NOTES:
            self.last = time.monotonic()
            log.info(
                "%s: %s rows in %s.", self.name, f"{rows:,}", format_duration(progress.seconds)
            )
