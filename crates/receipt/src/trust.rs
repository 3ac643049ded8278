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
#[expect(missing_docs, reason = "a comment here would change a released schema")]
pub struct TrustFile {
    #[serde(default)]
    pub version: VersionOne,
    /// A key may be listed more than once, and is revoked if any of its entries says so.
    #[serde(default)]
    pub keys: Vec<TrustedKey>,
    /// These only take trust away: a key is not trusted for being here.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub revoked: Vec<Revocation>,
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

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Revocation {
    pub key: PublicKey,
    /// At most, the key counts for these receipts and those that they follow or rest on.
    pub after: Vec<ReceiptId>,
}

impl TrustFile {
    /// Trusts just these keys.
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
        if file.keys.is_empty() && file.revoked.is_empty() {
            return Err(Error::input(format!("{} names no key", path.display()), "add one with `docket key trust`"));
        }
        Ok(file)
    }

    /// Each revoked key, and the last receipts that it may count for. A key may come more than once.
    fn revocations(&self) -> impl Iterator<Item = (PublicKey, &[ReceiptId])> {
        let in_keys = self.keys.iter().filter_map(|entry| Some((entry.key, entry.revoked_after.as_deref()?)));
        in_keys.chain(self.revoked.iter().map(|revocation| (revocation.key, revocation.after.as_slice())))
    }

    /// Whether the file itself trusts `key`, at least up to a revocation.
    pub fn lists(&self, key: PublicKey) -> bool {
        self.keys.iter().any(|entry| entry.key == key)
    }

    /// Adds a key to the file at `path`, unless it is there.
    pub fn add_key(path: &Path, key: PublicKey, name: Option<String>) -> Result<()> {
        if Self::for_amending(path, key)?.lists(key) {
            return Ok(());
        }
        append(path, "keys", TrustedKey { key, name, revoked_after: None })
    }

    /// Adds a revocation to the file at `path`, and returns the file as it was.
    pub fn revoke(path: &Path, key: PublicKey, after: Vec<ReceiptId>) -> Result<Self> {
        let file = Self::for_amending(path, key)?;
        append(path, "revoked", Revocation { key, after })?;
        Ok(file)
    }

    fn for_amending(path: &Path, key: PublicKey) -> Result<Self> {
        let file: Self = document::parse_toml(&text_if_any(path)?, path.display())?;
        if file.revocations().any(|(revoked, _)| revoked == key) {
            let message = format!("key {key} is already revoked in {}", path.display());
            return Err(Error::refused(message, "to change that, edit the file"));
        }
        Ok(file)
    }
}

fn text_if_any(path: &Path) -> Result<String> {
    if path.exists() { document::read_text(path) } else { Ok(String::new()) }
}

/// Adds an entry at the end of a trust file, so that what is there stays as it was written.
fn append(path: &Path, table: &str, entry: impl Serialize) -> Result<()> {
    let addition = toml::to_string_pretty(&BTreeMap::from([(table, [entry])])).writing(path)?;
    let amended = format!("{}\n\n{addition}", text_if_any(path)?.trim_end());
    document::parse_toml::<TrustFile>(&amended, path.display())?;
    output::replace(path, amended.trim_start())
}

/// A trust file applied to a ledger.
#[derive(Default)]
pub struct Trust {
    /// Each key that counts, and the rotation receipt that vouches for it unless the file does.
    pub keys: BTreeMap<PublicKey, Option<ReceiptId>>,
    /// Each revoked key, and the receipts that it still counts for.
    revoked: BTreeMap<PublicKey, HashSet<ReceiptId>>,
}

impl Trust {
    /// Follows the rotations in `ledger` from the keys of `file`.
    pub fn new(file: &TrustFile, ledger: &Ledger) -> Self {
        let mut trust =
            Self { keys: file.keys.iter().map(|entry| (entry.key, None)).collect(), revoked: BTreeMap::new() };
        for (key, places) in file.revocations() {
            let earlier = ledger.closure(places.iter().copied()).into_iter().map(|receipt| receipt.id);
            let kept: HashSet<ReceiptId> = earlier.chain(places.iter().copied()).collect();
            // A second revocation can only narrow the first.
            trust.revoked.entry(key).and_modify(|first| first.retain(|id| kept.contains(id))).or_insert(kept);
        }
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

    /// Whether a receipt counts.
    pub fn accepts(&self, receipt: &Receipt) -> bool {
        self.keys.contains_key(&receipt.signer)
            && self.revoked.get(&receipt.signer).is_none_or(|kept| kept.contains(&receipt.id))
    }

    /// Whether a key counts only up to a place in the chain.
    pub fn is_revoked(&self, key: &PublicKey) -> bool {
        self.revoked.contains_key(key)
    }

    /// Fails with the reason if the receipt does not count.
    pub fn require(&self, receipt: &Receipt) -> Result<()> {
        if self.accepts(receipt) {
            return Ok(());
        }
        let (standing, remedy) = match self.is_revoked(&receipt.signer) {
            true => {
                ("revoked before it", "if a receipt that the revocation names is missing from receipts/, restore it")
            }
            false => ("not trusted", "if you know the key to be sound, add it with `docket key trust`"),
        };
        Err(Error::refused(
            format!("receipt {} is signed by key {}, which is {standing}", receipt.file_name(), receipt.signer),
            format!("{remedy}; otherwise treat the receipt as forged"),
        ))
    }
}
