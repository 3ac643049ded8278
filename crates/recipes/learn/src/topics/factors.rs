//! Two factorisations of a sparse matrix: its leading singular vectors, and from those, non-negative factors.

use burn::tensor::Distribution;
use docket_base::Result;
use rayon::prelude::*;

use super::select::greatest;
use crate::matrix::{Matrix, add_scaled, dot};
use crate::random::Random;
use crate::text::Sparse;

const POWER_STEPS: usize = 4;
const SPARE_DIRECTIONS: usize = 10;
/// Less than this share of a length is taken for rounding.
const ROUNDING_ERROR: f32 = 1e-3;
/// A sweep costs far less than the sparse product before it.
const SWEEPS: usize = 3;
const MOMENTUM: f32 = 0.7;

/// A matrix of recipes by terms, kept both ways so that every product is a row's own sum, in a fixed order.
pub struct SparseMatrix {
    pub rows: Vec<Sparse>,
    columns: Vec<Sparse>,
    squared_length: f64,
}

fn times(rows: &[Sparse], dense: &Matrix) -> Matrix {
    let mut product = Matrix::zeros(rows.len(), dense.columns);
    product.values.par_chunks_mut(dense.columns).zip(rows).for_each(|(sum, row)| sum.copy_from_slice(&dense.mix(row)));
    product
}

fn inner(one: &[f32], other: &[f32]) -> f64 {
    one.iter().zip(other).map(|(&one, &other)| f64::from(one) * f64::from(other)).sum()
}

fn column_lengths(matrix: &Matrix) -> Vec<f32> {
    let gram = matrix.gram();
    (0..matrix.columns).map(|column| gram[[column, column]].sqrt()).collect()
}

/// The right singular vectors of `matrix` as columns, each divided by its singular value to the given `power`.
fn axes(matrix: &Matrix, power: i32) -> Result<Matrix> {
    let scaled = matrix.gram().eigenvectors(matrix.columns, |value| value.max(0.0).sqrt())?;
    let values = column_lengths(&scaled);
    Ok(Matrix::from_fn(scaled.rows, scaled.columns, |row, column| {
        if values[column] > ROUNDING_ERROR * values[0] {
            scaled[[row, column]] / values[column].powi(1 + power)
        } else {
            0.0
        }
    }))
}

/// For each column, the squared length of the part that the others do not explain. Always above zero.
fn own_parts(matrix: &Matrix) -> Result<Vec<f32>> {
    let mut gram = matrix.gram();
    let size = matrix.columns;
    for at in 0..size {
        gram[[at, at]] += ROUNDING_ERROR * gram[[at, at]] + 1e-12;
    }
    let inverse = gram.solve(&Matrix::zeros(size, size).plus_diagonal(1.0))?;
    Ok((0..size).map(|at| 1.0 / inverse[[at, at]]).collect())
}

/// Coordinate descent towards the non-negative `weights` that minimise `weights·gram·weights / 2 − weights·target`.
pub fn descend(weights: &mut [f32], gram: &Matrix, target: &[f32], sweeps: usize) {
    let mut slopes = target.to_vec();
    for (row, &weight) in gram.each_row().zip(&*weights).filter(|(_, weight)| **weight > 0.0) {
        add_scaled(&mut slopes, -weight, row);
    }
    for _ in 0..sweeps {
        for (place, (row, weight)) in gram.each_row().zip(&mut *weights).enumerate() {
            // Most weights are zero and stay so, which is what makes a sweep cheap.
            if row[place] > 0.0 && (*weight > 0.0 || slopes[place] > 0.0) {
                let step = (slopes[place] / row[place]).max(-*weight);
                *weight += step;
                add_scaled(&mut slopes, -step, row);
            }
        }
    }
}

fn descend_each(factor: &mut Matrix, gram: &Matrix, targets: &Matrix) {
    let rows = factor.values.par_chunks_mut(gram.rows).zip(targets.values.par_chunks(gram.rows));
    rows.for_each(|(weights, target)| descend(weights, gram, target, SWEEPS));
}

