"""Reads a saved consultation page, by the CSS selectors of its site."""

import re
import tomllib
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec
from msgspec import Struct

from yisou.documents.archives import File
from yisou.documents.text_files import read_lines
from yisou.errors import InputError
from yisou.terminology import fold
from yisou.terminology.regions import region_of

if TYPE_CHECKING:
    from selectolax.lexbor import LexborHTMLParser, LexborNode

LARGEST_PAGE_BYTES = 20_000_000
_BLOCKS = "br, p, div, li, tr, dd, dt, h1, h2, h3, h4"
_LINE_END = "\u2029"
_LABEL = re.compile(r"(?:性别|年龄|地区|来自) ?:? ?")
_PERSON = {"sex": re.compile(r"[男女]性?"), "age": re.compile(r"(?:[\d.]+(?:周?岁半?|个?月|天))+")}
_DATE = re.compile(r"\d{4}[-/.年]\d\d?[-/.月]\d\d?")


class Site(Struct, frozen=True, forbid_unknown_fields=True):
    text: str
    title: str | None = None
    answer: str | None = None
    person: str | None = None
    """Sex, age and place in any order, as in 男 | 34岁 | 河北."""
    sex: str | None = None
    age: str | None = None
    region: str | None = None
    department: str | None = None
    date: str | None = None
    ignore: str | None = None
    """Labels and advertisements inside the other parts."""


def read_sites(own_file: Path | None) -> list[Site]:
    """The user's sites, then the built-in ones."""
    from selectolax.lexbor import LexborHTMLParser, SelectolaxError

    sites: list[Site] = []
    for path in filter(None, (own_file, Path(__file__).with_name("sites.toml"))):
        try:
            named = msgspec.convert(tomllib.loads("".join(read_lines(path))), dict[str, Site])
        except (tomllib.TOMLDecodeError, msgspec.ValidationError) as error:
            raise InputError(f"{path}: expected a [site] table of CSS selectors ({error})") from None
        for name, site in named.items():
            for field, selector in msgspec.structs.asdict(site).items():
                try:
                    LexborHTMLParser("").css("p" if selector is None else selector)
                except SelectolaxError:
                    raise InputError(f"{path}: {name}.{field} is not a CSS selector") from None
        sites += named.values()
    return sites


def page_row(path: File, sites: list[Site], encoding: str | None = None) -> dict[str, str | None]:
    """The page's fields, by the first site whose `text` finds a question on it."""
    from selectolax.lexbor import LexborHTMLParser

    if path.stat().st_size > LARGEST_PAGE_BYTES:
        raise InputError(f"{path}: a page may have at most {LARGEST_PAGE_BYTES:,} bytes")
    page = LexborHTMLParser("".join(read_lines(path, encoding)))
    page.strip_tags(["script", "style", "noscript", "template"])
    site = next((each for each in sites if page.css_first(each.text)), None)
    if site is None:
        raise InputError(f"{path}: not a consultation page of a known site; give its CSS selectors with --selectors")
    for node in reversed(page.css(site.ignore) if site.ignore else []):
        node.decompose()
    row = _person(" ".join(_texts(page, site.person)))
    for field in ("title", "sex", "age", "region", "department"):
        if found := _texts(page, getattr(site, field)):
            row[field] = _LABEL.sub("", fold(found[0])) if field in ("sex", "age", "region") else found[0]
    date = _DATE.search(fold(" ".join(_texts(page, site.date))))
    return row | {
        "text": "\n".join(_texts(page, site.text)) or row.get("title"),
        "answer": "\n\n".join(_texts(page, site.answer)),
        "date": date[0] if date else None,
    }


def _person(line: str) -> dict[str, str | None]:
    words = re.split(r"[\s|,;/()、]+", _LABEL.sub(" ", fold(line)))
    found = {field: next(filter(pattern.fullmatch, words), None) for field, pattern in _PERSON.items()}
    return found | {"region": next(filter(region_of, words), None)}


def _texts(page: "LexborHTMLParser", selector: str | None) -> list[str]:
    return list(filter(None, map(_text, page.css(selector)))) if selector else []


def _text(node: "LexborNode") -> str:
    """As a browser shows it: lines end with blocks, not where the source wraps."""
    for block in node.css(_BLOCKS):
        block.insert_before(_LINE_END)
        block.insert_after(_LINE_END)
    return "\n".join(filter(None, (" ".join(line.split()) for line in node.text().split(_LINE_END))))
