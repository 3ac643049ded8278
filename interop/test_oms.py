"""OpenSSF Model Signing, in both directions with `model_signing`, and against the published vectors."""

import shutil

import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec

# The standard and `model_signing` sort the first three differently.
FILES = {"a/b": b"1", "a-b": b"2", "a.txt": b"3", "é.bin": bytes(range(256)), ".gitignore": b"*.log\n"}


def fill(folder, files):
    for path, content in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(content)
    return folder


def key_pair(folder, curve):
    key, pem = ec.generate_private_key(curve), serialization.Encoding.PEM
    secret = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    public = key.public_key().public_bytes(pem, serialization.PublicFormat.SubjectPublicKeyInfo)
    fill(folder, {"secret.pem": secret, "public.pem": public})
    return folder / "secret.pem", folder / "public.pem"


def test_model_signing_accepts_an_export_for_a_downloaded_release(docket, hub, run, tmp_path):
    card = b"---\nlicense: mit\n---\n# A model\n"
    fill(
        tmp_path / "model",
        FILES | {"README.md": card, "LICENSE": docket("license", "mit", "--holder", "Acme").stdout.encode()},
    )
    docket("key", "generate")
    policy = 'licenses = ["mit"]\nallow = ["**"]\n'
    manifest = 'tag = "v1"\nlicense = "mit"\n[[repos]]\nid = "acme/model"\nfolder = "model"\npolicy = "any"\n'
    fill(tmp_path, {"policies/any.toml": policy.encode(), "releases/v1.toml": manifest.encode()})
    docket("release", "releases/v1.toml", "--publish", env=hub.env())
    (receipt,) = (tmp_path / "receipts").glob("*.json")
    docket("receipt", "export", receipt, "--out", "model.sig")
    (tmp_path / "public.pem").write_text(docket("key", "export", "--oms").stdout)
    run("hf", "download", "acme/model", "--revision", "v1", "--local-dir", tmp_path / "copy", env=hub.env())

    def both_exit(code):
        theirs = ["verify", "key", "copy", "--signature", "model.sig", "--public_key", "public.pem"]
        run("model_signing", *theirs, cwd=tmp_path, code=code)
        docket("verify", "copy", "--receipt", "model.sig", "--trust", "public.pem", code=code)

    both_exit(0)
    fill(tmp_path / "copy", {"a-b": b"changed"})
    both_exit(1)


@pytest.mark.parametrize("curve", [ec.SECP256R1(), ec.SECP384R1(), ec.SECP521R1()], ids=lambda curve: curve.name)
def test_docket_checks_what_model_signing_signed(docket, run, tmp_path, curve):
    model = fill(tmp_path / "model", FILES)
    (secret, public), (_, other) = key_pair(tmp_path / "signer", curve), key_pair(tmp_path / "other", curve)
    run("model_signing", "sign", "key", model, "--private_key", secret, "--signature", model / "model.sig")

    def verify(key, code):
        return docket("verify", model, "--receipt", model / "model.sig", "--trust", key, code=code)

    verify(public, 0)
    verify(other, 1)
    fill(model, {"a/b": b"changed", "added": b""})
    (model / "a.txt").unlink()
    findings = verify(public, 1).stdout
    assert all(path in findings for path in ["a/b", "added", "a.txt"])


@pytest.fixture
def check_vector(docket, shared):
    def check(folder, signature, *more, code):
        key = shared / "vectors/oms/signing-key-pub.pem"
        return docket("verify", folder, "--receipt", signature, "--trust", key, *more, code=code)

    return check


def test_the_published_signatures(check_vector, shared):
    newer, older = (shared / f"vectors/oms/{version}-elliptic-key" for version in ["v1.1.0", "v1.0.1"])
    check_vector(newer, newer / "model.sig", code=0)
    assert "ignore-me" in check_vector(older, older / "model.sig", code=1).stdout
    check_vector(older, older / "model.sig", "--ignore", "ignore-me", code=0)


def test_the_published_formats(check_vector, shared, tmp_path):
    formats, model = shared / "vectors/oms/format", tmp_path / "model"
    shutil.copytree(shared / "vectors/oms/v1.1.0-elliptic-key", model, ignore=shutil.ignore_patterns("model.sig"))
    check_vector(model, formats / "valid/key.bundle.json", code=0)
    # The wrong predicate was put in after signing, so its signature fails first.
    for name, code in {
        "empty": 2,
        "missing-envelope": 2,
        "missing-verification-material": 2,
        "wrong-predicate": 1,
    }.items():
        check_vector(model, formats / f"invalid/{name}.bundle.json", code=code)
