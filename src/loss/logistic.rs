//! The logistic loss ln(1 + eᵉ), whose worst case at order 2 has no closed form.
//!
//! The best slope solves a = σ(e + 2τa). With v = |e + τ| its logit is ±z, where z is the largest
//! root of z = v + τ·tanh(z/2). For τ above 2 that root stays away from zero, so the slope jumps
//! from 1 − a to a as e + τ changes sign: the kink.

use super::{DeficitLoss, Kink, Response, Shape};
use crate::linalg::simd::Real;

#[derive(Clone, Copy)]
pub(crate) struct Logistic;

impl DeficitLoss for Logistic {
    #[inline(always)]
    fn shape(self) -> Shape {
        let kink = Some(Kink { shift: 0.0, middle: 0.5, from_tau: 2.0 });
        Shape { classifies: true, steepness: 1.0, tau_limit: f64::INFINITY, drift: 1.0, kink }
    }

    #[inline(always)]
    fn plain<R: Real>(self, deficit: R) -> Response<R> {
        let odds = (-deficit.abs()).exp();
        let likelier = (odds + 1.0).recip();
        let rarer = odds * likelier;
        Response {
            value: deficit.at_least(0.0) + odds.ln_1p_of_share(),
            slope: deficit.if_positive(likelier, rarer),
            curvature: likelier * rarer,
        }
    }

    #[inline(always)]
    fn worst<R: Real>(self, deficit: R, tau: R) -> Response<R> {
        let beyond = deficit + tau;
        let (logit, odds) = largest_root(beyond.abs(), tau);
        let likelier = (odds + 1.0).recip();
        let rarer = odds * likelier;
        let slope = (-beyond).if_positive(rarer, likelier);
        let entropy = odds.ln_1p_of_share() + rarer * logit;
        let variance = likelier * rarer;
        Response {
            value: entropy + slope * (deficit + slope * tau),
            slope,
            curvature: variance / (tau * variance * -2.0 + 1.0).at_least(1e-12),
        }
    }

    #[inline(always)]
    fn gain<R: Real>(self, slope: R) -> R {
        let rarer = slope.min(-slope + 1.0).at_least(1e-300);
        (rarer - 1.0) * (-rarer).ln_1p() - rarer * rarer.ln()
    }

    fn best_constant(self, targets: &[f64], masses: &[f64]) -> f64 {
        let mass = |sign: f64| {
            targets.iter().zip(masses).map(|(y, mass)| mass * (1.0 + sign * y)).sum::<f64>()
        };
        (mass(1.0) / mass(-1.0)).ln()
    }
}

/// The largest root z of z − v − τ·tanh(z/2), and e⁻ᶻ, by Halley's method from above.
#[inline(always)]
fn largest_root<R: Real>(v: R, tau: R) -> (R, R) {
    // tanh(z/2) is below both 1 and z/2.
    let mut z = (v + tau).min((v + 1e-150) / (tau * -0.5 + 1.0).at_least(1e-160));
    let mut rounds_left = 60;
    loop {
        let odds = (-z).exp();
        let likelier = (odds + 1.0).recip();
        let tanh = (-odds + 1.0) * likelier;
        let pull = tau * odds * likelier * likelier;
        let (excess, rate) = (z - v - tau * tanh, pull * -2.0 + 1.0);
        let square = rate * rate;
        let step = excess * rate / (square - excess * pull * tanh).max(square * 0.5 + 1e-30);
        z = z - step;
        rounds_left -= 1;
        // The error is cubed at each step, so a small one is the last and needs no exponential.
        if step.abs().largest() < 1e-5 || rounds_left == 0 {
            let step = step.at_most(1.0).at_least(-1.0);
            return (z, odds * (step * (step * 0.5 + 1.0) + 1.0));
        }
    }
}

#[cfg(test)]
mod tests {
    use approx::assert_abs_diff_eq;

    use super::*;

    #[test]
    fn the_worst_case_is_the_best_move_on_a_grid() {
        for tau in [1e-3, 0.7, 1.99, 2.0, 2.01, 5.0, 40.0] {
            for beyond in [-30.0, -2.0, -1e-3, 0.0, 1e-3, 0.5, 9.0] {
                let deficit = beyond - tau;
                let moved = |a: f64| Logistic.plain(deficit + 2.0 * a * tau).value - a * a * tau;
                let searched = (0..=20_000).map(|k| moved(f64::from(k) / 2e4)).fold(0.0, f64::max);
                let worst = Logistic.worst(deficit, tau);
                assert_abs_diff_eq!(worst.value, searched, epsilon = 1e-7);
                assert_abs_diff_eq!(worst.value, moved(worst.slope), epsilon = 1e-13);
            }
        }
    }

    #[test]
    fn margins_of_a_thousand_stay_finite() {
        let (right, wrong) = (Logistic.plain(-1000.0), Logistic.plain(1000.0));
        assert_eq!((right.value, right.slope, wrong.value, wrong.slope), (0.0, 0.0, 1000.0, 1.0));
        assert_eq!(
            (Logistic.worst(-1000.0, 3.0).value, Logistic.worst(1000.0, 3.0).value),
            (0.0, 1003.0)
        );
    }
}
