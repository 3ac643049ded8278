use serde_json::{Value, json};

use crate::rig::*;

/// Each fault as `check: path`.
fn faults(rig: &Rig) -> Vec<String> {
    let report = rig.json(1, PUBLISH);
    let describe = |fault: &Value| {
        assert!(!fault["fix"].as_str().unwrap().is_empty());
        format!("{}: {}", fault["check"].as_str().unwrap(), fault["path"].as_str().unwrap())
    };
    assert!(rig.hub.info(&id(REPO), None).unwrap().is_none());
    let mut faults: Vec<String> = report["repos"][0]["faults"].as_array().unwrap().iter().map(describe).collect();
    faults.sort();
    faults
}

#[test]
#[cfg(unix)]
fn every_fault_is_reported_at_once() {
    let rig = Rig::new();
    rig.write(
        "policies/any.toml",
        "licenses = ['apache-2.0']\nrequire = ['README.md', 'vocab.txt']\nallow = ['*', 'a/*']",
    );
    rig.write("model/notes/private.txt", "");
    rig.write("model/config.json", "{\"a\": }");
    rig.write("model/model.safetensors", &weights(1, 1000)[..900]);
    rig.write("model/renamed.dat", b"\x80\x04\x95\x02\0\0\0\0\0\0\0N.");
    rig.write("model/zipped.bin", [&b"PK\x03\x04"[..], &[0; 26], b"archive/data.pkl"].concat());
    rig.write("model/id", ["-----BEGIN OPENSSH ", "PRIVATE KEY-----"].concat());
    // Across two of the pieces that a file is read in.
    rig.write("model/log.txt", " ".repeat((128 << 10) - 10) + &token());
    rig.write("model/LICENSE", rig.run(0, "license mit --holder Acme"));
    std::os::unix::fs::symlink("README.md", rig.path("model/link")).unwrap();
    assert_eq!(
        faults(&rig),
        [
            "allow-list: notes/private.txt",
            "allow-list: vocab.txt",
            "formats: config.json",
            "formats: model.safetensors",
            "licence text: LICENSE",
            "names: link",
            "pickles: renamed.dat",
            "pickles: zipped.bin",
            "secrets: id",
            "secrets: log.txt",
        ]
    );
    assert!(!rig.run(1, PUBLISH).contains(&token()));
}

#[test]
#[cfg(target_os = "linux")]
fn names_may_not_collide_by_letter_case() {
    let rig = Rig::new();
    for name in ["model/readme.md", "model/Data/a", "model/data/b"] {
        rig.write(name, "");
    }
    assert_eq!(faults(&rig), ["names: data", "names: readme.md"]);
}

#[test]
fn a_policy_excepts_files_by_name() {
    let rig = Rig::new();
    rig.write("model/old.pkl", "x");
    rig.write("model/other.pkl", "x");
    rig.write("model/example.md", token());
    rig.write(
        "policies/any.toml",
        rig.read("policies/any.toml") + "[except]\npickle = ['old.pkl']\nsecret = ['example.md']",
    );
    assert_eq!(faults(&rig), ["pickles: other.pkl"]);
}

#[test]
fn card_manifest_policy_and_declared_json_must_agree_on_the_licence() {
    let rig = Rig::new();
    for (card, problem) in [
        ("---\nlicense: mit\n---\n", "it names mit, but the manifest names apache-2.0"),
        ("---\nlicense: Apache-2.0\n---\n", "does not take the spelling"),
        ("# No front matter", "names no licence"),
        ("---\na: 1\nlicense: [\n---\n", "not valid YAML"),
        ("---\nlicense: apache-2.0\nlicense: mit\n---\n", "line 3"),
        ("---\nlicense: apache-2.0\n", "no closing"),
    ] {
        rig.write("model/README.md", card);
        assert_says(&rig.run(1, PUBLISH), &[problem]);
    }
    rig.write("model/README.md", CARD);
    rig.write("model/config.json", json!({ "license": "MIT" }).to_string());
    rig.write(
        "policies/any.toml",
        "licenses = ['mit']\nallow = ['*']\n[[json]]\nfile = 'config.json'\nlicense = ['/license']",
    );
    assert_eq!(faults(&rig), ["licence: config.json", "licence: policy any"]);
}

