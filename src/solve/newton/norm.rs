//! The ℓp norm of the coefficients, rounded off wherever it has an edge.

use super::kink::{Bend, Peak};
use super::terms::{Places, Spread, Terms};
use crate::linalg::vector::{add_scaled, dot, largest, length, norm};

/// A rounded ℓp norm at a point. Its Hessian is a diagonal plus one outer product.
#[derive(Debug, Clone, Default)]
pub(crate) struct RoundNorm {
    pub value: f64,
    pub gradient: Vec<f64>,
    exponent: f64,
    diagonal: Vec<f64>,
    outer: (f64, Vec<f64>),
    /// One for each coordinate; for the Euclidean norm, one for the tip of its cone.
    bends: Vec<Bend<f64>>,
    multipliers: Vec<f64>,
    peak: Peak,
    /// The last width, and the exponent that stands in for a huge one there.
    rounded: (f64, f64),
}

impl RoundNorm {
    pub fn new(exponent: f64) -> Self {
        Self { exponent, ..Self::default() }
    }

    /// Whether the norm has edges away from zero.
    pub fn has_edges(&self) -> bool {
        self.exponent != 2.0
    }

    /// Evaluates the norm at `v`, rounded by about `width` in all. Only a norm without edges
    /// may have a width of zero.
    pub fn evaluate(&mut self, v: &[f64], width: f64) {
        match self.exponent {
            2.0 => self.euclidean(v, width),
            f64::INFINITY => self.largest(v, width / (2 * v.len()) as f64),
            _ => self.power(v, width / v.len() as f64),
        }
    }

    fn bend(&mut self, values: &[f64], width: f64) {
        if self.multipliers.is_empty() {
            self.multipliers = values.iter().map(|&u| Bend::new(u, width, 0.0).slope).collect();
        }
        self.bends = values
            .iter()
            .zip(&self.multipliers)
            .map(|(&u, &sign)| Bend::new(u, width, sign))
            .collect();
    }

    fn euclidean(&mut self, v: &[f64], width: f64) {
        let size = length(v).max(1e-150);
        let mut tip = Bend { value: size, slope: 1.0, ..Bend::default() };
        if width > 0.0 {
            self.bend(&[size], width);
            tip = self.bends[0];
        }
        let across = tip.slope / size;
        self.value = tip.value;
        self.gradient = v.iter().map(|x| x * across).collect();
        self.diagonal = vec![across; v.len()];
        self.outer = (tip.curvature - across, v.iter().map(|x| x / size).collect());
    }

    fn largest(&mut self, v: &[f64], width: f64) {
        self.peak.evaluate(&both_signs(v), width);
        let fold = |values: &[f64], sign: f64| {
            values.as_chunks().0.iter().map(|[up, down]| up + sign * down).collect()
        };
        self.value = self.peak.value;
        self.gradient = fold(&self.peak.slopes, -1.0);
        self.diagonal = fold(&self.peak.stiffness, 1.0);
        self.outer = (-self.diagonal.iter().sum::<f64>().recip(), fold(&self.peak.stiffness, -1.0));
    }

    fn power(&mut self, v: &[f64], width: f64) {
        self.bend(v, width);
        if self.rounded.0 != width {
            // A huge exponent has edges in all but name, so it rises as the width falls.
            let size = largest(v) / (width * v.len() as f64);
            self.rounded = (width, self.exponent.min(size.max(16.0)));
        }
        let (exponent, excess) = (self.rounded.1, self.rounded.1 - 1.0);
        self.value = norm(&self.bends.iter().map(|bend| bend.value).collect::<Vec<_>>(), exponent);
        let derivatives = self.bends.iter().map(|bend| {
            let share = if excess == 0.0 { 1.0 } else { (bend.value / self.value).powf(excess) };
            (
                share * bend.slope,
                share * (bend.curvature + excess * bend.slope * bend.slope / bend.value),
            )
        });
        (self.gradient, self.diagonal) = derivatives.unzip();
        self.outer = (-excess / self.value, self.gradient.clone());
    }

    /// Updates the multipliers for a change in the point.
    pub fn steer(&mut self, change: &[f64]) {
        if self.exponent == f64::INFINITY {
            return self.peak.steer(&both_signs(change));
        }
        let radial = [dot(&self.outer.1, change)];
        let changes = if self.has_edges() { change } else { &radial };
        for ((multiplier, bend), &change) in
            self.multipliers.iter_mut().zip(&self.bends).zip(changes)
        {
            *multiplier = bend.steer(*multiplier, change);
        }
    }

    /// The gradient after a change in the point, to first order.
    pub fn gradient_after(&self, change: &[f64]) -> Vec<f64> {
        let mut gradient: Vec<f64> =
            (0..change.len()).map(|j| self.gradient[j] + self.diagonal[j] * change[j]).collect();
        add_scaled(&mut gradient, self.outer.0 * dot(&self.outer.1, change), &self.outer.1);
        gradient
    }

    /// Adds `weight` times the Hessian, for a norm of the unknowns at `places`.
    pub fn add_curvature<'a>(&'a self, weight: f64, places: Places, terms: &mut Terms<'a>) {
        terms.diagonal(weight, Spread::new(&self.diagonal, places));
        terms.square(weight * self.outer.0, Spread::new(&self.outer.1, places));
    }

    /// The magnitude below which a coordinate is held at zero by an edge, if edges do that.
    pub fn zero_below(&self, width: f64) -> f64 {
        if self.exponent == 1.0 { 1e3 * width / self.gradient.len() as f64 } else { 0.0 }
    }
}

fn both_signs(v: &[f64]) -> Vec<f64> {
    v.iter().flat_map(|&x| [x, -x]).collect()
}
