//! A sample as a set: its distinct rows in sorted order, each with the weight of all its copies.
//!
//! Whatever starts from this form cannot depend on the order of the rows, nor on whether a row
//! was repeated or weighted.

use std::cmp::Ordering;

use super::Sample;
use crate::error::Result;
use crate::linalg::Row;

/// The distinct rows of a sample, by reference to it.
#[derive(Debug, Clone)]
pub(crate) struct Distinct {
    /// One row of the sample for each distinct row.
    pub rows: Vec<usize>,
    /// The total weight of each distinct row.
    pub weights: Vec<f64>,
    /// Whether its features also occur with another target.
    pub contested: Vec<bool>,
    /// Which distinct row each row of the sample is, unless it has no weight.
    pub places: Vec<Option<u32>>,
}

impl Distinct {
    pub fn new(sample: &Sample) -> Result<Self> {
        let (x, y) = (sample.x(), sample.y());
        x.check_finite()?;
        // Most comparisons end at the first column, which so need not be fetched from the matrix.
        let opening = |i: usize| x.row(i).entries().next().filter(|entry| entry.0 == 0);
        let mut order: Vec<(f64, usize)> = (0..sample.rows())
            .filter(|&i| sample.weight(i) > 0.0)
            .map(|i| (opening(i).map_or(0.0, |entry| entry.1), i))
            .collect();
        let by_features = |a: &(f64, usize), b: &(f64, usize)| {
            compare(a.0, b.0).then_with(|| compare_rows(x.row(a.1), x.row(b.1)))
        };
        // Sorting the weights too fixes the order in which they are added.
        order.sort_unstable_by(|a, b| {
            by_features(a, b)
                .then_with(|| compare(y[a.1], y[b.1]))
                .then_with(|| compare(sample.weight(a.1), sample.weight(b.1)))
        });

        let (mut rows, mut weights, mut contested) = (Vec::new(), Vec::new(), Vec::new());
        let mut places = vec![None; sample.rows()];
        for alike in order.chunk_by(|a, b| by_features(a, b).is_eq()) {
            for copies in alike.chunk_by(|a, b| y[a.1] == y[b.1]) {
                copies.iter().for_each(|copy| places[copy.1] = Some(rows.len() as u32));
                rows.push(copies[0].1);
                weights.push(copies.iter().map(|copy| sample.weight(copy.1)).sum());
                contested.push(copies.len() < alike.len());
            }
        }
        Ok(Self { rows, weights, contested, places })
    }

    /// A copy of the distinct rows, each with `weight_of` its index. Those without weight are
    /// left out.
    pub fn gather(
        &self,
        sample: &Sample,
        weight_of: impl Fn(usize) -> f64,
    ) -> Result<Sample<'static>> {
        let weighted = self.rows.iter().enumerate().map(|(i, &row)| (row, weight_of(i)));
        let (rows, weights): (Vec<usize>, Vec<f64>) = weighted.filter(|row| row.1 > 0.0).unzip();
        let y = rows.iter().map(|&row| sample.y()[row]).collect();
        let weights = weights.iter().any(|&weight| weight != 1.0).then(|| weights.into());
        Sample::from_parts(sample.x().select(&rows), y, weights)
    }

    /// A copy of all the distinct rows.
    pub fn sample(&self, sample: &Sample) -> Result<Sample<'static>> {
        self.gather(sample, |i| self.weights[i])
    }
}

/// The order of finite numbers, in which −0 equals 0.
fn compare(a: f64, b: f64) -> Ordering {
    a.partial_cmp(&b).unwrap_or(Ordering::Equal)
}

/// The dictionary order of two rows, the same whether they are dense or sparse.
fn compare_rows(a: Row, b: Row) -> Ordering {
    if let (Row::Dense(a), Row::Dense(b)) = (a, b) {
        return a.partial_cmp(b).unwrap_or(Ordering::Equal);
    }
    let [mut a, mut b] = [a, b].map(|row| row.entries().filter(|entry| entry.1 != 0.0));
    loop {
        match (a.next(), b.next()) {
            (None, None) => return Ordering::Equal,
            (Some(a), Some(b)) if a == b => {}
            (Some(a), Some(b)) if a.0 == b.0 => return compare(a.1, b.1),
            (Some(a), b) if b.is_none_or(|b| a.0 < b.0) => return compare(a.1, 0.0),
            (_, b) => return compare(0.0, b.map_or(0.0, |b| b.1)),
        }
    }
}
