"""Chart review: a patient's timeline, and marks on a cohort's members."""

import datetime
from collections.abc import Callable
from typing import Literal, get_args

from msgspec import Struct

from yisou.engine import AllOf, AnyOf, Condition, Has, Keys, Not, Snapshot
from yisou.errors import InputError
from yisou.library.cohort.results import By, as_by
from yisou.library.entries import open_digest
from yisou.library.ids import required_key
from yisou.library.limiting import Limiting
from yisou.query.criteria import FIELD_WORDS, Field, leaves
from yisou.query.terms import field_term

Verdict = Literal["include", "exclude", "doubt"]

_CONCEPTS_SHOWN = 6
_MARKS = """CREATE TABLE IF NOT EXISTS marks (
    query TEXT NOT NULL, unit TEXT NOT NULL, member TEXT NOT NULL, verdict TEXT NOT NULL, user TEXT, day TEXT NOT NULL,
    PRIMARY KEY (query, unit, member)
)"""


class TimelineNote(Struct, frozen=True):
    id: str
    date: datetime.date | None
    department: str | None
    visit: str | None
    concepts: list[str]
    """The weightiest of what it affirms."""


class Mark(Struct, frozen=True):
    verdict: Verdict
    user: str | None
    date: datetime.date


class Reviewing(Limiting):
    def timeline(self, record_id: str) -> list[TimelineNote]:
        """The notes of this record's patient, itself included, by date. The undated come first."""
        with self._snapshot("records") as snapshot:
            key = required_key(snapshot, "records", record_id)
            patient = open_digest(snapshot.digests([key])[0][1]).patient
            # The index leaves out a very long patient id, but never the record itself.
            theirs = AnyOf((Keys((key,)), Has(field_term("patient", patient)))) if patient else Keys((key,))
            dated = sorted(zip(*snapshot.columns(theirs, ["day", "key"]), strict=True))
            notes = []
            for (day, _), (name, packed) in zip(dated, snapshot.digests([key for _, key in dated]), strict=True):
                digest, date = open_digest(packed), datetime.date.fromordinal(day) if day else None
                notes.append(
                    TimelineNote(name, date, digest.department, digest.visit, digest.concepts[:_CONCEPTS_SHOWN])
                )
            return notes

    def mark(
        self, query: str, member: str, verdict: Verdict | None, by: By = "patient", *, user: str | None = None
    ) -> None:
        """Notes a reviewer's verdict on one member of a query's cohort, in place of any before. None takes it off."""
        if verdict is not None and verdict not in get_args(Verdict):
            raise InputError(f"a mark is one of {', '.join(get_args(Verdict))}")
        with self._snapshot("records") as snapshot:
            cohort = self._cohort_name(query, by)
            if not (named := _how_many(snapshot, by, member)):
                raise InputError(f"there is no {by} {member!r}")
            if named > 1 and verdict:
                raise InputError(f"{named} {by}s have the id {member!r}, so a mark would be on all; review by record")
        row = *cohort, self._stored_id("records", member)
        with self._database("marks", _MARKS).write() as connection:
            connection.execute("DELETE FROM marks WHERE query = ? AND unit = ? AND member = ?", row)
            if verdict:
                today = datetime.date.today().isoformat()
                connection.execute("INSERT INTO marks VALUES (?, ?, ?, ?, ?, ?)", (*row, verdict, user, today))

    def marks(self, query: str, by: By = "patient") -> dict[str, Mark]:
        """By member. They are shared by all who may see that member, and by every query that is read the same way."""
        with self._snapshot("records") as snapshot:
            cohort = self._cohort_name(query, by)
            if not (self.path / "marks.sqlite").exists():
                return {}
            with self._database("marks", _MARKS).read() as connection:
                select = "SELECT member, verdict, user, day FROM marks WHERE query = ? AND unit = ?"
                rows = connection.execute(select, cohort).fetchall()
            marks = {
                self._pseudonyms.hide(member) if self.limits.masked else member: Mark(
                    verdict, user, datetime.date.fromisoformat(day)
                )
                for member, verdict, user, day in rows
            }
            return {member: mark for member, mark in marks.items() if _how_many(snapshot, by, member) == 1}

    def _forget_marks(self, members: set[str], quotes: Callable[[str], bool]) -> None:
        if (self.path / "marks.sqlite").exists():
            with self._database("marks", _MARKS).write() as connection:
                rows = connection.execute("SELECT rowid, query, member FROM marks").fetchall()
                gone = [(row,) for row, query, member in rows if member in members or quotes(query)]
                connection.executemany("DELETE FROM marks WHERE rowid = ?", gone)

    def _cohort_name(self, query: str, by: By) -> tuple[str, str]:
        from yisou.query.cohort_criteria import flattened
        from yisou.query.cohort_reading import CohortReader

        unit = as_by(by)
        # Marks are stored under this reading, so it includes what imported names imply, though the cohort does not.
        criterion = CohortReader(self.knowledge.analyser).read(query)
        name = str(criterion)
        for leaf, _ in leaves(flattened(criterion)):
            if isinstance(leaf, Field):
                name = name.replace(str(leaf), _as_stored(leaf))
        return name, unit


def _as_stored(field: Field) -> str:
    """Part of the folder's format, so it does not follow how a query is shown."""
    return f"{FIELD_WORDS[field.name]}:" + (f'"{field.value}"' if " " in field.value else field.value)


def _how_many(snapshot: Snapshot, by: By, member: str) -> int:
    """Two patients' visits may share a number. A record that names no patient or visit goes by its own id."""
    key = snapshot.key_of(member)
    if by == "record" or not member:
        return int(key is not None)
    named: Condition = Has(field_term(by, member))
    if key is not None:
        named = AnyOf((named, AllOf((Keys((key,)), Not(Has(field_term(by)))))))
    return len(set(*snapshot.columns(named, [by])))
