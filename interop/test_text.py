"""docket's T5 against `transformers`, and the tagger against scikit-learn's ridge regression."""

import gzip
import json
import sys

import pytest
import torch
from transformers import AutoTokenizer, T5ForConditionalGeneration


def train_on_starter(docket, declaration):
    docket("key", "generate")
    docket("corpus", "starter", "--out", "starter.jsonl", "--count", 12)
    docket("corpus", "build", "starter.jsonl", "--out", "corpus")
    (docket.folder / "writer.toml").write_text(f"model = 'writer'\nhold_out = false\n[t5]\nepochs = 1\n{declaration}")
    docket("train", "writer.toml", "--corpus", "corpus", "--out", "run", "--device", "cpu")
    docket("export", "run", "--out", "model")
    return json.loads((docket.folder / "model" / "training_verification.json").read_text())["answers"][0]


@torch.no_grad()
def logits_of(model, source, target):
    logits = model(input_ids=torch.tensor([source]), labels=torch.tensor([target])).logits[0]
    return {f"place {place:03} token {token}": float(logits[place, token]) for place, token in enumerate(target)}


def test_t5_small_gives_the_tokens_logits_and_perplexity_of_transformers(docket, t5_small):
    (docket.folder / "t5-small").symlink_to(t5_small)
    # A step too small to change a weight.
    answer = train_on_starter(docket, "base = 't5-small'\nlearning_rate = 1e-12\nmax_tokens = 400")
    model, tokenizer = T5ForConditionalGeneration.from_pretrained(t5_small), AutoTokenizer.from_pretrained(t5_small)
    source, target = (tokenizer(text).input_ids for text in answer["question"].split(" => "))
    assert answer["values"] == pytest.approx(logits_of(model, source, target), abs=1e-3)

    # Long enough to reach the farthest bucket of positions.
    steps = " ".join(f"Sauté the onion for {minutes} minutes." for minutes in range(25))
    (docket.folder / "case.jsonl").write_text(json.dumps({"ingredients": ["onion", "butter"], "instructions": [steps]}))
    ours = docket.json("eval", "model", "--cases", "case.jsonl")["scores"][0]
    source, target = (tokenizer(text, return_tensors="pt").input_ids for text in ["onion, butter,", steps])
    assert target.shape[1] > 200
    assert ours["value"] == pytest.approx(model(input_ids=source, labels=target).loss.exp().item(), rel=1e-3)


def test_transformers_loads_a_writer_from_scratch(docket):
    from tokenizers import Tokenizer

    answer = train_on_starter(docket, "size.d_model = 32")
    package = docket.folder / "model"
    tokenizer = Tokenizer.from_str(json.dumps(json.loads((package / "config.json").read_text())["tokenizer"]))
    source = [*tokenizer.encode(answer["question"].split(" => ")[0]).ids, 1]
    target = [int(name.split()[-1]) for name in answer["values"]]
    theirs = logits_of(T5ForConditionalGeneration.from_pretrained(package), source, target)
    assert answer["values"] == pytest.approx(theirs, abs=1e-3)


def test_the_tagger_beats_ridge_regression_on_its_split(docket, run, shared):
    with gzip.open(shared / "data" / "bench" / "foodcom-tags.jsonl.gz", "rt", encoding="utf-8") as file:
        lines = list(file)
    (docket.folder / "test.jsonl").write_text("".join(lines[::10]))
    (docket.folder / "train.jsonl").write_text("".join(line for number, line in enumerate(lines) if number % 10))
    (docket.folder / "tagger.toml").write_text("model = 'tagger'\nhold_out = false")
    docket("key", "generate")
    docket("corpus", "build", "train.jsonl", "--out", "corpus")
    docket("train", "tagger.toml", "--corpus", "corpus", "--out", "run", "--device", "cpu")
    ours = docket.json("eval", "run", "--cases", "test.jsonl")["scores"][0]
    commonest, ridge = map(json.loads, run(sys.executable, shared / "peers" / "text.py", "tags").stdout.splitlines())
    assert ours["controls"]["commonest 12"] == pytest.approx(commonest["jaccard"], abs=1e-3)
    assert ours["value"] > ridge["jaccard"]
