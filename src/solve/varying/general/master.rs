//! The best model against finitely many destinations, plus a penalty for their [drift](super::drift).
//!
//! With s the step from the centre, λ₀ its multiplier and M the drift's Hessian, this minimises
//!
//! ```text
//! λr² + mean of max(0, loss(uₖ) − λ·costₖ) over each row's k + (λ₀/λ)·sᵀMs/2
//! ```
//!
//! which is convex, by a primal-dual barrier method. Dividing by λ makes the penalty exact for
//! the hinge loss under a quadratic cost.

use ndarray::Array2;

use super::peaks::{Destination, reward};
use crate::linalg::vector::{add_scaled, dot, scale};
use crate::loss::Response;
use crate::solve::newton::kink::Peak;
use crate::solve::varying::curvature::{Newton, Squares, product};
use crate::solve::varying::table::Table;

/// The most that one step may multiply or divide λ by.
const REACH: f64 = 10.0;
const MAX_ITERATIONS: usize = 200;

/// A destination as a function of the unknowns.
struct Piece {
    /// The gradient of its deficit.
    line: Vec<f64>,
    price: f64,
    at: Response<f64>,
}

pub(super) struct Master<'a> {
    table: &'a Table<'a>,
    centre: &'a [f64],
    drift: Vec<f64>,
    /// Each row's pieces, and their rounded maximum with zero, which comes last.
    rows: Vec<(Vec<Piece>, Peak)>,
}

/// The objective at a point, with its maxima rounded off and exactly.
#[derive(Clone, Copy)]
struct Values {
    rounded: f64,
    exact: f64,
}

/// The answer of a [`Master`].
pub(super) struct Proposal {
    pub unknowns: Vec<f64>,
    /// How far the objective fell from the centre.
    pub fall: f64,
    /// How much further it might fall.
    pub doubt: f64,
}

impl<'a> Master<'a> {
    pub fn new(
        table: &'a Table<'a>,
        centre: &'a [f64],
        rows: &[Vec<Destination>],
        drift: Array2<f64>,
    ) -> Self {
        let rows = table.rows.iter().zip(rows).map(|(row, destinations)| {
            let piece = |to: &Destination| {
                let mut line = table.line(&to.point);
                scale(&mut line, -row.flipped(to.flipped).sign);
                let at = Response { value: 0.0, slope: 0.0, curvature: 0.0 };
                Piece { line, price: to.cost + table.flip_price(to.flipped), at }
            };
            (destinations.iter().map(piece).collect(), Peak::default())
        });
        Self { table, centre, drift: drift.into_iter().collect(), rows: rows.collect() }
    }

    /// Starts with barriers of this `width`, and narrows them until the fall is known to a small
    /// share of itself or of `wanted`.
    pub fn solve(&mut self, mut width: f64, wanted: f64) -> Proposal {
        let last = self.centre.len() - 1;
        let mut unknowns = self.centre.to_vec();
        let mut here = self.evaluate(&unknowns, width);
        let (at_centre, mut doubt) = (here.exact, f64::INFINITY);
        for _ in 0..MAX_ITERATIONS {
            let Some((direction, decrement)) = self.turn(&unknowns, width) else { break };
            let bound =
                self.centre[last] * if direction[last] < 0.0 { REACH.recip() } else { REACH };
            let mut length = (0.95 * (bound - unknowns[last]) / direction[last]).abs().min(1.0);
            let origin = unknowns.clone();
            let noise = 1e-14 * (here.rounded.abs() + self.table.null.loss);
            loop {
                unknowns.copy_from_slice(&origin);
                add_scaled(&mut unknowns, length, &direction);
                let there = self.evaluate(&unknowns, width);
                let rise = there.rounded - here.rounded;
                if rise <= noise - 1e-4 * length * decrement || length < 1e-12 {
                    here = there;
                    break;
                }
                length *= (0.5 * length * decrement / (rise + length * decrement))
                    .clamp(0.1, 0.5)
                    .min(0.5);
            }
            if decrement <= width || length < 1e-12 {
                doubt = 3.0 * width + decrement;
                let enough = 0.003 * (at_centre - here.exact).max(10.0 * wanted);
                if width <= enough {
                    break;
                }
                width = (0.1 * width).max(0.5 * enough);
                here = self.evaluate(&unknowns, width);
            }
        }
        Proposal { unknowns, fall: at_centre - here.exact, doubt }
    }

