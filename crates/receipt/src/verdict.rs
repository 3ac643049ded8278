//! The one step from outcomes to a verdict and an exit code.

use docket_base::Exit;
use schemars::JsonSchema;
use serde::Serialize;

use crate::Outcome;

/// Who chose the keys that a verdict rests on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum KeyChoice {
    /// The person who checks.
    Pinned,
    /// The thing that is checked.
    Unpinned,
}

/// How a release, an audit or a verification ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Verdict {
    /// Every check was made and held.
    Verified,
    /// The same, under keys that anyone could have made.
    SelfConsistent,
    /// Nothing failed, but a check could not be made.
    Incomplete,
    /// A check failed.
    Failed,
}

impl Verdict {
    /// `outcomes` are those of every check that the command was to make. A failure outranks an unmade check.
    pub fn of(outcomes: impl IntoIterator<Item = Outcome>, keys: KeyChoice) -> Self {
        let outcomes = Vec::from_iter(outcomes);
        if outcomes.contains(&Outcome::Failed) {
            Self::Failed
        } else if outcomes.contains(&Outcome::NotChecked) {
            Self::Incomplete
        } else if keys == KeyChoice::Pinned {
            Self::Verified
        } else {
            Self::SelfConsistent
        }
    }

    /// How the command then ends.
    pub fn exit(self) -> Exit {
        match self {
            Self::Verified | Self::SelfConsistent => Exit::Done,
            Self::Incomplete => Exit::Unfinished,
            Self::Failed => Exit::Refused,
        }
    }
}

#[test]
fn only_checks_that_all_held_under_pinned_keys_are_verified() {
    use Outcome::{Failed, NotChecked, Passed};
    for (outcomes, keys, verdict, code) in [
        (&[Passed, Passed][..], KeyChoice::Pinned, Verdict::Verified, 0),
        (&[Passed], KeyChoice::Unpinned, Verdict::SelfConsistent, 0),
        (&[Passed, NotChecked], KeyChoice::Pinned, Verdict::Incomplete, 3),
        (&[NotChecked, Failed, Passed], KeyChoice::Pinned, Verdict::Failed, 1),
    ] {
        let found = Verdict::of(outcomes.iter().copied(), keys);
        assert_eq!((found, found.exit().code()), (verdict, code));
    }
}
