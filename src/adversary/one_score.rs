//! The worst-case rows for a single score under a norm.
//!
//! Every move is along the steepest direction of the score, up or down. At a price λ for
//! transport each row makes its own best move, and the right λ is the one that uses up the budget.

use super::escape::escape;
use super::rows::{MovedRow, Plan, Routes, other_class};
use super::search::threshold;
use crate::cost::Norm;
use crate::loss::Loss;
use crate::solve::worst_case::Exposure;
use crate::solve::{Ball, Dual, Linear, Order};

/// A model with a single score, on some rows.
#[derive(Debug, Clone)]
pub(super) struct OneScore {
    pub deficits: Vec<f64>,
    pub slope: f64,
    /// The move of length one that raises the score most.
    uphill: Vec<f64>,
}

impl OneScore {
    pub fn new(norm: Norm, linear: &Linear, deficits: Vec<f64>) -> Self {
        let weights = linear.weights(0);
        Self { deficits, slope: norm.slope(&weights), uphill: norm.steepest_move(&weights) }
    }

    pub fn exposure<'a>(&'a self, dual: &'a Dual, ball: &'a Ball) -> Exposure<'a> {
        let (deficits, masses) = (&self.deficits, &dual.targets.masses);
        Exposure { loss: dual.loss, ball, deficits, masses, slope: self.slope }
    }

    /// The worst case in `ball`, where the loss is `supremum`. That must be finite, and the
    /// radius above zero.
    pub fn plan(&self, dual: &Dual, ball: &Ball, supremum: f64) -> Plan {
        let planner = Planner { dual, exposure: self.exposure(dual, ball) };
        let mut plan = Plan::unmoved(dual, 0.0);
        let downhill = self.uphill.iter().map(|x| -x).collect();
        plan.routes = Routes::Directions(vec![self.uphill.clone(), downhill]);
        let left = match dual.loss {
            Loss::Squared => planner.stretch_residuals(&mut plan),
            _ => planner.spend(&mut plan),
        };
        plan.loss = plan.rows.iter().map(|row| row.weight * planner.loss(row)).sum();
        if ball.order == Order::One && left > 0.0 && self.slope > 0.0 {
            planner.spend_on_steepest(&mut plan, left, supremum);
        }
        plan
    }
}

struct Planner<'a> {
    dual: &'a Dual<'a>,
    exposure: Exposure<'a>,
}

