"""Lays out the sheets of a workbook in Excel 2003's XML."""

from typing import Any

from yisou.documents.markup import Grid

_NAMESPACE = "{urn:schemas-microsoft-com:office:spreadsheet}"
WORKBOOK = f"{_NAMESPACE}Workbook"
_MOST_COLUMNS = 256


def excel_grids(workbook: Any) -> list[Grid]:
    """Those that are visible."""
    sheets = workbook.iterchildren(f"{_NAMESPACE}Worksheet")
    shown = (each for each in sheets if "Hidden" not in each.findtext("{*}WorksheetOptions/{*}Visible", ""))
    return [_grid(table) for sheet in shown for table in sheet.iterchildren(f"{_NAMESPACE}Table")]


def _grid(table: Any) -> Grid:
    grid: Grid = []
    merged: dict[int, tuple[int, str]] = {}
    """By column: the last row of a cell that is merged down it, and its text."""
    number = 0
    for row in table.iterchildren(f"{_NAMESPACE}Row"):
        number = _number(row, "Index") or number + 1
        cells: list[str] = []
        for cell in row.iterchildren(f"{_NAMESPACE}Cell"):
            cells += [""] * (min(_number(cell, "Index"), _MOST_COLUMNS) - 1 - len(cells))
            data = cell.find(f"{_NAMESPACE}Data")
            text = "" if data is None else "".join(data.itertext())
            if (down := _number(cell, "MergeDown")) and len(cells) < _MOST_COLUMNS:
                merged[len(cells)] = number + down, text
            cells += [text, *[""] * min(_number(cell, "MergeAcross"), _MOST_COLUMNS)]
        for column, (bottom, text) in merged.items() if any(cells) else ():
            if number <= bottom:
                cells += [""] * (column + 1 - len(cells))
                cells[column] = cells[column] or text
        grid.append(cells)
    return grid


def _number(element: Any, attribute: str) -> int:
    value = element.get(_NAMESPACE + attribute, "")[:7]
    return int(value) if value.isdecimal() else 0
