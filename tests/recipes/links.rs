use docket_receipt::facts::LinkDraw;
use docket_receipt::{Draft, Facts, Inventory, SecretKey, Workspace};
use serde_json::{Value, json};

use crate::Kitchen;
use crate::site::{self, DATASET, RELEASE};

const CHECK: &str = "links check out --allow-loopback";

/// Of `count` dishes, the first `dead` link to pages that are gone.
fn linked(count: usize, dead: usize) -> (Kitchen, String) {
    let site = site::start();
    let url = |number| format!("{site}/{}{number}", if number < dead { "gone/" } else { "" });
    let kitchen = Kitchen::with_dishes(count, |number, dish| dish["url"] = url(number).into());
    assert_eq!(kitchen.build_index()["links"], Value::Null);
    (kitchen, site)
}

fn failed(kitchen: &Kitchen, line: &str) -> Value {
    serde_json::from_str(&kitchen.run(1, &format!("--json {line}"))[0]).unwrap()
}

/// Signs an altered copy of the newest draw, as a careless or dishonest owner might.
fn forge(kitchen: &Kitchen, alter: impl Fn(&mut LinkDraw)) {
    let workspace = Workspace::new(&kitchen.path(""));
    let ledger = workspace.ledger().unwrap();
    let draws = ledger.all().into_iter().rev();
    let mut draw =
        draws.filter_map(|it| if let Facts::LinkDraw(draw) = &it.facts { Some((**draw).clone()) } else { None });
    let mut draw = draw.next().unwrap();
    alter(&mut draw);
    workspace.keep(&Draft::new(draw, Inventory::new()).sign(&SecretKey::from_seed([7; 32])).unwrap()).unwrap();
}

#[test]
fn a_file_is_sampled_or_checked_whole() {
    let kitchen = Kitchen::new();
    let site = site::start();
    let rows: String = (0..400).map(|number| format!("{site}/{number},Dish {number}\n")).collect();
    kitchen.write("links.csv", format!("url,title\n{rows}"));
    let sampled = kitchen.json("links check links.csv --allow-loopback");
    assert_eq!([&sampled["n"], &sampled["successes"], &sampled["needed"]], [300, 300, 293]);
    assert_eq!(format!("{:.4}", sampled["wilson_95"][0].as_f64().unwrap()), "0.9874");
    let whole = kitchen.json("links check links.csv --allow-loopback --sample 500");
    assert_eq!([&whole["n"], &whole["needed"]], [400, 380]);
    kitchen.fails(1, "links check links.csv --allow-loopback --sample 20", "too small");
    assert_eq!(failed(&kitchen, "links check links.csv")["verdicts"], json!({ "refused_address": 300 }));
}

#[test]
fn a_release_rests_on_its_failed_draws_too() {
    let (kitchen, site) = linked(400, 60);
    let first = failed(&kitchen, CHECK);
    kitchen.fails(0, "index build --corpus corpus --out early", "without card links: draw");
    let host = site.trim_start_matches("http://");
    kitchen.write("policies/links.toml", format!("[[sites]]\nhost = '{host}'\npath_prefix = '/gone'\nlink = 'none'"));
    let second = kitchen.json(CHECK);
    assert_eq!(kitchen.build_index()["links"], second["list"]);
    assert_eq!(second["list"]["count"], 340);
    kitchen.json(&format!("{RELEASE} --publish"));

    // A stranger has only what travelled with the repo.
    std::fs::remove_dir_all(kitchen.path("receipts")).unwrap();
    let [audit, _] = kitchen.run(0, &format!("audit {DATASET} --deep"));
    for expected in [&format!("{} of 300 opened", first["successes"]), "300 of 300 opened", "drawn again"] {
        assert!(audit.contains(expected), "{audit}");
    }
}

#[test]
fn the_gate_goes_by_the_newest_draw_and_its_signed_reviews() {
    let (kitchen, site) = linked(20, 2);
    let draw = failed(&kitchen, CHECK)["receipt"].as_str().unwrap().to_owned();
    let overrule =
        |word: &str| kitchen.json(&format!("links overrule {draw} {site}/gone/0 --{word} --reason 'I looked'"));
    assert_eq!(overrule("opened")["successes"], 19);
    assert_eq!(kitchen.build_index()["links"]["count"], 20);
    kitchen.json(RELEASE);
    overrule("failed");
    kitchen.fails(
        1,
        RELEASE,
        "18 of 20 opened (every link; exact share 0.9000), 1 overruled; a share of 0.95 takes 19",
    );
    overrule("opened");
    failed(&kitchen, CHECK);
    kitchen.fails(1, RELEASE, "0 overruled");
    kitchen.fails(2, &format!("links overrule {draw} {site}/other --opened --reason x"), "did not ask");

    let names = std::fs::read_dir(kitchen.path("receipts")).unwrap().map(|entry| entry.unwrap().path());
    names.filter(|path| path.to_str().unwrap().contains("-link-")).for_each(|path| std::fs::remove_file(path).unwrap());
    kitchen.fails(1, RELEASE, "no draw by a trusted key is of exactly these 20 links");
}

#[test]
fn audit_works_out_the_interval_and_the_sample_again() {
    let (kitchen, _) = linked(310, 0);
    kitchen.json(CHECK);
    forge(&kitchen, |draw| draw.links[0] = draw.links[1].clone());
    kitchen.build_index();
    kitchen.json(&format!("{RELEASE} --publish"));
    kitchen.json("audit");
    kitchen.fails(1, "audit --deep", "wrong sample");
    forge(&kitchen, |draw| draw.wilson_95[0] = 0.999);
    kitchen.fails(1, "audit --offline", "wrong interval");
}
