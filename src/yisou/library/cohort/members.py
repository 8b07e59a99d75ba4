"""One cohort query run against one snapshot: its members, their order, and what is known of each."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import date
from functools import cache
from heapq import nsmallest
from typing import Literal, NamedTuple

from yisou.engine import Has, Not, Snapshot
from yisou.library.cohort.notes import Members, Note, Notes
from yisou.library.cohort.results import By, DatedEvent, MatchedRecord, Member
from yisou.library.cohort.sets import Doubt, Ground, Sets
from yisou.library.entries import Digest
from yisou.library.knowledge import Knowledge
from yisou.library.matching import Matcher
from yisou.library.results import Step
from yisou.query.cohort_criteria import Interval, encounter_fields, flattened, terms_of
from yisou.query.cohort_reading import CohortReader
from yisou.query.compiling import boosts_of, field_name
from yisou.query.criteria import And, Field, FieldRange, Finding, Words, all_of, conjuncts
from yisou.query.terms import BASE_SCORE, field_term

_PROFILED_AT_ONCE = 500


class Profile(NamedTuple):
    """What is known of a member without opening a note."""

    id: str
    patient: str | None
    sex: Literal["男", "女"] | None
    age: float | None
    notes: dict[Note, Digest]
    grounds: dict[Note, list[Ground]]
    index_notes: list[Note]
    """The notes that met the query's age, date or department; else those with its evidence; else all."""


class Selection:
    def __init__(self, knowledge: Knowledge, snapshot: Snapshot, query: str, by: By) -> None:
        self.criterion = CohortReader(knowledge.query_analyser).read(query)
        self.matcher, self.notes = Matcher(knowledge, snapshot), Notes(snapshot, by)
        self._sets = Sets(self.matcher, self.notes)
        self._opener, self._encounter_fields = cache(self.matcher.opener), cache(encounter_fields)
        self.members = self._sets.members(self.criterion)

    def steps(self) -> list[Step]:
        parts = conjuncts(self.criterion)
        return [Step(str(part), len(self._sets.members(And(parts[:end])))) for end, part in enumerate(parts, 1)]

    def in_doubt(self, *, left_out: bool) -> dict[str, int]:
        """For each field, how many are left out, or else kept in, only for want of it."""
        fields = set()
        for term in (*terms_of(self.criterion), *terms_of(flattened(self.criterion))):
            if isinstance(term, Field | FieldRange):
                fields.add(field_name(term))
            elif isinstance(term, Interval):
                fields |= {"date", "order"}
            elif isinstance(term, Finding | Words) and term.status in ("taken", "stopped"):
                fields.add("date")
        return {
            # A doubt moves members only one way.
            field: abs(len(self._sets.members(self.criterion, Doubt(field, left_out))) - len(self.members))
            for field in sorted(fields)
        }

    def ungrouped(self) -> int:
        by = self.notes.by
        return 0 if by == "record" else self.notes.snapshot.count(Not(Has(field_term(by))))

    def ranked(self, limit: int | None = None) -> dict[int, float]:
        """The best first. A member scores as one record holding all of its notes would."""
        by_score = {BASE_SCORE: self.members}
        for condition, worth in boosts_of(flattened(self.criterion)):
            having, before, by_score = self.notes.among(self.members, condition), by_score, defaultdict(Members)
            for score, members in before.items():
                for new_score, some in ((score + worth, members & having), (score, members - having)):
                    if some:
                        by_score[new_score] |= some
        best: dict[int, float] = {}
        for score in sorted(by_score, reverse=True):
            room = (len(self.members) if limit is None else limit) - len(best)
            best |= dict.fromkeys(nsmallest(room, by_score[score]), score)
        return best

    def profiles(self, members: Sequence[int]) -> Iterator[Profile]:
        wanted = frozenset(members)
        grounds: dict[int, dict[Note, list[Ground]]] = defaultdict(dict)
        for ground in self._sets.grounds(self.criterion, wanted):
            grounds[ground.member].setdefault(ground.note, []).append(ground)
        notes = self.notes.all_of(wanted)
        for start in range(0, len(members), _PROFILED_AT_ONCE):
            batch = members[start : start + _PROFILED_AT_ONCE]
            digests = self.notes.digests([note.key for member in batch for note in notes[member]])
            for member in batch:
                yield self._profile(notes[member], digests, dict(sorted(grounds[member].items())))

    def opened(self, profile: Profile, score: float) -> Member:
        records = []
        bodies = self.notes.snapshot.bodies([note.key for note in profile.grounds])
        for said, body in zip(profile.grounds.values(), bodies, strict=True):
            criterion = all_of([each.criterion for each in said])
            document, analysis = self._opener(criterion)(body)
            records.append(
                MatchedRecord(
                    id=document.id,
                    evidence=self.matcher.evidence(criterion, document, analysis),
                    events=[DatedEvent(str(each.criterion), date.fromordinal(each.day)) for each in said if each.day],
                    date=document.date,
                    department=document.department,
                    visit=document.visit,
                )
            )
        return Member(
            id=profile.id,
            score=round(score, 4),
            records=records,
            patient=profile.patient,
            sex=profile.sex,
            age=profile.age,
        )

    def _profile(
        self, notes: list[Note], found: dict[int, tuple[str, Digest]], grounds: dict[Note, list[Ground]]
    ) -> Profile:
        digests = {note: found[note.key][1] for note in notes}
        record_id, first = found[notes[0].key]
        index = (
            [note for note, said in grounds.items() if any(self._encounter_fields(each.criterion) for each in said)]
            or [note for note, said in grounds.items() if not all(isinstance(each.criterion, Field) for each in said)]
            or notes
        )
        sex = next((digests[note].sex for note in reversed(notes) if digests[note].sex), None)
        age = next((digests[note].age for note in (*index, *notes) if digests[note].age is not None), None)
        name = getattr(first, self.notes.by, None) or record_id
        return Profile(name, first.patient, sex, age, digests, grounds, index)
