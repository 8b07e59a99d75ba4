"""The engine in the data folder: SQLite keeps the documents, and tantivy finds them.

The two cannot commit together. SQLite commits first, and is the truth. Each index commit records the generation that it
reflects, and an index found behind is brought up to date from SQLite before anything reads it.
"""

import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from shutil import disk_usage, rmtree

from yisou.engine.conditions import EVERYTHING, Condition
from yisou.engine.port import Boost, Column, Entry, Found, Prepare, Snapshot, Writer
from yisou.engine.tantivy_files import damaged_files
from yisou.engine.tantivy_index import WRITER_HEAP_BYTES, TantivyIndex
from yisou.engine.tantivy_view import IndexView
from yisou.engine.tantivy_writer import IndexWriter
from yisou.errors import FolderError
from yisou.store import Database, create_folder
from yisou.store.documents import SCHEMA, DocumentTables

WRITER_WAIT_SECONDS = 60
_RETRY_SECONDS = 0.02
_INDEX_BYTES_A_CHARACTER = 16
_SPARE_BYTES = 1_000_000


class EmbeddedSnapshot:
    def __init__(self, tables: DocumentTables, view: IndexView) -> None:
        self._tables, self._view = tables, view
        self.generation, self.stamp = tables.generation, tables.stamp

    def top(self, condition: Condition, boosts: Sequence[Boost], limit: int | None) -> Found:
        return self._view.top(condition, boosts, limit)

    def count(self, condition: Condition) -> int:
        return self._view.count(condition)

    def columns(self, condition: Condition, names: Sequence[Column]) -> list[list[int]]:
        return self._view.columns(condition, names)

    def key_of(self, document_id: str) -> int | None:
        found = self._tables.find(document_id)
        return found[0] if found else None

    def digests(self, keys: Sequence[int]) -> list[tuple[str, bytes]]:
        return self._tables.digests(keys)

    def bodies(self, keys: Sequence[int]) -> Iterator[bytes]:
        return self._tables.bodies(keys)

    def changes(self, since: int) -> tuple[list[int], list[int]]:
        return self._tables.changes(since)


class EmbeddedWriter:
    def __init__(self, tables: DocumentTables, index: IndexWriter) -> None:
        self.tables, self.index = tables, index
        self.replaced = 0

    def put(self, entry: Entry) -> bool:
        key, generation = self.tables.find(entry.id) or (None, None)
        if key:
            self.index.remove(key)
            self.replaced += 1
        self.index.add(self.tables.put(key, entry.id, entry.digest, entry.body), entry)
        return generation != self.tables.generation

    def remove(self, document_id: str) -> bool:
        if found := self.tables.find(document_id):
            self.tables.remove(found[0])
            self.index.remove(found[0])
        return bool(found)


