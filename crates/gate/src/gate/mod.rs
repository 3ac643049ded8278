//! Every check, in the order in which a plan shows them.

mod content;
mod continuity;
pub mod evidence;
mod gating;
mod licensing;
mod names;
mod privacy;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use docket_base::Result;
use docket_base::progress::{self, counted};
use docket_license::{CARD, Card, License, is_license_file};
use docket_receipt::facts::{Gating, NamedPolicy};
use docket_receipt::{Check, CheckName, History, Inventory, Ledger, ReceiptId, RepoKind, RepoPath, Trust};
use rayon::prelude::*;

pub use self::content::is_pickle_name;
pub use self::names::allow_list;
use crate::data::Data;
use crate::fault::{Fault, check};
use crate::policy::Admission;
use crate::source::Source;

/// What a set of files is held against.
pub struct Gate<'a> {
    /// The kind of repo that the files are for.
    pub kind: RepoKind,
    /// What the repo admits.
    pub policy: &'a NamedPolicy,
    /// The licence that the files must state.
    pub license: &'a License,
    /// What the manifest decides, if it does.
    pub gating: Option<Gating>,
    /// Where the evidence that a policy demands is looked for.
    pub ledger: &'a Ledger,
    /// Which of those receipts count.
    pub trust: &'a Trust,
    /// The repo's own receipts, for a policy that keeps earlier files.
    pub history: Option<&'a History<'a>>,
}

/// What the gate saw. The files may be released if it found no faults.
#[derive(Default)]
pub struct Inspection {
    /// Each file's size and SHA-256, from the very bytes that were checked.
    pub files: Inventory,
    /// Those that do not start with binary data.
    pub text_files: BTreeSet<RepoPath>,
    /// The Hub ids of the licences that the card names.
    pub licenses: Vec<String>,
    /// The `sdk` that the card names.
    pub space_sdk: Option<String>,
    /// The receipts that the checks relied on.
    pub evidence: Vec<ReceiptId>,
    /// Each check that applied, and how it went.
    pub checks: Vec<Check>,
    /// Every reason to refuse.
    pub faults: Vec<Fault>,
}

/// The text of the files that checks interpret.
type Texts = BTreeMap<RepoPath, String>;

impl<'a> Gate<'a> {
    /// A gate that has no receipts to consult.
    pub fn new(kind: RepoKind, policy: &'a NamedPolicy, license: &'a License) -> Self {
        static NO_RECEIPTS: LazyLock<(Ledger, Trust)> = LazyLock::new(Default::default);
        Self { kind, policy, license, gating: None, ledger: &NO_RECEIPTS.0, trust: &NO_RECEIPTS.1, history: None }
    }

    /// Reads each file once, so that what is checked is what is hashed.
    pub fn inspect(&self, source: &dyn Source) -> Result<Inspection> {
        let admission = Admission::new(&self.policy.rules)?;
        let listing = source.listing();
        let mut faults = allow_list(self.policy, &admission, listing.files.iter().map(|(path, _)| path));
        faults.retain(|fault| !listing.irregular.iter().any(|(name, _)| *name == fault.path));
        faults.extend(names::awkward(listing));
        let mut found = Inspection { faults, ..Inspection::default() };
        let texts = self.scan(source, &mut found)?;
        let card = self.card(&texts, &mut found);

        let licensing = self.licensing(&admission, card.as_ref(), &texts, &found.files, &mut found.faults);
        found.evidence = evidence::find(self, &found.files, &mut found.faults);
        found.checks = self.file_checks(&found);
        found.checks.extend(licensing);
        found.checks.extend(self.gating(card.as_ref(), &mut found.faults));
        found.checks.extend(self.privacy(found.files.keys(), &texts, &mut found.faults));
        found.checks.extend(self.kept_files(&found.files, &mut found.faults));
        self.add_evidence_checks(&mut found);
        Ok(found)
    }

    fn scan(&self, source: &dyn Source, found: &mut Inspection) -> Result<Texts> {
        let rules = &self.policy.rules;
        let files = &source.listing().files;
        let bar = progress::bytes("gating", files.iter().map(|(_, size)| size).sum());
        let scan = |(path, size): &(RepoPath, u64)| {
            let is_declared = rules.json.iter().any(|rule| rule.file == *path);
            let keep_text = &**path == CARD || is_license_file(path) || is_declared || self.must_be_public(path);
            content::scan(source, (path, *size), keep_text, &rules.except, &bar)
        };
        let mut texts = Texts::new();
        for scan in files.par_iter().with_max_len(1).map(scan).collect::<Result<Vec<_>>>()? {
            found.faults.extend(scan.faults);
            texts.extend(scan.text.map(|text| (scan.path.clone(), text)));
            if scan.is_text {
                found.text_files.insert(scan.path.clone());
            }
            found.files.insert(scan.path, scan.record);
        }
        Ok(texts)
    }

    fn card<'t>(&self, texts: &'t Texts, found: &mut Inspection) -> Option<Card<'t>> {
        let card = match texts.get(CARD).map(|text| Card::parse(text)) {
            Some(Err(problem)) => {
                found.faults.push(Fault::new(CheckName::Formats, CARD, problem, "correct the front matter"));
                None
            }
            parsed => parsed.and_then(Result::ok),
        };
        found.licenses = card.iter().flat_map(Card::licenses).map(|license| license.hub_id).collect();
        found.space_sdk = card.as_ref().and_then(|card| card.string("sdk")).map(str::to_owned);
        if self.kind == RepoKind::Space && found.space_sdk.is_none() {
            let fix = "add a line such as `sdk: static`";
            found.faults.push(Fault::new(CheckName::Formats, CARD, "a Space's card must name its SDK", fix));
        }
        card
    }

    /// The checks that every file goes through.
    fn file_checks(&self, Inspection { files, faults, .. }: &Inspection) -> Vec<Check> {
        let except = &self.policy.rules.except;
        let excepted = |paths: &[RepoPath]| match paths {
            [] => String::new(),
            paths => format!(", except {}", paths.iter().map(|path| &**path).collect::<Vec<_>>().join(", ")),
        };
        let count = |extension: &str| files.keys().filter(|path| path.extension() == extension).count();
        let parsed = format!("parsed the card, {} JSON and {} safetensors", count("json"), count("safetensors"));
        vec![
            check(
                CheckName::AllowList,
                faults,
                format!("{} against policy {}", counted(files.len(), "file"), self.policy.name),
            ),
            check(CheckName::Names, faults, "regular files only, with no two names differing by letter case"),
            check(CheckName::Formats, faults, parsed),
            check(CheckName::Pickles, faults, format!("by name and by content{}", excepted(&except.pickle))),
            check(
                CheckName::Secrets,
                faults,
                format!("every byte searched for tokens and keys{}", excepted(&except.secret)),
            ),
        ]
    }

    fn add_evidence_checks(&self, found: &mut Inspection) {
        let rules = &self.policy.rules;
        if !rules.evidence.is_empty() {
            let kinds: Vec<&str> = rules.evidence.iter().map(|kind| kind.name()).collect();
            let how = format!("every file against signed receipts: {}", kinds.join(" on "));
            found.checks.push(check(CheckName::Evidence, &found.faults, how));
        }
        let Some(data) = Data::behind(&found.evidence, self.ledger, self.trust) else { return };
        for clearance in [data.rights(self.license)].into_iter().chain(data.links(rules.link_bound())) {
            found.checks.push(clearance.check);
            found.faults.extend(clearance.faults);
            found.evidence.extend(clearance.evidence);
        }
    }
}
