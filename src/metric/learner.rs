//! The steps from rows to a cost: choose pairs, sum their scatter, solve the program.

use ndarray::AsArray;
use serde::{Deserialize, Serialize};

use super::pairs::{Pairs, Similarity, weigh};
use super::scatter::{Scatter, Solution};
use super::span::Span;
use super::{all_pairs, bounded, neighbours, rank_one};
use crate::cost::{Factor, Mahalanobis, Norm, Structure, TransportCost, cost_of_norm};
use crate::error::{CostError, Result};
use crate::learn::Sample;
use crate::linalg::{Matrix, parallel};

/// The largest side of S and D.
const MAX_SIDE: usize = 4096;
/// The most numbers that the axes of a cost for wide data may need.
const MAX_CELLS: usize = 1 << 28;
/// Past this, rounding would be as large as the small eigenvalues of Λ.
const MAX_FINITE_CONDITION: f64 = 1e8;

/// Learns a Mahalanobis cost from labelled rows. The [module](super) states the program.
///
/// ```
/// use ndarray::array;
/// use wdro::metric::MetricSdp;
///
/// // The first feature tells the classes apart, so it becomes the dear one.
/// let x = array![[0.0, 0.0], [0.0, 1.0], [1.0, 0.0], [1.0, 1.0]];
/// let learned = MetricSdp::new().max_condition(4.0).fit(&x, &[0.0, 0.0, 1.0, 1.0])?;
/// let diagonal = learned.cost().diagonal();
/// assert!((diagonal[0] / diagonal[1] - 4.0).abs() < 1e-12 && learned.gap() < 1e-12);
/// # Ok::<(), wdro::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct MetricSdp {
    pairs: Pairs,
    similarity: Similarity,
    max_condition: f64,
}

impl Default for MetricSdp {
    fn default() -> Self {
        Self { pairs: Pairs::All, similarity: Similarity::SameClass, max_condition: 4.0 }
    }
}

impl MetricSdp {
    /// All pairs, similar within a class, and a condition number of at most 4.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets where the pairs come from.
    pub fn pairs(self, pairs: Pairs) -> Self {
        Self { pairs, ..self }
    }

    /// Sets when two targets are similar. Regression needs [`Similarity::NearTargets`].
    pub fn similarity(self, similarity: Similarity) -> Self {
        Self { similarity, ..self }
    }

    /// Sets the largest ratio between eigenvalues of Λ: from 1 to 1e8, or infinity.
    pub fn max_condition(self, max_condition: f64) -> Self {
        Self { max_condition, ..self }
    }

    /// Whether a table of this size is within the limits: at most 4,096 columns, or else at most
    /// 4,096 rows and 2²⁸ cells, stored or not.
    pub fn accepts(rows: usize, columns: usize) -> bool {
        rows.min(columns) <= MAX_SIDE
            && (columns <= rows || rows.saturating_mul(columns) <= MAX_CELLS)
    }

