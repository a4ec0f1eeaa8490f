//! The distinct values of a column, and what they say about its type.

use std::collections::HashMap;
use std::hash::Hash;

use crate::data::cells::Cell;
use crate::data::room::reserve;
use crate::data::{Parsed, Table, text};
use crate::error::DataError;

/// Numbers that are mixed with words are codes only if there are no more than this.
const MOST_CODES: usize = 20;

/// One value of a column, under all its spellings.
pub(super) struct Level {
    pub key: String,
    /// The commonest spelling.
    pub name: String,
    pub weight: f64,
    packed: f64,
}

/// The distinct cells of a column, in order of appearance, without the missing ones.
pub(super) struct Tally<'a> {
    table: &'a Table,
    column: usize,
    counts: Vec<Count>,
}

struct Count {
    packed: f64,
    rows: usize,
    weight: f64,
}

impl<'a> Tally<'a> {
    /// Counts the rows that have weight.
    pub fn new(table: &'a Table, column: usize, weights: Option<&[f64]>) -> Parsed<Self> {
        let (mut counts, mut places) = (Vec::new(), Memo::default());
        // Each block of the file has packed its words apart from the others.
        let mut words = HashMap::new();
        for row in 0..table.rows() {
            let packed = table.cells.packed(row, column);
            let (cell, weight) = (table.cells.unpack(packed), weights.map_or(1.0, |all| all[row]));
            if weight == 0.0 || cell == Cell::Missing {
                continue;
            }
            grow(&mut words)?;
            let place = places.get(packed, || match cell {
                Cell::Text(word) => *words.entry(word).or_insert(counts.len()),
                _ => counts.len(),
            })?;
            if place == counts.len() {
                reserve(&mut counts, 1)?;
                counts.push(Count { packed, rows: 0, weight: 0.0 });
            }
            counts[place].rows += 1;
            counts[place].weight += weight;
        }
        Ok(Self { table, column, counts })
    }

    pub fn distinct(&self) -> usize {
        self.counts.len()
    }

    pub fn rows(&self) -> usize {
        self.counts.iter().map(|count| count.rows).sum()
    }

    pub fn numbers(&self) -> impl Iterator<Item = f64> {
        self.counts.iter().map(|count| count.packed).filter(|packed| !packed.is_nan())
    }

    /// Whether there are too many distinct cells for their spellings to be worth comparing.
    pub fn is_plainly_free_text(&self) -> bool {
        self.distinct() > 5_000 && 2 * self.distinct() > self.rows()
    }

    /// The first row with text, if the column is a numeric one all the same.
    pub fn first_bad_cell(&self) -> Option<usize> {
        let (mut numbers, mut number_rows, mut words, mut word_rows) = (0, 0, 0, 0);
        let has_numbers = self.numbers().next().is_some();
        let is_fault =
            |word| text::is_non_finite(word) || (has_numbers && text::is_placeholder(word));
        for count in &self.counts {
            match self.table.cells.unpack(count.packed) {
                Cell::Text(word) if !is_fault(word) => {
                    (words, word_rows) = (words + 1, word_rows + count.rows);
                }
                _ => (numbers, number_rows) = (numbers + 1, number_rows + count.rows),
            }
        }
        let are_codes = numbers <= MOST_CODES
            && 2 * numbers <= number_rows
            && word_rows >= 2 * usize::max(words, 1)
            && 9 * word_rows >= number_rows;
        let mostly_words = word_rows > number_rows && words >= numbers;
        let is_text = |&row: &usize| matches!(self.table.cell(row, self.column), Cell::Text(_));
        if are_codes || mostly_words { None } else { (0..self.table.rows()).find(is_text) }
    }

    /// The values, sorted: numerically if all are numbers.
    pub fn levels(&self) -> Vec<Level> {
        let cells = &self.table.cells;
        let level = |&Count { packed, weight, .. }| {
            let name = cells.written(packed, self.column);
            Some(Level { key: cells.key(packed)?, name, packed, weight })
        };
        let mut levels: Vec<_> = self.counts.iter().filter_map(level).collect();
        levels.sort_by(|a, b| {
            a.key.cmp(&b.key).then(b.weight.total_cmp(&a.weight)).then(a.name.cmp(&b.name))
        });
        levels.dedup_by(|next, first| {
            first.weight += if next.key == first.key { next.weight } else { 0.0 };
            next.key == first.key
        });
        if !levels.iter().any(|level| level.packed.is_nan()) {
            levels.sort_by(|a, b| a.packed.total_cmp(&b.packed));
        }
        levels
    }
}

/// Makes room for one more entry.
fn grow<K: Eq + Hash, V>(map: &mut HashMap<K, V>) -> Parsed<()> {
    let bytes = 2 * map.len() * size_of::<(K, V)>();
    map.try_reserve(1).map_err(|_| DataError::OutOfMemory { bytes })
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
        grow(&mut self.all)?;
        let answer = *self.all.entry(bits).or_insert_with(compute);
        *slot = Some((bits, answer));
        Ok(answer)
    }
}
