"""Sub-intents that need no log: the kinds of case that the leading matches fall into."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from functools import lru_cache
from math import sqrt
from typing import Protocol

from yisou.intents.sub_intents import MOST_SUB_INTENTS, Facet, Source, asked_senses, narrowed
from yisou.intents.topics import inference_of
from yisou.patterns import deferred
from yisou.query.criteria import Criterion, Finding, all_of, any_of
from yisou.terminology import Terminology

_CONCEPTS_READ = 10
_CLUES_READ = 5
_DISEASES_INFERRED = 2
_CLUES_IN_QUERY = 3
_NARROWER, _NARROWER_SYMPTOM = 3.0, 0.02
"""What a concept under the query's counts in a match, against 1 for another diagnosis."""
_RELATED = 0.5
_SIMILARITY_GAIN = 0.25
_GRADE = deferred(r"\d[级期]$")
"""The grades of another disease than the one asked for are one sub-intent."""
_CACHED = 1 << 14


class Match(Protocol):
    """What a document affirms, the weightiest first, with the weights in hundredths."""

    @property
    def concepts(self) -> list[str]: ...

    @property
    def weights(self) -> bytes: ...


_Role = tuple[str, float, bool]
"""The sub-intent that a concept stands for, what it counts, and whether it is a diagnosis."""


class _Asked:
    """What a query wants the patient to have."""

    def __init__(self, terminology: Terminology, senses: tuple[str, ...]) -> None:
        self._terminology, self.senses = terminology, senses
        self.implied = frozenset[str]().union(*map(terminology.broader, senses))
        self.nearest = [*map(terminology.nearest_concept, senses[:_CLUES_READ])]
        self.wants_diagnosis = all(terminology.concepts[each].category != "disease" for each in self.nearest)

    def above(self, concept_id: str) -> str | None:
        """The asked sense that the concept is under."""
        return next(filter(self._terminology.broader(concept_id).__contains__, self.senses), None)

    def role(self, concept_id: str) -> _Role | None:
        concepts = self._terminology.concepts
        concept = concepts[concept_id]
        if concept_id in self.implied or concept.type == "lesion":
            return None
        if above := self.above(concept_id):
            branch = (each for each in self._terminology.ancestors(concept_id) if above in concepts[each].parents)
            worth = _NARROWER_SYMPTOM if concept.category == "symptom" else _NARROWER
            return next(branch, concept_id), worth, concept.category == "disease"
        if concept.category != "disease":
            return None
        name = concept.parents[0] if concept.parents and _GRADE.search(concept_id) else concept_id
        return name, 1.0, True


class _Roles:
    """Most concepts have one role for any query. Only those below a query's own are worked out for it."""

    def __init__(self, terminology: Terminology) -> None:
        self._terminology, self._unasked = terminology, _Asked(terminology, ())
        self._usual: dict[str, _Role | None] = {}
        self._below: dict[str, set[str]] = {}

    def of(self, concepts: set[str], asked: _Asked) -> dict[str, _Role | None]:
        for concept in concepts.difference(self._usual):
            for sense in self._terminology.broader(concept):
                self._below.setdefault(sense, set()).add(concept)
            self._usual[concept] = self._unasked.role(concept)
        usual, implied = self._usual, asked.implied
        roles: dict[str, _Role | None] = {
            each: role for each in concepts if (role := usual[each]) and role[0] not in implied
        }
        for sense in asked.senses:
            for concept in concepts.intersection(self._below.get(sense, ())):
                roles[concept] = asked.role(concept)
        return roles


