//! How large an input may be.

use std::fmt;

use super::DataError;

/// A bound on the size of an input.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Limit {
    /// Columns of a delimited file, and the features made from them.
    Columns,
    /// Classes of the label.
    Classes,
    /// Rows times columns of a dense table, or the stored entries of a sparse one.
    Cells,
    /// The largest index in a LIBSVM file.
    SparseIndex,
    /// Bytes of one row.
    RowBytes,
    /// Bytes of text, after decompression.
    TextBytes,
}

impl Limit {
    /// The most that is accepted.
    pub const fn value(self) -> u64 {
        match self {
            Self::Columns => 1_000_000,
            Self::Classes => 1_000,
            Self::Cells => 2_000_000_000,
            Self::SparseIndex => 20_000_000,
            Self::RowBytes => 64_000_000,
            Self::TextBytes => 32_000_000_000,
        }
    }

    pub(crate) fn check(self, found: usize) -> Result<(), DataError> {
        let found = found as u64;
        if found <= self.value() { Ok(()) } else { Err(DataError::TooLarge { limit: self, found }) }
    }
}

impl fmt::Display for Limit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Columns => "columns; use fewer, or the LIBSVM format",
            Self::Classes => "classes; merge some, or choose another column with --label",
            Self::Cells => "values in a table; use fewer rows or columns",
            Self::SparseIndex => "for a LIBSVM index; number the features from 1 without gaps",
            Self::RowBytes => "bytes in a row; look for an open quote or missing line ends",
            Self::TextBytes => "bytes of text; use fewer rows",
        })
    }
}
