"""Finds the links that a sentence states, from the categories of two mentions, the cue and their distance."""

from bisect import bisect_right

from yisou.language.analysis import Mention, Relation, RelationType
from yisou.language.durations import LENGTH
from yisou.language.passage import Passage
from yisou.patterns import deferred

HALVING_DISTANCE = 120
"""A link across this many characters has half the weight of its cue."""

_PROBLEMS = ("disease", "symptom")
_TREATMENTS = ("drug", "procedure")
_CAUSES = _PROBLEMS + _TREATMENTS
_REPORTED = frozenset(("test", "procedure"))
_LINKABLE = ("present", "conditional", "possible")
_MOST_LINKED = 12
_LOOK_BACK = 80
_REPORT_OPENS = deferred(
    r'(?:\([^()]{0,30}\)|检查|结果|报告|平扫|增强|扫描|\+|[ ,"]|[\d./-]{6,10}){0,6}'
    "(:|示|提示|显示|回示|回报|发现|可见|见|证实|考虑|诊断|符合)"
)
_REPORT_ENDS = frozenset(("give", "perform", "because", "advise", "switch", "halt", "patient"))
# What may stand between a cause and 导致, short of another subject: 服用阿司匹林3年，导致胃出血.
_CAUSE_TRAILS = deferred(rf"(?:治疗|过量|{LENGTH})?后?,? ?(?:从而|进而|继而|最终|而)?")
_NOT_TAKEN = deferred(r"[不无未没停]")
_AFTER_TREATMENT = deferred(r"[^,;。]{0,10}(?:后|期间|过程中|时)[^;。,]{0,6},?(?:患者|即|随即)?$")


