"""Adding, fetching, exporting and removing documents."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager, nullcontext
from dataclasses import replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import IO, TYPE_CHECKING

import msgspec
from msgspec import Struct

from yisou.documents import COLLECTIONS, Collection, Document, as_collection
from yisou.documents.columns import check_overrides
from yisou.documents.reading import Part, Reading
from yisou.drafts import whole_file
from yisou.engine import EVERYTHING
from yisou.errors import InputError
from yisou.language import Analysis
from yisou.library.bodies import document_as_added, open_body
from yisou.library.core import Core
from yisou.library.doctors_schedules import UnreadSchedules
from yisou.library.ids import required_key
from yisou.library.sources import Preview, Query, Read, Source, given_twice, preview_sources, read_sources
from yisou.store import FORMAT_VERSION

if TYPE_CHECKING:
    from yisou.documents.sql import SqlQuery

_EXPORT_BATCH = 200
_WATERMARKS = "CREATE TABLE IF NOT EXISTS watermarks (key TEXT PRIMARY KEY, type TEXT NOT NULL, value TEXT NOT NULL)"


class Added(Struct, frozen=True, omit_defaults=True):
    added: int
    replaced: int
    rejected: int = 0
    """The rows and files that went to the reject file."""
    passed_over: tuple[str, ...] = ()
    """What made no document and is no error, such as a sheet with no column of text."""
    unread_schedules: int = 0
    """The doctors who were added with a schedule that is not understood."""
    schedule_problems: tuple[str, ...] = ()
    """The first few of them, each with the cause."""


class Info(Struct, frozen=True):
    path: str
    documents: dict[Collection, int]
    concepts: int
    format: int
    stamp: str
    """Names the lexicon and analyser that the index is kept in step with."""
    disk_bytes: int


class Keeping(Core):
    def add(
        self,
        collection: Collection,
        sources: Source | Iterable[Source] | Query,
        *,
        encoding: str | None = None,
        selectors: str | PathLike[str] | None = None,
        columns: Mapping[str, str] | None = None,
        rejects: str | PathLike[str] | None = None,
        part: str | None = None,
        progress: Callable[[int], None] | None = None,
    ) -> Added:
        """Adds all of the documents or, on any error, none. One with an id already stored replaces it.

        `selectors` is a file of CSS selectors for saved pages. `columns` says how to read a column: as a field, a
        section, `extra` or `ignore`. With `rejects`, a new file, bad rows go there and the rest are added. `part`,
        such as "2/8", takes one share of the documents. `progress` is called with the number done so far.
        """
        reading = _reading(collection, encoding, selectors, columns, part)
        if not isinstance(sources, Query):
            return self._add(collection, partial(read_sources, sources), reading, rejects, progress)
        query, key = self._resumed(sources, reading)
        added = self._add(collection, query.documents, reading, rejects, progress)
        # Only now that the documents are committed. If this is never reached, the next load reads them again.
        if query.mark:
            with self._database("watermarks", _WATERMARKS).write() as connection:
                connection.execute("REPLACE INTO watermarks VALUES (?, ?, ?)", (key, *query.mark))
        return added

    def preview(
        self,
        collection: Collection,
        sources: Source | Iterable[Source] | Query,
        *,
        encoding: str | None = None,
        selectors: str | PathLike[str] | None = None,
        columns: Mapping[str, str] | None = None,
        part: str | None = None,
    ) -> Preview:
        """How `add` would read the first rows of the first files. It stores nothing, and reports faults as problems."""
        reading = _reading(collection, encoding, selectors, columns, part)
        if isinstance(sources, Query):
            return preview_sources(self._resumed(sources, reading)[0].documents, reading)
        return preview_sources(partial(read_sources, sources), reading)

    def _resumed(self, source: Query, reading: Reading) -> tuple["SqlQuery", str]:
        """The query, set to go on from its last load, and the key of its watermark."""
        from yisou.documents.sql import SqlQuery

        query = SqlQuery(source.url, source.sql, source.watermark)
        key = query.key(reading.collection, reading.part and tuple(reading.part), sorted(reading.overrides))
        if source.watermark and (self.path / "watermarks.sqlite").exists():
            with self._database("watermarks", _WATERMARKS).read() as connection:
                query.mark = connection.execute("SELECT type, value FROM watermarks WHERE key = ?", (key,)).fetchone()
        return query, key

    def _add(
        self,
        collection: Collection,
        read: Read,
        reading: Reading,
        rejects: str | PathLike[str] | None,
        progress: Callable[[int], None] | None,
    ) -> Added:
        from yisou.documents.rejects import Rejects
        from yisou.library.parallel import make_entries

        places: deque[str] = deque()
        done, unread = 0, UnreadSchedules()

        def documents(bad: Rejects | None) -> Iterator[Document]:
            for place, document in read(replace(reading, reject=bad.add) if bad else reading):
                if bad and bad.is_repeat(document.id):
                    bad.add(given_twice(place, document.id), document)
                else:
                    places.append(place)
                    if collection == "doctors":
                        unread.check(document)
                    yield document

        with closing(Rejects(Path(rejects))) if rejects else nullcontext() as bad, self._writer(collection) as writer:
            for done, entry in enumerate(make_entries(self.knowledge, collection, documents(bad)), 1):
                place = places.popleft()
                if not writer.put(entry):
                    raise given_twice(place, entry.id)
                if progress:
                    progress(done)
            if bad:
                bad.keep()
        return Added(
            done - writer.replaced,
            writer.replaced,
            bad.count if bad else 0,
            tuple(reading.passed_over),
            unread.count,
            tuple(unread.first),
        )

    def export(self, collection: Collection, file: str | PathLike[str] | IO[bytes]) -> int:
        """Writes the documents as they were added, in the JSON Lines that `add` reads. Returns how many.

        A file appears whole or not at all, readable by its owner alone.
        """
        if isinstance(file, str | PathLike):
            with _new_file(Path(file).expanduser()) as opened:
                return self.export(collection, opened)
        with self._snapshot(collection) as snapshot:
            keys = sorted(snapshot.columns(EVERYTHING, ["key"])[0])
            for start in range(0, len(keys), _EXPORT_BATCH):
                bodies = snapshot.bodies(keys[start : start + _EXPORT_BATCH])
                file.write(msgspec.json.Encoder().encode_lines(map(document_as_added, bodies)))
        return len(keys)

    def remove(self, collection: Collection, ids: str | Iterable[str]) -> int:
        """Removes all of these documents or, if one of them is not there, none. Returns how many."""
        unique = dict.fromkeys([ids] if isinstance(ids, str) else ids)
        with self._snapshot(collection), self._writer(collection) as writer:
            for document_id in unique:
                if not writer.remove(document_id):
                    raise InputError(f"{collection} has no id {document_id!r}; nothing was removed")
        return len(unique)

    def get(self, collection: Collection, document_id: str) -> tuple[Document, Analysis]:
        with self._snapshot(collection) as snapshot:
            return open_body(next(snapshot.bodies([required_key(snapshot, collection, document_id)])))

    def count(self, collection: Collection) -> int:
        with self._snapshot(collection) as snapshot:
            return snapshot.count(EVERYTHING)

    def info(self) -> Info:
        counts = {collection: self.count(collection) for collection in COLLECTIONS}
        size = sum(path.stat().st_size for path in self.path.rglob("*") if path.is_file())
        return Info(
            str(self.path), counts, len(self.knowledge.terminology.concepts), FORMAT_VERSION, self.knowledge.stamp, size
        )


def _reading(
    collection: str,
    encoding: str | None,
    selectors: str | PathLike[str] | None,
    columns: Mapping[str, str] | None,
    part: str | None,
) -> Reading:
    share = None if part is None else Part.read(part)
    return Reading(
        as_collection(collection), encoding, Path(selectors) if selectors else None, check_overrides(columns), share
    )


@contextmanager
def _new_file(path: Path) -> Iterator[IO[bytes]]:
    if path.suffix.lower() not in (".jsonl", ".ndjson"):
        raise InputError(f"{path}: the name of an export must end in .jsonl")
    try:
        with whole_file(path) as file:
            yield file
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None
