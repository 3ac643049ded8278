use docket_local_hub::Fault;
use serde_json::json;

use crate::audit::{findings, two_releases};
use crate::crashes::kill_after;
use crate::rig::*;

const DELETE: &str = "delete acme/model --reason 'no longer needed' --publish --confirm acme/model";

#[test]
fn deletion_needs_the_name_twice_and_the_owner() {
    let rig = Rig::released();
    assert!(
        !rig.requests(|| assert_says(&rig.run(0, "delete acme/model --reason x"), &["tags: v1", "Dry run"]))
            .iter()
            .any(is_write)
    );
    rig.run(2, "delete acme/model --reason x --publish");
    rig.run(2, "delete acme/model --reason x --publish --confirm acme/other");
    rig.run_with(3, ("HF_TOKEN", "token-bob"), DELETE);
    rig.run(0, "audit");
}

#[test]
fn a_deletion_keeps_a_copy_and_evidence_and_a_returning_name_is_flagged() {
    let rig = two_releases();
    rig.forget();
    let report = rig.json(0, &format!("{DELETE} --keep copy"));
    assert_eq!(report["absence"][0]["answer"], "404 RepoNotFound");
    assert!(report["absence"][2]["control_answer"].as_str().unwrap().starts_with("401"));
    assert_eq!(rig.read("copy/tags/v1/config.json"), "{}");
    rig.run(0, &format!("verify copy/main --receipt {}", rig.receipt_files()[2]));
    assert_says(&rig.run(0, DELETE), &["already deleted"]);
    assert_says(&rig.run(0, "audit"), &["absent even for its owner", "no longer needed"]);
    for token in ["", "token-bob", "token-oauth", "token-no-access"] {
        assert_says(&rig.run_with(3, ("HF_TOKEN", token), "audit"), &["its deletion is not proved", "incomplete"]);
    }
    let accepted = rig.run(0, "audit --anonymous --accept-unproved-deletions --trust ../key.pub");
    assert_says(&accepted, &["warning: acme/model: its deletion", "taken on the publisher's word"]);

    rig.foreign_repo(REPO, &[("README.md", "Someone else's")]);
    assert_eq!(findings(&rig, ""), ["repo, deleted name is back: acme/model"]);
}

#[test]
fn a_deleted_name_can_be_released_again() {
    let rig = Rig::released();
    rig.run(0, DELETE);
    rig.write("model/config.json", "[]");
    rig.run(0, PUBLISH);
    assert_says(&rig.run_as_stranger(0, "audit acme/model --trust ../key.pub"), &["3 receipts", "deletion"]);
}

#[test]
fn making_a_repo_private_never_passes_as_deleting_it() {
    let rig = Rig::released();
    rig.call("PUT", &format!("{API}/settings"), json!({ "visibility": "private" }));
    for token in ["token-bob", "token-oauth", "token-no-access", ""] {
        for line in [DELETE, "adopt acme/model"] {
            assert_says(&rig.run_with(3, ("HF_TOKEN", token), line), &["a private repo looks the same"]);
        }
    }
    assert_eq!(findings(&rig, "--anonymous"), ["repo, repo missing: acme/model"]);
    rig.server.intercept(|request| {
        if request.method == "DELETE" { Fault::Answer { status: 200, headers: Vec::new() } } else { Fault::None }
    });
    assert_says(&rig.run(1, DELETE), &["not shown to be gone"]);
    assert_eq!(rig.receipt_files().len(), 1);
}

#[test]
fn killed_after_deleting_it_still_signs_for_what_it_saw() {
    let rig = Rig::new();
    rig.foreign_repo(REPO, &[("README.md", CARD)]);
    let delete = format!("{DELETE} --keep copy");
    assert!(kill_after(&rig, 1, &delete));
    rig.run(0, &delete);
    let facts = &rig.json(0, &format!("receipt show {}", rig.receipt_files()[0]))["statement"]["predicate"]["facts"];
    assert_eq!(facts["before"]["commits"].as_array().unwrap().len(), 2);
}

#[test]
fn a_deletion_on_the_website_is_adopted() {
    let rig = Rig::released();
    rig.hub.delete(&id(REPO)).unwrap();
    assert_eq!(findings(&rig, ""), ["repo, repo missing: acme/model"]);
    rig.run(1, PUBLISH);
    rig.run(0, "adopt acme/model");
    assert_says(&rig.run(0, "audit"), &["deleted outside docket"]);
}

#[test]
fn a_deletion_that_was_only_begun_is_not_signed_by_a_token_that_cannot_see() {
    let rig = Rig::new();
    rig.private_repo(&[("README.md", CARD)]);
    rig.server.intercept(|request| match request.method == "DELETE" {
        true => Fault::Answer { status: 400, headers: Vec::new() },
        false => Fault::None,
    });
    rig.run(3, DELETE);
    rig.run_with(3, ("HF_TOKEN", "token-oauth"), DELETE);
    assert!(rig.receipt_files().is_empty());
}

#[test]
fn a_copy_that_cannot_be_checked_stops_the_deletion() {
    let keep = format!("{DELETE} --keep copy");
    let to_xet = |rig: &Rig| rig.call("PUT", &format!("{API}/settings"), json!({ "storageVersion": 2 }));
    let rig = Rig::new();
    rig.foreign_repo(REPO, &[("w.bin", "\0")]);
    to_xet(&rig);
    assert_says(&rig.run(3, &keep), &["w.bin", "states its SHA-256", "nothing was deleted"]);

    // A receipt's SHA-256 will do, and shows other bytes of the same size.
    let rig = Rig::released();
    to_xet(&rig);
    let key = rig.read("../hub/names/models/acme/model");
    let stored = format!("../hub/repos/{key}/lfs/{}", docket_receipt::Sha256::of(weights(1, 1000)));
    rig.write(&stored, weights(2, 1000));
    assert_says(&rig.run(1, &keep), &["but served"]);
    rig.write(&stored, weights(1, 1000));
    rig.raw_commit("main?create_pr=1", "idea.txt", "theirs");
    assert_says(&rig.run(3, &keep), &["pulls/1"]);
    rig.call("PUT", &format!("{API}/settings"), json!({ "storageVersion": 1 }));
    rig.run(0, &keep);
    assert_eq!(rig.read("copy/pulls/1/idea.txt"), "theirs");
}
