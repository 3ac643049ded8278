"""Receipts against DSSE and RFC 8785, by implementations that first pass those standards' published vectors."""

import base64
import json
from pathlib import Path

import rfc8785
from conftest import ROOT, Docket
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey


def signed_bytes(envelope: dict[str, str]) -> bytes:
    kind, payload = envelope["payloadType"].encode(), base64.b64decode(envelope["payload"])
    return b"DSSEv1 %d %s %d %s" % (len(kind), kind, len(payload), payload)


def test_every_example_receipt_is_signed_as_dsse_says(shared: Path) -> None:
    vectors = shared / "vectors/dsse"
    assert signed_bytes(json.loads((vectors / "envelope.json").read_text())) == (vectors / "pae.txt").read_bytes()
    envelopes = [json.loads(path.read_text()) for path in ROOT.glob("receipts/*.json")]
    assert envelopes
    for envelope in envelopes:
        (signature,) = envelope["signatures"]
        key = Ed25519PublicKey.from_public_bytes(bytes.fromhex(signature["keyid"]))
        key.verify(base64.b64decode(signature["sig"]), signed_bytes(envelope))


def test_either_base64_alphabet_is_read_and_a_foreign_envelope_is_named(docket: Docket, shared: Path) -> None:
    for path in ROOT.glob("receipts/*.json"):
        envelope = json.loads(path.read_text())
        for holder, key in [(envelope, "payload"), (envelope["signatures"][0], "sig")]:
            holder[key] = base64.urlsafe_b64encode(base64.b64decode(holder[key])).decode().rstrip("=")
        (docket.folder / "url-safe.json").write_text(json.dumps(envelope))
        assert docket.json("receipt", "show", "url-safe.json")["id"][:12] in path.name
    assert "another tool's envelope" in docket("receipt", "show", shared / "vectors/dsse/envelope.json", code=1).stderr


def test_a_payload_is_canonical_json(docket: Docket, shared: Path) -> None:
    vectors = sorted((shared / "vectors/jcs/input").iterdir())
    assert vectors
    for vector in vectors:
        assert (
            rfc8785.dumps(json.loads(vector.read_bytes()))
            == (vector.parent.parent / "output" / vector.name).read_bytes()
        )

    # Tags are keys of a receipt. These two sort one way as UTF-8, and the other way as the standard's UTF-16.
    original = json.loads((shared / "data/llmmm-receipts/huggingface_all_record_release.json").read_text())
    original["preserved_tags"] = {"\ufb33": "0" * 40, "\U0001f602": "1" * 40}
    (docket.folder / "original.json").write_text(json.dumps(original))
    docket("key", "generate")
    docket("receipt", "import", "original.json")
    (fresh,) = docket.folder.glob("receipts/*.json")
    payloads = [
        base64.b64decode(json.loads(path.read_text())["payload"]) for path in [fresh, *ROOT.glob("receipts/*.json")]
    ]
    assert "\ufb33".encode() in payloads[0]
    assert [rfc8785.dumps(json.loads(payload)) for payload in payloads] == payloads
