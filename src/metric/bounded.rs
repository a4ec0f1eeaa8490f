//! The program with a finite condition number c, by Dinkelbach's method.
//!
//! For a ratio ρ, the Λ between I and cI that minimises F = tr Λ(S − ρD) has the eigenvalue c
//! where S − ρD is negative, and 1 elsewhere. Its own ratio is the next ρ: Newton's method on F.
//! As tr ΛD ≥ tr D = 1 for every such Λ, ρ + min(0, F) bounds the optimum from below.

use ndarray::{ArrayView2, s};

use super::scatter::{Scatter, Solution};
use crate::error::{CostError, Result};
use crate::linalg::eigen::{Eigen, multiply};

const MAX_ROUNDS: usize = 200;
/// Eigenvalues of S − ρD above minus this share of its terms are ties, and get the eigenvalue 1.
/// They include every direction in which no pair differs, where rounding would otherwise choose.
const TIE: f64 = 2e-14;

pub(super) fn solve(scatter: &Scatter, condition: f64) -> Result<Solution> {
    let Scatter { similar, dissimilar } = scatter;
    let (trace, extra) = (similar.diag().sum().max(0.0), condition - 1.0);
    let (mut ratio, mut gap) = (trace, trace);
    for _ in 0..MAX_ROUNDS {
        let mut pencil = similar.clone();
        pencil.scaled_add(-ratio, dissimilar);
        let eigen = Eigen::new(pencil.view())?;
        let dear = eigen.values.partition_point(|&value| value < -TIE * (trace + ratio));
        let axes = eigen.vectors.slice(s![..dear, ..]);
        let along = |matrix: ArrayView2<f64>| (multiply(axes, matrix) * axes).sum().max(0.0);
        let next =
            (trace + extra * along(similar.view())) / (1.0 + extra * along(dissimilar.view()));
        let negative: f64 = eigen.values.iter().map(|value| value.min(0.0)).sum();
        let lower_bound = ratio + (trace - ratio + extra * negative).min(0.0);
        if next >= ratio * (1.0 - 1e-13) {
            let axes = (0..dear).map(|k| eigen.vector(k)).collect();
            return Ok(Solution { axes, ratio: next, lower_bound });
        }
        (ratio, gap) = (next, next - lower_bound);
    }
    Err(CostError::Unconverged { ratio, gap }.into())
}
