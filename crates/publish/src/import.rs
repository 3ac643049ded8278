//! Starting a chain from llmmm's unsigned receipts.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use docket_base::{Error, IoContext, Result, document};
use docket_receipt::facts::{Import, RepoState, TagState, Visibility};
use docket_receipt::{
    Check, CheckName, Draft, Facts, FileRecord, GitId, HubId, Inventory, Ledger, Receipt, Recorder, RepoId, TagName,
    Workspace,
};
use jiff::Timestamp;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

type TagIds = BTreeMap<TagName, GitId>;

/// What one original says about one repo.
struct Claim {
    time: Timestamp,
    facts: Import,
    files: Inventory,
    /// Each of these is a commit in some originals and a tag object in others.
    preserved: TagIds,
    /// These are always what the Hub's list of refs gave.
    targets: TagIds,
}

/// An original, or its part about one repo.
struct Part<'a> {
    path: &'a Path,
    value: &'a Value,
}

impl Part<'_> {
    fn optional<T: DeserializeOwned>(&self, pointer: &str) -> Result<Option<T>> {
        let value = self.value.pointer(pointer).filter(|value| !value.is_null());
        value.map(T::deserialize).transpose().map_err(|cause| self.unlike(format!("at {pointer}: {cause}")))
    }

    fn required<T: DeserializeOwned>(&self, pointer: &str) -> Result<T> {
        self.optional(pointer)?.ok_or_else(|| self.unlike(format!("it has no {pointer}")))
    }

    fn unlike(&self, problem: String) -> Error {
        Error::input(
            format!("{}: {problem}", self.path.display()),
            "import takes llmmm's receipts of releases, licence updates and deletions",
        )
    }
}

fn claims(path: &Path, hub: Option<&HubId>) -> Result<Vec<Claim>> {
    let bytes = document::read_bytes(path)?;
    let value: Value = document::parse_value(document::decode(&bytes, path.display())?).reading(path)?;
    let whole = Part { path, value: &value };
    let status: String = whole.required("/status")?;
    let deleted = status == "deleted";
    let time: Timestamp = whole.required(if deleted { "/deleted_at" } else { "/verified_at" })?;

    let nested = [("dataset", "datasets"), ("space", "spaces")]
        .into_iter()
        .filter(|(key, _)| value[key]["revision"].is_string());
    let mut parts: Vec<(&Value, &str, String)> =
        nested.map(|(key, kind)| (&value[key], key, kind.to_owned())).collect();
    if parts.is_empty() {
        parts.push((&value, "model", format!("{}s", value["repo_type"].as_str().unwrap_or("model"))));
    }
    let claim = |(part, key, kind): (&Value, &str, String)| {
        let part = Part { path, value: part };
        let slug: String = part.optional("/repository")?.map_or_else(|| part.required("/repo_id"), Ok)?;
        let id: RepoId = format!("{kind}/{slug}").parse().map_err(|cause| part.unlike(cause))?;
        let (state, commit) = if deleted { ("/before_deletion", "/before_deletion/commit") } else { ("", "/revision") };
        let commit: GitId = part.required(commit)?;
        let card_license = part.optional::<String>("/hub_card_license")?.or(whole.optional("/hub_card_license")?);
        let licenses = Vec::from_iter(card_license);
        let own_tag =
            |name| (name, TagState { commit: commit.clone(), target: None, licenses: licenses.clone(), files: None });
        let is_private = part.optional(&format!("{state}/private"))?.unwrap_or(status.contains("private"));
        let repo = RepoState {
            hub: hub.cloned().unwrap_or_else(|| docket_hub::HUGGING_FACE.parse().expect("a URL")),
            id,
            visibility: if is_private { Visibility::Private } else { Visibility::Public },
            gated: part.optional(&format!("{state}/gated"))?.unwrap_or_default(),
            attributes: None,
            tags: part.optional("/tag")?.map(own_tag).into_iter().collect(),
            commit,
            licenses,
        };
        let preserved = match part.optional(if deleted { "/before_deletion/tags" } else { "/preserved_tags" })? {
            Some(tags) => tags,
            None => whole.optional(&format!("/preserved_tags/{key}"))?.unwrap_or_default(),
        };
        let facts = Import {
            repo,
            original: FileRecord::of(&bytes, None),
            status: status.clone(),
            stated_time: time.to_string(),
            deleted,
        };
        let files = if deleted { deleted_files(&part)? } else { released_files(&part)? };
        Ok(Claim { time, facts, files, preserved, targets: part.optional("/preserved_tag_refs")?.unwrap_or_default() })
    };
    parts.into_iter().map(claim).collect()
}

