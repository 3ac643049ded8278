//! The gate: whether a folder may be released under a policy and a licence. It needs no Hub.

mod content;
mod continuity;
pub(crate) mod data;
pub(crate) mod evidence;
mod gating;
mod licensing;
pub(crate) mod names;
mod privacy;

use std::collections::BTreeMap;
use std::path::Path;

use docket_base::Result;
use docket_base::progress::{self, counted};
use docket_receipt::facts::{Gating, NamedPolicy};
use docket_receipt::folder::{self, BOOKKEEPING, Symlinks};
use docket_receipt::{Check, CheckName, History, Inventory, Ledger, ReceiptId, RepoId, RepoKind, RepoPath, Trust};
use rayon::prelude::*;

use crate::License;
use crate::card::{CARD, Card};
use crate::fault::{Fault, check};
use crate::license::is_license_file;
use crate::plan::Source;
use crate::policy::Admission;

pub(crate) use content::is_pickle_name;

pub struct Gate<'a> {
    pub repo: &'a RepoId,
    pub policy: &'a NamedPolicy,
    pub license: &'a License,
    /// What the manifest decides, if it does.
    pub gating: Option<Gating>,
    pub ledger: &'a Ledger,
    pub trust: &'a Trust,
    pub history: Option<&'a History<'a>>,
}

pub struct Inspection {
    pub files: Inventory,
    pub sources: BTreeMap<RepoPath, Source>,
    /// The Hub ids of the licences that the card names.
    pub licenses: Vec<String>,
    pub space_sdk: Option<String>,
    pub evidence: Vec<ReceiptId>,
    pub checks: Vec<Check>,
    pub faults: Vec<Fault>,
}

impl Gate<'_> {
    /// Reads each file once: what is checked is what is hashed.
    pub fn inspect(&self, root: &Path) -> Result<Inspection> {
        let rules = &self.policy.rules;
        let admission = Admission::new(rules)?;
        let listing = folder::list(root, Symlinks::Refuse, &BOOKKEEPING)?;
        let bar = progress::bytes("gating", listing.files.iter().map(|(_, size)| size).sum());
        let scan = |(path, _): &(RepoPath, u64)| {
            let keep_text =
                &**path == CARD || is_license_file(path) || rules.json.iter().any(|rule| rule.file == *path);
            content::scan(root, path, keep_text || self.must_be_public(path), &rules.except, &bar)
        };
        let scans: Vec<_> = listing.files.par_iter().with_max_len(1).map(scan).collect::<Result<_>>()?;

        let mut faults = names::allow_list(self.policy, &admission, listing.files.iter().map(|(path, _)| path));
        faults.retain(|fault| !listing.irregular.iter().any(|(name, _)| *name == fault.path));
        faults.extend(names::awkward(&listing));
        let (mut files, mut sources, mut texts) = (Inventory::new(), BTreeMap::new(), BTreeMap::new());
        for scan in scans {
            let path = scan.source.upload.path.clone();
            faults.extend(scan.faults);
            texts.extend(scan.text.map(|text| (path.clone(), text)));
            files.insert(path.clone(), scan.source.upload.record());
            sources.insert(path, scan.source);
        }

        let card = texts.get(CARD).and_then(|text| {
            let broken =
                |problem| faults.push(Fault::new(CheckName::Formats, CARD, problem, "correct the front matter"));
            Card::parse(text).map_err(broken).ok()
        });
        let space_sdk = card.as_ref().and_then(|card| card.string("sdk")).map(str::to_owned);
        if self.repo.kind == RepoKind::Space && space_sdk.is_none() {
            faults.push(Fault::new(
                CheckName::Formats,
                CARD,
                "a Space's card must name its SDK",
                "add a line such as `sdk: static`",
            ));
        }
        let licensing = self.licensing(&admission, card.as_ref(), &texts, &files, &mut faults);
        let mut evidence = evidence::find(self, &files, &mut faults);

        let excepted = |paths: &[RepoPath]| match paths {
            [] => String::new(),
            paths => format!(", except {}", paths.iter().map(|path| &**path).collect::<Vec<_>>().join(", ")),
        };
        let of_kind = |extension: &str| files.keys().filter(|path| path.extension() == extension).count();
        let (json, weights) = (of_kind("json"), of_kind("safetensors"));
        let mut checks = vec![
            check(
                CheckName::AllowList,
                &faults,
                format!("{} against policy {}", counted(files.len(), "file"), self.policy.name),
            ),
            check(CheckName::Names, &faults, "regular files only, with no two names differing by letter case"),
            check(CheckName::Formats, &faults, format!("parsed the card, {json} JSON and {weights} safetensors")),
            check(CheckName::Pickles, &faults, format!("by name and by content{}", excepted(&rules.except.pickle))),
            check(
                CheckName::Secrets,
                &faults,
                format!("every byte searched for tokens and keys{}", excepted(&rules.except.secret)),
            ),
        ];
        checks.extend(licensing);
        checks.extend(self.gating(card.as_ref(), &mut faults));
        checks.extend(self.privacy(files.keys(), &texts, &mut faults));
        checks.extend(self.kept_files(&files, &mut faults));
        if !rules.evidence.is_empty() {
            let kinds: Vec<&str> = rules.evidence.iter().map(|kind| kind.name()).collect();
            checks.push(check(
                CheckName::Evidence,
                &faults,
                format!("every file against signed receipts: {}", kinds.join(" on ")),
            ));
        }
        if let Some(data) = data::Data::behind(&evidence, self.ledger, self.trust) {
            for clearance in [data.rights(self.license)].into_iter().chain(data.links(rules.link_bound())) {
                checks.push(clearance.check);
                faults.extend(clearance.faults);
                evidence.extend(clearance.evidence);
            }
        }
        let licenses = card.iter().flat_map(Card::licenses).map(|license| license.hub_id).collect();
        Ok(Inspection { files, sources, licenses, space_sdk, evidence, checks, faults })
    }
}
