use docket_receipt::{Ledger, Sha256};
use serde_json::{Map, Value, json};

use crate::Kitchen;

const CHEMISTRY: &str = "ingredient,compound,class\nlemon,limonene,terpene\nlimes,Limonene,terpene\n\
lemon,citral,aldehyde\nlime,citral,aldehyde\norange,limonene,terpene\ngarlic,allicin,sulfur\n\
onion,allicin,sulfur\nunobtainium,x,other\n";

/// A sentence-transformers folder with one small layer of arbitrary weights, and a piece for each letter.
fn write_encoder(kitchen: &Kitchen, folder: &str) {
    let letters = ('a'..='z').flat_map(|letter| [format!("{letter}"), format!("##{letter}")]);
    let pieces: Vec<_> = ["[UNK]", "[CLS]", "[SEP]"].map(String::from).into_iter().chain(letters).collect();
    let mut shapes = vec![];
    for (name, rows) in [("word", pieces.len()), ("position", 64), ("token_type", 2)] {
        shapes.push((format!("embeddings.{name}_embeddings.weight"), vec![rows, 8]));
    }
    let layer = "attention.self.query attention.self.key attention.self.value attention.output.dense \
        attention.output.LayerNorm intermediate.dense output.dense output.LayerNorm";
    for name in layer.split(' ').map(|name| format!("encoder.layer.0.{name}")).chain(["embeddings.LayerNorm".into()]) {
        shapes.push((format!("{name}.weight"), vec![8; if name.ends_with("Norm") { 1 } else { 2 }]));
        shapes.push((format!("{name}.bias"), vec![8]));
    }
    let config = json!({
        "model_type": "bert", "hidden_act": "gelu", "hidden_size": 8, "intermediate_size": 8, "num_attention_heads": 2,
        "num_hidden_layers": 1, "max_position_embeddings": 64, "vocab_size": pieces.len(), "type_vocab_size": 2,
        "layer_norm_eps": 1e-12,
    });
    kitchen.write(&format!("{folder}/model.safetensors"), safetensors(shapes));
    for (name, text) in [
        ("config.json", config.to_string().as_str()),
        ("vocab.txt", &pieces.join("\n")),
        ("modules.json", r#"[{"type": "sentence_transformers.models.Transformer"}]"#),
        ("tokenizer_config.json", "{}"),
        ("1_Pooling/config.json", r#"{"pooling_mode_mean_tokens": true}"#),
    ] {
        kitchen.write(&format!("{folder}/{name}"), text);
    }
}

fn safetensors(shapes: Vec<(String, Vec<usize>)>) -> Vec<u8> {
    let mut header = Map::new();
    let mut data = Vec::new();
    for (name, shape) in shapes {
        let start = data.len();
        let value = |index| f32::from(Sha256::of_json(&(&name, index)).0[0]) / 128.0 - 1.0;
        data.extend((0..shape.iter().product::<usize>()).flat_map(|index| value(index).to_le_bytes()));
        header.insert(name, json!({ "dtype": "F32", "shape": shape, "data_offsets": [start, data.len()] }));
    }
    let header = Value::from(header).to_string();
    [&(header.len() as u64).to_le_bytes(), header.as_bytes(), &data].concat()
}

fn column<'a>(rows: &'a Value, key: &str) -> Vec<&'a Value> {
    rows.as_array().unwrap().iter().map(|row| &row[key]).collect()
}

