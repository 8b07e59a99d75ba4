"""Finds the places in a document that made it match."""

from collections.abc import Callable, Iterable
from functools import partial
from itertools import islice

from msgspec import Struct

from yisou.documents import Document
from yisou.engine import GAP
from yisou.graph.weights import mention_weight
from yisou.language import Analyser, Analysis, Assertion, Measurement, Mention
from yisou.language.analysis import AFFIRMED
from yisou.patterns import deferred
from yisou.query import terms
from yisou.query.compiling import qualified_senses, ranges_of
from yisou.query.criteria import EVERYWHERE, PRESSURES, Finding, Flagged, Leaf, Link, Result, Scope, Words
from yisou.query.facts import Facts, status_of
from yisou.query.indexing import searchable_texts

_SENTENCE_REACH = 60
_SENTENCE_END = deferred(r"[。！？!?\r\n]")
_LAST_SENTENCE_END = deferred(f"(?s).*{_SENTENCE_END.pattern}")


class Evidence(Struct, frozen=True, gc=False):
    """`text` stands at `start:end` of the document, in `sentence`, which begins at `sentence_start`."""

    condition: str
    start: int
    end: int
    text: str
    sentence: str
    sentence_start: int
    section: str
    assertion: Assertion
    historical: bool
    cue: str | None = None


def _quoted(text: str, start: int, end: int) -> tuple[int, int, str, str, int]:
    """The fields of `Evidence` from `start` to `sentence_start`."""
    first, last = max(0, start - _SENTENCE_REACH), end + _SENTENCE_REACH
    if boundary := _LAST_SENTENCE_END.match(text, first, start):
        first = boundary.end()
    if boundary := _SENTENCE_END.search(text, end, last):
        last = boundary.start()
    return start, end, text[start:end], text[first:last], first


