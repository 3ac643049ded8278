//! Percentile intervals from one set of draws that all series share, so that any two can be compared in pairs.

use rand::prelude::*;
use rayon::prelude::*;

use crate::matrix::Matrix;
use crate::random::Random;
use crate::statistics::{Gain, mean, quantile};

const RESAMPLES: usize = 10_000;
/// Resamples in one matrix product.
const AT_ONCE: usize = 100;

/// A series' mean, and its mean in each resample.
pub struct Resampled {
    pub mean: f64,
    means: Vec<f64>,
}

fn interval(values: &[f64]) -> [f64; 2] {
    [0.025, 0.975].map(|share| quantile(values, share))
}

impl Resampled {
    /// `series` is not empty, and each has a value for each of the same cases.
    pub fn together(series: &[Vec<f64>]) -> Vec<Self> {
        let cases = series[0].len();
        let values = Matrix::from_fn(cases, series.len(), |case, column| series[column][case] as f32);
        let resample = |seed: usize| {
            let mut rng = Random::seed_from_u64(seed as u64);
            let mut draws = Matrix::zeros(AT_ONCE, cases);
            for counts in draws.each_row_mut() {
                for _ in 0..cases {
                    counts[rng.random_range(0..cases)] += 1.0;
                }
            }
            draws.times(&values)
        };
        let sums: Vec<_> = (0..RESAMPLES / AT_ONCE).into_par_iter().map(resample).collect();
        let means = |column: usize| {
            sums.iter().flat_map(Matrix::each_row).map(move |row| f64::from(row[column]) / cases as f64)
        };
        series
            .iter()
            .enumerate()
            .map(|(column, values)| Self { mean: mean(values), means: means(column).collect() })
            .collect()
    }

    pub fn interval(&self) -> [f64; 2] {
        interval(&self.means)
    }

    pub fn over(&self, other: &Self) -> Gain {
        let gaps: Vec<_> = self.means.iter().zip(&other.means).map(|(own, other)| own - other).collect();
        Gain { mean: self.mean - other.mean, interval_95: interval(&gaps) }
    }
}

#[test]
fn pairing_shows_a_gain_that_separate_intervals_hide() {
    let hits = |count: usize| (0..400).map(|case| f64::from(case < count)).collect();
    let all = Resampled::together(&[hits(200), hits(210)]);
    // The normal approximation gives 0.5 ± 0.049.
    let [low, high] = all[0].interval();
    assert!((low - 0.451).abs() < 0.004 && (high - 0.549).abs() < 0.004, "{low} to {high}");
    assert!(all[1].interval()[0] < all[0].mean && all[1].over(&all[0]).is_established());
}