#[test]
fn a_policy_can_demand_signed_evidence() {
    let rig = Rig::new();
    rig.write("policies/any.toml", rig.read("policies/any.toml") + "evidence = ['export']");
    assert_eq!(faults(&rig), ["evidence: receipts/"]);
}

#[test]
fn mistyped_files_are_named_with_their_place() {
    let rig = Rig::new();
    let good = rig.read("releases/v1.toml");
    let deep = format!("a = {}", "[".repeat(100_000));
    for (old, new, phrases) in [
        ("visibility", "visiblity", &["releases/v1.toml", "line 7", "visiblity"][..]),
        ("'v1'", "'v 1'", &["line 1", "cannot be a git tag"]),
        ("apache-2.0", "apache2", &["releases/v1.toml", "did you mean apache-2.0"]),
        ("'any'", "'none'", &["no policy named none", "model-package"]),
        ("'any'", "'../any'", &["not a plain relative path"]),
        ("'model'", "'nowhere'", &["cannot read nowhere"]),
        ("tag = 'v1'", &deep, &["releases/v1.toml"]),
    ] {
        rig.write("releases/v1.toml", good.replace(old, new));
        let text = rig.run(2, PUBLISH);
        assert_says(&text, phrases);
        assert!(text.len() < 2000);
    }
}

#[test]
fn files_as_people_save_them_give_the_same_plan() {
    let rig = Rig::new();
    let clean = rig.json(0, "release releases/v1.toml");
    rig.edit("releases/v1.toml", "'public'", "'Public'");
    rig.edit("releases/v1.toml", "apache-2.0", "Apache 2.0");
    rig.edit("releases/v1.toml", REPO, "https://huggingface.co/acme/model/");
    for name in ["releases/v1.toml", "policies/any.toml", "policies/trust.toml"] {
        rig.write(name, format!("\u{feff}{}", rig.read(name).replace('\n', "\r\n\r\n")));
    }
    assert_eq!(rig.json(0, "release releases/v1.toml"), clean);
}

#[test]
fn init_drafts_a_release_that_passes_once_its_pickle_is_gone() {
    let rig = Rig::new();
    (0..12).for_each(|shard| rig.write(&format!("model/data/part-{shard}.parquet"), "x"));
    rig.write("model/pytorch_model.bin", "x");
    rig.write("model/.cache/huggingface/download/x.lock", "");
    assert_says(&rig.run(0, "-C ../new init --from model --repo acme/model"), &["in .gitignore: pytorch_model.bin"]);
    assert_says(&rig.read("../new/policies/model.toml"), &["data/*.parquet"]);
    rig.run(1, "-C ../new release releases/v1.toml");
    std::fs::remove_file(rig.path("model/pytorch_model.bin")).unwrap();
    rig.run(0, "-C ../new release releases/v1.toml --publish");
    assert_eq!(rig.hub_files(REPO, "v1.0.0").len(), 15);
}

#[test]
fn init_drafts_no_rule_that_admits_a_hidden_or_ignored_file() {
    let rig = Rig::new();
    for shard in 0..12 {
        ["data", "logs", "notes"].iter().for_each(|folder| rig.write(&format!("model/{folder}/{shard}.txt"), "x"));
    }
    rig.write("model/.gitignore", "\u{feff}logs/\r\n*.tmp\r/data/private*\n");
    rig.write("model/data/private.txt", "x");
    rig.write("model/notes/.draft.txt", "x");
    rig.run(0, "-C ../new init --from model --repo acme/model");
    let faults = rig.json(1, "-C ../new release releases/v1.toml")["repos"][0]["faults"].take();
    let mut refused = Vec::from_iter(faults.as_array().unwrap().iter().map(|fault| fault["path"].as_str().unwrap()));
    assert_eq!(refused.extract_if(.., |path| path.starts_with("logs/")).count(), 12);
    assert_eq!(refused, ["data/private.txt", "notes/.draft.txt"]);
}

