"""`tolka compare`."""

from pathlib import Path
from typing import Annotated

import typer

from tolka.cli.score import Tokenize


def command(
    runs: Annotated[
        list[Path],
        typer.Argument(metavar="RUN...", help="Finished runs. The first is the baseline."),
    ],
    output: Annotated[
        Path, typer.Option("-o", "--output", metavar="FILE", help="The report to write.")
    ] = Path("comparison.html"),
    tokenize: Tokenize = None,
) -> None:
    """Compare several runs in one report."""
    from tolka.reports.comparison import compare

    compare(runs, output, tokenize)
    print(f"Report: {output}")
