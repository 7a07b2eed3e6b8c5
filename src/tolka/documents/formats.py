"""Translating a document of any kind that Tolka knows, by the suffix of its name."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import PurePath

from tolka.documents.html import translate_markup, translate_page
from tolka.documents.job import Flag, Job, Translate
from tolka.documents.limits import MAX_FILE, check_markup, check_size
from tolka.documents.plain import translate_text
from tolka.documents.po import translate_po
from tolka.documents.srt import translate_srt
from tolka.documents.suffixes import FORMATS
from tolka.documents.word.package import translate_docx
from tolka.documents.xliff import translate_xliff
from tolka.errors import InputError
from tolka.translation.results import Translation


@dataclass(frozen=True)
class _Format:
    media_type: str
    translate: Callable[[bytes, Job], bytes]
    is_packed: bool = False


_DOCX = "application/vnd.openxmlformats-officedocument.wordprocessingml.document"
_FORMATS = {
    "text": _Format("text/plain", translate_text),
    "html": _Format("text/html", translate_page),
    "docx": _Format(_DOCX, translate_docx, is_packed=True),
    "srt": _Format("application/x-subrip", translate_srt),
    "xliff": _Format("application/xliff+xml", translate_xliff),
    "po": _Format("text/x-gettext-translation", translate_po),
}
SUFFIXES = tuple(FORMATS)


@dataclass(frozen=True)
class Translated:
    data: bytes
    media_type: str
    flags: tuple[Flag, ...]


def translate_document(
    data: bytes, name: str, translate: Translate, source: str, target: str
) -> Translated:
    """`translate` is called at most twice, with paragraphs that it may split into sentences."""
    found = _FORMATS.get(FORMATS.get(PurePath(name).suffix.lower(), ""))
    if found is None:
        raise InputError(
            f"{name} is not a kind of document that Tolka translates. "
            f"Save it as one of {', '.join(SUFFIXES)}."
        )
    check_size(name, len(data), MAX_FILE, "of content")
    if not found.is_packed:
        check_markup(name, data)
    job = Job(name, translate, source, target)
    return Translated(found.translate(data, job), found.media_type, tuple(job.flags))


def translate_html(fragment: str, translate: Translate, source: str, target: str) -> Translation:
    check_markup("The HTML", fragment.encode(errors="replace"))
    job = Job("The HTML", translate, source, target)
    text = translate_markup(fragment, job)
    return Translation(text, frozenset(doubt for flag in job.flags for doubt in flag.doubts))
