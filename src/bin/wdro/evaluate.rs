//! `wdro evaluate`: how a model does on labelled rows.

use std::path::PathBuf;

use clap::Args;
use wdro::pipeline::TableModel;

use crate::failure::{Outcome, blame};
use crate::input;
use crate::output::Summary;

/// Score a model on labelled rows
///
/// It gives the mean loss, the accuracy or RMSE, and for a calibrated model the coverage and size
/// of its sets.
#[derive(Args)]
#[command(after_help = "Example:\n  wdro evaluate model.json test.csv")]
pub struct Evaluate {
    /// A model file from `wdro fit`
    model: PathBuf,
    /// Labelled rows: a CSV or LIBSVM file, or - for standard input
    data: PathBuf,
}

impl Evaluate {
    pub fn run(self, json: bool) -> Outcome {
        let model = TableModel::load(&self.model)?;
        let table = input::later_table(model.encoder(), &self.data)?;
        let mut summary = Summary::default();
        summary.fact("rows", table.rows());
        summary.key("rows", table.rows());
        let quality = model.with_sample(table, |sample| model.pipeline().evaluate(&sample));
        let quality = quality.map_err(blame(&self.data))?;
        summary.number("loss", "loss", quality.loss);
        summary.number("accuracy", "accuracy", quality.accuracy);
        summary.number("RMSE", "rmse", quality.rmse);
        summary.print(json)
    }
}
