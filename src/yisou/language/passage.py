"""A section as it is being read, and how far a cue reaches in it: forwards along its clause or back along a list."""

from bisect import bisect_right

from yisou.language.analysis import Mention, Section
from yisou.language.gaps import gap_between
from yisou.language.scanner import Cue
from yisou.patterns import deferred
from yisou.terminology import Terminology

LONGEST_SCOPE = 200
_LONGEST_CUE_RUN = 10

# A pattern that opens with a plain class of characters is searched for several times faster.
_CLAUSE_END = deferred(
    r"[,;。!?:()\n .\d](?:(?<=[,;。!?:()\n])|(?<= ) *|(?<=\.)(?:(?!\d)|(?<!\d\.))|(?<=\d)(?<![\d.]\d)\d?、)"
)
_SENTENCE_END = deferred(r"[;。!\n.](?<!\d\.)(?!(?<=\.)\d)")
_LIST_END = deferred(
    r'"?(?:等(?:(?!加重|好转|缓解|减轻|消失|\d)[^,。;\n]){0,14}|[病疾]*史|症状|不适|表现)(?=[,。;\n 及、:]|$)'
)
_COURSE = deferred(r"间断|间歇|反复|持续|阵发|偶|少量|轻[微度]")
_BARE_GAP = deferred(r'[" ]*(?:[、及和与或]|以及)?[" ]*')
_AT_ONCE = deferred(r'[ :"]*(?:明显|明确|再次|再|曾|过|任何|其他|特殊|的|进一步|既往|诊断)*')
_TRAILING = deferred(
    r'(?:[ :"()]|均|等|皆|都|也|亦|已|则|的'
    "|家族史|病史|史|症状|慢性|相关|疾病|病人|患者|诊断|征|试验|检查|目前|尚|暂|仍|基本|可以)*"
)
_PASSES = frozenset(
    ("past", "past-after", "condition", "ago", "label", "treat", "relative", "family-after", "discussed")
)
_PROBLEMS = ("disease", "symptom", "risk", "allergy")
_LISTED = (*_PROBLEMS, "anatomy", "procedure")


