"""The report of a run: is the model good enough, what to do next, and the evidence for both."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from markupsafe import Markup

from tolka.languages.codes import language_name
from tolka.reports import advice
from tolka.reports.advice import Finding
from tolka.reports.analysis import Analysis
from tolka.reports.charts import Point, line_chart, stacked_chart
from tolka.reports.compute import Training
from tolka.reports.memory import Recall
from tolka.reports.page import render, write_page
from tolka.scoring.evaluation import Evaluation

Direction = tuple[str, str]


@dataclass(frozen=True)
class ModelReport:
    """One model of a run."""

    name: str
    evaluations: Sequence[Evaluation] = ()
    training: Training | None = None
    made_of: Sequence[str] = ()
    """The members of a model that was joined or chosen, not trained."""

    @property
    def plan(self) -> Mapping[str, str]:
        if self.training:
            return self.training.plan
        return {"Made of": ", ".join(self.made_of)} if self.made_of else {}

    @property
    def history(self) -> Mapping[str, Any] | None:
        return self.training.history if self.training else None

    @property
    def results(self) -> list[Evaluation]:
        """Test sets before dev sets, whose scores flatter the model that they steered."""
        return sorted(self.evaluations, key=lambda evaluation: evaluation.role != "test")


@dataclass(frozen=True)
class Detail:
    """A closer look at the run's result on one set."""

    result: Evaluation
    analysis: Analysis
    """Its systems are named as in `advice`."""
    recall: Recall | None = None

    def verdict(self) -> Iterator[Finding]:
        return advice.verdict(self.result, self.analysis)

    def outlook(self, trainings: Iterable[Training]) -> Iterator[Finding]:
        histories = (training.history for training in trainings)
        if time := advice.more_time(histories, self.result.source, self.result.target):
            yield time
        if self.recall:
            yield advice.more_data(self.analysis, self.recall)
            yield from advice.memory_first(self.analysis, self.recall)

    def next_steps(self, trainings: Iterable[Training]) -> Iterator[Finding]:
        yield from self.outlook(trainings)
        yield from advice.checks(self.result)


@dataclass(frozen=True)
class RunReport:
    """Everything that the report shows."""

    models: Sequence[ModelReport]
    """The run's result first, then the models that led to it."""
    details: Sequence[Detail] = ()
    """The first is of the result's first set."""
    data: Sequence[Markup] = ()
    """A section for each corpus, from `tolka.reports.data`."""
    seconds: Mapping[str, float] = field(default_factory=dict)
    """The time that each kind of step took."""
    steps: Sequence[Mapping[str, Any]] = ()
    """For each training, translation and choice: `name`, `note`, `seconds`, and by direction its
    `dev` chrF and its `gain`."""


def write_report(report: RunReport, path: Path) -> None:
    """Writes one HTML file that needs no other file and no network."""
    results = report.models[0].results if report.models else []
    body = render(
        "run.html",
        report=report,
        trainings={model.name: model.training for model in report.models if model.training},
        MODEL=advice.MODEL,
        MEMORY=advice.MEMORY,
        BEFORE=advice.BEFORE,
        charts=_charts,
        language_name=language_name,
    )
    write_page(path, title_of((result.source, result.target) for result in results), body)


def title_of(directions: Iterable[Direction]) -> str:
    """Names what is translated, as briefly as the directions allow."""
    distinct = list(dict.fromkeys(directions))
    names = [language_name(code) for code in dict.fromkeys(c for pair in distinct for c in pair)]
    if len(names) == 2:
        return (" → " if len(distinct) == 1 else " ↔ ").join(names)
    return ", ".join(names) or "Run report"


def _charts(history: Mapping[str, Any]) -> list[Markup]:
    """Dev scores, each task's loss and the mix, over one axis of steps with the phases marked."""
    phases, tasks = history["phases"], history["tasks"]
    # A run that stopped early never reached its last phases.
    reached = [phase for phase in phases if phase["start_step"] < history["steps"]]
    starts = [phase["start_step"] for phase in reached]
    axis = "training steps" + (" (dashes mark a new phase)" if starts[1:] else "")
    charts = []
    if chrf := _curves(history["validations"], "chrf"):
        charts.append(line_chart("Dev chrF while training", chrf, axis, starts[1:]))
    if dev_loss := _curves(history["validations"], "dev_loss"):
        charts.append(line_chart("Dev loss while training", dev_loss, axis, starts[1:]))
    if losses := _curves(history["losses"], "loss"):
        # The order of `tasks` gives a task the same colour here and in the mix.
        by_task = {task: losses.get(task, []) for task in tasks}
        charts.append(line_chart("Training loss of each task", by_task, axis, starts[1:]))
    if len(tasks) > 1 and reached:
        shares = {task: [phase["weights"].get(task, 0) for phase in reached] for task in tasks}
        edges = [*starts, history["steps"]]
        charts.append(stacked_chart("Mix of examples", edges, shares, "training steps"))
    return charts


def _curves(records: Sequence[Mapping[str, Any]], key: str) -> dict[str, list[Point]]:
    curves: dict[str, list[Point]] = {}
    for record in records:
        for name, value in record.get(key, {}).items():
            curves.setdefault(name, []).append((record["step"], value))
    return curves
