//! The rows that have weight, and the unknowns (w, b, λ) that both solvers work in.
//!
//! A cost sees the features as they are. Scores measure them from their mean, which keeps a
//! distant origin out of the Newton steps.

use std::borrow::Cow;

use crate::error::{ProblemError, Result};
use crate::linalg::parallel;
use crate::linalg::vector::{add_scaled, dot};
use crate::solve::structured::null::Null;
use crate::solve::{Dual, Linear, Solution};

/// The most features, since each row inverts a matrix of that side.
const MAX_FEATURES: usize = 1000;
/// The most rows times features.
const MAX_CELLS: usize = 20_000_000;

pub(super) struct Table<'a> {
    pub dual: &'a Dual<'a>,
    x: Cow<'a, [f64]>,
    pub rows: Vec<Row>,
    pub width: usize,
    means: Vec<f64>,
    /// Each feature's standard deviation, or one if it is constant.
    pub spreads: Vec<f64>,
    pub null: Null,
}

/// A row with weight. Its deficit is `target − sign·score`.
#[derive(Debug, Clone, Copy)]
pub(super) struct Row {
    pub source: usize,
    pub mass: f64,
    pub sign: f64,
    pub target: f64,
}

impl Row {
    /// The same row with its label flipped, or not.
    pub fn flipped(self, flipped: bool) -> Self {
        Self { sign: if flipped { -self.sign } else { self.sign }, ..self }
    }
}

/// Refuses a size past its limit.
pub(super) fn check_size(what: &'static str, found: usize, limit: usize) -> Result<()> {
    if found > limit { Err(ProblemError::TooLarge { what, found, limit }.into()) } else { Ok(()) }
}

impl<'a> Table<'a> {
    pub fn new(dual: &'a Dual<'a>) -> Result<Self> {
        let (x, targets) = (dual.sample.x(), &dual.targets);
        let width = x.columns();
        check_size("the number of features under a cost that varies", width, MAX_FEATURES)?;
        let cells = x.rows().saturating_mul(width);
        check_size("rows times features under a cost that varies", cells, MAX_CELLS)?;
        x.check_finite()?;

        let row = |(source, sign): (usize, f64)| {
            let target = if dual.loss.classifies() { 0.0 } else { targets.values[source] };
            Row { source, mass: targets.masses[source], sign, target }
        };
        let signs = targets.signs();
        let rows = signs.iter().copied().enumerate().map(row).filter(|row| row.mass > 0.0);
        let (means, null) = (x.transposed_product(&targets.masses), Null::single(dual));
        let x = x.as_dense().map_or_else(|| x.to_dense().iter().copied().collect(), Cow::Borrowed);
        let mut table = Self { dual, x, rows: rows.collect(), width, means, spreads: vec![], null };

        let mut variances = vec![0.0; width];
        for row in &table.rows {
            let squares: Vec<f64> = table.line(table.home(row)).iter().map(|x| x * x).collect();
            add_scaled(&mut variances, row.mass, &squares);
        }
        if !(variances.iter().sum::<f64>() + table.null.loss).is_finite() {
            return Err(ProblemError::Overflow.into());
        }
        let spread = |(variance, mean): (&f64, &f64)| match variance.sqrt() {
            spread if spread > 1e-12 * mean.abs() => spread,
            _ => 1.0,
        };
        table.spreads = variances.iter().zip(&table.means).map(spread).collect();
        if !dual.intercept {
            table.means.fill(0.0);
        }
        Ok(table)
    }

    /// The features of `row`.
    pub fn home(&self, row: &Row) -> &[f64] {
        &self.x[row.source * self.width..][..self.width]
    }

    /// The gradient in (w, b, λ) of the score at `point`.
    pub fn line(&self, point: &[f64]) -> Vec<f64> {
        point.iter().zip(&self.means).map(|(x, mean)| x - mean).chain([1.0, 0.0]).collect()
    }

    /// The deficit of `row` once it has moved to `point`.
    pub fn deficit(&self, row: &Row, point: &[f64], unknowns: &[f64]) -> f64 {
        let terms =
            point.iter().zip(&self.means).zip(unknowns).map(|((x, mean), w)| (x - mean) * w);
        row.target - row.sign * (terms.sum::<f64>() + unknowns[self.width])
    }

    /// The labels that a row may end with: its own, and perhaps the flipped one.
    pub fn flips(&self) -> &'static [bool] {
        if self.dual.ball.flip_price().is_some() { &[false, true] } else { &[false] }
    }

    /// What a flip costs, if there is one.
    pub fn flip_price(&self, flipped: bool) -> f64 {
        self.dual.ball.flip_price().filter(|_| flipped).unwrap_or(0.0)
    }

    /// The slope of the loss at `row` under the null model.
    pub fn null_slope(&self, row: &Row) -> f64 {
        self.null.residuals[0][row.source] * row.sign / row.mass
    }

    /// The direction in w along which the null model's loss falls fastest.
    pub fn null_descent(&self) -> Vec<f64> {
        let mut descent = vec![0.0; self.width];
        for row in &self.rows {
            add_scaled(
                &mut descent,
                self.null.residuals[0][row.source],
                &self.line(self.home(row)),
            );
        }
        descent
    }

    /// The model that ignores the features.
    pub fn null_solution(&self) -> Solution {
        let linear = Linear::single(vec![0.0; self.width], self.null.intercepts[0]);
        let objective = self.null.loss;
        Solution { linear, multiplier: 0.0, objective, certificate: None, iterations: 0 }
    }

    pub fn unknowns(&self, linear: &Linear, multiplier: f64) -> Result<Vec<f64>> {
        linear.scores(self.dual.sample.x())?;
        let mut unknowns = linear.weights(0);
        unknowns.extend([linear.intercepts[0] + dot(&unknowns, &self.means), multiplier]);
        Ok(unknowns)
    }

    pub fn linear(&self, unknowns: &[f64]) -> Linear {
        let weights = &unknowns[..self.width];
        Linear::single(weights.to_vec(), unknowns[self.width] - dot(weights, &self.means))
    }

    /// `job` on the indices of each part of the rows, of which one takes `work` multiply-adds.
    pub fn in_parts<T: Send>(
        &self,
        work: usize,
        job: impl Fn(std::ops::Range<usize>) -> T + Sync,
    ) -> Vec<T> {
        let count = self.rows.len();
        let step = parallel::part_rows(count, count * work, self.width * self.width);
        parallel::map(parallel::ranges(0..count, step), job)
    }

    /// `job` on the index of each row. The first row to fail gives the error.
    pub fn each_row<T: Send>(
        &self,
        work: usize,
        job: impl Fn(usize) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let parts = self.in_parts(work, |part| part.map(&job).collect::<Result<Vec<T>>>());
        Ok(parts.into_iter().collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
    }
}
