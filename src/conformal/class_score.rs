//! Scores for classes, computed a block of rows at a time.

use serde::{Deserialize, Serialize};

use super::fingerprint::mix;
use super::forecast::check_numbers;
use super::{Custom, Forecast, Method};
use crate::error::{ConformalError, Result};
use crate::learn::class_index;
use crate::linalg::parallel;

/// Margins are cut off here, short of where probabilities underflow.
const MARGIN_LIMIT: f64 = 700.0;
/// Up to this many classes, comparing all pairs is faster than sorting.
const FEW_CLASSES: usize = 48;

/// A score for classification. A closure of the same signature is one.
pub trait ClassScore: Send + Sync {
    /// Writes how badly each class fits one row's `probabilities`. Higher is worse.
    fn scores(&self, probabilities: &[f64], scores: &mut [f64]);
}

impl<F: Fn(&[f64], &mut [f64]) + Send + Sync> ClassScore for F {
    fn scores(&self, probabilities: &[f64], scores: &mut [f64]) {
        self(probabilities, scores);
    }
}

/// The settings of APS and RAPS.
///
/// A plain set takes classes from the likeliest down, up to and including the one whose score
/// reaches the threshold. It is never empty, and covers more than was asked. A randomised set
/// counts a random share of each class's own probability, and lies within the plain one.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Adaptive {
    /// What each class past the first `free` adds to the score.
    pub penalty: f64,
    /// How many classes come without a penalty.
    pub free: usize,
    /// Randomises the sets. A row's draw depends on this and on its probabilities alone.
    pub seed: Option<u64>,
}

/// Why rows are scored. Only plain adaptive sets treat the two differently.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Purpose {
    Calibrate,
    /// A class's score is the least threshold that lets it into the set.
    Predict,
}

impl Adaptive {
    /// A class's score in `row`, from its probability and from the probability and the number of
    /// the classes that are strictly likelier.
    fn scorer(&self, row: &[f64], purpose: Purpose) -> impl Fn(f64, f64, f64) -> f64 {
        // Single precision, so that the draw outlasts rounding in the model.
        let draw = self.seed.map(|seed| {
            let hash =
                row.iter().fold(mix(seed), |hash, &p| mix(hash ^ u64::from((p as f32).to_bits())));
            ((hash >> 11) + 1) as f64 / (1u64 << 53) as f64
        });
        let penalty = |rank: f64| self.penalty * (rank - self.free as f64).max(0.0);
        move |own, mass, likelier| {
            let full = mass + draw.unwrap_or(1.0) * own + penalty(likelier + 1.0);
            let early = draw.is_none() && purpose == Purpose::Predict;
            if early { (mass + penalty(likelier)).next_up().min(full) } else { full }
        }
    }

    /// One of [`Self::scores`] of few classes, to the bit.
    fn score(&self, row: &[f64], purpose: Purpose, class: usize) -> f64 {
        let (own, mut mass, mut likelier) = (row[class], 0.0, 0.0);
        for &other in row {
            let ahead = f64::from(other > own);
            (mass, likelier) = (mass + ahead * other, likelier + ahead);
        }
        self.scorer(row, purpose)(own, mass, likelier)
    }

    fn scores(&self, row: &[f64], purpose: Purpose, order: &mut Vec<usize>, out: &mut [f64]) {
        let score = self.scorer(row, purpose);
        if row.len() <= FEW_CLASSES {
            return self.by_pairs(row, out, score);
        }
        order.clear();
        order.extend(0..row.len());
        order.sort_unstable_by(|&a, &b| row[b].total_cmp(&row[a]));
        let (mut mass, mut likelier) = (0.0, 0.0);
        for tied in order.chunk_by(|&a, &b| row[a] == row[b]) {
            let (own, count) = (row[tied[0]], tied.len() as f64);
            tied.iter().for_each(|&class| out[class] = score(own, mass, likelier));
            (mass, likelier) = (mass + count * own, likelier + count);
        }
    }

    fn by_pairs(&self, row: &[f64], out: &mut [f64], score: impl Fn(f64, f64, f64) -> f64) {
        const LANES: usize = 4;
        for (classes, out) in row.chunks(LANES).zip(out.chunks_mut(LANES)) {
            let own: [f64; LANES] = std::array::from_fn(|k| classes[k.min(classes.len() - 1)]);
            let (mut mass, mut likelier) = ([0.0; LANES], [0.0; LANES]);
            for &other in row {
                for k in 0..LANES {
                    let ahead = f64::from(other > own[k]);
                    mass[k] += ahead * other;
                    likelier[k] += ahead;
                }
            }
            for (k, out) in out.iter_mut().enumerate() {
                *out = score(own[k], mass[k], likelier[k]);
            }
        }
    }
}

