//! How many of a sample opened, and whether that is enough.

use statrs::distribution::{ContinuousCDF, Normal};

/// How many links of a sample opened.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Tally {
    /// The sample's size.
    pub n: u64,
    /// How many opened.
    pub successes: u64,
    /// Every link of the list was asked, so there is nothing to estimate.
    pub exact: bool,
}

impl Tally {
    /// The 95% Wilson interval of the share that open.
    pub fn wilson_95(self) -> [f64; 2] {
        let z = Normal::standard().inverse_cdf(0.975);
        let n = self.n as f64;
        let share = self.share();
        let centre = share + z * z / (2.0 * n);
        let reach = z * (share * (1.0 - share) / n + z * z / (4.0 * n * n)).sqrt();
        [centre - reach, centre + reach].map(|end| (end / (1.0 + z * z / n)).clamp(0.0, 1.0))
    }

    fn share(self) -> f64 {
        self.successes as f64 / self.n as f64
    }

    /// Whether at least `bound` of all the links open, with 95% confidence.
    pub fn passes(self, bound: f64) -> bool {
        bound <= if self.exact { self.share() } else { self.wilson_95()[0] }
    }

    /// The fewest successes that pass. `None` if the sample is too small for any count to.
    pub fn needed(self, bound: f64) -> Option<u64> {
        (0..=self.n).find(|&successes| Self { successes, ..self }.passes(bound))
    }

    /// What it takes to pass, in words.
    pub fn requirement(self, bound: f64) -> String {
        match self.needed(bound) {
            Some(needed) if self.exact => format!("a share of {bound} takes {needed} of {}", self.n),
            Some(needed) => format!("a lower bound of {bound} takes {needed} of {}", self.n),
            None => format!("a sample of {} is too small to show a lower bound of {bound}", self.n),
        }
    }
}

impl std::fmt::Display for Tally {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "{} of {} opened", self.successes, self.n)?;
        match self.wilson_95() {
            _ if self.exact => write!(formatter, " (every link; exact share {:.4})", self.share()),
            [low, high] => write!(formatter, " (Wilson 95% {low:.4}–{high:.4})"),
        }
    }
}

#[test]
fn intervals_are_those_that_the_reference_published() {
    let of_300 = |successes| Tally { n: 300, successes, exact: false };
    assert_eq!(of_300(298).to_string(), "298 of 300 opened (Wilson 95% 0.9760–0.9982)");
    assert_eq!(of_300(271).to_string(), "271 of 300 opened (Wilson 95% 0.8646–0.9318)");
    assert_eq!(of_300(0).needed(0.95), Some(293));
    assert_eq!([true, false].map(|exact| Tally { n: 20, successes: 0, exact }.needed(0.95)), [Some(19), None]);
}
