//! A first policy and manifest for a folder, for its owner to read and correct.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use docket_base::patterns::Patterns;
use docket_base::{Error, IoContext, Result, document};
use docket_receipt::facts::Policy;
use docket_receipt::folder::{self, BOOKKEEPING, Symlinks};
use docket_receipt::{RepoId, RepoPath};

use crate::manifest::{Entry, Manifest};
use docket_gate::is_pickle_name;
use docket_license::License;
use docket_license::is_license_file;
use docket_license::{CARD, Card};

/// More files than this of one kind in one folder become a pattern.
const MOST_LISTED: usize = 8;
const GITIGNORE: &str = ".gitignore";

/// What `init` proposes for a folder.
pub struct Drafts {
    /// Admits the files that are there now.
    pub policy: Policy,
    /// Releases the folder under that policy.
    pub manifest: Manifest,
    /// Files that the policy leaves out, so that the gate stops at them until someone decides.
    pub withheld: Vec<RepoPath>,
}

fn stated_licenses(root: &Path, paths: &[RepoPath]) -> Result<Vec<License>> {
    if root.join(CARD).exists() {
        let text = document::read_text(&root.join(CARD))?;
        let broken =
            |problem| Error::input(format!("{}: {problem}", root.join(CARD).display()), "correct the front matter");
        let stated = Card::parse(&text).map_err(broken)?.licenses();
        if !stated.is_empty() {
            return stated.iter().map(|license| license.hub_id.parse()).collect();
        }
    }
    let text = paths
        .iter()
        .find(|path| is_license_file(path))
        .map(|path| document::read_text(&path.under(root)))
        .transpose()?;
    Ok(text.and_then(|text| License::of_text(&text)).into_iter().collect())
}

/// Splits off pickles, hidden files, and what the folder's `.gitignore` keeps `hf upload` from sending.
fn withhold(root: &Path, paths: Vec<RepoPath>) -> Result<(Vec<RepoPath>, Vec<RepoPath>)> {
    let file = root.join(GITIGNORE);
    let rules = if file.exists() { document::read_text(&file)? } else { String::new() };
    let ignored = Patterns::new(rules.split(['\n', '\r'])).reading(&file)?;
    Ok(paths.into_iter().partition(|path| {
        let is_hidden = path.split('/').any(|part| part.starts_with('.')) && &**path != GITIGNORE;
        is_pickle_name(path) || is_hidden || ignored.matches_with_folders(path)
    }))
}

/// A pattern for the files of one kind in one subfolder.
fn kind(path: &RepoPath) -> Option<String> {
    let (parent, name) = path.rsplit_once('/')?;
    Some(format!("{}/*{}", globset::escape(parent), globset::escape(&name[name.rfind('.')?..])))
}

/// `root` is where the folder is, and `folder` is how the manifest should spell it.
pub fn draft(root: &Path, folder: &Path, repo: RepoId, license: Option<License>) -> Result<Drafts> {
    let paths: Vec<RepoPath> =
        folder::list(root, Symlinks::Follow, &BOOKKEEPING)?.files.into_iter().map(|(path, _)| path).collect();
    let licenses = license.map_or_else(|| stated_licenses(root, &paths), |license| Ok(vec![license]))?;
    let license = licenses.first().map(ToString::to_string).ok_or_else(|| {
        Error::input(
            format!("{} names no licence, in its card or a LICENSE file", root.display()),
            "choose one with --license ID",
        )
    })?;

    let (withheld, paths) = withhold(root, paths)?;
    let tainted: BTreeSet<String> = withheld.iter().filter_map(kind).collect();
    let mut groups: BTreeMap<String, Vec<RepoPath>> = BTreeMap::new();
    for path in paths {
        let pattern = kind(&path).filter(|pattern| !tainted.contains(pattern));
        groups.entry(pattern.unwrap_or_else(|| path.to_string())).or_default().push(path);
    }
    let mut policy = Policy { licenses: licenses.iter().map(ToString::to_string).collect(), ..Policy::default() };
    for (pattern, paths) in groups {
        if paths.len() > MOST_LISTED { policy.allow.push(pattern) } else { policy.require.extend(paths) }
    }
    if !policy.require.iter().any(|path| is_license_file(path)) {
        policy.allow.push("LICENSE".to_owned());
    }
    let entry = Entry {
        policy: repo.name.clone(),
        id: repo,
        // With `/`, so that a manifest drafted on Windows works in CI.
        folder: if folder.is_relative() {
            folder.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/").into()
        } else {
            folder.to_owned()
        },
        visibility: None,
        gated: None,
        tag: None,
        license: None,
        publish_receipts: None,
    };
    let manifest = Manifest {
        version: Default::default(),
        tag: "v1.0.0".parse().ok(),
        license: Some(license),
        publish_receipts: None,
        files_per_commit: None,
        repos: vec![entry],
    };
    Ok(Drafts { policy, manifest, withheld })
}
