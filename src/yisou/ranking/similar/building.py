"""Writes a matrix in three passes over its rows, holding only a batch of them at a time.

The first pass counts the terms, the second writes the weighted rows, and the third turns those into postings.
"""

import pickle
from collections.abc import Callable, Iterable, Iterator
from io import SEEK_END, BytesIO
from itertools import pairwise
from typing import IO

import msgspec
import numpy as np
import zstandard

from yisou.ranking.similar.coding import SEGMENT_SHIFT, Array, Batch, segment_lengths
from yisou.ranking.similar.matrix import (
    FEWEST_POSTINGS,
    HEADER_BYTES,
    LEVEL_STEP,
    LEVELS,
    Header,
    Matrix,
    read_matrix,
    spans,
    value_bits,
)
from yisou.ranking.similar.segments import MOST_SEGMENTS

Weigh = Callable[[Array, Array, int], Array]
"""Gives the IDF of terms from their frequencies in the new rows, and the number of those."""

POSTINGS_A_ROW = 300
"""Beyond this mean, the longest columns lose their lightest levels, which a query would seldom read."""
_LEAST_SHARE = 0.02
"""A column still keeps this share of the rows. With a quarter of it, recall falls fast."""
_HEAD_TERMS, _HEAD_STEPS = 2, 20
_CHUNK_ENTRIES = 1 << 18


def build_matrix(batches: Iterable[Batch], weigh: Weigh) -> Matrix:
    """In memory."""
    write_matrix(content := BytesIO(), BytesIO(), batches, weigh)
    return read_matrix(content.getbuffer())


def write_matrix(file: IO[bytes], spool: IO[bytes], batches: Iterable[Batch], weigh: Weigh) -> None:
    """Both files are empty, and open for writing and reading. `spool` holds the batches between two passes."""
    terms, frequencies, rows, sizes = _count(batches, spool)
    file.write(bytes(HEADER_BYTES))
    weighted = _Rows(file, terms, weigh(terms, frequencies, rows))
    spool.seek(0)
    for size in sizes:
        weighted.write(pickle.loads(zstandard.decompress(spool.read(size))))
    spool.truncate(0)
    header: Header = {"entries": (np.dtype(np.uint32).str, int(frequencies.sum()), HEADER_BYTES)}
    for name, array in (weighted.others() | {"terms": terms, "frequencies": frequencies}).items():
        file.write(bytes(-file.seek(0, SEEK_END) % 8))
        header[name] = array.dtype.str, len(array), file.tell()
        file.write(array.data)
    file.seek(0)
    file.write(msgspec.json.encode(header).ljust(HEADER_BYTES))


def _count(batches: Iterable[Batch], spool: IO[bytes]) -> tuple[Array, Array, int, list[int]]:
    """The terms, how many rows hold each, how many rows there are, and the size of each batch in the spool."""
    terms, frequencies, rows, sizes = [np.zeros(0, np.int64)], [np.zeros(0, np.int64)], 0, []

    def merge() -> None:
        distinct, places = np.unique(np.concatenate(terms), return_inverse=True)
        terms[:], frequencies[:] = [distinct], [np.bincount(places, np.concatenate(frequencies))]

    for batch in batches:
        sizes.append(spool.write(zstandard.compress(pickle.dumps(batch), 1)))
        rows += len(batch.keys)
        terms.append(batch.codes)
        frequencies.append(np.bincount(batch.places))
        if sum(map(len, terms)) > 8 * len(terms[0]):
            merge()
    merge()
    return terms[0], frequencies[0].astype(np.int32), rows, sizes


