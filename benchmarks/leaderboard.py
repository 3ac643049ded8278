"""Trains the sixteen models on the frozen completion benchmark, and ranks them on its test cases.

python benchmarks/leaderboard.py DOCKET SHARED WORKSPACE

The same command resumes in WORKSPACE. The text model comes from the Hub.
"""

import json
import os
import resource
import subprocess
import sys
import time
from pathlib import Path

DOCKET, SHARED, WORKSPACE = (Path(argument).resolve() for argument in sys.argv[1:4])


def docket(*words: str | Path) -> str:
    env = os.environ | {"DOCKET_KEY": str(WORKSPACE.with_name(f"{WORKSPACE.name}.pem"))}
    command = [DOCKET, "-C", WORKSPACE, *words]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, env=env).stdout


def timed(label: str, *words: str | Path) -> str:
    def cpu_seconds() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    start, spent = time.perf_counter(), cpu_seconds()
    output = docket(*words)
    print(f"{label}: {time.perf_counter() - start:.0f} s, {cpu_seconds() - spent:.0f} s of CPU", flush=True)
    return output


def main() -> None:
    completion = SHARED / "data" / "completion"
    if not (WORKSPACE / "corpus").exists():
        docket("init")
        docket("corpus", "build", completion / "train.jsonl.gz", "--canonical", "--min-count", "1", "--out", "corpus")
    tables = sorted((SHARED / "data" / "bench").glob("ahn-*.tsv"))
    options = ["--corpus", "corpus", "--out", "runs", "--no-hold-out", "--device", "cpu", "--chemistry"]
    runs = json.loads(timed("experiment", "--json", "experiment", "leaderboard", *options, *tables))["runs"]
    seconds = sum(run["seconds"] for run in runs if not Path(run["run"]).name.startswith("predictor"))
    print(f"the models other than the predictor: {seconds:.0f} s")
    cases = [completion / "test.jsonl.gz", completion / "test-two-given.jsonl.gz"]
    print(timed("leaderboard", "leaderboard", "runs", "--out", f"board-{time.time_ns()}", "--cases", *cases))


if __name__ == "__main__":
    main()
