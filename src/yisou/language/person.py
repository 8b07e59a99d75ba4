"""Reads the patient's sex and age, passing over other people's and over ages at past events (24岁结婚)."""

import re
from itertools import chain

from yisou.language.analysis import Person, Sex
from yisou.language.durations import NUMBER, number
from yisou.language.word_lists import word_lists
from yisou.patterns import deferred

AGE = (
    rf"(?<![\d.])(?:(?P<years>{NUMBER}) ?[多余]?周?岁(?:(?P<half>半)|零?(?P<and_months>{NUMBER})个?月)?"
    rf"|(?P<months>{NUMBER}) ?个?多?月龄?|(?P<days>{NUMBER}) ?(?:天|日龄))"
)
AGE_GROUPS = {
    "老年": "老年",
    "高龄": "老年",
    "中老年": "中年",
    "中年": "中年",
    "青年": "青年",
    "青少年": "青年",
    "年轻": "青年",
}
OLDEST = 130

_SEX = deferred(r"[男女]")
_SEX_BEFORE = deferred(
    rf"(?:^|[,:(。;\n 、】]|患者|患儿|病人|本人|我是|性别|[系为]|岁|[一位名个]|{'|'.join(AGE_GROUPS)})$"
)
_SEX_AFTER = deferred(r"性(?!生殖|激素|伴侣)|[,)。;\n 、/\d]|$|患|婴|童|孩|宝|士|生(?![殖育])")
_A_CHILD = deferred(r"(?:[育生产娩有]|分娩|[\d一二两三][子男],?)[有下出活]? ?[\d一二两三]?[个名]?$")
_AGE_AFTER_SEX = deferred(
    rf"(?:性|婴|童|孩|宝宝?|士|患者|患儿)*[,: 、/(]*(?:年龄|今年)?[: ]*{AGE}"
    "(?![前后来时起]|余前|初潮|月经|结婚|绝经|开始)"
)
_AGE_BEFORE_SEX = deferred(rf"{AGE}(?<![月天])[的, 、/]*(?:{'|'.join(AGE_GROUPS)})?$")
_LABELLED_AGE = deferred(
    rf"(?:年 {{0,3}}龄|今年|现年|宝宝|孩子|小孩|患儿|婴儿)[】:, 才刚已经快现在]*"
    rf"(?:{AGE}|(?<=[龄:】 ])(?P<bare>\d{{1,3}})(?![\d.]))(?![前后来时]|余前)"
)
_OPENING_AGE = deferred(
    rf"(?:^|[,:(。\n ]|患者|病人|本人|我)(?:现在|都|已经)?{AGE}(?<=[岁半龄])(?:[,)。;\n 了的]|$|老人|患)"
)
_OTHER_PERSON = deferred(r"父|母|爸|妈|兄|哥|姐|弟|妹|配偶|丈夫|妻|爱人|儿子|女儿|子女|初潮|绝经|结婚|婚龄|育")
_GROUP = deferred(
    rf"(?:患者|病人|系|为)(?:系|为|是)?,?({'|'.join(AGE_GROUPS)})(?![性期])|({'|'.join(AGE_GROUPS)})(?:[男女]|患者|病人)"
)
_PEOPLE = word_lists("people")
_SEX_WORDS: dict[str, Sex] = dict.fromkeys(_PEOPLE["female patient"], "女")
_ASKED_FOR: dict[str, Sex] = dict.fromkeys(_PEOPLE["female relative"], "女")
_ASKED_FOR |= dict.fromkeys(_PEOPLE["male relative"], "男")
_RELATIVES_AGE = deferred(rf"(?:{'|'.join(_ASKED_FOR)})(?:,|现在|才|刚|快|已经|都)*{AGE}(?<![天日])(?![前后来时]|余前)")
_BARE_AGE = deferred(r"(?:^|[(,]|本人|我)[男女]性?[, ]+(?P<bare>\d{1,2})(?=[,。) ]|$)")
_OPENING = 160


def age_in_years(age: re.Match[str]) -> float:
    """The age in a match of `AGE`."""
    if age["years"]:
        return round(number(age["years"]) + (0.5 if age["half"] else number(age["and_months"] or "0") / 12), 3)
    return round(number(age["months"]) / 12 if age["months"] else number(age["days"]) / 365.25, 3)


def find_person(folded: str, relatives_are_patients: bool) -> Person:
    sex, age = _stated(folded)
    opening = folded[:_OPENING]
    if sex is None:
        words = _SEX_WORDS | _ASKED_FOR if relatives_are_patients else _SEX_WORDS
        sex = min(((opening.find(word), sex) for word, sex in words.items() if word in opening), default=(0, None))[1]
    if age is None:
        age = _opening_age(opening, relatives_are_patients)
    group = _GROUP.search(folded) if any(word in folded for word in AGE_GROUPS) else None
    age_group = AGE_GROUPS[group[1] or group[2]] if group else "儿童" if "患儿" in folded else None
    return Person(sex, age if age is not None and age <= OLDEST else None, age_group)


def _opening_age(opening: str, relatives_are_patients: bool) -> float | None:
    for match in chain(_LABELLED_AGE.finditer(opening), _OPENING_AGE.finditer(opening)):
        anothers = _OTHER_PERSON.search(opening, max(0, match.start() - 8), match.start() + 1)
        # 孩子3天没大便 gives a duration.
        if (relatives_are_patients or not anothers) and (not match["days"] or "龄" in match[0]):
            return _age_or_bare(match)
    told = (relatives_are_patients and _RELATIVES_AGE.search(opening)) or _BARE_AGE.search(opening)
    return _age_or_bare(told) if told else None


def _age_or_bare(match: re.Match[str]) -> float:
    return float(bare) if (bare := match.groupdict().get("bare")) else age_in_years(match)


def _stated(folded: str) -> tuple[Sex | None, float | None]:
    """The first 男 or 女 that is said of the patient, and the age that stands beside it or beside a later one."""
    sex: Sex | None = None
    for match in _SEX.finditer(folded):
        start, end = match.span()
        window = max(0, start - 12)
        if not _SEX_AFTER.match(folded, end) or not _SEX_BEFORE.search(folded, max(0, start - 3), start):
            continue
        if _A_CHILD.search(folded, window, start) or _OTHER_PERSON.search(folded, max(0, start - 5), start):
            continue
        if sex not in (None, match[0]):
            continue
        sex = "男" if match[0] == "男" else "女"
        if age := _AGE_BEFORE_SEX.search(folded, window, start) or _AGE_AFTER_SEX.match(folded, end):
            return sex, age_in_years(age)
    return sex, None
