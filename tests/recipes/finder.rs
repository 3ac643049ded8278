use serde_json::{Value, json};

use crate::Kitchen;

fn kitchen() -> Kitchen {
    let recipe = |title: &str, lines: &[&str], mut more: Value| {
        (more["title"], more["ingredients"], more["steps"]) =
            (json!(title), json!(lines), json!([format!("Make {title}.")]));
        format!("{more}\n")
    };
    let recipes = [
        recipe(
            "Salad",
            &["2 tomatoes", "olive oil", "salt"],
            json!({ "total_minutes": 10, "servings": 2, "language": "en-GB", "url": "https://example.org/salad" }),
        ),
        recipe("Slow salad", &["3 tomatoes", "olive oil", "sea salt"], json!({ "total_minutes": 90, "servings": 6 })),
        recipe("Sauce", &["tomatoes", "olive oil", "garlic", "1 zorblet"], json!({ "quantities": ["2", "1"] })),
        recipe(
            "Soup",
            &["tomatoes", "chicken stock", "onion", "chicken", "salt"],
            json!({ "prep_time": 5, "cook_time": 5, "language": "de" }),
        ),
        recipe("Brine", &["water", "salt"], json!({})),
        format!("{}\n", json!({ "ingredients": ["tomato", "basil"] })),
    ];
    let kitchen = Kitchen::new();
    kitchen.write("recipes.jsonl", recipes.concat());
    kitchen.json("corpus build recipes.jsonl --out corpus");
    kitchen
}

const FIND: &str = "recipe find --corpus corpus --ingredients Tomatoes 'extra-virgin olive oil'";

#[test]
fn limits_are_never_relaxed_and_unknown_values_fail_them() {
    let kitchen = kitchen();
    for (options, feasible, expected) in [
        ("", 4, "Salad,Sauce,"),
        ("--top 1 --max-missing any", 5, "Salad"),
        ("--max-missing 0", 0, ""),
        ("--max-missing 0 --staples", 2, "Salad"),
        ("--max-missing 0 --staples garlic", 1, "Sauce"),
        ("--with-steps --exclude salt", 1, "Sauce"),
        ("--must-use onions --max-missing 3", 1, "Soup"),
        ("--max-total-minutes 10 --max-missing any", 1, "Salad"),
        ("--min-servings 3", 1, "Slow salad"),
        ("--language DE --max-missing 4", 1, "Soup"),
        ("--language fr", 0, ""),
    ] {
        let answer = kitchen.json(&format!("{FIND} {options}"));
        let titles: Vec<_> = answer["recipes"]
            .as_array()
            .unwrap()
            .iter()
            .map(|found| found["title"].as_str().unwrap_or_default())
            .collect();
        assert_eq!((&answer["feasible"], titles.join(",").as_str()), (&json!(feasible), expected), "{options}");
    }
}

#[test]
fn results_show_their_source_and_what_is_doubtful() {
    let text = &kitchen().run(0, &format!("{FIND} --exclude chicken"))[0];
    for part in [
        "10 min · serves 2 · 1 more with these ingredients\n   https://example.org/salad",
        "Have: olive oil, tomato\n   Need: salt\n   - 2 tomatoes",
        "> Make Salad.\n\n2. Sauce",
        "no total time",
        "no link",
        "may lack units",
        "do not line up",
        "no limit saw it: 1 zorblet",
        "not allergen data",
        "Also excluded: chicken broth",
    ] {
        assert!(text.contains(part), "{part:?} is not in:\n{text}");
    }
}

#[test]
fn an_exclusion_covers_the_longer_names_that_hold_it() {
    let kitchen = Kitchen::new();
    let recipes = ["peanuts", "peanut_butter", "roasted_peanut_oil", "butter", "eggplant", "egg", "花生", "花生酱"];
    kitchen.write(
        "r.jsonl",
        recipes.map(|it| format!("{}\n", json!({ "title": it, "ingredients": ["rice", it] }))).concat(),
    );
    kitchen.json("corpus build r.jsonl --canonical --out corpus");
    let left_out = |answer: &Value| {
        let is_found = |title: &&str| answer["recipes"].as_array().unwrap().iter().any(|it| it["title"] == *title);
        Vec::from_iter(recipes.into_iter().filter(|title| !is_found(title))).join(" ")
    };
    for (options, expected) in [
        ("--exclude Peanut", "peanuts peanut_butter roasted_peanut_oil"),
        ("peanut_butter --exclude peanuts", "peanuts peanut_butter roasted_peanut_oil"),
        ("--exclude egg 花生", "egg 花生 花生酱"),
        ("--exclude peanuts --exclude-exactly", "peanuts"),
    ] {
        let answer = kitchen.json(&format!("recipe find --corpus corpus --ingredients rice {options}"));
        assert_eq!(left_out(&answer), expected, "{options}");
    }
    let required =
        kitchen.json("recipe find --corpus corpus --ingredients rice --must-use peanut_butter --exclude butter");
    assert_eq!(required["recipes"][0]["title"], "peanut_butter");
    kitchen.write("q.jsonl", r#"{"ingredients": ["rice"], "exclude": ["butter"], "exclude_exactly": true}"#);
    let queries = "recipe find --corpus corpus --queries q.jsonl";
    assert_eq!(left_out(&kitchen.json(queries)[0]), "butter");
    assert!(left_out(&kitchen.json(&format!("{queries} --exclude peanut"))[0]).contains("roasted_peanut_oil"));
}

#[test]
fn a_file_of_queries_gives_an_array() {
    let kitchen = kitchen();
    kitchen.write(
        "q.jsonl",
        "\u{feff}{\"ingredients\": [\"Water, salt\"]}\r\n\r\n{\"ingredients\": [\"salt\"], \"max_missing\": 2}",
    );
    let answers = kitchen.json("recipe find --corpus corpus --queries q.jsonl --max-missing 0");
    assert_eq!([&answers[0]["feasible"], &answers[1]["feasible"]], [1, 3]);
    kitchen.write("q.jsonl", r#"{"ingredients": ["salt"], "exclude": ["water"]}"#);
    assert_eq!(kitchen.json("recipe find --corpus corpus --queries q.jsonl --exclude tomato")[0]["feasible"], 0);
    assert!(answers[1]["milliseconds"].is_number());
    kitchen.write("q.jsonl", "{\"ingredients\": [\"salt\"]}\n{\"ingredients\": [\"tomatto\"]}");
    kitchen.fails(
        2,
        "recipe find --corpus corpus --queries q.jsonl",
        "line 2: \"tomatto\" is not a known ingredient\nhelp: did you mean: tomato",
    );
}

#[test]
fn contradictions_and_mismatched_files_are_refused() {
    let kitchen = kitchen();
    kitchen.fails(2, &format!("{FIND} --must-use salt --exclude Salt"), "both required and excluded");
    kitchen.fails(2, &format!("{FIND} --exclude tomato olive_oil"), "has 0 ingredients");
    kitchen.fails(2, &format!("{FIND} --ranker corpus"), "holds no ranker");
    kitchen.fails(2, &format!("{FIND} --ranker corpus/typo"), "is no file or folder here");
    kitchen.write("other.jsonl", r#"{"ingredients": ["rice"]}"#);
    kitchen.json("corpus build other.jsonl --out other");
    for (file, code, saying) in
        [("catalog.sqlite", 1, "belongs to another corpus"), ("details.bin", 2, "not of the sizes")]
    {
        std::fs::copy(kitchen.path("other").join(file), kitchen.path("corpus").join(file)).unwrap();
        kitchen.fails(code, FIND, saying);
    }
}
