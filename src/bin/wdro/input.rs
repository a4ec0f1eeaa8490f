//! Reading the files that a command is given, and keeping them safe.

use std::path::{Path, PathBuf};

use wdro::data::{Encoder, Table};

use crate::failure::{Failure, Outcome, blame};
use crate::output::warn;

/// Reads rows for a fitted model, with a warning for whatever their encoding has to make up.
pub fn later_table(encoder: &Encoder, path: &Path) -> Outcome<Table> {
    let table = Table::read(path)?;
    encoder.review(&table).map_err(blame(path))?.into_iter().for_each(warn);
    Ok(table)
}

/// Where to save a model. Standard output has the summary.
pub fn model_path(path: &str) -> Result<PathBuf, &'static str> {
    if path == "-" { Err("a model is saved to a file; give its name") } else { Ok(path.into()) }
}

/// Refuses, before any work is done, an output that is one of the inputs or has no folder to go to.
pub fn protect<'a>(inputs: impl IntoIterator<Item = &'a Path>, output: Option<&Path>) -> Outcome {
    let folder = output.and_then(Path::parent).filter(|folder| *folder != Path::new(""));
    if let Some(folder) = folder.filter(|folder| !folder.is_dir()) {
        return Err(Failure::NoFolder(folder.into()));
    }
    let output = output.and_then(|path| path.canonicalize().ok()).filter(|path| path.is_file());
    let is_output = |input: &&Path| output.is_some() && input.canonicalize().ok() == output;
    match inputs.into_iter().find(is_output) {
        Some(input) => Err(Failure::WouldReplaceInput(input.into())),
        None => Ok(()),
    }
}
