"""Turns a row of named values into a `Document`."""

import datetime
from collections.abc import Callable, Mapping
from contextlib import suppress
from decimal import Decimal
from functools import lru_cache
from typing import Any

import msgspec

from yisou.documents.columns import EXTRA, IGNORE, TEXT, is_birth_date, is_text, uses_of
from yisou.documents.document import Document
from yisou.documents.tidying import tidy
from yisou.documents.values import UNKNOWN, Rounded, read_age, read_date, read_sex, whole
from yisou.errors import InputError
from yisou.patterns import deferred
from yisou.terminology import fold

LONGEST_TEXT = 2_000_000
LONGEST_ID = 256
DEEPEST_VALUE = 64

_READERS: dict[str, Callable[[str], object]] = {"sex": read_sex, "age": read_age, "date": read_date}
_NUMBERS = ("id", "patient", "visit")
_NULLS = ("NULL", "null", "\\N", "nan", "NaN", "None", "#N/A")
_CELL_ERRORS = ("#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!", "#CALC!")
_NEEDLESS_POINT = deferred(r"(?<=\d)\.0+$")


def to_document(
    row: Mapping[str, Any],
    place: str,
    default_id: str | Callable[[], str] | None = None,
    uses: Mapping[str, str] | None = None,
    *,
    tidied: bool = False,
) -> Document:
    """`place` names the row in errors. `uses` says how each column is read, where their names are not to."""
    uses = uses or uses_of(tuple(map(str, row)), None)
    fields: dict[str, Any] = {}
    extra: dict[str, Any] = {}
    parts: list[tuple[str, str]] = []
    for column, value in row.items():
        use = uses.get(str(column), EXTRA)
        try:
            if use == EXTRA and isinstance(value, str):
                extra[str(column)] = value
            elif use == EXTRA:
                extra |= _plain(value if column == EXTRA and isinstance(value, dict) else {str(column): value})
            elif value is None or use == IGNORE:
                continue
            elif tidied and value in _CELL_ERRORS:
                raise ValueError("is a spreadsheet's error; correct the cell, or empty it")
            elif is_text(use):
                parts.append((use, tidy(_text(value)) if tidied else _text(value)))
            elif (read := _read(use, value, tidied)) is not None:
                fields[use] = read
        except ValueError as error:
            shown = "" if isinstance(value, list | dict) else f" {str(value)[:40]!r}"
            raise InputError(f"{place}: {column}{shown} {error}") from None
    text = parts[0][1] if len(parts) == 1 and parts[0][0] == TEXT else _joined(parts)
    if not text.strip() and any(map(is_text, uses.values())):
        raise InputError(f"{place}: this row's text is empty; fill it in, or set such rows aside with --skip-bad")
    if not text.strip():
        raise InputError(f"{place}: there is no text; a document needs a field named text, or one chosen with --map")
    if max(len(text), len(fields.get("answer", ""))) > LONGEST_TEXT:
        raise InputError(f"{place}: the text is longer than {LONGEST_TEXT:,} characters")
    fields["id"] = fields.get("id") or (default_id() if callable(default_id) else default_id)
    if not fields["id"] or len(fields["id"]) > LONGEST_ID:
        raise InputError(f"{place}: a document needs an id of 1 to {LONGEST_ID} characters")
    if extra and "date" in fields and "age" not in fields:
        fields["age"] = _age_on(fields["date"], extra)
    document = Document(**fields, text=text, extra=extra)
    try:
        msgspec.msgpack.encode(document)
    except (UnicodeError, OverflowError) as error:
        raise InputError(f"{place}: it holds a value that cannot be stored ({error})") from None
    return document


def is_readable(field: str, text: str) -> bool:
    try:
        return _read(field, text, False) is not None
    except ValueError:
        return False


def _joined(parts: list[tuple[str, str]]) -> str:
    """Text with no heading comes first, or it would be read as the end of a section."""
    filled = [(use, text.strip()) for use, text in parts if text.strip() not in ("", "-", "/", *_NULLS)]
    sections = (
        text if text.startswith((f"{use}：", f"{use}:")) else f"{use}：{text}" for use, text in filled if use != TEXT
    )
    return "\n".join([*(text for use, text in filled if use == TEXT), *sections])


def _text(value: object) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, list) and all(isinstance(each, str) for each in value):
        return "\n".join(value)
    if isinstance(value, bytes):
        # Hive and Impala write text so, and a database may keep it in a BLOB.
        with suppress(UnicodeError):
            return value.decode()
        raise ValueError("is not text in UTF-8")
    if isinstance(value, list | dict | bool):
        raise ValueError("is not text")
    if isinstance(value, float):
        return "" if value != value else str(whole(value))
    return f"{value:f}" if isinstance(value, Decimal) and not value else str(value)


def _read(field: str, value: object, tidied: bool) -> object:
    if tidied and field not in _NUMBERS and isinstance(value, str) and ("<" in value or "&" in value):
        value = tidy(value)
    if field == "schedule":
        return _plain(value) or None
    if field == "age" and isinstance(value, float) and 0 <= value <= 130:
        return round(value, 3)
    text = _text(value).strip()
    if field in _READERS:
        return _read_spelling(field, text[:100])
    if tidied and field in _NUMBERS:
        text = _exported_number(field, value, text)
    if field != "id" and (tidied or field in _NUMBERS) and text in _NULLS:
        return None
    return text or None


def _exported_number(field: str, value: object, text: str) -> str:
    # Excel keeps a number as text after an apostrophe, or as the formula ="007".
    text = text.removeprefix("'").removeprefix('="').removesuffix('"')
    number = whole(value) if isinstance(value, float) else value
    if isinstance(number, Rounded) or (text[1:2] == "." and "E+" in text.upper()):
        raise ValueError("has lost digits in a spreadsheet; export the column as text")
    if field == "id":
        return text
    # The rows that have a dash for a number are not all of one patient.
    return "" if text.lower() in UNKNOWN else _without_point(text)


def _without_point(text: str) -> str:
    """1012.0 is 1012, and version 1.2.0 is itself."""
    return bare if "." in text and (bare := _NEEDLESS_POINT.sub("", text)).isdecimal() else text


@lru_cache(maxsize=16384)
def _read_spelling(field: str, text: str) -> object:
    folded = fold(text).strip()
    return None if folded in UNKNOWN else _READERS[field](_without_point(folded))


def _plain(value: Any, depth: int = 0) -> Any:
    """As JSON holds it, so that an export gives the same value back."""
    if depth > DEEPEST_VALUE:
        raise ValueError(f"is nested more than {DEEPEST_VALUE} deep")
    if isinstance(value, dict):
        return {str(name): _plain(each, depth + 1) for name, each in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(each, depth + 1) for each in value]
    if isinstance(value, Rounded):
        return int(value)
    if isinstance(value, str | int | None):
        return value
    try:
        return msgspec.json.decode(msgspec.json.encode(value))
    except TypeError:
        raise ValueError("is a value that cannot be stored") from None


def _age_on(day: datetime.date, extra: Mapping[str, Any]) -> float | None:
    for column in filter(is_birth_date, extra):
        with suppress(ValueError):
            born = read_date(fold(str(extra[column])).strip()[:100])
            years = day.year - born.year - ((day.month, day.day) < (born.month, born.day))
            if 0 <= years <= 130:
                return float(years) or round((day - born).days / 365.25, 3)
    return None
