"""The codes of ICD-10 and ICD-9-CM-3, with the digits that China's national clinical editions add."""

import re

from yisou.errors import InputError
from yisou.terminology.concept import ConceptType
from yisou.terminology.folding import fold

_DIAGNOSIS = r"[a-z]\d\d(?:\.[\dx]\d{0,2}(?:x\d{3}|[a-w])?)?"
_MORPHOLOGY = r"m\d{4,5}/\d"
_OPERATION = r"\d\d(?:\.[\dx][\dx]?\d{0,2}(?:x\d{3}|[a-w]\d{0,2})?)?"
# A dagger code may be followed by its asterisk code (E11.401+G63.2*), and a tumour's by its morphology.
_CODE = re.compile(rf"({_DIAGNOSIS})[+†*]? ?(?:({_DIAGNOSIS})\*?|{_MORPHOLOGY})?|({_OPERATION})")
_GROUP = re.compile(rf"{_MORPHOLOGY}|[a-z]\d\d[-~][a-z]\d\d")
_CODE_LIKE = re.compile(r"[a-z]?\d+\.[\dx][!-~]*")
# The national editions write the rubric I21.0 as I21.000, I10 as I10.x00 and 36.06 as 36.0600.
_RUBRIC = re.compile(
    r"([A-Z]\d\d)\.x00|([A-Z]\d\d\.\d)00|(\d\d\.\d\d)00|(\d\d\.\d)(?:x00)|([A-Z]?\d\d(?:\.\d)?|\d\d\.\d\d)"
)


def is_code(cell: str) -> bool:
    return bool(_CODE.fullmatch(folded := fold(cell).strip()) or _GROUP.fullmatch(folded))


def is_dotted_code(cell: str) -> bool:
    """Whether this can only be meant as a code, sound or not. B12 and 25 can be other things."""
    return bool(_CODE_LIKE.fullmatch(fold(cell).strip()))


def read_codes(cell: str, place: str) -> tuple[str, ...]:
    """The codes in a cell. A block of categories (A00-A09) or a morphology code has none."""
    folded = fold(cell).strip()
    if match := _CODE.fullmatch(folded):
        return tuple(code[0].upper() + code[1:].upper().replace("X", "x") for code in match.groups() if code)
    if _GROUP.fullmatch(folded):
        return ()
    raise InputError(f"{place}: {cell.strip()} is not an ICD-10 or ICD-9-CM-3 code")


def type_of(code: str) -> ConceptType:
    """By chapter. ICD-9-CM-3's 87 to 91 are examinations; ICD-10's R is findings, and V to Z are circumstances."""
    if code[0].isdigit():
        return "test" if "87" <= code[:2] <= "91" else "procedure"
    return "symptom" if code[0] == "R" else "risk" if code[0] >= "V" else "disease"


def rubric_of(code: str) -> str | None:
    """The category or subcategory of which this code is the title row."""
    match = _RUBRIC.fullmatch(code)
    return next(filter(None, match.groups())) if match else None


def rubrics_above(code: str) -> list[str]:
    """The subcategories and the category that hold a code, nearest first."""
    lengths = (5, 4, 2) if code[0].isdigit() else (5, 3)
    return [code[:length] for length in lengths if length <= len(code) and code[length - 1] != "x"]
