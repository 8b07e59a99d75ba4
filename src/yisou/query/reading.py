"""A query string to a tree of criteria."""

from msgspec.structs import replace

from yisou.errors import QueryError
from yisou.language import Analyser
from yisou.language.analysis import RelationType
from yisou.language.sections import SECTION_NAMES
from yisou.patterns import deferred
from yisou.query.comparisons import check_order, join_bounds
from yisou.query.criteria import (
    FIELD_WORDS,
    LINK_WORDS,
    And,
    Criterion,
    Field,
    Finding,
    Flagged,
    Link,
    Missing,
    Or,
    Result,
    Scope,
    Status,
    Time,
    Without,
    Words,
    all_of,
    any_of,
    conjuncts,
)
from yisou.query.running_text import WordReader
from yisou.query.syntax import Node, parse
from yisou.query.terms import ID_FIELDS
from yisou.terminology import fold

_STATUSES: dict[str, Status] = {
    **dict.fromkeys(("无", "否认"), "denied"),
    **dict.fromkeys(("疑似", "可疑"), "possible"),
    **dict.fromkeys(("提及", "未提及"), "mentioned"),
    "家族": "family",
    "建议": "hypothetical",
    "停用": "stopped",
    "在用": "taken",
}
_TIMES: dict[str, Time] = {"既往": "past", "本次": "now"}
_FIELDS = {word: name for name, word in FIELD_WORDS.items() if name not in ("age", "date")}
_LINKS: dict[str, RelationType] = {word: kind for kind, word in LINK_WORDS.items()} | {
    "引起": "causes",
    "缓解": "improves",
}
_UNLINKABLE = ("denied", "family", "family-denied", "hypothetical")
_PREFIXES = {*_STATUSES, *_TIMES, *_FIELDS, *SECTION_NAMES, "缺少", "icd", "icd10", "icd-10"}
_ICD = deferred(r"([a-z]\d{0,2})(?:[-~]([a-z]\d\d))?|[a-z]\d\d\.[\dx]{1,7}|\d\d\.[\dx]{1,8}")


