//! How large an input may be, and allocation that fails with an error instead of an abort.

use std::fmt;

use super::Parsed;
use crate::error::DataError;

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

    pub(super) fn check(self, found: usize) -> Parsed<()> {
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

/// Makes room for `more` items. The spare room is small, since under a cap on memory it counts too.
#[inline]
pub(super) fn reserve<T>(items: &mut Vec<T>, more: usize) -> Parsed<()> {
    if more <= items.capacity() - items.len() {
        return Ok(());
    }
    let more = more.max(items.len() / 2);
    let bytes = items.len().saturating_add(more).saturating_mul(size_of::<T>());
    items.try_reserve_exact(more).map_err(|_| DataError::OutOfMemory { bytes })
}

/// An empty vector with room for `count` items.
pub(super) fn room_for<T>(count: usize) -> Parsed<Vec<T>> {
    let mut items = Vec::new();
    reserve(&mut items, count)?;
    Ok(items)
}

/// `count` copies of `item`.
pub(super) fn filled<T: Clone>(item: T, count: usize) -> Parsed<Vec<T>> {
    let mut items = room_for(count)?;
    items.resize(count, item);
    Ok(items)
}

pub(super) fn append<T>(items: &mut Vec<T>, more: impl ExactSizeIterator<Item = T>) -> Parsed<()> {
    reserve(items, more.len())?;
    items.extend(more);
    Ok(())
}

/// The values of a dense matrix of zeros.
pub(super) fn dense_zeros(rows: usize, columns: usize) -> Parsed<Vec<f64>> {
    Limit::Cells.check(rows.saturating_mul(columns))?;
    filled(0.0, rows * columns)
}
