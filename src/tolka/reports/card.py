"""The model card: the README.md that travels with a model folder."""

import re
from collections.abc import Sequence

from tolka import __version__
from tolka.bundle.base import Base
from tolka.languages.codes import language_name
from tolka.reports.page import ENVIRONMENT
from tolka.reports.run import Direction, ModelReport, title_of

_MARKDOWN = re.compile(r"[\\`*_\[\]<>|&~$]")


def model_card(
    model: ModelReport,
    directions: Sequence[Direction],
    base: Base | None = None,
    remaining: Sequence[str] = (),
) -> str:
    """Markdown that says what the model translates and how well. It quotes no sentence.

    `base` is the pretrained model that it comes from, and `remaining` the languages that it keeps.
    """
    return ENVIRONMENT.get_template("card.md").render(
        model=model,
        title=title_of(directions),
        directions=directions,
        base=base,
        remaining=remaining,
        languages=list(dict.fromkeys(code for pair in directions for code in pair)),
        language_name=language_name,
        text=as_text,
        version=__version__,
    )


def as_text(value: str) -> str:
    """Keeps a name of the user's from being read as Markdown or HTML."""
    return _MARKDOWN.sub(r"\\\g<0>", " ".join(value.split()))
