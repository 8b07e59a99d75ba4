"""Reads relevance judgements: TREC qrels, or a table with a header."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from yisou.documents.headings import fields_of
from yisou.documents.rows import TITLE_ROWS, csv_rows
from yisou.documents.text_files import read_lines
from yisou.errors import InputError
from yisou.terminology import fold

_NEEDED = {"query", "document", "grade"}
_SEPARATOR = re.compile(r"\s*[\t,;|，]\s*")
_GRADE = re.compile(r"([+-]?\d{1,3})(?:[.,]0*)?")


class Judgement(NamedTuple):
    query: str
    document: str
    grade: int
    """1 or more is relevant, and higher is better."""
    subtopic: str = "0"


def read_qrels(path: Path, encoding: str | None = None) -> list[Judgement]:
    head = islice(read_lines(path, encoding), TITLE_ROWS)
    has_header = any(_is_header(_SEPARATOR.split(line)) for line in head)
    grades: dict[tuple[str, str, str], int] = {}
    for place, cells in (_table if has_header else _trec)(path, encoding):
        if missing := sorted(name for name in _NEEDED if not cells.get(name)):
            raise InputError(f"{place}: no {missing[0]}")
        if not (number := _GRADE.fullmatch(fold(cells["grade"]))):
            raise InputError(f"{place}: the grade {cells['grade']} is not a whole number below 1,000")
        key, grade = (cells["query"], cells["document"], cells.get("subtopic", "0")), int(number[1])
        if grades.setdefault(key, grade) != grade:
            raise InputError(f"{place}: {key[1]} already has the grade {grades[key]} for query {key[0]}")
    if not grades:
        raise InputError(f"{path}: the file holds no judgements")
    return [Judgement(query, document, grade, subtopic) for (query, document, subtopic), grade in grades.items()]


def _is_header(cells: Sequence[str]) -> bool:
    return set(fields_of("judgements", tuple(cells)).values()) >= _NEEDED


def _table(path: Path, encoding: str | None) -> Iterator[tuple[str, dict[str, str]]]:
    for place, row in csv_rows(path, _is_header, "query, document and grade", encoding):
        named = [(field, row[heading].strip()) for heading, field in fields_of("judgements", tuple(row)).items()]
        if len(dict(named)) < len(named):
            raise InputError(f"{place}: two columns mean the same; keep one each of query, document and grade")
        yield place, dict(named)


def _trec(path: Path, encoding: str | None) -> Iterator[tuple[str, dict[str, str]]]:
    for number, line in enumerate(map(str.strip, read_lines(path, encoding)), 1):
        if line.strip(",;|") and not line.startswith("#"):
            cells = next((each for each in (_SEPARATOR.split(line), line.split()) if len(each) == 4), None)
            if not cells:
                raise InputError(
                    f"{path}:{number}: expected `query 0 document grade`, or a header with query, document and grade"
                )
            names = ("query", "subtopic", "document", "grade")
            yield f"{path}:{number}", {name: cell.strip('"') for name, cell in zip(names, cells, strict=True)}
