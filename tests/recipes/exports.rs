//! What recipe managers export, saved pages, and zips.

use std::io::{Cursor, Write};

use docket_corpus::Corpus;
use docket_receipt::Sha256;
use serde_json::{Value, json};
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use crate::Kitchen;
use crate::corpus::{dropped, gzip, records};

fn zip(files: &[(&str, &[u8])]) -> Vec<u8> {
    let mut writer = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in files {
        writer.start_file(*name, SimpleFileOptions::default()).unwrap();
        writer.write_all(bytes).unwrap();
    }
    writer.finish().unwrap().into_inner()
}

/// Builds a corpus of the one recipe in a file, and gives its title, lines, steps, tags, link, minutes and servings.
fn only_recipe(name: &str, bytes: &[u8]) -> Value {
    let kitchen = Kitchen::new();
    kitchen.write(name, bytes);
    let built = kitchen.json(&format!("corpus build {name} --out corpus"));
    assert_eq!([&built["read"], &built["kept"]], [1, 1], "{name}");
    assert_eq!(built["sources"][0]["sha256"], json!(Sha256::of(bytes)));
    let corpus = Corpus::open(&kitchen.path("corpus")).unwrap();
    let details = corpus.index().unwrap().details[0];
    let text = corpus.catalog().unwrap().text(details.id).unwrap();
    json!([text.title, text.lines, text.steps, text.tags, text.url, details.minutes(), details.servings()])
}

#[test]
fn mealie_is_read_from_its_zip_and_from_its_api() {
    let recipe = json!({
        "name": "Waffles", "recipe_servings": 4.0, "total_time": "25 minutes", "org_url": "https://example.org/w",
        "tags": [{ "id": "1", "name": "Brunch", "slug": "brunch" }], "settings": { "disable_amount": false },
        "recipe_ingredient": [
            { "title": "Batter", "note": "2 cups flour", "unit": null, "food": null, "disable_amount": true, "quantity": 1 },
            { "note": "warm", "unit": { "name": "cup" }, "food": { "name": "milk", "aliases": [] }, "quantity": 1.5 },
            { "note": "", "unit": null, "food": { "name": "salt" }, "quantity": 0.0 },
            { "note": "", "food": null, "quantity": 1, "referenced_recipe": {
                "name": "Praline", "recipe_ingredient": [{ "note": "3 pecans", "food": null, "quantity": 0 }] } },
        ],
        "recipe_instructions": [
            { "id": "a", "title": "", "text": "Whisk.", "ingredient_references": [{ "reference_id": "b" }] },
            { "id": "c", "title": "", "text": "", "ingredient_references": [] },
        ],
    })
    .to_string();
    let lines = ["2 cups flour", "1.5 cup milk, warm", "salt", "3 pecans"];
    let expected = json!(["Waffles", lines, ["Whisk."], ["Brunch"], "https://example.org/w", 25.0, 4]);
    let export =
        zip(&[("recipes/waffles/waffles.json", recipe.as_bytes()), ("recipes/waffles/images/original.webp", b"RIFF")]);
    assert_eq!(only_recipe("mealie.zip", &export), expected);
    let camel_case = recipe.replace("_ing", "Ing").replace("_amount", "Amount").replace("_recipe", "Recipe");
    assert_eq!(only_recipe("api.json", camel_case.as_bytes()), expected);
}