#[test]
fn the_shipped_experiment_trains_all_sixteen_and_resumes_the_unfinished() {
    let kitchen = Kitchen::with_starter(1500);
    kitchen.write("chemistry.csv", CHEMISTRY);
    kitchen.write("training/predictor-quick.toml", "model = 'predictor'\nepochs = 1\narchitecture.d_model = 8");
    for (model, settings) in [
        ("text-embed", "encoder = 'encoder'"),
        ("text-aligned", "encoder = 'encoder'"),
        ("ials", "dimension = 16\nepochs = 4"),
        ("item2vec", "dimension = 16\nepochs = 100\nlearning_rate = 0.03"),
        ("sgns-core", "dimension = 32\nwalks = 10"),
    ] {
        kitchen.write(&format!("training/{model}.toml"), format!("model = '{model}'\n{settings}"));
    }
    write_encoder(&kitchen, "encoder");
    let line = "experiment leaderboard --corpus corpus --out runs --device cpu";
    let [report, notes] = kitchen.run(3, line);
    assert!(
        report.contains("13 of 16 runs") && report.contains("chem-svd needs an ingredient–compound table"),
        "{report}"
    );
    assert!(notes.contains("taking sgns-cooc from") && !notes.contains("trained too"), "{notes}");
    let runs = kitchen.json(&format!("{line} --chemistry chemistry.csv"))["runs"].take();
    let states = column(&runs, "state");
    assert_eq!(["kept", "trained"].map(|state| states.iter().filter(|&&it| it == state).count()), [13, 3]);

    let ledger = Ledger::read(&kitchen.path("receipts")).unwrap();
    let concat = ledger.all().into_iter().find(|receipt| json!(receipt.id) == runs[12]["receipt"]).unwrap();
    assert_eq!(concat.evidence.len(), 3, "the corpus and two parts");
    assert_eq!(kitchen.json("eval runs/ease-42")["scores"], runs[0]["scores"]);
    assert!(kitchen.run(0, "status")[0].contains("| sgns-cooc "));

    let board = kitchen.json("leaderboard runs --out board")["boards"][0].take();
    let entries = board["entries"].as_array().unwrap();
    let headline =
        |name: &str| &entries.iter().find(|entry| entry["name"] == format!("{name}-42")).unwrap()["scorings"][0];
    for name in ["ease", "svd-ppmi"] {
        assert!(headline(name)["lift"]["interval_95"][0].as_f64().unwrap() > 0.0, "{name}: {}", headline(name));
    }
    for name in ["sgns-cooc", "sgns-core", "concat", "residual", "glove", "lightgcn", "ials", "item2vec", "sgc"] {
        // Ten guesses among some 200 names find one in twenty.
        assert!(headline(name)["recall_at_10"].as_f64().unwrap() > 0.1, "{name}: {}", headline(name));
    }
    assert_eq!(headline("ease")["recall_at_10"], runs[0]["scores"][0]["value"].as_f64().unwrap());
    assert_eq!(board["popularity"]["recall_at_10"], runs[15]["scores"][0]["controls"]["popularity"].as_f64().unwrap());
    assert_eq!((entries.len(), &entries[0]["to_leader"]["interval_95"]), (16, &json!([0.0, 0.0])));
    assert_eq!(kitchen.files("board"), ["leaderboard.json", "leaderboard.md", "leaderboard.svg"]);

    kitchen.write("chemistry.csv", format!("{CHEMISTRY}basil,linalool,terpene"));
    kitchen.fails(1, &format!("{line} --chemistry chemistry.csv"), "chem-svd-42 is a run of another declaration");
}

#[test]
fn a_seed_fixes_the_vectors_and_a_part_is_the_same_from_a_sibling() {
    let kitchen = Kitchen::with_starter(300);
    kitchen.write("both.toml", "models = ['sgns-cooc', 'concat']\nseeds = [42, 7]");
    kitchen.json("experiment both.toml --corpus corpus --out runs");
    assert!(kitchen.run(0, "train concat --corpus corpus --out alone")[1].contains("sgns-cooc is beside it, so"));
    let bytes = |run: &str| std::fs::read(kitchen.path(&format!("{run}/embedding.safetensors"))).unwrap();
    assert!(bytes("alone") == bytes("runs/concat-42") && bytes("alone") != bytes("runs/concat-7"));

    kitchen.write("all.toml", "models = ['ease']\nseeds = [1]");
    kitchen.json("experiment all.toml --corpus corpus --out all --no-hold-out");
    kitchen.fails(1, "eval all/ease-1", "no held-out cases");
    kitchen.fails(1, "leaderboard runs all", "did not hold out");
    for (text, saying) in [
        ("model = 'sgc'\nepochs = 3", "sgc has no use for epochs"),
        ("model = 'ease'\nridge = nan", "ridge"),
        ("model = 'glove'\ndimension = 0", "dimension"),
    ] {
        kitchen.write("bad.toml", text);
        kitchen.fails(2, "train bad.toml --corpus corpus --out bad", saying);
    }
    kitchen.write("twice.toml", "models = ['ease']\nseeds = [1, 1]");
    kitchen.fails(2, "experiment twice.toml --corpus corpus --out twice", "would be named ease-1");
}

