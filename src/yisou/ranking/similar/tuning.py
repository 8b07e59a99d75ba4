"""Fits the segments' weights to judgements, and measures the gain on queries that the fit has not seen."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from yisou.ranking.similar.coding import Array
from yisou.ranking.similar.scoring import Ranked

FOLDS = 5
_DEPTH = 10
_DISCOUNTS = 1 / np.log2(np.arange(_DEPTH) + 2)
_PULL = 0.3
"""The cost of changing a weight by a factor of e, in the units of one query's loss."""


class Pool(NamedTuple):
    """One query's candidates."""

    likeness: Array
    """By candidate and segment."""
    grades: Array
    all_grades: list[float]
    """Of every document judged for the query, found or not."""

    @classmethod
    def of(cls, found: list[Ranked], grades: dict[int, float], segments: int) -> "Pool":
        """A document that is not judged counts as not relevant."""
        likeness = np.array([each.likeness for each in found]).reshape(-1, segments)
        return cls(likeness, np.array([grades.get(each.key, 0) for each in found]), list(grades.values()))


class Fit(NamedTuple):
    weights: list[float]
    before: float
    after: float
    standard_error: float


def ndcg(pool: Pool, weights: Array) -> float:
    found = pool.grades[np.argsort(-(pool.likeness @ weights), kind="stable")[:_DEPTH]]
    ideal = sorted(pool.all_grades, reverse=True)[:_DEPTH]
    return float(found @ _DISCOUNTS[: len(found)] / (ideal @ _DISCOUNTS[: len(ideal)]))


def cross_validate(pools: list[Pool], declared: list[float]) -> Fit:
    """The weights fitted to all queries, and the mean nDCG@10 under `declared` and under the other folds' fit."""
    start = np.array(declared)
    fits = [_fit([pool for at, pool in enumerate(pools) if at % FOLDS != fold], start) for fold in range(FOLDS)]
    before = np.array([ndcg(pool, start) for pool in pools])
    after = np.array([ndcg(pool, fits[at % FOLDS]) for at, pool in enumerate(pools)])
    error = np.std(after - before, ddof=1) / np.sqrt(len(pools))
    return Fit(_fit(pools, start).tolist(), float(before.mean()), float(after.mean()), float(error))


def _fit(pools: list[Pool], start: Array) -> Array:
    """ListNet's top-one loss (Cao et al., Learning to Rank: From Pairwise Approach to Listwise Approach).

    The variables are the logs of a common scale and of a factor for each weight, so that weights stay positive.
    """
    useful = [pool for pool in pools if pool.grades.any()]
    if not useful:
        return start
    longest = max(len(pool.grades) for pool in useful)
    likeness, targets = np.zeros((len(useful), longest, len(start))), np.zeros((len(useful), longest))
    padding = np.full(targets.shape, -1e9)
    for at, pool in enumerate(useful):
        size = len(pool.grades)
        likeness[at, :size], targets[at, :size], padding[at, :size] = pool.likeness, pool.grades / pool.grades.sum(), 0

    def loss(logs: Array) -> tuple[float, Array]:
        weights = start * np.exp(logs[0] + logs[1:])
        log_chances = log_softmax(likeness @ weights + padding, axis=1)
        slopes = np.tensordot(np.exp(log_chances) - targets, likeness, 2) * weights
        value = -(targets * log_chances).sum() + _PULL * logs[1:] @ logs[1:]
        return value, np.append(slopes.sum(), slopes + 2 * _PULL * logs[1:])

    logs = minimize(loss, np.append(2.0, np.zeros(len(start))), jac=True, bounds=[(-6, 6)] * (len(start) + 1)).x
    weights: Array = start * np.exp(logs[1:])
    weights /= weights.sum()
    return weights
