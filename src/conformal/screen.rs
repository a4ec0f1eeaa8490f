//! Proving, without a refit, whether a class conforms: two-class logistic regression at order 1.
//!
//! Let a new row's margin rise by Δ when it joins the fit, leaving it the miss probability a.
//! Both fits are optimal and the penalty is convex, so the moves Δᵢ of the other margins obey
//!
//! ```text
//! Σᵢ Δᵢ·(σ(mᵢ + Δᵢ) − σ(mᵢ)) ≤ aΔ.
//! ```
//!
//! The new row is a combination of the others, so Δ cannot be large unless that sum is. This
//! bounds both. The bound on the sum then limits how many rows can pass the new one in rank.

use ndarray::Array2;

use super::{Alpha, order};
use crate::error::Result;
use crate::learn::{Learner, Sample};
use crate::linalg::vector::dot;
use crate::linalg::{Cholesky, Matrix, Row};
use crate::loss::Loss;
use crate::model::{Estimator, LinearModel};
use crate::solve::Order;

/// Past this many features, the leverages cost more than they save.
const MAX_FEATURES: usize = 256;
/// Past this margin, scores tie in floating point although margins do not.
const MAX_MARGIN: f64 = 25.0;

/// The fit without a new row, and what bounds its change.
pub(super) struct Screen {
    base: LinearModel,
    /// The rows' margins in rising order, each with its logistic function.
    margins: Vec<(f64, f64)>,
    /// A class conforms if its margin is at least the one in this place, after the refit.
    place: usize,
    /// The inverse of the rows' Gram matrix, each weighted by a share of its curvature σ(m)σ(−m).
    inverse: Matrix<'static>,
    /// The largest product of a row's share and its length under that matrix.
    longest: f64,
    /// The root of the sum above, for the solver's own error.
    error: f64,
}

impl Screen {
    /// The screen for `model`, which `estimator` fitted to `sample`, if the bound applies.
    pub fn new(
        estimator: &Estimator,
        model: &LinearModel,
        sample: &Sample,
        alpha: Alpha,
    ) -> Result<Option<Self>> {
        let (ball, x, rows) = (model.ball(), sample.x(), sample.rows());
        let applies = model.loss() == Loss::Logistic
            && (model.classes().len(), ball.order, ball.flip_cost) == (2, Order::One, None)
            && sample.weights().is_none()
            && x.columns() <= MAX_FEATURES.min(rows / 2);
        let Some(place) = rows.checked_sub(alpha.rank(rows)).filter(|_| applies) else {
            return Ok(None);
        };
        // A refit has one more row to weigh against the penalty.
        let radius = ball.radius * (rows + 1) as f64 / rows as f64;
        let base = estimator.clone().radius(radius).learn(sample, Some(model))?;
        let scores = base.scores(x)?;
        let signed = scores.iter().zip(sample.y());
        let margins = signed.map(|(&s, &y)| if y == model.classes()[1] { s } else { -s });
        let mut margins: Vec<_> = margins.map(|margin| (margin, logistic(margin))).collect();
        let curvatures: Vec<f64> = margins.iter().map(|&(m, p)| p * logistic(-m)).collect();
        margins.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));

        // One far row would spoil the bound for all, so far rows get a smaller share.
        let Some((_, lengths)) = leverage(x, &curvatures) else { return Ok(None) };
        let far = 2.0 * order::nth(&lengths, rows / 2);
        let shares: Vec<f64> = lengths.iter().map(|length| (far / length).min(1.0)).collect();
        let weights: Vec<f64> = curvatures.iter().zip(&shares).map(|(a, b)| a * b).collect();
        let usable = base.certificate().filter(|_| margins[place].0.abs() < MAX_MARGIN);
        Ok(leverage(x, &weights).zip(usable).map(|((inverse, lengths), certificate)| {
            let longest = lengths.iter().zip(shares).map(|(a, b)| a * b).fold(0.0, f64::max);
            let error = 2.0 * (rows as f64 * certificate.gap.max(1e-14)).sqrt();
            Self { base, margins, place, inverse, longest, error }
        }))
    }

    /// For each class, whether it conforms for `row`, where that is certain.
    pub fn decide(&self, row: Row) -> [Option<bool>; 2] {
        let w = self.base.coefficients();
        let score = row.entries().map(|(j, value)| w[[0, j]] * value).sum::<f64>();
        let score = score + self.base.intercepts()[0];
        let length = length(&self.inverse, row, &mut vec![0.0; 2 * (w.ncols() + 1)]);
        [-score, score].map(|margin| self.conforms(margin, length))
    }

    fn conforms(&self, margin: f64, length: f64) -> Option<bool> {
        // A margin past `top` would leave too little miss probability to have risen so far.
        let reached = |top: f64| margin + self.largest_rise(logistic(-top), length) <= top;
        let ceiling = margin.max(self.margins[self.place].0) + MAX_MARGIN;
        let top = if reached(ceiling) { order::least(margin, ceiling, reached) } else { f64::MAX };
        let budget = (logistic(-margin) * (top - margin)).min((-margin - 1.0).exp());
        let budget = (budget.sqrt() + self.error).powi(2);
        let (low, high) = (margin - self.error * length, top + self.error * length);
        // The rows from the threshold to the candidate are the cheapest to move past it.
        let upwards = self.margins[self.place..].iter().take_while(|row| row.0 < low);
        let downwards = self.margins[..=self.place].iter().rev().take_while(|row| row.0 > high);
        if exceeds(upwards, low, budget) {
            return Some(true);
        }
        exceeds(downwards, high, budget).then_some(false)
    }

    /// A bound on Δ for a row of this length whose miss probability ends at most at `miss`.
    ///
    /// Each term of the sum is at least σ(m)σ(−m)·Δᵢ²/(1 + |Δᵢ|), whose conjugate is known. By
    /// Fenchel's inequality, μΔ ≤ aΔ + (μ·length / (1 + √(1 − μ·length·longest)))² for each μ.
    fn largest_rise(&self, miss: f64, length: f64) -> f64 {
        let strain = length * self.longest;
        let tilt = (2.0 * miss).min(strain.recip());
        let slack = tilt * length / (1.0 + (1.0 - tilt * strain).max(0.0).sqrt());
        if tilt > miss { slack * slack / (tilt - miss) } else { f64::INFINITY }
    }
}

