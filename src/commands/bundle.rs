use std::path::PathBuf;

use docket_base::progress::{HumanBytes, counted};
use docket_base::{Exit, Result};
use docket_bundle::{self as bundle, ALLOWLIST_FILE, LOCK_FILE, Omission, Packed, Survey};
use docket_receipt::Sha256;
use schemars::JsonSchema;
use serde::Serialize;

use crate::context::Context;
use crate::report::Report;

#[derive(clap::Subcommand)]
pub enum Action {
    /// Archive what workspace.json lists, and pin it in workspace.lock.json
    Pack {
        /// The archive to write [default: bundles/workspace-DIGEST.tar.gz]
        #[arg(long, value_name = "FILE")]
        out: Option<PathBuf>,
    },
    /// Put back the lock's missing files; never overwrites
    Restore {
        /// [default: the lock's archive, in bundles/]
        archive: Option<PathBuf>,
    },
    /// Check the workspace's files against the lock; needs no archive
    Verify,
}

#[derive(Serialize, JsonSchema)]
pub struct Bundle {
    archive: String,
    size: u64,
    sha256: Sha256,
    files: usize,
    omitted: Vec<Omission>,
}

impl Action {
    pub fn run(self, context: &Context) -> Result<Report> {
        let workspace = &context.workspace;
        match self {
            Self::Pack { out } => Ok(packed(bundle::pack(workspace, out.map(|out| context.output(&out)).as_deref())?)),
            Self::Restore { archive } => {
                let done = bundle::restore(workspace, archive.map(|archive| context.input(&archive)).as_deref())?;
                let text =
                    format!("Restored {}; {} already there.", counted(done.restored.len(), "file"), done.already_there);
                Ok(Report::new(done, text))
            }
            Self::Verify => Ok(surveyed(&bundle::verify(workspace)?)),
        }
    }
}

fn packed(Packed { archive, lock, omitted }: Packed) -> Report {
    let files = counted(lock.files.len(), "file");
    let size = HumanBytes(lock.archive.size);
    let mut lines = vec![
        format!("Packed {files} into {} ({size}, not encrypted).", archive.display()),
        format!("Commit {ALLOWLIST_FILE} and {LOCK_FILE}, and keep the archive somewhere private."),
    ];
    lines.extend(omitted.iter().map(|omission| {
        let kind = omission.kind;
        let id = omission.receipt.short();
        let files = counted(omission.files.len(), "file");
        format!("warning: a release rests on {kind} receipt {id}, and the bundle lacks {files} of it")
    }));
    let answer = Bundle {
        archive: archive.display().to_string(),
        size: lock.archive.size,
        sha256: lock.archive.sha256,
        files: lock.files.len(),
        omitted,
    };
    Report::from_lines(answer, lines)
}

fn surveyed(survey: &Survey) -> Report {
    let missing = survey.missing.iter().map(|path| format!("missing     {path}"));
    let mut lines: Vec<_> = missing.chain(survey.mismatched.iter().map(|path| format!("mismatched  {path}"))).collect();
    let exit = if lines.is_empty() { Exit::Done } else { Exit::Refused };
    lines.push(format!("{} of {} as in {LOCK_FILE}.", survey.matched, counted(survey.matched + lines.len(), "file")));
    Report::from_lines(survey, lines).with_exit(exit)
}
