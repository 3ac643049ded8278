//! The formats that must last.

use std::fs;
use std::path::Path;

use docket_receipt::{Envelope, SecretKey, Signer};

use crate::rig::*;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// `UPDATE_SNAPSHOTS=1` rewrites them.
#[test]
fn schemas_are_those_in_the_schemas_folder() {
    let rig = Rig::new();
    let folder = Path::new(ROOT).join("schemas");
    let names = rig.run(0, "schema");
    for name in names.lines() {
        let path = folder.join(format!("{name}.json"));
        let schema = rig.run(0, &format!("schema {name}"));
        if std::env::var_os("UPDATE_SNAPSHOTS").is_some() {
            fs::write(&path, &schema).unwrap();
        }
        assert!(fs::read_to_string(&path).is_ok_and(|kept| kept == schema), "{name} changed; see this test's comment");
    }
    if cfg!(feature = "recipes") {
        assert_eq!(fs::read_dir(folder).unwrap().count(), names.lines().count(), "a schema is no longer used");
    }
}

/// These receipts are never signed again: they stand for every ledger that users hold.
#[test]
fn the_example_ledger_still_verifies() {
    let audit = Rig::new().json(0, &format!("-C '{ROOT}' audit --offline --trust '{ROOT}/policies/trust.toml'"));
    assert_eq!(audit["verdict"], "verified");
    let ledger = docket_receipt::Ledger::read(&Path::new(ROOT).join("receipts")).unwrap();
    assert_eq!(audit["receipts"], fs::read_dir(Path::new(ROOT).join("receipts")).unwrap().count());
    let kinds = "corpus training export index space authorisation link-draw link-review release relicense adoption \
        abandonment import deletion rotation";
    for kind in kinds.split(' ') {
        assert!(ledger.all().iter().any(|receipt| receipt.kind().name() == kind), "no {kind} receipt");
    }
}

#[test]
fn a_signed_receipt_must_still_fit_its_schema() {
    let rig = Rig::released();
    let statement = rig.ledger().all()[0].statement().unwrap().to_string();
    let key = SecretKey::from_seed([1; 32]);
    for (old, new, phrase) in [
        ("\"config.json\"", "\"../config.json\"", "not a plain relative path"),
        ("\"config.json\"", "\"README.md\"", "lists README.md twice"),
        ("\"bytes\":2}", "\"bytes\":-2}", "/subject/1/annotations"),
        ("release:v1", "release:v2", "install a newer docket"),
        ("\"checks\":", &format!("\"deep\":{}{},\"checks\":", "[".repeat(999), "]".repeat(999)), "recursion limit"),
    ] {
        let envelope = Envelope::seal(statement.replace(old, new).as_bytes(), key.public().to_string(), |it| {
            key.sign(it).map(Vec::from)
        })
        .unwrap();
        rig.write("bad.json", serde_json::to_string(&envelope).unwrap());
        assert_says(&rig.run(2, "verify model --receipt bad.json"), &["bad.json", phrase]);
    }
}

#[test]
fn an_oversized_file_is_refused_unread() {
    let rig = Rig::new();
    fs::File::create(rig.path("huge.json")).unwrap().set_len(1 << 34).unwrap();
    assert_says(&rig.run(2, "verify model --receipt huge.json"), &["huge.json is larger than the limit of 64 MiB"]);
}

#[test]
fn the_licenses_folder_is_what_docket_uses() {
    let read = |path: &str| fs::read_to_string(Path::new(ROOT).join(path)).unwrap();
    assert_eq!(read("licenses/licenses.toml"), read("crates/license/licenses.toml"));
    assert_eq!(read("licenses/CC-BY-NC-4.0.txt"), Rig::new().run(0, "license cc-by-nc-4.0"));
}