#[test]
fn tandoor_is_one_recipe_however_many_steps_list_its_ingredients() {
    let item = |amount: Value, unit: Value, food: &str, note: &str| json!({ "food": { "name": food }, "unit": unit, "amount": amount, "note": note, "is_header": false });
    let heading = json!({ "food": null, "unit": null, "amount": 0, "note": "Topping", "is_header": true });
    let salt = json!({ "food": { "name": "salt" }, "unit": null, "amount": 1, "note": null, "no_amount": true });
    let mut recipe = json!({
        "name": "Flapjack", "keywords": [{ "name": "baking", "description": "" }], "working_time": 10,
        "waiting_time": 20, "servings": 8, "servings_text": "", "steps": [
            { "name": "Base", "instruction": "Melt.", "ingredients": [
                item(json!(200.0), json!({ "name": "g" }), "butter", "cold"), salt] },
            { "name": "", "instruction": "", "ingredients": [heading, item(json!("2.0000"), json!(null), "figs", "")] },
            { "name": "", "instruction": "Bake.", "ingredients": [] },
        ],
    });
    let lines = ["200 g butter, cold", "salt", "2 figs"];
    let expected = json!(["Flapjack", lines, ["Melt.", "Bake."], ["baking"], null, null, 8]);
    let inner = zip(&[("recipe.json", recipe.to_string().as_bytes()), ("image.jpg", b"\xff\xd8")]);
    assert_eq!(only_recipe("export.zip", &zip(&[("7.zip", &inner)])), expected);
    assert_eq!(only_recipe("list.json", json!({ "results": [recipe] }).to_string().as_bytes()), expected);
    recipe["servings_text"] = json!("bars");
    assert_eq!(only_recipe("bars.jsonl", recipe.to_string().as_bytes())[6], json!(null));
}

#[test]
fn paprika_is_read_with_a_photo_of_any_usual_size() {
    let recipe = json!({
        "name": "Porridge", "ingredients": "1 cup oats\n\n2 cups milk, or water", "directions": "Simmer.\n\nServe.",
        "categories": ["Breakfast"], "total_time": "10 min", "servings": "2", "source_url": "",
        "photo_data": "A".repeat(2 << 20), "photos": [{ "name": "1", "data": "AAAA" }],
    });
    let lines = ["1 cup oats", "2 cups milk, or water"];
    let expected = json!(["Porridge", lines, ["Simmer.", "Serve."], ["Breakfast"], null, 10.0, 2]);
    let packed = gzip(&recipe.to_string());
    assert_eq!(only_recipe("All.paprikarecipes", &zip(&[("Porridge.paprikarecipe", &packed)])), expected);
    assert_eq!(only_recipe("Porridge.paprikarecipe", &packed), expected);
}

