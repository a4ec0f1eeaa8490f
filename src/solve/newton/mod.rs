//! Newton's method for convex objectives that are smooth but for some maxima.
//!
//! Each maximum is rounded off by a logarithmic barrier of width μ and carries an estimate of
//! its multiplier. The gradient is that of the rounded objective, so a line search on it makes
//! the method safe. The curvature uses the multipliers, which makes the step that of a
//! primal-dual interior-point method, with no common step length to hold the rows back. With no
//! maxima in play μ is zero, and this is plain damped Newton.
//!
//! It stops when a certificate shows that the gap is small enough, and on nothing else.
//!
//! The primal-dual curvature is that of Chan, Golub and Mulet (1999) for total variation.

pub(super) mod kink;
pub(super) mod norm;
pub(super) mod row;
pub(super) mod system;
pub(super) mod terms;

use super::{Settings, Solution};
use crate::error::{ProblemError, Result};

const MAX_ITERATIONS: usize = 400;

pub(crate) static TUNE: std::sync::LazyLock<[f64; 16]> = std::sync::LazyLock::new(|| {
    let defaults =
        [0.1, 0.01, 1.0, 0.1, 0.01, 0.0, 0.0, 1.0, 0.05, 0.2, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0];
    std::array::from_fn(|k| {
        std::env::var(format!("T{k}")).map_or(defaults[k], |v| v.parse().unwrap())
    })
});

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

    pub fn is_met(&self, solution: &Solution) -> bool {
        solution.certificate.is_some_and(|proof| (0.0..=self.gap(proof.upper)).contains(&proof.gap))
    }
}

/// Runs `objective` to a certified optimum. A `warm` start is taken to be near it.
pub(super) fn minimise(objective: &mut impl Objective, goal: Goal, warm: bool) -> Result<Solution> {
    let t = &*TUNE;
    let (mut kinks, mut width) = (objective.kinks(), 0.0);
    if kinks > 0 {
        width = goal.null_loss * if warm { t[1] } else { t[0] };
    }
    let mut here = objective.smooth(width);
    let (mut decrement, mut best_gap) = (goal.null_loss, f64::INFINITY);
    let (mut worth_proving, mut stalls) = (1.0, 0);

    for iterations in 1..=MAX_ITERATIONS {
        goal.settings.progress.check()?;
        let wanted = goal.gap(here.value);
        let accuracy = if width > 0.0 {
            1e-3
        } else {
            (decrement / goal.null_loss).powf(0.2).clamp(0.01, 0.3)
        };
        let Some(heading) = objective.turn(accuracy) else { break };
        let before = here;
        let length;
        (here, length) = search(objective, before, heading, width, goal.null_loss);
        decrement = heading.decrement;
        if t[15] > 0.0 {
            eprintln!(
                "{iterations:3} mu {width:.1e} dec {decrement:.1e} len {length:.2e} value {:.12e} grad {:.1e}",
                here.value,
                here.gradient.sqrt()
            );
        }

        // The gap is linear in the gradient, and the decrement quadratic.
        let left = decrement * (here.gradient / before.gradient.max(f64::MIN_POSITIVE)).min(1.0);
        let centred = decrement <= t[2] * width;
        let narrow = width * kinks as f64 <= wanted;
        let near = if width > 0.0 {
            narrow && centred
        } else {
            left * here.value <= 10.0 * worth_proving * wanted * wanted
        };
        stalls +=
            usize::from(length < 1e-8 || (width == 0.0 && decrement < 1e-22 * goal.null_loss));
        if near || stalls > 0 {
            let solution = Solution { iterations, ..objective.certify() };
            let gap = solution.certificate.map_or(f64::INFINITY, |proof| proof.gap);
            if t[15] > 0.0 {
                eprintln!("    gap {gap:.1e} of {wanted:.1e}");
            }
            if goal.is_met(&solution) {
                return Ok(solution);
            }
            best_gap = best_gap.min(gap.abs());
            worth_proving *= 0.01;
        }

        let now = objective.kinks();
        let stuck = stalls > 3 || (width == 0.0 && iterations > 60);
        if now > kinks || (stuck && width == 0.0) {
            (kinks, stalls) = (now.max(1), 0);
            width = width.max(t[1] * here.value);
        } else if stuck {
            break;
        } else if width > 0.0
            && centred
            && (!narrow || decrement <= 1e-3 * width)
            && width > 1e-14 * goal.null_loss
        {
            let last = 0.5 * wanted / kinks as f64;
            let shrink = if decrement < t[10] * width { t[3] * t[3] } else { t[3] };
            width = if narrow { width * 0.1 } else { (width * shrink).max(last) };
        } else {
            continue;
        }
        here = objective.smooth(width);
    }
    Err(ProblemError::Unconverged { gap: best_gap, wanted: goal.gap(here.value) }.into())
}

/// Steps along `heading` until the objective has fallen, and returns the point and the length.
fn search(
    objective: &mut impl Objective,
    from: Point,
    heading: Heading,
    width: f64,
    unit: f64,
) -> (Point, f64) {
    let t = &*TUNE;
    let noise = 4e-15 * (from.value.abs() + unit) + t[5] * width;
    let mut length = heading.longest.min(1.0);
    for _ in 0..50 {
        let point = objective.step(length);
        let rise = point.value - from.value;
        if rise <= noise - 1e-4 * length * heading.decrement
            || (point.slope <= 0.0 && rise.is_finite())
        {
            let further = (heading.decrement / (heading.decrement + point.slope)).min(3.0) * 1.3;
            if t[6] > 0.0
                && length == 1.0
                && -point.slope > t[6] * heading.decrement
                && further < heading.longest
                && heading.decrement > noise * 1e3
            {
                let bolder = objective.step(further);
                return if bolder.value < point.value {
                    (bolder, further)
                } else {
                    (objective.step(length), length)
                };
            }
            return (point, length);
        }
        // The tangents at both ends meet at the minimum of a parabola, and at the tip of a V.
        let meeting = (point.slope - rise / length) / (point.slope + heading.decrement);
        length *= if meeting.is_finite() { meeting.clamp(0.01, 0.7) } else { 0.01 };
    }
    (objective.step(0.0), 0.0)
}
