//! What metric learning does to rows, dense or sparse: subtract, centre and multiply.

use std::ops::Range;

use ndarray::{Array2, s};

use crate::error::Result;
use crate::linalg::eigen::multiply;
use crate::linalg::vector::add_scaled;
use crate::linalg::{Matrix, Row};

/// Shows `visit` each column of a − b that either row stores.
#[inline]
fn subtract(a: Row, b: Row, mut visit: impl FnMut(usize, f64)) {
    if let (Row::Dense(a), Row::Dense(b)) = (a, b) {
        return a.iter().zip(b).enumerate().for_each(|(j, (a, b))| visit(j, a - b));
    }
    let (mut a, mut b) = (a.entries().peekable(), b.entries().peekable());
    while let Some(column) = a.peek().into_iter().chain(b.peek()).map(|entry| entry.0).min() {
        let here = |entry: &(usize, f64)| entry.0 == column;
        let [a, b] = [a.next_if(here), b.next_if(here)].map(|entry| entry.map_or(0.0, |e| e.1));
        visit(column, a - b);
    }
}

pub(super) fn squared_distance(a: Row, b: Row) -> f64 {
    let mut sum = 0.0;
    subtract(a, b, |_, step| sum += step * step);
    sum
}

/// The difference of each pair of rows, stored as `x` is.
pub(super) fn differences(x: &Matrix, pairs: &[(usize, usize)]) -> Result<Matrix<'static>> {
    if !x.is_sparse() {
        let mut steps = x.select(&pairs.iter().map(|pair| pair.0).collect::<Vec<_>>());
        for (step, pair) in steps.values_mut().0.chunks_mut(x.columns()).zip(pairs) {
            add_row(step, -1.0, x.row(pair.1));
        }
        return Ok(steps);
    }
    let (mut starts, mut columns, mut values) = (vec![0], Vec::new(), Vec::new());
    for &(first, second) in pairs {
        subtract(x.row(first), x.row(second), |column, step| {
            columns.push(column as u32);
            values.push(step);
        });
        starts.push(values.len());
    }
    Matrix::sparse(x.columns(), starts, columns, values)
}

/// The rows that have mass.
pub(super) fn with_mass(masses: &[f64]) -> Vec<usize> {
    (0..masses.len()).filter(|&i| masses[i] > 0.0).collect()
}

/// `target += factor · row`.
pub(super) fn add_row(target: &mut [f64], factor: f64, row: Row) {
    match row {
        Row::Dense(row) => add_scaled(target, factor, row),
        sparse => sparse.entries().for_each(|(j, value)| target[j] += factor * value),
    }
}

/// Rows moved to near their mean, so that sums of their squares do not cancel.
///
/// A sparse column moves only if every row stores it. Any other holds a zero, which keeps its
/// mean within reach of its spread.
pub(super) struct Centred<'a> {
    x: &'a Matrix<'a>,
    pub centre: Vec<f64>,
}

impl<'a> Centred<'a> {
    /// Centres `rows` of `x`, of which there is at least one.
    pub fn new(x: &'a Matrix<'a>, rows: &[usize], masses: &[f64]) -> Self {
        // Any point well inside the rows will do, so the mean of a few hundred is enough.
        let few = || rows.iter().step_by(rows.len().div_ceil(256));
        let mass: f64 = few().map(|&i| masses[i]).sum();
        let mut centre = vec![0.0; x.columns()];
        few().for_each(|&i| add_row(&mut centre, masses[i] / mass, x.row(i)));
        // A constant column must become exactly zero, which its rounded mean would not give.
        for (j, value) in x.row(rows[0]).entries() {
            if (centre[j] - value).abs() <= 1e-12 * value.abs() {
                centre[j] = value;
            }
        }
        if x.is_sparse() {
            let mut absent = vec![rows.len(); x.columns()];
            rows.iter().flat_map(|&i| x.row(i).entries()).for_each(|(j, _)| absent[j] -= 1);
            centre
                .iter_mut()
                .zip(absent)
                .for_each(|(mean, absent)| *mean *= f64::from(absent == 0));
        }
        Self { x, centre }
    }

    /// A centred copy of some of those rows.
    pub fn select(&self, rows: &[usize]) -> Matrix<'static> {
        let mut copy = self.x.select(rows);
        match copy.values_mut() {
            (values, None) => {
                for row in values.chunks_mut(self.centre.len()) {
                    row.iter_mut().zip(&self.centre).for_each(|(value, mean)| *value -= mean);
                }
            }
            (values, Some(columns)) => {
                for (value, &j) in values.iter_mut().zip(columns) {
                    *value -= self.centre[j as usize];
                }
            }
        }
        copy
    }
}

/// The inner product of each row of `left` with each of `rows` of `right`, which is stored alike.
/// `spread` is room for one sparse row in full, kept between calls and all zero outside them.
pub(super) fn inner_products(
    left: &Matrix,
    right: &Matrix,
    rows: Range<usize>,
    spread: &mut Vec<f64>,
) -> Array2<f64> {
    if !right.is_sparse() {
        return multiply(left.to_dense().view(), right.to_dense().slice(s![rows, ..]).t());
    }
    spread.resize(right.columns(), 0.0);
    let mut products = Array2::zeros((left.rows(), rows.len()));
    let lines = products.rows_mut().into_iter().filter_map(|line| line.into_slice());
    for (row, out) in left.iter().zip(lines) {
        add_row(spread, 1.0, row);
        right.block_product(rows.start, spread, out);
        add_row(spread, -1.0, row);
    }
    products
}
