//! The model file: one JSON object, whose numbers read back to the same bits.

use std::borrow::Cow;
use std::io::{self, Write};
use std::path::Path;

use ndarray::Array2;
use serde::{Deserialize, Serialize};

use super::calibrate::Calibrated;
use super::{FittedCost, Pipeline, TableModel};
use crate::conformal::Fingerprint;
use crate::cost::LqNorm;
use crate::data::{Encoder, Scaler, write_atomically};
use crate::error::{DataError, Error, PipelineError, Result};
use crate::loss::Loss;
use crate::model::LinearModel;
use crate::select::Curve;
use crate::solve::{Ball, Certificate, Linear, Order, Solution};

const FORMAT: &str = "wdro-model";
const VERSION: u64 = 1;

/// The part that every version has.
#[derive(Deserialize)]
struct Header {
    format: String,
    version: u64,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Saved<'a> {
    format: Cow<'a, str>,
    version: u64,
    encoder: Cow<'a, Encoder>,
    scaler: Cow<'a, Scaler>,
    cost: Cow<'a, FittedCost>,
    model: SavedModel,
    #[serde(deserialize_with = "Option::deserialize")]
    cross_validation: Option<Cow<'a, Curve>>,
    rows: usize,
    fingerprint: Cow<'a, Fingerprint>,
    #[serde(deserialize_with = "Option::deserialize")]
    calibration: Option<Cow<'a, Calibrated>>,
}

/// `Option::deserialize` makes a key that is absent an error, where serde would read `None`.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct SavedModel {
    loss: Loss,
    classes: Vec<f64>,
    order: Order,
    radius: f64,
    #[serde(deserialize_with = "Option::deserialize")]
    flip_cost: Option<f64>,
    coefficients: Vec<Vec<f64>>,
    intercepts: Vec<f64>,
    /// JSON has no infinity, so that is null.
    #[serde(deserialize_with = "Option::deserialize")]
    multiplier: Option<f64>,
    objective: f64,
    #[serde(deserialize_with = "Option::deserialize")]
    certificate: Option<Certificate>,
    iterations: usize,
}

impl TableModel {
    /// Writes the model file. If that fails, an older file at `path` stays as it was.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        write_atomically(path, |out| self.write_json(out))
    }

    /// Reads a model file.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let bytes = std::fs::read(path).map_err(|cause| Error::from(DataError::Read(cause)));
        bytes.and_then(|bytes| Self::from_json(&bytes)).map_err(|fault| fault.in_file(path))
    }

    /// Writes the text of a model file.
    pub fn write_json(&self, mut out: impl Write) -> io::Result<()> {
        let Pipeline { scaler, cost, model, curve, .. } = &self.pipeline;
        let saved = Saved {
            format: FORMAT.into(),
            version: VERSION,
            encoder: Cow::Borrowed(&self.encoder),
            scaler: Cow::Borrowed(scaler),
            cost: Cow::Borrowed(cost),
            model: SavedModel::new(model),
            cross_validation: curve.as_ref().map(Cow::Borrowed),
            rows: self.rows,
            fingerprint: Cow::Borrowed(&self.fingerprint),
            calibration: self.calibrated.as_ref().map(Cow::Borrowed),
        };
        serde_json::to_writer(&mut out, &saved)?;
        writeln!(out)
    }

    /// Reads the text of a model file.
    pub fn from_json(bytes: &[u8]) -> Result<Self> {
        let names_format = memchr::memmem::find(bytes, FORMAT.as_bytes()).is_some();
        match serde_json::from_slice::<Header>(bytes) {
            Ok(header) if header.format != FORMAT => Err(PipelineError::NotAModel.into()),
            Err(_) if !names_format => Err(PipelineError::NotAModel.into()),
            Ok(Header { version: found, .. }) if found != VERSION => {
                Err(PipelineError::ModelVersion { found, known: VERSION }.into())
            }
            _ => {
                let saved: Saved = serde_json::from_slice(bytes).map_err(damaged)?;
                saved.restore()
            }
        }
    }
}

fn damaged(cause: impl ToString) -> Error {
    PipelineError::DamagedModel(cause.to_string()).into()
}

impl Saved<'_> {
    fn restore(self) -> Result<TableModel> {
        let (scaler, cost) = (self.scaler.into_owned(), self.cost.into_owned());
        if let FittedCost::Norm(norm) = cost {
            LqNorm::new(norm.exponent()).map_err(damaged)?;
        }
        let model = self.model.restore(&cost).map_err(damaged)?;
        let curve = self.cross_validation.map(Cow::into_owned);
        let model = TableModel {
            encoder: self.encoder.into_owned(),
            pipeline: Pipeline { scaler, cost, model, curve, fit_seconds: None },
            rows: self.rows,
            fingerprint: self.fingerprint.into_owned(),
            calibrated: self.calibration.map(Cow::into_owned),
        };
        model.checked().map_err(damaged)
    }
}

impl SavedModel {
    fn new(model: &LinearModel) -> Self {
        let Ball { order, radius, flip_cost, .. } = *model.ball();
        let Solution { multiplier, objective, certificate, iterations, .. } = *model.solution();
        Self {
            loss: model.loss(),
            classes: model.classes().to_vec(),
            order,
            radius,
            flip_cost,
            coefficients: model.coefficients().rows().into_iter().map(|row| row.to_vec()).collect(),
            intercepts: model.intercepts().to_vec(),
            multiplier: Some(multiplier),
            objective,
            certificate,
            iterations,
        }
    }

    fn restore(self, cost: &FittedCost) -> Result<LinearModel> {
        let Self { order, radius, flip_cost, objective, certificate, iterations, .. } = self;
        let (lines, width) = (&self.coefficients, self.coefficients.first().map_or(0, Vec::len));
        if let Some(line) = lines.iter().find(|line| line.len() != width) {
            return Err(Error::Width { expected: width, found: line.len() });
        }
        let coefficients = Array2::from_shape_fn((lines.len(), width), |(k, j)| lines[k][j]);
        let linear = Linear { coefficients, intercepts: self.intercepts.into() };
        let multiplier = self.multiplier.unwrap_or(f64::INFINITY);
        let solution = Solution { linear, multiplier, objective, certificate, iterations };
        let ball = Ball { cost: cost.transport(width)?, order, radius, flip_cost };
        LinearModel::from_parts(self.loss, self.classes, ball, solution)
    }
}
