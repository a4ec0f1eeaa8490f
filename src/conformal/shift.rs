//! Sets whose coverage survives every shift within a Wasserstein ball.
//!
//! Let cᵢ(q) be what it costs to push row i out of its set at the threshold q. By the dual of
//! the ball, the miss rate under any shift is at most λrᵖ + E max(0, 1 − λc(q)). That loss is at
//! most one and falls with q, so conformal risk control bounds it by α at the least q with
//!
//! ```text
//! λrᵖ + (1 + Σᵢ max(0, 1 − λcᵢ(q))) / (n + 1) ≤ α,
//! ```
//!
//! provided that λ was chosen without these n rows.

use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;
use serde::{Deserialize, Serialize};

use super::class_score::{Purpose, log_odds};
use super::{Alpha, Calibration, Conformal, Forecast, Method, Threshold, order};
use crate::error::{ConformalError, ProblemError, Result};
use crate::learn::{Predictor, Sample, class_index};
use crate::model::LinearModel;
use crate::solve::{Ball, Order};

/// The shifts that a calibration survives, under its model's cost.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Shift {
    /// The radius of the ball.
    pub radius: f64,
    /// Its order.
    pub order: Order,
    /// The distance between the two labels, if a shift may flip them.
    pub flip_cost: Option<f64>,
    /// How many rows chose λ, and so took no part in the threshold.
    pub tuning_rows: usize,
}

impl Conformal {
    /// Calibrates on rows that `model` has not seen, so that coverage holds for every
    /// distribution within `radius` of theirs. The cost and the flip cost are the model's, and so
    /// is the order unless one is given. The score is the residual or [`Method::Margin`].
    pub fn calibrate_for_shift(
        &self,
        model: &LinearModel,
        sample: &Sample,
        radius: f64,
        order: impl Into<Option<Order>>,
    ) -> Result<Calibration> {
        let method = if model.classes().is_empty() { Method::Residual } else { Method::Margin };
        self.check_marginal("shift-proof sets")?;
        if let Some(other) = self.method.as_ref().filter(|&chosen| *chosen != method) {
            return Err(other.not_offered("shift-proof sets").into());
        }
        let order = order.into().unwrap_or(model.ball().order);
        let ball = Ball { order, ..model.ball().with_radius(radius) };
        ball.check(model.features())?;
        let predictions = model.predict(sample.x())?;
        let forecast = Forecast::from(&predictions).counts(sample.weights());
        let mut parts = self.clone().method(method.clone()).parts(&forecast, sample.y())?;
        let mut shift = Shift { radius, order, flip_cost: ball.flip_cost, tuning_rows: 0 };
        if radius > 0.0 {
            let scores = method.scores(&forecast, sample.y(), Purpose::Calibrate)?;
            let escapes = Escapes::new(model, &ball, sample, &forecast, &scores)?;
            let mut rows: Vec<usize> = (0..sample.rows()).collect();
            rows.retain(|&row| sample.weight(row) > 0.0);
            shift.tuning_rows = tuning_rows(self.alpha, rows.len());
            let mut rng = ChaCha8Rng::seed_from_u64(self.seed);
            let (tuning, rest) = rows.partial_shuffle(&mut rng, shift.tuning_rows);
            rest.sort_unstable();
            let value = escapes.threshold(self.alpha, tuning, rest)?;
            let pick = |all: &[f64]| rest.iter().map(|&row| all[row]).collect::<Vec<_>>();
            let weights = sample.weights().map(pick);
            let plain = Threshold::of(self.alpha, pick(&scores), weights.as_deref());
            let value = value.max(plain.value());
            parts.strata[0].threshold = plain.raised(value);
        }
        parts.shift = Some(shift);
        Ok(Calibration(parts))
    }
}

/// What is left of α for the shift and the calibration rows, after the new row's share.
pub(super) fn slack(alpha: Alpha, rows: f64) -> f64 {
    let slack = alpha.value() - (rows + 1.0).recip();
    if slack > 1e-12 * alpha.value() { slack } else { 0.0 }
}

/// A fifth of the rows, until their tail is long enough; none if it would be empty.
fn tuning_rows(alpha: Alpha, rows: usize) -> usize {
    let needed = alpha.rows_needed().saturating_add(1);
    if rows / 5 < needed { 0 } else { (rows / 5).min(needed.saturating_mul(100)) }
}

/// The ways out of the rows' sets.
struct Escapes<'a> {
    ball: &'a Ball,
    sample: &'a Sample<'a>,
    scores: &'a [f64],
    /// For each row, `ways` pairs of a score that a move can raise and the slope of that score.
    routes: Vec<(f64, f64)>,
    ways: usize,
}