const PAGE: &str = r#"<!doctype html><title>Toast & more</title>
<script>document.write('<script type="application/ld+json">{"recipeIngredient": ["eel"]}<\/script>')</script>
<!-- <script type="application/ld+json">{"recipeIngredient": ["cod"]}</script> -->
<script type="application/ld+json">{"@type": "WebSite", broken}</script>
<SCRIPT class=seo TYPE='Application/LD+JSON; charset=utf-8'>/*<![CDATA[*/
{"@graph": [{"@type": "Recipe", "name": "See also"}, {"@type": "Recipe", "name": "Toast &amp; jam",
 "recipeIngredient": ["2 slices <b>bread</b>", "jam"], "recipeInstructions": [{"text": "Toast,
 then spread."}]}]};
/*]]>*/</SCRIPT>"#;

#[test]
fn a_saved_page_gives_its_recipe_and_nothing_else() {
    let expected = json!(["Toast & jam", ["2 slices bread", "jam"], ["Toast, then spread."], [], null, null, null]);
    assert_eq!(only_recipe("toast.HTM", PAGE.as_bytes()), expected);

    let kitchen = Kitchen::new();
    kitchen.write("pages/toast.html", PAGE);
    kitchen.write("pages/toast_files/advert.html", "<p>Buy!");
    kitchen.write("pages/about.html", "<p>About us");
    kitchen.write("pages/cut.html", &PAGE[..PAGE.find("recipeInstructions").unwrap()]);
    kitchen.write("pages/latin.html", b"<script type=application/ld+json>{\"@type\": \"Recipe\", \"name\": \"\xe9\"}");
    assert_eq!(kitchen.json("corpus build pages --out corpus")["kept"], 1);
    let reasons =
        ["about.html record 1 no_ingredients", "cut.html record 1 unreadable", "latin.html record 1 not_utf8"];
    assert_eq!(dropped(&kitchen), reasons);
}

#[test]
fn a_nested_shape_that_is_not_known_is_refused_with_its_keys() {
    let kitchen = Kitchen::new();
    let parts = json!([{ "name": "Crust", "ingredients": ["flour"] }, { "name": "Filling", "ingredients": ["egg"] }]);
    for (record, saying) in [
        (
            json!({ "ingredients": [{ "salt": 1, "what": "egg" }] }),
            "ingredients have an object with the keys salt, what",
        ),
        (json!({ "ingredients": ["egg"], "steps": [{ "do": "Fry." }] }), "steps have an object with the keys do"),
        (json!({ "name": "Pie", "sections": parts, "method": "Bake." }), "--column ingredients=sections"),
        (json!({ "name": "Pie", "components": parts }), "--column ingredients=components"),
    ] {
        kitchen.write("odd.json", record.to_string());
        kitchen.fails(2, "corpus build odd.json --out corpus", "1 unknown_shape; first at odd.json record 1");
        kitchen.fails(2, "corpus build odd.json --out corpus", saying);
    }
    kitchen.json("corpus build odd.json --column ingredients=components --out corpus");
    assert_eq!(records(&kitchen, "corpus"), json!([["Pie", ["egg", "flour"], [], null]]));

    kitchen.write("tags.jsonl", r#"{"ingredients": ["egg"], "tags": [{"id": 3, "slug": "easy"}]}"#);
    let built = kitchen.json("corpus build tags.jsonl --out tagged");
    assert_eq!(built["unclear"]["tags"]["first"], "tags.jsonl line 1: an object with the keys id, slug");
}

#[test]
fn a_record_in_a_zip_is_placed_by_its_file() {
    let kitchen = Kitchen::new();
    let inner = zip(&[("empty.jsonl", b""), ("b.jsonl.gz", &gzip("{\"ingredients\": [\"rice\"]}\n{\n"))]);
    let files: [(&str, &[u8]); 5] = [
        ("./a.csv", b"title,ingredients\nAir,\nEgg,egg\n"),
        ("__MACOSX/._a.csv", b"\0\x05"),
        ("more\\inner.zip", &inner),
        ("c.json", br#"[{"ingredients": ["zorblet"]}, {"ingredients": ["tea"]}]"#),
        ("toast.html", PAGE.as_bytes()),
    ];
    kitchen.write("all.zip", zip(&files));
    kitchen.write("photos.zip", zip(&[("egg.jpg", b"")]));
    assert_eq!(kitchen.json("corpus build all.zip photos.zip --out corpus")["kept"], 4);
    let expected = [
        "all.zip ./a.csv line 2 no_ingredients",
        "all.zip more/inner.zip/b.jsonl.gz line 2 unreadable",
        "photos.zip record 1 no_ingredients",
        "all.zip c.json record 1 no_match",
    ];
    assert_eq!(dropped(&kitchen), expected);
}

#[test]
fn a_zip_past_a_limit_or_damaged_stops_the_build() {
    let kitchen = Kitchen::new();
    let egg = zip(&[("egg.jsonl", br#"{"ingredients": ["egg"]}"#)]);
    let wrapped = |times| (0..times).fold(egg.clone(), |inner, _| zip(&[("in.zip", &inner)]));
    let spaces = " ".repeat(65 << 20);
    let mut twins = zip(&[("a.json", b"{}"), ("b.json", b"{}")]);
    while let Some(at) = twins.windows(6).position(|name| name == b"b.json") {
        twins[at] = b'a';
    }
    for (bytes, saying) in [
        (wrapped(3), "bad.zip/in.zip/in.zip/in.zip: zips may be nested at most 3 deep"),
        (zip(&[("a.jsonl", spaces.as_bytes())]), "bad.zip unpacks to more than its limit of 64 MiB"),
        (zip(&[("a.jsonl.gz", &gzip(&spaces))]), "bad.zip unpacks to more than its limit of 64 MiB"),
        (zip(&[("a.csv", b"name,price\n")]), "bad.zip/a.csv has no ingredients column"),
        (zip(&[("a.parquet", b"PAR1")]), "cannot read bad.zip/a.parquet"),
        (egg[..egg.len() - 30].to_vec(), "cannot read bad.zip"),
        (twins, "two files of one name"),
    ] {
        kitchen.write("bad.zip", bytes);
        kitchen.fails(2, "corpus build bad.zip --out corpus", saying);
    }
    kitchen.write("deep.zip", wrapped(2));
    assert_eq!(kitchen.json("corpus build deep.zip --out corpus")["kept"], 1);
}
