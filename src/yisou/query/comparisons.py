"""Reads the parts of a query that compare a test's result: 体温>38.5, 血糖7-11mmol/L, 血压>=140/90, 血钾:低."""

import re
from typing import TypeVar

from msgspec.structs import replace

from yisou.engine import Between
from yisou.errors import QueryError
from yisou.language.analysis import Flag
from yisou.language.results import is_fraction
from yisou.language.units import UNIT, convert
from yisou.language.word_lists import any_of as any_word
from yisou.patterns import deferred
from yisou.query.criteria import FLAG_WORDS, PRESSURES, And, Criterion, FieldRange, Flagged, Or, Result, any_of
from yisou.terminology import Concept, Terminology

_SIGNS = {
    ">": ("大于", "高于", "超过"),
    ">=": ("≥", "=>", "大于等于", "不低于", "不小于", "以上"),
    "<": ("小于", "低于", "不足", "不满"),
    "<=": ("≤", "=<", "小于等于", "不高于", "不大于", "不超过", "以下", "以内"),
    "=": ("==", "等于"),
}
_STANDARD_SIGN = {each: sign for sign, others in _SIGNS.items() for each in (sign, *others)}
COMPARATOR = rf" *{any_word(sign for sign in _STANDARD_SIGN if sign[0] != '以')} *"

_NUMBER = r"-?\d{1,9}(?:\.\d{1,9})?"
_FLAGS: dict[str, Flag] = {word: flag for flag, word in FLAG_WORDS.items()}
_FLAGS |= dict.fromkeys(("升高", "偏高", "增高", "↑"), "high")
_FLAGS |= dict.fromkeys(("降低", "偏低", "减低", "↓"), "low")
_FLAGS |= {"(+)": "positive", "(-)": "negative"}
_AFTER_TEST = deferred(
    rf"(?:(?P<sign>{COMPARATOR})|[:在为])?(?P<value>{_NUMBER})(?:/(?P<lower>\d+)|[-~至到](?P<upto>{_NUMBER}))?"
    rf" *(?P<unit>{UNIT}|(?:[a-zμ%]|(?<=[a-z])/)+)?(?:及?(?P<side>以上|以下|以内)|之间)?(?![\d.年月天周型级期]|余|个)"
    rf"|:?(?P<flag>{any_word(_FLAGS)}|(?<=:)异常)"
)
_Bound = TypeVar("_Bound", float, str)


def standard_sign(written: str) -> str:
    return _STANDARD_SIGN.get(written.strip(), "=")


def check_order(first: _Bound, last: _Bound, written: str) -> None:
    if first > last:
        raise QueryError(f"{written} ends before it begins")


def compared(name: str, sign: str, first: float, last: float) -> Between:
    """The values that stand in this relation to the span from `first` to `last`."""
    match standard_sign(sign):
        case ">":
            return Between(name, last, None, includes_low=False)
        case ">=":
            return Between(name, first)
        case "<":
            return Between(name, None, first, includes_high=False)
        case "<=":
            return Between(name, None, last)
    return Between(name, first, last)


def read_comparison(
    folded: str, position: int, tests: list[Concept], terminology: Terminology
) -> tuple[Criterion, int] | None:
    """What is asked of the name that ends at `position`, which means one of `tests`, and where that ends."""
    if not (match := _AFTER_TEST.match(folded, position)):
        return None
    if word := match["flag"]:
        flags: tuple[Flag, ...] = ("high", "low") if word == "异常" else (_FLAGS[word],)
        return any_of([Flagged(test.id, flag) for test in tests for flag in flags]), match.end()
    if tests[0].id == "血压":
        upper, lower = (terminology.concepts[name] for name in PRESSURES)
        if not match["lower"]:
            return _result(match, "value", [upper]), match.end()
        pair = _result(match, "value", [upper]), _result(match, "lower", [lower])
        # 140/90 is reached when either pressure reaches it, and undercut when both are under.
        return (Or if pair[0].range.high is None else And)(pair), match.end()
    measured = [test for test in tests if test.measure]
    return (_result(match, "value", measured), match.end()) if measured else None


def _result(match: re.Match[str], group: str, tests: list[Concept]) -> Result:
    unit = match["unit"]
    for test in tests:
        assert test.measure
        written = float(match[group]), float(match["upto"] or match[group])
        check_order(*written, test.id + match[0])
        if not unit and test.measure.unit == "%" and is_fraction(max(written), test.measure):
            written = round(100 * written[0], 6), round(100 * written[1], 6)
        first, last = (convert(value, unit, test.measure) if unit else value for value in written)
        if first is not None and last is not None:
            return Result(
                compared(test.id, match["sign"] or match["side"] or "=", first, last), test.measure.unit, not unit
            )
    raise QueryError(
        f"{tests[0].id} is not measured in {unit}; its unit is {tests[0].measure and tests[0].measure.unit}"
    )


def join_bounds(parts: list[Criterion]) -> list[Criterion]:
    """A lower and an upper bound on one measure are one range, which one measurement must lie in."""
    joined: list[Criterion] = []
    for part in parts:
        for at, earlier in enumerate(joined):
            if isinstance(part, Result | FieldRange) and (both := _joined(earlier, part)):
                joined[at] = both
                break
        else:
            joined.append(part)
    return joined


def _joined(first: Criterion, second: Result | FieldRange) -> Result | FieldRange | None:
    if isinstance(first, Result) and isinstance(second, Result):
        alike = first.scope == second.scope
    else:
        alike = isinstance(first, FieldRange) and isinstance(second, FieldRange) and not (first.group or second.group)
    if not alike or not isinstance(first, Result | FieldRange) or first.range.name != second.range.name:
        return None
    lower, upper = (first.range, second.range) if first.range.high is None else (second.range, first.range)
    if lower.high is not None or upper.low is not None:
        return None
    return replace(first, range=replace(lower, high=upper.high, includes_high=upper.includes_high))
