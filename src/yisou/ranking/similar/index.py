"""A collection's vectors as a few matrices, each holding what was written after the one before it.

A write adds a small matrix, and small ones are merged into the larger before them once they reach a tenth of its size.
Document frequencies are always those of the collection as it stands, whatever they were when a matrix was made.
"""

import os
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import NamedTuple

import numpy as np

from yisou.engine import Snapshot
from yisou.errors import FolderError
from yisou.ranking.similar.building import Weigh, build_matrix, write_matrix
from yisou.ranking.similar.coding import SEGMENT_SHIFT, Array, Batch
from yisou.ranking.similar.matrix import Matrix, map_matrix, spans, value_bits
from yisou.ranking.similar.segments import Model, source_digest
from yisou.store import create_folder

_GROWTH = 10
_SMALLEST_KEPT = 200
"""A matrix of fewer rows is made again at the next write."""


def inverse_document_frequency(frequencies: Array, documents: int) -> Array:
    """Above 0 even for a term that every document holds, and finite for one that none does."""
    idf: Array = np.log((documents + 1) / (frequencies + 0.5)).astype(np.float32)
    return idf


def locate(rising: Array, wanted: Array) -> tuple[Array, Array]:
    """Which of `wanted` are in `rising`, as positions in the one and in the other."""
    places = rising.searchsorted(wanted)
    (found,) = (rising.take(places, mode="clip") == wanted).nonzero() if len(rising) else (places[:0],)
    return found, places[found]


class Part(NamedTuple):
    matrix: Matrix
    gone: Array
    """The rows that have been removed or replaced."""
    frequencies: Array
    """Without those rows."""

    @classmethod
    def of(cls, matrix: Matrix, changed: Sequence[int]) -> "Part":
        _, gone = locate(matrix.keys, np.array(changed, np.int64))
        if not len(gone):
            return cls(matrix, gone, matrix.frequencies)
        starts = matrix.row_starts[gone]
        columns = matrix.entries[spans(starts, matrix.row_starts[gone + 1] - starts)] >> value_bits(len(matrix.terms))
        return cls(matrix, gone, matrix.frequencies - np.bincount(columns, minlength=len(matrix.terms)))


class Index:
    """Never changes, so threads share it."""

    def __init__(self, model: Model, parts: list[Part]) -> None:
        self.model, self.parts = model, parts
        self.size = sum(len(part.matrix.keys) - len(part.gone) for part in parts)
        self._takes_idf = np.array([each.idf for each in model.texts])

    def idf(self, terms: Array, more: Array | int = 0, more_documents: int = 0) -> Array:
        """Of these term codes, in the collection together with some documents that the index does not hold yet."""
        frequencies = np.zeros(len(terms), np.int64) + more
        for part in self.parts:
            found, columns = locate(part.matrix.terms, terms)
            frequencies[found] += part.frequencies[columns]
        idf = inverse_document_frequency(frequencies, self.size + more_documents)
        return np.where(self._takes_idf[terms >> SEGMENT_SHIFT], idf, np.float32(1))


def open_index(folder: Path, model: Model, snapshot: Snapshot, rows: Callable[[list[int]], Iterable[Batch]]) -> Index:
    """The snapshot's index, from the files in `folder`, and from `rows` for the keys that those lack."""
    plan = _plan(folder, model, snapshot)
    if not plan.written and not plan.removed:
        return Index(model, plan.parts)
    from filelock import FileLock

    try:
        create_folder(folder)
        # Of several processes, one builds and the others find its file.
        with FileLock(folder / "building.lock"):
            plan = _plan(folder, model, snapshot)
            parts = plan.parts
            if plan.written:
                _write(plan.path, rows(plan.written), Index(model, parts).idf)
                parts = [*parts, Part.of(map_matrix(plan.path), [])]
            for stale in set(folder.glob("*.bin")) - {*plan.kept, plan.path}:
                # Windows keeps a file that is still mapped. A later write deletes it.
                with suppress(OSError):
                    stale.unlink()
            return Index(model, parts)
    except (OSError, FolderError):
        # The files only save time, so a folder that cannot take them still answers.
        index = Index(model, plan.parts)
        added = [Part.of(build_matrix(rows(plan.written), index.idf), [])] if plan.written else []
        return Index(model, plan.parts + added)


class _Plan(NamedTuple):
    kept: list[Path]
    parts: list[Part]
    written: list[int]
    removed: list[int]
    """These two are the keys that have changed since the last of the files that are kept."""
    path: Path
    """For the matrix of those written."""


def _plan(folder: Path, model: Model, snapshot: Snapshot) -> _Plan:
    prefix = f"{snapshot.stamp}-{model.fingerprint}-{source_digest('matrix.py', 'building.py')}"
    chain = _stored(folder, prefix, snapshot.generation)
    while True:
        since = chain[-1][0] if chain else 0
        written, removed = snapshot.changes(since)
        size, changed = len(chain[-1][2].keys) if chain else 0, len(written) + len(removed)
        if not chain or not changed or size >= max(_SMALLEST_KEPT, _GROWTH * changed):
            break
        chain.pop()
    parts = [Part.of(matrix, [key for keys in snapshot.changes(at) for key in keys]) for at, _, matrix in chain]
    path = folder / f"{prefix}-{since}-{snapshot.generation}.bin"
    return _Plan([each for _, each, _ in chain], parts, written, removed, path)


def _write(path: Path, batches: Iterable[Batch], weigh: Weigh) -> None:
    """A reader sees the whole file or none. What a killed build left is written over."""
    unfinished = path.with_name("building.tmp")
    try:
        unfinished.touch(0o600)
        with unfinished.open("w+b") as file, TemporaryFile(dir=path.parent) as spool:
            write_matrix(file, spool, batches, weigh)
            file.flush()
            os.fsync(file.fileno())
        unfinished.replace(path)
    finally:
        unfinished.unlink(missing_ok=True)


def _stored(folder: Path, prefix: str, newest: int) -> list[tuple[int, Path, Matrix]]:
    """The files that follow one another from generation 0, each with the generation that it reaches."""
    chain: list[tuple[int, Path, Matrix]] = []
    while True:
        files = folder.glob(f"{prefix}-{chain[-1][0] if chain else 0}-*.bin")
        try:
            reaches = ((int(path.stem.rpartition("-")[2]), path) for path in files)
            generation, path = max(each for each in reaches if each[0] <= newest)
            chain.append((generation, path, map_matrix(path)))
        except (OSError, ValueError, TypeError):
            return chain
