//! The distinct values of a column, and what they say about its type.

use std::collections::HashMap;

use crate::data::cells::Cell;
use crate::data::{Parsed, Table, text};
use crate::error::DataError;

/// Numbers that are mixed with words are codes only if there are no more than this.
const MOST_CODES: usize = 20;

/// One value of a column, under all its spellings.
pub(super) struct Level {
    pub key: String,
    /// The commonest spelling.
    pub name: String,
    pub number: Option<f64>,
    pub rows: usize,
    pub weight: f64,
}

/// The values in the rows that have weight, sorted: numerically if all are numbers.
pub(super) fn levels(table: &Table, column: usize, weights: Option<&[f64]>) -> Parsed<Vec<Level>> {
    let cells = &table.cells;
    let mut spellings = Vec::new();
    for (packed, rows, weight) in distinct(table, column, weights)? {
        if let Some(key) = cells.key(packed) {
            let (name, number) =
                (cells.written(packed, column), (!packed.is_nan()).then_some(packed));
            spellings.push(Level { key, name, number, rows, weight });
        }
    }
    spellings.sort_by(|a, b| (&a.key, &a.name).cmp(&(&b.key, &b.name)));
    merge(&mut spellings, |a, b| a.name == b.name);
    spellings.sort_by(|a, b| a.key.cmp(&b.key).then(b.weight.total_cmp(&a.weight)));
    merge(&mut spellings, |a, b| a.key == b.key);
    if spellings.iter().all(|level| level.number.is_some()) {
        spellings.sort_by(|a, b| a.number.unwrap_or(0.0).total_cmp(&b.number.unwrap_or(0.0)));
    }
    Ok(spellings)
}

/// Joins each run of levels that are the `same` into its first.
fn merge(levels: &mut Vec<Level>, same: impl Fn(&Level, &Level) -> bool) {
    levels.dedup_by(|next, first| {
        let repeats = same(next, first);
        if repeats {
            first.rows += next.rows;
            first.weight += next.weight;
        }
        repeats
    });
}

/// Each packed cell that has weight, with its rows and its weight, in order of appearance.
pub(super) fn distinct(
    table: &Table,
    column: usize,
    weights: Option<&[f64]>,
) -> Parsed<Vec<(f64, usize, f64)>> {
    let mut counts = Vec::new();
    let mut places = Memo::default();
    for row in 0..table.rows() {
        let (packed, weight) =
            (table.cells.packed(row, column), weights.map_or(1.0, |all| all[row]));
        if weight > 0.0 {
            let place = places.get(packed, || {
                counts.push((packed, 0, 0.0));
                counts.len() - 1
            })?;
            counts[place].1 += 1;
            counts[place].2 += weight;
        }
    }
    Ok(counts)
}

/// Whether a column that holds some text is a text column. If it is a numeric one with a bad
/// cell, this gives the first row that has one.
pub(super) fn first_bad_cell(table: &Table, column: usize) -> Parsed<Option<usize>> {
    let (mut numbers, mut words) = (Vec::new(), Vec::new());
    let (mut number_rows, mut word_rows) = (0, 0);
    for (packed, rows, _) in distinct(table, column, None)? {
        match table.cells.unpack(packed) {
            Cell::Number(value) => {
                numbers.push(value);
                number_rows += rows;
            }
            Cell::Text(word) if !text::is_non_finite(word) => {
                words.push(word);
                word_rows += rows;
            }
            _ => {}
        }
    }
    words.sort_unstable();
    words.dedup();
    let are_codes = numbers.len() <= MOST_CODES
        && 2 * numbers.len() <= number_rows
        && word_rows >= 2 * words.len().max(1)
        && 9 * word_rows >= number_rows;
    let mostly_words = word_rows > number_rows && words.len() >= numbers.len();
    let is_text = |&row: &usize| matches!(table.cell(row, column), Cell::Text(_));
    Ok(if are_codes || mostly_words { None } else { (0..table.rows()).find(is_text) })
}

/// The error for text in a numeric column.
pub(super) fn bad_cell(table: &Table, row: usize, column: usize) -> DataError {
    let (line, name, text) = table.locate(row, column);
    DataError::BadCell { line, column, name, text }
}

/// Remembers an answer for each packed cell, since a column repeats few of them many times.
pub(super) struct Memo<T> {
    /// Spares most of the hashing.
    recent: [Option<(u64, T)>; 64],
    all: HashMap<u64, T>,
}

impl<T: Copy> Default for Memo<T> {
    fn default() -> Self {
        Self { recent: [None; 64], all: HashMap::new() }
    }
}

impl<T: Copy> Memo<T> {
    #[inline]
    pub fn get(&mut self, packed: f64, compute: impl FnOnce() -> T) -> Parsed<T> {
        let bits = packed.to_bits();
        let slot = &mut self.recent
            [((bits ^ bits >> 32).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 58) as usize];
        if let Some((known, answer)) = *slot
            && known == bits
        {
            return Ok(answer);
        }
        let bytes = 2 * self.all.len() * size_of::<(u64, T)>();
        self.all.try_reserve(1).map_err(|_| DataError::OutOfMemory { bytes })?;
        let answer = *self.all.entry(bits).or_insert_with(compute);
        *slot = Some((bits, answer));
        Ok(answer)
    }
}
