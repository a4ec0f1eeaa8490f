//! Eigenvalues of symmetric matrices, and the small dense algebra that goes with them.

use faer::linalg::matmul::matmul;
use faer::{Accum, MatMut, MatRef, Par, Side};
use nalgebra::DMatrix;
use ndarray::{Array2, ArrayView2};

use super::vector::{add_scaled, dot, length, scale};
use crate::error::{CostError, Result};

/// Up to this side nalgebra's solver is the faster one, and past it faer's.
const SMALL_SIDE: usize = 12;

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

/// Takes from `v` its parts along `axes`, which are orthonormal.
pub(crate) fn project_out(v: &mut [f64], axes: &[Vec<f64>]) {
    // One pass leaves rounding along the axes that is large beside a small remainder.
    for axis in axes.iter().chain(axes) {
        add_scaled(v, -dot(axis, v), axis);
    }
}

/// Orthonormal axes with the span of `vectors`, which are independent.
pub(crate) fn orthonormal(vectors: impl IntoIterator<Item = Vec<f64>>) -> Vec<Vec<f64>> {
    let mut axes = Vec::new();
    for mut v in vectors {
        project_out(&mut v, &axes);
        let size = length(&v);
        if size > 0.0 {
            scale(&mut v, size.recip());
            axes.push(v);
        }
    }
    axes
}
