"""Times every command, in a terminal and with --json, on small inputs and on ten times the usual, and prints a table.

python benchmarks/commands.py DOCKET SHARED [--size small|large] [--browser]

Needs GNU time, `hf` and `model_signing` on PATH, and 10 GB of disk. `--browser` then runs demo.py at the same sizes.
"""

import argparse
import contextlib
import gzip
import html
import json
import os
import pty
import random
import re
import signal
import subprocess
import sys
import tempfile
import termios
import threading
import time
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import cycle, islice, pairwise
from pathlib import Path
from typing import Any


@dataclass
class Size:
    recipes: int
    megabytes: int
    releases: int


# The usual is taken to be 40,000 recipes, and a model of 90 MB with 10 releases behind it.
SIZES = {"small": Size(4_000, 9, 2), "large": Size(400_000, 900, 100)}
# None of these was used to tune the lexicon.
SOURCES = ["epicurious", "foodnetwork", "williams-sonoma"]


@dataclass
class Step:
    """`command` follows `docket`. `before` prepares for it and is not timed. All three are shell."""

    command: str
    peer: str = ""
    before: str = ""


# In order, in one workspace. To time another command, add a line.
STEPS = [
    Step("key generate"),
    Step("init --from model --repo acme/model"),
    Step("key export"),
    Step("key trust key.pub", before="docket key export > key.pub; docket key export --oms > oms.pub"),
    Step("license cc-by-4.0"),
    Step("policy dataset"),
    Step("schema manifest.v1"),
    Step("completions bash"),
    Step("hub serve another-hub"),
    Step("release releases/v1.toml", before="echo \"visibility = 'public'\" >> releases/v1.toml"),
    Step("release releases/v1.toml --publish", "hf upload peer/model model"),
    Step("receipt export receipts/*.json --out model.sig"),
    Step("receipt show receipts/*.json"),
    Step(
        "verify model --receipt receipts/*.json --trust key.pub",
        "model_signing verify key model --signature model.sig --public_key oms.pub",
    ),
    Step("audit acme/model --trust key.pub", before="bash more-releases.sh"),
    Step("audit acme/model --deep --report audit.html"),
    Step("receipt list"),
    Step("status"),
    Step(
        "adopt peer/model --pull pulled", "hf download peer/model --local-dir downloaded", "hf upload peer/model model"
    ),
    Step("relicense peer/model --to cc-by-4.0 --publish", before="rm -rf pulled downloaded"),
    Step("delete peer/model --reason old --publish --confirm peer/model"),
    Step("receipt import $SHARED/data/llmmm-receipts/*.json"),
    Step("bundle pack", "tar -czf peer.tar.gz model", """echo '{"data_files": ["model"]}' > workspace.json"""),
    Step("bundle verify"),
    Step("bundle restore", "tar -xzf peer.tar.gz", "rm -r model"),
    Step("corpus starter --out starter.jsonl --count $RECIPES", before="rm -rf model bundles peer.tar.gz"),
    Step("corpus match ../lines.txt"),
    Step("corpus build ../recipes.jsonl --out corpus"),
    Step("train predictor.toml --corpus corpus --out predictor --device cpu"),
    Step("train ranker --corpus corpus --out ranker --device cpu"),
    Step("experiment pair.toml --corpus corpus --out board"),
    Step("eval predictor"),
    Step("leaderboard board --out scores"),
    Step("export predictor --out package"),
    Step("recipe check package"),
    Step("recipe complete --model package tomato basil"),
    Step("recipe find --corpus corpus --ranker ranker --ingredients tomato basil garlic --staples"),
    Step("train topics --corpus corpus --out topics"),
    Step("recipe search tomato basil --model topics --corpus corpus"),
    Step("recipe search chicken chocolate --model topics --corpus corpus --top 10"),
    Step("recipe topics --model topics"),
    Step("recipe explain tomato basil --model board"),
    Step("recipe neighbors tomato --model board"),
    Step(
        "train tagger --corpus text --out tagger",
        before="head -n $((RECIPES / 100 + 200)) ../recipes.jsonl > text.jsonl; docket corpus build text.jsonl --out text",
    ),
    Step("train writer.toml --corpus text --out writer --device cpu"),
    Step("recipe tag text.jsonl --model tagger"),
    Step("recipe write --model writer tomato basil"),
    Step("index build --corpus corpus --ranker ranker --out index"),
    Step("index verify index --corpus corpus"),
    Step("demo serve index"),
    Step("authorise index --all --statement Benchmark"),
    Step("links survey index --allow-loopback"),
    Step("links pin index --allow-loopback"),
    Step("links check index --allow-loopback"),
    Step(
        "links overrule $(cat draw) --opened --reason Seen",
        before="docket links check index --allow-loopback --json | jq -r '.receipt, .links[0].url' > draw",
    ),
    Step("key rotate ../next.pem"),
    Step("key revoke key.pub"),
    Step("quickstart tour"),
]

