"""Turns a document into what an engine keeps."""

from functools import partial
from hashlib import blake2b
from typing import TYPE_CHECKING, Any, Literal

import msgspec
from msgspec import Struct

from yisou.documents import Document
from yisou.engine import NO_DAY, Entry
from yisou.graph.weights import mention_weight
from yisou.language import Analysis
from yisou.language.identifiers import is_identifying
from yisou.library.bodies import completed, pack_body
from yisou.library.untidy import read_as_tidy
from yisou.query.indexing import searchable_texts

if TYPE_CHECKING:
    from yisou.library.knowledge import Knowledge

_DIGEST_CONCEPTS = 24


class Digest(Struct, frozen=True, array_like=True, gc=False):
    """What ranking and breakdowns may know of a document without opening it."""

    concepts: list[str]
    """Its weightiest affirmed diseases, symptoms, drugs and procedures, the weightiest first."""
    weights: bytes
    """One for each concept, in hundredths."""
    sex: Literal["男", "女"] | None
    age: float | None
    department: str | None
    patient: str | None
    visit: str | None


_read_digest = msgspec.msgpack.Decoder(Digest)


def analyse(knowledge: "Knowledge", collection: str, document: Document) -> Analysis:
    known = () if collection == "doctors" else known_identifiers(document)
    options: dict[str, Any] = {"written": document.date, "consultation": collection == "consultations", "known": known}
    return read_as_tidy(document.text, partial(knowledge.analyser.analyze, **options))


def known_identifiers(document: Document) -> list[str]:
    """The values of the fields that name, number or locate the patient."""
    others = (str(value) for column, value in document.extra.items() if value and is_identifying(column))
    number = document.id if document.id.isascii() and any(map(str.isdigit, document.id)) else None
    return [each for each in (document.name, number, document.patient, document.visit, *others) if each]


def make_batch(knowledge: "Knowledge", collection: str, documents: list[Document]) -> list[Entry]:
    """Each step runs over all of them before the next, so that its tables stay in the processor's cache."""
    analyses = [analyse(knowledge, collection, document) for document in documents]
    filled = [*map(completed, documents, analyses)]
    bodies = [pack_body(*each, knowledge.needs) for each in zip(documents, analyses, strict=True)]
    terms = [*map(knowledge.indexer.terms, filled, analyses)]
    return [
        Entry(
            document.id,
            body,
            pack_digest(_digest(document, analysis)),
            own_terms,
            knowledge.indexer.numbers(document, analysis),
            searchable_texts(document.text, analysis.denials),
            *_group_keys(document),
            document.date.toordinal() if document.date else NO_DAY,
        )
        for document, analysis, body, own_terms in zip(filled, analyses, bodies, terms, strict=True)
    ]


def pack_digest(digest: Digest) -> bytes:
    return msgspec.msgpack.encode(digest)


def open_digest(digest: bytes) -> Digest:
    return _read_digest.decode(digest)


def _digest(document: Document, analysis: Analysis) -> Digest:
    weights: dict[str, float] = {}
    for mention in analysis.mentions:
        if mention.category in ("disease", "symptom", "drug", "procedure") and mention.affirmed:
            weights[mention.concept] = max(mention_weight(mention), weights.get(mention.concept, 0))
    concepts = sorted(weights, key=weights.__getitem__, reverse=True)[:_DIGEST_CONCEPTS]
    hundredths = bytes([round(100 * weights[concept]) for concept in concepts])
    return Digest(
        concepts, hundredths, document.sex, document.age, document.department, document.patient, document.visit
    )


def _group_keys(document: Document) -> tuple[int, int]:
    """Of its patient and its visit. Where it names none, it stands alone."""
    alone = "document", document.id
    patient = ("patient", document.patient) if document.patient else alone
    visit = ("visit", document.patient or "", document.visit) if document.visit else alone
    return _group_key(*patient), _group_key(*visit)


def _group_key(*names: str) -> int:
    """A 63-bit hash, so that machines importing at once agree on a patient's key without asking each other."""
    return int.from_bytes(blake2b("\0".join(names).encode(), digest_size=8).digest()) >> 1
