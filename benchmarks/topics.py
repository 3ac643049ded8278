"""Finds topics beside scikit-learn, times searches, and scores the rankings, in one run. Needs scikit-learn.

python benchmarks/topics.py DOCKET SHARED
"""

import gzip
import json
import os
import random
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from sklearn.feature_extraction.text import TfidfVectorizer

DOCKET, SHARED = (Path(argument).resolve() for argument in sys.argv[1:3])
BENCH = SHARED / "data/bench"
QUERIES = 200


def timed(*command: object) -> tuple[Any, float, float]:
    """The command's JSON, its seconds, and its seconds of CPU."""

    def cpu_seconds() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    start, spent = time.perf_counter(), cpu_seconds()
    output = subprocess.run(list(map(str, command)), check=True, stdout=subprocess.PIPE).stdout
    seconds = time.perf_counter() - start
    return json.loads(output), seconds, cpu_seconds() - spent


def docket(*words: object) -> tuple[Any, float, float]:
    return timed(DOCKET, "--json", *words)


def train(label: str, declaration: str, corpus: str, run: str) -> None:
    trained, seconds, cpu = docket("train", declaration, "--corpus", corpus, "--out", run)
    last, terms = trained["passes"][-1], len(json.loads(Path(run, "config.json").read_text())["terms"])
    matrix = f"{last['unique_recipes']} recipes by {terms} terms"
    print(f"{label}: {seconds:.1f} s ({cpu:.1f} of CPU), error {last['loss']:.4f} on {matrix}, {last['epoch']} epochs")
    for score in trained["scores"]:
        controls = ", ".join(f"{name} {value:.3f}" for name, value in score["controls"].items())
        print(f"  {score['metric']}, {score['n']} queries: {score['value']:.3f}; {controls}")


def build_peers_matrix() -> None:
    """A corpus of the peer's own tokens, each spelt so that docket neither stems nor drops it."""
    with gzip.open(BENCH / "allrecipes.jsonl.gz", "rt", encoding="utf-8") as lines:
        texts = [" ".join([it["title"], *it["ingredients"], *it["instructions"]]) for it in map(json.loads, lines)]
    tokens, letters = TfidfVectorizer(stop_words="english").build_analyzer(), str.maketrans("0123456789", "bcfghjkmnp")
    numbers: dict[str, int] = {}
    with Path("tokens.jsonl").open("w") as file:
        for row, text in enumerate(texts):
            words = " ".join(f"q{numbers.setdefault(token, len(numbers))}x" for token in tokens(text))
            # Neither a stop word nor a number is a term, and the number keeps a twin from being dropped.
            print(json.dumps({"ingredients": ["the"], "instructions": [words.translate(letters), str(row)]}), file=file)
    docket("corpus", "build", "tokens.jsonl", "--canonical", "--out", "tokens")


def time_queries() -> None:
    """Each is two or three ingredients, drawn in proportion to their use."""
    corpus, draw = json.loads(Path("allrecipes/corpus.json").read_text()), random.Random(0)
    search = ["recipe", "search", "--model", "usual", "--corpus", "allrecipes"]
    print(f"the first search, which builds the index: {docket(*search, 'egg')[1]:.1f} s")
    queries = [draw.choices(corpus["vocabulary"], corpus["frequency"], k=2 + number % 2) for number in range(QUERIES)]
    runs = [docket(*search, *query) for query in queries]
    for label, times in [
        ("a search within the process", [results["milliseconds"] for results, _, _ in runs]),
        ("the whole command", [1000 * seconds for _, seconds, _ in runs]),
        ("its CPU time", [1000 * cpu for _, _, cpu in runs]),
        ("the same, without nuts", [1000 * docket(*search, *query, "--exclude", "nuts")[2] for query in queries]),
    ]:
        print(f"{label}: {statistics.median(times):.1f} ms median, {statistics.quantiles(times, n=20)[-1]:.1f} ms p95")


with tempfile.TemporaryDirectory() as home:
    os.environ.update(DOCKET_KEY=f"{home}/key.pem", DOCKET_CACHE=f"{home}/cache")
    os.mkdir(f"{home}/work")
    os.chdir(f"{home}/work")
    docket("init")
    for name in ["allrecipes", "epicurious"]:
        docket("corpus", "build", BENCH / f"{name}.jsonl.gz", "--out", name)
    build_peers_matrix()
    Path("all.toml").write_text("model = 'topics'\nhold_out = false\n")
    peer, _, cpu = timed(sys.executable, SHARED / "peers/text.py", "topics")
    print(f"scikit-learn: {peer['seconds']} s ({cpu:.1f} of CPU, with its start), error {peer['relative_error']}")
    train("docket, on the peer's matrix", "all.toml", "tokens", "same")
    train("docket, on its own", "all.toml", "allrecipes", "own")
    train("topics.toml on Allrecipes", "topics", "allrecipes", "usual")
    train("topics.toml on Epicurious", "topics", "epicurious", "tagged")
    time_queries()
