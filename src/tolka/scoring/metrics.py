"""BLEU, chrF, chrF++ and TER as the `sacrebleu` command gives them, with intervals and tests."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any, Self

from tolka.scoring import significance
from tolka.scoring.significance import Test
from tolka.scoring.statistics import OVERLAP_METRICS, Statistics, Texts, count, sacrebleu_metric


@dataclass(frozen=True)
class Score:
    """One metric's value for one system."""

    score: float
    signature: str
    """What sacreBLEU needs to reproduce it."""
    mean: float
    """The mean over bootstrap resamples of the lines."""
    ci: float
    """Half the width of the 95% confidence interval."""
    delta: float | None = None
    """The score less the baseline's, if there is one."""
    p: float | None = None
    """How often chance alone would give so large a difference."""

    @property
    def is_significant(self) -> bool:
        return self.p is not None and self.p < significance.LEVEL

    def to_dict(self) -> dict[str, Any]:
        return {key: value for key, value in asdict(self).items() if value is not None}


@dataclass(frozen=True)
class Scores:
    """The scores of one system on one set, under the names that papers give them."""

    by_metric: Mapping[str, Score]

    def __iter__(self) -> Iterator[tuple[str, Score]]:
        return iter(self.by_metric.items())

    def __getitem__(self, metric: str) -> Score:
        return self.by_metric[metric]

    @property
    def bleu(self) -> Score:
        return self["BLEU"]

    @property
    def chrf(self) -> Score:
        return self["chrF"]

    @property
    def chrf_plus_plus(self) -> Score:
        return self["chrF++"]

    @property
    def ter(self) -> Score:
        return self["TER"]

    def to_dict(self) -> dict[str, dict[str, Any]]:
        return {name: value.to_dict() for name, value in self}

    @classmethod
    def from_dict(cls, stored: Mapping[str, Mapping[str, Any]]) -> Self:
        return cls({name: Score(**value) for name, value in stored.items()})


def score_each(
    systems: Texts,
    references: Texts,
    tokenize: str | None = None,
    metrics: Sequence[str] = OVERLAP_METRICS,
    test: Test | None = None,
) -> list[Scores]:
    """With a `test`, the first system is the baseline of the others."""
    counted = count(systems, references, metrics, tokenize)
    signatures = {name: signature(name, len(references), tokenize, test) for name in counted}
    return summarise(counted, signatures, test)


def score(
    hypotheses: Sequence[str], references: Sequence[str], tokenize: str | None = None
) -> Scores:
    """Scores one system against one reference for each line."""
    return score_each([hypotheses], [references], tokenize)[0]


def chrf(hypotheses: Sequence[str], references: Sequence[str]) -> float:
    """chrF alone, by which training is steered."""
    return count([hypotheses], [references], ["chrF"])["chrF"].scores().item()


def summarise(
    counted: Mapping[str, Statistics], signatures: Mapping[str, str], test: Test | None
) -> list[Scores]:
    """Each system's scores, from the statistics of its lines."""
    metrics = list(counted.values())
    resampled = significance.bootstrap(metrics)
    if test == "randomisation":
        p_values = significance.randomisation_p_values(metrics)
    else:
        p_values = list(map(significance.bootstrap_p_values, metrics, resampled))
    systems: list[dict[str, Score]] = [{} for _ in metrics[0].counts]
    for name, metric, samples, ps in zip(counted, metrics, resampled, p_values, strict=True):
        values = metric.scores().tolist()
        for index, (found, value) in enumerate(zip(systems, values, strict=True)):
            delta, p = (value - values[0], ps[index - 1]) if test and index else (None, None)
            mean, ci = significance.interval(samples[:, index])
            found[name] = Score(value, signatures[name], mean, ci, delta, p)
    return list(map(Scores, systems))


def signature(name: str, references: int, tokenize: str | None, test: Test | None) -> str:
    metric = sacrebleu_metric(name, tokenize)
    metric.num_refs = references
    written = metric.get_signature()
    written.update("bs", significance.RESAMPLES)
    written.update("ar", significance.TRIALS if test == "randomisation" else None)
    written.update("seed", significance.SEED)
    return str(written)
