use serde_json::{Value, json};

use crate::Kitchen;

const SMALL_T5: &str =
    "[t5]\nepochs = 5\nmax_tokens = 32\nsize = { d_model = 32, encoder_layers = 1, decoder_layers = 1 }";

fn tags(item: &Value) -> Vec<&str> {
    let mut tags: Vec<_> = item["tags"].as_array().unwrap().iter().map(|tag| tag.as_str().unwrap()).collect();
    tags.sort_unstable();
    tags
}

fn withheld(item: &Value) -> Vec<&str> {
    item["withheld"].as_array().unwrap().iter().map(|it| it["tag"].as_str().unwrap()).collect()
}

/// Trains `run` on all of these recipes.
fn train_on(recipes: impl Iterator<Item = Value>) -> Kitchen {
    let kitchen = Kitchen::new();
    kitchen.write("own.jsonl", String::from_iter(recipes.map(|recipe| format!("{recipe}\n"))));
    kitchen.json("corpus build own.jsonl --out corpus");
    kitchen.write("all.toml", "model = 'tagger'\nhold_out = false");
    kitchen.json("train all.toml --corpus corpus --out run --device cpu");
    kitchen
}

fn tag(kitchen: &Kitchen, recipe: Value) -> Value {
    kitchen.write("one.jsonl", recipe.to_string());
    kitchen.json("recipe tag one.jsonl --model run")[0].take()
}

/// Leaves `run` as the first release wrote a tagger.
fn forget_stand_ins(kitchen: &Kitchen) {
    let mut config = kitchen.read_json("run/config.json");
    config.as_object_mut().unwrap().remove("stand_ins").unwrap();
    kitchen.write("run/config.json", config.to_string());
}

