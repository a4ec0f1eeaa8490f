//! Scores for numbers, and the intervals that they imply.

use super::class_score::Purpose;
use super::forecast::{check_numbers, check_targets};
use super::{Custom, Forecast, Interval, Method};
use crate::error::Result;
use crate::linalg::parallel;
use crate::linalg::simd::dispatch;
use crate::linalg::vector::dot;

/// Rows whose numbers stay in the nearest cache between two looks at them.
const BLOCK: usize = 256;

/// What a [`Forecast`] says about one row of a regression.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Estimate {
    /// The predicted number, or the middle of the quantiles.
    pub value: f64,
    /// The spread, or one.
    pub spread: f64,
    /// The low quantile, or the value.
    pub lower: f64,
    /// The high quantile, or the value.
    pub upper: f64,
}

/// A score for regression.
pub trait ValueScore: Send + Sync {
    /// How badly `target` fits. Higher is worse.
    fn score(&self, estimate: Estimate, target: f64) -> f64;

    /// An interval that holds every target whose score is at most `threshold`, which is finite.
    fn interval(&self, estimate: Estimate, threshold: f64) -> Interval;
}

/// How many spreads the target lies beyond a pair of ends. Each built-in score is one of these.
#[inline(always)]
fn excess(lower: f64, upper: f64, spread: f64, target: f64) -> f64 {
    let (below, above) = (lower - target, target - upper);
    let score = if below > above { below } else { above } / spread;
    // Rounding must not leave a target outside its own interval: all its ties would be too.
    let held = (lower - score * spread <= target) & (target <= upper + score * spread);
    if held { score } else { score + 4.0 * f64::EPSILON * score.abs() }
}

#[inline]
fn widen(lower: f64, upper: f64, reach: f64) -> Interval {
    Interval::new(lower - reach, upper + reach)
}

/// The residuals of bare predictions, unless some number is not finite.
///
/// This and [`residual_intervals`] are the commonest case, whose time goes on memory. They check
/// each block while it is in the cache, and leave it to the general path to name a fault.
#[inline(always)]
fn residuals(values: &[f64], y: &[f64]) -> Option<Vec<f64>> {
    let mut scores = Vec::with_capacity(y.len());
    for (values, y) in values.chunks(BLOCK).zip(y.chunks(BLOCK)) {
        let mut block = [0.0; BLOCK];
        let mut finite = true;
        for ((score, &value), &y) in block.iter_mut().zip(values).zip(y) {
            *score = excess(value, value, 1.0, y);
            finite &= *score < f64::MAX;
        }
        scores.extend_from_slice(finite.then_some(&block[..y.len()])?);
    }
    Some(scores)
}

/// The intervals around bare predictions, unless one of those is not finite.
pub(super) fn residual_intervals(values: &[f64], reach: f64) -> Option<Vec<Interval>> {
    let mut intervals = Vec::with_capacity(values.len());
    for values in values.chunks(BLOCK) {
        if !(reach >= 0.0 && dot(values, values).is_finite()) {
            return None;
        }
        intervals.extend(values.iter().map(|value| Interval::around(*value, reach)));
    }
    Some(intervals)
}

/// `job` on each row, with threads if they are many.
fn map_rows<T: Send>(rows: usize, job: impl Fn(usize) -> T + Sync + Send) -> Vec<T> {
    use rayon::prelude::*;

    let part = parallel::part_rows(rows, 2 * rows, 0);
    if part < rows {
        (0..rows).into_par_iter().with_min_len(part).map(job).collect()
    } else {
        (0..rows).map(job).collect()
    }
}

impl Method {
    /// The finite score of each row's target, of either kind. The forecast is checked here.
    pub(super) fn scores(&self, forecast: &Forecast, y: &[f64], why: Purpose) -> Result<Vec<f64>> {
        if let Some(values) = forecast.bare_values(self).filter(|values| values.len() == y.len())
            && let Some(scores) = dispatch!(|_isa| residuals(values, y))
        {
            return Ok(scores);
        }
        forecast.check(self)?;
        check_targets(forecast.rows, y)?;
        if self.classifies() {
            return self.own_class_scores(forecast, y, why);
        }
        let rows = y.len();
        let mut scores = match self {
            Self::Custom(Custom::Values(rule)) => {
                map_rows(rows, |i| rule.score(forecast.estimate(i), y[i]))
            }
            _ => map_rows(rows, |i| {
                let (lower, upper, spread) = self.ends(forecast.estimate(i));
                excess(lower, upper, spread, y[i])
            }),
        };
        check_numbers(&mut scores)?;
        Ok(scores)
    }

    /// Each row's interval under its own threshold. The forecast is checked.
    pub(super) fn intervals(
        &self,
        forecast: &Forecast,
        threshold: impl Fn(usize) -> f64 + Sync + Send,
    ) -> Vec<Interval> {
        let rows = forecast.rows;
        match self {
            Self::Custom(Custom::Values(rule)) => map_rows(rows, |i| match threshold(i) {
                f64::INFINITY => Interval::EVERYTHING,
                finite => rule.interval(forecast.estimate(i), finite),
            }),
            _ => map_rows(rows, |i| {
                let (lower, upper, spread) = self.ends(forecast.estimate(i));
                widen(lower, upper, threshold(i) * spread)
            }),
        }
    }

    /// The ends and the spread that a built-in score uses.
    #[inline]
    fn ends(&self, estimate: Estimate) -> (f64, f64, f64) {
        match self {
            Self::Quantile => (estimate.lower, estimate.upper, 1.0),
            Self::Studentised => (estimate.value, estimate.value, estimate.spread),
            _ => (estimate.value, estimate.value, 1.0),
        }
    }
}
