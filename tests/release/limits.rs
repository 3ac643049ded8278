//! The limits in docs/reference.md, each met by the file that costs most memory, under a cap.

use crate::rig::*;

const CAP_KIB: u32 = 3 << 20;
const DEEP: usize = 100_000;

#[track_caller]
fn says_under_the_cap(rig: &Rig, code: i32, line: &str, phrase: &str) {
    let script = format!("ulimit -d {CAP_KIB} && exec \"$0\" {line}");
    let output = rig.in_environment("sh").args(["-c", &script, env!("CARGO_BIN_EXE_docket")]).output().unwrap();
    assert_says(&expect(code, output), &[phrase]);
}

fn nested() -> String {
    "[".repeat(DEEP) + &"]".repeat(DEEP)
}

/// JSON with two of the marks that are counted for each object.
fn objects(count: usize) -> String {
    let chain = "{\"\":".repeat(100) + "0" + &"}".repeat(100) + ",";
    format!("{{\"a\":[{}0]}}", chain.repeat(count / 100))
}

#[test]
fn json_is_bounded_in_depth_and_in_values() {
    let rig = Rig::new();
    for (json, phrase) in [
        (nested(), "recursion limit"),
        (objects(2_480_000), "required property"),
        (objects(12_000_000), "limit of 5 million keys and values"),
    ] {
        rig.write("big.json", json);
        says_under_the_cap(&rig, 2, "receipt show big.json", phrase);
    }
    says_under_the_cap(&rig, 2, "verify model --receipt big.json", "limit of 5 million");
    says_under_the_cap(&rig, 2, "receipt import big.json", "limit of 5 million");
    says_under_the_cap(&rig, 2, "links check big.json", "limit of 5 million");
    if cfg!(feature = "recipes") {
        says_under_the_cap(&rig, 2, "corpus build big.json --out corpus", "over a million values");
    }
}

#[test]
fn toml_is_bounded_in_depth_and_in_size() {
    let rig = Rig::new();
    let tables = |bytes: usize| format!("a=[{}]", format!("{{{}a=1}},", "a.".repeat(37)).repeat(bytes / 80 - 1));
    for (toml, phrase) in [
        (format!("a = {}", nested()), "max recursion depth"),
        (tables(4 << 20), "unknown field `a`"),
        (tables(60 << 20), "limit of 4 MiB"),
    ] {
        rig.write("big.toml", toml);
        says_under_the_cap(&rig, 2, "release big.toml", phrase);
    }
}

#[test]
fn a_cards_yaml_is_bounded_in_depth_and_in_values() {
    let rig = Rig::new();
    let aliases: String = (0..30).map(|at| format!("a{0}: &a{0} [*a{at}, *a{at}, *a{at}]\n", at + 1)).collect();
    for (yaml, phrase) in [
        (format!("a: {}0{}\n", "[".repeat(65), "]".repeat(65)), "depth"),
        (format!("a: {}\n", nested()), "recursion limit"),
        (format!("a0: &a0 x\n{aliases}"), "budget breached"),
        (format!("a: [{}0]\n", "0,".repeat(30 << 20)), "budget breached"),
    ] {
        rig.write("model/README.md", format!("---\n{yaml}---\n"));
        says_under_the_cap(&rig, 1, "release releases/v1.toml", phrase);
    }
}

#[test]
fn a_file_that_is_only_gated_may_be_of_any_depth_and_size() {
    let rig = Rig::new();
    rig.write("model/deep.json", nested());
    rig.write("model/wide.json", objects(15_000_000));
    says_under_the_cap(&rig, 0, "release releases/v1.toml", "3 JSON");
}
