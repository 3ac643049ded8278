//! The workspace's own git commit, where it is the root of a git repo.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use docket_base::{Error, IoContext, Result, progress};
use docket_receipt::facts::SourceCommit;
use docket_receipt::{Check, CheckName, FileRecord, GitId, RepoPath, Workspace};
use git2::{Oid, Repository, RepositoryOpenFlags, StatusOptions};

use docket_gate::{Fault, check};

/// Its faults stop `--publish`, and only show in a dry run.
pub struct Pin {
    pub commit: Option<SourceCommit>,
    pub check: Check,
    pub faults: Vec<Fault>,
}

fn open(root: &Path) -> Result<Repository, git2::Error> {
    Repository::open_ext(root, RepositoryOpenFlags::NO_SEARCH | RepositoryOpenFlags::FROM_ENV, [root])
}

/// A release folder as an earlier commit of the workspace has it. Whatever differs now was changed knowingly.
pub(crate) struct Ancestor {
    repository: Repository,
    tree: Oid,
    /// Of the folder in the workspace.
    place: PathBuf,
}

impl Ancestor {
    /// `None` unless the workspace's commit is `commit` or descends from it, and git kept `folder` there.
    pub(crate) fn open(workspace: &Workspace, commit: &GitId, folder: &Path) -> Option<Self> {
        let repository = open(&workspace.root).ok()?;
        let place: PathBuf = folder.canonicalize().ok()?.strip_prefix(workspace.root.canonicalize().ok()?).ok()?.into();
        let tree = {
            let head = repository.head().ok()?.target()?;
            let commit = repository.revparse_single(commit).ok()?.peel_to_commit().ok()?;
            if head != commit.id() && !repository.graph_descendant_of(head, commit.id()).ok()? {
                return None;
            }
            commit.tree().ok()?.get_path(&place).ok()?.id()
        };
        Some(Self { repository, tree, place })
    }

    /// Whether the folder had just this version of a file, itself or as an LFS pointer. `None` is no file.
    pub(crate) fn holds(&self, path: &RepoPath, version: Option<&FileRecord>) -> bool {
        let entry = self.repository.find_tree(self.tree).and_then(|tree| tree.get_path(Path::new(&**path)));
        let blob = entry.and_then(|entry| self.repository.find_blob(entry.id())).ok();
        match (blob, version) {
            (Some(blob), Some(version)) => {
                let pointer = version.sha256.map(|digest| format!("oid sha256:{digest}\nsize {}\n", version.bytes));
                pointer.is_some_and(|pointer| blob.content().ends_with(pointer.as_bytes()))
                    || FileRecord::of(blob.content(), version.blob_format()).is_same(version)
            }
            // A file that git ignores was never there to be removed.
            (None, None) => !self.repository.is_path_ignored(self.place.join(&**path)).unwrap_or(true),
            _ => false,
        }
    }
}

pub(crate) fn pin(workspace: &Workspace, must_be_pushed: bool) -> Result<Pin> {
    let root = &workspace.root;
    let mut faults = Vec::new();
    if !root.join(".git").exists() {
        let why = "the workspace is not the root of a git repo";
        if must_be_pushed {
            faults.push(Fault::new(
                CheckName::Source,
                root.display(),
                why,
                "the policy demands a pushed commit: run `git init` there",
            ));
        }
        return Ok(Pin { commit: None, check: Check::not_checked(CheckName::Source, why), faults });
    }
    let repository = open(root).reading(root);
    let repository = repository
        .map_err(|error| Error::with_exit(error.exit(), error.to_string(), "see what `git status` says there"))?;
    for path in uncommitted(&repository, workspace)? {
        faults.push(Fault::new(
            CheckName::Source,
            path,
            "it has uncommitted changes",
            "commit it, or add it to .gitignore",
        ));
    }
    let Some(head) = repository.head().ok().and_then(|head| head.target()) else {
        faults.push(Fault::new(
            CheckName::Source,
            root.display(),
            "the git repo has no commit yet",
            "commit the workspace",
        ));
        return Ok(Pin { commit: None, check: check(CheckName::Source, &faults, "there is no commit"), faults });
    };
    if must_be_pushed && !is_pushed(&repository, workspace, head)? {
        let fix = "run `git push`, or `git fetch` if others have pushed since";
        faults.push(Fault::new(
            CheckName::Source,
            head,
            "no remote has this commit, and the policy demands that one does",
            fix,
        ));
    }
    let pushed = if must_be_pushed { ", and its remote's own refs" } else { "" };
    let check = check(CheckName::Source, &faults, format!("the working tree against commit {head}{pushed}"));
    Ok(Pin { commit: Some(SourceCommit { commit: head.to_string().parse().reading(root)? }), check, faults })
}

/// libgit2 runs no filters, such as LFS's, and misreads sparse checkouts and split indexes. So unless it finds the tree
/// clean, `git` has the last word, where that is installed.
fn uncommitted(repository: &Repository, workspace: &Workspace) -> Result<Vec<String>> {
    let counts = |path: &String| !path.starts_with("receipts/");
    let statuses = repository.statuses(Some(StatusOptions::new().include_untracked(true))).reading(&workspace.root);
    let paths = statuses.map(|statuses| {
        let paths = statuses.iter().map(|entry| String::from_utf8_lossy(entry.path_bytes()).into_owned());
        Vec::from_iter(paths.filter(counts))
    });
    if paths.as_ref().is_ok_and(Vec::is_empty) {
        return paths;
    }
    let status = git(workspace, &["--no-optional-locks", "status", "--porcelain", "-z", "--no-renames", "-unormal"]);
    let path = |entry: &str| entry.get("XY ".len()..).map(str::to_owned);
    status.map_or(paths, |status| Ok(status.split('\0').filter_map(path).filter(counts).collect()))
}

/// Asks each remote, as tracking refs can be stale. Through `git`, which has the user's credentials.
fn is_pushed(repository: &Repository, workspace: &Workspace, head: Oid) -> Result<bool> {
    for remote in git(workspace, &["remote"])?.lines() {
        let refs = git(workspace, &["ls-remote", "--", remote])?;
        let mut tips = refs.lines().filter_map(|line| repository.revparse_single(line.split('\t').next()?).ok());
        if tips.any(|tip| tip.id() == head || repository.graph_descendant_of(tip.id(), head).unwrap_or(false)) {
            return Ok(true);
        }
    }
    Ok(false)
}

fn git(workspace: &Workspace, arguments: &[&str]) -> Result<String> {
    // It may ask for a password.
    let output = progress::suspend(|| {
        Command::new("git").args(arguments).current_dir(&workspace.root).stderr(Stdio::inherit()).output()
    });
    let output = output.ok().filter(|output| output.status.success()).ok_or_else(|| {
        let message = format!("cannot check the workspace: `git {}` failed", arguments.join(" "));
        Error::unfinished(message, "check that git is installed and the remote can be reached")
    })?;
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}
