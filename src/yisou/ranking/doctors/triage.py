"""From a complaint to likely diseases and departments. It routes, and does not diagnose."""

import re
from collections import defaultdict
from typing import NamedTuple

from yisou.language import Analysis
from yisou.language.word_lists import any_of
from yisou.ranking.doctors.emergencies import Emergency, find_emergencies
from yisou.ranking.doctors.words import WORDS, lists_under
from yisou.terminology import Terminology, fold
from yisou.terminology.departments import departments_in
from yisou.terminology.inference import Inference

EMERGENCY, OBSTETRICS, PAEDIATRICS = "急诊科", "产科", "儿科"
CHILD_BELOW, ADULT_FROM = 14, 18
_NEXT_MENTION = 0.85
"""People name first what troubles them most."""
_HISTORICAL = 0.4
_INFERRED = 1.0
_NAMED = 4.0
_ADULT_SHARE = 0.3
"""What a child's complaint leaves to the adult department, where there may be no paediatrician."""
_CHILDS_TUMOUR = 0.05
_CHILD, _NOT_A_CHILD = (re.compile(any_of(WORDS[name])) for name in ("child", "not a child"))
_ADULT = re.compile(r"我(?![家的们])|本人|自己")
_SHORT = 16
ONLY_FOR = {department: sex for sex, departments in lists_under("only").items() for department in departments}


class Triage(NamedTuple):
    sex: str | None
    age: float | None
    child: bool
    senses: dict[str, float]
    """What the text names and does not deny, with how much each counts."""
    diseases: dict[str, float]
    departments: dict[str, float]
    """Like `diseases`, the likeliest first, with shares that sum to 1."""
    named_departments: list[str]
    emergencies: list[Emergency]


class Nurse:
    def __init__(self, terminology: Terminology) -> None:
        self._terminology, self._inference = terminology, Inference(terminology)

    def triage(self, text: str, analysis: Analysis, sex: str | None, age: float | None) -> Triage:
        """`sex` and `age` outweigh what the text says."""
        folded, terminology = fold(text), self._terminology
        sex, age = sex or analysis.person.sex, analysis.person.age if age is None else age
        child = _about_a_child(folded, analysis) if age is None else age < CHILD_BELOW
        senses: dict[str, float] = {}
        findings = [each for each in analysis.mentions if each.category != "anatomy"]
        for each in findings or analysis.mentions:
            if each.assertion != "absent" and each.sense not in senses:
                aside = each.historical or each.assertion == "family"
                senses[each.sense] = _NEXT_MENTION ** min(len(senses), 8) * (_HISTORICAL if aside else 1)
        diseases = self._inference.likely_diseases(senses, sex)
        if child:
            diseases = self._in_a_child(diseases, senses)
        named = departments_in(text)
        votes = self._votes(senses, diseases)
        if not votes:
            votes = self._votes({each.sense: 1 for each in analysis.mentions if each.assertion != "absent"}, {})
        votes = {name: vote for name, vote in votes.items() if sex is None or ONLY_FOR.get(name, sex) == sex}
        if child:
            adult = sum(vote for name, vote in votes.items() if name not in WORDS["all ages"])
            votes = {name: vote * (1 if name in WORDS["all ages"] else _ADULT_SHARE) for name, vote in votes.items()}
            votes[PAEDIATRICS] = adult or _ADULT_SHARE * max(votes.values(), default=1)
        elif age is not None and age >= ADULT_FROM:
            votes.pop(PAEDIATRICS, None)
        votes |= dict.fromkeys(named, _NAMED * max(votes.values(), default=1))
        if emergencies := find_emergencies(text, analysis, terminology):
            votes[EMERGENCY] = 1.5 * max(votes.values(), default=1)
        return Triage(sex, age, child, senses, diseases, _shares(votes), named, emergencies)

    def _in_a_child(self, diseases: dict[str, float], senses: dict[str, float]) -> dict[str, float]:
        """The lexicon knows no ages, and would put 肺癌 third for a child's cough. A tumour that is named stays."""
        broader = self._terminology.broader
        if any("肿瘤" in broader(each) for each in senses):
            return diseases
        return _shares(
            {each: share * (_CHILDS_TUMOUR if "肿瘤" in broader(each) else 1) for each, share in diseases.items()}
        )

    def _votes(self, senses: dict[str, float], diseases: dict[str, float]) -> dict[str, float]:
        votes: dict[str, float] = defaultdict(float)
        for name, share in self._inference.likely_departments(diseases).items():
            votes[name] += _INFERRED * share
        for sense, weight in senses.items():
            for name, share in self._inference.departments_of(sense).items():
                votes[name] += weight * share
        return votes


def _shares(weights: dict[str, float]) -> dict[str, float]:
    total = sum(weights.values())
    return {name: weights[name] / total for name in sorted(weights, key=lambda name: -weights[name])}


def _about_a_child(folded: str, analysis: Analysis) -> bool:
    """孩子咳嗽 is, and 孩子上学后我失眠 is not. Nor is a long complaint that names a child only in passing."""
    if not (child := _CHILD.search(folded)) or _NOT_A_CHILD.search(folded):
        return False
    following = next((each.start for each in analysis.mentions if each.end > child.start()), None)
    if following is None:
        return not analysis.mentions or (len(folded) < _SHORT and not _ADULT.search(folded))
    return not _ADULT.search(folded, child.end(), following)
