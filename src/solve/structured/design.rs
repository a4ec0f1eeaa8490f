//! The rows as a linear map from the unknowns (v, b) to scores, where the coefficients are Wv.

use std::sync::OnceLock;

use ndarray::Array2;

use crate::cost::Factor;
use crate::linalg::simd::dispatch;
use crate::linalg::vector::{dot, sum};
use crate::linalg::{Matrix, parallel};
use crate::solve::newton::system::Size;

/// Rows, and the factor W of the cost unless it is the identity or already applied to them.
pub(super) struct Design<'a> {
    pub x: &'a Matrix<'a>,
    pub factor: Option<&'a Factor>,
    /// The squared length of each row, for sampling.
    pub leverage: &'a OnceLock<Vec<f64>>,
}

impl Design<'_> {
    pub fn columns(&self) -> usize {
        self.x.columns()
    }

    /// Applies W to the leading entries. It is symmetric, so this turns v into coefficients,
    /// and a gradient in the coefficients into one in v.
    pub fn map(&self, mut v: Vec<f64>) -> Vec<f64> {
        self.factor.inspect(|factor| factor.apply(&mut v[..self.columns()]));
        v
    }

    /// The score of each row under `unknowns`, which open with (v, b).
    pub fn scores(&self, unknowns: &[f64]) -> Vec<f64> {
        let columns = self.columns();
        let mut scores = self.x.product(&self.map(unknowns[..columns].to_vec()));
        scores.iter_mut().for_each(|score| *score += unknowns[columns]);
        scores
    }

    /// The gradient in (v, b) of Σ uᵢ·scoreᵢ. The first also measures the rows, while they are
    /// in the cache.
    pub fn gradient(&self, u: &[f64]) -> Vec<f64> {
        let mut gradient = match self.leverage.get() {
            Some(_) => self.x.transposed_product(u),
            None => {
                let ones = vec![1.0; self.columns()];
                let lengths = |first, out: &mut _| self.x.block_lengths(first, &ones, out);
                let (gradient, lengths) = self.x.transposed_product_beside(u, lengths);
                self.leverage.get_or_init(|| lengths);
                gradient
            }
        };
        gradient.push(sum(u));
        self.map(gradient)
    }

    /// The Hessian in (v, b) of ½ Σ weightᵢ·scoreᵢ², or a rough one from a `sample` of the rows.
    pub fn gram(&self, weights: &[f64], sample: Option<usize>) -> Array2<f64> {
        let mut gram = match sample {
            Some(sample) if 2 * sample < weights.len() => {
                self.x.rough_gram(&self.thin(weights, sample))
            }
            Some(_) => self.x.rough_gram(weights),
            None => self.x.gram(weights),
        };
        if let Some(factor) = self.factor {
            factor.apply_to_rows(&mut gram, self.columns());
            gram = gram.t().as_standard_layout().into_owned();
            factor.apply_to_rows(&mut gram, self.columns());
        }
        gram
    }

    /// [`Self::gram`] times `unknowns`, with each block of rows read from memory once.
    pub fn gram_product(&self, weights: &[f64], unknowns: &[f64]) -> Vec<f64> {
        let (x, columns) = (self.x, self.columns());
        let coefficients = self.map(unknowns[..columns].to_vec());
        let part = |rows| {
            let (mut out, mut scores) = (vec![0.0; columns + 1], [0.0; Matrix::MAX_BLOCK_ROWS]);
            for block in parallel::ranges(rows, x.block_rows()) {
                let (first, scores) = (block.start, &mut scores[..block.len()]);
                x.block_product(first, &coefficients, scores);
                scores
                    .iter_mut()
                    .zip(&weights[block])
                    .for_each(|(score, weight)| *score = weight * (*score + unknowns[columns]));
                x.add_block_transposed(first, scores, &mut out);
                out[columns] += sum(scores);
            }
            out
        };
        self.map(parallel::sum(parallel::map(parallel::ranges(0..x.rows(), x.part_rows()), part)))
    }

    /// The diagonal of [`Self::gram`], but for any rotation in W.
    pub fn gram_diagonal(&self, weights: &[f64]) -> Vec<f64> {
        let mut diagonal = vec![0.0; self.columns()];
        for (row, weight) in self.x.iter().zip(weights) {
            row.for_each(|j, value| diagonal[j] += weight * value * value);
        }
        if let Some(Factor::Diagonal(_)) = self.factor {
            diagonal = self.map(self.map(diagonal));
        }
        diagonal.push(sum(weights));
        diagonal
    }

    /// Keeps about `sample` of the `weights`, each with a chance in proportion to its size and
    /// to its row's squared length, and scales them up to make good the rest.
    pub fn thin(&self, weights: &[f64], sample: usize) -> Vec<f64> {
        let Some(leverage) = self.leverage.get() else { return weights.to_vec() };
        let floor = 0.1 * sum(leverage) / leverage.len() as f64 + f64::MIN_POSITIVE;
        let chance =
            |weight: f64, leverage: f64, rate: f64| (weight * (leverage + floor) * rate).min(1.0);
        let mut rate = sample as f64 / (dot(weights, leverage) + floor * sum(weights));
        let mut thinned = vec![0.0; weights.len()];
        dispatch!(|_isa| {
            // A few huge rows would use up chances that they cannot spend.
            for ((out, weight), leverage) in thinned.iter_mut().zip(weights).zip(leverage) {
                *out = chance(*weight, *leverage, rate);
            }
            rate *= (sample as f64 / sum(&thinned)).min(100.0);
            // Multiples of the golden ratio are spread evenly, and keep in step with no sorted file.
            let mut draw = 0_u32;
            for ((out, weight), leverage) in thinned.iter_mut().zip(weights).zip(leverage) {
                draw = draw.wrapping_add(0x9E37_79B9);
                let chance = chance(*weight, *leverage, rate);
                *out = if f64::from(draw >> 1) < chance * 2f64.powi(31) {
                    weight / chance
                } else {
                    0.0
                };
            }
        });
        thinned
    }

    /// What the products cost, for this many scores and Gram blocks.
    pub fn size(&self, scores: usize, blocks: usize) -> Size {
        let rows = self.x.rows();
        let matrix_work = blocks * rows * self.x.gram_work_per_row();
        Size {
            rows,
            columns: self.columns() + 1,
            matrix_work,
            product_work: 2 * scores * self.x.pass_work(),
        }
    }
}
