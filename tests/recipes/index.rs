use std::io::{Read, Write};

use docket_receipt::Sha256;
use serde_json::{Value, json};

use crate::Kitchen;
use crate::site::{DATASET, RELEASE};

fn unpacked(kitchen: &Kitchen, name: &str) -> Vec<u8> {
    let file = std::fs::File::open(kitchen.path(name)).unwrap();
    let mut raw = Vec::new();
    flate2::read::GzDecoder::new(file).read_to_end(&mut raw).unwrap();
    raw
}

fn gzip(raw: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(raw).unwrap();
    encoder.finish().unwrap()
}

/// Replaces a file of the dataset and mends every record of it, so that only the corpus can tell.
fn plant(kitchen: &Kitchen, name: &str, raw: &[u8]) {
    let bytes = if name.ends_with(".gz") { gzip(raw) } else { raw.to_vec() };
    kitchen.write(&format!("out/dataset/{name}"), &bytes);
    let mut manifest = kitchen.read_json("out/dataset/dataset-manifest.json");
    manifest["files"][name] = json!({ "bytes": bytes.len(), "sha256": Sha256::of(&bytes) });
    kitchen.write("out/dataset/dataset-manifest.json", manifest.to_string());
    let Some(file) = name.strip_prefix("index/").filter(|file| file.ends_with(".gz")) else { return };
    let record = json!({
        "file": file, "bytes": bytes.len(), "sha256": Sha256::of(&bytes), "raw_bytes": raw.len(), "raw_sha256": Sha256::of(raw),
    });
    fn mend(value: &mut Value, record: &Value) {
        match value {
            _ if value["file"] == record["file"] => *value = record.clone(),
            Value::Object(members) => members.values_mut().for_each(|member| mend(member, record)),
            Value::Array(items) => items.iter_mut().for_each(|item| mend(item, record)),
            _ => {}
        }
    }
    let (holder, mut listing) = match file.starts_with("text/") {
        true => (
            "index/text-shards.json.gz",
            serde_json::from_slice(&unpacked(kitchen, "out/dataset/index/text-shards.json.gz")).unwrap(),
        ),
        false => ("index/ingredient-index.json", kitchen.read_json("out/dataset/index/ingredient-index.json")),
    };
    mend(&mut listing, &record);
    plant(kitchen, holder, listing.to_string().as_bytes());
}

#[test]
fn a_dataset_and_its_space_are_released_together_and_rebuilt_from_the_hub() {
    // Past one link shard, with a dropped record to leave a gap in the corpus's ids.
    let kitchen = Kitchen::with_dishes(17_000, |number, dish| {
        dish["source"] = format!("Site {}", number % 300).into();
        if number == 5 {
            dish["ingredients"] = json!(["zzz"]);
        }
    });
    let built = kitchen.build_index();
    assert_eq!(built["records"], 16_999);
    let manifest_sha256 = Sha256::of(kitchen.read("out/dataset/dataset-manifest.json"));
    assert_eq!(
        kitchen.read_json("out/space/catalog.json")["dataset"],
        json!({ "repo": DATASET, "tag": "v1", "manifest": "dataset-manifest.json", "manifest_sha256": manifest_sha256 })
    );
    let shard: Value = serde_json::from_slice(&unpacked(&kitchen, "out/dataset/index/text/0001.json.gz")).unwrap();
    assert_eq!(
        [&shard["titles"][0], &shard["ingredient_lines"][0]],
        [&json!("Dish 2049"), &json!(["2050 g flour", "2050 g milk"])]
    );
    assert!(!shard.to_string().contains("Private") && !kitchen.read("out/space/catalog.json").contains("Private"));
    assert!(kitchen.read("out/dataset/README.md").contains("| Site 299 | CC0-1.0 | 56 |"));

    kitchen.fails(0, &format!("{RELEASE} --publish"), "anonymous download");
    kitchen.json("audit --deep");
    std::fs::remove_dir_all(kitchen.path("corpus")).unwrap();
    kitchen.json(&format!("index build --corpus {DATASET} --out again"));
    let same = |name: &&String| name.ends_with(".parquet") || name.ends_with("search.bin.gz") || name.contains("text/");
    for name in kitchen.files("out/dataset").iter().filter(same) {
        let [first, second] =
            ["out", "again"].map(|root| std::fs::read(kitchen.path(&format!("{root}/dataset/{name}"))).unwrap());
        assert!(first == second, "{name}");
    }
}

