//! One type for dense and sparse rows, so that nothing above it is written twice.

mod products;

use std::borrow::Cow;

use ndarray::{Array2, ArrayView2, CowArray, Ix2};

use crate::error::{Error, Limit, Result};

/// Rows of features, dense or sparse, borrowed or owned.
///
/// It converts from an `ndarray` array or view, without a copy if that is in row-major order.
#[derive(Debug, Clone, PartialEq)]
pub struct Matrix<'a> {
    rows: usize,
    columns: usize,
    values: Cow<'a, [f64]>,
    pattern: Option<Pattern<'a>>,
}

/// Where the stored values of a sparse matrix stand.
#[derive(Debug, Clone, PartialEq)]
struct Pattern<'a> {
    starts: Cow<'a, [usize]>,
    columns: Cow<'a, [u32]>,
}

/// One row of a [`Matrix`].
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Row<'a> {
    /// Every value.
    Dense(&'a [f64]),
    /// The stored values, after their columns in rising order.
    Sparse(&'a [u32], &'a [f64]),
}

impl<'a> Row<'a> {
    /// The stored values, each after its column.
    pub fn entries(self) -> impl Iterator<Item = (usize, f64)> + 'a {
        let (columns, values) = match self {
            Row::Dense(values) => (None, values),
            Row::Sparse(columns, values) => (Some(columns), values),
        };
        let column = move |k: usize| columns.map_or(k, |columns| columns[k] as usize);
        values.iter().enumerate().map(move |(k, &value)| (column(k), value))
    }

    /// [`Self::entries`] as a loop that the compiler can vectorise.
    #[inline]
    pub(crate) fn for_each(self, mut visit: impl FnMut(usize, f64)) {
        match self {
            Row::Dense(values) => values.iter().enumerate().for_each(|(j, &value)| visit(j, value)),
            Row::Sparse(columns, values) => {
                columns.iter().zip(values).for_each(|(&j, &value)| visit(j as usize, value))
            }
        }
    }
}

impl<'a> Matrix<'a> {
    /// A sparse matrix in compressed-row form: row i has `values[starts[i]..starts[i + 1]]`, in
    /// the columns that `indices` holds at the same places, which must rise along each row.
    pub fn sparse(
        columns: usize,
        starts: impl Into<Cow<'a, [usize]>>,
        indices: impl Into<Cow<'a, [u32]>>,
        values: impl Into<Cow<'a, [f64]>>,
    ) -> Result<Self> {
        let (starts, indices, values) = (starts.into(), indices.into(), values.into());
        if indices.len() != values.len()
            || starts.first() != Some(&0)
            || starts.last() != Some(&values.len())
        {
            return Err(Error::SparseLayout { row: 0 });
        }
        let valid = |row: &[u32]| {
            row.is_sorted_by(|a, b| a < b)
                && row.last().is_none_or(|&last| (last as usize) < columns)
        };
        if let Some(row) =
            starts.windows(2).position(|ends| !indices.get(ends[0]..ends[1]).is_some_and(valid))
        {
            return Err(Error::SparseLayout { row });
        }
        let rows = starts.len() - 1;
        let pattern = Some(Pattern { starts, columns: indices });
        Ok(Self { rows, columns, values, pattern })
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The number of columns.
    pub fn columns(&self) -> usize {
        self.columns
    }

    /// The number of stored values.
    pub fn entries(&self) -> usize {
        self.values.len()
    }

    /// Whether only some of the values are stored.
    pub fn is_sparse(&self) -> bool {
        self.pattern.is_some()
    }

    /// The same rows, borrowed.
    pub fn view(&self) -> Matrix<'_> {
        let pattern = self.pattern.as_ref().map(|pattern| Pattern {
            starts: Cow::Borrowed(&*pattern.starts),
            columns: Cow::Borrowed(&*pattern.columns),
        });
        Matrix {
            rows: self.rows,
            columns: self.columns,
            values: Cow::Borrowed(&self.values),
            pattern,
        }
    }

