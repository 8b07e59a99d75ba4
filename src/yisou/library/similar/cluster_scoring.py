"""Similar search on a cluster: it names the candidates, and the same code as in a folder scores them."""

from typing import NamedTuple

import numpy as np

from yisou.engine import AllOf, Boost, Condition, Keys, Not, Snapshot
from yisou.engine.opensearch.snapshots import PAGE, ClusterSnapshot
from yisou.engine.opensearch.vectors import Component, document_frequencies
from yisou.library.similar.cluster_vectors import components, tokens_of
from yisou.library.similar.vectors import VectorReader
from yisou.ranking.similar.building import build_matrix
from yisou.ranking.similar.coding import SEGMENT_SHIFT, Array, Reading, segment_lengths
from yisou.ranking.similar.index import Index, Part, inverse_document_frequency
from yisou.ranking.similar.scoring import Ranked, Scorer
from yisou.ranking.similar.segments import Asker, Model

CANDIDATES = 150
"""Beyond twice the hits that are wanted."""
_QUERY_TERMS = 300
_MOST_REMEMBERED = 2_000_000


class Rarities:
    """The IDF of the terms of one generation of a collection, asked of the cluster as they are met."""

    def __init__(self) -> None:
        self._known: dict[int, float] = {}

    def of(self, snapshot: ClusterSnapshot, codes: Array) -> Array:
        if len(self._known) > _MOST_REMEMBERED:
            self._known = {}
        known, listed = self._known, codes.tolist()
        if new := list(set(listed).difference(known)):
            documents, frequencies = document_frequencies(snapshot.index, tokens_of(np.array(new)))
            idf = inverse_document_frequency(np.array(frequencies), documents)
            known.update(zip(new, idf.tolist(), strict=True))
        return np.array([known[code] for code in listed], np.float32)


class _Candidates(Index):
    """A few documents, weighted as in the whole collection."""

    def __init__(self, model: Model, snapshot: ClusterSnapshot, rarities: Rarities) -> None:
        super().__init__(model, [])
        self._snapshot, self._rarities = snapshot, rarities
        self._takes_idf = np.append(self._takes_idf, [False] * len(model.fields)).astype(bool)

    def idf(self, terms: Array, more: Array | int = 0, more_documents: int = 0) -> Array:
        return np.where(self._takes_idf[terms >> SEGMENT_SHIFT], self.rarity(terms), np.float32(1))

    def rarity(self, terms: Array) -> Array:
        return self._rarities.of(self._snapshot, terms)


class ClusterRanker(NamedTuple):
    """`seen` may be a limited view of `whole`."""

    model: Model
    reader: VectorReader
    collection: str
    seen: Snapshot
    whole: ClusterSnapshot
    rarities: Rarities

    def top(
        self, among: Condition, left_out: set[int], reading: Reading, asker: Asker, shares: list[float], limit: int
    ) -> tuple[int, list[Ranked]]:
        """How many documents meet the condition and are not left out, and the best of them."""
        eligible, boosts = AllOf((among, Not(Keys(tuple(left_out))))), self.boosts(reading, asker, shares)
        if not limit or not boosts:
            return self.seen.count(eligible), []
        total, keys, _ = self.seen.top(eligible, boosts, min(CANDIDATES + 2 * limit, PAGE))
        if not keys:
            return total, []
        index = _Candidates(self.model, self.whole, self.rarities)
        # A row stands in for its key, so that equal documents keep the cluster's order: the older first.
        batches = self.reader.batches(self.collection, list(range(len(keys))), self.whole.bodies(keys))
        index.parts.append(Part.of(build_matrix(batches, index.idf), []))
        scorer = Scorer(index)
        found = scorer.top(scorer.query(reading, asker, shares), limit, exhaustive=True)
        return total, [each._replace(key=keys[each.key]) for each in found]

    def boosts(self, reading: Reading, asker: Asker, shares: list[float]) -> list[Boost]:
        """The cosine, but that a document's length under the IDF is taken to be the query's."""
        index = _Candidates(self.model, self.whole, self.rarities)
        codes, values = components(self.model, reading, asker)
        idf = index.idf(codes)
        scale = idf / segment_lengths(codes >> SEGMENT_SHIFT, values * idf)
        weights = np.array(shares)[codes >> SEGMENT_SHIFT] * values * scale**2
        # The cluster multiplies by the IDF itself, whether the segment takes it or not.
        boosts, tokens = (weights / index.rarity(codes)).tolist(), tokens_of(codes)
        heaviest = np.argsort(-weights * values, kind="stable")[:_QUERY_TERMS].tolist()
        return [(Component(tokens[at]), boosts[at]) for at in heaviest if boosts[at]]
