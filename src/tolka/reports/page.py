"""The frame that every report shares. Templates escape all text that is not `Markup`."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined, select_autoescape
from markupsafe import Markup

from tolka import __version__
from tolka.reports.differences import clipped, marked


def duration(seconds: float) -> str:
    """A length of time, to the precision that a reader cares about."""
    if seconds < 9.95:
        return f"{seconds:.1f} s"
    minutes, rest = divmod(round(seconds), 60)
    if minutes < 60:
        return f"{minutes} min {rest} s" if minutes else f"{rest} s"
    return f"{minutes // 60} h {minutes % 60} min"


def in_all(lists: Iterable[Sequence[str]]) -> list[str]:
    """The notes that hold for every set, and so need saying only once."""
    first, *others = lists
    return [note for note in first if all(note in other for other in others)]


ENVIRONMENT = Environment(
    loader=PackageLoader("tolka.reports"),
    autoescape=select_autoescape(["html"]),
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
)
ENVIRONMENT.filters |= {
    "thousands": "{:,}".format,
    "percent": "{:.1%}".format,
    "duration": duration,
    "clipped": clipped,
    "marked": marked,
    "in_all": in_all,
}


def render(template: str, **values: Any) -> Markup:
    """Fills one of the HTML files in `templates/`."""
    return Markup(ENVIRONMENT.get_template(template).render(**values))


def write_page(path: Path, title: str, body: Markup, subtitle: str = "") -> None:
    """Writes a page that needs no other file, no script and no network."""
    page = render("page.html", title=title, subtitle=subtitle, body=body, version=__version__)
    path.write_text(page, encoding="utf-8")
