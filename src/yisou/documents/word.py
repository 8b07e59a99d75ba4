"""Reads DOCX from its XML, which also reaches content controls, text boxes and tracked insertions."""

import io
import re
from collections.abc import Iterator
from typing import Any

from yisou.documents.archives import File, Member, open_archive, read_bytes
from yisou.documents.forms import form_batches
from yisou.documents.markup import Block, Grid, as_text, local_name, parse_part
from yisou.documents.reading import Batch, Reading
from yisou.errors import InputError

_BODY = re.compile(r"word/document\d*\.xml")
_MARGIN = re.compile(r"word/(?:header|footer)\d*\.xml")
# Deleted text, the second copy of a text box, and the tab stops among a paragraph's properties.
_NOT_SHOWN = ("del", "moveFrom", "Fallback", "pPr")
_MARKS = {"tab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
# Insert Symbol writes a font's own code, often with F0 before it. Without its μ, 50μg would read as 50g.
_SYMBOLS = {
    (font, code): character
    for font, codes, characters in (
        ("Symbol", "61 62 67 6D A3 AD AF AE B0 B1 B3 B4 2B 2D 3C 3E", "αβγμ≤↑↓→°±≥×+-<>"),
        ("Wingdings", "6F A8 FD FE", "□□☒☑"),
        ("Wingdings 2", "A3 52", "□☑"),
    )
    for code, character in zip(codes.split(), characters, strict=True)
}
_RAISED_AGAIN = re.compile(r"(\^\d+)\^(?=\d)")


def word_batches(file: File, reading: Reading) -> Iterator[Batch]:
    content = read_bytes(file)
    if not content.startswith(b"PK"):
        raise InputError(f"{file}: not a DOCX file; if it is an old .doc or has a password, save it again as .docx")
    with open_archive(io.BytesIO(content), len(content), file) as members:
        body = next((member for member in members if _BODY.fullmatch(str(member.inner))), None)
        if body is None:
            raise InputError(f"{file}: not a DOCX file")
        margins = "\n".join(as_text(_part(member)) for member in members if _MARGIN.fullmatch(str(member.inner)))
        blocks = _part(body)
    return form_batches(blocks, file, "DOCX", reading, margins)


def _part(member: Member) -> list[Block]:
    root = parse_part(member)
    if root.find(".//{*}altChunk") is not None:
        raise InputError(f"{member}: part of its text is an embedded file; open it in Word and save it again")
    return list(_blocks(root))


def _within(parent: Any, *names: str) -> Iterator[Any]:
    """The outermost elements of these names, whatever wraps them."""
    for child in parent:
        if (name := local_name(child)) in names:
            yield child
        elif name not in _NOT_SHOWN:
            yield from _within(child, *names)


def _blocks(parent: Any) -> Iterator[Block]:
    for element in _within(parent, "p", "tbl"):
        yield _grid(element) if local_name(element) == "tbl" else _paragraph(element)


def _paragraph(paragraph: Any) -> str:
    """Word may split the 12 of 10^12 between two runs."""
    return _RAISED_AGAIN.sub(r"\1", "".join(map(_run, _within(paragraph, "r")))).strip()


def _run(run: Any) -> str:
    if any(
        _setting(run.find(f"{{*}}rPr/{{*}}{name}")) not in (None, "0", "false", "off")
        for name in ("strike", "dstrike", "vanish")
    ):
        return ""
    text = "".join(map(_piece, _within(run, "t", "sym", "txbxContent", *_MARKS)))
    raised = _setting(run.find("{*}rPr/{*}vertAlign")) == "superscript" and text.isdigit()
    return "^" * raised + text


def _piece(element: Any) -> str:
    if local_name(element) == "txbxContent":
        return f"\n{as_text(list(_blocks(element)))}\n"
    if local_name(element) == "sym":
        code = (_setting(element, "char") or "")[-2:].upper()
        return _SYMBOLS.get((_setting(element, "font") or "", code), "\ufffd")
    return _MARKS.get(local_name(element)) or element.text or ""


def _setting(element: Any, attribute: str = "val") -> str | None:
    if element is None:
        return None
    return next((str(value) for name, value in element.attrib.items() if name.endswith(attribute)), "")


def _grid(table: Any) -> Grid:
    grid: Grid = []
    for row in _within(table, "tr"):
        cells: list[str] = []
        for cell in _within(row, "tc"):
            text = as_text(list(_blocks(cell)))
            if _setting(cell.find("{*}tcPr/{*}vMerge")) in ("", "continue") and grid and not text:
                above = "".join(grid[-1][len(cells) : len(cells) + 1])
                text = above if len(above) <= 64 else ""
            span = _setting(cell.find("{*}tcPr/{*}gridSpan")) or "1"
            cells += [text, *[""] * (int(span) - 1 if span.isdecimal() and len(span) < 3 else 0)]
        grid.append(cells)
    return grid