class EmbeddedEngine:
    def __init__(self, folder: Path, prepare: Prepare) -> None:
        self._folder, self._prepare = folder, prepare
        self._database = Database(folder / "documents.sqlite", SCHEMA)
        self._indexes: dict[str, TantivyIndex] = {}

    @contextmanager
    def snapshot(self, collection: str) -> Iterator[Snapshot]:
        while True:
            with self._database.read() as connection:
                tables, index = DocumentTables(connection, collection), self._index(collection)
                view = index.view if index.view.generation == tables.generation else index.reload()
                if view.generation == tables.generation:
                    yield EmbeddedSnapshot(tables, view)
                    return
            # A writer is between its two commits, or died there.
            with self._lock(wait_seconds=0) as held:
                if held:
                    self._catch_up(collection)
                else:
                    time.sleep(_RETRY_SECONDS)

    @contextmanager
    def write(self, collection: str, stamp: str) -> Iterator[Writer]:
        with self._exclusively():
            with self._database.read() as connection:
                stale = DocumentTables(connection, collection).stamp not in ("", stamp)
            if stale:
                self._make_again(collection, stamp)
            self._catch_up(collection)
            with self._generation(collection, stamp) as writer:
                yield writer

    def rebuild(self, collection: str, stamp: str) -> None:
        with self._exclusively():
            if any(damaged_files(self._index_folder(collection))):
                self._discard_index(collection)
            self._make_again(collection, stamp)
            self._database.scrub()

    def check(self, collection: str) -> list[str]:
        folder = self._index_folder(collection)
        with self._exclusively():
            damaged = list(damaged_files(folder)) if (folder / "meta.json").exists() else []
        if damaged:
            return [f"{folder / name} is damaged; run `yisou rebuild`" for name in damaged]
        with self.snapshot(collection) as snapshot:
            same = sorted(snapshot.columns(EVERYTHING, ["key"])[0]) == snapshot.changes(0)[0]
        return [] if same else [f"the index of {collection} does not hold the stored documents; run `yisou rebuild`"]

    def close(self) -> None:
        self._database.close()
        self._indexes.clear()

    def _make_again(self, collection: str, stamp: str) -> None:
        with self._generation(collection, stamp) as writer:
            writer.index.clear()
            for entry in self._prepare(collection, writer.tables.bodies(writer.tables.changes(0)[0])):
                writer.put(entry)

    @contextmanager
    def _generation(self, collection: str, stamp: str) -> Iterator[EmbeddedWriter]:
        # It has a connection of its own, so that this thread can go on reading what was last committed.
        with self._index(collection).write() as index, closing(Database(self._database.path, SCHEMA)) as database:
            with database.write() as connection:
                tables = DocumentTables(connection, collection)
                tables.begin_generation(stamp)
                yield EmbeddedWriter(tables, index)
                # Once SQLite has committed, nothing can be read until the index has too.
                if (
                    disk_usage(self._folder).free
                    < min(_INDEX_BYTES_A_CHARACTER * index.characters, WRITER_HEAP_BYTES) + _SPARE_BYTES
                ):
                    raise FolderError(f"the disk of {self._folder} is full; nothing was changed")
            index.commit(tables.generation)

    def _catch_up(self, collection: str) -> None:
        """Needs the lock."""
        with self._database.read() as connection:
            tables, indexed = DocumentTables(connection, collection), self._index(collection).reload().generation
            if indexed == tables.generation:
                return
            if indexed > tables.generation:
                # The SQLite file was put back from a copy.
                self._discard_index(collection)
                indexed = 0
            written, removed = tables.changes(indexed)
            with self._index(collection).write() as writer:
                for key in (*written, *removed) if indexed else ():
                    writer.remove(key)
                for key, entry in zip(written, self._prepare(collection, tables.bodies(written)), strict=True):
                    writer.add(key, entry)
                writer.commit(tables.generation)

    def _index(self, collection: str) -> TantivyIndex:
        if collection not in self._indexes:
            create_folder(self._folder / "index")
            create_folder(self._index_folder(collection))
            self._indexes[collection] = TantivyIndex(self._index_folder(collection))
        return self._indexes[collection]

    def _index_folder(self, collection: str) -> Path:
        return self._folder / "index" / collection

    def _discard_index(self, collection: str) -> None:
        """Without its list of files, what is left of an index is no index."""
        self._indexes.pop(collection, None)
        (self._index_folder(collection) / "meta.json").unlink(missing_ok=True)
        rmtree(self._index_folder(collection), ignore_errors=True)

    @contextmanager
    def _exclusively(self) -> Iterator[None]:
        create_folder(self._folder)
        with self._lock(WRITER_WAIT_SECONDS) as held:
            if not held:
                raise FolderError(f"another process is writing to {self._folder}; try again when it has finished")
            yield

    @contextmanager
    def _lock(self, wait_seconds: float) -> Iterator[bool]:
        """One writer at a time, across threads and processes. The system frees the lock of one that dies."""
        from filelock import FileLock, Timeout

        lock = FileLock(self._folder / "writer.lock")
        try:
            lock.acquire(wait_seconds)
        except Timeout:
            yield False
            return
        try:
            yield True
        finally:
            lock.release()
