//! How the slope s of the model and one scalar unknown p enter the objective.
//!
//! | order | flips | p | the rows see | added to the rows' mean |
//! |---|---|---|---|---|
//! | 1 | no | none | nothing | r·s, times the loss's steepness |
//! | 1 | yes | λ | the charge λκ | r·max(λ, s) |
//! | 2 | no | τ | τ | r²s²/(4τ) |
//! | 2 | yes | λ | the charge λκ², and τ = s²/(4λ) | r²λ |
//!
//! In each case the unknown is the one in which the rows' kinks are flattest.

use super::sweep::Sums;
use crate::solve::newton::kink::Bend;
use crate::solve::{Dual, Order};

#[derive(Debug, Clone, Copy)]
pub(super) enum Coupling {
    Penalty {
        rate: f64,
        steepness: f64,
    },
    /// The constraint λ ≥ s needs no barrier of its own: its multiplier is at most r.
    FlipsAtOrderOne {
        radius: f64,
        price: f64,
        multiplier: f64,
    },
    Tau {
        budget: f64,
        limit: f64,
    },
    FlipsAtOrderTwo {
        budget: f64,
        price: f64,
    },
}

/// What the rows see, with its derivatives in (s, p).
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Shared {
    pub tau: Option<f64>,
    pub charge: Option<f64>,
    pub tau_s: f64,
    pub tau_p: f64,
    pub charge_p: f64,
}

/// The whole objective as a function of (s, p), with the scores held still.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Outer {
    pub value: f64,
    pub s: f64,
    pub p: f64,
    pub ss: f64,
    pub sp: f64,
    pub pp: f64,
    /// The weight of the norm's own curvature: `s`, as the multipliers predict it.
    pub norm_weight: f64,
    /// From 0 to 1, how far p yields to a surprise in s rather than keeping to its plan.
give: f64,
bend: Bend<f64>,
}

impl Coupling {
    pub fn new(dual: &Dual) -> Self {
        let (ball, shape) = (&dual.ball, dual.loss.shape());
        match (ball.order, ball.flip_price()) {
            _ if ball.budget() == 0.0 => Self::Penalty { rate: 0.0, steepness: 0.0 },
            (Order::One, None) => {
                Self::Penalty { rate: ball.radius * shape.steepness, steepness: shape.steepness }
            }
            (Order::One, Some(price)) => {
                Self::FlipsAtOrderOne { radius: ball.radius, price, multiplier: 0.0 }
            }
            (Order::Two, None) => Self::Tau { budget: ball.budget(), limit: shape.tau_limit },
            (Order::Two, Some(price)) => Self::FlipsAtOrderTwo { budget: ball.budget(), price },
        }
    }

    pub fn flips(self) -> bool {
        matches!(self, Self::FlipsAtOrderOne { .. } | Self::FlipsAtOrderTwo { .. })
    }

    /// The best unknown at slope `s` if the rows' slopes have this root mean square.
    pub fn first_guess(self, s: f64, row_slope: f64) -> f64 {
        match self {
            Self::Penalty { .. } => 0.0,
            Self::FlipsAtOrderOne { .. } => s,
            Self::Tau { budget, limit } => (2.0 * row_slope / (budget.sqrt() * s) + limit.recip()).recip(),
            Self::FlipsAtOrderTwo { budget, .. } => s * row_slope / (2.0 * budget.sqrt()),
        }
    }

    /// The unknown that goes with the multiplier λ.
    pub fn unknown(self, s: f64, multiplier: f64) -> f64 {
        match self {
            Self::Penalty { .. } => 0.0,
            Self::Tau { limit, .. } => (s * s / (4.0 * multiplier)).min(limit * (1.0 - 1e-4)),
            _ => multiplier,
        }
    }

    /// The multiplier λ that goes with the unknown.
    pub fn multiplier(self, s: f64, p: f64) -> f64 {
        match self {
            Self::Penalty { steepness, .. } => s * steepness,
            Self::FlipsAtOrderOne { .. } => p.max(s),
            Self::Tau { .. } => s * s / (4.0 * p),
            Self::FlipsAtOrderTwo { .. } => p,
        }
    }

    /// The longest step that keeps p well inside its domain.
    pub fn longest(self, p: f64, change: f64) -> f64 {
        match self {
            Self::Penalty { .. } | Self::FlipsAtOrderOne { .. } => f64::INFINITY,
            Self::Tau { limit, .. } if change >= 0.0 => 0.9 * (limit - p) / change.abs(),
            _ => 0.9 * p / (-change).max(0.0),
        }
    }

