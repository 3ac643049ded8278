use serde_json::{Value, json};

use crate::audit::{findings, retag, two_releases};
use crate::rig::*;

#[test]
fn a_web_edit_stops_a_release_until_it_is_adopted_and_pulled() {
    let rig = Rig::released();
    let edited = CARD.replace("small", "tiny");
    rig.web_edit(&[("README.md", &edited), ("merged.txt", "x")], &["config.json"]);
    assert_says(&rig.release(1, "v2", ""), &["README.md: file changed on the Hub"]);

    assert!(!rig.requests(|| drop(rig.run(0, "adopt acme/model"))).iter().any(is_write));
    assert_says(&rig.run(0, "audit"), &["adoption", "file changed: README.md"]);
    assert_says(
        &rig.release(1, "v2", ""),
        &["README.md: this release would undo", "merged.txt: this", "config.json: this"],
    );

    rig.write("model/README.md", format!("{CARD}Mine.\n"));
    assert_says(&rig.release(1, "v2", ""), &["README.md: this release would undo"]);
    assert_says(&rig.run(1, "adopt acme/model --pull model"), &["changed both in model and on the Hub: README.md"]);
    assert!(!rig.path("model/merged.txt").exists());

    std::fs::remove_file(rig.path("model/README.md")).unwrap();
    rig.run(0, "adopt acme/model --pull model");
    rig.write("model/README.md", rig.read("model/README.md") + "Mine.\n");
    rig.release(0, "v2", "");
    assert_eq!(rig.hub_text(REPO, "v2", "README.md"), edited + "Mine.\n");
    assert_eq!(rig.hub_files(REPO, "v2"), ["README.md", "merged.txt", "model.safetensors"]);
    rig.run_as_stranger(0, "audit acme/model --trust ../key.pub");
}

#[test]
fn an_existing_repo_is_adopted_with_its_tags() {
    let rig = Rig::new();
    rig.foreign_repo(REPO, &[("README.md", "---\nlicense: mit\n---\n"), ("w.bin", "\0")]);
    rig.call("POST", &format!("{API}/tag/main"), json!({ "tag": "old/1", "message": "annotated" }));
    rig.web_edit(&[("README.md", CARD)], &[]);
    assert_says(&rig.run(0, "adopt acme/model --pull copy --publish"), &["attests only what was seen"]);
    assert_says(&rig.run_as_stranger(0, "audit acme/model --deep --trust ../key.pub"), &["tag old/1", ", mit"]);
    rig.run(0, &format!("verify copy --receipt {}", rig.receipt_files()[0]));
    assert_says(&rig.run(0, "adopt acme/model"), &["nothing to adopt"]);
    assert_says(&rig.run(0, "adopt acme/model --deep"), &["downloaded and hashed"]);
}

#[test]
fn a_squashed_history_is_adopted_and_stays_visible() {
    let rig = two_releases();
    rig.call("POST", &format!("{API}/super-squash/main"), json!({ "message": "Squash" }));
    assert_eq!(findings(&rig, ""), ["main, history rewritten: main"]);
    rig.release(1, "v3", "");
    rig.run(0, "adopt acme/model");
    rig.release(0, "v3", "");
    assert_says(&rig.run(0, "audit --deep"), &["history rewritten"]);
}

#[test]
fn a_moved_tag_is_adopted_only_on_purpose() {
    let rig = two_releases();
    retag(&rig, "v1", Some("v2"));
    assert_says(&rig.run(1, "adopt acme/model"), &["tag moved: v1", "--accept-tags"]);
    rig.run(1, "relicense acme/model --to mit --holder Acme --publish");
    rig.run(0, "adopt acme/model --accept-tags");
    assert_says(&rig.run(0, "audit"), &["tag moved: v1"]);
}

#[test]
fn a_renamed_repo_keeps_its_chain() {
    for name in ["acme/model", "alice/renamed"] {
        let rig = Rig::released();
        rig.call("POST", "/api/repos/move", json!({ "fromRepo": REPO, "toRepo": "alice/renamed", "type": "model" }));
        assert_eq!(findings(&rig, ""), ["repo, renamed: acme/model"]);
        assert_says(&rig.release(1, "v2", ""), &["renamed to alice/renamed"]);
        rig.run(0, &format!("adopt {name}"));
        rig.edit("releases/v2.toml", REPO, "Alice/Renamed");
        rig.run(0, "release releases/v2.toml --publish");
        for name in ["acme/model", "alice/renamed"] {
            assert_says(
                &rig.run_as_stranger(0, &format!("audit {name} --trust ../key.pub")),
                &["3 receipts", "tag v1", "renamed"],
            );
        }
    }
}

#[test]
fn an_honest_fork_is_reported_and_mended() {
    let rig = Rig::released();
    rig.web_edit(&[("note.txt", "x")], &[]);
    rig.clone_to("twin");
    rig.run(0, "adopt acme/model");
    rig.run(0, "-C ../twin adopt acme/model --publish");
    assert_eq!(findings(&rig, ""), ["ledger, fork: acme/model"]);
    assert_says(&rig.release(1, "v2", ""), &["forked"]);
    rig.run(0, "adopt acme/model");
    assert_eq!(rig.ledger().all()[3].previous.len(), 2);
    assert_says(&rig.run(0, "audit"), &["mends a fork"]);
}

/// A receipt in llmmm's format, for the repo as it is now.
fn original(rig: &Rig, tag: &str, time: &str, mut fields: Value) -> String {
    rig.call("POST", &format!("{API}/tag/main"), json!({ "tag": tag }));
    let card = rig.hub_text(REPO, "main", "README.md");
    fields["files"] = json!({ "README.md": docket_receipt::FileRecord::of(card.as_bytes(), None) });
    fields["revision"] = json!(rig.hub.existing(&id(REPO), None).unwrap().commit);
    (fields["repo_id"], fields["tag"], fields["verified_at"]) = (json!(REPO), json!(tag), json!(time));
    fields["status"] = json!("verified_public_license_update");
    fields.to_string()
}

#[test]
fn imported_receipts_may_name_a_tag_by_its_object_or_its_commit() {
    for files in ["second.json first.json", "second.json"] {
        let rig = Rig::new();
        rig.foreign_repo(REPO, &[("README.md", "one")]);
        rig.call("POST", &format!("{API}/tag/main"), json!({ "tag": "v0", "message": "annotated" }));
        let commit = rig.hub.existing(&id(REPO), None).unwrap().commit;
        let object = rig.hub.refs(&id(REPO)).unwrap().tags["v0"].clone();
        assert_ne!(commit, object);
        rig.web_edit(&[("README.md", "two")], &[]);
        let both = json!({ "preserved_tags": { "v0": commit }, "preserved_tag_refs": { "v0": object } });
        rig.write("first.json", original(&rig, "v1", "2026-01-01T00:00:00+00:00", both));
        let v1 = rig.hub.existing(&id(REPO), None).unwrap().commit;
        rig.web_edit(&[("README.md", "three")], &[]);
        rig.write(
            "second.json",
            original(&rig, "v2", "2026-02-01T00:00:00-04:00", json!({ "preserved_tags": { "v0": object, "v1": v1 } })),
        );

        let import = format!("receipt import {files} --hub {}", rig.server.url());
        rig.run(0, &import);
        assert_says(&rig.run(0, &import), &["0 new receipts"]);
        assert_says(&rig.run(0, "audit"), &["unsigned claim"]);
        retag(&rig, "v0", Some("v2"));
        assert_eq!(findings(&rig, ""), ["tag, tag moved: v0"]);
    }
}
