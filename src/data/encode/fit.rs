//! Learning from training rows what each column is.

use super::label::{self, Classes};
use super::tally::{Level, Tally, bad_cell};
use super::{Category, Columns, Encoder, Field, LabelKind, Role, Roles};
use crate::data::Limit;
use crate::data::cells::Cell;
use crate::data::room::filled;
use crate::data::{Note, Parsed, Table, Unused};
use crate::error::{DataError, Error, Result};
use crate::linalg::{parallel, vector};

/// The commonest categories of a column get indicators, up to this many.
const MOST_INDICATORS: usize = 100;

impl Encoder {
    /// Learns the encoding from every row of `table`.
    pub fn fit(table: &Table, roles: &Roles) -> Result<Self> {
        Self::fit_weighted(table, roles, filled(1.0, table.rows())?)
    }

    /// Learns means and categories from the given rows alone. The classes, and which columns
    /// are numeric, still come from the whole table, so that all of it can be encoded.
    pub fn fit_rows(table: &Table, roles: &Roles, rows: &[usize]) -> Result<Self> {
        let mut counts = filled(0.0, table.rows())?;
        for &row in rows {
            *counts.get_mut(row).ok_or(DataError::NoSuchRow { row, rows: table.rows() })? += 1.0;
        }
        if rows.is_empty() { Err(Error::NoRows) } else { Self::fit_weighted(table, roles, counts) }
    }

    fn fit_weighted(table: &Table, roles: &Roles, mut masses: Vec<f64>) -> Result<Self> {
        let (label, given) = assign(table, roles)?;
        if table.is_sparse() && !table.has_values(label) {
            return Err(DataError::NoLabel { name: table.names[label].clone() }.into());
        }
        let classes = match roles.label_kind {
            LabelKind::Classes => Some(Classes::fit(table, label)?),
            LabelKind::Number => label::targets(table, label, None).map(|_| None)?,
        };
        if let Some(column) = given.iter().position(|role| *role == Some(Unused::Weights)) {
            masses
                .iter_mut()
                .zip(weights(table, column)?)
                .for_each(|(mass, weight)| *mass *= weight);
        }
        let total: f64 = masses.iter().sum();
        if total == 0.0 {
            return Err(Error::ZeroWeights);
        }

        let mut notes = table.notes.clone();
        let columns = if table.is_sparse() {
            let indices = &table.cells.sparse.indices;
            let first = u32::from(!indices.contains(&0));
            Columns::Indexed {
                first,
                count: indices.iter().max().map_or(0, |last| last + 1 - first),
            }
        } else {
            let training = Training { table, weights: &masses, total };
            let fields = training.fields(label, &given, &mut notes)?;
            Limit::Columns.check(fields.iter().map(|field| field.role.width()).sum())?;
            Columns::Listed { has_header: table.has_header, fields }
        };
        let encoder = Self { columns, classes, notes };
        if encoder.width() == 0 { Err(DataError::NoFeatures.into()) } else { Ok(encoder) }
    }
}

/// The label's column, and the role that the user gave each of the others.
fn assign(table: &Table, roles: &Roles) -> Parsed<(usize, Vec<Option<Unused>>)> {
    let two_roles = |column: usize| DataError::TwoRoles { name: table.names[column].clone() };
    let mut given = vec![None; table.names.len()];
    let requests = (roles.ignore.iter().map(|column| (column, Unused::Ignored)))
        .chain(roles.weights.iter().map(|column| (column, Unused::Weights)));
    for (column, role) in requests {
        if table.is_sparse() {
            return Err(DataError::NeedsColumns);
        }
        let column = table.find(column)?;
        if given[column].replace(role).is_some_and(|old| old != role && old != Unused::Ignored) {
            return Err(two_roles(column));
        }
    }
    let label = match &roles.label {
        Some(column) => table.find(column)?,
        None => given.iter().rposition(Option::is_none).ok_or(DataError::NoFeatures)?,
    };
    if given[label].is_some() { Err(two_roles(label)) } else { Ok((label, given)) }
}

/// A column of weights, none of them negative.
pub(super) fn weights(table: &Table, column: usize) -> Result<Vec<f64>> {
    let weights = table.numbers_at(column)?;
    match weights.iter().position(|weight| !(0.0..1e300).contains(weight)) {
        Some(row) => Err(Error::Weight { row, value: weights[row] }),
        None => Ok(weights),
    }
}

/// A table with each row's weight, which is zero outside the training rows.
struct Training<'a> {
    table: &'a Table,
    weights: &'a [f64],
    total: f64,
}

