"""A whole cohort as the sheets of a spreadsheet."""

from collections.abc import Iterator, Mapping
from datetime import date

from yisou.documents.exports import Row, Sheet
from yisou.library.cohort.members import Selection

_MEMBER = ("patient", "sex", "age", "mark")
_RECORD = ("record", "visit", "date", "department", "events")
_EVIDENCE = ("condition", "text", "sentence", "section", "assertion", "time", "start", "end")


def sheets_of(selection: Selection, query: str, verdicts: Mapping[str, str]) -> list[Sheet]:
    by, scores = selection.notes.by, selection.ranked()
    return [
        Sheet("evidence", ("id", *_MEMBER, *_RECORD, *_EVIDENCE), _evidence(selection, scores, verdicts)),
        Sheet(f"{by}s", ("id", *_MEMBER, "records", "matched records"), _members(selection, scores, verdicts)),
        Sheet("query", ("item", "value", "count"), _query(selection, query)),
    ]


def _evidence(selection: Selection, scores: dict[int, float], verdicts: Mapping[str, str]) -> Iterator[Row]:
    """A row for each piece of evidence. A member or record that matched without any has one all the same."""
    for profile, score in zip(selection.profiles(list(scores)), scores.values(), strict=True):
        member = selection.opened(profile, score)
        who = member.id, member.patient, member.sex, member.age, verdicts.get(member.id)
        if not member.records:
            yield who
        for record in member.records:
            where = *who, record.id, record.visit, record.date, record.department, "; ".join(map(str, record.events))
            if not record.evidence:
                yield where
            for each in record.evidence:
                quoted = each.condition, each.text, each.sentence, each.section, each.assertion
                yield (*where, *quoted, "past" if each.historical else "current", each.start, each.end)


def _members(selection: Selection, scores: dict[int, float], verdicts: Mapping[str, str]) -> Iterator[Row]:
    for each in selection.profiles(list(scores)):
        yield each.id, each.patient, each.sex, each.age, verdicts.get(each.id), len(each.notes), len(each.grounds)


def _query(selection: Selection, query: str) -> Iterator[Row]:
    yield from (("query", query), ("read as", str(selection.criterion)), ("exported", date.today()))
    yield "total", f"{selection.notes.by}s", len(selection.members)
    yield from (("left after", step.condition, step.left) for step in selection.steps())
    for label, left_out in (("left out for want of", True), ("kept in for want of", False)):
        yield from ((label, *each) for each in selection.in_doubt(left_out=left_out).items() if each[1])