/// Whether moving all these margins to `level` costs more than `budget`.
fn exceeds<'a>(mut rows: impl Iterator<Item = &'a (f64, f64)>, level: f64, budget: f64) -> bool {
    let (mut spent, there) = (0.0, logistic(level));
    rows.any(|(margin, probability)| {
        spent += (level - margin) * (there - probability);
        spent > budget
    })
}

/// The inverse of the weighted Gram matrix and each row's length under it, unless the
/// matrix is too near singular for them to be trusted.
fn leverage(x: &Matrix, weights: &[f64]) -> Option<(Matrix<'static>, Vec<f64>)> {
    let (gram, side) = (Cholesky::new(&x.gram(weights))?, x.columns() + 1);
    let mut inverse = Array2::eye(side);
    inverse.as_slice_mut()?.chunks_mut(side).for_each(|line| gram.solve(line));
    let (inverse, mut scratch) = (Matrix::from(inverse), vec![0.0; 2 * side]);
    let lengths: Vec<f64> = x.iter().map(|row| length(&inverse, row, &mut scratch)).collect();
    // Leverages sum to the side of the matrix.
    let total: f64 = lengths.iter().zip(weights).map(|(length, w)| w * length * length).sum();
    ((total - side as f64).abs() < 1e-6).then_some((inverse, lengths))
}

fn length(inverse: &Matrix, row: Row, scratch: &mut [f64]) -> f64 {
    let (own, solved) = scratch.split_at_mut(scratch.len() / 2);
    own.fill(0.0);
    row.entries().for_each(|(j, value)| own[j] = value);
    own[solved.len() - 1] = 1.0;
    inverse.block_product(0, own, solved);
    dot(own, solved).sqrt()
}

fn logistic(margin: f64) -> f64 {
    (1.0 + (-margin).exp()).recip()
}
