//! `wdro calibrate`: prediction sets for a fitted model.

use std::path::PathBuf;

use clap::Args;
use wdro::Order;
use wdro::data::Table;
use wdro::pipeline::{SetRecipe, TableModel};

use crate::failure::{Outcome, blame};
use crate::input;
use crate::output::{Summary, warn};
use crate::sets::{SetOptions, SplitOptions};

const EXAMPLES: &str = "Examples:
  wdro calibrate model.json held_out.csv --alpha 0.1 -o sets.json
  wdro calibrate model.json held_out.csv --alpha 0.1 --shift 0.05 -o sets.json
  wdro calibrate prices.json held_out.csv --alpha 0.05 --method quantile --training train.csv
  wdro predict sets.json new.csv";

/// Give a model prediction sets or intervals
///
/// On average over new rows like these, the set holds the truth with probability 1 − alpha or more.
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Calibrate {
    /// A model file from `wdro fit`
    model: PathBuf,
    /// Labelled rows that the model was not fitted on
    data: PathBuf,
    /// Save the calibrated model to this file, which may be MODEL itself
    #[arg(short, long, value_name = "MODEL2", value_parser = input::model_path)]
    output: Option<PathBuf>,
    #[command(flatten)]
    sets: SetOptions,
    #[command(flatten)]
    split: SplitOptions,
    /// The order of the shift: 1 or 2 [default: the model's own]
    #[arg(long)]
    order: Option<Order>,
    /// Rows on which studentised or quantile learns the size of the errors [default: half of DATA]
    #[arg(long, value_name = "FILE")]
    training: Option<PathBuf>,
    /// The seed of all that is random
    #[arg(long, default_value_t)]
    seed: u64,
}

impl Calibrate {
    pub fn run(self, json: bool) -> Outcome {
        input::protect(
            self.training.as_deref().into_iter().chain([&*self.data]),
            self.output.as_deref(),
        )?;
        let how = SetRecipe {
            shift_order: self.order,
            ..self.split.extend(self.sets.required(self.seed)?)
        };
        let mut model = TableModel::load(&self.model)?;
        let table = input::later_table(model.encoder(), &self.data)?;
        let training = self.training.map(Table::read).transpose()?;
        model.calibrate(&how, table, training).map_err(blame(&self.data))?;

        let mut summary = Summary::default();
        if let Some(calibration) = model.calibration() {
            self.split.describe(
                &mut summary,
                calibration,
                model.encoder().classes().unwrap_or_default(),
            )?;
        }
        match self.output {
            Some(path) => model.save(path)?,
            None => warn("the calibration is not saved; give -o to keep it"),
        }
        summary.print(json)
    }
}
