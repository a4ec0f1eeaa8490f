//! `wdro evaluate`: how a model does on labelled rows.

use std::path::PathBuf;

use clap::Args;
use serde_json::json;
use wdro::conformal::Coverage;
use wdro::pipeline::TableModel;

use crate::failure::{Outcome, blame};
use crate::input;
use crate::output::{Summary, short};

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
        let (quality, coverage) = model.evaluate(table).map_err(blame(&self.data))?;
        summary.number("loss", "loss", quality.loss);
        summary.number("accuracy", "accuracy", quality.accuracy);
        summary.number("RMSE", "rmse", quality.rmse);
        if let Some(coverage) = coverage {
            describe_coverage(&mut summary, &model, &coverage);
        }
        summary.print(json)
    }
}

fn describe_coverage(summary: &mut Summary, model: &TableModel, coverage: &Coverage) {
    summary.number("coverage", "coverage", coverage.coverage);
    summary.number("mean size", "mean_size", coverage.mean_size);
    summary.number("share empty", "empty", coverage.empty);
    let mut table = vec![["class", "rows", "coverage", "mean size"].map(String::from).to_vec()];
    let mut list = Vec::new();
    for &(label, Coverage { rows, coverage, mean_size, .. }) in &coverage.by_class {
        let class = model.class_name(label);
        table.push(vec![class.into(), rows.to_string(), short(coverage), short(mean_size)]);
        list.push(
            json!({"class": class, "rows": rows, "coverage": coverage, "mean_size": mean_size}),
        );
    }
    if !list.is_empty() {
        summary.key("by_class", list);
        summary.line("");
        summary.table(&table);
    }
}
