"""Writes the recipe for a `build`: its corpora, its vocabulary, and one model or a chain."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from tolka.pipeline.mixes import (
    RELATED_PHASES,
    TUNE_PHASES,
    Entry,
    Pairs,
    Synthetic,
    given,
    mixed_tasks,
    real_tasks,
    reversed_pairs,
)
from tolka.pipeline.recipe import FORMAT
from tolka.pipeline.request import Request
from tolka.pipeline.rounds import TRANSLATION_SHARE, Rounds
from tolka.pipeline.routes import Direction
from tolka.pipeline.sizing import Methods

MODEL, VOCABULARY = "translator", "joint"


@dataclass(frozen=True)
class Options:
    time: str
    seed: int
    device: str
    cleaning: str
    start_from: str | None
    """As the recipe names it."""


@dataclass(frozen=True)
class Choices:
    """What the planner adds once it has seen the data."""

    methods: Methods
    """For the model that starts on real text."""
    vocabulary_size: int
    rounds: Rounds | None
    rows: Mapping[str, int]
    """The usable rows of each parallel corpus, and those to translate of each monolingual one."""


def compose(
    request: Request,
    options: Options,
    folder: Path,
    limits: Mapping[str, int],
    choices: Choices | None,
) -> Entry:
    """Without `choices`, a draft with the same corpora, by which the data can be measured.

    `limits` holds the rows to sample from each corpus that is too large for the time.
    """
    corpora = _corpora(request, options.cleaning, folder, limits)
    vocabulary: Entry = {"corpora": request.parallel}
    if choices:
        vocabulary |= {"method": choices.methods.vocabulary, "size": choices.vocabulary_size}
        if choices.methods.vocabulary == "morfessor":
            # Counting each word in full keeps frequent ones whole, so sentences are shorter.
            vocabulary["dampening"] = "none"
    if choices and choices.rounds:
        chain = _Chain(request, options, choices, choices.rounds)
        corpora |= chain.corpora
        vocabulary["corpora"] = [*request.parallel, *chain.texts.values()]
        models = chain.models
    else:
        models = {MODEL: _first_model(request, options, choices, request.asked, {})}
    recipe = {
        "format": FORMAT,
        "time": options.time,
        "device": options.device,
        "corpora": corpora,
        "vocabularies": None if options.start_from else {VOCABULARY: vocabulary},
        "models": models,
        "test": request.test,
    }
    return given(recipe)


def written(path: Path, folder: Path) -> str:
    """Absolute, unless it lies in the run folder: either way the folder can be moved."""
    # The name is kept even if it is a link, since it tells the file's language.
    full, home = path.absolute().parent.resolve() / path.name, folder.resolve()
    return f"./{full.relative_to(home).as_posix()}" if full.is_relative_to(home) else str(full)


def _corpora(request: Request, cleaning: str, folder: Path, limits: Mapping[str, int]) -> Entry:
    corpora: Entry = {}
    for name, files in request.corpora.items():
        paths = [written(path, folder) for path in files.paths]
        entry: Entry = {"files": paths, "languages": [*files.languages]}
        if name in limits:
            corpora[f"{name}+all"] = entry
            entry = {"sample": f"{name}+all", "rows": limits[name]}
        if name in limits or (name in request.training and cleaning != "default"):
            corpora[f"{name}+raw"] = entry
            entry = {"clean": f"{name}+raw", "preset": cleaning}
        corpora[name] = entry
    return corpora


def _first_model(
    request: Request, options: Options, choices: Choices | None, main: Pairs, side: Pairs
) -> Entry:
    methods, (first, second) = choices.methods if choices else Methods(), RELATED_PHASES
    phases = [given({"share": first, "dev": request.related_dev}), {"share": second}]
    model = {
        "start_from": options.start_from,
        "phases": request.related and phases,
        "tasks": real_tasks(request, main, side, methods, choices.rows if choices else None),
        "sampling": methods.sampling,
        "dev": request.dev,
    }
    return given(model) | {"seed": options.seed}


class _Chain:
    """Models that each go on from the last, with the monolingual text as that one translates it."""

    def __init__(
        self, request: Request, options: Options, choices: Choices, rounds: Rounds
    ) -> None:
        self.request, self.options, self.choices, self.rounds = request, options, choices, rounds
        self.corpora: Entry = {}
        self.models: Entry = {}
        self.texts = {code: self._select(code) for code in rounds.languages}
        self.pairs = request.asked | reversed_pairs(request.asked)

        # What each model must be good at follows from what the next one needs translated.
        stages = [request.asked]
        for _ in range(rounds.count):
            makers = filter(None, map(self._maker, self._offered(stages[0])))
            stages.insert(0, {pair: self.pairs[pair] for pair in makers})
        self.translation_share = TRANSLATION_SHARE / sum(map(len, stages[:-1]))
        maker_time = {"time": _percent(rounds.maker_share)}

        first = _first_model(request, options, choices, stages[0], self._side(stages[0]))
        shape = {} if options.start_from else {"architecture": rounds.architecture}
        self.models["round-0"] = maker_time | shape | first
        parent = "round-0"
        for number, main in enumerate(stages[1:-1], 1):
            self.models[f"round-{number}"] = maker_time | self._next(number, parent, main)
            self.models[f"best-{number}"] = {"best_of": [parent, f"round-{number}"]}
            parent = f"best-{number}"
        self.models[MODEL] = self._next(rounds.count, parent, request.asked)

    def _select(self, language: str) -> str:
        """A corpus of the text that is most like the real translations."""
        name, rows = self.request.mono[language], self.choices.rows
        holding = [corpus for pair, corpus in self.request.asked.items() if language in pair]
        like = max(holding, key=rows.__getitem__)
        self.corpora[f"{name}+closest"] = {"sample": name, "rows": rows[name], "like": like}
        return f"{name}+closest"

    def _maker(self, pair: Direction) -> Direction | None:
        """The direction in which text is translated for `pair`: back if possible, else forward."""
        return pair[::-1] if pair[1] in self.texts else pair if pair[0] in self.texts else None

    def _side(self, main: Pairs) -> Pairs:
        return {pair: name for pair, name in self.request.asked.items() if pair not in main}

    def _offered(self, main: Pairs) -> Pairs:
        return {**main, **self._side(main)}

    def _next(self, number: int, parent: str, main: Pairs) -> Entry:
        is_last, rows, synthetic = number == self.rounds.count, self.choices.rows, {}
        # A direction that the last round's text made worse goes on without.
        trial = {"model": f"round-{number - 1}", "beats": f"round-{number - 2}"}
        for pair in self._offered(main):
            if maker := self._maker(pair):
                text, name = self.request.mono[maker[0]], f"{'-'.join(maker)}.{number}"
                self.corpora[name] = {
                    "translate": self.texts[maker[0]],
                    "to": maker[1],
                    "model": parent,
                    "time": _percent(self.translation_share),
                }
                only_if = dict(trial) if number > 1 else None
                synthetic[pair] = Synthetic(name, rows[text], maker != pair, only_if)
        model = {
            "start_from": parent,
            "phases": is_last and [*TUNE_PHASES],
            "tasks": mixed_tasks(
                main, self._side(main), synthetic, rows, self.rounds.sampling, is_last
            ),
            "dev": self.request.dev,
        }
        return given(model) | {"seed": self.options.seed}


def _percent(share: float) -> str:
    return f"{100 * share:.2g}%"
