"""Undoes what exports do to a text: HTML entities and tags, and lines wrapped at a fixed width."""

import html
import re
from itertools import pairwise

from yisou.patterns import deferred

_ENTITY = deferred(r"&(?:amp;){0,3}(#\d{1,7}|#[xX][\da-fA-F]{1,6}|[a-zA-Z][a-zA-Z\d]{1,15});")
_LINE_END = deferred(r"\r\n?|_x000D_\n?|<(?:br ?/?|/p|/div)>\n?", re.IGNORECASE)
_UNSEEN = deferred(
    r"</?(?:[biup]|em|strong|span|font|div)(?: [a-z-]+=[^<>]{0,200})?>|\x1b\[[\d;]{0,12}m|[\0\x1a]", re.IGNORECASE
)
_MARKS = "\r_<\x1b\0\x1a"
"""Each match of the two patterns above begins with one of these."""
_TAG = deferred(r"</?[a-zA-Z]")
_OPENS_A_LINE = deferred(r"\s|[【\[#*•·-]|[(（]?[\d一二三四五六七八九十]{1,2}[、.．)）](?!\d)|[一-鿿 ]{2,8}[:：]")
_PROSE = deferred(r"[，、。,]")
_NARROWEST, _WIDEST = 30, 240


def tidy(text: str) -> str:
    text = _unescaped(text)
    # Looking for a character takes a twentieth as long as looking for a pattern.
    if any(map(text.__contains__, _MARKS)):
        text = _UNSEEN.sub("", _LINE_END.sub("\n", text))
    return _unwrapped(list(map(str.rstrip, text.rstrip().split("\n"))))


def tidied_with_places(text: str) -> tuple[str, list[tuple[int, int]]] | None:
    """The tidy text, and the stretch that each of its characters came from. None if it reads the same untidied."""
    marked_up = ("&" in text and _ENTITY.search(text)) or ("<" in text and _TAG.search(text))
    lines = text.rstrip().split("\n")
    if not marked_up and _unwrapped([line.rstrip() for line in lines]).count("\n") == len(lines) - 1:
        return None
    tidied, places = tidy(text), [(at, at + 1) for at in range(len(text))]
    for pattern, new in ((_ENTITY, _character), (_LINE_END, lambda _: "\n"), (_UNSEEN, lambda _: "")):
        kept, position = [], 0
        for match in pattern.finditer(text):
            whole = places[match.start()][0], places[match.end() - 1][1]
            kept += places[position : match.start()] + [whole] * len(new(match))
            position = match.end()
        text, places = pattern.sub(new, text), kept + places[position:]
    # All else that tidying does is to drop blanks, and to turn a line's end into a space.
    kept = []
    for character, place in zip(text, places, strict=True):
        wanted = tidied[len(kept) : len(kept) + 1]
        if character == wanted or (character, wanted) == ("\n", " "):
            kept.append(place)
    return tidied, kept


def _unescaped(text: str) -> str:
    """Only entities that end in a semicolon: in a note, &lt alone or &para may be what was meant."""
    return _ENTITY.sub(_character, text) if "&" in text else text


def _character(entity: re.Match[str]) -> str:
    found = html.unescape(f"&{entity[1]};")
    return entity[0] if len(found) > 2 else found.replace("\xa0", " ")


def _unwrapped(lines: list[str]) -> str:
    """Joins the lines of prose that stop at one margin, which takes two such lines to see."""
    text = "\n".join(lines)
    if len(lines) < 3 or max(map(len, lines)) > _WIDEST:
        return text
    # A margin is set in characters, or in columns, of which a Chinese character takes two, as it takes two bytes.
    widths = [len(line.encode("gbk", "replace")) for line in lines]
    longest, widest = max(map(len, lines)), max(widths)
    full = [
        (len(line) >= longest - 1 or width >= 0.92 * widest) and "\t" not in line and "  " not in line.strip()
        for line, width in zip(lines, widths, strict=True)
    ]
    prose = any(is_full and _PROSE.search(line) for line, is_full in zip(lines, full, strict=True))
    return join_wrapped(lines, full) if widest >= _NARROWEST and sum(full) >= 2 and prose else text


def join_wrapped(lines: list[str], full: list[bool]) -> str:
    """A full line goes on in the next, unless it ends a sentence or the next begins a heading or a numbered item."""
    pieces = lines[:1]
    for (line, following), is_full in zip(pairwise(lines), full, strict=False):
        if is_full and following and line[-1:] not in "。！？!?" and not _OPENS_A_LINE.match(following):
            pieces += [" " * line.isascii(), following]
        else:
            pieces += ["\n", following]
    return "".join(pieces)
