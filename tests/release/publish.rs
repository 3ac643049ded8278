use std::fs;

use docket_local_hub::Fault;
use docket_receipt::facts::{Gating, Visibility};
use serde_json::json;

use crate::rig::*;

pub const DATASET: &str = "datasets/acme/data";
pub const SPACE: &str = "spaces/acme/demo";

/// A model, a dataset and a Space in one manifest.
pub fn three_repos() -> Rig {
    let rig = Rig::new();
    rig.write("data/README.md", CARD);
    rig.write("data/rows/a b#?.raw", [0, 1, 2]);
    rig.write("data/empty.txt", "");
    rig.write("demo/README.md", "---\nlicense: apache-2.0\nsdk: static\n---\n");
    rig.write("demo/index.html", "<p>Hello");
    let entry =
        |id, folder| format!("[[repos]]\nid = '{id}'\nfolder = '{folder}'\npolicy = 'any'\nvisibility = 'public'\n");
    rig.manifest("v1", &(entry(DATASET, "data") + &entry(SPACE, "demo")));
    rig
}

#[test]
fn a_dry_run_writes_nothing_anywhere() {
    let rig = Rig::new();
    let requests = rig.requests(|| {
        let text = rig.run_with(0, ("DOCKET_KEY", "none"), "release releases/v1.toml");
        assert_says(&text, &["3 added, 0 changed", "tag: v1", "private until verified"]);
    });
    assert!(!requests.iter().any(is_write));
    assert!(!rig.path("receipts").exists() && !rig.path(".docket").exists());
}

#[test]
fn every_repo_is_committed_before_any_is_tagged_or_public() {
    let rig = three_repos();
    let requests = rig.requests(|| drop(rig.run(0, PUBLISH)));
    let places = |part: &str| {
        Vec::from_iter((0..requests.len()).filter(|&at| is_write(&requests[at]) && requests[at].path.contains(part)))
    };
    let commits = places("/commit/main");
    let tags = places("/tag/");
    let openings = places("/settings");
    assert_eq!((commits.len(), tags.len(), openings.len()), (3, 3, 3));
    assert!(commits[2] < tags[0] && tags[2] < openings[0]);
    assert_eq!(rig.hub_files(DATASET, "v1"), ["README.md", "empty.txt", "rows/a b#?.raw"]);
    rig.run_as_stranger(0, &format!("audit {REPO} {DATASET} {SPACE} --deep --trust ../key.pub"));

    let again = rig.requests(|| assert_says(&rig.run(0, PUBLISH), &["Nothing to do"]));
    assert!(!again.iter().any(is_write));
    assert_eq!(rig.receipt_files().len(), 3);
}

#[test]
fn only_changed_files_are_sent_and_tags_never_move() {
    let rig = Rig::released();
    rig.write("model/README.md", format!("{CARD}More.\n"));
    fs::remove_file(rig.path("model/config.json")).unwrap();
    rig.write("model/config.json/now-a-folder.txt", "x");
    assert_says(&rig.run(1, PUBLISH), &["v1: this tag already names other content"]);

    rig.manifest("v2", "");
    let plan = &rig.json(0, "release releases/v2.toml")["repos"][0];
    assert_eq!(
        [&plan["added"], &plan["changed"], &plan["removed"], &plan["kept"]],
        [
            &json!(["config.json/now-a-folder.txt"]),
            &json!(["README.md"]),
            &json!(["config.json"]),
            &json!(["model.safetensors"])
        ]
    );
    let requests = rig.requests(|| drop(rig.release(0, "v2", "")));
    assert!(!requests.iter().any(|request| request.path.contains("/lfs/") || request.path.contains("/storage/")));
    assert_eq!(rig.hub_text(REPO, "v1", "README.md"), CARD);
    rig.run(0, "audit --deep");
}

#[test]
fn a_card_fix_needs_no_tag_and_a_new_tag_needs_no_commit() {
    let rig = Rig::released();
    rig.release(0, "v1-again", "");
    assert_eq!(rig.commit_count(REPO), 2);
    rig.edit("releases/v1.toml", "tag = 'v1'\n", "");
    rig.write("model/README.md", format!("{CARD}Fixed.\n"));
    rig.run(0, PUBLISH);
    assert_says(&rig.run(0, PUBLISH), &["Nothing to do"]);
    assert_eq!((rig.commit_count(REPO), rig.receipt_files().len()), (3, 3));
    rig.run(0, "audit");
}

#[test]
fn expect_publishes_only_the_plan_that_was_read() {
    let rig = Rig::new();
    let digest = rig.json(0, "release releases/v1.toml")["digest"].as_str().unwrap().to_owned();
    let publish = format!("{PUBLISH} --expect {digest}");
    rig.write("model/config.json", "[]");
    assert!(!rig.requests(|| assert_says(&rig.run(1, &publish), &["not the expected"])).iter().any(is_write));
    rig.write("model/config.json", "{}");
    rig.run(0, &publish);
    rig.run(0, &publish);
}

