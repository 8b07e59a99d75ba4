"""The lexicon and the code that reads with it, compiled once and cached in the data folder."""

from contextlib import suppress
from functools import cache, cached_property
from hashlib import sha256
from pathlib import Path

import msgspec
from msgspec import Raw, Struct

from yisou.errors import FolderError
from yisou.language import Analyser
from yisou.language.imported_names import Implications, ImplyingAnalyser
from yisou.language.vocabulary import Vocabulary
from yisou.query.evidence import EvidenceFinder
from yisou.query.facts import Facts
from yisou.query.indexing import Indexer
from yisou.query.needs import NeedsReader
from yisou.query.reading import QueryReader
from yisou.store import replace_file
from yisou.terminology import Tables, Terminology, built_in_concepts

# Everything that decides what is stored and indexed for a document.
_SOURCES = (
    "terminology/**/*.txt",
    "terminology/*.py",
    "language/**/*.txt",
    "language/*.py",
    "engine/conditions.py",
    "engine/tantivy_writer.py",
    "graph/weights.py",
    "query/facts.py",
    "query/indexing.py",
    "query/needs.py",
    "query/terms.py",
    "library/bodies.py",
    "library/entries.py",
    "library/untidy.py",
    "documents/tidying.py",
    "library/merging.py",
    "terminology/importers/endings.py",
    "terminology/importers/icd.py",
)


@cache
def built_in_stamp() -> str:
    """Changes whenever the lexicon or the analyser does, with no version number to forget."""
    package, digest = Path(__file__).parent.parent, sha256()
    for path in sorted(path for pattern in _SOURCES for path in package.glob(pattern)):
        digest.update(path.read_bytes().replace(b"\r", b""))
    return digest.hexdigest()[:16]


def stamp_of(revision: str) -> str:
    """`revision` is that of the folder's dictionary."""
    return f"{built_in_stamp()}-{revision}" if revision else built_in_stamp()


class Additions(Struct, frozen=True):
    """What a folder's dictionary adds besides concepts."""

    implications: Implications | None = None
    keys: dict[str, list[str]] = {}
    """Each concept's ids in systems other than ICD."""
    words: list[str] = []
    """The imported words that are no concept."""


_NO_ADDITIONS = Raw(msgspec.msgpack.encode(Additions()))


class Knowledge:
    """`stamp` names the lexicon, the dictionary and the analyser. Entries made under another stamp are stale."""

    def __init__(self, stamp: str, analyser: Analyser, additions: Raw = _NO_ADDITIONS) -> None:
        """`additions` stay encoded until they are needed, which a search never does."""
        self.stamp, self.terminology = stamp, analyser.terminology
        self.query_analyser, self._additions = analyser, additions
        self.facts = Facts(self.terminology)
        self.indexer = Indexer(self.facts)
        self.needs = NeedsReader(self.facts)
        self.reader = QueryReader(analyser)
        self.evidence = EvidenceFinder(analyser, self.facts)

    @cached_property
    def additions(self) -> Additions:
        return msgspec.msgpack.decode(self._additions, type=Additions)

    @cached_property
    def analyser(self) -> Analyser:
        """For documents. `query_analyser` has the same words, leaves out what imported names imply, and is loaded."""
        if implications := self.additions.implications:
            return ImplyingAnalyser(self.terminology, self.query_analyser.vocabulary, implications)
        return self.query_analyser

    @cached_property
    def compiled(self) -> bytes:
        parts = self.stamp, self.terminology.tables, self.query_analyser.vocabulary, self._additions
        return msgspec.msgpack.encode(parts)

    @classmethod
    def load(cls, compiled: bytes) -> "Knowledge":
        stamp, tables, vocabulary, additions = msgspec.msgpack.decode(
            compiled, type=tuple[str, Tables, Vocabulary, Raw]
        )
        return cls(stamp, Analyser(Terminology(tables), vocabulary), additions.copy())


@cache
def built_in_knowledge() -> Knowledge:
    return Knowledge(built_in_stamp(), Analyser(Terminology.of(built_in_concepts())))


def cached_knowledge(folder: Path, stamp: str) -> Knowledge | None:
    with suppress(OSError, msgspec.DecodeError):
        return Knowledge.load((folder / "cache" / f"lexicon-{stamp}.bin").read_bytes())
    return None


def keep_in_cache(folder: Path, kind: str, stamp: str, content: bytes) -> None:
    """Replaces the cached file of this kind. It only saves time, so a folder that cannot take it still opens."""
    with suppress(OSError, FolderError):
        if folder.is_dir():
            for stale in (folder / "cache").glob(f"{kind}-*.bin"):
                stale.unlink()
            replace_file(folder / "cache" / f"{kind}-{stamp}.bin", content)
