"""A small inverted index, in memory."""

from collections import defaultdict
from collections.abc import Mapping
from functools import cache, cached_property
from math import hypot

import numpy as np

from yisou.ranking.similar.coding import Array, Terms
from yisou.ranking.similar.index import inverse_document_frequency


class Postings:
    def __init__(self, rows: list[Terms]) -> None:
        self.rows, self._holders = rows, defaultdict[str, list[int]](list)
        for row, terms in enumerate(rows):
            for term in terms:
                self._holders[term].append(row)
        idf = inverse_document_frequency(np.array([0, *map(len, self._holders.values())]), len(rows)).tolist()
        self._unseen_idf, self._idf = idf[0], dict(zip(self._holders, idf[1:], strict=True))
        self._arrays = cache(self._as_arrays)

    def weigh_as(self, other: "Postings") -> None:
        """Takes the other's IDF. It comes before the first query."""
        self._unseen_idf, self._idf = other._unseen_idf, other._idf

    def with_idf(self, terms: Mapping[str, float]) -> Terms:
        return {term: value * self._idf.get(term, self._unseen_idf) for term, value in terms.items()}

    def dot(self, query: Mapping[str, float]) -> Array:
        """With each row."""
        held = [(self._arrays(term), weight) for term, weight in query.items() if term in self._holders]
        if not held:
            return np.zeros(len(self.rows))
        rows = np.concatenate([rows for (rows, _), _ in held])
        return np.bincount(rows, np.concatenate([values * weight for (_, values), weight in held]), len(self.rows))

    def cosine(self, query: Mapping[str, float]) -> Array:
        """With each row, both weighted by IDF."""
        weighted = self.with_idf(query)
        return np.asarray(self.dot(self.with_idf(weighted)) / (self._lengths * hypot(*weighted.values()) + 1e-12))

    @cached_property
    def _lengths(self) -> Array:
        return np.array([hypot(*self.with_idf(terms).values()) for terms in self.rows])

    def _as_arrays(self, term: str) -> tuple[Array, Array]:
        return np.array(self._holders[term]), np.array([self.rows[row][term] for row in self._holders[term]])
