//! The cost that a recipe ends up with, and how it is taught.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::CostChoice;
use crate::cost::{Embedded, Euclidean, FeatureMap, LqNorm, Mahalanobis, Squares, TransportCost};
use crate::error::{CostError, Result};
use crate::learn::Sample;
use crate::metric::{LearnedMetric, MetricSdp, Pair};

/// A transport cost on the scaled features, in a form that can be saved.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum FittedCost {
    /// The ordinary distance.
    Euclidean,
    /// An ℓq norm.
    Norm(LqNorm),
    /// A Λ that was given.
    Matrix(Mahalanobis),
    /// A Λ from the SDP.
    Learned(LearnedMetric),
    /// A Λ from the SDP, on the features and then their squares.
    Quadratic(LearnedMetric),
    /// The linearisation of [`Self::Quadratic`].
    Local(LearnedMetric),
}

impl FittedCost {
    /// The cost that `choice` names. If that is learned, `sdp` learns it from `teachers`.
    pub(super) fn new(choice: &CostChoice, sdp: &MetricSdp, teachers: &Sample) -> Result<Self> {
        let on_squares =
            || sdp.fit_sample(&teachers.with_features(Squares.map_rows(teachers.x())?.into()));
        Ok(match choice {
            CostChoice::Euclidean => Self::Euclidean,
            CostChoice::Norm(norm) => Self::Norm(*norm),
            CostChoice::Matrix(matrix) => Self::Matrix(matrix.clone()),
            CostChoice::Learned => Self::Learned(sdp.fit_sample(teachers)?),
            CostChoice::Quadratic => Self::Quadratic(on_squares()?),
            CostChoice::Local => Self::Local(on_squares()?),
        })
    }

    /// The choice that leads to this kind of cost.
    pub fn choice(&self) -> CostChoice {
        match self {
            Self::Euclidean => CostChoice::Euclidean,
            Self::Norm(norm) => CostChoice::Norm(*norm),
            Self::Matrix(matrix) => CostChoice::Matrix(matrix.clone()),
            Self::Learned(_) => CostChoice::Learned,
            Self::Quadratic(_) => CostChoice::Quadratic,
            Self::Local(_) => CostChoice::Local,
        }
    }

    /// The solution of the SDP, if the cost was learned.
    pub fn metric(&self) -> Option<&LearnedMetric> {
        match self {
            Self::Learned(metric) | Self::Quadratic(metric) | Self::Local(metric) => Some(metric),
            Self::Euclidean | Self::Norm(_) | Self::Matrix(_) => None,
        }
    }

    /// The cost itself, for rows of `width` features.
    pub(crate) fn transport(&self, width: usize) -> Result<Arc<dyn TransportCost>> {
        let embedded =
            |metric: &LearnedMetric| Embedded::new(Squares, metric.cost().clone(), width);
        Ok(match self {
            Self::Euclidean => Arc::new(Euclidean),
            Self::Norm(norm) => Arc::new(*norm),
            Self::Matrix(matrix) => Arc::new(matrix.clone()),
            Self::Learned(metric) => Arc::new(metric.cost().clone()),
            Self::Quadratic(metric) => Arc::new(embedded(metric)?),
            Self::Local(metric) => Arc::new(embedded(metric)?.linearised()?),
        })
    }

    /// The cost to choose a radius with: the linearised one in place of the quadratic, which is
    /// far slower to solve. A Λ of too low a rank has no such stand-in.
    pub(super) fn for_folds(self, width: usize) -> Result<Arc<dyn TransportCost>> {
        match &self {
            Self::Quadratic(metric) => {
                Self::Local(metric.clone()).transport(width).or_else(|_| self.transport(width))
            }
            _ => self.transport(width),
        }
    }
}

/// The pairs of which `keeps` both rows, with a copy of those rows, to which they now refer.
/// There is none unless pairs of both kinds are left.
pub(super) fn kept_pairs(
    sample: &Sample,
    pairs: &[Pair],
    keeps: impl Fn(usize) -> bool,
) -> Result<Option<(Sample<'static>, Vec<Pair>)>> {
    let count = sample.rows();
    for (pair, row) in pairs.iter().map(|pair| pair.first.max(pair.second)).enumerate() {
        if row >= count {
            return Err(CostError::PairRow { pair, row, rows: count }.into());
        }
    }
    let mut pairs: Vec<Pair> =
        pairs.iter().copied().filter(|pair| keeps(pair.first) && keeps(pair.second)).collect();
    if pairs.iter().all(|pair| pair.similar == pairs[0].similar) {
        return Ok(None);
    }
    let mut rows: Vec<usize> = pairs.iter().flat_map(|pair| [pair.first, pair.second]).collect();
    rows.sort_unstable();
    rows.dedup();
    for row in pairs.iter_mut().flat_map(|pair| [&mut pair.first, &mut pair.second]) {
        *row = rows.partition_point(|other| other < row);
    }
    Ok(Some((sample.select(&rows)?, pairs)))
}
