//! The label's column as targets: class indices, or numbers.

use serde::{Deserialize, Serialize};

use super::tally::{Memo, Tally};
use crate::data::Limit;
use crate::data::cells::Cell;
use crate::data::room::room_for;
use crate::data::text::{self, Mark};
use crate::data::{Parsed, Table};
use crate::error::DataError;

/// So many distinct values are classes, however few the rows.
const FEW_CLASSES: usize = 20;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Classes {
    pub names: Vec<String>,
    keys: Vec<String>,
}

impl Classes {
    pub fn named(names: Vec<String>) -> Self {
        let key = |name: &String| {
            text::number(name.trim(), Mark::Point).map_or_else(|| text::fold(name), text::spell)
        };
        Self { keys: names.iter().map(key).collect(), names }
    }

    pub fn fit(table: &Table, column: usize) -> Parsed<Self> {
        let (name, rows) = (text::excerpt(&table.names[column]), table.rows());
        let is_missing = |&row: &usize| match table.cell(row, column) {
            Cell::Text(word) => word == "nan" || word == "NaN",
            cell => cell == Cell::Missing,
        };
        if let Some(row) = (0..rows).find(is_missing) {
            return Err(DataError::MissingLabel { line: table.cells.lines[row], name });
        }
        let tally = Tally::new(table, column, None)?;
        if let Some(row) = tally.first_bad_cell() {
            let (line, name, text) = table.locate(row, column);
            return Err(DataError::NotNumber { line, column, name, text });
        }
        let distinct = tally.distinct();
        if tally.numbers().count() == distinct && looks_continuous(&tally) {
            return Err(DataError::ContinuousLabel { name, distinct, rows });
        }
        if tally.is_plainly_free_text() {
            return Err(DataError::IdentifierLabel { name, distinct, rows });
        }

        let levels = tally.levels();
        let distinct = levels.len();
        if distinct > FEW_CLASSES && 2 * distinct > rows {
            return Err(DataError::IdentifierLabel { name, distinct, rows });
        }
        Limit::Classes.check(distinct)?;
        if let [only] = &levels[..] {
            return Err(DataError::OneClass { name, class: text::excerpt(&only.name) });
        }
        let (names, keys) = levels.into_iter().map(|level| (level.name, level.key)).unzip();
        Ok(Self { names, keys })
    }

    pub fn is_sound(&self) -> bool {
        self.names.len() == self.keys.len() && !self.names.is_empty()
    }

    /// The class of a cell. An array's classes may differ by case alone, so names come first.
    fn index(&self, table: &Table, packed: f64, column: usize) -> Option<usize> {
        let (name, key) = (table.cells.written(packed, column), table.cells.key(packed)?);
        let named = self.names.iter().position(|known| *known == name);
        named.or_else(|| self.keys.iter().position(|known| *known == key))
    }
}

/// Whether a column's numbers are measurements rather than codes.
fn looks_continuous(tally: &Tally<'_>) -> bool {
    let (distinct, rows) = (tally.distinct(), tally.rows());
    if tally.numbers().any(|number| number.fract() != 0.0) {
        return distinct > FEW_CLASSES / 2 || (distinct > 2 && 2 * distinct > rows);
    }
    let (low, high) = tally.numbers().fold((f64::MAX, f64::MIN), |(a, b), x| (x.min(a), x.max(b)));
    let has_gaps = high - low > 1.1 * distinct as f64;
    let hardly_repeats = 4 * distinct > rows;
    distinct > FEW_CLASSES
        && (2 * distinct > rows || (has_gaps && (hardly_repeats || distinct > 100)))
}

/// Each row's target: the index of its class, or without classes its number.
pub(super) fn targets(table: &Table, column: usize, classes: Option<&Classes>) -> Parsed<Vec<f64>> {
    let mut indices = Memo::default();
    let mut targets = room_for(table.rows())?;
    for row in 0..table.rows() {
        let packed = table.cells.packed(row, column);
        let target = match classes {
            Some(classes) => {
                indices.get(packed, || classes.index(table, packed, column))?.map(|k| k as f64)
            }
            None => Some(packed).filter(|packed| !packed.is_nan()),
        };
        targets.push(target.ok_or_else(|| {
            let (line, name, text) = table.locate(row, column);
            match (table.cell(row, column), classes) {
                (Cell::Missing, _) => DataError::MissingLabel { line, name },
                (_, None) => DataError::TextLabel { line, name, text },
                (_, Some(classes)) => {
                    DataError::UnknownClass { line, text, known: text::listing(&classes.names) }
                }
            }
        })?);
    }
    Ok(targets)
}
