//! The worst and the best error rate in a ball.
//!
//! Turning a row wrong, or right, costs its distance to the boundary or a flip, whichever is
//! less. The adversary buys the cheapest rows first: a fractional knapsack.

use serde::Serialize;

use crate::solve::Dual;

/// The share of the weight that a classifier gets wrong.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct ErrorRates {
    /// On the rows where they are.
    pub actual: f64,
    /// The most over the ball.
    pub worst: f64,
    /// The least over the ball, or a number below that if `best_is_bound`.
    pub best: f64,
    /// Whether `best` is only a lower bound, as it is past two classes.
    pub best_is_bound: bool,
}

/// How a row is classified, and how far it must move to change that.
#[derive(Debug, Clone, Copy)]
pub(super) enum Standing {
    Right(f64),
    Wrong(f64),
}

/// The error rates as functions of the budget.
#[derive(Debug, Clone)]
pub(super) struct ErrorCurves {
    actual: f64,
    spoil: Knapsack,
    mend: Knapsack,
    best_is_bound: bool,
}

impl ErrorCurves {
    /// The curves of rows that stand so.
    pub fn new(dual: &Dual, standing: impl Fn(usize) -> Standing) -> Self {
        let flip = dual.ball.flip_cost.unwrap_or(f64::INFINITY);
        let price = |distance: f64| dual.ball.order.power(distance.min(flip));
        let (mut right, mut wrong) = (Vec::new(), Vec::new());
        for (row, &mass) in dual.targets.masses.iter().enumerate().filter(|row| *row.1 > 0.0) {
            match standing(row) {
                Standing::Right(distance) => right.push((price(distance), mass)),
                Standing::Wrong(distance) => wrong.push((price(distance), mass)),
            }
        }
        Self {
            actual: wrong.iter().fold(0.0, |total, row| total + row.1).min(1.0),
            spoil: Knapsack::new(right),
            mend: Knapsack::new(wrong),
            best_is_bound: dual.targets.is_multinomial(),
        }
    }

    /// [`Self::new`] for a single score, given each row's distance from a score of zero.
    pub fn of_margins(dual: &Dual, deficits: &[f64], distance: impl Fn(usize) -> f64) -> Self {
        Self::new(dual, |row| {
            let (deficit, distance) = (deficits[row], distance(row));
            // A score of zero predicts the first class.
            let is_right = deficit < 0.0 || (deficit == 0.0 && dual.targets.values[row] < 0.0);
            if is_right { Standing::Right(distance) } else { Standing::Wrong(distance) }
        })
    }

    pub fn at(&self, budget: f64) -> ErrorRates {
        ErrorRates {
            actual: self.actual,
            worst: (self.actual + self.spoil.mass(budget)).min(1.0),
            best: (self.actual - self.mend.mass(budget)).max(0.0),
            best_is_bound: self.best_is_bound && budget > 0.0,
        }
    }
}

/// Rows by rising price.
#[derive(Debug, Clone)]
struct Knapsack(Vec<Offer>);

/// The price of a unit of one row's mass, and the cost and mass of all the cheaper rows.
#[derive(Debug, Clone, Copy)]
struct Offer {
    price: f64,
    spent: f64,
    bought: f64,
}

impl Knapsack {
    fn new(mut prices_and_masses: Vec<(f64, f64)>) -> Self {
        prices_and_masses.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        prices_and_masses.push((f64::INFINITY, 1.0));
        let (mut spent, mut bought) = (0.0, 0.0);
        let offer = |(price, mass): (f64, f64)| {
            let offer = Offer { price, spent, bought };
            (spent, bought) = (spent + price * mass, bought + mass);
            offer
        };
        Self(prices_and_masses.into_iter().map(offer).collect())
    }

    /// The most mass that `budget` buys. Without any, not even a row on the boundary crosses it.
    fn mass(&self, budget: f64) -> f64 {
        let reached = &self.0[..self.0.partition_point(|offer| offer.spent < budget)];
        reached.last().map_or(0.0, |offer| offer.bought + (budget - offer.spent) / offer.price)
    }
}