impl Training<'_> {
    fn fields(
        &self,
        label: usize,
        given: &[Option<Unused>],
        notes: &mut Vec<Note>,
    ) -> Parsed<Vec<Field>> {
        let (mut fields, mut remarks) = (Vec::new(), Vec::new());
        for (column, mean) in self.means().into_iter().enumerate() {
            let name = self.table.names[column].clone();
            let role = match given[column] {
                _ if column == label => Ok(Role::Label),
                Some(reason) => Err(reason),
                None if self.is_index(column)? => Err(Unused::Index),
                None if mean.is_finite() => Ok(Role::Number { mean: Some(mean) }),
                None => self.irregular(column, &mut remarks)?,
            };
            let role = role.unwrap_or_else(|reason| {
                remarks.push(Note::Unused { column: name.clone(), reason });
                match reason {
                    Unused::Weights => Role::Weights,
                    _ => Role::Unused,
                }
            });
            if matches!(role, Role::Number { .. }) && self.counts_rows(column) {
                remarks.push(Note::Counter { column: name.clone() });
            }
            fields.push(Field { name, role });
        }
        let count = fields.iter().filter(|field| matches!(field.role, Role::Number { .. })).count();
        notes.extend((count > 0).then_some(Note::Numbers { count }));
        notes.append(&mut remarks);
        Ok(fields)
    }

    /// Every column's mean in one pass. It is NaN where any cell is not a number.
    fn means(&self) -> Vec<f64> {
        let cells = &self.table.cells;
        let step = parallel::part_rows(cells.rows(), cells.values.len(), cells.width);
        let parts = cells.values.chunks(step * cells.width).zip(self.weights.chunks(step));
        parallel::sum(parallel::map(parts, |(values, weights)| {
            let mut sums = vec![0.0; cells.width];
            for (row, weight) in values.chunks(cells.width).zip(weights) {
                vector::add_scaled(&mut sums, weight / self.total, row);
            }
            sums
        }))
    }

    /// Whether the column is unnamed or named as an identifier, and holds no measurements.
    fn is_index(&self, column: usize) -> Parsed<bool> {
        let table = self.table;
        let unnamed = column == 0 && table.has_row_names();
        if !unnamed && !names_an_identifier(&table.names[column]) {
            return Ok(false);
        }
        let tally = Tally::new(table, column, None)?;
        let whole = tally.numbers().all(|number| number.fract() == 0.0);
        // The index of joined or resampled frames repeats, so an unnamed one need not be distinct.
        Ok(whole && (unnamed || tally.distinct() == table.rows()))
    }

    /// Whether the column rises by one from row to row, as a measurement over many rows does not.
    fn counts_rows(&self, column: usize) -> bool {
        let (cells, rows) = (&self.table.cells, self.table.rows());
        let first = cells.packed(0, column);
        rows >= 50
            && cells.width > 2
            && (0..rows).all(|row| cells.packed(row, column) == first + row as f64)
    }

    /// The role of a column with text or missing values, or why it has none.
    fn irregular(&self, column: usize, notes: &mut Vec<Note>) -> Parsed<Result<Role, Unused>> {
        let table = self.table;
        let (mut has_text, mut missing, mut sum, mut mass) = (false, 0, 0.0, 0.0);
        for (row, weight) in self.weights.iter().enumerate() {
            match table.cell(row, column) {
                Cell::Number(value) => {
                    sum += weight / self.total * value;
                    mass += weight / self.total;
                }
                Cell::Text(_) => has_text = true,
                Cell::Missing => missing += 1,
            }
        }
        let role = if !has_text {
            let mean = Some((sum / mass).clamp(f64::MIN, f64::MAX));
            if mass > 0.0 { Ok(Role::Number { mean }) } else { Err(Unused::Empty) }
        } else {
            let tally = Tally::new(table, column, None)?;
            if let Some(row) = tally.first_bad_cell() {
                return Err(bad_cell(table, row, column));
            }
            let all_alike = self.weights.iter().all(|&weight| weight == 1.0);
            let tally =
                if all_alike { tally } else { Tally::new(table, column, Some(self.weights))? };
            categories(&tally, &table.names[column], notes)
        };
        if role.is_ok() && missing > 0 {
            notes.push(Note::Imputed { column: table.names[column].clone(), count: missing });
        }
        Ok(role)
    }
}

fn names_an_identifier(name: &str) -> bool {
    let folded = crate::data::text::fold_name(name);
    let stem = name.strip_suffix("ID").or_else(|| name.strip_suffix("Id"));
    ["id", "index", "idx", "row", "row number", "#"].contains(&&*folded)
        || folded.ends_with(" id")
        || stem.is_some_and(|stem| stem.ends_with(char::is_lowercase))
}

/// The role of a text column, or why it has none.
fn categories(tally: &Tally<'_>, column: &str, notes: &mut Vec<Note>) -> Result<Role, Unused> {
    if tally.is_plainly_free_text() {
        return Err(Unused::FreeText);
    }
    let mut levels = tally.levels();
    let (distinct, rows) = (levels.len(), tally.rows());
    if distinct <= 1 {
        return Err(if distinct == 0 { Unused::Empty } else { Unused::Constant });
    }
    if (distinct > 10 && 2 * distinct > rows) || (distinct > 4 && distinct == rows) {
        return Err(Unused::FreeText);
    }
    let total: f64 = levels.iter().map(|level| level.weight).sum();
    let rare = distinct.saturating_sub(MOST_INDICATORS);
    if rare > 0 {
        levels.sort_by(|a, b| b.weight.total_cmp(&a.weight));
        levels.truncate(MOST_INDICATORS);
        levels.sort_by(|a, b| a.key.cmp(&b.key));
    }
    notes.push(Note::Indicators { column: column.to_owned(), categories: levels.len(), rare });
    let category = |Level { name, key, weight, .. }| Category { name, key, share: weight / total };
    Ok(Role::Text { categories: levels.into_iter().map(category).collect(), rare: rare > 0 })
}
