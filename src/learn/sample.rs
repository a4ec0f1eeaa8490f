//! Rows with their targets and weights, checked once to belong together.

use std::borrow::Cow;

use ndarray::{AsArray, Dimension};

use crate::error::{Error, Result};
use crate::linalg::Matrix;

/// Rows, a target for each, and optional weights.
///
/// Classes are any distinct numbers. A weight of k counts as k copies of the row, and a weight
/// of zero as none. The features are checked for NaN by whatever reads them, to save a pass.
#[derive(Debug, Clone)]
pub struct Sample<'a> {
    x: Matrix<'a>,
    y: Cow<'a, [f64]>,
    weights: Option<Cow<'a, [f64]>>,
}

/// The numbers of `array` row after row, borrowed if they lie so.
pub(crate) fn flat<'a, D: Dimension>(array: impl AsArray<'a, f64, D>) -> Cow<'a, [f64]> {
    let view = array.into();
    view.to_slice().map_or_else(|| view.iter().copied().collect(), Cow::Borrowed)
}

impl<'a> Sample<'a> {
    /// Rows of equal weight.
    pub fn new(x: impl Into<Matrix<'a>>, y: impl AsArray<'a, f64>) -> Result<Self> {
        Self::from_parts(x.into(), flat(y), None)
    }

    /// The same rows with these weights.
    pub fn weighted(self, weights: impl AsArray<'a, f64>) -> Result<Self> {
        Self::from_parts(self.x, self.y, Some(flat(weights)))
    }

    /// A sample from parts that are each borrowed or owned.
    pub fn from_parts(
        x: Matrix<'a>,
        y: Cow<'a, [f64]>,
        weights: Option<Cow<'a, [f64]>>,
    ) -> Result<Self> {
        let rows = x.rows();
        if y.len() != rows {
            return Err(Error::TargetCount { rows, found: y.len() });
        }
        if rows == 0 {
            return Err(Error::NoRows);
        }
        if let Some(row) = y.iter().position(|target| !target.is_finite()) {
            return Err(Error::Target { row, value: y[row] });
        }
        if let Some(weights) = &weights {
            if weights.len() != rows {
                return Err(Error::WeightCount { rows, found: weights.len() });
            }
            if let Some(row) = weights.iter().position(|weight| !(0.0..1e300).contains(weight)) {
                return Err(Error::Weight { row, value: weights[row] });
            }
            if weights.iter().all(|&weight| weight < f64::MIN_POSITIVE) {
                return Err(Error::ZeroWeights);
            }
        }
        Ok(Self { x, y, weights })
    }

    /// The features.
    pub fn x(&self) -> &Matrix<'a> {
        &self.x
    }

    /// The targets.
    pub fn y(&self) -> &[f64] {
        &self.y
    }

    /// The weights, unless all are one.
    pub fn weights(&self) -> Option<&[f64]> {
        self.weights.as_deref()
    }

    /// The number of rows, whatever their weights.
    pub fn rows(&self) -> usize {
        self.y.len()
    }

    /// The sum of the weights.
    pub fn total_weight(&self) -> f64 {
        self.weights().map_or(self.rows() as f64, |weights| weights.iter().sum())
    }

    /// The distinct targets that have weight, in rising order.
    pub fn classes(&self) -> Vec<f64> {
        const FEW: usize = 16;
        let mut classes = Vec::new();
        for (i, &target) in self.y.iter().enumerate() {
            // Not `contains`, whose early exit is a branch that shuffled labels defeat.
            let known = classes.len() <= FEW
                && classes.iter().fold(false, |known, &class| known | (class == target));
            if !known && self.weight(i) > 0.0 {
                classes.push(target + 0.0); // −0 becomes 0
            }
        }
        classes.sort_unstable_by(f64::total_cmp);
        classes.dedup();
        classes
    }

    /// The same rows, borrowed.
    pub fn view(&self) -> Sample<'_> {
        Sample { x: self.x.view(), y: self.y().into(), weights: self.weights().map(Cow::Borrowed) }
    }

    pub(crate) fn weight(&self, row: usize) -> f64 {
        self.weights.as_ref().map_or(1.0, |weights| weights[row])
    }

    /// Each row's share of the total weight.
    pub(crate) fn masses(&self) -> Vec<f64> {
        let unit = self.total_weight().recip();
        match self.weights() {
            Some(weights) => weights.iter().map(|weight| weight * unit).collect(),
            None => vec![unit; self.rows()],
        }
    }

    /// A copy of the given rows, in that order.
    pub(crate) fn select(&self, rows: &[usize]) -> Result<Sample<'static>> {
        let pick = |values: &[f64]| rows.iter().map(|&i| values[i]).collect();
        Sample::from_parts(self.x.select(rows), pick(&self.y), self.weights().map(pick))
    }

    /// The same targets and weights beside other features of the same rows.
    pub(crate) fn with_features<'b>(&'b self, x: Matrix<'b>) -> Sample<'b> {
        Sample { x, ..self.view() }
    }

    /// The same sample with its features passed through `change`, which keeps the rows.
    pub(crate) fn map_features(
        self,
        change: impl FnOnce(Matrix<'a>) -> Result<Matrix<'a>>,
    ) -> Result<Self> {
        Ok(Self { x: change(self.x)?, ..self })
    }
}

/// The place of `label` among `classes`, which rise.
pub(crate) fn class_index(classes: &[f64], label: f64) -> Option<usize> {
    let index = classes.partition_point(|&class| class < label);
    (classes.get(index) == Some(&label)).then_some(index)
}
