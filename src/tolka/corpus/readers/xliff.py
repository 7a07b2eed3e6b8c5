"""XLIFF 1.2 and 2, and the SDLXLIFF of Trados: one unit for each segment."""

from collections.abc import Iterator

from tolka.corpus.lines import File
from tolka.corpus.readers.inline import marked_segments
from tolka.corpus.readers.labels import Wanted
from tolka.corpus.readers.markup import elements, entity_problem, plain_text
from tolka.corpus.readers.names import catalogue_language
from tolka.corpus.readers.safe_xml import XML_LANG, Element, line_of, local_name
from tolka.corpus.readers.units import Unit

_UNCONFIRMED = "unconfirmed translation"
_DONE = ("translated", "signed-off", "final")
_GUESSES = ("fuzzy-match", "mt-suggestion", "leveraged-mt")

Segment = tuple[Element | None, Element | None, str | None]
"""A source, its target, and why they must be set aside."""


def read_xliff(file: File, wanted: Wanted) -> Iterator[Unit]:
    named = catalogue_language(file, wanted)
    for unit in elements(file, ["trans-unit", "unit"]):
        # The nearest element that sets an attribute decides it.
        context = {}
        for element in [*reversed(list(unit.iterancestors())), unit]:
            context.update(element.attrib)
        source_label = context.get("source-language") or context.get("srcLang", "")
        target_label = context.get("target-language") or context.get("trgLang")
        barred = "not to be translated" if context.get("translate") == "no" else None
        segments = _segments_2(unit) if local_name(unit) == "unit" else _segments_1(unit)
        for source, target, problem in segments:
            texts = plain_text(source), plain_text(target)
            if source is None or not "".join(texts).strip():
                continue
            first = source.get(XML_LANG) or source_label
            second = target_label if target is None else target.get(XML_LANG, target_label)
            if not second:
                second = named if named != wanted.language(first) else ""
            yield Unit(
                line_of(source),
                (first, second or wanted.other(first)),
                texts,
                context.get("original") or None,
                barred or entity_problem(unit) or (problem if texts[1].strip() else None),
            )


def _segments_2(unit: Element) -> Iterator[Segment]:
    for segment in unit.iterchildren("{*}segment"):
        # A missing state means "initial" too, but many tools never set one.
        problem = _UNCONFIRMED if segment.get("state") == "initial" else None
        yield segment.find("{*}source"), segment.find("{*}target"), problem


def _segments_1(unit: Element) -> Iterator[Segment]:
    target = unit.find("{*}target")
    problem = _UNCONFIRMED if target is not None and _is_unconfirmed(target) else None
    sources, targets = map(marked_segments, (unit.find("{*}seg-source"), target))
    if not sources or (not targets and plain_text(target).strip()):
        yield unit.find("{*}source"), target, problem
        return
    drafts = {seg.get("id") for seg in unit.iterfind("{*}seg-defs/{*}seg") if _is_draft(seg)}
    for mid, source in sources.items():
        draft = mid.replace("_x0020_", " ") in drafts
        yield source, targets.get(mid), _UNCONFIRMED if draft else problem


def _is_unconfirmed(target: Element) -> bool:
    state = target.get("state")
    guessed = target.get("state-qualifier") in _GUESSES and state not in _DONE
    return guessed or state in ("new", "needs-translation")


def _is_draft(seg: Element) -> bool:
    """Whether Trados holds a rejected translation here, or a suggestion that nobody confirmed."""
    status = seg.get("conf", "Draft")
    suggested = seg.get("origin") in ("mt", "nmt", "tm") and seg.get("percent") != "100"
    return status.startswith("Rejected") or (status == "Draft" and suggested)
