"""The tagger beside scikit-learn, and the writer, on real recipes. Needs scikit-learn.

python benchmarks/text.py DOCKET SHARED tags [DECLARATION]     on the peer's split of the Food.com sample
python benchmarks/text.py DOCKET SHARED writing WORKSPACE      trains on Allrecipes, unless WORKSPACE has the run
"""

import csv
import gzip
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import mean
from typing import Any

DOCKET, SHARED = (Path(argument).resolve() for argument in sys.argv[1:3])
BENCH = SHARED / "data" / "bench"
# Epicure lists these as ingredients. In steps they are a verb, or what the recipe makes.
NOT_ADDED = "sprinkle roll wrap crisp dough crust cake cookie frosting icing salad"


def docket(workspace: Path, *words: str | Path) -> Any:
    env = {"DOCKET_KEY": str(workspace.with_name(f"{workspace.name}.pem"))} | os.environ
    command = [DOCKET, "--json", "-C", workspace, *words]
    return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE, env=env).stdout)


def tags(workspace: Path, declaration: str = "tagger") -> None:
    with gzip.open(BENCH / "foodcom-tags.jsonl.gz", "rt", encoding="utf-8") as file:
        lines = list(file)
    docket(workspace, "init")
    (workspace / "test.jsonl").write_text("".join(lines[::10]))
    (workspace / "train.jsonl").write_text("".join(line for number, line in enumerate(lines) if number % 10))
    docket(workspace, "corpus", "build", "train.jsonl", "--out", "corpus")
    # The peer's test records are outside the corpus, so all of it may train, as the peer's does.
    shipped = (Path(__file__).parent.parent / "training" / f"{declaration}.toml").read_text()
    for run, text in {"as shipped": shipped, "hold_out = false": f"hold_out = false\n{shipped}"}.items():
        (workspace / "tagger.toml").write_text(text)
        trained = docket(workspace, "train", "tagger.toml", "--corpus", "corpus", "--out", run, "--device", "cpu")
        print(f"{run}: {trained['seconds']:.0f} s", *trained["scores"][2:])
        print(*docket(workspace, "eval", run, "--cases", "test.jsonl")["scores"], sep="\n")

    tagged = docket(workspace, "recipe", "tag", "test.jsonl", "--model", run)
    truths = [json.loads(line)["tags"] for line in lines[::10]]
    given = [
        (it, tag in truth) for item, truth in zip(tagged, truths, strict=True) for tag, it in item["confidence"].items()
    ]
    for low, high in [(0, 0.5), (0.5, 0.7), (0.7, 0.9), (0.9, 1)]:
        stated, right = zip(*(pair for pair in given if low < pair[0] <= high), strict=True)
        print(f"confidence {low} to {high}: {len(right)} tags, mean {mean(stated):.2f}, right {mean(right):.2f}")
    start = time.perf_counter()
    subprocess.run([sys.executable, SHARED / "peers" / "text.py", "tags"], check=True)
    print(f"peer: {time.perf_counter() - start:.0f} s")


def words(text: str) -> list[str]:
    return [re.sub(r"(?<=..)(ies|es|s|e|y)$", "", word) for word in re.findall("[a-z]+", text.lower())]


def foods(text: str, names: set[tuple[str, ...]]) -> set[tuple[str, ...]]:
    """The longest of `names` at each place."""
    found, rest = set(), tuple(words(text))
    while rest:
        length = next((length for length in [3, 2, 1] if rest[:length] in names), 0)
        found.add(rest[:length])
        rest = rest[max(length, 1) :]
    return found - {()}


def writing(workspace: Path) -> None:
    if not (workspace / "writer").exists():
        docket(workspace, "init")
        docket(workspace, "corpus", "build", BENCH / "allrecipes.jsonl.gz", "--out", "corpus")
        docket(workspace, "train", "writer", "--corpus", "corpus", "--out", "writer")
    print(*docket(workspace, "eval", "writer")["scores"], sep="\n")

    # A second opinion, by Epicure's names and a matcher that shares nothing with the guide.
    with (BENCH / "epicure-ingredient_list.csv").open(encoding="utf-8") as file:
        names = {tuple(words(row["name"])) for row in csv.DictReader(file)}
    cases = [json.loads(line) for line in (workspace / "writer/cases/test.jsonl").read_text().splitlines()]
    results: dict[str, list[tuple[float, bool, bool]]] = {"writer": [], "real": []}
    seconds = []
    for seed, case in enumerate(cases[:: len(cases) // 300][:300]):
        lines, start = case["ingredients"], time.perf_counter()
        written = docket(workspace, "recipe", "write", "--model", "writer", "--seed", str(seed), "--", *lines)
        seconds.append(time.perf_counter() - start)
        if seed % 15 == 0:
            print(f"{case['title']}: {', '.join(written['ingredients'])}", *written["instructions"], sep="\n  ")
        allowed = set(words(" ".join([*lines, "water salt black pepper"])))
        listed = [found for line in lines if (found := foods(line, names))]
        for name, steps in {"writer": written["instructions"], "real": case["instructions"]}.items():
            said = set(words(" ".join(steps)))
            used = [any(said.intersection(food) for food in found) for found in listed]
            others = {food for food in foods(" ".join(steps), names) if not allowed.issuperset(food)}
            results[name].append((mean(used or [True]), not others, others <= foods(NOT_ADDED, names)))
    for name, rows in results.items():
        line = "by Epicure's names, {}: used {:.3f}, no other name {:.3f}, or none but things made and verbs {:.3f}"
        print(line.format(name, *map(mean, zip(*rows, strict=True))))
    print(f"recipe write: {mean(seconds):.2f} s on average")


if __name__ == "__main__":
    match sys.argv[3:]:
        case ["tags", *declaration]:
            with tempfile.TemporaryDirectory() as scratch:
                tags(Path(scratch) / "work", *declaration)
        case ["writing", folder]:
            writing(Path(folder).resolve())
        case _:
            sys.exit(__doc__)
