//! The paper's experiment, as one flat record for each data set and method.

use std::path::PathBuf;

use pyo3::prelude::*;

use wdro::Error;
use wdro::error::ExperimentError;
use wdro::experiment::{Benchmark, Dataset};

use crate::arrays::Labelled;
use crate::fault::Outcome;
use crate::options::Options;
use crate::threads;

/// The records of the paper's sets: those that are named, or all that are at hand.
#[pyfunction]
pub fn reproduce(py: Python, options: Options, folder: Option<PathBuf>) -> Outcome<String> {
    let (named, folder) = (options.words::<Benchmark>("sets")?, folder.as_deref());
    let in_folder = |set: &Benchmark| folder.and_then(|folder| set.find(folder)).is_some();
    if let Some(folder) = folder.filter(|_| !Benchmark::ALL.iter().any(in_folder)) {
        return Err(Error::from(ExperimentError::NoFiles(folder.into())).into());
    }
    let sets = Benchmark::ALL.into_iter().filter(|set| match &named {
        Some(named) => named.contains(set),
        None => set.is_bundled() || in_folder(set),
    });
    let datasets = threads::run(py, threads::LONG, || sets.map(|set| set.load(folder)).collect())?;
    run(py, &options, datasets)
}

/// The records of the same experiment on `rows`.
#[pyfunction]
pub fn compare(py: Python, options: Options, rows: Labelled) -> Outcome<String> {
    let (training, test) = (options.count("train_rows")?, options.count("test_rows")?);
    let sample = rows.owned()?;
    let dataset = threads::run(py, 0, || Dataset::new("own", sample, training, test))?;
    run(py, &options, vec![dataset])
}

/// The records as JSON, each a list of pairs, which keeps its keys in order.
fn run(py: Python, options: &Options, datasets: Vec<Dataset>) -> Outcome<String> {
    let (experiment, mut records) = (options.experiment()?, Vec::new());
    for dataset in datasets {
        let job = || experiment.run(&dataset);
        let scores = threads::run_watched(py, threads::LONG, &experiment.progress, job)?;
        records.extend(scores.records(&dataset));
    }
    Ok(serde_json::json!(records).to_string())
}
