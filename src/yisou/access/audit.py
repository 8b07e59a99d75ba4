"""The audit log: who did what, and when."""

from collections import deque
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from datetime import date, datetime, timedelta
from time import time
from typing import Any

import msgspec
from msgspec import Struct

from yisou.access.keys import moment
from yisou.access.roles import Account
from yisou.errors import InputError
from yisou.store import Database

SCHEMA = """
CREATE TABLE IF NOT EXISTS audit (
    number INTEGER PRIMARY KEY, time REAL NOT NULL, account TEXT NOT NULL COLLATE NOCASE, role TEXT NOT NULL,
    address TEXT, action TEXT NOT NULL, refused INTEGER NOT NULL, details TEXT NOT NULL
)
"""
_BLANK = "[purged]"
_WHERE = """WHERE (:account IS NULL OR account = :account) AND (:action IS NULL OR action = :action)
    AND (:text IS NULL OR instr(details, :text)) AND (:since IS NULL OR time >= :since)
    AND (:until IS NULL OR time < :until)"""

Details = Mapping[str, object]


class AuditEntry(Struct, frozen=True):
    number: int
    time: datetime
    account: str
    role: str
    address: str | None
    action: str
    refused: bool
    details: dict[str, Any]
    """What was asked for, such as the query or the record's id."""


class AuditFilter(Struct, frozen=True):
    """A field that is empty lets every entry through."""

    account: str | None = None
    action: str | None = None
    text: str | None = None
    """Found anywhere in the details."""
    since: date | None = None
    until: date | None = None
    """Both days are included."""


class AuditLog:
    """No entry is ever deleted. One thread writes them, and those that wait together share a flush to the disk."""

    def __init__(self, database: Database) -> None:
        self._database, self._writer = database, ThreadPoolExecutor(1, "yisou-audit")
        self._waiting: deque[tuple[tuple[object, ...], Future[None]]] = deque()

    def write(
        self, account: Account, action: str, details: Details, address: str | None = None, *, refused: bool = False
    ) -> None:
        """The entry is on the disk when this returns. It raises `FolderError` otherwise."""
        self.submit(account, action, details, address, refused=refused).result()

    def submit(
        self, account: Account, action: str, details: Details, address: str | None = None, *, refused: bool = False
    ) -> Future[None]:
        """Like `write`, without waiting for it. The write cannot be cancelled."""
        try:
            what = msgspec.json.encode(details).decode()
        except (UnicodeError, RecursionError):
            raise InputError("the request holds a value that is not valid text, or is nested too deeply") from None
        written: Future[None] = Future()
        written.set_running_or_notify_cancel()
        self._waiting.append(((time(), account.name, account.role, address, action, refused, what), written))
        self._writer.submit(self._flush)
        return written

    def count(self, wanted: AuditFilter) -> int:
        with self._database.read() as connection:
            return int(connection.execute(f"SELECT count(*) FROM audit {_WHERE}", _values(wanted)).fetchone()[0])

    def entries(self, wanted: AuditFilter, limit: int | None = None, offset: int = 0) -> Iterator[AuditEntry]:
        """The newest first."""
        page = {"limit": -1 if limit is None else limit, "offset": offset}
        select = f"SELECT * FROM audit {_WHERE} ORDER BY number DESC LIMIT :limit OFFSET :offset"
        with self._database.read() as connection:
            for number, at, account, role, address, action, refused, details in connection.execute(
                select, _values(wanted) | page
            ):
                what = msgspec.json.decode(details)
                yield AuditEntry(number, moment(int(at)), account, role, address, action, bool(refused), what)

    def blank(self, quotes: Callable[[str], bool]) -> None:
        """Blanks each text in the details that `quotes` is true of. Who did what, and when, stays."""

        def blanked(value: Any) -> Any:
            if isinstance(value, dict):
                return {name: blanked(each) for name, each in value.items()}
            if isinstance(value, list):
                return [*map(blanked, value)]
            return _BLANK if isinstance(value, str) and quotes(value) else value

        with self._database.write() as connection:
            connection.create_function(
                "blanked", 1, lambda details: msgspec.json.encode(blanked(msgspec.json.decode(details))).decode()
            )
            connection.execute("UPDATE audit SET details = blanked(details) WHERE details != blanked(details)")

    def _flush(self) -> None:
        if not (batch := [self._waiting.popleft() for _ in range(len(self._waiting))]):
            return
        try:
            with self._database.write() as connection:
                connection.executemany(
                    "INSERT INTO audit VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)", [row for row, _ in batch]
                )
        except Exception as error:
            for _, written in batch:
                written.set_exception(error)
        else:
            for _, written in batch:
                written.set_result(None)


def _values(wanted: AuditFilter) -> dict[str, object]:
    bounds = {"since": _midnight(wanted.since, 0), "until": _midnight(wanted.until, 1)}
    return {name: value or None for name, value in msgspec.structs.asdict(wanted).items()} | bounds


def _midnight(day: date | None, days_later: int) -> float | None:
    if day is None:
        return None
    # Not every platform can tell the time of a day outside these years.
    within = min(max(day, date(1971, 1, 1)), date(2999, 1, 1)) + timedelta(days_later)
    return datetime(within.year, within.month, within.day).timestamp()
