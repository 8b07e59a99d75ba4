"""Some documents' vectors, by document and by term, in one file that is mapped into memory."""

import mmap
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np

from yisou.ranking.similar.coding import Array

LEVELS = 24
LEVEL_STEP = 0.85
LEVEL_VALUES = (LEVEL_STEP ** np.arange(LEVELS)).astype(np.float32)
"""Postings are grouped by the nearest of these to their component, so that a search can read the heavy ones alone."""
FEWEST_POSTINGS = 1000
"""A column with no more postings than this keeps them all."""
HEADER_BYTES = 1024
Header = dict[str, tuple[str, int, int]]
"""Each array's type, length and offset."""


class Matrix(NamedTuple):
    """Each segment of each row has length 1, or is empty."""

    keys: Array
    """Rising."""
    fields: Array
    terms: Array
    """The code of each column, rising."""
    frequencies: Array
    """How many rows hold each column."""
    idf: Array
    """What each column was weighted by."""
    row_starts: Array
    entries: Array
    """A column in the high bits, and in the low `value_bits` its component, as parts of the highest such number."""
    head_columns: Array
    head_values: Array
    head_counts: Array
    """A row's head is its first two components in the first segment, rounded. These three list the distinct heads.

    The default model's first segment is the department: heavy, and shared by too many rows to read as postings.
    """
    slot_rows: Array
    """The rows in the order of their heads. A place in this order is a slot."""
    posting_starts: Array
    """Of each level of each column."""
    postings: Array
    """Slots, for the components outside the heads. Of long rows, a common term has them only where it is heaviest."""


def value_bits(columns: int) -> int:
    """What is left of an entry's 32 bits beside a column's number, up to 16."""
    return min(16, 32 - columns.bit_length())


def spans(starts: Array, lengths: Array) -> Array:
    """The positions in each of these stretches, one stretch after another."""
    positions: Array = (starts - (lengths.cumsum() - lengths)).repeat(lengths)
    positions += np.arange(len(positions))
    return positions


def read_matrix(content: memoryview | mmap.mmap) -> Matrix:
    """Raises ValueError or TypeError if the content is cut short or is something else."""
    header = msgspec.json.decode(content[:HEADER_BYTES], type=Header)
    return Matrix(**{name: np.frombuffer(content, *place) for name, place in header.items()})


def map_matrix(path: Path) -> Matrix:
    with path.open("rb") as file:
        return read_matrix(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