#[test]
fn a_tagger_beats_its_control_and_tags_from_the_hub_in_input_order() {
    let kitchen = Kitchen::with_starter(600);
    let trained = kitchen.json("train tagger --corpus corpus --out run --device cpu");
    let jaccard = &trained["scores"][0];
    assert!(jaccard["value"].as_f64().unwrap() > 0.9 && jaccard["controls"]["commonest 12"].as_f64().unwrap() < 0.3);
    assert_eq!(kitchen.json("eval run")["scores"][0], *jaccard);
    kitchen.release_as("run", "acme/tagger");

    let cases: Vec<Value> = kitchen.read("run/cases/test.jsonl").lines().map(|it| it.parse().unwrap()).collect();
    let tagged = kitchen.json("recipe tag run/cases/test.jsonl --model acme/tagger");
    let pairs = || cases.iter().zip(tagged.as_array().unwrap());
    assert!(
        pairs().count() == cases.len() && pairs().all(|(case, item)| item["title"] == case["title"].as_str().unwrap())
    );
    let overlap = |(case, item)| {
        let chosen = [tags(item), withheld(item)].concat();
        let shared = chosen.iter().filter(|tag| tags(case).contains(tag)).count();
        shared as f64 / (tags(case).len() + chosen.len() - shared) as f64
    };
    assert!((pairs().map(overlap).sum::<f64>() / cases.len() as f64 - jaccard["value"].as_f64().unwrap()).abs() < 1e-9);
    let confidence = tagged[0]["confidence"][tags(&tagged[0])[0]].as_f64().unwrap();
    assert!(0.3 < confidence && confidence <= 1.0);

    // The same recipe from a spreadsheet, with tags that must play no part.
    let cell =
        |key: &str| Vec::from_iter(cases[0][key].as_array().unwrap().iter().map(|it| it.as_str().unwrap())).join("\n");
    let title = &cases[0]["title"];
    let minutes = &cases[0]["total_minutes"];
    let row = format!("{title};{minutes};\"{}\";\"{}\";wrong", cell("ingredients"), cell("instructions"));
    kitchen.write("mine.csv", format!("\u{feff}My recipes\r\n\r\nNAME;Minutes;Ingredients;Steps;Tags\r\n{row}\r\n"));
    assert_eq!(kitchen.json("recipe tag mine.csv --model run"), json!([tagged[0]]));

    kitchen.write("bad.jsonl", "{\"ingredients\": [\"egg\"]}\n{\"title\": \"Air\"}");
    kitchen.fails(2, "recipe tag bad.jsonl --model run", "bad.jsonl: line 2: no ingredients");
    kitchen.write("bare.jsonl", r#"{"ingredients": ["egg"], "minutes": "soon"}"#);
    kitchen.fails(0, "recipe tag bare.jsonl --model run", "line 1: the time soon is unclear");
    assert_eq!(kitchen.json("recipe tag bare.jsonl --model run").as_array().unwrap().len(), 1);
    kitchen.fails(2, "eval run --cases bare.jsonl", "bare.jsonl: no recipe has tags");
    kitchen.json("train ease --corpus corpus --out ease");
    kitchen.fails(0, "leaderboard . --out board", "ease");
    kitchen.fails(2, "recipe write egg --model run", "holds a tagger model, not a writer");
    kitchen.fails(2, "recipe complete egg salt --model run", "holds a tagger model, not a predictor");
}

#[test]
fn validation_picks_among_the_forms() {
    let kitchen = Kitchen::with_starter(400);
    let train = |out: &str, settings: &str| {
        kitchen.write("forms.toml", format!("model = 'tagger'\nrefit = false\n{settings}\n{SMALL_T5}"));
        kitchen.json(&format!("train forms.toml --corpus corpus --out {out} --device cpu"))["scores"].take()
    };
    // So much shrinkage and so little training leave the direct form knowing nothing.
    let scores = train("run", "forms = ['direct', 'frequency']\ndirect = { ridge = 1000.0, epochs = 1 }");
    assert_eq!((&scores[2]["cases"], &scores[2]["metric"]), (&json!("validation"), &json!("jaccard, frequency")));
    assert!(
        scores[0]["value"].as_f64().unwrap() > 0.8 && scores[2]["controls"]["direct"].as_f64().unwrap() < 0.6,
        "{scores}"
    );
    kitchen.release_as("run", "acme/tagger");
    assert!(kitchen.read("package/README.md").contains("A T5 writes the tags"));
    assert!(train("other", "forms = ['alphabetical']")[0]["value"].as_f64().unwrap() > 0.8);
}

#[test]
fn a_tagger_needs_tags_and_a_sound_declaration() {
    let kitchen = Kitchen::new();
    kitchen.write("plain.jsonl", "{\"ingredients\": [\"egg\"]}");
    kitchen.json("corpus build plain.jsonl --out corpus");
    kitchen.fails(2, "train tagger --corpus corpus --out run", "no training recipe of the corpus has tags");
    for (settings, saying) in [
        ("forms = []", "/forms"),
        ("forms = ['direct', 'direct']", "/forms"),
        ("t5.base = 'acme/t5'", "has no use for t5.base"),
        ("t5.size.d_model = 30", "does not divide"),
        ("t5.revision = 'v1'", "is of no base"),
    ] {
        kitchen.write("bad.toml", format!("model = 'tagger'\n{settings}"));
        kitchen.fails(2, "train bad.toml --corpus corpus --out run", saying);
    }

    let line = |food: &str| json!({ "ingredients": [food], "tags": ["Quick"] }).to_string() + "\n";
    kitchen.write("few.jsonl", ["egg", "rice", "milk"].map(line).concat());
    kitchen.json("corpus build few.jsonl --out few");
    kitchen.json("train tagger --corpus few --out run --device cpu");
    assert_eq!(kitchen.json("recipe tag plain.jsonl --model run")[0]["tags"], json!(["Quick"]));
}

#[test]
fn no_diet_tag_is_given_that_a_line_contradicts() {
    let all = [
        "Fat Free",
        "Kosher",
        "No Sugar Added",
        "No-Cook",
        "Non-Alcoholic",
        "Peanut Free",
        "Tree Nut Free",
        "Vegan",
        "Wheat/Gluten-Free",
        "Zorblet Free",
        "free-of-something",
        "lactose",
        "no-shell-fish",
        "vegetarian",
    ];
    let kitchen = train_on((0..40).map(|id| json!({ "id": id, "ingredients": ["rice"], "tags": all })));
    let unreadable = all.into_iter().filter(|tag| !["No-Cook", "Zorblet Free", "free-of-something"].contains(tag));
    for (title, lines, expected) in [
        ("Rice", vec!["rice", "1 eggplant", "nutmeg"], vec![]),
        ("Rice", vec!["2 tbsp canola or peanut oil"], vec!["Fat Free", "Peanut Free"]),
        ("Walnut rice", vec!["rice"], vec!["Fat Free", "Tree Nut Free"]),
        ("Rice", vec!["4 anchovies"], vec!["Vegan", "vegetarian"]),
        ("Rice", vec!["prawns"], vec!["Kosher", "Vegan", "no-shell-fish", "vegetarian"]),
        ("Rice", vec!["butter"], vec!["Fat Free", "Vegan", "lactose"]),
        ("Rice", vec!["beef", "butter"], vec!["Fat Free", "Kosher", "Vegan", "lactose", "vegetarian"]),
        ("Rice", vec!["spaghetti", "brown sugar", "rum"], vec!["No Sugar Added", "Non-Alcoholic", "Wheat/Gluten-Free"]),
        ("Rice", vec!["rice", "1 cup quibbet"], unreadable.collect()),
    ] {
        let tagged = tag(&kitchen, json!({ "title": title, "ingredients": lines }));
        let given = all.into_iter().filter(|tag| !expected.contains(tag) && *tag != "Zorblet Free");
        assert_eq!(tags(&tagged), Vec::from_iter(given), "{title}: {lines:?}");
        assert_eq!(withheld(&tagged).len(), expected.len() + 1);
    }
}

#[test]
fn a_missing_time_or_method_is_no_evidence() {
    // The few recipes that lack a field are all "lazy", as if their source had lost it.
    let recipe = |id: usize| match id % 24 {
        0 => json!({ "id": id, "ingredients": ["rice"], "tags": ["rice", "lazy", "15-minutes-or-less"] }),
        _ => json!({
            "ingredients": ["rice"], "minutes": 5 + id % 200, "tags": ["rice", "4-hours-or-less", "20 steps or less"],
            "steps": vec![format!("Stir it well, and then leave it alone for {id} seconds."); 1 + id % 19],
        }),
    };
    let kitchen = train_on((0..960).map(recipe));
    let check = || {
        let bare = tag(&kitchen, json!({ "ingredients": ["rice"] }));
        assert_eq!(tags(&bare), ["rice"], "{bare}");
        assert_eq!(tags(&tag(&kitchen, recipe(1))), ["20 steps or less", "4-hours-or-less", "rice"]);
    };
    check();
    forget_stand_ins(&kitchen);
    check();
}

#[test]
fn a_diet_that_is_more_than_a_list_of_foods_is_withheld_where_it_surely_fails() {
    let all = ["glutenfrei", "halal", "keto", "paleo", "parve", "sin lactosa", "végétarien"];
    let kitchen = train_on((0..40).map(|id| json!({ "id": id, "ingredients": ["rice"], "tags": all })));
    assert_eq!(tags(&tag(&kitchen, json!({ "ingredients": ["spinach"] }))), all);
    assert!(tags(&tag(&kitchen, json!({ "ingredients": ["bacon", "flour", "milk"] }))).is_empty());
}
