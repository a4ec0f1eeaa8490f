//! The published program, with no limit on the condition number.
//!
//! Its optimum is Λ = vvᵀ for the v that minimises vᵀSv / vᵀDv. S and D may both be singular, so
//! the eigenproblem is posed in the range of T = S + D, in coordinates where T is the identity.

use ndarray::{Array2, Axis, s};

use super::scatter::{Scatter, Solution};
use crate::error::Result;
use crate::linalg::eigen::{Eigen, multiply, orthonormal, project_out, rows_of};

/// Eigenvalues of T below this share of the largest, at a unit diagonal, count as zero.
const NULL: f64 = 1e-12;
/// Eigenvalues that agree to this many digits are equal.
const TIE: f64 = 1e-9;

pub(super) fn solve(scatter: &Scatter) -> Result<Solution> {
    let (whitening, null, rounding) = whiten(&(&scatter.similar + &scatter.dissimilar))?;
    let whitened =
        multiply(multiply(whitening.view(), scatter.similar.view()).view(), whitening.t());
    let shares = Eigen::new(whitened.view())?;
    let least = shares.values[0];
    let best =
        shares.values.partition_point(|&share| share <= least + rounding + TIE * least.abs());
    let mut directions = multiply(shares.vectors.slice(s![..best, ..]), whitening.view());
    for direction in directions.rows_mut().into_iter().filter_map(|row| row.into_slice()) {
        project_out(direction, &null);
    }
    // A singular S has many optimal directions. The shortest at vᵀTv = 1 parts the dissimilar
    // rows most; should that be a tie too, keeping them all leaves nothing to the row order.
    let lengths = Eigen::new(multiply(directions.view(), directions.t()).view())?;
    let shortest = lengths.values[0] * (1.0 + TIE);
    let kept = lengths.values.partition_point(|&length| length <= shortest).max(1);
    let chosen = multiply(lengths.vectors.slice(s![..kept, ..]), directions.view());
    let along = |matrix: &Array2<f64>| (multiply(chosen.view(), matrix.view()) * &chosen).sum();
    Ok(Solution {
        axes: orthonormal(rows_of(chosen.view())),
        along: vec![1.0; kept],
        across: 0.0,
        ratio: along(&scatter.similar).max(0.0) / along(&scatter.dissimilar),
        lower_bound: least / (1.0 - least),
    })
}

/// Rows R with RTRᵀ = I, axes for the null space of T, and the error that R brings to a product.
fn whiten(total: &Array2<f64>) -> Result<(Array2<f64>, Vec<Vec<f64>>, f64)> {
    // At a unit diagonal the features' units do not decide the rank.
    let units = total.diag().mapv(|entry| if entry > 0.0 { entry.sqrt().recip() } else { 1.0 });
    let eigen = Eigen::new((total * &units * units.view().insert_axis(Axis(1))).view())?;
    let top = eigen.values[eigen.values.len() - 1];
    let first = eigen.values.partition_point(|&value| value <= NULL * top);
    let vectors = &eigen.vectors * &units;
    let null = orthonormal(rows_of(vectors.slice(s![..first, ..])));
    let mut whitening = vectors.slice(s![first.., ..]).to_owned();
    for (mut row, value) in whitening.rows_mut().into_iter().zip(&eigen.values[first..]) {
        row /= value.sqrt();
    }
    Ok((whitening, null, (eigen.rounding() / eigen.values[first]).min(1e-6)))
}
