//! The two halves together: a trained package through the gate.

use std::fs;
use std::process::Command;

use docket_receipt::{Draft, Kind, Ledger, SecretKey, folder};

use crate::Kitchen;

const RELEASE: &str = "release releases/v1.toml";

/// With an exported predictor and the manifest that quickstart uses for it.
fn exported() -> Kitchen {
    let kitchen = Kitchen::with_starter(300);
    kitchen.train_predictor("run", "");
    kitchen.json("export run --out out/model");
    kitchen.write("releases/v1.toml", include_str!("../../releases/v1.toml"));
    kitchen
}

#[test]
fn quickstart_publishes_a_model_that_a_stranger_can_audit_and_load() {
    let kitchen = Kitchen::new();
    let mut command = Command::new(env!("CARGO_BIN_EXE_docket"));
    command.arg("quickstart").arg(kitchen.path("")).env("DOCKET_KEY", kitchen.path("../key.pem"));
    let output = command.env_remove("DOCKET_KEY_PEM").output().unwrap();
    let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    assert!(output.status.success(), "{text}");
    for phrase in ["corpus build", "passed       reload", "generated", "huggingface.co"] {
        assert!(text.contains(phrase), "{phrase} is not in:\n{text}");
    }
    assert_eq!(kitchen.files("out/model").len(), 7);

    kitchen.write("key.pub", &kitchen.run(0, "key export")[0]);
    fs::remove_dir_all(kitchen.path("receipts")).unwrap();
    let audit = kitchen.json("audit quickstart/recipes --anonymous --deep --trust key.pub");
    assert_eq!([&audit["verdict"], &audit["repos"][0]["lineage"][0]["kind"]], ["verified", "corpus"]);
    kitchen.json("recipe complete --model quickstart/recipes salt onion");
}

#[test]
fn the_package_must_match_an_export_that_rests_on_training_and_a_corpus() {
    let kitchen = exported();
    kitchen.json(RELEASE);
    let card = kitchen.read("out/model/README.md");
    kitchen.write("out/model/README.md", format!("{card}State of the art."));
    kitchen.fails(1, RELEASE, "README.md: it is not the file that export receipt");
    kitchen.write("out/model/README.md", card);

    let corpus = Ledger::read(&kitchen.path("receipts")).unwrap().all()[0].file_name();
    fs::remove_file(kitchen.path("receipts").join(corpus)).unwrap();
    kitchen.fails(1, RELEASE, "rests on no corpus receipt");
}

#[test]
fn a_model_that_does_not_repeat_its_predictions_is_never_tagged_or_made_public() {
    let kitchen = exported();
    kitchen.train_predictor("other", "seed = 9");
    fs::copy(kitchen.path("other/model.safetensors"), kitchen.path("out/model/model.safetensors")).unwrap();
    let ledger = Ledger::read(&kitchen.path("receipts")).unwrap();
    let export = ledger.all().into_iter().find(|receipt| receipt.kind() == Kind::Export).unwrap();
    let draft = Draft { files: folder::inventory(&kitchen.path("out/model")).unwrap(), ..(**export).clone() };
    kitchen.write("receipts/swapped.json", draft.sign(&SecretKey::from_seed([7; 32])).unwrap().text);

    kitchen.fails(1, &format!("{RELEASE} --publish"), "failed the reload check");
    let repo = &kitchen.json("delete quickstart/recipes --reason look")["repo"];
    assert_eq!((repo["visibility"].as_str(), repo["tags"].as_object().unwrap().len()), (Some("private"), 0));
}

#[test]
fn a_relicensed_package_still_rests_on_its_export() {
    let kitchen = exported();
    kitchen.json(&format!("{RELEASE} --publish"));
    let relicense = "relicense quickstart/recipes --to apache-2.0 --publish";
    kitchen.fails(1, relicense, "policy model-package permits cc-by-nc-4.0");
    kitchen.write(
        "policies/model-package.toml",
        kitchen.run(0, "policy model-package")[0].replace("cc-by-nc-4.0", "apache-2.0"),
    );
    kitchen.json(relicense);
    kitchen.json("adopt quickstart/recipes --pull out/model");
    kitchen.write(
        "releases/v1.toml",
        kitchen.read("releases/v1.toml").replace("cc-by-nc-4.0", "apache-2.0").replace("v1.0.0", "v2"),
    );
    assert_eq!(kitchen.json(&format!("{RELEASE} --publish"))["status"], "published");
    kitchen.json("audit");
}
