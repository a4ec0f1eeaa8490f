//! Giving a fitted model prediction sets, by split conformal calibration.

use serde::{Deserialize, Serialize};

use super::rows::Encoded;
use super::{Lines, Recipe, SetRecipe, SideColumns, Sides, TableModel, TrainingTable};
use crate::conformal::{Calibration, Companion, Method};
use crate::data::Table;
use crate::error::{PipelineError, Result};
use crate::learn::{Learner, Predictor, Sample};

/// The share of its rows that a fit with sets keeps for calibration, unless it is told.
const CALIBRATION_SHARE: f64 = 0.25;

/// A calibration with all that a model needs to use it.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Calibrated {
    pub thresholds: Calibration,
    pub companion: Companion,
    pub columns: SideColumns,
}

impl TableModel {
    /// The calibration, if it has one.
    pub fn calibration(&self) -> Option<&Calibration> {
        self.calibrated.as_ref().map(|calibrated| &calibrated.thresholds)
    }

    /// Calibrates on the labelled rows of `table`, in place of any earlier calibration. A table
    /// of which half are training rows is refused.
    ///
    /// The studentised and quantile methods first fit a model of the errors: to `training`, or
    /// without that to a random half of `table`.
    pub fn calibrate(
        &mut self,
        how: &SetRecipe,
        table: Table,
        training: Option<Table>,
    ) -> Result<()> {
        let how = SetRecipe { columns: how.columns.by_name(&table), ..how.clone() };
        let (sides, lines) = (how.columns.read(&table)?, Lines::of(&table));
        let training = training.map(|table| self.encoder.sample(table)).transpose();
        let training = training.map_err(|fault| fault.in_file("the training rows"))?;
        let sample = self.encoder.sample(table);
        sample
            .and_then(|sample| self.calibrate_sample(&how, &sample, &sides, training.as_ref()))
            .map_err(|fault| lines.explain(&self.encoder, fault))
    }

    /// [`Self::calibrate`] on unscaled numeric rows.
    pub fn calibrate_sample(
        &mut self,
        how: &SetRecipe,
        sample: &Sample,
        sides: &Sides,
        training: Option<&Sample>,
    ) -> Result<()> {
        self.fingerprint.check(sample)?;
        let models_errors = matches!(how.method, Some(Method::Studentised | Method::Quantile));
        self.calibrated = Some(match training {
            Some(_) if !models_errors => {
                let (choice, unless) =
                    ("a set of training rows", "the method is studentised or quantile");
                return Err(PipelineError::NoEffect { choice, unless }.into());
            }
            None if models_errors => {
                SetRecipe::check_split(sample)?;
                let (training, rest) = how.split(sample.rows(), sample.rows() / 2)?;
                self.calibrated(
                    how,
                    &sample.select(&rest)?,
                    &sides.select(&rest),
                    &sample.select(&training)?,
                )?
            }
            _ => self.calibrated(how, sample, sides, training.unwrap_or(sample))?,
        });
        Ok(())
    }

    fn calibrated(
        &self,
        how: &SetRecipe,
        sample: &Sample,
        sides: &Sides,
        training: &Sample,
    ) -> Result<Calibrated> {
        let (conformal, scaler, model) =
            (how.around_model()?, self.pipeline.scaler(), self.pipeline.model());
        let scaled = scaler.transform_sample(sample)?;
        let companion = match &how.method {
            Some(method @ (Method::Studentised | Method::Quantile)) if how.shift.is_none() => {
                Companion::fit(
                    method,
                    how.alpha,
                    model,
                    &scaler.transform_sample(training)?,
                    model.ball(),
                )?
            }
            _ => Companion::None,
        };
        let thresholds = match how.shift {
            Some(_) if *sides != Sides::default() => {
                return Err(PipelineError::ShiftWithSides.into());
            }
            Some(radius) => {
                conformal.calibrate_for_shift(model, &scaled, radius, how.shift_order)?
            }
            None => {
                let predictions = model.predict(scaled.x())?;
                let forecast =
                    companion.forecast(&predictions, scaled.x())?.counts(sample.weights());
                conformal.calibrate(&sides.attach(forecast), sample.y())?
            }
        };
        Ok(Calibrated { thresholds, companion, columns: how.columns.clone() })
    }
}

impl Recipe {
    /// Fits some rows of a table and calibrates on the others, which are drawn at random.
    ///
    /// By default their `share` is a quarter, or up to a half if α needs more. A column of shift
    /// weights is no feature.
    pub fn fit_calibrated(
        &self,
        mut training: TrainingTable,
        how: &SetRecipe,
        share: Option<f64>,
    ) -> Result<TableModel> {
        how.around_model()?;
        let (table, rows) = (&training.table, training.table.rows());
        let count = match share {
            Some(share) if share > 0.0 && share < 1.0 => (share * rows as f64).round() as usize,
            Some(share) => return Err(PipelineError::CalibrationShare(share).into()),
            None => {
                let needed =
                    how.alpha.rows_needed().saturating_add(usize::from(how.shift.is_some()));
                let usual = (CALIBRATION_SHARE * rows as f64).round() as usize;
                if needed <= rows / 2 { usual.max(needed) } else { usual }
            }
        };
        let (held_out, fitted) = how.split(rows, count)?;
        let how = SetRecipe { columns: how.columns.by_name(table), ..how.clone() };
        let sides = how.columns.read(table)?.select(&held_out);
        training.roles.ignore.extend(how.columns.shift_weights.as_deref().map(Into::into));

        let Encoded { recipe, encoder, sample, lines } = training.encode(self, Some(&fitted))?;
        SetRecipe::check_split(&sample)?;
        // Without weight a row counts for nothing, and listed pairs still find theirs.
        let mut weights = vec![0.0; rows];
        fitted.iter().for_each(|&row| weights[row] = sample.weight(row));
        let rest = sample.view().weighted(&weights)?;
        let pipeline = recipe.learn(&rest, None).map_err(|fault| lines.explain(&encoder, fault))?;
        let mut model = TableModel::new(encoder, pipeline, &rest)?;
        let calibrated = model.calibrated(&how, &sample.select(&held_out)?, &sides, &rest);
        let lines = lines.select(&held_out);
        model.calibrated = Some(calibrated.map_err(|fault| lines.explain(&model.encoder, fault))?);
        Ok(model)
    }
}
