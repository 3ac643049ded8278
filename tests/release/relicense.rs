use docket_receipt::Sha256;
use serde_json::json;

use crate::crashes::kill_after;
use crate::rig::*;

const TO_MIT: &str = "relicense acme/model --to MIT --holder 'Acme Ltd'";

#[test]
fn only_the_card_and_licence_change_and_no_weight_moves() {
    let rig = Rig::new();
    let card = "\u{feff}---\r\n# why\r\nlicense: \"apache-2.0\" # here\r\ntags: [a]\r\n---\r\nUnder Apache 2.0.";
    rig.write("model/README.md", card);
    rig.write("model/LICENSE.md", rig.run(0, "license apache-2.0"));
    rig.run(0, PUBLISH);
    let dry_run =
        rig.requests(|| assert_says(&rig.run(1, TO_MIT), &["+license: \"mit\" # here", "line 6: Under Apache 2.0."]));
    assert!(!dry_run.iter().any(is_write));

    let publish = format!("{TO_MIT} --tag v2 --replace 'Apache 2.0' MIT --publish");
    let requests = rig.requests(|| assert_says(&rig.run(0, &publish), &["untouched: 2 files"]));
    assert!(
        !requests
            .iter()
            .any(|it| ["safetensors", "config.json", "/storage/"].iter().any(|part| it.path.contains(part)))
    );
    assert_eq!(rig.hub_text(REPO, "v2", "README.md"), card.replace("apache-2.0", "mit").replace("Apache 2.0", "MIT"));
    assert_eq!(rig.hub_text(REPO, "v2", "LICENSE.md"), rig.run(0, "license mit --holder 'Acme Ltd'"));
    assert_eq!(rig.hub_files(REPO, "v2"), rig.hub_files(REPO, "v1"));
    let tags = &rig.json(0, "audit --deep")["repos"][0]["tags"];
    assert_eq!([&tags[0]["licenses"], &tags[1]["licenses"]], [&json!(["apache-2.0"]), &json!(["mit"])]);
    assert!(!rig.requests(|| assert_says(&rig.run(0, &publish), &["already done"])).iter().any(is_write));
}

#[test]
fn a_stale_folder_cannot_undo_it_unasked() {
    let rig = Rig::released();
    rig.run(0, &format!("{TO_MIT} --publish"));
    rig.write("model/README.md", format!("{CARD}More.\n"));
    assert_says(&rig.release(1, "v2", ""), &["README.md: this release would undo"]);
    rig.release(0, "v2", "--overwrite");
}

#[test]
fn what_cannot_be_done_right_is_refused() {
    let rig = Rig::released();
    rig.write("terms.txt", "Be kind.");
    for (code, flags, phrase) in [
        (1, "--to isc --holder Acme", "policy any permits"),
        (2, "--to mit", "--holder"),
        (2, "--to llama3", "--license-file"),
        (1, "--to mit --license-file terms.txt", "not the text of mit"),
        (1, "--to mit --holder Acme --tag v1", "tags never move"),
        (1, "--to mit --holder Acme --replace l x", "exactly once"),
        (1, "--to mit --holder Acme --replace absent x", "0 times"),
    ] {
        assert_says(&rig.run(code, &format!("relicense acme/model --publish {flags}")), &[phrase]);
    }
    assert_eq!(rig.commit_count(REPO), 2);
}

#[test]
fn declared_json_is_rewritten_in_place_and_passes_the_gate_again() {
    let rig = Rig::new();
    let inner = |license: &str| format!("{{ \"terms\":{{\"id\" :  \"{license}\"}}, \"n\": 1.50 }}");
    let record = |text: &str| format!("\"bytes\": {}, \"sha256\": \"{}\"", text.len(), Sha256::of(text));
    let outer = |card: &str, inner: &str| {
        format!(
            "{{\n\t\"a\": {{\"README.md\": {{{}}}}},\n\t\"b\": [{{\"path\": \"config.json\", {}}}]\n}}",
            record(card),
            record(inner)
        )
    };
    rig.write("model/config.json", inner("Apache-2.0"));
    rig.write("model/manifest.json", outer(CARD, &inner("Apache-2.0")));
    let rules = "[[json]]\nfile = 'manifest.json'\nrecords = ['/a', '/b']\n\
        [[json]]\nfile = 'config.json'\nlicense = ['/terms/id']";
    rig.write("policies/any.toml", rig.read("policies/any.toml") + rules);
    rig.run(0, PUBLISH);

    rig.run(0, &format!("{TO_MIT} --publish"));
    assert_eq!(rig.hub_text(REPO, "main", "config.json"), inner("MIT"));
    assert_eq!(rig.hub_text(REPO, "main", "manifest.json"), outer(&CARD.replace("apache-2.0", "mit"), &inner("MIT")));
    rig.run(0, "adopt acme/model --pull model");
    rig.edit("releases/v1.toml", "'v1'\nlicense = 'apache-2.0'", "'v2'\nlicense = 'mit'");
    rig.run(0, PUBLISH);
}

