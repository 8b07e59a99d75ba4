"""Writes rows to a CSV or XLSX file, one at a time. Text stays text: no formula, number or date is made of it."""

import csv
import re
from collections.abc import Iterable, Sequence
from datetime import date
from itertools import chain, count, islice
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from yisou.drafts import whole_file, whole_text_file
from yisou.errors import InputError

Cell = str | int | float | date | None
Row = Sequence[Cell]

# Excel's limits.
ROWS_IN_A_SHEET = 1_048_576
LONGEST_CELL = 32_767
_FIRST_DATE = date(1900, 3, 1)

# The characters of OWASP ASVS 1.2.10, with the full-width forms that East Asian editions of Excel also obey.
_FORMULA = re.compile(r"[\t\r\n\0]|\s*[=+\-@＝＋－＠]")
_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}"
_CONVERTED = re.compile(rf"(?=\D*\d)(?:[\d\s.,:/%()$¥￥年月日时分秒e+-]|[ap]m|{_MONTH})+|true|false", re.IGNORECASE)
_SHOWN_AS_WRITTEN = re.compile(r"0|[1-9][0-9]{0,10}")


class Sheet(NamedTuple):
    name: str
    header: Sequence[str]
    rows: Iterable[Row]
    """A row may be shorter than the header."""


def check_spreadsheet_path(path: str | PathLike[str]) -> Path:
    target = Path(path).expanduser()
    if target.suffix.lower() not in (".csv", ".xlsx"):
        raise InputError(f"{target}: the name of an export must end in .csv or .xlsx")
    if target.is_dir():
        raise InputError(f"{target} is a folder")
    if not target.parent.is_dir():
        raise InputError(f"{target}: there is no folder {target.parent}")
    return target


def write_spreadsheet(path: str | PathLike[str], sheets: Sequence[Sheet]) -> None:
    """The name's ending chooses the format, and a CSV file holds only the first sheet.

    The file appears whole or not at all, readable by its owner alone. No draft is written outside its folder.
    """
    target = check_spreadsheet_path(path)
    try:
        if target.suffix.lower() == ".csv":
            _write_csv(target, sheets[0])
        else:
            _write_xlsx(target, sheets)
    except OSError as error:
        hint = "; if it is open in Excel, close it" * (isinstance(error, PermissionError) and target.exists())
        raise InputError(f"cannot write {target}: {error.strerror}{hint}") from None


def _write_csv(path: Path, sheet: Sheet) -> None:
    # Without the byte order mark, Chinese Excel reads the file as GBK.
    with whole_text_file(path, "utf-8-sig") as file:
        writer = csv.writer(file)
        for row in chain([sheet.header], sheet.rows):
            writer.writerow([*map(_csv_cell, row), *[None] * (len(sheet.header) - len(row))])


def _csv_cell(cell: Cell) -> Cell:
    """CSV has no types, and Excel ignores quotes. An apostrophe stops a formula; a tab after 007 or 3-5 keeps it so."""
    if not isinstance(cell, str):
        return int(cell) if isinstance(cell, float) and cell.is_integer() else cell
    if _FORMULA.match(cell):
        return f"'{cell}"
    converted = len(cell) <= 255 and _CONVERTED.fullmatch(cell) and not _SHOWN_AS_WRITTEN.fullmatch(cell)
    return f"{cell}\t" if converted else cell


def _write_xlsx(path: Path, sheets: Sequence[Sheet]) -> None:
    from xlsxwriter import Workbook
    from xlsxwriter.exceptions import FileCreateError

    options = {"constant_memory": True, "use_zip64": True, "default_date_format": "yyyy-mm-dd"}
    try:
        with (
            TemporaryDirectory(dir=path.parent, prefix=".yisou-") as scratch,
            whole_file(path) as file,
            Workbook(file, options | {"tmpdir": scratch}) as book,
        ):
            for sheet in sheets:
                _add_sheet(book, sheet)
    except FileCreateError as error:
        raise error.args[0] from None


def _add_sheet(book: Any, sheet: Sheet) -> None:
    """Rows that do not fit go on in further sheets."""
    rows, bold, text = iter(sheet.rows), book.add_format({"bold": True}), book.add_format({"num_format": "@"})
    for part in count(1):
        ahead = list(islice(rows, 1))
        if part > 1 and not ahead:
            return
        page = book.add_worksheet(sheet.name if part == 1 else f"{sheet.name} {part}")
        page.freeze_panes(1, 0)
        page.set_column(0, len(sheet.header) - 1, 14)
        for at, row in enumerate(islice(chain([sheet.header], ahead, rows), ROWS_IN_A_SHEET)):
            for column, cell in enumerate(row):
                _write_cell(page, at, column, cell, text if at else bold)
        page.autofilter(0, 0, at, len(sheet.header) - 1)


def _write_cell(page: Any, row: int, column: int, cell: Cell, style: Any) -> None:
    if isinstance(cell, int | float):
        page.write_number(row, column, cell)
    elif isinstance(cell, date) and cell.toordinal() >= _FIRST_DATE.toordinal():
        page.write_datetime(row, column, cell)
    elif text := str(cell or ""):
        if len(text) > LONGEST_CELL:
            raise InputError(f"row {row + 1} has a text longer than Excel's {LONGEST_CELL:,} characters; export to CSV")
        if text.startswith("<r>") and text.endswith("</r>"):
            # XlsxWriter would take this for its own markup and copy it unescaped.
            page.write_rich_string(row, column, text[0], text[1], text[2:], style)
        else:
            page.write_string(row, column, text, style)
