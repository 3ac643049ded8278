"""Trains the predictor beside PyTorch, in one run. Needs torch, and the completion benchmark with its peer.

python benchmarks/predictor.py DOCKET SHARED [DECLARATION]...    the declarations, on the CPU
python benchmarks/predictor.py DOCKET SHARED --gpu               three epochs of 4.65M records, beside CUDA
"""

import argparse
import json
import os
import random
import runpy
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from typing import Any

import torch

TRAINING = Path(__file__).resolve().parent.parent / "training"

parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
parser.add_argument("docket", type=lambda path: Path(path).resolve())
parser.add_argument("shared", type=lambda path: Path(path).resolve())
parser.add_argument("declarations", nargs="*", default=["predictor-reference", "predictor-quick", "predictor"])
parser.add_argument("--peer-epochs", type=int, default=24)
parser.add_argument("--gpu", action="store_true")
parser.add_argument("--records", type=int, default=4_653_430)
options = parser.parse_args()
PEER = options.shared / "peers/completion.py"
DATA = options.shared / "data/completion"


def run(*command: object) -> str:
    return subprocess.run(list(map(str, command)), check=True, stdout=subprocess.PIPE, text=True).stdout


def train(name: str, device: str) -> None:
    """Trains on every record, as the peer does, and has the peer score the export."""
    Path(f"{name}.toml").write_text("hold_out = false\n" + (TRAINING / f"{name}.toml").read_text())
    start = time.perf_counter()
    run(options.docket, "train", f"{name}.toml", "--corpus", "corpus", "--out", name, "--device", device)
    seconds = round(time.perf_counter() - start, 1)
    run(options.docket, "export", name, "--out", f"{name}-package")
    scores = json.loads(run(sys.executable, PEER, "score", f"{name}-package"))
    ours = json.loads(run(options.docket, "--json", "eval", name, "--cases", DATA / "test.jsonl.gz"))["scores"]
    print(json.dumps({"docket": name, "seconds": seconds, **scores, ours[2]["metric"]: ours[2]["value"]}), flush=True)


def train_torch(peer: dict[str, Any], names: list[str], rows: list[list[int]]) -> None:
    """The peer's model and recipe, with its batches on the card."""
    device = "cuda" if torch.cuda.is_available() else "cpu"
    start, by_size = time.perf_counter(), defaultdict(list)
    for row in rows:
        by_size[len(row)].append(row)
    batches = [batch for group in by_size.values() for batch in torch.tensor(group, device=device).split(512)]
    model = peer["Predictor"](len(names)).to(device)
    optimiser = torch.optim.AdamW(model.parameters(), 1e-3, weight_decay=0.01)
    warm_up = torch.optim.lr_scheduler.LambdaLR(optimiser, lambda step: min(1, (step + 1) / 500))
    for _ in range(3):
        for batch in random.sample(batches, len(batches)):
            shuffled = batch.gather(1, torch.rand(batch.shape, device=device).argsort(1))
            model.zero_grad()
            torch.nn.functional.cross_entropy(model(shuffled[:, 1:]), shuffled[:, 0]).backward()
            torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
            optimiser.step()
            warm_up.step()
    model = model.cpu().eval()
    peer["report"]({"pytorch": device, "seconds": round(time.perf_counter() - start, 1)}, model, names)


def on_the_gpu() -> None:
    """The benchmark's training sets, repeated to the size of llmmm's corpus."""
    peer = runpy.run_path(str(PEER))
    names, sets = peer["training_sets"]()
    rows = [sets[number % len(sets)] for number in range(options.records)]
    with Path("records.jsonl").open("w") as file:
        for number, row in enumerate(rows):
            # A repeated line names no new ingredient, and keeps the copy from being dropped as a duplicate.
            repeats = [row[0]] * (number // len(sets))
            print(json.dumps({"ingredients": [names[place] for place in row + repeats]}), file=file)
    built = run(options.docket, "--json", "corpus", "build", "records.jsonl", "--canonical", "--out", "corpus")
    assert json.loads(built)["kept"] == len(rows)
    train_torch(peer, names, rows)
    train("predictor-reference", "auto")


with tempfile.TemporaryDirectory() as home:
    os.environ["DOCKET_KEY"] = f"{home}/key.pem"
    os.mkdir(f"{home}/work")
    os.chdir(f"{home}/work")
    run(options.docket, "init")
    if options.gpu:
        on_the_gpu()
    else:
        run(options.docket, "corpus", "build", DATA / "train.jsonl.gz", "--canonical", "--out", "corpus")
        print(run(sys.executable, PEER, "train", "--epochs", options.peer_epochs), end="", flush=True)
        for declaration in options.declarations:
            train(declaration, "cpu")
