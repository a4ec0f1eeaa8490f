//! The unknowns of every problem here: coefficients and intercepts.

use ndarray::{Array1, Array2};
use serde::{Deserialize, Serialize};

use crate::error::{ProblemError, Result};
use crate::linalg::Matrix;

/// Scores that are linear in the features: one for two classes or a regression, and otherwise
/// one for each class.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Linear {
    /// One row for each score, one column for each feature.
    pub coefficients: Array2<f64>,
    /// One for each score.
    pub intercepts: Array1<f64>,
}

impl Linear {
    /// The single score w·x + b.
    pub fn single(coefficients: impl Into<Array1<f64>>, intercept: f64) -> Self {
        Self {
            coefficients: coefficients.into().insert_axis(ndarray::Axis(0)),
            intercepts: vec![intercept].into(),
        }
    }

    /// One line for each score, one column for each row of `x`.
    pub fn scores(&self, x: &Matrix) -> Result<Array2<f64>> {
        x.check_width(self.coefficients.ncols())?;
        self.check(self.coefficients.nrows())?;
        let mut scores = Array2::zeros((self.intercepts.len(), x.rows()));
        for (k, mut line) in scores.rows_mut().into_iter().enumerate() {
            let product = Array1::from(x.product(&self.weights(k)));
            line.zip_mut_with(&product, |score, product| *score = product + self.intercepts[k]);
        }
        if scores.sum().is_finite() {
            return Ok(scores);
        }
        x.check_finite()?;
        Err(ProblemError::Overflow.into())
    }

    /// The coefficients of score `k`.
    pub(crate) fn weights(&self, k: usize) -> Vec<f64> {
        self.coefficients.row(k).to_vec()
    }

    /// Refuses anything but `expected` scores with finite numbers.
    pub(crate) fn check(&self, expected: usize) -> Result<()> {
        let counts = [self.coefficients.nrows(), self.intercepts.len()];
        if let Some(found) = counts.into_iter().find(|&found| found != expected) {
            return Err(ProblemError::ScoreCount { expected, found }.into());
        }
        match self.coefficients.iter().chain(&self.intercepts).find(|value| !value.is_finite()) {
            Some(&value) => Err(ProblemError::Coefficient(value).into()),
            None => Ok(()),
        }
    }
}
