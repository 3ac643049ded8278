//! Recorded work that a folder lacks, and that releasing the folder would undo.

use std::collections::HashSet;
use std::path::Path;

use docket_base::progress::ProgressBar;
use docket_base::{Result, document};
use docket_receipt::{
    CheckName, Facts, FileRecord, History, Inventory, Kind, PublicKey, Receipt, RepoId, RepoPath, changes, folder,
};

use crate::baseline;
use crate::checkout::Ancestor;
use crate::session::Session;
use docket_gate::Fault;

const MAX_MERGED_BYTES: u64 = 1 << 20;

/// A file whose newest recorded change the folder lacks.
pub(crate) struct Undone<'a> {
    pub path: RepoPath,
    /// The receipt that recorded the change.
    receipt: &'a Receipt,
    /// The folder has a version of its own, which no receipt lists.
    pub is_conflict: bool,
}

impl Undone<'_> {
    pub(crate) fn fault(&self, repo: &RepoId) -> Fault {
        let Self { path, receipt, .. } = self;
        let problem =
            format!("this release would undo what {} {} recorded on the Hub", receipt.kind(), receipt.id.short());
        let fix =
            format!("bring it in with `docket adopt {repo} --pull FOLDER`, or undo it on purpose with --overwrite");
        Fault::new(CheckName::Hub, path, problem, fix)
    }
}

/// What a file was from one receipt on. Receipts are counted from the oldest.
struct Version<'a> {
    since: usize,
    record: Option<&'a FileRecord>,
}

fn alike(one: Option<&FileRecord>, other: Option<&FileRecord>) -> bool {
    one.zip(other).map_or(one == other, |(one, other)| one.is_same(other))
}

/// A folder beside a repo's receipts.
struct Comparison<'a> {
    session: &'a Session,
    repo: &'a RepoId,
    root: &'a Path,
    /// Since the last deletion, oldest first.
    receipts: Vec<&'a Receipt>,
    /// The receipt that this checkout last saw the folder in step with.
    in_step: Option<usize>,
    /// The user's own newest release.
    own_release: Option<usize>,
}

/// Compares the folder at `root`, which holds `files`, with the repo's receipts.
pub(crate) fn undone<'a>(
    session: &'a Session,
    history: &History<'a>,
    root: &'a Path,
    files: &Inventory,
) -> Result<Vec<Undone<'a>>> {
    let mut receipts: Vec<&Receipt> = history.since_last_deletion().collect();
    receipts.reverse();
    let in_step = baseline::read(&session.workspace, history, root)?;
    let newest_release = receipts.iter().rev().find_map(|receipt| match &receipt.facts {
        Facts::Release(release) => Some((receipt.signer, release.source.as_ref())),
        _ => None,
    });
    // A dry run may have no key. It is then taken to be by whoever released last.
    let own_keys = own_keys(session, session.signer.or(newest_release.map(|(signer, _)| signer)));
    let comparison = Comparison {
        session,
        repo: &history.state.id,
        root,
        in_step: receipts.iter().position(|receipt| Some(receipt.id) == in_step),
        own_release: receipts.iter().rposition(|it| it.kind() == Kind::Release && own_keys.contains(&it.signer)),
        receipts,
    };
    let ancestor = newest_release.and_then(|(_, source)| Ancestor::open(&session.workspace, &source?.commit, root));
    let mut undone = Vec::new();
    for file in changes(&history.last.files, files) {
        undone.extend(comparison.judge(file.path, file.after, ancestor.as_ref())?);
    }
    let are_merged = session
        .hub
        .each(&undone, |file| Ok(file.is_conflict && comparison.is_merged(&file.path, &files[&file.path])?))?;
    Ok(undone.into_iter().zip(are_merged).filter(|(_, is_merged)| !is_merged).map(|(file, _)| file).collect())
}

/// The user's key, and those that it was rotated from.
fn own_keys(session: &Session, key: Option<PublicKey>) -> HashSet<PublicKey> {
    let trust = session.trust();
    let mut keys = HashSet::from_iter(key);
    for receipt in session.ledger.all().into_iter().rev() {
        if matches!(&receipt.facts, Facts::Rotation(rotation) if keys.contains(&rotation.new_key))
            && trust.accepts(receipt)
        {
            keys.insert(receipt.signer);
        }
    }
    keys
}

