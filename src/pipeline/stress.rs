//! What the adversary needs at either end: models from elsewhere, and its rows in the user's units.

use ndarray::Array2;

use super::rows::Encoded;
use super::{Pipeline, RadiusChoice, Recipe, TableModel, TrainingTable, side_files};
use crate::adversary::WorstCase;
use crate::data::{Limit, Table};
use crate::error::{Error, PipelineError, Result};
use crate::learn::Sample;
use crate::model::LinearModel;
use crate::solve::{Ball, Linear, Order};

impl Recipe {
    /// A pipeline around coefficients that came from elsewhere, ready to be stressed.
    ///
    /// The scaling and the cost are learned from `sample`, and the coefficients refer to the
    /// scaled features. Nothing is fitted, so it has no certificate, and its radius is zero
    /// unless the recipe fixes one.
    pub fn adopt(&self, linear: Linear, sample: &Sample) -> Result<Pipeline> {
        let (scaler, cost) = self.learn_cost(sample)?;
        let classes = if self.loss.classifies() { sample.classes().len() } else { 0 };
        let ball = Ball {
            cost: cost.transport(scaler.width())?,
            order: self.order.unwrap_or(Order::default_for(self.loss, classes)),
            radius: if let RadiusChoice::Fixed(radius) = self.radius { radius } else { 0.0 },
            flip_cost: self.flip_cost.fixed(),
        };
        let scaled = scaler.transform_sample(sample)?;
        let model = LinearModel::from_coefficients(linear, self.loss, ball, &scaled)?;
        Ok(Pipeline { scaler, cost, model, curve: None, fit_seconds: None })
    }

    /// [`Self::adopt`] for tables. `coefficients` has one line, or one for each of several
    /// classes. Its header names the features and the `intercept`; what it leaves out is zero.
    pub fn adopt_table(&self, coefficients: &Table, rows: TrainingTable) -> Result<TableModel> {
        let Encoded { recipe, encoder, sample, lines } = rows.encode(self, None)?;
        let linear = side_files::coefficients(coefficients, &encoder.feature_names())?;
        let pipeline =
            recipe.adopt(linear, &sample).map_err(|fault| lines.explain(&encoder, fault))?;
        TableModel::new(encoder, pipeline, &sample)
    }
}

impl Pipeline {
    /// The features of a worst case in their original units, one row for each of its rows.
    ///
    /// The adversary worked on the scaled form of `original`. A row that it left alone comes back
    /// to the bit.
    pub fn unscale(&self, worst: &WorstCase, original: &Sample) -> Result<Array2<f64>> {
        let (rows, columns) = (worst.rows().len(), self.scaler.width());
        Limit::Cells.check(rows.saturating_mul(columns))?;
        original.x().check_width(columns)?;
        let mut unscaled = Array2::zeros((rows, columns));
        for (index, (moved, mut out)) in worst.rows().iter().zip(unscaled.rows_mut()).enumerate() {
            if moved.length == 0.0 && moved.source < original.rows() {
                original.x().row(moved.source).entries().for_each(|(j, value)| out[j] = value);
                continue;
            }
            let scaled = ndarray::Array1::from(worst.features(index)).insert_axis(ndarray::Axis(0));
            let row = self.scaler.inverse(scaled).map_err(|fault| match fault {
                Error::NotFinite { .. } => PipelineError::TooFarToUnscale.into(),
                fault => fault,
            })?;
            out.assign(&row.to_dense().row(0));
        }
        Ok(unscaled)
    }
}
