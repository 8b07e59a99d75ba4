"""Binding a data folder to a cluster, and moving it."""

import logging
from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from yisou.documents import COLLECTIONS, Collection
from yisou.engine import EVERYTHING, Engine
from yisou.engine.opensearch.binding import Binding
from yisou.errors import FolderError, InputError
from yisou.library.knowledge import stamp_of
from yisou.library.maintenance import Maintenance
from yisou.store import create_folder
from yisou.store.dictionary import SCHEMA as DICTIONARY_SCHEMA

if TYPE_CHECKING:
    from yisou.engine.opensearch.engine import ClusterEngine

SHARDS, REPLICAS = 4, 1
_MOST_SHARDS = 1024


class Clusters(Maintenance):
    @property
    def cluster(self) -> Binding | None:
        """Where the documents are, unless they are in the folder."""
        return cluster.binding if (cluster := self._cluster) else None

    def bind(self, cluster: Binding, *, shards: int = SHARDS, replicas: int = REPLICAS) -> None:
        """Binds a folder that has no documents. It joins those that the cluster has under that name, if any.

        `shards` and `replicas` apply only to indexes that have yet to be made.
        """
        if (bound := self.cluster) and bound.name != cluster.name:
            raise FolderError(f"{self.path} is bound to {bound.name} already; use a new folder")
        if not bound and (self._revision() or self._has_documents()):
            raise FolderError(f"{self.path} has documents or a dictionary; move them with `yisou migrate`")
        self._join(cluster, shards, replicas)
        create_folder(self.path)
        self._drop_caches()
        cluster.save(self.path)

    def migrate(
        self, cluster: Binding | None, *, shards: int = SHARDS, replicas: int = REPLICAS
    ) -> dict[Collection, int]:
        """Moves the documents and the dictionary to a cluster or, with None, into the folder. Returns the counts.

        The folder changes over only when the copy has been verified. A cluster keeps its documents.
        """
        from yisou.library.migration import copy_collection
        from yisou.library.shared_dictionary import SharedDictionary, dump_tables, fill_tables

        if bool(cluster) == bool(self.cluster):
            raise FolderError(f"the documents of {self.path} are {'in a cluster' if cluster else 'in it'} already")
        for collection in COLLECTIONS:
            with self._snapshot(collection):
                pass
        with self._holding_knowledge() as knowledge:
            source, revision = self._engine, self._revision()
            with self._dictionary().read() as connection:
                dictionary = dump_tables(connection)
            target: Engine
            if cluster:
                target = joined = self._join(cluster, shards, replicas)
                if joined.revision() != revision:
                    if joined.revision() or any(_count(joined, collection) for collection in COLLECTIONS):
                        raise FolderError(f"the cluster has another dictionary under {cluster.name}; give a new --name")
                    with SharedDictionary(joined, self.path).write() as connection:
                        fill_tables(connection, dictionary)
            else:
                target = self._embedded
                self._empty_embedded()
                with self._database("dictionary", DICTIONARY_SCHEMA).write() as connection:
                    fill_tables(connection, dictionary)
            copied = {name: copy_collection(knowledge, name, source, target) for name in COLLECTIONS}
            # The caches know documents by the old engine's keys. One that cannot be deleted stops the move here.
            self._drop_caches()
            # The embedded engine's writers wait here, and then find that the folder has moved.
            with self._embedded.write(COLLECTIONS[0], knowledge.stamp):
                for name, (generation, _) in copied.items():
                    with source.snapshot(name) as snapshot:
                        if snapshot.generation != generation or self._revision() != revision:
                            raise FolderError(
                                f"{name} changed during the migration; stop the writers, and run it again"
                            )
                if cluster:
                    cluster.save(self.path)
                else:
                    self._binding_file.unlink()
        if cluster:
            self._empty_embedded()
        self._drop_caches()
        return {name: count for name, (_, count) in copied.items()}

    def backup(self, file: str | PathLike[str]) -> None:
        super().backup(file)
        if cluster := self.cluster:
            logging.getLogger("yisou").warning(
                f"The documents and the dictionary are not in this backup: take a snapshot of {cluster.name}-* too."
            )

    def rebuild(self) -> None:
        super().rebuild()
        if self.cluster:
            self._empty_embedded()

    def check(self) -> list[str]:
        faults = super().check()
        if self.cluster and self._has_documents():
            faults.append("a migration left a copy of documents in the folder; run `yisou rebuild`")
        return faults

    def _join(self, binding: Binding, shards: int, replicas: int) -> "ClusterEngine":
        if not 1 <= shards <= _MOST_SHARDS or replicas < 0:
            raise InputError(f"there must be from 1 to {_MOST_SHARDS:,} shards, and 0 or more replicas")
        cluster = self._cluster_at(binding)
        cluster.create(COLLECTIONS, stamp_of(""), shards, replicas)
        cluster.require_stamp(COLLECTIONS, stamp_of(cluster.revision()))
        return cluster

    def _has_documents(self) -> bool:
        return (self.path / "documents.sqlite").exists() and any(_count(self._embedded, name) for name in COLLECTIONS)

    def _empty_embedded(self) -> None:
        """A copy that is left behind would be beyond the reach of a purge. The files stay: they may be open."""
        for collection in COLLECTIONS if self._has_documents() else ():
            with self._embedded.snapshot(collection) as snapshot:
                ids, stamp = [each for each, _ in snapshot.digests(snapshot.changes(0)[0])], snapshot.stamp
            if ids:
                with self._embedded.write(collection, stamp) as writer:
                    for document_id in ids:
                        writer.remove(document_id)
                self._embedded.rebuild(collection, stamp)


def cluster_at(
    urls: str | Iterable[str], name: str = "yisou", ca_file: str | PathLike[str] | None = None, allow_http: bool = False
) -> Binding:
    """`urls` are those of one or more nodes. A string may list them with commas."""
    listed = [url for each in ([urls] if isinstance(urls, str) else urls) for url in each.split(",")]
    authority = str(Path(ca_file).expanduser().absolute()) if ca_file else None
    return Binding(tuple(url.strip().rstrip("/") for url in listed), name, authority, allow_http)


def _count(engine: Engine, collection: str) -> int:
    with engine.snapshot(collection) as snapshot:
        return snapshot.count(EVERYTHING)
