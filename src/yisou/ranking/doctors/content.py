"""How well each profile fits a complaint, before names, schedules and feedback."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import lru_cache
from math import log1p
from operator import itemgetter

import numpy as np

from yisou.language import Analysis
from yisou.ranking.doctors.postings import Postings
from yisou.ranking.doctors.profiles import Profile
from yisou.ranking.doctors.triage import EMERGENCY, Triage
from yisou.ranking.similar.coding import Array, Terms, terms_of
from yisou.ranking.similar.segments import Model, Segment
from yisou.ranking.similar.terms import TermReader
from yisou.terminology import Terminology
from yisou.terminology.inference import Inference

WEIGHTS = {
    "department": 0.6,
    "named": 0.4,
    "likely": 0.2,
    "symptoms": 0.2,
    "diseases": 0.6,
    "characters": 0.5,
    "pairs": 0.5,
}
"""The last three are the cosines of `_SEGMENTS`. The others measure cover, and so do not penalise a long profile."""
_SEGMENTS = [
    Segment("diseases", 1, "likely_diseases", broader=0.5),
    Segment("characters", 1, "characters"),
    Segment("pairs", 1, "pairs"),
]
_BROADER = 0.4
_LATER_SYMPTOM = 0.8
_INFERRED_DEPARTMENT, _LEAST_DEPARTMENT = 0.8, 0.1
"""A profile's specialties count towards their departments, so a hospital's own department names need not be known."""


class Content:
    def __init__(self, profiles: Sequence[tuple[Profile, Analysis]], terminology: Terminology) -> None:
        self._terminology, self._inference = terminology, Inference(terminology)
        self._model = Model("doctors", _SEGMENTS)
        self._reader = TermReader(self._model, terminology)
        self._wider = lru_cache(1 << 14)(self._find_wider)
        listed = [_listed(analysis) for _, analysis in profiles]
        self._written = [
            {
                each.sense: profile.text[each.start : each.end]
                for each in reversed(analysis.mentions)
                if each.sense in senses and each.assertion != "absent"
            }
            for (profile, analysis), senses in zip(profiles, listed, strict=True)
        ]
        self.departments = Postings([self._departments(p, each) for (p, _), each in zip(profiles, listed, strict=True)])
        self.concepts = Postings(list(map(self._widened, listed)))
        self._symptoms = Postings(list(map(self._typical_symptoms, listed)))
        terms = [self._terms(profile.searchable, analysis) for profile, analysis in profiles]
        self._segments = [Postings([each[at] for each in terms]) for at in range(len(_SEGMENTS))]

    def weigh_as(self, sample: "Content") -> None:
        """For profiles that were chosen by a query, among which its terms would seem common."""
        for own, other in zip((self.concepts, *self._segments), (sample.concepts, *sample._segments), strict=True):
            own.weigh_as(other)

    def parts(self, text: str, analysis: Analysis, triage: Triage) -> dict[str, Array]:
        """Each of `WEIGHTS`, from 0 to 1 for each profile."""
        shares = {name: share for name, share in triage.departments.items() if name != EMERGENCY}
        shares = triage.departments if EMERGENCY in triage.named_departments else shares
        named = self._widened(triage.senses)
        compared = zip(_SEGMENTS, self._segments, self._terms(text, analysis), strict=True)
        return {
            "department": np.minimum(1, self.departments.dot(shares) / max(shares.values(), default=1)),
            "named": _scaled(self.concepts.dot(self.concepts.with_idf(named))),
            "likely": _scaled(self.concepts.dot(self._widened(triage.diseases))),
            "symptoms": _scaled(self._symptoms.dot(named)),
        } | {segment.name: postings.cosine(terms) for segment, postings, terms in compared}

    def wording(self, row: int, concept: str) -> tuple[str, bool]:
        """The profile's own words for a concept that it covers, and whether they name only something narrower."""
        share, words = max(
            ((self._wider(sense).get(concept, 0), words) for sense, words in self._written[row].items()),
            key=itemgetter(0),
        )
        return words, share < 1

    def _terms(self, text: str, analysis: Analysis) -> list[Terms]:
        return terms_of(self._model, self._reader.read([(text, analysis)]))

    def _departments(self, profile: Profile, senses: Terms) -> Terms:
        inferred: Terms = defaultdict(float)
        for sense in senses:
            for department, share in self._inference.departments_of(sense).items():
                inferred[department] += _INFERRED_DEPARTMENT * share / max(2, len(senses))
        return {name: share for name, share in inferred.items() if share > _LEAST_DEPARTMENT} | profile.sees

    def _typical_symptoms(self, senses: Terms) -> Terms:
        symptoms: Terms = defaultdict(float)
        for concept in map(self._terminology.nearest_concept, senses):
            for rank, symptom in enumerate(self._terminology.inherited(concept, "symptoms")):
                symptoms[symptom] += _LATER_SYMPTOM**rank
        return {name: log1p(count) for name, count in symptoms.items()}

    def _widened(self, senses: Mapping[str, float]) -> Terms:
        terms: Terms = {}
        for sense, weight in senses.items():
            for each, share in self._wider(sense).items():
                terms[each] = max(weight * share, terms.get(each, 0))
        return terms

    def _find_wider(self, sense: str) -> Terms:
        wider = dict.fromkeys(sorted(self._terminology.broader(sense)), _BROADER)
        return wider | dict.fromkeys((sense, self._terminology.nearest_concept(sense)), 1.0)


def _listed(analysis: Analysis) -> Terms:
    return {each.sense: 1.0 for each in analysis.mentions if each.assertion != "absent" and each.category != "anatomy"}


def _scaled(scores: Array) -> Array:
    return np.asarray(scores / max(scores.max(initial=0), 1e-9))
