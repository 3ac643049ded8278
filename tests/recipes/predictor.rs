use docket_receipt::{Kind, Ledger, Outcome};
use serde_json::json;

use crate::Kitchen;

#[test]
fn a_package_is_seven_files_that_rest_on_training_and_corpus_receipts() {
    let kitchen = Kitchen::with_starter(800);
    let trained = kitchen.train_predictor("run", "");
    let recall = &trained["scores"][0];
    assert!(recall["value"].as_f64().unwrap() > recall["controls"]["popularity"].as_f64().unwrap() + 0.15, "{recall}");
    let evaluation = kitchen.json("eval run");
    assert_eq!((&evaluation["scores"], &evaluation["computed"]), (&trained["scores"], &json!(true)));

    kitchen.json("export run --out model");
    let names = "LICENSE README.md config.json model.safetensors release_policy.json training_manifest.json \
                 training_verification.json";
    assert_eq!(kitchen.files("model").join(" "), names);
    assert!(kitchen.read("model/README.md").contains("Trained on generated recipes"));
    assert!(kitchen.run(0, "eval model")[0].contains("generated cases"));
    assert_eq!(kitchen.json("recipe check model")["passed"], true);

    let ledger = Ledger::read(&kitchen.path("receipts")).unwrap();
    let lineage = ledger.lineage(ledger.tips());
    assert_eq!(
        lineage.iter().map(|receipt| receipt.kind()).collect::<Vec<_>>(),
        [Kind::Corpus, Kind::Training, Kind::Export]
    );
    for receipt in lineage {
        assert!(!receipt.checks.is_empty() && receipt.checks.iter().all(|check| check.outcome == Outcome::Passed));
        assert!(!receipt.statement().unwrap().to_string().contains(kitchen.0.path().to_str().unwrap()));
    }

    let completed = kitchen.json("recipe complete --model model 'Soy Sauce' 'green onions' GINGER --top 300");
    assert_eq!(completed["context"], json!(["ginger", "scallion", "soy_sauce"]));
    let suggested: Vec<_> =
        completed["suggestions"].as_array().unwrap().iter().map(|found| &found["ingredient"]).collect();
    assert!(suggested[..10].contains(&&json!("garlic")) && !suggested.contains(&&json!("ginger")), "{suggested:?}");
    kitchen.fails(2, "recipe complete --model model garlik salt", "did you mean: garlic");
    kitchen.fails(2, "recipe complete --model model salt Salt", "give from 2");
}

#[test]
fn a_seed_fixes_the_weights_and_other_weights_fail_the_check() {
    let kitchen = Kitchen::with_starter(100);
    let weights = |run: &str, seed: u32| {
        kitchen.train_predictor(run, &format!("seed = {seed}"));
        std::fs::read(kitchen.path(run).join("model.safetensors")).unwrap()
    };
    let first = weights("first", 1);
    let other = weights("other", 2);
    assert!(first == weights("again", 1) && first != other);
    kitchen.json("export first --out model");
    kitchen.write("model/model.safetensors", &other);
    kitchen.fails(1, "recipe check model", "FAILED");
    kitchen.write("model/model.safetensors", &first[..first.len() - 4]);
    kitchen.fails(1, "recipe check model", "model.safetensors");
    kitchen.write("model/model.safetensors", [&first[..first.len() - 4], &f32::NAN.to_le_bytes()].concat());
    kitchen.fails(2, "recipe complete --model model salt egg", "not all finite");

    kitchen.write("first/model.safetensors", &other);
    kitchen.fails(1, "export first --out edited", "matches no trusted training receipt");
    kitchen.fails(2, "export other --out model", "already exists");
    assert!(!kitchen.path("edited").exists());
}

#[test]
fn a_model_trained_on_every_record_has_no_score() {
    let kitchen = Kitchen::with_starter(100);
    let trained = kitchen.train_predictor("run", "hold_out = false");
    assert_eq!((&trained["scores"], &trained["passes"][23]["unique_recipes"]), (&json!([]), &json!(100)));
    kitchen.fails(1, "eval run", "no quality score");
    kitchen.json("export run --out model");
    assert!(kitchen.read("model/README.md").contains("no quality score"));

    let best = &kitchen.json("recipe complete --model model flour egg")["suggestions"][0]["ingredient"];
    let cases =
        [json!({ "context": ["Flour", "egg"], "target": best }), json!({ "context": ["egg"], "target": "moon" })];
    kitchen.write("cases.jsonl", format!("\u{feff}{}\r\n\r\n{}", cases[0], cases[1]));
    let evaluation = kitchen.json("eval model --cases cases.jsonl");
    assert_eq!((&evaluation["scores"][1]["value"], &evaluation["unknown"]), (&json!(0.5), &json!(1)));
}

#[test]
fn training_refuses_bad_declarations_and_edited_corpora() {
    let kitchen = Kitchen::with_starter(50);
    for (declaration, saying) in [
        ("epochs = 1", "names no model"),
        ("model = 'oracle'", "no model is named"),
        ("model = 'predictor'\nepoch = 1", "line 2"),
        ("model = 'predictor'\nbatch_size = 0", "/batch_size"),
        ("model = 'predictor'\nlearning_rate = nan", "/learning_rate"),
        ("model = 'predictor'\narchitecture.d_model = 30", "not a multiple"),
    ] {
        kitchen.write("bad.toml", declaration);
        kitchen.fails(2, "train bad.toml --corpus corpus --out run", saying);
    }
    let splits = kitchen.read("corpus/splits.u8");
    kitchen.write("corpus/splits.u8", splits.replace('\u{2}', "\0"));
    kitchen.fails(
        1,
        "train training/predictor-starter.toml --corpus corpus --out run",
        "matches no trusted corpus receipt",
    );
    assert!(!kitchen.path("run").exists());
}

