//! The heart of split conformal prediction: calibration scores, their threshold and p-values.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use super::forecast::{check_numbers, check_weights};
use super::{Alpha, Guarantee, order};
use crate::error::Result;

/// The score at or below which a target conforms, with the scores that set it.
///
/// ```
/// use wdro::conformal::{Alpha, Threshold};
///
/// let threshold = Threshold::new(Alpha::new(0.5)?, vec![3.0, 1.0, 2.0])?;
/// assert_eq!((threshold.rank(), threshold.value()), (2, 2.0));
/// assert_eq!(threshold.p_values(&[2.5], None)?, [0.5]);
/// # Ok::<(), wdro::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Threshold {
    alpha: Alpha,
    rank: usize,
    /// None if it is infinite, which JSON cannot say.
    value: Option<f64>,
    /// All finite: the largest `f64` stands for infinity. They rise if they have weights.
    scores: Vec<f64>,
    /// The weight of each score and all those after it, and then zero.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    tails: Option<Vec<f64>>,
}

impl Threshold {
    /// The threshold of exchangeable scores, in which higher means a worse fit.
    pub fn new(alpha: Alpha, scores: impl Into<Vec<f64>>) -> Result<Self> {
        let mut scores = scores.into();
        check_numbers(&mut scores)?;
        Ok(Self::of(alpha, scores, None))
    }

    /// The threshold of weighted scores. The weights are counts of equal rows or, under a
    /// covariate shift, likelihood ratios; then each new row has its own threshold, [`Self::at`].
    pub fn weighted(alpha: Alpha, scores: impl Into<Vec<f64>>, weights: &[f64]) -> Result<Self> {
        let mut scores = scores.into();
        check_numbers(&mut scores)?;
        check_weights("weights", scores.len(), Some(weights))?;
        Ok(Self::of(alpha, scores, Some(weights)))
    }

    /// The threshold of finite scores and valid weights.
    pub(super) fn of(alpha: Alpha, scores: Vec<f64>, weights: Option<&[f64]>) -> Self {
        let Some(weights) = weights else {
            let rank = alpha.rank(scores.len());
            let value = (rank <= scores.len()).then(|| order::nth(&scores, rank - 1));
            return Self { alpha, rank, value: value.and_then(finite), scores, tails: None };
        };
        let mut pairs: Vec<(f64, f64)> =
            scores.into_iter().zip(weights.iter().copied()).filter(|pair| pair.1 > 0.0).collect();
        pairs.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.total_cmp(&b.1)));
        let (scores, tails) = (pairs.iter().map(|pair| pair.0).collect(), order::tails(&pairs));
        let (total, spare) = (tails[0], alpha.spare(tails[0]));
        let rank = (total - spare).ceil() as usize;
        let unset = Self { alpha, rank, value: None, scores, tails: Some(tails) };
        Self { value: finite(unset.sparing(spare)), ..unset }
    }

    /// The same scores under a higher threshold.
    pub(super) fn raised(self, value: f64) -> Self {
        let value = finite(value);
        let above = |value: f64| self.sorted().weight_from(value.next_up());
        let rank = (self.rows() - value.map_or(-1.0, above)).ceil() as usize;
        Self { rank, value, ..self }
    }

    /// The threshold. It is infinite if the rows are too few; see [`Alpha::rows_needed`].
    pub fn value(&self) -> f64 {
        self.value.unwrap_or(f64::INFINITY)
    }

    /// Its place among the rising scores, from one; past their number if they are too few.
    pub fn rank(&self) -> usize {
        self.rank
    }

    /// The number of scores, or their total weight.
    pub fn rows(&self) -> f64 {
        let total = self.tails.as_ref().and_then(|tails| tails.first().copied());
        total.unwrap_or(self.scores.len() as f64)
    }

    /// The threshold for a new row of this weight, on the scale of the calibration weights.
    pub fn at(&self, weight: f64) -> f64 {
        // The slack keeps rounding from moving the rank when all weights are equal.
        let spare = self.alpha.value() * (self.rows() + weight) * (1.0 + 1e-13) - weight;
        finite(self.sparing(spare)).unwrap_or(f64::INFINITY)
    }

    /// For each new score, the share of rows, itself included, that score at least as high.
    /// A score conforms just when this is above α. The new rows' `weights` are one by default.
    pub fn p_values(&self, scores: &[f64], weights: Option<&[f64]>) -> Result<Vec<f64>> {
        let mut scores = scores.to_vec();
        check_numbers(&mut scores)?;
        check_weights("weights", scores.len(), weights)?;
        let sorted = self.sorted();
        for (i, score) in scores.iter_mut().enumerate() {
            *score = sorted.p_value(*score, weights.map_or(1.0, |weights| weights[i]));
        }
        Ok(scores)
    }

    /// The coverage of a new score, if the weights are counts.
    pub fn guarantee(&self) -> Guarantee {
        if self.rows().fract() == 0.0 {
            Guarantee::split(self.alpha, self.rows() as usize)
        } else {
            Guarantee::at_least(1.0 - self.alpha.value())
        }
    }

    /// Whether the parts that were read from a file belong together.
    pub(super) fn is_sound(&self, alpha: Alpha, raised: bool) -> bool {
        let weights_fit = self.tails.as_ref().is_none_or(|tails| {
            tails.len() == self.scores.len() + 1
                && tails.last() == Some(&0.0)
                && tails.is_sorted_by(|a, b| a >= b)
                && self.scores.is_sorted()
        });
        let plain = finite(self.sparing(alpha.spare(self.rows()))).unwrap_or(f64::INFINITY);
        let value_fits = if raised { self.value() >= plain } else { self.value() == plain };
        self.alpha == alpha && weights_fit && value_fits
    }

    pub(super) fn sorted(&self) -> Sorted<'_> {
        let mut scores = Cow::from(&self.scores);
        if self.tails.is_none() {
            scores.to_mut().sort_unstable_by(f64::total_cmp);
        }
        Sorted { scores, tails: self.tails.as_deref() }
    }

    /// The least score with at most `spare` weight above it.
    fn sparing(&self, spare: f64) -> f64 {
        let last = self.scores.len().checked_sub(1).filter(|_| spare >= 0.0);
        let score = last.and_then(|last| match &self.tails {
            None => Some(order::nth(&self.scores, last.saturating_sub(spare as usize))),
            Some(tails) => {
                let first_spared = tails.partition_point(|&tail| tail > spare);
                self.scores.get(first_spared.saturating_sub(1)).copied()
            }
        });
        score.unwrap_or(f64::INFINITY)
    }
}

fn finite(value: f64) -> Option<f64> {
    (value < f64::MAX).then_some(value)
}

/// Calibration scores in rising order, for many look-ups.
pub(super) struct Sorted<'a> {
    scores: Cow<'a, [f64]>,
    tails: Option<&'a [f64]>,
}

impl Sorted<'_> {
    /// The weight of the scores that are at least `score`.
    pub fn weight_from(&self, score: f64) -> f64 {
        let first = self.scores.partition_point(|&other| other < score.min(f64::MAX));
        let counted = (self.scores.len() - first) as f64;
        self.tails.and_then(|tails| tails.get(first).copied()).unwrap_or(counted)
    }

    pub fn p_value(&self, score: f64, weight: f64) -> f64 {
        let total = self.tails.and_then(|tails| tails.first().copied());
        let total = total.unwrap_or(self.scores.len() as f64) + weight;
        if total > 0.0 { (self.weight_from(score) + weight) / total } else { 1.0 }
    }
}
