"""Everything that a released docket stored must open, audit and work in this one."""

import json
import subprocess
import tarfile

import pytest
from conftest import Docket
from huggingface_hub import snapshot_download

HUB = ("--hub", "hub")
TRUST = ("--trust", "docket.pub")
PACKAGES = ["model", "search", "tagger", "topics", "writer"]
RUNS = ["predictor", "ranker", "tagger", "topics", "writer"]
PANTRY = ["pasta", "garlic", "tomato"]


@pytest.fixture(params=["3238ca7"])
def old(request, binary, shared, tmp_path):
    """Runs docket in the workspace that a released commit wrote, as a second signer."""
    folder = tmp_path / "workspace"
    with tarfile.open(shared / f"released/{request.param}.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    docket = Docket(binary, folder, tmp_path / "key.pem")
    docket("key", "generate")
    docket("key", "trust")
    return docket


def test_its_ledger_and_its_hub_audit(old):
    audit = old.json("audit", *HUB, *TRUST, "--deep", "--report", "audit.html")
    assert (audit["verdict"], audit["receipts"]) == ("verified", len(list((old.folder / "receipts").iterdir())))
    assert len(audit["repos"]) == 5
    assert {tag["standing"] for repo in audit["repos"] for tag in repo["tags"]} == {"holds"}
    old("audit", *HUB, *TRUST, "--anonymous", code=3)
    for receipt in old.json("receipt", "list"):
        old("receipt", "show", receipt["id"])
    assert "quickstart/recipes" in old("status").stdout


def test_every_folder_matches_a_receipt(old):
    receipts = old.json("receipt", "list")
    folders = ["corpus", "small-corpus", "out/index/dataset", "out/index/space", "plain"]
    folders += [f"runs/{run}" for run in RUNS] + [f"out/{package}" for package in PACKAGES]
    files = {receipt["id"]: old.json("receipt", "show", receipt["id"])["statement"]["subject"] for receipt in receipts}
    for folder in folders:
        names = {
            str(path.relative_to(old.folder / folder)) for path in (old.folder / folder).rglob("*") if path.is_file()
        }
        listing = [
            key for key, subjects in files.items() if {it["name"] for it in subjects if "annotations" in it} == names
        ]
        assert listing, f"no receipt lists the files of {folder}"
        codes = [
            subprocess.run(
                [old.binary, "verify", folder, "--receipt", key, *TRUST], cwd=old.folder, check=False
            ).returncode
            for key in listing
        ]
        assert 0 in codes, folder


def test_its_releases_are_finished_and_download_whole(old, serve, tmp_path):
    for manifest in ["v1", "search"]:
        assert old.json("release", f"releases/{manifest}.toml", *HUB, "--publish")["status"] == "already_done"
    release = [it for it in old.json("receipt", "list", "quickstart/recipes") if "v1.1.0" in it["summary"]]
    hub = serve(old.folder / "hub")
    copy = snapshot_download("quickstart/recipes", revision="v1.1.0", endpoint=hub.url, local_dir=tmp_path / "copy")
    assert old.json("verify", copy, "--receipt", release[0]["id"], *TRUST)["tags"] == ["v1.1.0"]


def test_its_chains_go_on(old):
    manifest = old.folder / "releases/plain.toml"
    manifest.write_text(manifest.read_text().replace('"v1"', '"v3"').replace("apache-2.0", "cc-by-4.0"))
    old("adopt", "acme/plain", "--pull", "plain", *HUB)
    (old.folder / "plain/config.json").write_text('{"new": true}')
    old("release", manifest, *HUB, "--publish")
    old("relicense", "acme/plain", "--to", "apache-2.0", "--tag", "v4", *HUB, "--publish")
    old("delete", "acme/old", "--reason", "Done", "--keep", "copy", "--publish", "--confirm", "acme/old", *HUB)
    old("audit", *HUB, "--deep")


def test_its_corpora_runs_and_packages_answer(old):
    expected = json.loads((old.folder / "expected.json").read_text())
    find = ["recipe", "find", "--corpus", "corpus", "--ingredients", *PANTRY, "--max-missing", "any"]
    for ranker in [[], ["--ranker", "runs/ranker"], ["--ranker", "out/search"]]:
        assert old.json(*find, *ranker)["feasible"] == expected["feasible"]
    for package in PACKAGES:
        assert old.json("recipe", "check", f"out/{package}")["passed"]
    assert old.json("recipe", "check", "quickstart/recipes", *HUB)["passed"]
    for run in RUNS:
        old("eval", f"runs/{run}")
    old("export", "runs/predictor", "--out", "out/again")
    old("index", "verify", "out/index", "--corpus", "corpus")
    old("train", "ease", "--corpus", "small-corpus", "--out", "runs/ease")
    old("recipe", "complete", "--model", "out/model", *PANTRY)
    old("recipe", "neighbors", "--model", "runs/ease", "garlic")
    old("recipe", "topics", "--model", "out/topics")
    old("recipe", "search", "--model", "out/topics", "--corpus", "small-corpus", "garlic")
    old("recipe", "write", "--model", "out/writer", *PANTRY)
    (old.folder / "dish.jsonl").write_text(json.dumps({"title": "Pasta", "ingredients": PANTRY}))
    old("recipe", "tag", "--model", "out/tagger", "dish.jsonl")
