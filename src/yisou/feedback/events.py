"""A feedback event, and how one is read from a row or a file."""

from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

from msgspec import Struct

from yisou.documents.fields import LONGEST_ID
from yisou.documents.headings import fields_of
from yisou.documents.rows import Row, csv_rows, json_rows
from yisou.documents.values import UNKNOWN
from yisou.errors import InputError
from yisou.patterns import deferred
from yisou.terminology import fold

LONGEST_QUERY = 10_000
SIGNALS = ("dwell", "clicks", "taps", "scrolling")
_LARGEST_SIGNAL = 1e9


class Event(Struct, frozen=True, kw_only=True, omit_defaults=True, gc=False):
    """What one user did with one document after one query. A signal that was not recorded is None."""

    user: str
    query: str
    id: str
    """The document's."""
    task: str | None = None
    """What the user was trying to do. It defaults to the query's sub-intent."""
    opened: bool | None = None
    dwell: float | None = None
    """In seconds."""
    clicks: float | None = None
    taps: float | None = None
    scrolling: float | None = None
    """In screens."""
    rating: float | None = None
    """From 1 to 5."""


_YES, _NO = ("true", "1", "yes", "y", "是"), ("false", "0", "no", "n", "否")
_NUMBER = deferred(r"(\d+(?:\.\d+|,\d\d?)?(?:e[-+]?\d+)?) ?(.*)")


def _text(longest: int) -> Callable[[str], str | None]:
    def read(text: str) -> str | None:
        if len(text) > longest:
            raise ValueError(f"is longer than {longest:,} characters")
        text.encode()  # Refuses a lone surrogate, which SQLite cannot store.
        return text.strip() or None

    return read


def _number(low: float, high: float, units: str, wanted: str) -> Callable[[str], float | None]:
    def read(text: str) -> float | None:
        if (folded := fold(text).strip()) in UNKNOWN:
            return None
        match = _NUMBER.fullmatch(folded)
        if match and match[2] in ("", *units.split()) and low <= (value := float(match[1].replace(",", "."))) <= high:
            return value
        raise ValueError(f"is not {wanted}")

    return read


def _yes_or_no(text: str) -> bool | None:
    if (folded := fold(text).strip()) not in (*_YES, *_NO, *UNKNOWN):
        raise ValueError("is not true or false")
    return None if folded in UNKNOWN else folded in _YES


_READERS: dict[str, Callable[[str], object]] = {
    **dict.fromkeys(("user", "id", "task"), _text(LONGEST_ID)),
    "query": _text(LONGEST_QUERY),
    "opened": _yes_or_no,
    **dict.fromkeys(SIGNALS, _number(0, _LARGEST_SIGNAL, "次", "a count, such as 3")),
    "dwell": _number(0, _LARGEST_SIGNAL, "s 秒", "a number of seconds, such as 12.5"),
    "rating": _number(1, 5, "分 星", "a rating from 1 to 5"),
}


def to_event(row: Mapping[str, Any], place: str) -> Event:
    """`place` names the row in errors. Columns that are no part of an event are not kept."""
    fields: dict[str, Any] = {}
    named = fields_of("feedback", tuple(map(str, row)))
    for column, value in row.items():
        field = named.get(str(column))
        if field is None or value is None:
            continue
        if field in fields:
            raise InputError(f"{place}: two columns give the {field}, and {column} is one; remove or rename one")
        try:
            if isinstance(value, list | dict):
                raise ValueError("is not a single value")
            whole = isinstance(value, float) and value.is_integer()
            fields[field] = _READERS[field](str(int(value) if whole else value))
        except ValueError as error:
            raise InputError(f"{place}: {column} {str(value)[:40]!r} {error}") from None
    if missing := next((name for name in ("user", "query", "id") if not fields.get(name)), None):
        raise InputError(f"{place}: there is no {missing}; feedback needs user, query and id")
    if all(fields.get(name) is None for name in ("rating", "opened", *SIGNALS)):
        raise InputError(f"{place}: there is no signal; give rating, opened, {', '.join(SIGNALS)} or several")
    return Event(**fields)


def _is_header(names: list[str]) -> bool:
    return {"user", "query"} <= set(fields_of("feedback", tuple(names)).values())


def event_rows(path: Path, encoding: str | None = None) -> Iterator[Row]:
    if path.suffix.lower() in (".jsonl", ".ndjson"):
        rows = json_rows(path, encoding)
    elif path.suffix.lower() in (".csv", ".tsv"):
        rows = csv_rows(path, _is_header, "user and query", encoding)
    else:
        raise InputError(f"{path}: feedback is read from .jsonl, .csv or .tsv files")
    if (first := next(rows, None)) is None:
        raise InputError(f"{path}: the file holds no feedback")
    yield first
    yield from rows
