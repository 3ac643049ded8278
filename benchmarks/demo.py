"""Times link checks, the index and the page's search. Needs GNU time, 10 GB of disk, and `npm ci` run in web/.

python benchmarks/demo.py DOCKET SHARED [--keep FOLDER] [--records N] [links|corpus|draw|index|page]...
"""

import argparse
import contextlib
import gzip
import html
import json
import os
import random
import shutil
import subprocess
import tempfile
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

WEB = Path(__file__).resolve().parent.parent / "web"
PORTS = range(18700, 18730)
ANSWER_SECONDS = 0.2

# llmmm's shares of records with a time and with a URL. Its share with servings is not published.
TIMED, LINKED, SERVED = 0.15, 0.49, 0.3
# The chance that a line is kept, which brings recipes to llmmm's 7.9 ingredients.
KEPT = 0.857


def docket(label: str, *words: str) -> Any:
    command = ["/usr/bin/time", "-f", "%e %U %S %M", "-o", "usage", str(OPTIONS.docket), "--json", *words]
    report = json.loads(subprocess.check_output(command))
    seconds, user, system, kilobytes = map(float, Path("usage").read_text().split())
    if label:
        print(f"{label}: {seconds:.1f} s, {user + system:.1f} s of CPU, {kilobytes / 1000:.0f} MB", flush=True)
    return report


def real(name: str) -> list[Any]:
    with gzip.open(OPTIONS.shared / "data" / "bench" / f"{name}.jsonl.gz", "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def url(number: int) -> str:
    return f"http://127.0.0.1:{PORTS[number % len(PORTS)]}/recipe/{number}"


def title(number: int) -> str:
    return str(RECIPES[number % len(RECIPES)]["title"])


class Site(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        time.sleep(ANSWER_SECONDS)
        page = f"<h1>{html.escape(title(int(self.path.split('/')[-1])))}</h1>" + "<p>Stir <b>well</b>.</p>" * 4000
        self.send_response(200)
        self.end_headers()
        self.wfile.write(page.encode())

    def log_message(self, format: str, *args: object) -> None:
        pass


def links() -> None:
    Path("links.jsonl").write_text("\n".join(json.dumps({"url": url(n), "title": title(n)}) for n in range(300)))
    docket("links check, 300 links on 30 hosts", "links", "check", "links.jsonl", "--allow-loopback")


def corpus() -> None:
    """Allrecipes many times over, each copy with some lines dropped and one taken from another recipe."""
    rng = random.Random(0)
    minutes = [recipe["total_minutes"] for recipe in real("foodcom-tags")]
    servings = [recipe["servings"] for recipe in real("foodcom-tags-sweet")]
    with open("recipes.jsonl", "w", encoding="utf-8") as file:
        for number in range(OPTIONS.records):
            lines = [line for line in RECIPES[number % len(RECIPES)]["ingredients"] if rng.random() < KEPT]
            record = {
                "id": number,
                "title": title(number),
                "ingredients": [*lines, rng.choice(rng.choice(RECIPES)["ingredients"])],
                "total_minutes": rng.choice(minutes) if rng.random() < TIMED else None,
                "servings": rng.choice(servings) if rng.random() < SERVED else None,
                "url": url(number) if rng.random() < LINKED else None,
                "source": f"site {number * 30 // OPTIONS.records}",
            }
            print(json.dumps(record), file=file)
    names = str(OPTIONS.shared / "data/bench/epicure-ingredient_list.csv")
    docket("corpus build", "corpus", "build", "recipes.jsonl", "--vocabulary", names, "--out", "corpus")
    os.remove("recipes.jsonl")
    docket("", "corpus", "starter", "--out", "starter.jsonl")
    docket("", "corpus", "build", "starter.jsonl", "--out", "starter")
    docket("", "train", "training/ranker.toml", "--corpus", "starter", "--out", "ranker")


def build(label: str) -> Any:
    shutil.rmtree("index", ignore_errors=True)
    return docket(label, "index", "build", "--corpus", "corpus", "--ranker", "ranker", "--out", "index")


def draw() -> None:
    build("index build, before any draw")
    docket("links check of the index", "links", "check", "index", "--allow-loopback")


def index() -> None:
    built = build("index build, with card links")
    records, dataset = built["records"], Path("index/dataset")
    print(f"{records} records of {built['slots'] / records:.2f} ingredients; links: {built['links']}")
    sizes = {
        "search download": [dataset / "index/search.bin.gz", dataset / "dataset-manifest.json"],
        "llmmm's seven arrays": list(dataset.glob("index/*.[uf][0-9]*.gz")),
    }
    for name, files in sizes.items():
        print(f"{name}: {sum(file.stat().st_size for file in files) / records:.2f} bytes a record")


def page() -> None:
    subprocess.run(["node", WEB / "test/bench.js", "index"], env={**os.environ, "DOCKET": OPTIONS.docket}, check=True)


STEPS = {step.__name__: step for step in [links, corpus, draw, index, page]}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("docket", type=os.path.abspath)
parser.add_argument("shared", type=lambda text: Path(text).resolve())
parser.add_argument("--keep", help="work in this folder, so that later steps can be run again")
parser.add_argument("--records", type=int, default=4_653_430)
parser.add_argument("steps", nargs="*")
OPTIONS = parser.parse_intermixed_args()
RECIPES = real("allrecipes")

for port in PORTS:
    threading.Thread(target=ThreadingHTTPServer(("127.0.0.1", port), Site).serve_forever, daemon=True).start()
with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(OPTIONS.keep or scratch):
    os.environ["DOCKET_KEY"] = os.path.abspath("key.pem")
    if not Path("key.pem").exists():
        docket("", "key", "generate")
    for name in OPTIONS.steps or STEPS:
        STEPS[name]()
