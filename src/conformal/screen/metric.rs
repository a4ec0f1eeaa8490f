//! How steps are measured, and how near a point with a small gradient the refit must lie.
//!
//! Hold the adversary's move of each row where it is at some point θ. The row's term is then a
//! plain logistic loss of curvature c = a(1 − a), which touches the true term from below. So a
//! step u, which moves that loss's argument by eᵢ = 2aᵢ·dτ − dmᵢ, raises the objective F by
//!
//! ```text
//! F(θ + u) − F(θ) ≥ g·u + Σᵢ cᵢ·eᵢ²/(2 + |eᵢ|),
//! ```
//!
//! where g is the gradient, and the penalty adds terms of the same shape. If the right side is
//! positive all over a sphere, the refit lies within it, since F is convex.
//!
//! The norm is ‖u‖² = Σᵢ sᵢcᵢeᵢ² at the fit without the new row, with shares sᵢ ≤ 1. There, by
//! Cauchy and Schwarz, the sum is at least ‖u‖²/(2 + M‖u‖) if Σᵢ sᵢ²cᵢ|eᵢ|³ ≤ M‖u‖³.

use ndarray::Array2;

use super::objective::{Objective, Point, extend};
use crate::conformal::order;
use crate::linalg::simd::{Isa, Lanes, Real, dispatch};
use crate::linalg::vector::{dot, largest};
use crate::linalg::{Cholesky, Matrix};

/// A row's share falls below one when it is this many times longer than the median row.
const FAR: f64 = 1.5;
/// No sphere is smaller, so that rounding settles nothing.
const LEAST_RADIUS: f64 = 1e-7;

pub(super) struct Metric {
    /// The inverse of the norm's matrix.
    inverse: Matrix<'static>,
    /// How far a step of length one can move each row's margin, and τ.
    pub lengths: Vec<f64>,
    tau_length: f64,
    /// A few far rows would spoil M for all, so they get a smaller share.
    shares: Vec<f64>,
    /// M: how fast curvature can fade along a step.
    fading: f64,
}

impl Metric {
    /// The metric at `base`, where the Hessian has the inverse `newton`.
    pub fn new(objective: &Objective, base: &Point, newton: &Matrix) -> Option<Self> {
        let lengths = row_lengths(&objective.x, newton);
        let far = FAR * order::nth(&lengths, lengths.len() / 2);
        let shares: Vec<f64> = lengths.iter().map(|length| (far / length).min(1.0)).collect();
        let square = objective.form(base, 1.0, |i| shares[i]);
        let inverse = invert(objective, &square)?;
        let (lengths, last) = (row_lengths(&objective.x, &inverse), square.nrows() - 1);
        let tau_length = inverse.to_dense()[[last, last]].sqrt();

        // One factor |eᵢ| of the cubes is replaced by the most that it can be.
        let twist = 2.0 * objective.coupling * tau_length;
        let swing = |i: usize| lengths[i] + twist * base.slopes[i];
        let penalty_swing = 2.0 * tau_length / base.tau();
        let cubic = objective.form(base, penalty_swing, |i| shares[i] * shares[i] * swing(i));
        let mut fading = penalty_swing.max(largest(&lengths) + twist);
        for divisor in [64.0, 8.0, 2.8, 1.7, 1.3, 1.14, 1.07] {
            if objective.is_definite(&square * (fading / divisor) - &cubic) {
                fading /= divisor;
            }
        }
        Some(Self { inverse, lengths, tau_length, shares, fading })
    }

    /// The largest product of `v` with a step of length one.
    pub fn length(&self, v: &[f64]) -> f64 {
        length(&self.inverse, v, &mut vec![0.0; v.len()])
    }

    /// How far the refit can lie from the base, if the gradient there has the length `pull`.
    pub fn radius(&self, pull: f64) -> f64 {
        2.0 * pull / (1.0 - self.fading * pull).max(0.0) + LEAST_RADIUS
    }

