"""Times the release half beside its peers, in one run. Needs `hf` and `model_signing` on PATH, and 12 GB of disk.

python benchmarks/release.py DOCKET [verify|large|publish|relicense|ledger]...
"""

import base64
import contextlib
import hashlib
import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.serialization import load_pem_private_key

DOCKET = str(Path(sys.argv[1]).resolve())
RUNS = 5
GIB = 1 << 30
Command = list[str]


def run(command: Command) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def measure(label: str, command: Callable[[int], Command]) -> None:
    """Prints the median wall time and the peak memory of whole processes. `command` is given the run's number."""
    seconds, peaks = [], []
    for number in range(RUNS):
        words = ["/usr/bin/time", "-f", "%M", "-o", "peak", *command(number)]
        start = time.perf_counter()
        run(words)
        seconds.append(time.perf_counter() - start)
        peaks.append(int(Path("peak").read_text()) / 1000)
    spread = f"{min(seconds):.3f} to {max(seconds):.3f}"
    print(f"{label:<52} {statistics.median(seconds):7.3f} s  ({spread})  {max(peaks):5.0f} MB", flush=True)


def make_folder(name: str, sizes: list[int]) -> None:
    """A card and random binary files, 300 to a subfolder."""
    block = random.Random(1).randbytes(1 << 24)
    for number, size in enumerate(sizes):
        path = Path(name, f"part-{number // 300}", f"{number}.gz")
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("wb") as file:
            file.write(number.to_bytes(8))
            for start in range(8, size, len(block)):
                file.write(block[: size - start])
    Path(name, "README.md").write_text("---\nlicense: apache-2.0\n---\n")


def many_files() -> str:
    """Like llmmm's dataset: 2,873 files and 544 MB, in 18 tables and many small shards."""
    if not Path("many").exists():
        make_folder("many", [8_200_000] * 18 + [138_900] * 2854)
    return "many"


def large_files() -> str:
    if not Path("large").exists():
        make_folder("large", [GIB] * 4)
    return "large"


def release(folder: str, repo: str, hub: str) -> Command:
    Path("policies/any.toml").write_text("licenses = ['apache-2.0', 'cc0-1.0']\nallow = ['**']")
    entry = f"[[repos]]\nid = '{repo}'\nfolder = '{folder}'\npolicy = 'any'"
    Path("release.toml").write_text(f"tag = 'v1'\nlicense = 'apache-2.0'\n{entry}")
    return [DOCKET, "release", "release.toml", "--publish", "--hub", hub, "--json"]


def receipt_of(folder: str) -> str:
    receipt = json.loads(run(release(folder, f"bench/{folder}", "hub")))["repos"][0]["receipt"]
    return str(next(Path("receipts").glob(f"*{receipt[:12]}.json")))


def verify(folder: str, label: str) -> None:
    receipt = receipt_of(folder)
    run([DOCKET, "receipt", "export", receipt, "--out", f"{folder}.sig"])
    os.sync()
    measure(f"verify {label}: docket", lambda _: [DOCKET, "verify", folder, "--receipt", receipt, "--trust", "key.pub"])
    peer = ["model_signing", "verify", "key", folder, "--signature", f"{folder}.sig", "--public_key", "oms.pub"]
    measure(f"verify {label}: model_signing", lambda _: peer)
    size = sum(path.stat().st_size for path in Path(folder).rglob("*") if path.is_file())
    print(f"{'  SHA-256 of as many bytes in cache, on every core':<52} {size / hash_rate():7.3f} s")


def hash_rate() -> float:
    """Bytes a second, by OpenSSL."""
    block, cores = bytes(1 << 20), os.cpu_count() or 1
    start = time.perf_counter()
    with ThreadPoolExecutor(cores) as pool:
        list(pool.map(lambda _: [hashlib.sha256(block) for _ in range(1024)], range(cores)))
    return cores * GIB / (time.perf_counter() - start)


