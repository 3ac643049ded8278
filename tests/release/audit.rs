use std::fs;

use docket_local_hub::Fault;
use docket_receipt::{Draft, Facts, SecretKey, Sha256};
use serde_json::{Value, json};

use crate::rig::*;

/// Each finding as `scope, kind: subject`.
#[track_caller]
pub fn findings(rig: &Rig, flags: &str) -> Vec<String> {
    let describe = |it: &Value| format!("{}, {}: {}", it["scope"], it["kind"], it["subject"]).replace('"', "");
    rig.json(1, &format!("audit {flags}"))["findings"].as_array().unwrap().iter().map(describe).collect()
}

pub fn two_releases() -> Rig {
    let rig = Rig::released();
    rig.write("model/config.json", "[]");
    rig.release(0, "v2", "");
    rig
}

pub fn retag(rig: &Rig, tag: &str, target: Option<&str>) {
    rig.call("DELETE", &format!("{API}/tag/{tag}"), json!({}));
    if let Some(target) = target {
        rig.call("POST", &format!("{API}/tag/{target}"), json!({ "tag": tag, "message": "annotated" }));
    }
}

#[test]
fn a_stranger_needs_only_the_name_and_a_key() {
    let rig = two_releases();
    let key = SecretKey::from_seed([1; 32]).public().to_string();
    let text = rig.run_as_stranger(0, "audit acme/model --trust ../key.pub");
    assert_says(&text, &["Verdict: verified", &key, "Hub's own digests", "tag v1", "apache-2.0", "--head"]);
    assert_says(&rig.run_as_stranger(0, "audit acme/model"), &["Verdict: self-consistent", &key]);
    rig.run_as_stranger(3, "audit acme/unknown");
    rig.run_as_stranger(3, "audit --offline");
}

#[test]
fn broken_tags_are_named_apart_from_changes_on_main() {
    let rig = two_releases();
    retag(&rig, "v1", Some("v2"));
    retag(&rig, "v2", None);
    rig.web_edit(&[("README.md", "Gone."), ("new.txt", "x")], &["config.json"]);
    assert_eq!(
        findings(&rig, ""),
        [
            "tag, tag moved: v1",
            "tag, tag deleted: v2",
            "tag, file changed: config.json at v1",
            "main, main moved: main",
            "main, file changed: README.md",
            "main, file missing: config.json",
            "main, file added: new.txt",
        ]
    );
}

#[test]
fn a_tag_made_again_as_an_annotated_one_still_names_its_commit() {
    let rig = two_releases();
    let commit = rig.hub.existing(&id(REPO), Some("v1")).unwrap().commit;
    retag(&rig, "v1", Some(&commit));
    rig.run(0, "audit");
}

#[test]
fn deep_downloads_each_distinct_file_once_and_sees_what_digests_hide() {
    let rig = two_releases();
    let requests = rig.requests(|| drop(rig.run(0, "audit --deep")));
    assert_eq!(requests.iter().filter(|request| request.path.contains("/resolve/")).count(), 4);

    let key = rig.read("../hub/names/models/acme/model");
    rig.write(&format!("../hub/repos/{}/lfs/{}", key.trim(), Sha256::of(weights(1, 1000))), weights(2, 1000));
    rig.run(0, "audit");
    assert!(findings(&rig, "--deep").contains(&"tag, content differs: model.safetensors at v1".to_owned()));
}

#[test]
fn an_edited_missing_or_truncated_receipt_is_named() {
    let rig = two_releases();
    let files = rig.receipt_files();
    let first = rig.ledger().all()[0].id;
    let original = rig.read(&files[0]);
    rig.edit(&files[0], "\"payload\": \"eyJf", "\"payload\": \"eyJg");
    let gap = format!("ledger, gap in the chain: {first}");
    assert_eq!(findings(&rig, "--offline"), [gap.clone(), format!("ledger, edited receipt: {}", files[0])]);
    assert_says(&rig.release(1, "v3", ""), &[&files[0], "edited after it was signed"]);

    rig.write(&files[0], &original[..original.len() / 2]);
    assert_says(&rig.run(2, "audit --offline"), &[&files[0], "line 3"]);

    fs::remove_file(rig.path(&files[0])).unwrap();
    assert_eq!(findings(&rig, ""), [gap]);
    rig.run(0, "adopt acme/model");
    assert_eq!(rig.read(&files[0]), original);

    web_edit(&rig.hub, REPO, "docket-receipts", &[(&files[0], "{}")], &[]);
    assert_says(&rig.run(1, "audit"), &["on the docket-receipts branch"]);
}

#[test]
fn a_kept_head_shows_that_the_newest_receipt_was_dropped() {
    let rig = two_releases();
    let head = rig.ledger().all()[1].id;
    rig.run(0, &format!("audit --offline --head {head}"));
    fs::remove_file(rig.path(&rig.receipt_files()[1])).unwrap();
    rig.run(0, "audit --offline");
    assert_eq!(findings(&rig, &format!("--offline --head {head}")), [format!("ledger, receipt dropped: {head}")]);
}

