//! `wdro reproduce`: the paper's table.

mod records;
mod tables;

use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};
use wdro::Error;
use wdro::data::{Encoder, Scaling};
use wdro::error::ExperimentError;
use wdro::experiment::{Benchmark, Dataset, Experiment, Method, Scores, cache_folder};
use wdro::learn::Progress;
use wdro::pipeline::TrainingTable;

use crate::failure::{Failure, Outcome, blame};
use crate::input::protect;
use crate::options::{ColumnOptions, CostOptions};
use crate::output::tell;
use crate::progress::watch;

/// Run the experiment of Blanchet, Kang, Zhang and Murthy, and print it beside their table
#[derive(Args)]
pub struct Reproduce {
    /// Your own table of two classes, in place of the paper's sets
    #[arg(conflicts_with_all = ["data", "sets"])]
    file: Option<PathBuf>,
    /// A folder of UCI's files, plain or gzipped [default: where `wdro datasets fetch` puts them]
    #[arg(long, value_name = "DIR")]
    data: Option<PathBuf>,
    /// BC, BN, QSAR, Magic, MB or SB, separated by commas [default: all that are at hand]
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    sets: Vec<Benchmark>,
    /// LR, LRL1, DRO-L, DRO-NL, Euclidean, rank-one, default-l2 or default, separated by commas
    /// [default: all]
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    methods: Vec<Method>,
    /// The number of random splits
    #[arg(long, value_name = "N", default_value_t = Experiment::default().repeats)]
    repeats: usize,
    /// The seed of the splits
    #[arg(long, default_value_t = Experiment::default().seed)]
    seed: u64,
    /// The scaling of all methods but the two default ones: standard, robust or none
    #[arg(long, default_value_t = Experiment::default().scaling)]
    scale: Scaling,
    /// Rows of your file to train on [default: 100, or half if that is fewer]
    #[arg(long, value_name = "N", requires = "file")]
    train_rows: Option<usize>,
    /// Rows of your file to test on [default: the rest]
    #[arg(long, value_name = "N", requires = "file")]
    test_rows: Option<usize>,
    /// The form of the table [default: text]
    #[arg(long)]
    format: Option<Format>,
    /// Write the table to this file
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    columns: ColumnOptions,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Format {
    Text,
    Markdown,
    Latex,
    Csv,
    Json,
}

/// An experiment, with its scores on each data set.
struct Results {
    experiment: Experiment,
    sets: Vec<(Dataset, Scores)>,
}

impl Reproduce {
    pub fn run(mut self, json: bool) -> Outcome {
        let format = self.format.unwrap_or(if json { Format::Json } else { Format::Text });
        if json && format != Format::Json {
            return Err(Failure::Usage("--json and --format ask for different forms; give one"));
        }
        let datasets = match self.file.take() {
            Some(path) => vec![self.own_dataset(&path)?],
            None => self.benchmarks()?,
        };
        let Self { methods, repeats, seed, scale: scaling, output, .. } = self;
        let methods = if methods.is_empty() { Method::ALL.to_vec() } else { methods };
        let experiment = Experiment { methods, repeats, seed, scaling, ..Experiment::default() };
        let mut sets = Vec::new();
        for dataset in datasets {
            let one = Experiment { progress: Progress::default(), ..experiment.clone() };
            let label = dataset.source().map_or("splits", |source| source.0.name());
            let scores = watch(label, &one.progress, || one.run(&dataset))?;
            sets.push((dataset, scores));
        }
        let (results, output) = (Results { experiment, sets }, output.as_deref());
        match format {
            Format::Text => results.text().write(output, false),
            Format::Markdown => results.markdown().write(output, false),
            Format::Latex => results.latex().write(output, false),
            Format::Csv => results.write_csv(output),
            Format::Json => results.json().write(output, true),
        }
    }

    fn own_dataset(&mut self, path: &Path) -> Outcome<Dataset> {
        protect([path], self.output.as_deref())?;
        let TrainingTable { table, roles, .. } =
            std::mem::take(&mut self.columns).read(path, &CostOptions::default())?;
        let encoder = Encoder::fit(&table, &roles).map_err(blame(path))?;
        encoder.notes().iter().for_each(|note| tell("note", note));
        let sample = encoder.sample(table).map_err(blame(path))?;
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        Ok(Dataset::new(name, sample, self.train_rows, self.test_rows)?)
    }

    /// All are read before any is run, so that a bad file wastes no time.
    fn benchmarks(&self) -> Outcome<Vec<Dataset>> {
        if self.columns != ColumnOptions::default() {
            return Err(Failure::Usage("--label, --weights and --ignore need a file of your own"));
        }
        let folder = self.data.clone().or_else(cache_folder);
        let find = |set: Benchmark| set.find(folder.as_ref()?);
        let files: Vec<PathBuf> = Benchmark::ALL.into_iter().filter_map(find).collect();
        if let Some(folder) = self.data.as_ref().filter(|_| files.is_empty()) {
            return Err(Error::from(ExperimentError::NoFiles(folder.clone())).into());
        }
        protect(files.iter().map(PathBuf::as_path), self.output.as_deref())?;
        let (sets, others): (Vec<_>, Vec<_>) =
            Benchmark::ALL.into_iter().partition(|&set| match self.sets[..] {
                [] => set.is_bundled() || find(set).is_some(),
                _ => self.sets.contains(&set),
            });
        if self.sets.is_empty() && !others.is_empty() {
            let names = others.into_iter().map(Benchmark::name).collect::<Vec<_>>().join(", ");
            let remedy = "run `wdro datasets fetch`, or name a folder of UCI's files with --data";
            tell("note", format_args!("to add {names}, {remedy}"));
        }
        sets.into_iter().map(|set| Ok(set.load(folder.as_deref())?)).collect()
    }
}
