//! Dense matrices on the host. burn multiplies them, and nalgebra decomposes them.

use std::ops::{Index, IndexMut};

use burn::prelude::*;
use burn::tensor::Distribution;
use docket_base::{Error, Result};
use docket_search::widest;
use nalgebra::DMatrix;

use crate::layers::{floats, to_host};
use crate::random::Random;

/// Row by row, with at least one column.
#[derive(Clone, Debug, PartialEq)]
pub struct Matrix {
    pub rows: usize,
    pub columns: usize,
    pub values: Vec<f32>,
}

impl Index<[usize; 2]> for Matrix {
    type Output = f32;

    fn index(&self, [row, column]: [usize; 2]) -> &f32 {
        &self.values[row * self.columns + column]
    }
}

impl IndexMut<[usize; 2]> for Matrix {
    fn index_mut(&mut self, [row, column]: [usize; 2]) -> &mut f32 {
        &mut self.values[row * self.columns + column]
    }
}

pub fn dot(one: &[f32], other: &[f32]) -> f32 {
    one.iter().zip(other).map(|(one, other)| one * other).sum()
}

#[inline(always)]
pub fn add_scaled(sum: &mut [f32], scale: f32, term: &[f32]) {
    sum.iter_mut().zip(term).for_each(|(sum, term)| *sum += scale * term);
}

pub fn diverged() -> Error {
    Error::unfinished("the fit did not stay finite", "lower learning_rate, or raise ridge")
}

/// `one · other`.
pub fn product(one: Tensor<2>, other: Tensor<2>) -> Matrix {
    Matrix::of(one.matmul(other))
}

impl Matrix {
    pub fn zeros(rows: usize, columns: usize) -> Self {
        Self { rows, columns, values: vec![0.0; rows * columns] }
    }

    pub fn from_fn(rows: usize, columns: usize, value: impl Fn(usize, usize) -> f32) -> Self {
        let mut matrix = Self::zeros(rows, columns);
        for (row, values) in matrix.each_row_mut().enumerate() {
            values.iter_mut().enumerate().for_each(|(column, place)| *place = value(row, column));
        }
        matrix
    }

    pub fn random(rows: usize, columns: usize, distribution: Distribution, rng: &mut Random) -> Self {
        Self::of(Tensor::from_data(
            TensorData::random::<f32, _, _>([rows, columns], distribution, rng),
            &Device::flex(),
        ))
    }

    pub fn of(tensor: Tensor<2>) -> Self {
        let [rows, columns] = tensor.dims();
        Self { rows, columns, values: to_host(tensor).expect("the tensor is on the CPU") }
    }

    pub fn tensor(&self) -> Tensor<2> {
        floats(self.values.clone(), [self.rows, self.columns], &Device::flex())
    }

    pub fn row(&self, row: usize) -> &[f32] {
        &self.values[row * self.columns..][..self.columns]
    }

    pub fn column(&self, column: usize) -> impl Iterator<Item = f32> {
        self.each_row().map(move |row| row[column])
    }

    /// No more than it has.
    pub fn first_columns(&self, count: usize) -> Self {
        Self::from_fn(self.rows, count.min(self.columns), |row, column| self[[row, column]])
    }

    /// A sparse row of ids and weights, times this.
    pub fn mix(&self, row: &[(u32, f32)]) -> Vec<f32> {
        let mut sum = vec![0.0; self.columns];
        widest(
            #[inline(always)]
            || {
                for &(id, weight) in row {
                    add_scaled(&mut sum, weight, self.row(id as usize));
                }
            },
        );
        sum
    }