#[test]
fn a_file_edited_after_the_gate_stops_the_release() {
    for (name, content) in [("model.safetensors", weights(2, 1000)), ("config.json", b"[]".to_vec())] {
        let rig = Rig::new();
        let path = rig.path("model").join(name);
        rig.server.intercept(move |request| {
            if request.path.ends_with("/create") {
                // With its time put back, so that only the digest can tell.
                let modified = path.metadata().unwrap().modified().unwrap();
                fs::write(&path, &content).unwrap();
                fs::File::options().write(true).open(&path).unwrap().set_modified(modified).unwrap();
            }
            Fault::None
        });
        assert_says(&rig.run(1, PUBLISH), &[&format!("{name} changed after it passed the gate")]);
        assert_eq!(rig.commit_count(REPO), 1);
    }
}

#[test]
fn a_repo_that_is_to_be_private_is_so_before_its_new_content_arrives() {
    let rig = Rig::released();
    rig.write("model/config.json", "[]");
    rig.manifest("v2", "");
    rig.edit("releases/v2.toml", "public", "private");
    let requests = rig.requests(|| drop(rig.run(0, "release releases/v2.toml --publish")));
    assert!(requests.iter().find(|request| is_write(request)).unwrap().path.ends_with("/settings"));
    assert_says(&rig.run(3, "audit --anonymous"), &["is private"]);
}

#[test]
fn a_new_repo_that_turns_out_public_gets_no_content_until_it_is_private() {
    let rig = Rig::new();
    rig.edit("releases/v1.toml", "public", "private");
    let hub = rig.hub.clone();
    let is_first = std::sync::atomic::AtomicBool::new(true);
    rig.server.intercept(move |request| {
        if request.path.ends_with("/repos/create") && is_first.swap(false, std::sync::atomic::Ordering::SeqCst) {
            hub.create(&id(REPO), None).unwrap();
            hub.set_visibility(&id(REPO), Visibility::Public).unwrap();
        }
        Fault::None
    });
    rig.run(0, PUBLISH);
    assert_eq!(rig.hub.existing(&id(REPO), None).unwrap().visibility, Visibility::Private);
}

#[test]
fn a_hub_that_only_says_that_it_hid_a_repo_gets_no_content() {
    let rig = Rig::released();
    rig.write("model/config.json", "[]");
    rig.manifest("v2", "");
    rig.edit("releases/v2.toml", "public", "private");
    rig.server.intercept(|request| match request.path.ends_with("/settings") {
        true => Fault::Answer { status: 200, headers: Vec::new() },
        false => Fault::None,
    });
    assert_says(&rig.run(3, "release releases/v2.toml --publish"), &["agreed to make acme/model private, and did not"]);
    assert_eq!(rig.hub_text(REPO, "main", "config.json"), "{}");
}

#[test]
fn the_policy_and_not_a_gitignore_decides_what_is_released() {
    let rig = Rig::new();
    rig.write("model/.gitignore", "*.json\n");
    rig.run(0, PUBLISH);
    rig.write("model/config.json", "[]");
    rig.release(0, "v2", "");
    assert_eq!(rig.hub_text(REPO, "v2", "config.json"), "[]");
}

#[test]
fn a_new_repo_is_private_and_receipts_can_stay_off_the_hub() {
    let rig = Rig::new();
    rig.edit("releases/v1.toml", "visibility = 'public'", "publish_receipts = false");
    rig.run(0, PUBLISH);
    rig.run(0, "relicense acme/model --to mit --holder Acme --publish");
    assert_eq!(rig.hub.existing(&id(REPO), None).unwrap().visibility, Visibility::Private);
    assert_eq!(Vec::from_iter(rig.hub.refs(&id(REPO)).unwrap().branches.into_keys()), ["main"]);
}

#[test]
fn large_files_go_in_parts_and_the_token_stays_with_the_hub() {
    let rig = Rig::new();
    rig.write("model/model.safetensors", weights(3, 17 << 20));
    let requests = rig.requests(|| drop((rig.run(0, PUBLISH), rig.run(0, "audit --deep"))));
    let storage: Vec<_> = requests.iter().filter(|request| request.path.starts_with("/storage/")).collect();
    assert!(storage.iter().filter(|request| request.method == "PUT").count() > 1);
    assert!(storage.iter().any(|request| request.method == "GET"));
    assert!(!storage.iter().any(|request| request.has_token && !request.path.contains("verify")));
}

#[test]
fn thousands_of_files_take_one_commit_and_few_requests_to_audit() {
    let rig = Rig::new();
    (0..2870).for_each(|shard| rig.write(&format!("model/text/{shard}.txt"), shard.to_string()));
    rig.run(0, PUBLISH);
    assert_eq!(rig.commit_count(REPO), 2);
    let requests = rig.requests(|| drop(rig.run_as_stranger(0, "audit acme/model --trust ../key.pub")));
    assert!(requests.len() <= 15, "{requests:#?}");
}