FILES = {
    "predictor.toml": "model = 'predictor'\nepochs = 1\narchitecture = { d_model = 64, n_layers = 1 }",
    "writer.toml": """model = 'writer'
        scored_recipes = 5
        t5 = { epochs = 1, max_tokens = 32, size = { vocabulary = 500, d_model = 32, decoder_layers = 1 } }""",
    "pair.toml": "models = ['ease', 'svd-ppmi']\nseeds = [1]",
    "model/README.md": "---\nlicense: apache-2.0\n---\n",
    "more-releases.sh": """set -e; for n in $(seq 2 $RELEASES); do
        sed s/v1.0.0/v$n/ releases/v1.toml > releases/next.toml; docket release releases/next.toml --publish; done""",
}


@dataclass
class Usage:
    seconds: float
    megabytes: float
    # The longest time for which the screen did not change.
    silence: float


def measure(command: str, in_terminal: bool) -> Usage:
    """Of one whole process. A server is timed up to its first line."""
    screen, device = pty.openpty() if in_terminal else os.pipe()
    if in_terminal:
        termios.tcsetwinsize(device, (40, 120))
    words = ["bash", "-c", f"exec /usr/bin/time -q -f %M -o ../peak {command}"]
    changes, output, is_server = [time.perf_counter()], b"", " serve " in command
    with subprocess.Popen(words, stdin=subprocess.DEVNULL, stdout=device, stderr=device, process_group=0) as process:
        os.close(device)
        # A terminal reports its end as an error.
        with contextlib.suppress(OSError):
            while piece := os.read(screen, 1 << 16):
                changes.append(time.perf_counter())
                output = output[-2000:] + piece
                if is_server:
                    os.killpg(process.pid, signal.SIGINT)
                    break
        changes.append(time.perf_counter())
    os.close(screen)
    if process.returncode != 0 and not (is_server and b"http://" in output):
        sys.exit(f"{command} exited {process.returncode}:\n{output.decode(errors='replace')}")
    silence = max(later - earlier for earlier, later in pairwise(changes))
    return Usage(changes[-1] - changes[0], int(Path("../peak").read_text()) / 1000, silence)


def measure_warm(size: Size, command: str, in_terminal: bool) -> Usage:
    """A virtual machine is slow to fill memory that has lain free, which would count against whoever goes first."""
    with tempfile.TemporaryFile(dir=".") as file:
        file.writelines(bytes(1_000_000) for _ in range(3 * size.megabytes))
    return measure(command, in_terminal)


def write_recipes(count: int, site: str) -> None:
    """Real recipes over and over, each copy with one line from another."""
    rng = random.Random(1)
    with open("recipes.jsonl", "w", encoding="utf-8") as file, open("lines.txt", "w", encoding="utf-8") as lines:
        for number, recipe in enumerate(islice(cycle(REAL), count)):
            extra = rng.choice(rng.choice(REAL)["ingredients"])
            changed = {"id": number, "ingredients": [*recipe["ingredients"], extra], "url": f"{site}/{number}"}
            print(json.dumps(recipe | changed | {"license": None}), file=file)
            print(extra, file=lines)


