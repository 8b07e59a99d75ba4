"""Makes entries in order, on all cores if there are many."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain, islice

import msgspec

from yisou.documents import Document
from yisou.engine import Entry
from yisou.library.entries import make_batch
from yisou.library.knowledge import Knowledge
from yisou.library.workers import on_all_cores

_BATCH_CHARACTERS = 100_000
# Starting the workers takes as long as analysing this many batches.
_BATCHES_WORTH_WORKERS = 10

_read_entries = msgspec.msgpack.Decoder(list[Entry]).decode


def make_entries(knowledge: Knowledge, collection: str, documents: Iterable[Document]) -> Iterator[Entry]:
    batches = _batches(documents)
    first = list(islice(batches, _BATCHES_WORTH_WORKERS))
    if len(first) < _BATCHES_WORTH_WORKERS:
        yield from (entry for batch in first for entry in make_batch(knowledge, collection, batch))
        return
    for packed in on_all_cores(partial(_worker, knowledge.compiled, collection), chain(first, batches)):
        yield from _read_entries(packed)


def _batches(documents: Iterable[Document]) -> Iterator[list[Document]]:
    batch, size = [], 0
    for document in documents:
        batch.append(document)
        size += len(document.text) + 100
        if size >= _BATCH_CHARACTERS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _worker(compiled: bytes, collection: str) -> Callable[[list[Document]], bytes]:
    knowledge = Knowledge.load(compiled)
    return lambda documents: msgspec.msgpack.encode(make_batch(knowledge, collection, documents))
