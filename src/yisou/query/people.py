"""Reads the parts of a query that speak of sex, age and date."""

import re
from calendar import monthrange
from datetime import date

from yisou.engine import Between
from yisou.errors import QueryError
from yisou.language.durations import NUMBER, number
from yisou.patterns import deferred
from yisou.query.comparisons import COMPARATOR, check_order, compared, standard_sign
from yisou.query.criteria import Criterion, Field, FieldRange

_GROUPS = {
    "老年": (("老年人", "老年", "老人", "高龄"), Between("age", 60)),
    "中年": (("中年人", "中年"), Between("age", 45, 60, includes_high=False)),
    "青年": (("青年人", "青年", "年轻人", "年轻"), Between("age", 18, 45, includes_high=False)),
    "成年": (("成年人", "成年", "成人"), Between("age", 18)),
    "儿童": (("儿童", "小儿", "患儿", "小孩"), Between("age", None, 15, includes_high=False)),
    "婴儿": (("婴儿",), Between("age", None, 1, includes_high=False)),
}
_GROUP_OF = {word: group for group, (words, _) in _GROUPS.items() for word in words}
_YEARS = {"岁": 1, "周岁": 1, "个月": 1 / 12, "月": 1 / 12, "天": 1 / 365.25}
_DAY = r"\d{4}(?:[-/.年]\d{1,2}(?:[-/.月]\d{1,2}日?|月)?|年|\d{4})?"

PEOPLE = deferred(
    rf"日期(?P<day_sign>{COMPARATOR}|:)(?P<day>{_DAY}(?![\d/.-])|\S*)(?:(?:~|至|到)(?P<last_day>{_DAY}))?"
    rf"|(?:年龄(?P<sign>{COMPARATOR}|:)?|(?P<bare_sign>{COMPARATOR})?(?={NUMBER}(?:岁?[-~至到]{NUMBER})?(?:多?周?岁|个月以[上下])))"
    rf"(?P<age>{NUMBER})(?:岁?[-~至到](?P<upto>{NUMBER}))?(?P<odd>多)?(?P<unit>周?岁|个?月|天)?(?:及?(?P<side>以上|以下|以内)|之间)?"
    rf"|(?P<group>{'|'.join(_GROUP_OF)})|(?P<sex>[男女])(?:性|士|童|孩|人)?"
)


def read_people(match: re.Match[str]) -> Criterion:
    """The criterion in a match of `PEOPLE`."""
    if match["sex"]:
        return Field("sex", match["sex"])
    if match["group"]:
        group = _GROUP_OF[match["group"]]
        return FieldRange(_GROUPS[group][1], group)
    if match["day_sign"]:
        first, last = _days(match["day"])[0], _days(match["last_day"] or match["day"])[1]
        check_order(first, last, match[0])
        return FieldRange(compared("date", match["day_sign"], first, last))
    years = _YEARS[match["unit"] or "岁"]
    youngest, oldest = number(match["age"]), number(match["upto"] or match["age"])
    check_order(youngest, oldest, match[0])
    age, sign = round(youngest * years, 3), standard_sign(match["side"] or match["sign"] or match["bare_sign"] or "=")
    if sign != "=":
        return FieldRange(compared("age", sign, age, round(oldest * years, 3)))
    # One is 60 until the 61st birthday.
    end = oldest + (10 if match["odd"] else 1)
    return FieldRange(Between("age", age, round(end * years, 3), includes_high=False))


def _days(written: str) -> tuple[int, int]:
    """The first and last day of a year, a month or a day."""
    try:
        if not re.fullmatch(_DAY, written):
            raise ValueError
        year, *rest = map(int, re.findall(r"^\d{4}|\d{1,2}", written))
        first = date(year, *[*rest, 1, 1][:2])
        month = first.month if rest else 12
        return first.toordinal(), (
            first if len(rest) == 2 else date(year, month, monthrange(year, month)[1])
        ).toordinal()
    except ValueError:
        raise QueryError(f"{written!r} is not a date; write 2024-03-05, 2024-03 or 2024") from None
