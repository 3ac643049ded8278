use std::fs;
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::Kitchen;

fn titles(results: &Value) -> Vec<&str> {
    results["recipes"].as_array().unwrap().iter().map(|recipe| recipe["title"].as_str().unwrap()).collect()
}

/// A corpus of recipes with these titles, lines parted by commas, and steps. Each is tagged "untold".
fn build(kitchen: &Kitchen, name: &str, recipes: &[[&str; 3]]) {
    let record = |[title, lines, step]: &[&str; 3]| {
        let lines: Vec<_> = lines.split(',').collect();
        json!({ "title": title, "ingredients": lines, "instructions": [step], "tags": ["untold"] }).to_string() + "\n"
    };
    kitchen.write("own.jsonl", recipes.iter().map(record).collect::<String>());
    kitchen.json(&format!("corpus build own.jsonl --out {name}"));
}

/// Trains `run` on every record of `corpus`.
fn train_on_all(kitchen: &Kitchen, run: &str, settings: &str) -> Value {
    kitchen.write("all.toml", format!("model = 'topics'\nhold_out = false\n{settings}"));
    kitchen.json(&format!("train all.toml --corpus corpus --out {run}"))
}

/// With `corpus` and `run`.
fn cookbook() -> Kitchen {
    let kitchen = Kitchen::new();
    let recipes = [
        ["Chocolate chocolate cake", "chocolate,dark chocolate,flour,sugar", "Melt chocolate. Bake. Grate chocolate."],
        ["Sponge cake", "flour,sugar,eggs", "Whisk and bake."],
        ["Roast chicken", "chicken,chicken stock,onion", "Roast the chicken."],
        ["Mole", "onion,tomatoes,almonds,raisins,cumin,garlic,chicken,chocolate", "Toast, grind, strain and simmer."],
        ["Onion soup", "onion,butter,stock", "Simmer."],
        ["Prawns in garlic", "prawns,garlic,lime", "Devein, skewer and grill."],
        ["Prawn skewers", "prawns,lime,salt", "Devein, skewer and grill."],
        ["Shrimp with lime", "shrimp,lime,garlic", "Devein, skewer and grill."],
        ["First salad", "green beans,red pepper", "Toss with yuzu."],
        ["Second salad", "red beans,green pepper", "Toss with sumac."],
    ];
    build(&kitchen, "corpus", &recipes);
    train_on_all(&kitchen, "run", "topics = 4\ndimension = 4");
    kitchen
}

fn search(kitchen: &Kitchen, words: &str) -> Value {
    kitchen.json(&format!("recipe search --model run --corpus corpus {words}"))
}

fn indexes(kitchen: &Kitchen) -> Vec<PathBuf> {
    kitchen.cache().join("search").read_dir().unwrap().map(|entry| entry.unwrap().path()).collect()
}

