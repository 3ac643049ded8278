//! The DSSE envelope: a payload and signatures over its exact bytes.

use base64::Engine;
use base64::prelude::{BASE64_STANDARD, BASE64_STANDARD_NO_PAD, BASE64_URL_SAFE_NO_PAD};
use docket_base::{Document, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

const IN_TOTO: &str = "application/vnd.in-toto+json";

/// A DSSE envelope around an in-toto Statement.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[expect(missing_docs, reason = "a comment here would change a released schema")]
pub struct Envelope {
    pub payload_type: String,
    /// Base64.
    pub payload: String,
    pub signatures: Vec<Signature>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Signature {
    /// In a receipt, the signer's public key in hexadecimal. It says which key to try, never whom to trust.
    #[serde(default)]
    pub keyid: Option<String>,
    /// Base64.
    pub sig: String,
}

impl Document for Envelope {
    const SCHEMA: &'static str = "envelope.v1";
}

impl Envelope {
    /// Wraps a Statement. `sign` gets the bytes that DSSE signs.
    pub fn seal(statement: &[u8], keyid: String, sign: impl FnOnce(&[u8]) -> Result<Vec<u8>>) -> Result<Self> {
        let sig = BASE64_STANDARD.encode(sign(&pre_authentication_encoding(IN_TOTO, statement))?);
        Ok(Self {
            payload_type: IN_TOTO.to_owned(),
            payload: BASE64_STANDARD.encode(statement),
            signatures: vec![Signature { keyid: Some(keyid), sig }],
        })
    }

    /// The Statement and its signer, if `verify(keyid, message, signature)` names one for any signature.
    pub fn open<Signer>(&self, verify: impl Fn(&str, &[u8], &[u8]) -> Option<Signer>) -> Option<(Vec<u8>, Signer)> {
        if self.payload_type != IN_TOTO {
            return None;
        }
        let statement = decode(&self.payload)?;
        let message = pre_authentication_encoding(IN_TOTO, &statement);
        let signer = self.signatures.iter().take(MAX_SIGNATURES).find_map(|signature| {
            verify(signature.keyid.as_deref().unwrap_or_default(), &message, &decode(&signature.sig)?)
        })?;
        Some((statement, signer))
    }
}

/// Each try hashes the whole payload, so a file must not be able to ask for thousands.
const MAX_SIGNATURES: usize = 8;

/// DSSE allows either alphabet, and the URL-safe one often comes without padding.
fn decode(text: &str) -> Option<Vec<u8>> {
    let text = text.trim_end_matches('=');
    BASE64_STANDARD_NO_PAD.decode(text).or_else(|_| BASE64_URL_SAFE_NO_PAD.decode(text)).ok()
}

fn pre_authentication_encoding(payload_type: &str, payload: &[u8]) -> Vec<u8> {
    [format!("DSSEv1 {} {payload_type} {} ", payload_type.len(), payload.len()).as_bytes(), payload].concat()
}
