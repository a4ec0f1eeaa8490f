//! What the adversary's budget adds to the objective.
//!
//! A model of slope s *needs* a multiplier λ of at least s times the loss's steepness at order 1,
//! and of at least s²/(4τ) at order 2. Without flips the objective rises with λ, so λ is its need.
//! With flips it is an unknown, and the budget multiplies max(λ, need): an exact penalty, since
//! the constraint's own multiplier never exceeds the budget. Either way the rows' kinks stay
//! straight in the unknowns, and all that is curved lies here.

use super::sweep::Sums;
use crate::solve::newton::kink::Bend;
use crate::solve::{Dual, Order};

#[derive(Debug, Clone, Copy)]
pub(super) struct Coupling {
    budget: f64,
    steepness: f64,
    /// Absent at order 1, which has no τ.
    tau_limit: Option<f64>,
    pub flip_price: Option<f64>,
    /// The multiplier of the kink in max(λ, need).
    multiplier: f64,
}

/// The scalars that the objective depends on beside the scores.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Scalars {
    pub slope: f64,
    pub tau: f64,
    pub lambda: f64,
}

/// The whole objective as a function of the [`Scalars`], with the scores held still.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Outer {
    pub value: f64,
    /// In the order s, τ, λ.
    pub gradient: [f64; 3],
    pub hessian: [[f64; 3]; 3],
    /// The weight of the norm's own curvature: the derivative in s, as the multiplier predicts it.
    pub norm_weight: f64,
    /// The need, and its derivatives in s and τ.
    need: [f64; 3],
    bend: Bend<f64>,
}

impl Coupling {
    pub fn new(dual: &Dual) -> Self {
        let (ball, shape) = (&dual.ball, dual.loss.shape());
        let budget = ball.budget();
        Self {
            budget,
            steepness: if budget > 0.0 { shape.steepness } else { 0.0 },
            tau_limit: (ball.order == Order::Two && budget > 0.0).then_some(shape.tau_limit),
            flip_price: ball.flip_price(),
            multiplier: 0.0,
        }
    }

    pub fn tau(self, at: Scalars) -> Option<f64> {
        self.tau_limit.map(|_| at.tau)
    }

    fn need(self, at: Scalars) -> [f64; 3] {
        let ratio = 0.5 * at.slope / at.tau;
        match self.tau_limit {
            None => [self.steepness * at.slope, self.steepness, 0.0],
            Some(_) => [0.5 * at.slope * ratio, ratio, -ratio * ratio],
        }
    }

    /// The least multiplier λ that these scalars allow.
    pub fn lambda(self, at: Scalars) -> f64 {
        self.need(at)[0].max(at.lambda)
    }

    /// Scalars for a model of this slope: with the given λ, or else the best for rows whose
    /// slopes have this root mean square.
    pub fn start(self, slope: f64, lambda: Option<f64>, row_slope: f64) -> Scalars {
        let tau = match (self.tau_limit, lambda) {
            (None, _) => 0.0,
            (Some(limit), Some(lambda)) => {
                (slope * slope / (4.0 * lambda)).min(limit * (1.0 - 1e-4))
            }
            (Some(limit), None) => {
                (2.0 * row_slope / (self.budget.sqrt() * slope) + limit.recip()).recip()
            }
        };
        let at = Scalars { slope, tau, lambda: 0.0 };
        Scalars {
            lambda: self.flip_price.map_or(0.0, |_| lambda.unwrap_or(self.need(at)[0])),
            ..at
        }
    }

    /// The longest step that keeps τ well inside its domain.
    pub fn longest(self, tau: f64, change: f64) -> f64 {
        self.tau_limit.map_or(f64::INFINITY, |limit| {
            0.9 * if change < 0.0 { tau } else { limit - tau } / change.abs()
        })
    }

    pub fn outer(self, at: Scalars, rows: &Sums, width: f64) -> Outer {
        let (need, price) = (self.need(at), self.flip_price.unwrap_or(0.0));
        let mut outer = Outer {
            value: rows.value + self.budget * need[0],
            gradient: [0.0, rows.t, rows.c * price],
            hessian: [
                [0.0; 3],
                [0.0, rows.tt, rows.tc * price],
                [0.0, rows.tc * price, rows.cc * price * price],
            ],
            need,
            ..Outer::default()
        };
        // The derivative in the need, and that as the multiplier predicts it.
        let (mut weight, mut expected) = (self.budget, self.budget);
        if self.flip_price.is_some() {
            let (excess, half) = (need[0] - at.lambda, 0.5 * self.budget);
            outer.bend = Bend::new(excess, width / self.budget, self.multiplier);
            (weight, expected) = (self.budget * outer.bend.share, half * (1.0 + self.multiplier));
            outer.value += half * outer.bend.excess - self.budget * excess.min(0.0);
            outer.gradient[2] += self.budget - weight;
            outer.add_square(half * outer.bend.curvature, [need[1], need[2], -1.0]);
        }
        outer.gradient[0] += weight * need[1];
        outer.gradient[1] += weight * need[2];
        outer.norm_weight = expected * need[1];
        if let Some(limit) = self.tau_limit {
            // Newton's step on 1/τ overshoots. Without kinks, this curvature lands on the best τ
            // for the rows' present slopes, and is the true one once τ is there.
            let ratio = at.slope / at.tau;
            let best =
                if width > 0.0 { ratio } else { 2.0 * (rows.t.max(0.0) / self.budget).sqrt() };
            let best = best.max(0.25 * ratio).min(4.0 * ratio);
            outer.add_square(
                0.5 * expected / at.tau,
                [1.0, -(0.5 * best * (best + ratio)).sqrt(), 0.0],
            );
            // A barrier, for a fit that interpolates and so drives τ to its limit.
            outer.value -= width * (1.0 - at.tau / limit).ln();
            outer.gradient[1] += width / (limit - at.tau);
            outer.hessian[1][1] += width / (limit - at.tau).powi(2);
        }
        outer
    }

    /// Updates the multiplier for a full step.
    pub fn steer(&mut self, from: &Outer, change: Scalars) {
        self.multiplier =
            from.bend.steer(self.multiplier, from.need_change(change) - change.lambda);
    }

    /// How far λ should leave the straight line, `length` along a step that has reached `at`.
    ///
    /// The need is curved, so a straight step crosses the kink in max(λ, need) and the line
    /// search would crawl. λ follows the need, as far as the rows' stiffness lets it.
    pub fn swerve(self, from: &Outer, change: Scalars, length: f64, at: Scalars) -> f64 {
        if self.flip_price.is_none() {
            return 0.0;
        }
        let surprise = self.need(at)[0] - from.need[0] - length * from.need_change(change);
        surprise * 0.5 * self.budget * from.bend.curvature / from.hessian[2][2]
    }
}

impl Outer {
    fn need_change(&self, change: Scalars) -> f64 {
        self.need[1] * change.slope + self.need[2] * change.tau
    }

    fn add_square(&mut self, weight: f64, along: [f64; 3]) {
        for (row, left) in self.hessian.iter_mut().zip(along) {
            row.iter_mut().zip(along).for_each(|(entry, right)| *entry += weight * left * right);
        }
    }
}
