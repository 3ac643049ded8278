//! OpenSSF Model Signing: a Sigstore bundle over a folder's file digests, signed with ECDSA.

use std::collections::BTreeMap;
use std::path::Path;

use docket_base::document::{self, NamedSchema, schema};
use docket_base::{Document, Error, Result};
use p256::ecdsa::signature::{Signer, Verifier};
use p256::pkcs8::{DecodePublicKey, EncodePublicKey, LineEnding};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::statement::StatementVersion;
use crate::{Envelope, Inventory, RepoPath, SecretKey, Sha256, folder};

const MEDIA_TYPE_FAMILY: &str = "application/vnd.dev.sigstore.bundle";
const KEY_DOMAIN: &[u8] = b"docket: P-256 key for OpenSSF Model Signing, v1\0";

/// What the standard leaves out of every signature, at the top of the folder.
const GIT_PATHS: [&str; 4] = [".git", ".gitattributes", ".github", ".gitignore"];

/// An OpenSSF Model Signing signature, usually `model.sig`, made with a bare key.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Bundle {
    #[schemars(regex(pattern = r"^application/vnd\.dev\.sigstore\.bundle"))]
    media_type: String,
    verification_material: Material,
    dsse_envelope: Envelope,
}

impl Document for Bundle {
    const SCHEMA: &'static str = "oms-bundle.v1";
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Material {
    /// Absent where the signer has a certificate instead.
    public_key: Option<KeyHint>,
    #[serde(default)]
    tlog_entries: Vec<serde_json::Value>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct KeyHint {
    /// The SHA-256 of the public key's PEM text. Older bundles have none.
    hint: Option<Sha256>,
}

/// The payload of an OpenSSF Model Signing signature, in the form that hashes whole files with SHA-256.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Statement {
    #[serde(rename = "_type")]
    version: StatementVersion,
    subject: [Subject; 1],
    predicate_type: PredicateType,
    predicate: Predicate,
}

impl Document for Statement {
    const SCHEMA: &'static str = "oms-statement.v1";
}

#[derive(Serialize, Deserialize, JsonSchema)]
enum PredicateType {
    #[serde(rename = "https://model_signing/signature/v1.0")]
    V1,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Subject {
    name: String,
    digest: RootDigest,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct RootDigest {
    sha256: Sha256,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Predicate {
    serialization: Serialization,
    #[schemars(length(min = 1))]
    resources: Vec<Resource>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Serialization {
    method: Method,
    hash_type: Algorithm,
    allow_symlinks: bool,
    #[serde(default)]
    ignore_paths: Vec<String>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Method {
    Files,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Algorithm {
    Sha256,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Resource {
    name: RepoPath,
    algorithm: Algorithm,
    digest: Sha256,
}

pub(crate) fn schemas() -> Vec<NamedSchema> {
    vec![schema::<Bundle>(), schema::<Statement>()]
}

fn root_digest(resources: &[Resource]) -> Sha256 {
    Sha256::of(resources.iter().flat_map(|resource| resource.digest.0).collect::<Vec<_>>())
}

fn is_under(file: &RepoPath, ignored: &str) -> bool {
    Path::new(&**file).starts_with(ignored)
}

/// The standard takes no Ed25519 key. Deriving a second key from the first leaves one secret to keep.
fn signing_key(key: &SecretKey) -> p256::ecdsa::SigningKey {
    let candidate = |attempt: u8| Sha256::of([KEY_DOMAIN, &[attempt], key.0.as_bytes()].concat()).0;
    (0..=u8::MAX)
        .find_map(|attempt| p256::ecdsa::SigningKey::from_slice(&candidate(attempt)).ok())
        .expect("all but one digest in four billion is a valid key")
}

fn pem(key: &impl EncodePublicKey) -> String {
    key.to_public_key_pem(LineEnding::LF).expect("every ECDSA key has a PEM form")
}

/// The public key that checks what [`export`] signs.
pub fn public_pem(key: &SecretKey) -> String {
    pem(signing_key(key).verifying_key())
}

/// Signs `files`, less those that the standard's verifiers never look at, such as `.gitignore`.
pub fn export(name: &str, files: &Inventory, key: &SecretKey) -> Result<String> {
    let mut ignored = [GIT_PATHS.as_slice(), &folder::BOOKKEEPING].concat();
    ignored.sort_unstable();
    ignored.dedup();
    let mut resources = Vec::new();
    for (path, record) in files.iter().filter(|(path, _)| !ignored.iter().any(|ignored| is_under(path, ignored))) {
        let digest = record.sha256.ok_or_else(|| {
            Error::input(
                format!("the receipt has no SHA-256 for {path}, and Model Signing needs one for every file"),
                "export a receipt of `docket release`, which hashes every file",
            )
        })?;
        resources.push(Resource { name: path.clone(), algorithm: Algorithm::Sha256, digest });
    }
    if resources.is_empty() {
        return Err(Error::input("the receipt lists no files to sign", "export a receipt of a release"));
    }
    let statement = Statement {
        version: StatementVersion::V1,
        subject: [Subject { name: name.to_owned(), digest: RootDigest { sha256: root_digest(&resources) } }],
        predicate_type: PredicateType::V1,
        predicate: Predicate {
            serialization: Serialization {
                method: Method::Files,
                hash_type: Algorithm::Sha256,
                allow_symlinks: false,
                ignore_paths: ignored.into_iter().map(String::from).collect(),
            },
            resources,
        },
    };
    seal(&statement, key)
}

fn seal(statement: &Statement, key: &SecretKey) -> Result<String> {
    let sign = |message: &[u8]| {
        let signature: p256::ecdsa::Signature = signing_key(key).sign(message);
        Ok(signature.to_der().as_bytes().to_vec())
    };
    let public_key = Some(KeyHint { hint: Some(Sha256::of(public_pem(key))) });
    document::to_json(&Bundle {
        media_type: format!("{MEDIA_TYPE_FAMILY}.v0.3+json"),
        verification_material: Material { public_key, tlog_entries: Vec::new() },
        dsse_envelope: Envelope::seal(document::to_json(statement)?.as_bytes(), String::new(), sign)?,
    })
}

/// Whether a JSON file has the keys of a Sigstore bundle, as a receipt never does.
pub fn is_bundle(bytes: &[u8], origin: &str) -> Result<bool> {
    let file: serde_json::Value = document::parse_value(document::decode(bytes, origin)?).map_err(|cause| {
        Error::input(format!("{origin}: {cause}"), "name a whole receipt or Model Signing bundle; both are JSON")
    })?;
    Ok(["mediaType", "dsseEnvelope"].iter().any(|key| file.get(key).is_some()))
}

type Verify = Box<dyn Fn(&[u8], &[u8]) -> bool>;

/// A public key's usual PEM text, and its check of a message against a DER signature.
fn read_public_key(file: &Path) -> Result<(String, Verify)> {
    let text = document::read_text(file)?;
    // Some tools print a description of the key around the block.
    let block = text.lines().map(str::trim).skip_while(|line| *line != "-----BEGIN PUBLIC KEY-----");
    let block: Vec<&str> = block.take_while(|line| !line.starts_with("-----END")).collect();
    let block = block.join("\n") + "\n-----END PUBLIC KEY-----";
    macro_rules! try_curves {
        ($($curve:ident),*) => {$(
            if let Ok(key) = $curve::ecdsa::VerifyingKey::from_public_key_pem(&block) {
                let verify = move |message: &[u8], der: &[u8]| {
                    let signature = $curve::ecdsa::Signature::from_der(der);
                    signature.is_ok_and(|signature| key.verify(message, &signature).is_ok())
                };
                return Ok((pem(&key), Box::new(verify)));
            }
        )*};
    }
    try_curves!(p256, p384, p521);
    Err(Error::input(
        format!("{} is not a P-256, P-384 or P-521 public key in PEM", file.display()),
        "Model Signing needs the signer's ECDSA key; `docket key export --oms` prints docket's",
    ))
}

/// What a verified signature says of a folder.
#[derive(Debug)]
pub struct Signed {
    /// Each signed file's digest.
    pub files: BTreeMap<RepoPath, Sha256>,
    /// Files and subtrees that the signature does not speak for. None of `files` is under one.
    pub ignored: Vec<String>,
}

/// Checks a bundle against a public key. `origin` names the bundle in errors.
pub fn open(bytes: &[u8], origin: &str, public_key_pem_file: &Path) -> Result<Signed> {
    let bundle: Bundle = document::parse_json(bytes, origin)?;
    let Some(KeyHint { hint }) = bundle.verification_material.public_key else {
        let message = format!("{origin} was signed with a certificate, and docket checks only bare keys");
        return Err(Error::input(message, "use `model_signing verify`"));
    };
    let (key_text, verify) = read_public_key(public_key_pem_file)?;
    let key_name = public_key_pem_file.display();
    if hint.is_some_and(|hint| hint != Sha256::of(key_text)) {
        let message = format!("{origin} names another key than {key_name}");
        return Err(Error::refused(message, "check that this is the signer's public key"));
    }
    let forged = |fault: String| Error::refused(format!("{origin} {fault}"), "get the signature from its signer again");
    let opened = bundle.dsse_envelope.open(|_, message, signature| verify(message, signature).then_some(()));
    let (payload, ()) = opened.ok_or_else(|| forged(format!("has no valid signature by {key_name}")))?;
    let Statement { subject: [subject], predicate, .. } = document::parse_json(&payload, origin).map_err(|error| {
        Error::input(error.to_string(), "docket checks version 1.0 signatures that hash whole files with SHA-256")
    })?;
    if subject.digest.sha256 != root_digest(&predicate.resources) {
        return Err(forged("has a root digest that is not that of its files".to_owned()));
    }
    let mut files = BTreeMap::new();
    for Resource { name, digest, .. } in predicate.resources {
        if files.insert(name.clone(), digest).is_some() {
            return Err(forged(format!("lists {name} twice")));
        }
    }
    let mut ignored = [predicate.serialization.ignore_paths, GIT_PATHS.map(String::from).into()].concat();
    ignored.retain(|ignored| {
        let from_here =
            files.range::<str, _>((std::ops::Bound::Included(ignored.as_str()), std::ops::Bound::Unbounded));
        !from_here.take_while(|(file, _)| file.starts_with(ignored.as_str())).any(|(file, _)| is_under(file, ignored))
    });
    ignored.sort();
    ignored.dedup();
    Ok(Signed { files, ignored })
}

#[cfg(test)]
mod tests {
    use base64::prelude::{BASE64_STANDARD, Engine};
    use docket_base::Exit;

    use super::*;
    use crate::FileRecord;

    fn key(seed: u8) -> SecretKey {
        SecretKey::from_seed([seed; 32])
    }

    fn inventory(paths: &[&str]) -> Inventory {
        paths.iter().map(|path| (path.parse().unwrap(), FileRecord::of(path.as_bytes(), None))).collect()
    }

    fn open_with(bundle: &str, pem: &str) -> Result<Signed> {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, pem).unwrap();
        open(bundle.as_bytes(), "model.sig", file.path())
    }

    /// A bundle whose statement was edited and then signed again.
    fn resigned(edit: impl FnOnce(&mut Statement)) -> String {
        let bundle: Bundle = serde_json::from_str(&export("m", &inventory(&["a", "b"]), &key(1)).unwrap()).unwrap();
        let payload = BASE64_STANDARD.decode(bundle.dsse_envelope.payload).unwrap();
        let mut statement = serde_json::from_slice(&payload).unwrap();
        edit(&mut statement);
        seal(&statement, &key(1)).unwrap()
    }

    #[test]
    fn an_export_opens_with_its_own_key_alone() {
        let bundle = export("m", &inventory(&["a/b", "a.txt", ".gitignore", ".github/x"]), &key(1)).unwrap();
        assert!(is_bundle(bundle.as_bytes(), "a").unwrap() && !is_bundle(b"{\"payload\": \"\"}", "b").unwrap());
        let described = format!("A key:\n{}\nThe end\n", public_pem(&key(1))).replace('\n', "\r\n");
        let signed = open_with(&bundle, &described).unwrap();
        assert_eq!(signed.files.keys().map(|path| &**path).collect::<Vec<_>>(), ["a.txt", "a/b"]);
        assert_eq!(signed.files["a/b"], Sha256::of("a/b"));
        assert_eq!(signed.ignored, [".cache/huggingface", ".git", ".gitattributes", ".github", ".gitignore"]);

        let other = public_pem(&key(2));
        assert!(open_with(&bundle, &other).unwrap_err().to_string().contains("another key"));
        let rehinted = bundle.replace(&Sha256::of(public_pem(&key(1))).to_string(), &Sha256::of(&other).to_string());
        assert!(open_with(&rehinted, &other).unwrap_err().to_string().contains("no valid signature"));
        assert_eq!(open_with(&bundle, &key(1).public_pem()).unwrap_err().exit(), Exit::BadInput);
    }

    #[test]
    fn a_statement_must_agree_with_itself() {
        let pem = public_pem(&key(1));
        let reordered = resigned(|statement| statement.predicate.resources.reverse());
        assert!(open_with(&reordered, &pem).unwrap_err().to_string().contains("root digest"));
        let repeated = resigned(|statement| statement.predicate.resources[1].name = "a".parse().unwrap());
        assert!(open_with(&repeated, &pem).unwrap_err().to_string().contains("lists a twice"));
        let hiding = resigned(|statement| statement.predicate.serialization.ignore_paths = vec!["".into(), "b".into()]);
        assert_eq!(open_with(&hiding, &pem).unwrap().ignored, GIT_PATHS);
    }

    #[test]
    fn every_file_needs_a_sha256() {
        let mut files = inventory(&["weights"]);
        files.values_mut().for_each(|record| record.sha256 = None);
        assert!(export("m", &files, &key(1)).unwrap_err().to_string().contains("no SHA-256 for weights"));
    }
}
