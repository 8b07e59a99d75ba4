"""Compiles what was understood of a document to plain terms, numbers and texts."""

from functools import lru_cache
from operator import attrgetter
from typing import Any

from yisou.documents import Document
from yisou.engine import GAP
from yisou.engine.conditions import TextField
from yisou.graph.weights import mention_weight
from yisou.language import Analysis, Measurement, Mention
from yisou.language.analysis import AFFIRMED, Flag, RelationType, Span
from yisou.language.identifiers import blanked
from yisou.query import terms
from yisou.query.criteria import Status
from yisou.query.facts import Facts, status_of
from yisou.terminology import fold
from yisou.terminology.departments import standard_department

_CACHED = 1 << 16
_STRONG_LINK = 0.75
# Mentions that agree in these have the same terms.
_SAID = ("sense", "section", "qualifiers", "assertion", "cue", "historical", "relative", "implies")
_SAYING = attrgetter(*_SAID)
_Filing = tuple[str, str, bool, str]


def _filing(measurement: Measurement, analysis: Analysis) -> _Filing:
    within = analysis.section_at(measurement.start).within
    return measurement.section, within, measurement.historical, measurement.concept


class Indexer:
    def __init__(self, facts: Facts) -> None:
        self._facts = facts
        self._finding = lru_cache(_CACHED)(self._finding_terms)
        self._mention = lru_cache(_CACHED)(self._mention_terms)
        self._flag = lru_cache(_CACHED)(self._flag_terms)
        self._names = lru_cache(_CACHED)(self._number_names)
        self._link = lru_cache(_CACHED)(self._link_terms)

    def terms(self, document: Document, analysis: Analysis) -> str:
        """`document` has the sex and age that the text gives, where it had none of its own."""
        found = {*_field_terms(document, analysis)}
        for start, end in analysis.identifiers:
            found.update(terms.identifier_terms(fold(document.text[start:end])))
            found.update(terms.identifier_terms(fold(document.text[max(start - 1, 0) : end + 1]), pairs=True))
        nested = any(section.within for section in analysis.sections)
        stopped = self._facts.stopped(analysis)
        for mention in analysis.mentions:
            outer = analysis.section_at(mention.start).within if nested else ""
            found.add(self._mention(_SAYING(mention), outer))
            if mention.medication and not mention.relative:
                where = (mention.section, outer, mention.historical, mention.sense, mention.qualifiers)
                found.add(self._finding("stopped" if mention.concept in stopped else "taken", None, *where, ()))
        for measurement in analysis.measurements:
            if measurement.flag and measurement.assertion in AFFIRMED:
                found.add(self._flag(_filing(measurement, analysis), measurement.flag))
        for relation in analysis.relations:
            head, tail = analysis.mentions[relation.head], analysis.mentions[relation.tail]
            if not head.relative and not tail.relative:
                found.add(self._link(relation.type, head.sense, tail.sense, relation.weight >= _STRONG_LINK))
        return " ".join(found)

    def numbers(self, document: Document, analysis: Analysis) -> list[tuple[str, float]]:
        numbers = {
            (name, measurement.value)
            for measurement in analysis.measurements
            if measurement.value is not None and measurement.assertion in AFFIRMED
            for name in self._names(_filing(measurement, analysis), measurement.comparator)
        }
        if document.age is not None:
            numbers.add(("age", document.age))
        if document.date:
            numbers.add(("date", document.date.toordinal()))
        return list(numbers)

    def _filed(self, filing: _Filing) -> list[tuple[str, str]]:
        """The places and tests that a result counts under: 空腹血糖 is a 血糖."""
        section, within, historical, concept = filing
        places = terms.places(section, within, historical)
        return [(place, test) for test in self._facts.same_measure(concept) for place in places]

    def _flag_terms(self, filing: _Filing, flag: Flag) -> str:
        return " ".join([terms.flag_term(*each, flag) for each in self._filed(filing)])

    def _number_names(self, filing: _Filing, comparator: str | None) -> list[str]:
        return [terms.number_name(*each, comparator) for each in self._filed(filing)]

    def _mention_terms(self, saying: tuple[Any, ...], within: str) -> str:
        mention = Mention(0, 0, "", "symptom", "symptom", "", **dict(zip(_SAID, saying, strict=True)))
        where = (mention.section, within, mention.historical, mention.sense, mention.qualifiers)
        if (status := status_of(mention)) != "affirmed":
            return self._finding_terms(status, None, *where, ())
        weight = mention_weight(mention)
        tier = next((tier for tier, (least, _) in enumerate(terms.TIERS) if weight >= least), None)
        return self._finding_terms(status, tier, *where, mention.implies)

    def _finding_terms(
        self,
        status: Status,
        tier: int | None,
        section: str,
        within: str,
        historical: bool,
        sense: str,
        qualifiers: tuple[str, ...],
        implies: tuple[str, ...],
    ) -> str:
        held = self._facts.held(sense, qualifiers, implies)
        statuses = {status: held}
        if status in ("denied", "family-denied"):
            statuses = {status: self._facts.denied(sense, qualifiers), "mentioned": held}
        found = [
            terms.finding_term(place, status, each)
            for place in terms.places(section, within, historical)
            for status, senses in statuses.items()
            for each in senses
        ]
        if tier is not None:
            found += [terms.tier_term(tier, terms.finding_term("", status, each)) for each in held]
        return " ".join(found)

    def _link_terms(self, kind: RelationType, head: str, tail: str, strong: bool) -> str:
        # What improved a problem was given for it.
        kinds: tuple[RelationType, ...] = (kind, "treats") if kind == "improves" else (kind,)
        linkable = self._facts.linkable
        found = [
            terms.link_term(each, first, second)
            for each in kinds
            for first in linkable(head)
            for second in linkable(tail)
        ]
        return " ".join(found + [terms.tier_term(0, term) for term in found] * strong)


def _field_terms(document: Document, analysis: Analysis) -> list[str]:
    found = [terms.field_term("section", section.name) for section in analysis.sections if section.name]
    for name in ("sex", "department", "region", "hospital", "title", "patient", "visit"):
        if (value := getattr(document, name)) and len(value) <= 256:
            found += [
                terms.field_term(name),
                terms.field_term(name, value if name in terms.ID_FIELDS else fold(value)),
            ]
    if document.department and (standard := standard_department(document.department)):
        found.append(terms.field_term("department", standard))
    if analysis.person.age_group:
        found.append(terms.field_term("group", analysis.person.age_group))
    return found + [terms.field_term(name) for name in ("age", "date") if getattr(document, name) is not None]


def searchable_texts(text: str, denials: list[Span]) -> dict[TextField, str]:
    """The folded text, whole and with its denied stretches blanked. Offsets are those of the original."""
    folded = fold(text)
    return {"all": folded, "undenied": blanked(folded, denials, GAP)}
