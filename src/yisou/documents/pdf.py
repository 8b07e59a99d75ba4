"""Reads the text layer of a PDF."""

import re
import unicodedata
from collections.abc import Iterator
from contextlib import closing
from itertools import takewhile
from operator import eq
from typing import Any

from yisou.documents.archives import File, read_bytes
from yisou.documents.fields import LONGEST_TEXT
from yisou.documents.forms import note_batch
from yisou.documents.isolation import isolated
from yisou.documents.reading import Batch, Reading
from yisou.documents.tidying import join_wrapped
from yisou.errors import InputError

MOST_PAGES = 2_000
_STAMP_CHARACTERS = 40
"""A scanner or a viewer may print this much text over a picture of a page."""
# Fonts often map a character to the radical of the same shape: ⼼ for 心. PDFium marks a soft hyphen with 2.
_CHARACTERS = {code: unicodedata.normalize("NFKC", chr(code)) for code in range(0x2F00, 0x2FD6)} | {2: "-", 0xFFFE: "-"}
_CHARACTERS |= dict(
    zip(map(ord, "⻅⻋⻓⻔⻚⻛⻝⻢⻣⻥⻩⻬⻮⻰⻄⻉⻘⺠"), "见车长门页风食马骨鱼黄齐齿龙西贝青民", strict=True)
)
_MOST_SECONDS = 60
_MOST_HEAD_LINES = 4
_PAGE_NUMBER = re.compile(r"(?:[第共]\d+页[,，/]?){1,2}|[-—]\d+[-—]")
Line = tuple[str, float, float]
"""Its text, where it ends, and the height of its type."""


def pdf_batches(file: File, reading: Reading) -> Iterator[Batch]:
    lines = isolated(file, _read_lines, read_bytes(file), str(file), seconds=_MOST_SECONDS)
    text = join_wrapped([line for line, _ in lines], [full for _, full in lines]).translate(_CHARACTERS)
    if not text.strip():
        raise InputError(f"{file}: the PDF has no text layer; if it is scanned, run OCR on it first")
    if (
        sum(unicodedata.category(each) in ("Co", "Cc", "Cn") or each == "\ufffd" for each in "".join(text.split()))
        > len(text) / 5
    ):
        raise InputError(f"{file}: the PDF's fonts do not say which characters they draw; run OCR on it first")
    yield note_batch(text, file, "PDF", reading)


def _read_lines(content: bytes, file: str) -> list[tuple[str, bool]]:
    from pypdfium2 import PdfDocument, PdfiumError

    try:
        with closing(PdfDocument(content)) as pdf:
            return list(_lines(pdf, file))
    except PdfiumError as error:
        raise InputError(f"{file}: not a PDF that can be read ({error})") from None


def _lines(pdf: Any, file: str) -> Iterator[tuple[str, bool]]:
    """Each line, and whether it runs to the right margin."""
    if len(pdf) > MOST_PAGES:
        raise InputError(f"{file}: a PDF may have at most {MOST_PAGES:,} pages")
    characters = 0
    head: list[Line] = []
    for number in range(len(pdf)):
        with closing(pdf[number]) as page, closing(page.get_textpage()) as layer:
            characters += (count := layer.count_chars())
            if characters > LONGEST_TEXT:
                raise InputError(f"{file}: the text is longer than {LONGEST_TEXT:,} characters")
            if count < _STAMP_CHARACTERS and _is_picture(page):
                raise InputError(f"{file}: page {number + 1} is scanned, with no text layer; run OCR on it first")
            # What is printed on every page would come between a denial and the findings that it goes on to.
            lines = [line for line in _page_lines(layer, count) if not _PAGE_NUMBER.fullmatch("".join(line[0].split()))]
            if number:
                lines = lines[_repeated(head, lines) :]
            else:
                head = lines[:_MOST_HEAD_LINES]
            margin = max([0.75 * page.get_width(), *(right for _, right, _ in lines)])
            yield from ((line, right > margin - 2 * size) for line, right, size in lines)


def _repeated(head: list[Line], lines: list[Line]) -> int:
    """How many lines open a page as they open the first."""
    return sum(takewhile(bool, map(eq, head, lines)))


def _page_lines(layer: Any, count: int) -> Iterator[Line]:
    from pypdfium2.raw import FPDFText_GetUnicode

    codes = (FPDFText_GetUnicode(layer.raw, at) for at in range(count))
    start = 0
    for line in "".join(chr(code) if code < 0x110000 else "\ufffd" for code in codes).split("\n"):
        if shown := line.rstrip():
            _, bottom, right, top = layer.get_charbox(start + len(shown) - 1, loose=True)
            yield shown.encode("utf-16", "surrogatepass").decode("utf-16", "replace"), right, top - bottom
        start += len(line) + 1


def _is_picture(page: Any) -> bool:
    from pypdfium2.raw import FPDF_PAGEOBJ_IMAGE

    sizes = (each.get_px_size() for each in page.get_objects([FPDF_PAGEOBJ_IMAGE]))
    # At least as many pixels as half of the page has at 72 dots an inch, which a logo or a signature has not.
    return bool(sum(width * height for width, height in sizes) > page.get_width() * page.get_height() / 2)