#[test]
fn topics_are_scored_packaged_released_and_used_by_name() {
    let kitchen = Kitchen::with_starter(1500);
    let trained = kitchen.json("train topics --corpus corpus --out run");
    let scores = trained["scores"].as_array().unwrap();
    let metrics: Vec<_> = scores.iter().map(|score| score["metric"].as_str().unwrap()).collect();
    assert_eq!(metrics, ["tag nDCG@10", "tag-pair nDCG@10", "ingredients nDCG@10"]);
    assert!(scores[2]["value"].as_f64().unwrap() > scores[2]["controls"]["fts5"].as_f64().unwrap(), "{}", scores[2]);
    assert!(
        scores[2]["controls"]["fts5"].as_f64().unwrap() > 0.5 && scores[2]["controls"].as_object().unwrap().len() == 3
    );
    let evaluation = kitchen.json("eval run");
    assert_eq!((&evaluation["scores"], &evaluation["computed"]), (&trained["scores"], &json!(true)));

    kitchen.json("export run --out model");
    assert_eq!(kitchen.files("model").len(), 7);
    let config = kitchen.read_json("model/config.json");
    let package = kitchen.files("model");
    let validation = config["validation"].as_object().unwrap();
    let selected = validation[config["ranking"].as_str().unwrap()].as_f64().unwrap();
    assert!(validation.values().all(|it| it.as_f64().unwrap() <= selected));
    let first: Value = serde_json::from_str(kitchen.read("starter.jsonl").lines().next().unwrap()).unwrap();
    for text in [&first["title"], &first["instructions"][0]].map(|text| text.as_str().unwrap()) {
        let holds = |file| String::from_utf8_lossy(&fs::read(kitchen.path("model").join(file)).unwrap()).contains(text);
        assert!(!package.iter().any(holds), "{text}");
    }

    let repo = "[[repos]]\nid = 'acme/topics'\nfolder = 'model'\npolicy = 'model-package'";
    kitchen.write("releases/v1.toml", format!("tag = 'v1'\nlicense = 'cc-by-nc-4.0'\n{repo}"));
    kitchen.json("release releases/v1.toml --publish");
    assert_eq!(kitchen.json("recipe check acme/topics --revision v1")["passed"], true);
    assert_eq!(kitchen.json("eval acme/topics --cases run/cases/test.jsonl")["scores"][2]["value"], scores[2]["value"]);
    let published = kitchen.json("recipe search --model acme/topics --corpus corpus --ingredients Mushrooms cheddar");
    assert_eq!(published["recipes"], search(&kitchen, "mushroom,Cheddar")["recipes"]);
    assert_eq!((titles(&published).len(), &published["ranking"], indexes(&kitchen).len()), (10, &config["ranking"], 1));
    for lines in published["recipes"].as_array().unwrap().iter().map(|recipe| recipe["lines"].to_string()) {
        assert!(lines.contains("mushroom") && lines.contains("cheddar"), "{lines}");
    }
}

#[test]
fn every_word_beats_one_repeated_and_later_words_can_weigh_less() {
    let kitchen = cookbook();
    let both = search(&kitchen, "chocolate chicken");
    assert_eq!((titles(&both)[0], &both["recipes"][0]["missing"]), ("Mole", &json!([])));
    assert_ne!(titles(&search(&kitchen, "chocolate chicken --ranking TF-IDF"))[0], "Mole");
    for ranking in ["topics", "bm25", "tfidf"] {
        for (words, first) in [("shrimp eggs", "Shrimp with lime"), ("eggs shrimp", "Sponge cake")] {
            let found = search(&kitchen, &format!("{words} --falloff 0.2 --ranking {ranking}"));
            assert_eq!((titles(&found)[0], &found["ranking"]), (first, &json!(ranking)));
        }
    }
    assert_eq!(titles(&search(&kitchen, "'green pepper' --top 1")), ["Second salad"]);
    assert_eq!(titles(&search(&kitchen, "'red pepper' --top 1")), ["First salad"]);
}