impl SparseMatrix {
    pub fn new(rows: Vec<Sparse>, terms: usize) -> Self {
        let mut columns = vec![Sparse::new(); terms];
        for (number, row) in (0..).zip(&rows) {
            for &(term, weight) in row.iter() {
                columns[term as usize].push((number, weight));
            }
        }
        let squared_length = rows.iter().flatten().map(|&(_, weight)| f64::from(weight).powi(2)).sum();
        Self { rows, columns, squared_length }
    }

    /// As columns, by randomised subspace iteration. Those beyond the table's rank are zero.
    pub fn singular_vectors(&self, count: usize, rng: &mut Random) -> Result<Matrix> {
        let terms = self.columns.len();
        let normal = Distribution::Normal(0.0, 1.0);
        let mut basis = Matrix::random(terms, (count + SPARE_DIRECTIONS).min(terms), normal, rng);
        for _ in 0..POWER_STEPS {
            let recipes = times(&self.rows, &basis);
            let sharpened = times(&self.columns, &recipes.times(&axes(&recipes, 1)?));
            basis = sharpened.times(&axes(&sharpened, 1)?);
        }
        Ok(basis.times(&axes(&times(&self.rows, &basis), 0)?).first_columns(count))
    }

    /// NNDSVD: each singular vector's positive or negative part, whichever carries more of the table.
    fn first_loadings(&self, vectors: &Matrix) -> Matrix {
        let recipes = times(&self.rows, vectors);
        let part = |matrix: &Matrix, sign: f32| {
            column_lengths(&Matrix::from_fn(matrix.rows, matrix.columns, |row, at| (sign * matrix[[row, at]]).max(0.0)))
        };
        let [positive, negative] = [1.0, -1.0].map(|sign| [part(&recipes, sign), part(vectors, sign)]);
        Matrix::from_fn(vectors.rows, vectors.columns, |term, topic| {
            let is_positive = positive[0][topic] * positive[1][topic] >= negative[0][topic] * negative[1][topic];
            (if is_positive { vectors[[term, topic]] } else { -vectors[[term, topic]] }).max(0.0)
        })
    }

    /// `‖table − mixtures · loadingsᵀ‖ / ‖table‖`, without forming the product.
    pub fn relative_error(&self, mixtures: &Matrix, loadings: &Matrix) -> f64 {
        self.error_from(&mixtures.gram(), &times(&self.columns, mixtures), loadings)
    }

    fn error_from(&self, mixture_gram: &Matrix, targets: &Matrix, loadings: &Matrix) -> f64 {
        let explained =
            2.0 * inner(&targets.values, &loadings.values) - inner(&mixture_gram.values, &loadings.gram().values);
        (1.0 - explained / self.squared_length).max(0.0).sqrt()
    }
}

/// Non-negative factors of a table, by hierarchical alternating least squares with momentum.
pub struct Factors {
    /// Recipes by topics.
    pub mixtures: Matrix,
    /// Terms by topics.
    pub loadings: Matrix,
    /// Where the loadings are heading.
    ahead: Matrix,
    pub error: f64,
}

impl Factors {
    /// One topic for each of the singular `vectors`.
    pub fn new(table: &SparseMatrix, vectors: &Matrix) -> Self {
        let mixtures = Matrix::zeros(table.rows.len(), vectors.columns);
        let loadings = table.first_loadings(vectors);
        Self { mixtures, ahead: loadings.clone(), loadings, error: 1.0 }
    }

