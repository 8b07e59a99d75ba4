"""Conditions on which a later note overrules an earlier one: a drug's status, and sex."""

from math import inf

from msgspec.structs import replace

from yisou.engine import NO_DAY, AnyOf, Has, Not
from yisou.language import Analysis, Mention
from yisou.library.bodies import open_body
from yisou.library.cohort.notes import Members, Note, Notes
from yisou.library.matching import Matcher
from yisou.query.criteria import Criterion, Field, Finding, Words
from yisou.query.terms import field_term, finding_term

Stated = Field | Words | Finding
Decision = tuple[Note, Criterion]
"""The note that decides a condition, and what that note says."""


class Latest:
    """An undated note counts as the earliest or, with `undated_last`, as the latest."""

    def __init__(self, matcher: Matcher, notes: Notes) -> None:
        self._matcher, self._notes, self._facts = matcher, notes, matcher.knowledge.facts
        self._reread: dict[tuple[Finding, bool], dict[int, Decision | None]] = {}

    def members(self, leaf: Stated, *, undated_last: bool = False) -> Members:
        saying = self._saying(leaf)
        undated_last = undated_last and self._notes.snapshot.count(Not(Has(field_term("date")))) > 0
        if isinstance(leaf, Finding):
            reread = self._drug(leaf, undated_last)
            return saying.difference(reread).union(member for member, decision in reread.items() if decision)
        disputed = saying & self._saying(_contrary(leaf))
        said, against = (self._last(each, disputed, undated_last) for each in (leaf, _contrary(leaf)))
        return saying.difference(
            each for each in disputed if _place(said[each], undated_last) < _place(against[each], undated_last)
        )

    def decisions(self, leaf: Stated, members: Members) -> dict[int, Decision]:
        """For members that meet it."""
        reread = self._drug(leaf, False) if isinstance(leaf, Finding) else {}
        last = self._last(leaf, members, False)
        return {member: reread.get(member) or (last[member], leaf) for member in members}

    def _saying(self, leaf: Stated) -> Members:
        return self._notes.members(self._matcher.compile(leaf))

    def _last(self, leaf: Stated, members: Members, undated_last: bool) -> dict[int, Note]:
        found = self._notes.of(members, self._matcher.compile(leaf))
        return {member: _in_order(notes, undated_last)[-1] for member, notes in found.items()}

    def _drug(self, drug: Finding, undated_last: bool) -> dict[int, Decision | None]:
        """The index decides, but for members with a stop in one of several notes. Those notes are read."""
        if (drug, undated_last) not in self._reread:
            stop = AnyOf(tuple(Has(finding_term("", "stopped", each)) for each in self._kin(drug.sense)))
            stopping = (self._saying(drug) | self._saying(_contrary(drug))) & self._notes.members(stop)
            told = self._notes.of(stopping, AnyOf((stop, Has(finding_term("", "taken", drug.sense)))))
            self._reread[drug, undated_last] = {
                member: self._read(drug, _in_order(notes, undated_last))
                for member, notes in told.items()
                if len(notes) > 1
            }
        return self._reread[drug, undated_last]

    def _kin(self, sense: str) -> list[str]:
        """What the drugs under a sense can be stopped as: themselves, their classes and their ingredients."""
        terminology = self._facts.terminology
        drugs = (terminology.ancestors(each.id) for each in terminology.concepts.values() if each.category == "drug")
        return sorted({sense}.union(*(ancestors for ancestors in drugs if sense in ancestors)))

    def _read(self, drug: Finding, told: tuple[Note, ...]) -> Decision | None:
        analyses = [open_body(body)[1] for body in self._notes.snapshot.bodies([note.key for note in told])]
        stopped, asked = self._facts.stopped(_as_one(analyses)), drug.status == "stopped"
        found = {
            mention.concept
            for analysis in analyses
            for mention in self._matcher.knowledge.evidence.mentions(replace(drug, status="mentioned"), analysis)
            if mention.medication and not mention.relative and (mention.concept in stopped) == asked
        }
        ancestors = self._facts.terminology.ancestors
        for note, analysis in zip(told[::-1], analyses[::-1], strict=True):
            stopped_here = self._facts.stopped(analysis)
            for concept in (each.concept for each in _drugs(analysis) if (each.concept in stopped_here) == asked):
                kin = asked and any(concept in ancestors(each) or each in ancestors(concept) for each in found)
                if kin or concept in found:
                    return note, Finding(concept, drug.status)
        return None


def _contrary(leaf: Stated) -> Stated:
    if isinstance(leaf, Field):
        return replace(leaf, value="男" if leaf.value == "女" else "女")
    return replace(leaf, status="taken" if leaf.status == "stopped" else "stopped")


def _place(note: Note, undated_last: bool) -> tuple[float, int]:
    return (inf, note.key) if undated_last and note.day == NO_DAY else note


def _in_order(notes: list[Note], undated_last: bool) -> tuple[Note, ...]:
    return tuple(sorted(notes, key=lambda note: _place(note, undated_last)))


def _drugs(analysis: Analysis) -> list[Mention]:
    return [mention for mention in analysis.mentions if mention.medication and not mention.relative]


def _as_one(analyses: list[Analysis]) -> Analysis:
    """The drugs of several notes as if in one. Retelling a drug as history does not start it again."""
    mentions: list[Mention] = []
    for analysis in analyses:
        earlier = {mention.concept for mention in mentions}
        mentions += [
            each
            for each in _drugs(analysis)
            if not (each.historical and each.concept in earlier)
            or (each.medication and each.medication.status == "stopped")
        ]
    return replace(analyses[0], mentions=mentions)