#[test]
fn long_git_ids_and_gating_are_kept() {
    let rig = Rig::new();
    rig.create(REPO, json!({ "hashAlgorithm": "sha256", "visibility": "public" }));
    rig.call("PUT", &format!("{API}/settings"), json!({ "gated": "manual" }));
    assert_eq!(rig.json(0, PUBLISH)["repos"][0]["commit"].as_str().unwrap().len(), 64);
    rig.run(0, "relicense acme/model --to mit --holder Acme --tag v2 --publish");
    assert_eq!(rig.hub.existing(&id(REPO), None).unwrap().gated, Gating::Manual);
    rig.run(0, "audit --deep");
    assert_says(&rig.run(3, "audit --anonymous"), &["gated"]);
}

#[test]
fn a_xet_only_repo_is_refused_before_any_write_and_audited_deep() {
    let rig = Rig::released();
    rig.call("PUT", &format!("{API}/settings"), json!({ "storageVersion": 2 }));
    assert!(!rig.requests(|| assert_says(&rig.release(1, "v2", ""), &["only Xet uploads"])).iter().any(is_write));
    assert_says(&rig.run(3, "audit"), &["use --deep"]);
    rig.run(0, "audit --deep");
}

#[test]
fn someone_elses_repo_is_left_alone() {
    let rig = Rig::new();
    rig.foreign_repo(REPO, &[("notes.txt", "theirs")]);
    assert_says(&rig.run(1, PUBLISH), &["content that no receipt records", "docket adopt acme/model"]);
    rig.run(0, "adopt acme/model --pull model");
    assert_says(&rig.run_with(3, ("HF_TOKEN", "token-bob"), PUBLISH), &["may not write"]);
    assert_says(&rig.run_with(2, ("HF_TOKEN", ""), PUBLISH), &["needs a token"]);
    assert_says(&rig.run_with(3, ("HF_TOKEN", "expired"), PUBLISH), &["401", "HF_TOKEN"]);
    assert_eq!(rig.commit_count(REPO), 2);
}

#[test]
fn a_rehearsal_cannot_pass_for_a_release() {
    let rig = Rig::new();
    rig.run(0, &format!("{PUBLISH} --hub ../rehearsal"));
    rig.run(0, "audit --hub ../rehearsal");
    assert_says(&rig.run(3, "audit"), &["name that Hub with --hub"]);
    assert_says(&rig.run(1, "audit acme/model"), &["no receipt"]);
    assert_eq!(rig.json(0, PUBLISH)["status"], "published");
}

#[test]
fn a_host_name_is_never_taken_for_a_folder() {
    let rig = Rig::new();
    for hub in ["hf.co", "HuggingFace.co/", "hub.example.org/acme", "localhost", "localhost:8080", "https:/hf.co"] {
        assert_says(&rig.run(2, &format!("{PUBLISH} --hub {hub}")), &["looks like an address"]);
    }
    assert!(!rig.path("hf.co").exists() && !rig.path("receipts").exists());
    assert_says(&rig.run(0, &format!("{PUBLISH} --hub ./hf.co")), &["Published 1 repo on a local Hub, as a rehearsal"]);
}

#[test]
fn a_new_space_replaces_the_hubs_placeholders_but_never_a_persons_page() {
    let rig = three_repos();
    rig.hub.create(&id(SPACE), Some("static")).unwrap();
    assert_eq!(rig.hub_files(SPACE, "main"), ["README.md", "index.html", "style.css"]);
    rig.run(0, PUBLISH);
    assert_eq!(rig.hub_files(SPACE, "v1"), ["README.md", "index.html"]);

    let rig = three_repos();
    rig.hub.create(&id(SPACE), Some("static")).unwrap();
    web_edit(&rig.hub, SPACE, "main", &[("index.html", "Mine")], &[]);
    assert_says(&rig.run(1, PUBLISH), &["content that no receipt records"]);
}

#[test]
fn a_kept_file_that_the_hub_has_purged_stops_the_release_until_it_is_sent_again() {
    let rig = Rig::released();
    rig.purge(&weights(1, 1000));
    rig.write("model/config.json", "[]");
    assert_says(&rig.release(1, "v2", ""), &["model.safetensors: the Hub lists it, but its content has been purged"]);
    assert_says(&rig.run(1, "relicense acme/model --to mit --holder Acme --tag v2 --publish"), &["purged"]);
    assert_eq!((rig.commit_count(REPO), rig.hub.refs(&id(REPO)).unwrap().tags.len()), (2, 1));
    assert_says(&rig.release(0, "v2", "--overwrite"), &["sent again"]);
    rig.run(0, "audit --deep");
}
