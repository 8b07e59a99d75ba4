"""Files that appear whole or not at all."""

import io
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO


@contextmanager
def whole_file(path: Path) -> Iterator[IO[bytes]]:
    """A file for its owner alone. It takes the path once the block has ended, and leaves nothing if that fails."""
    descriptor, draft = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name[:20]}")
    try:
        with os.fdopen(descriptor, "wb") as file:
            yield file
            file.flush()
            os.fsync(descriptor)
        Path(draft).replace(path)
    finally:
        Path(draft).unlink(missing_ok=True)


@contextmanager
def whole_text_file(path: Path, encoding: str = "utf-8") -> Iterator[IO[str]]:
    """Line ends are written as they are given."""
    with whole_file(path) as file:
        text = io.TextIOWrapper(file, encoding, newline="")
        yield text
        text.detach()
