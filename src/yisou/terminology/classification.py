"""Which concept an imported ICD code is, and which concepts it falls under."""

from collections import defaultdict
from functools import cached_property

from yisou.patterns import deferred
from yisou.terminology.catalog import Terminology
from yisou.terminology.importers.icd import rubric_of, rubrics_above

# A classification also files under a heading what only resembles it: 正常高值血压 is under 高血压.
_FILED_NEARBY = deferred("假性|正常|可疑|疑似|前期|先兆|临界|携带")


class Classification:
    def __init__(self, built_in: Terminology) -> None:
        self._built_in = built_in
        self.owners: dict[str, str] = {}
        """The concept of each imported code. It must be complete before `above` is asked."""

    def concept_of(self, code: str, name: str) -> str | None:
        """Its owner, or else the built-in concept with this category's code that is above all others in it."""
        holders = self._holders.get(code, []) if "其他" not in name else []
        tops = (top for top in holders if all(top in self._built_in.ancestors(each) for each in holders))
        return self.owners.get(code) or next(tops, None)

    def above(self, code: str, name: str) -> list[str]:
        """The concepts that are its subcategory and its category."""
        rubrics = [] if _FILED_NEARBY.search(name) else rubrics_above(code)
        return [self._rubrics[rubric] for rubric in rubrics if rubric in self._rubrics]

    @cached_property
    def _holders(self) -> dict[str, list[str]]:
        """The built-in concepts under each category that one of them has as its code."""
        under = defaultdict(list)
        for concept in self._built_in.concepts.values():
            for code in concept.icd:
                under[code[:3]].append(concept.id)
        whole = {code for concept in self._built_in.concepts.values() for code in concept.icd}
        return {category: ids for category, ids in under.items() if category in whole}

    @cached_property
    def _rubrics(self) -> dict[str, str]:
        """The concept that is the whole of a category or subcategory."""
        rubrics = {rubric: owner for code, owner in self.owners.items() if (rubric := rubric_of(code))}
        for rubric, owner in list(rubrics.items()):
            # The lexicon may take 阑尾手术 (47) for 阑尾切除术 (47.0), but not all of 47 is that.
            for wider in rubrics_above(rubric):
                if wider != rubric and rubrics.get(wider) == owner and not rubric.endswith("9"):
                    del rubrics[wider]
        for code, owner in self.owners.items():
            # 急性心肌梗死 is I21.900, and the lexicon says that it is all of I21.
            known = self._built_in.concepts.get(owner)
            if known and rubric_of(code) == f"{code[:3]}.9" and code[:3] in known.icd:
                rubrics.setdefault(code[:3], owner)
        return rubrics
