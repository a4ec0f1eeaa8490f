//! One row's term of the dual, max(φ(e, τ), φ(−e, τ) − charge), with its kinks rounded off.
//!
//! The term has up to three kinks: the crease of φ for the row's own label, the crease for the
//! flipped label, and the choice between the two.

use super::kink::Bend;
use crate::linalg::simd::Real;
use crate::loss::DeficitLoss;

/// A function of the deficit e and of τ, with its derivatives.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Jet<R> {
    pub value: R,
    pub e: R,
    pub t: R,
    pub ee: R,
    pub et: R,
    pub tt: R,
    /// `t` as the multipliers predict it, which is the weight to give the curvature of τ.
    pub expected_t: R,
}

/// φ for one label.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Side<R> {
    pub jet: Jet<R>,
    /// The adversary's slope; at a rounded crease, the upper of the two.
    pub slope: R,
    pub crease: Bend<R>,
}

impl<R: Real> Side<R> {
    /// φ(e, τ), or the plain loss without a τ. Its crease is rounded off if there is a
    /// multiplier for it.
    #[inline(always)]
    pub fn new(
        loss: impl DeficitLoss,
        deficit: R,
        tau: Option<R>,
        width: f64,
        multiplier: Option<R>,
    ) -> Self {
        let zero = deficit.splat(0.0);
        let (mut crease, mut lift, mut middle) =
            (Bend::from_derivatives(zero + 1.0, zero), zero, 0.0);
        if let (Some(multiplier), Some(kink)) = (multiplier, loss.shape().kink) {
            // φ − middle·u depends on u only through |u|, so it is read off the upper branch.
            let u = deficit + tau.unwrap_or(zero) + kink.shift;
            crease = Bend::new(u, width, multiplier);
            (lift, middle) = (crease.value - u, kink.middle);
        }
        let response = match tau {
            Some(tau) => loss.worst(deficit + lift, tau),
            None => loss.plain(deficit + lift),
        };
        let (a, k) = (response.slope, response.curvature);
        let Some(multiplier) = multiplier else {
            let et = k * a * 2.0;
            return Self {
                jet: Jet {
                    value: response.value,
                    e: a,
                    t: a * a,
                    ee: k,
                    et,
                    tt: et * a * 2.0,
                    expected_t: a * a,
                },
                slope: a,
                crease,
            };
        };
        let (e, stiffness) =
            ((a - middle) * crease.slope + middle, (a - middle) * crease.curvature);
        let (along_e, along_t) = (crease.slope, crease.slope + a * 2.0 - 1.0);
        let jet = Jet {
            value: response.value - lift * middle,
            e,
            t: e + a * (a - 1.0),
            ee: stiffness + k * along_e * along_e,
            et: stiffness + k * along_e * along_t,
            tt: stiffness + k * along_t * along_t,
            expected_t: (a - middle) * multiplier + middle + a * (a - 1.0),
        };
        Self { jet, slope: a, crease }
    }
}

/// The larger of a row's two sides, rounded off.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Choice<R> {
    pub jet: Jet<R>,
    /// The share of the row that is flipped, which is minus the derivative in the charge.
    pub flipped: R,
    /// The derivatives in e and τ of what a flip gains.
    pub gain_e: R,
    pub gain_t: R,
    /// The curvature along that gain, whose derivative in the charge is −1.
    pub stiffness: R,
    pub bend: Bend<R>,
}

impl<R: Real> Choice<R> {
    /// `other` is the side at minus the deficit.
    #[inline(always)]
    pub fn new(own: Jet<R>, other: Jet<R>, charge: f64, width: f64, multiplier: R) -> Self {
        let gain = other.value - charge - own.value;
        let (gain_e, gain_t) = (-other.e - own.e, other.t - own.t);
        let bend = Bend::new(gain, width, multiplier);
        let (flipped, expected, stiffness) =
            (bend.share, (multiplier + 1.0) * 0.5, bend.curvature * 0.5);
        let jet = Jet {
            value: own.value + gain.at_least(0.0) + bend.excess * 0.5,
            e: own.e + flipped * gain_e,
            t: own.t + flipped * gain_t,
            ee: own.ee + expected * (other.ee - own.ee) + stiffness * gain_e * gain_e,
            et: own.et - expected * (other.et + own.et) + stiffness * gain_e * gain_t,
            tt: own.tt + expected * (other.tt - own.tt) + stiffness * gain_t * gain_t,
            expected_t: own.expected_t + expected * (other.expected_t - own.expected_t),
        };
        Self { jet, flipped, gain_e, gain_t, stiffness, bend }
    }
}
