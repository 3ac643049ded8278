//! A repo's story, as its receipts tell it.

use docket_base::progress::counted;
use docket_links::Draw;
use docket_receipt::facts::Scope;
use docket_receipt::{Facts, GitId, History, HubId, Kind, Ledger, Outcome, Receipt, ReceiptId, RepoId, TagName};
use serde::Serialize;

#[derive(Debug, Serialize)]
pub struct RepoAudit {
    pub id: RepoId,
    pub hub: HubId,
    pub standing: &'static str,
    pub heads: Vec<ReceiptId>,
    pub tags: Vec<TagSummary>,
    /// Oldest first.
    pub timeline: Vec<Event>,
    /// The latest release that has evidence, after all that it rests on.
    pub lineage: Vec<Event>,
}

#[derive(Debug, Serialize)]
pub struct TagSummary {
    pub name: TagName,
    pub commit: GitId,
    pub licenses: Vec<String>,
}

/// One receipt in a line.
#[derive(Debug, Serialize)]
pub struct Event {
    pub id: ReceiptId,
    pub kind: Kind,
    pub time: String,
    pub repo: Option<RepoId>,
    pub summary: String,
    pub evidence: Vec<ReceiptId>,
}

fn or_none(names: &[String]) -> String {
    if names.is_empty() { "no stated licence".to_owned() } else { names.join(", ") }
}

impl std::fmt::Display for TagSummary {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "tag {} at {}, {}", self.name, self.commit.short(), or_none(&self.licenses))
    }
}

impl Event {
    pub fn new(receipt: &Receipt) -> Self {
        let files = counted(receipt.files.len(), "file");
        let mut parts = match &receipt.facts {
            Facts::Release(it) => vec![format!("{files} under {}, {}", or_none(&it.repo.licenses), it.repo.visibility)],
            Facts::Relicense(it) => {
                vec![format!("from {} to {}", or_none(&it.previous_licenses), or_none(&it.repo.licenses))]
            }
            Facts::Adoption(it) if receipt.previous.is_empty() => {
                vec![format!("first seen with {files} under {}", or_none(&it.repo.licenses))]
            }
            Facts::Adoption(it) => {
                // Every tag is named, since a moved one must stay in sight.
                let (main, other): (Vec<_>, Vec<_>) = it.differences.iter().partition(|it| it.scope == Scope::Main);
                let mut parts: Vec<String> = other
                    .into_iter()
                    .chain(main.iter().copied().take(6))
                    .map(|it| format!("{}: {}", it.kind, it.subject))
                    .collect();
                parts.extend((main.len() > 6).then(|| format!("{} more on main", main.len() - 6)));
                parts.extend((receipt.previous.len() > 1).then(|| "mends a fork".to_owned()));
                if parts.is_empty() { vec![format!("{files} hashed")] } else { parts }
            }
            Facts::Abandonment(it) => {
                vec![format!("given up after {}, leaving {files}", counted(it.commits.len(), "commit"))]
            }
            Facts::Import(it) => vec![format!("unsigned claim of {}: {}", it.stated_time, it.status)],
            Facts::Deletion(it) => vec![format!("{files}; reason: {}", it.reason)],
            Facts::Rotation(it) => vec![format!("to key {}", it.new_key)],
            Facts::Corpus(it) => {
                vec![format!("{} of {} records kept, from {}", it.kept, it.read, counted(it.sources.len(), "source"))]
            }
            Facts::Training(it) => vec![format!("{} of {} parameters, on {}", it.model, it.parameters, it.device.kind)],
            Facts::Export(it) => vec![format!("{} in {files}", it.models.join(" and "))],
            Facts::Authorisation(it) => {
                vec![format!("{} for {}: {}", counted(it.sources.len(), "source"), it.license, it.statement)]
            }
            Facts::LinkDraw(it) => {
                let tally = Draw::unreviewed(receipt).map(|draw| draw.tally().to_string());
                tally.into_iter().chain([format!("list {}", it.list.sha256.short())]).collect()
            }
            Facts::LinkReview(it) => {
                vec![format!("{} {}: {}", it.url, if it.opened { "opened" } else { "failed" }, it.reason)]
            }
            Facts::Index(it) => vec![format!("{} in {files}", counted(it.records as usize, "record"))],
            Facts::Space(it) => vec![format!("{files} for manifest {}", it.dataset.manifest_sha256.short())],
        };
        let tags = receipt.facts.repo().into_iter().flat_map(|repo| repo.tags.keys());
        parts.splice(0..0, tags.filter(|_| receipt.kind() != Kind::Deletion).map(|name| format!("tag {name}")));
        parts.extend(
            receipt
                .checks
                .iter()
                .filter(|check| check.outcome == Outcome::Failed)
                .map(|check| format!("failed its {} check", check.name)),
        );
        Self {
            id: receipt.id,
            kind: receipt.kind(),
            time: receipt.time.strftime("%Y-%m-%d %H:%M:%SZ").to_string(),
            repo: receipt.facts.repo().map(|repo| repo.id.clone()),
            summary: parts.join("; "),
            evidence: receipt.evidence.clone(),
        }
    }
}

impl RepoAudit {
    pub fn new(ledger: &Ledger, history: &History, standing: &'static str) -> Self {
        let mut tags: Vec<_> = history.tags.iter().collect();
        tags.sort_by_key(|(_, tag)| tag.receipt.time);
        let summary = |(name, tag): (&&TagName, &docket_receipt::RecordedTag)| TagSummary {
            name: (*name).clone(),
            commit: tag.state.commit.clone(),
            licenses: tag.state.licenses.clone(),
        };
        let derived = history
            .receipts
            .iter()
            .rev()
            .find(|it| matches!(&it.facts, Facts::Release(it) if !it.policy.rules.evidence.is_empty()));
        let lineage =
            ledger.lineage(derived.map(|receipt| receipt.id)).into_iter().filter(|it| it.kind() != Kind::Rotation);
        Self {
            id: history.state.id.clone(),
            hub: history.state.hub.clone(),
            standing,
            heads: history.head_ids(),
            tags: tags.into_iter().map(summary).collect(),
            timeline: history.receipts.iter().map(|receipt| Event::new(receipt)).collect(),
            lineage: lineage.map(Event::new).collect(),
        }
    }
}
