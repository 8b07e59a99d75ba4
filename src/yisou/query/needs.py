"""Which parts of an analysis could be evidence for a query, so that the rest need not be opened.

Each mention is stored with a signature: a Bloom filter of the senses that it could be evidence for.
"""

import struct
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple
from zlib import crc32

from yisou.language import Mention
from yisou.query.criteria import Finding, Flagged, Leaf, Link, Result
from yisou.query.facts import Facts

_CACHED = 1 << 16
_SENSE_BITS = 63
_DENIED = 1 << _SENSE_BITS


class Needs(NamedTuple):
    masks: list[tuple[int, ...]]
    """A mention is needed if its signature has all the bits of one of these."""
    measurements: bool
    relations: bool

    def mentions(self, signatures: bytes) -> list[int]:
        """The positions of those that are needed, and of a few more."""
        # With one byte of each signature in a long integer, a shift and an AND test one bit of them all at once.
        count, found = len(signatures) // 8, 0
        lowest_bits = int.from_bytes(b"\1" * count)
        for bits in self.masks:
            passing = lowest_bits
            for bit in bits:
                passing &= int.from_bytes(signatures[bit // 8 :: 8]) >> bit % 8
            found |= passing
        flags, positions, at = found.to_bytes(count), [], -1
        while (at := flags.find(1, at + 1)) >= 0:
            positions.append(at)
        return positions


class NeedsReader:
    def __init__(self, facts: Facts) -> None:
        self._facts = facts
        self._signature = lru_cache(_CACHED)(self._signature_of)

    def signatures(self, mentions: list[Mention]) -> bytes:
        found = [self._signature(each.sense, each.implies, each.assertion == "absent") for each in mentions]
        return struct.pack(f"<{len(found)}Q", *found)

    def read(self, leaves: list[Leaf]) -> Needs | None:
        """None if all of it is needed, as it is for a drug's last status."""
        masks: list[tuple[int, ...]] = []
        for leaf in leaves:
            if isinstance(leaf, Link):
                masks += [_bits_of(leaf.head.sense), _bits_of(leaf.tail.sense)]
            elif isinstance(leaf, Finding) and leaf.status in ("stopped", "taken"):
                return None
            elif isinstance(leaf, Finding) and leaf.status in ("denied", "family-denied"):
                masks += [(_SENSE_BITS, *_bits_of(each)) for each in self._facts.deniers(leaf.sense, ())]
            elif isinstance(leaf, Finding):
                masks.append(_bits_of(leaf.sense))
        kinds = {type(leaf) for leaf in leaves}
        return Needs(masks, Result in kinds or Flagged in kinds, Link in kinds)

    def _signature_of(self, sense: str, implies: tuple[str, ...], denied: bool) -> int:
        held = _bits(self._facts.held(sense, (), implies))
        return held | _DENIED | _bits(self._facts.denied(sense, ())) if denied else held


def _bits_of(sense: str) -> tuple[int, int]:
    hashed = crc32(sense.encode())
    return hashed % _SENSE_BITS, (hashed >> 16) % _SENSE_BITS


def _bits(senses: Iterable[str]) -> int:
    return sum({1 << bit for sense in senses for bit in _bits_of(sense)})
