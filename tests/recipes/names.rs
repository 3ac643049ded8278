use serde_json::{Value, json};

use crate::Kitchen;

#[track_caller]
fn assert_matches(kitchen: &Kitchen, options: &str, cases: &[(&str, &str)]) {
    kitchen.write("lines.txt", cases.iter().map(|(line, _)| *line).collect::<Vec<_>>().join("\r\n"));
    let matched = kitchen.json(&format!("corpus match lines.txt {options}"));
    let names = |row: &Value| {
        row["matches"]
            .as_array()
            .unwrap()
            .iter()
            .map(|found| found["name"].as_str().unwrap())
            .collect::<Vec<_>>()
            .join(" ")
    };
    let found: Vec<_> =
        cases.iter().zip(matched.as_array().unwrap()).map(|((line, _), row)| (*line, names(row))).collect();
    let wrong: Vec<_> = found.iter().zip(cases).filter(|(found, case)| found.1 != case.1).collect();
    assert!(found.len() == cases.len() && wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn lines_give_their_ingredients() {
    assert_matches(
        &Kitchen::new(),
        "",
        &[
            ("2 large Tomatoes, peeled", "tomato"),
            ("3 cloves garlic", "garlic"),
            ("3 whole cloves", "clove"),
            ("1½ cups crème fraîche", "creme_fraiche"),
            ("2 jalape&ntilde;os", "jalapeno"),
            ("2 tbsp butter or margarine", "butter"),
            ("1 cup chicken or vegetable stock", "chicken_broth"),
            ("1 cup beef, chicken or vegetable stock", "beef_broth"),
            ("red or white wine vinegar", "red_wine_vinegar"),
            ("Salt &amp; freshly ground pepper", "salt black_pepper"),
            ("1 cup half-and-half", "cream"),
            ("Juice and zest of 1 lemon", "lemon"),
            ("1 (14 oz) can coconut milk (not cream)", "coconut_milk"),
            ("2 skinless, boneless chicken breasts", "chicken"),
            ("1 can tuna in olive oil", "tuna"),
            ("2 onions, fried in butter", "onion"),
            ("1/2 cup peanut butter", "peanut_butter"),
            ("1 tbsp walnut sauce", ""),
            ("2 tuna steaks", "tuna"),
            ("1 lb lump crab meat", "crab"),
            ("leeks, white and green parts", "leek"),
            ("For the chocolate frosting", ""),
            ("Lemon cream:", ""),
            ("8 bamboo skewers, soaked in water", ""),
            ("八角 两个", "star_anise"),
            ("包菜 = 300 克（约半颗）", "cabbage"),
            ("葱姜蒜适量", "scallion ginger garlic"),
            ("芝麻油，2mL。", "sesame_oil"),
            ("3 ст. л. растительного масла", "vegetable_oil"),
            ("Масло сливочное — 50 г", "butter"),
            ("соль, чёрный перец - по вкусу", "salt black_pepper"),
        ],
    );
}

#[test]
fn common_phrases_are_learned_and_rare_ones_reported() {
    let kitchen = Kitchen::new();
    let lines = ["2 zorblets, diced", "1 large zorblet", "Zorblets", "1 cup quuxberry pith"];
    assert_matches(
        &kitchen,
        "",
        &[(lines[0], "zorblet"), (lines[1], "zorblet"), (lines[2], "zorblet"), (lines[3], "")],
    );
    kitchen.write("a.jsonl", json!({ "ingredients": lines }).to_string());
    let built = kitchen.json("corpus build a.jsonl --out corpus");
    assert_eq!(
        (&built["learned"], &built["unmatched"]),
        (&json!(1), &json!([{ "line": "quuxberry pith", "count": 1 }]))
    );

    kitchen.write("aliases.toml", "[ingredients]\ncurrant = ['quuxberry pith']\n'Green Onion' = ['scallion']");
    assert_matches(&kitchen, "--aliases aliases.toml", &[(lines[3], "currant"), ("2 scallions", "green_onion")]);
}

#[test]
fn a_given_vocabulary_keeps_its_names_and_order() {
    let kitchen = Kitchen::new();
    kitchen.write("names.txt", "\u{feff}Spring Onion\r\n\r\nbutter\r\nbeef\r\nsaffron\r\n");
    kitchen.write("config.json", r#"{"vocabulary": ["spring_onion", "butter", "beef", "saffron"]}"#);
    kitchen.write("names.csv", "Pantry\nid;Name\n1;Spring Onion\n2;butter\n \n3;beef\n4;saffron");
    let cases =
        [("2 scallions", "spring_onion"), ("黄油 10g", "butter"), ("1 lb ground beef", "beef"), ("peanut butter", "")];
    kitchen.write("a.jsonl", json!({ "ingredients": cases.map(|(line, _)| line) }).to_string());
    for file in ["names.txt", "names.csv", "config.json"] {
        assert_matches(&kitchen, &format!("--vocabulary {file}"), &cases);
        kitchen.json(&format!("corpus build a.jsonl --vocabulary {file} --out {file}.corpus"));
        let corpus = kitchen.read_json(&format!("{file}.corpus/corpus.json"));
        assert_eq!(corpus["vocabulary"], json!(["spring_onion", "butter", "beef", "saffron"]));
        assert_eq!(corpus["frequency"], json!([1, 1, 1, 0]));
    }
    kitchen.write("names.txt", "salt\nSalt\n");
    kitchen.fails(2, "corpus build a.jsonl --vocabulary names.txt --out corpus", "lists salt twice");
}

#[test]
fn steps_are_ticked_off_against_the_ingredients() {
    let lexicon = docket_base::document::parse_toml(include_str!("../../training/lexicon.toml"), "lexicon").unwrap();
    let normaliser = docket_corpus::Normaliser::new(&lexicon, None);
    let lines = ["1 cup brown sugar", "2 green onions", "chicken broth", "1 red bell pepper", "xyzzy", "goat cheese"];
    let checklist = docket_corpus::Checklist::new(&normaliser, &lines.map(String::from));
    let tick = |steps: &str| {
        let ticks = checklist.tick(steps);
        (checklist.unused(&ticks).join(", "), ticks.invented.join(", "))
    };
    let steps =
        "Boil water with the sugar, Scallions and broth. Sprinkle XYZZY, peppers, salt and the cheese to the dough.";
    assert_eq!(tick(steps), ("bell pepper".into(), String::new()));
    assert_eq!(tick("Brown the chicken in butter. Add eggs and an egg.").1, "chicken, butter, eggs");
}