impl<'a> Comparison<'a> {
    /// Oldest first. What a release left when it was given up is no version: nobody wants it kept.
    fn versions(&self, path: &RepoPath) -> Vec<Version<'a>> {
        let mut versions: Vec<Version> = Vec::new();
        let mut previous = None;
        for (since, receipt) in self.receipts.iter().enumerate() {
            let record = receipt.files.get(path);
            let is_work = match receipt.kind() {
                Kind::Release => true,
                Kind::Abandonment => false,
                _ => since == 0 || !alike(previous, record),
            };
            if is_work && versions.last().is_none_or(|last| !alike(last.record, record)) {
                versions.push(Version { since, record });
            }
            previous = record;
        }
        versions
    }

    /// `ancestor` is the folder as git had it for the newest release, if this checkout descends from that.
    fn judge(
        &self,
        path: RepoPath,
        local: Option<FileRecord>,
        ancestor: Option<&Ancestor>,
    ) -> Result<Option<Undone<'a>>> {
        let versions = self.versions(&path);
        let Some((newest, older)) = versions.split_last() else { return Ok(None) };
        let local = local.map(|record| self.with_blob_id(&path, record, &versions)).transpose()?;
        if alike(newest.record, local.as_ref()) || (older.is_empty() && newest.record.is_none()) {
            return Ok(None);
        }
        let covers = |receipt: Option<usize>| receipt.is_some_and(|receipt| receipt >= newest.since);
        let has_had_it = covers(self.in_step) || ancestor.is_some_and(|git| git.holds(&path, newest.record));
        let goes_back = older.iter().any(|version| alike(version.record, local.as_ref()));
        let is_deliberate = if goes_back {
            // An old version is what a stale copy looks like, so only its own releaser may go back unasked.
            has_had_it && covers(self.own_release)
        } else {
            has_had_it || covers(self.baseline())
        };
        if is_deliberate {
            return Ok(None);
        }
        Ok(Some(Undone { path, receipt: self.receipts[newest.since], is_conflict: !goes_back && local.is_some() }))
    }

    /// The last receipt that the folder can be taken to know of.
    fn baseline(&self) -> Option<usize> {
        self.in_step.or(self.own_release)
    }

    /// An adoption knows a small file only by its git blob id.
    fn with_blob_id(&self, path: &RepoPath, local: FileRecord, versions: &[Version]) -> Result<FileRecord> {
        let mut same_size = versions.iter().filter_map(|version| version.record).filter(|it| it.bytes == local.bytes);
        match same_size.find_map(FileRecord::blob_format) {
            Some(format) if local.git_blob.is_none() => {
                folder::hash_file(&path.under(self.root), Some(format), &ProgressBar::hidden())
            }
            _ => Ok(local),
        }
    }

    /// Whether the folder's text has every line added on the Hub since the baseline, and none that was removed.
    fn is_merged(&self, path: &RepoPath, local: &FileRecord) -> Result<bool> {
        let baseline = self.baseline().map(|place| self.receipts[place]);
        let last = self.receipts.last().copied();
        let [before, after] = [baseline, last].map(|receipt| receipt?.files.get(path));
        let is_small =
            [before, after, Some(local)].into_iter().flatten().all(|record| record.bytes <= MAX_MERGED_BYTES);
        if !is_small || after.is_none() {
            return Ok(false);
        }
        let text_at = |receipt: Option<&Receipt>, record: Option<&FileRecord>| {
            let place = receipt.and_then(|receipt| receipt.facts.repo()).zip(record);
            place
                .map_or(Ok(Vec::new()), |(state, record)| self.session.hub.read(self.repo, &state.commit, path, record))
        };
        let wanted = document::read_bytes(&path.under(self.root))?;
        if wanted.contains(&0) {
            return Ok(false);
        }
        // A squashed history may no longer hold the earlier text, and then nothing shows that the edit was kept.
        let Ok(before) = text_at(baseline, before) else { return Ok(false) };
        let after = text_at(last, after)?;
        let [before, after, wanted] = [&before, &after, &wanted].map(|text| lines(text));
        Ok(before != after
            && after.difference(&before).all(|line| wanted.contains(line))
            && before.difference(&after).all(|line| !wanted.contains(line)))
    }
}

fn lines(text: &[u8]) -> HashSet<&[u8]> {
    text.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii).filter(|line| !line.is_empty()).collect()
}
