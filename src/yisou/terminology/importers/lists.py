"""Tables with a header, and lists without one: codes and names, words, or synonyms."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import get_args

from yisou.errors import InputError
from yisou.terminology.concept import ConceptType
from yisou.terminology.folding import fold
from yisou.terminology.importers.icd import is_code, is_dotted_code, read_codes, type_of
from yisou.terminology.importers.term import Term, clean_names

_SUBJECT = r"(?:icd[-\d ]*(?:cm-?3)?|疾病|诊断|手术|操作|及|与|药品|药物|项目|标准|中文|术语|概念|主要|附加|条目|[_ ])*"
_COLUMNS = {
    "code": re.compile(rf"{_SUBJECT}(?:编码|代码|code)|icd[-\d ]*(?:cm-?3)?"),
    "name": re.compile(rf"{_SUBJECT}(?:名称|name|term)|术语|词语?|词条|标准词|标准名|通用名称?|药名|病名|word"),
    "synonyms": re.compile(r"(?:同义词|别名|简称|缩写|俗称|商品名|synonyms?|alias(?:es)?)\d*"),
    "type": re.compile(r"类型|type"),
    "parents": re.compile(r"上级|上位词|上位概念|parents?"),
}
_TYPES: dict[str, ConceptType] = {
    **{name: name for name in get_args(ConceptType)},
    **dict.fromkeys(("疾病", "诊断"), "disease"),
    **dict.fromkeys(("症状", "体征"), "symptom"),
    **dict.fromkeys(("检查", "检验"), "test"),
    **dict.fromkeys(("药物", "药品"), "drug"),
    **dict.fromkeys(("手术", "操作"), "procedure"),
    **dict.fromkeys(("部位", "解剖"), "anatomy"),
    "治疗": "therapy",
    "过敏": "allergy",
}
_BETWEEN_NAMES = re.compile(r"[\t;；|、=，]|(?<!\d),|,(?!\d+[-'])")
_CODE_AND_NAME = re.compile(r"\"?([^\s,;|，\"]+(?: [A-Z]\d\d\S*\*)?)\"?(?:[\s,;|，]+\"?([^\t]*?)\"?[,;|]*(?:\t.*)?)?")
# jieba's dictionaries follow a word with its frequency and its part of speech.
_FREQUENCY = re.compile(r'[\s,;"]+\d+(?:\.\d+)?(?:E[+-]\d+)?(?:[\s,;"]+[a-z]{1,4})?[\s,;"]*$')
# A spreadsheet's #N/A is a damaged cell, and its `sep=;` is no entry.
_NO_ENTRY = re.compile(r"#(?!N/A|[A-Z/0]+[!?])|sep=.?$|```|[,;|\s]*$")
_REPEATS = 3
_TITLE_LINES = 5


def as_type(name: str, place: str) -> ConceptType:
    if known := _TYPES.get(fold(name).strip()):
        return known
    raise InputError(f"{place}: {name} is not a type; the types are {', '.join(get_args(ConceptType))}")


def column_of(heading: str) -> str | None:
    folded = re.sub(r"\(.*\)", "", fold(heading)).strip(' "\n')
    return next((column for column, pattern in _COLUMNS.items() if pattern.fullmatch(folded)), None)


def is_header(cells: Sequence[str]) -> bool:
    return "name" in map(column_of, cells)


def read_table(rows: Iterable[tuple[str, Mapping[str, object]]]) -> Iterator[Term]:
    """Other columns are passed over. Codes that are not headed as ICD or as diagnoses may be a hospital's own."""
    columns: dict[str, str | None] = {}
    coded: dict[str, bool] = {}
    for place, row in rows:
        cells: dict[str | None, list[str]] = {column: [] for column in (*_COLUMNS, None)}
        icd: tuple[str, ...] = ()
        key = ""
        for heading, cell in row.items():
            if heading not in columns:
                columns[heading] = column_of(heading)
            text = str(cell).strip()
            cells[columns[heading]].append(text)
            if columns[heading] == "code":
                if heading not in coded:
                    coded[heading] = "icd" in fold(heading) or is_dotted_code(text) or (is_code(text) and text[0] > "9")
                if not coded[heading] and not is_dotted_code(text):
                    key = text
                elif isinstance(cell, float):
                    raise InputError(f"{place}: the code {cell} is stored as a number, without its zeros; make it text")
                else:
                    icd += read_codes(text, place)
        if cells["code"] and not icd and not key:
            continue
        names = clean_names([*cells["name"], *(_split(cells["synonyms"]) if cells["name"] else ())], place)
        kind = as_type(cells["type"][0], place) if cells["type"] else type_of(icd[0]) if icd else None
        yield Term(place, names, kind, icd, key, tuple(_split(cells["parents"])))


def read_list(lines: Iterable[tuple[str, str]]) -> Iterator[Term]:
    """Lines with their places. Each is a code and its name, or else a word with any synonyms."""
    filled = [(place, text) for place, line in lines if not _NO_ENTRY.match(text := line.strip())]
    firsts = [match[1] if (match := _CODE_AND_NAME.fullmatch(line)) else "" for _, line in filled[:100]]
    if any(map(is_dotted_code, firsts)) or (firsts and all(map(is_code, firsts))):
        titles = next(
            (at for at, first in enumerate(firsts[:_TITLE_LINES]) if is_code(first) or is_dotted_code(first)), 0
        )
        yield from _read_codes(filled[titles:])
        return
    terms = [_read_words(place, line) for place, line in filled]
    # A name that many lines share is a table's column of classes or makers, which must not become synonyms.
    groups = [term for term in {term.names: term for term in terms}.values() if len(term.names) > 1]
    uses = Counter(name for term in groups for name in term.names[1:])
    shared = [(term, name) for term in groups for name in term.names[1:] if uses[name] >= _REPEATS]
    if 2 * len(shared) > len(groups):
        term, name = shared[0]
        raise InputError(f"{term.place}: {name} is on many lines, so is no synonym; head the column of names 名称")
    yield from terms


def _read_words(place: str, line: str) -> Term:
    if any(is_code(cell) and "." in cell for cell in _split([line])):
        raise InputError(f"{place}: put the codes first, or head the columns 编码 and 名称")
    # Solr and Elasticsearch write `variant, variant => preferred`.
    variants, _, preferred = _FREQUENCY.sub("", line).partition("=>")
    return Term(place, clean_names(filter(_is_word, _split([preferred, variants])), place))


def _is_word(name: str) -> bool:
    return any(map(str.isalpha, name))


def _read_codes(lines: Iterable[tuple[str, str]]) -> Iterator[Term]:
    for place, line in lines:
        match = _CODE_AND_NAME.fullmatch(line)
        if codes := read_codes(match[1] if match else line, place):
            yield Term(
                place, clean_names(filter(_is_word, [(match and match[2]) or ""]), place), type_of(codes[0]), codes
            )


def _split(cells: Iterable[str]) -> list[str]:
    names = (name.strip(' "\u3000') for cell in cells for name in _BETWEEN_NAMES.split(cell))
    # Spaces separate Chinese names, but are part of `heart failure` and of `维生素 B12`.
    return [part for name in names for part in re.split(r"(?<=[一-鿿])\s+(?=[一-鿿])", name) if part]
