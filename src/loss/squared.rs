//! The squared error e². Its worst case at order 2 is e²/(1 − 4τ), which sums to (RMSE + r·s)².

use super::{DeficitLoss, Response, Shape};
use crate::linalg::simd::Real;
use crate::linalg::vector::dot;

#[derive(Clone, Copy)]
pub(crate) struct Squared;

impl DeficitLoss for Squared {
    #[inline(always)]
    fn shape(self) -> Shape {
        Shape {
            classifies: false,
            steepness: f64::INFINITY,
            tau_limit: 0.25,
            drift: 0.0,
            kink: None,
        }
    }

    #[inline(always)]
    fn plain<R: Real>(self, deficit: R) -> Response<R> {
        self.worst(deficit, deficit.splat(0.0))
    }

    #[inline(always)]
    fn worst<R: Real>(self, deficit: R, tau: R) -> Response<R> {
        let curvature = (tau * -2.0 + 0.5).recip();
        let slope = deficit * curvature;
        Response { value: slope * deficit * 0.5, slope, curvature }
    }

    #[inline(always)]
    fn gain<R: Real>(self, slope: R) -> R {
        slope * slope * -0.25
    }

    fn best_constant(self, targets: &[f64], masses: &[f64]) -> f64 {
        // Measured from a target, so that a constant column of them comes back exactly.
        let origin = masses.iter().position(|&mass| mass > 0.0).map_or(0.0, |row| targets[row]);
        let offsets: Vec<f64> = targets.iter().map(|target| target - origin).collect();
        origin + dot(&offsets, masses)
    }
}
