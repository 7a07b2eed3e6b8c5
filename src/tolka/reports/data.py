"""The data report: what each step did to a corpus, and why."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl
from markupsafe import Markup

from tolka.corpus.filters.summary import BINS, EXAMPLES, read_summary
from tolka.corpus.leaks import LEAK
from tolka.corpus.storage import Corpus
from tolka.languages.codes import language_name
from tolka.reports.charts import histogram
from tolka.reports.data_characters import inventory
from tolka.reports.page import render
from tolka.translation.results import Doubt

_MOST_FILES = 50
_LONGEST_EXAMPLE = 400
_UNUSED = "left out"
_MEANINGS = {
    _UNUSED: "Not sampled, or split off as a dev set.",
    "empty": "A side is blank.",
    "duplicate": "An earlier row is the same, once mended.",
    LEAK: "A held-out set has one of its sentences.",
    "already known": "The reference corpus holds this line.",
} | {doubt.name.lower(): f"The translation {doubt.value}." for doubt in Doubt}


@dataclass(frozen=True)
class _Reason:
    name: str
    meaning: str
    rows_in: int
    rejected: int
    examples: Sequence[Mapping[str, Any]]


def data_section(name: str, chain: Sequence[Corpus], held_out: Sequence[str] = ()) -> Markup:
    """`chain` is a corpus as it was read, then what each later step made of it.

    `held_out` names the sets whose sentences a step removed.
    """
    languages = chain[0].languages
    summary = next(filter(None, (read_summary(corpus.folder) for corpus in chain)), None)
    filters = {each["reason"]: each for each in summary["filters"]} if summary else {}
    counts = [_count(corpus.rejected(), "file", "reason") for corpus in chain]
    read, kept = (_rows_by_file(corpus) for corpus in (chain[0], chain[-1]))
    lost: dict[str, Counter[str]] = defaultdict(Counter)
    for step, counted in enumerate(counts):
        for (file, reason), n in counted.items():
            read[file] += 0 if step else n
            lost[file][reason] += n
    files = sorted(read, key=lambda file: (-lost[file].total(), file))
    reasons = list(_reasons(chain, counts, filters, read.total()))
    return render(
        "data.html",
        name=name,
        languages={code: language_name(code) for code in languages},
        read=read.total(),
        kept=len(chain[-1]),
        rejected=sum(counted.total() for counted in counts),
        files=[(file, read[file], kept[file], lost[file]) for file in files[:_MOST_FILES]],
        more_files=max(0, len(files) - _MOST_FILES),
        reasons=reasons,
        summary=summary,
        changed={k: sum(v.values()) for k, v in summary["changed"].items()} if summary else {},
        charts=_charts(summary) if summary else [],
        inventories=[inventory(code, summary) for code in languages] if summary else [],
        held_out=held_out,
        leaks=sum(reason.rejected for reason in reasons if reason.name == LEAK),
        longest=_LONGEST_EXAMPLE,
    )


def _reasons(
    chain: Sequence[Corpus],
    counts: Sequence[Counter[tuple[str, ...]]],
    filters: Mapping[str, Any],
    remaining: int,
) -> Iterator[_Reason]:
    """Where the rows went, step by step. A filter that rejected nothing is listed too."""
    for corpus, counted in zip(chain, counts, strict=True):
        applied = ["empty", *filters] if read_summary(corpus.folder) else []
        totals = Counter({reason: 0 for reason in applied if reason != "swapped"})
        for (_, reason), n in sorted(counted.items(), key=lambda item: item[0][1]):
            totals[reason] += n
        if unused := remaining - totals.total() - len(corpus):
            totals[_UNUSED] = unused
        examples = _examples(corpus)
        for reason, n in totals.items():
            meaning = _rule(filters[reason]) if reason in filters else _MEANINGS.get(reason, "")
            yield _Reason(reason, meaning, remaining, n, examples.get(reason, []))
            remaining -= n


def _rows_by_file(corpus: Corpus) -> Counter[str]:
    return Counter({file: n for (file,), n in _count(corpus.scan(), "file").items()})


def _count(rows: pl.LazyFrame, *columns: str) -> Counter[tuple[str, ...]]:
    counted = rows.group_by(columns).len().collect(engine="streaming")
    return Counter({row[:-1]: row[-1] for row in counted.iter_rows()})


def _examples(corpus: Corpus) -> dict[str, list[dict[str, Any]]]:
    """Rows spread evenly over those of each reason, since the first are often all headings."""
    place, total = pl.int_range(pl.len()).over("reason"), pl.len().over("reason")
    numbered = corpus.rejected().with_row_index()
    chosen = numbered.select("index", "reason").filter(place * EXAMPLES % total < EXAMPLES)
    rows = numbered.filter(pl.col("index").is_in(chosen.collect()["index"].implode()))
    groups = rows.collect(engine="streaming").group_by("reason")
    return {str(reason): group.to_dicts() for (reason,), group in groups}


def _rule(rule: Mapping[str, Any]) -> str:
    limit = f"{rule['comparison']} {rule['threshold']:g}"
    return f"To pass: {rule['measure']} {limit} ({rule['setting']})."


def _charts(summary: Mapping[str, Any]) -> list[Markup]:
    """Heights are logarithmic, or the few rows beyond a threshold would not show."""
    charts = []
    for rule in summary["filters"]:
        counts = summary["histograms"].get(rule["reason"], {})
        if any(counts.values()):
            heights = [math.log10(1 + counts.get(str(n), 0)) for n in range(BINS)]
            threshold = [rule["threshold"]] if math.isfinite(rule["threshold"]) else []
            title = rule["reason"].capitalize()
            charts.append(histogram(title, rule["edges"], heights, rule["measure"], threshold))
    return charts
