//! Costs that vary over space, at order 2.
//!
//! Under a [`local`] metric each row's supremum keeps its closed form, so the fit is exact and
//! certified. Under any other cost the [`general`] solver searches for each supremum, and proves
//! nothing.

mod budget;
mod curvature;
mod general;
mod local;
mod start;
mod table;

pub(crate) use budget::{Move, WorstMoves};

use self::general::General;
use self::local::Local;
use self::table::Table;
use super::newton::Goal;
use super::{Ball, Dual, Linear, Order, Path, Settings, Solution};
use crate::cost::{Euclidean, Structure};
use crate::error::Result;

/// [`Dual::evaluate`] for a cost that is not a norm.
pub(super) fn evaluate(
    dual: &Dual,
    linear: &Linear,
    multiplier: Option<f64>,
) -> Result<(f64, f64)> {
    let table = Table::new(dual)?;
    let unknowns = table.unknowns(linear, 0.0)?;
    match dual.ball.cost.structure() {
        Structure::Local(metric) => {
            budget::evaluate(&table, &mut Local::new(&table, metric)?.facing(&unknowns), multiplier)
        }
        _ => budget::evaluate(&table, &mut General::new(&table)?.facing(&unknowns), multiplier),
    }
}

/// The distribution in the ball on which `linear` does worst, with each row's new features.
pub(crate) fn worst_moves(dual: &Dual, linear: &Linear) -> Result<WorstMoves<Vec<f64>>> {
    let table = Table::new(dual)?;
    let unknowns = table.unknowns(linear, 0.0)?;
    match dual.ball.cost.structure() {
        Structure::Local(metric) => Local::new(&table, metric)?.facing(&unknowns).worst_moves(),
        _ => budget::spend(&table, &mut General::new(&table)?.facing(&unknowns)),
    }
}

/// A radius from which on the best model ignores the features, if labels cannot flip.
pub(super) fn top_radius(dual: &Dual) -> Result<f64> {
    let table = Table::new(dual)?;
    match dual.ball.cost.structure() {
        Structure::Local(metric) => Ok(Local::new(&table, metric)?.top_radius()),
        _ => General::new(&table)?.top_radius(),
    }
}

pub(super) fn solve(
    dual: &Dual,
    settings: &Settings,
    start: Option<&Solution>,
) -> Result<Solution> {
    let table = Table::new(dual)?;
    let goal = Goal { settings, null_loss: table.null.loss };
    match dual.ball.cost.structure() {
        Structure::Local(metric) => Local::new(&table, metric)?.solve(goal, start),
        _ => General::new(&table)?.solve(goal, start),
    }
}

/// The fit at radius zero, where nothing moves and any cost will do.
fn solve_unmoved(dual: &Dual, settings: &Settings) -> Result<Solution> {
    let plain = Dual { ball: Ball::new(Euclidean, Order::Two, 0.0), ..dual.clone() };
    Path::new(plain, Settings { solver: Default::default(), ..settings.clone() })?.solve(0.0)
}
