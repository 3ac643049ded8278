//! Whose signatures count. Trust comes from outside the ledger.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::Path;

use docket_base::document::{self, VersionOne};
use docket_base::{Document, Error, IoContext, Result, output};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Facts, Ledger, PublicKey, Receipt, ReceiptId};

/// The keys that are trusted, and those that no longer are.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TrustFile {
    #[serde(default)]
    pub version: VersionOne,
    /// A key may be listed more than once, and is revoked if any of its entries says so.
    #[serde(default)]
    pub keys: Vec<TrustedKey>,
}

impl Document for TrustFile {
    const SCHEMA: &'static str = "trust.v1";
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TrustedKey {
    pub key: PublicKey,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// If present, the key counts only for these receipts and those that they follow or rest on.
    /// A place in the chain cannot be forged by the key's holder, as a date could.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub revoked_after: Option<Vec<ReceiptId>>,
}

impl TrustFile {
    pub fn of(keys: impl IntoIterator<Item = PublicKey>) -> Self {
        let keys = keys.into_iter().map(|key| TrustedKey { key, name: None, revoked_after: None }).collect();
        Self { keys, ..Self::default() }
    }

    /// Reads a trust file or a PEM public key.
    pub fn read(path: &Path) -> Result<Self> {
        let text = document::read_text(path)?;
        if text.contains("-----BEGIN") {
            return Ok(Self::of([PublicKey::read(path)?]));
        }
        let file: Self = document::parse_toml(&text, path.display())?;
        if file.keys.is_empty() {
            return Err(Error::input(format!("{} names no key", path.display()), "add one with `docket key trust`"));
        }
        Ok(file)
    }

    /// Adds a key, or a key's revocation, as an entry at the end of the file. What is there stays as it was written.
    pub fn amend(path: &Path, entry: TrustedKey) -> Result<()> {
        #[derive(Serialize)]
        struct Addition {
            keys: [TrustedKey; 1],
        }
        let text = if path.exists() { document::read_text(path)? } else { String::new() };
        let file: Self = document::parse_toml(&text, path.display())?;
        let mut earlier = file.keys.iter().filter(|other| other.key == entry.key);
        if earlier.clone().any(|other| other.revoked_after.is_some()) {
            let message = format!("key {} is already revoked in {}", entry.key, path.display());
            return Err(Error::refused(message, "to change that, edit its `revoked_after` by hand"));
        }
        if entry.revoked_after.is_none() && earlier.next().is_some() {
            return Ok(());
        }
        let addition = toml::to_string_pretty(&Addition { keys: [entry] }).writing(path)?;
        let amended = format!("{}\n\n{addition}", text.trim_end()).trim_start().to_owned();
        document::parse_toml::<Self>(&amended, path.display())?;
        output::replace(path, amended)
    }
}

/// A trust file applied to a ledger.
pub struct Trust {
    /// Each key that counts, and the rotation receipt that vouches for it unless the file does.
    pub keys: BTreeMap<PublicKey, Option<ReceiptId>>,
    /// Each revoked key, and the receipts that it still counts for.
    revoked: BTreeMap<PublicKey, HashSet<ReceiptId>>,
}

impl Trust {
    pub fn new(file: &TrustFile, ledger: &Ledger) -> Self {
        let kept = |entry: &TrustedKey| {
            let places = entry.revoked_after.as_ref()?;
            let earlier = ledger.closure(places.iter().copied()).into_iter().map(|receipt| receipt.id);
            Some((entry.key, earlier.chain(places.iter().copied()).collect()))
        };
        let mut trust = Self {
            keys: file.keys.iter().map(|entry| (entry.key, None)).collect(),
            revoked: file.keys.iter().filter_map(kept).collect(),
        };
        let mut rotations: BTreeMap<PublicKey, Vec<(&Receipt, PublicKey)>> = BTreeMap::new();
        for receipt in ledger.all() {
            if let Facts::Rotation(rotation) = &receipt.facts {
                rotations.entry(receipt.signer).or_default().push((receipt, rotation.new_key));
            }
        }
        let mut vouching: BTreeSet<PublicKey> = trust.keys.keys().copied().collect();
        while let Some(key) = vouching.pop_first() {
            for (receipt, new_key) in rotations.remove(&key).unwrap_or_default() {
                if trust.accepts(receipt) {
                    trust.keys.entry(new_key).or_insert(Some(receipt.id));
                    vouching.insert(new_key);
                }
            }
        }
        trust
    }

    pub fn accepts(&self, receipt: &Receipt) -> bool {
        self.keys.contains_key(&receipt.signer)
            && self.revoked.get(&receipt.signer).is_none_or(|kept| kept.contains(&receipt.id))
    }

    pub fn is_revoked(&self, key: &PublicKey) -> bool {
        self.revoked.contains_key(key)
    }

    /// Fails with the reason if the receipt does not count.
    pub fn require(&self, receipt: &Receipt) -> Result<()> {
        if self.accepts(receipt) {
            return Ok(());
        }
        let (standing, remedy) = match self.is_revoked(&receipt.signer) {
            true => (
                "revoked before it",
                "if a receipt in that key's `revoked_after` is missing from receipts/, restore it",
            ),
            false => ("not trusted", "if you know the key to be sound, add it with `docket key trust`"),
        };
        Err(Error::refused(
            format!("receipt {} is signed by key {}, which is {standing}", receipt.file_name(), receipt.signer),
            format!("{remedy}; otherwise treat the receipt as forged"),
        ))
    }
}
