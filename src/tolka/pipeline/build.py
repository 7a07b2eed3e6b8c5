"""The main job: writes a recipe from the files and the time at hand, and runs it."""

import logging
import math
from collections.abc import Mapping
from dataclasses import asdict, replace
from pathlib import Path
from time import monotonic

import yaml

from tolka.errors import InputError
from tolka.pipeline.cache import Facts, digest
from tolka.pipeline.composer import MODEL, Choices, Options, compose
from tolka.pipeline.corpus_shapes import origins
from tolka.pipeline.document import parse_document
from tolka.pipeline.durations import parse_duration
from tolka.pipeline.folders import check_output, sole_use, write_text
from tolka.pipeline.graph import Graph
from tolka.pipeline.mixes import Entry
from tolka.pipeline.outputs import Result
from tolka.pipeline.pretrained_build import parent_reference, tuning_choices
from tolka.pipeline.request import Codes, Paths, Request, as_paths, sort_files
from tolka.pipeline.rounds import Rounds, choose_rounds, obstacles
from tolka.pipeline.run import PathLike, check_apart, check_runnable, execute
from tolka.pipeline.sizing import Methods, choose_methods, vocabulary_size
from tolka.pipeline.workspace import Workspace

log = logging.getLogger(__name__)

_HEADER = "# Written by `tolka build` ({}). To change it, edit it and use `tolka run`.\n"
# About what a CPU trains on in a second; for a GPU, what is cleaned in a tenth of one.
_ROWS_PER_SECOND = {"cpu": 1000, "cuda": 3000}
_ROWS_ALWAYS_USED = 120_000


def build(
    files: Paths,
    source: Codes,
    target: Codes,
    output: PathLike,
    *,
    time: str = "30m",
    dev: Paths = (),
    test: Paths = (),
    mono: Mapping[str, Paths] | None = None,
    related: Codes = (),
    both: bool = False,
    start_from: PathLike | None = None,
    cleaning: str = "default",
    seed: int = 1,
    device: str = "auto",
    started: float | None = None,
) -> Result:
    """Trains a translator from `source` to `target`, each one language or several.

    `time` bounds the whole call. It counts from `started`, a reading of `time.monotonic()`, by
    default now. The other arguments are the options of `tolka build`.
    """
    started = monotonic() if started is None else started
    folder = Path(output)
    parse_duration(time)
    check_output(folder)
    _check_unedited(folder / "recipe.yaml")
    files, dev, test = map(as_paths, (files, dev, test))
    check_apart([*files, *dev, *test], folder)
    request = sort_files(
        files, source, target, both=both, related=related, dev=dev, test=test, mono=mono or {}
    )
    parent = parent_reference(Path(start_from), folder) if start_from else None
    options = Options(time, seed, device, cleaning, parent)

    def open_space(recipe: Entry) -> Workspace:
        # The user did not write this recipe, so messages should not point at its lines.
        document = replace(parse_document(_dump(recipe), "recipe.yaml"), lines={})
        graph = Graph(document, folder.resolve())
        check_runnable(graph, folder)
        return Workspace(graph, folder, started)

    draft = compose(request, options, folder, {}, None)
    open_space(draft)
    with sole_use(folder):
        limits = _limits(open_space(draft), request)
        space = open_space(compose(request, options, folder, limits, None))
        choices = _choose(space, request)
        if not space.lineage.ancestry([MODEL]).can_sample:
            choices = _without_sampling(choices)
        recipe = compose(request, options, folder, limits, choices)
        write_text(folder / "recipe.yaml", _signed(_dump(recipe)))
        return execute(open_space(recipe))


def _dump(recipe: Entry) -> str:
    return yaml.safe_dump(
        recipe, sort_keys=False, default_flow_style=None, allow_unicode=True, width=100
    )


def _signed(text: str) -> str:
    return _HEADER.format(digest(text)[:8]) + text


def _check_unedited(path: Path) -> None:
    if path.exists():
        text = path.read_text(encoding="utf-8", errors="replace")
        if text != _signed(text.partition("\n")[2]):
            raise InputError(
                f"{path} has been edited, and `build` would replace it. Use `tolka run {path}` to "
                "run it as it is, or rename it, or give -o another folder."
            )


def _limits(space: Workspace, request: Request) -> dict[str, int]:
    """The rows to take from each corpus that is too large for the time."""
    seconds = space.graph.recipe.time
    assert seconds
    names = request.training
    sizes = {name: space.corpora.as_given(_files_of(space.graph, name)).rows for name in names}
    if max(sizes.values()) <= _ROWS_ALWAYS_USED:
        return {}

    def answer() -> Facts:
        rows = int(seconds * _ROWS_PER_SECOND[space.device().kind])
        return {"about": "the most rows of one corpus", "rows": max(rows, _ROWS_ALWAYS_USED)}

    most = space.lock.decide(["rows", seconds], answer)["rows"]
    for name, rows in sizes.items():
        if rows > most:
            log.info("%s: the time allows for %s of its %s rows.", name, f"{most:,}", f"{rows:,}")
    return {name: most for name, rows in sizes.items() if rows > most}


def _files_of(graph: Graph, name: str) -> str:
    """The corpus that reads the files from which this one is made."""
    made_from = origins(graph.corpora[name])
    return _files_of(graph, made_from[0]) if made_from else name


def _choose(space: Workspace, request: Request) -> Choices:
    seconds, corpora = space.graph.recipe.time, space.corpora
    assert seconds
    for name in space.graph.held_out:
        corpora.as_given(name)
    rows = {name: corpora.for_training(name).rows for name in request.parallel}
    workload, directions = space.workload(MODEL), [*request.asked]
    # As read, since text that turns out not to pay should not cost the time of cleaning it.
    mono = {code: corpora.as_given(_files_of(space.graph, n)) for code, n in request.mono.items()}
    texts = {code: corpus.characters(code) for code, corpus in mono.items()}

    base = space.lineage.base(MODEL)

    def answer() -> Facts:
        if base:
            return tuning_choices(space, texts, directions)
        device = space.device()
        left_out = obstacles(texts, directions, workload, device, seconds)
        paying = {code: size for code, size in texts.items() if code not in left_out}
        rounds = choose_rounds(paying, directions, workload, device, seconds) if paying else None
        methods = choose_methods(workload, device, seconds)
        if rounds:  # New text is worth more than further tasks on the old.
            methods = replace(methods, reverse=0.0, taboo=0.0)
        size = vocabulary_size(replace(workload, sampling=methods.sampling), device, seconds)
        return {
            "about": "the methods of a build",
            "methods": asdict(methods),
            "vocabulary": size,
            "rounds": rounds and asdict(rounds),
            "left_out": left_out,
        }

    question = ["methods", workload, seconds, texts, directions, base and base.revision]
    decision = space.lock.decide(question, answer)
    for code, reason in decision["left_out"].items():
        log.warning("The monolingual %s text is left out: %s.", code, reason)
    rounds = Rounds(**decision["rounds"]) if decision["rounds"] else None
    for code in rounds.languages if rounds else ():
        share = min(1.0, decision["rounds"]["characters"] / texts[code])
        rows[request.mono[code]] = math.ceil(share * mono[code].rows)
    return Choices(Methods(**decision["methods"]), decision["vocabulary"], rounds, rows)


def _without_sampling(choices: Choices) -> Choices:
    methods = replace(choices.methods, sampling=None, taboo=0.0)
    rounds = choices.rounds and replace(choices.rounds, sampling=None)
    return replace(choices, methods=methods, rounds=rounds)
