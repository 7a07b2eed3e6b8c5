"""The README.md of an exported model: its licence, its languages and a program that runs it."""

from tolka import __version__
from tolka.bundle.folder import Bundle
from tolka.languages.codes import language_name
from tolka.reports.page import ENVIRONMENT
from tolka.scoring.tables import as_markdown


def export_card(
    bundle: Bundle, form: str, trained: bool, cutters: tuple[str, str] | None = None
) -> str:
    """`trained` says that the model's own card lies beside it. `cutters` are subword files."""
    framing = bundle.vocabulary.framing
    # Directions share rows where one side's label does not depend on the other language.
    sources: dict[tuple[str, ...], list[str]] = {}
    for source, target in bundle.directions:
        if framing.prompts.get(source, {}).get(target):
            use = f"from {source} to {target}"
        else:
            use = f"from {source}" if framing.both_sides else f"to {target}"
        uses = sources.setdefault(framing.source_prefix(source, target), [])
        if use not in uses:
            uses.append(use)
    source, target = bundle.directions[0]
    return ENVIRONMENT.get_template("export.md").render(
        bundle=bundle,
        form=form,
        trained=trained,
        cutters=cutters,
        framing=framing,
        source=source,
        target=target,
        sources=sources,
        targets=sorted({target for _, target in bundle.directions}),
        languages=sorted({code for pair in bundle.directions for code in pair}),
        language_name=language_name,
        text=as_markdown,
        version=__version__,
    )
