"""Tags that are spelt out in the text, as in subtitles and in a program's messages."""

from collections.abc import Collection, Sequence

import regex

from tolka.documents.tokens import Kind, Tag, Token

VERBATIM = ("code", "kbd", "samp", "tt", "var")
"""The inline elements of HTML whose text is not language."""

_TAG = regex.compile(
    rf"<(?<code>{'|'.join(VERBATIM)})\b[^<>]{{0,1000}}>.{{0,1000}}?</(?P=code)>"
    r"|<(?<end>/)?(?<name>[A-Za-z][\w:.-]{0,40}|\d{1,3})(?:\s[^<>]{0,1000}|/)?>",
    regex.DOTALL,
)


def read_string(text: str, known: Collection[str] = ()) -> list[Token]:
    """A word in angle brackets stays text, unless it is closed somewhere or is a `known` tag."""
    found = list(_TAG.finditer(text))
    names = {"br", *known, *(tag["name"].lower() for tag in found if tag["end"])}
    tokens: list[Token] = []
    done = 0
    for tag in found:
        name = (tag["name"] or "").lower()
        if tag["code"] or name in names:
            kind = Kind.CLOSE if tag["end"] else {"": Kind.WORD, "br": Kind.LINE}.get(name)
            tokens += [text[done : tag.start()], Tag(kind or Kind.OPEN, tag[0], name)]
            done = tag.end()
    return [token for token in [*tokens, text[done:]] if token]


def write_string(tokens: Sequence[Token]) -> str:
    return "".join(token if isinstance(token, str) else token.payload for token in tokens)
