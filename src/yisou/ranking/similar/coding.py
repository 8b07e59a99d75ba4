"""Terms as numbers: a query's, or those of many documents at once."""

from collections.abc import Sequence
from functools import lru_cache
from hashlib import blake2b
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from yisou.ranking.similar.segments import Model

Array = NDArray[Any]
Terms = dict[str, float]

SEGMENT_SHIFT = 56
_POINT_BITS = 21
_SPACE, _NEWLINE = 32, 10
_ROW_SHIFT = 2 * _POINT_BITS


class Reading(NamedTuple):
    """A text's terms in each text segment, with what each counts before IDF."""

    letters: str
    """Its stretches of letters and digits that are not denied, with spaces between them."""
    terms: list[Terms]
    """Empty for characters and pairs, which are too many to list one by one, and are counted from `letters`."""


class Coded(NamedTuple):
    codes: Array
    counts: Array
    names: list[str]


class Batch(NamedTuple):
    """Some rows before they are weighted, in a form that is cheap to send between processes."""

    keys: Array
    fields: Array
    lengths: Array
    codes: Array
    """Rising."""
    places: Array
    """Of each row's terms in `codes`, rising, one row after another."""
    counts: Array


@lru_cache(1 << 16)
def term_code(segment: int, term: str) -> int:
    return segment << SEGMENT_SHIFT | int.from_bytes(blake2b(term.encode(errors="replace"), digest_size=7).digest())


def code_one(model: Model, reading: Reading) -> Coded:
    names = [term for terms in reading.terms for term in terms]
    listed = [term_code(at, term) for at, terms in enumerate(reading.terms) for term in terms]
    codes, counts = [np.array(listed, np.int64)], [np.array([n for terms in reading.terms for n in terms.values()])]
    if model.spelt:
        points = _points(reading.letters)
        spelt = [_spelt(points, size)[0] | at << SEGMENT_SHIFT for at, size in model.spelt.items()]
        distinct, damped = _counted(np.concatenate(spelt))
        codes.append(distinct)
        counts.append(damped)
        names += _spelling(distinct)
    return Coded(np.concatenate(codes), np.concatenate(counts), names)


def terms_of(model: Model, reading: Reading) -> list[Terms]:
    """With the characters and pairs listed too."""
    listed, points = list(reading.terms), _points(reading.letters)
    for at, size in model.spelt.items():
        distinct, damped = _counted(_spelt(points, size)[0])
        listed[at] = dict(zip(_spelling(distinct), damped.tolist(), strict=True))
    return listed


def code_many(model: Model, keys: Sequence[int], readings: Sequence[Reading], fields: Sequence[int]) -> Batch:
    points = _points("\n".join([each.letters for each in readings]))
    row_at, each_row = (points == _NEWLINE).cumsum(), np.arange(len(readings))
    rows, places, counts, codes = (list[Array]() for _ in range(4))
    for at in range(len(model.texts)):
        if at in model.spelt:
            spelt, starts = _spelt(points, model.spelt[at])
            distinct, damped = _counted(row_at[starts] << _ROW_SHIFT | spelt)
            own, own_places = np.unique(distinct & (1 << _ROW_SHIFT) - 1 | at << SEGMENT_SHIFT, return_inverse=True)
            rows.append(distinct >> _ROW_SHIFT)
            counts.append(damped)
        else:
            terms = [each.terms[at] for each in readings]
            names = list(chain.from_iterable(terms))
            code_of = {name: term_code(at, name) for name in set(names)}
            own, own_places = np.unique(np.fromiter(map(code_of.get, names), np.int64), return_inverse=True)
            rows.append(each_row.repeat(list(map(len, terms))))
            counts.append(np.fromiter(chain.from_iterable(map(dict.values, terms)), float))
        places.append(own_places + sum(map(len, codes)))
        codes.append(own)
    row, place = np.concatenate(rows), np.concatenate(places)
    order = (row << 32 | place).argsort()
    return Batch(
        np.array(keys, np.int64),
        np.array(fields, np.uint16),
        np.bincount(row, minlength=len(readings)),
        np.concatenate(codes),
        place[order].astype(np.min_scalar_type(place.max(initial=0))),
        np.concatenate(counts, dtype=np.float32)[order],
    )


def segment_lengths(segments: Array, values: Array) -> Array:
    """For each component, that of its segment."""
    lengths: Array = np.sqrt(np.bincount(segments, values * values))[segments]
    return lengths


def _points(text: str) -> Array:
    return np.frombuffer(text.encode("utf-32-le"), "<u4").astype(np.int64)


def _spelt(points: Array, size: int) -> tuple[Array, Array]:
    """Each character, or each pair, as its code points in one number. Then where each starts."""
    letters = points > _SPACE
    (starts,) = (letters if size == 1 else letters[:-1] & letters[1:]).nonzero()
    first = points[starts] << _POINT_BITS
    return first if size == 1 else first | points[1:][starts], starts


def _spelling(codes: Array) -> list[str]:
    points = codes[:, None] >> (_POINT_BITS, 0) & (1 << _POINT_BITS) - 1
    names: list[str] = points.astype(np.uint32).view("U2").ravel().tolist()
    return names


def _counted(codes: Array) -> tuple[Array, Array]:
    """The distinct codes, and 1 + ln(how often each occurs). `np.unique` takes twice as long over a short text."""
    codes.sort()
    changes = np.ones(len(codes) + 1, bool)
    np.not_equal(codes[1:], codes[:-1], out=changes[1:-1])
    (edges,) = changes.nonzero()
    return codes[edges[:-1]], 1 + np.log(edges[1:] - edges[:-1])
