//! The program with a finite condition number c, by Dinkelbach's method.
//!
//! For a ratio ρ, the Λ between I and cI that minimises F = tr Λ(S − ρD) has the eigenvalue c
//! where S − ρD is negative, and 1 elsewhere. Its own ratio is the next ρ: Newton's method on F.
//! As tr ΛD ≥ tr D = 1 for every such Λ, ρ + min(0, F) bounds the optimum from below.
//!
//! A round costs an eigendecomposition. With K classes of like size only K − 1 axes are dear, and
//! Cholesky factors, some thirty times cheaper, can both find those and prove that no more exist.

use ndarray::{Array1, Array2, ArrayView2, Axis, s};

use super::scatter::{Scatter, Solution};
use crate::error::{CostError, Result};
use crate::linalg::eigen::{Eigen, Shifted, multiply, orthonormal, rows_of, stack};

const MAX_ROUNDS: usize = 200;
const MAX_REFINEMENTS: usize = 12;

pub(super) fn solve(scatter: &Scatter, condition: f64) -> Result<Solution> {
    let program = Program { scatter, condition, trace: scatter.similar.diag().sum().max(0.0) };
    // The lowest ratio that some Λ is known to reach. The identity reaches tr S.
    let mut best = program.trace;
    if let Some(solution) = program.refine(scatter.leads.view(), &mut best) {
        return Ok(solution);
    }
    let (mut trial, mut gap) = (best, best);
    for round in 0..MAX_ROUNDS {
        let eigen = Eigen::new(program.pencil(trial).view())?;
        let dear = eigen.values.partition_point(|&value| value < -program.tie(trial));
        let axes = eigen.vectors.slice(s![..dear, ..]);
        let images = program.images(axes);
        let negative = eigen.values.iter().map(|value| value.min(0.0)).sum();
        let solution = program.solution(axes, &images, trial, negative);
        let step = trial - images.ratio;
        if step.abs() <= 1e-13 * trial || (step <= 0.0 && trial == best) {
            return Ok(solution);
        }
        best = best.min(images.ratio);
        gap = best - solution.lower_bound;
        if step < 0.05 * trial
            && let Some(solution) = program.refine(axes, &mut best)
        {
            return Ok(solution);
        }
        // Halley's term saves a round. Only plain Newton steps are sure to converge.
        let bend = if round < 3 { program.curvature(&eigen, &images) * step * step } else { 0.0 };
        trial = best.min(images.ratio - bend.min(0.25 * step.abs().min(images.ratio)));
    }
    Err(CostError::Unconverged { ratio: best, gap }.into())
}

struct Program<'a> {
    scatter: &'a Scatter,
    condition: f64,
    /// tr S.
    trace: f64,
}

/// What S and D make of some orthonormal axes, a row each.
struct Images {
    similar: Array2<f64>,
    dissimilar: Array2<f64>,
    /// tr ΛD, for the Λ that makes these axes dear.
    denominator: f64,
    /// The ratio of that Λ.
    ratio: f64,
}

impl Program<'_> {
    /// S − ρD.
    fn pencil(&self, ratio: f64) -> Array2<f64> {
        let mut pencil = self.scatter.similar.clone();
        pencil.scaled_add(-ratio, &self.scatter.dissimilar);
        pencil
    }

    /// Eigenvalues of S − ρD above minus this are ties, and get the eigenvalue 1. They include
    /// every direction in which no pair differs, where rounding would otherwise choose. Each
    /// can add c times its size to the gap, so a large c gets a narrower margin.
    fn tie(&self, ratio: f64) -> f64 {
        (1e-10 / self.condition).clamp(2e-14, 1e-12) * (self.trace + ratio)
    }

    fn images(&self, axes: ArrayView2<f64>) -> Images {
        let similar = multiply(axes, self.scatter.similar.view());
        let dissimilar = multiply(axes, self.scatter.dissimilar.view());
        let added = |image: &Array2<f64>| (self.condition - 1.0) * (image * &axes).sum().max(0.0);
        let denominator = 1.0 + added(&dissimilar);
        let ratio = (self.trace + added(&similar)) / denominator;
        Images { similar, dissimilar, denominator, ratio }
    }

    /// The Λ of these axes, given that the negative eigenvalues of S − `trial`·D sum to at least
    /// `negative`.
    fn solution(&self, axes: ArrayView2<f64>, of: &Images, trial: f64, negative: f64) -> Solution {
        let least = self.trace - trial + (self.condition - 1.0) * negative;
        Solution {
            axes: rows_of(axes),
            along: vec![self.condition; axes.nrows()],
            across: 1.0,
            ratio: of.ratio,
            lower_bound: trial + least.min(0.0),
        }
    }

    /// F″ / 2F′, from how the dear axes turn towards the others as ρ changes.
    fn curvature(&self, eigen: &Eigen, images: &Images) -> f64 {
        let dear = images.dissimilar.nrows();
        let coupling = multiply(images.dissimilar.view(), eigen.vectors.slice(s![dear.., ..]).t());
        let term = |((i, j), entry): ((usize, usize), &f64)| {
            entry * entry / (eigen.values[dear + j] - eigen.values[i])
        };
        (self.condition - 1.0) * coupling.indexed_iter().map(term).sum::<f64>() / images.denominator
    }

    /// Turns a few rough axes into the solution by Newton's method on each, if they are near it
    /// and no axis is missing. Either way it lowers `best` to the ratios that it meets.
    fn refine(&self, rough: ArrayView2<f64>, best: &mut f64) -> Option<Solution> {
        let side = rough.ncols();
        // More axes would cost more than they save, and a larger c would widen the gap.
        if rough.nrows() > (side / 12).min(12) || self.condition > 1e3 {
            return None;
        }
        let (mut axes, mut settled) = (rough.to_owned(), false);
        for _ in 0..MAX_REFINEMENTS {
            axes = stack(&orthonormal(rows_of(axes.view())), side);
            let images = self.images(axes.view());
            let (ratio, tie) = (images.ratio, self.tie(images.ratio));
            *best = best.min(ratio);
            let pulled = &images.similar - ratio * &images.dissimilar;
            let ritz = Eigen::new(multiply(pulled.view(), axes.t()).view()).ok()?;
            let dear = ritz.values.partition_point(|&value| value < -tie);
            if dear == 0 {
                return None;
            }
            let complete = dear == axes.nrows();
            let turn = ritz.vectors.slice(s![..dear, ..]);
            let values = Array1::from(ritz.values[..dear].to_vec()).insert_axis(Axis(1));
            axes = multiply(turn, axes.view());
            let mut residuals = multiply(turn, pulled.view()) - &axes * &values;
            let residual = residuals.pow2().sum().sqrt();

            // S − ρD with these axes lifted well above zero.
            let mut lifted = multiply(axes.t(), (&axes * (2.0 * (self.trace + ratio))).view());
            lifted += &self.scatter.similar;
            lifted.scaled_add(-ratio, &self.scatter.dissimilar);
            if settled && complete && residual <= 0.1 * tie {
                let proves = |slack: &f64| Shifted::new(&lifted, *slack).is_some();
                let slack = [1e-3 * tie, tie].into_iter().find(proves)?;
                let negative = values.sum() - dear as f64 * residual - side as f64 * slack;
                return Some(self.solution(axes.view(), &images, ratio, negative));
            }
            for (step, value) in residuals.rows_mut().into_iter().zip(&values) {
                Shifted::new(&lifted, -value)?.solve(step.into_slice()?);
            }
            settled = residuals.pow2().sum() < 1e-10;
            axes -= &residuals;
        }
        None
    }
}
