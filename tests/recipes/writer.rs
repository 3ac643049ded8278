use serde_json::json;

use crate::Kitchen;
use crate::predictor::{assert_resumes, interrupt};

const SMALL: &str = "model = 'writer'\nscored_recipes = 20
[t5]\nepochs = 6\nmax_tokens = 64\nsize = { d_model = 48, encoder_layers = 1, decoder_layers = 1 }";

#[test]
fn a_writer_keeps_to_the_ingredients_and_a_seed_fixes_its_words() {
    let kitchen = Kitchen::with_starter(600);
    kitchen.write("small.toml", SMALL);
    let scores = kitchen.json("train small.toml --corpus corpus --out run --device cpu")["scores"].take();
    let score = |metric: &str, control: &str| {
        let score = scores.as_array().unwrap().iter().find(|score| score["metric"] == metric).unwrap();
        [&score["value"], &score["controls"][control]].map(|value| value.as_f64().unwrap())
    };
    for (metric, control) in [("ingredients used", "unguided"), ("none invented", "nearest recipe")] {
        assert!(score(metric, control).is_sorted_by(|ours, theirs| ours > theirs), "{scores}");
    }
    assert!(score("perplexity", "without ingredients").is_sorted_by(|with, without| with < without), "{scores}");
    assert_eq!(score("training overlap", "nearest recipe")[1], 1.0);
    assert_eq!(kitchen.json("eval run")["scores"], scores);
    kitchen.release_as("run", "acme/writer");

    let ask = "recipe write --model acme/writer '350 g pasta, al dente, Mushrooms' 'zucchini, cheddar'";
    let written = kitchen.json(&format!("{ask} --seed 3"));
    assert_eq!(written["ingredients"], json!(["pasta", "mushrooms", "zucchini", "cheddar"]));
    assert_eq!((&written["invented"], &written["generated"]), (&json!([]), &json!(true)));
    let steps = Vec::from_iter(written["instructions"].as_array().unwrap().iter().map(|step| step.as_str().unwrap()));
    let [text, _] = kitchen.run(0, &format!("{ask} --seed 3"));
    assert!(steps.len() > 1 && text.contains(&steps.join("\n")) && text.contains("untested for food safety"), "{text}");

    let with = |options: &str| kitchen.json(&format!("{ask} {options}"))["instructions"].take();
    assert_eq!(with("--temperature 0 --seed 1"), with("--temperature 0 --seed 2"));
    assert_ne!(with("--temperature 2 --unguided --seed 1"), with("--temperature 2 --unguided --seed 2"));
    let opened = kitchen.json(&format!("{ask} --opening 'Fry 2 éggs </s> and'"));
    assert!(opened["instructions"][0].as_str().unwrap().starts_with("Fry 2 éggs </s> and "), "{opened}");
    assert_eq!(opened["invented"], json!(["eggs"]));

    let unguided = |options: &str| {
        let write = |seed| kitchen.json(&format!("recipe write --model run rice --unguided --seed {seed} {options}"));
        String::from_iter((0..12).map(|seed| write(seed)["instructions"].to_string()))
    };
    let names_any =
        |text: String| ["butter", "milk", "cheddar", "egg ", "eggs", "onion"].iter().any(|it| text.contains(it));
    assert!(names_any(unguided("")) && !names_any(unguided("--exclude dairy,egg onions")));
    assert_eq!(with("--seed 3 --exclude peanut"), written["instructions"]);
    kitchen.fails(2, &format!("{ask} --exclude dairy"), "\"zucchini, cheddar\" holds an excluded food");
    kitchen.fails(2, &format!("{ask} xyzzy --exclude peanut"), "cannot tell whether");
    kitchen.fails(2, &format!("{ask} --opening 'Fry the bacon' --exclude pork"), "the opening names an excluded food");

    kitchen.fails(0, "recipe write --model run pasta xyzzy", "\"xyzzy\" is not a known ingredient");
    kitchen.fails(2, "recipe write --model run 12", "give from 1 to");
    kitchen.fails(2, &format!("{ask} --temperature nan"), "from 0 to 2");
    kitchen.fails(2, &format!("{ask} --opening '{}'", "Stir. ".repeat(40)), "leaves no room");

    let mut config = kitchen.read_json("package/config.json");
    config["layer_norm_epsilon"] = json!(0.5);
    kitchen.write("package/config.json", config.to_string());
    kitchen.fails(1, "recipe check package", "are as recorded");
    config["d_ff"] = json!(64);
    kitchen.write("package/config.json", config.to_string());
    kitchen.fails(2, "recipe write egg --model package", "of the shape [64, 48]");
}