impl Planner<'_> {
    /// The deficit of a row after its flip and before its move.
    fn deficit(&self, row: &MovedRow) -> f64 {
        self.exposure.deficits[row.source] * if row.flipped { -1.0 } else { 1.0 }
    }

    /// How the row's deficit changes as its score rises by one.
    fn sense(&self, row: &MovedRow) -> f64 {
        if self.dual.targets.classes.first() == Some(&row.target) { 1.0 } else { -1.0 }
    }

    /// The row after a move of length |step|, which raises its deficit if `step` is positive.
    fn moved(&self, row: MovedRow, step: f64) -> MovedRow {
        MovedRow { length: step.abs(), route: usize::from(step * self.sense(&row) < 0.0), ..row }
    }

    fn loss(&self, row: &MovedRow) -> f64 {
        let rise = [1.0, -1.0][row.route] * row.length * self.exposure.slope;
        self.dual.loss.plain(self.deficit(row) + self.sense(row) * rise).value
    }

    fn cost(&self, row: &MovedRow) -> f64 {
        let ball = self.exposure.ball;
        ball.order.power(row.length) + ball.flip_price().filter(|_| row.flipped).unwrap_or(0.0)
    }

    /// What an untouched row does when transport costs λ.
    fn respond(&self, mut row: MovedRow, multiplier: f64) -> MovedRow {
        let (loss, tau) = (self.dual.loss, self.exposure.tau(multiplier));
        let respond =
            |deficit| if tau == 0.0 { loss.plain(deficit) } else { loss.worst(deficit, tau) };
        let mut best = respond(self.deficit(&row));
        if let Some(price) = self.exposure.ball.flip_price() {
            let flipped = respond(-self.deficit(&row));
            if flipped.value - multiplier * price > best.value {
                let target = other_class(self.dual, row.target);
                (best, row) = (flipped, MovedRow { target, flipped: true, ..row });
            }
        }
        self.moved(row, if tau == 0.0 { 0.0 } else { 2.0 * tau * best.slope / self.exposure.slope })
    }

    /// Lets each row respond to the right λ. Returns the budget that is left at the least λ.
    fn spend(&self, plan: &mut Plan) -> f64 {
        let (budget, least) = (self.exposure.ball.budget(), self.exposure.least_multiplier());
        let untouched = plan.rows.clone();
        let responses = |multiplier: f64| {
            untouched.iter().map(move |&row| self.respond(row, multiplier.max(least)))
        };
        let left_at = |multiplier| {
            budget - responses(multiplier).map(|row| row.weight * self.cost(&row)).sum::<f64>()
        };
        if self.exposure.tau(1.0) == 0.0 && left_at(least) >= 0.0 {
            plan.rows = responses(least).collect();
            return left_at(least);
        }
        let guess = self.exposure.worst().1;
        let (cheap, dear) = threshold(guess, 1e-12, |multiplier| left_at(multiplier) >= 0.0);
        plan.rows = responses(dear).collect();
        // A row whose response jumps between the two prices is on a kink, and indifferent. Such
        // rows take up the rest of the budget one after another, so that only one is split.
        let mut left = left_at(dear);
        for (index, bolder) in responses(cheap).enumerate() {
            let extra = self.cost(&bolder) - self.cost(&plan.rows[index]);
            if extra > 1e-9 * self.cost(&bolder) && left > 1e-12 * budget {
                plan.divert(index, left / extra, bolder);
                left -= bolder.weight * extra;
            }
        }
        0.0
    }

    /// Under the squared loss each row moves in proportion to its residual, or all alike if
    /// there are none. Nothing is left of the budget.
    fn stretch_residuals(&self, plan: &mut Plan) -> f64 {
        let (spread, radius) = (self.exposure.mean_loss().sqrt(), self.exposure.ball.radius);
        for row in plan.rows.iter_mut().filter(|_| self.exposure.slope > 0.0) {
            let share = if spread > 0.0 { self.deficit(row) / spread } else { 1.0 };
            *row = self.moved(*row, radius * share);
        }
        0.0
    }

    /// At order 1, spends `budget` where the loss is at its steepest, or nearest to that.
    fn spend_on_steepest(&self, plan: &mut Plan, budget: f64, supremum: f64) {
        let (loss, slope) = (self.dual.loss, self.exposure.slope);
        let steepness = loss.shape().steepness;
        let is_steepest = |deficit: f64, way: f64| {
            let response = loss.plain(deficit + way * f64::MIN_POSITIVE);
            way * response.slope >= steepness && response.curvature == 0.0
        };
        let (up, down) = (is_steepest(1e6, 1.0), is_steepest(-1e6, -1.0));
        let way =
            |row: &MovedRow| if up && (!down || self.deficit(row) >= 0.0) { 1.0 } else { -1.0 };
        let is_ready = |row: &MovedRow| is_steepest(self.deficit(row), way(row));
        let ready: f64 = plan.rows.iter().filter(|row| is_ready(row)).map(|row| row.weight).sum();
        if ready > 0.0 {
            for row in plan.rows.iter_mut().filter(|row| is_ready(row)) {
                *row = self.moved(*row, way(row) * budget / ready);
            }
            plan.loss += budget * slope * steepness;
            return;
        }
        for row in &mut plan.rows {
            *row = MovedRow { length: 0.0, ..self.moved(*row, way(row)) };
        }
        let lag = |index: usize| -way(&plan.rows[index]) * self.deficit(&plan.rows[index]);
        let mut candidates: Vec<usize> = (0..plan.rows.len()).collect();
        candidates.sort_by(|&a, &b| lag(a).total_cmp(&lag(b)));
        let rise =
            |row: &MovedRow, length| self.loss(&MovedRow { length, ..*row }) - self.loss(row);
        escape(plan, &candidates, budget, supremum, rise);
    }
}
