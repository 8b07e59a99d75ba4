"""What a text asks about, whether it is a query with operators or a patient's message."""

from contextlib import suppress
from functools import lru_cache
from itertools import chain

from yisou.errors import QueryError
from yisou.language import Analyser
from yisou.patterns import deferred
from yisou.query.criteria import Criterion, Field, Finding, Leaf, Without, Words, leaves
from yisou.query.reading import QueryReader
from yisou.query.syntax import LONGEST_QUERY
from yisou.query.terms import ID_FIELDS
from yisou.terminology import Terminology, fold
from yisou.terminology.compounds import label
from yisou.terminology.inference import Inference

# A patient's message has colons and brackets too, but it also has the punctuation of sentences.
_OPERATOR = deferred(r'[:"<>=≤≥|]|(?:^|[ (])-|\b(?:or|not|或)\b')
_SENTENCE = deferred(r"[,。?!;\n]")

inference_of = lru_cache(4)(Inference)


def conditions_of(criterion: Criterion) -> list[Leaf | Without]:
    """The leaves as topics: without sides and grades, and without whatever names a patient or a visit."""
    found: list[Leaf | Without] = []
    for leaf, wanted in leaves(criterion):
        if not (isinstance(leaf, Field) and leaf.name in ID_FIELDS):
            bare = Finding(leaf.sense, leaf.status, leaf.scope) if isinstance(leaf, Finding) else leaf
            found.append(bare if wanted else Without(bare))
    return found


def read_topics(text: str, analyser: Analyser, reader: QueryReader) -> tuple[list[Leaf | Without], str]:
    """The conditions that a text names, and the rest of it, folded. No text is refused."""
    text = text[:LONGEST_QUERY].encode(errors="replace").decode()
    folded = fold(text)
    if _OPERATOR.search(folded) and not _SENTENCE.search(folded):
        with suppress(QueryError):
            read = conditions_of(reader.read(text))
            words = " ".join(each.text for each in read if isinstance(each, Words))
            return [each for each in read if not any(isinstance(leaf, Words) for leaf, _ in leaves(each))], words
    found: list[Leaf | Without] = []
    rest, covered = list(folded), len(folded)
    for mention in reversed(analyser.analyze(text, consultation=True).mentions):
        if mention.start < covered and not mention.unlisted:
            found.append(Finding(mention.sense, "denied" if mention.assertion == "absent" else "affirmed"))
            rest[mention.start : mention.end] = " " * (mention.end - mention.start)
            covered = mention.start
    return found[::-1], "".join(rest)


def likeliest_topic(conditions: list[Leaf | Without], terminology: Terminology) -> str:
    """The first disease named, else the one that two or more findings point to, else the first condition."""
    findings = [each for each in conditions if isinstance(each, Finding) and not each.sense.startswith("icd:")]
    affirmed = list(dict.fromkeys(each.sense for each in findings if each.status == "affirmed"))
    for concept in map(terminology.nearest_concept, affirmed):
        # Not the category: a lesion such as 结节 or 炎症 is too vague to be a task.
        if terminology.concepts[concept].type == "disease":
            return concept
    denied = {each.sense for each in findings if each.status == "denied"}
    likely = inference_of(terminology).likely_diseases(affirmed) if len(affirmed) > 1 else {}
    possible = (disease for disease in likely if denied.isdisjoint(terminology.ancestors(disease)))
    return next(chain(possible, map(label, affirmed), map(str, conditions)), "")
