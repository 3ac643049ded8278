//! Ed25519 keys.

use std::path::Path;
use std::str::FromStr;

use docket_base::output::StagedFile;
use docket_base::{Error, Result, document};
use ed25519_dalek::pkcs8::spki::der::pem::LineEnding;
use ed25519_dalek::pkcs8::{DecodePrivateKey, DecodePublicKey, EncodePrivateKey, EncodePublicKey, KeypairBytes};
use ed25519_dalek::{Signature, Signer as _, SigningKey, VerifyingKey};

use crate::names::string_form;

/// Written as the 64 hexadecimal digits of the key itself, so a key needs no separate id.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PublicKey([u8; 32]);
string_form!(PublicKey, "^[0-9a-f]{64}$");

impl PublicKey {
    /// Reads a PEM file.
    pub fn read(path: &Path) -> Result<Self> {
        let key = VerifyingKey::from_public_key_pem(&unindented(&document::read_text(path)?)).map_err(|_| {
            let message = format!("{} is not an Ed25519 public key in PEM", path.display());
            Error::input(message, "ask the publisher for the output of `docket key export`")
        })?;
        Ok(Self(key.to_bytes()))
    }

    /// Whether `signature` is this key's, of `message`.
    pub fn verifies(&self, message: &[u8], signature: &[u8]) -> bool {
        let parts = VerifyingKey::from_bytes(&self.0).ok().zip(Signature::from_slice(signature).ok());
        parts.is_some_and(|(key, signature)| key.verify_strict(message, &signature).is_ok())
    }

    /// The key itself.
    pub fn bytes(&self) -> [u8; 32] {
        self.0
    }
}

impl std::fmt::Display for PublicKey {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.pad(&hex::encode(self.0))
    }
}

impl FromStr for PublicKey {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        hex::FromHex::from_hex(text).map(Self).map_err(|_| format!("{text:?} is not a key's 64 hexadecimal digits"))
    }
}

/// PEM as it is after a paste into mail or a CI setting.
fn unindented(pem: &str) -> String {
    pem.lines().map(str::trim).filter(|line| !line.is_empty()).collect::<Vec<_>>().join("\n")
}

/// Whatever can make an Ed25519 signature: a key in memory, or one that is kept elsewhere.
pub trait Signer: Send + Sync {
    /// The key that checks its signatures.
    fn public(&self) -> PublicKey;

    /// Signs `message` itself, not a digest of it.
    fn sign(&self, message: &[u8]) -> Result<[u8; 64]>;
}

impl Signer for SecretKey {
    fn public(&self) -> PublicKey {
        self.public()
    }

    fn sign(&self, message: &[u8]) -> Result<[u8; 64]> {
        Ok(self.0.sign(message).to_bytes())
    }
}

/// An Ed25519 key in memory.
pub struct SecretKey(pub(crate) SigningKey);

impl SecretKey {
    /// The key that these bytes determine.
    pub fn from_seed(seed: [u8; 32]) -> Self {
        Self(SigningKey::from_bytes(&seed))
    }

    /// A new key from the system's randomness.
    pub fn generate() -> Result<Self> {
        let mut seed = [0; 32];
        getrandom::fill(&mut seed)
            .map_err(|cause| Error::unfinished(format!("the system gave no randomness: {cause}"), "try again"))?;
        Ok(Self::from_seed(seed))
    }

    /// Reads a PKCS#8 PEM file.
    pub fn read(path: &Path) -> Result<Self> {
        Self::from_pem(&document::read_text(path)?, path.display())
    }

    /// The same from text. `origin` names it in errors.
    pub fn from_pem(text: &str, origin: impl std::fmt::Display) -> Result<Self> {
        SigningKey::from_pkcs8_pem(&unindented(text)).map(Self).map_err(|cause| {
            Error::input(
                format!("{origin} is not an Ed25519 private key in PKCS#8 PEM: {cause}"),
                "use the whole file that `docket key generate` wrote",
            )
        })
    }

    /// Writes a new file with mode 0600.
    pub fn save(&self, path: &Path) -> Result<()> {
        if path.exists() {
            let help = "keep it, as nothing else can sign as that key; `docket key rotate FILE` makes a successor";
            return Err(Error::input(format!("a key already exists at {}", path.display()), help));
        }
        // Without the public half: OpenSSL reads only that form.
        let pair = KeypairBytes { secret_key: self.0.to_bytes(), public_key: None };
        let pem = pair.to_pkcs8_pem(LineEnding::LF).expect("every Ed25519 key has a PEM form");
        StagedFile::private(path)?.holding(pem.as_bytes())?.finish()
    }

    /// The key that checks its signatures.
    pub fn public(&self) -> PublicKey {
        PublicKey(self.0.verifying_key().to_bytes())
    }

    /// The same, as auditors pin it.
    pub fn public_pem(&self) -> String {
        self.0.verifying_key().to_public_key_pem(LineEnding::LF).expect("every Ed25519 key has a PEM form")
    }
}
