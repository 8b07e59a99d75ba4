"""Opens a terminology's files, and hands them to the importer of their format."""

import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from yisou.documents.rows import csv_rows
from yisou.documents.spreadsheets import SPREADSHEET_SUFFIXES, read_sheets, sheet_rows
from yisou.documents.text_files import read_lines
from yisou.errors import InputError
from yisou.terminology.importers import Term
from yisou.terminology.importers.lists import is_header, read_list, read_table
from yisou.terminology.importers.obo import read_obo
from yisou.terminology.importers.rf2 import read_rf2
from yisou.terminology.importers.term import MOST_TERMS

_RF2_FILE = re.compile(r"x?sct2_(Concept|Description|Relationship)_\w*?(Snapshot|Full|Delta).*\.txt", re.IGNORECASE)
_TEXT_SUFFIXES = (".txt", ".csv", ".tsv", ".dic", ".dict", "")
_HEAD_LINES = 20


def read_terms(path: Path, encoding: str | None = None) -> list[Term]:
    if not path.exists():
        raise InputError(f"{path}: no such file or folder")
    suffix = path.suffix.lower()
    if path.is_dir() or _RF2_FILE.fullmatch(path.name):
        terms = _read_release(path if path.is_dir() else path.parent, encoding)
    elif suffix == ".obo":
        terms = read_obo(placed_lines(path, encoding))
    elif suffix in SPREADSHEET_SUFFIXES:
        terms = _read_workbook(path)
    elif suffix not in _TEXT_SUFFIXES:
        kinds = " ".join((*_TEXT_SUFFIXES[:-1], *SPREADSHEET_SUFFIXES, ".obo"))
        raise InputError(f"{path}: not a kind of file that can be imported ({kinds}, or an unpacked RF2 folder)")
    elif any(islice(filter(None, map(str.strip, read_lines(path, encoding))), MOST_TERMS + _HEAD_LINES, None)):
        raise InputError(f"{path}: it has more lines than the {MOST_TERMS:,} entries that a folder takes")
    elif any(is_header(re.split(r"[,\t;|，]", line)) for line in islice(read_lines(path, encoding), _HEAD_LINES)):
        terms = list(read_table(csv_rows(path, is_header, "a column of names", encoding)))
    else:
        terms = list(read_list(placed_lines(path, encoding)))
    if not terms:
        raise InputError(f"{path}: it holds no terms")
    return terms


def placed_lines(path: Path, encoding: str | None) -> Iterator[tuple[str, str]]:
    return ((f"{path}:{number}", line) for number, line in enumerate(read_lines(path, encoding), 1))


def _read_workbook(path: Path) -> list[Term]:
    """Where any sheet has a header, those without one are taken for notes."""
    sheets = list(read_sheets(path))
    if tables := [rows for sheet in sheets if (rows := sheet_rows(sheet, is_header))]:
        return [term for rows in tables for term in read_table(rows)]
    lines = []
    for place, numbered in sheets:
        for number, cells in numbered:
            if isinstance(cells[0], float):
                raise InputError(f"{place}:{number}: the code {cells[0]} is stored as a number; make it text")
            lines.append((f"{place}:{number}", "\t".join(map(str, cells))))
    return list(read_list(lines))


def _read_release(folder: Path, encoding: str | None) -> list[Term]:
    found = [(path, match) for path in sorted(folder.rglob("*")) if (match := _RF2_FILE.fullmatch(path.name))]
    # A release holds the same content up to three times.
    release = "snapshot" if any(match[2].lower() == "snapshot" for _, match in found) else "full"
    concepts, descriptions, relationships = (
        [
            placed_lines(path, encoding)
            for path, match in found
            if (match[1].lower(), match[2].lower()) == (kind, release)
        ]
        for kind in ("concept", "description", "relationship")
    )
    if not descriptions:
        raise InputError(f"{folder}: a folder must be an RF2 release, with a sct2_Description_Snapshot or _Full file")
    if not (terms := read_rf2(concepts, descriptions, relationships)):
        raise InputError(f"{folder}: no active concept has a clinical type; a translation needs its release beside it")
    return terms
