"""Runs conditions on a tantivy index."""

from collections.abc import Sequence

import tantivy
from tantivy import Occur, Query

from yisou.engine.conditions import AllOf, AnyOf, Between, Condition, Contains, Has, Keys, Not
from yisou.engine.port import Boost, Column, Found
from yisou.engine.tantivy_writer import DENIED, DOCUMENT, MARKER, SCHEMA, visible

_HEAVIEST = 200_000
"""Boosts are scaled so that the heaviest is this. tantivy sums 32-bit floats, which are exact below 2**24."""


class IndexView:
    """The index as of one commit."""

    def __init__(self, index: tantivy.Index) -> None:
        self._index, self._searcher = index, index.searcher()
        markers = self._searcher.search(self._query(Has(MARKER)), 1).hits
        self.generation = self._values("day", [markers[0][1]])[0] if markers else 0
        self._indexed = self._searcher.doc_freq("terms", DOCUMENT)

    def top(self, condition: Condition, boosts: Sequence[Boost], limit: int | None) -> Found:
        size = min(self.count(condition) if limit is None else limit, self._searcher.num_docs)
        # As whole numbers the weights sum alike in any order, so equal scores are ties however they were reached.
        unit = (max([weight for _, weight in boosts], default=0) or 1) / _HEAVIEST
        clauses = [(Occur.Must, self._worth(condition, 0))]
        clauses += [(Occur.Should, self._worth(each, round(weight / unit))) for each, weight in boosts]
        result = self._searcher.search(Query.boolean_query(clauses), max(size, 1))
        total, hits = result.count, result.hits[:size]  # type: ignore[attr-defined]
        return Found(total, self._values("key", [address for _, address in hits]), [score * unit for score, _ in hits])

    def count(self, condition: Condition) -> int:
        while isinstance(condition, AllOf | AnyOf) and len(condition.parts) == 1:
            condition = condition.parts[0]
        # A term's frequency counts removed documents too, until their segment is merged.
        if isinstance(condition, Has) and self._indexed == self._searcher.num_docs - 1:
            return self._searcher.doc_freq("terms", condition.term)
        count: int = self._searcher.search(self._worth(condition, 0), 1).count  # type: ignore[attr-defined]
        return count

    def columns(self, condition: Condition, names: Sequence[Column]) -> list[list[int]]:
        query = self._worth(condition, 0)
        addresses = [address for _, address in self._searcher.search(query, max(self.count(condition), 1), False).hits]
        return [self._values(name, addresses) for name in names]

    def _values(self, column: Column, addresses: list[tantivy.DocAddress]) -> list[int]:
        return self._searcher.fast_field_values(column, addresses)  # type: ignore[return-value]

    def _worth(self, condition: Condition, score: int) -> Query:
        return Query.const_score_query(self._query(condition), score)

    def _query(self, condition: Condition) -> Query:
        match condition:
            case Has(term):
                return Query.term_query(SCHEMA, "terms", term, "basic")
            case Contains(field, text) if len(text) == 1:
                marks = ("", DENIED) if field == "all" else ("",)
                return Query.term_set_query(SCHEMA, "text", [visible(text) + mark for mark in marks])
            case Contains("undenied", text):
                return Query.phrase_query(SCHEMA, "text", list(visible(text)))
            case Contains(_, text):
                either = [rf"\x{{{ord(each):x}}}{DENIED}?" for each in visible(text)]
                return Query.regex_phrase_query(SCHEMA, "text", list(either))
            case Between(includes_low=includes_low, includes_high=includes_high):
                first, last = condition.terms()
                if first > last or (first == last and not (includes_low and includes_high)):
                    return Query.empty_query()
                opening, closing = "[" if includes_low else "{", "]" if includes_high else "}"
                return self._index.parse_query(f"numbers:{opening}{first} TO {last}{closing}")
            case Keys(keys):
                return Query.term_set_query(SCHEMA, "key", list(keys))
            case AllOf((only,)) | AnyOf((only,)) if not isinstance(only, Not):
                return self._query(only)
            case AnyOf(parts):
                return Query.boolean_query([(Occur.Should, self._query(part)) for part in parts])
            case Not():
                return self._query(AllOf((condition,)))
            case AllOf((Not(Has(term)), *_)) if self._searcher.doc_freq("terms", term) == self._indexed:
                return Query.empty_query()
            case AllOf(parts):
                # tantivy matches nothing when it is given only exclusions.
                wanted = [part for part in parts if not isinstance(part, Not)] or [Has(DOCUMENT)]
                clauses = [(Occur.Must, self._query(part)) for part in wanted]
                clauses += [(Occur.MustNot, self._query(part.part)) for part in parts if isinstance(part, Not)]
                return Query.boolean_query(clauses)
