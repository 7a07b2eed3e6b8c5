"""`tolka serve`."""

from pathlib import Path
from typing import Annotated

import typer

from tolka.server.settings import Limits


def command(
    models: Annotated[
        list[Path],
        typer.Argument(metavar="MODEL...", help="Model folders. Each serves its own directions."),
    ],
    host: Annotated[
        str,
        typer.Option(metavar="ADDRESS", help="Where to listen. 0.0.0.0 lets in other machines."),
    ] = "127.0.0.1",
    port: Annotated[
        int, typer.Option(metavar="N", min=0, max=65535, help="0 takes any free port.")
    ] = 8000,
    beam: Annotated[
        int | None, typer.Option(metavar="N", help="The beam size: 4 by default, 1 is fastest.")
    ] = None,
    glossary: Annotated[
        list[Path] | None, typer.Option(metavar="FILE", help="Terms to translate as listed.")
    ] = None,
    memory: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="A translation memory. Users see its matches."),
    ] = None,
    feedback: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Take corrections, and add them to this .jsonl file."),
    ] = None,
    keys: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Require an API key: one on each line.")
    ] = None,
    origin: Annotated[
        list[str] | None,
        typer.Option(
            metavar="URL",
            help="This server's address behind a proxy, or a site that may call it. * is any.",
        ),
    ] = None,
    max_characters: Annotated[
        int, typer.Option(metavar="N", min=1, help="The most text in one request.")
    ] = Limits.characters,
    max_megabytes: Annotated[
        int, typer.Option(metavar="N", min=1, help="The largest file.")
    ] = Limits.megabytes,
    max_queue: Annotated[
        int, typer.Option(metavar="N", min=1, help="The most requests being answered at once.")
    ] = Limits.queue,
) -> None:
    """Serve a web page, and the APIs of LibreTranslate, TartuNLP and Apertium."""
    from tolka.server.serving import serve

    serve(
        models,
        host,
        port,
        Limits(max_characters, max_megabytes, max_queue),
        beam=beam,
        glossary=glossary or (),
        memory=memory or (),
        keys=keys,
        feedback=feedback,
        origins=origin or (),
    )
