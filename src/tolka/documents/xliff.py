"""XLIFF 1.2 and 2, and the SDLXLIFF of Trados. Empty targets are filled and marked as drafts."""

from collections.abc import Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass

import regex
from lxml import etree

from tolka.corpus.readers.inline import CODES, is_break, marked_segments, spelt_letters
from tolka.corpus.readers.markup import plain_text
from tolka.corpus.readers.safe_xml import XML_LANG, XML_SPACE, Element, line_of, local_name
from tolka.documents.job import Job
from tolka.documents.labels import Labels
from tolka.documents.strings import read_string
from tolka.documents.tokens import Kind, Passage, Tag, Token, text_of
from tolka.documents.trees import Tree, append_text
from tolka.errors import InputError

_STARTS, _ENDS = {"bpt", "bx", "sc", "sm"}, {"ept", "ex", "ec", "em"}
_SETTLED = {"final", "signed-off", "reviewed"}
_INDENTED = regex.compile(r"\n[ \t]")


@dataclass(frozen=True)
class _Gap:
    """A source with no translation."""

    unit: Element
    source: Element
    target: Element


def translate_xliff(data: bytes, job: Job) -> bytes:
    tree = Tree.parse(data, job.name)
    if local_name(tree.root) != "xliff":
        raise InputError(f"{job.name} is XML, but not XLIFF. Export it again as XLIFF 1.2 or 2.")
    gaps = [gap for file in _files(tree.root, job) for gap in _gaps(file, job.target)]
    if not gaps:
        return data
    for gap, result in zip(gaps, job.translate([_passage(gap) for gap in gaps]), strict=True):
        _write(gap.target, result.tokens)
    return tree.to_bytes()


def _files(root: Element, job: Job) -> list[Element]:
    """The `file` elements for the job's languages. In XLIFF 1.2, each has its own."""
    labels, files = Labels(job), list(root.iterchildren("{*}file"))
    errors = [
        labels.mismatch(
            file.get("source-language") or root.get("srcLang", ""),
            file.get("target-language") or root.get("trgLang", ""),
        )
        for file in files
    ]
    fitting = [file for file, error in zip(files, errors, strict=True) if not error]
    if files and not fitting:
        raise next(filter(None, errors))
    return fitting


def _gaps(file: Element, language: str) -> Iterator[_Gap]:
    """Gives each gap its target, marked as machine translation."""
    for unit in list(file.iter("{*}trans-unit", "{*}unit")):
        if _inherited(unit, "translate") == "no" or unit.get("approved") == "yes":
            continue
        is_old = local_name(unit) == "trans-unit"
        for gap in _gaps_1(unit, language) if is_old else _gaps_2(unit):
            holder, name = (file, "target-language") if is_old else (file.getparent(), "trgLang")
            holder.set(name, holder.get(name) or language)
            yield gap


def _inherited(element: Element, name: str) -> str | None:
    values = (each.get(name) for each in [element, *element.iterancestors()])
    return next((value for value in values if value), None)


def _is_gap(source: Element | None, target: Element | None) -> bool:
    if source is None or plain_text(target).strip():
        return False
    # A target of codes alone may be all that the source needs.
    has_codes = target is not None and len(target) > 0
    return bool(plain_text(source).strip()) or (len(source) > 0 and not has_codes)


def _gaps_2(unit: Element) -> Iterator[_Gap]:
    for segment in unit.iterchildren("{*}segment"):
        source, target = segment.find("{*}source"), segment.find("{*}target")
        if segment.get("state") not in _SETTLED and _is_gap(source, target):
            segment.set("state", "initial")
            segment.set("subState", "tolka:mt")
            yield _Gap(unit, source, _add_target(source) if target is None else target)


