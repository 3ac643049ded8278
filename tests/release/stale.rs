//! A folder that lacks someone's work.

use std::fs;

use crate::gate::git;
use crate::rig::*;

/// The colleague has released new weights and one more file as v2.
fn after_a_colleagues_release() -> Rig {
    let rig = Rig::released();
    rig.add_colleague();
    rig.run_as_colleague(0, "adopt acme/model --pull model");
    rig.write("../colleague/model/model.safetensors", weights(2, 1000));
    rig.write("../colleague/model/vocab.txt", "a");
    rig.edit("../colleague/releases/v1.toml", "v1", "v2");
    rig.run_as_colleague(0, PUBLISH);
    rig
}

#[test]
fn a_card_fix_never_brings_old_weights_back() {
    for is_fresh_clone in [false, true] {
        let rig = after_a_colleagues_release();
        if is_fresh_clone {
            rig.forget();
        }
        let card = format!("{CARD}Fixed.\n");
        rig.write("model/README.md", &card);
        // Holding the colleague's receipt is not holding their files.
        rig.run(0, "adopt acme/model");
        assert_says(&rig.release(1, "v3", ""), &["model.safetensors: this release would undo", "vocab.txt: this"]);
        assert_says(&rig.run(0, "adopt acme/model --pull model"), &["Pulled 2 changes"]);
        rig.release(0, "v3", "");
        assert_eq!(rig.hub_text(REPO, "v3", "README.md"), card);
        assert_eq!(fs::read(rig.path("model/model.safetensors")).unwrap(), weights(2, 1000));
    }
}

#[test]
fn two_new_versions_conflict_until_one_has_been_seen() {
    let rig = after_a_colleagues_release();
    rig.write("model/model.safetensors", weights(3, 1000));
    rig.release(1, "v3", "");
    assert_says(
        &rig.run(1, "adopt acme/model --pull model"),
        &["changed both in model and on the Hub: model.safetensors"],
    );
    fs::remove_file(rig.path("model/model.safetensors")).unwrap();
    rig.run(0, "adopt acme/model --pull model");

    rig.write("model/model.safetensors", weights(1, 1000));
    assert_says(&rig.release(1, "v3", ""), &["--overwrite"]);
    rig.write("model/model.safetensors", weights(3, 1000));
    rig.release(0, "v3", "");
}

#[test]
fn one_key_on_two_machines_is_no_excuse() {
    let rig = Rig::released();
    rig.clone_to("job");
    rig.write("../job/model/config.json", "[]");
    rig.edit("../job/releases/v1.toml", "v1", "v2");
    rig.run(0, &format!("-C ../job {PUBLISH}"));
    rig.write("model/config.json", "[1]");
    assert_says(&rig.release(1, "v3", ""), &["config.json: this release would undo"]);
}

#[test]
fn ones_own_work_may_be_changed_and_taken_back() {
    let rig = Rig::released();
    rig.write("model/config.json", "[]");
    rig.write("model/extra.txt", "x");
    rig.release(0, "v2", "");
    rig.write("model/config.json", "{}");
    fs::remove_file(rig.path("model/extra.txt")).unwrap();
    rig.release(0, "v3", "");
    rig.run(0, "key rotate ../next.pem");
    fs::remove_dir_all(rig.path(".docket")).unwrap();
    rig.write("model/config.json", "[2]");
    rig.manifest("v4", "");
    rig.run_with(0, ("DOCKET_KEY", "../next.pem"), "release releases/v4.toml --publish");
}

#[test]
fn a_first_adoption_is_work_like_any_other() {
    let rig = Rig::new();
    let theirs = format!("{CARD}Written on the website.\n");
    rig.foreign_repo(REPO, &[("README.md", &theirs), ("notes.txt", "x")]);
    assert_says(
        &rig.run(1, "adopt acme/model --pull model"),
        &["seen     notes.txt", "changed both in model and on the Hub: README.md"],
    );
    assert_says(&rig.run(1, PUBLISH), &["README.md: this release would undo", "notes.txt: this"]);
    fs::remove_file(rig.path("model/README.md")).unwrap();
    rig.run(0, "adopt acme/model --pull model");
    fs::remove_file(rig.path("model/notes.txt")).unwrap();
    rig.run(0, PUBLISH);
    assert_eq!(rig.hub_text(REPO, "v1", "README.md"), theirs);
}

#[test]
fn a_folder_kept_in_git_knows_what_its_history_holds() {
    let rig = Rig::new();
    rig.add_colleague();
    rig.write(".gitignore", "receipts/");
    for line in ["init -q", "add -A", "commit -qm first"] {
        git(&rig, line);
    }
    rig.run(0, PUBLISH);
    rig.forget();
    rig.write("model/model.safetensors", weights(2, 1000));
    rig.edit("releases/v1.toml", "v1", "v2");
    git(&rig, "commit -qam second");
    let as_colleague = ("DOCKET_KEY", "../colleague.pem");
    rig.run_with(0, as_colleague, "release releases/v1.toml");
    git(&rig, "checkout -q --orphan unrelated");
    git(&rig, "commit -qm unrelated");
    assert_says(&rig.run_with(1, as_colleague, PUBLISH), &["would undo"]);
}
