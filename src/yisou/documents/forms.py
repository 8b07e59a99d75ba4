"""Reads a laid-out document: one note with the patient's details at its head, or a table with a document a row."""

import re
from collections.abc import Iterator
from itertools import pairwise

from yisou.documents.columns import EXTRA, LONGEST_NAME, field_of, heading_of, tells_identity
from yisou.documents.fields import is_readable
from yisou.documents.markup import Block, Grid
from yisou.documents.reading import Batch, Reading, one_document
from yisou.documents.rows import TITLE_ROWS
from yisou.documents.tables import sheet_batches
from yisou.errors import InputError

_DETAILS = ("patient", "visit", "date", "sex", "age", "department", "name")
_TITLE_CHARACTERS = 30
_HEAD_CHARACTERS = 600
_LABELLED = re.compile(
    r"(?:^|(?<=[\s,，;；|]))((?:[一-鿿][ \u3000]{0,4}){1,5}[一-鿿]|[一-鿿]{2}ID) ?[:：][ \u3000]?"
    r"([^\s,，;；。|:：]{1,40})(?![^\s,，;；。|])"
)
_TIME = re.compile(r"(?<=[\d日])[ T]?\d\d:\d\d(?::\d\d)?")


def form_batches(blocks: list[Block], place: object, kind: str, reading: Reading, margins: str = "") -> Iterator[Batch]:
    """`margins` is the text of the page's header and footer, in which details are looked for too."""
    grids = [block for block in blocks if not isinstance(block, str)]
    prose = sum(len(block) for block in blocks if isinstance(block, str))
    rows = sum(_register_rows(grid, reading) for grid in grids)
    if rows > 1 or (rows and len(grids) == 1 and prose <= _TITLE_CHARACTERS):
        if prose > _TITLE_CHARACTERS:
            reading.passed_over.append(f"{place}, the text outside its tables")
        yield from grid_batches(grids, place, kind, reading)
        return
    details: dict[str, str] = {}
    lines = [line for block in blocks for line in ([block] if isinstance(block, str) else _lines(block, details))]
    yield note_batch("\n".join(filter(None, lines)), place, kind, reading, labelled_details(margins) | details)


def grid_batches(grids: list[Grid], place: object, kind: str, reading: Reading) -> Iterator[Batch]:
    sheets = ((f"{place}[table {number}]", enumerate(grid, 1)) for number, grid in enumerate(grids, 1))
    return sheet_batches(sheets, kind, reading)


def note_batch(text: str, place: object, kind: str, reading: Reading, details: dict[str, str] | None = None) -> Batch:
    if not text.strip():
        raise InputError(f"{place}: the file holds no text")
    found = labelled_details(text) if reading.collection == "records" else {}
    return one_document(place, kind, found | (details or {}) | {"text": text})


def labelled_details(text: str) -> dict[str, str]:
    """What the head of a note says in the manner of 姓名：张三 性别：男. The note keeps those words."""
    head = text if len(text) <= _HEAD_CHARACTERS else text[:_HEAD_CHARACTERS].rpartition("\n")[0]
    details: dict[str, str] = {}
    for label, value in _LABELLED.findall(_TIME.sub("", head)):
        if _is_detail(label, value):
            details.setdefault("".join(label.split()), value)
    return details


def _is_label(cell: str) -> bool:
    return 0 < len(cell) <= 12 and bool(
        field_of(cell, "records") in _DETAILS or tells_identity(cell) or heading_of(cell)
    )


def _is_detail(label: str, value: str) -> bool:
    field = field_of(label, "records")
    if not value or len(value) > LONGEST_NAME or value.endswith((":", "：")) or field_of(value, "records"):
        return False
    return is_readable(field, value) if field in _DETAILS else tells_identity(label)


def _register_rows(grid: Grid, reading: Reading) -> int:
    """How many documents a table lists, which is none if it is a form.

    A list's header has names side by side and tells whose each row is, and no row under it opens with a label.
    """
    for at, cells in enumerate(grid[:TITLE_ROWS], 1):
        if (score := reading.header_score(cells)) > 1:
            # The upper row of a header of two, whose first cell spans both.
            if any(row[:1] == cells[:1] and reading.header_score(row) > score for row in grid[at : at + 1]):
                continue
            uses = list(reading.uses(tuple(filter(None, cells))).values())
            owned = reading.collection == "consultations" or {"id", "patient", "visit", "name"} & set(uses)
            named = sum(use != EXTRA for use in uses)
            alternate = all(use == EXTRA for use in uses[1::2]) and len(uses) % 2 == 0
            if owned and not alternate and named > 1:
                firsts = [next(filter(None, row)) for row in grid[at:] if any(row) and row != cells]
                return 0 if any(map(_is_label, firsts)) else len(firsts)
    return 0


def _lines(grid: Grid, details: dict[str, str]) -> Iterator[str]:
    """A row a line. The patient's details go to `details` instead."""
    taken = False
    for row, below in pairwise([*grid, []]):
        if taken:
            taken = False
            continue
        labels = list(filter(None, row))
        if taken := len(labels) > 1 and len(row) == len(below) and all(map(_is_label, labels)):
            row = [cell for pair in zip(row, below, strict=True) if pair[1] for cell in pair]
        yield _line(list(filter(None, row)), details)


def _line(cells: list[str], details: dict[str, str]) -> str:
    parts, at = [], 0
    while at < len(cells):
        label, value, step = cells[at].rstrip(":： "), "".join(cells[at + 1 : at + 2]), 2
        if len(pair := re.split("[:：]", label)) == 2:
            (label, value), step = map(str.strip, pair), 1
        if _is_label(label) and _is_detail(label, value) and details.setdefault("".join(label.split()), value) == value:
            at += step
        elif step == 2 and len(label) <= 12 and (heading := heading_of(label)) and value and not _is_label(value):
            parts.append(f"\n{heading}：{value}")
            at += 2
        else:
            parts.append(f" {cells[at]}")
            at += 1
    return "".join(parts).strip()
