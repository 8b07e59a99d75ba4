"""The terms that a text does not state: the diseases that it points to, their symptoms and their departments."""

from functools import cache, lru_cache
from operator import itemgetter

from yisou.ranking.similar.coding import Terms
from yisou.terminology import Terminology
from yisou.terminology.inference import Inference

_LIKELY_DISEASES, _LIKELY_SYMPTOMS, _DEPARTMENTS = 12, 8, 2
_NEXT_SYMPTOM = 0.85
_REMEMBERED = 1 << 16
_VALUE = itemgetter(1)

Votes = list[tuple[str, float]]


class Inferrer:
    def __init__(self, terminology: Terminology) -> None:
        self._terminology, self._inference = terminology, Inference(terminology)
        self.likely = self._inference.likely_diseases
        self._pointed_to = lru_cache(_REMEMBERED)(self._find_diseases)
        self._own_departments = lru_cache(_REMEMBERED)(self._find_departments)
        self._seen_in = cache(lambda disease: list(self._inference.likely_departments({disease: 1}).items()))
        self._shown = cache(self._find_symptoms)

    def departments(self, likely: Terms, problems: Votes) -> Terms:
        """The body system, as the departments that see the problems named and the diseases that they point to."""
        votes = [(self._seen_in(disease), share) for disease, share in likely.items()]
        votes += [(self._own_departments(sense), weight) for sense, weight in problems]
        # Squaring lets the leading system stand out from one that a stray symptom brings in.
        return {department: count**2 for department, count in _elected(votes, _DEPARTMENTS)}

    def pointed_to(self, senses: Votes, broader: float) -> Terms:
        return dict(
            _elected([(self._pointed_to(sense, broader), weight) for sense, weight in senses], _LIKELY_DISEASES)
        )

    def symptoms(self, likely: Terms) -> Terms:
        """What the likely diseases typically show, so that 反酸 meets 烧心."""
        return dict(_elected([(self._shown(disease), share) for disease, share in likely.items()], _LIKELY_SYMPTOMS))

    def _find_departments(self, sense: str) -> Votes:
        departments = self._terminology.inherited(self._terminology.nearest_concept(sense), "departments")
        return [(department, 0.5**rank) for rank, department in enumerate(departments)]

    def _find_symptoms(self, disease: str) -> Votes:
        symptoms = self._terminology.inherited(disease, "symptoms")
        return [(symptom, _NEXT_SYMPTOM**rank) for rank, symptom in enumerate(symptoms)]

    def _find_diseases(self, sense: str, broader: float) -> Votes:
        votes: Terms = {}
        for disease, share in self.likely([sense]).items():
            for each in self._terminology.ancestors(disease) if broader else (disease,):
                if self._terminology.concepts[each].type == "disease":
                    votes[each] = votes.get(each, 0) + share * (1 if each == disease else broader)
        return _heaviest(votes, _LIKELY_DISEASES)


def _elected(ballots: list[tuple[Votes, float]], count: int) -> Votes:
    totals: Terms = {}
    for votes, weight in ballots:
        for name, share in votes:
            totals[name] = totals.get(name, 0.0) + weight * share
    return _heaviest(totals, count)


def _heaviest(terms: Terms, count: int) -> Votes:
    return sorted(terms.items(), key=_VALUE, reverse=True)[:count]
