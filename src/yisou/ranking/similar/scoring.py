"""Finds the documents of an index that are most like a query, and scores them by segment.

A rough score names the candidates, the candidates' stored vectors shorten the list, and those that are left are
scored under the collection's present IDF.
"""

import threading
from functools import cache
from itertools import count, product
from typing import NamedTuple

import numpy as np

from yisou.ranking.similar.candidates import Candidates
from yisou.ranking.similar.coding import SEGMENT_SHIFT, Array, Reading, code_one, segment_lengths
from yisou.ranking.similar.index import Index, Part, locate
from yisou.ranking.similar.loops import PLAIN, fastest
from yisou.ranking.similar.matrix import FEWEST_POSTINGS, spans, value_bits
from yisou.ranking.similar.segments import Asker

ENTRIES_WORTH_COMPILING, QUERIES_WORTH_COMPILING = 1_000_000, 100
_large_queries = count()
_SPARE = 10
_NEGLIGIBLE = 1e-30
_SHARED_TERMS = 8
_CHUNK_ROWS = 4096


class Query(NamedTuple):
    names: list[str]
    codes: Array
    values: Array
    """Each segment has length 1, or is empty."""
    weighted: Array
    """The values, times the shares of their segments."""
    shares: Array
    fields: Array
    """The likeness of the query's fields to each combination."""


class Ranked(NamedTuple):
    key: int
    score: float
    likeness: list[float]
    """In each segment, from 0 to 1."""
    shared: dict[str, list[str]]
    """By segment, the few terms that add most to the score."""


class Scorer:
    def __init__(self, index: Index) -> None:
        self.index, self._model = index, index.model
        self._parts = [_PartScorer(index, part) for part in index.parts]
        ranges = [range(each.choices + 1) for each in self._model.fields]
        self._combinations = np.array(list(product(*ranges)), np.int64)
        self._chances = np.array([1 / each.choices for each in self._model.fields])
        self._field_likeness = cache(self._compare_fields)

    def _compare_fields(self, code: int) -> Array:
        """A field scores 1 if equal, 0 if not, and the chance of being equal where either side is unknown."""
        own = self._combinations[code]
        return np.where(self._combinations * own == 0, self._chances, self._combinations == own)

    def query(self, reading: Reading, asker: Asker, shares: list[float]) -> Query:
        codes, counts, names = code_one(self._model, reading)
        segments, values, weights = codes >> SEGMENT_SHIFT, counts * self.index.idf(codes), np.array(shares)
        values /= segment_lengths(segments, values)
        fields = self._field_likeness(self._model.field_code(asker))
        return Query(names, codes, values, values * weights[segments], weights, fields)

    def top(self, query: Query, limit: int, keys: Array | None = None, exhaustive: bool = False) -> list[Ranked]:
        """The best documents that share a term with the query, among these rising keys. Ties go to the older."""
        found = [each for part in self._parts for each in part.top(query, limit, keys, exhaustive)]
        return sorted(found, key=lambda each: (-each.score, each.key))[:limit]

    def shortlist(self, query: Query, depth: int) -> list[int]:
        """The keys of about the best `depth` documents, in no order. It is far quicker than `top`."""
        found = [each for part in self._parts for each in part.shortlist(query, depth)]
        return [key for _, key in sorted(found, reverse=True)[:depth]]


class _Scratch(threading.local):
    """Zeros for each column, as making them anew would take longer than a query that touches a few."""

    def __init__(self, columns: int) -> None:
        self.dense, self.places = np.zeros(columns, np.float32), np.zeros(columns, np.int32)


