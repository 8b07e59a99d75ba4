"""What the analyser finds in a text. Offsets are half-open, in code points of the original."""

from bisect import bisect_right
from operator import attrgetter
from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import asdict

from yisou.terminology import Category, ConceptType

Assertion = Literal["present", "absent", "family", "conditional", "possible", "hypothetical"]
Flag = Literal["high", "low", "normal", "positive", "negative"]
RelationType = Literal["treats", "improves", "causes", "reveals", "investigates", "indicates"]
Sex = Literal["男", "女"]
Span = tuple[int, int]

_START = attrgetter("start")
_PLAIN = frozenset((str, int, float, bool, type(None)))
AFFIRMED = ("present", "conditional")


class Value(Struct, frozen=True, array_like=True, omit_defaults=True, gc=False):
    """Stored as a bare array, to be small and quick to load."""

    def to_dict(self) -> dict[str, Any]:
        fields = asdict(self)
        return fields | {name: _plain(value) for name, value in fields.items() if type(value) not in _PLAIN}


def _plain(value: object) -> object:
    if isinstance(value, Value):
        return value.to_dict()
    return [_plain(each) for each in value] if isinstance(value, list | tuple) else value


class Section(Value, frozen=True):
    """`name` is the standard name and `heading` the one written. Text before any heading has the name ""."""

    name: str
    start: int
    end: int
    heading: str = ""
    within: str = ""
    """The enclosing section, as 现病史 is for a 查体 that it quotes."""


class Timing(Value, frozen=True):
    text: str
    days_ago: float | None = None
    duration_days: float | None = None
    onset: str | None = None
    """An ISO date, month or year: as written, or counted back from the record's date."""


class Medication(Value, frozen=True):
    status: Literal["current", "stopped"] | None = None
    dose: str | None = None
    route: str | None = None
    frequency: str | None = None
    duration: str | None = None
    purpose: str | None = None


class Mention(Value, frozen=True):
    start: int
    end: int
    text: str
    type: ConceptType
    category: Category
    concept: str
    """The nearest listed concept."""
    sense: str
    """The exact meaning: `concept`, or a compound that no concept stands for, such as 隐痛@右下腹."""
    section: str = ""
    qualifiers: tuple[str, ...] = ()
    """Side, course, degree, grade and stage: 左, 急性, 重度, 3级, 4期."""
    assertion: Assertion = "present"
    cue: str | None = None
    historical: bool = False
    history_cue: str | None = None
    relative: bool = False
    """It is about a relative. That stays so when it is denied, which `assertion` then says."""
    timing: Timing | None = None
    medication: Medication | None = None
    implies: tuple[str, ...] = ()
    """The senses of the terms inside its name, as 胃癌 is in 胃癌根治术."""
    unlisted: bool = False
    """The name is in no list, and was typed by its ending."""

    @property
    def affirmed(self) -> bool:
        return self.assertion in AFFIRMED

    @property
    def grade(self) -> str | None:
        return next((each for each in self.qualifiers if each.endswith(("级", "度"))), None)

    @property
    def stage(self) -> str | None:
        return next((each for each in self.qualifiers if each.endswith("期") or each.startswith("T")), None)

    def to_dict(self) -> dict[str, Any]:
        return Value.to_dict(self) | {"grade": self.grade, "stage": self.stage}


class Measurement(Value, frozen=True):
    """A test's result. `value` and `reference` are in `unit`, the concept's own; `text` is what was written."""

    start: int
    end: int
    text: str
    concept: str
    value: float | None
    unit: str | None
    flag: Flag | None = None
    section: str = ""
    assertion: Assertion = "present"
    historical: bool = False
    comparator: Literal["<", ">"] | None = None
    reference: tuple[float | None, float | None] | None = None
    """The range printed beside the value."""


class Relation(Value, frozen=True):
    """`head` and `tail` are positions in `Analysis.mentions`. The weight is in (0, 1]."""

    type: RelationType
    head: int
    tail: int
    weight: float
    cue: str


class Person(Value, frozen=True):
    sex: Sex | None = None
    age: float | None = None
    """In years."""
    age_group: str | None = None
    """The record's own word: 老年, 中年, 青年 or 儿童."""


class Analysis(Value, frozen=True):
    sections: list[Section]
    """They cover the text, in order."""
    mentions: list[Mention]
    """In order of their ends. A site that is part of a longer mention is a mention too."""
    measurements: list[Measurement]
    relations: list[Relation]
    person: Person
    denials: list[Span]
    """The stretches of text that are denied, whether or not they hold a term."""
    identifiers: list[Span]
    """Names, numbers and addresses that could identify someone. The rest was read with these masked."""

    def section_at(self, offset: int) -> Section:
        return self.sections[bisect_right(self.sections, offset, key=_START) - 1]
