//! The weighted Gram product Σ wᵢzᵢzᵢᵀ with z = (x, 1): the costly part of a Newton step.
//!
//! Dense rows are scaled by √w and packed into register-wide panels, a cache-sized block at a
//! time, and only one triangle is computed. Rows of weight zero cost nothing, so a sampled
//! product is this one with most weights zeroed.

use std::ops::Range;

use faer::linalg::matmul::triangular::BlockStructure::{Rectangular, TriangularLower};
use faer::linalg::matmul::triangular::matmul;
use faer::{Accum, MatMut, MatRef, Par};
use ndarray::Array2;

use super::simd::{Isa, Lanes, MAX_WIDTH, Real, dispatch};
use super::vector::dot_lanes;
use super::{Matrix, Row, parallel};

const BLOCK_ROWS: usize = 96;
/// Rows of the product that one tile covers.
const TILE: usize = 4;

impl Matrix<'_> {
    /// Σ wᵢzᵢzᵢᵀ, where zᵢ is row i followed by a one. Weights below zero count as zero.
    pub(crate) fn gram(&self, weights: &[f64]) -> Array2<f64> {
        let side = self.columns() + 1;
        let stride = side.next_multiple_of(MAX_WIDTH);
        let used = weights.iter().filter(|&&weight| weight > 0.0).count();
        let work = used * self.gram_work_per_row();
        let step = parallel::part_rows(self.rows(), work, stride * stride);
        let lower = parallel::sum(parallel::map(parallel::ranges(0..self.rows(), step), |rows| {
            let mut lower = vec![0.0; stride * stride];
            match self.as_dense() {
                Some(x) => dispatch!(|isa| add_dense(isa, x, side, rows, weights, &mut lower)),
                None => rows.for_each(|i| add_sparse(self.row(i), side, weights[i], &mut lower)),
            }
            lower
        }));
        Array2::from_shape_fn((side, side), |(i, j)| {
            lower.get(i.max(j) * stride + i.min(j)).copied().unwrap_or(0.0)
        })
    }

    /// The squared length of each row.
    pub(crate) fn squared_lengths(&self) -> Vec<f64> {
        let (mut lengths, step) = (vec![0.0; self.rows()], self.part_rows());
        parallel::map(lengths.chunks_mut(step).enumerate(), |(part, lengths)| {
            dispatch!(|isa| for (k, length) in lengths.iter_mut().enumerate() {
                let (Row::Dense(values) | Row::Sparse(_, values)) = self.row(part * step + k);
                *length = dot_lanes(isa, values, values);
            });
        });
        lengths
    }

    /// XXᵀ, or for sparse rows X·f(X)ᵀ with a linear `f` applied to each row.
    pub(crate) fn row_products(&self, f: impl Fn(Vec<f64>) -> Vec<f64>) -> Array2<f64> {
        let (rows, columns) = (self.rows(), self.columns());
        let Some(x) = self.as_dense() else {
            let mut products = Array2::zeros((rows, rows));
            for (row, mut line) in self.iter().zip(products.rows_mut()) {
                let mut dense = vec![0.0; columns];
                row.for_each(|j, value| dense[j] = value);
                line.assign(&ndarray::aview1(&self.product(&f(dense))));
            }
            return products;
        };
        let x = MatRef::from_row_major_slice(x, rows, columns);
        let step = parallel::part_rows(columns, rows * rows * columns / 8, rows * rows);
        let lower = parallel::sum(parallel::map(parallel::ranges(0..columns, step), |part| {
            let (mut lower, x) = (vec![0.0; rows * rows], x.subcols(part.start, part.len()));
            let out = MatMut::from_column_major_slice_mut(&mut lower, rows, rows);
            matmul(
                out,
                TriangularLower,
                Accum::Replace,
                x,
                Rectangular,
                x.transpose(),
                Rectangular,
                1.0,
                Par::Seq,
            );
            lower
        }));
        Array2::from_shape_fn((rows, rows), |(i, j)| lower[i.min(j) * rows + i.max(j)])
    }

    /// What a row adds to the time of [`Self::gram`], in multiply-adds of a matrix-vector product.
    pub(crate) fn gram_work_per_row(&self) -> usize {
        let entries = self.entries() / self.rows().max(1) + 1;
        match self.as_dense() {
            Some(_) => entries * (entries + 32) / 8,
            None => entries * entries * 2,
        }
    }
}

