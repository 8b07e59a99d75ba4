"""The doctors of one collection, and how well each suits a patient."""

from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from yisou.language import Analysis
from yisou.ranking.doctors.content import WEIGHTS, Content
from yisou.ranking.doctors.names import Named, Names
from yisou.ranking.doctors.profiles import Profile
from yisou.ranking.doctors.triage import ADULT_FROM, EMERGENCY, OBSTETRICS, ONLY_FOR, PAEDIATRICS, Nurse, Triage
from yisou.ranking.similar.coding import Array
from yisou.terminology import Terminology, fold
from yisou.terminology.departments import department_spelled
from yisou.terminology.pinyin import spell

_LEAST_SHARE = 0.15
"""A doctor who fits less than this share as well as the best is no suggestion."""
_AGE_UNKNOWN = 0.4
"""What a paediatrician's score is multiplied by where nothing says that the patient is a child."""
_NO_EMERGENCY, _NOT_PREGNANT = 0.6, 0.4
_OTHER_HOSPITAL = 0.5
_LONGEST_NAME = 4
_ALIKE = 0.3
_JUNIOR = 0.95
"""Of two who fit about equally, a chief physician comes first."""


class Fit(NamedTuple):
    triage: Triage
    scores: Array
    """From 0 to 1. It is 0 for a doctor who is not to be suggested."""
    named: dict[int, Named]
    suitable: Array


class Roster:
    """Never changes, so threads share it. A doctor is a row."""

    def __init__(self, profiles: list[tuple[Profile, Analysis]], terminology: Terminology) -> None:
        self.profiles, self._terminology = [profile for profile, _ in profiles], terminology
        self.content, self.nurse = Content(profiles, terminology), Nurse(terminology)
        self._names = Names([each.document.name for each in self.profiles])
        self._departments = np.array([each.department or "" for each in self.profiles], str)
        self._hospitals = np.array([fold(each.document.hospital or "") for each in self.profiles], str)
        self._hospital_names = set(self._hospitals.tolist()) - {""}
        self._only_for = np.array([ONLY_FOR.get(each.department or "", "") for each in self.profiles], str)
        self._for_children = np.array([each.for_children for each in self.profiles], bool)
        self._ranks = np.array([_rank(each.document.title or "") for each in self.profiles])
        self.emergency_rows: list[int] = np.flatnonzero(self._departments == EMERGENCY).tolist()

    def fit(self, text: str, analysis: Analysis, sex: str | None, age: float | None) -> Fit:
        triage, named = self.nurse.triage(text, analysis, sex, age), self._names.find(text, analysis)
        parts, suitable = self.content.parts(text, analysis, triage), self._suitable(triage)
        scores = sum(WEIGHTS[name] * part for name, part in parts.items()) / sum(WEIGHTS.values()) * suitable
        # Single characters in common are no reason to suggest a doctor.
        scores *= self._ranks * np.any([part > 0 for name, part in parts.items() if name != "characters"], axis=0)
        folded = fold(text)
        if hospitals := [each for each in self._hospital_names if each in folded]:
            scores *= np.where(np.isin(self._hospitals, hospitals), 1, _OTHER_HOSPITAL)
        if named and (not triage.departments or (len(folded) <= _LONGEST_NAME and not triage.diseases)):
            scores[:] = 0
        elif triage.departments:
            # A surname only chooses among those who suit the complaint.
            least = scores.max(initial=0) / 2
            named = {row: each for row, each in named.items() if each.certainty or scores[row] > least}
        scores[scores < _LEAST_SHARE * scores.max(initial=0)] = 0
        return Fit(triage, scores, named, suitable > 0)

    def _suitable(self, triage: Triage) -> Array:
        """A department that the patient asks for by name is always suitable."""
        factors = np.ones(len(self.profiles))
        if triage.sex:
            factors[(self._only_for != "") & (self._only_for != triage.sex)] = 0
        if not triage.child and next(iter(triage.departments), None) != PAEDIATRICS:
            factors[self._for_children] *= _AGE_UNKNOWN if triage.age is None else triage.age < ADULT_FROM
        elif triage.child and PAEDIATRICS in list(triage.departments)[: 1 + bool(triage.emergencies)]:
            factors[~self._for_children] *= _AGE_UNKNOWN
        if next(iter(triage.departments), None) != EMERGENCY:
            factors[self.emergency_rows] *= _NO_EMERGENCY
        if OBSTETRICS not in triage.departments:
            factors[self._departments == OBSTETRICS] *= _NOT_PREGNANT
        if triage.named_departments:
            asked = np.isin(self._departments, triage.named_departments)
            factors[asked & (~self._for_children | (self._departments == PAEDIATRICS))] = 1
        return factors

    def spelled(self, letters: str) -> str | None:
        """The department, or the specialty of some doctor, that this pinyin or these initials stand for."""
        return department_spelled(letters) or self._specialties.get(fold(letters).replace(" ", ""))

    @cached_property
    def _specialties(self) -> dict[str, str]:
        """Where two are typed alike, the one that more doctors list."""
        concepts = self._terminology.concepts
        listed = Counter(each for row in self.content.concepts.rows for each in row if each in concepts)
        names = ((name, each) for each, _ in reversed(listed.most_common()) for name in concepts[each].names)
        return {typed: concept for name, concept in names for typed in spell(name) if len(typed) > 2}

    def colleagues(self, row: int, fit: Fit) -> Iterator[int]:
        """The closest first: by department, specialties, hospital and the fit to the complaint."""
        own = self.content.concepts.rows[row]
        shared = self.content.concepts.dot(own) / max(1, sum(each * each for each in own.values()))
        department = self.content.departments.dot(self.profiles[row].sees).clip(0, 1)
        closeness = department + shared + fit.scores + (self._hospitals == self._hospitals[row]) / 2
        alike = ((department > 0.5) | (shared > _ALIKE)) & (self._for_children == self._for_children[row])
        (rows,) = (alike & fit.suitable).nonzero()
        return (each for each in rows[np.argsort(-closeness[rows], kind="stable")].tolist() if each != row)

    def reasons(self, row: int, fit: Fit) -> list[str]:
        triage, profile, listed = fit.triage, self.profiles[row], self.content.concepts.rows[row]
        reasons = [fit.named[row].reason] if row in fit.named else []
        if triage.emergencies and profile.department == EMERGENCY:
            reasons.append(f"emergency: {triage.emergencies[0].sign}")
        elif department := next((each for each in triage.departments if each in profile.sees), None):
            asked, for_child = department in triage.named_departments, department == PAEDIATRICS and triage.child
            reasons.append(
                f"{department} {'was asked for' if asked else 'sees children' if for_child else 'sees this complaint'}"
            )
        concepts = dict.fromkeys(map(self._terminology.nearest_concept, triage.senses))
        covered = {each: self.content.wording(row, each) for each in (*concepts, *triage.diseases) if each in listed}
        same = {each: words for each, (words, narrower) in covered.items() if not narrower}
        if named := [words for each, words in same.items() if each in concepts]:
            reasons.append(f"the profile covers {'、'.join(named[:4])}")
        if likely := [words for each, words in same.items() if each not in concepts]:
            reasons.append(f"the profile covers {'、'.join(likely[:3])}, which the complaint may point to")
        if wider := next((each for each, (words, _) in covered.items() if words not in same.values()), None):
            reasons.append(f"the profile covers {covered[wider][0]}, which comes under {wider}")
        return reasons or ["the profile has related words"]


def _rank(title: str) -> float:
    return 1 if "主任" in title.replace("副主任", "") else _JUNIOR