fn released_files(part: &Part) -> Result<Inventory> {
    let mut files: Inventory = part.required("/files")?;
    files.extend(part.optional::<Inventory>("/preserved_native_files")?.unwrap_or_default());
    Ok(files)
}

fn deleted_files(part: &Part) -> Result<Inventory> {
    #[derive(Deserialize)]
    struct File {
        path: docket_receipt::RepoPath,
        bytes: u64,
        git_blob_id: GitId,
        lfs_sha256: Option<docket_receipt::Sha256>,
    }
    let record = |file: File| {
        let git_blob = file.lfs_sha256.is_none().then_some(file.git_blob_id);
        (file.path, FileRecord { bytes: file.bytes, sha256: file.lfs_sha256, git_blob, xet: None })
    };
    let mut files: Inventory = part.required::<Vec<File>>("/before_deletion/files")?.into_iter().map(record).collect();
    files.remove(docket_receipt::folder::ATTRIBUTES);
    Ok(files)
}

/// Signs each original not yet imported, oldest first, or none if one is unsound. `hub` defaults to huggingface.co.
pub fn import(
    workspace: &Workspace,
    recorder: &Recorder,
    paths: &[PathBuf],
    hub: Option<&HubId>,
) -> Result<Vec<Receipt>> {
    let mut claims: Vec<Claim> =
        paths.iter().map(|path| claims(path, hub)).collect::<Result<Vec<_>>>()?.into_iter().flatten().collect();
    claims.sort_by_key(|claim| claim.time);
    // An original that gives both ids of a tag tells which is which in all the others.
    let pairs = claims
        .iter()
        .flat_map(|claim| claim.targets.iter().filter_map(|(name, target)| Some((target, claim.preserved.get(name)?))));
    let commit_of: BTreeMap<GitId, GitId> = pairs.map(|(target, commit)| (target.clone(), commit.clone())).collect();

    let mut ledger = workspace.ledger()?;
    let trust = workspace.trust(&ledger)?;
    ledger.apply_trust(|receipt| trust.accepts(receipt));
    let mut receipts = Vec::new();
    for claim in claims {
        if let Some(draft) = draft(&ledger, claim, &commit_of)? {
            let receipt = recorder.sign(draft)?;
            ledger.insert(receipt.clone());
            receipts.push(receipt);
        }
    }
    receipts.iter().try_for_each(|receipt| workspace.keep(receipt).map(drop))?;
    Ok(receipts)
}

fn draft(ledger: &Ledger, claim: Claim, commit_of: &BTreeMap<GitId, GitId>) -> Result<Option<Draft>> {
    let Claim { time, mut facts, files, preserved, .. } = claim;
    let repo = facts.repo.id.clone();
    let history = ledger.history(&facts.repo.hub, &repo);
    let earlier = || history.iter().flat_map(|history| &history.receipts).map(|receipt| &receipt.facts);
    if earlier().any(|other| matches!(other, Facts::Import(other) if other.original == facts.original)) {
        return Ok(None);
    }
    let is_older_import = |facts: &Facts| match facts {
        Facts::Import(other) => other.stated_time.parse().is_ok_and(|then: Timestamp| then <= time),
        _ => false,
    };
    if !earlier().all(is_older_import) {
        let message = format!("{repo} already has receipts from after {time}");
        return Err(Error::refused(
            message,
            "import all of a repo's originals together, before anything else is recorded",
        ));
    }
    for (name, id) in preserved {
        let commit = commit_of.get(&id).unwrap_or(&id).clone();
        let recorded = history.as_ref().and_then(|history| history.tags.get(&name)).map(|tag| tag.state);
        if !recorded.is_some_and(|state| state.commit == commit || state.target.as_ref() == Some(&id)) {
            let target = commit_of.iter().find(|(_, peeled)| **peeled == commit).map(|(target, _)| target.clone());
            facts.repo.tags.entry(name).or_insert(TagState { commit, target, licenses: Vec::new(), files: None });
        }
    }
    let checks =
        vec![Check::not_checked(CheckName::Claims, "copied from an unsigned receipt; docket observed none of them")];
    Ok(Some(Draft {
        previous: history.map(|it| it.head_ids()).unwrap_or_default(),
        checks,
        ..Draft::new(facts, files)
    }))
}
