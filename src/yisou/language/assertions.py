"""Decides the assertion of each mention in a section, and keeps the cue that decided it."""

import re

from msgspec.structs import replace

from yisou.language.analysis import Assertion, Span
from yisou.language.passage import Passage
from yisou.patterns import deferred

# Where cues compete, the stronger wins: 如无发热 is a supposition, and 考虑无肺炎 a denial.
_STRENGTH = {"present": 0, "conditional": 1, "possible": 2, "absent": 3, "hypothetical": 4}
_PROBLEMS = frozenset(("disease", "symptom", "allergy", "risk"))
_CARE = frozenset(("drug", "procedure", "test"))
_DENIABLE = _PROBLEMS | {"drug", "procedure"}
_ANY = _PROBLEMS | _CARE
_PLANS = ("出院医嘱", "诊疗计划")
_DESCRIPTIVE = frozenset(("积液", "出血", "贫血", "梗阻", "休克", "水肿", "炎症", "感染", "功能不全", "溃疡"))

_RISKS_LISTED = deferred(
    r"[^,。;\n(]{0,20}(?:并发症|风险|意外|不良反应)(?:\([^()\n]{0,150}|(?::|,?如)[^,。;\n]{0,150})"
)
_CAUTION = deferred(
    r"(?<!继续)(?:服用|使用|应用|口服)[^。;,\n]{0,70}等[^。;,\n]{0,10}药物?"
    r"(?:期间|时|者|的患者)?(?=,? ?(?:需|应|须|要|请|注意))"
)
_NOTHING_FOLLOWS = deferred(r'"?(?:[,;。!?)\n]|\.(?!\d)|$)|"(?:收|入院)')
_LABEL = deferred(r"(?:病?史|情况)?(?:[:】] *| +)$")
_WISHED = deferred(r"建议|需|请|以|为|拟|进一步|待|应|注意|助|要")
_CARRIED_OUT = deferred(r"入院后|术后第|遂|经过|顺利|\d日|术中")
_VALUE_FOLLOWS = deferred(r"[: ]*\d+(?:\.\d+)? ?[a-z/×*%℃μ]")
_CONSEQUENCE = deferred(r"则|请|应|需|须|(?<=[, ])可|可[予加行用]|及时|立即|随时|随诊|就诊|复诊|就医|考虑|建议|怎么")
_CLAUSE_START = deferred(r"[^,;。\n]*$")
_PREDICATE_START = deferred(r"[^,;。\n、 ]*$")
_EXPLAINED = deferred(r"[与为系是由因]|原因|可能[与为系是由]")
_BLAMED = deferred(r"所致|引起|导致|相关|有关")
_ADVICE_END = deferred(r"[,。;\n后]")
_COMMA = deferred(",")
_OF_RISK = deferred(r"风险|可能|并发症")