    pub fn shared(self, s: f64, p: f64) -> Shared {
        let nothing = Shared::default();
        match self {
            Self::Penalty { .. } => nothing,
            Self::FlipsAtOrderOne { price, .. } => {
                Shared { charge: Some(p * price), charge_p: price, ..nothing }
            }
            Self::Tau { .. } => Shared { tau: Some(p), tau_p: 1.0, ..nothing },
            Self::FlipsAtOrderTwo { price, .. } => {
                let tau = s * s / (4.0 * p);
                Shared {
                    tau: Some(tau),
                    charge: Some(p * price),
                    tau_s: s / (2.0 * p),
                    tau_p: -tau / p,
                    charge_p: price,
                }
            }
        }
    }

    pub fn outer(self, s: f64, p: f64, rows: &Sums, width: f64) -> Outer {
        let Shared { tau_s, tau_p, charge_p, .. } = self.shared(s, p);
        let mut outer = Outer {
            value: rows.value,
            s: rows.t * tau_s,
            p: rows.t * tau_p + rows.c * charge_p,
            ss: rows.tt * tau_s * tau_s,
            sp: tau_s * (rows.tt * tau_p + rows.tc * charge_p),
            pp: rows.tt * tau_p * tau_p
                + 2.0 * rows.tc * tau_p * charge_p
                + rows.cc * charge_p * charge_p,
            ..Outer::default()
        };
        match self {
            Self::Penalty { rate, .. } => outer.add(rate * s, rate, 0.0),
            Self::FlipsAtOrderOne { radius, multiplier, .. } => {
                let (bend, half) = (Bend::new(s - p, width / radius, multiplier), 0.5 * radius);
                outer.add(
                    half * (s + p + bend.value),
                    half * (1.0 + bend.slope),
                    half * (1.0 - bend.slope),
                );
                outer.add_square(half * bend.curvature, 1.0);
                return Outer { bend, give: half * bend.curvature / outer.pp, norm_weight: half * (1.0 + multiplier), ..outer };
            }
            Self::Tau { budget, limit } => {
                let ratio = s / p;
                outer.add(
                    0.25 * budget * s * ratio,
                    0.5 * budget * ratio,
                    -0.25 * budget * ratio * ratio,
                );
                // Newton's step on 1/τ overshoots. This curvature lands on the best τ for the
                // present slopes, and is the true one once τ is there.
                let best =
                    (2.0 * (rows.t.max(0.0) / budget).sqrt()).clamp(0.25 * ratio, 4.0 * ratio);
                let best =
                    if  width > 0.0 { ratio } else { best };
                outer.add_square(0.5 * budget / p, (0.5 * best * (best + ratio)).sqrt());
                if limit.is_finite() {
                    outer.add(-width * (1.0 - p / limit).ln(), 0.0, width / (limit - p));
                    outer.pp += width / (limit - p).powi(2);
                }
            }
            Self::FlipsAtOrderTwo { budget, .. } => {
                let (in_tau, in_charge) = (rows.tt * tau_p * tau_p, rows.cc * charge_p * charge_p);
outer.give = in_tau / (in_tau + in_charge);
outer.add(budget * p, 0.0, budget);
                outer.add_square(0.5 * rows.expected_t.max(0.0) / p, s / p);
return Outer { norm_weight: rows.expected_t.max(0.0) * tau_s, ..outer };
            }
        }
        Outer { norm_weight: outer.s.max(0.0), ..outer }
    }

    /// The unknown to go with the slope `s`, on a step that planned for `planned` (s, p) and τ.
///
/// The slope and τ are curved in the unknowns. Along a straight step they would cross the
/// kinks that are stiff in them, and the line search would crawl; so p bends to follow.
pub fn follow(self, s: f64, planned: (f64, f64), planned_tau: f64, outer: &Outer) -> f64 {
    let (planned_s, p) = planned;
    match self {
        Self::FlipsAtOrderOne { .. } => p + outer.give * (s - planned_s),
        Self::FlipsAtOrderTwo { .. } if planned_tau > 0.0 => p * (s * s / (4.0 * planned_tau * p)).powf(outer.give),
        _ => p,
    }
}

/// Updates the multiplier of λ ≥ s for these changes.
    pub fn steer(&mut self, outer: &Outer, s_change: f64, p_change: f64) {
        if let Self::FlipsAtOrderOne { multiplier, .. } = self {
            *multiplier = outer.bend.steer(*multiplier, s_change - p_change);
        }
    }
}

impl Outer {
    fn add(&mut self, value: f64, s: f64, p: f64) {
        self.value += value;
        self.s += s;
        self.p += p;
    }

    /// Adds the curvature of ½·weight·(s − ratio·p)².
    fn add_square(&mut self, weight: f64, ratio: f64) {
        self.ss += weight;
        self.sp -= weight * ratio;
        self.pp += weight * ratio * ratio;
    }
}