@contextlib.contextmanager
def served_hub() -> Iterator[str]:
    command = [DOCKET, "hub", "serve", "served"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        assert server.stdout
        try:
            yield server.stdout.readline().strip()
        finally:
            server.kill()


def publish() -> None:
    folder = many_files()
    with served_hub() as url:
        os.environ["HF_ENDPOINT"] = url
        measure("publish 2,873 files: docket", lambda number: release(folder, f"docket/r{number}", url))
        measure("publish 2,873 files: hf upload", lambda number: ["hf", "upload", f"peer/r{number}", folder, "."])
        measure("audit that repo", lambda _: [DOCKET, "audit", "docket/r0"])
        measure("audit that repo, --deep", lambda _: [DOCKET, "audit", "docket/r0", "--deep"])


def relicense() -> None:
    make_folder("small", [1_000_000] * 4)
    for folder, label in (("small", "4 MB"), (large_files(), "4 GiB")):
        receipt_of(folder)
        os.sync()
        command = [DOCKET, "relicense", f"bench/{folder}", "--publish", "--hub", "hub", "--to"]
        commands = [[*command, "cc0-1.0"], [*command, "apache-2.0"]] * RUNS
        measure(f"relicense a repo with {label} of weights", commands.__getitem__)


def write_chain(workspace: str, count: int, template: str) -> None:
    """Signs `count` releases of one repo, each with a tag of its own, by varying a real receipt."""
    key = load_pem_private_key(Path(os.environ["DOCKET_KEY"]).read_bytes(), None)
    assert isinstance(key, Ed25519PrivateKey)
    envelope = json.loads(Path(template).read_text())
    statement = json.loads(base64.b64decode(envelope["payload"]))
    repo = statement["predicate"]["facts"]["repo"]
    tag = repo["tags"]["v1"]
    Path(workspace, "receipts").mkdir(parents=True)
    for number in range(count):
        repo["tags"] = {f"v{number}": tag}
        payload = json.dumps(statement, separators=(",", ":")).encode()
        kind = envelope["payloadType"].encode()
        signature = key.sign(b"DSSEv1 %d %s %d %s" % (len(kind), kind, len(payload), payload))
        envelope["payload"] = base64.b64encode(payload).decode()
        envelope["signatures"][0]["sig"] = base64.b64encode(signature).decode()
        Path(workspace, "receipts", f"{number:06}.json").write_text(json.dumps(envelope))
        statement["predicate"]["previous"] = [hashlib.sha256(payload).hexdigest()]


def ledger() -> None:
    make_folder("sixteen", [1000] * 15)
    template = receipt_of("sixteen")
    commands = {}
    for count in (1_000, 10_000, 40_000):
        write_chain(f"chain-{count}", count, template)
        commands[count] = [DOCKET, "-C", f"chain-{count}", "audit", "--offline", "--trust", "../key.pub"]
    for count, command in commands.items():
        measure(f"audit --offline, {count:,} receipts of 16 files", ([command] * RUNS).__getitem__)


BENCHMARKS: dict[str, Callable[[], None]] = {
    "verify": lambda: verify(many_files(), "2,873 files, 544 MB"),
    "large": lambda: verify(large_files(), "four 1 GiB files"),
    "publish": publish,
    "relicense": relicense,
    "ledger": ledger,
}

with tempfile.TemporaryDirectory() as home:
    os.environ.update(DOCKET_KEY=f"{home}/key.pem", HF_HOME=home, HF_TOKEN="any", HF_HUB_DISABLE_XET="1")
    os.environ.update(HF_HUB_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_UPDATE_CHECK="1")
    os.mkdir(f"{home}/work")
    os.chdir(f"{home}/work")
    run([DOCKET, "init"])
    Path("key.pub").write_text(run([DOCKET, "key", "export"]))
    Path("oms.pub").write_text(run([DOCKET, "key", "export", "--oms"]))
    for name in sys.argv[2:] or BENCHMARKS:
        BENCHMARKS[name]()