class MatchReader:
    """People tell cases apart by their diagnoses, so those are the sub-intents: named, or else inferred."""

    def __init__(self, terminology: Terminology, similarity: Callable[[str, str], float]) -> None:
        self.terminology, self._similarity = terminology, lru_cache(_CACHED)(similarity)
        self._roles = _Roles(terminology)
        self._likely = lru_cache(_CACHED)(self._likely_diseases)

    def facets(self, criterion: Criterion, matches: Sequence[Match], relevance: Sequence[float]) -> list[Facet]:
        asked = _Asked(self.terminology, asked_senses(criterion))
        readings = self._read(matches, asked)
        named = set[str]().union(*[shares for shares, _ in readings])
        members: dict[str, dict[int, float]] = defaultdict(dict)
        weights: dict[str, float] = defaultdict(float)
        best_clues: dict[str, list[str]] = defaultdict(list)
        for position, (shares, clues) in enumerate(readings):
            for disease, share, clue in self._likely(asked.senses, clues) if clues and asked.wants_diagnosis else ():
                # Guesses that no match names are pooled by department, and will be named by their clues.
                for name in (disease,) if disease in named else self.terminology.inherited(disease, "departments")[:1]:
                    shares[name] = shares.get(name, 0) + share
                    best_clues[name].append(clue)
            shares = shares or dict.fromkeys(clues, 1)
            total, relevant = sum(shares.values()), relevance[position]
            for name, share in shares.items():
                members[name][position] = share / total
                weights[name] += relevant * share / total
        # The root, as a kind of case is not sought ten times as often for being ten times as common.
        return [
            self._facet(criterion, asked, name, sqrt(weights[name]), members[name], best_clues.get(name, []))
            for name in sorted(weights, key=weights.__getitem__, reverse=True)[:MOST_SUB_INTENTS]
        ]

    def _read(self, matches: Sequence[Match], asked: _Asked) -> list[tuple[dict[str, float], tuple[str, ...]]]:
        """How much each match is about each sub-intent that it names, and its clues if it names no diagnosis."""
        weightiest = [match.concepts[:_CONCEPTS_READ] for match in matches]
        roles, known = self._roles.of(set[str]().union(*weightiest), asked), self.terminology.concepts
        readings = []
        for concepts, match in zip(weightiest, matches, strict=True):
            shares: dict[str, float] = {}
            diagnosed, clues = False, []
            for role, hundredths in zip(map(roles.get, concepts), match.weights, strict=False):
                if role and role[0] not in shares:
                    name, worth, is_diagnosis = role
                    shares[name] = worth * hundredths / 100
                    diagnosed |= is_diagnosis
            if not diagnosed:
                clues = [each for each in concepts if known[each].category != "disease" and each not in asked.implied]
            readings.append((shares, tuple(clues[:_CLUES_READ])))
        return readings

    def _facet(
        self, criterion: Criterion, asked: _Asked, name: str, weight: float, members: dict[int, float], clues: list[str]
    ) -> Facet:
        is_concept = name in self.terminology.concepts
        if is_concept and (above := asked.above(name)):
            query = narrowed(criterion, Finding(above), Finding(name))
            return Facet(name, query, ("narrower", "matches"), weight * (1 + _SIMILARITY_GAIN), members)
        similarity = max([self._similarity(each, name) for each in asked.nearest if is_concept], default=0)
        by_clues = 2 * len(clues) > len(members)
        signs = [clue for clue, _ in Counter(clues).most_common(_CLUES_IN_QUERY)] if by_clues else []
        query = all_of([criterion, any_of([Finding(each) for each in [name] * is_concept + signs])])
        sources: tuple[Source, ...] = ("inferred",) if by_clues else ("matches",)
        if similarity >= _RELATED:
            sources = ("related", *sources)
        shown = name if is_concept else "/".join(signs)
        return Facet(shown, query, sources, weight * (1 + _SIMILARITY_GAIN * similarity), members)

    def _likely_diseases(self, asked: tuple[str, ...], clues: tuple[str, ...]) -> list[tuple[str, float, str]]:
        """Each with its share and its best clue. One that only the query points to tells no match from another."""
        inference, found = inference_of(self.terminology), []
        for disease, share in inference.likely_diseases(asked + clues, limit=_DISEASES_INFERRED).items():
            strength, clue = max((inference.clues(each).get(disease, 0), each) for each in clues)
            if strength:
                found.append((disease, share, clue))
        return [(disease, share / sum(each for _, each, _ in found), clue) for disease, share, clue in found]
