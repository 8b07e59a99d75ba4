"""Knows the columns of feedback, judgements and query logs by the names in `headings.toml`."""

import tomllib
from collections.abc import Callable, Mapping
from functools import cache, lru_cache
from importlib.resources import files
from typing import Literal

from yisou.terminology import fold

Kind = Literal["feedback", "judgements", "query_log"]


@lru_cache(maxsize=1024)
def fields_of(kind: Kind, headings: tuple[str, ...]) -> Mapping[str, str]:
    """The field of each heading that has one, the likeliest first. Several may have the same.

    Punctuation is overlooked only for a field that no heading names as listed: beside `id`, `_id` is a database's own.
    """
    exact, loose = (_matched(kind, headings, spelling) for spelling in (_spelled, _bare))
    return exact | {each: field for each, field in loose.items() if field not in exact.values()}


def _matched(kind: Kind, headings: tuple[str, ...], spelling: Callable[[str], str]) -> dict[str, str]:
    listed = _listed(kind, spelling)
    found = sorted((listed[name], each) for each in headings if (name := spelling(each)) in listed)
    return {each: field for (_, field), each in found}


def _spelled(heading: str) -> str:
    return fold(heading).strip().replace(" ", "_")


def _bare(heading: str) -> str:
    return "".join(filter(str.isalnum, fold(heading)))


@cache
def _listed(kind: Kind, spelling: Callable[[str], str]) -> dict[str, tuple[int, str]]:
    """Each name's place in the list, and its field."""
    names = tomllib.loads((files("yisou.documents") / "headings.toml").read_text("utf-8"))[kind]
    return {spelling(name): (at, field) for field in names for at, name in enumerate((field, *names[field].split()))}