class EvidenceFinder:
    def __init__(self, analyser: Analyser, facts: Facts) -> None:
        self._analyser, self._facts = analyser, facts

    def find(self, leaf: Leaf, document: Document, analysis: Analysis) -> list[Evidence]:
        return self.finder(leaf)(document.text, analysis)

    def finder(self, leaf: Leaf) -> Callable[[str, Analysis], list[Evidence]]:
        """Finds the best place that meets the criterion: none for a field, and both ends for a link."""
        if isinstance(leaf, Words):
            return partial(self._words, leaf)
        label, meets = str(leaf), self._test(leaf) if isinstance(leaf, Finding) else None

        def find(text: str, analysis: Analysis) -> list[Evidence]:
            found: Iterable[Mention | Measurement] = ()
            if meets:
                found = islice(meets(sorted(analysis.mentions, key=mention_weight, reverse=True), analysis), 1)
            elif isinstance(leaf, Result | Flagged):
                found = islice((each for each in analysis.measurements if self._measures(leaf, each, analysis)), 1)
            elif isinstance(leaf, Link):
                found = self._link(leaf, analysis)
            return [
                Evidence(
                    label,
                    *_quoted(text, each.start, each.end),
                    each.section,
                    each.assertion,
                    each.historical,
                    getattr(each, "cue", None),
                )
                for each in found
            ]

        return find

    def mentions(self, finding: Finding, analysis: Analysis) -> Iterable[Mention]:
        return self._test(finding)(analysis.mentions, analysis)

    def _test(self, finding: Finding) -> Callable[[list[Mention], Analysis], Iterable[Mention]]:
        """Picks the mentions that meet the criterion, in the order given, and looks at no more than are asked for."""
        facts, status, scope = self._facts, finding.status, finding.scope
        sense = qualified_senses(finding)[0]
        deniers = facts.deniers(finding.sense, finding.qualifiers) if status in ("denied", "family-denied") else None

        def holds(each: Mention) -> bool:
            if status not in ("mentioned", "stopped", "taken") and status_of(each) != status:
                return False
            if deniers is not None:
                return not deniers.isdisjoint(facts.denied(each.sense, each.qualifiers))
            return each.sense == sense or sense in facts.held(each.sense, each.qualifiers, each.implies)

        def pick(mentions: list[Mention], analysis: Analysis) -> Iterable[Mention]:
            found: Iterable[Mention] = filter(holds, mentions)
            if status in ("stopped", "taken"):
                stopped = facts.stopped(analysis)
                drugs = (each for each in found if each.medication and not each.relative)
                found = [each for each in drugs if (each.concept in stopped) == (status == "stopped")]
                if status == "stopped" and scope == EVERYWHERE:
                    found = [each for each in found if each.medication and each.medication.status == status] or found
            if scope == EVERYWHERE:
                return found
            return (each for each in found if _in_scope(scope, each.start, each.historical, analysis))

        return pick

    def _measures(self, leaf: Result | Flagged, measurement: Measurement, analysis: Analysis) -> bool:
        test = leaf.range.name if isinstance(leaf, Result) else leaf.test
        pressure = test == "血压" and measurement.concept in PRESSURES
        if (
            not (pressure or test in self._facts.same_measure(measurement.concept))
            or measurement.assertion not in AFFIRMED
        ):
            return False
        if not _in_scope(leaf.scope, measurement.start, measurement.historical, analysis):
            return False
        if isinstance(leaf, Flagged):
            return measurement.flag == leaf.flag
        name, value = terms.number_name("", test, measurement.comparator), measurement.value
        return value is not None and any(
            each.name == name and each.holds(value) for each in ranges_of(leaf.range, EVERYWHERE)
        )

    def _link(self, link: Link, analysis: Analysis) -> list[Mention]:
        linkable = self._facts.linkable
        for relation in sorted(analysis.relations, key=lambda relation: -relation.weight):
            head, tail = analysis.mentions[relation.head], analysis.mentions[relation.tail]
            kind_fits = link.type == relation.type or (link.type, relation.type) == ("treats", "improves")
            if kind_fits and link.head.sense in linkable(head.sense) and link.tail.sense in linkable(tail.sense):
                return [head, tail]
        return []

    def _words(self, words: Words, text: str, analysis: Analysis) -> list[Evidence]:
        texts, found, start = searchable_texts(text, analysis.denials), [], -1
        while (start := texts["all"].find(words.text, start + 1)) >= 0:
            end = start + len(words.text)
            denied = GAP in texts["undenied"][start:end]
            # Reading a stand-in is slow, so what the place alone rules out goes first.
            if (denied and words.status == "affirmed") or not _in_scope(
                Scope(words.scope.section), start, False, analysis
            ):
                continue
            stand_in = self._stand_in(words, text, start, end, analysis)
            historical = bool(stand_in and stand_in.historical)
            if not _in_scope(words.scope, start, historical, analysis):
                continue
            assertion = (
                "absent" if denied else stand_in.assertion if stand_in and stand_in.assertion != "absent" else "present"
            )
            section = analysis.section_at(start).name
            evidence = Evidence(str(words), *_quoted(text, start, end), section, assertion, historical)
            if words.status == "denied" and not denied:
                return []
            if words.status == "denied":
                found.append(evidence)
            elif self._bears_out(words, stand_in):
                return [evidence]
        return found[:1]

    def _bears_out(self, words: Words, stand_in: Mention | None) -> bool:
        if words.status in (None, "mentioned", "affirmed"):
            return True
        if words.status in ("stopped", "taken"):
            taken = stand_in and stand_in.medication
            return bool(taken and (taken.status == "stopped") == (words.status == "stopped"))
        return bool(stand_in and status_of(stand_in) == words.status)

    def _stand_in(self, words: Words, text: str, start: int, end: int, analysis: Analysis) -> Mention | None:
        """How a known term would be read in the place of these characters."""
        section = analysis.section_at(start)
        *_, sentence, sentence_start = _quoted(text, start, end)
        heading = f"{section.name}：" if section.name else ""
        before = heading + text[max(sentence_start, section.start) : start]
        term = "阿司匹林" if words.status in ("stopped", "taken", "hypothetical") else "伤寒"
        read = self._analyser.analyze(before + term + text[end : sentence_start + len(sentence)])
        return next((each for each in read.mentions if each.start <= len(before) < each.end), None)


def _in_scope(scope: Scope, offset: int, historical: bool, analysis: Analysis) -> bool:
    if scope == EVERYWHERE:
        return True
    section = analysis.section_at(offset)
    return not set(terms.places(section.name, section.within, historical)).isdisjoint(terms.places_of(scope))
