//! `wdro metric`: the learned cost alone.

use std::path::{Path, PathBuf};

use clap::Args;
use wdro::pipeline::{CostChoice, FittedCost, Recipe};

use crate::failure::{Failure, Outcome, blame};
use crate::options::{ColumnOptions, CostOptions};
use crate::output::{Csv, Summary, largest, rough, short, write_to};
use crate::{input, output, progress};

const SHOWN_FEATURES: usize = 8;

const COSTS: &str = "learned; or quadratic or local, for Λ on the features and their squares \
    [default: learned]";

const EXAMPLES: &str = "Examples:
  wdro metric train.csv --pairs knn:5 --max-condition 10 -o cost.csv
  wdro fit train.csv --cost cost.csv";

/// Learn a transport cost from labelled rows
///
/// It finds the matrix Λ under which similar rows are closest beside dissimilar ones. Λ refers to
/// the scaled features, in the order of their columns.
#[derive(Args)]
#[command(after_help = EXAMPLES, mut_arg("cost", |cost| cost.help(COSTS)))]
pub struct Metric {
    /// Labelled rows: a CSV or LIBSVM file, or - for standard input
    data: PathBuf,
    /// Save Λ to this file. `wdro fit --cost` reads that of a `learned` cost
    #[arg(short, long, value_name = "COST.csv")]
    output: Option<PathBuf>,
    #[command(flatten)]
    columns: ColumnOptions,
    #[command(flatten)]
    cost: CostOptions,
}

impl Metric {
    pub fn run(self, json: bool) -> Outcome {
        input::protect(self.cost.files().chain([&*self.data]), self.output.as_deref())?;
        output::claim(self.output.as_deref(), json)?;
        let mut recipe = self.cost.recipe()?;
        recipe.cost.get_or_insert(CostChoice::Learned);
        let training = self.columns.read(&self.data, &self.cost)?;
        let learned =
            progress::watch("learning", &recipe.progress, || recipe.learn_table_cost(training));
        let (encoder, cost) = learned.map_err(blame(&self.data))?;
        let metric = cost.metric().ok_or(Failure::Usage(
            "this cost is fixed, so there is nothing to learn; choose learned, quadratic or local",
        ))?;
        if let Some(path) = &self.output {
            let matrix = metric.cost().matrix()?;
            write_to(Some(path), |out| {
                let mut csv = Csv::new(out);
                matrix.rows().into_iter().try_for_each(|row| {
                    row.iter().for_each(|&entry| csv.number(entry));
                    csv.end_line()
                })
            })?;
            if path == Path::new("-") {
                return Ok(());
            }
        }

        let (mut names, diagonal) = (encoder.feature_names(), metric.cost().diagonal());
        if diagonal.len() > names.len() {
            names.extend(encoder.feature_names().into_iter().map(|name| name + "²"));
        }
        let mut summary = Summary::default();
        encoder.notes().iter().for_each(|note| summary.line(note));
        summary.line("");
        describe_cost(&mut summary, &cost, &recipe);
        summary.number("similar / dissimilar", "objective", metric.ratio());
        summary.fact("duality gap", rough(metric.gap()));
        summary.key("gap", metric.gap());
        summary.line("");
        summary.line("Dearest features to move, by the diagonal of Λ, whose mean is 1:");
        let row = |j: usize| vec![names[j].clone(), short(diagonal[j])];
        let dearest = largest(diagonal.iter().copied(), SHOWN_FEATURES);
        summary.table(&dearest.into_iter().map(row).collect::<Vec<_>>());
        summary.key("eigenvalues", metric.cost().spectrum().to_vec());
        summary.key("diagonal", diagonal.to_vec());
        summary.key("features", names);
        summary.print(json)
    }
}

/// Says which cost was used, and how it came about.
pub fn describe_cost(summary: &mut Summary, cost: &FittedCost, recipe: &Recipe) {
    let choice = cost.choice();
    let detail = match cost.metric().map(|metric| metric.cost().spectrum()) {
        Some(spectrum) => {
            let (pairs, least) =
                (recipe.pairs.clone().unwrap_or_default(), spectrum[spectrum.len() - 1]);
            format!(
                ", from {pairs} pairs, with condition number {}",
                short((1e6 * spectrum[0] / least).round() / 1e6)
            )
        }
        None if recipe.cost.is_none() => {
            ", as these rows are too wide or too alike to learn one".into()
        }
        None => String::new(),
    };
    summary.fact("cost", format_args!("{choice}{detail}"));
    summary.key("cost", choice.to_string());
}
