"""Reads tables of documents: CSV and workbooks."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice

from yisou.documents.archives import File, open_file
from yisou.documents.reading import Batch, Reading
from yisou.documents.rows import TITLE_ROWS, Numbered, csv_cells, from_header, named_table
from yisou.errors import InputError


def _filled(cells: list[str]) -> int:
    """With no name recognised, the widest row is shown as the header, for the user to map."""
    return sum(bool(cell.strip()) for cell in cells) * all(len(cell) < 100 for cell in cells)


def table_batch(cells: Iterable[Numbered], source: str, kind: str, reading: Reading) -> Batch:
    table = named_table(cells, source, reading.reject)
    return Batch(source, kind, table.rows, table.header, table.header_row)


def csv_batches(file: File, reading: Reading) -> Iterator[Batch]:
    cells = csv_cells(file, reading.header_score, reading.encoding)
    if cells := cells or csv_cells(file, lambda names: _filled(names) > 1, reading.encoding):
        yield table_batch(cells, str(file), "CSV", reading)
    elif file.stat().st_size > 4:
        raise InputError(f"{file}: no header with a column of text; choose one with --map COLUMN=text")


def sheet_batches(sheets: Iterable[tuple[str, Iterable[Numbered]]], kind: str, reading: Reading) -> Iterator[Batch]:
    """Every sheet with a column of text. The others, such as a sheet of notes, are passed over if there is one."""
    found, unread = False, []
    for place, rows in sheets:
        head, rows = _peek(rows)
        if cells := from_header(rows, reading.header_score):
            found = True
            yield table_batch(cells, place, kind, reading)
        elif cells := from_header(head, _filled):
            unread.append((place, cells))
    for place, cells in unread:
        if not found:
            yield table_batch(cells, place, kind, reading)
        else:
            reading.passed_over.append(place)


def _peek(rows: Iterable[Numbered]) -> tuple[list[Numbered], Iterator[Numbered]]:
    rest = iter(rows)
    head = list(islice(rest, TITLE_ROWS))
    return head, chain(head, rest)


def workbook_batches(file: File, reading: Reading) -> Iterator[Batch]:
    """By its content: what hospital systems export as .xls is often HTML or tab-separated text."""
    from yisou.documents.notes import markup_table_batches
    from yisou.documents.spreadsheets import stream_sheets

    with open_file(file) as opened:
        start = opened.read(200)
    if start.startswith((b"PK", b"\xd0\xcf")):
        return sheet_batches(stream_sheets(file), "workbook", reading)
    is_markup = start.lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n").startswith(b"<")
    return (markup_table_batches if is_markup else csv_batches)(file, reading)
