//! A folder with `policies/`, `releases/` and `receipts/`, and the signing of receipts into it.

use std::path::{Path, PathBuf};

use docket_base::{Error, Result, output};

use crate::facts::Rotation;
use crate::{
    Draft, Facts, Inventory, Kind, Ledger, PublicKey, Receipt, ReceiptId, SecretKey, Signer, Trust, TrustFile, changes,
};

/// Where policies, manifests and receipts are kept.
#[derive(Clone, Debug)]
pub struct Workspace {
    /// Its folder.
    pub root: PathBuf,
    /// The one key that counts while there is no trust file.
    pub user_key: Option<PublicKey>,
}

impl Workspace {
    /// Reads nothing, and makes nothing.
    pub fn new(root: &Path) -> Self {
        Self { root: root.to_owned(), user_key: None }
    }

    /// A path inside the workspace, without a leading `./` to clutter messages.
    pub fn join(&self, path: impl AsRef<Path>) -> PathBuf {
        if self.root == Path::new(".") { path.as_ref().to_owned() } else { self.root.join(path) }
    }

    /// The folder of receipts.
    pub fn receipts(&self) -> PathBuf {
        self.join("receipts")
    }

    /// The file of keys that may sign here.
    pub fn trust_path(&self) -> PathBuf {
        self.join("policies").join("trust.toml")
    }

    /// Reads every receipt, and fails if one is damaged.
    pub fn ledger(&self) -> Result<Ledger> {
        Ledger::read(&self.receipts())?.undamaged()
    }

    /// The workspace's own keys: its trust file, or without one, the user's key.
    pub fn own_keys(&self) -> Result<TrustFile> {
        if self.trust_path().exists() {
            return TrustFile::read(&self.trust_path());
        }
        Ok(TrustFile::of(self.user_key))
    }

    /// Which of `ledger`'s receipts count under those keys.
    pub fn trust(&self, ledger: &Ledger) -> Result<Trust> {
        Ok(Trust::new(&self.own_keys()?, ledger))
    }

    /// The receipts that count under those keys, oldest first.
    pub fn trusted_receipts(&self) -> Result<Vec<Receipt>> {
        let ledger = self.ledger()?;
        let trust = self.trust(&ledger)?;
        Ok(ledger.all().into_iter().filter(|receipt| trust.accepts(receipt)).cloned().collect())
    }

    /// Makes and saves a key, unless it would lie among files that get committed and released.
    pub fn generate_key(&self, path: &Path) -> Result<SecretKey> {
        if self.holds(path) {
            let message = format!("{} is inside the workspace", path.display());
            return Err(Error::input(message, "keep secret keys outside it: set DOCKET_KEY to another place"));
        }
        let key = SecretKey::generate()?;
        key.save(path)?;
        Ok(key)
    }

    /// `path` need not exist yet. The home folder does not count, as it holds the default place for a key.
    fn holds(&self, path: &Path) -> bool {
        let Ok(root) = self.root.canonicalize() else { return false };
        if !self.receipts().exists() || std::env::home_dir().as_ref() == Some(&root) {
            return false;
        }
        let Ok(path) = std::path::absolute(path) else { return false };
        let nearest = path.ancestors().find_map(|ancestor| ancestor.canonicalize().ok());
        nearest.is_some_and(|nearest| nearest.starts_with(root))
    }

    /// The last receipts that a revoked key still counts for: those that `ids` name, or else each chain's newest.
    pub fn revocation_points(&self, ids: Option<&[String]>) -> Result<Vec<ReceiptId>> {
        let ledger = self.ledger()?;
        let Some(ids) = ids else { return Ok(Vec::from_iter(ledger.tips())) };
        // A whole id need not be in the ledger, so an auditor can revoke from a head that they kept.
        ids.iter().map(|id| id.parse().or_else(|_| ledger.find(id).map(|receipt| receipt.id))).collect()
    }

    /// Stores a receipt, unless it is stored already.
    pub fn keep(&self, receipt: &Receipt) -> Result<PathBuf> {
        let path = self.receipts().join(receipt.file_name());
        if !path.exists() {
            output::create(&path, &receipt.text)?;
        }
        Ok(path)
    }

    /// The newest trusted receipt of `kind` that lists exactly `files`, which were read from `folder`.
    pub fn receipt_for(&self, kind: Kind, files: &Inventory, folder: &Path) -> Result<Receipt> {
        let ledger = self.ledger()?;
        let trust = self.trust(&ledger)?;
        let fits = |receipt: &&Receipt| receipt.kind() == kind && changes(&receipt.files, files).is_empty();
        let found = ledger.all().into_iter().rev().filter(fits).find(|receipt| trust.accepts(receipt));
        found.cloned().ok_or_else(|| {
            Error::refused(
                format!("{} matches no trusted {kind} receipt in {}", folder.display(), self.receipts().display()),
                "it was edited, or made in another workspace: make it again here, or copy its receipts in",
            )
        })
    }
}

/// A key that the workspace trusts, ready to sign.
pub struct Recorder {
    workspace: Workspace,
    key: Box<dyn Signer>,
    /// The receipt that vouches for this key. It rides along as evidence, so that it travels with every repo.
    rotation: Option<ReceiptId>,
}

impl Recorder {
    /// Fails unless the workspace trusts `key`.
    pub fn new(workspace: &Workspace, key: impl Signer + 'static, ledger: &Ledger) -> Result<Self> {
        let trust = workspace.trust(ledger)?;
        let public = key.public();
        let path = workspace.trust_path();
        if trust.is_revoked(&public) {
            let message = format!("your key {public} is revoked in {}", path.display());
            return Err(Error::refused(message, "sign with another key: see `docket key generate --help`"));
        }
        if !trust.keys.contains_key(&public) {
            let message = format!("your key {public} is not in {}", path.display());
            return Err(Error::refused(message, "run `docket key trust` to add it, or set DOCKET_KEY to a listed key"));
        }
        let vouches = |receipt: &&Receipt| {
            matches!(&receipt.facts, Facts::Rotation(rotation) if rotation.new_key == public) && trust.accepts(receipt)
        };
        let rotation = ledger.all().into_iter().find(vouches).map(|receipt| receipt.id);
        Ok(Self { workspace: workspace.clone(), key: Box::new(key), rotation })
    }

    /// Where its receipts are stored.
    pub fn workspace(&self) -> &Workspace {
        &self.workspace
    }

    /// Vouches for the key in the file `new_key`, which is made if it is not there.
    pub fn rotate(&self, new_key: &Path) -> Result<(PublicKey, Receipt)> {
        let key = if new_key.exists() { SecretKey::read(new_key)? } else { self.workspace.generate_key(new_key)? };
        let receipt = self.record(Draft::new(Rotation { new_key: key.public() }, Inventory::new()))?;
        Ok((key.public(), receipt))
    }

    /// Signs a draft, and does not store it.
    pub fn sign(&self, mut draft: Draft) -> Result<Receipt> {
        draft.evidence.extend(self.rotation);
        draft.sign(&*self.key)
    }

    /// Signs a draft and stores it in the workspace.
    pub fn record(&self, draft: Draft) -> Result<Receipt> {
        let receipt = self.sign(draft)?;
        self.workspace.keep(&receipt)?;
        Ok(receipt)
    }
}
