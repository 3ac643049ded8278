use std::path::{Path, PathBuf};

use docket_base::Result;
use docket_receipt::{PublicKey, ReceiptId, TrustFile, oms};
use schemars::JsonSchema;
use serde::Serialize;

use crate::context::Context;
use crate::report::Report;
use crate::signing_key;

#[derive(clap::Subcommand)]
pub enum Action {
    /// Make a key at DOCKET_KEY, or in your configuration folder; never over an old one
    Generate,
    /// Print your public key as PEM, for auditors to pin
    Export {
        /// The ECDSA key that signs exported OpenSSF Model Signing bundles
        #[arg(long)]
        oms: bool,
    },
    /// Add a key to a trust file
    Trust {
        /// A PEM file or the key's 64 digits [default: your own]
        key: Option<String>,
        /// Whose it is
        #[arg(long)]
        name: Option<String>,
        #[command(flatten)]
        target: Target,
    },
    /// Stop trusting a key from a place in the chain
    Revoke {
        /// A PEM file or the key's 64 digits
        key: String,
        /// The last sound receipt of each chain [default: the workspace's newest]
        #[arg(long, value_name = "ID", num_args = 0..)]
        after: Option<Vec<String>>,
        #[command(flatten)]
        target: Target,
    },
    /// Sign a receipt that vouches for a new key, so that auditors need not pin it
    Rotate {
        /// The new secret key; made if it is not there
        #[arg(value_name = "FILE")]
        new_key: PathBuf,
    },
}

#[derive(clap::Args)]
pub struct Target {
    /// The trust file, from the current folder [default: policies/trust.toml]
    #[arg(long, value_name = "FILE")]
    file: Option<PathBuf>,
}

impl Target {
    fn path(&self, context: &Context) -> PathBuf {
        self.file.clone().unwrap_or_else(|| context.workspace.trust_path())
    }

    /// An auditor's own trust file takes no key from the workspace, which may be someone else's.
    fn public_key(&self, context: &Context, typed: &str) -> Result<PublicKey> {
        match (typed.parse(), &self.file) {
            (Ok(key), _) => Ok(key),
            (_, Some(_)) => PublicKey::read(typed.as_ref()),
            (_, None) => PublicKey::read(&context.input(typed.as_ref())),
        }
    }
}

#[derive(Serialize, JsonSchema)]
pub struct Generated {
    key: PublicKey,
    path: String,
}

#[derive(Serialize, JsonSchema)]
pub struct Exported<'a> {
    key: PublicKey,
    pem: &'a str,
}

#[derive(Serialize, JsonSchema)]
pub struct Trusted {
    key: PublicKey,
}

#[derive(Serialize, JsonSchema)]
pub struct Revoked<'a> {
    key: PublicKey,
    revoked_after: &'a [ReceiptId],
}

#[derive(Serialize, JsonSchema)]
pub struct Rotated {
    /// The new key.
    key: PublicKey,
    receipt: ReceiptId,
}

impl Action {
    pub fn run(self, context: &Context) -> Result<Report> {
        match self {
            Self::Generate => {
                let path = signing_key::path()?;
                let key = context.workspace.generate_key(&path)?.public();
                let text = format!("New signing key: {} (back it up)\nPublic key: {key}", path.display());
                Ok(Report::new(Generated { key, path: path.display().to_string() }, text))
            }
            Self::Export { oms } => {
                let key = signing_key::load()?;
                let pem = if oms { oms::public_pem(&key) } else { key.public_pem() };
                Ok(Report::new(Exported { key: key.public(), pem: &pem }, &pem))
            }
            Self::Trust { key, name, target } => {
                let key =
                    key.map_or_else(|| Ok(signing_key::load()?.public()), |key| target.public_key(context, &key))?;
                let path = target.path(context);
                TrustFile::add_key(&path, key, name)?;
                Ok(Report::new(Trusted { key }, format!("{} trusts {key}", path.display())))
            }
            Self::Revoke { key, after, target } => {
                revoke(context, target.public_key(context, &key)?, after, &target.path(context))
            }
            Self::Rotate { new_key: path } => {
                let (key, receipt) = context.recorder()?.rotate(&path)?;
                let lines = [
                    format!("Receipt {} vouches for key {key}.", receipt.id.short()),
                    format!("Set DOCKET_KEY={} to sign with it.", path.display()),
                    format!("The old key counts until you run: docket key revoke {}", receipt.signer),
                ];
                Ok(Report::from_lines(Rotated { key, receipt: receipt.id }, lines))
            }
        }
    }
}

fn revoke(context: &Context, key: PublicKey, after: Option<Vec<String>>, path: &Path) -> Result<Report> {
    let places = context.workspace.revocation_points(after.as_deref())?;
    let is_listed = TrustFile::revoke(path, key, places.clone())?.lists(key);
    let opening = match places.len() {
        0 => format!("{}: key {key} counts for no receipt.", path.display()),
        _ if !is_listed => format!(
            "{}: key {key} is not trusted here. If a rotation vouches for it, it counts only for these receipts \
             and what came before them:",
            path.display()
        ),
        _ => format!("{}: key {key} counts only for these receipts and what came before them:", path.display()),
    };
    let lines = [opening].into_iter().chain(places.iter().map(|id| format!("  {id}")));
    Ok(Report::from_lines(Revoked { key, revoked_after: &places }, lines))
}
