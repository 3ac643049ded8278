//! The release and audit half, through the `docket` binary and a Hub on loopback.

mod adopt;
mod audit;
mod crashes;
mod delete;
mod formats;
mod gate;
mod keys;
mod publish;
mod relicense;
mod rig;
