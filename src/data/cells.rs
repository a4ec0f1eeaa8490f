//! The cells of a file in one array of f64, so that a numeric file is already its own matrix.
//!
//! No cell holds a NaN of the user's, which leaves the NaNs free to stand for everything else:
//! the plain one for a missing value, and the others for the place of a text in a list.

use super::room::{append, reserve};
use super::text::{self, Mark};
use super::{Limit, Parsed};
use crate::error::DataError;
use crate::linalg::vector;

const MISSING_BITS: u64 = 0x7ff8 << 48;
pub(super) const MISSING: f64 = f64::from_bits(MISSING_BITS);

/// One cell, unpacked.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Cell<'a> {
    Number(f64),
    Text(&'a str),
    Missing,
}

/// The rows of a file, or of one block of it.
#[derive(Debug, Clone, Default)]
pub(super) struct Cells {
    pub width: usize,
    /// Packed cells, row after row.
    pub values: Vec<f64>,
    /// The line on which each row starts.
    pub lines: Vec<usize>,
    /// The lines passed so far, with or without a row.
    pub line_count: usize,
    /// For each column, how its numbers were written.
    pub spellings: Vec<Spellings>,
    /// The features of a LIBSVM file, whose only column is the label.
    pub sparse: SparseRows,
    texts: String,
    text_ends: Vec<usize>,
}

/// Rows of index and value, with the indices as the file gives them.
#[derive(Debug, Clone, Default)]
pub(super) struct SparseRows {
    pub ends: Vec<usize>,
    pub indices: Vec<u32>,
    pub values: Vec<f64>,
}

impl Cells {
    pub fn new(width: usize) -> Self {
        Self { width, spellings: vec![Spellings::default(); width], ..Self::default() }
    }

    pub fn rows(&self) -> usize {
        self.lines.len()
    }

    pub fn packed(&self, row: usize, column: usize) -> f64 {
        self.values[row * self.width + column]
    }

