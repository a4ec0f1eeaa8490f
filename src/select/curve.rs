//! The held-out loss against the radius: when it has been followed far enough, and what it says.

use serde::{Deserialize, Serialize};

use super::Quality;
use super::prior::Prior;
use crate::loss::Loss;

/// A radius this many nats of evidence behind the best has no say in the choice.
const HOPELESS: f64 = 4.0;

/// What cross-validation found.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Curve {
    /// The radii that were tried, falling.
    pub points: Vec<CurvePoint>,
    /// The number of folds.
    pub folds: usize,
    /// The chosen radius, which as a rule lies between two of the points.
    pub radius: f64,
    /// The flip cost that the points were fitted with.
    pub flip_cost: Option<f64>,
}

/// The folds' results at one radius.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct CurvePoint {
    /// The radius.
    pub radius: f64,
    /// The means over all held-out rows.
    pub held_out: Quality,
    /// The standard error of the held-out loss, from its spread over the folds.
    pub standard_error: f64,
}

impl Curve {
    /// The point that is nearest to the chosen radius.
    pub fn nearest(&self) -> Option<&CurvePoint> {
        let distance = |point: &&CurvePoint| (point.radius / self.radius).ln().abs();
        self.points.iter().min_by(|a, b| distance(a).total_cmp(&distance(b)))
    }
}

impl CurvePoint {
    /// Pools the folds, each given with the weight of its held-out rows.
    pub(super) fn new(radius: f64, mut folds: Vec<(f64, Quality)>) -> Self {
        let total: f64 = folds.iter().map(|fold| fold.0).sum();
        folds.iter_mut().for_each(|fold| fold.0 /= total);
        let held_out = Quality::pooled(&folds);
        // Relative to the mean, since the square of a squared error can overflow.
        let unit = held_out.loss.max(f64::MIN_POSITIVE);
        let spread: f64 = folds
            .iter()
            .map(|(share, fold)| share * ((fold.loss - held_out.loss) / unit).powi(2))
            .sum();
        let standard_error = unit * (spread / (folds.len().max(2) - 1) as f64).sqrt();
        Self { radius, held_out, standard_error }
    }
}

/// Reads held-out losses as evidence, which has the same unit for every loss and sample size.
#[derive(Debug, Clone, Copy)]
pub(super) struct Judge {
    pub loss: Loss,
    /// How many independent rows the losses are means of.
    pub draws: f64,
}

impl Judge {
    /// The negative log-likelihood of the held-out rows, up to a constant: under Gaussian noise
    /// for the squared loss and Laplace noise for the pinball loss, each of the best width.
    pub fn surprise(self, point: &CurvePoint) -> f64 {
        let loss = point.held_out.loss;
        let shape = self.loss.shape();
        let degree = if shape.steepness.is_finite() { 1.0 } else { 2.0 };
        self.draws * if shape.classifies { loss } else { loss.max(f64::MIN_POSITIVE).ln() / degree }
    }

    /// The mean of the log-radius, weighted by likelihood and prior. On few rows the lowest point
    /// of the curve is mostly noise; on many, all the weight is there.
    pub fn radius(self, points: &[CurvePoint], prior: Option<Prior>) -> f64 {
        let least = self.surprise(&points[lowest(points)]);
        let weight = |point: &CurvePoint| {
            let doubt = prior.map_or(0.0, |prior| prior.surprise(point.radius));
            (least - self.surprise(point) - doubt).exp()
        };
        let weighted: f64 = points.iter().map(|point| weight(point) * point.radius.ln()).sum();
        (weighted / points.iter().map(weight).sum::<f64>()).exp()
    }

    /// Whether smaller radii promise nothing: the loss has clearly turned up, or has levelled off
    /// over the last `decade` steps.
    pub fn has_ended(self, points: &[CurvePoint], decade: usize) -> bool {
        let [.., earlier, previous, last] = points else { return false };
        let loss = |point: &CurvePoint| point.held_out.loss;
        let (best, past) = (&points[lowest(points)], points.len() - 1 - lowest(points));
        let turned_up = past >= 2
            && loss(last) > loss(previous)
            && self.surprise(last) - self.surprise(best) > HOPELESS
            && (past >= decade || loss(last) > 1.02 * loss(best));

        let near = |point: &CurvePoint| {
            (self.surprise(point) - self.surprise(last)).abs() < 0.25
                || (loss(point) - loss(last)).abs() < 2e-4 * loss(last)
        };
        // A fall that gathers pace is the far side of a plateau: features of small spread are
        // only now coming in. Nor has a curve levelled off that is still where it started.
        let (fall, fall_before) = (loss(previous) - loss(last), loss(earlier) - loss(previous));
        let levelled = points.len() > decade + 1
            && points.iter().rev().take(decade + 1).all(near)
            && fall <= fall_before.max(0.0)
            && (loss(last) - loss(&points[0])).abs() > 1e-9 * loss(&points[0]);
        turned_up || levelled
    }
}

/// The place of the lowest held-out loss.
pub(super) fn lowest(points: &[CurvePoint]) -> usize {
    let loss = |i: &usize| points[*i].held_out.loss;
    (0..points.len()).min_by(|a, b| loss(a).total_cmp(&loss(b))).unwrap_or(0)
}
