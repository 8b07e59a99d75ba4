"""How far two people agree on their corrections, and how right the machine was by what they agree on."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import get_args

from msgspec import Struct

from yisou.evaluation.brat import Entity, Labels
from yisou.language.analysis import Span
from yisou.terminology import Category


class Corrected(Struct, frozen=True):
    """One document."""

    name: str
    text: str
    machine: Labels
    first: Labels
    second: Labels

    @property
    def agreed(self) -> list[Entity]:
        return sorted(self.first.entities.keys() & self.second.entities.keys())


class Scores(Struct, frozen=True):
    """A share is None where there is nothing to divide by."""

    labels: int
    """Distinct labels that either person has."""
    agreed: int
    machine: int
    correct: int
    """The machine's labels that both people have."""
    agreement: float | None
    precision: float | None
    recall: float | None


class Disagreement(Struct, frozen=True):
    document: str
    start: int
    text: str
    first: str
    second: str
    """What each has there. Empty for nothing."""


class Comparison(Struct, frozen=True):
    documents: int
    untouched: dict[str, int]
    """For each person, the documents that are still as the machine labelled them."""
    scores: dict[str, Scores]
    disagreements: list[Disagreement]


_LEVELS: dict[str, Callable[[Labels], set[Hashable]]] = {
    "entities": lambda labels: set(labels.entities),
    "assertions": lambda labels: {(each, said.assertion, said.historical) for each, said in labels.entities.items()},
    "relations": lambda labels: set(labels.links),
}


def compare(documents: Sequence[Corrected]) -> Comparison:
    return Comparison(
        len(documents),
        {hand: sum(getattr(each, hand) == each.machine for each in documents) for hand in ("first", "second")},
        {level: _scores(documents, keys) for level, keys in _LEVELS.items()},
        [found for each in documents for found in sorted(_disagreements(each), key=lambda found: found.start)],
    )


def stated_meaning(note: str) -> str:
    """A note of the form `=心肌梗死` says that the text is another name for that concept."""
    return note[1:].strip() if note.startswith(("=", "＝")) else ""


def _scores(documents: Sequence[Corrected], keys: Callable[[Labels], set[Hashable]]) -> Scores:
    machine, first, second = (
        {(each.name, key) for each in documents for key in keys(getattr(each, hand))}
        for hand in ("machine", "first", "second")
    )
    labels, agreed, correct = len(first | second), len(first & second), len(machine & first & second)
    shares = _share(agreed, labels), _share(correct, len(machine)), _share(correct, agreed)
    return Scores(labels, agreed, len(machine), correct, *shares)


def _share(part: int, whole: int) -> float | None:
    return part / whole if whole else None


def _disagreements(document: Corrected) -> Iterator[Disagreement]:
    name, text, hands = document.name, document.text, (document.first, document.second)
    for spans, entity in sorted({each.spans: each for labels in hands for each in labels.entities}.items()):
        first, second = (" / ".join(_described(labels, spans)) for labels in hands)
        if first != second:
            yield Disagreement(name, spans[0][0], entity.text_in(text), first, second)
    for link in sorted(document.first.links ^ document.second.links):
        first, second = (link.type * (link in labels.links) for labels in hands)
        ends = f"{link.head.text_in(text)} → {link.tail.text_in(text)}"
        yield Disagreement(name, link.head.spans[0][0], ends, first, second)


def _described(labels: Labels, spans: tuple[Span, ...]) -> Iterator[str]:
    for kind in get_args(Category):
        if said := labels.entities.get(Entity(spans, kind)):
            meaning = stated_meaning(said.note)
            yield f"{kind} {said.assertion}" + " historical" * said.historical + f" ={meaning}" * bool(meaning)
