"""How an imported name takes its place beside the built-in ones, and takes nothing from them.

The longest name wins in a text, so a careless one would hide the terms, cues and values inside it. Each name is
therefore first read with the built-in lexicon. One that this already explains (咽后壁脓肿, 发热伴寒战) is not scanned
for: the text is read as before, and the mention then *implies* the imported concept. Any other is scanned for, and
its mention implies what the built-in lexicon found inside it.
"""

from collections.abc import Iterable, Mapping
from datetime import date
from typing import Literal, NamedTuple

from daachorse import MATCH_KIND_LEFTMOST_LONGEST, CharwiseDoubleArrayAhoCorasick
from msgspec import Struct
from msgspec.structs import astuple, replace

from yisou.language.analyser import Analyser
from yisou.language.analysis import Analysis, Mention
from yisou.language.vocabulary import Vocabulary
from yisou.patterns import deferred
from yisou.terminology import Terminology, fold

_SEVERAL_THINGS = deferred(r"[,、;:+和及与或伴并]|术后|治疗后|[引所导][起致]")
NOT_SO = ("非", "非-", "假性", "抗")


class NameReading(NamedTuple):
    kind: Literal["new", "explained", "reserved"]
    """A reserved name is a cue, a modifier, an everyday word, or too short to trust."""
    inside: list[Mention]
    head: Mention | None
    """The mention that ends the name."""
    whole: bool
    """The head is all of the name."""


class Implication(Struct, frozen=True, array_like=True, omit_defaults=True, gc=False):
    """Where a name is written, its mention of `anchor` says these things too."""

    anchor: str
    senses: tuple[str, ...]
    qualifiers: tuple[str, ...] = ()


class Implications(Struct, frozen=True):
    """The names are kept compiled, as a large table's take longer to compile than a command takes to use them."""

    automaton: bytes
    of_names: list[Implication]

    @classmethod
    def of(cls, by_name: Mapping[str, Implication]) -> "Implications | None":
        if not by_name:
            return None
        automaton = CharwiseDoubleArrayAhoCorasick(list(by_name), MATCH_KIND_LEFTMOST_LONGEST)
        return cls(automaton.serialize(), list(by_name.values()))


def read_name(built_in: Analyser, name: str) -> NameReading:
    folded = fold(name)
    if len(folded) < 2 or built_in.scanner.word(folded) or not any(map(str.isalpha, folded)):
        return NameReading("reserved", [], None, whole=False)
    analysis = built_in.analyze(name)
    found = [each for each in analysis.mentions if not folded.endswith(NOT_SO, 0, each.start)]
    head = found[-1] if found and found[-1].end == len(name) else None
    whole = head is not None and head.start == 0 and not head.unlisted
    said = [each for each in found if each.category != "anatomy"]
    explained = (
        whole
        or analysis.measurements
        or (head and built_in.terminology.concepts[head.concept].measure)
        or any(each.assertion != "present" or each.historical for each in said)
        or (said and _SEVERAL_THINGS.search(folded))
    )
    return NameReading("explained" if explained else "new", found, head, whole)


class ImplyingAnalyser(Analyser):
    """Reads documents. A query is read without implications, which would tie it to one spelling."""

    def __init__(self, terminology: Terminology, vocabulary: Vocabulary, implications: Implications) -> None:
        super().__init__(terminology, vocabulary)
        self._implications = implications.of_names
        self._names = CharwiseDoubleArrayAhoCorasick.deserialize(implications.automaton)

    def analyze(
        self, text: str, written: date | None = None, *, consultation: bool = False, known: Iterable[str] = ()
    ) -> Analysis:
        analysis = super().analyze(text, written, consultation=consultation, known=known)
        mentions, first = analysis.mentions, 0
        for start, end, index in self._names.find(fold(text)):
            anchor, senses, qualifiers = astuple(self._implications[index])
            while first < len(mentions) and mentions[first].end <= start:
                first += 1
            for at in range(first, len(mentions)):
                mention = mentions[at]
                if mention.start >= end and mention.category != "anatomy":
                    break
                if mention.start < end and anchor in self.terminology.broader(mention.sense):
                    mentions[at] = replace(
                        mention,
                        implies=tuple(dict.fromkeys(mention.implies + senses)),
                        qualifiers=tuple(dict.fromkeys(mention.qualifiers + qualifiers)),
                    )
                    break
        return analysis