fn add_sparse(row: Row, side: usize, weight: f64, lower: &mut [f64]) {
    let (Row::Sparse(columns, values), true) = (row, weight > 0.0) else {
        return;
    };
    let stride = side.next_multiple_of(MAX_WIDTH);
    let ones = (side - 1) * stride;
    for (k, (&column, value)) in columns.iter().zip(values).enumerate() {
        let (line, factor) = (&mut lower[column as usize * stride..], weight * value);
        for (&other, value) in columns[..=k].iter().zip(values) {
            line[other as usize] += factor * value;
        }
        lower[ones + column as usize] += factor;
    }
    lower[ones + side - 1] += weight;
}

#[inline(always)]
fn add_dense<S: Isa>(
    isa: S,
    x: &[f64],
    side: usize,
    rows: Range<usize>,
    weights: &[f64],
    lower: &mut [f64],
) {
    let width = side - 1;
    let whole = width / S::WIDTH;
    let panel = BLOCK_ROWS.min(rows.len()) * S::WIDTH;
    // A load that straddles two cache lines takes twice as long.
    let mut buffer = vec![0.0; (whole + 1) * panel + MAX_WIDTH];
    let aligned = buffer.as_ptr().align_offset(64).min(MAX_WIDTH);
    let packed = &mut buffer[aligned..];
    let mut one = [0.0; MAX_WIDTH];
    one[width % S::WIDTH] = 1.0;
    let one = Lanes::load(isa, &one, 0);

    let mut filled = 0;
    let end = rows.end;
    for i in rows {
        if weights[i] > 0.0 {
            let (row, root) = (&x[i * width..][..width], one.splat(weights[i].sqrt()));
            for k in 0..whole {
                (Lanes::load(isa, row, k * S::WIDTH) * root).store(packed, k * panel + filled);
            }
            let last = Lanes::load_partial(isa, &row[whole * S::WIDTH..]) + one;
            (last * root).store(packed, whole * panel + filled);
            filled += S::WIDTH;
        }
        if filled == panel || i + 1 == end {
            add_packed(isa, packed, panel, filled, side, lower);
            filled = 0;
        }
    }
}

/// Adds the product of the first `filled` numbers of each panel to the lower triangle.
#[inline(always)]
fn add_packed<S: Isa>(
    isa: S,
    packed: &[f64],
    panel: usize,
    filled: usize,
    side: usize,
    lower: &mut [f64],
) {
    let stride = side.next_multiple_of(MAX_WIDTH);
    for first in (0..side.div_ceil(S::WIDTH)).step_by(3) {
        let right = &packed[first * panel..];
        for line in (first * S::WIDTH..side).step_by(TILE) {
            let left = &packed[line / S::WIDTH * panel..][..filled];
            let (lane, out) = (line % S::WIDTH, &mut lower[line * stride + first * S::WIDTH..]);
            match line / S::WIDTH - first {
                0 => add_tile::<S, 1>(isa, left, lane, right, panel, out, stride),
                1 => add_tile::<S, 2>(isa, left, lane, right, panel, out, stride),
                _ => add_tile::<S, 3>(isa, left, lane, right, panel, out, stride),
            }
        }
    }
}

/// Multiplies [`TILE`] lanes of the panel `left` by the first `N` panels of `right`.
#[inline(always)]
fn add_tile<S: Isa, const N: usize>(
    isa: S,
    left: &[f64],
    lane: usize,
    right: &[f64],
    panel: usize,
    out: &mut [f64],
    stride: usize,
) {
    let zero = Lanes::zero(isa);
    let lane = lane.min(S::WIDTH - TILE);
    let mut sums = [[zero; N]; TILE];
    let mut panels = [left; N];
    for (k, slot) in panels.iter_mut().enumerate() {
        *slot = &right[k * panel..][..left.len()];
    }
    let mut at = 0;
    while at + S::WIDTH <= left.len() {
        let mut factors = [zero; N];
        for k in 0..N {
            factors[k] = Lanes::load(isa, panels[k], at);
        }
        let row = &left[at..at + S::WIDTH];
        for t in 0..TILE {
            let value = zero.splat(row[lane + t]);
            for k in 0..N {
                sums[t][k] = value.mul_add(factors[k], sums[t][k]);
            }
        }
        at += S::WIDTH;
    }
    for (t, sums) in sums.iter().enumerate() {
        for (k, &sum) in sums.iter().enumerate() {
            let at = t * stride + k * S::WIDTH;
            (Lanes::load(isa, out, at) + sum).store(out, at);
        }
    }
}