#[test]
fn the_verifier_finds_a_change_in_any_kind_of_file() {
    let dishes = |minutes: u32| {
        let kitchen = Kitchen::with_dishes(50, |number, dish| {
            dish["url"] = format!("https://example.com/{number}").into();
            dish["total_minutes"] = if number == 49 { minutes } else { 9 }.into();
        });
        kitchen.build_index();
        kitchen
    };
    let kitchen = dishes(10);
    let other = dishes(11);
    kitchen.json("index verify out --corpus corpus");
    let text = |name: &str| String::from_utf8(unpacked(&kitchen, &format!("out/dataset/index/{name}"))).unwrap();
    let edited = |name, old, new| text(name).replacen(old, new, 1).into_bytes();
    let others = |name: &str| unpacked(&other, &format!("out/dataset/index/{name}"));
    let table = "data/train-00000-of-00001.parquet";
    for (name, content, saying) in [
        (table, std::fs::read(other.path(&format!("out/dataset/{table}"))).unwrap(), "record 49 in data/"),
        ("index/total-minutes.f64.gz", others("total-minutes.f64.gz"), "record 49 in the arrays"),
        ("index/search.bin.gz", others("search.bin.gz"), "record 49 in search.bin.gz"),
        ("index/text/0000.json.gz", edited("text/0000.json.gz", "Dish 7", "Dish 8"), "text shard 0"),
        ("index/text/0000.json.gz", edited("text/0000.json.gz", "{", "{\"steps\":[],"), "unknown field `steps`"),
        ("index/urls/0000.json.gz", edited("urls/0000.json.gz", "com/7", "org/7"), "urls shard 0"),
        (
            "index/links/0000.json.gz",
            edited("links/0000.json.gz", "null", "\"https://example.com/0\""),
            "links shard 0",
        ),
        ("index/steps.json.gz", b"[]".to_vec(), "index/steps.json.gz is no part"),
    ] {
        plant(&kitchen, name, &content);
        kitchen.fails(1, "index verify out --corpus corpus", saying);
        kitchen.fails(1, RELEASE, name);
        kitchen.build_index();
    }
}

#[test]
fn a_source_s_licence_can_forbid_the_release() {
    let kitchen = Kitchen::with_dishes(30, |number, dish| {
        if number == 3 {
            (dish["source"], dish["license"]) = ("Wiki".into(), "CC BY-SA 4.0".into());
        }
    });
    assert_eq!(kitchen.build_index()["rights_faults"][0]["path"], "source Wiki");
    kitchen.fails(1, RELEASE, "1 record under CC BY-SA 4.0, which does not allow release under cc-by-nc-4.0");
    kitchen.fails(2, "authorise out --all --statement mine", "none can overrule a stated licence");
}

#[test]
fn a_source_with_no_licence_needs_the_owner_s_word_for_each_licence() {
    let kitchen = Kitchen::with_dishes(30, |_, dish| dish["license"] = Value::Null);
    kitchen.build_index();
    kitchen.fails(1, RELEASE, "30 records with no stated licence");
    kitchen.json("authorise out --source Acme --statement 'We wrote these'");
    kitchen.json(&format!("{RELEASE} --publish"));
    kitchen.fails(0, "audit", "We wrote these");

    let policy = kitchen.run(0, "policy dataset")[0].replace("licenses = [", "licenses = ['cc-by-4.0', ");
    kitchen.write("policies/dataset.toml", policy);
    let relicense = format!("relicense {DATASET} --to cc-by-4.0 --tag v2 --publish");
    kitchen.fails(1, &relicense, "no stated licence");
    kitchen.json("authorise out --all --license cc-by-4.0 --statement 'We wrote these'");
    kitchen.json(&relicense);
    kitchen.json("audit --deep");

    kitchen.write("more.jsonl", r#"{"title": "Toast", "ingredients": ["1 egg"], "source": "Acme"}"#);
    kitchen.json("corpus build more.jsonl --out more");
    assert_eq!(kitchen.json("index build --corpus more --out other")["rights_faults"][0]["path"], "source Acme");
}

#[test]
fn a_space_is_released_only_with_the_dataset_that_it_pins() {
    let kitchen = Kitchen::with_dishes(30, |_, _| {});
    kitchen.build_index();
    let manifest = kitchen.read("releases/v1.toml");
    for (old, new, saying) in [("'v1'", "'v2'", "no release makes it"), ("'public'", "'private'", "it is private")] {
        kitchen.write("releases/v1.toml", manifest.replacen(old, new, 1));
        kitchen.fails(1, RELEASE, saying);
    }
    std::fs::remove_file(kitchen.path("releases/v1.toml")).unwrap();
    kitchen.build_index();
    kitchen.write("releases/v1.toml", manifest);
    kitchen.fails(1, RELEASE, "built for no dataset repo");
}
