"""Which members have a note that meets a condition, and which notes those are.

A column can be as long as the collection, so built-in functions go through it, and no Python loop does.
"""

from collections import defaultdict
from collections.abc import Sequence
from itertools import compress
from typing import NamedTuple

from yisou.engine import EVERYTHING, AllOf, AnyOf, Condition, Has, Keys, Not, Snapshot
from yisou.engine.port import Column
from yisou.library.cohort.results import By
from yisou.library.entries import Digest, open_digest
from yisou.query.terms import field_term

# Asking for one member by name, or for one note by key, costs about as much as reading this many rows.
_ROWS_AN_ASKING = 50

Members = frozenset[int]


class Note(NamedTuple):
    """Notes sort by date, the undated first, and within a day as they were first added."""

    day: int
    key: int


class Notes:
    """Reads one snapshot. A member is known by its integer key."""

    def __init__(self, snapshot: Snapshot, by: By) -> None:
        self.snapshot, self.by = snapshot, by
        self._member: Column = "key" if by == "record" else by
        self._columns: dict[Condition, list[list[int]]] = {}
        self._members: dict[Condition, Members] = {}

    def members(self, condition: Condition) -> Members:
        if condition not in self._members:
            self._members[condition] = frozenset(self._read(condition)[0])
        return self._members[condition]

    def without(self, condition: Condition) -> Members:
        """Those with no note that meets it."""
        lacking = self.members(Not(condition))
        return lacking and lacking - self.members(condition)

    def among(self, members: Members, condition: Condition, keys: Sequence[int] = ()) -> Members:
        """Keeps nothing, so it can be asked of many conditions. It is quicker given the `keys` of all their notes."""
        if keys and _ROWS_AN_ASKING * len(keys) < self.snapshot.count(condition):
            condition = AllOf((condition, Keys(tuple(keys))))
        return members and members.intersection(*self.snapshot.columns(condition, [self._member]))

    def of(self, members: Members, condition: Condition) -> dict[int, list[Note]]:
        """In order, for those of the members that have any."""
        if not members:
            return {}
        found, (owners, days, keys) = defaultdict(list), self._read(condition)
        for at in compress(range(len(owners)), map(members.__contains__, owners)):
            found[owners[at]].append(Note(days[at], keys[at]))
        for notes in found.values():
            notes.sort()
        return dict(found)

    def all_of(self, members: Members) -> dict[int, list[Note]]:
        """Every note of members that an earlier call has found."""
        if EVERYTHING not in self._columns and _ROWS_AN_ASKING * len(members) < self.snapshot.count(EVERYTHING):
            # A very long name is not indexed.
            if len(found := self.of(members, self._named(members))) == len(members):
                return found
        return self.of(members, EVERYTHING)

    def digests(self, keys: Sequence[int]) -> dict[int, tuple[str, Digest]]:
        found = zip(keys, self.snapshot.digests(keys), strict=True)
        return {key: (record_id, open_digest(digest)) for key, (record_id, digest) in found}

    def _named(self, members: Members) -> Condition:
        if self.by == "record":
            return Keys(tuple(members))
        one_note: dict[int, int] = {}
        for owners, _, keys in self._columns.values():
            if len(one_note) < len(members):
                one_note.update(compress(zip(owners, keys, strict=True), map(members.__contains__, owners)))
        names = {key: getattr(each, self.by) for key, (_, each) in self.digests(list(one_note.values())).items()}
        alone = tuple(key for key, name in names.items() if not name)
        named = tuple(Has(field_term(self.by, name)) for name in set(names.values()) if name)
        return AnyOf((Keys(alone), *named) if alone else named)

    def _read(self, condition: Condition) -> list[list[int]]:
        if condition not in self._columns:
            self._columns[condition] = self.snapshot.columns(condition, [self._member, "day", "key"])
        return self._columns[condition]
