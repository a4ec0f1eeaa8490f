//! The weighted Gram product Σ wᵢzᵢzᵢᵀ with z = (x, 1): the costly part of a Newton step.
//!
//! Only one triangle is computed. Rows of weight zero cost nothing, so a sampled product is this
//! one with most weights zeroed.

use faer::linalg::matmul::triangular::BlockStructure::{Rectangular, TriangularLower};
use faer::linalg::matmul::triangular::matmul;
use faer::{Accum, MatMut, MatRef, Par};
use ndarray::Array2;

use super::panels::{MAX_LANES, Precision, TILE, add_dense};
use super::simd::dispatch;

use super::{Matrix, Row, parallel};

impl Matrix<'_> {
    /// Σ wᵢzᵢzᵢᵀ, where zᵢ is row i followed by a one. Weights below zero count as zero.
    pub(crate) fn gram(&self, weights: &[f64]) -> Array2<f64> {
        self.gram_in::<f64>(weights)
    }

    /// [`Self::gram`] to about six digits, in half the time if the rows are dense.
    pub(crate) fn rough_gram(&self, weights: &[f64]) -> Array2<f64> {
        self.gram_in::<f32>(weights)
    }

    fn gram_in<P: Precision>(&self, weights: &[f64]) -> Array2<f64> {
        let side = self.columns() + 1;
        let stride = side.next_multiple_of(MAX_LANES);
        let used = weights.iter().filter(|&&weight| weight > 0.0).count();
        let work = used * self.gram_work_per_row();
        let step = parallel::part_rows(self.rows(), work, stride * stride);
        let lower = parallel::sum(parallel::map(parallel::ranges(0..self.rows(), step), |rows| {
            let Some(x) = self.as_dense() else {
                let mut lower = vec![0.0; side * stride];
                rows.for_each(|i| add_sparse(self.row(i), side, weights[i], &mut lower));
                return lower;
            };
            let mut lower = vec![P::narrow(0.0); side.next_multiple_of(TILE) * stride];
            dispatch!(|isa| add_dense(isa, x, side, rows, weights, &mut lower));
            lower.into_iter().map(P::into).collect()
        }));
        let mut gram = vec![0.0; side * side];
        for (i, line) in lower.chunks(stride).take(side).enumerate() {
            gram[i * side..][..=i].copy_from_slice(&line[..=i]);
            gram[i..].iter_mut().step_by(side).zip(&line[..i]).for_each(|(to, from)| *to = *from);
        }
        Array2::from_shape_vec((side, side), gram).unwrap_or_default()
    }

    /// XXᵀ, or for sparse rows X·f(X)ᵀ with a linear `f` applied to each row.
    pub(crate) fn row_products(&self, f: impl Fn(Vec<f64>) -> Vec<f64>) -> Array2<f64> {
        let (rows, columns) = (self.rows(), self.columns());
        let Some(x) = self.as_dense() else {
            let mut products = Array2::zeros((rows, rows));
            for (row, mut line) in self.iter().zip(products.rows_mut()) {
                let mut dense = vec![0.0; columns];
                row.for_each(|j, value| dense[j] = value);
                line.assign(&ndarray::aview1(&self.product(&f(dense))));
            }
            return products;
        };
        let x = MatRef::from_row_major_slice(x, rows, columns);
        let step = parallel::part_rows(columns, rows * rows * columns / 8, rows * rows);
        let lower = parallel::sum(parallel::map(parallel::ranges(0..columns, step), |part| {
            let (mut lower, x) = (vec![0.0; rows * rows], x.subcols(part.start, part.len()));
            let out = MatMut::from_column_major_slice_mut(&mut lower, rows, rows);
            matmul(
                out,
                TriangularLower,
                Accum::Replace,
                x,
                Rectangular,
                x.transpose(),
                Rectangular,
                1.0,
                Par::Seq,
            );
            lower
        }));
        Array2::from_shape_fn((rows, rows), |(i, j)| lower[i.min(j) * rows + i.max(j)])
    }

    /// What a row adds to the time of [`Self::gram`], in multiply-adds of a matrix-vector product.
    pub(crate) fn gram_work_per_row(&self) -> usize {
        let entries = self.entries() / self.rows().max(1) + 1;
        match self.as_dense() {
            Some(_) => entries * (entries + 32) / 8,
            None => entries * entries * 2,
        }
    }
}

fn add_sparse(row: Row, side: usize, weight: f64, lower: &mut [f64]) {
    let (Row::Sparse(columns, values), true) = (row, weight > 0.0) else {
        return;
    };
    let stride = side.next_multiple_of(MAX_LANES);
    let ones = (side - 1) * stride;
    for (k, (&column, value)) in columns.iter().zip(values).enumerate() {
        let (line, factor) = (&mut lower[column as usize * stride..], weight * value);
        for (&other, value) in columns[..=k].iter().zip(values) {
            line[other as usize] += factor * value;
        }
        lower[ones + column as usize] += factor;
    }
    lower[ones + side - 1] += weight;
}
