"""The dataset against pyarrow, NumPy, llmmm's layout and real licences. No link is asked for."""

import gzip
import json

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

COLUMNS = {
    "id": pa.uint32(),
    "ingredient_ids": pa.uint16(),
    "ingredients": pa.string(),
    "source": pa.string(),
    "language": pa.string(),
    "total_minutes": pa.float64(),
    "servings": pa.float64(),
    "source_url": pa.string(),
    "recipe_link": pa.string(),
    "link_status": pa.string(),
}


def build(docket, *files):
    docket("init")
    docket("corpus", "build", *files, "--out", "corpus")
    return docket.json("index", "build", "--corpus", "corpus", "--out", "out")


def test_pyarrow_and_numpy_read_the_same_records(docket, shared, tmp_path):
    source = shared / "data/bench/web-multilingual.jsonl.gz"
    built = build(docket, source)
    table, index = pq.read_table(tmp_path / "out/dataset/data"), tmp_path / "out/dataset/index"
    assert [(field.name, getattr(field.type, "value_type", field.type)) for field in table.schema] == [*COLUMNS.items()]
    rows, stated = table.to_pylist(), json.loads((index / "ingredient-index.json").read_text())
    assert [row["id"] for row in rows] == list(range(built["records"]))

    def array(name, dtype):
        return np.frombuffer(gzip.decompress((index / stated["arrays"][name]["file"]).read_bytes()), dtype)

    sets = np.split(array("ingredients", "<u2"), np.cumsum(array("lengths", "<u2"))[:-1])
    assert [[stated["vocabulary"][i] for i in ids] for ids in sets] == [row["ingredients"] for row in rows]
    assert [stated["source_names"][i] for i in array("sources", "<u2")] == [row["source"] for row in rows]
    np.testing.assert_array_equal(array("total_minutes", "<f8"), table["total_minutes"].to_numpy())

    published = b"".join(gzip.decompress(path.read_bytes()) for path in index.glob("*/*.gz")).decode()
    originals = [json.loads(line) for line in gzip.decompress(source.read_bytes()).splitlines()]
    steps = [max(recipe["instructions"], key=len) for recipe in originals]
    assert sum(recipe["title"] in published for recipe in originals) > 0.9 * len(rows)
    assert not [step for step in steps if len(step) > 200 and step in published]


def test_real_sources_are_cleared_or_refused_by_their_licences(docket, shared):
    built = build(docket, *sorted((shared / "data/open").glob("*.jsonl.gz")))
    share_alike = {f"source {source['name']}" for source in built["sources"] if source["license"] == "CC-BY-SA-4.0"}
    assert {fault["path"] for fault in built["rights_faults"]} == share_alike
    assert 0 < len(share_alike) < len(built["sources"])


def test_quickstart_publishes_the_model_alone_without_the_rights(docket, shared):
    said = docket("quickstart", "wiki", "--corpus", shared / "data/open/wikibooks-en.jsonl.gz").stdout
    assert "The model went out alone" in said and "does not allow release under cc-by-nc-4.0" in said
    assert [repo["id"] for repo in docket.json("-C", "wiki", "audit", "--hub", "hub")["repos"]] == [
        "quickstart/recipes"
    ]


def test_a_dataset_in_llmmm_s_layout_is_rebuilt_with_no_corpus(docket, tmp_path):
    root, names = tmp_path / "theirs", ["tomato", "egg", "soy_sauce"]
    for folder in ("data", "index/text"):
        (root / folder).mkdir(parents=True)
    rows = [
        [0, [0, 1], names[:2], "site", "zh", 10.0, None, "http://a.example/0", "https://a.example/0", "source"],
        [1, [1, 2], names[1:], "site", "en", None, 2.0, None, None, "none"],
    ]
    table = pa.Table.from_pylist([dict(zip(COLUMNS, row, strict=True)) for row in rows])
    pq.write_table(table, root / "data/train-00000-of-00001.parquet", compression="zstd")
    text = {"first_id": 0, "titles": ["番茄炒蛋", None], "ingredient_lines": [["番茄: 2个", "鸡蛋: 3个"], None]}
    (root / "index/text/0000.json.gz").write_bytes(gzip.compress(json.dumps(text).encode()))
    (root / "index/ingredient-index.json").write_text(json.dumps({"schema_version": 3, "vocabulary": names}))
    (root / "README.md").write_text("---\nlicense: cc-by-nc-4.0\n---\n")

    docket("init")
    assert docket.json("index", "build", "--corpus", "theirs", "--out", "out")["rights_faults"] == []
    rows[0][-2:] = [None, "offline"]
    assert [list(row.values()) for row in pq.read_table(tmp_path / "out/dataset/data").to_pylist()] == rows
    rebuilt = json.loads(gzip.decompress((tmp_path / "out/dataset/index/text/0000.json.gz").read_bytes()))
    assert (rebuilt["titles"], rebuilt["ingredient_lines"][0]) == (text["titles"], text["ingredient_lines"][0])