class AssertionReader:
    """Reads one section, changing its mentions in place."""

    def __init__(self, passage: Passage) -> None:
        self._passage, self._folded, self._section = passage, passage.folded, passage.section
        self._mentions = passage.mentions
        self._denials: list[Span] = []

    def read(self) -> list[Span]:
        """Returns the denied stretches of text."""
        self._read_section()
        for at, (start, end, role) in enumerate(self._passage.cues):
            if role in _RULES:
                _RULES[role](self, at, start, end)
        return self._denials

    def _set(self, targets: range, assertion: Assertion, start: int, end: int, types: frozenset[str]) -> None:
        mentions, strength = self._mentions, _STRENGTH[assertion]
        for at in targets:
            mention = mentions[at]
            if mention.category in types and _STRENGTH[mention.assertion] < strength:
                mentions[at] = replace(mention, assertion=assertion, cue=self._passage.text[start:end])

    def _reset(self, targets: range, assertion: Assertion) -> None:
        for at in targets:
            if self._mentions[at].assertion == assertion:
                self._mentions[at] = replace(self._mentions[at], assertion="present", cue=None)

    def _first(self, mark: re.Pattern[str], start: int, stop: int) -> int:
        return found.start() if (found := mark.search(self._folded, start, stop)) else stop

    def _nothing_follows(self, end: int) -> bool:
        return bool(_NOTHING_FOLLOWS.match(self._folded, end))

    def _read_section(self) -> None:
        name, mentions = self._section.name, self._mentions
        if "鉴别诊断" in (name, self._section.within):
            targets = list(range(len(mentions)))
        elif name in _PLANS:
            # A plan often runs on into what was then done, with no new heading.
            done = (
                _CARRIED_OUT.search(self._folded, self._section.start, self._section.end)
                if name == "诊疗计划"
                else None
            )
            planned = self._passage.between(0, done.start() if done else self._section.end)
            targets = [at for at in planned if mentions[at].category in ("test", "procedure", "risk")]
            # A standing caution names drugs as examples: 服用利伐沙班、华法林等抗凝药物，需观察出血.
            for caution in _CAUTION.finditer(self._folded, self._section.start, self._section.end):
                targets += [at for at in self._passage.between(*caution.span()) if mentions[at].category == "drug"]
        else:
            return
        for at in targets:
            if name not in _PLANS or not _VALUE_FOLLOWS.match(self._folded, mentions[at].end):
                mentions[at] = replace(mentions[at], assertion="hypothetical", cue=self._section.heading or name)

    def _deny(self, at: int, start: int, end: int, over_commas: bool = True) -> None:
        folded, passage = self._folded, self._passage
        if start and folded[start - 1] in ": 】" and self._deny_label(start, end):
            return
        if self._nothing_follows(end):
            self._deny_after(at, start, end)
            return
        stop = passage.clause_end(at, over_commas)
        self._denials.append((end, stop))
        self._set(passage.between(end, stop), "absent", start, end, _DENIABLE)

    def _deny_label(self, start: int, end: int) -> bool:
        """Reads 吸烟史：无. True if the cue was only that answer, and says nothing of what follows."""
        folded, targets = self._folded, self._passage.before(start)
        if not targets:
            return False
        first, last = self._mentions[targets[0]], self._mentions[targets[-1]]
        label = _LABEL.match(folded, last.end, start)
        answer = self._nothing_follows(end) or folded[end] == " "
        opens_clause = not ("一" <= folded[first.start - 1 : first.start] <= "鿿")
        if not label or not (answer or (opens_clause and "史" in label[0] and ":" in label[0])):
            return False
        if label[0].isspace() and not self._nothing_follows(end) and not folded[end : end + 1].isspace():
            return False
        self._set(targets, "absent", start, end, _DENIABLE)
        self._denials.append((first.start, last.end))
        return answer

    def _deny_lay(self, at: int, start: int, end: int) -> None:
        self._deny(at, start, end, over_commas=False)

    def _deny_next(self, at: int, start: int, end: int) -> None:
        first = self._passage.between(end, end + 20)[:1]
        if first and self._mentions[first[0]].start <= end + 2 * (self._folded[end : end + 1] in "咯咳吐解排流"):
            self._deny(at, start, end, over_commas=False)

    def _deny_after(self, _: int, start: int, end: int) -> None:
        targets = self._passage.before(start)
        self._set(targets, "absent", start, end, _DENIABLE if self._folded[start] != "阴" else _PROBLEMS)
        if targets and self._mentions[targets[-1]].category in _DENIABLE:
            self._denials.append((self._mentions[targets[0]].start, start))
        elif subject := _PREDICATE_START.search(self._folded, max(self._section.start, start - 12), start):
            self._denials.append(subject.span())

    def _not_done(self, at: int, start: int, end: int) -> None:
        if self._nothing_follows(end):
            self._set(self._passage.before(start), "absent", start, end, _CARE)
            return
        stop = self._passage.clause_end(at)
        targets = self._passage.between(end, stop)
        self._denials.append((end, stop))
        at_once = targets and self._mentions[targets[0]].start <= end + (self._folded[end] in "解再")
        self._set(targets, "absent", start, end, _ANY if at_once and end - start == 1 else _CARE)

    def _rule_out(self, at: int, start: int, end: int) -> None:
        clause = _CLAUSE_START.search(self._folded, max(0, start - 30), start)
        if clause and _WISHED.search(clause[0]):
            self._suspect(at, start, end)
        else:
            self._deny(at, start, end, over_commas=False)

    def _suspect(self, at: int, start: int, end: int) -> None:
        if self._nothing_follows(end) or self._folded[end] in "、 ":
            self._suspect_after(at, start, end)
            return
        targets = self._passage.clause(at)
        self._set(targets, "possible", start, end, frozenset(("disease", "allergy")))
        # 考虑胸痛与劳累有关 doubts the cause, not the pain; 考虑肝占位 doubts the finding.
        if targets and not _EXPLAINED.match(self._folded, self._mentions[targets[0]].end):
            self._set(targets, "possible", start, end, _PROBLEMS - {"risk"})
        if targets and self._folded.endswith("考虑", start, end) and self._mentions[targets[0]].start <= end + 2:
            if not _BLAMED.search(self._folded, end, min(self._passage.sentence_end(end), end + 30)):
                self._set(targets, "hypothetical", start, end, _CARE)

    def _suspect_after(self, _: int, start: int, end: int) -> None:
        self._set(self._passage.before(start), "possible", start, end, _PROBLEMS)

    def _question_mark(self, _: int, start: int, end: int) -> None:
        targets = self._passage.before(start, whole_list=False)
        asked = self._folded[start] == "吗"
        # A patient who writes 为什么会头痛？ has the headache.
        in_note = "诊断" in self._section.name or self._folded[end : end + 1] in ('"', ")")
        types = _PROBLEMS if in_note else frozenset(("disease",))
        self._set(targets, "hypothetical" if asked else "possible", start, end, types | _CARE if asked else types)

    def _unexplained(self, _: int, start: int, end: int) -> None:
        for at in self._passage.before(start, whole_list=False):
            if _DESCRIPTIVE.isdisjoint(self._passage.terminology.broader(self._mentions[at].sense)):
                self._set(range(at, at + 1), "possible", start, end, frozenset(("disease",)))

    def _confirm(self, _: int, start: int, end: int) -> None:
        self._reset(self._passage.before(start), "possible")

    def _course(self, _: int, start: int, end: int) -> None:
        self._reset(self._passage.before(start, whole_list=False), "absent")

    def _advise(self, _: int, start: int, end: int) -> None:
        if not self._nothing_follows(end):
            stop = self._first(_ADVICE_END, end, self._passage.sentence_end(end))
            self._set(self._passage.between(end, stop), "hypothetical", start, end, _CARE | {"risk"})
        # 手术已拒绝 was not done, but 行手术，化疗拒绝 tells of one that was.
        elif last := self._passage.between(start - 8, start)[-1:]:
            if not self._folded.endswith("行", 0, self._mentions[last[0]].start):
                self._set(last, "hypothetical", start, end, _CARE)

    def _warn(self, at: int, start: int, end: int) -> None:
        if self._folded[end : end + 1] == "性":
            return
        told = self._folded[start:end] in ("告知", "交代")
        if told and not _OF_RISK.search(self._folded, end, self._passage.sentence_end(end)):
            return
        targets = (
            self._passage.between(end, self._passage.sentence_end(end)) if told else self._passage.clause(at, True)
        )
        if not told and (listed := _RISKS_LISTED.match(self._folded, end)):
            targets = self._passage.between(end, listed.end())
        self._set(targets, "hypothetical", start, end, _ANY if self._folded[start] in "避禁切忌" else _PROBLEMS)

    def _suppose(self, at: int, start: int, end: int) -> None:
        stop = max(end, self._passage.sentence_end(end))
        # With no consequence, a bare 如 gives a likeness or an example of what is real: 如浓茶色, 降压药如硝苯地平.
        if self._folded[start:end] == "如" and not _CONSEQUENCE.search(self._folded, end, min(stop, end + 40)):
            return
        supposed = self._first(_COMMA, end, stop)
        closing = _CONSEQUENCE.search(self._folded, supposed, min(stop, end + 60))
        self._set(
            self._passage.between(end, closing.start() if closing else supposed), "hypothetical", start, end, _ANY
        )
        # The consequence is supposed too, to the end of its own clause.
        consequence = self._first(_COMMA, closing.end(), stop) if closing else stop
        if "请" not in self._folded[end:supposed] and "随诊" not in self._folded[end:supposed]:
            self._set(self._passage.between(end, consequence), "hypothetical", start, end, _CARE)

    def _ask(self, at: int, start: int, end: int) -> None:
        self._set(self._passage.clause(at), "hypothetical", start, end, _ANY)

    def _discussed(self, _: int, start: int, end: int) -> None:
        # 否认肝炎、结核病史及接触史 denies the diseases; 否认结核接触史 says nothing of them.
        targets = self._passage.before(start)
        if targets and "史" not in self._folded[self._mentions[targets[-1]].end : start]:
            self._set(targets, "hypothetical", start, end, _ANY - {"risk"})

    def _condition(self, at: int, start: int, end: int) -> None:
        if not self._folded.startswith(("出现", "突发", "突然"), end):
            self._set(self._passage.clause(at), "conditional", start, end, frozenset(("symptom",)))


_RULES = {
    "deny": AssertionReader._deny,
    "deny-lay": AssertionReader._deny_lay,
    "deny-next": AssertionReader._deny_next,
    "deny-after": AssertionReader._deny_after,
    "not-done": AssertionReader._not_done,
    "rule-out": AssertionReader._rule_out,
    "suspect": AssertionReader._suspect,
    "suspect-after": AssertionReader._suspect_after,
    "question-mark": AssertionReader._question_mark,
    "unexplained": AssertionReader._unexplained,
    "confirm": AssertionReader._confirm,
    "improve": AssertionReader._course,
    "worsen": AssertionReader._course,
    "advise": AssertionReader._advise,
    "refused": AssertionReader._advise,
    "warn": AssertionReader._warn,
    "suppose": AssertionReader._suppose,
    "ask": AssertionReader._ask,
    "discussed": AssertionReader._discussed,
    "condition": AssertionReader._condition,
}
