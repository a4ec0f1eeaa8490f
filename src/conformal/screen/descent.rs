//! Quick steps towards a refit. Nothing is proved here, so a bad step costs only time.
//!
//! The known rows are modelled by their Hessian at the shared fit, which L-BFGS corrects. The new
//! row, whose curvature may change a thousandfold, enters exactly.

use super::objective::{Objective, Point};
use crate::linalg::Matrix;
use crate::linalg::vector::{add_scaled, dot};

pub(super) struct Descent<'a> {
    objective: &'a Objective,
    inverse: &'a Matrix<'a>,
    /// The derivative in θ of the new row's margin.
    own: &'a [f64],
    /// Each step, the change that it made in the known rows' gradient, and their product.
    history: Vec<(Vec<f64>, Vec<f64>, f64)>,
}

impl<'a> Descent<'a> {
    pub fn new(objective: &'a Objective, inverse: &'a Matrix, own: &'a [f64]) -> Self {
        Self { objective, inverse, own, history: Vec::new() }
    }

    /// The next point, given the new row's slope at this one.
    pub fn step(&mut self, from: &Point, slope: f64) -> Option<Point> {
        let (coupling, last) = (self.objective.coupling, self.own.len() - 1);
        // The new row's gradient is −a·own + a²·e, where e points along τ.
        let mut rest = from.gradient.clone();
        rest[last] += coupling * slope * slope;
        let (mut step, raise) = (self.solve(rest), self.solve(self.own.to_vec()));
        // The logit of its slope, 2aτ − m, as a linear function of a.
        let margin = dot(self.own, &from.unknowns) - dot(self.own, &step);
        let tau = from.tau() - step[last] + slope * raise[last];
        let slope = own_slope(margin, dot(self.own, &raise) - 2.0 * coupling * tau, slope);

        step.iter_mut().zip(raise).for_each(|(step, raise)| *step = slope * raise - *step);
        let length = (0.6 * from.tau() / step[last].abs()).min(1.0);
        step.iter_mut().for_each(|step| *step *= length);
        let to =
            self.objective.at(from.unknowns.iter().zip(&step).map(|(a, b)| a + b).collect())?;
        let change: Vec<f64> = to.gradient.iter().zip(&from.gradient).map(|(a, b)| a - b).collect();
        let product = dot(&step, &change);
        self.history.extend((product > 0.0).then_some((step, change, product)));
        Some(to)
    }

    fn solve(&self, mut v: Vec<f64>) -> Vec<f64> {
        let remove = |(step, change, product): &(Vec<f64>, Vec<f64>, f64)| {
            let share = dot(step, &v) / product;
            add_scaled(&mut v, -share, change);
            share
        };
        let shares: Vec<f64> = self.history.iter().rev().map(remove).collect();
        let mut solved = vec![0.0; v.len()];
        self.inverse.block_product(0, &v, &mut solved);
        for ((step, change, product), share) in self.history.iter().zip(shares.iter().rev()) {
            let share = share - dot(change, &solved) / product;
            add_scaled(&mut solved, share, step);
        }
        solved
    }
}

/// A root of a = σ(−margin − a·leverage), by Newton's method within a bracket.
fn own_slope(margin: f64, leverage: f64, mut slope: f64) -> f64 {
    let (mut low, mut high) = (0.0, 1.0);
    for _ in 0..20 {
        let implied = (1.0 + (margin + slope * leverage).exp()).recip();
        *(if implied > slope { &mut low } else { &mut high }) = slope;
        let step = (implied - slope) / (1.0 + leverage * implied * (1.0 - implied));
        if step.abs() < 1e-3 * slope {
            return slope + step;
        }
        let inside = low < slope + step && slope + step < high;
        slope = if inside { slope + step } else { f64::midpoint(low, high) };
    }
    slope
}
