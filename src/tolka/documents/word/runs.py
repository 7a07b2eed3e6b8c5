"""What a Word paragraph holds, as a flat list of text and tags."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field

import regex

from tolka.corpus.readers.safe_xml import Element, local_name
from tolka.documents.tokens import Kind, Tag
from tolka.translation.sentences import LETTER

_CONTAINERS = {"bdo", "customXml", "dir", "fldSimple", "hyperlink", "ins", "moveTo", "smartTag"}
_RANGE = regex.compile(r"(bookmark|commentRange|perm|move\w+Range|customXml\w+Range)(Start|End)")
# These mark where the source's words were hyphenated, misspelt or last broken across pages.
_STALE = {"lastRenderedPageBreak", "proofErr", "softHyphen"}
_KINDS = {"cr": Kind.LINE, "tab": Kind.STOP, "ptab": Kind.STOP, "sym": Kind.OBJECT}
_KINDS |= dict.fromkeys(["object", "oMath", "pgNum", "ruby", "sdt"], Kind.WORD)
_KINDS |= {"oMathPara": Kind.STOP}
# Fields that show text from the document. Any other shows a value, such as a page or a citation.
TEXT_FIELD = regex.compile(r"(?i)\s*(HYPERLINK|REF|TOC|STYLEREF|FORMTEXT|INDEX)\b")
# Word writes its own text into these content controls.
_FIXED_CONTROLS = {"checkbox", "citation", "comboBox", "dataBinding", "date", "dropDownList"}
_INVISIBLE = {"lang", "noProof"}


@dataclass(frozen=True)
class Look:
    """The properties of a run. Those that a reader cannot tell apart are equal."""

    key: Hashable
    properties: Element | None = field(compare=False)

    @classmethod
    def of(cls, properties: Element | None) -> "Look":
        key = []
        for element in properties.iterdescendants("{*}*") if properties is not None else ():
            values = sorted(item for item in element.items() if not item[0].endswith("}hint"))
            name = local_name(element)
            if name not in _INVISIBLE and (values or name != "rFonts"):
                key.append((name, tuple(values)))
        return cls(tuple(key), properties)

    def value(self, name: str, key: str = "val") -> str:
        return property_of(self.properties, name, key)


@dataclass(frozen=True)
class Atom:
    """Something that is written as it was: part of a run if it has a look."""

    element: Element
    look: Look | None = None


@dataclass(frozen=True)
class Shell:
    """An element around runs, and the element inside it that holds them."""

    element: Element
    holder: Element


@dataclass(frozen=True)
class Text:
    text: str
    atom: Atom
    look: Look


Item = Text | Tag
"""A tag's payload is a look, a shell, an atom, or a list of items."""


def property_of(properties: Element | None, name: str, key: str = "val") -> str:
    found = None if properties is None else properties.find(f"{{*}}{name}")
    return "" if found is None else attribute(found, key)


def attribute(element: Element, name: str) -> str:
    return element.get(f"{element.tag.rpartition('}')[0]}}}{name}", "")


def content_of(element: Element) -> list[Element]:
    """The children that are not the element's own properties."""
    children = element.iterchildren("{*}*")
    return [child for child in children if not local_name(child).endswith(("Pr", "fldData"))]


def read_items(parent: Element) -> Iterator[Item]:
    for child in content_of(parent):
        name = local_name(child)
        if name == "r":
            look = Look.of(child.find("{*}rPr"))
            for element in content_of(child):
                if local_name(element) not in _STALE:
                    yield _run_item(Atom(element, look), look)
        elif (holder := _holder(child)) is not None:
            shell = Shell(child, holder)
            yield Tag(Kind.OPEN, shell, shell)
            yield from read_items(holder)
            yield Tag(Kind.CLOSE, shell, shell)
        elif found := _RANGE.fullmatch(name):
            kind = Kind.OPEN if found[2] == "Start" else Kind.CLOSE
            yield Tag(kind, Atom(child), (found[1], attribute(child, "id")))
        elif name not in _STALE:
            kind = Kind.WORD if name == "fldSimple" else _KINDS.get(name, Kind.POINT)
            yield Tag(kind, Atom(child))


def _holder(element: Element) -> Element | None:
    """Where an element has runs that are to be translated."""
    name = local_name(element)
    if name == "sdt":
        kinds = {local_name(each) for each in element.iterfind("{*}sdtPr/{*}*")}
        return None if kinds & _FIXED_CONTROLS else element.find("{*}sdtContent")
    if name == "fldSimple" and not TEXT_FIELD.match(attribute(element, "instr")):
        return None
    return element if name in _CONTAINERS else None


def _run_item(atom: Atom, look: Look) -> Item:
    element, name = atom.element, local_name(atom.element)
    if name not in ("t", "noBreakHyphen"):
        if name == "br":
            is_line = attribute(element, "type") in ("", "textWrapping")
            return Tag(Kind.LINE if is_line else Kind.STOP, atom)
        is_inline = element.find("{*}inline") is not None
        return Tag(Kind.OBJECT if is_inline else _KINDS.get(name, Kind.POINT), atom)
    text = (element.text or "") if name == "t" else "-"
    hidden = look.properties is not None and look.properties.find("{*}vanish") is not None
    raised = look.value("vertAlign") == "superscript" and text.strip() and not LETTER.search(text)
    if raised or (hidden and look.value("vanish") not in ("0", "false", "off")):
        return Tag(Kind.POINT, atom)
    # In the file, a line feed is only a space.
    return Text(text.replace("\n", " "), atom, look)
