//! Fewer columns for wide rows.
//!
//! Under the Euclidean norm the best coefficients lie in the span of the rows, so n coordinates
//! in an orthonormal basis of that span pose the same problem. The coordinates are the pivoted
//! Cholesky factor of the rows' inner products, and the basis itself is never formed.

use ndarray::{Array2, s};

use super::design::Design;
use crate::linalg::Matrix;
use crate::linalg::vector::{add_scaled, dot};

pub(super) struct RowSpace {
    /// Each row in the basis. The rows at `pivots` form a lower triangle.
    pub coordinates: Matrix<'static>,
    pivots: Vec<usize>,
}

impl RowSpace {
    /// The span of the design's rows, unless they are all zero or not finite.
    pub fn new(design: &Design) -> Option<Self> {
        let rows = design.x.rows();
        let products = design.x.row_products(|row| design.map(design.map(row)));
        let mut unexplained = products.diag().to_vec();
        let mut factor = vec![0.0; rows * rows];
        let mut pivots = Vec::new();
        loop {
            let is_new = |&i: &usize| unexplained[i] > 1e-13 * products[[i, i]];
            let Some(pivot) =
                (0..rows).filter(is_new).max_by(|&a, &b| unexplained[a].total_cmp(&unexplained[b]))
            else {
                break;
            };
            let (rank, root) = (pivots.len(), unexplained[pivot].sqrt());
            let known = factor[pivot * rows..][..rank].to_vec();
            for (i, row) in
                factor.chunks_exact_mut(rows).enumerate().filter(|(i, _)| !pivots.contains(i))
            {
                row[rank] = (products[[pivot, i]] - dot(&known, row)) / root;
                unexplained[i] -= row[rank] * row[rank];
            }
            unexplained[pivot] = 0.0;
            pivots.push(pivot);
        }
        let factor =
            Array2::from_shape_vec((rows, rows), factor).ok().filter(|_| !pivots.is_empty())?;
        Some(Self { coordinates: factor.slice(s![.., ..pivots.len()]).to_owned().into(), pivots })
    }

    fn pivot_row(&self, k: usize) -> &[f64] {
        let rank = self.pivots.len();
        &self.coordinates.as_dense().unwrap_or_default()[self.pivots[k] * rank..][..=k]
    }

    /// The vector with these coordinates, followed by room for an intercept.
    pub fn expand(&self, design: &Design, coordinates: &[f64]) -> Vec<f64> {
        let (mut rest, mut mixture) = (coordinates.to_vec(), vec![0.0; design.x.rows()]);
        for (k, &pivot) in self.pivots.iter().enumerate().rev() {
            mixture[pivot] = rest[k] / self.pivot_row(k)[k];
            add_scaled(&mut rest, -mixture[pivot], self.pivot_row(k));
        }
        design.gradient(&mixture)
    }

    /// The coordinates of the part of `v` that lies in the span.
    pub fn project(&self, design: &Design, v: &[f64]) -> Vec<f64> {
        let scores = design.scores(&[v, &[0.0]].concat());
        let mut coordinates = Vec::with_capacity(self.pivots.len() + 2);
        for (k, &pivot) in self.pivots.iter().enumerate() {
            coordinates.push(
                (scores[pivot] - dot(&coordinates, self.pivot_row(k))) / self.pivot_row(k)[k],
            );
        }
        coordinates
    }
}
