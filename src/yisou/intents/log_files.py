"""Reads a query log that another system wrote."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from pathlib import Path

from yisou.documents.headings import fields_of
from yisou.documents.rows import Row, csv_rows, json_rows
from yisou.documents.text_files import read_lines
from yisou.errors import InputError
from yisou.query.syntax import LONGEST_QUERY


def read_log(path: Path, encoding: str | None = None) -> Iterator[tuple[str, str | None]]:
    """The text of each query, and its user if the log says. An empty search is passed over."""
    empty = True
    for place, row in _rows(path, encoding):
        columns = _columns(tuple(row))
        if "query" not in columns and path.suffix.lower() in (".jsonl", ".ndjson"):
            raise InputError(f"{place}: there is no field named query")
        text, user = (_text(row.get(columns.get(field, field)), place, field) for field in ("query", "user"))
        if text:
            empty = False
            yield text, user or None
    if empty:
        raise InputError(f"{path}: the file holds no queries")


def _rows(path: Path, encoding: str | None) -> Iterable[Row]:
    match path.suffix.lower():
        case ".jsonl" | ".ndjson":
            return json_rows(path, encoding)
        case ".csv" | ".tsv":
            return csv_rows(path, lambda names: "query" in _columns(tuple(names)), "a column named query", encoding)
        case ".txt":
            return ((f"{path}:{at}", {"query": line}) for at, line in enumerate(read_lines(path, encoding), 1))
    raise InputError(f"{path}: a query log is a .jsonl, .csv or .tsv file, or a .txt file of one query a line")


@lru_cache(maxsize=256)
def _columns(names: tuple[str, ...]) -> dict[str, str]:
    """The likeliest column of each field."""
    return {field: name for name, field in reversed(list(fields_of("query_log", names).items()))}


def _text(value: object, place: str, field: str) -> str:
    if isinstance(value, list | dict | bool):
        raise InputError(f"{place}: the {field} is not text")
    text = "" if value is None else str(value).strip()
    if len(text) > LONGEST_QUERY:
        raise InputError(f"{place}: the {field} is longer than {LONGEST_QUERY} characters")
    return text
