"""The predictor against PyTorch, and training on wgpu against the CPU."""

import json
import runpy
import sys

import pytest
import torch
from safetensors.torch import load_file, save_file


@pytest.fixture
def peer(shared):
    return shared / "peers" / "completion.py"


def train(docket, out, declaration, device="cpu"):
    (docket.folder / "declaration.toml").write_text(declaration)
    return docket.json("train", "declaration.toml", "--corpus", "corpus", "--out", out, "--device", device)


def starter(docket, count):
    docket("key", "generate")
    docket("corpus", "starter", "--out", "starter.jsonl", "--count", count)
    docket("corpus", "build", "starter.jsonl", "--out", "corpus")


@pytest.mark.parametrize("layers", [1, 2])
def test_pytorch_loads_an_export_and_gets_the_same_recall(docket, run, shared, peer, layers):
    data = shared / "data" / "completion"
    docket("key", "generate")
    docket("corpus", "build", data / "train.jsonl.gz", "--canonical", "--out", "corpus")
    settings = "epochs = 1\nhold_out = false\nlearning_rate = 0.01\nbatch_size = 256\narchitecture.d_model = 32"
    train(docket, "run", f"model = 'predictor'\n{settings}\narchitecture.n_layers = {layers}")
    docket("export", "run", "--out", "model")

    cases = data / "test.jsonl.gz"
    theirs = json.loads(run(sys.executable, peer, "score", docket.folder / "model", cases).stdout)[cases.name]
    popularity = json.loads(run(sys.executable, peer, "controls").stdout.splitlines()[0])[cases.name]
    ours = docket.json("eval", "model", "--cases", cases)["scores"][0]
    assert ours["value"] == pytest.approx(theirs, abs=2e-4)
    assert ours["controls"]["popularity"] == pytest.approx(popularity, abs=1e-4)
    assert theirs > popularity + 0.05


@torch.no_grad()
def test_a_pytorch_checkpoint_gives_the_same_logits(docket, peer):
    torch.manual_seed(0)
    names = [f"name_{number}" for number in range(1790)]
    model = runpy.run_path(str(peer))["Predictor"](len(names)).eval()
    # Biases start at zero and the layers as copies, where a mix-up would not show.
    for tensor in model.parameters():
        tensor += 0.05 * torch.randn_like(tensor)
    architecture = {"d_model": 256, "n_heads": 4, "n_layers": 2, "ff_mult": 2, "dropout": 0.1, "tie_output": True}
    folder = docket.folder / "model"
    folder.mkdir()
    (folder / "config.json").write_text(json.dumps({"vocabulary": names, "architecture": architecture}))
    save_file({f"network.{name}": tensor for name, tensor in model.state_dict().items()}, folder / "model.safetensors")

    for size in [2, 9, 97]:
        context = torch.randperm(len(names))[:size]
        logits = model(context[None])[0]
        answer = docket.json("recipe", "complete", "--model", "model", "--top", 2000, *(names[i] for i in context))
        ours = {found["ingredient"]: found["score"] for found in answer["suggestions"]}
        theirs = {name: float(logits[i]) for i, name in enumerate(names) if i not in context}
        assert ours == pytest.approx(theirs, abs=2e-4)


def test_auto_never_picks_a_software_adapter(docket):
    starter(docket, 20)
    trained = train(docket, "run", "model = 'predictor'\nepochs = 1\narchitecture.d_model = 8", "auto")
    assert trained["device"]["kind"] in ["cpu", "gpu"]


@pytest.mark.parametrize(
    ("declaration", "weights"),
    [
        (
            "model = 'predictor'\nepochs = 4\nlearning_rate = 0.01\narchitecture = { d_model = 16, dropout = 0.0 }",
            "model.safetensors",
        ),
        (
            "model = 'predictor'\nepochs = 4\nlearning_rate = 0.01\n[architecture]\nd_model = 16\ndropout = 0.0\nn_layers = 1",
            "model.safetensors",
        ),
        (
            "model = 'ranker'\nmin_steps = 4\nvalidation_lists = 50\nlive_queries = 200",
            "recipe_policies/supervised/recipe_ranker.safetensors",
        ),
        (
            """model = 'writer'\nhold_out = false\n[t5]\nepochs = 4\nbatch_size = 32\nlearning_rate = 0.05
            size = { d_model = 16, heads = 2, encoder_layers = 1, decoder_layers = 1 }""",
            "model.safetensors",
        ),
    ],
    ids=["predictor", "one-layer predictor", "ranker", "writer"],
)
def test_wgpu_steps_agree_with_the_cpu(docket, declaration, weights):
    starter(docket, 32)
    cpu, gpu = (train(docket, device, declaration, device) for device in ["cpu", "gpu"])
    assert gpu["device"]["kind"] in ["gpu", "software-gpu"]
    # The ranker's second stage draws its actions from each device's own generator.
    losses = [[step["loss"] for step in trained["passes"][:4]] for trained in [cpu, gpu]]
    assert losses[1] == pytest.approx(losses[0], abs=2e-3)
    ours, theirs = (load_file(docket.folder / device / weights) for device in ["cpu", "gpu"])
    for name in ours:
        gaps = (ours[name] - theirs[name]).abs()
        # A softmax ignores these biases, and Adam turns the rounding error in their zero gradient into full steps.
        if name.endswith("in_proj_bias"):
            gaps.chunk(3)[1].zero_()
        if name != "network.2.bias":
            assert (gaps > 1e-3).float().mean() < 0.02, name
