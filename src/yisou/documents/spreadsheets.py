"""Reads the rows of Excel and OpenDocument workbooks."""

import io
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any
from zipfile import ZipFile

from yisou.documents.archives import File, open_archive, read_bytes
from yisou.documents.isolation import isolated
from yisou.documents.rows import IsHeader, Numbered, Row, from_header, table_rows
from yisou.documents.shown_cells import Shown, shown_cells
from yisou.documents.values import whole
from yisou.errors import InputError

SPREADSHEET_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
MOST_CELLS = 20_000_000
"""In the rectangle from A1 to a sheet's last filled cell."""
Sheet = tuple[str, list[Numbered]]
"""The place that names a sheet in an error, and its numbered rows."""


def read_sheets(path: File) -> Iterator[Sheet]:
    """The visible sheets that hold anything. Whole numbers are ints, and dates are dates."""
    return ((place, list(rows)) for place, rows in stream_sheets(path))


def stream_sheets(path: File) -> Iterator[tuple[str, Iterator[Numbered]]]:
    # From its content, as a workbook saved under the wrong suffix is common.
    content = read_bytes(path)
    # Calamine ends the process if it cannot have the memory that a file asks for, so another process tries first.
    shown = isolated(path, _examine, content, str(path))
    for sheet in _sheets(content, str(path)):
        yield f"{path}[{sheet.name}]", _rows(sheet, shown.get(sheet.name, {}), str(path))


def _sheets(content: bytes, path: str) -> Iterator[Any]:
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    has_merges = not (content.startswith(b"PK") and "content.xml" in ZipFile(io.BytesIO(content)).namelist())
    with _explained(path), CalamineWorkbook.from_filelike(io.BytesIO(content)) as workbook:
        for each in workbook.sheets_metadata:
            if each.visible == SheetVisibleEnum.Visible and each.typ == SheetTypeEnum.WorkSheet:
                sheet = workbook.get_sheet_by_name(each.name, load_merged_cells=has_merges)
                if sheet.start is not None:
                    yield sheet


def _rows(sheet: Any, shown: Shown, path: str) -> Iterator[Numbered]:
    """A cell that is merged down a column, as a patient's number is over their notes, counts in each of its rows."""
    from python_calamine import MergedCellsNotSupported

    with _explained(path):
        left, merges = sheet.start[1], defaultdict(list)
        with suppress(MergedCellsNotSupported):
            for (top, column), (bottom, _) in sheet.merged_cell_ranges or ():
                if bottom > top and 0 <= column - left < sheet.width:
                    merges[top].append((column - left, bottom))
        carried: dict[int, tuple[int, object]] = {}
        for at, row in enumerate(sheet.iter_rows()):
            cells = [whole(cell) if type(cell) is float else cell for cell in row]
            for column, cell in enumerate(cells) if shown else ():
                if isinstance(how := shown.get((at, left + column)), str):
                    cells[column] = how
                elif how and type(cell) is int:
                    cells[column] = str(cell).zfill(how)
            if merges and any(cell != "" for cell in cells):
                for column, (bottom, value) in carried.items():
                    cells[column] = value if at <= bottom else cells[column]
                carried |= {column: (bottom, cells[column]) for column, bottom in merges.get(at, ())}
            yield at + 1, [""] * left + cells


def _examine(content: bytes, path: str) -> dict[str, Shown]:
    """Checks the limits, and finds the cells that Calamine misreads."""
    shown = {}
    if content.startswith(b"PK"):
        with open_archive(io.BytesIO(content), len(content), path) as members:
            shown = shown_cells(members)
    if any((sheet.end[0] + 1) * (sheet.end[1] + 1) > MOST_CELLS for sheet in _sheets(content, path)):
        raise InputError(f"{path}: a sheet may span at most {MOST_CELLS:,} cells; delete stray cells, or save as CSV")
    return shown


@contextmanager
def _explained(path: str) -> Iterator[None]:
    from python_calamine import CalamineError

    try:
        yield
    except BaseException as error:
        # A panic in Rust arrives as a BaseException whose class cannot be imported.
        if isinstance(error, CalamineError | OSError | ValueError) or type(error).__name__ == "PanicException":
            raise InputError(f"{path}: not a workbook that can be read ({error})") from None
        raise


def sheet_rows(sheet: Sheet, is_header: IsHeader) -> Iterator[Row] | None:
    """The rows under the sheet's header, which may have a title above it, or None if it has no header."""
    cells = from_header(sheet[1], is_header)
    return None if cells is None else table_rows(cells, sheet[0])
