//! Logistic regression with no penalty: the table's baseline, and the crate's one fit without a
//! certificate. Separable rows have no optimum, so the stopping rule decides the answer.

use std::sync::Arc;

use crate::cost::Euclidean;
use crate::error::{ExperimentError, Result};
use crate::learn::Sample;
use crate::linalg::{Cholesky, vector};
use crate::loss::Loss;
use crate::model::LinearModel;
use crate::solve::{Ball, Linear, Order, Targets};

const LOW_ENOUGH: f64 = 1e-8;
const MAX_STEPS: usize = 200;
const MAX_HALVINGS: usize = 30;
const MAX_FEATURES: usize = 4096;
/// This share of the Hessian's trace joins its diagonal, lest rounding steer the step in
/// directions that no row sees.
const DAMPING: f64 = 1e-12;

/// Newton steps from zero, until the loss is below 1e-8 or stops falling.
pub(super) fn fit(sample: &Sample) -> Result<LinearModel> {
    let (x, features) = (sample.x(), sample.x().columns());
    if features > MAX_FEATURES {
        return Err(ExperimentError::TooWide { found: features, limit: MAX_FEATURES }.into());
    }
    let targets = Targets::new(sample, sample.classes())?;
    let linear = |point: &[f64]| Linear::single(point[..features].to_vec(), point[features]);
    let loss_at = |point: &[f64]| {
        linear(point).scores(x).map_or(f64::NAN, |scores| targets.mean_loss(Loss::Logistic, scores))
    };
    let mut point = vec![0.0; features + 1];
    let mut loss = loss_at(&point);
    for _ in 0..MAX_STEPS {
        let Some(step) = newton_step(sample, &targets, &linear(&point)) else { break };
        let mut trials = (0..MAX_HALVINGS).map(|halvings| {
            let mut trial = point.clone();
            vector::add_scaled(&mut trial, 0.5_f64.powi(halvings as i32), &step);
            (loss_at(&trial), trial)
        });
        let Some(lower) = trials.find(|trial| trial.0 < loss * (1.0 - 1e-12)) else { break };
        (loss, point) = lower;
        if loss < LOW_ENOUGH {
            break;
        }
    }
    let ball = Ball { cost: Arc::new(Euclidean), order: Order::One, radius: 0.0, flip_cost: None };
    LinearModel::from_coefficients(linear(&point), Loss::Logistic, ball, sample)
}

/// The step in the coefficients and then the intercept.
fn newton_step(sample: &Sample, targets: &Targets, linear: &Linear) -> Option<Vec<f64>> {
    let x = sample.x();
    let scores = linear.scores(x).ok()?;
    let rows = scores.iter().zip(&targets.values).zip(&targets.masses);
    let derivatives = |((score, sign), mass): ((&f64, &f64), &f64)| {
        let wrong = (1.0 + (sign * score).exp()).recip();
        (mass * sign * wrong, mass * wrong * (1.0 - wrong))
    };
    let (pulls, curvatures): (Vec<f64>, Vec<f64>) = rows.map(derivatives).unzip();
    let mut hessian = x.gram(&curvatures);
    let damping = DAMPING * hessian.diag().sum();
    hessian.diag_mut().mapv_inplace(|entry| entry + damping);
    let mut step = x.transposed_product(&pulls);
    step.push(vector::sum(&pulls));
    Cholesky::new(&hessian)?.solve(&mut step);
    Some(step)
}
