"""An open data folder: what every part of the library stands on."""

import os
import threading
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Self

from yisou.documents import as_collection
from yisou.engine import Engine, Entry, Snapshot, Writer
from yisou.engine.embedded import EmbeddedEngine
from yisou.engine.opensearch.binding import BINDING_FILE, Binding, read_binding
from yisou.errors import FolderError
from yisou.library.bodies import document_as_added
from yisou.library.knowledge import Knowledge, built_in_knowledge, cached_knowledge, keep_in_cache, stamp_of
from yisou.store import Database, create_folder, default_folder
from yisou.store.dictionary import SCHEMA as DICTIONARY_SCHEMA
from yisou.store.dictionary import DictionaryTables

if TYPE_CHECKING:
    from yisou.engine.opensearch.engine import ClusterEngine
    from yisou.engine.opensearch.vectors import Vectoriser
    from yisou.library.shared_dictionary import SharedDictionary


class _Superseded(FolderError):
    pass


class _Held(threading.local):
    """The knowledge under which this thread's open snapshots and writes began."""

    def __init__(self) -> None:
        self.stack: list[Knowledge] = []


class Core:
    """Safe to share among threads. The folder is created by the first write."""

    def __init__(self, path: str | PathLike[str] | None = None) -> None:
        self.path = Path(path or default_folder()).expanduser().absolute()
        if self.path.exists() and not self.path.is_dir():
            raise FolderError(f"{self.path} is a file, not a data folder")
        self._embedded = EmbeddedEngine(self.path, self._prepare)
        self._binding_file = self.path / BINDING_FILE
        self._clusters: dict[Binding, ClusterEngine] = {}
        self._databases: dict[str, Database] = {}
        self._dictionary_file = self.path / "dictionary.sqlite"
        self._knowledge: Knowledge | None = None
        self._loading, self._held = threading.Lock(), _Held()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._embedded.close()
        for cluster in self._clusters.values():
            cluster.close()
        for database in self._databases.values():
            database.close()

    @property
    def knowledge(self) -> Knowledge:
        """As the folder's dictionary now stands, whoever changed it. It holds still within a snapshot or a write."""
        return self._held.stack[-1] if self._held.stack else self._latest_knowledge()

    @property
    def _engine(self) -> Engine:
        return self._cluster or self._embedded

    @property
    def _cluster(self) -> "ClusterEngine | None":
        """Looked up each time, so that a running server follows a migration."""
        binding = read_binding(self.path) if os.access(self._binding_file, os.F_OK) else None
        return self._cluster_at(binding) if binding else None

    def _cluster_at(self, binding: Binding) -> "ClusterEngine":
        from yisou.engine.opensearch.engine import ClusterEngine

        if binding not in self._clusters:
            self._clusters.setdefault(binding, ClusterEngine(binding, self.path, self._prepare, self._vectoriser))
        return self._clusters[binding]

    def _vectoriser(self, stamp: str) -> "Vectoriser":
        from yisou.library.similar.cluster_vectors import DefaultVectors

        return DefaultVectors(lambda: self._knowledge_of(stamp))

    def _knowledge_of(self, stamp: str) -> Knowledge:
        if (knowledge := self.knowledge).stamp != stamp:
            raise _Superseded("the dictionary has just changed; try once more")
        return knowledge

    def _latest_knowledge(self) -> Knowledge:
        if (known := self._knowledge) and known.stamp == stamp_of(self._revision()):
            return known
        with self._loading:
            stamp = stamp_of(revision := self._revision())
            known = self._knowledge if self._knowledge and self._knowledge.stamp == stamp else None
            if not (known := known or cached_knowledge(self.path, stamp)):
                known = self._compile_knowledge() if revision else built_in_knowledge()
                keep_in_cache(self.path, "lexicon", known.stamp, known.compiled)
            self._knowledge = known
            return known

    def _compile_knowledge(self) -> Knowledge:
        from yisou.library.term_sources import compile_dictionary

        with self._dictionary().read() as connection:
            return compile_dictionary(DictionaryTables(connection))[0]

    def _revision(self) -> str:
        if cluster := self._cluster:
            return cluster.revision()
        if not self._has_dictionary():
            return ""
        with self._dictionary().read() as connection:
            return DictionaryTables(connection).revision()

    def _has_dictionary(self) -> bool:
        return "dictionary" in self._databases or self._dictionary_file.exists() or bool(self._cluster)

    def _dictionary(self) -> "Database | SharedDictionary":
        if cluster := self._cluster:
            from yisou.library.shared_dictionary import SharedDictionary

            return SharedDictionary(cluster, self.path)
        return self._database("dictionary", DICTIONARY_SCHEMA)

    @contextmanager
    def _holding_knowledge(self) -> Iterator[Knowledge]:
        stack, knowledge = self._held.stack, self.knowledge
        stack.append(knowledge)
        try:
            yield knowledge
        finally:
            stack.remove(knowledge)

    @contextmanager
    def _snapshot(self, collection: str) -> Iterator[Snapshot]:
        """The collection as it stands, brought up to date first if another lexicon or analyser indexed it."""
        if not self.path.is_dir():
            raise FolderError(f"there is no data folder at {self.path}; create one with `yisou add`")
        while True:
            engine = self._engine
            with self._holding_knowledge() as knowledge, engine.snapshot(as_collection(collection)) as snapshot:
                if engine is not self._engine:
                    continue
                if snapshot.stamp in ("", knowledge.stamp):
                    yield snapshot
                    return
            with self._writer(collection):
                pass
            if self._held.stack:
                # An enclosing snapshot goes on seeing the folder as it was.
                raise FolderError(f"{collection} had to be analysed again; try once more")

    @contextmanager
    def _writer(self, collection: str) -> Iterator[Writer]:
        create_folder(self.path)
        while True:
            with ExitStack() as stack:
                knowledge, engine = stack.enter_context(self._holding_knowledge()), self._engine
                try:
                    writer = stack.enter_context(engine.write(as_collection(collection), knowledge.stamp))
                except _Superseded:
                    if len(self._held.stack) > 1:
                        raise
                    continue
                yield writer
                if engine is not self._engine:
                    raise FolderError(f"{self.path} has just been migrated; nothing was changed, so try once more")
                return

    def _database(self, name: str, schema: str) -> Database:
        """A SQLite file of the folder that is apart from the documents, so that an import never blocks it."""
        if name not in self._databases:
            create_folder(self.path)
            self._databases.setdefault(name, Database(self.path / f"{name}.sqlite", schema))
        return self._databases[name]

    def _prepare(self, collection: str, bodies: Iterable[bytes]) -> Iterator[Entry]:
        from yisou.library.parallel import make_entries

        # The engine calls this under its lock, so one who waited there cannot index back to an older dictionary.
        if (knowledge := self.knowledge).stamp != stamp_of(self._revision()):
            raise _Superseded("the dictionary has just changed; try once more")
        return make_entries(knowledge, collection, map(document_as_added, bodies))
