//! What every command is given: the workspace, the Hub, and the files built into the binary.

use std::path::{Path, PathBuf};

use docket_receipt::Workspace;

pub struct Context {
    pub workspace: Workspace,
    /// `--hub`, as typed.
    pub hub: Option<String>,
    pub json: bool,
}

impl Context {
    pub fn new(workspace: &Path, hub: Option<String>, json: bool) -> Self {
        Self { workspace: Workspace::new(workspace), hub, json }
    }

    /// Where a new file goes: a relative path starts at the workspace.
    pub fn output(&self, path: &Path) -> PathBuf {
        self.workspace.join(path)
    }

    /// Where a file is read: in the workspace or, as the shell completes it, in the current folder.
    pub fn input(&self, path: &Path) -> PathBuf {
        let inside = self.workspace.join(path);
        if !inside.exists() && path.exists() { path.to_owned() } else { inside }
    }
}
