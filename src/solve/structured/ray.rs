//! A two-class model's loss as the whole model is scaled and its intercept shifted.
//!
//! Both moves change each deficit by a known amount, so they need no pass over the features.

use crate::linalg::vector::{dot, sum};
use crate::solve::Targets;

pub(super) struct Ray<'a> {
    signs: &'a [f64],
    deficits: Vec<f64>,
    /// The second derivatives in the scale, in both, and in the shift.
    curvatures: [f64; 3],
}

impl<'a> Ray<'a> {
    /// `weights` holds the curvature of each row's term in its score.
    pub fn new(targets: &'a Targets, deficits: Vec<f64>, mut weights: Vec<f64>) -> Self {
        let (signs, shift) = (&targets.values, sum(&weights));
        weights.iter_mut().zip(&deficits).for_each(|(weight, deficit)| *weight *= deficit);
        let curvatures = [dot(&weights, &deficits), -dot(&weights, signs), shift];
        Self { signs, deficits, curvatures }
    }

    /// The second derivative in the scale of the coefficients alone.
    pub fn curvature_of_scores(&self, intercept: f64) -> f64 {
        let [scale, both, shift] = self.curvatures;
        scale - intercept * (2.0 * both - intercept * shift)
    }

    /// Moves the logistic `slopes` to where they would be at the best scale and shift, given the
    /// objective's derivatives in those. The gap is linear in these two derivatives, and only
    /// quadratic in the rest of the gradient, so it closes with half as many digits.
    pub fn settle(&self, slopes: &mut [f64], radial: f64, level: Option<f64>) {
        let [scale, both, shift] = self.curvatures;
        let determinant = scale * shift - both * both;
        let (stretch, lift) = level.map_or((-radial / scale, 0.0), |level| {
            (
                (both * level - shift * radial) / determinant,
                (both * radial - scale * level) / determinant,
            )
        });
        if !(stretch + lift).is_finite() {
            return;
        }
        for ((slope, deficit), sign) in slopes.iter_mut().zip(&self.deficits).zip(self.signs) {
            let change = *slope * (1.0 - *slope) * (stretch * deficit - lift * sign);
            *slope = (*slope + change).clamp(0.0, 1.0);
        }
    }
}
