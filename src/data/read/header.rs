//! Telling title lines and the header from the first rows of data.
//!
//! A row of data taken for either would vanish unnoticed, so a row in doubt counts as data: if
//! it is not, its text in a numeric column is an error that names it.

use std::collections::HashSet;

use super::layout::{Record, usual_width};
use crate::data::Parsed;
use crate::data::text::{self, Mark};
use crate::error::DataError;

/// How many rows show what each column holds.
const TYPICAL_ROWS: usize = 16;
/// Groups, names and units may each take a row.
const MOST_HEADERS: usize = 8;

/// What stands above the data.
pub(super) struct Start {
    /// The records above the header, or above the data if there is none.
    pub titles: usize,
    pub header: Option<Vec<String>>,
    /// Whether a row of units follows the header.
    pub units: bool,
    pub width: usize,
    pub class_counts: Option<[usize; 2]>,
}

pub(super) fn find(records: &[Record<'_>]) -> Parsed<Start> {
    let shape = Shape::of(records).ok_or(DataError::Empty)?;
    let is_header = |k: usize| shape.is_header(&records[k], &records[k + 1..]);
    // Without numbers, any row of rare words looks like a header; only the first may be one.
    let most_headers = if shape.numeric.contains(&true) { MOST_HEADERS } else { 1 };
    // Over a single column, only the empty line below it tells a title from the header.
    let is_set_apart = |k: usize| {
        let next = records.get(k + 1).filter(|_| shape.numeric == [true]);
        next.is_some_and(|next| next.line > records[k].line + 1 && is_header(k + 1))
    };
    let full = (0..records.len()).filter(|&k| shape.is_full(&records[k]) && !is_set_apart(k));
    let headers = full.take_while(|&k| is_header(k)).take(most_headers);
    // Names differ from each other more than the groups above them or the units below.
    let variety = |k: &usize| {
        let names = records[*k].cells.iter().filter(|cell| !cell.is_empty());
        (names.collect::<HashSet<_>>().len(), std::cmp::Reverse(*k))
    };
    if let Some(k) = headers.max_by_key(variety) {
        let names = shape.names(&records[k], &records[k + 1..])?;
        let units = records.get(k + 1).is_some_and(|next| {
            shape.census(next).1 >= 2 && !next.cells.iter().any(|cell| is_number(cell))
        });
        let width = names.len();
        return Ok(Start { titles: k, header: Some(names), units, width, class_counts: None });
    }

    let titles = records.iter().take_while(|record| shape.is_title(record)).count();
    let class_counts = records.get(titles).and_then(|record| match &record.cells[..] {
        [first, second] if shape.width > 2 => Some([first.parse().ok()?, second.parse().ok()?]),
        _ => None,
    });
    Ok(Start { titles, header: None, units: false, width: shape.width, class_counts })
}

/// What the rows of data look like.
struct Shape {
    /// The columns, without empty ones at the end.
    width: usize,
    /// The cells in most rows.
    cells: usize,
    numeric: Vec<bool>,
}

impl Shape {
    fn of(records: &[Record<'_>]) -> Option<Self> {
        let later = &records[records.len() / 2..];
        let cells = usual_width(later);
        let regular = |record: &&Record| record.cells.len() == cells;
        let width = records.iter().filter(regular).map(Record::extent).max()?;
        let typical: Vec<_> = later.iter().rev().filter(regular).take(TYPICAL_ROWS).collect();
        let is_numeric = |column: usize| {
            let given =
                typical.iter().map(|row| row.cell(column)).filter(|cell| !text::is_missing(cell));
            given.map(|cell| if is_number(cell) { 1 } else { -1 }).sum::<i32>() > 0
        };
        Some(Self { width, cells, numeric: (0..width).map(is_numeric).collect() })
    }

    /// Whether the record has too many cells to be a title.
    fn is_full(&self, record: &Record<'_>) -> bool {
        let filled = record.cells.iter().filter(|cell| !cell.is_empty()).count();
        let unnamed_index = record.cell(0).is_empty() && filled + 1 == self.width;
        let is_mark = |mark: &&str| record.cell(0).starts_with(mark);
        let is_comment = self.width == 1 && ["#", "```", "sep="].iter().any(is_mark);
        let fits = record.cells.len().abs_diff(self.cells) <= 1 + self.cells / 8
            || record.extent() == self.width;
        (2 * filled > self.width || unnamed_index) && fits && !is_comment
    }

    fn is_title(&self, record: &Record<'_>) -> bool {
        let (numbers, words) = self.census(record);
        let fits = (record.extent()..=record.cells.len()).contains(&self.width);
        let all_numbers = record.cells.iter().all(|cell| is_number(cell));
        let is_data = all_numbers || numbers > words.max(1) || (fits && words <= numbers);
        !self.is_full(record) && !is_data
    }

    /// How many numbers and how many words the record has in the numeric columns.
    fn census(&self, record: &Record<'_>) -> (usize, usize) {
        let cells = record.cells.iter().zip(&self.numeric);
        let given = cells.filter(|(cell, numeric)| **numeric && !text::is_missing(cell));
        let numbers = given.clone().filter(|(cell, _)| is_number(cell)).count();
        (numbers, given.count() - numbers)
    }

    fn is_header(&self, record: &Record<'_>, below: &[Record<'_>]) -> bool {
        let (numbers, words) = self.census(record);
        if words > numbers.max(1) {
            return true;
        }
        // Among the text columns whose values repeat: does this record's cell come again?
        let (mut recurring, mut unique) = (0, 0);
        for column in (0..self.width).filter(|&column| !self.numeric[column]) {
            let values: HashSet<_> = below.iter().map(|row| text::fold(row.cell(column))).collect();
            let cell = record.cell(column);
            if !text::is_missing(cell) && values.contains(&text::fold(cell)) {
                recurring += 1;
            } else if !text::is_missing(cell) && 2 * values.len() <= below.len() {
                unique += 1;
            }
        }
        match (numbers, words) {
            (0, 0) if self.numeric[1..].contains(&true) => false,
            // The only numbers may be an index without a name.
            (0, 0) if self.numeric[0] => recurring == 0 && record.cell(0).is_empty(),
            (0, 0) => recurring == 0 || unique > recurring,
            (0, _) => recurring == 0,
            _ => recurring == 0 && self.has_numbers_for_names(record, below, words + unique > 0),
        }
    }

    /// Whether the record's numbers are names: positions from 0 as pandas writes them, or
    /// rising years or wavelengths beside a `named` column.
    fn has_numbers_for_names(
        &self,
        record: &Record<'_>,
        below: &[Record<'_>],
        named: bool,
    ) -> bool {
        let numbers = |record: &Record<'_>| -> Vec<f64> {
            record.cells.iter().filter_map(|cell| text::number(cell, Mark::Either)).collect()
        };
        let rises = |numbers: &[f64]| numbers.is_sorted_by(|a, b| a < b);
        let names = numbers(record);
        let below: Vec<_> = below.iter().take(TYPICAL_ROWS).map(numbers).collect();
        let is_digits = |cell: &str| cell.bytes().all(|byte| byte.is_ascii_digit());
        let positions = names.iter().enumerate().all(|(k, &name)| name == k as f64)
            && record.cells.iter().all(|cell| is_digits(cell) || !is_number(cell));
        let fractions_below = |k: usize| {
            2 * below.iter().filter(|row| row.get(k).is_some_and(|x| x.fract() != 0.0)).count()
                > below.len()
        };
        let named = named || record.cell(0).is_empty();
        if positions {
            let unlike_data =
                names.len() >= 5 || (names.len() >= 2 && fractions_below(0) && fractions_below(1));
            return unlike_data || (named && names.len() >= 2);
        }
        let rising_below = below.iter().filter(|row| rises(row)).count();
        let is_far_from_data = |(k, name): (usize, &f64)| {
            let column = || below.iter().filter_map(|row| row.get(k));
            column().all(|x| 2.0 * x.abs() < *name) || column().all(|x| *x > 2.0 * name.abs())
        };
        let unlike_data = (names.len() >= 4 && 4 * rising_below < below.len())
            || (names.len() >= 2
                && below.len() >= 4
                && names.iter().enumerate().all(is_far_from_data));
        named && rises(&names) && unlike_data
    }

    /// A name, perhaps empty, for each column.
    fn names(&self, record: &Record<'_>, below: &[Record<'_>]) -> Parsed<Vec<String>> {
        let mut names: Vec<_> = record.cells.iter().map(|cell| cell.to_string()).collect();
        // NumPy writes its header as a comment.
        if names[0] == "#" && names.len() > self.cells {
            names.remove(0);
        } else if let Some(name) = names[0].strip_prefix("# ").filter(|name| !name.contains(' ')) {
            names[0] = name.to_owned();
        }
        // R gives its row names no cell in the header.
        let row_names: HashSet<_> = below.iter().map(|row| row.cell(0)).collect();
        let could_be_names = row_names.len() == below.len()
            && row_names.iter().all(|name| name.parse::<u64>().is_ok() || !is_number(name));
        if names.len() + 1 == self.width && could_be_names {
            names.insert(0, String::new());
        }
        if names.len() < self.width {
            let (line, found) = (record.line, names.len());
            return Err(DataError::Ragged { line, expected: self.width, found });
        }
        while names.len() > self.width && names.last().is_some_and(String::is_empty) {
            names.pop();
        }
        Ok(names)
    }
}

fn is_number(cell: &str) -> bool {
    text::is_numeric(cell) || text::is_non_finite(cell)
}
