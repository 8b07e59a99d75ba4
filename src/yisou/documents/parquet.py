"""Reads Parquet, a few rows at a time."""

import io
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pyarrow
from pyarrow.parquet import ParquetFile

from yisou.documents.archives import File, read_bytes
from yisou.documents.reading import Batch, Reading
from yisou.documents.rows import Row, checked_header
from yisou.errors import InputError

LARGEST_ROW_GROUP_BYTES = 2_000_000_000
_FAULTS = pyarrow.ArrowException, OSError, ValueError, OverflowError, KeyError


def parquet_batches(file: File, reading: Reading) -> Iterator[Batch]:
    try:
        source = file if isinstance(file, Path) else io.BytesIO(read_bytes(file))
        table = ParquetFile(source, buffer_size=1 << 20, pre_buffer=False)
        sizes = [table.metadata.row_group(group).total_byte_size for group in range(table.num_row_groups)]
        names = [name.strip() for name in table.schema_arrow.names]
    except _FAULTS as error:
        raise InputError(f"{file}: not a Parquet file that can be read ({error})") from None
    with table:
        if max(sizes, default=0) > LARGEST_ROW_GROUP_BYTES:
            raise InputError(f"{file}: a row group may have at most {LARGEST_ROW_GROUP_BYTES:,} bytes")
        yield Batch(str(file), "Parquet", _rows(table, names, str(file)), checked_header(names, str(file)))


def _rows(table: ParquetFile, names: list[str], source: str) -> Iterator[Row]:
    # A group at a time, or Arrow keeps what it has read. A small batch bounds what a dictionary can expand to.
    groups = (table.iter_batches(64, [group], use_threads=False) for group in range(table.num_row_groups))
    rows = (row for group in groups for batch in group for row in zip(*map(_values, batch.columns), strict=True))
    try:
        for number, cells in enumerate(rows, 1):
            row = {name: cell for name, cell in zip(names, cells, strict=True) if cell is not None}
            if any(str(cell).strip() for cell in row.values()):
                yield f"{source}:{number}", row
    except _FAULTS as error:
        raise InputError(f"{source}: a damaged Parquet file ({error})") from None


def _values(column: Any) -> Any:
    """Python's times have no nanoseconds."""
    if pyarrow.types.is_timestamp(column.type) and column.type.unit == "ns":
        column = column.cast(pyarrow.timestamp("us", column.type.tz), safe=False)
    return column.to_pylist()