class RelationReader:
    """Reads one section."""

    def __init__(self, passage: Passage) -> None:
        self._passage, self._folded, self._cues = passage, passage.folded, passage.cues
        self._mentions, self._terminology = passage.mentions, passage.terminology
        self._found: dict[tuple[RelationType, int, int], tuple[float, str]] = {}
        self._explained: set[int] = set()

    def read(self, offset: int) -> list[Relation]:
        """Positions in the relations count from `offset`."""
        if len(self._mentions) < 2:
            return []
        for at, (start, end, role) in enumerate(self._cues):
            if role in _RULES:
                _RULES[role](self, at, start, end)
        concepts = self._terminology.concepts
        for at, mention in enumerate(self._mentions):
            if mention.category in _REPORTED and mention.assertion == "present":
                if not concepts[mention.concept].measure:
                    self._report(at, mention)
        return [Relation(kind, offset + head, offset + tail, *link) for (kind, head, tail), link in self._found.items()]

    def _among(self, targets: range, types: tuple[str, ...]) -> list[int]:
        mentions, found = self._mentions, []
        for at in targets:
            if mentions[at].category in types and mentions[at].assertion in _LINKABLE:
                found.append(at)
        return found[:_MOST_LINKED]

    def _after(self, at: int, types: tuple[str, ...]) -> list[int]:
        return self._among(self._passage.clause(at), types)

    def _earlier(self, position: int, types: tuple[str, ...]) -> list[int]:
        """The mentions of these types earlier in the sentence."""
        window = max(self._passage.section.start, position - _LOOK_BACK)
        last = self._folded.rfind
        start = max(window, last("。", window, position), last(";", window, position), last("\n", window, position))
        return self._among(self._passage.between(start, position)[::-1], types)[::-1]

    def _last_list(self, candidates: list[int]) -> list[int]:
        listed = self._passage.before(self._mentions[candidates[-1]].end) if candidates else ()
        return [at for at in candidates if at in listed]

    def _link(self, kind: RelationType, heads: list[int], tails: list[int], strength: float, cue: str) -> None:
        mentions, found = self._mentions, self._found
        for head in heads:
            for tail in tails:
                distance = max(mentions[head].start - mentions[tail].end, mentions[tail].start - mentions[head].end)
                weight = round(strength * HALVING_DISTANCE / (HALVING_DISTANCE + distance), 2)
                if distance >= 0 and weight > found.get((kind, head, tail), (0,))[0]:
                    found[kind, head, tail] = weight, cue

    def _indicated(self, treatment: int, problems: list[int]) -> list[int]:
        """Those of the problems that the lexicon says this treatment is for."""
        indications = self._terminology.indications(self._mentions[treatment].concept)
        return [
            at for at in problems if not indications.isdisjoint(self._terminology.broader(self._mentions[at].sense))
        ]

    def _give_for(
        self, treatments: list[int], problems: list[int], nearest: list[int], strength: float, cue: str
    ) -> None:
        """高血压、糖尿病，服用硝苯地平、二甲双胍 pairs each drug with its own disease."""
        for treatment in treatments:
            if treatment not in self._explained:
                indicated = self._indicated(treatment, problems)
                self._link("treats", [treatment], indicated or nearest, strength if indicated else strength * 0.8, cue)

    def _because(self, at: int, start: int, end: int) -> None:
        if not (problems := self._after(at, _PROBLEMS)):
            return
        stop, stopped = self._passage.sentence_end(end), False
        for later in range(at + 1, len(self._cues)):
            cue_start, _, role = self._cues[later]
            if cue_start >= stop or role in ("because", "diagnose", "appear", "ago", "now", "shows"):
                stop = min(stop, cue_start)
                break
            stopped |= role == "halt"
        following, cue = self._passage.between(self._mentions[problems[-1]].end, stop), self._folded[start:end]
        treatments = self._among(following, _TREATMENTS)
        if stopped:
            halted = [
                each for each in treatments if (taken := self._mentions[each].medication) and taken.status == "stopped"
            ]
            self._link("causes", halted, problems, 0.5, cue)
        else:
            self._give_for(treatments, problems, problems, 1.0, cue)
            self._link("investigates", self._among(following, ("test",)), problems, 0.8, cue)
        self._explained.update(treatments)

    def _given(self, at: int, start: int, end: int) -> None:
        targets = self._passage.clause(at)
        if not targets or not (problems := self._earlier(start, _PROBLEMS)):
            return
        cue, nearest = self._folded[start:end], self._last_list(problems)
        # After 改用 the nearest problem is more often why the last drug was dropped.
        near = self._cues[at][2] != "switch" and start - self._mentions[problems[-1]].end <= 30
        self._give_for(self._among(targets, _TREATMENTS), problems, nearest if near else [], 0.7, cue)
        symptoms = [each for each in problems if self._mentions[each].category == "symptom"]
        if symptoms and not self._earlier(start, ("test",)):
            self._link("investigates", self._among(targets, ("test",)), symptoms, 0.5, cue)

    def _treat(self, at: int, start: int, end: int) -> None:
        problems = self._after(at, _PROBLEMS)
        if problems and self._mentions[problems[0]].start <= end + 1:
            treatments = self._last_list(self._earlier(start, _TREATMENTS))
            if treatments and start - self._mentions[treatments[-1]].end <= 16:
                for key in [key for key in self._found if key[0] == "treats" and key[1] in treatments]:
                    del self._found[key]
                self._link("treats", treatments, problems, 1.0, self._folded[start:end])

    def _improve(self, at: int, start: int, end: int) -> None:
        # With an object it states an aim and no outcome: 改善循环, 缓解疼痛.
        if "一" <= self._folded[end : end + 1] <= "鿿" and self._folded[end] not in "后出明显":
            self._treat(at, start, end)
            return
        treatments = self._last_list(self._earlier(start, _TREATMENTS))
        if not treatments or _NOT_TAKEN.search(self._folded, max(0, self._mentions[treatments[-1]].start - 3), start):
            return
        named = self._among(self._passage.between(self._mentions[treatments[-1]].end, start), _PROBLEMS)
        problems = named or self._earlier(self._mentions[treatments[0]].start, ("symptom",))
        self._link("improves", treatments, problems, 0.9 if named else 0.6, self._folded[start:end])

    def _appear(self, at: int, start: int, end: int) -> None:
        if self._folded[start:end] in ("诉", "自诉") or not self._passage.between(start - 20, start):
            return
        treatments = self._last_list(self._earlier(start, _TREATMENTS))
        if treatments and _AFTER_TREATMENT.match(self._folded, self._mentions[treatments[-1]].end, start):
            if "停" not in self._folded[max(0, self._mentions[treatments[0]].start - 3) : start]:
                self._link("causes", treatments, self._after(at, _PROBLEMS), 0.6, "后" + self._folded[start:end])

    def _cause(self, at: int, start: int, end: int) -> None:
        effects, cue = self._after(at, _PROBLEMS), self._folded[start:end]
        if causes := self._among(self._passage.before(start), _CAUSES):
            effects = effects or self._last_list(self._earlier(self._mentions[causes[0]].start, _PROBLEMS))
            self._link("causes", causes, effects, 1.0, cue)
        elif effects and (causes := self._last_list(self._earlier(start, _CAUSES))):
            if _CAUSE_TRAILS.fullmatch(self._folded, self._mentions[causes[-1]].end, start):
                self._link("causes", causes, effects, 0.8, cue)

    def _diagnose(self, at: int, start: int, end: int) -> None:
        if diseases := self._after(at, ("disease",)):
            self._link("indicates", self._earlier(start, ("symptom",)), diseases, 0.7, self._folded[start:end])

    def _report(self, at: int, test: Mention) -> None:
        """A test's report runs to the end of the sentence, or to the next test or action."""
        if not (opening := _REPORT_OPENS.match(self._folded, test.end)):
            return
        end = opening.end()
        stop = self._folded.find("。", end, end + 200)
        stop = min(
            stop if stop > 0 else end + 200, (self._folded.find("\n", end + 1, end + 200) + 1) or len(self._folded)
        )
        for later in range(bisect_right(self._cues, (end,)), len(self._cues)):
            cue_start, _, role = self._cues[later]
            if cue_start >= stop or role in _REPORT_ENDS or self._folded.startswith(("门诊", "急诊"), cue_start):
                stop = min(stop, cue_start)
                break
        targets = self._passage.between(end, stop)
        for later in targets:
            other = self._mentions[later]
            if other.category == "test" and not self._terminology.concepts[other.concept].measure:
                targets = range(targets.start, later)
                break
        self._link("reveals", [at], self._among(targets, _PROBLEMS), 1.0, opening[1])


_RULES = {
    "because": RelationReader._because,
    "give": RelationReader._given,
    "switch": RelationReader._given,
    "perform": RelationReader._given,
    "treat": RelationReader._treat,
    "improve": RelationReader._improve,
    "appear": RelationReader._appear,
    "cause": RelationReader._cause,
    "diagnose": RelationReader._diagnose,
    "suspect": RelationReader._diagnose,
}
