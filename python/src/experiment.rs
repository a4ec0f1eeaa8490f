//! The paper's experiment, as one flat record for each data set and method.

use std::path::PathBuf;

use pyo3::prelude::*;
use pyo3::types::PyDict;
use wdro::Error;
use wdro::error::ExperimentError;
use wdro::experiment::{Benchmark, Cell, Dataset, Spread};

use crate::arrays::Labelled;
use crate::fault::Outcome;
use crate::options::Options;
use crate::threads;

type Record<'py> = Bound<'py, PyDict>;

/// The records of the paper's sets: those that are named, or all that are at hand.
#[pyfunction]
pub fn reproduce<'py>(
    py: Python<'py>,
    options: Options,
    folder: Option<PathBuf>,
) -> Outcome<Vec<Record<'py>>> {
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
pub fn compare<'py>(
    py: Python<'py>,
    options: Options,
    rows: Labelled,
) -> Outcome<Vec<Record<'py>>> {
    let (training, test) = (options.count("train_rows")?, options.count("test_rows")?);
    let sample = rows.owned()?;
    let dataset = threads::run(py, 0, || Dataset::new("own", sample, training, test))?;
    run(py, &options, vec![dataset])
}

fn run<'py>(
    py: Python<'py>,
    options: &Options,
    datasets: Vec<Dataset>,
) -> Outcome<Vec<Record<'py>>> {
    let (experiment, mut records) = (options.experiment()?, Vec::new());
    for dataset in datasets {
        let job = || experiment.run(&dataset);
        let scores = threads::run_watched(py, threads::LONG, &experiment.progress, job)?;
        let source = dataset.source();
        for (method, cell) in scores.cells() {
            let record = PyDict::new(py);
            record.set_item("dataset", dataset.name())?;
            record.set_item("method", method.name())?;
            let published = source.and_then(|(set, _)| set.published(method));
            for (prefix, cell) in [("", Some(cell)), ("published_", published)] {
                add_cell(&record, prefix, cell, "sd", |spread| spread.deviation)?;
            }
            let gain = method.euclidean_twin().and_then(|twin| scores.difference(method, twin));
            add_cell(&record, "minus_euclidean_", gain, "se", |of| scores.standard_error(of))?;
            record.set_item("features", dataset.sample().x().columns())?;
            record.set_item("train_rows", dataset.training_rows())?;
            record.set_item("test_rows", dataset.test_rows())?;
            let origin = source.map(|(_, origin)| format!("{origin:?}").to_lowercase());
            record.set_item("source", origin.as_deref().unwrap_or("own"))?;
            records.push(record);
        }
    }
    Ok(records)
}

/// Adds the three means of `cell`, each with its `doubt`; or `None` for each, if there is no cell.
fn add_cell(
    record: &Record,
    prefix: &str,
    cell: Option<Cell>,
    suffix: &str,
    doubt: impl Fn(Spread) -> f64,
) -> PyResult<()> {
    let figures = [
        ("train_loss", cell.map(|cell| cell.train_loss)),
        ("test_loss", cell.map(|cell| cell.test_loss)),
        ("accuracy", cell.map(|cell| cell.accuracy)),
    ];
    figures.into_iter().try_for_each(|(name, spread)| {
        record.set_item(format!("{prefix}{name}"), spread.map(|spread| spread.mean))?;
        record.set_item(format!("{prefix}{name}_{suffix}"), spread.map(&doubt))
    })
}
