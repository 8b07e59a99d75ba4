"""Turns the tests that a text mentions into measurements."""

from bisect import bisect_right
from collections.abc import Iterator
from operator import attrgetter

from yisou.language.analysis import Flag, Measurement, Mention
from yisou.language.passage import Passage
from yisou.language.results import Quantity, flag_of, in_own_unit, quantity_after, worded_result_after
from yisou.patterns import deferred
from yisou.terminology import Terminology

_PRESSURES = deferred(r"/ ?(\d{2,3})(?:[-~](\d{2,3}))?(?!\d|\.\d)( ?/?mmhg)?")
_SYSTOLIC = deferred(r"(\d(?<![\d.]\d)\d\d?)(?:[-~](\d{2,3}))? ?(mmhg)? ?$")
_NAMED_PRESSURE = deferred(r"(?:血压|bp)[^\d,。;\n]{0,10}$")
_OTHER_PRESSURE = deferred(r"肺动脉|静脉压|眼压|压差|心室|[左右]室")
_CHANGED_TO = deferred(r"(?:逐渐|迅速)?(?:上升|升高|增高|增加|下降|降低|恢复|回落|升|降|增)[至到为]")
_SENTENCE_END = deferred(r"[。;\n]")
_WORDS_AFTER_NAME: dict[str, Flag] = {"升高": "high", "增高": "high", "增多": "high", "降低": "low", "减少": "low"}


def find_measurements(passage: Passage) -> list[Measurement]:
    """The results in one section. Each takes the assertion and time of the mention that names it."""
    text, folded, terminology = passage.text, passage.folded, passage.terminology
    concepts, found = terminology.concepts, list(_blood_pressures(passage))
    for mention in passage.mentions:
        if mention.category == "test":
            measure = concepts[mention.concept].measure
            written = quantity_after(folded, mention.end) if measure else None
            if measure and folded[mention.end : mention.end + 1] in "由从自":
                written = _change(folded, mention.end + 1)
            if measure and written and (quantity := in_own_unit(written, measure)):
                for value in quantity.values:
                    found.append(
                        _measurement(text, mention, mention.start, mention.concept, value, quantity, terminology)
                    )
            elif not written and (worded := worded_result_after(folded, mention.end)):
                found.append(_flagged(text, mention, mention.concept, *worded))
        elif mention.category == "symptom" and (flag := _WORDS_AFTER_NAME.get(mention.concept[-2:])):
            test = concepts.get(mention.concept[:-2])
            if test and test.category == "test":
                found.append(_flagged(text, mention, test.id, mention.end, flag))
                written = quantity_after(folded, mention.end)
                if test.measure and written and (quantity := in_own_unit(written, test.measure)):
                    found[-1] = _measurement(
                        text, mention, mention.start, test.id, quantity.values[0], quantity, terminology
                    )
    return sorted(found, key=attrgetter("start"))


def _change(folded: str, position: int) -> Quantity | None:
    """Both values of 由7.1%升至9.6%, if they are in one unit."""
    first = quantity_after(folded, position)
    verb = first and _CHANGED_TO.match(folded, first.end)
    last = verb and quantity_after(folded, verb.end())
    if not first or not last or (first.unit and last.unit and first.unit != last.unit):
        return None
    return Quantity(last.end, first.values + last.values, last.unit or first.unit, None, None, None)


def _flagged(text: str, mention: Mention, concept: str, end: int, flag: Flag) -> Measurement:
    start = mention.start
    return Measurement(
        start, end, text[start:end], concept, None, None, flag, mention.section, mention.assertion, mention.historical
    )


def _measurement(
    text: str, context: Mention, start: int, concept: str, value: float, quantity: Quantity, terminology: Terminology
) -> Measurement:
    measure = terminology.concepts[concept].measure
    assert measure
    return Measurement(
        start,
        quantity.end,
        text[start : quantity.end],
        concept,
        value,
        measure.unit,
        flag_of(value, quantity, measure),
        context.section,
        context.assertion,
        context.historical,
        quantity.comparator,
        quantity.reference,
    )


def _blood_pressures(passage: Passage) -> Iterator[Measurement]:
    """Pairs such as 168/102. Their unit alone is enough, since histories often leave out the name: 最高180/100mmHg."""
    text, folded, section, terminology = passage.text, passage.folded, passage.section, passage.terminology
    for lower in _PRESSURES.finditer(folded, section.start, section.end):
        if not (upper := _SYSTOLIC.search(folded, max(0, lower.start() - 14), lower.start())):
            continue
        start = upper.start()
        before = folded[max(section.start, start - 14) : start]
        named = _NAMED_PRESSURE.search(before)
        if int(upper[1]) <= int(lower[1]) or not (named or (lower[3] and not _OTHER_PRESSURE.search(before))):
            continue
        context = _context(passage, start)
        start -= len(named[0]) if named else 0
        for concept, match in (("收缩压", upper), ("舒张压", lower)):
            measure = terminology.concepts[concept].measure
            values = tuple(float(value) for value in match.group(1, 2) if value)
            comparator = (
                "<" if before.endswith(("<", "小于", "低于")) else ">" if before.endswith((">", "大于")) else None
            )
            written = Quantity(lower.end(), values, "mmhg", comparator, None, None)  # type: ignore[arg-type]
            if measure and (quantity := in_own_unit(written, measure)):
                for value in values:
                    yield _measurement(text, context, start, concept, value, quantity, terminology)


def _context(passage: Passage, position: int) -> Mention:
    """The mention that says whose pressure it is, and when: the last one in the sentence that is not denied."""
    folded, section, at = passage.folded, passage.section, bisect_right(passage.ends, position)
    last = passage.mentions[at - 1] if at else None
    if last and last.assertion not in ("absent", "possible") and not _SENTENCE_END.search(folded, last.end, position):
        return last
    return Mention(
        position, position, "", "vital", "test", "血压", "血压", section.name, historical=section.name == "既往史"
    )
