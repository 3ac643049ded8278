"""Fixtures for the tests that set docket against other people's tools."""

import json
import os
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent

# huggingface_hub reads these on import. They keep it from the user's token and cache, and from the real Hub.
HF_HOME = tempfile.TemporaryDirectory()
for name in [name for name in os.environ if name.startswith(("HF_", "HUGGING", "DOCKET_KEY", "DOCKET_CACHE"))]:
    del os.environ[name]
os.environ.update(
    HF_HOME=HF_HOME.name,
    HF_ENDPOINT="http://hub.invalid",
    HF_HUB_DISABLE_XET="1",
    HF_HUB_DISABLE_TELEMETRY="1",
    HF_HUB_DISABLE_UPDATE_CHECK="1",
    HF_HUB_DISABLE_PROGRESS_BARS="1",
    NO_PROXY="127.0.0.1,localhost",
    PATH=f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
)


def run_program(*command, code=0, cwd=None, env=None):
    """Runs a program and checks its exit code. `env` adds to the environment."""
    command = [str(part) for part in command]
    result = subprocess.run(command, cwd=cwd, env=os.environ | (env or {}), capture_output=True, text=True, check=False)
    assert result.returncode == code, f"{command} exited {result.returncode}\n{result.stdout}\n{result.stderr}"
    return result


@pytest.fixture(scope="session")
def run():
    return run_program


@pytest.fixture(scope="session")
def binary():
    path = Path(os.environ.get("DOCKET", ROOT / "target" / "release" / "docket")).resolve()
    assert path.is_file(), f"no docket at {path}: build it, or set DOCKET"
    return path


@pytest.fixture(scope="session")
def shared():
    path = Path(os.environ.get("DOCKET_SHARED", ROOT.parent / "shared")).resolve()
    assert path.is_dir(), f"no test data at {path}: set DOCKET_SHARED"
    return path


@pytest.fixture(scope="session")
def minilm():
    path = Path(os.environ.get("DOCKET_MINILM", "all-MiniLM-L6-v2"))
    assert path.is_dir(), "set DOCKET_MINILM to a download of sentence-transformers/all-MiniLM-L6-v2"
    return path.resolve()


@pytest.fixture(scope="session")
def t5_small():
    path = Path(os.environ.get("DOCKET_T5", "t5-small"))
    assert path.is_dir(), "set DOCKET_T5 to a download of google-t5/t5-small"
    return path.resolve()


@dataclass
class Docket:
    """Runs docket in a folder, with a signing key that is kept elsewhere."""

    binary: Path
    folder: Path
    key: Path

    def __call__(self, *args, code=0, env=None):
        env = {"DOCKET_KEY": str(self.key)} | (env or {})
        return run_program(self.binary, *args, code=code, cwd=self.folder, env=env)

    def json(self, *args, **options):
        return json.loads(self("--json", *args, **options).stdout)


@pytest.fixture
def docket(binary, tmp_path, tmp_path_factory):
    return Docket(binary, tmp_path, tmp_path_factory.mktemp("key") / "key.pem")


@dataclass
class Hub:
    """A served Hub. Each user's token is `hf_` and their name; alice belongs to the organisation acme."""

    url: str
    folder: Path
    process: subprocess.Popen

    def env(self, user="alice"):
        """Points docket or `hf` at this Hub."""
        return {"HF_ENDPOINT": self.url} | ({"HF_TOKEN": f"hf_{user}"} if user else {})

    def api(self, user="alice"):
        from huggingface_hub import HfApi

        return HfApi(endpoint=self.url, token=f"hf_{user}" if user else False)


@pytest.fixture
def serve(binary):
    """Starts `docket hub serve` on a folder, until the test ends."""
    with ExitStack() as servers:

        def start(folder):
            accounts = ["--user", "alice=hf_alice", "--user", "bob=hf_bob", "--org", "acme=alice"]
            command = [binary, "hub", "serve", folder, *accounts]
            process = servers.enter_context(subprocess.Popen(command, stdout=subprocess.PIPE, text=True))
            servers.callback(process.kill)
            url = process.stdout.readline().strip()
            assert url.startswith("http://127.0.0.1:"), "the Hub did not start"
            return Hub(url, folder, process)

        yield start


@pytest.fixture
def hub(serve, tmp_path_factory):
    return serve(tmp_path_factory.mktemp("hub"))
