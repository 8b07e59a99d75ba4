"""Learning from simulated users: python benchmarks/feedback.py DOCTORS QUERIES [--events N ...] [--clicks FILE]

Each simulated event has its own query, mixed from the keywords of three in QUERIES. Events go straight into
the log, so the time is that of learning and not of reading the queries. --clicks prints the regression on a click log.
"""

import argparse
import random
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median

import numpy as np
from memory import PeakMemory
from timing import print_table, read_corpus, seconds

import yisou
from yisou.feedback.events import Event
from yisou.feedback.regression import fit_regression


def simulated(library: yisou.Library, texts: list[str], count: int) -> Iterator[tuple[Event, str]]:
    """Users choose among the first page, and dwell longer on what they rate higher."""
    chance = random.Random(0)
    read = [(text, *library._task_and_keywords(text), library.doctors(text).hits) for text in texts]
    read = [(text, task, keywords.split(), hits) for text, task, keywords, hits in read if hits]
    for _ in range(count):
        text, task, keywords, hits = chance.choice(read)
        mixed = [word for each in (keywords, chance.choice(read)[2], chance.choice(read)[2]) for word in each[:10]]
        liking, user = chance.randint(1, 5), f"u{chance.randrange(count // 5)}"
        signals = {"dwell": chance.expovariate(0.1 / liking), "rating": liking if chance.random() < 0.2 else None}
        yield Event(user=user, query=text, id=chance.choice(hits).id, task=task, **signals), " ".join(mixed)


def show_regression(path: Path) -> None:
    rows = list(read_corpus(path))
    signals = np.array([(each["dwell_s"], each["clicks_in_interaction"], np.nan, np.nan) for each in rows], float)
    ratings, users = (np.array([each[name] for each in rows]) for name in ("user_usefulness", "user"))
    fit = fit_regression(signals, (ratings - ratings.min()) / np.ptp(ratings), users)
    print(f"{fit.pairs:,} clicks: {fit}; R² {fit.r_squared:.3f}; {fit.correlations}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("doctors", type=Path)
    parser.add_argument("queries", type=Path)
    parser.add_argument("--events", type=int, nargs="*", default=[100_000, 1_000_000])
    parser.add_argument("--clicks", type=Path)
    arguments = parser.parse_args()
    if arguments.clicks:
        show_regression(arguments.clicks)
    texts, rows = [each["text"] for each in read_corpus(arguments.queries, 500)], []
    for count in sorted(arguments.events):
        with tempfile.TemporaryDirectory() as folder, yisou.open(Path(folder, "a")) as plain:
            with yisou.open(Path(folder, "b")) as taught:
                for library in (plain, taught):
                    library.add("doctors", arguments.doctors)
                taught._feedback_log().add("doctors", simulated(taught, texts, count))
                start = time.process_time()
                with PeakMemory() as peak:
                    taught.feedback_report("doctors")
                taken = time.process_time() - start
                ratios = [_ratio(plain, taught, texts[:200], *each) for each in (("doctors", None), ("doctors", "u1"))]
                ratios.append(_ratio(plain, taught, ["高血压", "糖尿病", "头晕", "失眠", "胃炎"] * 20, "search", None))
            rows.append((f"{count:,}", f"{taken:.1f}", f"{1e6 * taken / count:.1f}", round(peak.megabytes), *ratios))
    times = [f"{name} × without feedback" for name in ("doctors", "doctors --user", "search")]
    print_table(["Events", "Learning, CPU s", "µs an event", "Peak MB", *times], rows)


def _ratio(plain: yisou.Library, taught: yisou.Library, texts: list[str], command: str, user: str | None) -> str:
    """The two take turns."""

    def timed(library: yisou.Library, text: str) -> float:
        if command == "search":
            return seconds(lambda: library.search(text, "doctors", log=False))
        return seconds(lambda: library.doctors(text, user=user))

    ratios = [timed(taught, text) / timed(plain, text) for text in texts * 2]
    return f"{median(ratios[len(texts) :]):.2f}"


if __name__ == "__main__":
    main()
