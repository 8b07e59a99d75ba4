"""One collection's tantivy index."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import tantivy

from yisou.engine.tantivy_view import IndexView
from yisou.engine.tantivy_writer import SCHEMA, IndexWriter
from yisou.errors import FolderError

WRITER_HEAP_BYTES = 256_000_000


class TantivyIndex:
    def __init__(self, path: Path) -> None:
        self._path = path
        try:
            # tantivy opens the UTF-8 bytes of the name that it is given, whatever the locale.
            self._name = os.fsencode(path).decode()
        except UnicodeError:
            raise FolderError(
                f"an index cannot be kept in {path} under this locale; give the data folder an ASCII path"
            ) from None
        with self._explained():
            self._index = tantivy.Index(SCHEMA, self._name)
            self._index.config_reader("manual")
            self.view = IndexView(self._index)

    def reload(self) -> IndexView:
        with self._explained():
            self._index.reload()
            self.view = view = IndexView(self._index)
        return view

    @contextmanager
    def write(self) -> Iterator[IndexWriter]:
        """What the block has not committed is dropped."""
        with self._explained():
            # An open index knows only the files that it made itself, and would never delete another process's.
            index = tantivy.Index(SCHEMA, self._name)
            index.config_reader("manual")
            writer = index.writer(WRITER_HEAP_BYTES, num_threads=1)
            # A writer that was killed may have left a file under the name that the next commit needs.
            writer.garbage_collect_files()
        try:
            yield IndexWriter(writer, self._explained)
        except BaseException:
            with suppress(ValueError):
                writer.rollback()
                writer.garbage_collect_files()
            raise
        finally:
            # A merge that fails, as on a full disk, leaves the segments that it would have joined.
            with suppress(ValueError):
                writer.wait_merging_threads()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except ValueError as error:
            raise FolderError(
                f"the index in {self._path} failed ({error}); if the disk has room, run `yisou rebuild`"
            ) from error
