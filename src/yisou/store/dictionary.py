"""The tables that hold what a folder has imported: the entries as they were read, not the result of merging them."""

import sqlite3
from hashlib import sha256

SCHEMA = """
CREATE TABLE IF NOT EXISTS sources (
    position INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE, count INTEGER NOT NULL, terms BLOB NOT NULL
);
CREATE TABLE IF NOT EXISTS revision (only INTEGER PRIMARY KEY CHECK (only = 1), digest TEXT NOT NULL)
"""


class DictionaryTables:
    """Within one transaction."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    def revision(self) -> str:
        """Empty before the first import. It chains the changes, so it never returns to an earlier value."""
        row = self._connection.execute("SELECT digest FROM revision").fetchone()
        return str(row[0]) if row else ""

    def counts(self) -> dict[str, int]:
        return dict(self._connection.execute("SELECT name, count FROM sources ORDER BY position"))

    def sources(self) -> dict[str, bytes]:
        """In the order of their first import."""
        return dict(self._connection.execute("SELECT name, terms FROM sources ORDER BY position"))

    def put(self, name: str, count: int, terms: bytes) -> None:
        changed = self._connection.execute(
            "INSERT INTO sources (name, count, terms) VALUES (?, ?, ?) ON CONFLICT (name) "
            "DO UPDATE SET count = excluded.count, terms = excluded.terms WHERE terms != excluded.terms",
            (name, count, terms),
        ).rowcount
        if changed:
            self._revise(name, terms)

    def drop(self, name: str) -> None:
        if self._connection.execute("DELETE FROM sources WHERE name = ?", (name,)).rowcount:
            self._revise(name, b"")

    def _revise(self, name: str, terms: bytes) -> None:
        digest = sha256(f"{self.revision()}\0{name}\0".encode() + terms).hexdigest()[:16]
        self._connection.execute("REPLACE INTO revision VALUES (1, ?)", (digest,))