class _Rows:
    def __init__(self, file: IO[bytes], terms: Array, idf: Array) -> None:
        self._file, self._terms, self._idf = file, terms, idf
        self._bits = value_bits(len(terms))
        self._one = (1 << self._bits) - 1
        levels = np.log(np.arange(self._one + 1).clip(1) / self._one) / np.log(LEVEL_STEP) + 0.5
        self._level_of = levels.clip(max=LEVELS - 1).astype(np.uint8)
        self._first_columns = int(terms.searchsorted(1 << SEGMENT_SHIFT))
        self._cell_sizes = np.zeros(len(terms) * LEVELS + 1, np.uint32)
        self._by_row: list[tuple[Array, Array, Array, Array]] = []

    def write(self, batch: Batch) -> None:
        own_columns, places = self._terms.searchsorted(batch.codes), batch.places.astype(np.intp)
        segments = (np.arange(len(batch.keys)) * MOST_SEGMENTS).repeat(batch.lengths)
        segments += (batch.codes >> SEGMENT_SHIFT)[places]
        values = self._idf[own_columns].astype(np.float64)[places] * batch.counts
        values *= self._one / segment_lengths(segments, values)
        entries = (own_columns << self._bits).astype(np.uint32)[places] | np.rint(values).clip(1).astype(np.uint32)
        self._file.write(entries.data)
        cells, in_head, head = self._cells(entries, batch.lengths)
        np.add.at(self._cell_sizes, cells, np.uint32(1))
        heads = np.zeros(in_head.shape, np.uint32)
        heads[in_head] = head >> self._bits << 8 | (head & self._one) * _HEAD_STEPS // (self._one + 1) + 1
        self._by_row.append((batch.keys, batch.fields, batch.lengths, heads.view(np.uint64).ravel()))

    def others(self) -> dict[str, Array]:
        """The fields of `Matrix` that follow from the rows written."""
        keys, fields, lengths, heads = map(np.concatenate, zip(*self._by_row, strict=True))
        row_starts, slot_rows = np.append(0, lengths.cumsum()), heads.argsort(kind="stable")
        heads, counts = np.unique(heads, return_counts=True)
        heads = heads.view(np.uint32).reshape(-1, _HEAD_TERMS).T.ravel()
        posting_starts, postings = self._postings(row_starts, slot_rows.argsort())
        return {
            "keys": keys,
            "fields": fields,
            "idf": self._idf,
            "row_starts": row_starts,
            "head_columns": (heads >> 8).astype(np.intp),
            "head_values": (((heads & 255) - 0.5).clip(0) / _HEAD_STEPS).astype(np.float32),
            "head_counts": counts,
            "slot_rows": slot_rows.astype(np.int32),
            "posting_starts": posting_starts,
            "postings": postings,
        }

    def _cells(self, entries: Array, lengths: Array) -> tuple[Array, Array, Array]:
        """Each entry's column and level as one number, which is the last for a head's. Then the heads' entries."""
        places = (lengths.cumsum() - lengths)[:, None] + np.arange(_HEAD_TERMS)
        in_head = np.arange(_HEAD_TERMS) < lengths[:, None]
        in_head[in_head] = entries[places[in_head]] >> self._bits < self._first_columns
        cells = (entries >> self._bits).astype(np.intp) * LEVELS + self._level_of.take(entries & self._one)
        cells[places[in_head]] = len(self._cell_sizes) - 1
        return cells, in_head, entries[places[in_head]]

    def _postings(self, row_starts: Array, slots: Array) -> tuple[Array, Array]:
        sizes = self._cell_sizes[:-1].reshape(-1, LEVELS)
        heavier, room = sizes.cumsum(axis=1, dtype=np.uint32) - sizes, len(slots)
        least = max(FEWEST_POSTINGS, int(_LEAST_SHARE * len(slots)))
        while room > least and sizes.sum() > POSTINGS_A_ROW * len(slots):
            room = max(least, room * 3 // 4)
            sizes *= heavier < room
        self._cell_sizes[-1] = 0
        starts = np.zeros(len(self._cell_sizes), np.promote_types(np.uint32, np.min_scalar_type(sizes.sum())))
        sizes.cumsum(dtype=starts.dtype, out=starts[1:])
        postings, ends, is_posted = np.empty(starts[-1], np.uint32), starts.copy(), self._cell_sizes > 0
        for first, last, entries in self._chunks(row_starts):
            lengths = np.diff(row_starts[first : last + 1])
            cells = self._cells(entries, lengths)[0]
            posted = (cells << 32 | slots[first:last].repeat(lengths)).compress(is_posted[cells])
            posted.sort()
            (edges,) = np.diff(posted >> 32, prepend=-1).nonzero()
            cells, counts = posted[edges] >> 32, np.diff(edges, append=len(posted))
            postings[spans(ends[cells].astype(np.intp), counts)] = posted.astype(np.uint32)
            ends[cells] += counts.astype(ends.dtype)
        return starts, postings

    def _chunks(self, row_starts: Array) -> Iterator[tuple[int, int, Array]]:
        """The rows from a first up to a last, with their entries."""
        self._file.seek(HEADER_BYTES)
        firsts = row_starts.searchsorted(np.arange(0, row_starts[-1], _CHUNK_ENTRIES)).tolist()
        for first, last in pairwise([*firsts, len(row_starts) - 1]):
            yield first, last, np.frombuffer(self._file.read(4 * (row_starts[last] - row_starts[first])), np.uint32)
