//! `workspace.json`, which says what to pack, and the lock, which says what was packed.

use std::collections::BTreeMap;
use std::path::Path;

use docket_base::document::{self, VersionOne};
use docket_base::{Document, Error, Result};
use docket_receipt::{FileRecord, RepoPath, Sha256, Workspace};
use schemars::JsonSchema;
use serde::de::{self, MapAccess};
use serde::{Deserialize, Deserializer, Serialize};

use super::names;

/// Says what to pack.
pub const ALLOWLIST_FILE: &str = "workspace.json";
/// Says what was packed.
pub const LOCK_FILE: &str = "workspace.lock.json";
const MAX_JSON_BYTES: usize = 16 << 20;
const EXAMPLE: &str = r#"{
  "version": 1,
  "data_files": ["corpus"],
  "extra_files": ["receipts"],
  "run_groups": { "released": ["runs/predictor"] }
}"#;

pub type RunGroups = BTreeMap<String, Vec<RepoPath>>;

/// What a recovery bundle holds. Each path is relative to the workspace; a folder stands for every file in it.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Allowlist {
    #[serde(default)]
    version: VersionOne,
    /// Corpora and other data.
    #[serde(default)]
    data_files: Vec<RepoPath>,
    /// Anything else, such as `receipts`.
    #[serde(default)]
    extra_files: Vec<RepoPath>,
    /// Run folders, under names of your choice.
    #[serde(default, deserialize_with = "distinct_groups")]
    #[schemars(with = "RunGroups")]
    pub run_groups: RunGroups,
}

impl Document for Allowlist {
    const SCHEMA: &'static str = "workspace.v1";
}

/// Pins a recovery bundle: the allowlist that it was made from, its archive, and every file in it.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[expect(missing_docs, reason = "a comment here would change a released schema")]
pub struct Lock {
    pub version: VersionOne,
    pub workspace: Pinned,
    pub archive: Archive,
    #[serde(deserialize_with = "distinct_groups")]
    #[schemars(with = "RunGroups")]
    pub run_groups: RunGroups,
    /// Sorted by path.
    pub files: Vec<Member>,
}

impl Document for Lock {
    const SCHEMA: &'static str = "workspace-lock.v1";
}

#[derive(Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Pinned {
    pub path: String,
    pub size: u64,
    pub sha256: Sha256,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Archive {
    #[schemars(regex(pattern = r"^[^/\\]+$"))]
    pub filename: RepoPath,
    pub format: ArchiveFormat,
    pub size: u64,
    pub sha256: Sha256,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub enum ArchiveFormat {
    #[serde(rename = "tar.gz")]
    TarGz,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Member {
    pub path: RepoPath,
    #[schemars(range(max = 9_007_199_254_740_991_u64))]
    pub size: u64,
    pub sha256: Sha256,
    /// `data`, `extra`, or the name of a run group.
    pub group: String,
}

impl Pinned {
    pub fn of(allowlist: &str) -> Self {
        Self { path: ALLOWLIST_FILE.to_owned(), size: allowlist.len() as u64, sha256: Sha256::of(allowlist) }
    }
}

impl Member {
    pub fn matches(&self, record: &FileRecord) -> bool {
        (record.bytes, record.sha256) == (self.size, Some(self.sha256))
    }
}

/// A map would keep the last of two groups with one name, and drop the other's runs unseen.
fn distinct_groups<'de, D: Deserializer<'de>>(deserializer: D) -> Result<RunGroups, D::Error> {
    struct Groups;
    impl<'de> de::Visitor<'de> for Groups {
        type Value = RunGroups;

        fn expecting(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
            formatter.write_str("a map of run groups")
        }

        fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<RunGroups, A::Error> {
            let mut groups = RunGroups::new();
            while let Some((name, runs)) = map.next_entry::<String, _>()? {
                if groups.insert(name.clone(), runs).is_some() {
                    return Err(de::Error::custom(format!("duplicate run group `{name}`")));
                }
            }
            Ok(groups)
        }
    }
    deserializer.deserialize_map(Groups)
}

pub fn require_small(json: &[u8], path: &Path) -> Result<()> {
    if json.len() > MAX_JSON_BYTES {
        let message = format!("{} exceeds the limit of {} MiB", path.display(), MAX_JSON_BYTES >> 20);
        return Err(Error::input(message, "a bundle has room for about 80,000 files"));
    }
    Ok(())
}

fn read<T: Document>(path: &Path, help_if_missing: String) -> Result<(T, String)> {
    if !path.exists() {
        return Err(Error::input(format!("there is no {}", path.display()), help_if_missing));
    }
    let bytes = document::read_bytes(path)?;
    require_small(&bytes, path)?;
    Ok((document::parse_json(&bytes, path.display())?, document::decode(&bytes, path.display())?.to_owned()))
}

impl Allowlist {
    /// With the file's text.
    pub fn read(workspace: &Workspace) -> Result<(Self, String)> {
        let help = format!("write it, listing the files and folders to keep, like this:\n{EXAMPLE}");
        read(&workspace.join(ALLOWLIST_FILE), help)
    }

    /// Each listed path with its group.
    pub fn entries(&self) -> impl Iterator<Item = (&RepoPath, &str)> {
        let runs = self.run_groups.iter().map(|(name, runs)| (name.as_str(), runs));
        let groups = [("data", &self.data_files), ("extra", &self.extra_files)].into_iter().chain(runs);
        groups.flat_map(|(group, paths)| paths.iter().map(move |path| (path, group)))
    }
}

impl Lock {
    /// The workspace's lock, if it still stands for its allowlist and names only files that the allowlist admits.
    pub fn read(workspace: &Workspace) -> Result<Self> {
        let path = workspace.join(LOCK_FILE);
        let (lock, _) = read::<Self>(&path, "run `docket bundle pack`, or copy in the lock that it wrote".to_owned())?;
        let (allowlist, text) = Allowlist::read(workspace)?;
        // git may have changed its line ends in this clone.
        let plain = text.replace("\r\n", "\n");
        if ![&text, &plain, &plain.replace('\n', "\r\n")].iter().any(|text| lock.workspace == Pinned::of(text)) {
            let message = format!("{ALLOWLIST_FILE} was edited after {} was written, which voids it", path.display());
            return Err(Error::refused(message, "undo the edit, or run `docket bundle pack` again"));
        }
        let listed: std::collections::HashSet<&str> = allowlist.entries().map(|(entry, _)| &**entry).collect();
        let mut names = names::Names::default();
        for (index, Member { path: name, .. }) in lock.files.iter().enumerate() {
            let is_listed = names::ancestry(name).any(|part| listed.contains(part));
            let fault = names.admit(name).err().or_else(|| (!is_listed).then(|| format!("{ALLOWLIST_FILE} omits it")));
            if let Some(fault) = fault {
                let message = format!("{}: at /files/{index}: {name}: {fault}", path.display());
                return Err(Error::input(message, "use the lock as `docket bundle pack` wrote it"));
            }
        }
        Ok(lock)
    }
}
