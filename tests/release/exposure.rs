//! What strangers can read once a repo opens.

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use docket_local_hub::Fault;
use docket_receipt::facts::{Access, Visibility};
use serde_json::json;

use crate::crashes::kill_after;
use crate::rig::*;

const OPEN: &str = "release releases/v1.toml --publish --overwrite";
const EXPOSE: &str = "release releases/v1.toml --publish --overwrite --expose-history";

fn released_in_private() -> Rig {
    let rig = Rig::new();
    rig.edit("releases/v1.toml", "public", "private");
    rig.run(0, PUBLISH);
    rig.manifest("v1", "");
    rig
}

fn squash(rig: &Rig) {
    rig.call("POST", &format!("{API}/super-squash/main"), json!({}));
}

#[test]
fn a_repo_whose_whole_past_was_gated_opens_without_a_question() {
    let rig = released_in_private();
    rig.run(0, "relicense acme/model --to mit --holder Acme --publish");
    rig.write("model/model.safetensors", weights(2, 1000));
    assert_says(&rig.release(0, "v2", "--overwrite"), &["history: 5 commits of every ref", "all passed a gate"]);
    assert_eq!(rig.access(), Access::OPEN);
}

#[test]
fn a_secret_stops_it_wherever_it_lies_and_whatever_the_flag() {
    let secret = format!("HF_TOKEN={}", token());
    type Hide<'a> = &'a dyn Fn(&Rig);
    let hide: [(&str, Hide); 7] = [
        (".env at commit", &|rig| rig.web_edit(&[(".env", &secret)], &[])),
        (".env at commit", &|rig| {
            rig.web_edit(&[(".env", &secret)], &[]);
            rig.call("POST", &format!("{API}/tag/main"), json!({ "tag": "old", "message": "annotated" }));
            rig.web_edit(&[], &[".env"]);
            squash(rig);
        }),
        ("odd\\.env at commit", &|rig| {
            rig.call("POST", &format!("{API}/branch/work"), json!({}));
            rig.raw_commit("work", "odd\\.env", &secret);
        }),
        (".env at commit", &|rig| rig.raw_commit("main?create_pr=1", ".env", &secret)),
        ("big.bin at commit", &|rig| rig.web_edit(&[("big.bin", &("\0".repeat(2 << 20) + &secret))], &[])),
        (".gitattributes at commit", &|rig| rig.raw_commit("main", ".gitattributes", &format!("# {secret}"))),
        ("the message of commit", &|rig| {
            rig.call("POST", &format!("{API}/super-squash/main"), json!({ "message": secret }))
        }),
    ];
    for (place, hide) in hide {
        let rig = released_in_private();
        hide(&rig);
        rig.run(0, "adopt acme/model");
        rig.edit("releases/v1.toml", "v1", "v2");
        rig.run(1, OPEN);
        let refusal = rig.run(1, EXPOSE);
        assert_says(&refusal, &[place, "looks like an access token", "revoke it"]);
        assert!(!refusal.contains(&token()));
        assert!(!rig.ledger().all().iter().any(|receipt| receipt.payload().unwrap().contains(&token())));
        assert_eq!(rig.access(), Access::NEW);
    }
}

#[test]
fn what_passed_no_gate_is_listed_and_the_receipt_says_that_it_was_accepted() {
    for writes in 0.. {
        let rig = Rig::new();
        rig.private_repo(&[("plans.txt", "ours")]);
        rig.raw_commit("main?create_pr=1", "idea.txt", "theirs");
        rig.run(0, "adopt acme/model --publish");
        assert_says(
            &rig.run(1, OPEN),
            &["plans.txt at commit", "idea.txt at commit", "pull request 1", "a new repo", "--expose-history"],
        );

        let digest = rig.json(0, "release releases/v1.toml --overwrite --expose-history")["digest"].clone();
        let publish = format!("{EXPOSE} --expect {digest}");
        let was_killed = kill_after(&rig, writes, &publish);
        rig.forget();
        rig.run(0, &publish);
        let shown = rig.run(0, &format!("receipt show {}", rig.receipt_files()[1]));
        assert_says(&shown, &["exposed   plans.txt at commit", "--expose-history accepted"]);
        assert_says(&rig.run_as_stranger(0, "audit acme/model --trust ../key.pub"), &["exposed 3 items"]);
        assert_says(&rig.run(0, PUBLISH), &["Nothing to do"]);
        if !was_killed {
            break;
        }
    }
}

