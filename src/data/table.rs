//! A parsed file, before any column has been given a role.

use std::convert::Infallible;
use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::str::FromStr;

use ndarray::Array2;

use super::cells::{Cell, Cells};
use super::room::room_for;
use super::{Note, Parsed, read, text};
use crate::error::{DataError, Result};

/// The rows of a delimited or LIBSVM file, which are told apart by their content.
///
/// The text may be gzipped, and is UTF-8, or UTF-16 with a byte-order mark. The separator, the
/// decimal mark, title lines and the header are found from the first rows.
#[derive(Debug, Clone)]
pub struct Table {
    pub(super) cells: Cells,
    /// One for each column, all different.
    pub(super) names: Vec<String>,
    pub(super) has_header: bool,
    pub(super) notes: Vec<Note>,
}

/// A column of a [`Table`].
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Column {
    /// By its name; or, if none has that name, by the position that the name spells.
    Name(String),
    /// By its position, counted from one.
    Position(usize),
}

impl From<&str> for Column {
    fn from(name: &str) -> Self {
        Self::Name(name.to_owned())
    }
}

impl FromStr for Column {
    type Err = Infallible;

    fn from_str(name: &str) -> Result<Self, Infallible> {
        Ok(name.into())
    }
}

impl Table {
    /// Reads the file at `path`, or standard input if that is `-`.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let (name, table) = if path == Path::new("-") {
            ("standard input".into(), read::table(std::io::stdin()))
        } else {
            let file = File::open(path).map_err(DataError::Read);
            (path.display().to_string(), file.and_then(read::table))
        };
        Ok(table.map_err(|fault| DataError::InFile { name, fault: fault.into() })?)
    }

    /// Reads a file that is already in memory.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        Self::from_reader(bytes)
    }

    /// Reads a stream to its end.
    pub fn from_reader(reader: impl Read + Send) -> Result<Self> {
        Ok(read::table(reader)?)
    }

    /// The number of rows, which is at least one.
    pub fn rows(&self) -> usize {
        self.cells.rows()
    }

    /// The columns' names: `column 1` and so on where the file gives none. The only column of a
    /// LIBSVM file is its `label`.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// Whether the file names its columns.
    pub(crate) fn has_header(&self) -> bool {
        self.has_header
    }

    /// Whether this is a LIBSVM file.
    pub fn is_sparse(&self) -> bool {
        !self.cells.sparse.ends.is_empty()
    }

    /// The line of the file, counted from one, on which a row starts.
    pub fn line(&self, row: usize) -> Option<usize> {
        self.cells.lines.get(row).copied()
    }

    /// Every cell as a number, such as a cost matrix. A column of row names is left out.
    pub fn to_array(&self) -> Result<Array2<f64>> {
        if self.is_sparse() {
            return Err(DataError::NeedsColumns.into());
        }
        let columns = usize::from(self.has_row_names())..self.names.len();
        let shape = (self.rows(), columns.len());
        let mut values = room_for(shape.0 * shape.1)?;
        for row in 0..self.rows() {
            for column in columns.clone() {
                values.push(self.number(row, column)?);
            }
        }
        Ok(Array2::from_shape_vec(shape, values).expect("one value for each cell"))
    }

    /// One column, all of whose cells must be numbers.
    pub fn numbers(&self, column: &Column) -> Result<Vec<f64>> {
        Ok(self.numbers_at(self.find(column)?)?)
    }

    /// One column as words, in lower case and so on, so that spellings of one word are equal.
    pub fn words(&self, column: &Column) -> Result<Vec<String>> {
        Ok(self.words_at(self.find(column)?)?)
    }

    pub(super) fn numbers_at(&self, column: usize) -> Parsed<Vec<f64>> {
        (0..self.rows()).map(|row| self.number(row, column)).collect()
    }

    pub(super) fn words_at(&self, column: usize) -> Parsed<Vec<String>> {
        let word = |row| self.cells.key(self.cells.packed(row, column));
        (0..self.rows()).map(|row| word(row).ok_or_else(|| self.missing(row, column))).collect()
    }

    fn number(&self, row: usize, column: usize) -> Parsed<f64> {
        match self.cell(row, column) {
            Cell::Number(value) => Ok(value),
            Cell::Missing => Err(self.missing(row, column)),
            Cell::Text(_) => {
                let (line, name, text) = self.locate(row, column);
                Err(DataError::NotNumber { line, column, name, text })
            }
        }
    }

    pub(super) fn missing(&self, row: usize, column: usize) -> DataError {
        let (line, name, _) = self.locate(row, column);
        DataError::MissingValue { line, column, name }
    }

    pub(super) fn cell(&self, row: usize, column: usize) -> Cell<'_> {
        self.cells.unpack(self.cells.packed(row, column))
    }

    pub(super) fn has_values(&self, column: usize) -> bool {
        (0..self.rows()).any(|row| self.cell(row, column) != Cell::Missing)
    }

    /// The line of a cell, the name of its column and its text, for a message.
    pub(super) fn locate(&self, row: usize, column: usize) -> (usize, String, String) {
        let written = self.cells.written(self.cells.packed(row, column), column);
        (self.cells.lines[row], text::excerpt(&self.names[column]), text::excerpt(&written))
    }

    /// Whether the first column lacks a name, as the index that pandas and R write does.
    pub(super) fn has_row_names(&self) -> bool {
        let unnamed = [&unnamed(0), "Unnamed: 0", "...1"].contains(&&*self.names[0]);
        self.has_header
            && unnamed
            && self.names.get(1).is_some_and(|next| *next != self::unnamed(1))
    }

    /// The place of a column, counted from zero.
    pub(super) fn find(&self, column: &Column) -> Parsed<usize> {
        let count = self.names.len();
        let at = |position: usize| (1..=count).contains(&position).then(|| position - 1);
        let (found, wanted) = match column {
            Column::Position(position) => (at(*position), position.to_string()),
            Column::Name(name) => {
                let key = text::fold_name(name);
                let found = (self.names.iter().position(|known| known == name))
                    .or_else(|| self.names.iter().position(|known| text::fold_name(known) == key))
                    .or_else(|| at(name.trim().parse().ok()?));
                (found, name.clone())
            }
        };
        found.ok_or_else(|| match self.is_sparse() {
            true => DataError::NeedsColumns,
            false => DataError::NoSuchColumn { wanted, count, known: text::listing(&self.names) },
        })
    }
}

/// What a column without a name is called.
pub(super) fn unnamed(column: usize) -> String {
    format!("column {}", column + 1)
}
