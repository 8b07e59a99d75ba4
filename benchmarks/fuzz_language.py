"""Fuzzes the query reader or the analyser with atheris: fuzz_language.py queries|notes SECONDS

Bytes choose among the words that the product knows, so that the fuzzer reaches the rules and not only the scanner.
"""

import sys
import tempfile

import atheris

with atheris.instrument_imports(include=["yisou"]):
    import yisou
    from yisou.language.identifiers import blanked
    from yisou.language.word_lists import DATA, word_lists
    from yisou.library.entries import make_batch
    from yisou.library.knowledge import built_in_knowledge
    from yisou.query.criteria import FIELD_WORDS, LINK_WORDS, STATUS_PREFIXES

KNOWLEDGE = built_in_knowledge()
MARKS = [
    *' ,，。、;:："()-+<>=/.~%↑↓\n0123456789*@x年月日天岁号',
    " OR ",
    "2024-03-05",
    "38.5",
    "120/80mmHg",
    "mmol/L",
    "𠀀",
]
WORDS = [word for path in sorted(DATA.glob("*.txt")) for words in word_lists(path.stem).values() for word in words]
SYNTAX = [*STATUS_PREFIXES.values(), *LINK_WORDS.values(), *(f"{word}:" for word in FIELD_WORDS.values())]
SYNTAX += ["ICD:I2", "既往:", "诊断:", "缺少:", "年龄", "日期", "以上", ":高", " 后30天内 "]
COMMON = "发热 咳嗽 高血压 糖尿病 二甲双胍 青霉素 体温 血压 血钾 白细胞 CT 右肺 肝 肾 囊肿 切除术 MS 过敏 张伟".split()
POOLS = (MARKS, MARKS, WORDS, WORDS, SYNTAX, COMMON, COMMON, sorted(KNOWLEDGE.terminology.names))


def text_of(data: bytes) -> str:
    source, pieces = atheris.FuzzedDataProvider(data), []
    while source.remaining_bytes():
        pool = source.ConsumeIntInRange(0, len(POOLS))
        pieces.append(
            source.PickValueInList(POOLS[pool]) if pool < len(POOLS) else source.ConsumeUnicodeNoSurrogates(2)
        )
    return "".join(pieces)


def note(data: bytes) -> None:
    text = text_of(data)
    analysis = KNOWLEDGE.analyser.analyze(text, consultation=len(data) % 2 == 0)
    masked = blanked(text, analysis.identifiers)
    for each in (*analysis.mentions, *analysis.measurements):
        assert 0 <= each.start < each.end <= len(text), text
        assert each.text == masked[each.start : each.end], text
    make_batch(KNOWLEDGE, "records", [yisou.Document(id="a", text=text)])


def main() -> None:
    target, seconds = sys.argv[1:]
    with tempfile.TemporaryDirectory() as folder, yisou.open(folder) as library:
        library.add(
            "records", {"id": "a", "patient": "p", "text": "患者张伟，男，60岁。" + "，".join(COMMON) + "，体温39℃。"}
        )

        def query(data: bytes) -> None:
            try:
                library.search(text_of(data), log=False)
                library.cohort(text_of(data))
            except yisou.QueryError:
                pass

        options = [f"-max_total_time={seconds}", "-timeout=20", f"-max_len={60 if target == 'queries' else 400}"]
        atheris.Setup([sys.argv[0], *options, "-verbosity=0"], {"queries": query, "notes": note}[target])
        atheris.Fuzz()


if __name__ == "__main__":
    main()
