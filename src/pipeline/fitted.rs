//! What a recipe makes of numeric rows.

use crate::data::Scaler;
use crate::error::Result;
use crate::learn::{Predictions, Predictor, Sample};
use crate::linalg::Matrix;
use crate::model::LinearModel;
use crate::pipeline::FittedCost;
use crate::select::{Curve, Quality};

/// A scaling, a cost on the scaled features, and the model that was fitted under it.
///
/// Its own methods take unscaled rows.
#[derive(Debug, Clone)]
pub struct Pipeline {
    pub(super) scaler: Scaler,
    pub(super) cost: FittedCost,
    pub(super) model: LinearModel,
    pub(super) curve: Option<Curve>,
    pub(super) fit_seconds: Option<f64>,
}

impl Pipeline {
    /// The scaling.
    pub fn scaler(&self) -> &Scaler {
        &self.scaler
    }

    /// The transport cost.
    pub fn cost(&self) -> &FittedCost {
        &self.cost
    }

    /// The model of the scaled features, with its radius and certificate.
    pub fn model(&self) -> &LinearModel {
        &self.model
    }

    /// What cross-validation found, if it chose the radius.
    pub fn curve(&self) -> Option<&Curve> {
        self.curve.as_ref()
    }

    /// The time from scaled rows to the certified model, with all the work in the folds.
    /// A model file does not keep it.
    pub fn fit_seconds(&self) -> Option<f64> {
        self.fit_seconds
    }

    /// Whether every coefficient is zero, as it is when the radius is past the top of the path.
    pub fn ignores_features(&self) -> bool {
        self.model.coefficients().iter().all(|&coefficient| coefficient == 0.0)
    }

    /// The loss, and the accuracy or RMSE, on labelled rows.
    pub fn evaluate(&self, sample: &Sample) -> Result<Quality> {
        Quality::of(&self.model, &self.scaler.transform_sample(sample)?)
    }
}

impl Predictor for Pipeline {
    fn predict(&self, x: &Matrix) -> Result<Predictions> {
        self.model.predict(&self.scaler.transform(x)?)
    }
}
