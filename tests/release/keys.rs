use crate::audit::findings;
use crate::rig::*;

const OTHER: (&str, &str) = ("DOCKET_KEY", "../other.pem");

fn release_as_other(rig: &Rig, code: i32, tag: &str) -> String {
    rig.manifest(tag, "");
    rig.run_with(code, OTHER, &format!("release releases/{tag}.toml --publish"))
}

#[test]
#[cfg(unix)]
fn a_key_is_private_outside_the_workspace_and_never_overwritten() {
    let rig = Rig::released();
    rig.run_with(0, OTHER, "key generate");
    assert_eq!(std::os::unix::fs::MetadataExt::mode(&rig.path("../other.pem").metadata().unwrap()) & 0o777, 0o600);
    rig.run_with(2, OTHER, "key generate");
    assert_says(&rig.run_with(2, ("DOCKET_KEY", "keys/key.pem"), "key generate"), &["inside the workspace"]);
    assert_eq!(
        rig.run_with(0, ("DOCKET_KEY_PEM", &rig.read("../other.pem")), "key export"),
        rig.run_with(0, OTHER, "key export")
    );
}

#[test]
fn a_pasted_public_key_is_read_and_an_empty_file_is_not() {
    let rig = Rig::released();
    rig.write("pasted.pub", format!("\u{feff}\n  {}", rig.read("../key.pub").replace('\n', " \r\n\r\n  ")));
    assert_eq!(rig.json(0, "audit --offline --trust pasted.pub")["verdict"], "verified");
    rig.write("empty.pub", "");
    assert_says(&rig.run(2, "audit --offline --trust empty.pub"), &["empty.pub names no key"]);
}

#[test]
fn editing_the_trust_file_cannot_fool_a_pinned_key() {
    let rig = Rig::released();
    rig.run_with(0, OTHER, "key generate");
    assert_says(&release_as_other(&rig, 1, "v2"), &["docket key trust"]);
    rig.run_with(0, OTHER, "key trust --name 'a second manager'");
    release_as_other(&rig, 0, "v2");
    assert_eq!(rig.json(0, "audit")["verdict"], "self-consistent");
    let forged = rig.receipt_files()[1].clone();
    let untrusted = forged.replace("receipts/", "ledger, untrusted signer: ");
    assert_eq!(findings(&rig, "--trust ../key.pub"), [untrusted.as_str(), "tag, tag added: v2"]);
    rig.run(1, &format!("verify model --receipt {forged} --trust ../key.pub"));
}

#[test]
fn a_rotation_carries_trust_and_a_revocation_ends_it_at_a_place() {
    let rig = Rig::released();
    rig.run(0, "key rotate ../other.pem");
    release_as_other(&rig, 0, "v2");
    assert_says(&rig.run_as_stranger(0, "audit acme/model --trust ../key.pub"), &["by rotation"]);
    rig.run(0, &format!("verify model --receipt {} --trust ../key.pub", rig.receipt_files()[2]));

    let head = rig.ledger().all()[2].id;
    rig.run(0, "key trust ../key.pub --file ../auditor.toml");
    rig.run(0, &format!("key revoke ../key.pub --after {head} --file ../auditor.toml"));
    rig.run_as_stranger(0, "audit acme/model --trust ../auditor.toml");
    // Whoever holds the old key signs on, and vouches for a key of their own.
    rig.release(0, "v3", "");
    rig.run(0, "key rotate ../thief.pem");
    rig.manifest("v4", "");
    rig.run_with(0, ("DOCKET_KEY", "../thief.pem"), "release releases/v4.toml --publish");
    let kinds: Vec<String> =
        findings(&rig, "--trust ../auditor.toml").iter().map(|it| it.split(':').next().unwrap().into()).collect();
    assert_eq!(
        kinds,
        [
            "ledger, signed after revocation",
            "ledger, signed after revocation",
            "ledger, untrusted signer",
            "tag, tag added",
            "tag, tag added"
        ]
    );

    rig.run(0, "key revoke ../key.pub");
    assert_says(&rig.release(1, "v5", ""), &["is revoked"]);
}

#[test]
fn init_keeps_private_outputs_out_of_a_projects_git_but_hides_none_of_its_folders() {
    let rig = Rig::new();
    rig.write(".gitignore", "*.log\nhub/");
    rig.write("runs/theirs.txt", "");
    for _ in 0..2 {
        rig.run(0, "init");
        assert_eq!(rig.read(".gitignore"), "*.log\nhub/\n/bundles/\n/corpus/\n");
    }
}
