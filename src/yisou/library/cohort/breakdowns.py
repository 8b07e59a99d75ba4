"""Counts a cohort's members by sex, age, department, year and what else they have."""

from collections import Counter
from datetime import date

from yisou.engine import NO_DAY
from yisou.library.cohort.members import Selection
from yisou.library.cohort.results import Breakdowns, Count
from yisou.query.cohort_criteria import flattened
from yisou.query.criteria import Finding, leaves
from yisou.terminology.departments import standard_department

CONCEPTS_SHOWN = 15
_CONCEPTS_COUNTED = 45
_OLDEST_BAND = 90


def breakdowns_of(selection: Selection) -> Breakdowns:
    sexes, ages, departments, years, proposed = (Counter[str | None]() for _ in range(5))
    keys: list[int] = []
    for profile in selection.profiles(list(selection.members)):
        sexes[profile.sex] += 1
        ages[None if profile.age is None else _band(profile.age)] += 1
        named = filter(None, [profile.notes[note].department for note in profile.index_notes])
        for department in {standard_department(name) or name for name in named} or [None]:
            departments[department] += 1
        for year in {str(date.fromordinal(day).year) for day, _ in profile.index_notes if day != NO_DAY} or [None]:
            years[year] += 1
        proposed.update(set().union(*[digest.concepts for digest in profile.notes.values()]))
        keys += [note.key for note in profile.notes]
    concepts = _concepts(selection, proposed, keys)
    return Breakdowns(_by_count(sexes), _by_value(ages), _by_count(departments), _by_value(years), concepts)


def _concepts(selection: Selection, proposed: Counter[str | None], keys: list[int]) -> list[Count]:
    """A digest holds only a note's weightiest concepts, so digests propose and the engine counts."""
    matcher = selection.matcher
    implied = {
        sense
        for leaf, wanted in leaves(flattened(selection.criterion))
        if wanted and isinstance(leaf, Finding) and leaf.status == "affirmed" and not leaf.sense.startswith("icd:")
        for sense in matcher.knowledge.terminology.broader(leaf.sense)
    }
    candidates = [each.value for each in _by_count(proposed) if each.value and each.value not in implied]
    # A bare 斑块 or 狭窄 says nothing without its site.
    concepts = matcher.knowledge.terminology.concepts
    candidates = [each for each in candidates if each not in concepts or concepts[each].type != "lesion"]
    counts = Counter[str | None]()
    for concept in candidates[:_CONCEPTS_COUNTED]:
        counts[concept] = len(selection.notes.among(selection.members, matcher.compile(Finding(concept)), keys))
    return _by_count(counts)[:CONCEPTS_SHOWN]


def _band(age: float) -> str:
    decade = int(age // 10 * 10)
    return f"{_OLDEST_BAND}+" if decade >= _OLDEST_BAND else f"{decade}-{decade + 9}"


def _by_value(counts: Counter[str | None]) -> list[Count]:
    """The unknown come last."""
    return [Count(value, counts[value]) for value in sorted(counts, key=lambda value: (value is None, value or ""))]


def _by_count(counts: Counter[str | None]) -> list[Count]:
    return sorted(_by_value(counts), key=lambda each: (each.value is None, -each.count))
