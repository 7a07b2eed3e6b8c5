"""The model card: the README.md that travels with a model folder."""

from collections.abc import Sequence

from tolka import __version__
from tolka.bundle.base import Base
from tolka.languages.codes import language_name
from tolka.reports.page import ENVIRONMENT
from tolka.reports.run import Direction, ModelReport, title_of
from tolka.scoring.tables import as_markdown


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
        text=as_markdown,
        version=__version__,
    )
