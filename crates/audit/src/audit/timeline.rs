//! A repo's story, as its receipts tell it.

use docket_base::progress::counted;
use docket_base::visible;
use docket_links::Draw;
use docket_receipt::facts::{DifferenceKind, Gating, Scope};
use docket_receipt::{
    Facts, GitId, History, HubId, Kind, Ledger, Outcome, Receipt, ReceiptId, RecordedTag, RepoId, TagName,
};
use schemars::JsonSchema;
use serde::Serialize;

use super::live::Compared;
use super::standing::{Standing, TagStanding};

/// One repo's part of an audit.
#[derive(Debug, Serialize, JsonSchema)]
pub struct RepoAudit {
    /// Its latest name.
    pub id: RepoId,
    /// The Hub that its receipts are about.
    pub hub: HubId,
    /// How it compares with them.
    #[schemars(with = "String")]
    pub standing: Standing,
    /// Its newest receipts. More than one is a fork.
    pub heads: Vec<ReceiptId>,
    /// Oldest first.
    pub tags: Vec<TagSummary>,
    /// Those whose deletion the publisher has signed for.
    pub removed_tags: Vec<TagSummary>,
    /// Oldest first.
    pub timeline: Vec<Event>,
    /// The latest release that has evidence, after all that it rests on.
    pub lineage: Vec<Event>,
}

/// A tag as it was signed, and whether it still is so.
#[derive(Debug, Serialize, JsonSchema)]
pub struct TagSummary {
    /// Its name.
    pub name: TagName,
    /// Whether it holds.
    pub standing: TagStanding,
    /// As signed, like `licenses`.
    pub commit: GitId,
    /// What its card named.
    pub licenses: Vec<String>,
}

/// One receipt in a line.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Event {
    /// The receipt's id.
    pub id: ReceiptId,
    /// The receipt's kind.
    pub kind: Kind,
    /// By the signer's clock.
    pub time: String,
    /// `None` for a receipt that is about no repo.
    pub repo: Option<RepoId>,
    /// What it records, on one line.
    pub summary: String,
    /// The receipts that it rests on.
    pub evidence: Vec<ReceiptId>,
    /// Anything but a plain release.
    #[serde(skip)]
    pub is_notable: bool,
}

fn or_none(names: &[String]) -> String {
    if names.is_empty() { "no stated licence".to_owned() } else { names.join(", ") }
}

impl std::fmt::Display for TagSummary {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        let Self { name, standing, commit, licenses } = self;
        let signed = visible::line(&format!("at {}, {}", commit.short(), or_none(licenses)));
        match standing {
            TagStanding::Holds => write!(formatter, "tag {name} {signed}"),
            _ if standing.is_broken() => write!(formatter, "tag {name} {standing}; it was signed {signed}"),
            _ => write!(formatter, "tag {name} {signed} ({standing})"),
        }
    }
}

impl Event {
    /// Sums a receipt up.
    pub fn new(receipt: &Receipt) -> Self {
        let files = counted(receipt.files.len(), "file");
        let mut parts = match &receipt.facts {
            Facts::Release(it) => {
                let mut parts = vec![format!("{files} under {}, {}", or_none(&it.repo.licenses), it.repo.visibility)];
                if it.repo.gated != Gating::Off {
                    parts.push(format!("gating {}", it.repo.gated));
                }
                if !it.exposed.is_empty() {
                    parts.push(format!("exposed {} that passed no gate", counted(it.exposed.len(), "item")));
                }
                parts
            }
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
        if receipt.kind() != Kind::Deletion {
            parts.splice(0..0, tags.map(|name| format!("tag {name}")));
        }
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
            summary: visible::line(&parts.join("; ")),
            evidence: receipt.evidence.clone(),
            is_notable: match &receipt.facts {
                Facts::Release(release) => !release.exposed.is_empty() || receipt.unmet_checks().next().is_some(),
                _ => true,
            },
        }
    }
}

fn summaries<'a>(
    tags: impl IntoIterator<Item = (&'a &'a TagName, &'a RecordedTag<'a>)>,
    standing: impl Fn(&TagName, &RecordedTag) -> TagStanding,
) -> Vec<TagSummary> {
    let mut tags = Vec::from_iter(tags);
    tags.sort_by_key(|(_, tag)| tag.receipt.time);
    let summary = |(&name, tag): (&&TagName, &RecordedTag)| TagSummary {
        name: name.clone(),
        standing: standing(name, tag),
        commit: tag.state.commit.clone(),
        licenses: tag.state.licenses.clone(),
    };
    tags.into_iter().map(summary).collect()
}

fn was_moved(name: &TagName, tag: &RecordedTag) -> bool {
    let Facts::Adoption(adoption) = &tag.receipt.facts else { return false };
    adoption.differences.iter().any(|it| it.kind == DifferenceKind::TagMoved && it.subject == **name)
}

impl RepoAudit {
    pub(super) fn new(ledger: &Ledger, history: &History, compared: Compared) -> Self {
        let tag_standing = |name: &TagName, tag: &RecordedTag| match compared.tags.get(name) {
            Some(TagStanding::Holds) if was_moved(name, tag) => TagStanding::MovedAndAdopted,
            Some(standing) => *standing,
            None => TagStanding::NotChecked,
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
            standing: compared.standing,
            heads: history.head_ids(),
            tags: summaries(&history.tags, tag_standing),
            removed_tags: summaries(&history.removed_tags, |_, _| TagStanding::DeletedAndAdopted),
            timeline: history.receipts.iter().map(|receipt| Event::new(receipt)).collect(),
            lineage: lineage.map(Event::new).collect(),
        }
    }
}