    pub fn unpack(&self, packed: f64) -> Cell<'_> {
        if !packed.is_nan() {
            return Cell::Number(packed);
        }
        match (packed.to_bits() - MISSING_BITS) as usize {
            0 => Cell::Missing,
            1 => Cell::Text(&self.texts[..self.text_ends[0]]),
            k => Cell::Text(&self.texts[self.text_ends[k - 2]..self.text_ends[k - 1]]),
        }
    }

    /// The cell for `text` in `column`, which is kept if it is no number.
    pub fn pack(&mut self, text: &str, column: usize, mark: Mark) -> f64 {
        if text::is_missing(text) {
            return MISSING;
        }
        if let Some(value) = text::number(text, mark) {
            self.spellings[column].record(value, text);
            return value;
        }
        self.texts.push_str(text);
        self.text_ends.push(self.texts.len());
        f64::from_bits(MISSING_BITS + self.text_ends.len() as u64)
    }

    /// A cell of `column` as the user wrote it.
    pub fn written(&self, packed: f64, column: usize) -> String {
        match self.unpack(packed) {
            Cell::Number(value) => self.spellings[column].of(value),
            Cell::Text(text) => text.to_owned(),
            Cell::Missing => String::new(),
        }
    }

    /// What the cell shares with every other spelling of its value.
    pub fn key(&self, packed: f64) -> Option<String> {
        match self.unpack(packed) {
            Cell::Number(value) => Some(text::spell(value)),
            Cell::Text(text) => Some(text::fold(text)),
            Cell::Missing => None,
        }
    }

    /// Whether each column holds any text or missing value.
    pub fn irregular_columns(&self) -> Vec<bool> {
        let mut nans = vec![0.0; self.width];
        self.values.chunks(self.width).for_each(|row| vector::add_scaled(&mut nans, 0.0, row));
        nans.into_iter().map(f64::is_nan).collect()
    }

    /// Drops the last row if it alone is named as a total or an average, and one of its numbers is
    /// the sum or the mean of those above, give or take its rounding. Tells whether it did.
    pub fn drop_totals(&mut self) -> bool {
        const NAMES: [&str; 10] = [
            "total",
            "totals",
            "grand total",
            "sum",
            "summe",
            "gesamt",
            "somme",
            "average",
            "mean",
            "mittelwert",
        ];
        let Some(last) = self.rows().checked_sub(1).filter(|&last| last >= 2) else { return false };
        let (above, row) = self.values.split_at(last * self.width);
        let column = |column: usize| above[column..].iter().step_by(self.width);
        let names_it = |(place, &packed): (usize, &f64)| match self.unpack(packed) {
            cell @ Cell::Text(word) => {
                NAMES.contains(&text::fold(word).trim_end_matches(|c: char| !c.is_alphabetic()))
                    && column(place).all(|&other| self.unpack(other) != cell)
            }
            _ => false,
        };
        let sums_up = |(place, figure): (usize, &f64)| {
            let numbers = column(place).filter(|x| !x.is_nan());
            let (sum, count) = (numbers.clone().sum::<f64>(), numbers.count() as f64);
            let is_near = |value: f64| (value - figure).abs() < 0.01 * figure.abs();
            is_near(sum) || (is_near(sum / count) && column(place).all(|x| x != figure))
        };
        let are_totals =
            row.iter().enumerate().any(names_it) && row.iter().enumerate().any(sums_up);
        if are_totals {
            self.values.truncate(last * self.width);
            self.lines.truncate(last);
        }
        are_totals
    }

    /// Adds the block that follows these rows in the file.
    pub fn append(&mut self, block: Self) -> Parsed<()> {
        let (texts, bytes) = (self.text_ends.len() as u64, self.texts.len());
        let (lines, entries) = (self.line_count, self.sparse.values.len());
        Limit::Cells.check(self.values.len() + block.values.len())?;
        Limit::Cells.check(entries + block.sparse.values.len())?;

        let renumber = |&packed: &f64| {
            let is_text = packed.is_nan() && packed.to_bits() != MISSING_BITS;
            f64::from_bits(packed.to_bits() + if is_text { texts } else { 0 })
        };
        match block.text_ends.is_empty() {
            true => append(&mut self.values, block.values.iter().copied())?,
            false => append(&mut self.values, block.values.iter().map(renumber))?,
        }
        append(&mut self.lines, block.lines.iter().map(|line| line + lines))?;
        append(&mut self.text_ends, block.text_ends.iter().map(|end| end + bytes))?;
        append(&mut self.sparse.ends, block.sparse.ends.iter().map(|end| end + entries))?;
        append(&mut self.sparse.indices, block.sparse.indices.into_iter())?;
        append(&mut self.sparse.values, block.sparse.values.into_iter())?;
        let bytes = bytes + block.texts.len();
        self.texts.try_reserve(block.texts.len()).map_err(|_| DataError::OutOfMemory { bytes })?;
        self.texts.push_str(&block.texts);
        self.line_count += block.line_count;
        for (known, more) in self.spellings.iter_mut().zip(block.spellings) {
            more.unusual.iter().for_each(|(value, text)| known.record(*value, text));
        }
        Ok(())
    }

    /// Adds a last column that holds each of the texts for so many rows.
    pub fn add_column(&mut self, runs: [(&str, usize); 2]) -> Parsed<()> {
        let (rows, width) = (self.rows(), self.width);
        reserve(&mut self.values, rows)?;
        self.values.resize(rows * (width + 1), MISSING);
        self.spellings.push(Spellings::default());
        self.width += 1;
        let cells = runs
            .map(|(text, count)| std::iter::repeat_n(self.pack(text, width, Mark::Point), count));
        for (row, cell) in (0..rows).rev().zip(cells.into_iter().flatten().rev()) {
            self.values.copy_within(row * width..(row + 1) * width, row * (width + 1));
            self.values[row * (width + 1) + width] = cell;
        }
        Ok(())
    }
}

/// How a column writes its first few numbers, so that labels such as `+1`, `01` and `1.0` come
/// back as given. The label is not yet known while a file is read.
#[derive(Debug, Clone, Default)]
pub(super) struct Spellings {
    /// A bit for each of the whole numbers from −1 to 62, to pass over them quickly once seen.
    seen: u64,
    /// The column has shown too many numbers to be a label.
    closed: bool,
    unusual: Vec<(f64, Box<str>)>,
}

impl Spellings {
    const MOST_WHOLE: usize = 128;
    const MOST_FRACTIONS: usize = 8;

    #[inline]
    pub fn record(&mut self, value: f64, text: &str) {
        if self.closed {
            return;
        }
        let whole = value as i64;
        let small = whole as f64 == value && (-1..63).contains(&whole);
        let bit = u64::from(small) << (whole & 63);
        if self.seen & bit == 0 {
            self.seen |= bit;
            self.record_new(value, text);
        }
    }

    fn record_new(&mut self, value: f64, text: &str) {
        let digits = text.strip_prefix('-').unwrap_or(text);
        let plain = digits.bytes().all(|byte| byte.is_ascii_digit())
            && (digits.len() == 1 || !digits.starts_with('0'));
        if !plain && self.unusual.iter().all(|known| known.0 != value) {
            self.unusual.push((value, text.into()));
            let most = if value.fract() == 0.0 { Self::MOST_WHOLE } else { Self::MOST_FRACTIONS };
            self.closed = self.unusual.len() >= most;
        }
    }

    #[inline(always)]
    pub fn is_open(&self) -> bool {
        !self.closed
    }

    /// Stops recording.
    pub fn close(&mut self) {
        self.closed = true;
    }

    fn of(&self, value: f64) -> String {
        let known = self.unusual.iter().find(|known| known.0 == value);
        known.map_or_else(|| text::spell(value), |known| known.1.to_string())
    }
}
