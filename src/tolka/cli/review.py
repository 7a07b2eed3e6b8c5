"""`tolka review`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from tolka.cli.score import Format, Json, Systems
from tolka.errors import InputError

app = typer.Typer(
    no_args_is_help=True, help="Have people score translations, in a blind spreadsheet."
)


@app.command()
def write(
    hypotheses: Systems,
    source: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="The text that was translated. Runs need none."),
    ] = None,
    reference: Annotated[
        Path | None,
        typer.Option("--ref", metavar="FILE", help="A person's translation, to hide among them."),
    ] = None,
    output: Annotated[
        Path, typer.Option("-o", "--output", metavar="FILE", help="The workbook to write.")
    ] = Path("review.xlsx"),
    sentences: Annotated[int, typer.Option(min=1, max=10_000, help="How many to draw.")] = 100,
    seed: Annotated[int, typer.Option(help="Another seed draws other sentences.")] = 1,
) -> None:
    """Write a shuffled sheet that names no system, and its key."""
    from tolka.scoring.outputs import gather
    from tolka.scoring.review.sheet import write_sheet

    if not source and (reference or hypotheses[0].is_file()):
        raise InputError("Reviewers must see what was translated. Add --source FILE.")
    sets = gather(hypotheses, [reference] if reference else [], source)
    tests = [each for each in sets if not each.is_dev]
    key, key_path = write_sheet(tests or sets, output, sentences, seed)
    print(f"Sheet: {output} ({key.items[-1].sentence:,} sentences, {len(key.items):,} rows)")
    print(f"Key: {key_path} (it names the systems, so keep it from the reviewers)")


@app.command()
def read(
    sheets: Annotated[
        list[Path],
        typer.Argument(
            metavar="SHEET...", help="Each reviewer's copy: XLSX, XLS, ODS, CSV or TSV."
        ),
    ],
    key: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="By default it is found beside the sheets, or here."),
    ] = None,
    format: Format = "text",
    as_json: Json = False,
) -> None:
    """Give each system's score from the filled sheets, and the reviewers' agreement."""
    from tolka.scoring.review.ratings import read_reviews
    from tolka.scoring.review.results import results_of

    results = results_of(*read_reviews(sheets, key))
    if as_json or format == "json":
        print(json.dumps(results.to_dict(), indent=2, ensure_ascii=False))
    else:
        print(results.table().render(format))
