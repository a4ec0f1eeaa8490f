//! Tables on their way to being rows, and faults on their way back to being lines of a file.

use std::sync::Arc;

use super::Recipe;
use crate::data::{Encoder, LabelKind, Roles, Table};
use crate::error::{ConformalError, DataError, Error, PipelineError, ProblemError, Result};
use crate::learn::Sample;

/// A table to learn from, and the roles of its columns.
#[derive(Debug, Clone)]
pub struct TrainingTable {
    /// The rows.
    pub table: Table,
    /// The columns that are not features. The recipe's loss decides what the label holds.
    pub roles: Roles,
    /// Other rows with the same columns, which become [`Recipe::cost_rows`].
    pub cost_rows: Option<Table>,
}

impl From<Table> for TrainingTable {
    /// The last column is the label, and all the others are features.
    fn from(table: Table) -> Self {
        Self { table, roles: Roles::default(), cost_rows: None }
    }
}

/// A [`TrainingTable`] as numbers, with the recipe that now holds its rows for the cost.
pub(super) struct Encoded {
    pub recipe: Recipe,
    pub encoder: Encoder,
    pub sample: Sample<'static>,
    pub lines: Lines,
}

impl TrainingTable {
    /// Learns the encoding from the given rows, or from all, and encodes all.
    pub(super) fn encode(self, recipe: &Recipe, rows: Option<&[usize]>) -> Result<Encoded> {
        let Self { table, mut roles, cost_rows } = self;
        roles.label_kind =
            if recipe.loss.classifies() { LabelKind::Classes } else { LabelKind::Number };
        let lines = Lines::of(&table);
        let encoder = match rows {
            Some(rows) => Encoder::fit_rows(&table, &roles, rows),
            None => Encoder::fit(&table, &roles),
        };
        let encoder = encoder.map_err(|fault| lines.locate(fault))?;
        let sample = encoder.sample(table)?;
        let mut recipe = recipe.clone();
        if let Some(table) = cost_rows {
            let rows =
                encoder.sample(table).map_err(|fault| fault.in_file("the rows for the cost"))?;
            recipe.cost_rows = Some(Arc::new(rows));
        }
        Ok(Encoded { recipe, encoder, sample, lines })
    }
}

/// The line on which each row of a table stood, kept after the table has become a matrix.
#[derive(Debug, Clone)]
pub struct Lines(Vec<usize>);

impl Lines {
    /// The lines of `table`.
    pub fn of(table: &Table) -> Self {
        Self((0..table.rows()).filter_map(|row| table.line(row)).collect())
    }

    /// The line of a row, counted from one.
    pub fn line(&self, row: usize) -> usize {
        self.0.get(row).copied().unwrap_or(row + 1)
    }

    pub(super) fn select(&self, rows: &[usize]) -> Self {
        Self(rows.iter().map(|&row| self.line(row)).collect())
    }

    /// The same fault with the user's lines, columns and classes in place of indices.
    pub fn explain(&self, encoder: &Encoder, fault: Error) -> Error {
        let class = |label: f64| class_name(encoder, label).to_owned();
        let explained = match fault {
            Error::Pipeline(PipelineError::LoneClass { label }) => {
                PipelineError::LoneNamedClass { name: class(label) }
            }
            Error::Problem(ProblemError::UnknownClass { row, label }) => {
                PipelineError::ClassNotFitted { line: self.line(row), name: class(label) }
            }
            Error::Data(DataError::Overflow { row, column }) => {
                let name = encoder.feature_names().into_iter().nth(column).unwrap_or_default();
                PipelineError::OverflowOnLine { line: self.line(row), name }
            }
            fault => return self.locate(fault),
        };
        explained.into()
    }

    fn locate(&self, fault: Error) -> Error {
        let (row, what, value, wanted) = match fault {
            Error::Weight { row, value } => (row, "weight", value, "finite and not negative"),
            Error::Conformal(ConformalError::Value { what, row, value, wanted }) => {
                (row, what, value, wanted)
            }
            fault => return fault,
        };
        PipelineError::ValueOnLine { line: self.line(row), what, value, wanted }.into()
    }
}

/// The name of the class whose target is `label`.
pub(super) fn class_name(encoder: &Encoder, label: f64) -> &str {
    encoder.classes().and_then(|names| names.get(label as usize)).map_or("?", String::as_str)
}
