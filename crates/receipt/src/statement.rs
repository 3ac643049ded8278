//! The signed payload: an in-toto Statement v1 with docket's predicate.

use docket_base::{Document, Error, Result};
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::facts::Predicate as PredicateType;
use crate::{Check, Draft, Facts, FileRecord, GitId, Inventory, ReceiptId, RepoPath, Sha256};

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Statement<F> {
    #[serde(rename = "_type")]
    version: StatementVersion,
    #[schemars(length(min = 1))]
    subject: Vec<Subject>,
    predicate_type: String,
    predicate: Predicate<F>,
}

impl<F: PredicateType> Document for Statement<F> {
    const SCHEMA: &'static str = F::SCHEMA;
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub(crate) enum StatementVersion {
    #[serde(rename = "https://in-toto.io/Statement/v1")]
    V1,
}

/// A file, if it has annotations. Otherwise the commit or key that the receipt is about.
#[derive(Serialize, Deserialize, JsonSchema)]
struct Subject {
    name: RepoPath,
    digest: Digests,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    annotations: Option<Annotations>,
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("minProperties" = 1))]
struct Digests {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    sha256: Option<Sha256>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    git_blob: Option<GitId>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    git_commit: Option<GitId>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    xet_hash: Option<Sha256>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Annotations {
    bytes: u64,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Predicate<F> {
    /// The signer's clock. It orders file names and proves nothing.
    #[schemars(with = "String", extend("format" = "date-time"))]
    time: Timestamp,
    tool: String,
    /// The last receipt about the same Hub repo; more than one where a fork is mended.
    previous: Vec<ReceiptId>,
    /// The receipts that this one rests on.
    evidence: Vec<ReceiptId>,
    checks: Vec<Check>,
    facts: F,
}

impl<F: PredicateType> Statement<F> {
    pub(crate) fn new(draft: &Draft, facts: F) -> Self {
        let files = draft.files.iter().map(|(path, record)| Subject {
            name: path.clone(),
            digest: Digests {
                sha256: record.sha256,
                git_blob: record.git_blob.clone(),
                git_commit: None,
                xet_hash: record.xet,
            },
            annotations: Some(Annotations { bytes: record.bytes }),
        });
        Self {
            version: StatementVersion::V1,
            subject: files.chain(other_subject(&draft.facts)).collect(),
            predicate_type: draft.facts.kind().predicate_type().to_owned(),
            predicate: Predicate {
                time: draft.time,
                tool: draft.tool.clone(),
                previous: draft.previous.clone(),
                evidence: draft.evidence.clone(),
                checks: draft.checks.clone(),
                facts,
            },
        }
    }

    pub(crate) fn into_draft(self, origin: &str) -> Result<Draft> {
        let mut files = Inventory::new();
        for Subject { name, digest, annotations } in self.subject {
            let Some(Annotations { bytes }) = annotations else { continue };
            let record = FileRecord { bytes, sha256: digest.sha256, git_blob: digest.git_blob, xet: digest.xet_hash };
            if files.insert(name.clone(), record).is_some() {
                return Err(Error::input(format!("{origin} lists {name} twice"), "ask its signer for a sound receipt"));
            }
        }
        let Predicate { time, tool, previous, evidence, checks, facts } = self.predicate;
        Ok(Draft { time, tool, previous, evidence, checks, files, facts: facts.into() })
    }
}

fn other_subject(facts: &Facts) -> Option<Subject> {
    let named = |name: &str, sha256| (name.to_owned(), Digests { sha256: Some(sha256), ..Digests::default() });
    let (name, digest) = match facts {
        Facts::LinkDraw(draw) => named("links", draw.list.sha256),
        Facts::LinkReview(review) => named("draw", review.draw),
        Facts::Authorisation(authorisation) => named("sources", Sha256::of_json(&authorisation.sources)),
        Facts::Rotation(rotation) => named("key", Sha256::of(rotation.new_key.bytes())),
        _ => {
            let repo = facts.repo()?;
            (repo.id.to_string(), Digests { git_commit: Some(repo.commit.clone()), ..Digests::default() })
        }
    };
    Some(Subject { name: name.parse().ok()?, digest, annotations: None })
}
