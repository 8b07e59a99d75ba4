"""Gives mentions their onset and duration, and decides which lie in the patient's past."""

import re
from bisect import bisect_left
from contextlib import suppress
from datetime import date, timedelta
from typing import NamedTuple

from msgspec.structs import replace

from yisou.language.analysis import Mention, Section, Timing
from yisou.language.durations import LENGTH, days
from yisou.language.passage import Passage
from yisou.language.scanner import Cue
from yisou.language.sections import DIAGNOSES
from yisou.patterns import deferred

# A diagnosis or treatment from an earlier month is history. A symptom is part of the present illness for longer.
PAST_EVENT_DAYS = 28
PAST_SYMPTOM_DAYS = 180

_PAST_SECTIONS = ("既往史", "个人史", "过敏史", "婚育史")
_THIS_STAY = ("诊疗经过", "查体", "出院情况", "出院医嘱", "手术记录", "诊疗计划")
_DATE = deferred(
    r"(?P<year>19[3-9]\d|20[0-4]\d)(?<!\d{5})"
    r"(?:[-./年] ?(?P<month>1[0-2]|0?[1-9])(?:[-./月] ?(?P<day>3[01]|[12]\d|0?[1-9])日?|月|(?!\d))|年)"
)
_AGO = deferred(rf"(?<![\d.]){LENGTH}[以之]?前$")
_LENGTH = deferred(LENGTH)
_LASTING = deferred(
    rf'(?:[" ]|病史|史|病|症状|等|已经|已|约|有|近|达|持续|反复|发作|不适|了|快){{0,4}}{LENGTH}(?![以之]?[前后])'
)
_MAY_LAST = frozenset(("symptom", "disease", "risk"))
_TIME_END = deferred(r"[。;\n]")
_LASTING_STARTS = frozenset('" 病史症等已约有近达持反发不了快0123456789一二两三四五六七八九十半数几多')


class _Moment(NamedTuple):
    """Words that place what follows them in time."""

    end: int
    text: str
    days_ago: float | None
    onset: str | None = None
    past: bool = False


class Timeline:
    """Reads one text, a section at a time."""

    def __init__(self, text: str, folded: str, today: date | None) -> None:
        self._text, self._folded, self._today = text, folded, today
        self._dates: list[tuple[re.Match[str], date]] = []
        for match in _DATE.finditer(folded):
            with suppress(ValueError):
                self._dates.append((match, date(int(match["year"]), int(match["month"] or 7), int(match["day"] or 15))))
        # Without a date of its own, a note was written no earlier than the last full date in it.
        self._latest = today or max((day for match, day in self._dates if match["day"]), default=None)

    def read(self, passage: Passage) -> None:
        section, cues, mentions = passage.section, passage.cues, passage.mentions
        if section.name in _PAST_SECTIONS or section.within == "既往史":
            for at, mention in enumerate(mentions):
                mentions[at] = replace(mention, historical=True, history_cue=section.heading or section.name)
        if not mentions:
            return
        moments = sorted(self._moments(section, cues), key=lambda moment: moment.end)
        for number, moment in enumerate(moments):
            if moment.past or moment.days_ago or moment.onset:
                limit = min(moments[number + 1].end if number + 1 < len(moments) else section.end, moment.end + 400)
                stop = _TIME_END.search(self._folded, moment.end, limit)
                self._place(mentions, passage.between(moment.end, stop.start() if stop else limit), moment)
        for start, end, role in cues:
            if role == "past-after":
                for at in passage.before(start):
                    if not mentions[at].historical and not (
                        section.name in DIAGNOSES and mentions[at].category == "disease" and self._folded[start] == "术"
                    ):
                        mentions[at] = replace(mentions[at], historical=True, history_cue=self._text[start:end])
        folded = self._folded
        any_old = self._text.find("陈旧", section.start, section.end) >= 0
        for at, mention in enumerate(mentions):
            if any_old and "陈旧" in mention.text and not mention.historical:
                mentions[at] = replace(mention, historical=True, history_cue="陈旧")
            if mention.category in _MAY_LAST and folded[mention.end : mention.end + 1] in _LASTING_STARTS:
                self._read_duration(mention.end, passage)

    def _moments(self, section: Section, cues: list[Cue]) -> list[_Moment]:
        text, folded, moments = self._text, self._folded, []
        for start, end, role in cues:
            if role in ("now", "switch"):
                moments.append(_Moment(end, "", None))
            elif role == "past":
                # 曾 also tells of the present illness: 血压曾高达200, 3天前发热，曾服布洛芬.
                recent = (
                    folded[start] == "曾"
                    and section.name not in ("", "基本信息")
                    and folded[start:end] not in ("曾患", "曾因")
                )
                if not recent and not folded.startswith("史", end):
                    moments.append(_Moment(end, text[start:end], None, past=True))
            elif role == "ago":
                before_admission = folded[start:end] == "入院前"
                match = _LENGTH.match(folded, end) if before_admission else _AGO.search(folded, max(0, start - 8), end)
                if match:
                    written = text[min(start, match.start()) : match.end()]
                    moments.append(_Moment(match.end(), written, days(match), self._counted_back(days(match))))
        first = bisect_left(self._dates, section.start, key=lambda each: each[0].start())
        for match, day in self._dates[first : bisect_left(self._dates, section.end, key=lambda each: each[0].start())]:
            onset = day.isoformat()[: 10 if match["day"] else 7 if match["month"] else 4]
            ago = (self._latest - day).days if self._latest else None
            if not self._today and section.name in _THIS_STAY:
                ago = 0
            elif not match["month"] and self._latest and self._latest.year == day.year:
                ago = None
            past = not self._latest and section.name not in _THIS_STAY
            moments.append(_Moment(match.end(), text[match.start() : match.end()], ago, onset, past))
        return moments

    def _counted_back(self, length: float) -> str | None:
        if not self._today or length >= self._today.toordinal():
            return None
        return (self._today - timedelta(length)).isoformat()[: 4 if length >= 365 else 7 if length >= 30 else 10]

    def _place(self, mentions: list[Mention], targets: range, moment: _Moment) -> None:
        ago = moment.days_ago
        known = ago if self._today or not moment.onset else None
        timing = Timing(moment.text, known, None, moment.onset) if known is not None or moment.onset else None
        for at in targets:
            mention = mentions[at]
            threshold = PAST_SYMPTOM_DAYS if mention.category == "symptom" else PAST_EVENT_DAYS
            if not mention.historical and (moment.past or (ago or 0) >= threshold):
                mentions[at] = replace(mention, timing=timing, historical=True, history_cue=moment.text)
            elif timing:
                mentions[at] = replace(mention, timing=timing)

    def _read_duration(self, position: int, passage: Passage) -> None:
        if match := _LASTING.match(self._folded, position):
            mentions = passage.mentions
            length, written = days(match), self._text[match.start("count") : match.end()]
            for at in passage.before(position):
                earlier = mentions[at].timing
                timing = Timing(written, None, length, self._counted_back(length))
                mentions[at] = replace(
                    mentions[at], timing=replace(earlier, duration_days=length) if earlier else timing
                )
