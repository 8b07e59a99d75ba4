"""The leading matches of a search: those that its sub-intents are read from, and that may be reordered."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from operator import itemgetter
from typing import NamedTuple

from yisou.engine import AllOf, Keys
from yisou.intents.clusters import Cluster
from yisou.intents.from_matches import MatchReader
from yisou.intents.keywords import criterion_of, keywords_in, name_of
from yisou.intents.sub_intents import Facet, mix, senses_of
from yisou.library.entries import open_digest
from yisou.library.matching import Matcher
from yisou.query.compiling import boosts_of
from yisou.query.criteria import Criterion, Link, all_of, leaves
from yisou.query.terms import BASE_SCORE
from yisou.ranking.diversity import diversify

_LEADING = 50
_LEADING_WITH_A_LINK = 20
"""A link's weight is known only once the document is opened."""
_OF_EACH_SENSE = 5
_SERVES_BEST = itemgetter(0, 1)

Gains = Callable[[Sequence[str], Sequence[float]], list[float]]
"""What feedback adds to the scores of the documents with these ids."""


class Placed(NamedTuple):
    key: int
    score: float
    feedback: float = 0.0
    intent: str | None = None


class Leading:
    """Which matches lead does not depend on the page, so every page is cut from one order."""

    def __init__(self, matcher: Matcher, criterion: Criterion, end: int | None) -> None:
        """`end` is the last rank that is wanted, or None for all."""
        self._matcher, self._criterion = matcher, criterion
        linked = any(wanted and isinstance(leaf, Link) for leaf, wanted in leaves(criterion))
        self._size = size = _LEADING_WITH_A_LINK if linked else _LEADING
        self._found = matcher.ranked(criterion, None if end is None else max(end, size))
        self.total = self._found.total
        self._end = self.total if end is None else min(end, self.total)
        self._keys, self._scores = self._found.keys[:size], self._found.scores[:size]
        self._facets = [] if linked else self._senses()
        self._digests = matcher.snapshot.digests(self._keys)

    def facets(self, reader: MatchReader, clusters: list[Cluster]) -> list[Facet]:
        """The sub-intents, the likeliest first."""
        if not self._keys:
            return []
        found = self._facets or reader.facets(
            self._criterion, [open_digest(digest) for _, digest in self._digests], _relevance(self._scores)
        )
        # One that every leading match serves would narrow nothing.
        return mix(found, [each for each in map(self._logged, clusters) if 0 < len(each.members) < len(self._keys)])

    def order(self, facets: list[Facet], gains: Gains, diversified: bool) -> Iterator[Placed]:
        """The matches up to `end`."""
        added = gains([document_id for document_id, _ in self._digests], self._scores) if self._keys else []
        scores = [score + gain for score, gain in zip(self._scores, added, strict=True)]
        keys = self._keys
        if diversified and facets:
            order = diversify(_relevance(scores), [each.weight for each in facets], [each.members for each in facets])
        else:
            keys = keys[: self._size]
            order = iter(sorted(range(len(keys)), key=lambda at: -scores[at]))
        for at in islice(order, self._end):
            # Of two diagnoses, the one that bears on the query says why this is a hit.
            served = [(each.members[at], "related" in each.sources, each.name) for each in facets if at in each.members]
            yield Placed(keys[at], scores[at], added[at], max(served, key=_SERVES_BEST)[2] if served else None)
        leading = set(keys)
        rest = (
            Placed(*each) for each in zip(self._found.keys, self._found.scores, strict=True) if each[0] not in leading
        )
        yield from islice(rest, max(self._end - len(leading), 0))

    def _senses(self) -> list[Facet]:
        """The meanings that have matches, if there are several. A few of each join the leading, however rare it is."""
        matcher, facets = self._matcher, []
        for name, sense in senses_of(self._criterion).items():
            found = matcher.snapshot.top(matcher.compile(sense), boosts_of(self._criterion), self._size)
            for key, score in zip(found.keys[:_OF_EACH_SENSE], found.scores, strict=False):
                if key not in self._keys:
                    self._keys.append(key)
                    self._scores.append(BASE_SCORE + score)
            if found.total:
                facets.append(Facet(name, sense, ("sense",), found.total, self._members(found.keys)))
        return facets if len(facets) > 1 else []

    def _logged(self, cluster: Cluster) -> Facet:
        matcher, asked = self._matcher, keywords_in(self._criterion)
        added = [keyword for keyword in cluster.keywords if keyword not in asked]
        condition = all_of([criterion_of(keyword, matcher.knowledge.reader) for keyword in added])
        among = AllOf((Keys(tuple(self._keys)), matcher.compile(condition)))
        members = self._members(matcher.snapshot.top(among, [], len(self._keys)).keys)
        return Facet(name_of(added), all_of([self._criterion, condition]), ("log",), cluster.queries, members)

    def _members(self, keys: list[int]) -> dict[int, float]:
        matching = set(keys)
        return {at: 1.0 for at, key in enumerate(self._keys) if key in matching}


def _relevance(scores: Sequence[float]) -> list[float]:
    """In [0, 1]. The square keeps a passing mention behind the diagnoses."""
    best = max(scores)
    return [(max(score, 0) / best) ** 2 if best > 0 else 1.0 for score in scores]
