"""What a run leaves for its user: the model, the scores, the translations and the report."""

import json
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tolka import __version__
from tolka.bundle.folder import Bundle
from tolka.pipeline.cache import Facts, Step
from tolka.pipeline.evaluation import Packaged, Part, translations_of
from tolka.pipeline.folders import copy_folder, write_text
from tolka.pipeline.ledger import ledger
from tolka.pipeline.model_shapes import Ensemble
from tolka.pipeline.models import Models
from tolka.pipeline.stored import Stored
from tolka.pipeline.trainings import EVENTS, HISTORY

if TYPE_CHECKING:
    from tolka.reports.run import ModelReport

FOLDERS = ("model", "models", "hypotheses", "training")
"""A run replaces these in its output folder."""


@dataclass(frozen=True)
class Result:
    """Where a finished run left its work, and the content of its `scores.json`."""

    folder: Path
    model: Path
    report: Path
    scores: dict[str, Any]


@dataclass(frozen=True)
class _Scored:
    name: str
    members: Ensemble
    packaged: Packaged
    scores: dict[Part, Step]
    before: dict[Part, Step]
    """The scores of the pretrained model that it was tuned from, where that has the direction."""


def publish(models: Models) -> Result:
    """Each file and folder is replaced in one move, and `scores.json` last."""
    results = [_score(models, name, members) for name, members in models.graph.results.items()]
    made, folder = _report_step(models, results), models.space.folder
    for stale in _other_models(folder) - {result.name for result in results[1:]}:
        shutil.rmtree(folder / "models" / stale, ignore_errors=True)
    (folder / "scores.json").unlink(missing_ok=True)
    for index, result in enumerate(results):
        home = folder / "models" / result.name if index else folder / "model"
        copy_folder(result.packaged.folder, home)
        write_text(home / "README.md", made.facts["cards"][result.name])
    for name in ("hypotheses", "training"):
        copy_folder(made.folder / name, folder / name)
    write_text(folder / "report.html", (made.folder / "report.html").read_text(encoding="utf-8"))
    scores = made.facts["scores"]
    write_text(folder / "scores.json", json.dumps(scores, indent=2, ensure_ascii=False) + "\n")
    return Result(folder, folder / "model", folder / "report.html", scores)


def _other_models(folder: Path) -> set[str]:
    """What the last run put into `models`. Anything else there is the user's."""
    try:
        listed = json.loads((folder / "scores.json").read_bytes()).get("other_models", ())
    except (FileNotFoundError, ValueError):
        return set()
    return {each["model"] for each in listed} & {path.name for path in folder.glob("models/*")}


def _score(models: Models, name: str, members: Ensemble) -> _Scored:
    packaged, evaluator = models.packaged(members), models.evaluator
    scores = {part: evaluator.scored(packaged, part) for part in evaluator.final_sets(members)}
    bases = {part: models.before_tuning(members, part) for part in scores}
    before = {p: evaluator.scored(models.packaged(base), p) for p, base in bases.items() if base}
    return _Scored(name, models.singles(members), packaged, scores, before)


def _evaluation(result: _Scored, part: Part) -> Facts:
    facts = result.scores[part].facts
    if part not in result.before:
        return facts
    before = result.before[part].facts["scores"]
    changes = (
        f"{metric} {old:.1f} ({facts['scores'][metric]['score'] - old:+.1f} since)"
        for metric, old in ((metric, before[metric]["score"]) for metric in ("BLEU", "chrF"))
    )
    note = f"Before tuning, the pretrained model had {' and '.join(changes)}."
    return facts | {"notes": [*facts["notes"], note]}


def _report_step(models: Models, results: Sequence[_Scored]) -> Step:
    graph, space = models.graph, models.space
    used = [route.corpus for name in graph.trained for route in models.routes(name)]
    used += [graph.translated[name].translate for name in models.synthesis.made]
    corpora = {name: space.corpora.for_training(name) for name in used}
    steps = ledger(models)

    def make(folder: Path) -> Facts:
        from tolka.reports.card import model_card
        from tolka.reports.data import data_section
        from tolka.reports.run import RunReport, write_report

        (folder / "training").mkdir()
        for name in graph.trained:
            trained, shown = models.trained(name).step.folder, folder / "training" / name
            shutil.copytree(trained / EVENTS, shown)
            shutil.copy(trained / HISTORY, shown)
        (folder / "hypotheses").mkdir()
        scores, *others = [
            _save_scores(models, result, folder, result.name if index else "")
            for index, result in enumerate(results)
        ]
        reports = {result.name: _model_report(models, result.name, result) for result in results}
        reports |= {n: _model_report(models, n, None) for n in graph.trained if n not in reports}
        data = [
            data_section(title, [each.open() for each in chain], graph.held_out)
            for name, corpus in corpora.items()
            for title, chain in _chains(name, [corpus])
        ]
        report = RunReport(list(reports.values()), data, space.steps.seconds(), steps)
        write_report(report, folder / "report.html")
        bundles = {result.name: Bundle.open(result.packaged.folder) for result in results}
        cards = {
            name: model_card(reports[name], each.directions, each.base, each.vocabulary.languages)
            for name, each in bundles.items()
        }
        more = {key: value for key, value in (("steps", steps), ("other_models", others)) if value}
        return {"cards": cards, "scores": scores | more}

    inputs = {
        "tolka": __version__,
        "steps": steps,
        "before": [step.key for result in results for step in result.before.values()],
        "results": [
            [r.name, r.members, r.packaged.key, [s.key for s in r.scores.values()]] for r in results
        ],
        "trained": {name: models.trained(name).step.key for name in graph.trained},
        "corpora": {name: corpus.step.key for name, corpus in corpora.items()},
    }
    return space.steps.step("report", inputs, make)


def _chains(title: str, chain: list[Stored]) -> Iterator[tuple[str, list[Stored]]]:
    """A corpus and its forerunners, oldest first. Each part of a join has a chain of its own."""
    origins = chain[0].origins
    if len(origins) == 1:
        yield from _chains(title, [*origins, *chain])
        return
    for number, part in enumerate(origins, 1):
        yield from _chains(f"{title}, part {number}", [part])
    yield title, chain


def _save_scores(models: Models, result: _Scored, folder: Path, subfolder: str) -> Facts:
    """Saves the translations too, so that any tool can score them again."""
    scores: Facts = {"model": result.name, "test": [], "dev": []}
    for part in result.scores:
        each = part.of
        name = Path("hypotheses", subfolder, f"{each.corpus}.{each.source}-{each.target}.txt")
        lines = translations_of(models.evaluator.translated(result.packaged, part))
        (folder / name).parent.mkdir(exist_ok=True)
        write_text(folder / name, "".join(" ".join(line.splitlines()) + "\n" for line in lines))
        facts = {k: v for k, v in _evaluation(result, part).items() if k not in ("samples", "role")}
        if part in result.before:
            facts["before"] = result.before[part].facts["scores"]
        scores[part.role].append(facts | {"hypotheses": name.as_posix()})
    return scores


def _model_report(models: Models, name: str, result: _Scored | None) -> "ModelReport":
    from tolka.reports.run import ModelReport
    from tolka.scoring.evaluation import Evaluation

    scored = [Evaluation.from_dict(_evaluation(result, p)) for p in result.scores] if result else []
    if result and name not in models.graph.trained:
        return ModelReport(
            name, scored, {"Made of": ", ".join(Path(m).name for m in result.members)}
        )
    finished = models.trained(name)
    history = json.loads((finished.step.folder / HISTORY).read_bytes())
    return ModelReport(name, scored, models.trainings.describe(name, finished.plan), history)
