//! Coordinates for wide data. The differences of n rows lie in fewer than n dimensions, so the
//! program is solved there, and no matrix has a row and a column for every feature.

use ndarray::{Array2, ArrayView1, Axis, s};

use super::rows::{Centred, inner_products, with_mass};
use crate::error::{CostError, Result};
use crate::linalg::eigen::{Eigen, orthonormal};
use crate::linalg::{Matrix, parallel};

/// An orthonormal basis for the differences of some rows, held as combinations of those rows.
pub(super) struct Span {
    centred: Matrix<'static>,
    /// Row k says how much of each centred row makes basis vector k.
    combinations: Array2<f64>,
}

impl Span {
    /// The span of the rows that have mass, and the coordinates of every row in it: zero for a
    /// row without mass. There is at least one coordinate.
    pub fn new(x: &Matrix, masses: &[f64]) -> Result<(Self, Matrix<'static>)> {
        let rows = with_mass(masses);
        let centred = Centred::new(x, &rows, masses).select(&rows);
        let eigen = Eigen::new(kernel(&centred)?.view())?;
        let rounding = eigen.rounding();
        let first = eigen.values.partition_point(|&value| value <= rounding);
        let mut combinations = eigen.vectors.slice(s![first.., ..]).to_owned();
        let mut coordinates = Array2::zeros((x.rows(), combinations.nrows().max(1)));
        for (k, mut combination) in combinations.rows_mut().into_iter().enumerate() {
            let spread = eigen.values[first + k].sqrt();
            rows.iter().zip(&combination).for_each(|(&i, u)| coordinates[[i, k]] = u * spread);
            combination /= spread;
            combination -= combination.sum() / rows.len() as f64;
        }
        Ok((Self { centred, combinations }, coordinates.into()))
    }

    /// Orthonormal axes in the span's coordinates, as axes among the features.
    pub fn lift(&self, axes: &[Vec<f64>]) -> Vec<Vec<f64>> {
        orthonormal(axes.iter().map(|axis| {
            let shares = ArrayView1::from(axis).dot(&self.combinations);
            self.centred.transposed_product(&shares.to_vec())
        }))
    }
}

/// The inner products of the rows about their plain mean.
fn kernel(x: &Matrix) -> Result<Array2<f64>> {
    let n = x.rows();
    let step = parallel::part_rows(n, n * x.pass_work() / 16, 1).max(48);
    let bands = parallel::map(parallel::ranges(0..n, step), |band| {
        let left = x.select(&band.clone().collect::<Vec<_>>());
        inner_products(&left, x, 0..band.end, &mut Vec::new())
    });
    let lower = |i: usize, j: usize| bands[i / step][[i % step, j]];
    let products = Array2::from_shape_fn((n, n), |(i, j)| lower(i.max(j), i.min(j)));
    let means = products.sum_axis(Axis(1)) / n as f64;
    let mean = means.sum() / n as f64;
    if !mean.is_finite() {
        return Err(CostError::Overflow.into());
    }
    Ok(Array2::from_shape_fn((n, n), |(i, j)| products[[i, j]] - (means[i] + means[j]) + mean))
}
