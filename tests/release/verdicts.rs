//! Ways in which a command could say that all is well when it is not.

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use docket_local_hub::Fault;
use docket_receipt::{Check, CheckName, Draft, Facts, SecretKey};
use serde_json::json;

use crate::audit::{findings, retag, two_releases};
use crate::rig::*;

const STRANGERS_KEY: [u8; 32] = [9; 32];

#[test]
fn a_failed_check_stands_until_a_rerun_passes_it() {
    let rig = Rig::new();
    rig.write("policies/any.toml", rig.read("policies/any.toml") + "download = true");
    let publish = format!("{PUBLISH} --expect {}", rig.json(0, "release releases/v1.toml")["digest"]);
    // A stranger is served other bytes than the Hub lists.
    rig.server.intercept(|request| match !request.has_token && request.path.ends_with("/config.json") {
        true => Fault::Answer { status: 200, headers: Vec::new() },
        false => Fault::None,
    });
    for _ in 0..2 {
        assert_says(&rig.run(1, &publish), &["records a failed check", "anonymous download"]);
        assert_says(&findings(&rig, "")[0], &["ledger, failed check"]);
    }
    rig.run(1, &format!("verify model --receipt {} --trust ../key.pub", rig.receipt_files()[0]));
    rig.mend_hub();
    rig.run(1, "audit");
    assert_says(&rig.run(0, &publish), &["Published"]);
    assert_says(&rig.run(0, "audit"), &["failed its anonymous download check"]);
    assert_says(&rig.run(0, &publish), &["Nothing to do"]);
}

#[test]
fn a_setting_changed_during_a_release_is_not_signed_for() {
    let rig = Rig::released();
    let hub = rig.hub.clone();
    let changed = AtomicBool::new(false);
    rig.server.intercept(move |request| {
        if request.path.contains("/tag/") && !changed.swap(true, SeqCst) {
            hub.set_gating(&id(REPO), docket_receipt::facts::Gating::Auto).unwrap();
        }
        Fault::None
    });
    assert_says(&rig.release(1, "v2", ""), &["failed check: settings"]);
    assert_says(&rig.release(1, "v2", ""), &["gating changed"]);
    rig.run(0, "adopt acme/model");
    rig.run(1, "audit");
    rig.release(0, "v2", "");
    rig.run(0, "audit");
}

#[test]
fn a_demanded_check_that_was_not_made_leaves_the_verdict_incomplete() {
    let rig = Rig::released();
    let last = rig.ledger().all()[0].clone();
    let mut draft = Draft { previous: vec![last.id], ..(*last).clone() };
    let Facts::Release(release) = &mut draft.facts else { panic!("not a release") };
    release.policy.rules.reload = true;
    draft.checks.push(Check::not_checked(CheckName::Reload, "this docket was built without the recipe models"));
    rig.write("receipts/waived.json", draft.sign(&SecretKey::from_seed([1; 32])).unwrap().text);
    assert_says(&rig.run(3, "audit --trust ../key.pub"), &["demands the reload check"]);
    rig.run(3, "verify model --receipt receipts/waived.json --trust ../key.pub");
}

#[test]
fn a_branch_may_not_stand_in_for_a_tag() {
    let rig = two_releases();
    retag(&rig, "v1", None);
    rig.run(0, "adopt acme/model --accept-tags");
    rig.call("POST", &format!("{API}/branch/work"), json!({}));
    assert_says(
        &rig.run(0, "audit"),
        &["warning: acme/model: no receipt covers the branch work", "tag v1 was deleted"],
    );
    assert_says(&rig.release(1, "work", ""), &["a branch has this name"]);
    assert_says(&rig.release(1, "v1", ""), &["tags never move"]);
    rig.call("POST", &format!("{API}/branch/v1"), json!({}));
    assert_eq!(findings(&rig, ""), ["tag, branch named like a tag: v1"]);
    assert_says(&rig.run(1, "adopt acme/model --accept-tags"), &["delete or rename it"]);
}

#[test]
fn a_name_that_no_receipt_can_hold_is_a_finding_and_hides_no_other() {
    let rig = Rig::released();
    rig.web_edit(&[("config.json", "[]")], &[]);
    rig.raw_commit("main", "a\\b.txt", "x");
    rig.call("POST", &format!("{API}/tag/main"), json!({ "tag": "v\u{85}" }));
    assert_eq!(
        findings(&rig, ""),
        [
            "tag, tag added: v\u{85}",
            "main, main moved: main",
            "main, file changed: config.json",
            r"main, file added: a\\b.txt"
        ]
    );
    assert_says(&rig.run(1, "adopt acme/model"), &["a\\b.txt"]);
    assert_says(
        &rig.run(3, "delete acme/model --reason x --keep copy --publish --confirm acme/model"),
        &["nothing was deleted"],
    );
}

