"""The concepts, looked up by name, and what follows from each of them."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cache, cached_property

from msgspec import Struct

from yisou.errors import InputError
from yisou.terminology.compounds import compound_id, find_definitions, may_take_site, split_compound
from yisou.terminology.concept import Concept
from yisou.terminology.folding import fold


class Tables(Struct, frozen=True):
    """All that a `Terminology` is built from, in a form that can be cached."""

    concepts: list[Concept]
    definitions: dict[str, str]


class Terminology:
    """An immutable set of concepts.

    A *sense* is what a piece of text means: a concept's id, or a compound of a general concept and a site
    (`结节@肾上腺`) that no concept stands for. A drug is the site of an allergy to it.
    """

    def __init__(self, tables: Tables) -> None:
        self.tables = tables
        self.concepts = {concept.id: concept for concept in tables.concepts}
        self._parts: dict[str, list[tuple[str, str]]] = defaultdict(list)
        for compound, concept_id in tables.definitions.items():
            head, _, site = compound.partition("@")
            self._parts[concept_id].append((site, head))
        self._heads = {head for parts in self._parts.values() for _, head in parts}
        self.ancestors = cache(self._ancestors)
        self.broader = cache(self._broader)
        self.takes_site = cache(self._takes_site)
        self.nearest_concept = cache(self._nearest_concept)
        self.icd_codes = cache(self._icd_codes)
        self.indications = cache(self._indications)

    @classmethod
    def of(cls, concepts: Iterable[Concept]) -> "Terminology":
        by_id = {concept.id: concept for concept in concepts}
        return cls(Tables(list(by_id.values()), find_definitions(by_id)))

    @cached_property
    def names(self) -> dict[str, tuple[str, ...]]:
        """Each folded name, with the concepts that it can mean."""
        names: dict[str, tuple[str, ...]] = {}
        for concept in self.concepts.values():
            for name in {fold(name) for name in concept.names + concept.ambiguous}:
                names[name] = (*names.get(name, ()), concept.id)
        return names

    @cached_property
    def children(self) -> dict[str, list[str]]:
        children = defaultdict(list)
        for concept in self.concepts.values():
            for parent in concept.parents:
                children[parent].append(concept.id)
        return dict(children)

    def named(self, name: str) -> Concept:
        """The one concept with this id or name."""
        ids = (name,) if name in self.concepts else self.names.get(fold(name.strip()), ())
        if len(ids) != 1:
            raise InputError(f"{name} can mean {' or '.join(ids)}" if ids else f"no concept is named {name}")
        return self.concepts[ids[0]]

    def compose(self, site: str, head: str) -> str:
        """The sense of `head` at `site`."""
        compound = compound_id(site, head)
        return self.tables.definitions.get(compound, compound)

    def parts(self, sense: str) -> list[tuple[str, str]]:
        """The ways in which a sense is a site and a head."""
        split = split_compound(sense)
        return [split] if split else self._parts.get(sense, [])

    def inherited(self, concept_id: str, field: str) -> tuple[str, ...]:
        """The values of a list field such as `departments`, or else those of the nearest ancestor with any."""
        return next(filter(None, (getattr(self.concepts[each], field) for each in self.ancestors(concept_id))), ())

    def _ancestors(self, concept_id: str) -> tuple[str, ...]:
        """The concept and those that the lexicon puts above it or names as its ingredients, nearest first."""
        found = [concept_id]
        for each in found:
            concept = self.concepts[each]
            found += [parent for parent in dict.fromkeys(concept.parents + concept.contains) if parent not in found]
        return tuple(found)

    def _broader(self, sense: str) -> frozenset[str]:
        """Every sense that holds when this one does, itself included: 腺癌@肺上叶 gives 肺腺癌, 肺癌 and 肿瘤."""
        if split := split_compound(sense):
            site, head = split
            # Where the lexicon lists this head at a wider site, it alone says what else holds there.
            decided = {each for each in self.ancestors(site) if self.compose(each, head) in self.concepts}
            guessed = {self.compose(each, wider) for each in decided for wider in self.ancestors(head)[1:]}
            guessed -= {self.compose(each, head) for each in decided}
            wider = [
                each
                for each in self._widened(site, head)
                if each != sense and not (each in guessed and each in self.concepts)
            ]
            listed = (self.broader(each) for each in (split[1], *wider) if each in self.concepts)
            return frozenset((sense, *wider)).union(*listed)
        # What is above a listed concept is for the lexicon to say: 肺结核 is an infection of the lung, but is not 肺炎.
        found = set(self.ancestors(sense))
        for site, head in [part for each in self.ancestors(sense) for part in self.parts(each)]:
            found.update(
                self.ancestors(head), (each for each in self._widened(site, head) if each not in self.concepts)
            )
        return frozenset(found)

    def _widened(self, site: str, head: str) -> list[str]:
        """The head at this site and those that hold it, and likewise each general concept above the head."""
        heads = [head]
        for each in heads:
            heads += filter(self.takes_site, self.concepts[each].parents)
        return [self.compose(wider, each) for each in heads for wider in self.ancestors(site)]

    def _takes_site(self, concept_id: str) -> bool:
        """Whether this is a general concept that a nearby site narrows: 囊肿 is, 肺炎 and 恶心 are not."""
        concept = self.concepts[concept_id]
        if concept_id in self._heads or (concept.usual_sites and not concept.sites):
            return True
        if concept_id in self._parts or not may_take_site(concept) or concept.category in ("drug", "risk", "anatomy"):
            return False
        if concept.category == "test":
            return any(parent in self._heads for parent in concept.parents)
        return not self.inherited(concept_id, "sites")

    def _nearest_concept(self, sense: str) -> str:
        """The listed concept that says most about a sense, preferring one that keeps its site."""
        if sense in self.concepts:
            return sense
        head = sense.partition("@")[0]
        listed = (each for each in self.broader(sense) if each in self.concepts)
        return max(listed, key=lambda each: (each in self._parts, len(self.broader(each)), each == head, each))

    def _indications(self, concept_id: str) -> frozenset[str]:
        """What a treatment, its classes or its ingredients are given for."""
        return frozenset(problem for each in self.ancestors(concept_id) for problem in self.concepts[each].treats)

    def _icd_codes(self, sense: str) -> tuple[str, ...]:
        return self.inherited(self.nearest_concept(sense), "icd")
