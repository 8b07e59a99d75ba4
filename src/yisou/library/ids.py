"""From the ids that users give to the keys that engines know."""

from yisou.engine import Snapshot
from yisou.errors import InputError


def required_key(snapshot: Snapshot, collection: str, document_id: str) -> int:
    if (key := snapshot.key_of(document_id)) is None:
        raise InputError(f"{collection} has no id {document_id!r}")
    return key
