//! A fitted model: all that a model file holds.

use std::path::PathBuf;

use numpy::{IntoPyArray, PyReadonlyArray2, ToPyArray};
use pyo3::prelude::*;
use pyo3::types::PyBytes;
use serde_json::json;
use wdro::data::{Encoder, Table};
use wdro::error::PipelineError;
use wdro::pipeline::{Pipeline, TableModel};
use wdro::solve::Linear;
use wdro::{Error, Learner, LinearModel, Matrix, Predictions, Predictor};

use crate::arrays::{Grid, Labelled, Numbers, Rows, Vector};
use crate::cost::{Cost, Pickled};
use crate::fault::{Fault, Outcome};
use crate::options::{Options, fit_work};
use crate::threads;

/// The names of the features and of the label, if they have any, and of any classes.
#[derive(FromPyObject)]
struct Names(Option<(Vec<String>, String)>, Option<Vec<String>>);

impl Names {
    fn encoder(self, width: usize) -> wdro::Result<Encoder> {
        match self.0 {
            Some((features, label)) => Ok(Encoder::named(features, self.1)?.with_label(&label)),
            None => Encoder::numbered(width, self.1),
        }
    }
}

/// A fitted model: all that a model file holds.
#[pyclass(frozen, module = "wdro._core")]
pub struct Model(pub TableModel);

impl Model {
    pub fn pipeline(&self) -> &Pipeline {
        self.0.pipeline()
    }

    pub fn linear(&self) -> &LinearModel {
        self.pipeline().model()
    }

    /// About what it takes to scale and score `x`.
    pub fn work(&self, x: &Matrix) -> usize {
        (x.entries() + 8 * x.rows()) * (1 + self.linear().coefficients().nrows())
    }

    fn predictions(&self, py: Python, x: Rows) -> Outcome<Predictions> {
        let x = x.matrix()?;
        threads::run(py, self.work(&x), || self.pipeline().predict(&x))
    }
}

#[pymethods]
impl Model {
    #[new]
    fn from_json(py: Python, json: &[u8]) -> Outcome<Self> {
        threads::run(py, 0, || TableModel::from_json(json)).map(Self)
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<Pickled<'py>> {
        let mut json = Vec::new();
        self.0.write_json(&mut json)?;
        Ok((py.get_type::<Self>(), (PyBytes::new(py, &json),)))
    }

    /// Fits `rows`, or only learns their scaling and cost if the coefficients are `given`.
    #[staticmethod]
    fn fit(
        py: Python,
        options: Options,
        rows: Labelled,
        names: Names,
        given: Option<(PyReadonlyArray2<f64>, Numbers)>,
    ) -> Outcome<Self> {
        let (recipe, sample) = (options.recipe()?, rows.sample()?);
        let encoder = names.encoder(sample.x().columns())?;
        if recipe.loss.classifies() != encoder.classes().is_some() {
            let other = if recipe.loss.classifies() { "DROClassifier" } else { "DRORegressor" };
            return Err(Fault::value(format!("the {} loss is for {other}", recipe.loss)));
        }
        let given = given.map(|(coefficients, intercepts)| Linear {
            coefficients: coefficients.as_array().as_standard_layout().into_owned(),
            intercepts: intercepts.as_array().to_owned(),
        });
        let scores = encoder.classes().map_or(1, |classes| classes.len().max(2) - 1);
        let work = fit_work(&recipe, sample.x()).saturating_mul(scores * scores);
        threads::run_watched(py, work, &recipe.progress, || {
            let pipeline = match given {
                Some(linear) => recipe.adopt(linear, &sample),
                None => recipe.learn(&sample, None),
            };
            let pipeline = pipeline.map_err(|fault| name_class(fault, &encoder))?;
            TableModel::new(encoder, pipeline, &sample).map(Self)
        })
    }

