//! What a fitted model is robust against: its worst case over a Wasserstein ball.
//!
//! An [`Adversary`] scores the rows once. It then gives, at any radius, the largest expected
//! loss, the range of the error rate, and the distribution behind that loss as weighted rows.
//!
//! ```
//! use ndarray::array;
//! use wdro::adversary::Adversary;
//! use wdro::solve::Linear;
//! use wdro::{Ball, Euclidean, LinearModel, Loss, Order, Sample};
//!
//! let (x, y) = (array![[-2.0], [-1.0], [1.0], [2.0]], [0.0, 0.0, 1.0, 1.0]);
//! let (sample, ball) = (Sample::new(&x, &y)?, Ball::new(Euclidean, Order::Two, 0.5));
//! let linear = Linear::single(vec![1.0], 0.0);
//! let model = LinearModel::from_coefficients(linear, Loss::Logistic, ball, &sample)?;
//!
//! let adversary = Adversary::new(&model, &sample)?;
//! assert_eq!(adversary.error_rates(0.5)?.map(|rates| rates.worst), Some(0.25));
//! let shifted = adversary.worst_case(0.5)?.to_sample()?;
//! assert!((model.mean_loss(&shifted)? - adversary.worst_loss(0.5)?).abs() < 1e-9);
//! # Ok::<(), wdro::Error>(())
//! ```

mod error_rate;
mod escape;
mod many_classes;
mod one_score;
mod rows;
mod search;

use std::sync::OnceLock;

use crate::solve::worst_case::distance;
pub use error_rate::ErrorRates;
pub use rows::{MovedRow, WorstCase};

use error_rate::ErrorCurves;
use many_classes::ManyClasses;
use one_score::OneScore;
use rows::Plan;

use crate::error::{AdversaryError, Error, Result};
use crate::learn::Sample;
use crate::linalg::Matrix;
use crate::model::LinearModel;
use crate::solve::varying::Opponent;
use crate::solve::{Ball, Dual};

/// A model and some rows, prepared for questions about the worst case at any radius.
#[derive(Debug, Clone)]
pub struct Adversary<'a> {
    x: &'a Matrix<'a>,
    dual: Dual<'a>,
    mean_loss: f64,
    view: View,
    /// Made when they are first asked for.
    error_curves: OnceLock<ErrorCurves>,
}

/// All that the adversary needs to know of the model.
#[derive(Debug, Clone)]
enum View {
    OneScore(OneScore),
    ManyClasses(ManyClasses),
    /// The cost is not a norm, so the scores do not tell enough.
    Varying {
        opponent: Opponent,
        deficits: Vec<f64>,
    },
}

impl<'a> Adversary<'a> {
    /// The adversary with the model's own cost, order and flip cost.
    pub fn new(model: &'a LinearModel, sample: &'a Sample) -> Result<Self> {
        Self::in_ball(model, sample, model.ball().clone())
    }

    /// The adversary with the cost, order and flip cost of `ball`. Each question names its radius.
    pub fn in_ball(model: &'a LinearModel, sample: &'a Sample, ball: Ball) -> Result<Self> {
        let (x, linear) = (sample.x(), &model.solution().linear);
        let scores = model.scores(x)?;
        let dual = model.dual(sample.view(), ball)?;
        let (targets, ball) = (&dual.targets, &dual.ball);
        let mean_loss = targets.mean_loss(dual.loss, scores.clone());
        let deficits = || targets.deficits(scores.row(0).to_vec());
        let view = match ball.norm() {
            Some(norm) if targets.is_multinomial() => {
                View::ManyClasses(ManyClasses::new(norm, linear, scores))
            }
            Some(norm) => View::OneScore(OneScore::new(norm, linear, deficits())),
            None => View::Varying { opponent: Opponent::new(&dual, linear)?, deficits: deficits() },
        };
        Ok(Self { x, dual, mean_loss, view, error_curves: OnceLock::new() })
    }

    /// Whether the answers come from a search, as they do unless the cost is a norm or a local
    /// metric. A distribution in the ball then attains each, but a worse one may exist.
    pub fn searches(&self) -> bool {
        matches!(&self.view, View::Varying { opponent, .. } if opponent.searches())
    }

    /// The mean loss of the rows where they are.
    pub fn mean_loss(&self) -> f64 {
        self.mean_loss
    }

    /// The largest expected loss within `radius`. It is infinite if a free move changes a score.
    pub fn worst_loss(&self, radius: f64) -> Result<f64> {
        let ball = self.ball(radius)?;
        Ok(match &self.view {
            _ if ball.budget() == 0.0 => self.mean_loss,
            View::OneScore(view) => view.exposure(&self.dual, &ball).worst().0,
            View::ManyClasses(view) => self.mean_loss + radius * view.slope(&self.dual.targets),
            View::Varying { opponent, .. } => {
                opponent.evaluate(&Dual { ball, ..self.dual.clone() }, None)?.0
            }
        })
    }

    /// The range of the error rate within `radius`, by one binary search. A regression has none.
    pub fn error_rates(&self, radius: f64) -> Result<Option<ErrorRates>> {
        let budget = self.ball(radius)?.budget();
        if !self.dual.loss.classifies() {
            return Ok(None);
        }
        if self.error_curves.get().is_none() {
            let _ = self.error_curves.set(self.error_curves()?);
        }
        Ok(self.error_curves.get().map(|curves| curves.at(budget)))
    }

    fn error_curves(&self) -> Result<ErrorCurves> {
        let dual = &self.dual;
        Ok(match &self.view {
            View::ManyClasses(view) => {
                ErrorCurves::new(dual, |row| view.standing(&dual.targets, row))
            }
            View::OneScore(OneScore { deficits, slope, .. }) => {
                ErrorCurves::of_margins(dual, deficits, |row| distance(deficits[row], *slope))
            }
            View::Varying { opponent, deficits } => {
                let distances = opponent.distances(dual)?;
                ErrorCurves::of_margins(dual, deficits, |row| distances[row])
            }
        })
    }

    /// A distribution within `radius` that inflicts [`Self::worst_loss`], or comes within 1% of
    /// it where none does.
    pub fn worst_case(&self, radius: f64) -> Result<WorstCase<'a>> {
        let ball = self.ball(radius)?;
        let bounded = || match self.worst_loss(radius)? {
            f64::INFINITY => Err(Error::from(AdversaryError::Unbounded)),
            supremum => Ok(supremum),
        };
        let (supremum, plan) = match &self.view {
            _ if ball.budget() == 0.0 => {
                (self.mean_loss, Plan::unmoved(&self.dual, self.mean_loss))
            }
            View::OneScore(view) => {
                let supremum = bounded()?;
                (supremum, view.plan(&self.dual, &ball, supremum))
            }
            View::ManyClasses(view) => (bounded()?, view.plan(&self.dual, radius, self.mean_loss)),
            View::Varying { opponent, .. } => {
                let worst = opponent.worst_moves(&Dual { ball, ..self.dual.clone() })?;
                (worst.value, Plan::of_moves(&self.dual, worst.moves, worst.value))
            }
        };
        if !plan.loss.is_finite() {
            return Err(AdversaryError::TooFar(radius).into());
        }
        Ok(WorstCase::new(self.x.view(), plan, supremum))
    }

    fn ball(&self, radius: f64) -> Result<Ball> {
        let ball = self.dual.ball.with_radius(radius);
        ball.check(self.x.columns())?;
        Ok(ball)
    }
}
