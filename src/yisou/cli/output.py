"""Printing, for programs and for people. Text from documents is never read as markup or as terminal codes."""

import codecs
import io
import json
import sys
from typing import IO, Any, cast

import msgspec
from typer import style

_CONTROLS = dict.fromkeys([*range(32), *range(127, 160)], " ")
_ESCAPE = "yisou-escape"


def _escape(error: UnicodeError) -> tuple[str, int]:
    """As JSON writes them, which `backslashreplace` does not."""
    assert isinstance(error, UnicodeEncodeError)
    return json.dumps(error.object[error.start : error.end])[1:-1], error.end


codecs.register_error(_ESCAPE, _escape)


def escape_what_cannot_be_shown() -> None:
    """GBK lacks some characters of a record, such as the ⁹ of 10⁹/L."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors=_ESCAPE)


def json_output() -> IO[bytes]:
    """Takes UTF-8. A pipe or a file gets it as it is, whatever the locale, and a terminal in its own encoding."""
    sys.stdout.flush()
    if sys.stdout.isatty():
        return cast(IO[bytes], codecs.EncodedFile(sys.stdout.buffer, "utf-8", sys.stdout.encoding, _ESCAPE))
    return sys.stdout.buffer


def print_json(value: object, **first: object) -> None:
    """One line. `first` are fields to put before those of the value."""
    plain: Any = first | msgspec.to_builtins(value) if first else value
    try:
        line = msgspec.json.encode(plain)
    except UnicodeEncodeError:
        # A file's name may hold bytes that the locale cannot read.
        line = json.dumps(msgspec.to_builtins(plain), ensure_ascii=False).encode(errors=_ESCAPE)
    json_output().write(line + b"\n")


def plain(text: object) -> str:
    """The text on one line, with no character that a terminal would obey."""
    return str(text).translate(_CONTROLS)


def dim(text: object) -> str:
    return style(plain(text), dim=True)


def bold(text: object) -> str:
    return style(plain(text), bold=True)


def highlight(sentence: str, start: int, end: int) -> str:
    """The brackets keep the highlight visible where there is no colour."""
    marked = style(f"【{plain(sentence[start:end])}】", fg="red", bold=True)
    return plain(sentence[:start]).lstrip() + marked + plain(sentence[end:])


def counted(number: int, noun: str) -> str:
    """`noun` is a plural that ends in s."""
    return f"{number:,} {noun[:-1] if number == 1 else noun}"
