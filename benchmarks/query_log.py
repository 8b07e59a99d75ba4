"""Importing and clustering a query log: time and peak memory, and DBSCAN beside scikit-learn's on a sample.

python benchmarks/query_log.py [--queries 1000000] [--sample 4000]

The log is drawn from the lexicon: one to three concepts by Zipf's law, a way of asking, and one of 50,000 users.
"""

import argparse
import json
import random
import tempfile
from collections.abc import Iterator
from itertools import accumulate, islice
from pathlib import Path

import numpy as np
from memory import PeakMemory
from timing import print_table, read_corpus, seconds

import yisou
from yisou.intents.dbscan import NOISE, KeywordSets
from yisou.intents.keywords import MOST_KEYWORDS, keywords_of

ASKING = [
    "",
    "",
    "怎么办",
    "怎么治",
    "吃什么药",
    "是什么原因",
    "的症状",
    "能治好吗",
    "不能吃什么水果",
    "挂什么科",
    "要多少钱",
]
EPS, MIN_POINTS = 0.34, 4


def queries(library: yisou.Library) -> Iterator[dict[str, str]]:
    choose, concepts = random.Random(0), library.knowledge.terminology.concepts.values()
    names = [each.names for each in concepts if each.category in ("disease", "symptom", "drug", "test")]
    choose.shuffle(names)
    zipf = list(accumulate(1 / rank for rank in range(1, len(names) + 1)))
    while True:
        drawn = choose.choices(names, cum_weights=zipf, k=choose.choice((1, 1, 1, 2, 2, 3)))
        text = " ".join(map(choose.choice, drawn)) + choose.choice(ASKING)
        yield {"query": text, "user": f"u{choose.randrange(50_000)}"}


def beside_scikit_learn(library: yisou.Library, log: Path, count: int) -> list[object]:
    from sklearn.cluster import DBSCAN

    knowledge, numbers = library.knowledge, dict[str, int]()
    read = (keywords_of(row["query"], knowledge.analyser, knowledge.reader) for row in read_corpus(log, count))
    sets = [[numbers.setdefault(each, len(numbers)) for each in keywords] for keywords in read if keywords]
    rows = np.array([each + [-1] * (MOST_KEYWORDS - len(each)) for each in sets], np.int32)
    table = np.zeros((len(sets), len(numbers)), bool)
    for row, each in enumerate(sets):
        table[row, each] = True
    ours, peer, found = KeywordSets(rows, np.ones(len(rows), np.int64)), DBSCAN(EPS, min_samples=MIN_POINTS), []
    taken = seconds(lambda: found.extend(ours.clusters(ours.k_distances(MIN_POINTS), EPS)))
    theirs = seconds(lambda: peer.set_params(metric="jaccard", algorithm="brute").fit(table))
    labels, core = found
    same = np.array_equal(np.flatnonzero(core), peer.core_sample_indices_) and np.array_equal(
        labels == NOISE, peer.labels_ == NOISE
    )
    return [f"{len(sets):,}", same, f"{taken:.3f}", f"{theirs:.1f} ({theirs / taken:,.0f}×)"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--queries", type=int, default=1_000_000)
    parser.add_argument("--sample", type=int, default=4_000)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, yisou.open(Path(folder) / "data") as library:
        with (log := Path(folder) / "log.jsonl").open("w", encoding="utf-8") as file:
            file.writelines(json.dumps(row) + "\n" for row in islice(queries(library), options.queries))
        with PeakMemory() as peak:
            importing, clustering = seconds(lambda: library.import_queries(log)), seconds(library.intents)
        found = library.intents()
        texts = len({row["query"] for row in read_corpus(log)})
        counts = (f"{each:,}" for each in (found.queries, texts, len(found.clusters)))
        print_table(
            ["Queries", "Distinct texts", "Sub-intents", "Eps", "Import, s", "Reading and clustering, s", "Peak, MB"],
            [[*counts, f"{found.eps:.2f}", f"{importing:.1f}", f"{clustering:.1f}", f"{peak.megabytes:,.0f}"]],
        )
        print()
        print_table(
            ["Queries", "Same core points and noise", "DBSCAN, s", "scikit-learn, s"],
            [beside_scikit_learn(library, log, options.sample)],
        )


if __name__ == "__main__":
    main()
