//! The release and audit half, through the `docket` binary and a Hub on loopback.

mod access;
mod adopt;
#[path = "../common/answers.rs"]
mod answers;
mod audit;
mod crashes;
mod delete;
mod downloads;
mod exposure;
mod formats;
mod gate;
#[cfg(unix)]
mod interrupts;
mod keys;
#[cfg(target_os = "linux")]
mod limits;
mod publish;
mod relicense;
mod rig;
mod stale;
mod verdicts;
