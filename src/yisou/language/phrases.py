"""Mentions that are more than a listed name: interrupted names, allergies to drugs, and names known by their ending."""

import re
from bisect import bisect_left, bisect_right
from functools import cache
from operator import attrgetter

from msgspec.structs import replace

from yisou.language.analysis import Mention
from yisou.language.gaps import gap_between
from yisou.language.scanner import Cue, Term
from yisou.language.word_lists import any_of, word_lists
from yisou.patterns import deferred
from yisou.terminology import Terminology

_CUES = word_lists("cues")
_OPENERS = any_of(
    word
    for role in ("give", "perform", "switch", "halt", "not-done", "advise", "diagnose", "suspect", "deny", "because")
    for word in _CUES[role]
)
_NAME_STOP = deferred(
    rf"[\d一二两三半][片次粒]|[^一-鿿]|{_OPENERS}|[及和与或的了以为于在后前因并是有等]|联合|方案|治疗|患者|周期"
)
_OPERATION_STOP = deferred(
    rf'[,。;:"\n+、 ?*]|\((?![^()]*\))|\d\)|麻醉?[下上]|\d\.|{_OPENERS}'
    "|[及和并的了以于在时是]|术[后中前]|患者|[年月日]|治疗"
)
_MEDICINE_CONTEXT = deferred(rf'(?:{any_of(_CUES["give"] + _CUES["switch"])}[:"]*|[、"+]|\d[.、])$')
_NOT_A_DRUG = deferred(
    r"每次|[一二两三四半几数多大小斑胸平切照摄图拍阅影]$|^[一二两三四半几]|中药|西药|相关|口服|其他|上述|此"
)
_NEXT_STEP = deferred(r"术?(?: ?[+(] ?[^,。;\n\"]{0,6}|、)")
_NO_OPERATION = deferred(r"(?<=[技学艺])|术[式者口程语]")
_OPENS_OPERATION = ("行", '"', "+", "(")
_DENIAL_INSIDE = deferred(r"无|未(?!来)见?|没(?!有?来)有?|不(?![佳好振来])")
_SKIN_TEST = deferred(r'["类]?(?:皮试|皮肤试验)[:为 ]*(?P<positive>阳性|\(\+|过敏)?')
_UP_TO_ALLERGY = deferred(r'["类等药物及其他均有皮试 ]{0,6}')
_AFTER_ALLERGY = deferred(r'(?:史|药物|原)?[:(为】][ 有对"(]*')
_BETWEEN_ALLERGENS = deferred(r'[、,及和" ]+')
_READ_FURTHER = frozenset(("procedure", "allergy", "drug"))
_LONGEST_NAME = 9
_LONGEST_OPERATION = 24
_end = attrgetter("end")


@cache
def _frames() -> dict[str, list[tuple[str, re.Pattern[str]]]]:
    frames: dict[str, list[tuple[str, re.Pattern[str]]]] = {}
    for name, words in word_lists("frames").items():
        cut = words.index("…")
        rest = re.compile(rf"[^,。;:\n *伴但予]{{0,9}}?{any_of(words[cut + 1 :])}")
        for opener in words[:cut]:
            frames.setdefault(opener, []).append((name, rest))
    return frames