class QueryReader:
    def __init__(self, analyser: Analyser) -> None:
        self._words, self._terminology = WordReader(analyser), analyser.terminology

    def read(self, query: str) -> Criterion:
        return self._read(parse(query, _PREFIXES.__contains__))

    def _read(self, node: Node) -> Criterion:
        match node.kind:
            case "word":
                return self._link_in(node.text) or all_of(join_bounds([*conjuncts(self._words.read(node.text))]))
            case "quoted":
                return Words(fold(node.text))
            case "not":
                return Without(self._read(node.parts[0]))
            case "or":
                return any_of([self._read(part) for part in node.parts])
            case "and":
                return all_of(join_bounds([each for part in self._sequence(node.parts) for each in conjuncts(part)]))
        return self._prefixed(node.text, node.parts[0])

    def _sequence(self, nodes: tuple[Node, ...]) -> list[Criterion]:
        """Reads what spaces separate, of which some belongs together: 无 发热, A 治疗 B, a name of several words."""
        read: list[Criterion] = []
        waiting = list(nodes)
        while waiting:
            node = waiting.pop(0)
            word = fold(node.text) if node.kind == "word" else ""
            if waiting and word in ("无", "否认"):
                read.append(self._prefixed(word, waiting.pop(0)))
            elif (
                waiting
                and read
                and word in _LINKS
                and (link := _linked(_LINKS[word], read[-1], self._read(waiting[0])))
            ):
                read[-1] = link
                del waiting[0]
            else:
                read.append(self._spaced_name(word, waiting) or self._read(node))
        return read

    def _spaced_name(self, word: str, waiting: list[Node]) -> Criterion | None:
        for count in range(min(len(waiting), 6) if word and word.isascii() else 0, 0, -1):
            if named := self._words.named(" ".join([word, *(fold(node.text) for node in waiting[:count])])):
                del waiting[:count]
                return named
        return None

    def _link_in(self, word: str) -> Criterion | None:
        """A link written without spaces: 卡托普利导致咳嗽."""
        folded = fold(word)
        for link, kind in _LINKS.items():
            head, found, tail = folded.partition(link)
            if found and (first := self._words.named(head)) and (second := self._words.named(tail.removeprefix("的"))):
                return None if self._words.named(folded) else _linked(kind, first, second)
        return None

    def _prefixed(self, prefix: str, node: Node) -> Criterion:
        if prefix in _FIELDS or prefix == "缺少" or prefix.startswith("icd"):
            return self._valued(prefix, node)
        inner = self._read(node)
        if prefix in _STATUSES:
            restated = self._apply(inner, prefix, _STATUSES[prefix], Scope())
            return _never(restated) if prefix == "未提及" else restated
        scope = Scope(time=_TIMES[prefix]) if prefix in _TIMES else Scope(SECTION_NAMES[prefix])
        return self._apply(inner, prefix, None, scope)

    def _valued(self, prefix: str, node: Node) -> Criterion:
        """A prefix that takes a plain value, not a condition."""
        if node.kind == "or":
            return any_of([self._valued(prefix, part) for part in node.parts])
        value = fold(node.text)
        if node.kind not in ("word", "quoted"):
            raise QueryError(f"{prefix}: takes one value, or several joined by OR in brackets")
        if prefix == "缺少":
            if value not in SECTION_NAMES:
                raise QueryError(f"{value} is not a section; some are 主诉, 现病史, 既往史, 家族史, 查体 and 诊断")
            return Missing(Scope(SECTION_NAMES[value]))
        if prefix == "性别":
            if value not in ("男", "女", "男性", "女性"):
                raise QueryError("性别: takes 男 or 女")
            return Field("sex", value[0])
        if prefix in _FIELDS:
            return Field(_FIELDS[prefix], node.text if _FIELDS[prefix] in ID_FIELDS else value)
        return _icd(value)

    def _apply(self, criterion: Criterion, prefix: str, status: Status | None, scope: Scope) -> Criterion:
        """Hands a prefix down to every leaf under it."""
        match criterion:
            case And(parts) | Or(parts):
                return type(criterion)(tuple(self._apply(part, prefix, status, scope) for part in parts))
            case Without(part):
                return Without(self._apply(part, prefix, status, scope))
            case Finding() | Words():
                scope = Scope(criterion.scope.section or scope.section, criterion.scope.time or scope.time)
                if status == "family" and criterion.status == "denied":
                    status = "family-denied"
                restated = replace(criterion, scope=scope, status=status or criterion.status)
                return self._as_section_means(restated) if isinstance(restated, Finding) else restated
            case Result() | Flagged() if not status:
                return replace(
                    criterion, scope=Scope(criterion.scope.section or scope.section, criterion.scope.time or scope.time)
                )
        raise QueryError(f"{prefix}: cannot apply to {criterion}")

    def _as_section_means(self, finding: Finding) -> Finding:
        """Nothing in some sections is affirmed of the patient, so 家族史:糖尿病 asks for a relative's."""
        section, terminology = finding.scope.section, self._terminology
        kind = (
            ""
            if finding.sense.startswith("icd:")
            else terminology.concepts[terminology.nearest_concept(finding.sense)].category
        )
        if section == "家族史" and finding.status in ("affirmed", "denied"):
            return replace(finding, status="family" if finding.status == "affirmed" else "family-denied")
        if section == "过敏史" and kind == "drug":
            return replace(finding, sense=terminology.compose(finding.sense, "过敏"))
        planned = section == "鉴别诊断" or (section in ("出院医嘱", "诊疗计划") and kind in ("test", "procedure"))
        return replace(finding, status="hypothetical") if planned and finding.status == "affirmed" else finding


def _never(mentioned: Criterion) -> Criterion:
    return all_of([Without(part) for part in conjuncts(mentioned)])


def _linked(kind: RelationType, head: Criterion, tail: Criterion) -> Criterion | None:
    """The link between two concepts, either of which may be a choice among several."""
    heads, tails = (side.parts if isinstance(side, Or) else (side,) for side in (head, tail))
    links: list[Criterion] = []
    for first in heads:
        for second in tails:
            if not (isinstance(first, Finding) and isinstance(second, Finding)):
                return None
            if first.status in _UNLINKABLE or second.status in _UNLINKABLE:
                return None
            link = Link(kind, Finding(first.sense), Finding(second.sense))
            # What else was asked of either end (左, 既往:, 停用:) must hold as well.
            links.append(all_of([link, *(end for end in (first, second) if end not in (link.head, link.tail))]))
    return any_of(links)


def _icd(code: str) -> Criterion:
    """A code, the start of one (I2), or a range of categories (I20-I25)."""
    if not (match := _ICD.fullmatch(code)):
        raise QueryError(f"{code.upper()} is not an ICD code; write I21, I21.0 or I20-I25")
    first, last = match.groups()
    if not last and (not first or len(first) == 3):
        return Finding(f"icd:{code.upper()}")
    first, last = first.ljust(3, "0"), last or first.ljust(3, "9")
    check_order(first, last, code.upper())
    categories = (
        f"{chr(letter)}{number:02}" for letter in range(ord(first[0]), ord(last[0]) + 1) for number in range(100)
    )
    return Or(tuple(Finding(f"icd:{each.upper()}") for each in categories if first <= each <= last))
