//! Eigenvalues of symmetric matrices, and the small dense algebra that goes with them.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt;
use faer::linalg::matmul::matmul;
use faer::{Accum, MatMut, MatRef, Par, Side};
use nalgebra::DMatrix;
use ndarray::{Array2, ArrayView2};

use super::vector::{add_scaled, dot, length, scale};
use crate::error::{CostError, Result};

/// Up to this side nalgebra's solver is the faster one, and past it faer's.
const SMALL_SIDE: usize = 52;

/// A symmetric matrix as its eigenvalues and eigenvectors.
pub(crate) struct Eigen {
    /// In rising order.
    pub values: Vec<f64>,
    /// One row of unit length for each value.
    pub vectors: Array2<f64>,
}

impl Eigen {
    /// Decomposes a finite, symmetric `matrix`.
    pub fn new(matrix: ArrayView2<f64>) -> Result<Self> {
        let side = matrix.nrows();
        // Both solvers have absolute thresholds, so they are given entries of order one.
        let unit = matrix.fold(0.0, |top: f64, entry| top.max(entry.abs()));
        if unit == 0.0 {
            return Ok(Self { values: vec![0.0; side], vectors: Array2::eye(side) });
        }
        let scaled = DMatrix::from_iterator(side, side, matrix.iter().map(|entry| entry / unit));
        let found = if side <= SMALL_SIDE { by_nalgebra(scaled) } else { by_faer(&scaled) };
        let mut eigen = found.ok_or(CostError::Eigenvalues { side })?;
        scale(&mut eigen.values, unit);
        Ok(eigen)
    }

    /// The size up to which an eigenvalue cannot be told from zero.
    pub fn rounding(&self) -> f64 {
        (self.values.len() + 16) as f64 * f64::EPSILON * super::vector::largest(&self.values)
    }

    /// The eigenvector of `values[k]`.
    pub fn vector(&self, k: usize) -> Vec<f64> {
        self.vectors.row(k).to_vec()
    }
}

fn by_nalgebra(matrix: DMatrix<f64>) -> Option<Eigen> {
    let side = matrix.nrows();
    let found = matrix.try_symmetric_eigen(f64::EPSILON, 1000 * side)?;
    let mut order: Vec<usize> = (0..side).collect();
    order.sort_by(|&a, &b| found.eigenvalues[a].total_cmp(&found.eigenvalues[b]));
    Some(Eigen {
        values: order.iter().map(|&k| found.eigenvalues[k]).collect(),
        vectors: Array2::from_shape_fn((side, side), |(k, j)| found.eigenvectors[(j, order[k])]),
    })
}

fn by_faer(matrix: &DMatrix<f64>) -> Option<Eigen> {
    let side = matrix.nrows();
    let view = MatRef::from_column_major_slice(matrix.as_slice(), side, side);
    let found = view.self_adjoint_eigen(Side::Lower).ok()?;
    let vectors = found.U();
    Some(Eigen {
        values: found.S().column_vector().iter().copied().collect(),
        vectors: Array2::from_shape_fn((side, side), |(k, j)| vectors[(j, k)]),
    })
}

/// The Cholesky factor of a symmetric matrix plus a multiple of the identity.
///
/// Unlike [`super::Cholesky`] it forgives nothing, so that having one proves that every
/// eigenvalue of the matrix is above minus that multiple.
pub(crate) struct Shifted(faer::Mat<f64>);

impl Shifted {
    pub fn new(matrix: &Array2<f64>, shift: f64) -> Option<Self> {
        let side = matrix.nrows();
        let mut factor = MatRef::from_column_major_slice(matrix.as_slice()?, side, side).to_owned();
        (0..side).for_each(|j| factor[(j, j)] += shift);
        let room =
            llt::factor::cholesky_in_place_scratch::<f64>(side, Par::Seq, Default::default());
        let (mut room, strict, tuning) =
            (MemBuffer::new(room), Default::default(), Default::default());
        let stack = MemStack::new(&mut room);
        llt::factor::cholesky_in_place(factor.as_mut(), strict, Par::Seq, stack, tuning).ok()?;
        Some(Self(factor))
    }