class PhraseReader:
    """Reads one text. Each method changes a section's mentions in place, and keeps them in order of their ends."""

    def __init__(self, text: str, folded: str, terminology: Terminology) -> None:
        self._text, self._folded, self._terminology = text, folded, terminology

    def read(self, terms: list[Term], cues: list[Cue], mentions: list[Mention], section: str) -> None:
        for lead, start, end, word, _ in terms:
            if word.opens_frame:
                self._read_frame(start, end, mentions, section)
            elif word.role:
                self._read_ending(lead, start, end, word.senses, mentions, section)
        for start, _, role in cues:
            # 高血压门诊 names no disease of the patient's.
            if role == "label" and (at := bisect_right(mentions, start, key=_end) - 1) >= 0:
                if mentions[at].end == start and mentions[at].category == "disease":
                    del mentions[at]
        for at in range(len(mentions) - 1, -1, -1):
            if at < len(mentions) and mentions[at].category in _READ_FURTHER:
                if mentions[at].type == "procedure":
                    self._widen_operation(at, mentions)
                elif mentions[at].category == "allergy":
                    self._read_allergy(at, mentions)
                elif mentions[at].category == "drug" and (test := _SKIN_TEST.match(self._folded, mentions[at].end)):
                    # A skin test is no use of the drug, and a positive one is an allergy to it.
                    drug = mentions[at]
                    tested = replace(drug, assertion="hypothetical", cue="皮试")
                    mentions[at] = self._allergy_to(drug, drug.end) if test["positive"] else tested
        self._join_operations(mentions)

    def _mention(self, start: int, end: int, sense: str, section: str) -> Mention:
        concept = self._terminology.concepts[self._terminology.nearest_concept(sense)]
        return Mention(start, end, self._text[start:end], concept.type, concept.category, concept.id, sense, section)

    def _allergy_to(self, drug: Mention, end: int) -> Mention:
        return self._mention(drug.start, end, self._terminology.compose(drug.sense, "过敏"), drug.section)

    def _read_frame(self, start: int, end: int, mentions: list[Mention], section: str) -> None:
        for name, rest in _frames()[self._folded[start:end]]:
            if match := rest.match(self._folded, end):
                sense = self._terminology.named(name).id
                first, last = bisect_right(mentions, start, key=_end), bisect_right(mentions, match.end(), key=_end)
                inside = [each for each in mentions[first:last] if each.end > end and each.category == "symptom"]
                if not any(sense in self._terminology.broader(each.sense) for each in inside):
                    mention = self._mention(start, match.end(), sense, section)
                    if denial := _DENIAL_INSIDE.search(match[0]):
                        mention = replace(mention, assertion="absent", cue=denial[0])
                    mentions.insert(last, mention)
                    # The opening word is not a finding of its own here: 咳 in 咳白痰.
                    if first < last and mentions[first].end == end and mentions[first].category == "symptom":
                        del mentions[first]

    def _read_ending(
        self, lead: int, start: int, end: int, senses: tuple[str, ...], mentions: list[Mention], section: str
    ) -> None:
        at = bisect_left(mentions, start + 1, key=_end)
        # An ending may be a name too (单抗), which an unknown word before it then takes in.
        own = at < len(mentions) and mentions[at].start < end
        if own and (mentions[at].start < lead or (mentions[at].sense,) != senses):
            return
        folded, previous = self._folded, mentions[at - 1] if at else None
        if senses == ("手术",):
            if _NO_OPERATION.match(folded, start):
                return
            if previous and previous.end == start and previous.category in ("procedure", "test"):
                mentions[at - 1] = replace(previous, end=end, text=self._text[previous.start : end])
            elif previous and previous.end == start and previous.category == "disease" and folded.startswith("后", end):
                return
            elif (first := self._name_start(start, _OPERATION_STOP, _LONGEST_OPERATION)) < start - 1:
                if folded.endswith(_OPENS_OPERATION, 0, first) or folded[end : end + 1] not in "后前中区野":
                    mentions.insert(at, replace(self._mention(start, end, "手术", section), unlisted=True))
            return
        first = max(self._name_start(lead, _NAME_STOP, _LONGEST_NAME), previous.end if previous and senses else 0)
        if not senses:
            named = folded[first:start]
            if len(named) < 2 or folded[start] == "药" or _NOT_A_DRUG.search(named):
                return
            if (
                not _MEDICINE_CONTEXT.search(folded, max(0, first - 6), first)
                and folded[start:end] in "片针散栓贴丸溶液颗粒"
            ):
                return
            if previous and previous.end > first and previous.category == "drug":
                return
        if first < start - own:
            end = mentions[at].end if own else end
            mention = replace(self._mention(first, end, senses[0] if senses else "其他药物", section), unlisted=True)
            inside = bisect_right(mentions, first, key=_end)
            mentions[inside : at + own] = [mention]

    def _name_start(self, end: int, stop: re.Pattern[str], longest: int) -> int:
        """Where the unknown name that runs up to `end` starts, or `end` if no start is in reach."""
        window = max(0, end - longest)
        # No name runs over a comma, so what lies before the last one need not be searched.
        window = max(window, self._folded.rfind(",", window, end))
        stops = [*stop.finditer(self._folded, window, end)]
        return stops[-1].end() if stops else end if window else 0

    def _widen_operation(self, at: int, mentions: list[Mention]) -> None:
        """Takes in the whole name of an operation, 腹腔镜下直肠癌根治术, and keeps what the terms inside it say."""
        operation, folded = mentions[at], self._folded
        if folded[operation.start - 1 : operation.start] in '行,。、"+':
            # Its name cannot reach further back.
            return
        start = self._name_start(operation.start, _OPERATION_STOP, _LONGEST_OPERATION)
        first = bisect_right(mentions, start, hi=at, key=_end)
        inside = mentions[first:at]
        opened = folded.endswith(_OPENS_OPERATION, 0, start) or operation.unlisted
        if not opened and not (inside and inside[-1].end == operation.start and inside[-1].category == "disease"):
            return
        start = min([start if opened else inside[-1].start, *(each.start for each in inside if opened)])
        inside = [each for each in inside if each.start >= start]
        names_nothing = operation.text.startswith("手术") and not inside
        if start < operation.start and not names_nothing and not any(each.end == operation.end for each in inside):
            implies = tuple(each.sense for each in inside if each.category != "anatomy")
            explained = sum(each.end - each.start for each in inside) >= operation.start - start - 1
            text = self._text[start : operation.end]
            mentions[at - len(inside) : at + 1] = [
                *(each for each in inside if each.category == "anatomy"),
                replace(
                    operation, start=start, text=text, implies=implies, unlisted=operation.unlisted or not explained
                ),
            ]

    def _join_operations(self, mentions: list[Mention]) -> None:
        """Steps written as one name are one operation, which implies each: 胆囊切除+胆总管探查+T管引流术."""
        later = None
        for at in range(len(mentions) - 1, -1, -1):
            if (first := mentions[at]).type != "procedure":
                continue
            second = mentions[later or at]
            gap = self._folded[first.end : second.start]
            if later and (first.end == second.end or (_NEXT_STEP.fullmatch(gap) and self._one_name(first, gap))):
                start, end = min(first.start, second.start), second.end
                end += self._folded[end : end + 1] == ")" and "(" in gap
                implies = tuple(dict.fromkeys((*first.implies, second.sense, *second.implies)))
                between = [each for each in mentions[at + 1 : later] if each.category == "anatomy"]
                joined = replace(first, start=start, end=end, text=self._text[start:end], implies=implies)
                mentions[at : later + 1] = [*between, joined]
                at += len(between)
            later = at

    def _one_name(self, first: Mention, gap: str) -> bool:
        """A list of whole operations may be of different days, but one that closes with a single 术 is not."""
        return "、" not in gap or not first.text.endswith("术")

    def _read_allergy(self, at: int, mentions: list[Mention]) -> None:
        """The drugs listed before 过敏, or after 过敏史：, are allergies and not treatments."""
        allergy, folded = mentions[at], self._folded
        edge, other = allergy.start, at - 1
        while other >= 0 and mentions[other].category == "drug":
            drug = mentions[other]
            if not (_UP_TO_ALLERGY.fullmatch(folded, drug.end, edge) or gap_between(folded, drug.end, edge) == "list"):
                break
            mentions[other] = self._allergy_to(drug, allergy.end)
            edge, other = drug.start, other - 1
        if other < at - 1 and allergy.sense in ("过敏", "药物过敏"):
            del mentions[at]
            return
        edge, other = allergy.end, at + 1
        while other < len(mentions) and (drug := mentions[other]).category == "drug":
            if not (_AFTER_ALLERGY if other == at + 1 else _BETWEEN_ALLERGENS).fullmatch(folded, edge, drug.start):
                break
            mentions[other] = self._allergy_to(drug, drug.end)
            edge, other = drug.end, other + 1
