//! Where a good radius lies before any row is held out.
//!
//! Twenty held-out rows say little about the radius, and when none of them is hard they ask for
//! one that makes the model far too sure. But the mean of n rows is uncertain by a known length in
//! the transport norm, their spread over √n, and the best radius stays near a multiple of that.

use super::Trial;
use crate::cost::TransportCost;
use crate::error::Result;
use crate::learn::Sample;
use crate::loss::Loss;
use crate::solve::Order;

/// The degrees of freedom of the prior's Student t. Its long tails let the folds overrule it.
const FREEDOM: f64 = 4.0;
/// The spread of the rows is measured on about this many numbers, or on a few long rows.
const MEASURED_ENTRIES: usize = 1 << 15;
const FEWEST_ROWS: usize = 8;

/// A belief about the logarithm of the radius.
#[derive(Debug, Clone, Copy)]
pub(super) struct Prior {
    centre: f64,
    /// In powers of ten.
    width: f64,
}

impl Prior {
    /// The prior for the model of some folds of `draws` independent rows, if it has one.
    pub fn new(trials: &[Trial], draws: f64) -> Result<Option<Self>> {
        let Some(first) = trials.first() else { return Ok(None) };
        let problem = first.estimator.dual(first.training.view())?;
        // Chosen on small samples of real tables. At order 1 the best radius also shrinks with the
        // residuals, which are not known beforehand.
        let (multiple, width) = match (problem.loss, problem.ball.order) {
            (Loss::Logistic, Order::Two) => (0.9, 0.15),
            (Loss::Logistic, Order::One) => (0.2, 0.5),
            (Loss::Squared, _) => (0.5, 0.3),
            _ => return Ok(None),
        };
        let mut sum = 0.0;
        for Trial { estimator, training, .. } in trials {
            sum += variance(training, &*estimator.dual(training.view())?.ball.cost);
        }
        let centre = multiple * (sum / trials.len() as f64 / draws).sqrt();
        Ok(centre.is_normal().then_some(Self { centre, width }))
    }

    /// The negative logarithm of the density at `radius`, up to a constant.
    pub fn surprise(self, radius: f64) -> f64 {
        let distance = (radius.log10() - self.centre.log10()) / self.width;
        (FREEDOM + 1.0) / 2.0 * (distance * distance / FREEDOM).ln_1p()
    }
}

/// The mean squared distance of the rows from their mean.
fn variance(sample: &Sample, cost: &dyn TransportCost) -> f64 {
    let (x, masses) = (sample.x(), sample.masses());
    let (mean, mut point) = (x.transposed_product(&masses), vec![0.0; x.columns()]);
    let count = (MEASURED_ENTRIES / x.columns().max(1)).max(FEWEST_ROWS);
    let (mut sum, mut mass) = (0.0, 0.0);
    for row in (0..x.rows()).step_by(x.rows().div_ceil(count)) {
        point.fill(0.0);
        x.row(row).entries().for_each(|(column, value)| point[column] = value);
        sum += masses[row] * cost.squared_distance(&mean, &point);
        mass += masses[row];
    }
    sum / mass
}
