use std::fs;
use std::io::Write;
use std::path::PathBuf;

use docket_base::{Error, Exit};
use docket_receipt::folder::{self, Symlinks};
use docket_receipt::{Sha256, Workspace};
use flate2::Compression;
use flate2::write::GzEncoder;
use serde_json::{Value, json};
use tar::{EntryType, Header};
use tempfile::TempDir;

use super::*;

const ALLOWLIST: &str = r#"{"data_files": ["data/a.txt"], "run_groups": {"released": ["runs/one"]}}"#;

struct Place {
    workspace: Workspace,
    _folder: TempDir,
}

impl Place {
    fn with(files: &[(&str, &str)]) -> Self {
        let folder = TempDir::new().unwrap();
        let place = Self { workspace: Workspace::new(folder.path()), _folder: folder };
        files.iter().for_each(|(path, text)| place.write(path, text));
        place
    }

    fn full() -> Self {
        Self::with(&[(ALLOWLIST_FILE, ALLOWLIST), ("data/a.txt", "a"), ("runs/one/weights", "ww"), ("other", "x")])
    }

    /// Packs, and gives the archive with a workspace that holds only what git would.
    fn cloned(&self) -> (Self, PathBuf) {
        let archive = pack(&self.workspace, None).unwrap().archive;
        (Self::with(&[(ALLOWLIST_FILE, ALLOWLIST), (LOCK_FILE, &self.read(LOCK_FILE))]), archive)
    }

    fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        let path = self.workspace.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    fn read(&self, path: &str) -> String {
        fs::read_to_string(self.workspace.join(path)).unwrap()
    }

    fn edit_lock(&self, edit: impl FnOnce(&mut Value)) {
        let mut lock = serde_json::from_str(&self.read(LOCK_FILE)).unwrap();
        edit(&mut lock);
        self.write(LOCK_FILE, lock.to_string());
    }

    /// The error that `action` ends in, having changed nothing.
    fn refusal<T: std::fmt::Debug>(&self, action: impl FnOnce(&Workspace) -> docket_base::Result<T>) -> Error {
        let contents = || folder::list(&self.workspace.root, Symlinks::Refuse, &[]).unwrap().files;
        let before = contents();
        let error = action(&self.workspace).unwrap_err();
        assert_eq!(contents(), before, "{error}");
        error
    }
}

#[test]
fn a_bundle_restores_what_was_listed_and_a_rerun_does_nothing() {
    let source = Place::full();
    let long = format!("runs/one/{}/é{}", "d".repeat(120), "n".repeat(120));
    source.write(&long, "long");
    source.write("runs/one/tokenizer.json", "");
    let (clone, archive) = source.cloned();
    assert_eq!(verify(&clone.workspace).unwrap().missing.len(), 4);
    assert_eq!(restore(&clone.workspace, Some(&archive)).unwrap().restored.len(), 4);
    assert_eq!((clone.read(&long), clone.read("runs/one/weights")), ("long".into(), "ww".into()));
    assert!(!clone.workspace.join("other").exists());
    assert_eq!(verify(&clone.workspace).unwrap().matched, 4);
    assert_eq!(restore(&clone.workspace, Some(&archive)).unwrap().already_there, 4);

    let again = pack(&clone.workspace, None).unwrap();
    assert_eq!(fs::read(again.archive).unwrap(), fs::read(&archive).unwrap());
    assert_eq!(pack(&source.workspace, None).unwrap().archive, archive);
}

#[test]
fn an_archive_that_was_compressed_another_way_is_kept_and_one_of_other_files_is_refused() {
    let place = Place::full();
    let archive = pack(&place.workspace, None).unwrap().archive;
    let mut tar = Vec::new();
    std::io::copy(&mut flate2::read::GzDecoder::new(fs::File::open(&archive).unwrap()), &mut tar).unwrap();
    fs::write(&archive, gzip(&tar)).unwrap();
    assert_eq!(pack(&place.workspace, None).unwrap().lock.archive.sha256, Sha256::of(gzip(&tar)));
    place.write("data/a.txt", "b");
    assert!(place.refusal(|workspace| pack(workspace, Some(&archive))).to_string().contains("already exists"));
}

