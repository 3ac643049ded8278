use std::fs::File;
use std::sync::Arc;

use parquet::data_type::{ByteArray, ByteArrayType, DoubleType, Int32Type};
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::parser::parse_message_type;
use serde_json::json;

use crate::Kitchen;
use crate::corpus::{gzip, records};

/// Three rows, from `first_id`, with some of the columns of llmmm's dataset.
fn write_table(kitchen: &Kitchen, name: &str, list_column: &str, first_id: i32) {
    let list = format!(
        "required group {list_column} (LIST) {{ repeated group list {{ required binary element (STRING); }} }}"
    );
    let schema = format!("message row {{ required int32 id (UINT_32); {list} optional double total_minutes; }}");
    kitchen.write(name, "");
    let schema = Arc::new(parse_message_type(&schema).unwrap());
    let mut writer =
        SerializedFileWriter::new(File::create(kitchen.path(name)).unwrap(), schema, Arc::default()).unwrap();
    let mut group = writer.next_row_group().unwrap();
    let names = ["green_onion", "rice", "tea", "egg"].map(ByteArray::from);
    for number in 0..3 {
        let mut column = group.next_column().unwrap().unwrap();
        let written = match number {
            0 => column.typed::<Int32Type>().write_batch(&[0, 1, 2].map(|row| first_id + row), None, None),
            1 => column.typed::<ByteArrayType>().write_batch(&names, Some(&[1; 4]), Some(&[0, 1, 0, 0])),
            _ => column.typed::<DoubleType>().write_batch(&[25.0], Some(&[1, 0, 0]), None),
        };
        written.and_then(|_| column.close()).unwrap();
    }
    group.close().and_then(|_| writer.close()).unwrap();
}

#[test]
fn parquet_is_read_by_known_or_mapped_columns() {
    let kitchen = Kitchen::new();
    write_table(&kitchen, "table.parquet", "Parts", 0);
    kitchen.fails(
        2,
        "corpus build table.parquet --out corpus",
        "no ingredients column among: id, Parts, total_minutes",
    );
    kitchen.json("corpus build table.parquet --column ingredients=parts --out corpus");
    let expected =
        json!([[null, ["rice", "scallion"], [], 25.0], [null, ["tea"], [], null], [null, ["egg"], [], null]]);
    assert_eq!(records(&kitchen, "corpus"), expected);
}

#[test]
fn the_reference_dataset_is_read_from_a_hub_with_its_text_and_licence() {
    let kitchen = Kitchen::new();
    write_table(&kitchen, "dataset/data/train-00000-of-00002.parquet", "ingredients", 0);
    write_table(&kitchen, "dataset/data/train-00001-of-00002.parquet", "ingredients", 3);
    for (shard, first) in [0, 2, 4].into_iter().enumerate() {
        let text = json!({ "first_id": first, "titles": [format!("Dish {first}"), null], "ingredient_lines": [["1 of each"], null] });
        kitchen.write(&format!("dataset/index/text/{shard:04}.json.gz"), gzip(&text.to_string()));
    }
    kitchen.write("dataset/index/urls/0000.json.gz", gzip(r#"{"first_id": 0, "urls": [null]}"#));
    kitchen.write("dataset/index/ingredient-index.json", r#"{"format": "llmmm-ingredient-catalog"}"#);
    kitchen.write("dataset/dataset-manifest.json", "{}");
    kitchen.write("dataset/README.md", "---\nlicense: cc-by-nc-4.0\n---\n");
    kitchen.write("policies/any.toml", "licenses = ['cc-by-nc-4.0']\nallow = ['**']");
    let repo = "datasets/incrediblecrab/llmmm-recipe-ingredients";
    kitchen.write(
        "release.toml",
        format!("tag = 'v1'\nlicense = 'cc-by-nc-4.0'\n[[repos]]\nid = '{repo}'\nfolder = 'dataset'\npolicy = 'any'"),
    );
    kitchen.json("release release.toml --publish");

    let built = kitchen.json(&format!("corpus build {repo} --out corpus"));
    assert_eq!([&built["read"], &built["kept"]], [6, 6]);
    assert_eq!(
        (&built["sources"][1]["repo"], &built["sources"][1]["licenses"]),
        (&json!(repo), &json!(["cc-by-nc-4.0"]))
    );
    assert_eq!(built["sources"][2]["name"], "index/text");
    let records = records(&kitchen, "corpus");
    assert_eq!(records[0], json!(["Dish 0", ["green_onion", "rice"], [], 25.0]));
    assert_eq!(records[4], json!(["Dish 4", ["tea"], [], null]));
    let found = &kitchen.json("recipe find --corpus corpus --ingredients scallions")["recipes"][0];
    assert_eq!((&found["lines"], &found["merged"]), (&json!(["1 of each"]), &json!(1)));
}