#[test]
fn a_signed_receipt_that_breaks_its_own_policy_or_moves_a_tag_fails() {
    let rig = two_releases();
    let last = (*rig.ledger().all()[1]).clone();
    let mut draft = Draft { previous: vec![last.id], ..Draft::new(last.facts.clone(), last.files.clone()) };
    draft.files.remove("README.md");
    let Facts::Release(release) = &mut draft.facts else { panic!("not a release") };
    release.repo.tags = release.repo.tags.values().map(|tag| ("v1".parse().unwrap(), tag.clone())).collect();
    let receipt = draft.sign(&SecretKey::from_seed([1; 32])).unwrap();
    rig.write("receipts/x.json", &receipt.text);
    let expected =
        [format!("ledger, policy not met: {}", receipt.file_name()), "tag, tag recorded twice: v1".to_owned()];
    assert_eq!(findings(&rig, "--offline"), expected);
}

#[test]
fn a_hub_that_is_down_leaves_the_audit_incomplete_but_hides_no_difference() {
    let rig = two_releases();
    rig.server.intercept(|_| Fault::Answer { status: 400, headers: Vec::new() });
    assert_says(&rig.run(3, "audit"), &["Not checked", "incomplete"]);
    fs::remove_file(rig.path(&rig.receipt_files()[0])).unwrap();
    rig.run(1, "audit");
}

#[test]
fn the_report_keeps_text_as_text() {
    let rig = Rig::released();
    rig.web_edit(&[("<img src=x>.txt", "x")], &[]);
    rig.run(1, "audit --report audit.html");
    let page = rig.read("audit.html");
    assert_says(&page, &["<h1>failed</h1>", "&lt;img src=x&gt;.txt", "Timeline"]);
    assert!(!page.contains("<img") && !page.contains("<script"));
}

#[test]
fn verify_names_each_difference_in_a_folder() {
    let rig = Rig::released();
    let verify = format!("verify model --receipt {} --trust ../key.pub", rig.receipt_files()[0]);
    rig.write("model/.gitattributes", "");
    rig.write("model/.cache/huggingface/download/README.md.metadata", "");
    assert_says(&rig.run(0, &verify), &["verified: 3 files"]);
    fs::rename(rig.path("model/config.json"), rig.path("model/other.json")).unwrap();
    rig.write("model/model.safetensors", weights(2, 1000));
    assert_says(
        &rig.run(1, &verify),
        &["file missing: config.json", "file added: other.json", "file changed: model.safetensors"],
    );
}

#[test]
fn an_exported_bundle_verifies_the_same_folder() {
    let rig = Rig::released();
    rig.run(0, &format!("receipt export {} --out model/model.sig", rig.receipt_files()[0]));
    rig.write("oms.pub", rig.run(0, "key export --oms"));
    let verify = "verify model --receipt model/model.sig --trust oms.pub";
    rig.run(0, verify);
    rig.write("model/config.json", "[]");
    fs::remove_file(rig.path("model/README.md")).unwrap();
    let report = rig.run(1, verify);
    assert_says(&report, &["file changed: config.json", "file missing: README.md", "a Model Signing bundle"]);
    assert!(!report.contains("bytes"), "{report}");
}

#[test]
fn status_keeps_a_readme_section_in_step_with_the_ledger() {
    let rig = Rig::released();
    rig.write("README.md", "Title\r\n");
    rig.run(2, "status --write");
    rig.write("README.md", "Title\r\n<!-- CURRENT-RESULTS:START -->old<!-- CURRENT-RESULTS:END -->\r\nEnd");
    rig.run(1, "status --check");
    rig.run(0, "status --write");
    rig.run(0, "status --check");
    assert_says(&rig.read("README.md"), &["Title\r\n", "| acme/model | local rehearsal | v1 |", "END -->\r\nEnd"]);
    rig.release(0, "v2", "");
    rig.run(1, "status --check");
}

#[test]
fn an_audited_workspace_cannot_supply_the_pinned_key() {
    let rig = Rig::released();
    rig.write("docket.pub", rig.read("../key.pub"));
    let from_outside = |code, line: &str| expect(code, rig.command(line).current_dir(&rig.home).output().unwrap());
    let verify = format!("-C work verify model --receipt {} --trust docket.pub", rig.receipt_files()[0]);
    for line in ["-C work audit --offline --trust docket.pub", &verify] {
        assert_says(&from_outside(2, line), &["the workspace's copy is no proof"]);
    }
    from_outside(2, "-C work key trust docket.pub --file mine.toml");
    rig.write("../docket.pub", SecretKey::from_seed([2; 32]).public_pem());
    from_outside(1, "-C work audit --offline --trust docket.pub");
    let origin = format!("pinned in {}", rig.path("../key.pub").canonicalize().unwrap().display());
    assert_says(&from_outside(0, "-C work audit --offline --trust key.pub"), &["Verdict: verified", &origin]);
}

#[test]
fn verify_takes_the_id_that_the_list_shows_and_names_what_else_it_was_given() {
    let rig = Rig::released();
    let id = &rig.run(0, "receipt list")[..12];
    assert_says(&rig.run(0, &format!("verify model --receipt {id} --trust ../key.pub")), &["Verdict: verified"]);
    assert_says(&rig.run(2, "verify model --receipt receipts"), &["docket receipt list"]);
    rig.write("model.sig", "{\"mediaType\": ");
    assert_says(&rig.run(2, "verify model --receipt model.sig"), &["model.sig: EOF", "Model Signing bundle"]);
}
