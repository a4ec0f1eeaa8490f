//! The scatter of similar and of dissimilar pairs: all that the program needs from the rows.

use std::ops::Range;

use ndarray::{Array2, s};

use super::pairs::Link;
use super::rows::differences;
use crate::error::{CostError, Result};
use crate::linalg::{Matrix, parallel};

/// S and D, up to a common factor.
pub(super) struct Scatter {
    pub similar: Array2<f64>,
    pub dissimilar: Array2<f64>,
    /// Rows that may span roughly the dear axes. They change the time, never the answer.
    pub leads: Array2<f64>,
}

/// The best Λ for a scatter, up to a factor.
#[derive(Default)]
pub(super) struct Solution {
    /// Orthonormal, in the coordinates of the scatter.
    pub axes: Vec<Vec<f64>>,
    /// The eigenvalue along each axis.
    pub along: Vec<f64>,
    /// The eigenvalue across them all.
    pub across: f64,
    pub ratio: f64,
    pub lower_bound: f64,
}

impl Scatter {
    /// The scatter of these pairs of rows of `x`.
    pub fn of_links(x: &Matrix, links: &[Link]) -> Result<Self> {
        let of_kind = |similar: bool| -> Result<Array2<f64>> {
            let chosen = links.iter().filter(|(pair, _)| pair.similar == similar);
            let (pairs, weights): (Vec<_>, Vec<_>) =
                chosen.map(|&(pair, weight)| ((pair.first, pair.second), weight)).unzip();
            let sum = gram_in_blocks(x, &weights, |block| differences(x, &pairs[block]))?;
            Ok(sum.slice(s![..-1, ..-1]).to_owned())
        };
        let leads = Array2::zeros((0, x.columns()));
        Ok(Self { similar: of_kind(true)?, dissimilar: of_kind(false)?, leads })
    }

    /// The same scatter with tr D = 1, unless no pair differs at all.
    pub fn normalised(mut self) -> Result<Option<Self>> {
        let (similar, dissimilar) = (self.similar.diag().sum(), self.dissimilar.diag().sum());
        if !(similar + dissimilar).is_finite() {
            return Err(CostError::Overflow.into());
        }
        if dissimilar <= 1e-100 * similar.abs() {
            return if similar > 0.0 { Err(CostError::NoDissimilarPair.into()) } else { Ok(None) };
        }
        self.similar /= dissimilar;
        self.dissimilar /= dissimilar;
        Ok(Some(self))
    }
}

/// [`Matrix::gram`] of rows that are shaped like those of `x`, and that `make` builds a block at
/// a time so that they never exist all at once.
pub(super) fn gram_in_blocks<'a>(
    x: &Matrix,
    weights: &[f64],
    make: impl Fn(Range<usize>) -> Result<Matrix<'a>> + Sync,
) -> Result<Array2<f64>> {
    let side = x.columns() + 1;
    // A block must be worth the square matrix that it returns.
    let block_rows = (16 * side * side / x.gram_work_per_row().max(1)).max(side).max(512);
    let part = |rows: Range<usize>| {
        add_up(
            side,
            parallel::ranges(rows, block_rows)
                .map(|block| Ok(make(block.clone())?.gram(&weights[block]))),
        )
    };
    let rows = weights.len();
    let step = parallel::part_rows(rows, rows * x.gram_work_per_row(), side * side);
    add_up(side, parallel::map(parallel::ranges(0..rows, step.max(block_rows)), part))
}

/// The sum of square matrices.
pub(super) fn add_up(
    side: usize,
    terms: impl IntoIterator<Item = Result<Array2<f64>>>,
) -> Result<Array2<f64>> {
    let sum = terms.into_iter().reduce(|sum, term| Ok(sum? + term?));
    sum.unwrap_or_else(|| Ok(Array2::zeros((side, side))))
}
