"""A logged query as its set of keywords: the conditions it names, the aspects it asks about, and its other nouns."""

import re
from functools import cache
from pathlib import Path

from yisou.intents.topics import conditions_of, read_topics
from yisou.language import Analyser
from yisou.language.word_lists import any_of as any_word
from yisou.language.word_lists import word_lists
from yisou.patterns import deferred
from yisou.query.criteria import Criterion, Words, any_of
from yisou.query.reading import QueryReader

MOST_KEYWORDS = 5
"""Clustering takes time and memory for each subset of a query's keywords."""
ASPECT, WORD = "?", "~"
"""The marks before the keywords that are not conditions."""
_ASPECT_WORDS_SOUGHT = 3
_IDLE = "-"
_TYPED = deferred(rf'[{WORD}:"<>=]')


def _aspects() -> dict[str, tuple[str, ...]]:
    return word_lists(str(Path(__file__).with_name("aspects")))


@cache
def _aspect_finder() -> tuple[re.Pattern[str], dict[str, str]]:
    aspect_of = {word: aspect for aspect, words in _aspects().items() for word in words}
    return re.compile(any_word(aspect_of)), aspect_of


def keywords_of(text: str, analyser: Analyser, reader: QueryReader) -> list[str]:
    """Empty if the text has only aspects: 怎么办 is about nothing."""
    import rjieba

    conditions, rest = read_topics(text, analyser, reader)
    finder, aspect_of = _aspect_finder()
    aspects = [ASPECT + aspect_of[word] for word in finder.findall(rest) if aspect_of[word] != _IDLE]
    words = [WORD + word for word, tag in rjieba.tag(finder.sub(" ", rest)) if tag[0] == "n" and len(word) > 1]
    keywords = [*map(str, conditions), *aspects, *words] if conditions else words and [words[0], *aspects, *words]
    return list(dict.fromkeys(keywords))[:MOST_KEYWORDS]


def keywords_in(criterion: Criterion) -> set[str]:
    """Those of a query that has been read already."""
    return {WORD + each.text if isinstance(each, Words) else str(each) for each in conditions_of(criterion)}


def is_listed(keyword: str) -> bool:
    """Whether it is a bare concept or an aspect, and so holds no word or number that the user chose."""
    return not _TYPED.search(keyword)


def topic_of(keywords: list[str]) -> tuple[str, str]:
    """One thing that the keywords are about, a condition before a word, and one aspect of it. Order plays no part."""
    things = [(each.startswith(WORD), each) for each in keywords if not each.startswith(ASPECT)]
    return min(things, default=(True, ""))[1], min((each for each in keywords if each.startswith(ASPECT)), default="")


def name_of(keywords: list[str]) -> str:
    ordered = sorted(keywords, key=lambda keyword: keyword.startswith(ASPECT))
    return " ".join(keyword.lstrip(ASPECT + WORD) for keyword in ordered)


def criterion_of(keyword: str, reader: QueryReader) -> Criterion:
    """What a document must meet to be about the keyword."""
    if keyword.startswith(ASPECT):
        return any_of([Words(word) for word in _aspects()[keyword[1:]][:_ASPECT_WORDS_SOUGHT]])
    return Words(keyword[1:], "affirmed") if keyword.startswith(WORD) else reader.read(keyword)
