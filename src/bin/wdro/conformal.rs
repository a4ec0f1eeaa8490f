//! `wdro conformal`: prediction sets by refitting, with no rows set aside.

use std::path::PathBuf;

use clap::Args;
use wdro::data::Table;
use wdro::pipeline::{Refit, Refitted};

use crate::columns::Columns;
use crate::failure::{Outcome, blame};
use crate::options::ModelOptions;
use crate::output::{short, tell, warn};
use crate::progress;
use crate::sets::SetOptions;

const METHODS: &str =
    "lac, aps, raps or margin for classes; residual for numbers [default: lac or residual]";

const EXAMPLES: &str = "Examples:
  wdro conformal train.csv new.csv --alpha 0.1
  wdro conformal train.csv new.csv --alpha 0.1 --by full --radius 0.05";

/// Predict sets or intervals by full conformal, CV+ or jackknife+
///
/// These set no rows aside, and so suit small samples. Full conformal covers 1 − alpha or more; CV+
/// and jackknife+ promise about 1 − 2·alpha, and usually come close to 1 − alpha. Each refit learns
/// the scaling, the cost and the radius again, so a fixed radius is far quicker. With two classes,
/// a fixed cost and --scale none as well, full conformal can skip most refits.
#[derive(Args)]
#[command(after_help = EXAMPLES, mut_arg("method", |method| method.help(METHODS)))]
pub struct Conformal {
    /// Labelled rows: a CSV or LIBSVM file
    data: PathBuf,
    /// The rows to predict
    new: PathBuf,
    /// full, cv+ (ten folds), cv+:K or jackknife+
    #[arg(long, value_name = "WAY", default_value = "cv+")]
    by: Refit,
    /// Write to this file instead of standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    sets: SetOptions,
    #[command(flatten)]
    model: ModelOptions,
}

impl Conformal {
    pub fn run(self, json: bool) -> Outcome {
        let recipe = self.model.recipe(&[&self.data, &self.new], self.output.as_deref())?;
        let how = self.sets.required(recipe.seed)?;
        let (training, new) = (self.model.read(&self.data)?, Table::read(&self.new)?);
        let (rows, needed) = (training.table.rows(), how.alpha.rows_needed());
        let refit = || recipe.refit_table(self.by, &how, training, new);
        let Refitted { encoder, notes, answer, guarantee } =
            progress::watch("refitting", &recipe.progress, refit).map_err(blame(&self.data))?;
        encoder.notes().iter().for_each(|note| tell("note", note));
        notes.into_iter().for_each(warn);
        if rows < needed {
            warn(format_args!(
                "alpha {} needs at least {needed} training rows, or the sets hold everything",
                how.alpha
            ));
        }
        tell("note", format_args!("the expected coverage is at least {}", short(guarantee.lower)));
        let classes = encoder.classes().unwrap_or_default();
        Columns::of_answer(&answer, classes, recipe.loss.gives_probabilities())
            .write(self.output.as_deref(), json)
    }
}
