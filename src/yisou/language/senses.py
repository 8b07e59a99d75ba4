"""Chooses what a word means where it can mean several things, or nothing."""

from functools import cached_property

from yisou.language.results import in_own_unit, quantity_after
from yisou.language.scanner import Term
from yisou.language.units import is_own_unit
from yisou.language.vocabulary import Word
from yisou.language.word_lists import word_lists
from yisou.patterns import deferred
from yisou.terminology import Concept, Terminology
from yisou.terminology.concept import CATEGORIES

_SPECIMENS = {name: specimen for specimen, names in word_lists("specimens").items() for name in names}
# A specimen's name may open its results, and a sentence's end closes them: 脑脊液：葡萄糖2.1mmol/L.
_SPECIMEN_HEADING = deferred(rf"({'|'.join(_SPECIMENS)})(?:检查|检验|化验|结果)?(?::|示|提示)")
_SPECIMEN_CHANGE = deferred(rf"[。\n]|{_SPECIMEN_HEADING.pattern}")
_AFTER_NUMBER = deferred(r"[\d.] ?$")
_SYSTOLIC = deferred(r"[ :]*\d{2,3} ?/")
_DOSE = deferred(r"片|针|注射液| ?\d+(?:\.\d+)? ?(?:m?g|片|克)")
_LOOKS_LIKE_BLOOD = ("尿", "粪")


class Candidates(dict[tuple[tuple[str, ...], tuple[str, ...]], tuple[list[Concept], list[Concept], bool, bool]]):
    """For a word's free and bound senses: their concepts, and whether a specimen or a value could choose among them."""

    def __init__(self, terminology: Terminology) -> None:
        self.terminology = terminology

    def __missing__(self, senses: tuple[tuple[str, ...], tuple[str, ...]]) -> object:
        free, bound = ([self.terminology.concepts[sense] for sense in each] for each in senses)
        by_value = bool(bound or free[1:]) and any(each.category in ("test", "drug") for each in free + bound)
        self[senses] = found = free, bound, any(each.specimen for each in bound), by_value
        return found


class SenseChooser:
    """Reads one text. `choose` must be called on its tests in order, since each can set the specimen of the next."""

    def __init__(self, text: str, folded: str, terms: list[Term], candidates: Candidates) -> None:
        self._text, self._folded, self._terms = text, folded, terms
        self.candidates, self._terminology = candidates, candidates.terminology
        self._specimen: str | None = None
        self._specimen_at = 0
        self._has_specimen_heading = bool(_SPECIMEN_HEADING.search(folded))

    def choose(self, start: int, end: int, word: Word) -> Concept | None:
        free, bound, by_specimen, by_value = self.candidates[word.senses, word.bound]
        if self._specimen or self._has_specimen_heading:
            if changes := _SPECIMEN_CHANGE.findall(self._folded, self._specimen_at, start):
                self._specimen = _SPECIMENS.get(changes[-1])
        self._specimen_at = start
        chosen = self._by_specimen(end, free, bound) if by_specimen else None
        if by_value and not chosen:
            chosen = self._by_value(start, end, free, bound)
        if not chosen and free and not (word.latin and self._is_notation(start, end, free[0])):
            ambiguous = len(free) > 1 or (free[0].ambiguous and self._text[start:end].upper() in free[0].ambiguous)
            chosen = self._by_context(self._text[start:end], free) if ambiguous else free[0]
        if chosen and CATEGORIES[chosen.type] == "test":
            if chosen.measure and not chosen.specimen and self._specimen not in (None, *_LOOKS_LIKE_BLOOD):
                return None
            if chosen.specimen or not chosen.measure:
                self._specimen = chosen.specimen
        return chosen

    def _is_notation(self, start: int, end: int, concept: Concept) -> bool:
        """Whether these letters belong to a number: the ms of QRS 120 ms, the mgd of 50mgd1."""
        if concept.category in ("test", "drug") or not self._folded[start:end].isascii():
            return False
        spaced_unit = self._text[start:end].islower() and end - start <= 2 and self._follows_number(start)
        return spaced_unit or self._folded[start - 1 : start].isdigit()

    def _follows_number(self, start: int) -> bool:
        return bool(_AFTER_NUMBER.search(self._folded, max(0, start - 2), start))

    def _by_specimen(self, end: int, free: list[Concept], bound: list[Concept]) -> Concept | None:
        quantity = quantity_after(self._folded, end)
        unit = quantity.unit if quantity else None
        # Blood counts are never reported per microlitre or per field here.
        specimen = self._specimen or ("尿" if unit and unit.endswith(("/ul", "/μl", "/hp", "/hpf")) else None)
        blood = [concept.measure for concept in free + bound if concept.measure and not concept.specimen]
        if specimen in _LOOKS_LIKE_BLOOD and unit and any(is_own_unit(unit, measure) for measure in blood):
            return None
        return next((concept for concept in bound if specimen and concept.specimen == specimen), None)

    def _by_value(self, start: int, end: int, free: list[Concept], bound: list[Concept]) -> Concept | None:
        if self._folded[start].isascii() and end - start <= 2 and self._follows_number(start) and not free:
            # The g of 5g 3次, unless it opens the next vital sign: T36.5P80.
            if self._folded[start:end] not in ("p", "r", "bp"):
                return None
        quantity = quantity_after(self._folded, end)
        for concept in free + bound:
            if quantity and concept.measure and not concept.specimen and in_own_unit(quantity, concept.measure):
                # One letter with a bare whole number is too often something else: P53, T4, L5, K1.
                letter = end - start == 1 and self._folded[start].isascii()
                if not letter or quantity.unit or quantity.values[0] % 1 or self._folded[end] in ": ":
                    return concept
            elif (concept.id == "血压" and _SYSTOLIC.match(self._folded, end, end + 8)) or (
                concept.category == "drug" and concept in bound and _DOSE.match(self._folded, end)
            ):
                return concept
        return None

    def _by_context(self, written: str, candidates: list[Concept]) -> Concept | None:
        """The candidate spelt in this letter case, or else the one that the rest of the text has most to do with.

        A name with senses outside the lexicon too (PD) needs some support from a text that names anything else.
        """
        exact = [concept for concept in candidates if written in concept.ambiguous]
        if len(exact) == 1 and len(candidates) > 1:
            return exact[0]
        best = max(exact or candidates, key=self._support)
        return best if len(candidates) > 1 or self._support(best) or not self._context[0] else None

    def _support(self, concept: Concept) -> float:
        terminology, (named, departments) = self._terminology, self._context
        related = {*concept.symptoms, *concept.tests, *concept.sites, *concept.parents}
        treated = sum(concept.id in terminology.concepts[each].treats for each in named)
        nearby = sum(not related.isdisjoint(terminology.ancestors(each)) for each in named)
        same_department = sum(departments.get(each, 0) for each in terminology.inherited(concept.id, "departments")[:1])
        return 10 * (concept.id in named) + 2 * treated + nearby + same_department / 2

    @cached_property
    def _context(self) -> tuple[set[str], dict[str, int]]:
        named = {word.senses[0] for _, _, _, word, _ in self._terms if len(word.senses) == 1 and not word.latin}
        departments: dict[str, int] = {}
        for concept_id in named:
            for department in self._terminology.inherited(concept_id, "departments")[:1]:
                departments[department] = departments.get(department, 0) + 1
        return named, departments
