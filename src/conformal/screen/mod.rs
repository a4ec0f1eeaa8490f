//! Proving whether a class conforms without finishing its refit: two-class logistic regression.
//!
//! At any point, the gradient of a refit's [`Objective`] confines the optimum to a sphere of the
//! [`Metric`]. That confines every margin to an interval, and the intervals may settle the new
//! row's rank. The fit without the new row is such a point for all the refits at once. The classes
//! that it leaves open take steps of [`Descent`], each one pass over the rows, until the sphere is
//! small enough.

mod descent;
mod metric;
mod objective;

use self::descent::Descent;
use self::metric::{Metric, invert};
use self::objective::{Objective, Point};
use super::Alpha;
use crate::error::Result;
use crate::learn::Sample;
use crate::linalg::simd::{Isa, Lanes, Real, dispatch};
use crate::linalg::vector::{add_scaled, dot, scale};
use crate::linalg::{Matrix, Row};
use crate::loss::{DeficitLoss, Logistic, Loss};
use crate::model::{Estimator, LinearModel};

/// Past this many features, the matrices cost more than they save.
const MAX_FEATURES: usize = 256;
/// Past this margin, scores may tie in floating point although margins do not.
const MAX_MARGIN: f64 = 20.0;
/// So many steps, or so many spheres that fail, cost about as much as a refit.
const MAX_STEPS: usize = 20;
const MAX_FAILURES: usize = 6;
/// Guesses at how much of the base's curvature a later point keeps. The least is easiest to prove.
const KEPT: [f64; 6] = [0.64, 0.32, 0.16, 0.08, 0.03, 0.01];

/// The fit without a new row, and what bounds its change.
pub(super) struct Screen {
    objective: Objective,
    base: Point,
    /// The inverse of the Hessian at the base.
    newton: Matrix<'static>,
    metric: Metric,
    /// A class conforms if rows of more than this weight have no larger margin.
    spare: f64,
}

/// A new row with one of the classes.
struct Candidate {
    /// The derivative of its margin in θ.
    own: Vec<f64>,
    length: f64,
}

impl Screen {
    /// The screen for `model`, which `estimator` fitted to `sample`, if the bound applies.
    pub fn new(
        estimator: &Estimator,
        model: &LinearModel,
        sample: &Sample,
        alpha: Alpha,
    ) -> Result<Option<Self>> {
        let dual = estimator.dual(sample.view())?;
        let applies = (model.loss(), model.classes().len()) == (Loss::Logistic, 2)
            && dual.ball.flip_cost.is_none()
            && model.features() <= MAX_FEATURES;
        Ok(dual.ball.norm().filter(|_| applies).and_then(|cost| {
            let (objective, base) = Objective::new(&dual, cost, model)?;
            let newton = invert(&objective, &objective.hessian(&base))?;
            let metric = Metric::new(&objective, &base, &newton)?;
            Some(Self {
                objective,
                base,
                newton,
                metric,
                spare: alpha.spare(sample.total_weight()),
            })
        }))
    }

    /// Whether `row` conforms as the first class or the `second`, if that can be proved.
    pub fn decide(&self, row: Row, second: bool) -> Option<bool> {
        let mut own = self.objective.lift(row);
        scale(&mut own, if second { 1.0 } else { -1.0 });
        let candidate = Candidate { length: self.metric.length(&own), own };
        let (slope, pull) = self.pull(&self.base, &candidate);
        match self.rank(&self.base, &candidate, self.metric.radius(pull)) {
            None if self.objective.is_smooth() => self.descend(&candidate, slope),
            settled => settled,
        }
    }

    fn descend(&self, candidate: &Candidate, mut slope: f64) -> Option<bool> {
        let mut descent = Descent::new(&self.objective, &self.newton, &candidate.own);
        let (mut last, mut failures) = (None, 0);
        for _ in 0..MAX_STEPS {
            let next = descent.step(last.as_ref().unwrap_or(&self.base), slope)?;
            let point = &*last.insert(next);
            let pull;
            (slope, pull) = self.pull(point, candidate);
            let settle = |kept: f64| {
                let radius = self.metric.radius(pull / kept);
                self.rank(point, candidate, radius).zip(Some(radius))
            };
            if let Some((conforms, radius)) = KEPT.into_iter().map_while(settle).last() {
                if self.metric.encloses(&self.objective, [&self.base, point], pull, radius) {
                    return Some(conforms);
                }
                failures += 1;
            }
            if failures == MAX_FAILURES {
                break;
            }
        }
        None
    }

    /// The candidate's slope at a point, and the length of the whole gradient there.
    fn pull(&self, at: &Point, Candidate { own, .. }: &Candidate) -> (f64, f64) {
        let coupling = self.objective.coupling;
        let slope = Logistic.respond(-dot(own, &at.unknowns), coupling * at.tau()).slope;
        let mut gradient = at.gradient.clone();
        add_scaled(&mut gradient, -slope, own);
        gradient[own.len() - 1] += coupling * slope * slope;
        // On a sphere of radius ρ ≥ √slack, the slack is at most ρ·√slack.
        (slope, self.metric.length(&gradient) + at.slack.sqrt())
    }

    /// Whether the candidate conforms, if that is the same within `radius` of the point.
    fn rank(&self, at: &Point, candidate: &Candidate, radius: f64) -> Option<bool> {
        let (margin, doubt) = (dot(&candidate.own, &at.unknowns), radius * candidate.length);
        if !(margin + doubt).is_finite() {
            return None;
        }
        let under = |rise, level| dispatch!(|isa| self.weight_under(isa, at, rise, level));
        // Without an intercept, rows of zeros tie with no doubt at all, and a tie conforms.
        let high = (margin + doubt).max(-MAX_MARGIN).next_up();
        if high < MAX_MARGIN && under(-radius, high) <= self.spare {
            return Some(false);
        }
        (under(radius, margin - doubt) > self.spare).then_some(true)
    }

    /// The weight of the rows whose margins stay under `level` when each rises by `rise` lengths.
    #[inline(always)]
    fn weight_under<S: Isa>(&self, isa: S, point: &Point, rise: f64, level: f64) -> f64 {
        let (mut total, zero) = (Lanes::zero(isa), Lanes::zero(isa));
        for at in (0..point.margins.len()).step_by(S::WIDTH) {
            let moved = Lanes::load_partial(isa, &self.metric.lengths[at..]) * rise
                + Lanes::load_partial(isa, &point.margins[at..]);
            let weight = Lanes::load_partial(isa, &self.objective.weights[at..]);
            total = total + (-moved + level).if_positive(weight, zero);
        }
        total.sum()
    }
}

#[cfg(test)]
mod tests;
