"""Accounts and their passwords, and the settings."""

import unicodedata
from collections.abc import Mapping
from contextlib import AbstractContextManager
from functools import cache
from sqlite3 import Connection
from typing import TYPE_CHECKING, Any

import msgspec
from msgspec.structs import asdict, replace

from yisou.access.roles import Account, Role
from yisou.access.settings import Settings
from yisou.errors import InputError
from yisou.patterns import deferred
from yisou.store import Database

if TYPE_CHECKING:
    from argon2 import PasswordHasher

SCHEMA = """
CREATE TABLE IF NOT EXISTS accounts (name TEXT PRIMARY KEY COLLATE NOCASE, account BLOB NOT NULL, password TEXT);
CREATE TABLE IF NOT EXISTS keys (
    digest BLOB PRIMARY KEY, id TEXT UNIQUE NOT NULL, kind TEXT NOT NULL, account TEXT NOT NULL COLLATE NOCASE,
    label TEXT NOT NULL, made INTEGER NOT NULL, used INTEGER, expires INTEGER NOT NULL
);
CREATE TABLE IF NOT EXISTS settings (one INTEGER PRIMARY KEY, settings BLOB NOT NULL)
"""
SHORTEST_PASSWORD, LONGEST_PASSWORD = 10, 256
_NAME = deferred(r"\w[\w.@·-]{0,38}")


class Accounts:
    """Names differ by more than the case of their letters. A password is kept only as its Argon2id hash."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def all_or_nothing(self) -> AbstractContextManager[object]:
        """The changes to accounts, keys and settings within it are undone if it raises."""
        return self._database.write()

    def all(self) -> list[Account]:
        with self._database.read() as connection:
            return [decode_account(row[0]) for row in connection.execute("SELECT account FROM accounts ORDER BY name")]

    def get(self, name: str) -> Account:
        with self._database.read() as connection:
            if not (row := _row(connection, name)):
                raise InputError(f"there is no account {name!r}")
        return decode_account(row[0])

    def add(self, name: str, role: Role, password: str | None = None, **fields: Any) -> Account:
        """`fields` are the others of `Account`. Without a password it is used through API tokens alone."""
        account = _changed(Account(name, "public"), role=role, **fields)
        hashed = None if password is None else _hashed(password, name)
        with self._database.write() as connection:
            if _row(connection, name):
                raise InputError(f"there is an account {name!r} already")
            connection.execute("INSERT INTO accounts VALUES (?, ?, ?)", (name, msgspec.json.encode(account), hashed))
        return account

    def change(self, name: str, password: str | None = None, **fields: Any) -> Account:
        """Sets these fields of `Account`, from its next request. A new password ends its sessions."""
        hashed = None if password is None else _hashed(password, name)
        with self._database.write() as connection:
            account = _changed(self.get(name), **fields)
            update = "UPDATE accounts SET account = ?, password = coalesce(?, password) WHERE name = ?"
            connection.execute(update, (msgspec.json.encode(account), hashed, name))
            if hashed or account.disabled:
                connection.execute("DELETE FROM keys WHERE account = ? AND kind = 'session'", (name,))
        return account

    def remove(self, name: str) -> None:
        with self._database.write() as connection:
            self.get(name)
            connection.execute("DELETE FROM accounts WHERE name = ?", (name,))
            connection.execute("DELETE FROM keys WHERE account = ?", (name,))

    def verify(self, name: str, password: str) -> Account | None:
        """The account, if it is active and this is its password. An unknown name takes as long to refuse."""
        from argon2.exceptions import VerificationError

        with self._database.read() as connection:
            account, hashed = _row(connection, name) or (None, None)
        try:
            _hasher().verify(hashed or _decoy(), _normal(password))
        except VerificationError:
            return None
        return found if account and hashed and (found := decode_account(account)).active else None

    def settings(self) -> Settings:
        with self._database.read() as connection:
            row = connection.execute("SELECT settings FROM settings").fetchone()
        return msgspec.json.decode(row[0], type=Settings) if row else Settings()

    def change_settings(self, changes: Mapping[str, object]) -> Settings:
        """A value may be given as text, such as "true"."""
        with self._database.write() as connection:
            try:
                settings = msgspec.convert({**msgspec.to_builtins(self.settings()), **changes}, Settings, strict=False)
            except msgspec.ValidationError as error:
                raise InputError(f"{error}; the settings are {', '.join(Settings.__struct_fields__)}") from None
            connection.execute("REPLACE INTO settings VALUES (1, ?)", (msgspec.json.encode(settings),))
        return settings


def decode_account(stored: bytes) -> Account:
    return msgspec.json.decode(stored, type=Account)


def _row(connection: Connection, name: str) -> tuple[bytes, str | None] | None:
    select = "SELECT account, password FROM accounts WHERE name = ?"
    return connection.execute(select, (name,)).fetchone() if _NAME.fullmatch(name) else None


def _changed(old: Account, **fields: Any) -> Account:
    account = replace(old, **fields)
    if account.role != old.role and "departments" not in fields:
        if account.role == "clinician":
            raise InputError("a clinician needs departments: name them, or say that it sees all")
        if account.role == "administrator":
            account = replace(account, departments=None)
    if not _NAME.fullmatch(account.name):
        raise InputError("an account's name is 1 to 39 letters, Chinese characters or digits, and may hold . @ - _")
    if account.role not in ("administrator", "clinician", "researcher"):
        raise InputError(f"there is no role {account.role!r}; use administrator, clinician or researcher")
    try:
        # One stored account that cannot be decoded would make the whole list unreadable.
        account = msgspec.convert(asdict(account), Account)
    except msgspec.ValidationError as error:
        raise InputError(str(error)) from None
    if account.departments is None:
        return account
    if account.role == "administrator":
        raise InputError("an administrator sees every department, and cannot be limited to some")
    names = tuple(dict.fromkeys(name.strip() for name in account.departments))
    if not names or not all(name and name.isprintable() for name in names):
        raise InputError("name at least one department, each as the records name it")
    return replace(account, departments=names)


def _hashed(password: str, name: str) -> str:
    if not SHORTEST_PASSWORD <= len(password) <= LONGEST_PASSWORD:
        raise InputError(f"a password has {SHORTEST_PASSWORD} to {LONGEST_PASSWORD} characters")
    if password.casefold() == name.casefold() or len(set(password)) < 4:
        raise InputError("this password is too easy to guess")
    return _hasher().hash(_normal(password))


def _normal(password: str) -> bytes:
    """A Chinese input method may type the same letters at full width."""
    return unicodedata.normalize("NFKC", password).encode(errors="replace")


@cache
def _hasher() -> "PasswordHasher":
    from argon2 import PasswordHasher

    return PasswordHasher()


@cache
def _decoy() -> str:
    return _hasher().hash("no account has this hash")
