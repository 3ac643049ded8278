use std::path::{Path, PathBuf};

use docket_audit::Keys;
use docket_audit::verify::{self, Comparison, Revision};
use docket_base::progress::counted;
use docket_base::{Error, IoContext, Result, document};
use docket_receipt::facts::Difference;
use docket_receipt::folder::BOOKKEEPING;
use docket_receipt::{GitId, HubId, KeyChoice, Kind, Receipt, ReceiptId, RepoId, TagName, Verdict, oms};
use schemars::JsonSchema;
use serde::Serialize;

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
    /// The tag that the folder must be [default: whichever of the receipt's revisions it is]
    #[arg(long)]
    tag: Option<TagName>,
    /// The keys that you trust: a PEM public key or a trust file, from the current folder
    #[arg(long, value_name = "FILE")]
    trust: Option<PathBuf>,
    /// Pass over this file or subfolder, if it is not a signed one
    #[arg(long, value_name = "PATH")]
    ignore: Vec<String>,
}

/// A comparison, and what it was with.
struct Checked {
    comparison: Comparison,
    key: String,
    key_origin: String,
    keys: KeyChoice,
    signed: Signed,
    /// `signed`, in words.
    subject: String,
}

#[derive(Serialize, JsonSchema)]
pub struct Verification {
    verdict: Verdict,
    key: String,
    key_origin: String,
    files: usize,
    findings: Vec<Difference>,
    not_checked: Vec<String>,
    #[serde(flatten)]
    signed: Signed,
}

/// What the folder was compared with.
#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
enum Signed {
    Receipt {
        kind: Kind,
        receipt: ReceiptId,
        repo: Option<RepoId>,
        hub: Option<HubId>,
        rehearsal: bool,
        commit: Option<GitId>,
        tags: Vec<TagName>,
    },
    Bundle {
        kind: BundleKind,
    },
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum BundleKind {
    ModelSigning,
}

impl Args {
    pub fn run(mut self, context: &Context) -> Result<Report> {
        let folder = self.folder(context)?;
        let file = context.input(&self.receipt);
        let bytes = file.is_file().then(|| document::read_bytes(&file)).transpose()?;
        self.ignore.extend(BOOKKEEPING.map(str::to_owned).into_iter().chain(place_within(&file, &folder)));
        let checked = match bytes {
            Some(bytes) if oms::is_bundle(&bytes, &file.display().to_string())? => {
                self.bundle(context, &folder, &file, &bytes)?
            }
            _ => self.receipt(context, &folder)?,
        };
        Ok(checked.report())
    }

    /// Someone else's workspace must not put its own folder in the place of the one that is being checked.
    fn folder(&self, context: &Context) -> Result<PathBuf> {
        let folder = context.input(&self.folder);
        if self.folder.exists() && self.folder.canonicalize().ok() != folder.canonicalize().ok() {
            let message = format!("FOLDER could mean {} or {}", self.folder.display(), folder.display());
            return Err(Error::input(message, "give the whole path of the one to check"));
        }
        Ok(folder)
    }

    fn bundle(mut self, context: &Context, folder: &Path, file: &Path, bytes: &[u8]) -> Result<Checked> {
        let origin = file.display().to_string();
        let Some(key) = &self.trust else {
            let message = format!("{origin} is a Model Signing bundle, which holds no key");
            return Err(Error::input(message, "give its public key as --trust"));
        };
        if self.tag.is_some() {
            return Err(Error::input(
                format!("{origin} is a Model Signing bundle, which names no tag"),
                "leave out --tag",
            ));
        }
        let signed = oms::open(bytes, &origin, context.pinned(key)?)?;
        self.ignore.extend(signed.ignored);
        Ok(Checked {
            comparison: verify::against_digests(folder, &signed.files, &self.ignore)?,
            key: key.display().to_string(),
            key_origin: format!("pinned in {}", key.canonicalize().reading(key)?.display()),
            keys: KeyChoice::Pinned,
            subject: "a Model Signing bundle, which names no repo, tag or Hub".to_owned(),
            signed: Signed::Bundle { kind: BundleKind::ModelSigning },
        })
    }

    fn receipt(self, context: &Context, folder: &Path) -> Result<Checked> {
        let (receipt, file) = context.receipt(&self.receipt)?;
        let keys = context.keys(self.trust.as_deref())?;
        let key_origin = verify::ensure_trusted(&receipt, &file, keys.as_ref())?;
        let (revision, comparison) = verify::against_receipt(folder, &receipt, self.tag.as_ref(), &self.ignore)?;
        let repo = receipt.facts.repo();
        Ok(Checked {
            comparison,
            key: receipt.signer.to_string(),
            key_origin,
            keys: Keys::choice(keys.as_ref()),
            subject: subject(&receipt, &revision),
            signed: Signed::Receipt {
                kind: receipt.kind(),
                receipt: receipt.id,
                repo: repo.map(|repo| repo.id.clone()),
                hub: repo.map(|repo| repo.hub.clone()),
                rehearsal: repo.is_some_and(|repo| repo.hub.is_local()),
                commit: revision.commit.cloned(),
                tags: revision.tags.into_iter().cloned().collect(),
            },
        })
    }
}

fn subject(receipt: &Receipt, revision: &Revision) -> String {
    let kind = receipt.kind();
    let Some((repo, commit)) = receipt.facts.repo().zip(revision.commit) else {
        return format!("the {kind} receipt {}, which is about no Hub repo", receipt.id.short());
    };
    let tags: Vec<&str> = revision.tags.iter().map(|tag| &***tag).collect();
    let tags = if tags.is_empty() { "with no tag".to_owned() } else { format!("tag {}", tags.join(", ")) };
    let caveat = match kind {
        Kind::Adoption | Kind::Abandonment => "; these files were only seen there, and passed no gate",
        Kind::Import => "; this is an unsigned claim that docket did not observe",
        Kind::Deletion => "; the repo was then deleted",
        _ => "",
    };
    format!("the {kind} of {}, {tags} at {}, on {}{caveat}", repo.id, commit.short(), repo.hub.describe())
}

impl Checked {
    fn report(self) -> Report {
        let Self { comparison, key, key_origin, keys, subject, signed } = self;
        let verdict = comparison.verdict(keys);
        let files = counted(comparison.files, "file");
        let summary = match verdict {
            Verdict::Failed => format!("{} from {subject}", counted(comparison.differences.len(), "difference")),
            Verdict::Incomplete => format!("not all could be compared with {subject}"),
            Verdict::Verified => format!("{files} as the key that you pinned signed them in {subject}"),
            Verdict::SelfConsistent => {
                format!("{files} as signed in {subject}. Pin a key with --trust to know by whom")
            }
        };
        let mut lines = vec![format!("Key {key} ({key_origin})")];
        lines.extend(comparison.differences.iter().map(ToString::to_string));
        lines.extend(comparison.not_checked.iter().map(|what| format!("not checked: {what}")));
        lines.push(format!("Verdict: {verdict}: {summary}."));
        let Comparison { files, differences: findings, not_checked } = comparison;
        let answer = Verification { verdict, key, key_origin, files, findings, not_checked, signed };
        Report::from_lines(answer, lines).with_exit(verdict.exit())
    }
}

/// A signature often lies in the folder that it signs.
fn place_within(file: &Path, folder: &Path) -> Option<String> {
    let file = std::path::absolute(file).ok()?;
    Some(file.strip_prefix(std::path::absolute(folder).ok()?).ok()?.to_str()?.to_owned())
}
