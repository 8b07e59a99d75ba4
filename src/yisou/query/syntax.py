"""Parses a query's operators, brackets, quotes and prefixes. What the words mean is left to `reading`."""

import re
from collections.abc import Callable
from typing import Literal, NamedTuple

from yisou.errors import QueryError
from yisou.patterns import deferred
from yisou.terminology import fold

LONGEST_QUERY = 2000
DEEPEST_QUERY = 32


class Node(NamedTuple):
    kind: Literal["word", "quoted", "prefix", "not", "and", "or"]
    text: str = ""
    """As it was typed, since letter case tells eGFR from EGFR and one id from another. A prefix is folded."""
    parts: tuple["Node", ...] = ()


class _Token(NamedTuple):
    kind: str
    text: str
    position: int


_OPERATORS = {
    "or": "or",
    "或": "or",
    "或者": "or",
    "|": "or",
    "||": "or",
    "not": "not",
    "and": "and",
    "且": "and",
    "&&": "and",
}
_QUOTED = deferred(r'"((?:[^"]|"")*)"')
_QUOTED_CHARACTER = deferred(r'[^"]|""')
_PREFIX = deferred(r'([^\s:()"]{1,12}) ?:')
# A word may hold a comparison written with spaces, and brackets with no space or operator in them: 反跳痛(-).
_WORD = deferred(
    r"(?: *[<>≤≥=]+ *(?:-?[\d.]+ +(?:[℃%×*]|10\^|次/|(?:[mμunpk]?(?:g|mol|iu|u)/[md]?l|mmhg)(?![a-z])))?"
    r'|[^\s()"|]|(?<=[^\s(:-])\([^\s()"|]*\))+'
)


def parse(query: str, is_prefix: Callable[[str], bool]) -> Node:
    if len(query) > LONGEST_QUERY:
        raise QueryError(f"the query is longer than {LONGEST_QUERY} characters")
    if not query.isprintable() and re.search("[\ud800-\udfff]", query):
        raise QueryError("the query is not valid text; check the terminal's encoding")
    tokens = _tokens(query, is_prefix)
    if not tokens:
        raise QueryError("the query is empty")
    parser = _Parser(tokens[::-1])
    tree = parser.alternatives(0)
    if parser.waiting:
        raise QueryError(f"the ) at position {parser.waiting[-1].position} closes nothing")
    return tree


def in_quotes(text: str) -> str:
    return '"' + "".join(each * 2 if fold(each) == '"' else each for each in text) + '"'


def as_value(text: str) -> str:
    """In quotes, only if it would otherwise be read as something other than one word."""
    folded = fold(text)
    is_word = _WORD.fullmatch(folded) and not folded.startswith(("-", "not(")) and folded not in _OPERATORS
    return text if is_word and " " not in folded and ":" not in folded else in_quotes(text)


def _tokens(query: str, is_prefix: Callable[[str], bool]) -> list[_Token]:
    folded, tokens, at = fold(query), [], 0
    while at < len(folded):
        character, end = folded[at], at + 1
        if character == '"':
            if not (quoted := _QUOTED.match(folded, at)):
                raise QueryError(f"the quotation mark at position {end} is never closed")
            if not quoted[1]:
                raise QueryError(f"nothing is quoted at position {end}")
            characters = _QUOTED_CHARACTER.finditer(folded, *quoted.span(1))
            tokens.append(_Token("quoted", "".join(query[each.start()] for each in characters), end))
            end = quoted.end()
        elif character in "()|-":
            tokens.append(_Token({"|": "or", "-": "not"}.get(character, character), character, end))
            end += folded.startswith("||", at)
        elif (prefix := _PREFIX.match(folded, at)) and is_prefix(prefix[1]):
            tokens.append(_Token("prefix", prefix[1], end))
            end = prefix.end()
        elif not character.isspace() and (word := _WORD.match(folded, at)):
            end = at + 3 if word[0].startswith("not(") else word.end()
            tokens.append(_Token(_OPERATORS.get(folded[at:end], "word"), query[at:end], at + 1))
        at = end
    return tokens


class _Parser:
    """NOT and prefixes bind tightest, then the space, then OR."""

    def __init__(self, waiting: list[_Token]) -> None:
        self.waiting = waiting
        self._last = waiting[-1]

    def _next_is(self, *kinds: str) -> bool:
        return bool(self.waiting) and self.waiting[-1].kind in kinds

    def _take(self) -> _Token:
        self._last = self.waiting.pop()
        return self._last

    def alternatives(self, depth: int) -> Node:
        parts = [self._sequence(depth)]
        while self._next_is("or"):
            self._take()
            parts.append(self._sequence(depth))
        return parts[0] if len(parts) == 1 else Node("or", parts=tuple(parts))

    def _sequence(self, depth: int) -> Node:
        parts = [self._unit(depth)]
        while self.waiting and not self._next_is("or", ")"):
            if self._next_is("and"):
                self._take()
            parts.append(self._unit(depth))
        return parts[0] if len(parts) == 1 else Node("and", parts=tuple(parts))

    def _unit(self, depth: int) -> Node:
        if depth > DEEPEST_QUERY:
            raise QueryError(f"the query is nested more than {DEEPEST_QUERY} deep")
        if not self.waiting:
            raise QueryError(f"nothing follows the {self._last.text} at position {self._last.position}")
        token = self._take()
        match token.kind:
            case "word" | "quoted":
                return Node(token.kind, token.text)
            case "not" | "prefix":
                return Node(token.kind, token.text, (self._unit(depth + 1),))
            case "(":
                inner = self.alternatives(depth + 1)
                if not self._next_is(")"):
                    raise QueryError(f"the ( at position {token.position} is never closed")
                self._take()
                return inner
        raise QueryError(f"a condition is missing before the {token.text} at position {token.position}")
