"""Times every feature through Python, the command line and HTTP, beside its peers, with peak memory and disk.

    everything.py MAKE_CORPUS DOCTORS.jsonl [--sizes 10000 100000 1000000] [--work DIR] [--peer-python PYTHON]

MAKE_CORPUS is a script that takes `records|consultations COUNT SEED` and prints JSON Lines. Each run has a new seed.
`--work` keeps the corpora and data folders, and a later run reuses them with the figures of their import.
"""

import argparse
import json
import random
import subprocess
import sys
import tempfile
from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlencode

import psutil
from footprint import footprint, private_bytes
from search import Peer, make_queries
from serving import Client, server
from similar import bm25s_peer, tantivy_peer, words
from timing import print_table, read_corpus, time_each

import yisou

HERE = Path(__file__).parent
YISOU = [sys.executable, "-m", "yisou"]
COMMAND_RUNS = 3


class Feature(NamedTuple):
    name: str
    inputs: list[str]
    call: Callable[[str], object]
    command: list[str]
    """The input is its last word."""
    request: Callable[[str], tuple[str, str, bytes | None]]
    peers: dict[str, Callable[[str], object]]


def get(route: str, field: str = "q", **more: object) -> Callable[[str], tuple[str, str, None]]:
    return lambda value: ("GET", f"/api/{route}?{urlencode({field: value, **more})}", None)


def post(route: str, **more: object) -> Callable[[str], tuple[str, str, bytes]]:
    return lambda text: ("POST", f"/api/{route}", json.dumps({"text": text, **more}).encode())


def corpus(options: argparse.Namespace, kind: str, size: int, seed: int) -> Path:
    if not (path := options.work / f"{kind}-{size}.jsonl").exists():
        with path.open("wb") as file:
            subprocess.run([sys.executable, options.make_corpus, kind, str(size), str(seed)], stdout=file, check=True)
    return path


def searches(library: yisou.Library, peer: Peer, texts: list[str], seed: int) -> list[Feature]:
    chooser, queries = random.Random(seed), partial(make_queries, texts, count=120, seed=seed)
    one, two = queries(1), queries(2)
    links = [
        f"{analysis.mentions[each.head].concept} 治疗 {analysis.mentions[each.tail].concept}"
        for analysis in map(yisou.analyze, texts[:300])
        for each in analysis.relations
        if each.type == "treats"
    ]
    pieces = (text[(at := chooser.randrange(len(text) - 4)) : at + 4] for text in texts)
    plain = {"1 common concept": one, "2 common concepts": two, "3 common concepts": queries(3)}
    plain["1 rare concept"] = queries(1, rare=True)
    others = {
        "age, sex and denial": [f"老年男性 {a} 无{b}" for a, b in zip(one, reversed(one), strict=True)],
        "a value": [f"{each} 体温>{chooser.uniform(36, 39):.1f}" for each in one],
        "quoted characters": [f'"{piece}"' for piece in pieces if piece.isalpha()][:120],
        "a link": list(dict.fromkeys(links))[:120],
    }
    features = [
        Feature(f"search, {name}", inputs, library.search, ["search"], get("search"), peers)
        for group, peers in ((plain, {"tantivy phrases": peer.search}), (others, {}))
        for name, inputs in group.items()
    ]
    ids = [f"r{chooser.randrange(library.count('records'))}" for _ in range(120)]
    beginnings = [each[:2] for each in plain["1 rare concept"]]
    return [
        *features,
        Feature("cohort by patient", two[:30], library.cohort, ["search", "--by", "patient"], get("cohort"), {}),
        Feature("a record's graph", ids, library.graph, ["graph", "show"], get("graph", "id"), {}),
        Feature("analyze a record", texts[-120:], library.analyze, ["analyze", "--text"], post("analyze"), {}),
        Feature("complete a name", beginnings, library.search_concepts, ["concepts", "search"], get("concepts"), {}),
        Feature("related concepts", one, library.related, ["concepts", "related"], get("concepts/related", "name"), {}),
    ]


def likenesses(library: yisou.Library, stored: Path, cases: list[str], messages: list[str]) -> list[Feature]:
    texts = [row["text"] for row in read_corpus(stored)]
    peers = {"tantivy BM25": tantivy_peer(texts, words), "bm25s": bm25s_peer(texts, words, "numba")}
    messages = sorted(messages, key=len)
    # A long-running process has loaded numba.
    time_each(library.similar, texts[:120])
    return [
        *(
            Feature(f"similar consultations, {name}", inputs, library.similar, ["similar"], post("similar"), peers)
            for name, inputs in (("short", messages[:120]), ("long", messages[-120:]))
        ),
        Feature(
            "similar records",
            cases[-60:],
            partial(library.similar, collection="records"),
            ["similar", "--in", "records"],
            post("similar", collection="records"),
            {},
        ),
    ]


