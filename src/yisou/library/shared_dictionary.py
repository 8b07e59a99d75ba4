"""The dictionary of a folder that is bound to a cluster: the same tables, kept there as one record."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from yisou.documents import COLLECTIONS
from yisou.engine import Entry
from yisou.engine.opensearch.rebuilding import Maker
from yisou.library.bodies import document_as_added
from yisou.library.knowledge import cached_knowledge, stamp_of
from yisou.library.parallel import make_entries
from yisou.library.similar.cluster_vectors import DefaultVectors
from yisou.library.term_sources import compile_dictionary
from yisou.store.dictionary import SCHEMA, DictionaryTables

if TYPE_CHECKING:
    from yisou.engine.opensearch.engine import ClusterEngine


class SharedDictionary:
    """Has the `read` and `write` of a `Database`."""

    def __init__(self, cluster: "ClusterEngine", folder: Path) -> None:
        self._cluster, self._folder = cluster, folder

    @contextmanager
    def read(self) -> Iterator[sqlite3.Connection]:
        with closing(sqlite3.connect(":memory:")) as connection:
            connection.executescript(SCHEMA)
            if content := self._cluster.dictionary():
                fill_tables(connection, content)
            yield connection

    @contextmanager
    def write(self) -> Iterator[sqlite3.Connection]:
        """Other folders see the change only once every collection has been analysed again."""
        with self.read() as connection:
            tables = DictionaryTables(connection)
            before = tables.revision()
            self._cluster.require_stamp(COLLECTIONS, stamp_of(before))
            yield connection
            if (after := tables.revision()) == before:
                return
            knowledge = cached_knowledge(self._folder, stamp_of(after)) or compile_dictionary(tables)[0]

            def prepare(collection: str, bodies: Iterable[bytes]) -> Iterator[Entry]:
                return make_entries(knowledge, collection, map(document_as_added, bodies))

            maker = Maker(knowledge.stamp, prepare, DefaultVectors(lambda: knowledge))
            self._cluster.publish(dump_tables(connection), (before, after), COLLECTIONS, maker)


def dump_tables(connection: sqlite3.Connection) -> bytes:
    return msgspec.msgpack.encode(
        {name: connection.execute(f"SELECT * FROM {name}").fetchall() for name in _names(connection)}
    )


def fill_tables(connection: sqlite3.Connection, dumped: bytes) -> None:
    """In place of the rows that they have."""
    rows = msgspec.msgpack.decode(dumped)
    for name in _names(connection):
        connection.execute(f"DELETE FROM {name}")
        for row in rows.get(name, ()):
            connection.execute(f"INSERT INTO {name} VALUES ({', '.join('?' * len(row))})", row)


def _names(connection: sqlite3.Connection) -> list[str]:
    return [name for (name,) in connection.execute("SELECT name FROM sqlite_master WHERE type = 'table'")]