#[test]
fn many_repos_are_adopted_and_each_finishes_on_its_own() {
    let rig = Rig::new();
    rig.foreign_repo("acme/a", &[("README.md", CARD)]);
    rig.foreign_repo("acme/broken", &[("README.md", "---\n[\n---\n")]);
    rig.foreign_repo("acme/c", &[("w.bin", "\0")]);
    rig.write("terms.txt", "Be kind.");
    rig.write(
        "many.toml",
        "[defaults]\nto = 'cc0-1.0'\n[repos.'acme/a']\n[repos.'acme/broken']\n\
         [repos.'acme/c']\nto = 'acme-1'\nlicense_file = 'terms.txt'",
    );
    let digest = rig.json(1, "relicense --file many.toml --tag v9")["digest"].clone();
    assert!(rig.receipt_files().is_empty());

    assert_says(
        &rig.run(1, &format!("relicense --file many.toml --tag v9 --publish --expect {digest}")),
        &["2 repos; 1 failed"],
    );
    assert_eq!(rig.hub_text("acme/a", "v9", "README.md"), CARD.replace("apache-2.0", "cc0-1.0"));
    assert_eq!(
        rig.hub_text("acme/c", "v9", "README.md"),
        "---\nlicense: other\nlicense_name: acme-1\nlicense_link: LICENSE\n---\n"
    );
    assert_eq!(rig.hub_text("acme/c", "v9", "LICENSE"), "Be kind.");
    rig.run_as_stranger(0, "audit acme/a acme/c --trust ../key.pub");
}

#[test]
fn killed_while_adopting_and_relicensing_it_finishes_from_a_fresh_clone() {
    for writes in 0.. {
        let rig = Rig::new();
        rig.foreign_repo(REPO, &[("README.md", CARD)]);
        let dry_run = format!("{TO_MIT} --tag v2 --replace small 'small, yes'");
        let publish = format!("{dry_run} --publish --expect {}", rig.json(0, &dry_run)["digest"]);
        let was_killed = kill_after(&rig, writes, &publish);
        rig.forget();
        rig.run(0, &publish);
        assert_eq!((rig.commit_count(REPO), rig.receipt_files().len()), (3, 2));
        rig.run(0, "audit");
        if !was_killed {
            break;
        }
    }
}

#[test]
fn changes_since_a_receipt_stop_it_and_a_first_adoption_is_shown() {
    let rig = Rig::released();
    rig.web_edit(&[("model.safetensors", "\0swapped")], &[]);
    assert_says(
        &rig.run(1, &format!("{TO_MIT} --tag v2 --publish")),
        &["model.safetensors: file changed", "docket adopt"],
    );
    assert_eq!(rig.receipt_files().len(), 1);
    rig.run(1, "audit");

    let rig = Rig::new();
    rig.foreign_repo(REPO, &[("README.md", CARD), ("w.bin", "\0")]);
    let digest = rig.json(0, TO_MIT)["digest"].clone();
    rig.call("POST", &format!("{API}/tag/main"), json!({ "tag": "late" }));
    assert_says(&rig.run(1, &format!("{TO_MIT} --publish --expect {digest}")), &["not the expected"]);
    assert_says(&rig.run(0, TO_MIT), &["adopted first", "seen     w.bin: 1 bytes, sha256", "seen     tag late"]);
}

#[test]
fn every_other_statement_of_terms_is_replaced_removed_or_expressly_kept() {
    let rig = Rig::new();
    let mit = rig.run(0, "license mit --holder 'Someone Else'");
    let card = "---\nlicense: other\nlicense_name: acme-1\n\
        license_link: https://huggingface.co/acme/model/blob/main/docs/rules.md\n---\n\
        Released under Acme 1.\nTrained on data under Acme-1.\n";
    let old = ["COPYING", "LICENSE-MODEL", "onnx/LICENSE", "docs/rules.md"].map(|path| (path, "Research only."));
    rig.foreign_repo(REPO, &[&old[..], &[("README.md", card), ("vendor/LICENSE", &mit), ("w.bin", "\0")]].concat());
    let publish = format!("{TO_MIT} --tag v2 --publish");
    let faults = rig.json(1, &publish)["repos"][0]["faults"].take();
    let paths = Vec::from_iter(faults.as_array().unwrap().iter().map(|fault| &fault["path"]));
    assert_eq!(paths, ["COPYING", "LICENSE-MODEL", "docs/rules.md", "onnx/LICENSE", "README.md", "README.md"]);
    assert_eq!((rig.commit_count(REPO), rig.receipt_files().len()), (2, 0));

    let decided = format!(
        "{publish} --remove-file COPYING --remove-file 'docs/*' --remove-file w.bin --replace-file onnx/LICENSE \
         --keep-file LICENSE-MODEL --replace 'Acme 1' MIT --keep-prose 'Trained on'"
    );
    assert_says(&rig.run(0, &decided), &["expressly kept LICENSE-MODEL, line 5 of README.md"]);
    assert_eq!(
        rig.hub_files(REPO, "v2"),
        ["LICENSE", "LICENSE-MODEL", "README.md", "onnx/LICENSE", "vendor/LICENSE", "w.bin"]
    );
    assert_eq!(rig.hub_text(REPO, "v2", "onnx/LICENSE"), rig.hub_text(REPO, "v2", "LICENSE"));
    assert_says(&rig.run(0, &decided), &["already done"]);
    rig.run(0, "audit --deep");
}

#[test]
fn a_grant_of_later_versions_is_kept_and_can_be_released_again() {
    let rig = Rig::new();
    rig.edit("policies/any.toml", "'other'", "'AGPL-3.0-or-later'");
    rig.write("model/README.md", "---\n{license: apache-2.0}\n---\n");
    rig.run(0, PUBLISH);
    rig.run(0, "relicense acme/model --to AGPL-3.0-or-later --publish");
    let card = "---\n{license: other, license_name: agpl-3.0-or-later, license_link: LICENSE}\n---\n";
    assert_eq!(rig.hub_text(REPO, "main", "README.md"), card);
    rig.run(0, "adopt acme/model --pull model");
    rig.edit("releases/v1.toml", "'v1'\nlicense = 'apache-2.0'", "'v2'\nlicense = 'AGPL-3.0-or-later'");
    rig.run(0, PUBLISH);
    rig.run(0, "audit");
}