    pub fn each_row(&self) -> std::slice::Chunks<'_, f32> {
        self.values.chunks(self.columns)
    }

    pub fn each_row_mut(&mut self) -> std::slice::ChunksMut<'_, f32> {
        self.values.chunks_mut(self.columns)
    }

    pub fn select(&self, rows: impl IntoIterator<Item = usize>) -> Self {
        let mut values = Vec::new();
        rows.into_iter().for_each(|row| values.extend_from_slice(self.row(row)));
        Self { rows: values.len() / self.columns, columns: self.columns, values }
    }

    pub fn row_sums(&self) -> Vec<f32> {
        self.each_row().map(|row| row.iter().map(|&value| f64::from(value)).sum::<f64>() as f32).collect()
    }

    pub fn is_finite(&self) -> bool {
        self.values.iter().all(|value| value.is_finite())
    }

    pub fn times(&self, other: &Self) -> Self {
        product(self.tensor(), other.tensor())
    }

    /// `selfᵀ · self`.
    pub fn gram(&self) -> Self {
        let tensor = self.tensor();
        product(tensor.clone().transpose(), tensor)
    }

    /// The dot product of each row with each of `other`'s.
    pub fn dots(&self, other: &Self) -> Self {
        product(self.tensor(), other.tensor().transpose())
    }

    pub fn plus(mut self, scale: f32, other: &Self) -> Self {
        add_scaled(&mut self.values, scale, &other.values);
        self
    }

    pub fn plus_diagonal(mut self, value: f32) -> Self {
        (0..self.rows).for_each(|row| self[[row, row]] += value);
        self
    }

    pub fn beside(&self, other: &Self) -> Self {
        Self::of(Tensor::cat(vec![self.tensor(), other.tensor()], 1))
    }

    /// Rows of length one. A row of zeros stays so.
    pub fn unit(mut self) -> Self {
        for row in self.each_row_mut() {
            let length = row.iter().map(|&value| f64::from(value).powi(2)).sum::<f64>().sqrt().max(f64::MIN_POSITIVE);
            row.iter_mut().for_each(|value| *value = (f64::from(*value) / length) as f32);
        }
        self
    }

    /// Less the mean row.
    pub fn centred(&self) -> Self {
        Self::of(self.tensor() - self.tensor().mean_dim(0))
    }

    fn precise(&self) -> DMatrix<f64> {
        DMatrix::from_row_iterator(self.rows, self.columns, self.values.iter().map(|&value| value.into()))
    }

    /// `self⁻¹ · right`, for a positive definite matrix.
    pub fn solve(&self, right: &Self) -> Result<Self> {
        let solved = self.precise().cholesky().ok_or_else(diverged)?.solve(&right.precise());
        Ok(Self::from_fn(right.rows, right.columns, |row, column| solved[(row, column)] as f32))
    }

    /// Of a symmetric matrix: as columns, the `count` eigenvectors of greatest `weight`, each scaled by it.
    pub fn eigenvectors(&self, count: usize, weight: impl Fn(f64) -> f64) -> Result<Self> {
        if !self.is_finite() {
            return Err(diverged());
        }
        // The iteration's test is relative, and stalls on the many eigenvalues near zero unless they are moved.
        let size = self.rows;
        let matrix = self.precise();
        let shift = 2.0 * matrix.norm() + 1.0;
        let eigen = (matrix + DMatrix::identity(size, size) * shift).symmetric_eigen();
        let mut order: Vec<_> = eigen.eigenvalues.iter().map(|value| weight(value - shift)).enumerate().collect();
        order.sort_by(|one, other| other.1.total_cmp(&one.1));
        // Rounding would give an empty row a direction.
        let empty: Vec<_> = self.each_row().map(|row| row.iter().all(|&value| value == 0.0)).collect();
        Ok(Self::from_fn(size, count.min(size), |row, column| {
            let (index, weight) = order[column];
            if empty[row] { 0.0 } else { (eigen.eigenvectors[(row, index)] * weight) as f32 }
        }))
    }
}

#[test]
fn eigenvectors_rebuild_their_matrix_and_solving_undoes_a_product() {
    let factors =
        Matrix::from_fn(
            9,
            3,
            |row, column| if row == 4 { 0.0 } else { ((row * row + column * (row + 1)) % 7) as f32 - 3.0 },
        );
    let is_near = |one: Matrix, other: &Matrix| one.plus(-1.0, other).values.iter().all(|gap| gap.abs() < 1e-3);
    let square = factors.dots(&factors);
    let found = square.eigenvectors(3, |value| value.max(0.0).sqrt()).unwrap();
    assert!(is_near(found.dots(&found), &square) && found.row(4) == [0.0; 3]);
    let definite = square.plus_diagonal(1.0);
    assert!(is_near(definite.solve(&definite.times(&factors)).unwrap(), &factors));
}
