use serde_json::{Value, json};

use crate::Kitchen;

impl Kitchen {
    fn train_ranker(&self, out: &str, settings: &str) -> Value {
        self.write("ranker.toml", format!("model = 'ranker'\nlive_queries = 200\nvalidation_lists = 500\n{settings}"));
        self.json(&format!("train ranker.toml --corpus corpus --out {out} --device cpu"))
    }

    fn manifest(&self, folder: &str, policy: &str, tag: &str) -> String {
        let repo = format!("id = 'cook/recipes'\nfolder = '{folder}'\npolicy = '{policy}'");
        self.write("release.toml", format!("tag = '{tag}'\nlicense = 'cc-by-nc-4.0'\n[[repos]]\n{repo}"));
        "release release.toml".into()
    }
}

#[test]
fn training_covers_every_record_and_a_seed_fixes_the_weights() {
    let kitchen = Kitchen::with_starter(600);
    let kept = kitchen.read_json("corpus/corpus.json")["rows_by_length"]
        .as_array()
        .unwrap()
        .iter()
        .filter_map(Value::as_u64)
        .sum::<u64>();
    for settings in ["pool_size = 256", "protocol = 'reference'"] {
        let [trained, again] = ["a", "b"].map(|run| {
            let run = format!("{run}{}", settings.len());
            let trained = kitchen.train_ranker(&run, &format!("min_steps = 40\n{settings}"));
            (trained, kitchen.read(&format!("{run}/recipe_policies/reinforce/recipe_ranker_config.json")))
        });
        assert_eq!(trained.1, again.1);
        let passes = trained.0["passes"].as_array().unwrap();
        assert!(
            passes.len() == 16
                && passes.iter().all(|pass| pass["unique_recipes"] == kept && pass["optimizer_steps"] == 5)
        );
        assert!(passes[7]["loss"].as_f64().unwrap() < passes[0]["loss"].as_f64().unwrap(), "{passes:?}");
        assert_eq!(trained.0["parameters"], 705);
    }
}

#[test]
fn a_policy_that_shows_no_gain_is_not_selected() {
    let kitchen = Kitchen::with_starter(600);
    kitchen.train_ranker("run", "min_steps = 1\nsupervised_rate = 1e-5\nreinforce_rate = 1e-5");
    let find = "recipe find --corpus corpus --ranker run --ingredients egg flour butter sugar --max-missing any";
    assert_eq!(kitchen.json(find)["ranking"], "heuristic");
    let learned = kitchen.json(&format!("{find} --policy reinforce"));
    assert_eq!(learned["ranking"], "reinforce");
    assert_ne!(learned["recipes"].as_array().unwrap(), kitchen.json(find)["recipes"].as_array().unwrap());

    let config = "run/recipe_policies/reinforce/recipe_ranker_config.json";
    kitchen.write(config, kitchen.read(config).replace("\"jaccard\"", "\"dice\""));
    kitchen.fails(2, &format!("{find} --policy reinforce"), "/feature_names");
}

#[test]
fn recipe_search_adds_nine_files_and_leaves_the_model_as_released() {
    let kitchen = Kitchen::with_starter(300);
    kitchen.train_predictor("predictor", "");
    kitchen.train_ranker("ranker", "min_steps = 20");
    kitchen.json("export predictor --out model");
    kitchen.json(&format!("{} --publish", kitchen.manifest("model", "model-package", "v1")));
    kitchen.fails(2, "export ranker --out alone", "do not make a package");

    kitchen.train_predictor("other", "seed = 2");
    kitchen.json("export other ranker --out swapped");
    kitchen.fails(1, &kitchen.manifest("swapped", "recipe-search", "v2"), "it is not the file that the repo has");

    kitchen.json("export model ranker --out search");
    assert_eq!(kitchen.files("search").len(), 16);
    let release = kitchen.manifest("search", "recipe-search", "v2");
    let evidence = "search/recipe_evaluation.json";
    let sound = kitchen.read(evidence);
    for (leak, saying) in [
        (json!({ "worst": [{ "title": "Soup" }] }), "/worst/0/title is a key for private data"),
        (json!({ "Pantry": ["egg"] }), "/Pantry is a key for private data"),
        (json!({ "corpus": "/home/cook/corpus" }), "/corpus holds a local path"),
    ] {
        kitchen.write(evidence, leak.to_string());
        kitchen.fails(1, &release, saying);
    }
    kitchen.write(evidence, sound);
    assert!(kitchen.run(0, &release)[0].contains("6 files against the repo's last receipt"));
    kitchen.json(&format!("{release} --publish"));
    kitchen.json("audit");

    let find = |ranker: &str| {
        kitchen.json(&format!(
            "recipe find --corpus corpus --ranker {ranker} --policy supervised --ingredients egg milk --max-missing 9"
        ))
    };
    let published = find("cook/recipes");
    assert!(!published["recipes"].as_array().unwrap().is_empty());
    assert_eq!(published["recipes"], find("ranker")["recipes"]);
    assert_eq!(kitchen.json("recipe check cook/recipes --revision v2")["checks"].as_array().unwrap().len(), 5);
    kitchen.write("search/recipe_search_config.json", r#"{"selected_policy": "supervised"}"#);
    kitchen.fails(1, "recipe check search", "0 of 64 feature vectors");
}

#[test]
fn a_run_killed_in_its_second_stage_carries_on_to_the_same_weights() {
    let declaration = "model = 'ranker'\nmin_steps = 90\nvalidation_lists = 50\nlive_queries = 200";
    let weights = "recipe_policies/reinforce/recipe_ranker.safetensors";
    crate::predictor::assert_resumes(&Kitchen::with_starter(300), declaration, 2, weights);
}
