"""Reads the rows of JSON Lines and CSV files, each with the place that names it in an error."""

import csv
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any, NamedTuple

import msgspec

from yisou.documents.archives import File
from yisou.documents.text_files import LONGEST_LINE, read_lines
from yisou.errors import InputError

Row = tuple[str, dict[str, Any]]
Numbered = tuple[int, Sequence[Any]]
IsHeader = Callable[[list[str]], int]
"""True, or a score, for cells that could be the header. The first row with the highest is taken."""
Reject = Callable[[InputError, object], None]
"""Takes the fault of a bad row, and the row. Reading goes on if it returns."""

TITLE_ROWS = 20
MOST_COLUMNS = 2_000
_SEPARATORS = ",\t;|，"
_read_object = msgspec.json.Decoder(dict[str, Any]).decode


class Table(NamedTuple):
    source: str
    header_row: int
    header: list[str]
    rows: Iterator[Row]


def refuse(error: InputError, row: object) -> None:
    raise error from None


def json_rows(path: File, encoding: str | None = None, reject: Reject = refuse) -> Iterator[Row]:
    source = str(path)
    for number, line in enumerate(read_lines(path, encoding), 1):
        if line and not line.isspace():
            try:
                yield f"{source}:{number}", _read_object(line.removeprefix("\ufeff"))
            except (ValueError, msgspec.DecodeError, RecursionError) as error:
                reject(InputError(f"{source}:{number}: not a JSON object on one line ({error})"), line)


def csv_rows(path: File, is_header: IsHeader, wanted: str, encoding: str | None = None) -> Iterator[Row]:
    """`wanted` describes the header in errors."""
    cells = csv_cells(path, is_header, encoding)
    if cells is None:
        raise InputError(f"{path}: no header with {wanted} in the first {TITLE_ROWS} lines")
    yield from table_rows(cells, str(path))


def csv_cells(path: File, is_header: IsHeader, encoding: str | None = None) -> Iterator[Numbered] | None:
    """The rows from the header on, under the separator that suits the header best, or None if there is no header."""
    lines = read_lines(path, encoding)
    head = list(islice(lines, TITLE_ROWS))
    if not (found := find_header(head, is_header)):
        return None
    skipped, separator = found
    reader = csv.reader(chain(head[skipped:], lines), delimiter=separator, strict=True, skipinitialspace=True)
    return _numbered(reader, path, skipped)


def find_header(head: list[str], is_header: IsHeader, separators: str = _SEPARATORS) -> tuple[int, str] | None:
    """How many of these lines are above the header, and its separator."""
    csv.field_size_limit(LONGEST_LINE)
    best, skipped, separator = (0, 0), 0, ""
    for at in range(len(head)):
        # A cell of the header may hold a line break.
        start = [line[:50_000] for line in head[at : at + 5]]
        for each in separators:
            cells = next(csv.reader(start, delimiter=each, skipinitialspace=True), [])
            score = is_header(cells), len(cells)
            if score[0] > best[0] or (separator and at == skipped and score > best):
                best, skipped, separator = score, at, each
    return (skipped, separator) if separator else None


def _numbered(reader: Any, path: File, skipped: int) -> Iterator[Numbered]:
    number = skipped + 1
    try:
        for cells in reader:
            yield number, cells
            number = skipped + reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{path}:{number}: broken quoting ({error})") from None


def from_header(table: Iterable[Numbered], is_header: IsHeader) -> Iterator[Numbered] | None:
    """The rows from the header on, which may have titles above it, or None if there is no header."""
    rows = iter(table)
    head = list(islice(rows, TITLE_ROWS))
    scores = [is_header([str(cell) for cell in cells]) for _, cells in head]
    return chain(head[scores.index(max(scores)) :], rows) if any(scores) else None


def table_rows(table: Iterable[Numbered], source: str) -> Iterator[Row]:
    return named_table(table, source).rows


def named_table(table: Iterable[Numbered], source: str, reject: Reject = refuse) -> Table:
    """Names the cells of numbered rows by the first row. Empty rows and repeats of the header are passed over."""
    rows = iter(table)
    first, cells = next(rows)
    header = checked_header([str(cell).strip() for cell in cells], f"{source}:{first}")
    names = [name or f"column {at}" for at, name in enumerate(header, 1)]

    def named() -> Iterator[Row]:
        for number, cells in rows:
            texts = [str(cell).strip() for cell in cells]
            if any(texts[len(header) :]):
                fault = "more cells than the header has; quote text that holds the separator"
                reject(InputError(f"{source}:{number}: {fault}"), texts)
            elif any(texts) and texts != header:
                yield f"{source}:{number}", {names[at]: cells[at] for at, text in enumerate(texts) if text}

    return Table(source, first, names[: max((at for at, name in enumerate(header, 1) if name), default=0)], named())


def checked_header(header: list[str], place: str) -> list[str]:
    counts = Counter(filter(None, header))
    if len(counts) > MOST_COLUMNS:
        raise InputError(f"{place}: a table may have at most {MOST_COLUMNS:,} columns")
    if repeated := next((name for name, count in counts.items() if count > 1), None):
        raise InputError(f"{place}: two columns are named {repeated}")
    return header