fn count_starting(kitchen: &Kitchen, prefix: &str) -> usize {
    let names = kitchen.path("").read_dir().unwrap().map(|entry| entry.unwrap().file_name());
    names.filter(|name| name.to_string_lossy().starts_with(prefix)).count()
}

/// Kills a training once it has `stages` checkpoints.
pub fn interrupt(kitchen: &Kitchen, line: &str, stages: usize) {
    let mut child = kitchen.command(line).stderr(std::process::Stdio::null()).spawn().unwrap();
    while count_starting(kitchen, ".checkpoint") < stages {
        assert!(child.try_wait().unwrap().is_none(), "it ended without saving");
    }
    // Where there are signals, by the one that lets docket clear up: that must spare the checkpoints.
    if cfg!(unix) {
        std::process::Command::new("sh").args(["-c", &format!("kill {}", child.id())]).status().unwrap();
    } else {
        child.kill().unwrap();
    }
    assert!(!child.wait().unwrap().success());
    assert!(cfg!(not(unix)) || count_starting(kitchen, ".partial") == 0);
}

/// Trains `declaration` whole, and again with a kill once it has `stages` checkpoints. Both must give these `weights`.
pub fn assert_resumes(kitchen: &Kitchen, declaration: &str, stages: usize, weights: &str) {
    kitchen.write("saved.toml", format!("checkpoint_seconds = 0\n{declaration}"));
    let train = |out: &str| format!("train saved.toml --corpus corpus --out {out} --device cpu");
    let whole = kitchen.json(&train("whole"));
    interrupt(kitchen, &train("killed"), stages);
    assert_eq!(kitchen.run(0, &train("killed"))[1].matches("carrying on from step").count(), stages);
    let weights = |run: &str| std::fs::read(kitchen.path(run).join(weights)).unwrap();
    assert!(weights("killed") == weights("whole"));
    assert!(!whole["passes"].as_array().unwrap().is_empty());
    assert_eq!(kitchen.read_json("killed/training_manifest.json")["passes"], whole["passes"]);
    assert_eq!(count_starting(kitchen, ".checkpoint"), 0);
}

#[test]
fn a_killed_run_carries_on_to_the_same_weights() {
    let kitchen = Kitchen::with_starter(300);
    let declaration = "model = 'predictor'\nepochs = 24\nbatch_size = 64\narchitecture.d_model = 32";
    assert_resumes(&kitchen, declaration, 1, "model.safetensors");
    assert!(kitchen.read("killed/curve.svg").contains("validation recall@10"));
}

#[test]
fn one_layer_and_the_reference_protocol_both_learn() {
    let kitchen = Kitchen::with_starter(600);
    for (out, settings) in
        [("one", "architecture.n_layers = 1"), ("reference", "protocol = 'reference'\nwarmup_steps = 9")]
    {
        let common =
            "model = 'predictor'\nepochs = 20\nbatch_size = 64\nlearning_rate = 0.01\narchitecture.d_model = 32";
        kitchen.write("small.toml", format!("{common}\n{settings}"));
        let scores = &kitchen.json(&format!("train small.toml --corpus corpus --out {out} --device cpu"))["scores"];
        assert_eq!(scores[2]["metric"], "recall@10 non-staple");
        assert!(scores[2]["n"].as_u64().unwrap() < scores[0]["n"].as_u64().unwrap());
        assert!(
            scores[0]["value"].as_f64().unwrap() > scores[0]["controls"]["popularity"].as_f64().unwrap() + 0.1,
            "{scores}"
        );
    }
}

#[test]
fn no_suggestion_holds_an_excluded_food_or_an_unknown_one() {
    let kitchen = Kitchen::new();
    let names = ["sesame oil", "tahini", "buttermilk", "coconut milk", "quibbet", "eggplant"];
    let recipe =
        |id: usize| json!({ "id": id, "ingredients": ["rice", "salt", names[id % names.len()]] }).to_string() + "\n";
    kitchen.write("own.jsonl", String::from_iter((0..60).map(recipe)));
    kitchen.json("corpus build own.jsonl --canonical --out corpus");
    kitchen.train_predictor("run", "hold_out = false");
    let suggested = |options: &str| {
        let answer = kitchen.json(&format!("recipe complete --model run rice salt {options}"));
        let names = answer["suggestions"].as_array().unwrap().iter().map(|it| it["ingredient"].as_str().unwrap());
        let mut names = Vec::from_iter(names);
        names.sort_unstable();
        json!([names, answer["unreadable"]])
    };
    assert_eq!(suggested("")[0].as_array().unwrap().len(), 6);
    assert_eq!(suggested("--exclude sesame milk egg shellfish"), json!([["coconut_milk", "eggplant"], 1]));
    assert_eq!(suggested("--exclude sesame,milk --top 2")[0], json!(["coconut_milk", "eggplant"]));
    kitchen.fails(2, "recipe complete --model run rice salt --exclude sesme", "sesame");
}
