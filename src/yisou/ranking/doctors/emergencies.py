"""Signs that a patient should not wait for a clinic."""

import re
from bisect import bisect_left
from collections.abc import Iterable
from functools import cache
from itertools import takewhile
from typing import NamedTuple

from msgspec import Struct

from yisou.language import Analysis
from yisou.language.analysis import Span
from yisou.language.identifiers import blanked
from yisou.language.word_lists import any_of
from yisou.patterns import deferred
from yisou.ranking.doctors.words import WORDS, lists_under
from yisou.terminology import Terminology, fold

_SENTENCE = deferred(r"[^。;?!\n]+")
_CLAUSE = deferred(r"[^,。;?!\n ]+")
_NEAR = 16
"""The parts of a sign begin within this many characters of its first."""
_LONGEST_QUOTE = 60
_GAP = r"[^,。;?!\n 不没无未]{0,4}?"
_NUMBER = r"[\d一二两三四五六七八九十]{1,3}多?"


class Emergency(Struct, frozen=True):
    sign: str
    text: str
    """The words that show it."""


class _Part(NamedTuple):
    words: re.Pattern[str]
    concepts: frozenset[str]


def _choices(written: Iterable[str]) -> list[str]:
    """With each list that is named replaced by its words."""
    return [
        word for each in written for word in (_choices(WORDS[each[1:].replace("_", " ")]) if each[0] == "$" else [each])
    ]


def _pattern(words: list[str]) -> str:
    spelled = any_of(words).replace(r"\*", _GAP).replace("%", _NUMBER) if words else "(?!)"
    # Not straight after a denial, nor from the middle of a number: 11个月 is not 1个月.
    return rf"(?<![不没无未])(?<!没有)(?!(?<=[\d十])[\d一二]){spelled}"


@cache
def _part(written: str) -> _Part:
    choices = _choices(written.split("/"))
    words = [each for each in choices if each[0] != "@"]
    return _Part(deferred(_pattern(words)), frozenset(each[1:] for each in choices if each[0] == "@"))


SIGNS = [
    (sign, _CLAUSE if "&" in way else _SENTENCE, list(map(_part, re.split("[+&]", way))))
    for sign, ways in lists_under("emergency").items()
    for way in ways
]
_NOW, _SUDDEN, _NOT_NOW = (any_of(WORDS[name]) for name in ("now", "sudden", "not now"))
_FRESH = deferred(f"{_NOW}|{_SUDDEN}")
_AFTERMATH = deferred(any_of(WORDS["aftermath"]))
_NO_SIGN = deferred(
    rf"{_NOT_NOW}(?:(?!{_NOW})[^,。;?!\n]){{0,4}}(?:(?!{_FRESH.pattern})[^,。;?!\n ])*"
    rf"|(?:(?!{_FRESH.pattern})\w){{1,12}}{any_of(WORDS['past'])}"
    rf"|{any_of(WORDS['not'])}{any_of(WORDS['sudden'] + WORDS['severe'] + WORDS['heavy'])}"
    rf"|{any_of(WORDS['harmless'])}"
)
_LACK = deferred(rf"{_pattern(_choices(['$lacking']))}(?=了|\W|$)")
"""A denial that is itself the sign."""


def find_emergencies(text: str, analysis: Analysis, terminology: Terminology) -> list[Emergency]:
    """What is denied, imagined or long past is no sign. A relative's is one, as people ask on their behalf."""
    current = _current_text(fold(text), analysis)
    mentions = [
        ((each.start, each.end), terminology.broader(each.sense))
        for each in analysis.mentions
        if each.assertion != "absent" and current[each.end - 1] != " "
    ]
    senses = frozenset[str]().union(*(broader for _, broader in mentions))
    found: dict[str, Emergency] = {}
    for sign, stretch, parts in SIGNS:
        if sign not in found and all(each.concepts & senses or each.words.search(current) for each in parts):
            spans = (_shown(parts, each, mentions) for each in stretch.finditer(current))
            if span := next(filter(None, spans), None):
                found[sign] = Emergency(sign, text[span[0] : span[1]][:_LONGEST_QUOTE])
    return list(found.values())


def _current_text(folded: str, analysis: Analysis) -> str:
    """The text with spaces for all that does not say how the patient is now."""
    denied = [*analysis.denials, *((each.start, each.end) for each in analysis.mentions if each.assertion == "absent")]
    characters = list(blanked(folded, denied, " "))
    for each in _LACK.finditer(folded):
        characters[each.start() : each.end()] = each[0]
    blanks = [each.span() for each in _NO_SIGN.finditer(folded)]
    for sentence in _SENTENCE.finditer(folded):
        clauses = _CLAUSE.finditer(folded, *sentence.span()) if _AFTERMATH.search(sentence[0]) else ()
        blanks += [each.span() for each in takewhile(lambda clause: not _FRESH.search(clause[0]), clauses)]
    return blanked("".join(characters), blanks, " ")


def _shown(parts: list[_Part], stretch: re.Match[str], mentions: list[tuple[Span, frozenset[str]]]) -> Span | None:
    places: list[list[Span]] = []
    own = [each for each in mentions if stretch.start() <= each[0][0] < stretch.end()]
    for part in parts:
        spans = [each.span() for each in part.words.finditer(stretch.string, *stretch.span())]
        spans += [span for span, broader in own if part.concepts & broader]
        if not spans:
            return None
        places.append(sorted(spans))
    for start, _ in places[0]:
        near = [spans[bisect_left(spans, (start - _NEAR, 0)) :][:1] for spans in places]
        if all(each and each[0][0] <= start + _NEAR for each in near):
            return min(each[0][0] for each in near), max(each[0][1] for each in near)
    return None
