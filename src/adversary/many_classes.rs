//! The adversary of a multinomial model, which pits each row's class against one rival.

use ndarray::{Array2, ArrayView1};

use super::error_rate::Standing;
use super::escape::escape;
use super::rows::{MovedRow, Plan, Routes};
use crate::cost::Norm;
use crate::solve::worst_case::distance;
use crate::solve::{Dual, Linear, Targets};

/// A model with a score for each class, on some rows.
#[derive(Debug, Clone)]
pub(super) struct ManyClasses {
    /// One line for each class, one column for each row.
    scores: Array2<f64>,
    /// The slope of the difference between each two classes' scores.
    slopes: Array2<f64>,
    /// For each class, the move of length one on which some rival gains most.
    attacks: Vec<Attack>,
}

#[derive(Debug, Clone)]
struct Attack {
    rival: usize,
    slope: f64,
    direction: Vec<f64>,
    /// How much it raises each class's score.
    rates: Vec<f64>,
}

impl ManyClasses {
    pub fn new(norm: Norm, linear: &Linear, scores: Array2<f64>) -> Self {
        let (coefficients, classes) = (&linear.coefficients, scores.nrows());
        let gap = |j: usize, k: usize| (&coefficients.row(j) - &coefficients.row(k)).to_vec();
        let slopes = Array2::from_shape_fn((classes, classes), |(j, k)| {
            norm.slope_between(coefficients.view(), [j, k])
        });
        let attack = |own: usize| {
            let rival = first_largest(slopes.row(own));
            let direction = norm.steepest_move(&gap(rival, own));
            let rates = coefficients.dot(&ndarray::aview1(&direction)).to_vec();
            Attack { rival, slope: slopes[[own, rival]], direction, rates }
        };
        let attacks = (0..classes).map(attack).collect();
        Self { scores, slopes, attacks }
    }

    /// The steepest that the loss of any row can rise. A class without rows cannot be attacked.
    pub fn slope(&self, targets: &Targets) -> f64 {
        let present = targets.values.iter().zip(&targets.masses).filter(|row| *row.1 > 0.0);
        present.map(|(&class, _)| self.attacks[class as usize].slope).fold(0.0, f64::max)
    }

    /// A right row turns wrong at the nearest boundary with a rival. A wrong one must at least
    /// pass each rival that beats it, which bounds its distance from below.
    pub fn standing(&self, targets: &Targets, row: usize) -> Standing {
        let (own, scores) = (targets.values[row] as usize, self.scores.column(row));
        let to_boundary =
            |rival: usize| distance(scores[own] - scores[rival], self.slopes[[own, rival]]);
        let rivals = (0..scores.len()).filter(|&rival| rival != own);
        let beats = |&rival: &usize| (scores[rival], own) > (scores[own], rival);
        match rivals.clone().filter(beats).map(to_boundary).reduce(f64::max) {
            Some(distance) => Standing::Wrong(distance),
            None => Standing::Right(rivals.map(to_boundary).fold(f64::INFINITY, f64::min)),
        }
    }

    /// Rows that come close to the worst case at `radius`, which is above zero.
    pub fn plan(&self, dual: &Dual, radius: f64, mean_loss: f64) -> Plan {
        let (mut plan, slope) = (Plan::unmoved(dual, mean_loss), self.slope(&dual.targets));
        if slope == 0.0 {
            return plan;
        }
        plan.routes = Routes::Directions(
            self.attacks.iter().map(|attack| attack.direction.clone()).collect(),
        );
        for row in &mut plan.rows {
            row.route = dual.targets.values[row.source] as usize;
        }
        let lead = |index: usize| {
            let MovedRow { source, route: own, .. } = plan.rows[index];
            self.scores[[own, source]] - self.scores[[self.attacks[own].rival, source]]
        };
        // At an optimum several pairs of classes are equally steep, but for the solver's error.
        let is_steep = |&index: &usize| self.attacks[plan.rows[index].route].slope > 0.999 * slope;
        let mut candidates: Vec<usize> = (0..plan.rows.len()).filter(is_steep).collect();
        candidates.sort_by(|&a, &b| lead(a).total_cmp(&lead(b)));
        let rise = |row: &MovedRow, length| self.loss(row, length) - self.loss(row, 0.0);
        escape(&mut plan, &candidates, radius, mean_loss + radius * slope, rise);
        plan
    }

    /// The cross-entropy of a row after a move of this length.
    fn loss(&self, row: &MovedRow, length: f64) -> f64 {
        let (own, rates) = (row.route, &self.attacks[row.route].rates);
        let score = |class: usize| self.scores[[class, row.source]] + length * rates[class];
        let scores = (0..rates.len()).map(score);
        let top = scores.clone().fold(f64::NEG_INFINITY, f64::max);
        top - score(own) + scores.map(|score| (score - top).exp()).sum::<f64>().ln()
    }
}

fn first_largest(values: ArrayView1<f64>) -> usize {
    (0..values.len()).fold(0, |best, next| if values[next] > values[best] { next } else { best })
}
