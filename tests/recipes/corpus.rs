use std::io::Write;

use docket_corpus::Corpus;
use docket_receipt::Sha256;
use flate2::write::GzEncoder;
use serde_json::{Value, json};

use crate::Kitchen;

pub fn gzip(text: &str) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Default::default());
    encoder.write_all(text.as_bytes()).unwrap();
    encoder.finish().unwrap()
}

/// Each record's title, names, steps and minutes, in the order read.
pub fn records(kitchen: &Kitchen, folder: &str) -> Value {
    let corpus = Corpus::open(&kitchen.path(folder)).unwrap();
    let index = corpus.index().unwrap();
    let catalog = corpus.catalog().unwrap();
    let mut rows: Vec<_> = index.details.iter().zip(index.sets.iter()).collect();
    rows.sort_by_key(|(details, _)| details.id);
    let record = |(details, set): (&docket_search::Details, &[u16])| {
        let text = catalog.text(details.id).unwrap();
        let names = set.iter().map(|&id| corpus.vocabulary.name(id));
        json!([text.title, names.collect::<Vec<_>>(), text.steps, details.minutes()])
    };
    rows.into_iter().map(record).collect()
}

#[test]
fn every_format_gives_the_same_records() {
    let toast = json!({ "title": "Toast", "ingredients": ["2 slices bread", "butter, soft"], "instructions": ["Toast.", "Spread."], "total_minutes": 5 });
    let tea =
        json!({ "Name": "Thé", "Ingredients": "tea\nwater", "Directions": "Steep.", "prep_time": 1, "cook_time": 4 });
    let linked = json!({ "@context": "https://schema.org", "@graph": [
        { "@type": "WebPage", "name": "Breakfast" },
        { "@type": ["Recipe"], "name": "Toast", "recipeIngredient": toast["ingredients"], "totalTime": "PT5M",
          "recipeInstructions": [{ "@type": "HowToSection", "name": "All", "itemListElement": [
              { "@type": "HowToStep", "name": "First", "text": "<p>Toast.</p>" }, { "@type": "HowToStep", "text": "Spread." }] }] },
        { "@type": "Recipe", "name": "Th&eacute;", "recipeIngredient": ["tea", "water"], "recipeInstructions": "Steep.",
          "totalTime": "PT2M", "cookTime": "PT4M" },
    ]});
    let files: [(&str, Vec<u8>); 11] = [
        ("plain.jsonl", format!("\u{feff}{toast}\r\n\r\n{tea}").into()),
        ("packed.JSONL.GZ", gzip(&format!("{toast}\n{tea}\n"))),
        ("array.json", format!("{:#}", json!([toast, tea])).into()),
        ("keyed.json", json!({ "a1": toast, "b2": tea }).to_string().into()),
        ("wrapped.json", json!({ "count": 2, "recipes": [toast, tea] }).to_string().into()),
        ("lines.json", format!("{toast}\n{tea}\n").into()),
        ("linked.jsonld", linked.to_string().into()),
        ("python.csv", "name,minutes,steps,ingredients\nToast,5,\"['Toast.', 'Spread.']\",\"['2 slices bread', 'butter, soft']\"\nThé,0,['Steep.'],\"['tea', 'water']\"".into()),
        ("r.csv", "Name,TotalTime,RecipeIngredientParts,RecipeInstructions\nToast,PT5M,\"c(\"\"bread\"\", \n\"\"butter\"\")\",\"c(\"\"Toast.\"\", \"\"Spread.\"\")\"\nThé,NA,\"c(\"\"tea\"\", \"\"water\"\")\",\"\"\"Steep.\"\"\"\n".into()),
        ("sheet.csv", "\u{feff}My recipes;;;\r\n;;;\r\nTITLE; Ingredients ;Method;Total Time\r\nToast;bread, butter;\"Toast.\nSpread.\";5 min\r\n;;;\r\nThé;\"tea; water\";Steep.;\r\n".into()),
        ("tabs.tsv", "title\tingredients\tsteps\tminutes\rToast\tbread|butter\tToast. ; Spread.\t5.0\rThé\ttea|water\tSteep.\r".into()),
    ];
    let expected = json!([
        ["Toast", ["bread", "butter"], ["Toast.", "Spread."], 5.0],
        ["Thé", ["tea", "water"], ["Steep."], null]
    ]);
    let kitchen = Kitchen::new();
    for (name, bytes) in &files {
        kitchen.write(&format!("in/{name}"), bytes);
        let built = kitchen.json(&format!("corpus build in/{name} --out out/{name}"));
        assert_eq!(
            (&built["read"], records(&kitchen, &format!("out/{name}"))),
            (&json!(2), expected.clone()),
            "{name}"
        );
        assert_eq!(built["sources"][0]["sha256"], json!(Sha256::of(bytes)));
    }
    kitchen.write("in/README.md", "---\nlicense: cc0-1.0\n---\n");
    let built = kitchen.json("corpus build in --out all");
    assert_eq!((&built["read"], &built["sources"][0]["licenses"]), (&json!(22), &json!(["cc0-1.0"])));
}

pub fn dropped(kitchen: &Kitchen) -> Vec<String> {
    let describe =
        |line: Value| ["file", "place", "reason"].map(|key| line[key].as_str().unwrap().to_owned()).join(" ");
    kitchen.read("corpus/dropped.jsonl").lines().map(|line| describe(line.parse().unwrap())).collect()
}

