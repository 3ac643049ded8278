"""Whether the tagger's diet and time tags are borne out by real recipes.

python benchmarks/tag_claims.py DOCKET SHARED WORKSPACE     trains each tagger that WORKSPACE lacks
"""

import gzip
import json
import re
import sys
from collections import Counter
from pathlib import Path
from statistics import mean
from typing import Any

from text import BENCH, docket

Recipe = dict[str, Any]

# Model-labelled, and written apart from docket's food table.
TREE_NUTS = (
    "almond|walnut|pecan|cashew|pistachio|hazelnut|filbert|macadamia|brazil nut|pine ?nut|marzipan|praline|nutella"
)
PEANUT = "peanut|groundnut"
SOY = "soy|soya|soybean|tofu|miso|tempeh|edamame|tamari|shoyu|teriyaki|hoisin"
DAIRY = (
    "milk|buttermilk|butter|cream|cheese|yogh?urt|ghee|whey|half.and.half|crème fraîche|mascarpone|ricotta|parmesan|"
    "parmigiano|pecorino|mozzarella|cheddar|feta|gruy[eè]re|brie|gorgonzola"
)
EGG = "egg|yolk|mayonnaise|meringue"
WHEAT = (
    "flour|wheat|bread|breadcrumb|panko|baguette|brioche|pita|pasta|spaghetti|linguine|penne|orzo|macaroni|couscous|"
    "bulgur|semolina|farro|barley|rye|phyllo|puff pastry|graham cracker"
)
MEAT = (
    "beef|veal|pork|bacon|ham|prosciutto|pancetta|guanciale|chorizo|salami|sausage|lamb|chicken|turkey|duck|venison|"
    "rabbit|lard|gelatin"
)
SHELLFISH = "shrimp|prawn|crab|crabmeat|lobster|clam|mussel|oyster|scallop|squid"
FISH = "fish|anchov(?:y|ie)|salmon|tuna|cod|halibut|trout|sardine|bass|snapper|swordfish|bonito|worcestershire"
CONTRADICTIONS = {
    "peanut free": PEANUT,
    "tree nut free": TREE_NUTS,
    "soy free": SOY,
    "dairy free": DAIRY,
    "wheat/gluten-free": WHEAT,
    "pescatarian": MEAT,
    "vegetarian": f"{MEAT}|{FISH}|{SHELLFISH}",
    "vegan": f"{MEAT}|{FISH}|{SHELLFISH}|{DAIRY}|{EGG}|honey",
    "kosher": f"pork|bacon|ham|prosciutto|pancetta|lard|{SHELLFISH}",
}
# Each keeps its first word, so that almond milk is still almond.
LOOKALIKES = re.compile(
    r"\b(coconut|almond|soy|rice|oat|hemp|peanut|nut|cashew|cocoa|apple|chickpea|garbanzo|corn|potato|tapioca|sorghum|"
    r"buckwheat|millet|quinoa|teff|hazelnut|seed)[ -](?:milk|cream|butter|flour|yogurt)\b|cream of (?:tartar|coconut)|"
    r"butter (?:lettuce|bean)|oyster mushroom|(?:gluten-free|vegan|nondairy|non-dairy|dairy-free)[^,]*"
)


def contradiction(tag: str, recipe: Recipe) -> str | None:
    pattern = re.compile(rf"\b(?:{CONTRADICTIONS[tag]})s?\b")
    lines: list[str] = recipe["ingredients"]
    return next((line for line in lines if pattern.search(LOOKALIKES.sub(r"\1", line.lower()))), None)


def trained(workspace: Path, name: str) -> str:
    if not (workspace / name).exists():
        docket(workspace, "corpus", "build", BENCH / f"{name}.jsonl.gz", "--out", f"{name}-corpus")
        docket(workspace, "train", "tagger", "--corpus", f"{name}-corpus", "--out", name, "--device", "cpu")
    return name


def held_out(workspace: Path, run: str) -> list[Recipe]:
    return [json.loads(line) for line in (workspace / run / "cases/test.jsonl").read_text().splitlines()]


def tags(workspace: Path, run: str, recipes: list[Recipe]) -> list[list[str]]:
    (workspace / "asked.jsonl").write_text("\n".join(map(json.dumps, recipes)))
    return [item["tags"] for item in docket(workspace, "recipe", "tag", "asked.jsonl", "--model", run)]


def jaccard(recipes: list[Recipe], given: list[list[str]]) -> float:
    pairs = [(set(recipe["tags"]), set(own)) for recipe, own in zip(recipes, given, strict=True)]
    return mean(len(truth & own) / len(truth | own) for truth, own in pairs)


def diets(workspace: Path) -> None:
    run = trained(workspace, "epicurious")
    recipes = held_out(workspace, run)
    given = tags(workspace, run, recipes)
    pairs = zip(recipes, given, strict=True)
    claims = [(tag.lower(), recipe) for recipe, own in pairs for tag in own if tag.lower() in CONTRADICTIONS]
    false = [(tag, line) for tag, recipe in claims if (line := contradiction(tag, recipe))]
    print(f"{len(recipes)} recipes: {len(false)} of {len(claims)} diet tags contradict a line", *false[:20], sep="\n  ")
    print(f"Jaccard of the tags given: {jaccard(recipes, given):.3f}")


def missing_fields(workspace: Path) -> None:
    run = trained(workspace, "foodcom-tags")
    with gzip.open(BENCH / "epicurious.jsonl.gz", "rt", encoding="utf-8") as file:
        timeless = [json.loads(line) for line in file]
    counts = Counter(tag for own in tags(workspace, run, timeless) for tag in own if re.search("minutes|hours", tag))
    print(f"time tags for {len(timeless)} recipes with no time: {dict(counts)}")

    recipes = held_out(workspace, run)
    whole = tags(workspace, run, recipes)
    print(f"{len(recipes)} whole recipes: Jaccard {jaccard(recipes, whole):.3f}")
    for field in ["total_minutes", "instructions", "title"]:
        given = tags(workspace, run, [recipe | {field: None} for recipe in recipes])
        gains = Counter(tag for own in given for tag in own)
        gains.subtract(tag for own in whole for tag in own)
        print(f"without {field}: Jaccard {jaccard(recipes, given):.3f}; given more often: {gains.most_common(3)}")


if __name__ == "__main__":
    folder = Path(sys.argv[3]).resolve()
    if not folder.exists():
        docket(folder, "init")
    diets(folder)
    missing_fields(folder)
