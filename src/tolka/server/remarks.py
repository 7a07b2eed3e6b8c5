"""What Tolka adds to the answers of other services' APIs, and only when there is cause."""

from collections.abc import Sequence
from typing import Any

from tolka.server.fields import Shape
from tolka.translation.results import Translation, codes


class Remarks(Shape):
    doubts: list[str] | list[list[str]] | None = None
    """Why the translation should be checked. For a list of texts, a list for each."""
    pivot: str | None = None
    """The language through which the text went, as no model has its direction."""


def remarks(translations: Sequence[Translation], listed: bool) -> dict[str, Any]:
    added: dict[str, Any] = {}
    if any(each.doubts for each in translations):
        added["doubts"] = like_request([codes(each.doubts) for each in translations], listed)
    if pivot := next((each.pivot for each in translations if each.pivot), None):
        added["pivot"] = pivot
    return added


def like_request(values: list[Any], listed: bool) -> Any:
    """A list for a list of texts, and the one value for one text."""
    return values if listed else values[0]