#[test]
fn one_conflict_stops_a_restore_before_any_write() {
    for (path, text) in [("runs/one/weights", "WW"), ("runs/one", "a file where a folder goes")] {
        let source = Place::full();
        let (clone, archive) = source.cloned();
        clone.write(path, text);
        let error = clone.refusal(|workspace| restore(workspace, Some(&archive)));
        assert!(error.exit() == Exit::Refused && error.to_string().contains("runs/one/weights"), "{error}");
        assert_eq!(verify(&clone.workspace).unwrap().mismatched.len(), 1);
    }
}

#[test]
fn an_edited_allowlist_voids_the_lock_and_another_archive_is_refused() {
    let place = Place::full();
    let out = place.workspace.join("backup.tar.gz");
    pack(&place.workspace, Some(&out)).unwrap();
    place.write("data/a.txt", "b");
    assert!(place.refusal(|workspace| pack(workspace, Some(&out))).to_string().contains("already exists"));
    let inside = place.workspace.join("runs/one/backup.tar.gz");
    assert!(place.refusal(|workspace| pack(workspace, Some(&inside))).to_string().contains("inside runs/one"));
    pack(&place.workspace, None).unwrap();
    assert!(place.refusal(|workspace| restore(workspace, Some(&out))).to_string().contains("not the archive"));
    place.write(ALLOWLIST_FILE, format!("{ALLOWLIST}\n"));
    assert!(place.refusal(verify).to_string().contains("voids"));
    pack(&place.workspace, None).unwrap();
    place.write(ALLOWLIST_FILE, format!("{ALLOWLIST}\n").replace('\n', "\r\n"));
    assert!(verify(&place.workspace).unwrap().mismatched.is_empty());
    place.write(ALLOWLIST_FILE, ALLOWLIST);
    assert!(place.refusal(verify).to_string().contains("voids"));
}

#[test]
fn a_file_that_changes_during_a_pack_stops_it() {
    let place = Place::full();
    let lock = pack(&place.workspace, None).unwrap().lock;
    for changed in ["", "b", "ab"] {
        place.write("data/a.txt", changed);
        let written = archive::write(&place.workspace, &lock.files, &mut tempfile::tempfile().unwrap(), "out".as_ref());
        assert!(written.unwrap_err().to_string().contains("a.txt changed"));
    }
}

#[test]
fn pack_names_every_file_that_it_cannot_hold() {
    let place = Place::full();
    let refused = [".env", "raw-data/x", "hf_token.txt", "signing.pem", "aws-credentials.json", "id_ed25519"];
    refused.iter().for_each(|name| place.write(&format!("runs/one/{name}"), "x"));
    let error = place.refusal(|workspace| pack(workspace, None));
    assert_eq!(error.to_string().lines().count(), 1 + refused.len(), "{error}");
    assert!(refused.iter().all(|name| error.to_string().contains(name)), "{error}");
}