    /// Overwrites `v` with its product with the inverse.
    pub fn solve(&self, v: &mut [f64]) {
        let side = v.len();
        let column = MatMut::from_column_major_slice_mut(v, side, 1);
        llt::solve::solve_in_place(self.0.as_ref(), column, Par::Seq, MemStack::new(&mut []));
    }
}

/// The matrix product. Neither factor is copied if it is stored by rows or by columns.
pub(crate) fn multiply(left: ArrayView2<f64>, right: ArrayView2<f64>) -> Array2<f64> {
    fn with_view<T>(matrix: ArrayView2<f64>, job: impl FnOnce(MatRef<f64>) -> T) -> T {
        let (rows, columns) = matrix.dim();
        match (matrix.to_slice(), matrix.reversed_axes().to_slice()) {
            (Some(values), _) => job(MatRef::from_row_major_slice(values, rows, columns)),
            (_, Some(values)) => job(MatRef::from_column_major_slice(values, rows, columns)),
            _ => job(faer::Mat::from_fn(rows, columns, |i, j| matrix[[i, j]]).as_ref()),
        }
    }
    let (rows, columns) = (left.nrows(), right.ncols());
    let mut product = Array2::zeros((rows, columns));
    if let Some(values) = product.as_slice_mut() {
        let out = MatMut::from_row_major_slice_mut(values, rows, columns);
        with_view(left, |left| {
            with_view(right, |right| matmul(out, Accum::Replace, left, right, 1.0, Par::Seq))
        });
    }
    product
}

/// Each row as a vector.
pub(crate) fn rows_of(matrix: ArrayView2<f64>) -> Vec<Vec<f64>> {
    matrix.rows().into_iter().map(|row| row.to_vec()).collect()
}

/// The matrix of these rows, each `width` long.
pub(crate) fn stack(rows: &[Vec<f64>], width: usize) -> Array2<f64> {
    Array2::from_shape_fn((rows.len(), width), |(i, j)| rows[i][j])
}

/// Takes from `v` its parts along `axes`, which are orthonormal.
pub(crate) fn project_out(v: &mut [f64], axes: &[Vec<f64>]) {
    // One pass leaves rounding along the axes that is large beside a small remainder.
    for axis in axes.iter().chain(axes) {
        add_scaled(v, -dot(axis, v), axis);
    }
}

/// Orthonormal axes with the span of `vectors`. One that adds only rounding to it is dropped.
pub(crate) fn orthonormal(vectors: impl IntoIterator<Item = Vec<f64>>) -> Vec<Vec<f64>> {
    let mut axes = Vec::new();
    for mut v in vectors {
        let whole = length(&v);
        project_out(&mut v, &axes);
        let size = length(&v);
        if size > 1e-14 * whole {
            scale(&mut v, size.recip());
            axes.push(v);
        }
    }
    axes
}

#[cfg(test)]
mod tests {
    use approx::assert_abs_diff_eq;
    use ndarray::Array1;

    use super::*;

    #[test]
    fn both_solvers_rebuild_nearly_diagonal_and_singular_matrices() {
        for side in [2, 3, 5, 30, SMALL_SIDE + 1, 140] {
            let wave = Array2::from_shape_fn((side, side), |(i, j)| ((i * j + i + j) as f64).sin());
            let steps = Array2::from_diag(&Array1::from_shape_fn(side, |j| (j % 3) as f64));
            let narrow = wave.slice(ndarray::s![..side / 2, ..]);
            let nearly = [1.0, 1e-5, 1e-8, 1e-11].map(|size| &steps + size * &wave);
            for matrix in nearly.into_iter().chain([narrow.t().dot(&narrow) / side as f64]) {
                let Eigen { values, vectors } = Eigen::new(matrix.view()).unwrap();
                assert!(values.is_sorted());
                let rebuilt = (&vectors.t() * &Array1::from(values)).dot(&vectors);
                assert_abs_diff_eq!(rebuilt, matrix, epsilon = 1e-13);
                assert_abs_diff_eq!(vectors.dot(&vectors.t()), Array2::eye(side), epsilon = 1e-13);
            }
        }
    }
}
