"""The embedding models against NumPy, the PyTorch peer and sentence-transformers."""

import json
import os
import sys
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import load_file


def train(docket, model, *options, settings=""):
    """Trains on all of `corpus`, and returns the run's names and tensors."""
    (docket.folder / "model.toml").write_text(f"model = '{model}'\nhold_out = false\n{settings}")
    docket("train", "model.toml", "--corpus", "corpus", "--out", model, *options)
    names = json.loads((docket.folder / model / "embedding.json").read_text())["vocabulary"]
    return names, load_file(docket.folder / model / "embedding.safetensors")


def build(docket, recipes):
    docket("init")
    docket("corpus", "build", recipes, "--canonical", "--min-count", 1, "--out", "corpus")


def test_ease_reproduces_the_peer(docket, shared, run):
    folder = shared / "data" / "completion"
    build(docket, folder / "train.jsonl.gz")
    train(docket, "ease")
    peer = run(sys.executable, shared / "peers/completion.py", "controls", env={"OMP_NUM_THREADS": "1"})
    popularity, ease = map(json.loads, peer.stdout.splitlines())
    for name in ["test.jsonl.gz", "test-two-given.jsonl.gz"]:
        ours = docket.json("eval", "ease", "--cases", folder / name)["scores"][0]
        assert ours["value"] == pytest.approx(ease[name], abs=2e-4)
        assert ours["controls"]["popularity"] == pytest.approx(popularity[name], abs=1e-4)


def test_the_factorisations_are_numpys(docket, shared):
    build(docket, shared / "data/bench/ahn-ingredient-sets.jsonl.gz")
    _, tensors = train(docket, "svd-ppmi", settings="dimension = 40")
    counts = tensors["counts"].astype(float)
    shares = counts / json.loads((docket.folder / "svd-ppmi/embedding.json").read_text())["records"]
    with np.errstate(all="ignore"):
        npmi = np.log(shares / np.outer(shares.diagonal(), shares.diagonal())) / -np.log(shares)
        edges = (counts >= 2) & (npmi >= -0.15) & ~np.eye(len(counts), dtype=bool)
        counts *= edges
        ppmi = np.where(edges, np.log(counts * counts.sum() / np.outer(counts.sum(1), counts.sum(1))).clip(0), 0)
    left, singular, _ = np.linalg.svd(ppmi)

    def assert_same_products(ours, theirs):
        np.testing.assert_allclose(ours @ ours.T, theirs @ theirs.T, atol=2e-3 * np.abs(theirs @ theirs.T).max())

    assert_same_products(tensors["vectors"], left[:, :40] * np.sqrt(singular[:40]))

    weights = np.where(edges, npmi - npmi[edges].min() + 0.001, 0) + np.eye(len(counts))
    smoothing = weights / np.sqrt(np.outer(weights.sum(1), weights.sum(1)))
    values, vectors = np.linalg.eigh(smoothing)
    top = np.argsort(-np.abs(values))[:300]
    theirs = smoothing @ smoothing @ (vectors[:, top] * np.sqrt(np.abs(values[top])))
    assert_same_products(train(docket, "sgc")[1]["vectors"], theirs)

    tables = sorted((shared / "data/bench").glob("ahn-*.tsv"))
    pair = docket.json("recipe", "explain", "coffee", "cocoa", "--model", "sgc", "--chemistry", *tables)
    compounds, links, names = ([line.split("\t")[:2] for line in table.read_text().splitlines()] for table in tables)
    compounds, names = dict(compounds), dict(names)
    coffee, cocoa = ({compounds[b].lower() for a, b in links[1:] if names[a] == name} for name in ["coffee", "cocoa"])
    # Other rows, such as roasted cocoa, add to these.
    assert len(coffee & cocoa) > 50 and coffee & cocoa <= set(pair["shared_compounds"])


def test_minilm_gives_the_vectors_of_sentence_transformers(docket):
    from sentence_transformers import SentenceTransformer

    minilm = Path(os.environ["DOCKET_MINILM"])
    (docket.folder / "minilm").symlink_to(minilm)
    wanted = ["salt", "extra_virgin_olive_oil", "crème_fraîche", "za'atar", "half-and-half", "7up", "生抽", "김치"]
    wanted += ["соевый_соус", "gochujang", "jalapeño_(pickled)", "🌶_sauce", "x" * 101, "very_" * 30 + "hot"]
    (docket.folder / "recipes.jsonl").write_text(
        "".join(json.dumps({"id": number, "ingredients": wanted}) + "\n" for number in range(4))
    )
    build(docket, "recipes.jsonl")
    names, tensors = train(docket, "text-embed", settings="encoder = 'minilm'")
    assert len(names) >= 12
    theirs = SentenceTransformer(str(minilm), device="cpu").encode([name.replace("_", " ") for name in names])
    np.testing.assert_allclose(tensors["vectors"], theirs, atol=2e-6)
