"""The exact search."""

from itertools import chain, islice, zip_longest

from msgspec.structs import replace

from yisou.documents import Collection
from yisou.errors import InputError
from yisou.intents.from_matches import MatchReader
from yisou.intents.sub_intents import SubIntent, asked_senses
from yisou.library.intents import Intents
from yisou.library.leading import Leading
from yisou.library.learning import Learning
from yisou.library.matching import Matcher
from yisou.library.relating import Relating
from yisou.library.results import Results, describe
from yisou.query.criteria import Criterion, Words, leaves
from yisou.terminology import fold
from yisou.terminology.similarity import Related

_RELATED_SHOWN = 6
_CONDITIONS_CONSIDERED = 3
"""Only the first few conditions of a query get related concepts and corrections."""


class Searching(Learning, Intents, Relating):
    _last_match_reader: MatchReader | None = None

    def search(
        self,
        query: str,
        collection: Collection = "records",
        *,
        limit: int | None = 10,
        offset: int = 0,
        user: str | None = None,
        diversify: bool = True,
        log: bool = True,
    ) -> Results:
        """The documents that meet every condition of the query. A `limit` of None returns them all.

        Feedback and diversity only order them. A first page is noted in the query log, unless `log` is False.
        """
        if offset < 0 or (limit or 0) < 0:
            raise InputError("limit and offset cannot be negative")
        if user and not user.isprintable():
            raise InputError("a user's name is printable text on one line")
        with self._snapshot(collection) as snapshot:
            criterion, matcher = self.knowledge.reader.read(query), Matcher(self.knowledge, snapshot)
            leading = Leading(matcher, criterion, None if limit is None else offset + limit)
            facets = leading.facets(self._match_reader(), self._narrower_clusters(criterion))
            order = leading.order(
                facets, lambda ids, scores: self.feedback_gains(collection, query, user, ids, scores), diversify
            )
            page = list(order)[offset:]
            hits = matcher.hits(criterion, [each.key for each in page], [each.score for each in page])
            results = Results(
                query=query,
                read_as=str(criterion),
                reading=describe(criterion, self.knowledge.terminology),
                total=leading.total,
                hits=[
                    replace(hit, feedback=round(each.feedback, 4), intent=each.intent)
                    for hit, each in zip(hits, page, strict=True)
                ],
                left_out=matcher.left_out(criterion),
                steps=[] if leading.total else matcher.steps(criterion),
                unlinked_total=matcher.unlinked_total(criterion),
                intents=[SubIntent(each.name, each.weight, str(each.criterion), each.sources) for each in facets],
                related=self._related_to(criterion),
                did_you_mean=self._corrections(query, criterion),
            )
        if log and not offset:
            self._search_log.note(collection, query, user)
        return results

    def _match_reader(self) -> MatchReader:
        paths, reader = self._measures().paths, self._last_match_reader
        if reader is None or reader.terminology is not paths.terminology:
            reader = self._last_match_reader = MatchReader(paths.terminology, lambda a, b: paths.compare(a, b).score)
        return reader

    def _related_to(self, criterion: Criterion) -> list[Related]:
        """The query's concepts take turns."""
        asked = [*map(self.knowledge.terminology.nearest_concept, asked_senses(criterion))]
        turns = zip_longest(*(self.related(each, _RELATED_SHOWN) for each in asked[:_CONDITIONS_CONSIDERED]))
        found: dict[str, Related] = {}
        for each in chain.from_iterable(turns):
            if each and each.concept not in asked:
                found.setdefault(each.concept, each)
        return list(found.values())[:_RELATED_SHOWN]

    def _corrections(self, query: str, criterion: Criterion) -> list[str]:
        """A mistyped name may be read as a name and a rest, so the whole word as it was typed is tried too."""
        unknown = [leaf.text for leaf, _ in leaves(criterion) if isinstance(leaf, Words) and leaf.status]
        folded, corrected = fold(query), []
        for text in islice(unknown, _CONDITIONS_CONSIDERED):
            typed = next((word for word in folded.split() if text in word), text)
            for word in dict.fromkeys((text, typed)):
                if (start := folded.find(word)) >= 0 and (names := self.did_you_mean(word)):
                    corrected += [query[:start] + name + query[start + len(word) :] for name in names]
                    break
        return list(dict.fromkeys(corrected))
