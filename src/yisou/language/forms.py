"""Turns a filled-in form into what it states: ☑高血压 □糖尿病 says nothing of diabetes, and 吸烟：否 is a denial."""

from collections.abc import Iterator

from yisou.language.analysis import Span
from yisou.language.identifiers import blanked
from yisou.patterns import deferred

_EMPTY, _TICKED = "□☐", "☑☒■▣✓✔√"
_BOX = deferred(rf"[{_EMPTY}][✓✔√]|[✓✔√][{_EMPTY}]|[{_EMPTY}{_TICKED}]")
_BRACKETED_TICK = deferred(r"[(\[] {0,3}[✓✔√] {0,3}[)\]]")
_BRACKETED_BLANK = deferred(r"[(\[] {0,3}×? {0,3}[)\]]")
_IN_OPTION = rf"[^{_EMPTY}{_TICKED},;。:\n ]"
_OPTION_AFTER = deferred(rf" *({_IN_OPTION}{{0,40}}[^\W_]\)?)")
_OPTION_BEFORE = deferred(rf"([有无是否]|{_IN_OPTION}{{1,40}}?) *$")
_UNANSWERED = deferred(
    rf"{_IN_OPTION}{{1,20}}?[: ]*(?:(?:[{_EMPTY}] ?[有无是否] *){{2}}|(?:[有无是否] ?[{_EMPTY}] *){{2}}(?![✓✔√]))"
)
_STATEMENT = deferred(r"[^。\n]+")
_LONGEST_OPTION = 44
_ANSWERED_QUESTION = deferred(r"(?:是否|有[无否])(?=[^,;。:?\n ]{1,20}[: ]+[是否有无](?![一-鿿]))")
_NO = deferred(r"否(?<=[: ]否)(?![一-鿿])")


def as_stated(folded: str) -> tuple[str, list[Span]]:
    """The text, as long as before, and where its unticked options were."""
    unticked: list[Span] = []
    if _BRACKETED_TICK.search(folded):
        folded = _BRACKETED_TICK.sub(lambda box: "☑".ljust(len(box[0])), folded)
        folded = _BRACKETED_BLANK.sub(lambda box: "□".ljust(len(box[0])), folded)
    # A lone □ is no form, but a character that was lost.
    if ("□" in folded or "☐" in folded) and len(boxes := [each.span() for each in _BOX.finditer(folded)]) > 1:
        unticked += [each.span() for each in _UNANSWERED.finditer(folded)]
        for statement in _STATEMENT.finditer(folded):
            unticked += _unticked(folded, *statement.span())
        folded = blanked(folded, boxes + unticked, " ")
    return _NO.sub("无", _ANSWERED_QUESTION.sub("  ", folded)), unticked


def _unticked(folded: str, start: int, end: int) -> Iterator[Span]:
    """Options follow their boxes if the last box has one after it, and otherwise they come first."""
    boxes = [*_BOX.finditer(folded, start, end)]
    follow = bool(boxes and _OPTION_AFTER.match(folded, boxes[-1].end(), end))
    for box in boxes:
        if follow:
            option = _OPTION_AFTER.match(folded, box.end(), end)
        else:
            option = _OPTION_BEFORE.search(folded, max(start, box.start() - _LONGEST_OPTION), box.start())
        if option and box[0] in _EMPTY:
            yield option.span(1)
