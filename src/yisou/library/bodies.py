"""A document and its analysis as they are stored: one compressed MessagePack array."""

import threading

import msgspec
import zstandard
from msgspec import Raw, Struct
from msgspec.structs import replace

from yisou.documents import Document
from yisou.errors import FolderError
from yisou.language import Analysis, Measurement, Mention, Section
from yisou.language.analysis import Person, Relation, Span
from yisou.query.needs import Needs, NeedsReader


class _Body(Struct, array_like=True):
    document: Document
    analysis: Analysis


class _DocumentAlone(Struct, array_like=True):
    """The document comes first and needs no analyser to be read, whichever version wrote the rest."""

    document: Document


class _UnopenedAnalysis(Struct, array_like=True):
    sections: list[Section]
    mentions: list[Raw]
    measurements: Raw
    relations: Raw
    person: Person
    denials: list[Span]
    identifiers: list[Span]


class _UnopenedBody(Struct, array_like=True):
    document: Document
    analysis: _UnopenedAnalysis
    signatures: bytes


class _Zstd(threading.local):
    """Setting one up takes as long as using it, and threads cannot share one."""

    def __init__(self) -> None:
        self.compressor = zstandard.ZstdCompressor(write_checksum=True)
        self.decompressor = zstandard.ZstdDecompressor()


_zstd = _Zstd()
_read_body = msgspec.msgpack.Decoder(_Body).decode
_read_document = msgspec.msgpack.Decoder(_DocumentAlone).decode
_read_unopened = msgspec.msgpack.Decoder(_UnopenedBody).decode
_read_mention = msgspec.msgpack.Decoder(Mention).decode
_read_measurements = msgspec.msgpack.Decoder(list[Measurement]).decode
_read_relations = msgspec.msgpack.Decoder(list[Relation]).decode


def pack_body(document: Document, analysis: Analysis, needs: NeedsReader) -> bytes:
    packed = msgspec.msgpack.encode((document, analysis, needs.signatures(analysis.mentions)))
    return _zstd.compressor.compress(packed)


def open_body(body: bytes) -> tuple[Document, Analysis]:
    """The document has the sex and age that its text gives, where it had none of its own."""
    opened = _read_body(_unpacked(body))
    return completed(opened.document, opened.analysis), opened.analysis


def open_part(body: bytes, needs: Needs) -> tuple[Document, Analysis]:
    """Several times quicker: with only the mentions, measurements and relations that could be evidence."""
    opened = _read_unopened(_unpacked(body))
    stored, positions = opened.analysis, needs.mentions(opened.signatures)
    analysis = Analysis(
        stored.sections,
        [_read_mention(stored.mentions[at]) for at in positions],
        _read_measurements(stored.measurements) if needs.measurements else [],
        _among(positions, _read_relations(stored.relations)) if needs.relations else [],
        stored.person,
        stored.denials,
        stored.identifiers,
    )
    return completed(opened.document, analysis), analysis


def _among(positions: list[int], relations: list[Relation]) -> list[Relation]:
    """The relations between the mentions at these positions, once the other mentions are left out."""
    moved = {old: new for new, old in enumerate(positions)}
    kept = (each for each in relations if each.head in moved and each.tail in moved)
    return [replace(each, head=moved[each.head], tail=moved[each.tail]) for each in kept]


def document_as_added(body: bytes) -> Document:
    return _read_document(_unpacked(body)).document


def completed(document: Document, analysis: Analysis) -> Document:
    person = analysis.person
    return replace(document, sex=document.sex or person.sex, age=person.age if document.age is None else document.age)


def _unpacked(body: bytes) -> bytes:
    try:
        return _zstd.decompressor.decompress(body)
    except zstandard.ZstdError:
        raise FolderError("a stored document is damaged; `yisou check` names it") from None
