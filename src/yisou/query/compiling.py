"""Compiles criteria to the plain conditions that an engine runs."""

from collections.abc import Callable, Iterable
from itertools import product, starmap

from msgspec.structs import replace

from yisou.engine import AllOf, AnyOf, Between, Boost, Condition, Contains, Has, Keys, Not
from yisou.query import terms
from yisou.query.criteria import (
    EVERYWHERE,
    PRESSURES,
    And,
    Criterion,
    Field,
    FieldRange,
    Finding,
    Flagged,
    Link,
    Missing,
    Or,
    Result,
    Scope,
    Status,
    Without,
    Words,
    leaves,
)
from yisou.query.facts import Facts, qualified
from yisou.terminology.departments import standard_department

Verify = Callable[[Condition, Words], Iterable[int]]
"""Of the documents that meet a condition, the keys of those whose text bears the criterion out."""

_MENTIONED: tuple[Status, ...] = ("affirmed", "possible", "family", "hypothetical", "mentioned")


def _has_any(found: Iterable[str]) -> Condition:
    return AnyOf(tuple(map(Has, sorted(found))))


class Compiler:
    """Compiles for one snapshot."""

    def __init__(self, facts: Facts, verify: Verify) -> None:
        self._facts, self._verify = facts, verify
        self._verified: dict[Words, Keys] = {}

    def compile(self, criterion: Criterion, unknown_passes: str | None = None) -> Condition:
        """With `unknown_passes`, a document that lacks that field meets every criterion on it."""
        match criterion:
            case And(parts):
                return AllOf(tuple(self.compile(part, unknown_passes) for part in parts))
            case Or(parts):
                return AnyOf(tuple(self.compile(part, unknown_passes) for part in parts))
            case Without(part):
                return Not(self.compile(part))
            case Finding():
                return self._finding(criterion)
            case Words():
                return self._words(criterion)
            case Result(between, _, _, scope):
                return AnyOf(tuple(ranges_of(between, scope)))
            case Flagged(test, flag, scope):
                tests = PRESSURES if test == "血压" else ()
                return _has_any(
                    terms.flag_term(place, each, flag) for place in terms.places_of(scope) for each in (test, *tests)
                )
            case Missing(scope):
                return Not(_has_any(terms.field_term("section", name) for name in scope.sections))
            case Link(kind, head, tail):
                return Has(terms.link_term(kind, head.sense, tail.sense))
        name, condition = field_name(criterion), field_condition(criterion)
        return AnyOf((condition, Not(Has(terms.field_term(name))))) if name == unknown_passes else condition

    def _finding(self, finding: Finding) -> Condition:
        places = terms.places_of(finding.scope)

        def has(statuses: Iterable[Status], senses: Iterable[str]) -> Condition:
            return _has_any(starmap(terms.finding_term, product(places, statuses, senses)))

        def held(*statuses: Status) -> Condition:
            return AllOf(tuple(has(statuses, [sense]) for sense in qualified_senses(finding)))

        if finding.status in ("denied", "family-denied"):
            denied = has([finding.status], self._facts.deniers(finding.sense, finding.qualifiers))
            return AllOf((denied, Not(held("affirmed" if finding.status == "denied" else "family"))))
        return held(*_MENTIONED) if finding.status == "mentioned" else held(finding.status)

    def _words(self, words: Words) -> Condition:
        anywhere, undenied = Contains("all", words.text), Contains("undenied", words.text)
        if words.scope == EVERYWHERE:
            match words.status:
                case None | "mentioned":
                    return anywhere
                case "affirmed":
                    return undenied
                case "denied":
                    return AllOf((anywhere, Not(undenied)))
        # The index does not say where characters stand, so the documents that hold them are read.
        if words not in self._verified:
            self._verified[words] = Keys(tuple(self._verify(anywhere, words)))
        return self._verified[words]


def qualified_senses(finding: Finding) -> list[str]:
    """All of these must hold."""
    senses = [qualified(finding.sense, each) for each in finding.qualifiers if each not in finding.sense]
    return senses or [finding.sense]


def ranges_of(between: Between, scope: Scope) -> list[Between]:
    """A result written as <10 is surely in a range only if that has no lower bound and reaches 10."""
    ranges = []
    for place in terms.places_of(scope):
        ranges.append(replace(between, name=terms.number_name(place, between.name)))
        if between.low is None:
            ranges.append(Between(terms.number_name(place, between.name, "<"), None, between.high))
        if between.high is None:
            ranges.append(Between(terms.number_name(place, between.name, ">"), between.low))
    return ranges


def field_name(criterion: Field | FieldRange) -> str:
    return criterion.name if isinstance(criterion, Field) else criterion.range.name


def field_condition(criterion: Field | FieldRange) -> Condition:
    if isinstance(criterion, FieldRange):
        return (
            AnyOf((criterion.range, Has(terms.field_term("group", criterion.group))))
            if criterion.group
            else criterion.range
        )
    standard = standard_department(criterion.value, exact=True) if criterion.name == "department" else None
    return Has(terms.field_term(criterion.name, standard or criterion.value))


def boosts_of(criterion: Criterion) -> list[Boost]:
    """What raises a match above the base score. Together they add at most 1 minus that."""
    ranked: list[tuple[str, int]] = []
    for leaf, wanted in leaves(criterion):
        if wanted and isinstance(leaf, Finding) and leaf.status in ("affirmed", "taken"):
            ranked.append((terms.finding_term("", "affirmed", leaf.sense), len(terms.TIERS)))
        elif wanted and isinstance(leaf, Link):
            ranked.append((terms.link_term(leaf.type, leaf.head.sense, leaf.tail.sense), 1))
    return [
        (Has(terms.tier_term(tier, term)), worth / len(ranked))
        for term, tiers in ranked
        for tier, (_, worth) in enumerate(terms.TIERS[:tiers])
    ]
