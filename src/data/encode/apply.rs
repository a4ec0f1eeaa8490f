//! Encoding a table. Its numbers become the matrix where they lie, unless indicators widen it.

use ndarray::Array2;

use super::matching::Matching;
use super::tally::{Memo, bad_cell};
use super::{Category, Columns, Encoder, Role, fit, label};
use crate::data::cells::{Cell, SparseRows};
use crate::data::room::{dense_zeros, room_for};
use crate::data::{Note, Parsed, Table};
use crate::error::{DataError, Result};
use crate::learn::Sample;
use crate::linalg::Matrix;

impl Encoder {
    /// The features of every row. Columns are matched by name, or by position where either file
    /// has no header; the label may be absent.
    pub fn features(&self, table: Table) -> Result<Matrix<'static>> {
        let matching = Matching::new(self, &table)?;
        self.matrix(table, &matching)
    }

    /// The features with their targets, and their weights if the table has that column.
    pub fn sample(&self, table: Table) -> Result<Sample<'static>> {
        let matching = Matching::new(self, &table)?;
        let targets = self.matched_targets(&table, &matching)?;
        let weights = matching.place(&Role::Weights).map(|column| fit::weights(&table, column));
        let weights = weights.transpose()?.map(Into::into);
        Sample::from_parts(self.matrix(table, &matching)?, targets.into(), weights)
    }

    /// The targets alone: class indices, or numbers.
    pub fn targets(&self, table: &Table) -> Result<Vec<f64>> {
        Ok(self.matched_targets(table, &Matching::new(self, table)?)?)
    }

    /// What encoding a later table has to make up for: skipped lines, missing values, and
    /// categories or indices that training did not have.
    pub fn review(&self, table: &Table) -> Result<Vec<Note>> {
        let mut notes = table.notes.clone();
        notes.retain(|note| {
            matches!(note, Note::TitleLines { .. } | Note::UnitsRow | Note::TotalsRow)
        });
        let irregular = table.cells.irregular_columns();
        for (place, field) in Matching::new(self, table)?.features() {
            if !irregular[place] && matches!(field.role, Role::Number { .. }) {
                continue;
            }
            let (mut missing, mut unseen, mut known) = (0, 0, Memo::default());
            for row in 0..table.rows() {
                let packed = table.cells.packed(row, place);
                if table.cells.unpack(packed) == Cell::Missing {
                    missing += 1;
                } else if let Role::Text { categories, rare: false } = &field.role {
                    let category = known.get(packed, || category(table, packed, categories))?;
                    unseen += usize::from(category.is_none());
                }
            }
            let column = || field.name.clone();
            notes.extend((missing > 0).then(|| Note::Imputed { column: column(), count: missing }));
            notes.extend(
                (unseen > 0).then(|| Note::UnseenCategories { column: column(), count: unseen }),
            );
        }
        if let Columns::Indexed { first, count } = self.columns {
            let indices = table.cells.sparse.indices.iter();
            let count = indices.filter(|index| !(first..first + count).contains(index)).count();
            notes.extend((count > 0).then_some(Note::UnseenIndices { count }));
            let own = u32::from(!table.cells.sparse.indices.contains(&0));
            // A few rows may lack the first feature by chance.
            if own < first || (own > first && table.rows() >= 100) {
                notes.push(Note::OtherFirstIndex { first: own });
            }
        }
        Ok(notes)
    }

    fn matched_targets(&self, table: &Table, matching: &Matching<'_>) -> Parsed<Vec<f64>> {
        let absent = || DataError::NoLabel { name: self.label_name().to_owned() };
        let column = label_column(table, matching).ok_or_else(absent)?;
        label::targets(table, column, self.classes.as_ref())
    }

    fn matrix(&self, table: Table, matching: &Matching<'_>) -> Result<Matrix<'static>> {
        match self.columns {
            Columns::Indexed { first, count } if table.is_sparse() => {
                sparse(table.cells.sparse, first, count)
            }
            _ => Ok(dense(table, matching, self.width())?.into()),
        }
    }
}