    /// Tells each destination its share of the row at the last point.
    pub fn share_out(&self, rows: &mut [Vec<Destination>]) {
        for (destinations, (_, peak)) in rows.iter_mut().zip(&self.rows) {
            destinations.iter_mut().zip(&peak.slopes).for_each(|(to, share)| to.share = *share);
        }
    }

    /// The drift's penalty, the step times its Hessian, and λ₀/λ.
    fn penalty(&self, unknowns: &[f64]) -> (f64, Vec<f64>, f64) {
        let step: Vec<f64> =
            unknowns.iter().zip(self.centre).map(|(x, centre)| x - centre).collect();
        let (image, last) = (product(&self.drift, &step), step.len() - 1);
        let ratio = self.centre[last] / unknowns[last];
        (0.5 * ratio * dot(&image, &step).max(0.0), image, ratio)
    }

    /// How far λ is from its bounds.
    fn room(&self, multiplier: f64) -> [f64; 2] {
        let centre = self.centre[self.centre.len() - 1];
        [multiplier - centre / REACH, centre * REACH - multiplier]
    }

    fn evaluate(&mut self, unknowns: &[f64], width: f64) -> Values {
        let (dual, multiplier) = (self.table.dual, unknowns[unknowns.len() - 1]);
        let mut exact = multiplier * dual.ball.budget() + self.penalty(unknowns).0;
        let [below, above] = self.room(multiplier);
        let mut rounded = exact - width * (below.ln() + above.ln());
        let mut heights = Vec::new();
        for (row, (pieces, peak)) in self.table.rows.iter().zip(&mut self.rows) {
            heights.clear();
            for piece in pieces {
                piece.at = reward(dual.loss, row.target + dot(&piece.line, unknowns));
                heights.push(piece.at.value - multiplier * piece.price);
            }
            heights.push(0.0);
            peak.evaluate(&heights, width);
            rounded += row.mass * peak.value;
            exact += row.mass * heights.iter().copied().fold(0.0, f64::max);
        }
        Values { rounded, exact }
    }

    /// The Newton direction and its decrement. It also updates the multipliers.
    fn turn(&mut self, unknowns: &[f64], width: f64) -> Option<(Vec<f64>, f64)> {
        let (side, last) = (unknowns.len(), unknowns.len() - 1);
        let (mut gradient, mut squares) = (vec![0.0; side], Squares::default());
        let (mut mean, mut offset) = (vec![0.0; side], vec![0.0; side]);
        let add_rise = |out: &mut [f64], factor: f64, piece: &Piece| {
            add_scaled(out, factor * piece.at.slope, &piece.line);
            out[last] -= factor * piece.price;
        };
        for (row, (pieces, peak)) in self.table.rows.iter().zip(&self.rows) {
            let total: f64 = peak.stiffness.iter().sum();
            mean.fill(0.0);
            for (k, piece) in pieces.iter().enumerate() {
                add_rise(&mut gradient, row.mass * peak.slopes[k], piece);
                add_rise(&mut mean, peak.stiffness[k] / total, piece);
                squares.push(row.mass * peak.multipliers[k] * piece.at.curvature, &piece.line);
            }
            for (k, stiffness) in peak.stiffness.iter().enumerate() {
                offset.copy_from_slice(&mean);
                pieces.get(k).inspect(|piece| add_rise(&mut offset, -1.0, piece));
                squares.push(row.mass * stiffness, &offset);
            }
        }

        let ((penalty, image, ratio), multiplier) = (self.penalty(unknowns), unknowns[last]);
        let [below, above] = self.room(multiplier);
        add_scaled(&mut gradient, ratio, &image);
        gradient[last] +=
            self.table.dual.ball.budget() - penalty / multiplier + width / above - width / below;
        let mut hessian = squares.sum(side);
        add_scaled(hessian.as_slice_mut()?, ratio, &self.drift);
        for (j, entry) in image.iter().enumerate() {
            hessian[[j, last]] -= ratio * entry / multiplier;
            hessian[[last, j]] -= ratio * entry / multiplier;
        }
        hessian[[last, last]] +=
            2.0 * penalty / multiplier.powi(2) + width / above.powi(2) + width / below.powi(2);

        let direction = Newton::new(self.table, hessian)?.direction(&gradient)?;
        let rise = |piece: &Piece| {
            piece.at.slope * dot(&piece.line, &direction) - piece.price * direction[last]
        };
        for (pieces, peak) in &mut self.rows {
            peak.steer(&pieces.iter().map(rise).chain([0.0]).collect::<Vec<_>>());
        }
        let decrement = -dot(&gradient, &direction);
        Some((direction, decrement))
    }
}
