"""Runs the `sh` blocks of the README and of every page in docs/, in order, each page in one shell.

A `console` block quotes what they print. In it, `...` stands for any text, and a digest for any digest.

A new page needs no entry here if it starts from `KITCHEN`. The tables below are every way in which what runs differs
from what is shown. Run one page with `pytest interop/test_docs.py -k PAGE`.
"""

import html
import json
import os
import re
import shutil
import socket
import subprocess
import threading
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from conftest import ROOT

FENCE = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.MULTILINE | re.DOTALL)
PAGES = {path.stem: FENCE.findall(path.read_text()) for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}
NOT_SHELL = {"console", "json", "markdown", "rust", "text", "toml"}

# The lines that are not run, by how they start, and why.
NOT_RUN = {
    "cargo ": "builds docket: .ci/run and .ci/install run these",
    "DOCKET=target/release/docket .ci/web": "a step of .ci/run",
}

with socket.create_server(("127.0.0.1", 0)) as spare:
    FREE_PORT = spare.getsockname()[1]

# What a reader fills in. `last` finds it in what the page has printed so far.
FILLED_IN = {
    r"\bDIGEST\b": r"$(last 'expect \K[0-9a-f]{64}')",
    r"\bID\b": r"$(last 'head \K[0-9a-f]{64}')",
    r"\bDRAW URL\b": r"$(last 'draw receipt \K\w+') $(docket receipt show $(last 'draw receipt \K\w+') --json"
    r" | jq -r .statement.predicate.facts.links[0].url)",
    r"\bCOMMIT\b": "main",
    r"receipts/FILE\.json": "receipts/*.json",
    r"\b8080\b": str(FREE_PORT),
    r"(?<=docket links )(survey|pin|check)": "{0} --allow-loopback",
}

# These take the place of the built-in declarations, which train for minutes.
QUICK_TRAINING = {
    "predictor": "model = 'predictor'\nepochs = 1\narchitecture.d_model = 32",
    "writer": "model = 'writer'\nscored_recipes = 5\nt5 = { epochs = 1, max_tokens = 48, size.d_model = 16 }",
}

MODEL = 'cp -r "$DOCKET_MINILM" my-model\n'
RELEASED = f"""{MODEL}docket init --from my-model --repo acme/my-model
echo 'visibility = "public"' >> releases/v1.toml
docket release releases/v1.toml --publish
"""
KITCHEN = 'cp -r "$KITCHEN"/. .\n'

# What each page's reader has at the start.
START = {
    "README": MODEL,
    "releasing": MODEL + "(DOCKET_KEY=~/colleague.pem; docket key generate; docket key export > colleague.pub)",
    "auditing": f"""mkdir their-workspace; cd their-workspace; {RELEASED}
        docket key export > ../docket.pub; docket key export --oms > ../oms.pub
        docket receipt export receipts/*.json --out ../model.sig
        cd ..; unset HF_TOKEN DOCKET_KEY""",
    "relicensing": f"""{MODEL}docket init
        hf upload acme/model my-model; hf upload acme/old my-model; hf upload --type dataset acme/data my-model/README.md""",
    "local-hub": f"{MODEL}docket init --from my-model --repo acme/my-model; ln -s my-model model",
    "corpus": """cp "$DOCKET_SHARED"/data/formats/recipenlg.csv recipes.csv
        cp -r --no-preserve=mode "$DOCKET_SHARED"/data/formats/jsonld saved-pages""",
    "recipes": KITCHEN + "rm -r runs out",
    "links": KITCHEN + "docket index build --corpus corpus --out out/index",
    "leaderboard": KITCHEN
    + """printf 'ingredient,compound\\ntomato,hexanal\\nbasil,linalool\\n' > compounds.csv
        printf 'tomato,1,0\\nbasil,1,1\\nsalt,0,1\\n' > vectors.csv
        docket train ease --corpus corpus --out runs/ease
        hf upload acme/recipes out/model
        for size in L6 L12; do hf upload sentence-transformers/all-MiniLM-$size-v2 "$DOCKET_MINILM"; done""",
}

# What happens off the page, just before the line that starts so.
MEANWHILE = {
    "README": {
        "docket audit": "mkdir ../stranger; cp docket.pub ../stranger; cd ../stranger; unset HF_TOKEN DOCKET_KEY"
    },
    "releasing": {
        "docket adopt": "echo 'An edit.' | cat my-model/README.md - > ~/card; hf upload acme/my-model ~/card README.md",
        "set -eo pipefail": """sed -i s/v1.0.0/v1.1.0/ releases/v1.toml
            git init -q; git add -A; git -c user.name=CI -c user.email=ci@example.com commit -qm Release
            git clone -q . ../job; cd ../job; key=$(cat "$DOCKET_KEY"); unset DOCKET_KEY""",
        'docket release releases/v1.toml --publish --expect "$digest"': "export DOCKET_KEY_PEM=$key",
    },
}

# HF_ENDPOINT stands in for huggingface.co. A server runs in the background until its page ends.
PRELUDE = r"""
set -euo pipefail
trap 'for server in $(jobs -p); do kill $server; done' EXIT
last() { grep -oP "$1" "$HOME/transcript" | tail -n 1; }
docket() {
  if [[ ${2-} != serve ]]; then command docket "$@"; return; fi
  mkfifo "$HOME/url"
  "$(type -P docket)" "$@" > "$HOME/url" &
  read -r url < "$HOME/url"
  rm "$HOME/url"
}
docket hub serve "$HOME/hub"
export HF_ENDPOINT=$url HF_TOKEN=any
"""


