"""Time between events: dates what a member's notes tell, and finds two events the right number of days apart."""

from bisect import bisect_left
from collections.abc import Iterator
from datetime import date
from math import inf
from typing import NamedTuple

from yisou.documents import Document
from yisou.engine import NO_DAY
from yisou.language import Analysis, Mention
from yisou.language.sections import DIAGNOSES
from yisou.library.cohort.notes import Members, Note, Notes
from yisou.library.matching import Matcher
from yisou.query.cohort_criteria import Interval, as_event
from yisou.query.criteria import And, Criterion, Finding, Flagged, Result, Words, leaves
from yisou.query.evidence import EvidenceFinder


class Event(NamedTuple):
    day: int
    note: Note


class Course(NamedTuple):
    """A member's events of an interval's two kinds, each in order."""

    anchors: list[Event]
    others: list[Event]

    def first_pair(self, interval: Interval) -> tuple[Event, Event] | None:
        """The earliest anchor with another event in its window, and that event."""
        for anchor in self.anchors:
            for first, last in _windows(interval, anchor.day) if anchor.day != NO_DAY else ():
                at = bisect_left(self.others, max(first, NO_DAY + 1), key=lambda event: event.day)
                # One of the two may be the anchor's own note and day, which says nothing of their order.
                for other in self.others[at : at + 2]:
                    if other != anchor and other.day <= last:
                        return anchor, other
        return None

    def might_pair(self, wanting: str) -> bool:
        """Whether there might be a pair, if the `date` of an event, or the `order` of two in one note, were known."""
        if wanting == "order":
            return not set(self.anchors).isdisjoint(self.others)
        return wanting == "date" and any(
            event.day == NO_DAY and partners not in ([], [event])
            for events, partners in (self, self[::-1])
            for event in events
        )


class Courses:
    """The index finds the members with both events, and only their notes of these events are read, once."""

    def __init__(self, interval: Interval, matcher: Matcher, notes: Notes) -> None:
        self._notes, self._finder = notes, matcher.knowledge.evidence
        self._sides = as_event(interval.anchor), as_event(interval.other)
        self._conditions, self._opener = list(map(matcher.compile, self._sides)), matcher.opener(And(self._sides))
        self._both = frozenset.intersection(*map(notes.members, self._conditions))
        self._known: dict[int, Course] = {}

    def of(self, members: Members | None) -> dict[int, Course]:
        """For those of the members, or with None of all, that have both events."""
        both = self._both if members is None else self._both & members
        unread = both.difference(self._known)
        telling = [self._notes.of(unread, condition) for condition in self._conditions]
        for member in unread:
            self._known[member] = self._course([side[member] for side in telling])
        return {member: self._known[member] for member in both}

    def _course(self, telling: list[list[Note]]) -> Course:
        course, told = Course([], []), list({note for notes in telling for note in notes})
        for note, body in zip(told, self._notes.snapshot.bodies([note.key for note in told]), strict=True):
            opened = self._opener(body)
            for side, notes, events in zip(self._sides, telling, course, strict=True):
                if note in notes:
                    events += [Event(day, note) for day in event_days(side, self._finder, *opened)]
        return Course(*map(sorted, course))


def event_days(side: Criterion, finder: EvidenceFinder, document: Document, analysis: Analysis) -> set[int]:
    """When a note that meets `side` says that it began, or else the note's own day."""
    today = document.date.toordinal() if document.date else NO_DAY
    said = [leaf for leaf, wanted in leaves(side) if wanted and isinstance(leaf, Finding | Words | Result | Flagged)]
    days = set() if said else {today}
    for leaf in said:
        if not isinstance(leaf, Finding):
            days.update(today for _ in finder.find(leaf, document, analysis))
        elif mentions := [each for each in finder.mentions(leaf, analysis) if not _carried_over(each, analysis)]:
            days |= {_stated_day(each, today) for each in mentions} - {NO_DAY} or {today}
    return days


def _carried_over(mention: Mention, analysis: Analysis) -> bool:
    """A list of diagnoses repeats the patient's old diseases."""
    return mention.section in DIAGNOSES and any(
        each.historical and each.affirmed and each.sense == mention.sense for each in analysis.mentions
    )


def _stated_day(mention: Mention, today: int) -> int:
    """From 2024-03-05, 3天前 or 发热3天."""
    if not (timing := mention.timing):
        return NO_DAY
    if today == NO_DAY:
        return date.fromisoformat(timing.onset).toordinal() if timing.onset and len(timing.onset) == 10 else NO_DAY
    ago = timing.duration_days if timing.days_ago is None else timing.days_ago
    return NO_DAY if ago is None or ago < 0 else max(today - round(ago), NO_DAY)


def _windows(interval: Interval, day: int) -> Iterator[tuple[float, float]]:
    most = inf if interval.most is None else interval.most
    if interval.direction != "之后":
        yield day - most, day - interval.least
    if interval.direction != "之前":
        yield day + interval.least, day + most
