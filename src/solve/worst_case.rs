//! The dual objective of a fixed model, as a function of the multiplier λ alone.
//!
//! Under a norm, a model meets the adversary only through its rows' deficits and its slope.

use ndarray::Array2;

use super::{Ball, Order};
use crate::cost::Norm;
use crate::linalg::parallel;
use crate::linalg::simd::{Isa, Lanes, Real, dispatch};
use crate::loss::{DeficitLoss, Loss, with_loss};

/// A model with a single score, as the adversary sees it.
pub(crate) struct Exposure<'a> {
    pub loss: Loss,
    pub ball: &'a Ball,
    pub deficits: &'a [f64],
    pub masses: &'a [f64],
    /// The dual norm of the coefficients.
    pub slope: f64,
}

impl Exposure<'_> {
    /// The least λ at which the dual may be finite.
    pub fn least_multiplier(&self) -> f64 {
        let shape = self.loss.shape();
        match self.ball.order {
            Order::One => self.slope * shape.steepness,
            Order::Two => self.slope * self.slope / (4.0 * shape.tau_limit),
        }
    }

    /// The τ that goes with λ.
    pub fn tau(&self, multiplier: f64) -> f64 {
        let moves = self.ball.order == Order::Two && self.slope > 0.0;
        if moves { self.slope * self.slope / (4.0 * multiplier) } else { 0.0 }
    }

    /// The mean loss of the rows where they are.
    pub fn mean_loss(&self) -> f64 {
        self.mean(0.0, None)
    }

    /// The dual objective at λ: an upper bound on the worst-case loss.
    pub fn at(&self, multiplier: f64) -> f64 {
        let tau = self.tau(multiplier);
        let bounded = match self.ball.order {
            Order::One => multiplier >= self.least_multiplier(),
            Order::Two => tau < self.loss.shape().tau_limit,
        };
        if !bounded {
            return f64::INFINITY;
        }
        multiplier * self.ball.budget()
            + self.mean(tau, self.ball.flip_price().map(|price| multiplier * price))
    }

    /// The worst-case loss, and a λ that attains it (zero if the radius is).
    pub fn worst(&self) -> (f64, f64) {
        let (least, budget) = (self.least_multiplier(), self.ball.budget());
        if budget == 0.0 {
            return (self.mean_loss(), 0.0);
        }
        if !least.is_finite() || (self.ball.flip_price().is_none() && self.tau(1.0) == 0.0) {
            return (if least.is_finite() { self.at(least) } else { f64::INFINITY }, least);
        }
        // No λ is better than one whose own term exceeds the objective somewhere else.
        let probe = 2.0 * least + self.slope / self.ball.radius + f64::MIN_POSITIVE;
        let top = (self.at(probe) / budget).max(probe).ln();
        let (value, excess) = valley(|excess| self.at(least + excess.exp()), top - 80.0, top);
        let at_least = self.at(least);
        if at_least <= value { (at_least, least) } else { (value, least + excess.exp()) }
    }

    fn mean(&self, tau: f64, flip_charge: Option<f64>) -> f64 {
        mean_worst(self.loss, self.deficits, self.masses, tau, flip_charge)
    }
}

/// The mean of φ(e, τ), or of φ(−e, τ) less the charge for a flip where that is larger.
pub(super) fn mean_worst(
    loss: Loss,
    deficits: &[f64],
    masses: &[f64],
    tau: f64,
    flip_charge: Option<f64>,
) -> f64 {
    let step = parallel::part_rows(deficits.len(), 32 * deficits.len(), 1);
    let part = |(deficits, masses)| {
        with_loss!(loss, |loss| dispatch!(|isa| {
            mean_lanes(isa.wide(), loss, deficits, masses, tau, flip_charge)
        }))
    };
    parallel::map(deficits.chunks(step).zip(masses.chunks(step)), part).into_iter().sum()
}

#[inline(always)]
fn mean_lanes<S: Isa>(
    isa: S,
    loss: impl DeficitLoss,
    deficits: &[f64],
    masses: &[f64],
    tau: f64,
    flip_charge: Option<f64>,
) -> f64 {
    let mut total = Lanes::zero(isa);
    for (deficits, masses) in deficits.chunks(S::WIDTH).zip(masses.chunks(S::WIDTH)) {
        let deficit = Lanes::load_partial(isa, deficits);
        let mut value = loss.respond(deficit, tau).value;
        if let Some(charge) = flip_charge {
            value = value.max(loss.respond(-deficit, tau).value - charge);
        }
        total = value.mul_add(Lanes::load_partial(isa, masses), total);
    }
    total.sum()
}

/// The least value of a function with one valley between `low` and `high`, and where it lies.
///
/// Golden sections narrow the bracket until the values across it agree to rounding. That is after
/// half as many steps if the valley is smooth as if it has a kink.
fn valley(f: impl Fn(f64) -> f64, low: f64, high: f64) -> (f64, f64) {
    const KEPT: f64 = std::f64::consts::GOLDEN_RATIO - 1.0;
    let at = |x: f64| (f(x), x);
    let (mut left, mut right) = (at(high - KEPT * (high - low)), at(low + KEPT * (high - low)));
    let (mut low, mut high) = ((f64::INFINITY, low), (f64::INFINITY, high));
    let is_above = |a: f64, b: f64| b < a - 4.0 * f64::EPSILON * a.abs() || a == f64::INFINITY;
    while high.1 - low.1 > 1e-12 && is_above(low.0.max(high.0), left.0.min(right.0) * (1.0 + 1e-14))
    {
        // Far to the left the function is flat or infinite, so a tie there says to go right.
        if left.0.is_finite() && is_above(right.0, left.0) {
            (high, right) = (right, left);
            left = at(high.1 - KEPT * (high.1 - low.1));
        } else {
            (low, left) = (left, right);
            right = at(low.1 + KEPT * (high.1 - low.1));
        }
    }
    if left.0 < right.0 { left } else { right }
}

/// How far a row is from the boundary when a score with this slope is `score` there.
pub(crate) fn distance(score: f64, slope: f64) -> f64 {
    if slope > 0.0 { score.abs() / slope } else { f64::INFINITY }
}

/// The slope of a multinomial model, which is that of its steepest pair of classes, and that pair.
pub(crate) fn steepest_pair(norm: Norm, coefficients: &Array2<f64>) -> (f64, [usize; 2]) {
    let pairs = (0..coefficients.nrows()).flat_map(|j| (0..j).map(move |k| [j, k]));
    let slopes = pairs.map(|pair| (norm.slope_between(coefficients.view(), pair), pair));
    slopes.fold((0.0, [0, 0]), |best, next| if next.0 > best.0 { next } else { best })
}
