"""Text to `Analysis`."""

from bisect import bisect_left
from collections.abc import Iterable
from datetime import date
from operator import itemgetter

from yisou.language.analysis import Analysis, Mention, Relation, Section
from yisou.language.assertions import AssertionReader
from yisou.language.forms import as_stated
from yisou.language.identifiers import blanked, find_identifiers
from yisou.language.measurements import find_measurements
from yisou.language.medication import add_purposes, read_medication
from yisou.language.mentions import MentionBuilder
from yisou.language.passage import Passage
from yisou.language.person import find_person
from yisou.language.phrases import PhraseReader
from yisou.language.relations import RelationReader
from yisou.language.relatives import mark_relatives
from yisou.language.scanner import Cue, Scan, Scanner, Term
from yisou.language.sections import find_sections
from yisou.language.senses import Candidates, SenseChooser
from yisou.language.timeline import Timeline
from yisou.language.vocabulary import Vocabulary, compile_vocabulary
from yisou.terminology import Terminology, fold

_START = itemgetter(0)


class Analyser:
    def __init__(self, terminology: Terminology, vocabulary: Vocabulary | None = None) -> None:
        self.terminology = terminology
        self.vocabulary = vocabulary or compile_vocabulary(terminology)
        self.scanner = Scanner(self.vocabulary)
        self._candidates = Candidates(terminology)

    def analyze(
        self, text: str, written: date | None = None, *, consultation: bool = False, known: Iterable[str] = ()
    ) -> Analysis:
        """`written` is the note's date, against which 3天前 is resolved. `known` are the patient's name and numbers.

        In a `consultation`, a relative named before any complaint is the patient: 我妈今年55岁，头晕.
        """
        terminology, folded = self.terminology, fold(text)
        if identifiers := find_identifiers(folded, map(fold, known), self.scanner):
            text, folded = blanked(text, identifiers), blanked(folded, identifiers)
        folded, unticked = as_stated(folded)
        scan = self.scanner.scan(folded)
        relatives_are_patients = consultation and _opens_with_relative(scan, folded)
        sections = find_sections(folded)
        # Each stage runs over all sections before the next, so that its code stays in the processor's cache.
        scans = [_within(section, scan, folded) for section in sections]
        builder = MentionBuilder(text, folded, SenseChooser(text, folded, scan.terms, self._candidates), terminology)
        built = [builder.build(terms, section.name) for section, (terms, _) in zip(sections, scans, strict=True)]
        phrases, passages = PhraseReader(text, folded, terminology), []
        for section, (terms, cues), own in zip(sections, scans, built, strict=True):
            phrases.read(terms, cues, own, section.name)
            passages.append(Passage(text, folded, section, cues, own, terminology))
        denials = unticked + [denial for passage in passages for denial in AssertionReader(passage).read()]
        for passage in passages:
            mark_relatives(passage, relatives_are_patients)
        timeline = Timeline(text, folded, written)
        for passage in passages:
            timeline.read(passage)
        for passage in passages:
            read_medication(passage)
        measurements = [measurement for passage in passages for measurement in find_measurements(passage)]
        mentions: list[Mention] = []
        relations: list[Relation] = []
        for passage in passages:
            relations += RelationReader(passage).read(len(mentions))
            mentions += passage.mentions
        add_purposes(mentions, relations)
        person = find_person(folded, relatives_are_patients)
        return Analysis(sections, mentions, measurements, relations, person, denials, identifiers)


def _within(section: Section, scan: Scan, folded: str) -> tuple[list[Term], list[Cue]]:
    terms, cues = scan
    # The 建议 of 出院建议 is no cue.
    body = folded.find(section.heading[-1], section.start) + 1 if section.heading else section.start
    return (
        terms[bisect_left(terms, section.start, key=_START) : bisect_left(terms, section.end, key=_START)],
        cues[bisect_left(cues, body, key=_START) : bisect_left(cues, section.end, key=_START)],
    )


def _opens_with_relative(scan: Scan, folded: str) -> bool:
    relative = next((start for start, _, role in scan.cues if role == "relative"), None)
    if relative is None or "遗传" in folded or "家族" in folded:
        return False
    asks_for_self = any(
        role == "patient" and start > relative and folded[end : end + 1] in "也最自现" for start, end, role in scan.cues
    )
    return not asks_for_self and not any(word.senses and start < relative for _, start, _, word, _ in scan.terms)
