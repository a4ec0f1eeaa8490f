//! `wdro wrap`: prediction sets around any model, from a file of its predictions or scores.

use std::path::PathBuf;

use clap::Args;
use wdro::data::Table;
use wdro::pipeline::{Outside, Said};

use crate::columns::Columns;
use crate::failure::{Outcome, blame};
use crate::input;
use crate::output::Summary;
use crate::sets::{SetOptions, SplitOptions};

const EXAMPLES: &str = "The header says what the files hold:
  label,prediction               a regression; add spread for studentised intervals
  label,lower,upper              two predicted quantiles
  label,probability_CLASS,...    a probability for each class
  label,score_CLASS,...          for each class, how badly it fits
  score                          bare scores, where higher is worse

Examples:
  wdro wrap scores.csv --alpha 0.1
  wdro wrap held_out.csv new.csv --alpha 0.1 --method aps";

/// Calibrate predictions or scores that came from any model
///
/// With one file it prints the threshold and its guarantee. With two it prints a set or interval
/// for each row of the second.
#[derive(Args)]
#[command(after_help = EXAMPLES, mut_arg("shift", |shift| shift.hide(true)))]
pub struct Wrap {
    /// Predictions and true labels, for rows that the model was not fitted on
    data: PathBuf,
    /// Predictions for new rows
    new: Option<PathBuf>,
    /// Write to this file instead of standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Add the p-value of each class or score, or for a regression of each row's label
    #[arg(long, requires = "new")]
    p_values: bool,
    #[command(flatten)]
    sets: SetOptions,
    #[command(flatten)]
    split: SplitOptions,
    /// The seed of randomised sets
    #[arg(long, default_value_t)]
    seed: u64,
}

impl Wrap {
    pub fn run(self, json: bool) -> Outcome {
        let output = self.output.as_deref();
        input::protect(self.new.as_deref().into_iter().chain([&*self.data]), output)?;
        let how = self.split.extend(self.sets.required(self.seed)?);
        let outside =
            Outside::calibrate(&how, Table::read(&self.data)?).map_err(blame(&self.data))?;
        let mut summary = Summary::default();
        self.split.describe(&mut summary, outside.calibration(), outside.classes())?;
        let Some(new) = &self.new else { return summary.write(output, json) };

        let answer = outside.answer(Table::read(new)?, self.p_values).map_err(blame(new))?;
        let (Said::Scores, Some(regions)) = (outside.said(), &answer.regions) else {
            let probabilities = outside.said() == Said::Probabilities;
            return Columns::of_answer(&answer, outside.classes(), probabilities)
                .write(output, json);
        };
        let mut columns = Columns::new(regions.rows());
        columns.text("conforms", |row| if regions.contains(row, 0.0) { "yes" } else { "no" });
        if let Some(p_values) = &answer.p_values {
            columns.numbers("p_value", p_values.column(0).to_vec());
        }
        columns.write(output, json)
    }
}