#[test]
fn a_bad_record_is_counted_at_its_place_and_loses_nothing_else() {
    let kitchen = Kitchen::new();
    let long = format!("{{\"title\": \"{}\"}}", "x".repeat(1 << 20));
    let lines: [&[u8]; 9] = [
        br#"{"ingredients": ["1 egg", "salt"], "steps": ["Boil."], "license": "MIT"}"#,
        br#"{"ingredients": ["#,
        b"",
        br#"{"title": "Air"}"#,
        b"{\"ingredients\": [\"cr\xe8me\"]}",
        long.as_bytes(),
        br#"{"ingredients": ["Salt", "1 egg"], "steps": ["Boil."]}"#,
        br#"{"ingredients": ["1 zorblet"]}"#,
        br#"{"ingredients": ["rice"], "servings": "4-6"}"#,
    ];
    kitchen.write("a.jsonl", lines.join(&b'\n'));
    kitchen.write("b.csv", "title,ingredients\r\n\r\nOpen,\"milk\r\nOats,\"oats\r\nhoney\"\r\nWide,tea,water\r\n9\" pie,apple\r\nLast,\"fig");
    kitchen.write(
        "c.json",
        r#"{"a": {}, "b": {"ingredients": ["1 pear ADVERTISEMENT", "ADVERTISEMENT"]}, "c": {"ingredients": []}}"#,
    );
    let built = kitchen.json("corpus build a.jsonl b.csv c.json --out corpus");
    assert_eq!([&built["read"], &built["kept"], &built["dropped"]], [16, 5, 11]);
    let expected = [
        "a.jsonl line 2 unreadable",
        "a.jsonl line 4 no_ingredients",
        "a.jsonl line 5 not_utf8",
        "a.jsonl line 6 too_long",
        "a.jsonl line 7 duplicate",
        "b.csv line 3 unreadable",
        "b.csv line 6 unreadable",
        "b.csv line 8 unreadable",
        "c.json record 1 no_ingredients",
        "c.json record 3 no_ingredients",
        "a.jsonl line 8 no_match",
    ];
    assert_eq!(dropped(&kitchen), expected);
    assert_eq!(built["unclear"]["servings"]["first"], "a.jsonl line 9: 4-6");
    assert_eq!((&built["sources"][0]["licenses"], &built["sources"][0]["unlicensed"]), (&json!(["MIT"]), &json!(1)));
    assert_eq!(records(&kitchen, "corpus")[2], json!(["Oats", ["honey", "oats"], [], null]));
}

#[test]
fn an_unreadable_file_stops_the_build_and_leaves_nothing() {
    let kitchen = Kitchen::new();
    let packed = gzip(&"{\"ingredients\": [\"egg\"]}\n".repeat(50));
    let files: [(&str, &[u8], &str); 7] = [
        ("cut.jsonl.gz", &packed[..packed.len() - 9], "cannot read cut.jsonl.gz"),
        ("cut.json", br#"[{"ingredients": ["egg"]}, {"ingr"#, "line 1 column"),
        ("empty.jsonl", b"", "no recipe was kept"),
        ("other.csv", b"Name,Zutaten\nEi,egg\n", "--column ingredients=NAME"),
        ("wide.csv", b"\xff\xfei\0n\0", "save the file as UTF-8"),
        ("fake.parquet", b"PAR1", "cannot read fake.parquet"),
        ("book.xlsx", b"PK", "no format that docket reads"),
    ];
    for (name, bytes, saying) in files {
        kitchen.write(name, bytes);
        kitchen.fails(2, &format!("corpus build {name} --out out/corpus"), saying);
    }
    assert!(kitchen.files("out").is_empty() && !kitchen.path("receipts").exists());
    kitchen.json("corpus build other.csv --column ingredients=zutaten --canonical --out corpus");
    assert_eq!(records(&kitchen, "corpus"), json!([["Ei", ["egg"], [], null]]));
    kitchen.fails(2, "corpus build other.csv --column ingredients=zutaten --out corpus", "already exists");
}

#[test]
fn the_starter_corpus_is_seeded_labelled_and_wholly_matched() {
    let kitchen = Kitchen::new();
    let [first, again, other] = [("a", 1), ("b", 1), ("c", 2)].map(|(name, seed)| {
        kitchen.json(&format!("corpus starter --out {name}.jsonl --seed {seed}"));
        kitchen.read(&format!("{name}.jsonl"))
    });
    assert!(first == again && first != other && first.lines().all(|line| line.matches('{').count() == 1));
    let built = kitchen.json("corpus build a.jsonl --out corpus");
    assert_eq!((&built["generated"], &built["learned"], &built["unmatched"]), (&json!(true), &json!(0), &json!([])));
}

#[test]
fn a_wrapped_list_is_read_like_a_bare_one_however_long() {
    let kitchen = Kitchen::new();
    // The long list has more values than one record may.
    for count in [3, 12_000] {
        let recipe = |id| serde_json::json!({ "id": id, "ingredients": ["salt"], "vector": vec![0; 100] });
        let recipes: Vec<_> = (0..count).map(recipe).collect();
        let by_id: serde_json::Value = recipes.iter().map(|it| (it["id"].to_string(), it.clone())).collect();
        for (name, wrapped) in [("list", serde_json::json!(recipes)), ("map", by_id)] {
            let file = serde_json::json!({ "about": { "pages": 1 }, "data": { "recipes": wrapped }, "next": {} });
            kitchen.write("wrapped.json", file.to_string());
            let built = kitchen.json(&format!("corpus build wrapped.json --out {name}-{count}"));
            assert_eq!([&built["read"], &built["kept"]], [count; 2], "{name}");
        }
    }
}
