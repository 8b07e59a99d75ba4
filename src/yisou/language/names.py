"""Tells people's names from the many words that begin with a surname."""

from collections.abc import Iterator

from yisou.language.analysis import Span
from yisou.language.scanner import Scanner
from yisou.language.word_lists import any_of, word_lists
from yisou.patterns import deferred

HAN = "[\u3400-\u9fff\U00020000-\U0003ffff]"
_LONGEST_NAME = 4
_PRESENTED = r"[ ,(]{0,2}(?:[男女][性 ,。)\d]|\d+岁)|,?主?因|,?以[\"“]"
_ENDS_NO_NAME = "的科院室在请经由与及到了给吗我"
_AGE = deferred(r"[ ,(][男女]性?[ ,]+\d")

_LISTS = word_lists("identifiers")
_LABELS = any_of(word for name, words in _LISTS.items() if name.endswith("label") for word in words)
# A value ends where the next label begins, though nothing may stand between them: 姓名:张三性别:男.
NO_LABEL = rf"(?!{_LABELS}{HAN}{{0,3}} ?:)"
_LETTER = rf"(?:{NO_LABEL}{HAN})"
_NAME = deferred(rf"{any_of(_LISTS['surname'])}{HAN}{{1,2}}")
_AFTER = {
    "person": deferred(rf"[ :,]{{0,2}}({_NAME.pattern}?)(?={_PRESENTED})"),
    "introduction": deferred(rf"[ (]?({_NAME.pattern}?)(?=[\s,。;:()、\d]|$|{any_of(_LISTS['after a name'])})"),
}
_LISTED = deferred(
    rf"({_LETTER}{{1,8}}(?:[·•.]{_LETTER}{{1,8}})+|{_LETTER} {{1,2}}{_LETTER}(?!{_LETTER})|{_LETTER}{{2,}}"
    r"|[a-z]{2,20}(?: [a-z]{2,20}\b(?! ?:)){0,2})(?:\([^()]{1,8}\))?([、/ ] *)?"
)
_NOT_A_NAME = deferred(any_of(_LISTS["not a name"]))


class NameReader:
    def __init__(self, folded: str, scanner: Scanner) -> None:
        self._text, self._scanner = folded, scanner

    def after(self, position: int, role: str) -> Iterator[Span]:
        """患者张三，男 and 其子张三代述."""
        if (match := _AFTER[role].match(self._text, position)) and self._is_name(*match.span(1)):
            yield match.span(1)

    def before(self, position: int, role: str) -> Iterator[Span]:
        """张三主任医师 and 张三，男，56岁."""
        if role == "sex" and not _AGE.match(self._text, position):
            return
        end = position - (self._text[position - 1 : position] == " ")
        for start in range(max(end - _LONGEST_NAME, 0), end - 1):
            if _NAME.fullmatch(self._text, start, end) and self._is_name(start, end):
                yield start, end
                return

    def listed(self, position: int, *, certain: bool) -> Iterator[Span]:
        """What follows a label may be no name (陈述者:患者本人), or run on past one (医师:王明查房)."""
        while match := _LISTED.match(self._text, position, position + 60):
            written, (start, end) = match[1], match.span(1)
            if _NOT_A_NAME.match(written) or written.startswith(("男", "女", "无")):
                return
            if len(written) > _LONGEST_NAME and written.isalpha() and not written.isascii():
                end = start + 3
            if certain or ((_NAME.match(written) or not written.isalpha()) and not self.terms(start, end)):
                yield start, end
            if not match[2]:
                return
            position, certain = match.end(), False

    def terms(self, start: int, end: int) -> list[Span]:
        """The names of concepts, of two characters or more, that overlap this stretch."""
        offset = max(start - 8, 0)
        return [
            (offset + first, offset + last)
            for _, first, last, word, _ in self._scanner.scan(self._text[offset : end + 8]).terms
            if word.senses and last - first > 1 and offset + first < end and offset + last > start
        ]

    def _is_name(self, start: int, end: int) -> bool:
        """No term may overlap it, and no everyday word may take in its surname."""
        text = self._text
        if _NOT_A_NAME.search(text, max(start - 1, 0), end + 1) or text[end - 1] in _ENDS_NO_NAME:
            return False
        if self.terms(start, end):
            return False
        import rjieba

        position = max(start - 2, 0)
        for word, part_of_speech in rjieba.tag(text[position:end], False):
            first, position = position, position + len(word)
            if first <= start < position and len(word) > 1 and not part_of_speech.startswith("nr"):
                return False
        return True
