"""The inner loops of a query, in NumPy and for numba, with the same results.

Loading numba takes as long as hundreds of queries, so a process does it only after it has answered many.
"""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

from yisou.ranking.similar.coding import Array
from yisou.ranking.similar.matrix import LEVEL_VALUES, LEVELS, spans

_CHUNK_ROWS = 1024
_AHEAD = 64


class Loops(NamedTuple):
    head_scores: Callable[[Array, Array, Array, Array, float], Array]
    """Of each slot, with a dense vector and scaled."""
    add_postings: Callable[[Array, Array, Array, Array, Array, Array, float], None]
    """Adds to the slots' scores. It reads whole levels by rank, a column's first having its rank, up to a budget."""
    products: Callable[[Array, Array, int, Array, Array], Array]
    """Of these rows with a dense vector."""


def _head_scores(columns: Array, values: Array, counts: Array, dense: Array, scale: float) -> Array:
    first, second = (dense.take(columns) * values).reshape(2, -1)
    scores: Array = np.ceil((first + second) * np.float64(scale)).astype(np.uint16).repeat(counts)
    return scores


def _head_scores_by_element(columns: Array, values: Array, counts: Array, dense: Array, scale: float) -> Array:
    scores, at = np.empty(counts.sum(), np.uint16), 0
    for head in range(len(counts)):
        second = head + len(counts)
        score = dense[columns[head]] * values[head] + dense[columns[second]] * values[second]
        rounded = np.uint16(np.ceil(score * np.float64(scale)))
        for slot in range(at, at + counts[head]):
            scores[np.uint64(slot)] = rounded
        at += counts[head]
    return scores


def _add_postings(
    scores: Array, starts: Array, postings: Array, columns: Array, weights: Array, ranks: Array, budget: float
) -> None:
    edges = starts[columns[:, None] * LEVELS + np.arange(LEVELS + 1)].astype(np.intp)
    lengths, ranks = edges[:, 1:] - edges[:, :-1], ranks[:, None] + np.arange(LEVELS)
    lengths *= ranks <= np.bincount(ranks.ravel(), lengths.ravel()).cumsum().searchsorted(budget)
    stretches = zip(edges[:, 0].tolist(), lengths.sum(axis=1).tolist(), strict=True)
    slots = np.concatenate([postings[start : start + length] for start, length in stretches], dtype=np.intp)
    np.add.at(scores, slots, (weights[:, None] * LEVEL_VALUES + 0.5).astype(np.uint16).repeat(lengths.ravel()))


def _add_postings_by_element(
    scores: Array, starts: Array, postings: Array, columns: Array, weights: Array, ranks: Array, budget: float
) -> None:
    by_rank = np.zeros(ranks.max() + LEVELS)
    for at in range(len(columns)):
        for level in range(LEVELS):
            cell = columns[at] * LEVELS + level
            by_rank[ranks[at] + level] += starts[cell + 1] - starts[cell]
    last = np.searchsorted(by_rank.cumsum(), budget)
    for at in range(len(columns)):
        for level in range(min(LEVELS, last - ranks[at] + 1)):
            cell, impact = columns[at] * LEVELS + level, np.uint16(weights[at] * LEVEL_VALUES[level] + 0.5)
            for place in range(starts[cell], starts[cell + 1]):
                # An unsigned index saves the test for a negative one.
                scores[postings[np.uint64(place)]] += impact


def _products(row_starts: Array, entries: Array, bits: int, rows: Array, dense: Array) -> Array:
    products = np.zeros(len(rows))
    for at in range(0, len(rows), _CHUNK_ROWS):
        chunk = rows[at : at + _CHUNK_ROWS]
        lengths = row_starts[chunk + 1] - row_starts[chunk]
        own, (filled,) = entries.take(spans(row_starts[chunk], lengths)), lengths.nonzero()
        parts = dense.take(own >> bits) * (own & (1 << bits) - 1).astype(np.float32)
        products[at + filled] = np.add.reduceat(parts, (lengths.cumsum() - lengths)[filled], dtype=np.float64)
    return products


def _products_by_element(row_starts: Array, entries: Array, bits: int, rows: Array, dense: Array) -> Array:
    products, shift, mask = np.zeros(len(rows)), np.uint32(bits), np.uint32((1 << bits) - 1)
    for at in range(len(rows)):
        if at % _AHEAD == 0:
            # Waiting for memory takes longer than the sums. Reads that do not depend on each other wait together.
            # No entry is 0, so this adds nothing.
            empty = 0
            for row in rows[at : at + _AHEAD]:
                for place in range(row_starts[row], row_starts[row + 1], 16):
                    empty += entries[place] == 0
            products[at] += empty
        own, total = entries[row_starts[rows[at]] : row_starts[rows[at] + 1]], np.float64(0)
        for place in range(len(own)):
            total += dense[own[place] >> shift] * np.float32(own[place] & mask)
        products[at] += total
    return products


PLAIN = Loops(_head_scores, _add_postings, _products)
BY_ELEMENT = Loops(_head_scores_by_element, _add_postings_by_element, _products_by_element)


@cache
def fastest() -> Loops:
    """Compiled, if the extra `fast` is installed and numba has a folder in which to keep its code."""
    try:
        from numba import njit

        return Loops._make(njit(nogil=True, cache=True, fastmath={"reassoc"})(each) for each in BY_ELEMENT)
    except (ImportError, RuntimeError):
        return PLAIN
