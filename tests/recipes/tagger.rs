use serde_json::{Value, json};

use crate::Kitchen;

const SMALL_T5: &str =
    "[t5]\nepochs = 5\nmax_tokens = 32\nsize = { d_model = 32, encoder_layers = 1, decoder_layers = 1 }";

fn tags(item: &Value) -> Vec<&str> {
    let mut tags: Vec<_> = item["tags"].as_array().unwrap().iter().map(|tag| tag.as_str().unwrap()).collect();
    tags.sort_unstable();
    tags
}

#[test]
fn a_tagger_beats_its_control_and_tags_from_the_hub_in_input_order() {
    let kitchen = Kitchen::with_starter(600);
    let trained = kitchen.json("train tagger --corpus corpus --out run --device cpu");
    let jaccard = &trained["scores"][0];
    assert!(jaccard["value"].as_f64() > Some(0.9) && jaccard["controls"]["commonest 12"].as_f64() < Some(0.3));
    assert_eq!(kitchen.json("eval run")["scores"][0], *jaccard);
    kitchen.release_as("run", "acme/tagger");

    let cases: Vec<Value> = kitchen.read("run/cases/test.jsonl").lines().map(|it| it.parse().unwrap()).collect();
    let tagged = kitchen.json("recipe tag run/cases/test.jsonl --model acme/tagger");
    let pairs = || cases.iter().zip(tagged.as_array().unwrap());
    assert!(pairs().count() == cases.len() && pairs().all(|(case, item)| case["title"] == item["title"]));
    let overlap = |(case, item)| {
        let shared = tags(item).iter().filter(|tag| tags(case).contains(tag)).count();
        shared as f64 / (tags(case).len() + tags(item).len() - shared) as f64
    };
    assert!((pairs().map(overlap).sum::<f64>() / cases.len() as f64 - jaccard["value"].as_f64().unwrap()).abs() < 1e-9);
    let confidence = tagged[0]["confidence"][tags(&tagged[0])[0]].as_f64().unwrap();
    assert!(0.3 < confidence && confidence <= 1.0);

    // The same recipe from a spreadsheet, with tags that must play no part.
    let cell =
        |key: &str| Vec::from_iter(cases[0][key].as_array().unwrap().iter().map(|it| it.as_str().unwrap())).join("\n");
    let (title, minutes) = (&cases[0]["title"], &cases[0]["total_minutes"]);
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
        scores[0]["value"].as_f64() > Some(0.8) && scores[2]["controls"]["direct"].as_f64() < Some(0.6),
        "{scores}"
    );
    kitchen.release_as("run", "acme/tagger");
    assert!(kitchen.read("package/README.md").contains("A T5 writes the tags"));
    assert!(train("other", "forms = ['alphabetical']")[0]["value"].as_f64() > Some(0.8));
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
