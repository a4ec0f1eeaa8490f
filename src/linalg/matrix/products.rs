//! Products of the rows with vectors, a cache-sized block at a time.

use std::ops::Range;

use super::{Matrix, Pattern, Row};
use crate::linalg::simd::dispatch;
use crate::linalg::{dense, parallel};

impl Matrix<'_> {
    pub(crate) const MAX_BLOCK_ROWS: usize = 256;

    /// How many rows stay in the cache between two products with them.
    pub(crate) fn block_rows(&self) -> usize {
        (2048 * self.rows / self.entries().max(1))
            .clamp(16, Self::MAX_BLOCK_ROWS)
            .next_multiple_of(8)
    }

    /// How many rows one thread takes in a pass over the matrix.
    pub(crate) fn part_rows(&self) -> usize {
        parallel::part_rows(self.rows, self.pass_work(), self.columns)
    }

    /// The time of one pass over the rows, in multiply-adds of a dense product.
    pub(crate) fn pass_work(&self) -> usize {
        self.entries() * if self.is_sparse() { 4 } else { 1 } + 16 * self.rows
    }

    /// `out[k] = row (first + k) · v`.
    pub(crate) fn block_product(&self, first: usize, v: &[f64], out: &mut [f64]) {
        let v = &v[..self.columns];
        match &self.pattern {
            None if v.is_empty() => out.fill(0.0),
            None => {
                let rows = &self.values[first * v.len()..];
                dispatch!(|isa| dense::product::<_, false>(isa, rows, v, out));
            }
            Some(Pattern { starts, columns }) => {
                for (out, ends) in out.iter_mut().zip(starts[first..].windows(2)) {
                    let entries =
                        columns[ends[0]..ends[1]].iter().zip(&self.values[ends[0]..ends[1]]);
                    *out = entries.map(|(&j, value)| value * v[j as usize]).sum();
                }
            }
        }
    }

    /// `out += Σ u[k] · row (first + k)`.
    pub(crate) fn add_block_transposed(&self, first: usize, u: &[f64], out: &mut [f64]) {
        let out = &mut out[..self.columns];
        match &self.pattern {
            None if out.is_empty() => {}
            None => dispatch!(|isa| dense::add_transposed(
                isa,
                &self.values[first * out.len()..],
                u,
                out
            )),
            Some(Pattern { starts, columns }) => {
                for (factor, ends) in u.iter().zip(starts[first..].windows(2)) {
                    for (&j, value) in
                        columns[ends[0]..ends[1]].iter().zip(&self.values[ends[0]..ends[1]])
                    {
                        out[j as usize] += factor * value;
                    }
                }
            }
        }
    }

    /// X·v.
    pub(crate) fn product(&self, v: &[f64]) -> Vec<f64> {
        let (mut out, step) = (vec![0.0; self.rows], self.part_rows());
        parallel::map(out.chunks_mut(step).enumerate(), |(part, out)| {
            self.block_product(part * step, v, out)
        });
        out
    }

    /// Xᵀ·u.
    pub(crate) fn transposed_product(&self, u: &[f64]) -> Vec<f64> {
        let part = |rows| self.transposed_part(rows, u, |_| ());
        self.total(parallel::map(parallel::ranges(0..self.rows, self.part_rows()), part))
    }

    /// Xᵀ·u, and a number for each row, with the rows read from memory once. `beside` fills in
    /// the numbers of a block that starts at the given row.
    pub(crate) fn transposed_product_beside(
        &self,
        u: &[f64],
        beside: impl Fn(usize, &mut [f64]) + Sync,
    ) -> (Vec<f64>, Vec<f64>) {
        let (mut numbers, step) = (vec![0.0; self.rows], self.part_rows());
        let parts = parallel::ranges(0..self.rows, step).zip(numbers.chunks_mut(step));
        let parts = parallel::map(parts, |(rows, numbers)| {
            let first = rows.start;
            self.transposed_part(rows, u, |block| {
                beside(block.start, &mut numbers[block.start - first..block.end - first]);
            })
        });
        (self.total(parts), numbers)
    }

    fn transposed_part(
        &self,
        rows: Range<usize>,
        u: &[f64],
        mut visit: impl FnMut(Range<usize>),
    ) -> Vec<f64> {
        let mut out = vec![0.0; self.columns];
        for block in parallel::ranges(rows, self.block_rows()) {
            visit(block.clone());
            self.add_block_transposed(block.start, &u[block], &mut out);
        }
        out
    }

    fn total(&self, parts: Vec<Vec<f64>>) -> Vec<f64> {
        let mut total = parallel::sum(parts);
        total.resize(self.columns, 0.0);
        total
    }

    /// `out[k]` = the squared length of row `first + k`. `ones` has a one for each column.
    pub(crate) fn block_lengths(&self, first: usize, ones: &[f64], out: &mut [f64]) {
        if self.pattern.is_none() && !ones.is_empty() {
            let rows = &self.values[first * ones.len()..];
            return dispatch!(|isa| dense::product::<_, true>(isa, rows, ones, out));
        }
        for (k, out) in out.iter_mut().enumerate() {
            let (Row::Dense(values) | Row::Sparse(_, values)) = self.row(first + k);
            *out = values.iter().map(|value| value * value).sum();
        }
    }
}

