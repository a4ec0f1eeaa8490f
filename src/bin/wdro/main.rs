//! The `wdro` command: arguments in, text out. The work is the library's.

mod calibrate;
mod columns;
mod conformal;
mod datasets;
mod evaluate;
mod failure;
mod fit;
mod input;
mod memory;
mod metric;
mod options;
mod output;
mod predict;
mod progress;
mod report;
mod reproduce;
mod sets;
mod stress;
mod wrap;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

use failure::Outcome;

const EXAMPLES: &str = "Examples:
  wdro fit train.csv -o model.json
  wdro predict model.json new.csv
  wdro evaluate model.json test.csv
  wdro stress model.json test.csv --radius 0.2
  wdro calibrate model.json held_out.csv --alpha 0.1 -o model.json
  wdro report model.json test.csv -o report.html";

/// Linear models that stay right when the data moves.
///
/// wdro learns what it should cost to move a row, fits against the worst distribution within a
/// Wasserstein ball around the rows, and proves the fit optimal.
#[derive(Parser)]
#[command(version, after_help = EXAMPLES, max_term_width = 100)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Print one JSON object
    #[arg(long, global = true, help_heading = "General")]
    json: bool,
    /// Threads to use; the results do not depend on it [default: all cores]
    #[arg(long, global = true, value_name = "N", help_heading = "General")]
    #[arg(value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
}

#[derive(Subcommand)]
enum Command {
    Fit(fit::Fit),
    Predict(predict::Predict),
    Evaluate(evaluate::Evaluate),
    Metric(metric::Metric),
    Stress(stress::Stress),
    Calibrate(calibrate::Calibrate),
    Conformal(conformal::Conformal),
    Wrap(wrap::Wrap),
    Report(report::Report),
    Reproduce(reproduce::Reproduce),
    Datasets(datasets::Datasets),
}

fn main() -> ExitCode {
    memory::tune();
    match run(Cli::parse()) {
        Err(failure) if !failure.is_closed_pipe() => {
            output::tell("error", failure);
            ExitCode::FAILURE
        }
        _ => ExitCode::SUCCESS,
    }
}

fn run(Cli { command, json, threads }: Cli) -> Outcome {
    if let Some(threads) = threads {
        rayon::ThreadPoolBuilder::new().num_threads(threads.into()).build_global()?;
    }
    match command {
        Command::Fit(command) => command.run(json),
        Command::Predict(command) => command.run(json),
        Command::Evaluate(command) => command.run(json),
        Command::Metric(command) => command.run(json),
        Command::Stress(command) => command.run(json),
        Command::Calibrate(command) => command.run(json),
        Command::Conformal(command) => command.run(json),
        Command::Wrap(command) => command.run(json),
        Command::Report(command) => command.run(json),
        Command::Reproduce(command) => command.run(json),
        Command::Datasets(command) => command.run(json),
    }
}