def _gaps_1(unit: Element, language: str) -> Iterator[_Gap]:
    source, target = unit.find("{*}source"), unit.find("{*}target")
    segmented = unit.find("{*}seg-source")
    if target is not None and target.get("state") in _SETTLED:
        return
    sources, targets = marked_segments(segmented), marked_segments(target)
    if not (sources and targets):
        if not _is_gap(source, target):
            return
        if target is None:
            target = _add_target(source if segmented is None else segmented)
            if source.get(XML_LANG):
                target.set(XML_LANG, _inherited(unit, "target-language") or language)
        if sources:
            targets = _copy_segments(segmented, target)
        else:
            sources, targets = {"": source}, {"": target}
    # Trados keeps the state of each segment apart from the target.
    states = {seg.get("id"): seg for seg in unit.iterfind("{*}seg-defs/{*}seg")}
    for mid, segment in sources.items():
        state = states.get(mid.replace("_x0020_", " "))
        locked = state is not None and state.get("locked") == "true"
        if mid in targets and _is_gap(segment, targets[mid]) and not locked:
            if state is None:
                target.set("state", "needs-review-translation")
                target.set("state-qualifier", "mt-suggestion")
            else:
                state.attrib.update({"conf": "Draft", "origin": "mt", "origin-system": "Tolka"})
            yield _Gap(unit, segment, targets[mid])


def _add_target(source: Element) -> Element:
    target = source.makeelement(etree.QName(etree.QName(source).namespace, "target"))
    if source.get(XML_SPACE):
        target.set(XML_SPACE, source.get(XML_SPACE))
    previous = source.getprevious()
    indent = source.getparent().text if previous is None else previous.tail
    target.tail, source.tail = source.tail, None
    source.addnext(target)
    source.tail = indent
    return target


def _copy_segments(segmented: Element, target: Element) -> dict[str, Element]:
    """Gives the target the source's segments, empty, with all that stands between them."""
    target.text, target[:] = segmented.text, [deepcopy(child) for child in segmented]
    marks = marked_segments(target)
    for mark in marks.values():
        mark.text, mark[:] = None, []
    return marks


def _passage(gap: _Gap) -> Passage:
    tokens = list(_read(gap.source))
    # Many tools mean the line feeds of their messages without saying so, but none indents them.
    preserved = _inherited(gap.source, XML_SPACE) == "preserve"
    flowing = not preserved and bool(_INDENTED.search(text_of(tokens)))
    ordered = any(each.get("canReorder", "yes") != "yes" for each in gap.source.iter("{*}*"))
    return Passage(f"line {line_of(gap.source)}", tokens, flowing, ordered)


def _read(element: Element) -> Iterator[Token]:
    yield from read_string(element.text or "")
    for child in element:
        yield from _read_inline(child)
        yield from read_string(child.tail or "")


def _read_inline(element: Element) -> Iterator[Token]:
    if element.tag is etree.Entity:
        yield Tag(Kind.WORD, element)
        return
    name = local_name(element) if isinstance(element.tag, str) else "comment"
    key = element.get("rid") or element.get("startRef") or element.get("id")
    position = element.get("pos")
    if name in _STARTS or position == "open":
        yield Tag(Kind.OPEN, element, key)
    elif name in _ENDS or position == "close":
        yield Tag(Kind.CLOSE, element, key)
    elif name in CODES:
        letters = spelt_letters(element) or ""
        if letters.strip():
            yield letters
        else:
            yield Tag(Kind.LINE if letters or is_break(element) else Kind.OBJECT, element)
    elif name in ("cp", "comment") or element.get("mtype") == "x-sdl-deleted":
        yield Tag(Kind.POINT, element)
    elif element.get("translate") == "no" or element.get("mtype") == "protected":
        yield Tag(Kind.WORD, element)
    else:
        shell = _Shell(element)
        yield Tag(Kind.OPEN, shell, shell)
        yield from _read(element)
        yield Tag(Kind.CLOSE, shell, shell)


@dataclass(frozen=True)
class _Shell:
    """An element whose content is translated."""

    element: Element


def _write(target: Element, tokens: Sequence[Token]) -> None:
    target.text, target[:] = None, []
    parent = target
    for token in tokens:
        content = token if isinstance(token, str) else token.payload
        if isinstance(content, str):
            append_text(parent, content)
        elif not isinstance(content, _Shell):
            parent.append(copy := deepcopy(content))
            copy.tail = None
        elif isinstance(token, Tag) and token.kind is Kind.OPEN:
            parent = etree.SubElement(parent, content.element.tag, content.element.attrib)
        else:
            parent = parent.getparent()
