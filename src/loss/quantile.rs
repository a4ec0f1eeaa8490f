//! The pinball loss max(t·e, (t − 1)·e), whose minimiser is the quantile at level t.

use super::{DeficitLoss, Kink, Response, Shape};
use crate::linalg::simd::Real;

#[derive(Clone, Copy)]
pub(crate) struct Quantile(pub f64);

impl DeficitLoss for Quantile {
    #[inline(always)]
    fn shape(self) -> Shape {
        let kink = Some(Kink { shift: 0.0, middle: self.0 - 0.5, from_tau: 0.0 });
        Shape {
            classifies: false,
            steepness: self.0.max(1.0 - self.0),
            tau_limit: 0.0,
            drift: 0.0,
            kink,
        }
    }

    #[inline(always)]
    fn plain<R: Real>(self, deficit: R) -> Response<R> {
        let slope = (-deficit).if_positive(deficit.splat(self.0 - 1.0), deficit.splat(self.0));
        Response { value: slope * deficit, slope, curvature: deficit.splat(0.0) }
    }

    #[inline(always)]
    fn worst<R: Real>(self, deficit: R, tau: R) -> Response<R> {
        let (up, down) = (self.0, self.0 - 1.0);
        let (above, below) = ((deficit + tau * up) * up, (deficit + tau * down) * down);
        let slope = (below - above).if_positive(deficit.splat(down), deficit.splat(up));
        Response { value: above.max(below), slope, curvature: deficit.splat(0.0) }
    }

    #[inline(always)]
    fn gain<R: Real>(self, slope: R) -> R {
        slope.splat(0.0)
    }

    fn best_constant(self, targets: &[f64], masses: &[f64]) -> f64 {
        let mut rows: Vec<(f64, f64)> =
            targets.iter().copied().zip(masses.iter().copied()).collect();
        let (mut rest, mut wanted) = (&mut rows[..], self.0 - 1e-14);
        while rest.len() > 1 {
            let half = rest.len() / 2;
            rest.select_nth_unstable_by(half, |a, b| a.0.total_cmp(&b.0));
            let (low, high) = rest.split_at_mut(half);
            let below: f64 = low.iter().map(|row| row.1).sum();
            (rest, wanted) = if below >= wanted { (low, wanted) } else { (high, wanted - below) };
        }
        rest[0].0
    }
}
