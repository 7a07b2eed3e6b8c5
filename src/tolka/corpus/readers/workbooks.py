"""XLSX, XLS and ODS: every sheet that has a head row."""

import io
from collections.abc import Iterable, Iterator, Sequence

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum

from tolka.corpus.lines import File, open_bytes
from tolka.corpus.readers.labels import Wanted
from tolka.corpus.readers.tables import HEAD_ROWS, Row, cell_text, find_head, no_head, table_units
from tolka.corpus.readers.units import Unit
from tolka.errors import InputError


def read_workbook(file: File, wanted: Wanted) -> Iterator[Unit]:
    sheets = sheets_of(file)
    heads = {name: find_head(rows[:HEAD_ROWS], file, wanted) for name, rows in sheets.items()}
    tables = {name: head for name, head in heads.items() if head}
    if any(head.line for head in tables.values()):
        # Beside real tables, two columns with no head are more likely notes than translations.
        tables = {name: head for name, head in tables.items() if head.line}
    if sheets and not tables:
        raise no_head(file, wanted)
    for name, rows in sheets.items():
        if name in tables:
            sheet = name if len(tables) > 1 else None
            yield from table_units(rows, tables[name], file, wanted, sheet)
            continue
        for line, cells, _ in rows:
            text = " | ".join(filter(None, cells))
            yield Unit(line, (), [text], problem="sheet without language heads", sheet=name)


def sheets_of(file: File) -> dict[str, list[Row]]:
    """The rows that are not blank, of the sheets that have any."""
    with open_bytes(file) as stream:
        content = io.BytesIO(stream.read())
    sheets = {}
    try:
        book = CalamineWorkbook.from_filelike(content)
        for sheet in book.sheets_metadata:
            if sheet.typ != SheetTypeEnum.WorkSheet:
                continue
            cells = book.get_sheet_by_name(sheet.name, load_merged_cells=False)
            rows = list(_filled(cells.iter_rows())) if cells.height else []
            if rows:
                sheets[sheet.name] = rows
    except CalamineError as error:
        raise InputError(
            f"{file} cannot be opened as a spreadsheet ({error}). "
            "Copy the table into a new XLSX or ODS file, without a password."
        ) from None
    return sheets


def _filled(grid: Iterable[Sequence[object]]) -> Iterator[Row]:
    for number, values in enumerate(grid, 1):
        # One stray cell can leave a million empty rows above it, so those must cost little.
        if values.count("") < len(values):
            cells = list(map(cell_text, values))
            if "".join(cells).strip():
                yield number, cells, None
