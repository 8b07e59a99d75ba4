"""A SQLite file of the data folder, with a connection for each thread."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, suppress
from pathlib import Path
from weakref import WeakSet, finalize

from yisou.errors import FolderError

FORMAT_VERSION = 1
WAIT_SECONDS = 60


class _Held:
    """A thread's connection. It closes when the thread ends, as a server's threads come and go."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self.connection, self.close = connection, finalize(self, connection.close)
        # At exit, another thread may still be using it.
        self.close.atexit = False


class Database:
    """What a `write` block has done survives a crash once the block ends, and none of it before.

    Blocks nest: an inner one is part of the outer one's transaction. The file is created by the first connection.
    With no `schema`, it is taken as it is, so a file whose maker died is left for its owner to finish.
    """

    def __init__(self, path: Path, schema: str = "") -> None:
        self.path, self._schema = path, schema
        self._local = threading.local()
        self._held: WeakSet[_Held] = WeakSet()

    def connect(self) -> sqlite3.Connection:
        """A new connection, which the caller closes."""
        with self._explained(), ExitStack() as on_failure:
            # The folder may be one that others can enter. SQLite gives its logs the same mode.
            with suppress(OSError):
                self.path.touch(0o600, exist_ok=False)
            connection = sqlite3.connect(self.path, WAIT_SECONDS, isolation_level=None, check_same_thread=False)
            on_failure.callback(connection.close)
            version = connection.execute("PRAGMA user_version").fetchone()[0]
            if version > FORMAT_VERSION:
                raise FolderError(f"{self.path} has format {version}, from a newer yisou; upgrade yisou to open it")
            connection.executescript("PRAGMA synchronous = FULL; PRAGMA journal_size_limit = 16000000")
            if version == 0 and self._schema:
                self._create(connection)
            on_failure.pop_all()
        return connection

    def read(self) -> AbstractContextManager[sqlite3.Connection]:
        """One unchanging view of the file. It never waits for a writer."""
        return self._transaction("BEGIN")

    def write(self) -> AbstractContextManager[sqlite3.Connection]:
        return self._transaction("BEGIN IMMEDIATE")

    def copy_to(self, path: Path) -> None:
        """The file as of one moment, without its deleted text."""
        with self._explained(), closing(self.connect()) as connection:
            connection.execute("VACUUM INTO ?", (str(path),))
        with closing(sqlite3.connect(path)) as copy:
            copy.execute("PRAGMA journal_mode = WAL")

    def scrub(self) -> None:
        """Rewrites the file and empties its log, in both of which SQLite leaves deleted text."""
        with self._explained(), closing(self.connect()) as connection:
            connection.execute("VACUUM")
            if connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
                raise FolderError(
                    f"{self.path} is being read, so deleted text is still in its log; run `yisou rebuild`"
                )

    def close(self) -> None:
        for held in list(self._held):
            held.close()
        self._local = threading.local()

    def _create(self, connection: sqlite3.Connection) -> None:
        from filelock import FileLock

        # Of two connections that change the journal mode at once, SQLite refuses one without waiting.
        with FileLock(self.path.with_name("schema.lock"), WAIT_SECONDS):
            connection.execute("PRAGMA journal_mode = WAL")
            connection.executescript(f"BEGIN IMMEDIATE; {self._schema}; PRAGMA user_version = {FORMAT_VERSION}; COMMIT")

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[sqlite3.Connection]:
        if not hasattr(self._local, "held"):
            self._local.held = _Held(self.connect())
            self._held.add(self._local.held)
        connection: sqlite3.Connection = self._local.held.connection
        if connection.in_transaction:
            yield connection
            return
        with self._explained(), connection:
            connection.execute(begin)
            yield connection

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            if isinstance(error, sqlite3.ProgrammingError | sqlite3.IntegrityError):
                raise
            raise FolderError(f"{self.path}: {error}") from error
