//! Origins and units in which every number of the program is near one.
//!
//! Clarabel's tolerances are absolute and its own scaling reaches only a factor of 10⁴, so the
//! user's units must be gone before it sees the problem.

use ndarray::{Array1, Array2, Axis};

use crate::cost::{Mahalanobis, Norm, Structure};
use crate::linalg::vector::dot;
use crate::solve::{Dual, Linear};

#[derive(Debug, Clone)]
pub(super) struct Frame {
    /// Zero for any column that holds a zero, so sparse rows stay sparse.
    centres: Vec<f64>,
    /// The unit of each feature.
    pub scales: Vec<f64>,
    /// The unit of the radius and the flip cost.
    pub length: f64,
    /// The origin of the scores.
    pub origin: f64,
    /// The unit of the scores.
    pub unit: f64,
}

impl Frame {
    pub fn new(dual: &Dual) -> Self {
        let (ball, targets) = (&dual.ball, &dual.targets);
        let ranges = ranges(dual);
        let middles: Vec<f64> = ranges.iter().map(|&(low, high)| low.midpoint(high)).collect();
        let (mut centres, mut scales, mut extent) = (Vec::new(), Vec::new(), 0.0_f64);
        for (&(low, high), price) in ranges.iter().zip(prices(dual, &middles)) {
            let is_offset = dual.intercept && (low > 0.0 || high < 0.0);
            let centre = if is_offset { low.midpoint(high) } else { 0.0 };
            let spread = (high - centre).max(centre - low);
            // A coefficient is held back by its column's spread, or by the adversary's reach.
            let reach = if price > 0.0 { ball.radius / price } else { 0.0 };
            centres.push(centre);
            scales.push(or_one(spread.max(reach)));
            extent = extent.max(spread * price);
        }
        let flip = ball.flip_price().and(ball.flip_cost).map_or(0.0, |cost| cost.min(extent));
        // λ is set by the moves or by the flips, and which is not known yet.
        let length = or_one(ball.radius.sqrt() * flip.max(ball.radius).sqrt());
        let (mut origin, mut unit) = (0.0, 1.0);
        if !dual.loss.classifies() {
            origin = if dual.intercept { targets.best_constant(dual.loss) } else { 0.0 };
            let deviations: Vec<f64> = targets.values.iter().map(|y| (y - origin).abs()).collect();
            unit = or_one(dot(&deviations, &targets.masses));
        }
        Self { centres, scales, length, origin, unit }
    }

    /// The stored features of a row that has weight, each after its column.
    pub fn row<'a>(&'a self, dual: &'a Dual, row: usize) -> impl Iterator<Item = (usize, f64)> {
        let entries = dual.sample.x().row(row).entries();
        entries.map(|(j, value)| (j, (value - self.centres[j]) / self.scales[j]))
    }

    /// Coefficients and intercepts of this frame in the user's units.
    pub fn restore(&self, mut coefficients: Array2<f64>, mut intercepts: Array1<f64>) -> Linear {
        // Adding one function to the scores of all classes changes nothing; make them sum to zero.
        if let Some(mean) = coefficients.mean_axis(Axis(0)).filter(|_| intercepts.len() > 1) {
            coefficients -= &mean;
            intercepts -= intercepts.sum() / intercepts.len() as f64;
        }
        coefficients = coefficients * self.unit / ndarray::aview1(&self.scales);
        let shifts = coefficients.dot(&ndarray::aview1(&self.centres));
        Linear { coefficients, intercepts: intercepts * self.unit + self.origin - shifts }
    }
}

fn or_one(unit: f64) -> f64 {
    if unit.is_normal() { unit } else { 1.0 }
}

/// The least and the largest value of each column, over the rows that have weight.
fn ranges(dual: &Dual) -> Vec<(f64, f64)> {
    let x = dual.sample.x();
    let mut ranges = vec![(f64::INFINITY, f64::NEG_INFINITY); x.columns()];
    let mut unstored = vec![dual.weighted_rows().count(); x.columns()];
    for (column, value) in dual.weighted_rows().flat_map(|(row, _)| x.row(row).entries()) {
        let (low, high) = ranges[column];
        ranges[column] = (low.min(value), high.max(value));
        unstored[column] -= 1;
    }
    let with_zeros = |((low, high), unstored): ((f64, f64), usize)| match unstored {
        0 => (low, high),
        _ => (low.min(0.0), high.max(0.0)),
    };
    ranges.into_iter().zip(unstored).map(with_zeros).collect()
}

/// The length of a step of one along each feature, near `point`.
fn prices(dual: &Dual, point: &[f64]) -> Vec<f64> {
    let squares = match dual.ball.cost.structure() {
        Structure::Norm(Norm::Quadratic(factor)) => {
            Mahalanobis::from_factor(factor.clone()).ok().map(|cost| cost.diagonal())
        }
        Structure::Local(metric) => Some(metric.matrix(point).into_diag()),
        _ => None,
    };
    let roots = squares.into_iter().flatten().map(|square| square.max(0.0).sqrt());
    roots.chain(std::iter::repeat(1.0)).take(point.len()).collect()
}
