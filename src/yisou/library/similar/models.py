"""Keeps each model, and its index of each collection, in step with the data folder."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from yisou.engine import EVERYTHING, AllOf, Condition, Keys, Not, Snapshot
from yisou.engine.opensearch.snapshots import ClusterSnapshot
from yisou.library.knowledge import Knowledge
from yisou.library.limits import sees_all, unlimited
from yisou.library.similar.cluster_scoring import ClusterRanker, Rarities
from yisou.library.similar.cluster_vectors import version_of
from yisou.library.similar.vectors import MANY_BATCHES, VectorReader, batch_rows
from yisou.ranking.similar.coding import Batch, Reading
from yisou.ranking.similar.index import open_index
from yisou.ranking.similar.scoring import Ranked, Scorer
from yisou.ranking.similar.segments import Asker, load_model

_log = logging.getLogger("yisou")
_SHORTLIST, _LONGEST_SHORTLIST = 4, 2000
"""A shortlist is long enough that a filter should leave this many times the hits that are wanted."""


class MatrixRanker(NamedTuple):
    """Ranks by the matrices in the data folder. `snapshot` may be a limited view of what they hold."""

    scorer: Scorer
    snapshot: Snapshot
    exhaustive: bool

    def top(
        self, among: Condition, left_out: set[int], reading: Reading, asker: Asker, shares: list[float], limit: int
    ) -> tuple[int, list[Ranked]]:
        """How many documents meet the condition and are not left out, and the best of them."""
        scorer, snapshot = self.scorer, self.snapshot
        query, size = scorer.query(reading, asker, shares), scorer.index.size
        if among == EVERYTHING and sees_all(snapshot):
            found = scorer.top(query, limit + len(left_out), None, self.exhaustive)
            return size - len(left_out), [each for each in found if each.key not in left_out][:limit]
        eligible = AllOf((among, Not(Keys(tuple(left_out))))) if left_out else among
        if not (total := snapshot.count(eligible)) or not limit:
            return total, []
        keys: list[int] = []
        # Listing all that a broad filter allows takes far longer than asking it about the best few.
        if not self.exhaustive and (depth := _SHORTLIST * limit * size // total) < min(_LONGEST_SHORTLIST, total // 20):
            keys = snapshot.top(AllOf((Keys(tuple(scorer.shortlist(query, depth))), eligible)), [], depth).keys
        if len(keys) < limit:
            (keys,) = snapshot.columns(eligible, ["key"])
        return total, scorer.top(query, limit, np.sort(np.array(keys, np.int64)), self.exhaustive)


class OpenModel:
    def __init__(self, folder: Path, name: str, knowledge: Knowledge) -> None:
        own = folder / "segments.toml"
        self.model = load_model(name, own if own.exists() else None)
        self._folder, self._knowledge = folder, knowledge
        self._watched = [own, *self.model.files] if own.exists() else [own]
        self._seen = self._versions()
        self.reader = VectorReader(self.model, knowledge)
        self._scorers: dict[str, tuple[tuple[type, int, str], Scorer]] = {}
        self._rarities: dict[str, tuple[tuple[str, int], Rarities]] = {}
        self._building = threading.Lock()

    def is_current(self, knowledge: Knowledge) -> bool:
        return knowledge is self._knowledge and self._versions() == self._seen

    def ranker(
        self,
        collection: str,
        snapshot: Snapshot,
        exhaustive: bool = False,
        progress: Callable[[int, int], None] | None = None,
    ) -> MatrixRanker | ClusterRanker:
        """A cluster names the candidates itself, if it keeps this model's vectors."""
        whole = unlimited(snapshot)
        if exhaustive or not isinstance(whole, ClusterSnapshot) or whole.index.control.model != version_of(self.model):
            return MatrixRanker(self._scorer(collection, whole, progress), snapshot, exhaustive)
        version = whole.index.name, whole.generation
        if not (kept := self._rarities.get(collection)) or kept[0] != version:
            kept = self._rarities[collection] = version, Rarities()
        return ClusterRanker(self.model, self.reader, collection, snapshot, whole, kept[1])

    def _scorer(self, collection: str, snapshot: Snapshot, progress: Callable[[int, int], None] | None) -> Scorer:
        """What is built here is kept and serves every caller, so the snapshot must see the whole collection."""

        def rows(keys: list[int]) -> Iterator[Batch]:
            if slow := len(keys) >= MANY_BATCHES * batch_rows(collection):
                _log.warning(f"Preparing {len(keys):,} {collection} for similar search. This is done once.")
            done = 0
            for batch in self.reader.batches(collection, keys, snapshot.bodies(keys)):
                yield batch
                done += len(batch.keys)
                if progress and slow:
                    progress(done, len(keys))

        version = type(snapshot), snapshot.generation, snapshot.stamp
        if (kept := self._scorers.get(collection)) and kept[0] == version:
            return kept[1]
        with self._building:
            if not (kept := self._scorers.get(collection)) or kept[0] != version:
                folder = self._folder / "cache" / f"similar-{collection}-{self.model.name}"
                kept = self._scorers[collection] = version, Scorer(open_index(folder, self.model, snapshot, rows))
            return kept[1]

    def _versions(self) -> dict[Path, tuple[int, int]]:
        versions = {}
        for path in self._watched:
            with suppress(OSError):
                status = path.stat()
                versions[path] = status.st_mtime_ns, status.st_size
        return versions
