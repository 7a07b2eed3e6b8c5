"""Plain text, and the decoding that the other formats of plain lines share."""

from codecs import BOM_UTF8

from tolka.corpus.lines import not_utf8
from tolka.documents.job import Job
from tolka.documents.tokens import Passage, text_of


def decode(data: bytes, name: str, charset: str = "utf-8") -> tuple[str, str]:
    """The byte order mark, if there is one, and the text."""
    mark = "\ufeff" * data.startswith(BOM_UTF8)
    data = data.removeprefix(BOM_UTF8)
    try:
        text = data.decode(charset)
    except UnicodeDecodeError as error:
        raise not_utf8(name, data.count(b"\n", 0, error.start) + 1) from None
    # UTF-16 with no byte order mark passes for UTF-8.
    if "\0" in text[:100]:
        raise not_utf8(name, 1)
    return mark, text


def line_end(text: str) -> str:
    return next((end for end in ("\r\n", "\n", "\r") if end in text), "\n")


def translate_text(data: bytes, job: Job) -> bytes:
    """One line out for each line in."""
    mark, text = decode(data, job.name)
    lines = enumerate(text.split("\n"), 1)
    results = job.translate([Passage(f"line {number}", [line]) for number, line in lines])
    return (mark + "\n".join(text_of(result.tokens) for result in results)).encode()
