//! Faults in running the paper's experiment.

use std::path::PathBuf;

use super::Error;

/// A fault in running the paper's experiment.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ExperimentError {
    #[error("unknown {what} {found:?}; choose from {choices}")]
    UnknownName { what: &'static str, found: String, choices: String },
    #[error("the number of splits is {found}; choose from 1 to {limit}")]
    Repeats { found: usize, limit: usize },
    #[error(
        "the experiment needs two classes, but the label has {0}; merge some, or choose another label"
    )]
    ClassCount(usize),
    #[error(
        "{rows} rows cannot be split into {training} for training and {test} for testing; \
         a split needs at least {least} and 1"
    )]
    SplitSize { rows: usize, training: usize, test: usize, least: usize },
    #[error("{training} random rows hardly ever hold {least} of each class; train on more rows")]
    RareClass { training: usize, least: usize },
    #[error("LR takes at most {limit} features, but there are {found}; choose other methods")]
    TooWide { found: usize, limit: usize },
    #[error("{method} failed on split {} of {dataset} with seed {seed}: {cause}", split + 1)]
    Fit { dataset: String, method: &'static str, split: usize, seed: u64, cause: Box<Error> },
    #[error("{} holds none of the data sets' files; `wdro datasets list` names them", .0.display())]
    NoFiles(PathBuf),
    #[error(
        "{set} is not bundled; get it with `wdro datasets fetch`, or name the folder that holds \
         {file} with --data"
    )]
    Missing { set: &'static str, file: &'static str },
    #[error("this user has no cache folder; name a folder with --data")]
    NoCache,
    #[error("cannot download {url}: {cause}")]
    Download { url: String, cause: Box<dyn std::error::Error + Send + Sync> },
    #[error(
        "the file in {url} has the SHA-256 {found}, not {expected}, and was not kept; to use it \
         anyway, unpack it into {}", folder.display()
    )]
    Hash { url: String, found: String, expected: &'static str, folder: PathBuf },
    #[error("{} is not the published file; move it away to fetch that", .0.display())]
    InTheWay(PathBuf),
}