    /// Learns the cost from rows of equal weight.
    pub fn fit<'a>(
        &self,
        x: impl Into<Matrix<'a>>,
        y: impl AsArray<'a, f64>,
    ) -> Result<LearnedMetric> {
        self.fit_sample(&Sample::new(x, y)?)
    }

    /// Learns the cost from weighted rows.
    pub fn fit_sample(&self, sample: &Sample) -> Result<LearnedMetric> {
        self.learn(sample, solve)
    }

    /// Solves the same program on Clarabel's PSD cone, as a check. It is thousands of times
    /// slower, reaches about seven digits, and takes at most 64 features.
    #[cfg(feature = "psd-cone")]
    pub fn fit_on_psd_cone(&self, sample: &Sample) -> Result<LearnedMetric> {
        self.learn(sample, |scatter, condition| {
            super::psd_cone::solve(scatter, condition, solve(scatter, condition)?.lower_bound)
        })
    }

    fn learn(
        &self,
        sample: &Sample,
        solve: fn(&Scatter, f64) -> Result<Solution>,
    ) -> Result<LearnedMetric> {
        let (x, condition) = (sample.x(), self.checked_condition()?);
        parallel::enter(x.rows() * x.gram_work_per_row() / 2, || {
            let (scatter, span) = self.scatter(sample)?;
            let mut solution = match scatter.normalised()? {
                Some(scatter) => solve(&scatter, condition)?,
                // Rows that are all the same favour no direction.
                None => Solution::default(),
            };
            if let Some(span) = span {
                solution.axes = span.lift(&solution.axes);
            }
            LearnedMetric::new(solution, x.columns())
        })
    }

    fn checked_condition(&self) -> Result<f64> {
        let (value, limit) = (self.max_condition, MAX_FINITE_CONDITION);
        if (1.0..=limit).contains(&value) || value == f64::INFINITY {
            Ok(value)
        } else {
            Err(CostError::Condition { value, limit }.into())
        }
    }

    /// S and D, and for wide data the span in whose coordinates they are.
    fn scatter(&self, sample: &Sample) -> Result<(Scatter, Option<Span>)> {
        let (x, masses) = (sample.x(), sample.masses());
        let (rows, columns) = (masses.iter().filter(|&&mass| mass > 0.0).count(), x.columns());
        if !Self::accepts(rows, columns) {
            let (side, cells) = (MAX_SIDE, MAX_CELLS);
            return Err(CostError::TooLarge { rows, columns, side, cells }.into());
        }
        if columns == 0 {
            return Err(CostError::Empty.into());
        }
        x.check_finite()?;
        let tolerance = match self.pairs {
            Pairs::Listed(_) => 0.0,
            _ => self.similarity.tolerance(sample, &masses)?,
        };
        let links = match &self.pairs {
            Pairs::All => None,
            Pairs::Neighbours(count) => {
                Some(neighbours::links(sample, &masses, *count, tolerance)?)
            }
            Pairs::Listed(pairs) => Some(weigh(pairs, &masses)?),
        };
        let wide = columns > rows + rows / 2 || columns > MAX_SIDE;
        let (span, coordinates) = wide.then(|| Span::new(x, &masses)).transpose()?.unzip();
        let sample = sample.with_features(coordinates.unwrap_or_else(|| x.view()));
        let scatter = match links {
            None => all_pairs::scatter(&sample, &masses, tolerance)?,
            Some(links) => Scatter::of_links(sample.x(), &links)?,
        };
        Ok((scatter, span))
    }
}

fn solve(scatter: &Scatter, condition: f64) -> Result<Solution> {
    if condition.is_finite() {
        bounded::solve(scatter, condition)
    } else {
        rank_one::solve(scatter)
    }
}

/// A learned cost with the proof of its optimality. It is itself a [`TransportCost`].
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct LearnedMetric {
    cost: Mahalanobis,
    ratio: f64,
    lower_bound: f64,
}

impl LearnedMetric {
    /// Scales the solution to the trace of the identity on `side` features.
    fn new(solution: Solution, side: usize) -> Result<Self> {
        let Solution { axes, along, across, ratio, lower_bound } = solution;
        let factor = if along.iter().all(|&value| value == across) {
            Factor::diagonal(vec![1.0; side])?
        } else {
            let trace = along.iter().sum::<f64>() + across * (side - along.len()) as f64;
            let root = |value: f64| (value * side as f64 / trace).sqrt();
            Factor::spectral(root(across), axes, along.into_iter().map(root).collect())?
        };
        let lower_bound = lower_bound.max(0.0).min(ratio);
        Ok(Self { cost: Mahalanobis::from_factor(factor)?, ratio, lower_bound })
    }

    /// The cost. The trace of its Λ is the number of features, as for the Euclidean cost.
    pub fn cost(&self) -> &Mahalanobis {
        &self.cost
    }

    /// The cost alone.
    pub fn into_cost(self) -> Mahalanobis {
        self.cost
    }

    /// The value of the program, tr(ΛS) / tr(ΛD).
    pub fn ratio(&self) -> f64 {
        self.ratio
    }

    /// A value from the dual program, below which no permitted Λ can go.
    pub fn lower_bound(&self) -> f64 {
        self.lower_bound
    }

    /// How far the ratio can be from the optimum.
    pub fn gap(&self) -> f64 {
        self.ratio - self.lower_bound
    }

    fn norm(&self) -> Norm<'_> {
        self.cost.norm()
    }
}
cost_of_norm!(LearnedMetric);
