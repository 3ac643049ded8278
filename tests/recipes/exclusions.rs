use serde_json::{Value, json};

use crate::Kitchen;

const FIND: &str = "recipe find --corpus corpus --ingredients rice --max-missing any --top 100";

/// Each has rice, and a vegetable of its own so that none is merged with another.
const DISHES: [(&str, &str); 12] = [
    ("Plain", "1 carrot"),
    ("Brownies", "1 leek and 1/2 cup chopped walnuts"),
    ("Stir-fry", "1 turnip, fried in canola or peanut oil"),
    ("Paste", "1 radish (or 1 tsp shrimp paste)"),
    ("Bean pot", "4 slices bacon"),
    ("Griddle cakes", "1 cup buttermilk"),
    ("Squash", "1 eggplant and nutmeg"),
    ("Curry", "1 can coconut milk"),
    ("Sesame bowl", "1 cucumber"),
    ("Puffer", "3 Eier"),
    ("Mystery", "1 parsnip with zorblets"),
    ("Pilaw", "1 paprika"),
];

fn kitchen() -> Kitchen {
    let record = |(title, line): (&str, &str)| {
        let language = if title == "Pilaw" { "de" } else { "en" };
        format!("{}\n", json!({ "title": title, "ingredients": ["1 cup rice", line], "language": language }))
    };
    let kitchen = Kitchen::new();
    kitchen.write("recipes.jsonl", DISHES.map(record).concat());
    kitchen.json("corpus build recipes.jsonl --out corpus");
    kitchen
}

fn left_out(answer: &Value) -> String {
    let is_found = |title: &&str| answer["recipes"].as_array().unwrap().iter().any(|it| it["title"] == *title);
    Vec::from_iter(DISHES.into_iter().map(|(title, _)| title).filter(|title| !is_found(title))).join(", ")
}

fn assert_exclusions_hold(kitchen: &Kitchen) {
    for (excluded, holding) in [
        ("nuts", "Brownies, Stir-fry, "),
        ("'tree nuts'", "Brownies, "),
        ("Peanuts", "Stir-fry, "),
        ("shellfish", "Paste, "),
        ("pork", "Bean pot, "),
        ("milk", "Griddle cakes, "),
        ("'dairy, sesame'", "Griddle cakes, Sesame bowl, "),
        ("vegan", "Paste, Bean pot, Griddle cakes, "),
        ("egg", ""),
        ("lupin durian", ""),
    ] {
        let answer = kitchen.json(&format!("{FIND} --exclude {excluded}"));
        assert_eq!(left_out(&answer), format!("{holding}Puffer, Mystery, Pilaw"), "{excluded}");
        assert_eq!(answer["unreadable"], 3, "{excluded}");
    }
    let all = kitchen.json(FIND);
    assert_eq!((left_out(&all).as_str(), &all["unreadable"]), ("", &json!(0)));
}

#[test]
fn an_exclusion_reads_titles_and_lines_and_counts_what_it_cannot_read() {
    let kitchen = kitchen();
    assert_exclusions_hold(&kitchen);
    assert!(!kitchen.cache().exists(), "a new corpus needs no cache");
    let text = &kitchen.run(0, &format!("{FIND} --exclude dairy"))[0];
    assert!(text.contains("! Excluded: dairy, taken as milk, in any form.\n! Also left out: 3 with a line"), "{text}");
}

#[test]
fn a_corpus_with_no_index_or_a_broken_one_is_read_again() {
    let kitchen = kitchen();
    let index = std::fs::read(kitchen.path("corpus/lines.bin")).unwrap();
    kitchen.write("corpus/lines.bin", &index[..index.len() - 4]);
    assert_exclusions_hold(&kitchen);

    std::fs::remove_file(kitchen.path("corpus/lines.bin")).unwrap();
    std::fs::remove_dir_all(kitchen.cache()).unwrap();
    let files = kitchen.files("corpus");
    assert_exclusions_hold(&kitchen);
    assert_eq!((kitchen.files("corpus"), kitchen.cache().join("lines").read_dir().unwrap().count()), (files, 1));

    std::fs::remove_dir_all(kitchen.cache()).unwrap();
    std::fs::write(kitchen.cache(), "no folder").unwrap();
    kitchen.fails(0, &format!("{FIND} --exclude egg"), "will read the corpus's lines again");
}

#[test]
fn a_corpus_made_from_a_dataset_has_the_rule_too() {
    let kitchen = kitchen();
    kitchen.json("index build --corpus corpus --out out");
    std::fs::remove_dir_all(kitchen.path("corpus")).unwrap();
    kitchen.json("corpus build out/dataset --out corpus");
    assert_exclusions_hold(&kitchen);
}

#[test]
fn a_typo_or_a_contradiction_is_refused() {
    let kitchen = kitchen();
    kitchen.fails(2, &format!("{FIND} --exclude shrimp penuts"), "did you mean: peanut");
    kitchen.fails(2, &format!("{FIND} --exclude kosher"), "no food, group or diet that docket can exclude");
    kitchen.fails(2, &format!("{FIND} --must-use bacon --exclude pork"), "bacon is both required and excluded");
    for wider in ["shellfish", "brinjal"] {
        kitchen.fails(2, &format!("{FIND} --exclude {wider} --exclude-exactly"), "is not a known ingredient");
    }
}

#[test]
fn an_exact_exclusion_sees_only_names() {
    let kitchen = kitchen();
    assert_eq!(left_out(&kitchen.json(&format!("{FIND} --exclude bacon durian --exclude-exactly"))), "Bean pot");
    kitchen.write("q.jsonl", r#"{"ingredients": ["rice"], "exclude": ["walnut"], "exclude_exactly": true}"#);
    let queries = "recipe find --corpus corpus --queries q.jsonl --top 100";
    assert_eq!(left_out(&kitchen.json(queries)[0]), "Brownies");
    assert!(left_out(&kitchen.json(&format!("{queries} --exclude peanut"))[0]).contains("Stir-fry"));
}

#[test]
fn corpus_match_shows_each_line_s_verdict() {
    let kitchen = Kitchen::new();
    kitchen.write("lines.txt", "1 eggplant\n2 tbsp mayo\n3 Eier");
    let rows = kitchen.json("corpus match lines.txt --exclude egg");
    assert_eq!([0, 1, 2].map(|row| &rows[row]["verdict"]), ["allowed", "holds", "unreadable"]);
}

#[test]
fn aliases_make_more_lines_readable() {
    let kitchen = kitchen();
    kitchen.write("more.toml", "languages = ['de']\n[ingredients]\negg = ['Eier']\n[found_in]\nfish = ['zorblet']");
    std::fs::remove_dir_all(kitchen.path("corpus")).unwrap();
    kitchen.json("corpus build recipes.jsonl --aliases more.toml --out corpus");
    for (excluded, expected) in [("egg", "Puffer"), ("seafood", "Paste, Mystery")] {
        assert_eq!(left_out(&kitchen.json(&format!("{FIND} --exclude {excluded}"))), expected);
    }
}
