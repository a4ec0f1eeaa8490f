//! Linear models of a regression's errors, which let intervals follow the noise.

use serde::{Deserialize, Serialize};

use super::forecast::{check_count, predict};
use super::{Alpha, Forecast, Method};
use crate::cost::Euclidean;
use crate::error::{ConformalError, Result};
use crate::learn::{Learner, Predictions, Predictor, Sample};
use crate::linalg::Matrix;
use crate::loss::Loss;
use crate::model::Estimator;
use crate::solve::{Ball, Linear};

/// What a method needs beside a model's predictions. It is fitted to the model's residuals on
/// rows that do not calibrate, usually the training rows, and is saved with the calibration.
#[derive(Debug, Clone, PartialEq, Default, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Companion {
    /// The predictions are enough.
    #[default]
    None,
    /// A spread for [`Method::Studentised`].
    Spread {
        /// Its logarithm, so that it is always positive.
        logarithm: Linear,
        /// The range of that on the fitted rows, which no other row's leaves.
        range: (f64, f64),
    },
    /// For [`Method::Quantile`], the α/2 and 1 − α/2 quantiles of the residual.
    Quantiles(Linear, Linear),
}

impl Companion {
    /// Fits what `method` needs, robustly, with the cost and radius of `ball`: for a linear
    /// model, its own. A cost that varies over space gives way to the Euclidean one.
    pub fn fit(
        method: &Method,
        alpha: Alpha,
        model: &impl Predictor,
        sample: &Sample,
        ball: &Ball,
    ) -> Result<Self> {
        if !matches!(method, Method::Studentised | Method::Quantile) {
            return Ok(Self::None);
        }
        let predictions = predict(model, sample.x())?;
        let forecast = Forecast::from(&predictions);
        forecast.check(&Method::Residual).map_err(|fault| match forecast.labels {
            Some(_) => method.not_offered("classes").into(),
            None => fault,
        })?;
        let mut residuals: Vec<f64> =
            sample.y().iter().zip(&*forecast.values).map(|(y, value)| y - value).collect();
        let fit = |loss: Loss, radius: f64, targets: &[f64]| {
            if let (least, most) = range(targets, sample)
                && least == most
            {
                return Ok(Linear::single(vec![0.0; sample.x().columns()], least));
            }
            let estimator = match ball.norm() {
                Some(_) => Estimator::with_shared_cost(loss, ball.cost.clone()),
                None => Estimator::new(loss, Euclidean),
            };
            let weights = sample.weights().map(Into::into);
            let rows = Sample::from_parts(sample.x().view(), targets.into(), weights)?;
            Result::<_>::Ok(estimator.radius(radius).learn(&rows, None)?.solution().linear.clone())
        };
        if *method == Method::Quantile {
            // At level t the penalty is r·max(t, 1 − t), and the noise in the gradient only
            // √(t(1 − t)). At the model's own radius, a far quantile would always come out flat.
            let tail = (alpha.value() / 2.0).max(1e-6);
            let radius = ball.radius * (tail / (1.0 - tail)).sqrt();
            let quantile = |level| fit(Loss::Quantile(level), radius, &residuals);
            return Ok(Self::Quantiles(quantile(tail)?, quantile(1.0 - tail)?));
        }
        // The floor keeps residuals near zero from ruling the logarithms.
        let mean: f64 = residuals.iter().zip(sample.masses()).map(|(r, mass)| r.abs() * mass).sum();
        let floor = if mean > 1e-300 { 0.01 * mean } else { 1.0 };
        residuals.iter_mut().for_each(|residual| *residual = (residual.abs() + floor).ln());
        let logarithm = fit(Loss::Squared, ball.radius, &residuals)?;
        Ok(Self::Spread { range: range(&line(&logarithm, sample.x())?, sample), logarithm })
    }

    /// The model's `predictions` for `x`, with their spreads or as quantiles.
    pub fn forecast<'a>(&self, predictions: &'a Predictions, x: &Matrix) -> Result<Forecast<'a>> {
        let mut forecast = Forecast::from(predictions);
        check_count("predictions", x.rows(), forecast.rows)?;
        match self {
            Self::None => {}
            _ if forecast.labels.is_some() => {
                let (user, what) = ("a companion".into(), "predicted numbers, not classes");
                return Err(ConformalError::Needs { user, what }.into());
            }
            Self::Spread { logarithm, range: (least, most) } => {
                let spreads =
                    line(logarithm, x)?.into_iter().map(|s| s.max(*least).min(*most).exp());
                forecast.spreads = Some(spreads.collect());
            }
            Self::Quantiles(lower, upper) => {
                let beside = |offsets: Vec<f64>| {
                    offsets.iter().zip(&*forecast.values).map(|(offset, f)| f + offset).collect()
                };
                (forecast.values, forecast.uppers) =
                    (beside(line(lower, x)?), Some(beside(line(upper, x)?)));
            }
        }
        Ok(forecast)
    }
}

/// The one score of each row.
fn line(linear: &Linear, x: &Matrix) -> Result<Vec<f64>> {
    linear.check(1)?;
    Ok(linear.scores(x)?.into_raw_vec_and_offset().0)
}

/// The least and the largest of the values of the rows that have weight.
fn range(values: &[f64], sample: &Sample) -> (f64, f64) {
    let counted = values.iter().enumerate().filter(|(row, _)| sample.weight(*row) > 0.0);
    counted.fold((f64::MAX, f64::MIN), |(least, most), (_, &v)| (least.min(v), most.max(v)))
}
