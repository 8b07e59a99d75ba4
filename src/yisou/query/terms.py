"""The spelling of index terms, shared by the code that writes them and the code that asks for them.

A record has about 2,000 terms. They are ASCII, which passes between processes and into an index with no conversion.
"""

from base64 import urlsafe_b64encode
from functools import lru_cache
from hashlib import blake2b
from urllib.parse import quote, unquote

from yisou.language.analysis import Flag, RelationType
from yisou.language.sections import SECTION_NAMES
from yisou.query.criteria import EVERYWHERE, Scope, Status

# A mention gets the first tier whose least weight it reaches. Each is worth more than all of those below it.
TIERS = ((0.9, 0.4), (0.65, 0.2), (0.55, 0.1))
BASE_SCORE = 0.3
ID_FIELDS = ("patient", "visit")

_SECTIONS = {name: f"s{number}" for number, name in enumerate(dict.fromkeys(("", *SECTION_NAMES.values())))}
_STATUSES: dict[Status, str] = {
    "affirmed": "+",
    "denied": "!",
    "possible": "?",
    "family": "&",
    "family-denied": "%",
    "hypothetical": "~",
    "mentioned": ".",
    "stopped": "|",
    "taken": ">",
}


@lru_cache(1 << 16)
def _token(text: str) -> str:
    """A 72-bit hash. Among a hundred million texts, the odds that any two share one are one in a million."""
    return urlsafe_b64encode(blake2b(text.encode(errors="surrogatepass"), digest_size=9).digest()).decode()


def places(section: str, within: str, historical: bool) -> tuple[str, ...]:
    """The scopes that a mention is indexed under: the whole record, and its section's past or present."""
    time = "p" if historical else "n"
    own = "", _SECTIONS[section] + time
    return (*own, _SECTIONS[within] + time) if within else own


def places_of(scope: Scope) -> tuple[str, ...]:
    """The indexed scopes that together make up a query's."""
    if scope == EVERYWHERE:
        return ("",)
    times = {"past": "p", "now": "n", None: "pn"}[scope.time]
    return tuple(_SECTIONS[name] + time for name in scope.sections or _SECTIONS for time in times)


def finding_term(place: str, status: Status, sense: str) -> str:
    return f"{place}{_STATUSES[status]}{_token(sense)}"


def tier_term(tier: int, term: str) -> str:
    return f"{tier}{term}"


def flag_term(place: str, test: str, flag: Flag) -> str:
    return f"{place}^{flag}:{_token(test)}"


def number_name(place: str, test: str, comparator: str | None = None) -> str:
    """Results such as <0.01 are kept apart from exact ones."""
    return f"{place}{comparator or '='}{_token(test)}"


def link_term(kind: RelationType, head: str, tail: str) -> str:
    return f"{kind}:{_token(head)}>{_token(tail)}"


def field_term(name: str, value: str = "") -> str:
    """With no value, it says that the field is known."""
    exact = value if name in ID_FIELDS else " ".join(value.split())
    return f"{name}={quote(exact, errors='surrogatepass')}"


def field_in(term: str) -> tuple[str, str]:
    """The name and value of a `field_term`. Any other term has no value."""
    name, _, value = term.partition("=")
    return name, unquote(value, errors="surrogatepass")


def identifier_terms(text: str, *, pairs: bool = False) -> list[str]:
    """One for each character, or pair of characters, that is in an identifier or crosses its edge."""
    return [f"#{text[at : at + 1 + pairs].encode().hex()}" for at in range(len(text) - pairs)]
