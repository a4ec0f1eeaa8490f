//! All that a model says about new rows: predictions, sets and p-values, and how good they are.

use ndarray::{Array1, Array2, Axis};

use super::{Sides, TableModel};
use crate::conformal::{Calibration, Coverage, Forecast, Regions};
use crate::data::Table;
use crate::error::{PipelineError, Result};
use crate::learn::{Predictions, Predictor};
use crate::linalg::Matrix;
use crate::select::Quality;

/// What is said about some rows.
#[derive(Debug, Clone, PartialEq)]
pub struct Answer {
    /// The numbers, or the probabilities of the classes.
    pub predictions: Predictions,
    /// The sets or intervals, if there is a calibration.
    pub regions: Option<Regions>,
    /// On request: a column for each class, or for a regression one for the rows' own targets.
    pub p_values: Option<Array2<f64>>,
}

/// Whether an [`Answer`] has p-values.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum PValues<'a> {
    /// It has none.
    No,
    /// Those of every class.
    OfClasses,
    /// Those of these targets, one for each row.
    OfTargets(&'a [f64]),
}

impl<'a> PValues<'a> {
    /// If they are `wanted`, those of the `targets`, or without any of the classes.
    pub(super) fn new(wanted: bool, targets: Option<&'a [f64]>) -> Self {
        if wanted { targets.map_or(Self::OfClasses, Self::OfTargets) } else { Self::No }
    }

    pub(super) fn find(
        self,
        calibration: &Calibration,
        forecast: &Forecast,
    ) -> Result<Option<Array2<f64>>> {
        Ok(match self {
            Self::No => None,
            Self::OfClasses => Some(calibration.class_p_values(forecast)?),
            Self::OfTargets(y) => {
                Some(Array1::from(calibration.p_values(forecast, y)?).insert_axis(Axis(1)))
            }
        })
    }
}

impl TableModel {
    /// Predictions for `table` with any sets. The p-values of a regression need its labels.
    pub fn answer(&self, table: Table, p_values: bool) -> Result<Answer> {
        let sides = self.sides(&table)?;
        let of_targets = p_values && self.encoder.classes().is_none() && self.calibrated.is_some();
        let targets = of_targets.then(|| self.encoder.targets(&table)).transpose()?;
        let p_values = PValues::new(p_values, targets.as_deref());
        let scaler = self.pipeline.scaler();
        self.with_features(table, |x| {
            self.answer_scaled(&scaler.transform_in_place(x)?, &sides, p_values)
        })
    }

    /// [`Self::answer`] for unscaled numeric rows.
    pub fn answer_rows(&self, x: &Matrix, sides: &Sides, p_values: PValues) -> Result<Answer> {
        self.answer_scaled(&self.pipeline.scaler().transform(x)?, sides, p_values)
    }

    /// The loss on the labelled rows of `table`, and the coverage of any sets.
    pub fn evaluate(&self, table: Table) -> Result<(Quality, Option<Coverage>)> {
        let sides = self.sides(&table)?;
        self.with_sample(table, |sample| {
            let scaled = self.pipeline.scaler().transform_sample_in_place(sample)?;
            let quality = Quality::of(self.pipeline.model(), &scaled)?;
            if self.calibrated.is_none() {
                return Ok((quality, None));
            }
            let regions = self.answer_scaled(scaled.x(), &sides, PValues::No)?.regions;
            let coverage = regions.map(|regions| regions.coverage(scaled.y(), scaled.weights()));
            Ok((quality, coverage.transpose()?))
        })
    }

    fn sides(&self, table: &Table) -> Result<Sides> {
        self.calibrated
            .as_ref()
            .map_or(Ok(Sides::default()), |calibrated| calibrated.columns.read(table))
    }

    fn answer_scaled(&self, x: &Matrix, sides: &Sides, p_values: PValues) -> Result<Answer> {
        let predictions = self.pipeline.model().predict(x)?;
        let (regions, p_values) = match &self.calibrated {
            Some(calibrated) => {
                let forecast = sides.attach(calibrated.companion.forecast(&predictions, x)?);
                let thresholds = &calibrated.thresholds;
                (Some(thresholds.predict(&forecast)?), p_values.find(thresholds, &forecast)?)
            }
            None if p_values == PValues::No => (None, None),
            None => return Err(PipelineError::NotCalibrated.into()),
        };
        Ok(Answer { predictions, regions, p_values })
    }
}
