//! The models that have a closed form.

use docket_base::Result;
use docket_corpus::Chemistry;

use super::graph::Graph;
use crate::matrix::{Matrix, product};

/// How much each ingredient in a context speaks for each other.
pub fn ease(graph: &Graph, ridge: f32) -> Result<Matrix> {
    let size = graph.size();
    let inverse = graph.counts.clone().plus_diagonal(ridge).solve(&Matrix::zeros(size, size).plus_diagonal(1.0))?;
    Ok(Matrix::from_fn(size, size, |from, to| if from == to { 0.0 } else { -inverse[[from, to]] / inverse[[to, to]] }))
}

pub fn ease_vectors(weights: &Matrix, dimension: usize) -> Result<Matrix> {
    let symmetric = Matrix::from_fn(weights.rows, weights.rows, |a, b| (weights[[a, b]] + weights[[b, a]]) / 2.0);
    symmetric.eigenvectors(dimension, |value| value.max(0.0).sqrt())
}

/// A symmetric matrix's singular values are the sizes of its eigenvalues.
pub fn svd_ppmi(graph: &Graph, dimension: usize) -> Result<Matrix> {
    let counts = graph.edge_counts();
    let sums = counts.row_sums();
    let total: f32 = sums.iter().sum();
    let ppmi = |a: usize, b: usize| match counts[[a, b]] {
        0.0 => 0.0,
        count => (count * total / (sums[a] * sums[b])).ln().max(0.0),
    };
    Matrix::from_fn(graph.size(), graph.size(), ppmi).eigenvectors(dimension, |value| value.abs().sqrt())
}

/// Smoothing an eigenvector twice multiplies it by its eigenvalue's square.
pub fn sgc(graph: &Graph, dimension: usize) -> Result<Matrix> {
    graph.smoothing().eigenvectors(dimension, |value| value.abs().powf(2.5))
}

/// A row for each of `size` ingredients, in which rarer compounds weigh more.
pub fn compound_profiles(chemistry: &Chemistry, size: usize) -> Matrix {
    let mut holders = Matrix::zeros(chemistry.compounds.len(), size);
    for (ingredient, compound) in chemistry.pairs() {
        holders[[compound, ingredient]] = 1.0;
    }
    let weights: Vec<_> = holders.row_sums().iter().map(|count| (size as f32 / count).ln_1p()).collect();
    Matrix::from_fn(size, holders.rows, |ingredient, compound| holders[[compound, ingredient]] * weights[compound])
}

/// The eigenvalues of `M·Mᵀ` are the squares of `M`'s singular values.
pub fn chem_svd(chemistry: &Chemistry, size: usize, dimension: usize) -> Result<Matrix> {
    let profiles = compound_profiles(chemistry, size);
    profiles.dots(&profiles).eigenvectors(dimension.min(profiles.columns), |value| value.max(0.0).powf(0.25))
}

/// Two tables side by side, reduced to their principal components.
pub fn concat(one: Matrix, other: Matrix, dimension: usize) -> Result<Matrix> {
    let joined = one.unit().beside(&other.unit()).centred();
    let axes = joined.gram().eigenvectors(dimension, |value| value.max(0.0).sqrt())?;
    let unit_axes = Matrix::of(axes.tensor().transpose()).unit();
    Ok(joined.dots(&unit_axes))
}

/// `base`, beside the part of `other` that it does not explain.
pub fn residual(base: Matrix, other: Matrix, ridge: f32, dimension: usize) -> Result<Matrix> {
    let base = base.unit();
    let other = other.unit();
    let explained = regress(&base, &other, ridge)?;
    concat(base, other.plus(-1.0, &explained), dimension)
}

/// The fitted values of a ridge regression whose intercept is not penalised.
pub fn regress(inputs: &Matrix, targets: &Matrix, ridge: f32) -> Result<Matrix> {
    let inputs = inputs.centred();
    let slopes = inputs.gram().plus_diagonal(ridge).solve(&product(inputs.tensor().transpose(), targets.tensor()))?;
    Ok(Matrix::of(inputs.times(&slopes).tensor() + targets.tensor().mean_dim(0)))
}

#[test]
fn ridge_shrinks_the_slope_and_not_the_intercept() {
    let inputs = Matrix::from_fn(3, 1, |row, _| row as f32 + 4.0);
    let targets = Matrix::from_fn(3, 1, |row, _| 2.0 * row as f32 + 8.0);
    let fitted = regress(&inputs, &targets, 2.0).unwrap();
    assert_eq!(fitted.values.len(), 3);
    assert!(fitted.values.iter().zip([9.0, 10.0, 11.0]).all(|(fitted, wanted)| (fitted - wanted).abs() < 1e-5));
}
