"""Counts what exclusions let through and what they remove needlessly, by the lists in exclusion_words.toml.

python benchmarks/exclusions.py DOCKET SHARED [--show N] [built|held-out|CORPUS]...

A query shows at most 100 recipes, and merges those with the same ingredients. So each recipe gains two made-up
ingredients, for its batch of 100 and its place in that batch, and one query a batch lists all that are allowed.
"""

import argparse
import contextlib
import functools
import gzip
import html
import json
import os
import re
import subprocess
import tempfile
import unicodedata
from collections import Counter
from pathlib import Path
from typing import Any

import tomllib

SETS = {
    # The food table was written with the words of these three in view.
    "built": ["allrecipes", "epicurious", "yummly-whats-cooking"],
    "held-out": [
        *["foodnetwork", "williams-sonoma", "foodcom-tags", "foodcom-tags-asian", "foodcom-tags-sweet"],
        *["foodcom-keywords", "ahn-ingredient-sets", "web-multilingual"],
    ],
}
LISTS = tomllib.loads(Path(__file__).with_name("exclusion_words.toml").read_text())
BATCH = 100
# No recipe has this word, so to exclude it removes just those that cannot be read.
NOTHING = '"zzzz"'


def docket(*words: object) -> Any:
    return json.loads(subprocess.check_output([OPTIONS.docket, "--json", *map(str, words)]))


@functools.cache
def pattern(group: str, kind: str) -> re.Pattern[str]:
    words = LISTS[group].get(kind, "(?!)").replace("\n", "")
    return re.compile(rf"\b(?:{words})(?:e?s)?\b")


@functools.cache
def is_listed(group: str, kind: str, text: str) -> bool:
    if any(is_listed(other, kind, text) for other in LISTS[group].get("joins", [])):
        return True
    wanted = pattern(group, kind)
    return bool(wanted.search(text) and wanted.search(pattern(group, "unless").sub(" ", text)))


def texts(recipe: Any) -> list[str]:
    """Its title and lines, without accents or amounts."""
    decomposed = unicodedata.normalize(
        "NFKD", html.unescape("\n".join([recipe["title"] or "", *recipe["ingredients"]]))
    )
    return [line.strip() for line in re.sub(r"[\u0300-\u036f\d]", "", decomposed).lower().split("\n")]


def build(name: str) -> list[Any]:
    with gzip.open(OPTIONS.shared / "data" / "bench" / f"{name}.jsonl.gz", "rt", encoding="utf-8") as lines:
        recipes = [json.loads(line) for line in lines]
    marks = set()
    with open("recipes.jsonl", "w", encoding="utf-8") as file:
        for number, recipe in enumerate(recipes):
            added = [f"zzbatch {number // BATCH}", f"zzplace {number % BATCH}"]
            marks.update(added)
            record = {key: recipe[key] for key in ["title", "language"]}
            print(json.dumps({**record, "id": number, "ingredients": recipe["ingredients"] + added}), file=file)
    names = "".join(f'"{mark}" = []\n' for mark in marks)
    Path("marks.toml").write_text(f"groups.marks = {json.dumps(sorted(marks))}\n[ingredients]\n{names}")
    assert docket("corpus", "build", "recipes.jsonl", "--aliases", "marks.toml", "--out", name)["kept"] == len(recipes)
    queries = [{"ingredients": [f"zzbatch {number // BATCH}"]} for number in range(0, len(recipes), BATCH)]
    Path("queries.jsonl").write_text("\n".join(map(json.dumps, queries)))
    return recipes


def allowed(corpus: str, excluded: str) -> set[int]:
    options = ["--queries", "queries.jsonl", "--max-missing", "any", "--top", BATCH, "--exclude", excluded]
    answers = docket("recipe", "find", "--corpus", corpus, *options)
    numbers = {int(recipe["key"]) for answer in answers for recipe in answer["recipes"]}
    assert len(numbers) == sum(answer["feasible"] for answer in answers)
    return numbers


def measure(name: str) -> dict[str, Counter[str]]:
    recipes = [texts(recipe) for recipe in build(name)]
    readable = allowed(name, NOTHING)
    counts = {}
    for group in LISTS:
        kept = allowed(name, group)
        counts[group] = count = Counter[str]()
        leaks = Counter[str]()
        for number, lines in enumerate(recipes):
            holding = [line for line in lines if is_listed(group, "sure", line)]
            if holding:
                count.update(holding=1, leaks=number in kept)
                leaks.update(holding if number in kept else [])
            elif not any(is_listed(group, "maybe", line) for line in lines):
                count.update(free=1, removed=number not in kept, unreadable=number not in readable)
        for line, times in leaks.most_common(OPTIONS.show):
            print(f"  leak of {group}, {times} in {name}: {line}")
    return counts


def row(label: str, count: Counter[str]) -> str:
    shares = [f"{count[key] / max(1, count['free']):.1%}" for key in ["removed", "unreadable"]]
    return f"| {label} | {count['holding']:,} | {count['leaks']:,} | {count['free']:,} | {' | '.join(shares)} |"


def report(label: str) -> None:
    by_corpus = {name: measure(name) for name in SETS.get(label, [label])}
    print(f"| {label} | Hold it | Leaks | Free of it | Wrongly removed | As unreadable |")
    for name, counts in by_corpus.items():
        print(row(name, sum(counts.values(), Counter[str]())))
    for group in LISTS:
        print(row(group, sum((counts[group] for counts in by_corpus.values()), Counter[str]())))
    print(row("all", sum((count for counts in by_corpus.values() for count in counts.values()), Counter[str]())))


parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
parser.add_argument("docket", type=os.path.abspath)
parser.add_argument("shared", type=lambda text: Path(text).resolve())
parser.add_argument("--show", type=int, default=0, metavar="N", help="print the N commonest leaks of each group")
parser.add_argument("corpora", nargs="*")
OPTIONS = parser.parse_intermixed_args()

with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
    os.environ["DOCKET_KEY"] = os.path.abspath("key.pem")
    docket("key", "generate")
    for label in OPTIONS.corpora or SETS:
        report(label)
