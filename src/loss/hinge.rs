//! The hinge loss max(0, 1 + e). Its worst case at order 2 is the same hinge, shifted by τ.

use super::{DeficitLoss, Kink, Response, Shape};
use crate::linalg::simd::Real;
use crate::linalg::vector::dot;

#[derive(Clone, Copy)]
pub(crate) struct Hinge;

impl DeficitLoss for Hinge {
    #[inline(always)]
    fn shape(self) -> Shape {
        let kink = Some(Kink { shift: 1.0, middle: 0.5, from_tau: 0.0 });
        Shape { classifies: true, steepness: 1.0, tau_limit: f64::INFINITY, drift: 0.0, kink }
    }

    #[inline(always)]
    fn plain<R: Real>(self, deficit: R) -> Response<R> {
        let (beyond, zero) = (deficit + 1.0, deficit.splat(0.0));
        Response {
            value: beyond.max(zero),
            slope: (-beyond).if_positive(zero, zero + 1.0),
            curvature: zero,
        }
    }

    #[inline(always)]
    fn worst<R: Real>(self, deficit: R, tau: R) -> Response<R> {
        self.plain(deficit + tau)
    }

    #[inline(always)]
    fn gain<R: Real>(self, slope: R) -> R {
        slope
    }

    fn best_constant(self, targets: &[f64], masses: &[f64]) -> f64 {
        let lead = dot(targets, masses);
        if lead.abs() < 1e-14 { 0.0 } else { lead.signum() }
    }
}
