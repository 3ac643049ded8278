"""Topics against scikit-learn, and their search against FTS5, on real recipes."""

import gzip
import json
from itertools import islice
from pathlib import Path

import pytest
from conftest import Docket
from safetensors.numpy import load_file
from sklearn.decomposition import NMF, non_negative_factorization
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.utils.extmath import squared_norm


def test_the_error_is_true_and_no_worse_than_scikit_learns(docket: Docket, shared: Path) -> None:
    with gzip.open(shared / "data/bench/allrecipes.jsonl.gz", "rt", encoding="utf-8") as lines:
        steps = [" ".join(json.loads(line)["instructions"]) for line in islice(lines, 0, None, 25)]
    # Consonants that docket neither stems nor drops, so that both tools see the same terms.
    tokens, letters = (
        TfidfVectorizer(stop_words="english").build_analyzer(),
        str.maketrans("0123456789adef", "ghjkmnpqrtvwxz"),
    )
    texts = sorted({" ".join(token.encode().hex().translate(letters) for token in tokens(text)) for text in steps})
    records = [json.dumps({"ingredients": ["the"], "instructions": [text]}) for text in texts]
    (docket.folder / "tokens.jsonl").write_text("\n".join(records))
    (docket.folder / "all.toml").write_text("model = 'topics'\nhold_out = false\ntopics = 20")
    docket("init")
    docket("corpus", "build", "tokens.jsonl", "--canonical", "--out", "corpus")
    stated = docket.json("train", "all.toml", "--corpus", "corpus", "--out", "run")["passes"][-1]["loss"]

    terms = dict(json.loads((docket.folder / "run/config.json").read_text())["terms"])
    assert set(terms) == set(TfidfVectorizer(min_df=2).fit(texts).vocabulary_)
    matrix = TfidfVectorizer(vocabulary=list(terms)).fit_transform(texts)
    topics = load_file(docket.folder / "run/model.safetensors")["loadings"].T.astype(float, order="C")
    mixtures, _, _ = non_negative_factorization(matrix, H=topics, n_components=20, update_H=False)
    total = squared_norm(matrix.data)
    assert stated == pytest.approx((squared_norm(matrix.toarray() - mixtures @ topics) / total) ** 0.5, abs=1e-4)
    assert stated < NMF(20, init="nndsvda", random_state=0).fit(matrix).reconstruction_err_ / total**0.5 + 1e-3


def test_topics_beat_the_controls_and_find_unlikely_pairs(docket: Docket, shared: Path) -> None:
    docket("init")
    docket("corpus", "build", shared / "data/bench/epicurious.jsonl.gz", "--out", "corpus")
    scores = docket.json("train", "topics", "--corpus", "corpus", "--out", "run")["scores"]
    assert len(scores) == 3
    for score in scores:
        assert set(score["controls"]) == {"bm25", "fts5", "tfidf"}
        assert score["value"] > max(score["controls"].values()), score

    search = ["recipe", "search", "chicken", "chocolate", "--model", "run", "--corpus", "corpus", "--top", 3]
    found = docket.json(*search, env={"DOCKET_CACHE": ""})["recipes"]
    assert [recipe["missing"] for recipe in found] == [[]] * 3
    assert any("mole" in recipe["title"].lower() for recipe in found)
