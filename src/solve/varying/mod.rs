//! Costs that vary over space, at order 2.
//!
//! Under a [`local`] metric each row's supremum keeps its closed form, so the fit is exact and
//! certified. Under any other cost the [`general`] solver searches for each supremum, and proves
//! nothing.

mod budget;
mod curvature;
mod general;
mod local;
mod opponent;
mod start;
mod table;

use std::sync::OnceLock;

pub(crate) use self::budget::Move;
use self::general::General;
use self::local::Local;
pub(crate) use self::opponent::Opponent;
use self::table::Table;
use super::newton::Goal;
use super::{Ball, Dual, Order, Path, Settings, Solution};
use crate::cost::{Euclidean, Structure};
use crate::error::Result;

/// The solver of one problem, with what it keeps from one radius to the next.
#[derive(Default)]
pub(super) struct Varying {
    /// Aᵢ⁻¹ for each row, under a local metric.
    inverses: OnceLock<Vec<Vec<f64>>>,
}

impl Varying {
    /// A radius from which on the best model ignores the features, if labels cannot flip.
    pub fn top_radius(&self, dual: &Dual) -> Result<f64> {
        let table = Table::new(dual)?;
        match dual.ball.cost.structure() {
            Structure::Local(metric) => {
                Ok(Local::new(&table, metric, &self.inverses)?.top_radius())
            }
            _ => General::new(&table)?.top_radius(),
        }
    }

    pub fn solve(
        &self,
        dual: &Dual,
        settings: &Settings,
        start: Option<&Solution>,
    ) -> Result<Solution> {
        let table = Table::new(dual)?;
        let goal = Goal { settings, null_loss: table.null.loss };
        match dual.ball.cost.structure() {
            Structure::Local(metric) => {
                Local::new(&table, metric, &self.inverses)?.solve(goal, start)
            }
            _ => General::new(&table)?.solve(goal, start),
        }
    }
}

/// The fit at radius zero, where nothing moves and any cost will do.
fn solve_unmoved(dual: &Dual, settings: &Settings) -> Result<Solution> {
    let plain = Dual { ball: Ball::new(Euclidean, Order::Two, 0.0), ..dual.clone() };
    Path::new(plain, Settings { solver: Default::default(), ..settings.clone() })?.solve(0.0)
}
