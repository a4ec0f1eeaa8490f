//! A pipeline that knows its columns and classes by name.

use super::calibrate::Calibrated;
use super::rows::{Encoded, class_name};
use super::{FittedCost, Lines, Pipeline, Recipe, TrainingTable};
use crate::conformal::Fingerprint;
use crate::data::{Encoder, Table};
use crate::error::{PipelineError, Result};
use crate::learn::{Predictions, Predictor, Sample};
use crate::linalg::Matrix;

/// All that a model file holds: the encoding of the columns, the pipeline behind it, and any
/// calibration.
///
/// The targets of its pipeline are the places of the classes in [`Encoder::classes`].
#[derive(Debug, Clone)]
pub struct TableModel {
    pub(super) encoder: Encoder,
    pub(super) pipeline: Pipeline,
    pub(super) rows: usize,
    pub(super) fingerprint: Fingerprint,
    pub(super) calibrated: Option<Calibrated>,
}

impl Recipe {
    /// Encodes a table and fits it.
    pub fn fit_table(&self, training: TrainingTable) -> Result<TableModel> {
        let Encoded { recipe, encoder, sample, lines } = training.encode(self, None)?;
        let (rows, fingerprint) = TableModel::census(&sample);
        let pipeline =
            recipe.learn_from(sample, None).map_err(|fault| lines.explain(&encoder, fault))?;
        TableModel { encoder, pipeline, rows, fingerprint, calibrated: None }.checked()
    }

    /// [`Self::learn_cost`] on a table.
    pub fn learn_table_cost(&self, training: TrainingTable) -> Result<(Encoder, FittedCost)> {
        let Encoded { recipe, encoder, sample, lines } = training.encode(self, None)?;
        let (_, cost) =
            recipe.learn_cost(&sample).map_err(|fault| lines.explain(&encoder, fault))?;
        Ok((encoder, cost))
    }
}

impl TableModel {
    /// Names the features and classes of a pipeline that was fitted on `training`.
    pub fn new(encoder: Encoder, pipeline: Pipeline, training: &Sample) -> Result<Self> {
        let (rows, fingerprint) = Self::census(training);
        Self { encoder, pipeline, rows, fingerprint, calibrated: None }.checked()
    }

    /// What a model remembers of its training rows.
    fn census(training: &Sample) -> (usize, Fingerprint) {
        let rows = (0..training.rows()).filter(|&row| training.weight(row) > 0.0).count();
        (rows, Fingerprint::new(training))
    }

    pub(super) fn checked(self) -> Result<Self> {
        let (names, model) = (self.encoder.classes().unwrap_or_default(), self.pipeline.model());
        let is_named =
            |&label: &f64| label.fract() == 0.0 && (0.0..names.len() as f64).contains(&label);
        let fits = [self.encoder.width(), self.pipeline.scaler().width()] == [model.features(); 2]
            && names.is_empty() == model.classes().is_empty()
            && model.classes().iter().all(is_named)
            && self.calibration().is_none_or(|sets| sets.classes() == model.classes());
        if fits { Ok(self) } else { Err(PipelineError::OtherEncoder.into()) }
    }

    /// How columns become features.
    pub fn encoder(&self) -> &Encoder {
        &self.encoder
    }

    /// The scaling, cost and model.
    pub fn pipeline(&self) -> &Pipeline {
        &self.pipeline
    }

    /// The number of rows with weight that it was fitted on.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// Refuses unscaled rows of which half or more are ones that it was fitted on.
    pub fn check_unseen(&self, sample: &Sample) -> Result<()> {
        self.fingerprint.check(sample)
    }

    /// The name of the class whose target is `label`.
    pub fn class_name(&self, label: f64) -> &str {
        class_name(&self.encoder, label)
    }

    /// The names of the classes that it can predict, in order; none for a regression.
    pub fn class_names(&self) -> Vec<&str> {
        self.pipeline.model().classes().iter().map(|&label| self.class_name(label)).collect()
    }

    /// Runs `task` on the features of `table`, and words any fault in the terms of the file.
    pub fn with_features<T>(
        &self,
        table: Table,
        task: impl FnOnce(Matrix) -> Result<T>,
    ) -> Result<T> {
        let lines = Lines::of(&table);
        self.encoder
            .features(table)
            .and_then(task)
            .map_err(|fault| lines.explain(&self.encoder, fault))
    }

    /// The same for the features with their targets and weights.
    pub fn with_sample<T>(
        &self,
        table: Table,
        task: impl FnOnce(Sample) -> Result<T>,
    ) -> Result<T> {
        let lines = Lines::of(&table);
        self.encoder
            .sample(table)
            .and_then(task)
            .map_err(|fault| lines.explain(&self.encoder, fault))
    }

    /// A prediction for each row of `table`, whose columns are matched by name.
    pub fn predict(&self, table: Table) -> Result<Predictions> {
        let Pipeline { scaler, model, .. } = &self.pipeline;
        self.with_features(table, |x| model.predict(&scaler.transform_in_place(x)?))
    }
}
