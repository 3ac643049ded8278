//! A receipt: what was observed and checked, signed.

use std::path::Path;

use docket_base::{Error, Result, document};
use jiff::Timestamp;

use crate::{Check, CheckName, Envelope, Facts, Inventory, Kind, Outcome, PublicKey, Sha256, Signer, facts};

/// The SHA-256 of a receipt's payload.
pub type ReceiptId = Sha256;

/// All that a receipt says, before it is signed.
#[derive(Clone, Debug)]
pub struct Draft {
    /// By the signer's clock.
    pub time: Timestamp,
    /// docket's name and version.
    pub tool: String,
    /// The repo's last receipts.
    pub previous: Vec<ReceiptId>,
    /// The receipts that this one rests on.
    pub evidence: Vec<ReceiptId>,
    /// Each check, and how it went.
    pub checks: Vec<Check>,
    /// The files that it is about.
    pub files: Inventory,
    /// What is particular to its kind.
    pub facts: Facts,
}

impl Draft {
    /// A draft of this moment, which follows nothing and has no checks.
    pub fn new(facts: impl Into<Facts>, files: Inventory) -> Self {
        Self {
            time: Timestamp::now(),
            tool: concat!("docket ", env!("CARGO_PKG_VERSION")).to_owned(),
            previous: Vec::new(),
            evidence: Vec::new(),
            checks: Vec::new(),
            files,
            facts: facts.into(),
        }
    }

    /// Fails if the draft does not fit its schema.
    pub fn sign(self, key: &dyn Signer) -> Result<Receipt> {
        let payload = facts::encode(&self)?;
        let envelope = Envelope::seal(&payload, key.public().to_string(), |message| key.sign(message).map(Vec::from))?;
        let text = document::to_json(&envelope)?;
        if text.len() as u64 > document::MAX_BYTES {
            let message = format!("the receipt would be over the limit of {} MiB", document::MAX_BYTES >> 20);
            return Err(Error::input(message, "the repo and its tags have too many files for one receipt"));
        }
        Ok(Receipt { id: Sha256::of(payload), signer: key.public(), text, body: self })
    }
}

/// A receipt whose signature and schema hold. Whether its signer counts is for [`crate::Trust`] to say.
#[derive(Clone, Debug)]
pub struct Receipt {
    /// The SHA-256 of its payload.
    pub id: ReceiptId,
    /// The key that signed it.
    pub signer: PublicKey,
    /// The file's content.
    pub text: String,
    body: Draft,
}

impl std::ops::Deref for Receipt {
    type Target = Draft;

    fn deref(&self) -> &Draft {
        &self.body
    }
}

impl Receipt {
    /// Reads a receipt's file; see [`Self::parse`].
    pub fn read(path: &Path) -> Result<Self> {
        Self::parse(&document::read_bytes(path)?, &path.display().to_string())
    }

    /// A signature that does not match is a refusal. Anything else that is wrong is bad input.
    pub fn parse(bytes: &[u8], origin: &str) -> Result<Self> {
        let (payload, signer) = open(bytes, origin)?;
        let body = facts::decode(&payload, origin)?;
        Ok(Self { id: Sha256::of(payload), signer, text: document::decode(bytes, origin)?.to_owned(), body })
    }

    /// The in-toto Statement, as signed.
    pub fn payload(&self) -> Result<String> {
        let (payload, _) = open(self.text.as_bytes(), &self.file_name())?;
        Ok(document::decode(&payload, self.file_name())?.to_owned())
    }

    /// The same, parsed.
    pub fn statement(&self) -> Result<serde_json::Value> {
        Ok(document::parse_value(&self.payload()?).expect("the payload was parsed when the receipt was made"))
    }

    /// Release, adoption and so on.
    pub fn kind(&self) -> Kind {
        self.facts.kind()
    }

    /// The receipts that this one follows or rests on.
    pub fn parents(&self) -> impl Iterator<Item = &ReceiptId> {
        self.previous.iter().chain(&self.evidence)
    }

    /// The checks that keep this receipt from counting as a success: any that failed, and any that its policy
    /// demanded and that was not made.
    pub fn unmet_checks(&self) -> impl Iterator<Item = &Check> {
        let demands_reload = matches!(&self.facts, Facts::Release(release) if release.policy.rules.reload);
        self.checks.iter().filter(move |check| match check.outcome {
            Outcome::Passed => false,
            Outcome::Failed => true,
            Outcome::NotChecked => demands_reload && check.name == CheckName::Reload,
        })
    }

    /// Sorts by time.
    pub fn file_name(&self) -> String {
        format!("{}-{}-{}.json", self.time.strftime("%Y%m%dT%H%M%S%.6fZ"), self.kind(), self.id.short())
    }
}

fn open(bytes: &[u8], origin: &str) -> Result<(Vec<u8>, PublicKey)> {
    let envelope: Envelope = document::parse_json(bytes, origin)?;
    let verify = |keyid: &str, message: &[u8], signature: &[u8]| {
        keyid.parse::<PublicKey>().ok().filter(|key| key.verifies(message, signature))
    };
    let names_a_key =
        envelope.signatures.iter().flat_map(|it| &it.keyid).any(|keyid| keyid.parse::<PublicKey>().is_ok());
    envelope.open(verify).ok_or_else(|| {
        if !names_a_key {
            let message =
                format!("{origin} has no signature by a docket key: it is another tool's envelope, or was edited");
            return Error::refused(message, "name a receipt that docket wrote, or restore this one");
        }
        Error::refused(
            format!("{origin} was edited after it was signed: its signature does not match"),
            "restore the file from version control or from the repo's docket-receipts branch",
        )
    })
}
