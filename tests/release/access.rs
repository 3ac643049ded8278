//! Visibility and gating.

use docket_receipt::facts::{Access, Gating, Visibility};
use serde_json::json;

use crate::audit::findings;
use crate::crashes::kill_after;
use crate::rig::*;

const PROMPTING_CARD: &str = "---\nlicense: apache-2.0\nextra_gated_prompt: Say who you are.\n---\n";

#[test]
fn nothing_to_do_is_never_said_of_a_setting_that_differs() {
    let rig = Rig::released();
    rig.web_edit(&[("note.txt", "x")], &[]);
    rig.run(0, "adopt acme/model");
    assert_says(&rig.run(0, PUBLISH), &["Nothing to do", "warning: main of acme/model has changed since"]);
    rig.edit("releases/v1.toml", "public", "private");
    assert_says(&rig.run(1, PUBLISH), &["the repo is public", "not private", "--pull"]);

    rig.run(0, "adopt acme/model --pull model");
    rig.edit("releases/v1.toml", "tag = 'v1'\n", "");
    rig.run(0, PUBLISH);
    assert_eq!(rig.access(), Access::NEW);
    rig.run(0, "audit");
}

#[test]
fn a_card_with_a_gate_prompt_needs_the_manifest_to_decide() {
    let rig = Rig::new();
    rig.write("model/README.md", PROMPTING_CARD);
    assert_says(&rig.run(1, PUBLISH), &["it has `extra_gated_prompt`", "gated = "]);
    rig.manifest("v1", "gated = true");
    assert_says(&rig.run(2, PUBLISH), &["line 8", r#""auto", "manual" or false"#]);
    rig.manifest("v1", "gated = false");
    rig.run(0, PUBLISH);
    assert_eq!(rig.access(), Access::OPEN);

    rig.manifest("v1", "gated = 'Auto'");
    assert_says(&rig.run(0, PUBLISH), &["gating: from off to auto", "Published"]);
    assert_eq!(rig.access().gating, Gating::Auto);
    assert_says(&rig.run(0, PUBLISH), &["Nothing to do"]);
    rig.run(0, "audit");
}

#[test]
fn killed_at_any_step_a_gated_repo_is_never_open() {
    for writes in 0.. {
        let rig = Rig::new();
        rig.write("model/README.md", PROMPTING_CARD);
        rig.manifest("v1", "gated = 'manual'");
        let publish = format!("{PUBLISH} --expect {}", rig.json(0, "release releases/v1.toml")["digest"]);
        let was_killed = kill_after(&rig, writes, &publish);
        assert!(rig.hub.info(&id(REPO), None).unwrap().is_none_or(|info| info.access() != Access::OPEN));
        rig.forget();
        rig.run(0, &publish);
        assert_eq!(rig.access(), Access { visibility: Visibility::Public, gating: Gating::Manual });
        if !was_killed {
            break;
        }
    }
}

#[test]
fn switching_gating_off_on_the_website_is_a_finding() {
    let rig = Rig::new();
    rig.manifest("v1", "gated = 'manual'");
    rig.run(0, PUBLISH);
    rig.call("PUT", &format!("{API}/settings"), json!({ "gated": false }));
    assert_eq!(findings(&rig, ""), ["repo, gating changed: acme/model"]);
    assert_says(&rig.run(1, PUBLISH), &["gating changed on the Hub"]);
    rig.run(0, "adopt acme/model");
    rig.run(0, PUBLISH);
    assert_eq!(rig.access().gating, Gating::Manual);
}
