//! Implicit alternating least squares on the matrix of records and ingredients.

use burn::tensor::Distribution;
use docket_base::{Result, progress};
use docket_search::Ingredient;
use rand::prelude::*;
use rayon::prelude::*;

use crate::matrix::{Matrix, add_scaled};
use crate::random::Random;

const MOST_RECORDS: usize = 400_000;
/// An ingredient that is present counts this much more than one that is absent.
const CONFIDENCE: f32 = 40.0;

pub fn ials(
    records: &[&[Ingredient]],
    size: usize,
    dimension: usize,
    sweeps: usize,
    ridge: f32,
    rng: &mut Random,
) -> Result<Matrix> {
    let ids = |record: &&[Ingredient]| record.iter().map(|&id| usize::from(id)).collect();
    let records: Vec<Vec<usize>> = records.sample(rng, MOST_RECORDS).map(ids).collect();
    let mut holders = vec![Vec::new(); size];
    for (row, record) in records.iter().enumerate() {
        for &id in record.iter() {
            holders[id].push(row);
        }
    }
    let mut ingredients = Matrix::random(size, dimension, Distribution::Normal(0.0, 0.01), rng);
    for _ in progress::steps("ials", sweeps as u64).wrap_iter(0..sweeps) {
        ingredients = fit_long(&holders, &fit_short(&records, &ingredients, ridge)?, ridge)?;
    }
    Ok(ingredients)
}

fn stack(rows: Vec<Vec<f32>>, columns: usize) -> Matrix {
    Matrix { rows: rows.len(), columns, values: rows.concat() }
}

/// The best factors for each list of rows of `fixed`, by the normal equations.
fn fit_long(lists: &[Vec<usize>], fixed: &Matrix, ridge: f32) -> Result<Matrix> {
    let shared = fixed.gram().plus_diagonal(ridge);
    let fit = |list: &Vec<usize>| {
        let mut sum = Matrix::zeros(fixed.columns, 1);
        if list.is_empty() {
            return Ok(sum.values);
        }
        let present = fixed.select(list.iter().copied());
        for row in present.each_row() {
            add_scaled(&mut sum.values, 1.0 + CONFIDENCE, row);
        }
        Ok(shared.clone().plus(CONFIDENCE, &present.gram()).solve(&sum)?.values)
    };
    Ok(stack(lists.par_iter().map(fit).collect::<Result<_>>()?, fixed.columns))
}

/// The same for short lists. By Woodbury's identity, each needs a system only as large as the list.
fn fit_short(lists: &[Vec<usize>], fixed: &Matrix, ridge: f32) -> Result<Matrix> {
    let identity = Matrix::zeros(fixed.columns, fixed.columns).plus_diagonal(1.0);
    let whitened = fixed.times(&fixed.gram().plus_diagonal(ridge).solve(&identity)?);
    let kernel = whitened.dots(fixed);
    let fit = |list: &Vec<usize>| {
        let system = Matrix::from_fn(list.len(), list.len(), |a, b| CONFIDENCE * kernel[[list[a], list[b]]]);
        let shares = system.plus_diagonal(1.0).solve(&Matrix::from_fn(list.len(), 1, |_, _| 1.0 + CONFIDENCE))?;
        let mut factors = vec![0.0; fixed.columns];
        for (&row, share) in list.iter().zip(shares.values) {
            add_scaled(&mut factors, share, whitened.row(row));
        }
        Ok(factors)
    };
    Ok(stack(lists.par_iter().map(fit).collect::<Result<_>>()?, fixed.columns))
}

#[test]
fn the_shortcut_solves_the_normal_equations() {
    let fixed = Matrix::random(12, 5, Distribution::Normal(0.0, 1.0), &mut Random::seed_from_u64(2));
    let lists = [vec![3], vec![0, 4, 11], (1..9).collect()];
    let short = fit_short(&lists, &fixed, 0.05).unwrap();
    let long = fit_long(&lists, &fixed, 0.05).unwrap();
    assert_eq!(short.values.len(), long.values.len());
    assert!(long.values.iter().any(|value| value.abs() > 0.1));
    assert!(short.plus(-1.0, &long).values.iter().all(|gap| gap.abs() < 1e-3));
}
