"""The readers on files as they were published, and the finder against a plain reading of the ranker's definition."""

import json
import math
import random
import sqlite3
from collections import Counter

import numpy as np
import pytest
from safetensors.numpy import load_file


@pytest.mark.parametrize(
    ("name", "count", "title", "expected"),
    [
        ("recipenlg.csv", 49, "Creamy Corn", (6, 1, 0)),
        ("foodcom-RAW_recipes.csv", 150, "orange bbq chicken with grilled vegetables", (8, 7, 0)),
        ("foodcom-recipes-r-vectors.csv", 100, "Granatkroketten (German Shrimp Croquettes)", (11, 7, 13)),
        ("eightportions-recipes_raw_nosource_fn.json", 34, "Grammie Hamblet's Deviled Crab", (11, 1, 0)),
        ("jsonld", 60, None, None),
    ],
)
def test_published_formats(docket, shared, name, count, title, expected):
    docket("key", "generate")
    built = docket.json("corpus", "build", shared / "data" / "formats" / name, "--canonical", "--out", "corpus")
    assert built["read"] == count
    assert set(built["reasons"]) <= {"no_ingredients"}
    assert built["kept"] >= 0.9 * count
    catalog = sqlite3.connect(docket.folder / "corpus" / "catalog.sqlite")
    # Seven of the pages state no steps.
    incomplete = catalog.execute("SELECT count(*) FROM recipes WHERE title IS NULL OR steps = '[]'").fetchone()
    assert incomplete == (7 if name == "jsonld" else 0,)
    if title:
        lists = catalog.execute("SELECT lines, steps, quantities FROM recipes WHERE title = ?", [title]).fetchone()
        assert tuple(len(json.loads(items)) for items in lists) == expected


def features(pantry, recipe, idf, minutes, budget):
    def size(count):
        return math.log1p(count) / math.log1p(1790)

    def weight(names):
        return sum(idf[name] for name in names)

    both, either, missing = pantry & recipe, pantry | recipe, recipe - pantry
    used = min(minutes, budget) / budget if minutes and budget else None
    return [
        *(size(len(names)) for names in [both, missing, recipe, pantry]),
        *(len(both) / len(names) for names in [recipe, pantry, either]),
        *(weight(both) / weight(names) for names in [recipe, pantry, either]),
        *[len(missing) / len(recipe), 1 - len(both) / len(pantry), pantry == recipe, not missing],
        *[bool(minutes), bool(budget), math.log1p(min(minutes or 0, 10080)) / math.log(10081)],
        *([used, 1 - used, minutes <= budget] if used else [0, 0, 0]),
    ]


def test_scores_are_those_of_the_published_definition(docket):
    rng = random.Random(0)
    names = [f"name_{number}" for number in range(60)]
    recipes = [
        (frozenset(rng.choices(names, range(60, 0, -1), k=rng.randint(2, 9))), rng.choice([None, 10, 45, 20000]))
        for _ in range(3000)
    ]
    records = [{"id": i, "ingredients": sorted(row), "total_minutes": time} for i, (row, time) in enumerate(recipes)]
    (docket.folder / "recipes.jsonl").write_text("\n".join(map(json.dumps, records)))
    (docket.folder / "ranker.toml").write_text("model = 'ranker'\nmin_steps = 100\nlive_queries = 200")
    docket("key", "generate")
    docket("corpus", "build", "recipes.jsonl", "--canonical", "--out", "corpus")
    docket("train", "ranker.toml", "--corpus", "corpus", "--out", "run", "--device", "cpu")

    tensors = load_file(docket.folder / "run" / "recipe_policies" / "reinforce" / "recipe_ranker.safetensors")
    counts = Counter(name for row, _ in recipes for name in row)
    idf = {name: 1 + math.log((1 + len(recipes)) / (1 + count)) for name, count in counts.items()}

    def learned(f):
        hidden = np.tanh(tensors["network.0.weight"] @ (f * tensors["feature_mask"]) + tensors["network.0.bias"])
        return (tensors["network.2.weight"] @ hidden + tensors["network.2.bias"]).item()

    def heuristic(f):
        return 3 * f[9] + 2 * f[6] + 0.25 * (f[4] + f[5]) - 0.5 * f[10] + 0.1 * f[13] + 0.025 * f[18]

    for policy, score in [("reinforce", learned), ("heuristic", heuristic)]:
        for budget in [None, 60] * 3:
            pantry = set(rng.sample(sorted(idf), rng.randint(3, 25)))
            limit = ["--max-total-minutes", budget] if budget else []
            options = ["--corpus", "corpus", "--ranker", "run", "--policy", policy, *limit]
            answer = docket.json("recipe", "find", *options, "--ingredients", *pantry)
            close = [(row, time) for row, time in recipes if row & pantry and len(row - pantry) <= 2]
            feasible = [(row, time) for row, time in close if not budget or (time and time <= budget)]
            scored = sorted(
                (score(np.array(features(pantry, row, idf, time, budget))), sorted(row)) for row, time in feasible
            )
            best = sorted({tuple(row): value for value, row in scored}.values(), reverse=True)[:10]
            assert answer["feasible"] == len(feasible) > 0
            assert [found["score"] for found in answer["recipes"]] == pytest.approx(best, abs=1e-4)
