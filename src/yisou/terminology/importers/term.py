"""One entry of an imported terminology, as its file gives it."""

from collections.abc import Iterable
from graphlib import CycleError, TopologicalSorter

from msgspec import Struct

from yisou.errors import InputError
from yisou.terminology.concept import ConceptType

LONGEST_NAME = 300
MOST_TERMS = 500_000
"""In one data folder."""


class Term(Struct, frozen=True, omit_defaults=True, gc=False):
    place: str
    """The file and line."""
    names: tuple[str, ...]
    """They all mean the same. The preferred one is first."""
    type: ConceptType | None = None
    icd: tuple[str, ...] = ()
    """ICD-10 or ICD-9-CM-3 codes, the main one first."""
    key: str = ""
    """Its id in any other system, such as `SCT:22298006` or `HP:0001945`."""
    parents: tuple[str, ...] = ()
    """The keys or names of broader terms."""


def clean_names(names: Iterable[str], place: str) -> tuple[str, ...]:
    """The distinct names, with spaces tidied. There is at least one."""
    cleaned = tuple(dict.fromkeys(filter(None, (" ".join(name.split()) for name in names))))
    if not cleaned:
        raise InputError(f"{place}: there is no name")
    for name in cleaned:
        if len(name) > LONGEST_NAME:
            raise InputError(f"{place}: a name is longer than {LONGEST_NAME} characters")
        if "\ufffd" in name or any(character < " " for character in name):
            raise InputError(f"{place}: the name {name!r} holds damaged characters")
    return cleaned


def from_the_top(terms: Iterable[Term]) -> list[Term]:
    """Terms with keys, each after its parents."""
    by_key = {term.key: term for term in terms}
    try:
        order = TopologicalSorter({key: term.parents for key, term in by_key.items()}).static_order()
        return [by_key[key] for key in order if key in by_key]
    except CycleError as error:
        cycle = error.args[1]
        raise InputError(f"{by_key[cycle[0]].place}: the hierarchy has a cycle: {' → '.join(cycle)}") from None