class Site(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        self.send_response(200)
        self.end_headers()
        self.wfile.write(html.escape(REAL[int(self.path[1:]) % len(REAL)]["title"]).encode())

    def log_message(self, format: str, *args: object) -> None:
        pass


@contextlib.contextmanager
def workspace(size: Size) -> Iterator[None]:
    """A new one, with a model of random bytes, a Hub in another process, and no key yet."""
    with tempfile.TemporaryDirectory(dir=".") as work, contextlib.chdir(work):
        Path("model").mkdir()
        for name, text in FILES.items():
            Path(name).write_text(text)
        for shard in range(3):
            Path(f"model/shard-{shard}.bin").write_bytes(os.urandom(size.megabytes * 1_000_000 // 3))
        for key in Path("..").glob("*.pem"):
            key.unlink()
        serve = ["docket", "hub", "serve", "hub"]
        with subprocess.Popen(serve, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as hub:
            try:
                assert hub.stdout
                os.environ["HF_ENDPOINT"] = hub.stdout.readline().strip()
                yield
            finally:
                hub.terminate()


def run_steps(size: Size, in_terminal: bool) -> list[tuple[Usage, Usage | None]]:
    """Each step's usage, and in a terminal its peer's."""
    os.environ.update(RECIPES=str(size.recipes), RELEASES=str(size.releases))
    usages = []
    with workspace(size):
        for step in STEPS:
            subprocess.run(["bash", "-ec", step.before], check=True, capture_output=True)
            timer = partial(measure_warm, size) if step.peer else measure
            usage = timer(f"docket {step.command}{'' if in_terminal else ' --json'}", in_terminal)
            usages.append((usage, timer(step.peer, in_terminal) if step.peer and in_terminal else None))
            print(f"{usage.seconds:6.2f} s  {step.command}", file=sys.stderr)
    return usages


def subcommands(words: list[str]) -> Iterator[str]:
    """Every command that the binary has under `words`."""
    listed = subprocess.check_output(["docket", *words, "--help"], text=True).partition("Commands:\n")[2]
    names = [name for name in re.findall(r"^  (\S+)", listed.partition("\n\n")[0], re.MULTILINE) if name != "help"]
    if not names:
        yield " ".join(words)
    for name in names:
        yield from subcommands([*words, name])


def label(step: Step) -> str:
    """The command's name, and what tells it from another step of that name."""
    name = next(name for name in COMMANDS if f"{step.command} ".startswith(f"{name} "))
    model = [step.command.split()[1].removesuffix(".toml")] if name == "train" else []
    return " ".join([name, *model, *re.findall(r"--publish|--deep|--pull|--top", step.command)])


def print_table(columns: dict[str, list[list[tuple[Usage, Usage | None]]]]) -> None:
    headings = [f"{size.capitalize()}: terminal, `--json` (s) | MB" for size in columns]
    print(f"| Command | {' | '.join(headings)} | Peer, {', '.join(columns)} |\n|---|{'--:|--:|' * len(columns)}---|")
    for row, step in enumerate(STEPS):
        cells, peers = [], []
        for in_terminal, with_json in columns.values():
            (shown, peer), (piped, _) = in_terminal[row], with_json[row]
            cells += [f"{shown.seconds:.2f}, {piped.seconds:.2f}", f"{max(shown.megabytes, piped.megabytes):.0f}"]
            peers += [f"{peer.seconds:.2f} s in {peer.megabytes:.0f} MB"] if peer else []
        peer_cell = f"`{' '.join(step.peer.split()[:2])}` {', '.join(peers)}" if peers else ""
        print(f"| `{label(step)}` | {' | '.join(cells)} | {peer_cell} |")
    waits = [
        (usage.silence, label(step)) for run, _ in columns.values() for (usage, _), step in zip(run, STEPS, strict=True)
    ]
    print("\nThe terminal stood still for at most {:.1f} s, in `{}`.".format(*max(waits)), flush=True)


def real_recipes(name: str) -> list[Any]:
    with gzip.open(OPTIONS.shared / "data" / "bench" / f"{name}.jsonl.gz", "rt", encoding="utf-8") as lines:
        return [recipe for recipe in map(json.loads, lines) if recipe["title"] and recipe["ingredients"]]


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("docket", type=lambda text: Path(text).resolve())
parser.add_argument("shared", type=lambda text: Path(text).resolve())
parser.add_argument("--size", choices=SIZES, action="append", help="default: both")
parser.add_argument("--browser", action="store_true")
OPTIONS = parser.parse_args()
CHOSEN = {name: SIZES[name] for name in OPTIONS.size or SIZES}
DEMO = Path(__file__).resolve().with_name("demo.py")
REAL = [recipe for name in SOURCES for recipe in real_recipes(name)]
random.Random(0).shuffle(REAL)

site = ThreadingHTTPServer(("127.0.0.1", 0), Site)
threading.Thread(target=site.serve_forever, daemon=True).start()
with tempfile.TemporaryDirectory() as home, contextlib.chdir(home):
    os.symlink(OPTIONS.docket, "docket")
    os.environ.pop("DOCKET_KEY_PEM", None)
    os.environ.update(PATH=f"{home}{os.pathsep}{os.environ['PATH']}", SHARED=str(OPTIONS.shared), TERM="xterm")
    os.environ.update(DOCKET_KEY=f"{home}/key.pem", HF_HOME=home, HF_TOKEN="any", HF_HUB_DISABLE_XET="1")
    os.environ.update(HF_HUB_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_UPDATE_CHECK="1", DOCKET_CACHE="cache")
    COMMANDS = list(subcommands([]))
    results = {}
    for name, size in CHOSEN.items():
        write_recipes(size.recipes, f"http://127.0.0.1:{site.server_port}")
        results[name] = [run_steps(size, in_terminal) for in_terminal in (True, False)]
    print_table(results)
    for command in COMMANDS:
        if not any(label(step).startswith(command) for step in STEPS):
            print(f"Not timed: `{command}`.")
    for size in CHOSEN.values() if OPTIONS.browser else []:
        print(f"\nIn the browser, {size.recipes:,} records:", flush=True)
        demo = [sys.executable, str(DEMO), str(OPTIONS.docket), str(OPTIONS.shared), f"--records={size.recipes}"]
        subprocess.run([*demo, "corpus", "index", "page"], check=True)