    pub fn improve(&mut self, table: &SparseMatrix) {
        descend_each(&mut self.mixtures, &self.ahead.gram(), &times(&table.rows, &self.ahead));
        let gram = self.mixtures.gram();
        let targets = times(&table.columns, &self.mixtures);
        descend_each(&mut self.ahead, &gram, &targets);
        let error = table.error_from(&gram, &targets, &self.ahead);
        // The start is not a step, and a step that overshot is not worth repeating.
        let momentum = if self.error < 1.0 && error < self.error { MOMENTUM } else { 0.0 };
        for (ahead, loading) in self.ahead.values.iter_mut().zip(&mut self.loadings.values) {
            let step = *ahead - *loading;
            *loading = *ahead;
            *ahead = (*ahead + momentum * step).max(0.0);
        }
        self.error = error;
    }

    /// Drops the topics for which the others can best make up, until `count` are left.
    pub fn keep(&mut self, count: usize) -> Result<()> {
        if count >= self.loadings.columns {
            return Ok(());
        }
        let in_recipes = own_parts(&self.mixtures)?;
        let in_terms = own_parts(&self.loadings)?;
        let kept = greatest(in_recipes.iter().zip(in_terms).map(|(one, other)| one * other), count);
        for factor in [&mut self.mixtures, &mut self.loadings, &mut self.ahead] {
            *factor = Matrix::from_fn(factor.rows, kept.len(), |row, at| factor[[row, kept[at].0]]);
        }
        Ok(())
    }

    /// The mixtures and loadings of the topics that are in use, commonest first, with loadings of length one.
    pub fn finish(self) -> [Matrix; 2] {
        let lengths = column_lengths(&self.loadings);
        let mut totals = vec![0.0; self.loadings.columns];
        for row in self.mixtures.each_row() {
            add_scaled(&mut totals, 1.0, row);
        }
        let use_of = |topic: usize| totals[topic] * lengths[topic];
        let mut order: Vec<_> = (0..lengths.len()).filter(|&topic| use_of(topic) > 0.0).collect();
        order.sort_by(|&one, &other| use_of(other).total_cmp(&use_of(one)));
        [(self.mixtures, 1), (self.loadings, -1)].map(|(factor, power)| {
            Matrix::from_fn(factor.rows, order.len(), |row, at| {
                factor[[row, order[at]]] * lengths[order[at]].powi(power)
            })
        })
    }
}

/// Of length one, unless it is zero.
pub fn unit(mut vector: Vec<f32>) -> Vec<f32> {
    let length = dot(&vector, &vector).sqrt().max(f32::MIN_POSITIVE);
    for value in vector.iter_mut() {
        *value /= length;
    }
    vector
}

#[test]
fn planted_topics_are_found_and_the_error_is_the_dense_one() {
    let planted = Matrix::from_fn(12, 3, |term, topic| f32::from(term / 4 == topic) * (1 + term % 4) as f32);
    let dense = Matrix::from_fn(40, 3, |recipe, topic| (recipe / (topic + 1) % 3) as f32).dots(&planted);
    let table = SparseMatrix::new(dense.each_row().map(|row| (0..).zip(row.iter().copied()).collect()).collect(), 12);
    let error_with = |topics: usize| {
        let vectors = table.singular_vectors(5, &mut crate::random::stream(1, [0; 3])).unwrap();
        let mut factors = Factors::new(&table, &vectors);
        for count in [5, topics] {
            factors.keep(count).unwrap();
            for _ in 0..60 {
                factors.improve(&table);
            }
        }
        let stated = factors.error;
        let [mixtures, loadings] = factors.finish();
        let gaps = mixtures.dots(&loadings).plus(-1.0, &dense).values;
        let error = (inner(&gaps, &gaps) / inner(&dense.values, &dense.values)).sqrt();
        assert!((error - stated).abs() < 2e-3 && mixtures.values.iter().chain(&loadings.values).all(|&it| it >= 0.0));
        (error, loadings.columns)
    };
    let [(too_few, _), (enough, found)] = [2, 4].map(error_with);
    assert!(too_few > 0.2 && enough < 2e-3 && found == 3, "{too_few}, {enough}, {found}");
}
