//! The same program handed to Clarabel's PSD cone, as an independent check on the fast solver.
//!
//! The unknowns are the upper triangle of Λ by columns, with off-diagonal entries times √2, and t.

use clarabel::algebra::CscMatrix;
use clarabel::solver::SupportedConeT::{NonnegativeConeT, PSDTriangleConeT};
use clarabel::solver::{DefaultSettings, DefaultSolver, IPSolver};
use ndarray::Array2;

use super::scatter::{Scatter, Solution};
use crate::error::{CostError, Result};
use crate::linalg::eigen::{Eigen, multiply, rows_of};

// The cone needs BLAS and LAPACK. This block declares nothing; it only links them.
#[link(name = "openblas")]
unsafe extern "C" {}

/// Clarabel's time grows as the sixth power of the side.
const MAX_SIDE: usize = 64;
/// The widest gap that counts as solved, as a share of the Euclidean cost's ratio.
const MAX_GAP: f64 = 1e-6;

/// Clarabel's Λ, made exactly feasible, and judged against a `lower_bound` that is known.
pub(super) fn solve(scatter: &Scatter, condition: f64, lower_bound: f64) -> Result<Solution> {
    let side = scatter.similar.nrows();
    if side > MAX_SIDE {
        return Err(CostError::MatrixSize { side, limit: MAX_SIDE }.into());
    }
    let failed = CostError::Unconverged { ratio: f64::NAN, gap: f64::INFINITY };
    let matrix = std::panic::catch_unwind(|| run_clarabel(scatter, condition)).ok().flatten();
    let eigen = Eigen::new(matrix.ok_or(failed)?.view())?;
    let across = eigen.values[side - 1] / condition;
    let along: Vec<f64> = eigen.values.iter().map(|value| value.max(across)).collect();
    let trace = |matrix: &Array2<f64>| {
        let terms = multiply(eigen.vectors.view(), matrix.view()) * &eigen.vectors;
        terms.rows().into_iter().zip(&along).map(|(row, value)| value * row.sum()).sum::<f64>()
    };
    let ratio = trace(&scatter.similar).max(0.0) / trace(&scatter.dissimilar);
    let gap = ratio - lower_bound;
    if gap <= MAX_GAP * scatter.similar.diag().sum() {
        Ok(Solution { axes: rows_of(eigen.vectors.view()), along, across, ratio, lower_bound })
    } else {
        Err(CostError::Unconverged { ratio, gap }.into())
    }
}

fn run_clarabel(scatter: &Scatter, condition: f64) -> Option<Array2<f64>> {
    let side = scatter.similar.nrows();
    let cells: Vec<(usize, usize)> = (0..side).flat_map(|j| (0..=j).map(move |i| (i, j))).collect();
    let stretch = |i: usize, j: usize| if i == j { 1.0 } else { std::f64::consts::SQRT_2 };
    let t = cells.len();

    // The slacks b − Ax: tr ΛD − 1, t, Λ − tI, and ctI − Λ if c is finite.
    let mut entries = vec![(1, t, -1.0)];
    let mut cones = vec![NonnegativeConeT(2), PSDTriangleConeT(side)];
    cones.extend(condition.is_finite().then_some(PSDTriangleConeT(side)));
    for (k, &(i, j)) in cells.iter().enumerate() {
        entries.push((0, k, -stretch(i, j) * scatter.dissimilar[[i, j]]));
        for (cone, (sign, bound)) in [(1.0, 1.0), (-1.0, condition)].into_iter().enumerate() {
            if bound.is_finite() {
                entries.push((2 + cone * t + k, k, -sign));
                entries.extend((i == j).then_some((2 + cone * t + k, t, sign * bound)));
            }
        }
    }
    let mut b = vec![0.0; 2 + (cones.len() - 1) * t];
    b[0] = -1.0;
    let (rows, columns, values) = entries.into_iter().collect();
    let a = CscMatrix::new_from_triplets(b.len(), t + 1, rows, columns, values);
    let costs = cells.iter().map(|&(i, j)| stretch(i, j) * scatter.similar[[i, j]]);
    let q: Vec<f64> = costs.chain([0.0]).collect();

    let settings = DefaultSettings { verbose: false, ..Default::default() };
    let no_quadratic = CscMatrix::zeros((t + 1, t + 1));
    let mut solver = DefaultSolver::new(&no_quadratic, &q, &a, &b, &cones, settings).ok()?;
    solver.solve();
    let x = &solver.solution.x;
    let entry = |i: usize, j: usize| x[j * (j + 1) / 2 + i] / stretch(i, j);
    let matrix = Array2::from_shape_fn((side, side), |(i, j)| entry(i.min(j), i.max(j)));
    matrix.iter().all(|entry| entry.is_finite()).then_some(matrix)
}
