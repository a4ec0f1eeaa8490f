//! Where a fit starts: at the last one, or at the optimum under a diagonal cost of like size.

use super::table::Table;
use crate::cost::{Factor, Mahalanobis};
use crate::error::{Error, ProblemError, Result, VaryingError};
use crate::linalg::vector::largest;
use crate::solve::newton::Goal;
use crate::solve::{Ball, Dual, Order, Path, Settings, Solution};

/// Runs `descend` from `warm` if that is of use, and otherwise from a cold start.
///
/// A unit move in feature j alone costs about 1/`ease[j]`, and the path ends near `top_radius`.
pub(super) fn descend_from(
    table: &Table,
    goal: Goal,
    warm: Option<&Solution>,
    (ease, top_radius): (&[f64], f64),
    descend: impl Fn(Vec<f64>) -> Result<Solution>,
) -> Result<Solution> {
    let uses_features =
        |start: &&Solution| start.multiplier > 0.0 && largest(&start.linear.weights(0)) > 0.0;
    if let Some(start) = warm.filter(uses_features) {
        match descend(table.unknowns(&start.linear, start.multiplier)?) {
            Err(Error::Problem(ProblemError::Unconverged { .. })) => {}
            Err(Error::Varying(VaryingError::Unconverged { .. })) => {}
            outcome => return outcome,
        }
    }
    descend(cold_start(table, goal, ease, top_radius)?)
}

fn cold_start(table: &Table, goal: Goal, ease: &[f64], top_radius: f64) -> Result<Vec<f64>> {
    let ball = &table.dual.ball;
    let roots = ease.iter().map(|ease| ease.sqrt().recip().clamp(1e-150, 1e150)).collect();
    let cost = Mahalanobis::from_factor(Factor::diagonal(roots)?)?;
    let dual = Dual { ball: Ball::new(cost, Order::Two, 0.0), ..table.dual.clone() };
    let progress = goal.settings.progress.clone();
    let mut path = Path::new(dual, Settings { tolerance: 1e-4, progress, ..Settings::default() })?;

    // The same share of the way up the path, but low enough that the features count.
    let share = (ball.radius / top_radius).clamp(1e-5, 0.8);
    for radius in [1.0, 0.5, 0.1].map(|lower| lower * share * path.top_radius().unwrap_or(0.0)) {
        if radius == 0.0 {
            break;
        }
        let start = path.solve(radius)?;
        if start.objective < 0.999 * table.null.loss {
            let exchange = radius / ball.radius * path.top_radius()? / top_radius;
            return table.unknowns(&start.linear, start.multiplier * exchange);
        }
    }
    table.unknowns(&table.null_solution().linear, 0.1 * table.null.loss / ball.budget())
}