/// The log-odds of a rival against a class, from their probabilities.
pub(super) fn log_odds(rival: f64, own: f64) -> f64 {
    let ratio = rival.max(f64::MIN_POSITIVE) / own.max(f64::MIN_POSITIVE);
    ratio.ln().clamp(-MARGIN_LIMIT, MARGIN_LIMIT)
}

fn margins(row: &[f64], out: &mut [f64]) {
    let (top, second) =
        row.iter().fold((0.0, 0.0), |(top, second), &p| (p.max(top), p.min(top).max(second)));
    for (out, &own) in out.iter_mut().zip(row) {
        *out = log_odds(if own == top { second } else { top }, own);
    }
}

impl Method {
    /// Fills `out`, which has `width` entries a row, on threads. `job` gets a block's first row,
    /// the score of every class in the block, and its share of `out`. The forecast is checked.
    pub(super) fn map_class_scores<T: Send>(
        &self,
        forecast: &Forecast,
        purpose: Purpose,
        (out, width): (&mut [T], usize),
        job: impl Fn(usize, &[f64], &mut [T]) + Sync,
    ) -> Result<()> {
        let classes = forecast.labels().len();
        let effort = if matches!(self, Self::Lac | Self::Given) { 2 } else { 32 };
        let part = parallel::part_rows(forecast.rows, effort * forecast.values.len(), 0);
        let block = (2048 / classes).clamp(1, part);
        let parts = forecast.values.chunks(part * classes).zip(out.chunks_mut(part * width));
        let outcomes = parallel::map(parts.enumerate(), |(index, (values, out))| {
            let (mut scores, mut order) = (vec![0.0; block * classes], Vec::new());
            let blocks = values.chunks(block * classes).zip(out.chunks_mut(block * width));
            for (first, (values, out)) in (index * part..).step_by(block).zip(blocks) {
                let scores = &mut scores[..values.len()];
                if let Some(at) = self.score_block(values, classes, purpose, &mut order, scores) {
                    return Err(ConformalError::NanScore { row: first + at / classes }.into());
                }
                job(first, scores, out);
            }
            Ok(())
        });
        outcomes.into_iter().collect()
    }

    /// Returns the place of a score that is NaN, if there is one.
    fn score_block(
        &self,
        values: &[f64],
        classes: usize,
        purpose: Purpose,
        order: &mut Vec<usize>,
        scores: &mut [f64],
    ) -> Option<usize> {
        let rows = values.chunks(classes).zip(scores.chunks_mut(classes));
        match self {
            Self::Lac => scores.iter_mut().zip(values).for_each(|(score, p)| *score = 1.0 - p),
            Self::Adaptive(rule) => rows.for_each(|(p, out)| rule.scores(p, purpose, order, out)),
            Self::Margin => rows.for_each(|(p, out)| margins(p, out)),
            Self::Custom(Custom::Classes(rule)) => {
                rows.for_each(|(p, out)| rule.scores(p, out));
                return scores.iter().position(|score| score.is_nan());
            }
            _ => scores.copy_from_slice(values),
        }
        None
    }

    /// The score of each row's own class. No set holds a class that the forecast lacks, so that
    /// scores the largest `f64`.
    pub(super) fn own_class_scores(
        &self,
        forecast: &Forecast,
        y: &[f64],
        purpose: Purpose,
    ) -> Result<Vec<f64>> {
        let (labels, width) = (forecast.labels(), forecast.labels().len());
        if let (Self::Adaptive(rule), ..=FEW_CLASSES) = (self, width) {
            let score = |(row, &label): (&[f64], &f64)| {
                class_index(labels, label).map_or(f64::MAX, |class| rule.score(row, purpose, class))
            };
            return Ok(forecast.values.chunks(width).zip(y).map(score).collect());
        }
        let mut own = vec![0.0; y.len()];
        self.map_class_scores(forecast, purpose, (&mut own, 1), |first, scores, own| {
            for ((own, row), &label) in
                own.iter_mut().zip(scores.chunks(labels.len())).zip(&y[first..])
            {
                *own = class_index(labels, label).map_or(f64::MAX, |class| row[class]);
            }
        })?;
        check_numbers(&mut own)?;
        Ok(own)
    }
}
