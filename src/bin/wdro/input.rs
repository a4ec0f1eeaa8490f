//! Reading the files that a command is given, and keeping them safe.

use std::path::Path;

use wdro::data::{Encoder, Table};

use crate::failure::{Failure, Outcome, blame};
use crate::output::warn;

/// Reads rows for a fitted model, with a warning for whatever their encoding has to make up.
pub fn later_table(encoder: &Encoder, path: &Path) -> Outcome<Table> {
    let table = Table::read(path)?;
    encoder.review(&table).map_err(blame(path))?.into_iter().for_each(warn);
    Ok(table)
}

/// Refuses an output that is one of the inputs.
pub fn protect<'a>(inputs: impl IntoIterator<Item = &'a Path>, output: Option<&Path>) -> Outcome {
    let output = output.and_then(|path| path.canonicalize().ok()).filter(|path| path.is_file());
    let is_output = |input: &&Path| output.is_some() && input.canonicalize().ok() == output;
    match inputs.into_iter().find(is_output) {
        Some(input) => Err(Failure::WouldReplaceInput(input.into())),
        None => Ok(()),
    }
}
