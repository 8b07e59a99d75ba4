"""Names the few rows of a matrix that are worth scoring in full, from a rough score of every row.

The rough score is that of a row's head, plus the postings that add most for the time that they take to read. It is
kept in 16 bits, so that the scores of a large matrix stay in the processor's cache.
"""

from functools import cached_property
from math import log

import numpy as np

from yisou.ranking.similar.coding import Array
from yisou.ranking.similar.loops import Loops
from yisou.ranking.similar.matrix import LEVEL_STEP, Matrix

POSTINGS = 60_000
"""How many postings a query reads from one matrix, at least."""
CANDIDATES = 320
_USUAL_ROWS = 200_000
"""A larger matrix needs postings in proportion, and more candidates, to miss as few."""
_COST = 0.55
_USUAL_TERMS = 100
_SAMPLED = 64
_HIGHEST = 50_000
_LOG_STEP = log(LEVEL_STEP)


class Candidates:
    def __init__(self, matrix: Matrix, gone: Array) -> None:
        self._matrix, self._gone = matrix, gone
        self._size = max(1.0, len(matrix.keys) / _USUAL_ROWS)

    @property
    def usual(self) -> int:
        """How many to ask for, for a page of hits."""
        return int(CANDIDATES * self._size**0.5)

    @cached_property
    def _slots(self) -> Array:
        slots = np.empty_like(self._matrix.slot_rows)
        slots[self._matrix.slot_rows] = np.arange(len(slots))
        return slots

    def rows(
        self, loops: Loops, columns: Array, dense: Array, by_field: Array, wanted: int, among: Array | None
    ) -> Array:
        """Rising. `dense` is above 0 in `columns`, and 0 elsewhere."""
        matrix, weights = self._matrix, dense[columns].astype(np.float64)
        # No component is above 1, so no row scores more than the query's sum.
        scale = _HIGHEST / float(weights.sum())
        scores = loops.head_scores(matrix.head_columns, matrix.head_values, matrix.head_counts, dense, scale)
        # A filter discards most of what is read, and a longer list or a longer query needs more.
        budget = POSTINGS * self._size * max(1.0, wanted / self.usual, len(columns) / _USUAL_TERMS)
        budget *= 1 if among is None else len(matrix.keys) / len(among)
        worth = weights * matrix.frequencies[columns] ** -_COST
        # Counted in levels below the best, worth needs no sorting.
        ranks = (np.log(worth / worth.max()) / _LOG_STEP).astype(np.intp)
        loops.add_postings(scores, matrix.posting_starts, matrix.postings, columns, weights * scale, ranks, budget)
        if len(self._gone):
            scores[self._slots[self._gone]] = 0
        if among is not None:
            scores = scores[self._slots[among]]
        # The more the fields can change the order, the further down it they have to be looked at.
        places = _about_best(scores, int(wanted * (1.2 + 200 * (by_field.max() - by_field.min()))))
        rows: Array = (matrix.slot_rows if among is None else among)[places].astype(np.intp)
        if len(rows) > wanted:
            rows = rows[(scores[places] + scale * by_field[matrix.fields[rows]]).argpartition(-wanted)[-wanted:]]
        rows.sort()
        return rows


def _about_best(scores: Array, count: int) -> Array:
    """The positions of the highest scores above 0: about `count`, and two thirds of it at least if there are so many.

    A sample sets the floor, which saves sorting them all.
    """
    sample = scores[::_SAMPLED].astype(np.int32)
    sample.sort()
    rank = count // _SAMPLED + 3
    while rank < len(sample) and (floor := int(sample[-rank])):
        if 3 * len(places := (scores >= floor).nonzero()[0]) >= 2 * count:
            return places
        rank *= 2
    return (scores > 0).nonzero()[0]
