//! What can happen next.

use rand::prelude::*;

use crate::snapshot::Snapshot;

pub const CARD: &str = "README.md";
/// The last is kept in LFS.
pub const PATHS: [&str; 3] = [CARD, "notes.txt", "weights.bin"];
/// Two who release, and one whom nobody trusts.
pub const INTRUDER: usize = 2;

/// One of docket's commands. Every new text has a mark of its own, by which the oracle follows it.
#[derive(Clone, Debug)]
pub enum Command {
    Release {
        /// A path of the folder and its new text, or `None` to remove it.
        edit: Option<(&'static str, Option<String>)>,
        tag: Option<String>,
        public: Option<bool>,
        gated: Option<bool>,
        overwrite: bool,
        expose_history: bool,
        one_file_a_commit: bool,
    },
    Relicense {
        tag: Option<String>,
        to: &'static str,
    },
    Adopt {
        pull: bool,
        publish: bool,
        accept_tags: bool,
    },
    Abandon,
    Delete,
}

/// Done on the website, or with another client.
#[derive(Clone, Debug)]
pub enum Edit {
    /// Makes the repo if there is none.
    Write {
        place: Place,
        path: String,
        text: String,
    },
    Remove(String),
    MergePullRequest,
    /// Makes or moves it.
    Tag(String),
    DeleteTag(String),
    Branch(String),
    DeleteBranch(String),
    Public(bool),
    Gated(bool),
    Squash,
    Purge,
    DeleteRepo,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Place {
    Main,
    Branch,
    PullRequest,
}

#[derive(Clone, Debug)]
pub enum Step {
    /// `kill_after` counts writes to the Hub. `fresh_clone` first loses the workspace's receipts and notes.
    Run {
        signer: usize,
        command: Command,
        kill_after: Option<usize>,
        fresh_clone: bool,
    },
    Outside(Edit),
    Rotate {
        signer: usize,
        revoke_old: bool,
    },
    RevokeIntruder,
}

#[derive(Debug)]
pub enum Ending {
    Done,
    Refused(#[expect(dead_code, reason = "it is printed in a failure's trace")] String),
    Killed,
}

impl Ending {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Done => "done",
            Self::Refused(_) => "refused",
            Self::Killed => "killed",
        }
    }
}

fn sometimes(rng: &mut StdRng, chance: f64) -> Option<bool> {
    rng.random_bool(chance).then(|| rng.random())
}

fn release(rng: &mut StdRng, number: usize) -> Command {
    let path = *PATHS.choose(rng).unwrap();
    let text = (path == CARD || rng.random_bool(0.85)).then(|| format!("own-{number:02}-"));
    Command::Release {
        edit: rng.random_bool(0.75).then_some((path, text)),
        // Now and then an earlier name, as when an old manifest is run again.
        tag: rng.random_bool(0.6).then(|| format!("v{}", if rng.random_bool(0.8) { number } else { 0 })),
        public: rng.random_bool(0.5).then(|| rng.random_bool(0.65)),
        gated: sometimes(rng, 0.2),
        overwrite: rng.random_bool(0.2),
        expose_history: rng.random_bool(0.25),
        one_file_a_commit: rng.random_bool(0.3),
    }
}

fn command(rng: &mut StdRng, number: usize) -> Command {
    match rng.random_range(0..20) {
        0..=9 => release(rng, number),
        10..=12 => Command::Relicense {
            tag: rng.random_bool(0.5).then(|| format!("v{number}")),
            to: ["mit", "isc"].choose(rng).unwrap(),
        },
        13..=16 => adopt(rng),
        17 => Command::Abandon,
        _ => Command::Delete,
    }
}

fn adopt(rng: &mut StdRng) -> Command {
    Command::Adopt { pull: rng.random_bool(0.7), publish: rng.random_bool(0.4), accept_tags: rng.random_bool(0.7) }
}

fn write(rng: &mut StdRng, number: usize) -> Edit {
    let place = *[Place::Main, Place::Main, Place::Main, Place::Branch, Place::PullRequest].choose(rng).unwrap();
    let path = match rng.random_range(0..20) {
        0 => "odd\\name.txt".to_owned(),
        1..=7 => format!("name-{number:02}-.txt"),
        _ => (*PATHS.choose(rng).unwrap()).to_owned(),
    };
    let secret = if rng.random_bool(0.2) { format!(" hf_{}", "aB3".repeat(12)) } else { String::new() };
    Edit::Write { place, path, text: format!("web-{number:02}-{secret}") }
}

fn edit(rng: &mut StdRng, number: usize, hub: &Snapshot) -> Edit {
    let tag = hub.tags.keys().choose(rng).cloned().unwrap_or_else(|| "v0".to_owned());
    match rng.random_range(0..24) {
        0..=7 => write(rng, number),
        8..=9 => hub.files.keys().filter(|path| *path != CARD).choose(rng).cloned().map_or(Edit::Squash, Edit::Remove),
        10 => Edit::MergePullRequest,
        11 => Edit::Tag(format!("web{number}")),
        12 => Edit::Tag(tag),
        13 => Edit::DeleteTag(tag),
        14 => Edit::Branch("v0".to_owned()),
        15 => Edit::DeleteBranch((*["v0", "work"].choose(rng).unwrap()).to_owned()),
        16..=17 => Edit::Public(hub.private),
        18..=19 => Edit::Gated(!hub.gated),
        20..=21 => Edit::Squash,
        22 => Edit::Purge,
        _ => Edit::DeleteRepo,
    }
}

impl Step {
    /// People react: most kills are followed by the same command, and many edits and refusals by an adoption.
    pub fn random(rng: &mut StdRng, number: usize, previous: Option<&(Self, Ending)>, hub: Option<&Snapshot>) -> Self {
        let run = |rng: &mut StdRng, signer, command| {
            let most_writes = if matches!(command, Command::Delete) { 2 } else { 8 };
            let kill_after = rng.random_bool(0.25).then(|| rng.random_range(0..most_writes));
            Self::Run { signer, command, kill_after, fresh_clone: rng.random_bool(0.1) }
        };
        let signer = rng.random_range(0..INTRUDER);
        match (previous, hub) {
            (Some((Self::Run { signer, command, .. }, Ending::Killed)), _) if rng.random_bool(0.6) => {
                run(rng, *signer, command.clone())
            }
            (Some((Self::Outside(Edit::DeleteTag(name)), _)), _) if rng.random_bool(0.3) => {
                Self::Outside(Edit::Branch(name.clone()))
            }
            (Some((Self::Outside(_), _)), _) if rng.random_bool(0.45) => {
                let command = adopt(rng);
                run(rng, signer, command)
            }
            (Some((Self::Run { signer, .. }, Ending::Refused(_))), _) if rng.random_bool(0.4) => {
                let command = adopt(rng);
                run(rng, *signer, command)
            }
            (Some((Self::Run { signer: INTRUDER, .. }, _)), _) => Self::RevokeIntruder,
            (_, None) if rng.random_bool(0.3) => Self::Outside(write(rng, number)),
            (_, None) => {
                let command = release(rng, number);
                run(rng, signer, command)
            }
            (_, Some(hub)) => match rng.random_range(0..100) {
                0..=31 => Self::Outside(edit(rng, number, hub)),
                32..=35 => Self::Rotate { signer, revoke_old: rng.random() },
                36..=37 => {
                    let command = adopt(rng);
                    run(rng, INTRUDER, command)
                }
                38 => {
                    let command = release(rng, number);
                    run(rng, INTRUDER, command)
                }
                _ => {
                    let command = command(rng, number);
                    run(rng, signer, command)
                }
            },
        }
    }

    pub fn name(&self) -> &'static str {
        match self {
            Self::Run { command: Command::Release { .. }, .. } => "release",
            Self::Run { command: Command::Relicense { .. }, .. } => "relicense",
            Self::Run { command: Command::Adopt { .. }, .. } => "adopt",
            Self::Run { command: Command::Abandon, .. } => "abandon",
            Self::Run { command: Command::Delete, .. } => "delete",
            Self::Outside(_) => "outside edit",
            Self::Rotate { .. } | Self::RevokeIntruder => "key change",
        }
    }
}
