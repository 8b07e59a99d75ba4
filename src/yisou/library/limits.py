"""What one account may see. Every read goes through a snapshot, so the limits hold here and nowhere else."""

from collections.abc import Iterator, Sequence

from msgspec import Struct
from msgspec.structs import replace

from yisou.documents import Document
from yisou.engine import GAP, AllOf, AnyOf, Boost, Condition, Contains, Found, Has, Keys, Not, Snapshot
from yisou.engine.port import Column
from yisou.language.identifiers import blanked, find_identifiers
from yisou.library.bodies import open_body, pack_body
from yisou.library.entries import known_identifiers, open_digest, pack_digest
from yisou.library.knowledge import Knowledge
from yisou.query import terms
from yisou.query.compiling import field_condition
from yisou.query.criteria import Field
from yisou.query.indexing import searchable_texts
from yisou.store.pseudonyms import Pseudonyms
from yisou.terminology import fold

_NOTHING = AnyOf(())
# A longer value is an address rather than a province or a city.
_LONGEST_REGION = 8


class Limits(Struct, frozen=True):
    departments: frozenset[str] | None = None
    """Only the records of these departments are seen. A record that names none is then not seen."""
    masked: bool = False
    """Records and consultations are seen de-identified, and cannot be found by what was masked."""


class Within:
    """A snapshot of only the documents that meet a condition. Its keys come only from its own answers."""

    def __init__(self, whole: Snapshot, allowed: Condition) -> None:
        self._whole, self._allowed = whole, allowed
        self.generation, self.stamp = whole.generation, whole.stamp

    def top(self, condition: Condition, boosts: Sequence[Boost], limit: int | None) -> Found:
        return self._whole.top(self._limited(condition), boosts, limit)

    def count(self, condition: Condition) -> int:
        return self._whole.count(self._limited(condition))

    def columns(self, condition: Condition, names: Sequence[Column]) -> list[list[int]]:
        return self._whole.columns(self._limited(condition), names)

    def key_of(self, document_id: str) -> int | None:
        key = self._whole.key_of(document_id)
        return key if key is not None and self.count(Keys((key,))) else None

    def digests(self, keys: Sequence[int]) -> list[tuple[str, bytes]]:
        return self._whole.digests(keys)

    def bodies(self, keys: Sequence[int]) -> Iterator[bytes]:
        return self._whole.bodies(keys)

    def changes(self, since: int) -> tuple[list[int], list[int]]:
        raise AssertionError("what all accounts share is never derived from a limited snapshot")

    def _limited(self, condition: Condition) -> Condition:
        return AllOf((condition, self._allowed))


def in_departments(departments: frozenset[str]) -> Condition:
    return AnyOf(tuple(field_condition(Field("department", fold(name).strip())) for name in sorted(departments)))


class Masked(Within):
    """A snapshot in which identifiers are masked and ids are pseudonyms, for finding as for reading."""

    def __init__(self, whole: Snapshot, pseudonyms: Pseudonyms, knowledge: Knowledge) -> None:
        super().__init__(whole, AllOf(()))
        self._pseudonyms, self._knowledge = pseudonyms, knowledge
        self._hidden: dict[Contains, Keys] = {}

    def key_of(self, document_id: str) -> int | None:
        real = self._pseudonyms.reveal(document_id)
        return None if real is None else self._whole.key_of(real)

    def digests(self, keys: Sequence[int]) -> list[tuple[str, bytes]]:
        hide, masked = self._pseudonyms.hide, []
        for document_id, packed in self._whole.digests(keys):
            digest = open_digest(packed)
            patient, visit = digest.patient and hide(digest.patient), digest.visit and hide(digest.visit)
            masked.append((hide(document_id), pack_digest(replace(digest, patient=patient, visit=visit))))
        return masked

    def bodies(self, keys: Sequence[int]) -> Iterator[bytes]:
        hide = self._pseudonyms.hide
        for document, analysis in map(open_body, self._whole.bodies(keys)):
            known = [*known_identifiers(document), *(document.text[start:end] for start, end in analysis.identifiers)]
            # Only the fields named here pass, so one that is added later is hidden until it is judged safe.
            masked = Document(
                id=hide(document.id),
                text=blanked(document.text, analysis.identifiers),
                sex=document.sex,
                age=document.age,
                department=document.department,
                date=document.date,
                patient=document.patient and hide(document.patient),
                visit=document.visit and hide(document.visit),
                title=document.title and self._masked(document.title, known),
                answer=document.answer and self._masked(document.answer, known),
                region=document.region if len(document.region or "") <= _LONGEST_REGION else None,
                hospital=document.hospital,
            )
            yield pack_body(masked, analysis, self._knowledge.needs)

    def _masked(self, text: str, known: list[str]) -> str:
        return blanked(text, find_identifiers(fold(text), map(fold, known), self._knowledge.analyser.scanner))

    def _limited(self, condition: Condition) -> Condition:
        match condition:
            case AllOf(parts) | AnyOf(parts):
                return type(condition)(tuple(map(self._limited, parts)))
            case Not(part):
                return Not(self._limited(part))
            case Contains():
                return AllOf((condition, Not(self._only_in_identifiers(condition))))
            case Has(term):
                name, value = terms.field_in(term)
                if value and name in terms.ID_FIELDS:
                    real = self._pseudonyms.reveal(value)
                    return _NOTHING if real is None else Has(terms.field_term(name, real))
                if value and (name == "title" or (name == "region" and len(value) > _LONGEST_REGION)):
                    return _NOTHING
        return condition

    def _only_in_identifiers(self, contains: Contains) -> Keys:
        """The index tells which documents have an identifier that the characters could touch, and those are read."""
        if contains not in self._hidden:
            touching = terms.identifier_terms(contains.text, pairs=len(contains.text) > 1)
            (keys,) = self._whole.columns(AllOf((contains, AnyOf(tuple(map(Has, touching))))), ["key"])
            hidden = []
            for key, (document, analysis) in zip(keys, map(open_body, self._whole.bodies(keys)), strict=True):
                texts = searchable_texts(document.text, analysis.denials)
                if contains.text not in blanked(texts[contains.field], analysis.identifiers, GAP):
                    hidden.append(key)
            self._hidden[contains] = Keys(tuple(hidden))
        return self._hidden[contains]


def unlimited(snapshot: Snapshot) -> Snapshot:
    """For making what all accounts share, such as a ranking model. Nothing read through it may be returned."""
    return unlimited(snapshot._whole) if isinstance(snapshot, Within) else snapshot


def sees_all(snapshot: Snapshot) -> bool:
    """Whether no document is hidden from it, though its text may be masked."""
    return sees_all(snapshot._whole) if isinstance(snapshot, Masked) else not isinstance(snapshot, Within)
