//! Maxima rounded off by a logarithmic barrier, each with the multiplier that it carries.

use crate::linalg::simd::Real;
use crate::linalg::vector::{dot, scale};

/// The share of its distance from a bound that a multiplier keeps in one step, unless the
/// barrier's own slope is nearer still.
const KEPT: f64 = 0.25;
/// The least curvature, as a share of the barrier's own. A multiplier that has run ahead to its
/// bound would otherwise hide its kink from the step.
const LEAST_CURVATURE: f64 = 0.3;

/// |u| rounded off: the least t − μ·ln(t² − u²), up to a constant.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Bend<R> {
    pub value: R,
    /// `value − |u|`, free of cancellation.
    pub excess: R,
    pub slope: R,
    /// (1 + slope)/2, free of cancellation: the share that lies above the kink.
    pub share: R,
    /// The second derivative, as the multiplier predicts it.
    pub curvature: R,
}

impl<R: Real> Bend<R> {
    /// The multiplier lies between −1 and 1, and at the optimum it equals the slope.
    #[inline(always)]
    pub fn new(u: R, width: f64, multiplier: R) -> Self {
        let radius = (u * u + width * width).sqrt();
        let height = radius + width;
        let inverse = (radius * height).recip();
        let headroom = ((radius + u.abs()).recip() * width + 1.0) * width;
        let (excess, tail) =
            (headroom - (height * (0.5 / width)).ln() * width, headroom * radius * inverse * 0.5);
        Self {
            value: u.abs() + excess,
            excess,
            slope: u * radius * inverse,
            share: u.if_positive(-tail + 1.0, tail),
            curvature: (radius - multiplier * u).at_least(LEAST_CURVATURE * width) * inverse,
        }
    }

    /// A bend of which only these two parts will be read.
    #[inline(always)]
    pub fn from_derivatives(slope: R, curvature: R) -> Self {
        let zero = slope.splat(0.0);
        Self { value: zero, excess: zero, slope, share: (slope + 1.0) * 0.5, curvature }
    }

    /// The multiplier once u changes by `change`.
    #[inline(always)]
    pub fn steer(self, multiplier: R, change: R) -> R {
        let centre = multiplier * KEPT;
        (self.slope + self.curvature * change)
            .min((centre + (1.0 - KEPT)).max(self.slope))
            .max((centre - (1.0 - KEPT)).min(self.slope))
    }
}

/// The largest of several pieces, rounded off: the least t − μ·Σ ln(t − pieceₖ), up to a constant.
///
/// Its curvature is Σ stiffnessₖ·(eₖ − ē)(eₖ − ē)ᵀ, where ē is the mean of the eₖ by stiffness.
#[derive(Debug, Clone, Default)]
pub(crate) struct Peak {
    pub value: f64,
    /// The derivative in each piece.
    pub slopes: Vec<f64>,
    pub stiffness: Vec<f64>,
    /// Shares of one, which at the optimum equal the slopes.
    pub multipliers: Vec<f64>,
}

impl Peak {
    pub fn evaluate(&mut self, pieces: &[f64], width: f64) {
        let top = pieces.iter().copied().fold(f64::NEG_INFINITY, f64::max);
        let depths: Vec<f64> = pieces.iter().map(|piece| (top - piece) / width).collect();
        // The slopes 1/(lift + depth) sum to one. The inverse of that sum is concave, so
        // Newton's method climbs to the root from below.
        let mut lift = 1.0;
        for _ in 0..50 {
            let slopes = depths.iter().map(|depth| (lift + depth).recip());
            let (sum, squares) = slopes
                .fold((0.0, 0.0), |(sum, squares), slope| (sum + slope, squares + slope * slope));
            lift += sum * (sum - 1.0) / squares;
            if sum - 1.0 < 1e-9 {
                break;
            }
        }
        self.slopes = depths.iter().map(|depth| (lift + depth).recip()).collect();
        if self.multipliers.is_empty() {
            self.multipliers.clone_from(&self.slopes);
        }

        self.stiffness = self
            .slopes
            .iter()
            .zip(&self.multipliers)
            .map(|(slope, share)| slope * share.max(LEAST_CURVATURE * slope) / width)
            .collect();
        let count = pieces.len() as f64;
        self.value = top
            + width * (lift + self.slopes.iter().map(|slope| (slope * count).ln()).sum::<f64>());
    }

    /// Updates the multipliers for these changes in the pieces.
    pub fn steer(&mut self, changes: &[f64]) {
        let mean = dot(&self.stiffness, changes) / self.stiffness.iter().sum::<f64>();
        for (k, share) in self.multipliers.iter_mut().enumerate() {
            *share = (self.slopes[k] + self.stiffness[k] * (changes[k] - mean))
                .max((*share * KEPT).min(self.slopes[k]));
        }
        let total: f64 = self.multipliers.iter().sum();
        scale(&mut self.multipliers, total.recip());
    }
}