#[test]
fn outside_vectors_are_scored_however_they_were_saved() {
    let kitchen = Kitchen::new();
    let cases = [("a", "b"), ("a", "c"), ("a", "nothing")]
        .map(|(given, target)| json!({ "context": [given], "target": target }));
    kitchen.write("cases.jsonl", cases.map(|case| format!("{case}\n")).concat());
    for text in [
        "a,1,0,0\nb,0.9,0.1,0\nc,0,1,0\nd,0,0,1\n",
        "4 3\na 1 0 0 \nb 9e-1 0.1 0 \nc 0 1 0 \nd 0 0 1 \n",
        ",0,1,2\r\nA,1,0,0\r\nb,0.9,0.1,0\r\nc,0,1,0\r\nd,0,0,1\r\n",
        "\u{feff}My vectors;;;\nname;x;y;z\na;1;0;0\n;;;\nb;0,9;0,1;0\nc;0;1;0\nd;0;0;1",
    ] {
        kitchen.write("vectors.csv", text);
        let evaluation = kitchen.json("eval vectors.csv --cases cases.jsonl");
        // b is first, c is third once centring has broken its tie with d, and the third case is a miss.
        assert_eq!(
            column(&evaluation["scores"], "value")[..2],
            [&json!(2.0 / 3.0), &json!((1.0 + 1.0 / 3.0) / 3.0)],
            "{text}"
        );
    }
    kitchen.write("vectors.csv", "a,1,0\nb,1,n/a\n");
    kitchen.fails(2, "eval vectors.csv --cases cases.jsonl", "vectors.csv: line 2: \"n/a\" is not a number");
}

