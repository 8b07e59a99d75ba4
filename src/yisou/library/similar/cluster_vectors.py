"""The default model's terms, as the vectors that a cluster keeps."""

from collections.abc import Callable
from functools import cache, cached_property

import numpy as np
from msgspec.structs import replace

from yisou.engine import Entry
from yisou.library.bodies import open_body
from yisou.library.entries import analyse
from yisou.library.knowledge import Knowledge
from yisou.library.similar.vectors import VectorReader
from yisou.ranking.doctors.names import handles_of
from yisou.ranking.doctors.profiles import read_profile
from yisou.ranking.similar.coding import SEGMENT_SHIFT, Array, Reading, code_one, segment_lengths
from yisou.ranking.similar.segments import Asker, Model, load_model

_SPELLING = 2
"""Rises when the same terms become other tokens or weights."""
_HEAVIEST = 255
_MIXER = np.uint64(0x9E3779B97F4A7C15)


@cache
def default_model() -> Model:
    """Without any folder's own segments, as all of them share the cluster."""
    return load_model("default")


def version_of(model: Model) -> str:
    return f"{model.fingerprint}.{_SPELLING}"


class DefaultVectors:
    """They have no IDF, which changes as documents come. The query brings it."""

    def __init__(self, knowledge: Callable[[], Knowledge]) -> None:
        self._knowledge, self.version = cache(knowledge), version_of(default_model())

    def of(self, collection: str, entry: Entry) -> str:
        document, analysis = open_body(entry.body)
        tags: list[str] = []
        if collection == "doctors":
            profile = read_profile(document)
            tags = [tag("sees", each) for each in profile.sees] + [
                tag("name", each) for each in handles_of(document.name)
            ]
            if profile.text != document.text:
                document = replace(document, text=profile.text)
                analysis = analyse(self._knowledge(), collection, document)
        codes, values = components(default_model(), *self._reader.read(collection, document, analysis))
        weights = np.rint(_HEAVIEST * values).clip(1).astype(int).tolist()
        vector = dict(zip(tokens_of(codes), weights, strict=True)) | dict.fromkeys(tags, _HEAVIEST)
        return " ".join([f"{token}|{weight}" for token, weight in vector.items()])

    @cached_property
    def _reader(self) -> VectorReader:
        return VectorReader(default_model(), self._knowledge())


def components(model: Model, reading: Reading, asker: Asker) -> tuple[Array, Array]:
    """The codes and values of the terms, and of the fields that are known. Each segment has length 1."""
    fields = [{str(choice): 1.0} if (choice := each.choice(asker)) else {} for each in model.fields]
    codes, counts, _ = code_one(model, reading._replace(terms=reading.terms + fields))
    return codes, counts / segment_lengths(codes >> SEGMENT_SHIFT, counts)


def tag(kind: str, value: str) -> str:
    """A token that is no term of the model, by which the doctor finder asks for departments and names."""
    return f"{kind}:{value.encode(errors='replace').hex()}"


def tokens_of(codes: Array) -> list[str]:
    """32 bits of a hash. A rare collision only disturbs an IDF and the choice of candidates."""
    return (codes.astype(np.uint64) * _MIXER >> np.uint64(32)).astype(">u4").tobytes().hex(" ", 4).split()
