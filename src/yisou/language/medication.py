"""Reads how each drug is taken, and whether it was stopped."""

from typing import Literal

from msgspec.structs import replace

from yisou.language.analysis import Medication, Mention, Relation, Section
from yisou.language.durations import LENGTH, NUMBER
from yisou.language.passage import Passage
from yisou.language.word_lists import any_of, word_lists
from yisou.patterns import deferred

_ROUTES = {
    word: heading.removeprefix("route ")
    for heading, words in word_lists("medication").items()
    if heading.startswith("route ")
    for word in words
}
_AMOUNT = rf"(?:\d{{1,5}}(?:\.\d{{1,3}})?|{NUMBER}|半)"
_DETAIL = deferred(
    rf"(?P<frequency>(?:每[日天晚早周月晨]|[一1][日天周]|隔[日天]|每{NUMBER}小时)(?:睡前|早上|晚上)?(?:{NUMBER}次)?"
    rf"|{NUMBER}次/[日天周d]"
    r"|(?:[qbt]id|q\d{1,2}[hw]|q[dnwm]|qod|biw|prn)(?![a-z]))"
    rf"|(?P<dose>{_AMOUNT} ?(?:(?:[mμu]?g|ml|iu|u|万u)(?!/l)(?:/kg|/m2)?"
    r"|毫克|克|毫升|万?单位|[片粒袋支丸喷滴]))(?P<strength>/[片粒袋支])?"
    rf"|(?P<route>{any_of(_ROUTES)}(?<![a-z]{{3}}[mhco]))|(?P<duration>{LENGTH})(?![前后])"
    rf"|(?P<purpose>{any_of(word_lists('medication')['purpose'])})"
)
_DETAILS_END = deferred(
    r"[。;\n]|\d[.、](?!\d)|,(?! ?(?:\d|每|用法|一[日天次]|口服|[qbt]i?[dn]|po|静|皮下|连|共|疗程))"
)
_ROUTE_BEFORE = deferred(rf'({any_of(_ROUTES)})[:" ]*$')
_ONLY_IF = deferred(r"[需须请应可勿能要未没如若]|不[要得可]|禁止|避免|建议")
_OBJECTLESS = deferred(r"停药|已停|(?:停[用服掉了]|暂停|..?[再继]续?[服使]用)(?:[。,;)\n后]|$|该药|此药|上述|\d)")
_SUPPOSED = deferred(r"(?:如有|如果|如出现|如发生|若|一旦)[^。;\n]*$")
_NEAR = 6
_CLAUSE = deferred(r"[^,;。\n(]*$")
_LONGEST_DETAILS = 48


def read_medication(passage: Passage) -> None:
    """Gives each affirmed drug of a section its `medication`, in place."""
    text, folded, section, mentions = passage.text, passage.folded, passage.section, passage.mentions
    drugs = [at for at, mention in enumerate(mentions) if mention.category == "drug"]
    if not drugs:
        return
    statuses = _statuses(passage)
    for at, following in zip(drugs, [*drugs[1:], None], strict=True):
        drug = mentions[at]
        if not drug.affirmed and statuses.get(at) != "stopped":
            continue
        limit = min(section.end if following is None else mentions[following].start, drug.end + _LONGEST_DETAILS)
        stop = _DETAILS_END.search(folded, drug.end, limit)
        details: dict[str, str] = {}
        for match in _DETAIL.finditer(folded, drug.end, stop.start() if stop else limit):
            field = next(name for name in ("frequency", "dose", "route", "duration", "purpose") if match[name])
            details.setdefault(field, _ROUTES[match[0]] if field == "route" else text[match.start() : match.end()])
        if before := _ROUTE_BEFORE.search(folded, max(0, drug.start - 6), drug.start):
            details.setdefault("route", _ROUTES[before[1]])
        status = statuses.get(at) or ("current" if details or section.name == "出院医嘱" else None)
        mentions[at] = replace(drug, medication=Medication(status, **details))


def add_purposes(mentions: list[Mention], relations: list[Relation]) -> None:
    """A drug with no purpose written after it takes the problem that it was given for."""
    for relation in sorted(relations, key=lambda relation: -relation.weight):
        drug = mentions[relation.head]
        if relation.type == "treats" and drug.medication and not drug.medication.purpose:
            purposeful = replace(drug.medication, purpose=mentions[relation.tail].text)
            mentions[relation.head] = replace(drug, medication=purposeful)


def _statuses(passage: Passage) -> dict[int, Literal["current", "stopped"]]:
    folded, mentions = passage.folded, passage.mentions
    statuses: dict[int, Literal["current", "stopped"]] = {}

    def drugs_in(start: int, end: int) -> list[int]:
        return [at for at in passage.between(start, end) if mentions[at].category == "drug"]

    def last_named(position: int) -> list[int]:
        """The drugs last listed in the sentence."""
        earlier = drugs_in(max(position - 80, folded.rfind("。", max(0, position - 80), position)), position)
        return (
            [at for at in passage.before(mentions[earlier[-1]].end) if mentions[at].category == "drug"]
            if earlier
            else []
        )

    for at, (start, end, role) in enumerate(passage.cues):
        if role not in ("give", "switch", "halt"):
            continue
        named = drugs_in(end, passage.clause_end(at))
        at_once = (
            bool(named)
            and mentions[named[0]].start <= end + _NEAR
            and ")" not in folded[end : mentions[named[0]].start]
        )
        if role == "halt":
            if _has_happened(folded, start, passage.section):
                objectless = _OBJECTLESS.match(folded, start) or (
                    folded.endswith("耐受", 0, end) and drugs_in(start - 1, start)
                )
                statuses |= dict.fromkeys(named if at_once else last_named(start) if objectless else [], "stopped")
            continue
        if role == "switch" and at_once:
            kept = {mentions[each].sense for each in named}
            statuses |= {each: "stopped" for each in last_named(start) if mentions[each].sense not in kept}
        statuses |= {each: "current" for each in named if each not in statuses}
    return statuses


def _has_happened(folded: str, start: int, section: Section) -> bool:
    """Whether a drug was stopped, and is not only to be: 需停药, 不可自行停用, 一年后停用."""
    clause = _CLAUSE.search(folded, max(0, start - 12), start)
    before = clause[0] if clause else ""
    if _SUPPOSED.search(folded, max(0, start - 60), start):
        return False
    if section.name == "出院医嘱":
        return not _ONLY_IF.search(before) and not before.endswith(("后", "完", "时"))
    return not _ONLY_IF.search(before[-4:])