def shown(page: str) -> list[str]:
    blocks = (text.replace("\\\n", "") for language, text in PAGES[page] if language == "sh")
    return [line.strip() for block in blocks for line in block.splitlines() if line.strip()]


def runnable(page: str) -> list[str]:
    return [line for line in shown(page) if not line.startswith(tuple(NOT_RUN))]


def script(page: str) -> str:
    lines = [START.get(page, KITCHEN)]
    for line in runnable(page):
        lines += [event for start, event in MEANWHILE.get(page, {}).items() if line.startswith(start)]
        for blank, value in FILLED_IN.items():
            line = re.sub(blank, lambda found, value=value: value.replace("{0}", found[0]), line)
        lines.append(line)
    return "\n".join(lines)


def unprinted(block: str, transcript: str) -> str | None:
    """The block's first line that the transcript lacks, reading both in order."""
    printed = iter(transcript.splitlines())
    for line in block.splitlines():
        pattern = re.escape(line).replace(re.escape("..."), ".*")
        pattern = re.sub(r"[0-9a-f]{12,}", "[0-9a-f]+", pattern)
        if line.strip() not in ("", "...") and not any(re.fullmatch(pattern, found) for found in printed):
            return line
    return None


def run_shell(commands: str, home: Path, binary: Path, **variables: str) -> Path:
    """Runs in a new folder, which it returns."""
    for folder in ["work", "bin"]:
        (home / folder).mkdir()
    (home / "bin/docket").symlink_to(binary)
    env = {name: value for name, value in os.environ.items() if not name.startswith("XDG_")}
    env |= {"HOME": str(home), "PATH": f"{home / 'bin'}{os.pathsep}{env['PATH']}", **variables}
    with (home / "transcript").open("a") as transcript:
        command = ["bash", "-c", f"{PRELUDE}set -v\n{commands}"]
        ended = subprocess.run(command, cwd=home / "work", env=env, stdout=transcript, stderr=transcript, check=False)
    assert ended.returncode == 0, (home / "transcript").read_text()[-3000:]
    return home / "work"


@pytest.fixture(scope="module")
def kitchen(binary: Path, tmp_path_factory: pytest.TempPathFactory) -> Iterator[Path]:
    """A workspace with a corpus whose links lead to a site on loopback, two runs and two packages."""
    home = tmp_path_factory.mktemp("kitchen")
    subprocess.run([binary, "-C", home, "corpus", "starter", "--out", "starter.jsonl", "--count", "3000"], check=True)
    recipes = [json.loads(line) for line in (home / "starter.jsonl").read_text().splitlines()]

    class Site(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            self.send_response(200)
            self.end_headers()
            self.wfile.write(html.escape(recipes[int(self.path[1:])]["title"]).encode())

        def log_message(self, format: str, *args: object) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Site) as site:
        threading.Thread(target=site.serve_forever, daemon=True).start()
        for number, recipe in enumerate(recipes):
            recipe.update(url=f"http://127.0.0.1:{site.server_port}/{number}", source="Family cookbook", license=None)
        (home / "recipes.jsonl").write_text("\n".join(map(json.dumps, recipes)))
        (home / "training").mkdir()
        for name, declaration in QUICK_TRAINING.items():
            (home / "training" / f"{name}.toml").write_text(declaration)
        commands = """mv ~/training ~/recipes.jsonl .; docket init
            docket corpus build recipes.jsonl --out corpus
            docket train training/predictor.toml --corpus corpus --out runs/predictor
            docket export runs/predictor --out out/model
            docket train ranker --corpus corpus --out runs/ranker; docket export out/model runs/ranker --out out/search"""
        yield run_shell(commands, home, binary, DOCKET_KEY=str(home / "key.pem"))
        site.shutdown()


@pytest.mark.parametrize("page", [page for page in PAGES if runnable(page)])
def test_the_commands_of_a_page_run(
    page: str, binary: Path, shared: Path, minilm: Path, tmp_path: Path, request: pytest.FixtureRequest
) -> None:
    variables = {"DOCKET_SHARED": str(shared), "DOCKET_MINILM": str(minilm), "DOCKET_KEY": str(tmp_path / "key.pem")}
    if "$KITCHEN" in script(page):
        workspace = request.getfixturevalue("kitchen")
        variables["KITCHEN"] = str(workspace)
        shutil.copy(workspace.parent / "key.pem", tmp_path)
    run_shell(script(page), tmp_path, binary, **variables)
    transcript = (tmp_path / "transcript").read_text()
    for language, block in PAGES[page]:
        if language == "console":
            assert unprinted(block, transcript) is None


def test_no_block_escapes_and_no_rule_is_stale() -> None:
    assert {language for blocks in PAGES.values() for language, _ in blocks} <= NOT_SHELL | {"sh"}
    lines = [line for page in PAGES for line in shown(page)]
    assert [start for start in NOT_RUN if not any(line.startswith(start) for line in lines)] == []
    assert [blank for blank in FILLED_IN if not any(re.search(blank, line) for line in lines)] == []
    for page, events in MEANWHILE.items():
        assert [start for start in events if not any(line.startswith(start) for line in shown(page))] == []
    assert all(runnable(page) for page in START)
    assert all(runnable(page) for page, blocks in PAGES.items() if "console" in dict(blocks))
