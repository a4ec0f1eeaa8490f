//! Which pairs of rows teach the cost, and which of them count as similar.

use serde::{Deserialize, Serialize};

use crate::error::{CostError, Result};
use crate::learn::Sample;

/// Where the pairs come from. A pair weighs the product of its rows' weights.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Pairs {
    /// Every two rows, in time linear in their number.
    #[default]
    All,
    /// Each distinct row with this many of the nearest others, by Euclidean distance.
    ///
    /// If none of those pairs is dissimilar, each row is also paired with its nearest dissimilar
    /// rows. Past 5,000 distinct rows, that many, evenly spaced in sorted order, seek neighbours
    /// among all the rows.
    Neighbours(usize),
    /// These pairs, whatever the targets.
    Listed(Vec<Pair>),
}

/// Two rows, counted from zero, and whether they should be close.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Pair {
    /// One row.
    pub first: usize,
    /// The other row.
    pub second: usize,
    /// Whether a move between them should be cheap.
    pub similar: bool,
}

impl Pair {
    /// Two rows that should be close.
    pub fn similar(first: usize, second: usize) -> Self {
        Self { first, second, similar: true }
    }

    /// Two rows that should be far apart.
    pub fn dissimilar(first: usize, second: usize) -> Self {
        Self { first, second, similar: false }
    }
}

/// When the targets of two rows make them similar.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Similarity {
    /// When they are equal: classification.
    #[default]
    SameClass,
    /// When they are within half a standard deviation of each other: regression.
    NearTargets,
    /// When they are at most this far apart.
    Within(f64),
}

impl Similarity {
    /// The largest difference between similar targets. Some pair is sure to exceed it.
    pub(super) fn tolerance(self, sample: &Sample, masses: &[f64]) -> Result<f64> {
        let weighted = || sample.y().iter().zip(masses).filter(|row| *row.1 > 0.0);
        let widen = |(low, high): (f64, f64), (&y, _)| (low.min(y), high.max(y));
        let (low, high) = weighted().fold((f64::INFINITY, f64::NEG_INFINITY), widen);
        let tolerance = match self {
            Self::SameClass => {
                let (rows, classes) = (weighted().count(), sample.classes().len());
                if classes > 32 && 2 * classes > rows {
                    return Err(CostError::NotClasses { rows, classes }.into());
                }
                0.0
            }
            Self::NearTargets => {
                let share = |y: f64| (y - low) / (high - low);
                let mean: f64 = weighted().map(|(&y, mass)| mass * share(y)).sum();
                let variance = weighted().map(|(&y, mass)| mass * (share(y) - mean).powi(2));
                0.5 * variance.sum::<f64>().sqrt() * (high - low)
            }
            Self::Within(tolerance) if (0.0..f64::INFINITY).contains(&tolerance) => tolerance,
            Self::Within(tolerance) => return Err(CostError::Tolerance(tolerance).into()),
        };
        // Targets on a grid can be exactly this far apart, and rounding must not decide for them.
        let tolerance = tolerance * (1.0 + 1e-9);
        if high - low > tolerance { Ok(tolerance) } else { Err(CostError::NoDissimilarPair.into()) }
    }
}

/// A pair with its weight.
pub(super) type Link = (Pair, f64);

/// The listed pairs that have weight.
pub(super) fn weigh(pairs: &[Pair], masses: &[f64]) -> Result<Vec<Link>> {
    let rows = masses.len();
    let mut links = Vec::with_capacity(pairs.len());
    for (place, &pair) in pairs.iter().enumerate() {
        let row = pair.first.max(pair.second);
        if row >= rows {
            return Err(CostError::PairRow { pair: place, row, rows }.into());
        }
        let weight = masses[pair.first] * masses[pair.second];
        links.extend((weight > 0.0).then_some((pair, weight)));
    }
    match links.iter().filter(|(pair, _)| pair.similar).count() {
        similar if similar == links.len() => Err(CostError::NoDissimilarPair.into()),
        0 => Err(CostError::NoSimilarPair.into()),
        _ => Ok(links),
    }
}