impl<'a> Escapes<'a> {
    /// A class leaves its set as soon as one rival's log-odds pass the threshold. Each is linear
    /// with the slope ‖w_rival − w_own‖, so the nearest way out is known exactly. One Lipschitz
    /// constant for all pairs would be valid too, but would give larger sets.
    fn new(
        model: &LinearModel,
        ball: &'a Ball,
        sample: &'a Sample<'a>,
        forecast: &Forecast,
        scores: &'a [f64],
    ) -> Result<Self> {
        let norm = ball.norm().ok_or(ConformalError::ShiftWithoutNorm)?;
        let (w, classes) = (model.coefficients(), model.classes());
        let slope = |own: usize, rival: usize| match w.nrows() {
            1 => norm.slope(&w.row(0).to_vec()),
            _ => norm.slope_between(w.view(), [own, rival]),
        };
        let count = w.nrows();
        let slopes: Vec<f64> = (0..count * count).map(|at| slope(at / count, at % count)).collect();
        if slopes.iter().any(|slope| slope.is_infinite()) {
            return Err(ConformalError::FreeShift.into());
        }
        if count == 1 {
            let routes = scores.iter().map(|&score| (score, slopes[0])).collect();
            return Ok(Self { ball, sample, scores, routes, ways: 1 });
        }
        let mut routes = Vec::with_capacity(sample.rows() * (count - 1));
        for (p, &label) in forecast.values.chunks(count).zip(sample.y()) {
            match class_index(classes, label) {
                Some(own) => routes.extend(
                    (0..count)
                        .filter(|&rival| rival != own)
                        .map(|rival| (log_odds(p[rival], p[own]), slopes[own * count + rival])),
                ),
                None => routes.extend(std::iter::repeat_n((f64::MAX, 0.0), count - 1)),
            }
        }
        Ok(Self { ball, sample, scores, routes, ways: count - 1 })
    }

    fn routes(&self, row: usize) -> &[(f64, f64)] {
        &self.routes[row * self.ways..][..self.ways]
    }

    /// The least threshold at which pushing `row` out costs at least 1/λ, with `reach` the
    /// length of a move at that price. From there on its loss is zero.
    fn safe_from(&self, row: usize, reach: f64) -> f64 {
        let moved = self.routes(row).iter().map(|&(score, slope)| score + slope * reach);
        let moved = moved.fold(f64::MIN, f64::max);
        match self.ball.flip_cost.filter(|&flip| flip < reach) {
            Some(_) => moved.max(self.routes(row)[0].1 * reach - self.scores[row]),
            None => moved,
        }
    }

    /// cᵢ(q).
    fn cost(&self, row: usize, threshold: f64) -> f64 {
        let price = |(score, slope): (f64, f64)| {
            let room = threshold - score;
            match (room < 0.0, slope > 0.0) {
                (true, _) => 0.0,
                (_, true) => self.ball.order.power(room / slope),
                _ => f64::INFINITY,
            }
        };
        let routes = self.routes(row);
        let moved = routes.iter().copied().map(price).fold(f64::INFINITY, f64::min);
        // With two classes, flipping the label negates the score.
        let flipped = self.ball.flip_price().map(|flip| flip + price((-routes[0].0, routes[0].1)));
        flipped.map_or(moved, |flipped| moved.min(flipped))
    }

    /// The least threshold at which the mean loss of `rows` is at most `allowed`.
    fn least_threshold(&self, rows: &[usize], multiplier: f64, allowed: f64) -> f64 {
        let reach = multiplier.recip();
        let reach = if self.ball.order == Order::Two { reach.sqrt() } else { reach };
        let spare = allowed * self.weight(rows);
        let quantile = |of: &dyn Fn(usize) -> f64| {
            let mut pairs: Vec<_> = rows.iter().map(|&i| (of(i), self.sample.weight(i))).collect();
            order::upper_quantile(&mut pairs, spare)
        };
        // Each loss lies between the step at the row's score and the step where it is safe.
        let (low, high) =
            (quantile(&|row| self.scores[row]), quantile(&|row| self.safe_from(row, reach)));
        if high >= f64::MAX {
            return f64::INFINITY;
        }
        let exposed: Vec<usize> =
            rows.iter().copied().filter(|&row| self.safe_from(row, reach) >= low).collect();
        order::least(low, high, |threshold| {
            let loss = |&row: &usize| {
                self.sample.weight(row) * (1.0 - multiplier * self.cost(row, threshold)).max(0.0)
            };
            exposed.iter().map(loss).sum::<f64>() <= spare
        })
    }

    /// The threshold of the `rest`, under the λ that is best for the `tuning` rows.
    fn threshold(&self, alpha: Alpha, tuning: &[usize], rest: &[usize]) -> Result<f64> {
        let total = self.weight(rest);
        let slack = slack(alpha, total);
        if slack == 0.0 {
            return Ok(f64::INFINITY);
        }
        // λrᵖ takes this share of the slack, and the rows' losses take what is left.
        let at = |rows: &[usize], share: f64| {
            let multiplier = (share * slack / self.ball.budget()).min(f64::MAX);
            self.least_threshold(rows, multiplier, (1.0 - share) * slack * (total + 1.0) / total)
        };
        // Few rows cannot see the far tail, so they may not leave it less than two rows' loss.
        let most = (1.0 - 2.0 / (slack * tuning.len() as f64)).max(0.5);
        let shares = (-16..=8).map(|step| (1.0 + (-0.5 * f64::from(step)).exp()).recip());
        let trials = shares.filter(|&share| !tuning.is_empty() && share <= most);
        let best =
            trials.map(|share| (at(tuning, share), share)).min_by(|a, b| a.0.total_cmp(&b.0));
        let share = best.filter(|best| best.0.is_finite()).map_or(0.5, |best| best.1);
        let threshold = at(rest, share);
        // No set holds a class that the model lacks, so then even everything falls short.
        match rest.iter().find(|&&row| self.scores[row] == f64::MAX) {
            Some(&row) if threshold.is_infinite() => {
                Err(ProblemError::UnknownClass { row, label: self.sample.y()[row] }.into())
            }
            _ => Ok(threshold),
        }
    }

    fn weight(&self, rows: &[usize]) -> f64 {
        rows.iter().map(|&row| self.sample.weight(row)).sum()
    }
}
