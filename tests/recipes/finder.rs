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
        ("--max-missing 0 --staples garlic", 0, ""),
        ("--max-missing 1 --staples garlic", 4, "Salad,Sauce,"),
        ("--with-steps --exclude salt --exclude-exactly", 1, "Sauce"),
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
    let text = &kitchen().run(0, FIND)[0];
    for part in [
        "10 min · serves 2 · 1 more with these ingredients\n   https://example.org/salad",
        "Have: olive oil, tomato\n   Need: salt\n   - 2 tomatoes",
        "> Make Salad.\n\n2. Sauce",
        "no total time",
        "no link",
        "may lack units",
        "do not line up",
        "Need: garlic, \"1 zorblet\"",
        "not allergen data",
    ] {
        assert!(text.contains(part), "{part:?} is not in:\n{text}");
    }
}

fn corpus_of(recipes: &[(&str, &str)]) -> Kitchen {
    let record = |(title, lines): &(&str, &str)| {
        format!("{}\n", json!({ "title": title, "ingredients": Vec::from_iter(lines.split(", ")) }))
    };
    let kitchen = Kitchen::new();
    kitchen.write("recipes.jsonl", String::from_iter(recipes.iter().map(record)));
    kitchen.json("corpus build recipes.jsonl --out corpus");
    kitchen
}

#[test]
fn an_assumed_staple_earns_no_rank() {
    let kitchen = corpus_of(&[
        ("Flatbread", "flour, water, salt, olive oil, sugar, black pepper, onion"),
        ("Chili", "beef, beans, tomatoes, onion, cumin, chili powder"),
        ("Onion", "onion"),
    ]);
    let answer = kitchen.json("recipe find --corpus corpus --ingredients beef beans tomatoes onion --staples");
    let [first, second, third] = [0, 1, 2].map(|place| &answer["recipes"][place]);
    assert_eq!((&first["title"], &second["score"]), (&json!("Chili"), &third["score"]));
}

#[test]
fn a_kind_meets_a_need_for_the_food_but_not_the_other_way() {
    let kitchen = corpus_of(&[("General", "cheese, oil"), ("Special", "cheddar, olive oil"), ("Other", "brie, oil")]);
    for (pantry, feasible) in [("cheddar 'olive oil'", 2), ("cheddar --staples 'olive oil'", 2), ("cheese oil", 1)] {
        let answer = kitchen.json(&format!("recipe find --corpus corpus --max-missing 0 --ingredients {pantry}"));
        let general = answer["recipes"].as_array().unwrap().iter().find(|it| it["title"] == "General").unwrap();
        assert_eq!((&answer["feasible"], &general["have"]), (&json!(feasible), &json!(["cheese", "oil"])), "{pantry}");
    }
}

#[test]
fn a_line_that_matches_no_name_is_a_need() {
    let kitchen = corpus_of(&[("Odd", "milk, 1 zorblet, 2 blorps, 3 quuxes"), ("Plain", "milk, egg")]);
    let find = |limit| kitchen.json(&format!("recipe find --corpus corpus --ingredients milk --max-missing {limit}"));
    assert_eq!(find(2)["feasible"], 1);
    assert_eq!(find(3)["recipes"][1]["unmatched"], json!(["1 zorblet", "2 blorps", "3 quuxes"]));
}

#[test]
fn an_id_is_that_of_the_dataset() {
    let kitchen =
        corpus_of(&[("First", "milk"), ("Dropped", "zzz"), ("Second", "egg"), ("Gone", "yyy"), ("Third", "rice")]);
    kitchen.json("index build --corpus corpus --out out");
    let file = std::fs::File::open(kitchen.path("out/dataset/index/text/0000.json.gz")).unwrap();
    let shard: Value = serde_json::from_reader(flate2::read::GzDecoder::new(file)).unwrap();
    for (id, name) in ["milk", "egg", "rice"].into_iter().enumerate() {
        let found = &kitchen.json(&format!("recipe find --corpus corpus --ingredients {name}"))["recipes"][0];
        assert_eq!((&found["id"], &found["title"]), (&json!(id), &shard["titles"][id]));
    }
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
