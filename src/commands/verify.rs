use std::path::{Path, PathBuf};

use docket_base::progress::counted;
use docket_base::{Error, Exit, Result, document};
use docket_receipt::folder::BOOKKEEPING;
use docket_receipt::oms;
use docket_release::verify::{self, Comparison};
use serde_json::json;

use crate::context::Context;
use crate::report::Report;

/// Check local files against a receipt or an OpenSSF Model Signing bundle, offline
#[derive(clap::Args)]
pub struct Args {
    /// As it was released, or as `hf download` left it
    folder: PathBuf,
    /// A receipt's file or id, or a bundle such as model.sig
    #[arg(long, value_name = "FILE|ID")]
    receipt: PathBuf,
    /// The keys that you trust: a PEM public key or a trust file
    #[arg(long, value_name = "FILE")]
    trust: Option<PathBuf>,
    /// Pass over this file or subfolder, if it is not a signed one
    #[arg(long, value_name = "PATH")]
    ignore: Vec<String>,
}

impl Args {
    pub fn run(mut self, context: &Context) -> Result<Report> {
        let (folder, file) = (context.input(&self.folder), context.input(&self.receipt));
        let (bytes, origin) =
            (file.is_file().then(|| document::read_bytes(&file)).transpose()?, file.display().to_string());
        let is_bundle = bytes.as_ref().map_or(Ok(false), |bytes| oms::is_bundle(bytes, &origin))?;
        self.ignore.extend(BOOKKEEPING.map(str::to_owned).into_iter().chain(place_within(&file, &folder)));
        let (signer, count, comparison) = if let Some(bytes) = bytes.filter(|_| is_bundle) {
            let missing = || {
                Error::input(
                    format!("{origin} is a Model Signing bundle, which holds no key"),
                    "give its public key as --trust",
                )
            };
            let key = context.pinned(self.trust.as_ref().ok_or_else(missing)?)?;
            let signed = oms::open(&bytes, &origin, &key)?;
            self.ignore.extend(signed.ignored);
            (
                key.display().to_string(),
                signed.files.len(),
                verify::against_digests(&folder, &signed.files, &self.ignore)?,
            )
        } else {
            let (receipt, file) = context.receipt(&self.receipt)?;
            if let Some(keys) = context.keys(self.trust.as_deref())? {
                verify::ensure_trusted(&receipt, &file, &keys)?;
            }
            (
                receipt.signer.to_string(),
                receipt.files.len(),
                verify::against_inventory(&folder, &receipt.files, &self.ignore)?,
            )
        };

        let Comparison { differences, unverified } = comparison;
        let files = counted(count, "file");
        let (exit, verdict, summary) = match (differences.len(), unverified.len(), &self.trust) {
            (1.., _, _) => (Exit::Refused, "failed", counted(differences.len(), "difference")),
            (_, 1.., _) => {
                (Exit::Unfinished, "incomplete", "the receipt has only Xet hashes for some files".to_owned())
            }
            (_, _, Some(_)) => (Exit::Done, "verified", format!("{files} as signed by the key that you pinned")),
            (_, _, None) => {
                (Exit::Done, "self-consistent", format!("{files} as signed; pin a key with --trust to know by whom"))
            }
        };
        let mut lines = vec![format!("Key {signer}")];
        lines.extend(
            differences
                .iter()
                .map(ToString::to_string)
                .chain(unverified.iter().map(|path| format!("not checked: {path}"))),
        );
        lines.push(format!("Verdict: {verdict}: {summary}."));
        let json = json!({ "verdict": verdict, "key": signer, "files": count, "findings": differences, "not_checked": unverified });
        Ok(Report::from_lines(json, lines).with_exit(exit))
    }
}

/// A signature often lies in the folder that it signs.
fn place_within(file: &Path, folder: &Path) -> Option<String> {
    let (file, folder) = (std::path::absolute(file).ok()?, std::path::absolute(folder).ok()?);
    Some(file.strip_prefix(folder).ok()?.to_str()?.to_owned())
}
