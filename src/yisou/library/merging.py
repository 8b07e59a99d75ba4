"""Merges imported terms with the built-in concepts, whose names, meanings and parents never change."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from yisou.language import Analyser
from yisou.language.imported_names import NOT_SO, Implication, Implications, NameReading, read_name
from yisou.language.vocabulary import Vocabulary, compile_vocabulary
from yisou.library.knowledge import Additions
from yisou.terminology import Concept, ConceptType, Tables, Terminology, fold
from yisou.terminology.classification import Classification
from yisou.terminology.concept import CATEGORIES
from yisou.terminology.importers import Term
from yisou.terminology.importers.endings import type_by_ending

Outcome = Literal["new", "merged", "plain"]

# A sense is written head@site and sense#qualifier. Folding reads the wide forms as the narrow ones.
_WIDE = str.maketrans("@#", "＠＃")
_FAMILIES = {"symptom": "disease", "allergy": "disease", "risk": "disease"}
_RESERVED = "is too short or has another use, so is not looked for"
_SHORTEST_LATIN = 4
_SHORTEST_PARENT = 3


class Merged(Struct, frozen=True):
    terminology: Terminology
    vocabulary: Vocabulary
    additions: Additions
    outcomes: dict[str, Counter[Outcome]]
    notes: dict[str, list[str]]
    """For each source, the lines that were not taken as written."""


@dataclass
class _Draft:
    """A new concept, or what is added to a built-in one."""

    type: ConceptType
    names: dict[str, NameReading] = field(default_factory=dict)
    icd: list[str] = field(default_factory=list)
    keys: dict[str, str] = field(default_factory=dict)
    """By source."""
    stated_parents: list[tuple[str, str, str]] = field(default_factory=list)
    """Source, place, and key or name."""
    parents: list[str] = field(default_factory=list)


def merge(built_in: Analyser, sources: Mapping[str, Sequence[Term]]) -> Merged:
    """It never fails, so that what was once imported opens under any later lexicon."""
    return _Merger(built_in).merge(sources)


def _family(kind: ConceptType) -> str:
    return _FAMILIES.get(CATEGORIES[kind], CATEGORIES[kind])


def _scoped(source: str, key: str) -> tuple[str, str]:
    """A hospital's own codes, which name no system, mean nothing outside their file."""
    return "" if ":" in key else source, key


