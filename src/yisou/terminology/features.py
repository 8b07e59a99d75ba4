"""What a concept has that another may share: the classes above it, and what the lexicon links it to."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache, lru_cache
from math import log
from typing import NamedTuple

from yisou.terminology.catalog import Terminology
from yisou.terminology.concept import Category

TOP_CLASSES: dict[Category, str] = {
    "disease": "疾病",
    "symptom": "临床表现",
    "test": "检查检验",
    "drug": "药用资源",
    "procedure": "诊疗操作",
    "anatomy": "人体",
    "allergy": "过敏情况",
    "risk": "危险因素",
}
"""They stand above the lexicon and not in it, where 人体 would be found in 病人体温."""

IS = 0.9
INHERITED = 0.97
"""What is left of a link for each class that it is inherited through."""
BACKWARDS = 0.7
"""A disease says more about its symptom than the symptom does about any one disease."""
NEXT_IN_LIST = 0.97
"""The lexicon lists the commonest first."""
FAINTEST = 0.3


class LinkKind(NamedTuple):
    field: str
    weight: float
    forwards: str
    backwards: str


_KINDS = (
    LinkKind("treats", 0.9, "treats", "is treated by"),
    LinkKind("symptoms", 0.85, "has the symptom", "is a symptom of"),
    LinkKind("tests", 0.8, "is tested by", "tests for"),
    LinkKind("sites", 0.8, "is sited at", "is the site of"),
)
_DEPARTMENT = 0.6
_DEPARTMENTS = 30
"""About how many departments share the concepts."""

Link = tuple[float, str, str]
"""Weight, wording and target."""
Feature = tuple[float, tuple[str, ...]]
"""A weight in (0, 1], and the steps that lead to it: wording, concept, wording, concept..."""


class Features:
    """All is worked out when first asked for, so a one-off command pays only for the concepts that it touches."""

    def __init__(self, terminology: Terminology) -> None:
        self.terminology = terminology
        self._linked_from: dict[str, list[tuple[LinkKind, int, str]]] = defaultdict(list)
        # Imported concepts, which may be most, have no links.
        concepts = terminology.concepts.values()
        linked = [each for each in concepts if each.treats or each.symptoms or each.tests or each.sites]
        for kind in _KINDS:
            for concept in linked:
                for place, target in enumerate(getattr(concept, kind.field)):
                    self._linked_from[target].append((kind, place, concept.id))
        self.classes = cache(self._classes)
        self.links = cache(self._links)
        self.rarity = cache(self._rarity)
        self.of = lru_cache(maxsize=4096)(self._of)

    def backlinks(self, concept_id: str) -> list[Link]:
        """The concepts that link to this one, strongest first."""
        sources = self._linked_from.get(concept_id, ())
        links = [(kind.weight * NEXT_IN_LIST**place, kind.backwards, source) for kind, place, source in sources]
        return sorted(links, key=lambda link: -link[0])

    def _classes(self, concept_id: str) -> dict[str, int]:
        """The concept and the classes above it, each with the fewest steps that reach it."""
        steps = {concept_id: 0}
        if concept_id in self.terminology.concepts:
            heads = tuple(head for _, head in self.terminology.parts(concept_id))
            known = self.terminology.ancestors(concept_id)
            for each in known:
                above = self.terminology.concepts[each]
                for parent in above.parents + above.contains or (TOP_CLASSES[above.category],):
                    steps.setdefault(parent, steps[each] + 1)
            for head in heads:
                steps.setdefault(head, 1)
        return steps

    def _links(self, concept_id: str) -> list[Link]:
        """Its own links. A treatment adds those of all its classes; any other kind of link comes from the nearest."""
        concepts, links = self.terminology.concepts, list[Link]()
        classes = [(concepts[each], steps) for each, steps in self.classes(concept_id).items() if each in concepts]
        for field, weight, wording, _ in _KINDS:
            for concept, steps in classes:
                if targets := getattr(concept, field):
                    first = weight * INHERITED**steps
                    links += [(first * NEXT_IN_LIST**place, wording, each) for place, each in enumerate(targets)]
                    if field != "treats":
                        break
        if classes:
            links += [
                (_DEPARTMENT, "is seen in", each) for each in self.terminology.inherited(concept_id, "departments")
            ]
            links += [(_KINDS[-1].weight, _KINDS[-1].forwards, site) for site in self._sites_in_name(concept_id)]
        return links

    def _sites_in_name(self, concept_id: str) -> Iterator[str]:
        """消化系统用药 is for 消化系统, and so is every drug under it."""
        for each in self.classes(concept_id):
            site = self.terminology.concepts.get(each.removesuffix("用药"))
            if site and site.id != each and site.category == "anatomy":
                yield site.id

    def _of(self, concept_id: str) -> dict[str, Feature]:
        """Each feature by its strongest path, of at most two links: a drug, its indication, and where that is."""
        found: dict[str, Feature] = {}

        def reach(target: str, weight: float, path: tuple[str, ...], faintest: float = FAINTEST) -> None:
            for each, steps in self.classes(target).items():
                strength = weight * IS**steps
                if strength >= faintest and (each not in found or strength > found[each][0]):
                    found[each] = strength, (*path, "is under", each) if steps else path

        reach(concept_id, 1.0, (), faintest=0.0)
        for weight, wording, target in self.links(concept_id):
            reach(target, weight, (wording, target))
            # A symptom's own links say little about a disease that has it; an indication's say much about a drug.
            if wording == "treats":
                for further, next_wording, beyond in self.links(target):
                    reach(beyond, weight * further * BACKWARDS, (wording, target, next_wording, beyond))
        for weight, wording, source in self.backlinks(concept_id):
            found.setdefault(source, (weight * BACKWARDS, (wording, source)))
            # An organ has few links of its own. It is known by what happens there, and by who sees to that.
            if wording == _KINDS[-1].backwards and self.terminology.concepts[concept_id].category == "anatomy":
                reach(source, weight * BACKWARDS, (wording, source))
                for further, next_wording, beyond in self.links(source):
                    reach(beyond, weight * further * BACKWARDS, (wording, source, next_wording, beyond))
        return found

    def _rarity(self, feature: str) -> float:
        """From 1 for a feature of one concept to 0 for one of them all: its information content."""
        count = len(self.terminology.concepts)
        if feature not in self.terminology.concepts:
            holders = count / (len(TOP_CLASSES) if feature in TOP_CLASSES.values() else _DEPARTMENTS)
        else:
            below, level, children = {feature}, {feature}, self.terminology.children
            while level := {child for each in level for child in children.get(each, ())} - below:
                below |= level
            holders = len(below) + len(self._linked_from.get(feature, ()))
        return max(0.0, 1 - log(max(holders, 1)) / log(count + 1))
