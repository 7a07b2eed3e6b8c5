import json
import random
import textwrap
from dataclasses import dataclass
from pathlib import Path

import pytest

from tolka.pipeline.document import read_document
from tolka.pipeline.graph import Graph
from tolka.pipeline.workspace import Workspace

WORDS = 24
SYLLABICS = "ᐱᐳᐸᑎᑐᑕᑭᑯᑲᒥᒧᒪᓂᓄᓇ"


def lexicon(language):
    dice = random.Random(language)
    syllables = SYLLABICS if language == "iu" else [c + v for c in "ptkmnslr" for v in "aeiou"]
    words = set()
    while len(words) < WORDS:
        words.add("".join(dice.choices(syllables, k=dice.randint(2, 3))))
    return dice.sample(sorted(words), WORDS)


@dataclass
class Project:
    """A folder with made-up languages that translate word for word. `qab` swaps the first two."""

    folder: Path

    def corpus(self, stem, languages="qaa qab", rows=200):
        dice = random.Random(stem)
        meanings = [dice.sample(range(WORDS), dice.randint(4, 7)) for _ in range(rows)]
        paths = []
        for language in languages.split():
            words = lexicon(language)
            rows = [[m[1], m[0], *m[2:]] for m in meanings] if language == "qab" else meanings
            lines = [" ".join(words[index] for index in row) + "." for row in rows]
            paths.append(self.write(f"{stem}.{language}", "".join(f"{line}\n" for line in lines)))
        return paths

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
        return path

    def lines(self, name):
        return (self.folder / name).read_text(encoding="utf-8").splitlines()

    def recipe(self, text):
        """`TINY` stands for the settings of a model that trains in a moment."""
        shape = "{width: 32, heads: 2, feed_forward: 64, encoder_layers: 1, decoder_layers: 1}"
        tiny = f"architecture: {shape}, BRIEF"
        brief = "steps: 20, training: {batch_tokens: 128, warmup_steps: 0, validations: 1}"
        text = textwrap.dedent(text).removeprefix("\n")
        return self.write("recipe.yaml", text.replace("TINY", tiny).replace("BRIEF", brief))

    def graph(self, text, only=()):
        return Graph(read_document(self.recipe(text)), self.folder, only)

    def workspace(self, text):
        return Workspace(self.graph(text), self.output, started=0)

    @property
    def output(self):
        return self.folder / "run"

    def finished_steps(self):
        """Each step's folder name, with the time at which it ended."""
        records = self.output.glob("steps/*/step.json")
        return {(path.parent.name, path.stat().st_mtime_ns) for path in records}

    def redone(self, before):
        return sorted(name.partition("-")[0] for name, _ in self.finished_steps() - before)

    def history(self, model):
        return json.loads((self.output / "training" / model / "history.json").read_bytes())

    def snapshot(self):
        return {path: path.is_file() and path.read_bytes() for path in self.folder.rglob("*")}


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


@pytest.fixture(scope="module")
def module_project(tmp_path_factory):
    return Project(tmp_path_factory.mktemp("project"))


@pytest.fixture
def no_training(monkeypatch):
    def refuse(*_):
        pytest.fail("training began")

    monkeypatch.setattr("tolka.pipeline.trainings.Trainings._run_job", refuse)
