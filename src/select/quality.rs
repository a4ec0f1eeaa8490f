//! How well a model does on labelled rows, with no adversary.

use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::learn::Sample;
use crate::model::LinearModel;
use crate::solve::Targets;

/// Weighted means over some labelled rows.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Quality {
    /// The model's own loss.
    pub loss: f64,
    /// The share of rows whose class is predicted, for a classifier.
    pub accuracy: Option<f64>,
    /// The root of the mean squared error, for a regression.
    pub rmse: Option<f64>,
}

impl Quality {
    /// Scores `model` on `sample`.
    pub fn of(model: &LinearModel, sample: &Sample) -> Result<Self> {
        let targets = Targets::new(sample, model.classes().to_vec())?;
        let scores = model.scores(sample.x())?;
        let mean = |of_row: &dyn Fn(usize, f64) -> f64| -> f64 {
            let rows = targets.values.iter().zip(&targets.masses).enumerate();
            rows.map(|(row, (&target, mass))| mass * of_row(row, target)).sum()
        };
        let classes = model.classes().len();
        let predicted = |row: usize| match classes {
            2 if scores[[0, row]] > 0.0 => 1.0,
            2 => -1.0,
            _ => (1..classes)
                .fold(0, |best, k| if scores[[k, row]] > scores[[best, row]] { k } else { best })
                as f64,
        };
        // The masses may add up to a rounding error more than one.
        let accuracy = (classes > 0)
            .then(|| 1.0 - mean(&|row, target| f64::from(predicted(row) != target)).min(1.0));
        let rmse =
            (classes == 0).then(|| mean(&|row, target| (target - scores[[0, row]]).powi(2)).sqrt());
        Ok(Self { loss: targets.mean_loss(model.loss(), scores), accuracy, rmse })
    }

    /// The quality on several sets of rows together, each with its share of the weight.
    pub(super) fn pooled(parts: &[(f64, Self)]) -> Self {
        let mean = |of: fn(&Self) -> Option<f64>| -> Option<f64> {
            parts.iter().map(|(share, part)| Some(share * of(part)?)).sum()
        };
        Self {
            loss: parts.iter().map(|(share, part)| share * part.loss).sum(),
            accuracy: mean(|part| Some(1.0 - part.accuracy?)).map(|error| 1.0 - error.min(1.0)),
            rmse: mean(|part| Some(part.rmse?.powi(2))).map(f64::sqrt),
        }
    }
}
