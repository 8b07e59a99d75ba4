"""Shows that the time to take in a note grows as its length does: long_notes.py RECORDS.jsonl"""

import re
import sys
import time
from pathlib import Path

from timing import print_table, read_corpus

import yisou
from yisou.library.entries import make_batch
from yisou.library.knowledge import built_in_knowledge

LENGTHS = (100_000, 1_000_000)


def main() -> None:
    knowledge = built_in_knowledge()
    real = "\n".join(row["text"] for row in read_corpus(Path(sys.argv[1]), 1500))
    texts = {
        "records, joined": real,
        "with no punctuation": re.sub(r"[\W_]", "", real),
        "one denied list": "无发热、咳嗽、",
        "one cue": "无",
        "modifiers": "急性",
        "sites alone": "肝、肾、",
        "drugs, stopped": "予阿司匹林停用华法林",
        "links": "因高血压予硝苯地平后出现头痛CT示肺炎",
        "digits": "1",
        "results": "血压120/80mmHg血钾3.1",
        "headings": "主诉：查体：",
        "names": "医师：王伟、电话13912345678",
        "brackets": "(",
    }
    rows = []
    for name, text in texts.items():
        taken = []
        for length in LENGTHS:
            document = yisou.Document(id="a", text=(text * (length // len(text) + 1))[:length])
            start = time.process_time()
            make_batch(knowledge, "records", [document])
            taken.append(time.process_time() - start)
        rows.append((name, *(f"{each:.2f}" for each in taken), f"{taken[1] / taken[0]:.1f}"))
    print_table(("Note", *(f"{length:,} characters, s" for length in LENGTHS), "ratio"), rows)


if __name__ == "__main__":
    main()