#[test]
fn a_bad_allowlist_is_refused_with_its_place() {
    assert!(Place::with(&[]).refusal(|workspace| pack(workspace, None)).help().contains("\"run_groups\""));
    for (text, expected) in [
        (r#"{"data_files": ["../up"]}"#.to_owned(), "line 1"),
        (r#"{"data_files": ["/absolute"]}"#.to_owned(), "/data_files/0"),
        (r#"{"data_files": ["absent"]}"#.to_owned(), "absent: there is no such"),
        (r#"{"data_file": []}"#.to_owned(), "data_file"),
        (r#"{"data_files": [], "data_files": []}"#.to_owned(), "duplicate"),
        (r#"{"run_groups": {"a": [], "a": []}}"#.to_owned(), "duplicate"),
        ("{}".to_owned(), "lists nothing"),
        (format!("{{}}{}", " ".repeat(16 << 20)), "16 MiB"),
    ] {
        let error = Place::with(&[(ALLOWLIST_FILE, &text)]).refusal(|workspace| pack(workspace, None));
        assert!(error.to_string().contains(ALLOWLIST_FILE) && error.to_string().contains(expected), "{error}");
    }
}

#[test]
fn a_lock_cannot_reach_beyond_its_allowlist() {
    for (path, expected) in [
        ("../outside", "not a plain relative path"),
        ("build.rs", "omits it"),
        ("runs/one/.profile", "hidden"),
        ("Data/a.txt", "letter case"),
        ("data/a.txt", "twice"),
        ("data/a.txt/below", "twice"),
    ] {
        let source = Place::full();
        let (clone, archive) = source.cloned();
        clone.edit_lock(|lock| lock["files"][1]["path"] = path.into());
        let error = clone.refusal(|workspace| restore(workspace, Some(&archive)));
        assert!(error.to_string().contains(LOCK_FILE) && error.to_string().contains(expected), "{error}");
    }
}

#[cfg(unix)]
#[test]
fn symbolic_links_are_neither_packed_nor_written_through() {
    use std::os::unix::fs::symlink;
    let source = Place::full();
    let elsewhere = TempDir::new().unwrap();
    let (clone, archive) = source.cloned();
    symlink(&elsewhere, clone.workspace.join("runs")).unwrap();
    assert_eq!(clone.refusal(|workspace| restore(workspace, Some(&archive))).exit(), Exit::Refused);
    assert_eq!(fs::read_dir(&elsewhere).unwrap().count(), 0);
    assert!(clone.refusal(|workspace| pack(workspace, None)).to_string().contains("runs: it is a symbolic link"));
    symlink("weights", source.workspace.join("runs/one/link")).unwrap();
    assert!(source.refusal(|workspace| pack(workspace, None)).to_string().contains("link: it is a symbolic link"));
}

fn tar_of(members: &[(&str, EntryType, &[u8])]) -> Vec<u8> {
    let mut tar = tar::Builder::new(Vec::new());
    for (name, kind, content) in members {
        let mut header = Header::new_ustar();
        header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
        header.set_entry_type(*kind);
        header.set_size(content.len() as u64);
        header.set_cksum();
        tar.append(&header, *content).unwrap();
    }
    tar.into_inner().unwrap()
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut gzip = GzEncoder::new(Vec::new(), Compression::fast());
    gzip.write_all(bytes).unwrap();
    gzip.finish().unwrap()
}

#[test]
fn an_archive_that_the_lock_pins_must_still_hold_exactly_its_files() {
    let file = |name, content: &'static [u8]| (name, EntryType::Regular, content);
    let data = file("data/a.txt", b"a");
    let weights = file("runs/one/weights", b"ww");
    let sound = tar_of(&[data, weights]);
    let huge = vec![b'x'; 1 << 20];
    let with_second = |second| gzip(&tar_of(&[data, second]));
    for (archive, expected) in [
        (with_second(file("../outside", b"x")), "member 2, \"../outside\", is not in the lock"),
        (with_second(data), "comes twice"),
        (with_second(("runs/one/weights", EntryType::Symlink, b"")), "not a regular file"),
        (with_second(("runs/one/weights", EntryType::Regular, &huge)), "has 1048576 bytes"),
        (with_second(("pax", EntryType::XHeader, &huge)), "oversized headers"),
        (with_second(file("runs/one/weights", b"WW")), "SHA-256"),
        (gzip(&tar_of(&[data])), "runs/one/weights is missing"),
        (gzip(&[sound.as_slice(), b"more"].concat()), "trailing data"),
        ([gzip(&sound), gzip(b"more")].concat(), "trailing data"),
        (gzip(&sound)[..60].to_vec(), "cannot read"),
    ] {
        let (clone, _) = Place::full().cloned();
        clone.write("bundles/forged.tar.gz", &archive);
        let size = archive.len();
        let sha256 = Sha256::of(&archive);
        let pinned = json!({ "filename": "forged.tar.gz", "format": "tar.gz", "size": size, "sha256": sha256 });
        clone.edit_lock(|lock| lock["archive"] = pinned);
        let error = clone.refusal(|workspace| restore(workspace, None));
        assert!(error.to_string().contains("forged.tar.gz") && error.to_string().contains(expected), "{error}");
    }
}