    /// Whether the refit lies within `radius` of another point, where the gradient has the length
    /// `pull`. It does if the terms there keep enough of the curvature that they had at the base.
    pub fn encloses(
        &self,
        objective: &Objective,
        [base, point]: [&Point; 2],
        pull: f64,
        radius: f64,
    ) -> bool {
        let (before, now, reach) = (base.tau(), point.tau(), radius * self.tau_length);
        let pairs = point.unknowns.iter().zip(&base.unknowns).take(objective.x.columns());
        let turn: f64 = pairs.map(|(a, b)| (a / now - b / before).powi(2)).sum();
        let (price, whole) = (objective.price, (2.0 + radius * self.fading).recip());
        // Every term is asked for the same part of its curvature, and what some lack is taken off.
        [1.3, 2.5].into_iter().any(|surplus| {
            let part = surplus * pull / (radius * whole);
            let penalty = shortfall(
                part * price / (before + reach),
                price / (now + reach),
                0.5 * before / price,
                turn * self.tau_length.powi(2),
            );
            let rows = dispatch!(|isa| self.lack(isa, objective, [base, point], part, radius));
            part * whole - rows - penalty > pull / radius
        })
    }

    /// The rows' [`shortfall`] on a sphere around `point`.
    #[inline(always)]
    fn lack<S: Isa>(
        &self,
        isa: S,
        objective: &Objective,
        [base, point]: [&Point; 2],
        part: f64,
        radius: f64,
    ) -> f64 {
        let twist = 2.0 * objective.coupling * self.tau_length;
        let mut total = Lanes::zero(isa);
        for at in (0..self.lengths.len()).step_by(S::WIDTH) {
            let before = Lanes::load_partial(isa, &base.slopes[at..]);
            let now = Lanes::load_partial(isa, &point.slopes[at..]);
            let length = Lanes::load_partial(isa, &self.lengths[at..]);
            let share = Lanes::load_partial(isa, &self.shares[at..]);
            let (swing, turn) = (before * twist + length, (now - before) * twist);
            let asked = before * (-before + 1.0) * share * part / (swing * share * radius + 2.0);
            let held = now * (-now + 1.0) / ((now * twist + length) * radius + 2.0);
            let weight = Lanes::load_partial(isa, &objective.weights[at..]);
            total = total + weight * shortfall(asked, held, swing * swing, turn * turn);
        }
        total.sum()
    }
}

/// A bound on asked·e² − held·(e + t)², if e² ≤ `swing` and t² ≤ `turn`.
#[inline(always)]
fn shortfall<R: Real>(asked: R, held: R, swing: R, turn: R) -> R {
    // For any k below h, k·e² − h·(e + t)² is at most t²·kh/(h − k).
    let given = asked.min(held * 0.8);
    (asked - given) * swing + turn * given * held / (held - given + 1e-300)
}

/// The inverse of one of the objective's forms, unless it is too near singular to be trusted.
pub(super) fn invert(objective: &Objective, form: &Array2<f64>) -> Option<Matrix<'static>> {
    let (factor, side) = (Cholesky::new(form)?, form.nrows());
    let mut inverse = Array2::eye(side);
    inverse.as_slice_mut()?.chunks_mut(side).for_each(|line| factor.solve(line));
    let trace = dot(inverse.as_slice()?, form.as_slice()?);
    ((trace - objective.freedom() as f64).abs() < 1e-6).then(|| inverse.into())
}

fn row_lengths(x: &Matrix, inverse: &Matrix) -> Vec<f64> {
    let [mut extended, mut scratch] = [(); 2].map(|()| vec![0.0; inverse.rows()]);
    let measure = |row| {
        extend(row, &mut extended);
        length(inverse, &extended, &mut scratch)
    };
    x.iter().map(measure).collect()
}

fn length(inverse: &Matrix, v: &[f64], scratch: &mut [f64]) -> f64 {
    inverse.block_product(0, v, scratch);
    dot(v, scratch).sqrt()
}
