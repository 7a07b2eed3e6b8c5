"""Translation memories in TMX 1.1 to 1.4."""

from collections.abc import Iterator

from tolka.corpus.lines import File
from tolka.corpus.readers.labels import Wanted, names_document
from tolka.corpus.readers.markup import elements, entity_problem, plain_text
from tolka.corpus.readers.safe_xml import XML_LANG, Element, line_of
from tolka.corpus.readers.units import Unit


def read_tmx(file: File, wanted: Wanted) -> Iterator[Unit]:
    document = None
    for element in elements(file, ["header", "tu"]):
        if element.tag.endswith("header"):
            document = _document(element)
            continue
        variants = [
            (tuv.get(XML_LANG) or tuv.get("lang", ""), plain_text(next(tuv.iter("{*}seg"), None)))
            for tuv in element.iterchildren("{*}tuv")
        ]
        # Of several variants in one language the first is read, so the empty ones go last.
        variants.sort(key=lambda variant: not variant[1].strip())
        labels, texts = zip(*variants, strict=True) if variants else ((), ("",))
        problem = entity_problem(element)
        yield Unit(line_of(element), labels, texts, _document(element) or document, problem)


def _document(element: Element) -> str | None:
    for prop in element.iterchildren("{*}prop"):
        if names_document(prop.get("type", "").removeprefix("x-").partition(":")[0]):
            return plain_text(prop).strip() or None
    return None
