//! Newton's method for convex objectives that are smooth but for some maxima.
//!
//! Each maximum is rounded off by a logarithmic barrier of width μ and carries an estimate of
//! its multiplier. The gradient is that of the rounded objective, so a line search on it makes
//! the method safe. The curvature uses the multipliers, which makes the step that of a
//! primal-dual interior-point method, with no common step length to hold the rows back. With no
//! maxima in play μ is zero, and this is plain damped Newton.
//!
//! It stops when a certificate shows that the gap is small enough. Only a sketch, which is not
//! an answer for users, stops on the Newton decrement.
//!
//! The primal-dual curvature is that of Chan, Golub and Mulet (1999) for total variation.

pub(super) mod kink;
pub(super) mod norm;
pub(super) mod row;
mod schedule;
pub(super) mod system;
pub(super) mod terms;

pub(super) use self::schedule::Pace;
use self::schedule::{Next, Schedule};
use super::{Settings, Solution};
use crate::error::{ProblemError, Result};

const MAX_ITERATIONS: usize = 400;

/// An objective that holds its current point.
pub(super) trait Objective {
    /// How many kinds of maximum are in play. It may grow as the point moves.
    fn kinks(&mut self) -> usize;

    /// Sets μ, and evaluates the current point.
    fn smooth(&mut self, width: f64) -> Point;

    /// Finds the Newton direction, to about this relative error, and updates the multipliers.
    fn turn(&mut self, accuracy: f64) -> Option<Heading>;

    /// Goes this far along the direction, measured from where it was found.
    fn step(&mut self, length: f64) -> Point;

    /// The current point, with bounds on the optimum.
    fn certify(&self) -> Solution;

    /// About what gap [`Self::certify`] would find, if it is worth stopping as soon as that is small.
    fn expected_gap(&self) -> f64 {
        f64::INFINITY
    }

    /// The end of the direction, unchecked, if that is cheaper than [`Self::certify`].
    fn sketch(&self, _objective: f64) -> Option<Solution> {
        None
    }
}

/// The rounded objective at a point.
#[derive(Debug, Clone, Copy)]
pub(super) struct Point {
    pub value: f64,
    /// The derivative along the last direction.
    pub slope: f64,
    /// The squared length of the gradient.
    pub gradient: f64,
}

/// A Newton direction.
#[derive(Debug, Clone, Copy)]
pub(super) struct Heading {
    /// Minus the derivative along it: twice the fall that a full step promises.
    pub decrement: f64,
    /// The longest step that stays well inside the domain.
    pub longest: f64,
}

/// How near the optimum a point must be.
#[derive(Debug, Clone, Copy)]
pub(super) struct Goal<'a> {
    pub settings: &'a Settings,
    /// The loss of the model that ignores the features, which sets the unit.
    pub null_loss: f64,
}

impl Goal<'_> {
    /// The largest gap that counts as certified at this objective.
    pub fn gap(&self, objective: f64) -> f64 {
        let tolerance = self.settings.tolerance;
        let rounding = 1e-12 * self.null_loss;
        (tolerance * self.null_loss).min(objective * tolerance.max(1e-4)).max(rounding)
    }

    /// The gap that stands when the objective is so near zero that rounding stops the descent.
    fn rounding_allowance(&self) -> f64 {
        self.settings.tolerance.min(1e-9) * self.null_loss
    }

    pub fn is_met(&self, solution: &Solution) -> bool {
        solution.certificate.is_some_and(|proof| (0.0..=self.gap(proof.upper)).contains(&proof.gap))
    }
}

/// Runs `objective` to a certified optimum.
pub(super) fn minimise(objective: &mut impl Objective, goal: Goal, pace: Pace) -> Result<Solution> {
    let mut schedule = Schedule::new(pace, objective.kinks(), goal.null_loss);
    let mut here = objective.smooth(schedule.width);
    let (mut best, mut best_gap) = (None, f64::INFINITY);
    // From above the null model, steps are drawn to the tip of the norm's cone and crawl there.
    let misled = pace == Pace::Warm && schedule.width == 0.0 && here.value > goal.null_loss;
    for iterations in 1..=if misled { 0 } else { MAX_ITERATIONS } {
        goal.settings.progress.check()?;
        let Some(heading) = objective.turn(schedule.accuracy()) else { break };
        if goal.settings.sketch
            && heading.longest >= 1.0
            && schedule.is_last(heading.decrement, goal.gap(here.value))
            && let Some(sketch) = objective.sketch(here.value - 0.5 * heading.decrement)
        {
            return Ok(Solution { iterations, ..sketch });
        }
        let step = search(objective, here, heading, goal.null_loss);
        here = step.to;
        let wanted = goal.gap(here.value);
        let is_near = schedule.record(step, wanted) || objective.expected_gap() <= wanted;
        if is_near || iterations == MAX_ITERATIONS {
            let solution = Solution { iterations, ..objective.certify() };
            if goal.is_met(&solution) {
                return Ok(solution);
            }
            let gap = solution.certificate.map_or(f64::INFINITY, |proof| proof.gap.abs());
            if gap < best_gap {
                (best, best_gap) = (Some(solution), gap);
            }
            schedule.record_gap(gap);
        }
        match schedule.advance(objective.kinks(), here.value, wanted) {
            Next::Continue => {}
            Next::Resmooth => here = objective.smooth(schedule.width),
            Next::GiveUp => break,
        }
    }
    let unconverged = ProblemError::Unconverged { gap: best_gap, wanted: goal.gap(here.value) };
    best.filter(|_| best_gap <= goal.rounding_allowance()).ok_or(unconverged.into())
}

/// A step that has been taken.
#[derive(Debug, Clone, Copy)]
struct Step {
    from: Point,
    to: Point,
    decrement: f64,
    length: f64,
}

/// Steps along `heading` until the objective has fallen.
fn search(
    objective: &mut impl Objective,
    from: Point,
    Heading { decrement, longest }: Heading,
    unit: f64,
) -> Step {
    let noise = 4e-15 * (from.value.abs() + unit);
    let mut step = |length: f64| Step { from, to: objective.step(length), decrement, length };
    let mut length = longest.min(1.0);
    for _ in 0..50 {
        let taken = step(length);
        let (rise, slope) = (taken.to.value - from.value, taken.to.slope);
        if rise <= noise - 1e-4 * length * decrement {
            // On an exponential tail Newton's step is too short, and the slope stays steep.
            let further = 1.3 * (decrement / (decrement + slope)).clamp(1.0, 3.0);
            if length < 1.0
                || -slope < 0.2 * decrement
                || further > longest
                || decrement < 1e3 * noise
            {
                return taken;
            }
            let bolder = step(further);
            return if bolder.to.value < taken.to.value { bolder } else { step(length) };
        }
        // The tangents at both ends meet near the minimum of a parabola, and at the tip of a V.
        let meeting = (slope - rise / length) / (slope + decrement);
        length *= if meeting.is_finite() { meeting.clamp(0.01, 0.7) } else { 0.01 };
    }
    step(0.0)
}
