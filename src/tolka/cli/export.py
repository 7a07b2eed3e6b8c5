"""`tolka export`."""

from pathlib import Path
from typing import Annotated, Literal

import typer


def command(
    model: Annotated[
        str, typer.Argument(metavar="MODEL", help="A model folder, or a pretrained model's name.")
    ],
    output: Annotated[
        Path, typer.Option("-o", "--output", metavar="DIR", help="A new or empty folder.")
    ],
    form: Annotated[
        Literal["ctranslate2", "transformers", "tolka"],
        typer.Option("--format", help="The library that is to load it."),
    ] = "ctranslate2",
) -> None:
    """Write a model in a form that other programs load."""
    from tolka.pipeline.export import export_model

    export_model(model, output, form)
