"""Reads the word lists in `data/`: `[heading]` lines, each followed by words separated by spaces."""

import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path

DATA = Path(__file__).with_name("data")


@cache
def word_lists(name: str) -> dict[str, tuple[str, ...]]:
    """The lists of one file, by heading. Words are written folded: lower-case, half-width and simplified."""
    lists: dict[str, tuple[str, ...]] = {}
    heading = ""
    for number, line in enumerate((DATA / f"{name}.txt").read_text(encoding="utf-8").splitlines(), 1):
        if line.startswith("["):
            heading = line[1:-1]
            if not line.endswith("]") or heading in lists:
                raise ValueError(f"{name}.txt:{number}: a broken or repeated heading")
            lists[heading] = ()
        elif line and not line.startswith("#"):
            lists[heading] += tuple(line.split())
    return lists


def any_of(words: Iterable[str]) -> str:
    """A regular expression for any of the words, the longest first."""
    return f"(?:{'|'.join(map(re.escape, sorted(set(words), key=lambda word: (-len(word), word))))})"
