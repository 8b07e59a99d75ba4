"""Finds which listed concepts are a site plus a general finding, as 肾囊肿 is 肾 plus 囊肿."""

from collections.abc import Iterator, Mapping

from yisou.terminology.concept import Concept
from yisou.terminology.folding import fold

_FAMILIES = {"disease": "problem", "symptom": "problem", "procedure": "procedure", "test": "test"}


def compound_id(site: str, head: str) -> str:
    return f"{head}@{site}"


def split_compound(sense: str) -> tuple[str, str] | None:
    """The site and head of an id made by `compound_id`."""
    head, at, site = sense.partition("@")
    return (site, head) if at else None


def label(sense: str) -> str:
    """As a reader would write it: 结节@肾上腺 is 肾上腺结节."""
    return "".join(split_compound(sense) or sense)


def find_definitions(concepts: Mapping[str, Concept]) -> dict[str, str]:
    """Maps each compound id that has a name of its own to the listed concept."""
    sites: dict[str, str] = {}
    heads: dict[tuple[str, str], str] = {}
    for concept in concepts.values():
        for name in map(fold, concept.names + concept.bound):
            if concept.category == "anatomy":
                sites.setdefault(name, concept.id)
            elif concept.category in _FAMILIES and may_take_site(concept):
                heads.setdefault((_FAMILIES[concept.category], name), concept.id)

    def definitions(concept: Concept) -> Iterator[str]:
        for name in map(fold, (concept.id, *concept.synonyms)):
            for cut in range(1, len(name)):
                if site := sites.get(name[:cut]):
                    head = heads.get((_FAMILIES[concept.category], name[cut:]))
                    if head and head != concept.id and concept.id not in concepts[head].parents:
                        yield compound_id(site, head)

    listed = {compound_id("化学药品", "过敏"): "药物过敏"}
    for concept in concepts.values():
        if concept.category in _FAMILIES and not concept.measure:
            for compound in definitions(concept):
                listed.setdefault(compound, concept.id)
    return listed


def may_take_site(concept: Concept) -> bool:
    return bool(concept.usual_sites) or not (concept.sites or concept.measure or concept.specimen)