fn label_column(table: &Table, matching: &Matching<'_>) -> Option<usize> {
    matching.place(&Role::Label).filter(|&column| table.has_values(column))
}

fn category(table: &Table, packed: f64, categories: &[Category]) -> Option<usize> {
    let key = table.cells.key(packed)?;
    categories.iter().position(|category| category.key == key)
}

/// The entries with the `count` indices from `first` on.
fn sparse(rows: SparseRows, first: u32, count: u32) -> Result<Matrix<'static>> {
    let SparseRows { ends, mut indices, mut values } = rows;
    let mut starts = room_for(ends.len() + 1)?;
    starts.push(0);
    let (mut start, mut kept) = (0, 0);
    for end in ends {
        for k in start..end {
            let column = indices[k].wrapping_sub(first);
            (indices[kept], values[kept]) = (column, values[k]);
            kept += usize::from(column < count);
        }
        starts.push(kept);
        start = end;
    }
    indices.truncate(kept);
    values.truncate(kept);
    indices.shrink_to_fit();
    values.shrink_to_fit();
    Matrix::sparse(count as usize, starts, indices, values)
}

/// How some features of a row come from its cells.
enum Step<'a> {
    /// Neighbouring numeric columns from `place` on, with the mean of each.
    Numbers {
        place: usize,
        means: Vec<Option<f64>>,
    },
    Indicators {
        place: usize,
        role: &'a Role,
        known: Box<Memo<Option<usize>>>,
    },
}

fn dense(mut table: Table, matching: &Matching<'_>, width: usize) -> Parsed<Array2<f64>> {
    let mut steps = Vec::new();
    for (place, field) in matching.features() {
        match (&field.role, steps.last_mut()) {
            (Role::Number { mean }, Some(Step::Numbers { place: first, means }))
                if *first + means.len() == place =>
            {
                means.push(*mean);
            }
            (Role::Number { mean }, _) => steps.push(Step::Numbers { place, means: vec![*mean] }),
            (role, _) => steps.push(Step::Indicators { place, role, known: Box::default() }),
        }
    }

    let rows = table.rows();
    let mut wider = (width > table.cells.width).then(|| dense_zeros(rows, width)).transpose()?;
    let mut features = Vec::with_capacity(width);
    for row in 0..rows {
        features.clear();
        steps.iter_mut().try_for_each(|step| step.extend(&mut features, &table, row))?;
        // Narrower rows overwrite only cells that have been read.
        let values = wider.as_mut().unwrap_or(&mut table.cells.values);
        values[row * width..][..width].copy_from_slice(&features);
    }
    let mut values = wider.unwrap_or(table.cells.values);
    values.truncate(rows * width);
    values.shrink_to_fit();
    Ok(Array2::from_shape_vec((rows, width), values).expect("one value for each feature"))
}

impl Step<'_> {
    fn extend(&mut self, features: &mut Vec<f64>, table: &Table, row: usize) -> Parsed<()> {
        match self {
            Self::Numbers { place, means } => {
                let cells = &table.cells.values[row * table.cells.width + *place..][..means.len()];
                if !cells.iter().fold(false, |irregular, cell| irregular | cell.is_nan()) {
                    features.extend_from_slice(cells);
                    return Ok(());
                }
                for (column, mean) in (*place..).zip(means) {
                    features.push(match table.cell(row, column) {
                        Cell::Number(value) => value,
                        Cell::Missing => mean.ok_or_else(|| table.missing(row, column))?,
                        Cell::Text(_) => return Err(bad_cell(table, row, column)),
                    });
                }
            }
            Self::Indicators { place, role, known } => {
                let Role::Text { categories, rare } = role else { return Ok(()) };
                let packed = table.cells.packed(row, *place);
                let found = known.get(packed, || category(table, packed, categories))?;
                let indicated = role.indicated();
                if found.is_some() || (*rare && table.cells.unpack(packed) != Cell::Missing) {
                    let all = categories.len() - indicated.len()..categories.len();
                    features.extend(all.map(|k| f64::from(Some(k) == found)));
                } else {
                    features.extend(indicated.iter().map(|category| category.share));
                }
            }
        }
        Ok(())
    }
}
