//! Random sequences of docket's commands and outside edits, with an oracle that judges every step.
//!
//! `DOCKET_SEEDS=FROM..TO` runs other sequences than the quick set. A failure prints its seed and its steps.

mod oracle;
mod snapshot;
mod steps;
mod website;
mod world;

use std::collections::BTreeMap;
use std::io::Write;
use std::ops::Range;

use rand::prelude::*;

use crate::oracle::Oracle;
use crate::steps::Step;
use crate::world::{Servers, World};

const QUICK_SET: Range<u64> = 0..80;
const STEPS: usize = 12;

fn seeds() -> Range<u64> {
    let Ok(typed) = std::env::var("DOCKET_SEEDS") else { return QUICK_SET };
    let (from, to) = typed.split_once("..").expect("DOCKET_SEEDS is FROM..TO");
    from.parse().unwrap()..to.parse().unwrap()
}

/// Adds to `counts` how each step and audit ended.
fn run_sequence(servers: &Servers, seed: u64, counts: &mut BTreeMap<String, usize>) -> Result<(), String> {
    let mut rng = StdRng::seed_from_u64(seed);
    let mut world = World::new(servers, seed);
    let mut oracle = Oracle::new(&world);
    let mut trace = format!("seed {seed}");
    let mut previous = None;
    for number in 0..STEPS {
        let step = Step::random(&mut rng, number, previous.as_ref(), world.hub.as_ref());
        let ending = world.take(&step);
        trace += &format!("\n  {step:?}: {ending:?}");
        *counts.entry(format!("{}: {}", step.name(), ending.name())).or_default() += 1;
        let audit = world.audit(oracle.has_seen_a_purge());
        *counts.entry(format!("audit: {}", audit.verdict)).or_default() += 1;
        oracle.judge(&world, &step, &ending, audit.verdict.to_string() == "verified").map_err(|violation| {
            format!("{trace}\n{violation}\naudit: {:?} {:?}", audit.findings, audit.not_checked)
        })?;
        previous = Some((step, ending));
    }
    Ok(())
}

#[test]
fn verdicts_are_true_nothing_leaks_and_no_work_is_lost() {
    let servers = Servers::start();
    let mut counts = BTreeMap::new();
    let mut failures = 0;
    for seed in seeds() {
        if let Err(failure) = run_sequence(&servers, seed, &mut counts) {
            writeln!(std::io::stderr(), "{failure}\n").unwrap();
            failures += 1;
        }
    }
    if seeds() != QUICK_SET {
        writeln!(std::io::stderr(), "{counts:#?}").unwrap();
    }
    assert_eq!(failures, 0, "sequences that broke a rule");
    // Refusing everything would break no rule. The replay of a few seeds need not show every ending.
    if seeds().count() >= QUICK_SET.count() {
        assert_every_ending_occurred(&counts);
    }
}

fn assert_every_ending_occurred(counts: &BTreeMap<String, usize>) {
    let commands = ["release", "relicense", "adopt", "delete"];
    let endings = commands.iter().flat_map(|command| ["done", "killed"].map(|ending| format!("{command}: {ending}")));
    for expected in endings.chain(["audit: verified", "audit: failed", "release: refused"].map(String::from)) {
        assert!(counts.contains_key(&expected), "no sequence had {expected}");
    }
}