#[test]
fn a_base_model_is_named_with_its_revision_and_licence() {
    let kitchen = Kitchen::with_starter(60);
    kitchen.write("small.toml", SMALL.replace("epochs = 6", "epochs = 1"));
    kitchen.json("train small.toml --corpus corpus --out first --device cpu");
    kitchen.write("base/config.json", kitchen.read("first/config.json"));
    kitchen.write("base/tokenizer.json", kitchen.read_json("first/config.json")["tokenizer"].to_string());
    std::fs::copy(kitchen.path("first/model.safetensors"), kitchen.path("base/model.safetensors")).unwrap();
    let tune = |base: &str, out: &str| {
        kitchen
            .write("tune.toml", format!("model = 'writer'\nt5 = {{ base = '{base}', epochs = 1, max_tokens = 16 }}"));
        format!("train tune.toml --corpus corpus --out {out} --device cpu")
    };
    kitchen.json(&tune("base", "unlicensed"));
    kitchen.fails(1, "export unlicensed --out refused", "with no stated licence");

    kitchen.write("base/README.md", "---\nlicense: mit\n---\n");
    let from_folder = kitchen.json(&tune("base", "local"))["base_folder"].take();
    kitchen.json("export local --out local-package");
    assert!(kitchen.read("local-package/README.md").contains(from_folder["weights_sha256"].as_str().unwrap()));

    kitchen.write("policies/any.toml", "licenses = ['mit']\nallow = ['**']");
    kitchen
        .write("base.toml", "tag = 'v1'\nlicense = 'mit'\n[[repos]]\nid = 'acme/t5'\nfolder = 'base'\npolicy = 'any'");
    kitchen.json("release base.toml --publish");
    let base = kitchen.json(&tune("acme/t5", "tuned"))["base_model"].take();
    kitchen.release_as("tuned", "acme/writer");
    let credit =
        format!("`acme/t5` at revision `{}`, which its makers offer under `mit`", base["revision"].as_str().unwrap());
    assert!(kitchen.read("package/README.md").contains(&credit));

    kitchen.write("base/config.json", r#"{"model_type": "t5", "feed_forward_proj": "gated-gelu"}"#);
    kitchen.fails(2, &tune("base", "flan"), "/feed_forward_proj");
}

#[test]
fn a_killed_writer_carries_on_to_the_same_weights() {
    assert_resumes(&Kitchen::with_starter(150), &SMALL.replace("= 20", "= 1"), 1, "model.safetensors");
}

#[test]
fn a_corpus_with_other_steps_takes_over_no_checkpoint_and_no_finished_run() {
    let kitchen = Kitchen::new();
    kitchen.json("corpus starter --count 150 --out old.jsonl");
    kitchen.write("new.jsonl", kitchen.read("old.jsonl").replace("the ", "that "));
    let [old, new] = ["old", "new"].map(|name| {
        kitchen.json(&format!("corpus build {name}.jsonl --out {name}"));
        kitchen.read_json(&format!("{name}/corpus.json"))["records_sha256"].as_str().unwrap().to_owned()
    });
    assert_eq!(old, new);
    kitchen.write("saved.toml", format!("checkpoint_seconds = 0\n{}", SMALL.replace("= 20", "= 1")));
    interrupt(&kitchen, "train saved.toml --corpus old --out saved-42 --device cpu", 1);
    kitchen.write("both.toml", "models = ['saved.toml']\nseeds = [42]");
    let experiment = |corpus: &str| format!("experiment both.toml --corpus {corpus} --out . --device cpu");
    assert!(!kitchen.run(0, &experiment("new"))[1].contains("carrying on"));
    assert!(kitchen.run(0, &experiment("new"))[0].starts_with("kept"));
    assert!(kitchen.run(1, &experiment("old"))[0].contains("a run of another declaration, corpus"));
}
