//! `wdro predict`: a line of CSV for each row.

use std::path::PathBuf;

use clap::Args;
use wdro::pipeline::TableModel;

use crate::columns::Columns;
use crate::failure::{Outcome, blame};
use crate::input;

const EXAMPLES: &str = "Examples:
  wdro predict model.json new.csv -o predictions.csv
  cat new.csv | wdro predict model.json -";

/// Predict each row of a file
///
/// It prints CSV: the prediction, each class's probability, and the set or interval of a calibrated
/// model. Columns are matched by name, and the label may be absent.
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Predict {
    /// A model file from `wdro fit`
    model: PathBuf,
    /// Rows: a CSV or LIBSVM file, or - for standard input
    data: PathBuf,
    /// Write to this file instead of standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Add the conformal p-value of each class, or for a regression of each row's label
    #[arg(long)]
    p_values: bool,
}

impl Predict {
    pub fn run(self, json: bool) -> Outcome {
        input::protect([&*self.model, &self.data], self.output.as_deref())?;
        let model = TableModel::load(&self.model)?;
        let table = input::later_table(model.encoder(), &self.data)?;
        let answer = model.answer(table, self.p_values).map_err(blame(&self.data))?;
        let probabilities = model.pipeline().model().loss().gives_probabilities();
        let classes = model.encoder().classes().unwrap_or_default();
        Columns::of_answer(&answer, classes, probabilities).write(self.output.as_deref(), json)
    }
}
