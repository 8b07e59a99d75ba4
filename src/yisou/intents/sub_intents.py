"""The sub-intents of one query, and how those from different sources are mixed."""

from typing import Literal, NamedTuple

from msgspec import Struct

from yisou.query.criteria import Criterion, Finding, Link, Or, all_of, conjuncts, leaves

Source = Literal["sense", "narrower", "related", "matches", "inferred", "log"]

MOST_SUB_INTENTS = 12
_MOST_SENSES = 6
_MOST_FOR_THE_LOG = 0.5
_HALF_TRUSTED_QUERIES = 20


class SubIntent(Struct, frozen=True):
    """`probability` is P(c|q). `query` narrows the search to it, and matches at least one document."""

    name: str
    probability: float
    query: str
    sources: tuple[Source, ...]


class Facet(NamedTuple):
    """A sub-intent in the making. `members` has how likely each of the leading matches is to serve it, by position."""

    name: str
    criterion: Criterion
    sources: tuple[Source, ...]
    weight: float
    members: dict[int, float]


def senses_of(criterion: Criterion) -> dict[str, Criterion]:
    """The query narrowed to each meaning of its first ambiguous name, or to each side of its first OR."""
    for part in conjuncts(criterion):
        if isinstance(part, Or) and len(part.parts) <= _MOST_SENSES:
            return {str(sense): narrowed(criterion, part, sense) for sense in part.parts}
    return {}


def asked_senses(criterion: Criterion) -> tuple[str, ...]:
    """What the query wants the patient to have."""
    ends = (
        (leaf.head, leaf.tail) if isinstance(leaf, Link) else (leaf,) for leaf, wanted in leaves(criterion) if wanted
    )
    findings = (each for both in ends for each in both if isinstance(each, Finding))
    return tuple(
        each.sense for each in findings if each.status in ("affirmed", "taken") and not each.sense.startswith("icd:")
    )


def narrowed(criterion: Criterion, old: Criterion, new: Criterion) -> Criterion:
    """With `new` in the place of the condition `old`, or after the others if there is no such condition."""
    return all_of([*(new if part == old else part for part in conjuncts(criterion)), new])


def mix(found: list[Facet], logged: list[Facet]) -> list[Facet]:
    """The likeliest of both, with weights that sum to 1. The more queries the log's have, the more they count."""
    queries = sum(facet.weight for facet in logged)
    log_share = _MOST_FOR_THE_LOG * queries / (queries + _HALF_TRUSTED_QUERIES) if found else 1
    mixed: dict[frozenset[Criterion], Facet] = {}
    for facets, share in ((found, 1 - log_share), (logged, log_share)):
        total = sum(facet.weight for facet in facets)
        for facet in facets:
            key, weight = frozenset(conjuncts(facet.criterion)), share * facet.weight / total
            if same := mixed.get(key):
                sources = tuple(dict.fromkeys(same.sources + facet.sources))
                facet, weight = (
                    same._replace(sources=sources, members=facet.members | same.members),
                    same.weight + weight,
                )
            mixed[key] = Facet(facet.name, facet.criterion, facet.sources, weight, facet.members)
    likeliest = sorted(mixed.values(), key=lambda facet: -facet.weight)[:MOST_SUB_INTENTS]
    total = sum([facet.weight for facet in likeliest])
    return [Facet(name, query, sources, weight / total, members) for name, query, sources, weight, members in likeliest]