#[test]
fn names_that_outlive_a_squash_are_listed() {
    let rig = Rig::new();
    rig.private_repo(&[("merger.txt", "x")]);
    rig.run(0, "adopt acme/model");
    rig.web_edit(&[("customer.dat", "\0")], &["merger.txt"]);
    rig.web_edit(&[], &["customer.dat"]);
    squash(&rig);
    rig.run(0, "adopt acme/model");
    assert_says(&rig.run(1, OPEN), &["the name merger.txt", "the name customer.dat"]);

    // Opened on the website, it still must not be given those receipts.
    rig.call("PUT", &format!("{API}/settings"), json!({ "visibility": "public" }));
    for line in ["adopt acme/model --publish", "relicense acme/model --to mit --holder Acme --publish", OPEN] {
        assert_says(&rig.run(1, line), &["the name merger.txt"]);
    }
    assert_eq!(rig.hub.refs(&id(REPO)).unwrap().branches.len(), 1);
    rig.run(0, EXPOSE);
    rig.release(0, "v2", "");
}

#[test]
fn a_deleted_repos_private_names_do_not_ride_out_with_its_successor() {
    let rig = Rig::new();
    rig.private_repo(&[("merger.txt", "x")]);
    let delete = "delete acme/model --publish --confirm acme/model --reason";
    assert_says(&rig.run(2, &format!("{delete} 'it leaked {}'", token())), &["--reason holds"]);
    rig.run(0, &format!("{delete} old"));
    assert_says(&rig.run(1, PUBLISH), &["the name merger.txt"]);
    rig.manifest("v1", "publish_receipts = false");
    rig.run(0, PUBLISH);
}

#[test]
fn taking_the_gate_off_opens_a_repo_too() {
    let rig = Rig::new();
    rig.manifest("v1", "gated = 'manual'");
    rig.run(0, PUBLISH);
    rig.call("POST", &format!("{API}/branch/work"), json!({}));
    rig.raw_commit("work", "draft.txt", "x");
    rig.manifest("v1", "gated = false");
    assert_says(&rig.run(1, PUBLISH), &["draft.txt at commit"]);
}

#[test]
fn what_arrives_during_the_upload_is_not_opened_with_the_rest() {
    let rig = released_in_private();
    rig.write("model/config.json", "[]");
    let hub = rig.hub.clone();
    let pushed = AtomicBool::new(false);
    rig.server.intercept(move |request| {
        if request.path.contains("/commit/") && !pushed.swap(true, SeqCst) {
            hub.branch(&id(REPO), "late", &hub.existing(&id(REPO), None).unwrap().commit).unwrap();
            web_edit(&hub, REPO, "late", &[(".env", &token())], &[]);
        }
        Fault::None
    });
    assert_says(&rig.release(1, "v2", ""), &["someone else changed"]);
    assert_says(&rig.release(1, "v2", ""), &[".env at commit"]);
    assert_eq!(rig.access().visibility, Visibility::Private);
}

#[test]
fn a_commit_that_only_a_receipt_leads_to_counts_while_the_hub_serves_it() {
    let rig = Rig::new();
    rig.private_repo(&[(".env", &token())]);
    rig.run(0, "adopt acme/model");
    let key = rig.read("../hub/names/models/acme/model");
    let commit = rig.hub.existing(&id(REPO), None).unwrap().commit;
    rig.write(&format!("../hub/repos/{key}/refs/unlisted/kept"), format!("{commit}\n"));
    rig.web_edit(&[], &[".env"]);
    squash(&rig);
    rig.run(0, "adopt acme/model");
    assert_says(&rig.run(1, EXPOSE), &[".env at commit", "access token"]);
}

#[test]
fn a_secret_that_a_private_release_excepted_is_still_a_secret() {
    let rig = Rig::new();
    let policy = rig.read("policies/any.toml");
    rig.write("policies/any.toml", format!("{policy}except.secret = ['deploy.txt']"));
    rig.write("model/deploy.txt", token());
    rig.edit("releases/v1.toml", "public", "private");
    rig.run(0, PUBLISH);
    rig.write("policies/any.toml", policy);
    std::fs::remove_file(rig.path("model/deploy.txt")).unwrap();
    assert_says(&rig.release(1, "v2", "--expose-history"), &["deploy.txt at commit", "access token"]);
}
