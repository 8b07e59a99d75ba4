"""Reads one field's value in any of the spellings that exports use. Each reader raises ValueError with the reason."""

import datetime
import re
from typing import Literal

from yisou.patterns import deferred

_SEXES: dict[str, Literal["男", "女"]] = {
    **dict.fromkeys(("男", "男性", "m", "male", "1"), "男"),
    **dict.fromkeys(("女", "女性", "f", "female", "2"), "女"),
}
# 0 and 9 are "unknown" and "not stated" in GB/T 2261.1.
_UNKNOWN_SEXES = ("0", "9", "u", "other", "其他", "未知的性别", "未说明的性别", "保密")
UNKNOWN = frozenset(
    ("", "-", "--", "/", "?", "na", "n/a", "#n/a", "nan", "null", "none", "unknown", "不详", "未知", "无")
) | {"\\n", "nat", "0000-00-00", "0000-00-00 00:00:00"}
_AGE = deferred(
    r"(?:(\d+(?:\.\d+)?)?(?: ?(?:周?岁|y|yrs?|years?)|$|(?=半))(半)?岁?)? ?"
    r"(?:零?(\d+(?:\.\d+)?) ?(?:个?月龄?|m|months?))? ?(?:(\d+(?:\.\d+)?) ?周)? ?"
    r"(?:(\d+(?:\.\d+)?) ?(?:天|日龄?|d|days?))? ?"
    r"(?:\d+(?:\.\d+)? ?(?:小时|h))? ?(?:\d+ ?分钟?)?"
)
_DATE = deferred(
    r"(\d{4})(?:[-/.年] ?(\d{1,2})[-/.月] ?(\d{1,2})日?(?!\d)|(\d\d)(\d\d)(?:\d{4}|\d{6})?(?!\d))"
    r"(?:[ t].*|\d\d?[:时].*)?"
)
_YEAR_LAST = deferred(r"(\d{1,2})[-/.](\d{1,2})[-/.](\d{4})(?: .*)?")
_SPREADSHEET_EPOCH = datetime.date(1899, 12, 30)
_LARGEST_EXACT_FLOAT = 2**53


class Rounded(int):
    """A whole number that was kept as a float too large to hold all of its digits."""


def whole(number: float) -> int | float:
    """A workbook keeps every number as a float, and so does a data frame with gaps, so 1001 would read 1001.0."""
    if not number.is_integer():
        return number
    return int(number) if abs(number) <= _LARGEST_EXACT_FLOAT else Rounded(number)


def read_sex(value: str) -> Literal["男", "女"] | None:
    if value not in _SEXES and value not in _UNKNOWN_SEXES:
        raise ValueError("is not a sex; write 男 or 女")
    return _SEXES.get(value)


def read_age(value: str) -> float:
    value = value.replace("余", "")
    # The front sheet of a record writes 51 years as Y51, and 8 months as M8.
    value = re.sub(r"^([ymd])(\d+)$", r"\2\1", re.sub(r"(?<=\d),(?=\d\d?$)", ".", value))
    if len(value) > 24 or not (match := _AGE.fullmatch(value)) or not re.match(r"\d|半", value):
        raise ValueError("is not an age; write 51, 51岁, 8月 or 3天")
    years, half, months, weeks, days = match.groups()
    age = (
        float(years or 0)
        + 0.5 * bool(half)
        + float(months or 0) / 12
        + (float(weeks or 0) * 7 + float(days or 0)) / 365.25
    )
    if age > 130:
        raise ValueError("is not a possible age")
    return round(age, 3)


def read_date(value: str) -> datetime.date:
    if match := _DATE.fullmatch(value):
        year, month, day = (int(part) for part in match.groups() if part)
    elif re.fullmatch(r"\d{5}(?:\.\d+)?", value):
        return _SPREADSHEET_EPOCH + datetime.timedelta(int(float(value)))
    elif match := _YEAR_LAST.fullmatch(value):
        first, second, year = map(int, match.groups())
        if first != second and max(first, second) <= 12:
            raise ValueError("could be day/month or month/day; write the year first, as 2024-03-05")
        month, day = sorted((first, second))
    else:
        raise ValueError("is not a date; write 2024-03-05")
    try:
        return datetime.date(year, month, day)
    except ValueError:
        raise ValueError("is not a day of the calendar") from None


def written_age(years: float | None) -> str:
    if years is None:
        return ""
    months = int(years * 12 + 0.01)
    return f"{int(years)}岁" if months >= 24 else f"{months}个月" if months else f"{round(years * 365.25)}天"