    /// Each row in turn.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Row<'_>> {
        (0..self.rows).map(|i| self.row(i))
    }

    /// The rows as an array, which is a copy only if they are sparse.
    pub fn to_dense(&self) -> CowArray<'_, f64, Ix2> {
        let shape = (self.rows, self.columns);
        if let Some(Ok(view)) = self.as_dense().map(|values| ArrayView2::from_shape(shape, values))
        {
            return view.into();
        }
        let mut dense = Array2::zeros(shape);
        for (i, row) in self.iter().enumerate() {
            row.entries().for_each(|(j, value)| dense[[i, j]] = value);
        }
        dense.into()
    }

    /// A copy of the rows as an array, unless that would be past the limit on a table's values.
    pub fn to_array(&self) -> Result<Array2<f64>> {
        Limit::Cells.check(self.rows.saturating_mul(self.columns))?;
        Ok(self.to_dense().into_owned())
    }

    #[inline]
    pub(crate) fn row(&self, i: usize) -> Row<'_> {
        match &self.pattern {
            None => Row::Dense(&self.values[i * self.columns..][..self.columns]),
            Some(Pattern { starts, columns }) => {
                let span = starts[i]..starts[i + 1];
                Row::Sparse(&columns[span.clone()], &self.values[span])
            }
        }
    }

    /// Every value, row after row, unless the matrix is sparse.
    pub(crate) fn as_dense(&self) -> Option<&[f64]> {
        self.pattern.is_none().then_some(&self.values)
    }

    /// The stored values to change, copied first if borrowed; and their columns, if sparse.
    pub(crate) fn values_mut(&mut self) -> (&mut [f64], Option<&[u32]>) {
        (self.values.to_mut(), self.pattern.as_ref().map(|pattern| &*pattern.columns))
    }

    /// A copy of the given rows, in that order.
    pub(crate) fn select(&self, rows: &[usize]) -> Matrix<'static> {
        Self::collect(self, rows.iter().map(|&i| self.row(i)))
    }

    /// A copy of `rows`, which have the width and the storage of this matrix.
    pub(crate) fn collect<'r>(&self, rows: impl Iterator<Item = Row<'r>>) -> Matrix<'static> {
        let expected = rows.size_hint().0 * self.entries().div_ceil(self.rows.max(1));
        let (mut values, mut columns, mut starts) =
            (Vec::with_capacity(expected), Vec::new(), vec![0]);
        for row in rows {
            match row {
                Row::Dense(row) => values.extend_from_slice(row),
                Row::Sparse(indices, row) => {
                    columns.extend_from_slice(indices);
                    values.extend_from_slice(row);
                }
            }
            starts.push(values.len());
        }
        let rows = starts.len() - 1;
        let pattern =
            self.is_sparse().then(|| Pattern { starts: starts.into(), columns: columns.into() });
        Matrix { rows, columns: self.columns, values: values.into(), pattern }
    }

    /// Names the first NaN or infinity, if there is one.
    pub(crate) fn check_finite(&self) -> Result<()> {
        if super::vector::dot(&self.values, &self.values).is_finite() {
            return Ok(());
        }
        for (row, entries) in self.iter().enumerate() {
            if let Some((column, value)) = entries.entries().find(|entry| !entry.1.is_finite()) {
                return Err(Error::NotFinite { row, column, value });
            }
        }
        Ok(())
    }

    /// Refuses a matrix that has not `expected` columns.
    pub(crate) fn check_width(&self, expected: usize) -> Result<()> {
        let found = self.columns;
        if found == expected { Ok(()) } else { Err(Error::Width { expected, found }) }
    }
}

impl<'a> From<ArrayView2<'a, f64>> for Matrix<'a> {
    fn from(view: ArrayView2<'a, f64>) -> Self {
        match view.to_slice() {
            Some(values) => Self {
                rows: view.nrows(),
                columns: view.ncols(),
                values: values.into(),
                pattern: None,
            },
            None => view.as_standard_layout().into_owned().into(),
        }
    }
}

impl<'a> From<&'a Array2<f64>> for Matrix<'a> {
    fn from(array: &'a Array2<f64>) -> Self {
        array.view().into()
    }
}

impl From<Array2<f64>> for Matrix<'_> {
    fn from(array: Array2<f64>) -> Self {
        let (rows, columns) = array.dim();
        let array = if array.is_standard_layout() {
            array
        } else {
            array.as_standard_layout().into_owned()
        };
        let (mut values, offset) = array.into_raw_vec_and_offset();
        values.drain(..offset.unwrap_or(0));
        values.truncate(rows * columns);
        Self { rows, columns, values: values.into(), pattern: None }
    }
}

impl<'a> From<&'a Matrix<'_>> for Matrix<'a> {
    fn from(matrix: &'a Matrix<'_>) -> Self {
        matrix.view()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sparse_row_out_of_order_is_named() {
        let built = Matrix::sparse(3, vec![0, 1, 3], vec![0, 2, 1], vec![1.0; 3]);
        assert!(matches!(built, Err(Error::SparseLayout { row: 1 })));
    }
}
