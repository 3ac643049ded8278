"""Releases and receipts, as other people's tools and real files meet them."""

import base64
import json
import re
import shutil
from pathlib import Path

import jsonschema
import yaml
from conftest import ROOT
from huggingface_hub import snapshot_download

LICENSE_KEYS = ("license", "license_name", "license_link")


def files_of(folder):
    paths = (path.relative_to(folder) for path in Path(folder).rglob("*") if path.is_file())
    return {str(path): (Path(folder) / path).read_bytes() for path in paths if not path.parts[0].startswith(".")}


def statement_of(receipt):
    return json.loads(base64.b64decode(json.loads(receipt.read_text())["payload"]))


def test_a_real_model_comes_back_byte_for_byte(docket, hub, minilm, run, tmp_path):
    docket("init", "--from", minilm, "--repo", "acme/minilm")
    digest = docket.json("release", "releases/v1.toml", env=hub.env())["digest"]
    docket("release", "releases/v1.toml", "--publish", "--expect", digest, env=hub.env())
    (receipt,) = (tmp_path / "receipts").iterdir()
    public_key = tmp_path / "key.pub"
    public_key.write_text(docket("key", "export").stdout)

    for place in ({"cache_dir": tmp_path / "cache"}, {"local_dir": tmp_path / "copy"}):
        folder = snapshot_download("acme/minilm", revision="v1.0.0", endpoint=hub.url, token="hf_alice", **place)
        assert files_of(folder) == files_of(minilm)
        docket("verify", folder, "--receipt", receipt, "--trust", public_key)

    cosign = ["cosign", "verify-blob-attestation", "--key", public_key, "--insecure-ignore-tlog"]
    cosign += ["--signature", receipt, "--type", "urn:docket:release:v1"]
    run(*cosign, minilm / "model.safetensors")
    run(*cosign, public_key, code=1)


def test_a_predictor_of_real_recipes_beats_popularity_and_passes_its_audit(docket, shared, tmp_path):
    docket("quickstart", "real", "--corpus", shared / "data/bench/epicurious.jsonl.gz")
    scores = docket.json("-C", "real", "eval", "runs/predictor")["scores"]
    score = next(score for score in scores if (score["cases"], score["metric"]) == ("test", "recall@10"))
    assert score["value"] > score["controls"]["popularity"] + 0.1
    docket("-C", "real", "audit", "--hub", "hub", "--deep")
    for receipt in (tmp_path / "real/receipts").iterdir():
        assert not re.search(f"{tmp_path}|{shared}", json.dumps(statement_of(receipt)))


def test_the_example_ledger_fits_the_published_schemas():
    receipts = list((ROOT / "receipts").glob("*.json"))
    assert receipts
    for receipt in receipts:
        statement = statement_of(receipt)
        _, _, kind, version = statement["predicateType"].split(":")
        for name, value in (("envelope.v1", json.loads(receipt.read_text())), (f"receipt-{kind}.{version}", statement)):
            jsonschema.validate(value, json.loads((ROOT / f"schemas/{name}.json").read_text()))


def split_card(card):
    """Its metadata, and its bytes with the top-level licence entries cut out."""
    match = re.match(rb"(?s)((?:\xef\xbb\xbf)?\s*--- *\r?\n)(.*?)((?m:^)---.*)", card)
    if not match:
        return {}, card
    entry = rb"(?m)^(license(_name|_link)?:[^#\r\n]*(\r?\n( +|- ).*?(?=\r?\n))*|\{\})(\r?\n)?"
    return yaml.safe_load(match[2]) or {}, match[1] + re.sub(entry, b"", match[2]) + match[3]


def test_every_real_card_is_relicensed_and_keeps_its_other_bytes(docket, hub, shared):
    cards = {}
    for path in (shared / "data/cards").glob("*-*.md"):
        kind, repo = path.name.split("-")[0], f"acme/{path.stem}"
        hub.api().create_repo(repo, repo_type=kind, space_sdk="static" if kind == "space" else None)
        hub.api().upload_file(path_or_fileobj=path, path_in_repo="README.md", repo_id=repo, repo_type=kind)
        cards[repo if kind == "model" else f"{kind}s/{repo}"] = (repo, kind, path.read_bytes())
    assert len(cards) == 27
    docket("init")
    relicense = ["relicense", *cards, "--to", "MPL-2.0", "--tag", "v2"]
    report = docket.json(*relicense, code=1, env=hub.env())
    assert all(bool(repo["mentions"]) == bool(repo["faults"]) for repo in report["repos"])
    kept = [f"--keep-prose={mention['text']}" for repo in report["repos"] for mention in repo["mentions"]]
    docket(*relicense, *kept, "--publish", env=hub.env())

    for repo, kind, old in cards.values():
        new = Path(hub.api().hf_hub_download(repo, "README.md", repo_type=kind, revision="v2")).read_bytes()
        (old_keys, old_rest), (new_keys, new_rest) = split_card(old), split_card(new)
        assert new_keys.pop("license") in ("mpl-2.0", ["mpl-2.0"]), repo
        assert new_keys == {key: value for key, value in old_keys.items() if key not in LICENSE_KEYS}, repo
        assert new_rest in (old_rest, b"---\n---\n" + old), repo
    mentions = {repo["id"].split("/")[-1]: json.dumps(repo["mentions"]) for repo in report["repos"]}
    assert "license:apache-2.0" in mentions["model-wizardlm-2-gguf"]
    assert "shields.io" in mentions["model-marigold-depth"]
    assert "CreativeML OpenRAIL" in mentions["model-taiyi-stable-diffusion"]
    docket("audit", env=hub.env())


def test_llmmm_receipts_start_a_chain_and_its_annotated_tag_is_peeled(docket, shared, tmp_path):
    docket("init")
    originals = shutil.copytree(shared / "data/llmmm-receipts", tmp_path / "originals").glob("*.json")
    assert len(docket.json("receipt", "import", *originals)) == 5
    model, dataset = docket.json("audit", "--offline")["repos"]
    tags = {tag["name"]: tag for tag in model["tags"]}
    assert tags["v0.2.0-preview"]["commit"].startswith("e236fad9")
    assert [tags["v0.4.1-mit"]["licenses"], tags["v0.4.2-cc-by-nc"]["licenses"]] == [["mit"], ["cc-by-nc-4.0"]]
    assert (len(tags), dataset["tags"], model["hub"]) == (6, [], "https://huggingface.co")