def bring_into_cache(paths: list[Path]) -> None:
    """Whatever is timed first would otherwise pay for the disk."""
    buffer = bytearray(1 << 20)
    for path in filter(Path.is_file, (each for top in paths for each in (top, *top.glob("**/*")))):
        with path.open("rb", buffering=0) as file:
            while file.readinto(buffer):
                pass


def timed(feature: Feature, library: yisou.Library, client: Client, peer: Path) -> list[object]:
    """Each process sees each input once, after three others. A command starts a new process every time."""
    derived = [library.path / "cache"] if feature.command[0] == "similar" else [library.path / "index", peer]
    bring_into_cache([library.path / "documents.sqlite", *derived])
    warming, inputs = feature.inputs[:3], feature.inputs[3:]
    times = []
    # The server drops a connection that was idle while the commands ran.
    client.close()
    for call in (feature.call, lambda each: client.call(*feature.request(each)), *feature.peers.values()):
        time_each(call, warming)
        times.append(time_each(call, inputs))
    python, http, *peers = times
    run = partial(subprocess.run, stdout=subprocess.DEVNULL, check=True)
    command = time_each(
        lambda each: run([*YISOU, "--data", library.path, *feature.command, each]), inputs[:COMMAND_RUNS]
    )
    ratios = (
        f"{name} {each.median_ms:.2f}: {each.median_ms / python.median_ms:.2f}×"
        for name, each in zip(feature.peers, peers, strict=True)
    )
    return [feature.name, python, f"{http.median_ms:.1f}", f"{command.median_ms:.0f}", "; ".join(ratios)]


def fill(options: argparse.Namespace, size: int, folder: Path, peer: Path) -> None:
    """Each step is a process of its own, so that its memory is its own."""
    steps: list[tuple[str, str, list[object], Path]] = []
    for kind in ("records", "consultations"):
        source = corpus(options, kind, size, options.seed)
        if kind == "records":
            steps.append((kind, "tantivy on words", [sys.executable, HERE / "search.py", source, peer], peer))
        steps.append((kind, "yisou add", [*YISOU, "add", kind, source, "--data", folder], folder))
        steps.append((kind, "first yisou similar", [*YISOU, "similar", "头痛", "--in", kind, "--data", folder], folder))
    rows, text_bytes = [], {}
    for kind, name, command, target in steps:
        if kind not in text_bytes:
            texts = read_corpus(corpus(options, kind, size, options.seed))
            text_bytes[kind] = sum(len(row["text"].encode()) for row in texts)
        wall, cpu, peak, *disk = footprint(command, target, options.work / f"{name} {kind}-{size}.json")
        costs = f"{size / wall:,.0f}", f"{1000 * cpu / size:.2f}", f"{peak / 1e6:,.0f}"
        rows.append((kind, name, *costs, *(f"{each / text_bytes[kind]:.2f}" for each in disk)))
    print_table(("Collection", "Step", "A second", "CPU ms each", "Peak MB", "Disk ÷ text", "At its peak"), rows)


def measure(options: argparse.Namespace, size: int, cases: list[str], messages: list[str]) -> None:
    folder, peer = options.work / f"folder-{size}", options.work / f"peer-{size}"
    print(f"\n### {size:,} documents\n")
    fill(options, size, folder, peer)
    with yisou.open(folder) as library:
        features = searches(library, Peer(peer), cases, options.seed)
        library.add("doctors", options.doctors)
        features.append(Feature("doctors", messages[:120], library.doctors, ["doctors"], post("doctors"), {}))
        features += likenesses(library, corpus(options, "consultations", size, options.seed), cases, messages)
        with server(library) as address, closing(Client(*address)) as client:
            print()
            header = "Median ms", "Python", "HTTP", "Command", "Peer, and its time ÷ Python's"
            print_table(header, [timed(feature, library, client, peer) for feature in features])
            serving = next(each for each in psutil.Process().children() if "serve" in each.cmdline())
            print(f"\nThe server then held {private_bytes(serving) / 1e6:,.0f} MB.", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("make_corpus", type=Path)
    parser.add_argument("doctors", type=Path)
    parser.add_argument("--sizes", type=int, nargs="+", default=[10_000, 100_000, 1_000_000])
    parser.add_argument("--seed", type=int, default=random.randrange(10**6))
    parser.add_argument("--work", type=Path)
    parser.add_argument("--peer-python", help="one with medspaCy, to time the analysis beside it")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        options.work = options.work or Path(scratch)
        options.work.mkdir(exist_ok=True)
        print(f"Seed {options.seed}\n", flush=True)
        unseen = [corpus(options, kind, 1000, options.seed + 1) for kind in ("records", "consultations")]
        if options.peer_python:
            command = [sys.executable, HERE / "analysis.py", unseen[0]]
            subprocess.run([*command, "--peer-python", options.peer_python], check=True)
        for size in options.sizes:
            measure(options, size, *([row["text"] for row in read_corpus(path)] for path in unseen))


if __name__ == "__main__":
    main()
