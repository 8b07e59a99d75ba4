"""SortDiversity: the IA-Select of Agrawal et al., "Diversifying Search Results" (2009)."""

from collections.abc import Iterator, Mapping, Sequence
from heapq import heapify, heappop, heappushpop

_GENERAL = 0.1


def sort_diversity(probabilities: Sequence[float], values: Sequence[Mapping[int, float]]) -> Iterator[int]:
    """The positions of all results, in diverse order. Of equals, the earlier comes first.

    `probabilities[c]` is P(c|q), and `values[r][c]` is V(r|q,c), in [0, 1] and 0 where it is not given.
    """
    unmet = list(probabilities)

    def ranked(result: int) -> tuple[float, int]:
        gain = 0.0
        for intent, value in values[result].items():
            gain += unmet[intent] * value
        return -gain, result

    # A result's gain only ever falls, so one that still leads when it is computed again is the best.
    waiting = [ranked(result) for result in range(len(values))]
    heapify(waiting)
    while waiting:
        result = heappop(waiting)[1]
        while (leader := heappushpop(waiting, ranked(result))[1]) != result:
            result = leader
        yield result
        for intent, value in values[result].items():
            unmet[intent] *= 1 - value


def diversify(
    relevance: Sequence[float], probabilities: Sequence[float], members: Sequence[Mapping[int, float]]
) -> Iterator[int]:
    """SortDiversity where `members[c][r]` is how likely result r belongs to c. The best `relevance` is 1.

    Two intents are added, lest being in a sub-intent outweigh being relevant. One is for a best match, so that one
    comes first. The other is for the query as it stands, which every result serves a little.
    """
    best, general = len(probabilities), len(probabilities) + 1
    values = [{best: float(each == 1), general: _GENERAL * each} for each in relevance]
    for intent, likely in enumerate(members):
        for result, share in likely.items():
            values[result][intent] = share * relevance[result]
    return sort_diversity([*probabilities, 1, _GENERAL], values)
