"""What a query asks for: a tree of clinical criteria. `str()` of any of them is a query that means the same."""

from collections.abc import Callable, Iterator
from datetime import date
from typing import Literal

from msgspec import Struct

from yisou.engine import Between
from yisou.language.analysis import Flag, RelationType
from yisou.language.sections import DIAGNOSES
from yisou.query.syntax import as_value, in_quotes
from yisou.terminology.compounds import label

Status = Literal[
    "affirmed", "denied", "possible", "family", "family-denied", "hypothetical", "mentioned", "stopped", "taken"
]
Time = Literal["past", "now"]

STATUS_PREFIXES: dict[Status, str] = {
    "affirmed": "",
    "denied": "否认:",
    "possible": "疑似:",
    "family": "家族:",
    "family-denied": "家族:否认:",
    "hypothetical": "建议:",
    "mentioned": "提及:",
    "stopped": "停用:",
    "taken": "在用:",
}
_TIME_PREFIXES: dict[Time | None, str] = {"past": "既往:", "now": "本次:", None: ""}
FLAG_WORDS: dict[Flag, str] = {"high": "高", "low": "低", "normal": "正常", "positive": "阳性", "negative": "阴性"}
LINK_WORDS: dict[RelationType, str] = {
    "treats": "治疗",
    "improves": "改善",
    "causes": "导致",
    "reveals": "提示",
    "investigates": "用于检查",
    "indicates": "指向",
}
PRESSURES = ("收缩压", "舒张压")
"""The two results that 血压 stands for."""
FIELD_WORDS = {
    "sex": "性别",
    "age": "年龄",
    "date": "日期",
    "department": "科室",
    "patient": "患者",
    "visit": "就诊",
    "region": "地区",
    "hospital": "医院",
    "title": "职称",
}


class Scope(Struct, frozen=True):
    """Where and when a criterion must hold. An empty scope is the whole record."""

    section: str | None = None
    time: Time | None = None

    @property
    def sections(self) -> tuple[str, ...]:
        return DIAGNOSES if self.section == "诊断" else (self.section,) if self.section else ()

    def __str__(self) -> str:
        return (f"{self.section}:" if self.section else "") + _TIME_PREFIXES[self.time]


EVERYWHERE = Scope()


class Finding(Struct, frozen=True):
    """A sense, or anything narrower, with this status. `icd:I21` is the sense of whatever has a code under I21."""

    sense: str
    status: Status = "affirmed"
    scope: Scope = EVERYWHERE
    qualifiers: tuple[str, ...] = ()

    def __str__(self) -> str:
        name = label(self.sense).replace("icd:", "ICD:")
        if self.qualifiers:
            missing = [each for each in self.qualifiers if each not in name]
            after = [each for each in missing if each[0].isascii() or each.endswith(("期", "危"))]
            name = "".join([*(each for each in missing if each not in after), name, *after])
        return f"{self.scope}{STATUS_PREFIXES[self.status]}{name}"


class Words(Struct, frozen=True):
    """Characters that occur in the text. With no status they were quoted, and count however they are asserted."""

    text: str
    status: Status | None = None
    scope: Scope = EVERYWHERE

    def __str__(self) -> str:
        if self.status is None:
            return f"{self.scope}{in_quotes(self.text)}"
        return f"{self.scope}{STATUS_PREFIXES[self.status]}{self.text}"


class Result(Struct, frozen=True):
    """A measurement in a range, whose name is the test's id and whose bounds are in the test's unit."""

    range: Between
    unit: str
    unit_assumed: bool = False
    scope: Scope = EVERYWHERE

    def __str__(self) -> str:
        unit = "" if self.unit == "1" else "×" * self.unit[0].isdigit() + self.unit
        return _bounds(f"{self.scope}{self.range.name}", self.range, lambda value: f"{value:.10g}{unit}")


class Flagged(Struct, frozen=True):
    test: str
    flag: Flag
    scope: Scope = EVERYWHERE

    def __str__(self) -> str:
        return f"{self.scope}{self.test}:{FLAG_WORDS[self.flag]}"


class Field(Struct, frozen=True):
    name: str
    value: str

    def __str__(self) -> str:
        return f"{FIELD_WORDS[self.name]}:{as_value(self.value)}"


class FieldRange(Struct, frozen=True):
    """An age in years or a date's ordinal. The record's own word for an age group, if given, will also do."""

    range: Between
    group: str | None = None

    def __str__(self) -> str:
        written = (
            (lambda day: str(date.fromordinal(int(day)))) if self.range.name == "date" else (lambda age: f"{age:.10g}")
        )
        return self.group or _bounds(FIELD_WORDS[self.range.name], self.range, written)


class Missing(Struct, frozen=True):
    scope: Scope

    def __str__(self) -> str:
        return f"缺少:{self.scope.section}"


class Link(Struct, frozen=True):
    """The text states this relation from the head to the tail."""

    type: RelationType
    head: Finding
    tail: Finding

    def __str__(self) -> str:
        return f"{self.head} {LINK_WORDS[self.type]} {self.tail}"


class And(Struct, frozen=True):
    parts: tuple["Criterion", ...]

    def __str__(self) -> str:
        return " ".join([f"({part})" if isinstance(part, Or) else str(part) for part in self.parts])


class Or(Struct, frozen=True):
    parts: tuple["Criterion", ...]

    def __str__(self) -> str:
        return " OR ".join(f"({part})" if isinstance(part, And) else str(part) for part in self.parts)


class Without(Struct, frozen=True):
    part: "Criterion"

    def __str__(self) -> str:
        if isinstance(self.part, Finding | Words) and self.part.status == "mentioned":
            return str(self.part).replace("提及:", "未提及:", 1)
        return f"-({self.part})" if " " in str(self.part) or isinstance(self.part, Without) else f"-{self.part}"


Leaf = Finding | Words | Result | Flagged | Field | FieldRange | Missing | Link
Criterion = Leaf | And | Or | Without


def all_of(parts: list[Criterion]) -> Criterion:
    flat = tuple({each: None for part in parts for each in conjuncts(part)})
    return flat[0] if len(flat) == 1 else And(flat)


def any_of(parts: list[Criterion]) -> Criterion:
    return parts[0] if len(parts) == 1 or len(set(parts)) == 1 else Or(tuple(parts))


def conjuncts(criterion: Criterion) -> tuple[Criterion, ...]:
    return criterion.parts if isinstance(criterion, And) else (criterion,)


def leaves(criterion: Criterion, wanted: bool = True) -> Iterator[tuple[Leaf, bool]]:
    """Each leaf, and whether it is wanted rather than excluded."""
    if isinstance(criterion, And | Or):
        for part in criterion.parts:
            yield from leaves(part, wanted)
    elif isinstance(criterion, Without):
        yield from leaves(criterion.part, not wanted)
    else:
        yield criterion, wanted


def _bounds(name: str, between: Between, written: Callable[[float], str]) -> str:
    if between.low is not None and between.low == between.high and between.includes_low and between.includes_high:
        return f"{name}={written(between.low)}"
    low = [] if between.low is None else [f"{name}>{'=' * between.includes_low}{written(between.low)}"]
    high = [] if between.high is None else [f"{name}<{'=' * between.includes_high}{written(between.high)}"]
    return " ".join(low + high)
