"""The workbook that reviewers fill in. Nothing in it names a system."""

import math
from collections.abc import Sequence
from pathlib import Path

from openpyxl import Workbook
from openpyxl.styles import Alignment, Border, Font, PatternFill, Side
from openpyxl.worksheet.datavalidation import DataValidation
from openpyxl.worksheet.worksheet import Worksheet

from tolka.atomic import replacing
from tolka.errors import InputError
from tolka.scoring.outputs import Outputs
from tolka.scoring.review.key import SUFFIX, Key, draw
from tolka.scoring.review.ratings import HIGHEST, LOWEST

_GUIDE = (
    "Score each translation of the source. They are in no order, and some may be by people.",
    "5: the whole meaning, in correct and natural language.",
    "4: the whole meaning, with small errors of grammar or style.",
    "3: most of the meaning, but something is wrong, missing or hard to read.",
    "2: only parts of the meaning.",
    "1: little or none of the meaning, or nothing at all.",
    "Score all translations of a sentence, or none. Work alone, in your own copy of this file.",
)
_WIDTHS = {"id": 12, "source": 60, "translation": 60, "score": 8, "comment": 30}
_LINE_POINTS, _TALLEST_ROW, _LONGEST_CELL = 15, 409, 32_767


def write_sheet(sets: Sequence[Outputs], path: Path, sentences: int, seed: int) -> tuple[Key, Path]:
    """Writes the sheet, and its key beside it. Neither may exist: it could hold days of work."""
    if path.suffix.lower() != ".xlsx":
        raise InputError(f"The sheet is a workbook. Give -o a name that ends in .xlsx, not {path}.")
    key_path = path.with_name(path.stem + SUFFIX)
    for taken in filter(Path.exists, (path, key_path)):
        raise InputError(f"{taken} exists, and a review may depend on it. Give -o another name.")
    key = draw(sets, sentences, seed)
    if not key.items:
        raise InputError("There is no text in the source. Give one sentence on each line.")
    book = Workbook()
    book.properties.creator = "Tolka"
    _fill(book.active, key)
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as sheet, replacing(key_path) as secret:
        book.save(sheet)
        secret.write_text(key.to_json(), encoding="utf-8")
    return key, key_path


def _fill(sheet: Worksheet, key: Key) -> None:
    sheet.title = "Review"
    sheet.page_setup.orientation, sheet.page_setup.fitToHeight = "landscape", 0
    sheet.sheet_properties.pageSetUpPr.fitToPage = True
    for line in _GUIDE:
        sheet.append([line])
    head = len(_GUIDE) + 2
    for column, (name, width) in enumerate(_WIDTHS.items(), 1):
        cell = sheet.cell(head, column, name)
        cell.font, sheet.column_dimensions[cell.column_letter].width = Font(bold=True), width
    # The scale stays in sight.
    sheet.freeze_panes = sheet.cell(head + 1, 1).coordinate
    wrapped, shaded = Alignment(wrap_text=True, vertical="top"), PatternFill("solid", "EEF3F4")
    ruled = Border(bottom=Side("hair"))
    for row, (name, item) in enumerate(key.by_id().items(), head + 1):
        for column, text in enumerate((name, item.source, item.translation, "", ""), 1):
            cell = sheet.cell(row, column, text[:_LONGEST_CELL] or None)
            cell.alignment, cell.border = wrapped, ruled
            if text:
                # A sentence that starts with = stays a sentence, also when its cell is edited.
                cell.data_type, cell.quotePrefix = "s", True
            if item.sentence % 2:
                cell.fill = shaded
        lines = math.ceil(max(len(item.source), len(item.translation)) / (_WIDTHS["source"] - 5))
        sheet.row_dimensions[row].height = min(_LINE_POINTS * lines + 4, _TALLEST_ROW)
    scale = DataValidation(
        type="whole",
        formula1=LOWEST,
        formula2=HIGHEST,
        allow_blank=True,
        showErrorMessage=True,
        error=f"Give a whole number from {LOWEST} to {HIGHEST}.",
    )
    scale.add(f"D{head + 1}:D{sheet.max_row}")
    sheet.add_data_validation(scale)
