//! What a picture of a model should show: which classes, along which directions, under which norm.

use ndarray::Array2;

use crate::cost::{Mahalanobis, TransportCost};
use crate::learn::{Sample, class_index};
use crate::linalg::Matrix;
use crate::linalg::eigen::project_out;
use crate::linalg::vector::{add_scaled, dot, length, scale};

/// A direction is no news if less than this share of it lies outside the axes so far.
const NEGLIGIBLE: f64 = 1e-6;
/// Enough for a direction of wide spread; the picture does not need the very widest.
const POWER_STEPS: usize = 20;

/// Up to three classes, whose boundaries always fit in a plane: that of the row at `lead`, the one
/// that comes nearest to beating it, and the one that most troubles those two.
pub(super) fn rival_classes(
    classes: &[f64],
    scores: &Array2<f64>,
    sample: &Sample,
    lead: Option<usize>,
) -> Vec<usize> {
    let count = classes.len();
    if count <= 3 {
        return (0..count).collect();
    }
    let own = |row: usize| class_index(classes, sample.y()[row]);
    // How much probability each two classes give to each other's rows, were they the only two.
    let mut confusion = Array2::<f64>::zeros((count, count));
    for (row, own) in (0..sample.rows()).filter_map(|row| Some((row, own(row)?))) {
        for rival in (0..count).filter(|&rival| rival != own) {
            let odds = (scores[[own, row]] - scores[[rival, row]]).exp();
            let share = (sample.weight(row) / (1.0 + odds)).max(f64::MIN_POSITIVE);
            confusion[[own, rival]] += share;
            confusion[[rival, own]] += share;
        }
    }
    let mut chosen: Vec<usize> = lead.and_then(own).into_iter().collect();
    while chosen.len() < 3 {
        let trouble = |&class: &usize| match chosen[..] {
            [] => confusion.row(class).sum(),
            _ => chosen.iter().map(|&other| confusion[[class, other]]).sum(),
        };
        let others = (0..count).filter(|class| !chosen.contains(class));
        chosen.extend(others.max_by(|a, b| trouble(a).total_cmp(&trouble(b))));
    }
    chosen.sort_unstable();
    chosen
}

/// Up to two orthonormal directions.
#[derive(Debug, Default)]
pub(super) struct Axes(pub Vec<Vec<f64>>);

impl Axes {
    /// Adds what is new in `direction`, if there is room.
    pub fn offer(&mut self, mut direction: Vec<f64>) {
        let whole = length(&direction);
        project_out(&mut direction, &self.0);
        let new = length(&direction);
        if self.0.len() < 2 && new > NEGLIGIBLE * whole && new.is_normal() {
            scale(&mut direction, new.recip());
            self.0.push(direction);
        }
    }

    /// Fills any room with the directions in which `x` spreads most about `centre`.
    pub fn fill(&mut self, x: &Matrix, centre: &[f64]) {
        for _ in self.0.len()..2 {
            let mut loads: Vec<f64> = (1..=x.rows()).map(|row| (row as f64).sin()).collect();
            let mut direction = Vec::new();
            for _ in 0..POWER_STEPS {
                direction = x.transposed_product(&loads);
                add_scaled(&mut direction, -loads.iter().sum::<f64>(), centre);
                let whole = length(&direction);
                project_out(&mut direction, &self.0);
                let new = length(&direction);
                if new <= 1e-12 * whole || !new.is_normal() {
                    return;
                }
                scale(&mut direction, new.recip());
                let middle = dot(centre, &direction);
                loads = x.product(&direction).into_iter().map(|load| load - middle).collect();
            }
            self.offer(direction);
        }
    }

    /// The parts of `v` along the axes; zero where an axis is missing.
    pub fn parts(&self, v: &[f64]) -> [f64; 2] {
        [0, 1].map(|k| self.0.get(k).map_or(0.0, |axis| dot(&axis[..axis.len().min(v.len())], v)))
    }
}

/// The quadratic form that a smooth `cost` charges for short moves from `point`.
pub(super) fn tangent_cost(cost: &dyn TransportCost, point: &[f64]) -> Option<Mahalanobis> {
    let width = point.len();
    let mut half = Array2::zeros((width, width));
    let (mut moved, mut gradient) = (point.to_vec(), vec![0.0; width]);
    for (feature, mut line) in half.rows_mut().into_iter().enumerate() {
        let size = 1e-5 * point[feature].abs().max(1.0);
        for step in [size, -size] {
            moved[feature] = point[feature] + step;
            cost.gradient(point, &moved, &mut gradient);
            line.scaled_add((8.0 * step).recip(), &ndarray::aview1(&gradient));
        }
        moved[feature] = point[feature];
    }
    Mahalanobis::new(&(&half + &half.t())).ok()
}
