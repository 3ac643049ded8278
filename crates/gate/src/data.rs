//! What published text and links need beyond matching files: rights to the text, and a passing draw of the links.

use docket_base::progress::counted;
use docket_links::draws_of;
use docket_receipt::facts::{Index, TextSource};
use docket_receipt::{Check, CheckName, Facts, Kind, Ledger, Receipt, ReceiptId, Trust};

use crate::fault::{Fault, check};
use docket_license::License;
use docket_license::{Reuse, reuse};

/// The outcome of a check, and the receipts that it relied on.
pub struct Clearance {
    /// How it went.
    pub check: Check,
    /// Why it failed, if it did.
    pub faults: Vec<Fault>,
    /// The receipts that a release must then rest on.
    pub evidence: Vec<ReceiptId>,
}

/// A verified dataset, and the receipts that may speak for it.
pub struct Data<'a> {
    receipt: &'a Receipt,
    /// What the dataset's receipt says of it.
    pub index: &'a Index,
    /// Oldest first.
    witnesses: Vec<&'a Receipt>,
}

impl<'a> Data<'a> {
    /// The dataset that `evidence` rests on, if any, with every trusted receipt as a witness.
    pub fn behind(evidence: &[ReceiptId], ledger: &'a Ledger, trust: &Trust) -> Option<Self> {
        let mut data = Self::as_recorded(evidence, ledger)?;
        data.witnesses = ledger.all().into_iter().filter(|receipt| trust.accepts(receipt)).collect();
        Some(data)
    }

    /// With only the witnesses that `evidence` itself rests on.
    pub fn as_recorded(evidence: &[ReceiptId], ledger: &'a Ledger) -> Option<Self> {
        let mut witnesses = ledger.lineage(evidence.iter().copied());
        witnesses.sort_by_key(|receipt| (receipt.time, receipt.id));
        let (receipt, index) = witnesses.iter().find_map(|&receipt| match &receipt.facts {
            Facts::Index(index) => Some((receipt, &**index)),
            _ => None,
        })?;
        Some(Self { receipt, index, witnesses })
    }

    /// The id of the dataset's receipt.
    pub fn id(&self) -> ReceiptId {
        self.receipt.id
    }

    /// An authorisation rests on this, and so holds for no other corpus.
    pub fn corpus(&self) -> Option<ReceiptId> {
        let is_own = |it: &&&Receipt| it.kind() == Kind::Corpus && self.receipt.evidence.contains(&it.id);
        self.witnesses.iter().find(is_own).map(|receipt| receipt.id)
    }

    /// The sources that only the owner's word can clear for `license`.
    pub fn doubtful(&self, license: &License) -> impl Iterator<Item = &'a TextSource> {
        self.index.sources.iter().filter(move |source| standing(source, license) == Reuse::Unknown)
    }

    /// Whether each source's text may be published under `license`.
    pub fn rights(&self, license: &License) -> Clearance {
        let mut faults = Vec::new();
        let mut evidence = Vec::new();
        let corpus = self.corpus();
        for source in &self.index.sources {
            let authorises = |receipt: &&&Receipt| {
                let Facts::Authorisation(it) = &receipt.facts else { return false };
                it.sources.contains(&source.name)
                    && license.is_spelled(&it.license)
                    && corpus.is_some_and(|corpus| receipt.evidence.contains(&corpus))
            };
            let records = counted(source.records as usize, "record");
            let authorise = "if you may publish it, sign for that with `docket authorise`; if not, leave it out";
            let (problem, fix) =
                match (standing(source, license), &source.license, self.witnesses.iter().rfind(authorises)) {
                    (Reuse::Allowed, ..) => continue,
                    (Reuse::Unknown, _, Some(authorisation)) => {
                        evidence.push(authorisation.id);
                        continue;
                    }
                    (Reuse::Forbidden, Some(stated), _) => (
                        format!("{records} under {stated}, which does not allow release under {license}"),
                        "leave that source out, or release under a licence that it allows",
                    ),
                    (_, Some(stated), _) => {
                        (format!("{records} under {stated:?}, terms that docket does not know"), authorise)
                    }
                    (_, None, _) => (format!("{records} with no stated licence"), authorise),
                };
            faults.push(Fault::new(CheckName::Rights, format!("source {}", source.name), problem, fix));
        }
        let sources = counted(self.index.sources.len(), "source");
        let authorised = evidence.len();
        let how = format!("{sources} against {license}, {authorised} by the owner's signed authorisation");
        evidence.sort();
        evidence.dedup();
        Clearance { check: check(CheckName::Rights, &faults, how), faults, evidence }
    }

    /// The newest draw of exactly these links counts, and the release rests on the others too.
    pub fn links(&self, bound: f64) -> Option<Clearance> {
        let list = self.index.links.as_ref()?;
        let draws = draws_of(list, &self.witnesses);
        let links = counted(list.count as usize, "link");
        let how = draws.last().map_or_else(
            || format!("no draw by a trusted key is of exactly these {links}"),
            |draw| {
                let tally = draw.tally();
                let overruled = draw.overrules();
                format!(
                    "draw {} of {links}: {tally}, {overruled} overruled; {}",
                    draw.id.short(),
                    tally.requirement(bound)
                )
            },
        );
        let fix = "run `docket links check` on the dataset; mend policies/links.toml, or build it without links";
        let passes = draws.last().is_some_and(|draw| draw.tally().passes(bound));
        let faults = Vec::from_iter((!passes).then(|| Fault::new(CheckName::Links, "card links", &how, fix)));
        let evidence = draws.iter().flat_map(|draw| draw.receipts()).collect();
        Some(Clearance { check: check(CheckName::Links, &faults, how), faults, evidence })
    }
}

fn standing(source: &TextSource, license: &License) -> Reuse {
    source.license.as_ref().map_or(Reuse::Unknown, |stated| reuse(stated, license))
}