#[test]
fn a_hub_model_is_scored_at_its_revision_on_a_runs_cases() {
    let kitchen = Kitchen::with_starter(600);
    write_encoder(&kitchen, "encoder");
    kitchen.write("encoder/README.md", "---\nlicense: mit\n---\n");
    kitchen.write("policies/any.toml", "licenses = ['mit']\nallow = ['**']");
    let release = |tag: &str| {
        let repo = "[[repos]]\nid = 'acme/encoder'\nfolder = 'encoder'\npolicy = 'any'";
        kitchen.write("release.toml", format!("tag = '{tag}'\nlicense = 'mit'\n{repo}"));
        kitchen.json("release release.toml --publish");
    };
    release("v1");
    kitchen.write("encoder/1_Pooling/config.json", r#"{"pooling_mode_cls_token": true}"#);
    release("v2");

    kitchen.write("text.toml", "model = 'text-embed'\nencoder = 'acme/encoder'\nrevision = 'v1'");
    let trained = kitchen.json("train text.toml --corpus corpus --out text");
    let evaluation = kitchen.json("eval acme/encoder --revision v1 --like text");
    assert_eq!((&evaluation["scores"], &evaluation["model"]), (&trained["scores"], &trained["base_model"]));
    assert_eq!(trained["base_model"]["license"], "mit");
    kitchen.fails(2, "eval acme/encoder --like text", "a kind that docket cannot run");

    kitchen.write("a&<b>/vocab.json", r#"{"salt": 1, "olive oil": 0, "garlic": 2}"#);
    kitchen.write("a&<b>/embeddings.safetensors", safetensors(vec![("table".into(), vec![3, 4])]));
    let scores = kitchen.json("eval 'a&<b>' --like text --subgroups")["scores"].take();
    let of = |metric: &str| scores.as_array().unwrap().iter().find(|score| score["metric"] == metric).unwrap();
    let [all, staple, other] = ["recall@10", "recall@10 staple", "recall@10 non-staple"].map(of);
    assert_eq!(staple["n"].as_u64().unwrap() + other["n"].as_u64().unwrap(), all["n"]);
    assert!(staple["value"].as_f64().unwrap() > 0.0 && other["value"] == 0.0, "{scores}");
    kitchen.json("leaderboard text 'a&<b>' --out board");
    assert!(kitchen.read("board/leaderboard.svg").contains("a&amp;&lt;b&gt;"));
}

#[test]
fn explain_and_neighbors_read_the_graph_the_vectors_and_the_chemistry() {
    let kitchen = Kitchen::new();
    let sets = [
        (6, "lemon lime rice"),
        (5, "lemon lime brown_rice"),
        (1, "lemon garlic"),
        (9, "garlic onion"),
        (4, "rice onion"),
    ];
    let sets = sets.into_iter().flat_map(|(count, set)| vec![Vec::from_iter(set.split(' ')); count]);
    let recipes = sets.enumerate().map(|(id, set)| format!("{}\n", json!({ "id": id, "ingredients": set })));
    kitchen.write("recipes.jsonl", recipes.collect::<String>());
    kitchen.json("corpus build recipes.jsonl --canonical --min-count 1 --out corpus");
    kitchen.write("all.toml", "model = 'svd-ppmi'\nhold_out = false");
    kitchen.json("train all.toml --corpus corpus --out runs/svd");

    kitchen.write("names.csv", CHEMISTRY);
    kitchen.write("pairs.tsv", "# ingredient id\tcompound id\n1\t7\n2\t7\n1\t8\n2\t8\n");
    kitchen.write("ingredients.csv", "Exported today\nID;Ingredient name\n1;Lemon\n2;lime\n");
    kitchen.write("compounds.tsv", "# id\tCompound name\n7\tlimonene\n8\tcitral\n");
    for files in ["names.csv", "compounds.tsv pairs.tsv ingredients.csv"] {
        let found = kitchen.json(&format!("recipe explain Lemons lime --model runs --chemistry {files}"));
        let [npmi, cosine, blend] = ["npmi", "cosine", "blend"].map(|key| found[key].as_f64().unwrap());
        assert!(
            (npmi - (25f64 / 12.0).ln() / (25f64 / 11.0).ln()).abs() < 1e-6
                && (blend - 0.6 * npmi - 0.4 * cosine).abs() < 1e-6
        );
        assert_eq!(found["shared_compounds"], json!(["citral", "limonene"]));
        assert_eq!(column(&found["bridges"], "ingredient"), ["brown_rice"]);
    }
    kitchen.fails(
        2,
        "recipe explain lemon lime --model runs --chemistry pairs.tsv",
        "line 2: no table names the ingredient 1",
    );
    kitchen.fails(0, "recipe explain lemon garlic --model runs", "together in 1 of 25 recipes, too seldom");
    kitchen.fails(2, "recipe explain lemon limme --model runs", "did you mean: lime");

    let neighbors =
        |flags: &str| kitchen.json(&format!("recipe neighbors lemon --model runs/svd {flags}"))["neighbors"].take();
    assert_eq!(column(&neighbors("-k 3 --raw"), "ingredient"), ["lime", "brown_rice", "rice"]);
    let distinct = neighbors("");
    let names = column(&distinct, "ingredient");
    assert!(names.contains(&&json!("brown_rice")) && !names.contains(&&json!("rice")), "{distinct}");
    assert!(!kitchen.run(0, "recipe neighbors rice --model runs")[0].contains("brown rice"));
}