class _Merger:
    def __init__(self, built_in: Analyser) -> None:
        self._analyser, self._built_in = built_in, built_in.terminology
        self._drafts: dict[str, _Draft] = {}
        self._owners = {name: ids[0] for name, ids in self._built_in.names.items() if len(ids) == 1}
        self._classification = Classification(self._built_in)
        self._by_key: dict[tuple[str, str], str] = {}
        self._scanned: dict[str, str] = {}
        self._words: list[str] = []
        self._notes: dict[str, list[str]] = defaultdict(list)

    def merge(self, sources: Mapping[str, Sequence[Term]]) -> Merged:
        outcomes = {}
        for source, terms in sources.items():
            uses = Counter(term.icd[0] for term in terms if term.icd)
            outcomes[source] = Counter(
                self._take(source, term, own_code=bool(term.icd) and uses[term.icd[0]] == 1) for term in terms
            )
        for concept_id, draft in self._drafts.items():
            if concept_id not in self._built_in.concepts:
                for parent in self._parents(concept_id, draft):
                    if parent not in draft.parents and concept_id not in self._lineage(parent):
                        draft.parents.append(parent)
        concepts = self._built_in.concepts | {each: self._concept(each, draft) for each, draft in self._drafts.items()}
        tables = Tables(list(concepts.values()), self._built_in.tables.definitions)
        terminology, scanned = Terminology(tables), Terminology(tables)
        scanned.names = self._built_in.names | {name: (owner,) for name, owner in self._scanned.items()}
        keys = {each: list(draft.keys.values()) for each, draft in self._drafts.items() if draft.keys}
        additions = Additions(Implications.of(dict(self._implications(terminology))), keys, self._words)
        return Merged(terminology, compile_vocabulary(scanned), additions, outcomes, self._notes)

    def _take(self, source: str, term: Term, own_code: bool) -> Outcome:
        """`own_code` says that no other term of the source has its code."""
        target = self._same_concept(source, term, own_code)
        free = {name: read_name(self._analyser, name) for name in term.names if fold(name) not in self._owners}
        if target:
            concept_id, draft = target, self._drafts.setdefault(target, _Draft(self._type(target)))
        elif kind := self._type_of_new(source, term, free):
            # The language of the records is preferred.
            concept_id = min(free or [f"{term.names[0]} ({term.key})"], key=str.isascii).translate(_WIDE)
            draft = self._drafts.setdefault(concept_id, _Draft(kind))
        else:
            self._words += term.names
            if term.type:
                self._notes[source].append(f"{term.place}: {term.names[0]} {_RESERVED}")
            elif len(term.names) > 1:
                self._notes[source].append(f"{term.place}: the type of {term.names[0]} is unknown; give it with --type")
            return "plain"
        for name in term.names:
            if (owner := self._owners.get(fold(name), concept_id)) != concept_id:
                self._notes[source].append(f"{term.place}: {name} already means {owner}, and was left to it")
            elif name in free:
                self._add_name(source, term, concept_id, name, free[name])
        draft.icd += term.icd
        draft.stated_parents += [(source, term.place, parent) for parent in term.parents]
        if term.key:
            draft.keys.setdefault(source, term.key)
            self._by_key.setdefault(_scoped(source, term.key), concept_id)
        if own_code:
            self._classification.owners.setdefault(term.icd[0], concept_id)
        return "merged" if target else "new"

    def _same_concept(self, source: str, term: Term, own_code: bool) -> str | None:
        candidates = [self._owners.get(fold(name)) for name in term.names]
        if ":" in term.key:
            candidates.append(self._by_key.get(_scoped(source, term.key)))
        if own_code:
            candidates.append(self._classification.concept_of(term.icd[0], term.names[0]))
        for candidate in filter(None, candidates):
            # Two concepts of an ontology stay two, though they share a synonym.
            keys = self._drafts[candidate].keys if candidate in self._drafts else {}
            if ":" not in term.key or keys.get(source, term.key) == term.key:
                return candidate
        return None

    def _type(self, concept_id: str) -> ConceptType:
        return (self._built_in.concepts.get(concept_id) or self._drafts[concept_id]).type

    def _type_of_new(self, source: str, term: Term, readings: Mapping[str, NameReading]) -> ConceptType | None:
        heads = [reading.head for reading in readings.values() if reading.head]
        head_type: ConceptType | None = ("disease" if heads[0].type == "lesion" else heads[0].type) if heads else None
        if term.type:
            # A chapter of ICD is a rougher guide than the name: 肝区疼痛 is a symptom wherever it is filed.
            related = head_type and _family(head_type) == _family(term.type) and term.type != "risk"
            if not term.icd and not term.key and all(each.kind == "reserved" for each in readings.values()):
                return None
            return head_type if term.icd and related else term.type
        if len(term.names) > 1 and head_type:
            return head_type
        for name, reading in readings.items():
            if reading.whole and len(term.names) == 1:
                return None
            if reading.kind == "new" and (kind := type_by_ending(fold(name))):
                return kind
        known_parent = next(filter(None, (self._named(source, each) for each in term.parents)), None)
        return self._type(known_parent) if known_parent else None

    def _add_name(self, source: str, term: Term, concept_id: str, name: str, reading: NameReading) -> None:
        folded = fold(name)
        # An ontology's MI and AS are too often something else, and 吸烟 filed as a circumstance is no finding.
        doubtful = (term.key or term.icd) and folded.isascii() and len(folded) < _SHORTEST_LATIN
        if reading.kind == "new" and (doubtful or (term.icd and term.type == "risk")):
            reading = reading._replace(kind="explained")
        if reading.kind == "explained" and len(term.names) > 1 and concept_id in self._built_in.concepts:
            # The user says that it means this, whatever its parts say.
            if not term.key and not (reading.head and reading.whole and reading.head.sense == concept_id):
                reading = reading._replace(kind="new", inside=[])
        if reading.kind == "reserved" and not term.icd:
            self._notes[source].append(f"{term.place}: {name} {_RESERVED}")
        if folded not in self._built_in.names:
            self._owners[folded] = concept_id
            self._drafts[concept_id].names[name] = reading
        if reading.kind == "new":
            self._scanned[folded] = concept_id

    def _named(self, source: str, written: str) -> str | None:
        """By a key, an ICD code or a name."""
        by_code = self._by_key.get(_scoped(source, written)) or self._classification.owners.get(written)
        return by_code or self._owners.get(fold(written))

    def _parents(self, concept_id: str, draft: _Draft) -> Iterator[str]:
        for source, place, stated in draft.stated_parents:
            if parent := self._named(source, stated):
                yield parent
            elif ":" not in stated:
                self._notes[source].append(f"{place}: its parent {stated} is unknown")
        found: list[str | None] = []
        for name, reading in draft.names.items():
            if reading.kind == "new":
                folded, cuts = fold(name), range(_SHORTEST_PARENT, len(name))
                found += [each.concept for each in reversed(reading.inside)]
                found += [self._scanned.get(folded[-cut:]) for cut in cuts if not folded[:-cut].endswith(NOT_SO)]
                found += [self._scanned.get(folded[:cut]) for cut in cuts if draft.type == "disease"]
            elif reading.head and reading.whole and not reading.head.qualifiers:
                # With a parent, 急性 + X would be read as this concept, and lose what else qualifies it.
                found.append(reading.head.concept)
        # An explained name is in texts already, and a parent by code would change what finds them.
        if draft.icd and draft.type != "symptom" and all(each.kind == "new" for each in draft.names.values()):
            found += self._classification.above(draft.icd[0], concept_id)
        yield from (each for each in found if each and _family(self._type(each)) == _family(draft.type))

    def _lineage(self, concept_id: str) -> set[str]:
        """The concept and its ancestors so far. No built-in concept has an imported one above it."""
        found, waiting = set(), [concept_id]
        while waiting:
            found.add(each := waiting.pop())
            if each in self._drafts:
                waiting += [parent for parent in self._drafts[each].parents if parent not in found]
        return found

    def _concept(self, concept_id: str, draft: _Draft) -> Concept:
        names = tuple(name for name in draft.names if name.translate(_WIDE) != concept_id)
        if known := self._built_in.concepts.get(concept_id):
            icd = (*self._built_in.inherited(concept_id, "icd"), *draft.icd) if draft.icd else known.icd
            return replace(known, synonyms=known.synonyms + names, icd=tuple(dict.fromkeys(icd)))
        return Concept(concept_id, draft.type, names, parents=tuple(draft.parents), icd=tuple(dict.fromkeys(draft.icd)))

    def _implications(self, terminology: Terminology) -> Iterator[tuple[str, Implication]]:
        for concept_id, draft in self._drafts.items():
            # A concept that is also an explained name is what that name was read as.
            same = [each.head for each in draft.names.values() if each.head and each.whole and each.kind != "new"]
            for name, (kind, inside, *_) in draft.names.items():
                if kind == "explained":
                    if anchors := [each for each in inside if each.affirmed and each.category != "anatomy"] or inside:
                        yield fold(name), Implication(anchors[-1].sense, (concept_id,))
                elif kind == "new":
                    # The 咳喘 of 小儿咳喘灵 is no complaint.
                    kept = [each for each in (*same, *inside) if draft.type != "drug" or each.category == "drug"]
                    broader = terminology.broader(concept_id)
                    senses = {sense: None for each in kept for sense in (each.sense, *each.implies)}
                    unsaid = tuple(sense for sense in senses if sense not in broader)
                    qualifiers = tuple(dict.fromkeys(each for mention in kept for each in mention.qualifiers))
                    if unsaid or qualifiers:
                        yield fold(name), Implication(concept_id, unsaid, qualifiers)
