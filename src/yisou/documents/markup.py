"""Parses XML and HTML within limits, and lays HTML out as lines and tables."""

import re
from collections.abc import Mapping
from typing import Any

from yisou.documents.archives import Member, read_bytes
from yisou.errors import InputError

Grid = list[list[str]]
Block = str | Grid
"""A line, or a table."""

LONGEST_MARKUP = 30_000_000
MOST_TAGS = 2_000_000
DEEPEST_HTML = 512
_WIDEST_TABLE = 256

_DECLARATION = re.compile(r"\s*<\?xml\s[^>]*>")
_HIDDEN = frozenset("script style title noscript template nav select button xml".split())
_HIDING = re.compile(r"display\s*:\s*none")
_BREAKS = frozenset("br p div li dd dt h1 h2 h3 h4 h5 h6 hr pre caption section article header footer".split())


def parse_xml(markup: str, place: object) -> Any:
    """The root element. Nothing outside the markup is read, and libxml2 refuses nesting deeper than 256."""
    from lxml import etree

    _check_size(markup, place)
    if "<!ENTITY" in markup:
        raise InputError(f"{place}: XML that declares entities is not read")
    if declaration := _DECLARATION.match(markup):
        markup = "\n" * declaration[0].count("\n") + markup[declaration.end() :]
    parser = etree.XMLParser(
        encoding="utf-8", resolve_entities=False, no_network=True, remove_comments=True, remove_pis=True
    )
    try:
        return etree.fromstring(markup.encode(), parser)
    except (etree.XMLSyntaxError, UnicodeError) as error:
        reason = "nested more than 256 deep" if "Excessive depth" in str(error) else getattr(error, "msg", error)
        raise InputError(f"{place}: malformed XML ({reason})") from None


def parse_part(member: Member) -> Any:
    """A part of a DOCX or XLSX file."""
    return parse_xml(read_bytes(member, LONGEST_MARKUP).decode("utf-8-sig", "replace"), member)


def local_name(element: Any) -> str:
    return element.tag.rpartition("}")[2] if isinstance(element.tag, str) else ""


def html_blocks(markup: str, place: object) -> list[Block]:
    from lxml import etree

    _check_size(markup, place)
    page = _Page(place)
    parser = etree.HTMLParser(target=page, encoding="utf-8", no_network=True, huge_tree=True)
    try:
        etree.fromstring(markup.encode(errors="replace"), parser)
    except (etree.LxmlError, UnicodeError) as error:
        raise InputError(f"{place}: malformed HTML ({error})") from None
    return page.blocks


def as_text(blocks: list[Block]) -> str:
    lines = ([block] if isinstance(block, str) else (" ".join(filter(None, row)) for row in block) for block in blocks)
    return "\n".join(line for each in lines for line in each if line)


def _check_size(markup: str, place: object) -> None:
    if len(markup) > LONGEST_MARKUP or markup.count("<") + markup.count("=") > MOST_TAGS:
        raise InputError(f"{place}: markup may have at most {MOST_TAGS:,} tags and attributes, and 30 MB")


class _Page:
    """A target for lxml's parser. A table inside a table ends the outer one, which is only there for layout."""

    def __init__(self, place: object) -> None:
        self.blocks: list[Block] = []
        self._place = place
        self._open: list[tuple[bool, bool]] = [(False, False)]
        """For each open element: whether it is hidden, and whether it keeps its line ends."""
        self._pieces: list[str] = []
        self._grid: Grid = []
        self._cell: tuple[int, int] | None = None
        """The rows and columns that the open cell spans."""
        self._spanning: dict[int, tuple[int, str]] = {}
        self._cells = 0

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        if len(self._open) > DEEPEST_HTML:
            raise InputError(f"{self._place}: the HTML is nested more than {DEEPEST_HTML} deep")
        hidden, literal = self._open[-1]
        style = attributes.get("style", "")
        hidden = hidden or tag in _HIDDEN or "hidden" in attributes or bool(_HIDING.search(style))
        self._open.append((hidden, literal or tag in ("pre", "textarea") or "pre-" in style))
        if hidden:
            return
        self._boundary(tag)
        if tag == "tr":
            self._grid.append([])
        elif tag in ("td", "th"):
            self._cell = _span(attributes.get("rowspan", "")), _span(attributes.get("colspan", ""))
        elif tag == "sup":
            self._pieces.append("^")
        elif tag == "input" and attributes.get("type", "text").lower() in ("text", "number", "date"):
            self._pieces.append(attributes.get("value", ""))

    def end(self, tag: str) -> None:
        if len(self._open) > 1 and not self._open.pop()[0]:
            self._boundary(tag)

    def data(self, text: str) -> None:
        hidden, literal = self._open[-1]
        if not hidden:
            self._pieces.append(text if literal else text.replace("\n", "\r"))

    def close(self) -> None:
        self._boundary("table")

    def _boundary(self, tag: str) -> None:
        if tag in _BREAKS:
            self._pieces.append("\n")
        elif tag in ("td", "th", "tr", "table"):
            lines = list(filter(None, map(_shown, "".join(self._pieces).split("\n"))))
            self._pieces = []
            if self._cell:
                self._add_cell("\n".join(lines), *self._cell)
                self._cell, lines = None, []
            if self._grid and (lines or tag == "table"):
                self.blocks.append(self._grid)
                self._grid, self._spanning = [], {}
            self.blocks += lines

    def _add_cell(self, text: str, rows: int, columns: int) -> None:
        self._grid = self._grid or [[]]
        row = self._grid[-1]
        before = len(row)
        while (above := self._spanning.get(len(row))) and above[0] > len(self._grid):
            row.append(above[1])
        # A long text that spans rows is written once, or a small page could make a vast record.
        self._spanning[len(row)] = len(self._grid) + rows, text if len(text) <= 64 else ""
        row += [text, *[""] * (columns - 1)]
        self._cells += len(row) - before
        if self._cells > MOST_TAGS:
            raise InputError(f"{self._place}: its tables may have at most {MOST_TAGS:,} cells")


def _span(value: str) -> int:
    return min(max(int(value), 1), _WIDEST_TABLE) if value.isdecimal() and len(value) < 6 else 1


def _shown(line: str) -> str:
    """As a browser shows it: a line end in the source is a space, but not between Chinese characters."""
    shown: list[str] = []
    for piece in filter(None, (" ".join(each.split()) for each in line.split("\r"))):
        shown += [" " * bool(shown and shown[-1][-1].isascii() and piece[0].isascii()), piece]
    return "".join(shown)
