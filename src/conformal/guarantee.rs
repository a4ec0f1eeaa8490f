//! What a method promises about coverage, on average and for the calibration rows at hand.

use serde::Serialize;
use statrs::function::beta::checked_beta_reg;
use statrs::function::erf::erfc;

use super::Alpha;
use crate::error::{ConformalError, Result};

/// Bounds on the probability that a new row is covered, over calibration rows and new row alike.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Guarantee {
    /// The least coverage.
    pub lower: f64,
    /// The most, if scores do not tie. It is one for a method with no such bound.
    pub upper: f64,
    /// How the coverage varies with the calibration rows, where that is known.
    pub law: Option<CoverageLaw>,
}

impl Guarantee {
    /// The guarantee of split conformal prediction with this many calibration rows.
    pub fn split(alpha: Alpha, rows: usize) -> Self {
        let (lower, law) = (1.0 - alpha.value(), CoverageLaw::new(alpha, rows));
        Self { lower, upper: (lower + (rows as f64 + 1.0).recip()).min(1.0), law }
    }

    pub(super) fn at_least(lower: f64) -> Self {
        Self { lower: lower.max(0.0), upper: 1.0, law: None }
    }
}

/// Beta(k, n + 1 − k): the law of the coverage that one set of n calibration rows gives.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct CoverageLaw {
    a: f64,
    b: f64,
}

impl CoverageLaw {
    /// The law for this many rows, unless they are too few for a finite threshold.
    pub fn new(alpha: Alpha, rows: usize) -> Option<Self> {
        let rank = alpha.rank(rows);
        (rank <= rows).then(|| Self { a: rank as f64, b: (rows - rank + 1) as f64 })
    }

    /// The two parameters of the Beta distribution.
    pub fn shape(self) -> (f64, f64) {
        (self.a, self.b)
    }

    /// The expected coverage.
    pub fn mean(self) -> f64 {
        self.a / (self.a + self.b)
    }

    /// The probability that the coverage is at most `coverage`.
    pub fn cdf(self, coverage: f64) -> f64 {
        if self.a.min(self.b) < 1e4 {
            return checked_beta_reg(self.a, self.b, coverage.clamp(0.0, 1.0)).unwrap_or(f64::NAN);
        }
        // Here the continued fraction stops short, and the law is all but normal.
        let variance = self.mean() * (1.0 - self.mean()) / (self.a + self.b + 1.0);
        erfc((self.mean() - coverage) / (2.0 * variance).sqrt()) / 2.0
    }

    /// The central range in which the coverage lies with probability `confidence`.
    pub fn band(self, confidence: f64) -> Result<(f64, f64)> {
        let tail = (1.0 - share("confidence", confidence)?) / 2.0;
        let quantile = |level| super::order::least(0.0, 1.0, |at| self.cdf(at) >= level);
        Ok((quantile(tail), quantile(1.0 - tail)))
    }

    /// How many calibration rows keep the coverage within `precision` of 1 − α, with probability
    /// `confidence`. The rank rounds, so a slightly smaller number may happen to do as well.
    pub fn rows_for(alpha: Alpha, precision: f64, confidence: f64) -> Result<usize> {
        let (precision, confidence) =
            (share("precision", precision)?, share("confidence", confidence)?);
        let aim = 1.0 - alpha.value();
        let enough = |rows: f64| {
            Self::new(alpha, rows as usize).is_some_and(|law| {
                law.cdf(aim + precision) - law.cdf(aim - precision) >= confidence
            })
        };
        // Chebyshev's inequality, with the variance and the rounding of the rank bounded.
        let plenty = 2.0 / (precision * precision * (1.0 - confidence)) + 1.0 / alpha.value();
        Ok(super::order::least(0.0, plenty.min(1e18), enough) as usize)
    }
}

fn share(what: &'static str, value: f64) -> Result<f64> {
    if value > 0.0 && value < 1.0 {
        Ok(value)
    } else {
        Err(ConformalError::Share { what, value }.into())
    }
}
