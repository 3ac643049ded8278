//! Whether one method really beats another on the same cases.

use rand::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use statrs::statistics::{Data, OrderStatistics};

use crate::random::Random;

const RESAMPLES: usize = 2000;

/// Zero for no values.
pub fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len().max(1) as f64
}

pub fn quantile(values: &[f64], share: f64) -> f64 {
    if values.is_empty() { 0.0 } else { Data::new(values.to_vec()).quantile(share) }
}

/// A mean difference, with its 95% percentile interval from a paired bootstrap.
#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Gain {
    pub mean: f64,
    pub interval_95: [f64; 2],
}

impl Gain {
    pub fn of(challenger: &[f64], holder: &[f64]) -> Self {
        let gaps: Vec<f64> = challenger.iter().zip(holder).map(|(challenger, holder)| challenger - holder).collect();
        let mut rng = Random::seed_from_u64(0);
        let resample = |_| mean(&(0..gaps.len()).map(|_| gaps[rng.random_range(0..gaps.len())]).collect::<Vec<_>>());
        let means: Vec<f64> = (0..RESAMPLES).map(resample).collect();
        Self { mean: mean(&gaps), interval_95: [0.025, 0.975].map(|share| quantile(&means, share)) }
    }

    pub fn is_established(&self) -> bool {
        self.interval_95[0] > 0.0
    }
}

#[test]
fn a_gain_counts_only_when_its_interval_clears_zero() {
    let wins = |count: usize| Gain::of(&(0..400).map(|case| f64::from(case < count)).collect::<Vec<_>>(), &[0.5; 400]);
    // The normal approximation gives 0.1 ± 0.048.
    let [low, high] = wins(240).interval_95;
    assert!((low - 0.052).abs() < 0.005 && (high - 0.148).abs() < 0.005, "{low} to {high}");
    assert!(wins(240).is_established() && !wins(210).is_established() && !Gain::of(&[], &[]).is_established());
}