class Passage:
    """`text` and `folded` are the whole document's. The mentions are in order of their ends, which stay put."""

    def __init__(
        self,
        text: str,
        folded: str,
        section: Section,
        cues: list[Cue],
        mentions: list[Mention],
        terminology: Terminology,
    ) -> None:
        self.text, self.folded, self.section, self.cues, self.mentions = text, folded, section, cues, mentions
        self.terminology = terminology
        self.ends = [mention.end for mention in mentions]

    def between(self, start: int, end: int) -> range:
        """The mentions that end after `start` and by `end`."""
        return range(bisect_right(self.ends, start), bisect_right(self.ends, end))

    def sentence_end(self, position: int) -> int:
        limit = min(self.section.end, position + LONGEST_SCOPE)
        match = _SENTENCE_END.search(self.folded, position, limit)
        return match.start() if match else limit

    def _follows_at_once(self, position: int, start: int) -> bool:
        return start <= position or bool(_AT_ONCE.fullmatch(self.folded, position, start))

    def clause_end(self, at: int, over_commas: bool = False) -> int:
        """Where the scope of the cue at this index ends: with its clause, or at a word such as 伴 or 但."""
        cues, folded = self.cues, self.folded
        start = position = cues[at][1]
        end = self._punctuation(start)
        for later in range(at + 1, len(cues)):
            cue_start, cue_end, role = cues[later]
            if cue_start >= end:
                break
            if role in _PASSES or self._is_inside_mention(cue_start) or self._is_in_item(start, cue_start, cue_end):
                continue
            # 未再出现, 否认患有: a verb that comes at once belongs to the cue.
            runs_on = position - start < _LONGEST_CUE_RUN and self._follows_at_once(position, cue_start)
            if not runs_on or folded[cue_start] in "但而":
                return cue_start
            position = cue_end
        return self._end_of_list(start, end, folded[start - 2 : start] == "否认") if over_commas else end

    def clause(self, at: int, over_commas: bool = False) -> range:
        """The mentions in the scope of the cue at this index."""
        return self.between(self.cues[at][1], self.clause_end(at, over_commas))

    def _is_in_item(self, start: int, cue_start: int, cue_end: int) -> bool:
        """Whether a cue is only a character of a listed item: 压榨感、心悸 and 潮热、午后低热."""
        folded = self.folded
        listed = folded[cue_start:cue_end] == "后" and any(
            mark in folded[max(start, cue_start - 4) : cue_start] for mark in "、及无"
        )
        return listed or folded[cue_end : cue_end + 1] in ("、", "及", "等") or folded.endswith("午", 0, cue_start)

    def _is_inside_mention(self, position: int) -> bool:
        at = bisect_right(self.ends, position)
        return at < len(self.ends) and self.mentions[at].start < position

    def _punctuation(self, start: int) -> int:
        folded, limit = self.folded, min(self.section.end, start + LONGEST_SCOPE)
        position, depth = start, 0
        while match := _CLAUSE_END.search(folded, position, limit):
            at, mark = match.start(), match[0][0]
            position = match.end()
            if mark == "(":
                depth += 1
            elif mark == ")" and depth:
                depth -= 1
            elif mark == "\n":
                if not folded[start:at].rstrip().endswith(("、", "及", "和", "与", "或")):
                    return at
            elif mark == " ":
                last = bisect_right(self.ends, at) - 1
                ends_term = last >= 0 and self.ends[last] == at > start and self.mentions[last].category != "anatomy"
                if ends_term and folded[position : position + 1] not in "、及和与或等":
                    return at
            elif not (mark == ":" and at == start) and not (depth and mark in ",:"):
                return at
        return limit

    def _end_of_list(self, start: int, end: int, certain: bool) -> int:
        """Commas are often typed for 、. The list goes on over clauses that hold nothing but its items.

        That is sure if it closes with 等 or 史, or if a denial follows. Otherwise only items of one body system go on.
        """
        folded, mentions, ends = self.folded, self.mentions, self.ends
        at = bisect_right(ends, end)
        if not at or ends[at - 1] <= start or ends[at - 1] < end - 1 or mentions[at - 1].category not in _PROBLEMS:
            return end
        sure = position = end
        akin = True
        while position < start + LONGEST_SCOPE and folded[position : position + 1] in (",", " "):
            before, edge = mentions[at - 1], position + 1
            while at < len(ends) and mentions[at].category in _LISTED:
                if mentions[at].start > edge and not _BARE_GAP.fullmatch(folded, edge, mentions[at].start):
                    break
                edge, at = ends[at], at + 1
            if edge == position + 1 or mentions[at - 1].category == "anatomy" or _COURSE.match(folded, position + 1):
                break
            if closing := _LIST_END.match(folded, edge):
                return closing.end()
            position = edge + (folded[edge : edge + 1] == '"')
            if folded[position : position + 1] not in ",。; \n":
                break
            akin = akin and self._akin(before, mentions[at - 1])
            if certain or akin or (folded.startswith(",无", position) and folded[edge - 1] not in "差少佳"):
                sure = position
        return sure

    def _akin(self, first: Mention, second: Mention) -> bool:
        terminology = self.terminology
        one, other = (terminology.concepts[mention.concept] for mention in (first, second))
        if second.text.endswith(("差", "少", "佳")):
            return False
        shared = set(terminology.ancestors(one.id)).intersection(terminology.ancestors(other.id))
        return any(each.endswith("症状") for each in shared) or bool(set(one.usual_sites) & set(other.usual_sites))

    def before(self, position: int, whole_list: bool = True) -> range:
        """The mention that ends just before a position, with those listed before it."""
        folded, mentions = self.folded, self.mentions
        stop = bisect_right(self.ends, position)
        if not stop or position - self.ends[stop - 1] > 12:
            return range(0)
        if not _TRAILING.fullmatch(folded, self.ends[stop - 1], position):
            return range(0)
        first = stop - 1
        while first and self.ends[first - 1] > position - LONGEST_SCOPE:
            end, start = self.ends[first - 1], mentions[first].start
            denied_together = (
                start == end + 1 and mentions[first - 1].assertion == mentions[first].assertion == "absent"
            )
            if end < start and not (whole_list and (denied_together or gap_between(folded, end, start) == "list")):
                break
            if end == start and not whole_list:
                break
            first -= 1
        return range(first, stop)
