"""Times the corpus, finder and ranker. Needs numpy, GNU time and 15 GB of disk.

python benchmarks/recipes.py DOCKET SHARED [--keep FOLDER] [find|ranker|quality|ceiling|build]...
"""

import argparse
import gzip
import json
import os
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

REAL_CORPORA = ["allrecipes", "epicurious", "foodnetwork", "williams-sonoma"]
REAL_CORPORA += ["foodcom-tags", "foodcom-tags-asian", "foodcom-tags-sweet", "foodcom-keywords"]
TRAINING = Path(__file__).resolve().parent.parent / "training"


@dataclass
class Run:
    report: Any
    seconds: float
    cpu_seconds: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s, {self.cpu_seconds:.1f} s of CPU, {self.megabytes:.0f} MB"


def docket(*words: object) -> Run:
    command = ["/usr/bin/time", "-f", "%U %S %M", "-o", "usage", DOCKET, "--json", *map(str, words)]
    start = time.perf_counter()
    output = subprocess.check_output(command)
    seconds = time.perf_counter() - start
    user, system, kilobytes = map(float, Path("usage").read_text().split())
    return Run(json.loads(output), seconds, user + system, kilobytes / 1000)


def records(path: str) -> list[Any]:
    with gzip.open(SHARED / "data" / path, "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def peer(*words: str) -> Any:
    return json.loads(subprocess.check_output([sys.executable, SHARED / "peers" / "pantry.py", *words]))


def large_corpus() -> str:
    """The peer's 4.63M rows."""
    if not Path("large").exists():
        peer("--write", "large.jsonl")
        print(
            "corpus build, 4.63M rows of names:",
            docket("corpus", "build", "large.jsonl", "--canonical", "--out", "large"),
        )
        os.remove("large.jsonl")
    return "large"


def real_corpus() -> str:
    if not Path("real").exists():
        files = [SHARED / "data" / "bench" / f"{name}.jsonl.gz" for name in REAL_CORPORA]
        docket("corpus", "build", *files, "--out", "real")
    return "real"


def trained(corpus: str, declaration: str, live_queries: int) -> Path:
    run = Path(f"{corpus}-{declaration}")
    if not run.exists():
        Path("ranker.toml").write_text(
            (TRAINING / f"{declaration}.toml").read_text() + f"live_queries = {live_queries}\n"
        )
        print(
            f"{run}, evaluation included:",
            docket("train", "ranker.toml", "--corpus", corpus, "--out", run, "--device", "cpu"),
        )
    return run


def find() -> None:
    ranker = ["--ranker", trained(real_corpus(), "ranker", 4000), "--policy", "supervised"]
    command = ["recipe", "find", "--corpus", large_corpus(), *ranker]
    pantries = [case["context"] for case in records("completion/test.jsonl.gz")[:200]]
    Path("queries.jsonl").write_text("".join(json.dumps({"ingredients": names}) + "\n" for names in pantries))
    theirs = peer()
    print(f"peer, filter only: median {theirs['p50_ms']} ms, p95 {theirs['p95_ms']} ms")
    for excluded in [[], ["--exclude", "peanut"]]:
        answers = docket(*command, "--queries", "queries.jsonl", *excluded).report
        # The peer does not know that cheddar meets a need for cheese.
        assert excluded or statistics.median(answer["feasible"] for answer in answers) >= theirs["median_feasible"]
        median, p95 = np.percentile([answer["milliseconds"] for answer in answers], [50, 95])
        print(f"docket {excluded}, ranked: median {median:.2f} ms, p95 {p95:.2f} ms")
        seconds = [docket(*command, "--ingredients", *names, *excluded).seconds for names in pantries]
        median, p95 = 1000 * np.percentile(seconds, [50, 95])
        print(f"docket {excluded}, whole process: median {median:.0f} ms, p95 {p95:.0f} ms")


def show_rankers(corpus: str, live_queries: int) -> None:
    for declaration in ["ranker", "ranker-reference"]:
        report = json.loads((trained(corpus, declaration, live_queries) / "recipe_evaluation.json").read_text())
        print(f"{corpus}, {declaration}: stages {report['stage_seconds']} s; selected {report['selection']['policy']}")
        for live in report["test"]["live"]:
            low, high = live["gain_over_heuristic"]["interval_95"]
            recall = f"recall@1 {live['recall_at_1']:.1%}  recall@5 {live['recall_at_5']:.1%}"
            print(f"  {live['protocol']:<10} {live['policy']:<10} {recall}  gain {low:+.1%} to {high:+.1%}")


def ceiling(corpus: str, queries: int) -> None:
    """The best recall@5 that any ranker could have under the reference's live protocol, its time limits aside.

    It ranks ingredient sets by the exact chance that each made the query, which takes more than the 20 features tell:
    how queries are made, how many ingredients were hidden, and how many records have each set.
    """
    description = json.loads(Path(corpus, "corpus.json").read_text())
    slots, frequency = np.fromfile(f"{corpus}/ingredients.u16", "<u2"), np.array(description["frequency"])
    lengths = np.repeat(np.arange(len(description["rows_by_length"])), description["rows_by_length"])
    starts, rng = lengths.cumsum() - lengths, np.random.default_rng(1)
    rows = np.repeat(np.arange(len(lengths), dtype=np.int32), lengths)
    postings = np.split(rows[np.argsort(slots, kind="stable")], frequency.cumsum()[:-1])
    fingerprints = np.add.reduceat(rng.integers(2**62, size=len(frequency))[slots], starts)
    idf = 1 + np.log((1 + len(lengths)) / (1 + frequency))
    weights, found = np.add.reduceat(idf[slots], starts), []
    for row in rng.choice(np.flatnonzero((lengths >= 2) & (lengths <= 25)), queries):
        source = slots[starts[row] : starts[row] + lengths[row]]
        hidden = rng.integers(1, min(2, len(source) - 1) + 1)
        kept = rng.permutation(source)[hidden:]
        excluded, *extras = rng.choice(np.setdiff1d(np.arange(len(frequency)), source), rng.integers(1, 4), False)
        pantry, held = [*kept, *extras], np.zeros(len(lengths), np.uint8)
        for ingredient in pantry:
            held[postings[ingredient]] += 1
        feasible = postings[kept[0]][lengths[postings[kept[0]]] - held[postings[kept[0]]] <= hidden]
        feasible = feasible[~np.isin(feasible, postings[excluded], kind="table")]
        sets, first, copies = np.unique(fingerprints[feasible], return_index=True, return_counts=True)
        feasible = feasible[first]
        length, overlap = lengths[feasible].astype(float), held[feasible].astype(float)
        missing, unused = length - overlap, len(pantry) - overlap

        ways_to_hide = (length if hidden == 1 else length * (length - 1) / 2) * np.minimum(2, length - 1)
        ways_to_add = (len(frequency) - length) ** unused / np.maximum(unused, 1)
        chance = copies * (missing == hidden) * (unused <= 2) / np.maximum(1, ways_to_hide * ways_to_add * overlap)

        shared = np.zeros(len(feasible))
        for ingredient in pantry:
            places = np.searchsorted(postings[ingredient], feasible).clip(max=frequency[ingredient] - 1)
            shared += idf[ingredient] * (postings[ingredient][places] == feasible)
        heuristic = 3 * shared / (idf[pantry].sum() + weights[feasible] - shared) + 2 * overlap / (length + unused)
        heuristic += 0.25 * overlap * (1 / length + 1 / len(pantry)) - 0.5 * missing / length + 0.1 * (missing == 0)

        untied = np.array([heuristic, chance]) * (1 + 1e-9 * rng.random(len(sets)))
        found.append((untied > untied[:, sets == fingerprints[row]]).sum(axis=1) < 5)
    (baseline, best), margin = np.mean(found, axis=0), 1.96 * np.diff(np.array(found, float)).std() / np.sqrt(queries)
    print(f"{corpus}: heuristic {baseline:.1%}, best possible {best:.1%}, gain {best - baseline:+.1%} ± {margin:.1%}")


def ceilings() -> None:
    ceiling(real_corpus(), 20_000)
    ceiling(large_corpus(), 3000)


def build() -> None:
    """Real recipes with their steps, over and over; each copy gains one other recipe's line and a step."""
    recipes = records("bench/allrecipes.jsonl.gz")
    lines = [json.dumps(line) for recipe in recipes for line in recipe["ingredients"]]
    halves = [json.dumps(recipe).split('], "instructions": [') for recipe in recipes]
    rng = random.Random(0)
    for count in [465_000, 4_650_000]:
        with open("raw.jsonl", "w", encoding="utf-8") as file:
            for number in range(count):
                before, after = halves[number % len(halves)]
                file.write(f'{before}, {rng.choice(lines)}], "instructions": ["Copy {number}.", {after}\n')
        os.sync()
        run = docket("corpus", "build", "raw.jsonl", "--out", "raw")
        print(f"corpus build, {run.report['kept']:,} raw recipes: {run}; {count / run.seconds:,.0f} a second")
        shutil.rmtree("raw")
        os.remove("raw.jsonl")


BENCHMARKS = {
    "find": find,
    "ranker": lambda: show_rankers(large_corpus(), 1000),
    "quality": lambda: show_rankers(real_corpus(), 4000),
    "ceiling": ceilings,
    "build": build,
}

parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
parser.add_argument("docket", type=Path)
parser.add_argument("shared", type=Path)
parser.add_argument("benchmarks", nargs="*", choices=list(BENCHMARKS))
parser.add_argument("--keep", type=Path, help="work in this folder, and reuse the corpora and runs that it holds")
options = parser.parse_intermixed_args()
DOCKET, SHARED = options.docket.resolve(), options.shared.resolve()

with tempfile.TemporaryDirectory() as scratch:
    folder = (options.keep or Path(scratch)).resolve()
    (folder / "workspace").mkdir(parents=True, exist_ok=True)
    os.chdir(folder / "workspace")
    os.environ["DOCKET_KEY"] = str(folder / "key.pem")
    docket("init")
    for name in options.benchmarks or BENCHMARKS:
        BENCHMARKS[name]()