    #[staticmethod]
    fn load(py: Python, path: PathBuf) -> Outcome<Self> {
        threads::run(py, 0, || TableModel::load(path)).map(Self)
    }

    fn save(&self, py: Python, path: PathBuf) -> Outcome<()> {
        threads::run(py, 0, || self.0.save(path))
    }

    /// The features that the model's encoder makes of the text of a table.
    fn encode<'py>(&self, py: Python<'py>, csv: &[u8]) -> Outcome<Grid<'py>> {
        let dense = |x: Matrix| x.to_array();
        let encode = || self.0.with_features(Table::from_bytes(csv)?, dense);
        Ok(threads::run(py, csv.len(), encode)?.into_pyarray(py))
    }

    /// Refuses to calibrate on the rows that it was fitted on.
    fn check_unseen(&self, py: Python, rows: Labelled) -> Outcome<()> {
        let sample = rows.sample()?;
        threads::run(py, self.work(sample.x()), || self.0.check_unseen(&sample))
    }

    /// One line for each score, one column for each row.
    fn scores<'py>(&self, py: Python<'py>, x: Rows) -> Outcome<Grid<'py>> {
        let x = x.matrix()?;
        let score = || self.linear().scores(&self.pipeline().scaler().transform(&x)?);
        Ok(threads::run(py, self.work(&x), score)?.into_pyarray(py))
    }

    /// Each row's number, or the place of its class among the encoder's.
    fn predict<'py>(&self, py: Python<'py>, x: Rows) -> Outcome<Vector<'py>> {
        Ok(self.predictions(py, x)?.point().into_pyarray(py))
    }

    fn probabilities<'py>(&self, py: Python<'py>, x: Rows) -> Outcome<Grid<'py>> {
        match self.predictions(py, x)? {
            Predictions::Classes { probabilities, .. } => Ok(probabilities.into_pyarray(py)),
            Predictions::Values(_) => Err(Fault::value("a regression has no probabilities")),
        }
    }

    #[getter]
    fn coefficients<'py>(&self, py: Python<'py>) -> Grid<'py> {
        self.linear().coefficients().to_pyarray(py)
    }

    #[getter]
    fn intercepts<'py>(&self, py: Python<'py>) -> Vector<'py> {
        self.linear().intercepts().to_pyarray(py)
    }

    /// The places, among the encoder's classes, of those that had weight.
    #[getter]
    fn classes(&self) -> Vec<usize> {
        self.linear().classes().iter().map(|&place| place as usize).collect()
    }

    #[getter]
    fn cost(&self) -> Cost {
        Cost { scaler: self.pipeline().scaler().clone(), cost: self.pipeline().cost().clone() }
    }

    #[getter]
    fn fit_seconds(&self) -> Option<f64> {
        self.pipeline().fit_seconds()
    }

    /// The small facts of the fit, as JSON.
    fn summary(&self) -> String {
        let (model, ball) = (self.linear(), self.linear().ball());
        json!({
            "loss": model.loss().to_string(),
            "order": ball.order.to_string(),
            "radius": ball.radius,
            "flip_cost": ball.flip_cost,
            "objective": model.worst_case_loss(),
            "certificate": model.certificate(),
            "iterations": model.solution().iterations,
            "curve": self.pipeline().curve(),
        })
        .to_string()
    }

    /// The names of the features, of the columns behind them, and of any classes.
    fn names(&self) -> (Vec<String>, Vec<String>, Option<Vec<String>>) {
        let encoder = self.0.encoder();
        (encoder.feature_names(), encoder.column_names(), encoder.classes().map(Vec::from))
    }
}

/// The same fault with a class's name in place of its index.
fn name_class(fault: Error, encoder: &Encoder) -> Error {
    match (fault, encoder.classes()) {
        (Error::Pipeline(PipelineError::LoneClass { label }), Some(names)) => {
            PipelineError::LoneNamedClass { name: names[label as usize].clone() }.into()
        }
        (fault, _) => fault,
    }
}
