//! Allocation that fails with an error instead of an abort.

use super::Parsed;
use crate::error::{DataError, Limit};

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