#[cfg(test)]
mod tests {
    use approx::assert_abs_diff_eq;
    use ndarray::{Array1, Array2, Axis, concatenate};

    use super::*;

    fn sparse_twin(dense: &Array2<f64>) -> Matrix<'static> {
        let (mut starts, mut indices, mut values) = (vec![0], vec![], vec![]);
        for row in dense.rows() {
            for (j, &value) in row.iter().enumerate().filter(|entry| *entry.1 != 0.0) {
                indices.push(j as u32);
                values.push(value);
            }
            starts.push(values.len());
        }
        Matrix::sparse(dense.ncols(), starts, indices, values).unwrap()
    }

    #[test]
    fn kernels_match_plain_products_at_awkward_shapes() {
        for (rows, columns) in [(1, 1), (3, 0), (5, 8), (7, 33), (97, 7), (300, 57), (9001, 25)] {
            let x = Array2::from_shape_fn((rows, columns), |(i, j)| {
                ((i * 31 + j * j * 7) as f64).sin().max(0.0)
            });
            let v = Array1::from_shape_fn(columns, |j| (j as f64).cos());
            let u = Array1::from_shape_fn(rows, |i| (i % 5) as f64);
            let z = concatenate![Axis(1), x, Array2::ones((rows, 1))];
            let gram = (&z.t() * &u).dot(&z);
            for matrix in [Matrix::from(&x), sparse_twin(&x)] {
                let (v_slice, u_slice) = (v.as_slice().unwrap(), u.as_slice().unwrap());
                assert_abs_diff_eq!(
                    Array1::from(matrix.product(v_slice)),
                    x.dot(&v),
                    epsilon = 1e-12
                );
                assert_abs_diff_eq!(
                    Array1::from(matrix.transposed_product(u_slice)),
                    u.dot(&x),
                    epsilon = 1e-9
                );
                assert_abs_diff_eq!(matrix.gram(u_slice), gram, epsilon = 1e-8);
                assert_abs_diff_eq!(matrix.rough_gram(u_slice), gram, epsilon = 1e-5 * u.sum());
                let ones = vec![1.0; columns];
                let (gradient, lengths) =
                    matrix.transposed_product_beside(u_slice, |first, out| {
                        matrix.block_lengths(first, &ones, out);
                    });
                assert_eq!(gradient, matrix.transposed_product(u_slice));
                assert_abs_diff_eq!(
                    Array1::from(lengths),
                    (&x * &x).sum_axis(Axis(1)),
                    epsilon = 1e-12
                );
                assert_eq!(matrix.to_dense(), x);
            }
        }
    }
}
