"""A record's weighted graph: the person (I), medical nodes (N) and medicines (M), after 王超 (2017), §2.4 and §4.1."""

from collections.abc import Container, Iterable, Sequence
from typing import Literal, TypeVar, cast

from msgspec import Struct
from msgspec.structs import asdict, replace

from yisou.documents import Document
from yisou.graph.weights import mention_weight
from yisou.language import Analysis, Assertion, Measurement, Mention
from yisou.terminology.compounds import label

T = TypeVar("T")
PERSON = "person"
"""The id of the I node."""
RELATIVE_DENIES = "relative_denies"
PERSON_EDGES: dict[Assertion, str] = {
    "present": "has",
    "conditional": "has",
    "absent": "denies",
    "possible": "may_have",
    "family": "relative_has",
    "hypothetical": "considers",
}
"""The type of the edge from the person to what is asserted so."""


class Node(Struct, frozen=True, omit_defaults=True, gc=False):
    """`id` is unique within the record. `start:end` is the place in the text that gives the node its weight."""

    id: str
    kind: Literal["I", "N", "M"]
    type: str
    """`person`, a concept's category, `result`, or in a hit `words`."""
    name: str
    concept: str | None = None
    assertion: Assertion | None = None
    historical: bool | None = None
    section: str | None = None
    start: int | None = None
    end: int | None = None
    qualifiers: tuple[str, ...] = ()
    grade: str | None = None
    stage: str | None = None
    onset: str | None = None
    days_ago: float | None = None
    duration_days: float | None = None
    status: str | None = None
    dose: str | None = None
    route: str | None = None
    frequency: str | None = None
    duration: str | None = None
    purpose: str | None = None
    comparator: str | None = None
    value: float | None = None
    unit: str | None = None
    flag: str | None = None
    sex: str | None = None
    age: float | None = None
    patient: str | None = None
    date: str | None = None
    history: tuple[str, ...] = ()
    allergies: tuple[str, ...] = ()


class Edge(Struct, frozen=True, gc=False):
    """The weight is in (0, 1]."""

    source: str
    target: str
    type: str
    weight: float


class RecordGraph(Struct, frozen=True):
    id: str
    nodes: list[Node]
    edges: list[Edge]


class Subgraph(Struct, frozen=True):
    """The part of a record's graph that a query matched. `weight` is the sum over its edges."""

    weight: float
    nodes: list[Node]
    edges: list[Edge]


Spoke = tuple[Node, Edge]
"""A node, and the edge from the person to it."""


def entity_id(mention: Mention) -> str:
    """Mentions with one sense and one standing are one node: what is denied is never merged with what is affirmed."""
    standing = _standing(mention)
    return mention.sense if standing == "has" else f"{standing}:{mention.sense}"


def result_id(measurement: Measurement) -> str:
    return f"result:{measurement.start}:{measurement.concept}"


def person_node(document: Document) -> Node:
    return Node(PERSON, "I", "person", PERSON, sex=document.sex, age=document.age)


def mention_spoke(mention: Mention) -> Spoke:
    node = Node(
        entity_id(mention),
        "M" if mention.category == "drug" else "N",
        mention.category,
        label(mention.sense),
        mention.concept,
        mention.assertion,
        mention.historical,
        mention.section,
        mention.start,
        mention.end,
        mention.qualifiers,
    )
    return node, Edge(PERSON, node.id, _standing(mention), round(mention_weight(mention), 4))


def result_spoke(result: Measurement) -> Spoke:
    place = (result.assertion, result.historical, result.section, result.start, result.end)
    node = Node(result_id(result), "N", "result", result.concept, result.concept, *place)
    return spoke(replace(node, comparator=result.comparator, value=result.value, unit=result.unit, flag=result.flag))


def spoke(node: Node) -> Spoke:
    """Weighs a node as a mention would be in its section, with its assertion and time."""
    weight = mention_weight(cast(Mention, node))
    return node, Edge(PERSON, node.id, PERSON_EDGES[node.assertion or "present"], round(weight, 4))


def record_graph(document: Document, analysis: Analysis, only: Container[str] | None = None) -> RecordGraph:
    """The whole graph or, with `only`, the person and the nodes that have those ids."""
    ids = [entity_id(mention) for mention in analysis.mentions]
    entities: dict[str, list[Mention]] = {}
    for node_id, mention in zip(ids, analysis.mentions, strict=True):
        if only is None or node_id in only:
            entities.setdefault(node_id, []).append(mention)
    spokes = [_entity_spoke(mentions) for mentions in entities.values()]
    results = {result_id(each): each for each in analysis.measurements}
    spokes += [result_spoke(each) for node_id, each in results.items() if only is None or node_id in only]
    links: dict[tuple[str, str, str], float] = {}
    for relation in analysis.relations:
        head, tail = ids[relation.head], ids[relation.tail]
        if head != tail and head in entities and tail in entities:
            links[head, tail, relation.type] = max(relation.weight, links.get((head, tail, relation.type), 0))
    return RecordGraph(
        document.id,
        [_whole_person(document, analysis.mentions), *(node for node, _ in spokes)],
        [*(edge for _, edge in spokes), *(Edge(*link, weight) for link, weight in links.items())],
    )


def _standing(mention: Mention) -> str:
    return RELATIVE_DENIES if mention.relative and mention.assertion == "absent" else PERSON_EDGES[mention.assertion]


def _first(values: Iterable[T | None]) -> T | None:
    return next(filter(None, values), None)


def _entity_spoke(mentions: Sequence[Mention]) -> Spoke:
    """The weightiest mention places the node, and the others supply what it leaves unsaid."""
    by_weight = sorted(mentions, key=mention_weight, reverse=True)
    node, edge = mention_spoke(by_weight[0])
    if qualifiers := tuple(dict.fromkeys(each for mention in by_weight for each in mention.qualifiers)):
        grade, stage = _first(each.grade for each in by_weight), _first(each.stage for each in by_weight)
        node = replace(node, qualifiers=qualifiers, grade=grade, stage=stage)
    if timing := _first(each.timing for each in by_weight):
        node = replace(node, onset=timing.onset, days_ago=timing.days_ago, duration_days=timing.duration_days)
    if latest_first := [each.medication for each in reversed(mentions) if each.medication]:
        # Dose, route and frequency come from one statement, as a mixture would be a regimen that nobody wrote.
        regimen = next((each for each in latest_first if each.dose), latest_first[0])
        status, purpose = _first(each.status for each in latest_first), _first(each.purpose for each in latest_first)
        node = replace(node, **asdict(replace(regimen, status=status, purpose=purpose)))
    return node, edge


def _whole_person(document: Document, mentions: Sequence[Mention]) -> Node:
    own = [each for each in mentions if each.category in ("disease", "procedure", "risk", "allergy") and each.affirmed]
    return replace(
        person_node(document),
        patient=document.patient,
        date=document.date.isoformat() if document.date else None,
        history=tuple(
            dict.fromkeys(label(each.sense) for each in own if each.historical and each.category != "allergy")
        ),
        allergies=tuple(dict.fromkeys(label(each.sense) for each in own if each.category == "allergy")),
    )
