"""Finds what could identify someone in a text: names, ID, phone and record numbers, and addresses."""

from collections.abc import Iterable, Iterator
from functools import cache, lru_cache

from daachorse import MATCH_KIND_LEFTMOST_LONGEST, CharwiseDoubleArrayAhoCorasick

from yisou.language.analysis import Span
from yisou.language.names import HAN, NO_LABEL, NameReader
from yisou.language.scanner import Scanner
from yisou.language.word_lists import word_lists
from yisou.patterns import deferred
from yisou.terminology import fold

MASK = "*"
_SHORTEST_KNOWN_NUMBER = 5
_MOST_REPEATED = 200
_LONGEST_PLACE = 24
_TRIGGERS = ("name label", "number label", "address label", "birth label", "person", "introduction", "title", "street")

_COLON = deferred(r"(?:[】\]]? *:|】) *")
_ADDRESS = deferred(rf"(?:{_COLON.pattern}|(?={HAN}{{1,8}}[省市县区镇乡村路街]))((?:{NO_LABEL}[^\s,。;【]){{2,80}})")
_LABELLED_NUMBER = deferred(r"[】\]为是]?[ :(]*((?=[a-z+_-]{0,20}\d)[a-z\d+_-]{2,40}(?: \d{4}\b)*)")
_BIRTH = deferred(r"[】\]]?[ :]*(\d{4}[\d年月日./-]{0,7})")
_HOUSE = deferred(r"[a-z]?\d{1,5}(?:号楼?|[弄组栋幢队])(?:[\da-z-]{1,5}(?:号楼?|[栋幢室楼层]|单元)?){0,4}")
_PLACE = deferred(rf"(?:(?![于在住]){HAN})*$")
_NUMBER = deferred(r"\d\d\d(?:\d{4,}x?|[ -]\d{4}[ -]\d{4}(?!\d)|\d?-\d{7,8})")
_LETTERS_BEFORE = deferred(r"[a-z]{0,3}$")
_MAIL = deferred(r"[a-z\d._-]{1,64}@[a-z\d-]{1,40}\.[a-z.]{2,30}")
_DATE = deferred(r"(?:19|20)\d\d(?:0[1-9]|1[0-2])[0-3]\d(?:\d\d){0,3}")
_OF_A_VALUE = deferred(r"[a-zμ/%×]|[.:-]\d")


@cache
def _triggers() -> tuple[CharwiseDoubleArrayAhoCorasick, list[list[str]]]:
    lists = word_lists("identifiers")
    roles: dict[str, list[str]] = {"姓 名": ["name label"], "姓  名": ["name label"], "@": ["mail"]}
    for role in _TRIGGERS:
        for word in lists[role]:
            roles.setdefault(word, []).append(role)
    roles |= {mark + sex: ["sex"] for mark in " ,(" for sex in "男女"}
    return CharwiseDoubleArrayAhoCorasick(list(roles), MATCH_KIND_LEFTMOST_LONGEST), list(roles.values())


def find_identifiers(folded: str, known: Iterable[str], scanner: Scanner) -> list[Span]:
    """In order, and apart. `known` are folded names and numbers that the document's fields give.

    A name or number that is found once is found wherever else it stands.
    """
    names = NameReader(folded, scanner)
    spans = [*_triggered(folded, names), *_numbers(folded, scanner)]
    for value in dict.fromkeys([*known, *(folded[start:end] for start, end in spans[:_MOST_REPEATED])]):
        if len(value) >= (_SHORTEST_KNOWN_NUMBER if value.isascii() else 2):
            spans += _occurrences(folded, value, names)
    joined: list[Span] = []
    for start, end in sorted(spans):
        if joined and start <= joined[-1][1]:
            joined[-1] = joined[-1][0], max(end, joined[-1][1])
        else:
            joined.append((start, end))
    return joined


@lru_cache(maxsize=4096)
def is_identifying(column: str) -> bool:
    """Whether a column of this name holds names, numbers or addresses."""
    lists = word_lists("identifiers")
    name, labels = fold(column).strip(), lists["name label"] + lists["number label"] + lists["address label"]
    # 患者姓名 is a name, but drug_name is not.
    return name in labels or (not name[-1:].isascii() and name.endswith(labels))


def blanked(text: str, spans: Iterable[Span], blank: str = MASK) -> str:
    """Each character of the spans is replaced, so offsets hold."""
    pieces, position = [], 0
    for start, end in sorted(spans):
        if end > position:
            start = max(start, position)
            pieces += [text[position:start], blank * (end - start)]
            position = end
    return "".join(pieces) + text[position:]


def _triggered(text: str, names: NameReader) -> Iterator[Span]:
    automaton, roles = _triggers()
    for start, end, index in automaton.find(text):
        # The id of BID is no label.
        if text[start].isalpha() and text[start].isascii() and "a" <= text[start - 1 : start] <= "z":
            continue
        for role in roles[index]:
            match = None
            if role == "person" or role == "introduction":
                yield from names.after(end, role)
            elif role == "title" or role == "sex":
                yield from names.before(start, role)
            elif role == "name label":
                if colon := _COLON.match(text, end):
                    yield from names.listed(colon.end(), certain="姓" in text[start:end] or text[start] == "名")
            elif role == "street":
                if (house := _HOUSE.match(text, end)) and (
                    place := _PLACE.search(text, max(start - _LONGEST_PLACE, 0), start)
                ):
                    yield place.start(), house.end()
            elif role == "mail":
                found = _MAIL.finditer(text, max(start - 64, 0), end + 72)
                yield from (each.span() for each in found if each.start() < start < each.end())
            else:
                value = _ADDRESS if role == "address label" else _BIRTH if role == "birth label" else None
                match = (value or _LABELLED_NUMBER).match(text, end)
            if match:
                yield match.span(1)


def _numbers(text: str, scanner: Scanner) -> Iterator[Span]:
    """Long numbers with no label, but for dates, viral loads, and values and times that have run together."""
    for match in _NUMBER.finditer(text):
        digits, (start, end) = match[0], match.span()
        before = text[max(start - 12, 0) : start]
        if before.endswith((".", "<", ">")):
            continue
        if digits.isdigit() and len(digits) not in (15, 18) and not (len(digits) == 11 and digits[0] == "1"):
            terms = scanner.scan(before).terms
            after_term = any(word.senses and last >= len(before) - 1 for *_, last, word, _ in terms)
            if after_term or _DATE.fullmatch(digits) or _OF_A_VALUE.match(text, end):
                continue
        letters = _LETTERS_BEFORE.search(before)
        yield start - len(letters[0] if letters else ""), end


def _occurrences(text: str, value: str, names: NameReader) -> Iterator[Span]:
    start = -len(value)
    while (start := text.find(value, start + len(value))) >= 0:
        end = start + len(value)
        if value.isascii():
            whole = not (text[start - 1 : start].isdigit() or text[end : end + 1].isdigit())
        else:
            # 高血 may be someone's name, but not in 高血压.
            whole = not any(last - first > len(value) for first, last in names.terms(start, end))
        if whole:
            yield start, end
