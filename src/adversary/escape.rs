//! Finite rows for a supremum that is not attained.
//!
//! At order 1 a move earns the loss's steepest slope only in the limit, as vanishing mass runs
//! to infinity. The shortest moves that come close are all of one length, and are made by the
//! rows that are nearest to that slope already.

use super::rows::{MovedRow, Plan};
use super::search::threshold;

/// The share of the supremum that finite rows give up: under 1%, however that is rounded.
const SHORTFALL: f64 = 0.009;

/// Spends `budget` on moving some of `candidates`, which are places in the plan, best first.
/// `rise` gives the growth of a row's loss over a move of some length.
pub(super) fn escape(
    plan: &mut Plan,
    candidates: &[usize],
    budget: f64,
    supremum: f64,
    rise: impl Fn(&MovedRow, f64) -> f64,
) {
    let weights: Vec<f64> = candidates.iter().map(|&index| plan.rows[index].weight).collect();
    let movers = |length: f64| {
        candidates.iter().zip(&weights).scan(budget / length, |left, (&index, &weight)| {
            let mass = weight.min(*left);
            *left -= mass;
            (mass > 0.0).then_some((index, mass))
        })
    };
    let loss = |length: f64| {
        let rises = movers(length).map(|(index, mass)| mass * rise(&plan.rows[index], length));
        plan.loss + rises.sum::<f64>()
    };
    let shortest = budget / weights.iter().sum::<f64>();
    let suffices = |length| length >= shortest && loss(length) >= (1.0 - SHORTFALL) * supremum;
    let length = if suffices(shortest) { shortest } else { threshold(shortest, 1e-4, suffices).1 };
    (plan.loss, plan.attained) = (loss(length), false);
    for (index, mass) in movers(length) {
        plan.divert(index, mass, MovedRow { length, ..plan.rows[index] });
    }
}