#[test]
fn a_revocation_never_widens_trust() {
    let rig = Rig::released();
    rig.write("../other.pub", SecretKey::from_seed(STRANGERS_KEY).public_pem());
    rig.run(0, "key trust ../other.pub --file ../mine.toml");
    assert_says(&rig.run(0, "key revoke ../key.pub --file ../mine.toml"), &["is not trusted here"]);
    rig.run(1, "audit --trust ../mine.toml");
    rig.run(1, &format!("verify model --receipt {} --trust ../mine.toml", rig.receipt_files()[0]));

    let key = SecretKey::from_seed([1; 32]).public();
    let head = rig.ledger().all()[0].id;
    let entry = |after: &str| format!("[[keys]]\nkey = '{key}'\nrevoked_after = [{after}]\n");
    rig.write("../once.toml", entry(&format!("'{head}'")));
    rig.run(0, "audit --trust ../once.toml");
    rig.write("../twice.toml", entry("") + &rig.read("../once.toml"));
    rig.run(1, "audit --trust ../twice.toml");
}

#[test]
fn an_untrusted_receipt_can_neither_hide_a_fork_nor_record_a_tag() {
    let rig = Rig::released();
    rig.web_edit(&[("note.txt", "x")], &[]);
    rig.clone_to("twin");
    rig.run(0, "-C ../twin adopt acme/model --publish");
    let first = rig.ledger().all()[0].clone();
    let sibling = Draft { previous: vec![first.id], ..(*first).clone() }.sign(&SecretKey::from_seed([1; 32])).unwrap();
    rig.write("receipts/sibling.json", &sibling.text);
    let mut cover = Draft { previous: vec![sibling.id], ..(*first).clone() };
    let Facts::Release(release) = &mut cover.facts else { panic!("not a release") };
    release.repo.id = id("acme/elsewhere");
    rig.write("receipts/cover.json", cover.sign(&SecretKey::from_seed(STRANGERS_KEY)).unwrap().text);
    assert_says(&findings(&rig, "acme/model --trust ../key.pub")[0], &["fork"]);
    assert_says(&rig.release(1, "v2", ""), &["forked"]);

    let rig = Rig::released();
    rig.add_colleague();
    rig.edit("../colleague/releases/v1.toml", "v1", "v2");
    rig.run_as_colleague(0, PUBLISH);
    rig.release(0, "v3", "");
    let audit = rig.json(1, "audit --trust ../key.pub");
    let tags = audit["repos"][0]["tags"].as_array().unwrap();
    assert_eq!(Vec::from_iter(tags.iter().map(|tag| &tag["name"])), ["v1", "v3"]);
    assert_eq!(audit["repos"][0]["standing"], "differs from its receipts");
    assert_eq!(findings(&rig, "--trust ../key.pub")[1..], ["tag, tag added: v2"]);
}

#[test]
fn verify_says_what_was_signed_and_knows_an_adopted_repos_older_tags() {
    let rig = Rig::released();
    let verify = format!("verify model --receipt {} --trust ../key.pub", rig.receipt_files()[0]);
    assert_says(
        &rig.run(0, &verify),
        &["the release of acme/model, tag v1", "a local Hub, so a rehearsal", "pinned in /"],
    );

    let rig = Rig::new();
    rig.foreign_repo(REPO, &[("README.md", "one")]);
    rig.call("POST", &format!("{API}/tag/main"), json!({ "tag": "old" }));
    rig.web_edit(&[("README.md", "two"), ("new.txt", "x")], &[]);
    rig.call("POST", &format!("{API}/tag/main"), json!({ "tag": "new" }));
    rig.run(0, "adopt acme/model");
    rig.write("copy/README.md", "one");
    let verify = format!("verify copy --receipt {} --trust ../key.pub", rig.receipt_files()[0]);
    assert_says(&rig.run(0, &verify), &["the adoption of acme/model, tag old", "passed no gate"]);
    assert_says(&rig.run(1, &format!("{verify} --tag new")), &["file missing: new.txt"]);
    assert_says(&rig.run(2, &format!("{verify} --tag none")), &["records no tag none"]);
    // Half of one revision and half of another is neither.
    rig.write("copy/new.txt", "x");
    rig.run(1, &verify);
}

#[test]
fn the_report_shows_broken_tags_as_broken_and_hidden_characters_as_escapes() {
    let rig = two_releases();
    rig.run(0, "audit --report audit.html");
    retag(&rig, "v1", Some("v2"));
    retag(&rig, "v2", None);
    rig.web_edit(&[("model\u{202e}srosnetefas\u{200b}.pkl", "x")], &[]);
    let shown = rig.run(1, "audit --report audit.html");
    let page = rig.read("audit.html");
    let tags = page.split("<h3>Tags</h3>").nth(1).unwrap().split("</table>").next().unwrap();
    assert_says(tags, &["v1</td><td><strong>moved", "v2</td><td><strong>deleted"]);
    assert!(!tags.contains("apache-2.0"));
    for text in [shown, page, rig.run(1, "audit --json"), rig.release(1, "v3", "")] {
        assert!(text.contains("202e") && !text.contains(['\u{202e}', '\u{200b}']), "{text}");
    }

    rig.run(2, "audit --report audit.html --trust missing.pub");
    assert!(!rig.path("audit.html").exists());
    assert_says(&rig.run(2, "audit --report releases/v1.toml"), &["already exists"]);
}
