//! The robust problem as a value that can be checked, evaluated and solved.

use super::worst_case::{Exposure, steepest_pair};
use super::{Ball, Linear, Order, Path, Settings, Solution, Solver, Targets, varying};
use crate::cost::Norm;
use crate::error::{NotOffered, ProblemError, Result};
use crate::learn::Sample;
use crate::loss::Loss;

/// The most classes that a model may have.
const MAX_CLASSES: usize = crate::error::Limit::Classes.value() as usize;

/// The min-sup dual of a robust learning problem.
///
/// ```
/// use ndarray::array;
/// use wdro::solve::{Dual, Linear};
/// use wdro::{Ball, Euclidean, Loss, Order, Sample, Solver};
///
/// let (x, y) = (array![[-2.0], [-1.0], [1.0], [2.0]], [0.0, 0.0, 1.0, 1.0]);
/// let ball = Ball::new(Euclidean, Order::Two, 0.5);
/// let dual = Dual::new(Sample::new(&x, &y)?, Loss::Logistic, ball)?;
///
/// let best = dual.solve(Solver::Auto)?;
/// assert!(best.objective <= dual.value(&Linear::single(vec![1.0], 0.0), 0.7)?);
/// # Ok::<(), wdro::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Dual<'a> {
    pub(crate) sample: Sample<'a>,
    pub(crate) targets: Targets,
    pub(crate) loss: Loss,
    pub(crate) ball: Ball,
    pub(crate) intercept: bool,
}

impl<'a> Dual<'a> {
    /// The problem of fitting `sample` against the worst distribution in `ball`.
    pub fn new(sample: Sample<'a>, loss: Loss, ball: Ball) -> Result<Self> {
        let classes = if loss.classifies() { sample.classes() } else { Vec::new() };
        Self::with_classes(sample, loss, ball, classes)
    }

    /// The same for given classes, some of which `sample` may lack.
    pub(crate) fn with_classes(
        sample: Sample<'a>,
        loss: Loss,
        ball: Ball,
        classes: Vec<f64>,
    ) -> Result<Self> {
        check_offered(loss, classes.len(), &ball)?;
        ball.check(sample.x().columns())?;
        let targets = Targets::new(&sample, classes)?;
        Ok(Self { sample, targets, loss, ball, intercept: true })
    }

    /// Whether the scores have an intercept, which is never penalised. They do by default.
    pub fn intercept(self, intercept: bool) -> Self {
        Self { intercept, ..self }
    }

    /// The objective at these coefficients and this multiplier λ. It is infinite where the
    /// adversary's gain is unbounded, and never below [`Self::worst_case_loss`].
    pub fn value(&self, linear: &Linear, multiplier: f64) -> Result<f64> {
        if !(0.0..f64::INFINITY).contains(&multiplier) {
            return Err(ProblemError::Multiplier(multiplier).into());
        }
        Ok(self.evaluate(linear, Some(multiplier))?.0)
    }

    /// The largest expected loss of these coefficients over the ball.
    pub fn worst_case_loss(&self, linear: &Linear) -> Result<f64> {
        Ok(self.evaluate(linear, None)?.0)
    }

    /// The optimum, with its certificate.
    pub fn solve(&self, solver: Solver) -> Result<Solution> {
        Path::new(self.clone(), Settings { solver, ..Settings::default() })?.solve(self.ball.radius)
    }

    /// The objective and the multiplier, which is the best one unless it is given.
    pub(crate) fn evaluate(&self, linear: &Linear, multiplier: Option<f64>) -> Result<(f64, f64)> {
        linear.check(Targets::score_count(self.targets.classes.len()))?;
        let Some(norm) = self.ball.norm() else {
            return varying::Opponent::new(self, linear)?.evaluate(self, multiplier);
        };
        let scores = linear.scores(self.sample.x())?;
        if self.targets.is_multinomial() {
            let (slope, _) = steepest_pair(norm, &linear.coefficients);
            let multiplier = multiplier.unwrap_or(slope);
            let charge =
                if multiplier < slope { f64::INFINITY } else { multiplier * self.ball.radius };
            return Ok((self.targets.mean_loss(self.loss, scores) + charge.max(0.0), multiplier));
        }
        let deficits = self.targets.deficits(scores.into_raw_vec_and_offset().0);
        let exposure = self.exposure(norm, linear, &deficits);
        Ok(multiplier
            .map_or_else(|| exposure.worst(), |multiplier| (exposure.at(multiplier), multiplier)))
    }

    /// A single score with these deficits, as the adversary sees it.
    pub(crate) fn exposure<'e>(
        &'e self,
        norm: Norm,
        linear: &Linear,
        deficits: &'e [f64],
    ) -> Exposure<'e> {
        let slope = norm.slope(&linear.weights(0));
        Exposure {
            loss: self.loss,
            ball: &self.ball,
            deficits,
            masses: &self.targets.masses,
            slope,
        }
    }
}

/// Refuses, by name, a combination that has no meaning or no solver.
pub(crate) fn check_offered(loss: Loss, classes: usize, ball: &Ball) -> Result<()> {
    if let Loss::Quantile(level) = loss
        && !(level > 0.0 && level < 1.0)
    {
        return Err(ProblemError::QuantileLevel(level).into());
    }
    if loss.classifies() && classes < 2 {
        return Err(ProblemError::OneClass.into());
    }
    if classes > MAX_CLASSES {
        return Err(ProblemError::TooManyClasses { found: classes, limit: MAX_CLASSES }.into());
    }
    let (shape, first_order) = (loss.shape(), ball.order == Order::One);
    let refusals = [
        (classes > 2 && !loss.gives_probabilities(), NotOffered::HingeWithManyClasses),
        (
            classes != 2 && ball.flip_cost.is_some_and(f64::is_finite),
            NotOffered::FlipsWithoutTwoClasses,
        ),
        (first_order && shape.steepness.is_infinite(), NotOffered::UnboundedAtOrderOne),
        (first_order && ball.norm().is_none(), NotOffered::VaryingCostAtOrderOne),
        (!first_order && classes > 2, NotOffered::MultinomialAtOrderTwo),
        (!first_order && shape.tau_limit == 0.0, NotOffered::QuantileAtOrderTwo),
    ];
    refusals.into_iter().find(|refusal| refusal.0).map_or(Ok(()), |refusal| Err(refusal.1.into()))
}
