"""Segments and models, as declared in `models.toml` and in a data folder's own `segments.toml`."""

import tomllib
from bisect import bisect_right
from collections.abc import Mapping
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct
from msgspec.structs import replace

from yisou.documents.text_files import read_lines
from yisou.errors import InputError
from yisou.terminology import Category, fold
from yisou.terminology.regions import REGIONS

FIELDS = ("sex", "age", "region")
MOST_SEGMENTS = 64
_SPELT = {"characters": 1, "pairs": 2}
_HERE = Path(__file__).parent

Source = Literal[
    "sex",
    "age",
    "region",
    "characters",
    "pairs",
    "words",
    "names",
    "dictionary",
    "concepts",
    "denied",
    "sites",
    "departments",
    "likely_diseases",
    "likely_symptoms",
]


class Asker(Struct, frozen=True):
    """The patient's fields. `region` is one of the eight."""

    sex: str | None = None
    age: float | None = None
    region: str | None = None


class Segment(Struct, frozen=True, forbid_unknown_fields=True):
    name: Annotated[str, Meta(min_length=1)]
    weight: Annotated[float, Meta(ge=0, le=1000)]
    source: Source = "dictionary"
    categories: tuple[Category, ...] = ()
    broader: Annotated[float, Meta(ge=0, le=1)] = 0
    """What a concept's ancestors count, where it counts 1."""
    idf: bool = True
    bands: Annotated[tuple[float, ...], Meta(max_length=30)] = ()
    """The ages at which a new band begins."""
    file: str | None = None

    @property
    def choices(self) -> int:
        """How many values a field has."""
        return {"sex": 2, "age": len(self.bands) + 1, "region": len(REGIONS)}[self.source]

    def choice(self, asker: Asker) -> int:
        """A field's value, counted from 1. It is 0 where it is unknown."""
        if self.source == "age":
            return 0 if asker.age is None else 1 + bisect_right(self.bands, asker.age)
        value, values = (asker.sex, ("男", "女")) if self.source == "sex" else (asker.region, REGIONS)
        return 1 + values.index(value) if value in values else 0


class Model:
    """`texts` compare by cosine and `fields` by equality. Wherever all segments are listed, the texts come first."""

    def __init__(self, name: str, segments: list[Segment]) -> None:
        self.name = name
        self.texts = [each for each in segments if each.source not in FIELDS]
        self.fields = [each for each in segments if each.source in FIELDS]
        self.segments = self.texts + self.fields
        self.spelt = {at: _SPELT[each.source] for at, each in enumerate(self.texts) if each.source in _SPELT}
        """The places of the segments whose terms are runs of characters, with the length of a run."""
        self.files = [Path(each.file) for each in segments if each.file]
        self.word_lists = {each.name: _word_list(Path(each.file)) for each in segments if each.file}
        unweighted = [replace(each, weight=0, file=None) for each in self.segments]
        code = source_digest("segments.py", "terms.py", "inferring.py", "coding.py")
        self.fingerprint = sha256(msgspec.json.encode((code, unweighted, self.word_lists))).hexdigest()[:16]
        """Changes with anything that changes a document's vector. Weights do not."""

    def field_code(self, asker: Asker) -> int:
        """The asker's fields as one number: their place among all combinations, as `itertools.product` lists them."""
        code = 0
        for segment in self.fields:
            code = code * (segment.choices + 1) + segment.choice(asker)
        return code

    def shares(self, weights: Mapping[str, float]) -> list[float]:
        """Each segment's weight, from `weights` or else as declared, scaled so that they sum to 1."""
        if unknown := weights.keys() - {each.name for each in self.segments}:
            raise InputError(f"there is no segment {min(unknown)}; use {', '.join(s.name for s in self.segments)}")
        chosen = [weights.get(each.name, each.weight) for each in self.segments]
        if not all(0 <= each < float("inf") for each in chosen) or not any(chosen[: len(self.texts)]):
            raise InputError("weights cannot be negative, and at least one text segment needs a weight above 0")
        total = sum(chosen)
        return [each / total for each in chosen]


def load_model(name: str, own_file: Path | None = None) -> Model:
    """A segment in `own_file` takes the place of the model's segment of the same name, or else is added."""
    built_in, own = _declared(_HERE / "models.toml"), _declared(own_file) if own_file else {}
    if name not in built_in | own:
        raise InputError(f"there is no model {name!r}; use {' or '.join(built_in | own)}")
    segments = list({each.name: each for each in built_in.get(name, []) + own.get(name, [])}.values())
    fields = [each.source for each in segments if each.source in FIELDS]
    if not len(fields) < len(segments) <= MOST_SEGMENTS or len(set(fields)) < len(fields):
        raise InputError(f"{own_file}: a model has 1 to {MOST_SEGMENTS} segments, one of text at least, no field twice")
    return Model(name, segments)


def _declared(path: Path) -> dict[str, list[Segment]]:
    try:
        tables = tomllib.loads("".join(read_lines(path)))
        models = msgspec.convert(tables, dict[Annotated[str, Meta(pattern=r"^\w{1,40}$")], list[Segment]])
    except (tomllib.TOMLDecodeError, msgspec.ValidationError) as error:
        raise InputError(f"{path}: {error}") from None
    for segments in models.values():
        for at, segment in enumerate(segments):
            if segment.source == "dictionary" and not segment.file:
                raise InputError(f"{path}: the segment {segment.name} needs the file that lists its words")
            if segment.source in ("concepts", "names") and not segment.categories:
                raise InputError(f"{path}: the segment {segment.name} needs categories")
            file = segment.file and str(path.parent / segment.file)
            segments[at] = replace(segment, file=file, bands=tuple(sorted(segment.bands)))
    return models


def _word_list(path: Path) -> dict[str, str]:
    """Each word, folded, with the first word of its line. A bare number is a frequency, and is passed over."""
    lines = (fold(line).replace(",", " ").replace("、", " ").replace(";", " ").split() for line in read_lines(path))
    words = {word: line[0] for line in lines if line and line[0][0] != "#" for word in line if not word.isdigit()}
    if not words:
        raise InputError(f"{path}: the file lists no words")
    return words


@cache
def source_digest(*names: str) -> str:
    """Of these files of this package."""
    return sha256(b"".join((_HERE / name).read_bytes().replace(b"\r", b"") for name in names)).hexdigest()[:8]