class _PartScorer:
    def __init__(self, index: Index, part: Part) -> None:
        self._matrix, self._gone, self._texts = part.matrix, part.gone, len(index.model.texts)
        self._names = [each.name for each in index.model.texts]
        matrix, self._stale = part.matrix, len(index.parts) > 1 or len(part.gone) > 0
        # What a stored component is multiplied by to be weighted by the present IDF.
        self._drift = index.idf(matrix.terms) / matrix.idf if self._stale else None
        self._segments = (matrix.terms >> SEGMENT_SHIFT).astype(np.uint8)
        self._candidates = Candidates(matrix, part.gone)
        self._bits, self._scratch = value_bits(len(matrix.terms)), _Scratch(len(matrix.terms))
        self._one = (1 << self._bits) - 1

    def top(self, query: Query, limit: int, allowed: Array | None, exhaustive: bool) -> list[Ranked]:
        matrix = self._matrix
        found, columns = locate(matrix.terms, query.codes)
        rows = None if allowed is None else np.setdiff1d(locate(matrix.keys, allowed)[1], self._gone, True)
        wanted = len(matrix.keys) if exhaustive else max(self._candidates.usual, 10 * limit)
        rows, scores = self._scored(query, found, columns, rows, wanted, limit)
        places = self._scratch.places
        try:
            places[columns] = found + 1
            if exhaustive and self._stale:
                likeness = np.concatenate([self._likeness(query, each)[0] for each in _chunks(rows)])
                scores = np.concatenate([likeness, query.fields[matrix.fields[rows]]], axis=1) @ query.shares
            return self._explained(query, rows[_best(scores, 2 * limit + _SPARE if self._stale else limit)])
        finally:
            places[columns] = 0

    def shortlist(self, query: Query, depth: int) -> list[tuple[float, int]]:
        wanted = max(self._candidates.usual, 4 * depth)
        rows, scores = self._scored(query, *locate(self._matrix.terms, query.codes), None, wanted, 1)
        best = _best(scores, depth)
        return list(zip(scores[best].tolist(), self._matrix.keys[rows[best]].tolist(), strict=True))

    def _scored(
        self, query: Query, found: Array, columns: Array, rows: Array | None, wanted: int, fewest: int
    ) -> tuple[Array, Array]:
        """Some `wanted` of the rows, and `fewest` at least, if they share a term. Then their scores as stored."""
        matrix, dense = self._matrix, self._scratch.dense
        weighted = query.weighted[found] if self._drift is None else query.weighted[found] * self._drift[columns]
        counts = weighted > _NEGLIGIBLE
        if not len(columns := columns[counts]) or not fewest:
            return columns[:0], weighted[:0]
        large = len(matrix.entries) >= ENTRIES_WORTH_COMPILING
        loops = fastest() if large and next(_large_queries) >= QUERIES_WORTH_COMPILING else PLAIN
        by_field = query.fields @ query.shares[self._texts :]
        try:
            dense[columns] = weighted[counts]
            if len(matrix.keys) > wanted if rows is None else len(rows) > 4 * wanted:
                named = self._candidates.rows(loops, columns, dense, by_field, wanted, rows)
                # A common term's postings leave rows out, and those may be all that there is.
                if len(named) >= fewest or matrix.frequencies[columns].max() <= FEWEST_POSTINGS:
                    rows = named
            if rows is None:
                rows = np.delete(np.arange(len(matrix.keys)), self._gone)
            products = loops.products(matrix.row_starts, matrix.entries, self._bits, rows, dense)
        finally:
            dense[columns] = 0
        rows = rows[sharing := products > 0]
        return rows, products[sharing] / self._one + by_field[matrix.fields[rows]]

    def _explained(self, query: Query, rows: Array) -> list[Ranked]:
        matrix = self._matrix
        likeness, cells, terms, products = self._likeness(query, rows)
        likeness = np.concatenate([likeness, query.fields[matrix.fields[rows]]], axis=1)
        names = list(map(query.names.__getitem__, terms[(cells - products / 2).argsort(kind="stable")].tolist()))
        counts, at = np.bincount(cells, minlength=len(rows) * self._texts).reshape(-1, self._texts), 0
        shared: list[dict[str, list[str]]] = [{} for _ in range(len(rows))]
        for by_segment, own_counts in zip(shared, counts.tolist(), strict=True):
            for name, number in zip(self._names, own_counts, strict=True):
                if number:
                    by_segment[name] = names[at : at + (number if number < _SHARED_TERMS else _SHARED_TERMS)]
                    at += number
        return list(
            map(Ranked, matrix.keys[rows].tolist(), (likeness @ query.shares).tolist(), likeness.tolist(), shared)
        )

    def _likeness(self, query: Query, rows: Array) -> tuple[Array, Array, Array, Array]:
        """The cosines by row and segment, then each shared term's cell, place in the query and part of its cosine."""
        matrix, starts, size = self._matrix, self._matrix.row_starts[rows], len(rows) * self._texts
        lengths = matrix.row_starts[rows + 1] - starts
        entries = matrix.entries[spans(starts, lengths)].astype(np.intp)
        columns = entries >> self._bits
        values = (entries & self._one) * (1.0 if self._drift is None else self._drift[columns])
        cells = np.arange(0, size, self._texts).repeat(lengths) + self._segments[columns]
        norms = np.sqrt(np.bincount(cells, values * values, size))
        places = self._scratch.places[columns]
        (shared,) = (places > 0).nonzero()
        terms, cells = places[shared] - 1, cells[shared]
        products = values[shared] * query.values[terms] / norms[cells]
        return np.bincount(cells, products, size).reshape(-1, self._texts), cells, terms, products


def _best(scores: Array, count: int) -> Array:
    """The positions of the highest, in order. Ties go to the first."""
    if not 0 < count < len(scores):
        return (-scores).argsort(kind="stable")[:count]
    (places,) = (scores >= np.partition(scores, -count)[-count]).nonzero()
    best: Array = places[(-scores[places]).argsort(kind="stable")[:count]]
    return best


def _chunks(rows: Array) -> list[Array]:
    return [rows[at : at + _CHUNK_ROWS] for at in range(0, len(rows) or 1, _CHUNK_ROWS)]