#[test]
fn related_words_are_found_and_tags_are_not() {
    let kitchen = cookbook();
    let related = search(&kitchen, "garlic");
    assert!(titles(&related)[3] == "Prawn skewers" && related["recipes"][3]["missing"] == json!(["garlic"]));
    assert_eq!(titles(&search(&kitchen, "garlic --ranking bm25")).len(), 3);
    // Only one recipe has it, so the model does not.
    assert_eq!(titles(&search(&kitchen, "YUZU")), ["First salad"]);
    let absent = search(&kitchen, "untold chiken");
    let warnings = json!(["No recipe has the word untold.", "No recipe has the word chiken. Did you mean chicken?"]);
    assert_eq!((titles(&absent).len(), &absent["warnings"]), (0, &warnings));
    assert_eq!(search(&kitchen, r#"'"garlic* AND (NOT:'"#)["recipes"][0], related["recipes"][0]);
}

#[test]
fn topics_are_listed_and_browsed_by_name() {
    let kitchen = cookbook();
    let listed = kitchen.json("recipe topics --model run");
    let topics = listed["topics"].as_array().unwrap();
    let place = topics.iter().position(|topic| topic["name"].as_str().unwrap().contains("prawn")).unwrap();
    let name = topics[place]["name"].as_str().unwrap();
    assert!(topics.len() == 4 && topics[place]["keywords"].as_array().unwrap().contains(&json!("devein")), "{listed}");
    for typed in [name.to_uppercase(), (place + 1).to_string(), "prawns".into()] {
        let browsed = kitchen.json(&format!("recipe topics {typed} --model run --corpus corpus --top 3"));
        let mut found = titles(&browsed);
        found.sort_unstable();
        assert_eq!(found, ["Prawn skewers", "Prawns in garlic", "Shrimp with lime"]);
        assert_eq!(browsed["recipes"][0]["topics"][0]["name"], name);
    }
    kitchen.fails(2, "recipe topics 5 --model run", "no topic is named");
    kitchen.fails(2, "recipe topics devein --model run", &format!("a keyword of: {name}"));
}

#[test]
fn an_index_is_kept_until_it_is_damaged_or_stale() {
    let kitchen = cookbook();
    let expected = search(&kitchen, "chicken")["recipes"].take();
    let path = indexes(&kitchen).remove(0);
    let whole = fs::read(&path).unwrap();
    let written = || path.metadata().unwrap().modified().unwrap();
    let first = written();
    assert!(!expected.as_array().unwrap().is_empty());
    assert!(search(&kitchen, "chicken")["recipes"] == expected && written() == first);

    let flipped = (0..whole.len()).step_by(whole.len() / 40).map(|start| {
        let mut bytes = whole.clone();
        bytes[start..].iter_mut().take(whole.len() / 40).for_each(|byte| *byte ^= 1);
        bytes
    });
    for damaged in flipped.chain([0, 9, 100, whole.len() / 2].map(|length| whole[..length].to_vec())) {
        fs::write(&path, damaged).unwrap();
        assert_eq!(search(&kitchen, "chicken")["recipes"], expected);
    }
    assert!(fs::read(&path).unwrap() == whole);

    // The corpus's digest covers its ingredient sets, which these two share.
    let digests = [("Stew.", 0), ("Braise.", 1)].map(|(step, found)| {
        fs::remove_dir_all(kitchen.path("corpus")).unwrap();
        build(&kitchen, "corpus", &[["Beef", "beef,onion", step]]);
        assert_eq!(titles(&search(&kitchen, "braised")).len(), found);
        kitchen.read_json("corpus/corpus.json")["records_sha256"].as_str().unwrap().to_owned()
    });
    assert_eq!(digests[0], digests[1]);

    for round in 0..8 {
        kitchen.write("run/config.json", kitchen.read("run/config.json") + "\n");
        assert_eq!((titles(&search(&kitchen, "beef")).len(), indexes(&kitchen).len()), (1, 8.min(4 + round)));
    }
    fs::remove_dir_all(kitchen.cache().join("search")).unwrap();
    fs::write(kitchen.cache().join("search"), "in the way").unwrap();
    let unkept = search(&kitchen, "beef");
    assert!(titles(&unkept) == ["Beef"] && unkept["warnings"][0].as_str().unwrap().contains("cannot write"));
}

#[test]
fn a_seed_fixes_the_weights_and_a_damaged_package_is_refused() {
    let kitchen = Kitchen::with_starter(200);
    let weights = |run: &str, settings: &str| {
        train_on_all(&kitchen, run, settings);
        fs::read(kitchen.path(run).join("model.safetensors")).unwrap()
    };
    let first = weights("first", "");
    let other = weights("other", "seed = 1");
    let smaller = weights("few", "topics = 3\nmax_epochs = 1");
    assert!(first == weights("again", "") && first != other);
    kitchen.fails(1, "eval first", "no quality score");
    kitchen.json("export first --out run");
    search(&kitchen, "pasta");
    kitchen.write("run/model.safetensors", &other);
    kitchen.fails(1, "recipe check run", "FAILED");
    for (bytes, saying) in [(&smaller[..], ", 3], not ["), (&first[..99], "model.safetensors")] {
        kitchen.write("run/model.safetensors", bytes);
        kitchen.fails(2, "recipe search pasta --model run --corpus corpus", saying);
    }
    kitchen.write("run/config.json", kitchen.read("run/config.json").replace("\"dimension\": 48", "\"dimension\": 0"));
    kitchen.fails(2, "recipe topics --model run", "config.json: at /dimension");
}

#[test]
fn bad_input_is_explained() {
    let kitchen = cookbook();
    for (words, saying) in [
        ("the 350", "0 words"),
        (&"egg ".repeat(101), "101 words"),
        ("egg --falloff 0", "above 0"),
        ("egg --falloff NaN", "above 0"),
        ("egg --ranking best", "topics, bm25 or tfidf"),
    ] {
        kitchen.fails(2, &format!("recipe search --model run --corpus corpus {words}"), saying);
    }
    kitchen.fails(2, "recipe search egg --model run --corpus run", "not a corpus");
    kitchen.fails(2, "recipe search egg --model corpus --corpus corpus", "holds no model");
    kitchen.train_predictor("predictor", "hold_out = false");
    kitchen.fails(2, "recipe search egg --model predictor --corpus corpus", "not a topics model");
    kitchen.write("untagged.jsonl", r#"{"title": "Toast", "ingredients": ["bread"]}"#);
    kitchen.fails(2, "eval run --cases untagged.jsonl", "untagged.jsonl: these recipes give no tags");
    for (settings, saying) in [("topics = 0", "/topics"), ("topics = 256", "/topics"), ("topic = 5", "line 2")] {
        kitchen.write("bad.toml", format!("model = 'topics'\n{settings}"));
        kitchen.fails(2, "train bad.toml --corpus corpus --out bad", saying);
    }
}

#[test]
fn a_tiny_corpus_gives_the_topics_that_it_can() {
    let kitchen = Kitchen::new();
    build(&kitchen, "single", &[["Omelette", "eggs,butter", "Fry."]]);
    kitchen.write("all.toml", "model = 'topics'\nhold_out = false");
    kitchen.fails(2, "train all.toml --corpus single --out run", "too small");
    build(&kitchen, "corpus", &[["Omelette", "eggs,butter", "Fry."], ["Custard", "eggs,milk", "Stir."]]);
    train_on_all(&kitchen, "run", "");
    kitchen.json("export run --out model");
    assert_eq!(
        kitchen.json("recipe topics --model model")["topics"],
        json!([{ "name": "eggs", "share": 1.0, "keywords": ["eggs"] }])
    );
    assert_eq!(titles(&search(&kitchen, "milk egg")), ["Custard", "Omelette"]);
}

/// A corpus and a run in which every recipe is a cookie.
fn cookie_jar() -> Kitchen {
    let kitchen = Kitchen::new();
    let recipes = [
        ["Dropped", "zorblet", "Bake."],
        ["Walnut cookies", "flour,butter,walnuts", "Bake."],
        ["Peanut cookies", "rice flour,peanut butter", "Bake."],
        ["Egg cookies", "rice flour,eggs,nutmeg", "Bake."],
        ["Milk cookies", "rice flour,buttermilk", "Bake."],
        ["No-bake cookies", "rice flour,coconut milk", "Chill."],
        ["Strange cookies", "rice flour,1 cup quibbet", "Bake."],
    ];
    build(&kitchen, "corpus", &recipes);
    train_on_all(&kitchen, "run", "topics = 2\ndimension = 2");
    kitchen
}

#[test]
fn a_query_rules_foods_out_in_any_usual_form() {
    let kitchen = cookie_jar();
    for (queries, expected) in [
        (&["cookies", "free range cookies", "non-vegetarian cookies"][..], "Egg Milk No-bake Peanut Strange Walnut"),
        (
            &["peanut-free cookies", "Peanut Free cookies", "'cookies -peanuts'", "cookies --exclude groundnuts"],
            "Egg Milk No-bake Walnut",
        ),
        (
            &["cookies without nuts", "'cookies, no nuts'", "cookies w/o any nuts", "cookies free from nuts"],
            "Egg Milk No-bake",
        ),
        (
            &["eggless cookies", "no egg cookies", "egg free from scratch cookies", "without eggs but cookies"],
            "Milk No-bake Peanut Walnut",
        ),
        (
            &[
                "vegan cookies",
                "egg and dairy free cookies",
                "egg dairy free cookies",
                "cookies no eggs, dairy free",
                "cookies that don\\'t contain eggs or milk",
                "cookies without eggs milk",
                "egg/lactose-free cookies",
                "cookies no eggs or dairy",
                "nondairy cookies --exclude egg",
            ],
            "No-bake Peanut",
        ),
        (
            &[
                "egg, dairy and nut free cookies",
                "cookies, no eggs, milk, peanut butter or walnuts",
                "fat-free eggless dairy-free cookies no peanuts",
            ],
            "No-bake",
        ),
        (&["dairyfree cookies", "cookies without lactose", "chocolate milk-free cookies"], "Egg No-bake Peanut"),
    ] {
        for query in queries {
            let found = search(&kitchen, query);
            let mut names: Vec<_> = titles(&found).iter().map(|title| title.trim_end_matches(" cookies")).collect();
            names.sort_unstable();
            assert_eq!(names.join(" "), expected, "{query}");
        }
    }
    let found = search(&kitchen, "no-bake cookies");
    assert_eq!((titles(&found)[0], &found["excluded"]), ("No-bake cookies", &json!([])));
    let found = search(&kitchen, "cookies without egg --ranking bm25 --top 1");
    assert_eq!([&found["unreadable"], &found["recipes"][0]["missing"]], [&json!(1), &json!([])]);
    let ask = "recipe search --model run --corpus corpus";
    kitchen.fails(0, &format!("{ask} eggless cookies"), "Excluded: egg");
    for typo in ["cookies without penuts", "penut-free cookies", "no penuts cookies", "cookies --exclude penuts"] {
        kitchen.fails(2, &format!("{ask} {typo}"), "peanut");
    }
    kitchen.fails(2, &format!("{ask} nut-free"), "0 words");

    let by_finder = kitchen.json("recipe find --corpus corpus --ingredients walnuts --must-use walnuts");
    assert_eq!(search(&kitchen, "walnut")["recipes"][0]["id"], by_finder["recipes"][0]["id"].as_u64().unwrap());
}

#[test]
fn a_food_is_found_by_its_other_names_after_the_very_word() {
    let kitchen = Kitchen::new();
    let recipes = [
        ["Zucchini bread", "zucchini,flour", "Grate the zucchini."],
        ["Stew", "courgettes,green onions,flour", "Simmer."],
        ["Salad", "green beans,red onion,eggplant", "Toss."],
        ["Pancake", "scallions,flour,eggplant", "Fry."],
    ];
    build(&kitchen, "corpus", &recipes);
    train_on_all(&kitchen, "run", "topics = 2\ndimension = 2");
    for ranking in ["topics", "bm25", "tfidf"] {
        let found = search(&kitchen, &format!("courgette --top 2 --ranking {ranking}"));
        assert!(titles(&found).contains(&"Stew") && titles(&found).contains(&"Zucchini bread"), "{found}");
    }
    let found = search(&kitchen, "courgette");
    assert_eq!(titles(&found)[..2], ["Stew", "Zucchini bread"]);
    assert_eq!([&found["aliases"], &found["recipes"][1]["missing"]], [&json!(["zucchini"]), &json!([])]);
    assert_eq!(titles(&search(&kitchen, "scallion --ranking bm25")), ["Pancake", "Stew"]);
    let found = search(&kitchen, "aubergine spring onion");
    assert_eq!((titles(&found)[0], &found["warnings"]), ("Pancake", &json!([])));
}
