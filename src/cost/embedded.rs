//! Costs that vary over space: a Mahalanobis distance taken after a feature map, exactly or to
//! first order.

use ndarray::{Array2, ArrayView1};

use super::{FeatureMap, LocalMetric, Mahalanobis, Structure, TransportCost};
use crate::error::{CostError, Result};
use crate::linalg::vector::dot;

/// The Mahalanobis distance between Φ(x) and Φ(u). The model stays linear in x.
#[derive(Debug, Clone, PartialEq)]
pub struct Embedded<M> {
    map: M,
    metric: Mahalanobis,
    width: usize,
}

impl<M: FeatureMap> Embedded<M> {
    /// The cost for rows of `width` values, where `metric` measures the features of `map`.
    pub fn new(map: M, metric: Mahalanobis, width: usize) -> Result<Self> {
        let (features, side) = (map.features(width), metric.side());
        if features != side {
            return Err(CostError::MapSize { features, side }.into());
        }
        if width == 0 {
            return Err(CostError::Empty.into());
        }
        Ok(Self { map, metric, width })
    }

    /// The cost that agrees with this one on short moves, and is solved exactly.
    pub fn linearised(self) -> Result<Linearised<M>> {
        let rank = self.metric.spectrum().iter().filter(|&&value| value > 0.0).count();
        if rank < self.width {
            return Err(CostError::LocalRank { width: self.width, rank }.into());
        }
        Ok(Linearised { entries: self.metric.matrix()?.into_iter().collect(), exact: self })
    }

    fn features(&self, x: &[f64]) -> Vec<f64> {
        let mut features = vec![f64::NAN; self.metric.side()];
        if x.len() == self.width {
            self.map.apply(x, &mut features);
        }
        features
    }
}

impl<M: FeatureMap> TransportCost for Embedded<M> {
    fn squared_distance(&self, from: &[f64], to: &[f64]) -> f64 {
        self.metric.squared_distance(&self.features(from), &self.features(to))
    }

    fn gradient(&self, from: &[f64], to: &[f64], gradient: &mut [f64]) {
        if [to.len(), gradient.len()] != [self.width; 2] {
            return gradient.fill(f64::NAN);
        }
        let mut outer = vec![0.0; self.metric.side()];
        self.metric.gradient(&self.features(from), &self.features(to), &mut outer);
        self.map.pull_back(to, &outer, gradient);
    }

    fn structure(&self) -> Structure<'_> {
        Structure::Embedded(&self.map, self.metric.factor())
    }

    fn dimension(&self) -> Option<usize> {
        Some(self.width)
    }
}

/// The local metric A(x) = JᵀΛJ, where J is the Jacobian of Φ at the row's own place x.
///
/// It comes from [`Embedded::linearised`].
#[derive(Debug, Clone, PartialEq)]
pub struct Linearised<M> {
    exact: Embedded<M>,
    /// Λ, row after row.
    entries: Vec<f64>,
}

impl<M: FeatureMap> Linearised<M> {
    /// The move from `from` to `to`, and its product with A(`from`).
    fn step_and_image(&self, from: &[f64], to: &[f64]) -> (Vec<f64>, Vec<f64>) {
        let width = self.exact.width;
        if (from.len(), to.len()) != (width, width) {
            return (vec![f64::NAN; width], vec![f64::NAN; width]);
        }
        let step = (&ArrayView1::from(to) - &ArrayView1::from(from)).to_vec();
        let pulled = pulled_rows(&self.exact.map, &self.entries, from);
        let outer: Vec<f64> = pulled.chunks(width).map(|row| dot(row, &step)).collect();
        let mut image = vec![0.0; width];
        self.exact.map.pull_back(from, &outer, &mut image);
        (step, image)
    }
}

/// ΛJ at `x`, row after row, where `entries` is Λ likewise.
fn pulled_rows(map: &dyn FeatureMap, entries: &[f64], x: &[f64]) -> Vec<f64> {
    let side = entries.len().isqrt();
    let mut pulled = vec![0.0; side * x.len()];
    for (row, out) in entries.chunks(side).zip(pulled.chunks_mut(x.len())) {
        map.pull_back(x, row, out);
    }
    pulled
}

/// JᵀΛJ at `x`. J is never formed, so a map that acts on each value alone takes time d², not d³.
pub(crate) fn pulled_metric(map: &dyn FeatureMap, entries: &[f64], x: &[f64]) -> Vec<f64> {
    let (width, pulled) = (x.len(), pulled_rows(map, entries, x));
    let (mut column, mut product) = (vec![0.0; pulled.len() / width], vec![0.0; width * width]);
    for (j, out) in product.chunks_mut(width).enumerate() {
        column.iter_mut().zip(pulled.chunks(width)).for_each(|(entry, row)| *entry = row[j]);
        map.pull_back(x, &column, out);
    }
    product
}

impl<M: FeatureMap> LocalMetric for Linearised<M> {
    fn matrix(&self, x: &[f64]) -> Array2<f64> {
        let width = self.exact.width;
        if x.len() != width {
            return Array2::from_elem((width, width), f64::NAN);
        }
        let product = pulled_metric(&self.exact.map, &self.entries, x);
        Array2::from_shape_fn((width, width), |(i, j)| product[i.max(j) * width + i.min(j)])
    }
}

impl<M: FeatureMap> TransportCost for Linearised<M> {
    fn squared_distance(&self, from: &[f64], to: &[f64]) -> f64 {
        let (step, image) = self.step_and_image(from, to);
        dot(&step, &image).abs()
    }

    fn gradient(&self, from: &[f64], to: &[f64], gradient: &mut [f64]) {
        let (_, image) = self.step_and_image(from, to);
        gradient.iter_mut().zip(image).for_each(|(out, value)| *out = 2.0 * value);
    }

    fn structure(&self) -> Structure<'_> {
        Structure::Local(self)
    }

    fn dimension(&self) -> Option<usize> {
        self.exact.dimension()
    }
}
