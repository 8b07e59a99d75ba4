"""Stand-ins for ids, which only this data folder can make or reverse."""

import hmac
import secrets
from base64 import b32decode, b32encode
from hashlib import shake_256

from yisou.store.database import Database

SCHEMA = "CREATE TABLE IF NOT EXISTS secret (only INTEGER PRIMARY KEY CHECK (only = 1), value BLOB NOT NULL)"
_TAG_BYTES = 6


class Pseudonyms:
    """The synthetic-IV construction: a keyed tag of the id, then the id enciphered under that tag. No table is kept."""

    def __init__(self, database: Database) -> None:
        with database.write() as connection:
            connection.execute("INSERT OR IGNORE INTO secret VALUES (1, ?)", (secrets.token_bytes(64),))
            (secret,) = connection.execute("SELECT value FROM secret").fetchone()
        self._tag_key, self._stream_key = secret[:32], secret[32:]

    def hide(self, name: str) -> str:
        plain = name.encode()
        tag = hmac.digest(self._tag_key, plain, "sha256")[:_TAG_BYTES]
        return b32encode(tag + self._enciphered(tag, plain)).decode().rstrip("=")

    def reveal(self, pseudonym: str) -> str | None:
        """None unless `hide` made it."""
        try:
            packed = b32decode(pseudonym + "=" * (-len(pseudonym) % 8))
            name = self._enciphered(packed[:_TAG_BYTES], packed[_TAG_BYTES:]).decode()
        except ValueError:
            return None
        return name if hmac.compare_digest(self.hide(name), pseudonym) else None

    def _enciphered(self, tag: bytes, content: bytes) -> bytes:
        stream = shake_256(self._stream_key + tag).digest(len(content))
        return bytes(left ^ right for left, right in zip(content, stream, strict=True))
