"""Decides which mentions are about a relative. Whether they are denied is a separate fact, which is kept."""

from msgspec.structs import replace

from yisou.language.passage import Passage
from yisou.patterns import deferred

# A relative who tells the history, brings the patient or consents is not its subject: 其母代诉, 母亲发现其发热.
_ACTS = deferred(
    r"[亲母]?(?:[代诉述陪带送抱携予给喂见说签]|要求|同意|表示|为其|自行)|[亲母]发现(?!患[^者儿])"
    r"|发现(?:[其他她]|患[者儿]|孩子)"
)
_PREPOSITIONS = tuple("由被向与同")
_OPENS_LIST = tuple(":有中(")
_HEALTHY = deferred(r"体健|健在|健康|良好")
_OF_THE_PATIENT = tuple("的家父母")
_BACK_TO_THE_PATIENT = ("否认", "既往", "本次", "此次")


def mark_relatives(passage: Passage, relatives_are_patients: bool) -> None:
    for at, (start, end, role) in enumerate(passage.cues):
        if role == "family-after":
            _mark(passage, passage.before(start), passage.text[start:end])
            if not passage.folded.startswith(_OPENS_LIST, end):
                continue
        elif role != "relative":
            continue
        if not relatives_are_patients and _is_subject(passage.folded, start, end):
            _mark(passage, passage.between(end, _reach(passage, at)), passage.text[start:end])
    if passage.section.name == "家族史":
        _mark(passage, range(len(passage.mentions)), passage.section.heading)


def _is_subject(folded: str, start: int, end: int) -> bool:
    return not _ACTS.match(folded, end) and not folded.endswith(_PREPOSITIONS, 0, start)


def _reach(passage: Passage, at: int) -> int:
    """To the end of the sentence, unless the relative is well or the patient is spoken of again."""
    folded, cues, end = passage.folded, passage.cues, passage.cues[at][1]
    stop = passage.sentence_end(end)
    if healthy := _HEALTHY.search(folded, end, min(stop, end + 12)):
        stop = healthy.end()
    for later in range(at + 1, len(cues)):
        cue_start, cue_end, role = cues[later]
        if cue_start >= stop:
            break
        if role == "patient" and not folded.startswith(_OF_THE_PATIENT, cue_end):
            return cue_start
        if folded[cue_start - 1] in ", " and folded.startswith(_BACK_TO_THE_PATIENT, cue_start):
            return cue_start
    return stop


def _mark(passage: Passage, targets: range, cue: str) -> None:
    mentions = passage.mentions
    for at in targets:
        if mentions[at].assertion in ("absent", "hypothetical"):
            mentions[at] = replace(mentions[at], relative=True)
        elif not mentions[at].relative:
            mentions[at] = replace(mentions[at], relative=True, assertion="family", cue=cue)