pub fn git(rig: &Rig, line: &str) -> String {
    let identity = ["-c", "user.name=test", "-c", "user.email=test@example.org", "-c", "commit.gpgsign=false"];
    expect(0, rig.in_environment("git").args(identity).args(line.split(' ')).output().unwrap())
}

#[test]
fn a_git_workspace_must_be_committed_and_if_the_policy_says_so_pushed() {
    let rig = Rig::new();
    rig.write("policies/any.toml", rig.read("policies/any.toml") + "pushed = true");
    for line in ["init -q", "add -A", "commit -qm first", "init -q --bare ../remote", "remote add origin ../remote"] {
        git(&rig, line);
    }
    // A tracking ref alone is no proof.
    git(&rig, "update-ref refs/remotes/origin/main HEAD");
    assert_says(&rig.run(1, PUBLISH), &["no remote has this commit"]);
    git(&rig, "push -q origin HEAD:refs/heads/main");

    rig.write("notes.txt", "");
    assert_says(&rig.run(0, "release releases/v1.toml"), &["stops --publish"]);
    assert_says(&rig.run(1, PUBLISH), &["notes.txt: it has uncommitted changes"]);
    std::fs::rename(rig.path("notes.txt"), rig.path("../notes.txt")).unwrap();
    rig.write("receipts/notes.txt", "");
    let receipt = rig.json(0, PUBLISH)["repos"][0]["receipt"].as_str().unwrap().to_owned();
    let shown = rig.json(0, &format!("receipt show {receipt}"));
    assert_eq!(shown["statement"]["predicate"]["facts"]["source"]["commit"], git(&rig, "rev-parse HEAD").trim());
}

#[test]
fn a_workspace_is_committed_exactly_if_git_says_so() {
    let filtered = ["config filter.up.clean cksum", "add --renormalize .", "commit -qm more"];
    for lines in [
        &["update-index --split-index"][..],
        &["sparse-checkout set model policies releases"],
        &["sparse-checkout set --sparse-index model policies releases"],
        &filtered,
    ] {
        let rig = Rig::new();
        rig.write(".gitattributes", "big/* filter=up\n");
        rig.write("big/file", "abc\n");
        ["init -q", "add -A", "commit -qm first"].iter().chain(lines).for_each(|line| drop(git(&rig, line)));
        if rig.path("big").exists() {
            rig.write("big/file", "abc\n");
        }
        rig.write("a note.txt", "");
        let faults = rig.json(1, PUBLISH)["source_faults"].take();
        assert_eq!((&faults[0]["path"], faults.get(1)), (&"a note.txt".into(), None), "{lines:?}");
        std::fs::remove_file(rig.path("a note.txt")).unwrap();
        rig.run(0, PUBLISH);
    }
}

#[test]
fn slips_of_the_hand_are_named() {
    let rig = Rig::new();
    rig.write("model/data/.cache/rows.txt", "x");
    assert_says(&rig.run(1, PUBLISH), &["data/.cache/rows.txt: the Hub takes nothing under .cache"]);
    rig.edit("releases/v1.toml", "folder = 'model'", "folder = ''");
    assert_says(&rig.run(2, PUBLISH), &["the folder of acme/model is blank"]);
    rig.edit("releases/v1.toml", "tag = ", "tag =\u{a0}");
    assert_says(&rig.run(2, PUBLISH), &["line 1", "no-break space"]);
    assert_says(&rig.run(2, "key generate"), &["keep it", "key rotate"]);
}
