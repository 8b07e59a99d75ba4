"""A query as set algebra over members: who meets it, and on the strength of which notes."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import product
from math import prod
from typing import NamedTuple

from msgspec.structs import replace

from yisou.engine import EVERYTHING, AllOf, Has, Not
from yisou.errors import QueryError
from yisou.library.cohort.events import Courses
from yisou.library.cohort.latest import Latest
from yisou.library.cohort.notes import Members, Note, Notes
from yisou.library.matching import Matcher
from yisou.query.cohort_criteria import CohortCriterion, Interval, OneNote, as_event, encounter_fields
from yisou.query.criteria import And, Criterion, Field, Finding, Missing, Or, Without, Words, all_of, conjuncts
from yisou.query.terms import field_term

MOST_ENCOUNTERS = 64


class Doubt(NamedTuple):
    """Where this field is unknown, the member is given the benefit of the doubt, or else is denied it."""

    field: str
    benefit: bool


class Ground(NamedTuple):
    """A note that helped a member to match, and what it says."""

    member: int
    note: Note
    criterion: Criterion
    day: int | None = None
    """That of the event, if this is one end of an interval."""


class Sets:
    def __init__(self, matcher: Matcher, notes: Notes) -> None:
        self._matcher, self._notes, self._latest = matcher, notes, Latest(matcher, notes)
        self._known: dict[tuple[CohortCriterion, Doubt | None], Members] = {}
        self._courses: dict[Interval, Courses] = {}

    def members(self, criterion: CohortCriterion, doubt: Doubt | None = None) -> Members:
        if (criterion, doubt) not in self._known:
            self._known[criterion, doubt] = self._find(criterion, doubt)
        return self._known[criterion, doubt]

    def grounds(self, criterion: CohortCriterion, members: Members) -> Iterator[Ground]:
        """For members that meet the criterion. An exclusion has no grounds, nor has a branch that does not hold."""
        match criterion:
            case Without() | Missing():
                return
            case And(parts):
                for part in _with_encounters(parts):
                    yield from self.grounds(part, members)
            case Or(parts):
                for part in parts:
                    yield from self.grounds(part, members & self.members(part))
            case Interval(anchor, other):
                for member, course in self._events(criterion).of(members).items():
                    for event, side in zip(course.first_pair(criterion) or (), (anchor, other), strict=True):
                        yield Ground(member, event.note, as_event(side), event.day)
            case Finding(status="taken" | "stopped") | Words(status="taken" | "stopped") | Field("sex"):
                for member, decision in self._latest.decisions(criterion, members).items():
                    yield Ground(member, *decision)
            case _:
                said = criterion.part if isinstance(criterion, OneNote) else criterion
                for member, notes in self._notes.of(members, self._matcher.compile(said)).items():
                    yield from (Ground(member, note, said) for note in notes)

    def _find(self, criterion: CohortCriterion, doubt: Doubt | None) -> Members:
        passes = doubt.field if doubt and doubt.benefit else None
        match criterion:
            case And(parts):
                return self._all(_with_encounters(parts), doubt)
            case Or(parts):
                return frozenset().union(*(self.members(part, doubt) for part in parts))
            case Without():
                return self._all([criterion], doubt)
            case Missing():
                return self._notes.without(Not(self._matcher.compile(criterion)))
            case OneNote(part):
                return self._some(part, passes)
            case Interval():
                return self._paired(criterion, None, doubt)
            case Finding(status="denied" | "family-denied") | Words(status="denied" | "family-denied"):
                contrary = replace(criterion, status="affirmed" if criterion.status == "denied" else "family")
                return self._some(criterion) - self._some(contrary)
            case Finding(status="taken" | "stopped") | Words(status="taken" | "stopped"):
                if passes == "date":
                    return self.members(criterion) | self._latest.members(criterion, undated_last=True)
                return self.members(criterion) if doubt else self._latest.members(criterion)
            case Field("sex"):
                if passes == "sex":
                    return self.members(criterion) | self._notes.without(Has(field_term("sex")))
                return self.members(criterion) if doubt else self._latest.members(criterion)
        return self._some(criterion, passes)

    def _all(self, parts: list[CohortCriterion], doubt: Doubt | None) -> Members:
        """Every member is listed only if nothing is wanted. Intervals open notes, so they come last."""
        wanted = sorted((each for each in parts if not isinstance(each, Without)), key=_is_interval)
        found = self.members(wanted[0], doubt) if wanted else self._notes.members(EVERYTHING)
        for part in wanted[1:]:
            found = self._meeting(part, found, doubt)
        for excluded in sorted((each.part for each in parts if isinstance(each, Without)), key=_is_interval):
            found -= self._meeting(excluded, found, doubt and Doubt(doubt.field, not doubt.benefit))
        return found

    def _meeting(self, criterion: CohortCriterion, members: Members, doubt: Doubt | None) -> Members:
        if isinstance(criterion, Interval):
            return self._paired(criterion, members, doubt)
        return members & self.members(criterion, doubt)

    def _paired(self, interval: Interval, members: Members | None, doubt: Doubt | None) -> Members:
        return frozenset(
            member
            for member, course in self._events(interval).of(members).items()
            if course.first_pair(interval) or (doubt and doubt.benefit and course.might_pair(doubt.field))
        )

    def _some(self, criterion: Criterion, passes: str | None = None) -> Members:
        surely, perhaps = (self._matcher.compile(criterion, each) for each in (None, passes))
        found = self._notes.members(surely)
        doubtful = Members() if perhaps == surely else self._notes.members(AllOf((perhaps, Not(surely))))
        for age in conjuncts(criterion) if passes == "age" else ():
            if doubtful and encounter_fields(age) == {"age"}:
                # A note without an age leaves no doubt about someone whose other notes give the wrong one.
                doubtful -= self._notes.among(doubtful, Has(field_term("age"))) - self._some(age)
        return found | doubtful if doubtful else found

    def _events(self, interval: Interval) -> Courses:
        if interval not in self._courses:
            self._courses[interval] = Courses(interval, self._matcher, self._notes)
        return self._courses[interval]


def _is_interval(criterion: CohortCriterion) -> bool:
    return isinstance(criterion, Interval)


def _with_encounters(parts: tuple[Criterion, ...]) -> list[CohortCriterion]:
    """Age, date and department hold in one note together. 科室:心内科 科室:肾内科 日期:2024 is two such notes."""
    by_field: dict[frozenset[str], list[Criterion]] = defaultdict(list)
    for part in parts:
        by_field[encounter_fields(part)].append(part)
    others = by_field.pop(frozenset(), [])
    if prod(map(len, by_field.values())) > MOST_ENCOUNTERS:
        raise QueryError(f"the ages, dates and departments make more than {MOST_ENCOUNTERS} combinations; use OR")
    return [*others, *(OneNote(all_of(list(each))) for each in product(*by_field.values()) if each)]
